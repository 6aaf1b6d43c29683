"""Looking a sheet's rows up in the logbook."""

import json
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Dates, Floats, Ints, row_hashes
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.logbook.imports import renamed_sites
from wqdesk.engine.logbook.record_linkage import pair
from wqdesk.engine.logbook.repository import Version, target_key
from wqdesk.engine.logbook.same_sample import DAY, Days, SampleRecord, Value, find_renames
from wqdesk.engine.logbook.sheet_import import ROWS_PER_STEP, Extent, Origin, SheetImport
from wqdesk.engine.quality.screening import screen
from wqdesk.engine.samples.columns import EXACT, Column, Heading
from wqdesk.engine.samples.matching import match_column, require_settled
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

# Samples outside the sheet's dates are looked for among this many of the newest.
NEWEST = 5000
SAMPLES_PER_QUERY = 900
_NULL = np.array(None, object)


class LoggedSample(NamedTuple):
    """A sample of the logbook, with its latest revision."""

    record: SampleRecord
    site_name: str
    model: str
    limit: int | None
    made: str
    verdict: int
    incubating: bool
    origin: Origin
    result_origin: Origin | None
    """Where a result was last read, if ever."""


class Lookup:
    """Pairs rows with the logged samples of one target. Raises UserError if their results or dates are in doubt."""

    def __init__(self, sheet: SheetImport, target: Heading, versions: Sequence[Version]) -> None:
        samples = sheet.samples
        self._sheet = sheet
        self._target = versions[0].target
        self._renamed = {old: site_key(new) for old, new in renamed_sites(sheet.db).items()}
        self.measured = match_column(samples, target)
        require_settled(samples, [self.measured])
        self.tests = {version.id: [target_key(heading) for heading in version.inputs] for version in versions}
        self._columns = _input_columns(samples, (heading for version in versions for heading in version.inputs))
        self.doubted = screen(samples, self.measured).doubted if self.measured else np.zeros(len(samples), bool)
        """Results that are logged as typed, but not scored while their query is open."""
        self.answered = samples.answered(self.measured.name if self.measured else "")
        self._site_keys: dict[str, str] = {}
        self.unchanged = np.zeros(len(samples), bool)
        """Rows that stand just as they did when their result was entered. In an old sheet, these are nearly all."""
        self.logged = self._load(self._changed_samples())
        self.rows = self._describe(self._candidates())
        self.new_site_names = self._follow_renames()
        """The new name of each site that this sheet has renamed, by its old name."""
        records = {key: each.record for key, each in self.logged.items()}
        known = [day for each in self.rows.values() if (day := each.day) is not None]
        days = Days(range(min(known, default=0), max(known, default=-1) + 1), int(samples.calendar_day.astype(int)))
        self.pairs, self.doubtful = pair(self.rows, records, days, sheet.progress)

    @cached_property
    def marks(self) -> Ints:
        """Returns a hash of each row, which changes too when a query on its result is opened or closed."""
        columns = [*filter(None, [self.measured]), *self._columns.values()]
        return _marks(self._sheet.samples, columns) ^ (2 * self.doubted)

    @property
    def strays(self) -> list[int]:
        """Returns the rows that hold a result and no input, in a file of results, and belong to no logged sample."""
        if self.measured is None or any(column.has_value.any() for column in self._columns.values()):
            return []
        return [
            row for row in np.flatnonzero(self.measured.has_value & ~self.unchanged).tolist() if row not in self.pairs
        ]

    def stored_inputs(self, model: str, stored: str) -> dict[str, Value]:
        """Returns an entry's inputs by their tests, with no blanks."""
        cells = zip(self.tests[model], json.loads(stored), strict=True)
        return {test: value for test, (number, qualifier, _) in cells if (value := _value(number, qualifier))}

    def _site(self, name: str) -> str:
        if name not in self._site_keys:
            self._site_keys[name] = self._renamed.get(site_key(name), site_key(name))
        return self._site_keys[name]

    def _changed_samples(self) -> list[int]:
        dates = self._sheet.samples.dates
        seconds = dates[~np.isnat(dates)].astype(np.int64)
        first = int(seconds.min()) - DAY if len(seconds) else 0
        last = int(seconds.max()) + DAY if len(seconds) else -1
        select = "SELECT id, coalesce(mark, 0) FROM samples WHERE latest AND"
        query = f"""{select} target = :target AND taken BETWEEN :first AND :last
            UNION {select} target = :target AND taken IS NULL
            UNION {select} +target = :target AND id > (SELECT max(id) FROM samples) - {NEWEST}"""
        found = self._sheet.db.execute(query, {"target": self._target, "first": first, "last": last})
        keys, marks = np.fromiter((number for line in found for number in line), np.int64).reshape(-1, 2).T
        if not marks.any():
            return list(np.sort(keys).tolist())
        self.unchanged = np.isin(self.marks, _only_once(marks)) & np.isin(self.marks, _only_once(self.marks))
        return np.sort(keys[~np.isin(marks, self.marks[self.unchanged])]).tolist()

    def _load(self, keys: list[int]) -> dict[int, LoggedSample]:
        db = self._sheet.db
        files = dict(db.execute("SELECT id, file FROM sources"))
        found = db.execute("SELECT id, last_day, cells, checked FROM imports")
        imports = {number: (Extent(last_day, cells), bool(checked)) for number, last_day, cells, checked in found}
        runs = {number: rest for number, *rest in db.execute("SELECT id, model, made, import_id FROM runs")}
        logged = {}
        for part in blocks(len(keys), SAMPLES_PER_QUERY):
            self._sheet.progress.check()
            query = f"""
                SELECT s.id, s.incubating, e.name, e.site, e.taken, e.inputs, e.limit_id, e.verdict,
                    e.run, e.source, e.row, r.value, r.qualifier, r.source, r.row, r.import_id
                FROM samples s JOIN estimates e ON e.id = s.latest LEFT JOIN results r ON r.id = s.result
                WHERE s.id IN ({", ".join("?" for _ in keys[part])}) ORDER BY s.id"""
            for line in db.execute(query, keys[part]):
                key, incubating, name, site, taken, inputs, limit, verdict, run, source, row = line[:11]
                value, qualifier, result_source, result_row, result_import = line[11:]
                model, made, number = runs[run]
                result = None if qualifier is None else _value(value, qualifier)
                own = self.stored_inputs(model, inputs)
                logged[key] = LoggedSample(
                    SampleRecord(site_key(name), self._site(site), taken, files[source], row, own, result),
                    site,
                    model,
                    limit,
                    made,
                    verdict,
                    bool(incubating),
                    Origin(files[source], row, *imports[number]),
                    Origin(files[result_source], result_row, *imports[result_import]) if result_import else None,
                )
        return logged

    def _candidates(self) -> Ints:
        """Returns the rows that share a day, an ID, a place or all their inputs with a logged sample."""
        samples = self._sheet.samples
        known = [each.record for each in self.logged.values()]
        if not known:
            return np.arange(0)
        days = {each.day for each in known}
        near = np.isnat(samples.dates) | (None in days) | np.isin(samples.rows, [each.row for each in known])
        near |= np.isin(samples.days, [day for day in days if day is not None])
        # A row with no result is looked at anyway, since it would otherwise be entered as a new sample.
        near |= ~self.measured.has_value | self.doubted if self.measured else True
        if (near | self.unchanged).all():
            return np.flatnonzero(~self.unchanged)
        names = {each.name for each in known} - {""}
        familiar_cells = np.zeros(len(samples), int)
        for test, column in self._columns.items():
            values = [each.inputs[test][0] or 0.0 for each in known if test in each.inputs]
            familiar_cells += np.isin(column.values.round(6), np.round(values, 6))
        near |= familiar_cells >= max(2, min(len(each.inputs) for each in known))
        if names:
            others = np.flatnonzero(~near & ~self.unchanged)
            near[others] = [site_key(name) in names for name in samples.ids[others]]
        return np.flatnonzero(near & ~self.unchanged)

    def _describe(self, indexes: Ints) -> dict[int, SampleRecord]:
        samples = self._sheet.samples
        rows: dict[int, SampleRecord] = {}
        for part in (indexes[block] for block in blocks(len(indexes), ROWS_PER_STEP)):
            self._sheet.progress.check()
            records = map(
                SampleRecord,
                map(site_key, samples.ids[part]),
                map(self._site, samples.sites[part]),
                seconds_of(samples.dates[part]),
                [self._sheet.files[source] for source in samples.source_of[part].tolist()],
                samples.rows[part].tolist(),
                inputs_at(self._columns, part),
                values_at(self.measured, part) if self.measured else [None] * len(part),
            )
            rows.update(zip(part.tolist(), records, strict=True))
        return rows

    def _follow_renames(self) -> dict[str, str]:
        """Moves the logged samples of renamed sites to their new keys, and returns the new names by the old."""
        sheet_sites = {self._site(name): name for name in self._sheet.samples.site_names}
        renames = find_renames(self.rows.values(), (each.record for each in self.logged.values()), sheet_sites)
        if not renames:
            return {}
        query = "SELECT DISTINCT e.site FROM samples s JOIN estimates e ON e.id = s.latest WHERE s.target = ?"
        taken = {self._site(name) for (name,) in self._sheet.db.execute(query, [self._target])}
        earlier = renamed_sites(self._sheet.db)
        names = {}
        for key, each in self.logged.items():
            if (new := renames.get(each.record.site)) and new not in taken:
                names[earlier.get(site_key(each.site_name), each.site_name)] = sheet_sites[new]
                self.logged[key] = each._replace(record=each.record._replace(site=new))
        return names


def seconds_of(dates: Dates) -> list[int | None]:
    """Returns the dates as the logbook stores them."""
    return list(np.where(np.isnat(dates), _NULL, dates.astype(np.int64)).tolist())


def numbers_of(values: Floats) -> list[float | None]:
    """Returns the numbers as the logbook stores them."""
    return list(np.where(np.isnan(values), _NULL, values).tolist())


def inputs_at(columns: dict[str, Column], indexes: Ints) -> list[dict[str, Value]]:
    """Returns these rows' inputs by their tests, with no blanks."""
    values = {test: values_at(column, indexes) for test, column in columns.items()}
    return [{test: value for test, own in values.items() if (value := own[place])} for place in range(len(indexes))]


def _input_columns(samples: Samples, headings: Iterable[Heading]) -> dict[str, Column]:
    columns = {}
    for test, heading in {target_key(heading): heading for heading in headings}.items():
        # An input that cannot be told apart or converted does not help to recognize a sample.
        with suppress(UserError):
            if column := match_column(samples, heading):
                columns[test] = column
    return columns


def _marks(samples: Samples, columns: Sequence[Column]) -> Ints:
    """Returns a hash of each row's ID, site, date and values. It is never 0."""
    labels = zip(samples.ids, samples.sites, strict=True)
    names = np.fromiter((zlib.crc32(f"{name}\t{site}".encode(errors="replace")) for name, site in labels), np.int64)
    parts = [names, samples.dates.astype(np.int64)]
    for column in columns:
        parts += [np.nan_to_num(column.values, nan=-1e300).view(np.int64), column.qualifiers.astype(np.int64)]
    return row_hashes((part.view(np.uint64) for part in parts), len(samples)).view(np.int64) | 1


def _only_once(values: Ints) -> Ints:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts == 1]


@lru_cache(maxsize=2**16)
def _value(number: float | None, qualifier: int) -> Value | None:
    """Returns a cell, rounded so that a change of unit and back is no correction."""
    if number is None:
        return None if qualifier == EXACT else (None, qualifier)
    return float(f"{number:.12g}"), qualifier


def values_at(column: Column, indexes: Ints) -> list[Value | None]:
    """Returns these rows' cells, with None for a blank."""
    return list(map(_value, numbers_of(column.values[indexes]), column.qualifiers[indexes].tolist()))

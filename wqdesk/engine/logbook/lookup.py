"""Looking a sheet's rows up in the logbook."""

import json
import math
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Ints, row_hashes
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.logbook.imports import renamed_sites
from wqdesk.engine.logbook.record_linkage import DAY, SampleRecord, Value, pair
from wqdesk.engine.logbook.repository import Version
from wqdesk.engine.logbook.sheet_import import Extent, Origin, SheetImport
from wqdesk.engine.logbook.site_renames import find_renames
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import EXACT, Column, Heading, Role
from wqdesk.engine.samples.matching import match_column, require_settled
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

# Samples outside the sheet's dates are looked for among this many of the newest.
NEWEST = 5000
SAMPLES_PER_QUERY = 900
ROWS_PER_STEP = 2000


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

    def __init__(
        self, sheet: SheetImport, target: Heading, versions: Sequence[Version], models: Sequence[Model]
    ) -> None:
        samples = sheet.samples
        self._sheet = sheet
        self._target = versions[0].target
        self._renamed = {old: site_key(new) for old, new in renamed_sites(sheet.db).items()}
        self._as_written = match_column(samples, target)
        self.measured = self._as_written
        require_settled(samples, [each.name for each in (self.measured, samples.with_role(Role.DATE)) if each])
        self.tests = {version.id: [_test(heading) for heading in version.inputs] for version in versions}
        self._columns = _input_columns(samples, (heading for version in versions for heading in version.inputs))
        self.marks = _marks(samples, [*filter(None, [self.measured]), *self._columns.values()])
        self.unchanged = np.zeros(len(samples), bool)
        """Rows that stand just as they did when their result was entered. In an old sheet, these are nearly all."""
        self.logged = self._load(self._changed_samples())
        self.rows = self._describe(self._candidates())
        self.new_site_names = self._follow_renames()
        """The new name of each site that this sheet has renamed, by its old name."""
        records = {key: each.record for key, each in self.logged.items()}
        self.pairs, self.doubtful = pair(self.rows, records, sheet.progress)

    @property
    def strays(self) -> list[int]:
        """Returns the rows that hold a result and no input, in a file of results, and belong to no logged sample."""
        if self.measured is None or any(column.has_value.any() for column in self._columns.values()):
            return []
        return [
            row for row in np.flatnonzero(self.measured.has_value & ~self.unchanged).tolist() if row not in self.pairs
        ]

    def as_written(self, index: int) -> Value | None:
        """Returns what a row's cell for the target holds, even if that is no result."""
        return _values(self._as_written, np.array([index]))[0] if self._as_written else None

    def stored_inputs(self, model: str, stored: str) -> dict[str, Value]:
        """Returns an entry's inputs by their tests, with no blanks."""
        cells = zip(self.tests[model], json.loads(stored), strict=True)
        return {test: value for test, (number, qualifier, _) in cells if (value := _value(number, qualifier))}

    def _site(self, name: str) -> str:
        key = site_key(name)
        return self._renamed.get(key, key)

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
        self.unchanged = np.isin(self.marks, _only_once(marks)) & np.isin(self.marks, _only_once(self.marks))
        return np.sort(keys[~np.isin(marks, self.marks[self.unchanged])]).tolist()

    def _load(self, keys: list[int]) -> dict[int, LoggedSample]:
        logged = {}
        for part in blocks(len(keys), SAMPLES_PER_QUERY):
            self._sheet.progress.check()
            query = f"""
                SELECT s.id, s.incubating, e.name, e.site, e.taken, e.inputs, e.limit_id, e.verdict, u.model, u.made,
                    f.file, e.row, i.last_day, i.cells, i.checked, r.value, r.qualifier,
                    g.file AS result_file, r.row AS result_row, j.last_day AS result_last_day,
                    j.cells AS result_cells, j.checked AS result_checked
                FROM samples s JOIN estimates e ON e.id = s.latest JOIN runs u ON u.id = e.run
                    JOIN sources f ON f.id = e.source JOIN imports i ON i.id = u.import_id
                    LEFT JOIN results r ON r.id = s.result LEFT JOIN sources g ON g.id = r.source
                    LEFT JOIN imports j ON j.id = r.import_id
                WHERE s.id IN ({", ".join("?" for _ in keys[part])}) ORDER BY s.id"""
            cursor = self._sheet.db.execute(query, keys[part])
            cursor.row_factory = sqlite3.Row
            for line in cursor:
                logged[line["id"]] = self._logged_sample(line)
        return logged

    def _logged_sample(self, line: sqlite3.Row) -> LoggedSample:
        def origin(prefix: str) -> Origin:
            extent = Extent(line[prefix + "last_day"], line[prefix + "cells"])
            return Origin(line[prefix + "file"], line[prefix + "row"], extent, bool(line[prefix + "checked"]))

        record = SampleRecord(
            name=site_key(line["name"]),
            site=self._site(line["site"]),
            taken=line["taken"],
            file=line["file"],
            row=line["row"],
            inputs=self.stored_inputs(line["model"], line["inputs"]),
            result=None if line["qualifier"] is None else _value(line["value"], line["qualifier"]),
        )
        return LoggedSample(
            record=record,
            site_name=line["site"],
            model=line["model"],
            limit=line["limit_id"],
            made=line["made"],
            verdict=line["verdict"],
            incubating=bool(line["incubating"]),
            origin=origin(""),
            result_origin=None if line["result_row"] is None else origin("result_"),
        )

    def _candidates(self) -> Ints:
        """Rows with no result, and rows that share a day, an ID, a place or all their inputs with a logged sample."""
        samples = self._sheet.samples
        known = [each.record for each in self.logged.values()]
        near = ~self.measured.has_value if self.measured else np.ones(len(samples), bool)
        days = {each.day for each in known}
        names = {each.name for each in known} - {""}
        if known:
            near |= np.isnat(samples.dates) | (None in days) | np.isin(samples.rows, [each.row for each in known])
            near |= np.isin(samples.days, [day for day in days if day is not None])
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
        rows = {}
        for part in (indexes[block] for block in blocks(len(indexes), ROWS_PER_STEP)):
            self._sheet.progress.check()
            inputs = inputs_at(self._columns, part)
            results = _values(self.measured, part) if self.measured else [None] * len(part)
            seconds = samples.dates[part].astype(np.int64).tolist()
            undated = np.isnat(samples.dates[part])
            for place, index in enumerate(part.tolist()):
                rows[index] = SampleRecord(
                    name=site_key(samples.ids[index]),
                    site=self._site(samples.sites[index]),
                    taken=None if undated[place] else seconds[place],
                    file=self._sheet.files[samples.source_of[index]],
                    row=int(samples.rows[index]),
                    inputs=inputs[place],
                    result=results[place],
                )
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


def inputs_at(columns: dict[str, Column], indexes: Ints) -> list[dict[str, Value]]:
    """Returns these rows' inputs by their tests, with no blanks."""
    values = {test: _values(column, indexes) for test, column in columns.items()}
    return [{test: value for test, own in values.items() if (value := own[place])} for place in range(len(indexes))]


def _input_columns(samples: Samples, headings: Iterable[Heading]) -> dict[str, Column]:
    columns = {}
    for test, heading in {_test(heading): heading for heading in headings}.items():
        # An input that cannot be told apart or converted does not help to recognise a sample.
        with suppress(UserError):
            if column := match_column(samples, heading):
                columns[test] = column
    return columns


def _marks(samples: Samples, columns: Sequence[Column]) -> Ints:
    """A hash of each row's ID, site, date and values. It is never 0."""
    labels = zip(samples.ids, samples.sites, strict=True)
    names = np.fromiter((zlib.crc32(f"{name}\t{site}".encode(errors="replace")) for name, site in labels), np.int64)
    parts = [names, samples.dates.astype(np.int64)]
    for column in columns:
        parts += [np.nan_to_num(column.values, nan=-1e300).view(np.int64), column.qualifiers.astype(np.int64)]
    return row_hashes((part.view(np.uint64) for part in parts), len(samples)).view(np.int64) | 1


def _only_once(values: Ints) -> Ints:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts == 1]


def _test(heading: Heading) -> str:
    return heading.title.casefold()


def _value(number: float | None, qualifier: int) -> Value | None:
    """Rounded, so that a change of unit and back is no correction."""
    if number is None or math.isnan(number):
        return None if qualifier == EXACT else (None, qualifier)
    return float(f"{number:.12g}"), qualifier


def _values(column: Column, indexes: Ints) -> list[Value | None]:
    cells = zip(column.values[indexes].tolist(), column.qualifiers[indexes].tolist(), strict=True)
    return [_value(*cell) for cell in cells]

"""The logbook's estimates, each beside its result, as arrays."""

import datetime as dt
import json
from dataclasses import fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.arrays import Bools, Dates, Floats, Ints, Texts, days_of, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import Message, format_date, from_stored, to_stored, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Database
from wqdesk.engine.logbook.imports import latest_sampled_day, renamed_sites
from wqdesk.engine.logbook.repository import Version
from wqdesk.engine.logbook.same_sample import DAY
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.schedule import DAYS_TO_TYPE_IN, LONGEST_DELAY_DAYS
from wqdesk.engine.samples.sites import site_key

NO_DATE = np.iinfo(np.int64).min
LINES_PER_STEP = 2000
_MESSAGE_START = '{"template":'


class RevisedFor(StrEnum):
    """Why a sample got a revision. The values are stored codes, and are never shown."""

    INPUTS = "corrected inputs"
    LABELS = "corrected ID, site or date"
    MODEL = "another model"
    LIMIT = "another limit"


class Unscored(StrEnum):
    """Why an estimate is no prediction. The values are stored codes, and are never shown."""

    AFTER_RESULT = "made after the result was known"
    TRAINED_ON = "the model was trained on what seems to be this sample"


@frozen(eq=False)
class Entries:
    """Estimates of one target, in date order. Each array has an item an entry, and declares its SQL and its dtype."""

    target: Heading
    versions: dict[str, Version]
    limits: dict[int, Limit]
    numbers: Annotated[Ints, "e.id", np.int64]
    samples: Annotated[Ints, "e.sample", np.int64]
    revisions: Annotated[Ints, "e.revision", np.int64]
    reasons: Annotated[Texts, "e.reason", object]
    """A RevisedFor, or empty."""
    standing: Annotated[Bools, "e.id = s.standing", bool]
    """The revision that speaks for its sample: the last one made before the result was known."""
    unscored: Annotated[Texts, "e.unscored", object]
    """An Unscored, or empty."""
    runs: Annotated[Ints, "e.run", np.int64]
    imports: Annotated[Ints, "u.import_id", np.int64]
    undone: Annotated[Texts, "coalesce(i.undone, '')", object]
    """When its import was undone, or empty."""
    incubating: Annotated[Bools, "s.incubating", bool]
    """Its test was set, and its result has not been given up."""
    made: Annotated[Texts, "u.made", object]
    models: Annotated[Texts, "u.model", object]
    files: Annotated[Texts, "f.file", object]
    sheets: Annotated[Texts, "f.sheet", object]
    rows: Annotated[Ints, "e.row", np.int64]
    names: Annotated[Texts, "e.name", object]
    sites: Annotated[Texts, "e.site", object]
    dates: Annotated[Dates, f"coalesce(e.taken, {NO_DATE + 1} - 1)", "datetime64[s]"]
    inputs: Annotated[Texts, "e.inputs", object]
    """As JSON: a number, a qualifier and a cell for each of the model's inputs."""
    estimate: Annotated[Floats, "e.estimate", float]
    lower: Annotated[Floats, "e.lower", float]
    upper: Annotated[Floats, "e.upper", float]
    limit_ids: Annotated[Ints, "coalesce(e.limit_id, 0)", np.int64]
    limit_values: Annotated[Floats, "e.limit_value", float]
    verdicts: Annotated[Ints, "e.verdict", np.int64]
    tones: Annotated[Ints, "e.tone", np.int64]
    unusual: Annotated[Bools, "e.unusual", bool]
    notes: Annotated[Texts, "e.note", object]
    answered: Annotated[Bools, "r.qualifier IS NOT NULL", bool]
    doubted: Annotated[Bools, "s.id IN queried_results", bool]
    """Its result is queried as being no result, or in another unit, so no model is scored on it."""
    results: Annotated[Floats, "r.value", float]
    qualifiers: Annotated[Ints, "coalesce(r.qualifier, 0)", np.int8]
    results_seen: Annotated[Texts, "coalesce(r.seen, '')", object]
    result_files: Annotated[Texts, "coalesce(g.file, '')", object]
    result_sheets: Annotated[Texts, "coalesce(g.sheet, '')", object]
    result_cells: Annotated[Texts, "coalesce(r.cell, '')", object]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, places: Ints | Bools | slice) -> "Entries":
        """Returns some of the entries."""
        return replace(self, **{name: getattr(self, name)[places] for name in _COLUMNS})

    @cached_property
    def predictions(self) -> Bools:
        """Returns which entries count in the track record."""
        return self.standing & (self.unscored == "") & ~np.isnan(self.estimate)

    @cached_property
    def by_version(self) -> list[tuple[Version, Bools]]:
        """Returns each model version that made any, and which those are."""
        used = set(self.models)
        return [(version, self.models == key) for key, version in self.versions.items() if key in used]

    @cached_property
    def observed(self) -> Floats:
        """Returns the results that a model is scored on, with non-detects by their model's rule."""
        observed = self.results.copy()
        for version, own in self.by_version:
            observed[own] = version.variable.with_stand_ins(self.results[own], self.qualifiers[own])
        return np.where(self.doubted, np.nan, observed)

    @cached_property
    def scored(self) -> Bools:
        """Returns which predictions have a number to be compared with."""
        return self.predictions & ~np.isnan(self.observed)

    def outcomes(self, among: Bools | Ints) -> Outcomes:
        """Returns these entries' estimates beside their results."""
        return Outcomes(
            observed=self.observed[among],
            written=self.results[among],
            qualifiers=self.qualifiers[among].astype(np.int8),
            estimate=self.estimate[among],
            lower=self.lower[among],
            upper=self.upper[among],
            days=days_of(self.dates[among]),
            sites=tuple(self.sites[among]),
            names=tuple(self.names[among]),
        )

    def inputs_of(self, place: int) -> list[tuple[Heading, float, int, str]]:
        """Returns each input with its value, qualifier and cell."""
        cells = zip(self.versions[self.models[place]].inputs, json.loads(self.inputs[place]), strict=True)
        return [(heading, np.nan if value is None else value, sign, cell) for heading, (value, sign, cell) in cells]

    def describe(self, place: int) -> str:
        """Returns an entry's sample as a technician would name it."""
        day = format_date(self.dates[place].astype("datetime64[D]"))
        labels = ", ".join(filter(None, (self.names[place], self.sites[place], day)))
        return labels or tr("row {row}", row=int(self.rows[place]))


_COLUMNS = {each.name: get_args(each.type)[1:] for each in fields(Entries) if get_origin(each.type) is Annotated}


def track_entries(db: Database, target: int, days: int = 0, progress: Progress = SILENT) -> Entries:
    """Returns each sample's standing estimate, under its site's present name. `days` keeps only the latest."""
    entries = _load(db, target, "e.id = s.standing AND " + _recent(db, target, days), [], progress)
    if new_names := renamed_sites(db):
        return replace(entries, sites=texts([new_names.get(site_key(site), site) for site in entries.sites]))
    return entries


def all_entries(db: Database, target: int, days: int = 0, progress: Progress = SILENT) -> Entries:
    """Returns every revision, even of imports that were undone. `days` keeps only the latest samples."""
    return _load(db, target, "e.sample = s.id AND " + _recent(db, target, days), [], progress)


def entries_made(db: Database, target: int, day: dt.date, progress: Progress = SILENT) -> Entries:
    """Returns the estimates that were made on one day."""
    made = "e.sample = s.id AND i.undone IS NULL AND e.run IN (SELECT id FROM runs WHERE substr(made, 1, 10) = ?)"
    return _load(db, target, made, [day.isoformat()], progress)


def entries_sampled(db: Database, target: int, first: dt.date, last: dt.date, progress: Progress = SILENT) -> Entries:
    """Returns every revision for the samples of these days. One with no date belongs to the day of its estimate."""
    start, end = (int(np.datetime64(day, "s").astype(np.int64)) for day in (first, last))
    within = "(s.taken BETWEEN ? AND ? OR s.taken IS NULL AND substr(u.made, 1, 10) BETWEEN ? AND ?)"
    values = [start, end + DAY - 1, first.isoformat(), last.isoformat()]
    return _load(db, target, f"e.sample = s.id AND i.undone IS NULL AND {within}", values, progress)


def one_entry(db: Database, number: int) -> Entries | None:
    """Returns the entry with this number, whichever plant it is of."""
    query = """SELECT t.id, t.plant FROM estimates e JOIN samples s ON s.id = e.sample JOIN targets t ON t.id = s.target
        WHERE e.id = ?"""
    found = db.execute(query, [number]).fetchone()
    if found is None:
        return None
    target, db.plant = found
    return _load(db, target, "e.sample = s.id AND e.id = ?", [number], SILENT)


def estimate_days(db: Database) -> list[dt.date]:
    """Returns the days on which estimates were made, the latest first. That goes by their order, not by the clock."""
    query = """SELECT substr(u.made, 1, 10) FROM runs u JOIN imports i ON i.id = u.import_id
        WHERE i.plant = ? AND i.undone IS NULL GROUP BY 1 ORDER BY max(u.id) DESC"""
    return [dt.date.fromisoformat(day) for (day,) in db.execute(query, [db.plant])]


def _recent(db: Database, target: int, days: int) -> str:
    today = latest_sampled_day(db) if days else None
    if today is None:
        return "1"
    own = f"SELECT id FROM samples WHERE target = {target:d} AND taken"
    return f"s.id IN ({own} >= {(today + 1 - days) * DAY} UNION ALL {own} IS NULL)"


def _load(db: Database, target: int, condition: str, values: list[Any], progress: Progress) -> Entries:
    query = f"""
        SELECT {", ".join(column for column, _ in _COLUMNS.values())}
        FROM samples s, estimates e JOIN runs u ON u.id = e.run JOIN imports i ON i.id = u.import_id
            JOIN sources f ON f.id = e.source
            LEFT JOIN results r ON r.id = s.result LEFT JOIN sources g ON g.id = r.source
        WHERE {condition} AND +s.target = ?"""
    cursor = db.execute(query, [*values, target])
    parts = [[np.array([], kind)] for _, kind in _COLUMNS.values()]
    while lines := cursor.fetchmany(LINES_PER_STEP):
        progress.check()
        for part, column in zip(parts, zip(*lines, strict=True), strict=True):
            part.append(np.array(column, part[0].dtype))
    arrays = dict(zip(_COLUMNS, map(np.concatenate, parts), strict=True))
    heading = repository.targets(db)[target]
    worded = {stored: unpack_text(stored) for stored in set(arrays["notes"])}
    arrays["notes"] = texts([worded[stored] for stored in arrays["notes"]])
    if (today := latest_sampled_day(db)) is not None:
        # A sample that no later sheet has held is given up when the schedule would give it up.
        oldest_awaited = today - heading.ready_days - DAYS_TO_TYPE_IN - LONGEST_DELAY_DAYS
        arrays["incubating"] &= ~(days_of(arrays["dates"]) < oldest_awaited)
    entries = Entries(heading, repository.versions(db), repository.limits(db), **arrays)
    return entries.take(np.lexsort((entries.numbers, entries.samples, entries.dates)))


def pack_text(text: str) -> str:
    """Returns what to store for a note: a message's template and arguments, so that it can be shown in any language."""
    return json.dumps(to_stored(text), separators=(",", ":")) if isinstance(text, Message) else text


def unpack_text(stored: str) -> str:
    """Returns a stored text in today's language. The English of format 1 stays as it is."""
    return from_stored(json.loads(stored)) if stored.startswith(_MESSAGE_START) else stored

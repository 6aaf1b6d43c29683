"""Entering a sheet in the logbook: estimates for the rows that await a result, and results for earlier estimates."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from wqdesk import __version__
from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.tables import counted
from wqdesk.engine.logbook import shelf, store
from wqdesk.engine.logbook.context import keep_context
from wqdesk.engine.logbook.pairing import DAY, Seen, Value, pair
from wqdesk.engine.logbook.practice import is_example, learned_from_example
from wqdesk.engine.logbook.shelf import Version
from wqdesk.engine.logbook.store import Database, Logbook, added
from wqdesk.engine.models.timeline import days_of
from wqdesk.engine.prediction.assigning import Selection
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.merging import site_codes, site_key
from wqdesk.engine.workbook.matching import match_column, require_settled
from wqdesk.engine.workbook.reading import Reading
from wqdesk.engine.workbook.samples import EXACT, Column, Heading, Role

# Samples outside the sheet's dates are looked for among this many of the newest.
NEWEST = 5000
NAMED_RUNS = 8
AFTER_RESULT = "made after the result was known"
MAYBE_TRAINED = "the model was trained on what seems to be this sample"


@dataclass
class Recorded:
    estimates: int = 0
    revisions: int = 0
    results: int = 0
    corrections: int = 0
    notices: list[Notice] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Empty if nothing was added."""
        counts = self.estimates, self.revisions, self.results, self.corrections
        nouns = "new estimate", "revised estimate", "result", "corrected result"
        parts = [counted(count, noun) for count, noun in zip(counts, nouns, strict=True) if count]
        return f"Entered in the logbook: {', '.join(parts)}." if parts else ""


class _Logged(NamedTuple):
    seen: Seen
    tests: frozenset[str]
    revision: int
    model: str
    limit: int | None
    made: str
    verdict: int
    result_place: tuple[str, int] | None
    """Where a result was last read, if ever."""


def record(
    logbook: Logbook, reading: Reading, selections: Iterable[Selection], progress: Progress = SILENT
) -> Recorded:
    """Results are matched even where the sheet lacks the inputs, or their model is no longer in use."""
    done, samples, selections = Recorded(), reading.samples, list(selections)
    progress.step(0, "Updating the logbook")
    with logbook.writing(progress) as db:
        simulated = shelf.setting(db, "simulated")
        models = [each.assessment.estimates.model for each in selections]
        if simulated != is_example(samples):
            done.notices.append(_kept_apart())
            return done
        if not simulated and any(map(learned_from_example, models)):
            done.notices.append(_kept_apart())
        own = [(m, s) for m, s in zip(models, selections, strict=True) if simulated or not learned_from_example(m)]
        by_version = {shelf.keep_model(db, model): selection for model, selection in own}
        versions = shelf.versions(db)
        for target, heading in shelf.targets(db).items():
            try:
                sheet = _Sheet(db, reading, heading, [v for v in versions.values() if v.target == target], done)
            except UserError as error:
                if any(versions[key].target == target for key in by_version):
                    done.notices.append(error.notice)
                continue
            sheet.find(target, progress)
            sheet.enter_results(progress)
            for key, selection in by_version.items():
                if versions[key].target == target:
                    sheet.enter_estimates(versions[key], selection, progress)
    return done


def _kept_apart() -> Notice:
    text = "The simulated example, or a model trained on it, never shares a logbook with real samples."
    return Notice("simulated", f"{text} These estimates were not logged.", Severity.WARNING)


class _Sheet:
    """One sheet's dealings with the logbook, for one target."""

    def __init__(
        self, db: Database, reading: Reading, target: Heading, versions: Sequence[Version], done: Recorded
    ) -> None:
        self._db, self._reading, self._samples, self._done = db, reading, reading.samples, done
        self._tests = {version.id: [_test(heading) for heading in version.inputs] for version in versions}
        self._measured = match_column(reading.samples, target)
        needed = self._measured, reading.samples.with_role(Role.DATE)
        require_settled(reading.samples, [column.name for column in needed if column])
        self._headings = {_test(heading): heading for version in versions for heading in version.inputs}
        self._files = [str(source.file.absolute()) if source.file else "" for source in reading.samples.sources]
        self._sources: dict[int, int] = {}
        self._logged: dict[int, _Logged] = {}
        self._rows: dict[int, Seen] = {}
        self._pairs: dict[int, int] = {}

    def find(self, target: int, progress: Progress) -> None:
        self._logged = self._load(target, progress)
        samples, known = self._samples, {key: each.seen for key, each in self._logged.items()}
        days, names = {seen.day for seen in known.values()}, {seen.name for seen in known.values()} - {""}
        places = {seen.row for seen in known.values()}
        columns = {test: _values(column) for test, column in self._columns()}
        results = _values(self._measured) if self._measured else [None] * len(samples)
        moments = np.where(np.isnat(samples.dates), None, samples.dates.astype(np.int64)).tolist()  # type: ignore[call-overload]
        lines = zip(samples.ids, samples.sites, moments, samples.source_of.tolist(), samples.rows.tolist(), strict=True)
        for index, (name, site, taken, source, row) in enumerate(lines):
            if not index % 2000:
                progress.check()
            near = None in days or taken is None or taken // DAY in days or site_key(name) in names or row in places
            if near or results[index] is None:
                inputs = {test: value for test, values in columns.items() if (value := values[index])}
                file = self._files[source]
                self._rows[index] = Seen(site_key(name), site_key(site), taken, file, row, inputs, results[index])
        self._pairs, doubtful = pair(self._rows, known, progress)
        if doubtful := [index for index in doubtful if self._rows[index].result]:
            text = "fits more than one logged sample, so it was not matched. Give each sample an ID or a time."
            self._notice("unmatched", doubtful, f"its result {text}", Severity.WARNING)

    def _columns(self) -> Iterable[tuple[str, Column]]:
        for test, heading in self._headings.items():
            try:
                if column := match_column(self._samples, heading):
                    yield test, column
            except UserError:
                continue  # An input that cannot be told apart or converted does not help to recognise a sample.

    def _load(self, target: int, progress: Progress) -> dict[int, _Logged]:
        dates = self._samples.dates[~np.isnat(self._samples.dates)].astype(np.int64)
        first, last = (int(dates.min()) - DAY, int(dates.max()) + DAY) if len(dates) else (0, -1)
        query = f"""
            SELECT s.id, e.name, e.site, e.taken, f.file, e.row, e.inputs, r.value, r.qualifier, e.revision,
                u.model, e.limit_id, u.made, e.verdict, g.file, r.row
            FROM samples s JOIN estimates e ON e.id = s.latest JOIN runs u ON u.id = e.run
                JOIN sources f ON f.id = e.source LEFT JOIN results r ON r.id = s.result
                LEFT JOIN sources g ON g.id = r.source
            WHERE +s.target = :target AND s.id IN (
                SELECT id FROM samples WHERE target = :target AND taken BETWEEN :first AND :last
                UNION SELECT id FROM samples WHERE target = :target AND taken IS NULL
                UNION SELECT id FROM samples WHERE id > (SELECT max(id) FROM samples) - {NEWEST})
            ORDER BY s.id"""
        logged, sets = {}, {model: frozenset(tests) for model, tests in self._tests.items()}
        for line in self._db.execute(query, {"target": target, "first": first, "last": last}):
            key, name, site, taken, file, row, inputs, value, sign, revision, model, limit, made, verdict, *place = line
            if not key % 2000:
                progress.check()
            result = None if sign is None else _value(value, sign)
            seen = Seen(site_key(name), site_key(site), taken, file, row, self._inputs(model, inputs), result)
            where = None if place[1] is None else (place[0], place[1])
            logged[key] = _Logged(seen, sets[model], revision, model, limit, made, verdict, where)
        return logged

    def _inputs(self, model: str, stored: str) -> dict[str, Value]:
        cells = zip(self._tests[model], json.loads(stored), strict=True)
        return {test: value for test, (number, sign, _) in cells if (value := _value(number, sign))}

    def enter_results(self, progress: Progress) -> None:
        db, measured, moment = self._db, self._measured, store.now()
        for index, key in self._pairs.items() if measured else ():
            row, old = self._rows[index], self._logged[key]
            # An older copy of the workbook neither takes a result back nor undoes its correction.
            if row.result == old.seen.result or (row.result is None and old.result_place != (row.file, row.row)):
                continue
            progress.check()
            value, sign = row.result or (None, None)
            if old.result_place and old.result_place[0] != row.file:
                query = "SELECT 1 FROM results WHERE sample = ? AND source = ? AND value IS ? AND qualifier IS ?"
                if db.execute(query, [key, self._source(index), value, sign]).fetchone():
                    continue
            place = {"source": self._source(index), "row": row.row, "cell": _cell(measured, index)}
            result = added(db, "results", sample=key, seen=moment, **place, value=value, qualifier=sign)
            db.execute("UPDATE samples SET result = ? WHERE id = ?", [result, key])
            self._done.corrections += old.seen.result is not None
            self._done.results += old.seen.result is None

    def enter_estimates(self, version: Version, selection: Selection, progress: Progress) -> None:
        db, (assessment, rows), moment = self._db, selection, store.now()
        estimates, samples = assessment.estimates, self._samples
        columns = [_values(column) for column in estimates.inputs]
        used = np.unique(assessment.limit_of[rows]).tolist()
        limit_ids = {place: shelf.keep_limit(db, assessment.limits[place]) for place in used if place >= 0}
        familiar, run, changed, left_out = _Familiar(estimates), 0, [], defaultdict(list)
        wanted: list[tuple[int, str]] = []
        for count, index in enumerate(np.sort(rows).tolist()):
            if not count % 2000:
                progress.check()
            inputs = {
                test: v for test, values in zip(self._tests[version.id], columns, strict=True) if (v := values[index])
            }
            if index in self._pairs:
                old, limit = self._logged[self._pairs[index]], limit_ids.get(int(assessment.limit_of[index]))
                if reason := self._reason(index, inputs, version, limit, moment):
                    wanted.append((index, reason))
                elif estimates.awaiting[index] and not old.result_place and old.verdict != assessment.verdicts[index]:
                    changed += [index] * (limit is not None)
            elif estimates.trained_on[index]:
                left_out["The model was trained on them, so they are no predictions."].append(index)
            elif not estimates.awaiting[index]:
                left_out["Their results were already in when wqdesk first saw them."].append(index)
            elif not inputs:
                left_out["They have none of the model's inputs."].append(index)
            else:
                wanted.append((index, ""))
        if wanted:
            blocks, account = keep_context(db, estimates, progress), json.dumps(self._account(left_out))
            run = added(db, "runs", made=moment, model=version.id, program=__version__, blocks=blocks, left_out=account)
        for count, (index, reason) in enumerate(wanted):
            progress.step(count / len(wanted))
            row, key = self._rows[index], self._pairs.get(index)
            earlier = self._logged[key] if key else None
            key = key or added(db, "samples", target=version.target, latest=0, standing=0)
            late = row.result or (earlier and earlier.result_place)
            unscored = AFTER_RESULT if late else MAYBE_TRAINED * familiar(index)
            cells = [[_number(c.values[index]), int(c.qualifiers[index]), _cell(c, index)] for c in estimates.inputs]
            entry = added(
                db,
                "estimates",
                sample=key,
                revision=earlier.revision + 1 if earlier else 1,
                reason=reason,
                run=run,
                source=self._source(index),
                row=row.row,
                cell=_cell(self._measured, index),
                name=samples.ids[index],
                site=samples.sites[index],
                taken=row.taken,
                unscored=unscored,
                **{name: _number(getattr(estimates, name)[index]) for name in ("estimate", "lower", "upper")},
                inputs=json.dumps(cells, separators=(",", ":")),
                limit_id=limit_ids.get(int(assessment.limit_of[index])),
                limit_value=_number(assessment.limit_values[index]),
                verdict=int(assessment.verdicts[index]),
                tone=int(assessment.tones[index]),
                chance=_number(assessment.chances[index]),
                attention=bool(assessment.needs_attention[index]),
                unusual=bool(estimates.unusual[index]),
                note=estimates.notes[index],
            )
            change = "latest = :entry, taken = :taken" + ", standing = :entry" * (not (earlier and unscored))
            db.execute(f"UPDATE samples SET {change} WHERE id = :key", {"entry": entry, "taken": row.taken, "key": key})
            self._done.revisions += earlier is not None
            self._done.estimates += earlier is None
        if changed:
            text = "the verdict is no longer the logged one, since the results, the model or the limit have changed."
            self._notice("verdict_changed", changed, f"{text} The logbook keeps the estimate as it was made.")

    def _reason(self, index: int, inputs: dict[str, Value], version: Version, limit: int | None, moment: str) -> str:
        """Why a logged sample gets a revision. Empty if it gets none."""
        row, key = self._rows[index], self._pairs[index]
        old, tests = self._logged[key], self._tests[version.id]
        labels = zip(row[:3], old.seen[:3], strict=True)
        if any(inputs.get(test) != old.seen.inputs.get(test) for test in tests if test in old.tests):
            reason = "corrected inputs"
        elif any(new != was and new not in ("", None) for new, was in labels):
            reason = "corrected ID, site or date"
        elif row.result or old.result_place or old.made[:10] != moment[:10]:
            return ""
        else:
            # The day's report may still be in the making. From the next day on, only a correction revises it.
            return "another model" if old.model != version.id else "another limit" * (limit not in (None, old.limit))
        if row.file != old.seen.file:
            query = """SELECT u.model, e.inputs FROM estimates e JOIN runs u ON u.id = e.run
                WHERE e.sample = :key AND e.taken IS :taken AND e.name = :name AND :source IN
                    (SELECT e.source UNION SELECT source FROM results WHERE sample = :key)"""
            known = {"key": key, "taken": row.taken, "name": self._samples.ids[index], "source": self._source(index)}
            earlier = self._db.execute(query, known)
            if any(self._inputs(*each) == inputs for each in earlier):
                return ""  # An older copy of the workbook.
        return reason

    def _source(self, index: int) -> int:
        place = int(self._samples.source_of[index])
        if place not in self._sources:
            names = self._files[place], self._samples.sources[place].sheet
            self._db.execute("INSERT OR IGNORE INTO sources (file, sheet) VALUES (?, ?)", names)
            found = self._db.execute("SELECT id FROM sources WHERE file = ? AND sheet = ?", names)
            (self._sources[place],) = found.fetchone()
        return self._sources[place]

    def _account(self, left_out: dict[str, list[int]]) -> list[tuple[str, str, int, str]]:
        """The sheet's rows that were not logged: their sheet, which they are, how many, and why."""
        samples, spans, counts = self._samples, defaultdict(list), Counter[tuple[str, str]]()
        for reason, indexes in left_out.items():
            for place in np.unique(samples.source_of[indexes]).tolist():
                rows = np.unique(samples.rows[indexes][samples.source_of[indexes] == place])
                key = samples.sources[place].label, reason
                spans[key], counts[key] = _spans(rows), len(rows)
        for skipped in self._reading.skipped:
            key = skipped.source.label, f"Not samples: {skipped.reason}."
            spans[key].append((skipped.first, skipped.last))
            counts[key] += skipped.last - skipped.first + 1
        return [(key[0], _spans_text(own), counts[key], key[1]) for key, own in spans.items()]

    def _notice(self, code: str, rows: list[int], text: str, severity: Severity = Severity.INFO) -> None:
        samples, last = self._samples, rows[-1]
        subject = f"{counted(len(rows), 'sample')}, such as " * (len(rows) > 1) + samples.describe(last)
        cell, column = _cell(self._measured, last) or None, self._measured.name if self._measured else None
        source = samples.sources[samples.source_of[last]].label
        self._done.notices.append(Notice(code, f"{subject}: {text}", severity, cell, column, source))


class _Familiar:
    """Spots a training sample whose result was blanked, where it has no date or one of its inputs has changed."""

    def __init__(self, estimates: Estimates) -> None:
        basis, self._estimates = estimates.model.basis, estimates
        self._history = history = basis.history
        self._raw = np.column_stack([v.numbers(c) for v, c in zip(basis.inputs, estimates.inputs, strict=True)])
        self._sites = site_codes(history, estimates.samples.sites)
        self._days = np.floor(days_of(estimates.samples.dates))
        self._undated: set[bytes] = set()

    def __call__(self, index: int) -> bool:
        history, day, raw = self._history, self._days[index], self._raw[index]
        if self._estimates.trained_on[index]:
            return True
        if np.isnan(day) or not history.dated.any():
            self._undated = self._undated or {
                line.tobytes() for line in np.column_stack([history.sites, history.inputs])
            }
            return len(raw) > 1 and np.append(self._sites[index], raw).tobytes() in self._undated
        same_day = slice(*np.searchsorted(history.days, [day, day + 1]))
        near: Bools = np.isclose(history.inputs[same_day][history.sites[same_day] == self._sites[index]], raw)
        return bool(len(near) and (near.sum(1) >= max(2, len(raw) - 1)).any())


def _test(heading: Heading) -> str:
    return heading.title.casefold()


def _value(number: float | None, sign: int) -> Value | None:
    """Rounded, so that a change of unit and back is no correction."""
    if number is None or number != number:
        return None if sign == EXACT else (None, sign)
    return float(f"{number:.12g}"), sign


def _values(column: Column) -> list[Value | None]:
    return [_value(*cell) for cell in zip(column.values.tolist(), column.qualifiers.tolist(), strict=True)]


def _number(value: Any) -> float | None:
    return float(value) if value == value else None


def _cell(column: Column | None, index: int) -> str:
    return (column.address(index) if column else None) or ""


def _spans(rows: Ints) -> list[tuple[int, int]]:
    breaks = np.flatnonzero(np.diff(rows) > 1)
    return list(zip(rows[np.append(0, breaks + 1)].tolist(), rows[np.append(breaks, -1)].tolist(), strict=True))


def _spans_text(spans: list[tuple[int, int]]) -> str:
    named = [f"{first}–{last}" if last > first else str(first) for first, last in spans[-NAMED_RUNS:]]
    return "…, " * (len(spans) > NAMED_RUNS) + ", ".join(named)

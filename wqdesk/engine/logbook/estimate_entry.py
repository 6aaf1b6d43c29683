"""Entering a model's estimates: new ones for rows with no result, and revisions where something was corrected."""

import json
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wqdesk import __version__
from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment, assess
from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import trn
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import insert
from wqdesk.engine.logbook.entries import RevisedFor, Unscored, pack_text
from wqdesk.engine.logbook.lookup import Lookup, inputs_at, numbers_of, seconds_of
from wqdesk.engine.logbook.repository import Version
from wqdesk.engine.logbook.result_entry import add_results
from wqdesk.engine.logbook.same_sample import Value
from wqdesk.engine.logbook.sheet_import import ROWS_PER_STEP, SheetImport
from wqdesk.engine.logbook.skipped_rows import account_for, sort_out
from wqdesk.engine.logbook.snapshots import keep_context
from wqdesk.engine.prediction.same_sample import resembles_training
from wqdesk.engine.samples.schedule import SampleState

# An older sample that awaits nothing is in no daily report, so a new model or limit does not revise it.
REPORTED_DAYS = 7
_COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class EstimateEntry:
    """Enters one model's estimates for one sheet."""

    def __init__(self, sheet: SheetImport, found: Lookup, version: Version, assessed: AssessedRows) -> None:
        self._sheet = sheet
        self._found = found
        self._version = version
        self._assessment = assessed.assessment
        self._estimates = assessed.assessment.estimates
        self._rows = np.sort(assessed.rows[~found.unchanged[assessed.rows]])
        if not self._estimates.unmeasured[self._rows].all() and self._assessment.limits:
            # What is logged is the estimate's own verdict, even where a result has settled the matter.
            self._assessment = assess(self._estimates, self._assessment.limits, use_results=False)
        used = [place for place in np.unique(self._assessment.limit_of[self._rows]).tolist() if place >= 0]
        self._limit_ids = {place: repository.keep_limit(sheet.db, self._assessment.limits[place]) for place in used}

    def enter(self) -> None:
        """Enters the estimates, and notes which logged samples are still incubating."""
        sheet = self._sheet
        is_paired = np.isin(self._rows, list(self._found.pairs))
        new, left_out = sort_out(self._estimates, self._rows[~is_paired])
        reasons = {**dict.fromkeys(new.tolist(), ""), **self._revisions(self._rows[is_paired])}
        self._update_states(self._rows[is_paired])
        if not reasons:
            return
        run = insert(
            sheet.db,
            "runs",
            import_id=sheet.number(),
            made=sheet.moment,
            model=self._version.id,
            program=__version__,
            blocks=keep_context(sheet.db, self._estimates, sheet.progress),
            left_out=json.dumps(account_for(sheet.reading, left_out)),
        )
        rows = np.array(sorted(reasons))
        for part in blocks(len(rows), ROWS_PER_STEP):
            sheet.progress.step(part.start / len(rows))
            self._add(rows[part], run, reasons)

    @cached_property
    def _seems_trained_on(self) -> Bools:
        return (
            resembles_training(self._estimates.model, self._estimates.samples, self._estimates.inputs)
            | self._estimates.trained_on
        )

    def _limit_id(self, index: int) -> int | None:
        return self._limit_ids.get(int(self._assessment.limit_of[index]))

    @cached_property
    def _incubating(self) -> Bools:
        return np.asarray(self._estimates.states == SampleState.INCUBATING)

    def _update_states(self, rows: Ints) -> None:
        for index in rows[self._estimates.unmeasured[rows]].tolist():
            key = self._found.pairs[index]
            old = self._found.logged[key]
            if old.incubating != self._incubating[index] and not self._sheet.extent.ends_before(old.origin.extent):
                self._sheet.db.execute("UPDATE samples SET incubating = ? WHERE id = ?", [not old.incubating, key])

    def _revisions(self, rows: Ints) -> dict[int, str]:
        """Returns the reason for each logged row that gets a revision, and adds a notice on other changed verdicts."""
        found = self._found
        columns = dict(zip(found.tests[self._version.id], self._estimates.inputs, strict=True))
        reasons = {}
        moved = []
        for index, inputs in zip(rows.tolist(), inputs_at(columns, rows), strict=True):
            self._sheet.progress.check()
            old = found.logged[found.pairs[index]]
            is_open = self._limit_id(index) and self._incubating[index] and not old.result_origin
            if reason := self._reason(index, inputs):
                reasons[index] = reason
            elif is_open and old.verdict != self._assessment.verdicts[index]:
                moved.append(index)
        if moved:
            text = trn(
                "The verdict for {sample} has changed since it was logged, because of a new result, model or limit. "
                "The logbook keeps the original estimate.",
                "The verdicts for {count} samples, such as {sample}, have changed since they were logged, because of "
                "a new result, model or limit. The logbook keeps the original estimates.",
                len(moved),
                sample=self._sheet.samples.describe(moved[-1]),
            )
            notice = self._sheet.samples.notice_at(found.measured, moved[-1], "verdict_changed", text, Severity.INFO)
            self._sheet.recorded.notices.append(notice)
        return reasons

    def _reason(self, index: int, inputs: dict[str, Value]) -> str:
        """Returns why a logged sample gets a revision, or "" if it gets none."""
        found = self._found
        row = found.rows[index]
        old = found.logged[found.pairs[index]]
        tests = set(found.tests[self._version.id]).intersection(found.tests[old.model])
        labels = zip(row.identity, old.record.identity, strict=True)
        if any(inputs.get(test) != old.record.inputs.get(test) for test in tests):
            return "" if self._is_older_copy(index, inputs) else RevisedFor.INPUTS
        if any(new != was and new not in ("", None) for new, was in labels):
            return "" if self._is_older_copy(index, inputs) else RevisedFor.LABELS
        # The day's report may still be in the making. From the next day on, only a correction revises it.
        if row.result or old.result_origin or old.made[:10] != self._sheet.moment[:10]:
            return ""
        if row.file != old.origin.file and self._sheet.extent.ends_before(old.origin.extent):
            return ""
        days_old = (self._sheet.extent.last_day or 0) - (row.day or 0)
        if days_old > REPORTED_DAYS and not self._incubating[index]:
            return ""
        if old.model != self._version.id:
            return RevisedFor.MODEL
        return "" if self._limit_id(index) in (None, old.limit) else RevisedFor.LIMIT

    def _is_older_copy(self, index: int, inputs: dict[str, Value]) -> bool:
        sheet = self._sheet
        row = self._found.rows[index]
        key = self._found.pairs[index]
        old = self._found.logged[key]
        if row.file == old.origin.file or (not old.origin.checked and sheet.was_read_from(key, row.file)):
            return False
        # A mistyped year may have been all that made the earlier sheet reach further.
        if sheet.extent.ends_before(old.origin.extent) and row.day == old.record.day:
            return True
        query = """SELECT u.model, e.inputs FROM estimates e JOIN runs u ON u.id = e.run
            JOIN imports i ON i.id = u.import_id
            WHERE e.sample = ? AND e.taken IS ? AND e.name = ? AND e.site = ? AND i.undone IS NULL"""
        earlier = sheet.db.execute(query, [key, row.taken, sheet.samples.ids[index], sheet.samples.sites[index]])
        was_revised_away = any(self._found.stored_inputs(model, stored) == inputs for model, stored in earlier)
        return was_revised_away and not sheet.extent.is_past(old.origin.extent)

    def _add(self, rows: Ints, run: int, reasons: dict[int, str]) -> None:
        """Adds an estimate for each row: a revision for a logged sample, and else the first of a new one."""
        sheet = self._sheet
        found = self._found
        indexes = rows.tolist()
        taken = seconds_of(sheet.samples.dates[rows])
        numbers = range(first := sheet.next_number("estimates"), first + len(rows))
        new = [place for place, index in enumerate(indexes) if index not in found.pairs]
        new_keys = sheet.insert_many(
            "samples",
            target=[self._version.target] * len(new),
            taken=[taken[place] for place in new],
            latest=[numbers[place] for place in new],
            standing=[numbers[place] for place in new],
            incubating=self._incubating[rows[new]].astype(int).tolist(),
        )
        keys = dict(zip(rows[new].tolist(), new_keys, strict=True))
        revisions = [1] * len(rows)
        unscored = np.where(self._seems_trained_on[rows], Unscored.TRAINED_ON.value, "").tolist()
        for place, index in enumerate(indexes):
            if index not in keys:
                if found.rows[index].result or found.logged[found.pairs[index]].result_origin:
                    unscored[place] = Unscored.AFTER_RESULT.value
                revisions[place] = self._revise(found.pairs[index], numbers[place], taken[place], not unscored[place])
        sheet.insert_many(
            "estimates",
            sample=[keys.get(index) or found.pairs[index] for index in indexes],
            revision=revisions,
            reason=[str(reasons[index]) for index in indexes],
            unscored=unscored,
            run=[run] * len(rows),
            source=sheet.sources(rows),
            taken=taken,
            limit_id=[self._limit_ids.get(place) for place in self._assessment.limit_of[rows].tolist()],
            **_frozen(self._assessment, rows),
        )
        # A 0 that may mean "not run yet" does not keep an estimate out of the logbook, and is itself logged as typed.
        typed = {index: keys[index] for index in rows[~self._estimates.unmeasured[rows]].tolist() if index in keys}
        add_results(sheet, found, typed)
        sheet.recorded.estimates += len(new)
        sheet.recorded.revisions += len(rows) - len(new)

    def _revise(self, key: int, entry: int, taken: int | None, is_scored: bool) -> int:
        """Points a logged sample at its next entry, and returns that revision's number."""
        db = self._sheet.db
        db.execute("UPDATE samples SET latest = ?, taken = ?, mark = NULL WHERE id = ?", [entry, taken, key])
        if is_scored:
            db.execute("UPDATE samples SET standing = ? WHERE id = ?", [entry, key])
        return int(db.execute("SELECT max(revision) + 1 FROM estimates WHERE sample = ?", [key]).fetchone()[0])


def _frozen(assessment: Assessment, rows: Ints) -> dict[str, Sequence[object]]:
    """Returns the columns that record these estimates as they stand."""
    estimates = assessment.estimates
    samples = estimates.samples
    cells = [
        zip(numbers_of(each.values[rows]), each.qualifiers[rows].tolist(), each.addresses(rows), strict=True)
        for each in estimates.inputs
    ]
    packed = {note: pack_text(note) for note in set(estimates.notes[rows])}
    return {
        "row": samples.rows[rows].tolist(),
        "cell": estimates.measured.addresses(rows) if estimates.measured else [""] * len(rows),
        "name": samples.ids[rows].tolist(),
        "site": samples.sites[rows].tolist(),
        "inputs": list(map(_COMPACT_JSON.encode, zip(*cells, strict=True))),
        "estimate": numbers_of(estimates.estimate[rows]),
        "lower": numbers_of(estimates.lower[rows]),
        "upper": numbers_of(estimates.upper[rows]),
        "limit_value": numbers_of(assessment.limit_values[rows]),
        "verdict": assessment.verdicts[rows].tolist(),
        "tone": assessment.tones[rows].tolist(),
        "chance": numbers_of(assessment.chances[rows]),
        "attention": assessment.needs_attention[rows].astype(int).tolist(),
        "unusual": estimates.unusual[rows].astype(int).tolist(),
        "note": [packed[note] for note in estimates.notes[rows]],
    }

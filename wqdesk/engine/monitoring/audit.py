"""Working a logged estimate out again, from the logbook alone."""

import json
from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import assess
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import from_stored, tr
from wqdesk.engine.logbook.database import Database, Logbook
from wqdesk.engine.logbook.entries import Entries, one_entry
from wqdesk.engine.logbook.repository import load_version
from wqdesk.engine.logbook.snapshots import load_context
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.rows import Rows
from wqdesk.engine.samples.columns import EXACT


@frozen(eq=False)
class Audit:
    entry: Entries
    """Of one entry."""
    program: str
    """The version of wqdesk that made it."""
    known_results: int
    """How many results the sheet held at the time."""
    again: tuple[float, float, float]
    """The estimate and the ends of its interval, as worked out now."""
    verdict: int

    @property
    def agrees(self) -> bool:
        """Returns whether the numbers and the verdict came out as they were logged."""
        entry = self.entry
        logged = entry.estimate[0], entry.lower[0], entry.upper[0]
        return bool(np.allclose(self.again, logged, 1e-6, 1e-12, equal_nan=True) and self.verdict == entry.verdicts[0])


def recompute(logbook: Logbook, number: int, progress: Progress = SILENT) -> Audit:
    """Works an entry out again from its inputs, its model and the samples that its sheet held at the time."""
    with logbook.reading(progress) as db:
        entry = one_entry(db, number)
        if entry is None:
            text = tr("The logbook has no entry {number}. Check the number in the report.", number=number)
            raise UserError("no_such_entry", text)
        program, packed = db.execute("SELECT program, blocks FROM runs WHERE id = ?", [int(entry.runs[0])]).fetchone()
        model = load_version(db, entry.models[0])
        context = load_context(db, packed)
    _, values, qualifiers, _ = zip(*entry.inputs_of(0), strict=True)
    own = Rows(entry.dates, entry.sites, np.array([[np.nan, *values]]), np.array([[EXACT, *qualifiers]], np.int8))
    rows = Rows.joined([*context, own])
    has_result = ~np.isnan(rows.values[:, 0]) | (rows.qualifiers[:, 0] != EXACT)
    # Format 1 kept only the rows with a result, so the sample itself may not be among them.
    is_own = _is_like(rows, own)[:-1]
    twins = np.flatnonzero(is_own if entry.unscored[0] else is_own & ~(rows.values[:-1, 0] > 0))
    if len(twins):
        rows = Rows.joined(context)
    place = int(twins[0]) if len(twins) else len(rows.dates) - 1
    estimates = estimate(model, rows.samples(model), progress, only=np.array([place]))
    # Which limit applied, and whether the sample was in doubt, may have hung on columns that are not kept.
    limits = [
        Limit(entry.limit_values[0], is_maximum=entry.limits[key].is_maximum) for key in entry.limit_ids.tolist() if key
    ]
    assessment = assess(
        replace(estimates, unusual=np.full(len(estimates), entry.unusual[0])), limits, use_results=False
    )
    return Audit(
        entry=entry,
        program=program,
        known_results=int(has_result.sum()),
        again=(float(estimates.estimate[place]), float(estimates.lower[place]), float(estimates.upper[place])),
        verdict=int(assessment.verdicts[place]),
    )


def _is_like(rows: Rows, own: Rows) -> Bools:
    same_inputs = np.isclose(rows.values[:, 1:], own.values[0, 1:], rtol=0, atol=0, equal_nan=True).all(axis=1)
    same_time = rows.dates.astype(np.int64) == own.dates.astype(np.int64)[0]
    return np.asarray(same_inputs & same_time & (rows.sites == own.sites[0]))


def rows_left_out(db: Database, run: int) -> list[tuple[str, str, int, str]]:
    """Returns the rows of a run's sheet that were not logged: their sheet, which they are, how many, and why."""
    (text,) = db.execute("SELECT left_out FROM runs WHERE id = ?", [run]).fetchone()
    return [(sheet, rows, count, from_stored(reason)) for sheet, rows, count, reason in json.loads(text)]

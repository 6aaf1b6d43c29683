"""Which of a sheet's rows are not entered in the logbook, and why."""

from collections import defaultdict

import numpy as np

from wqdesk.engine.core.arrays import Ints, unbroken_runs
from wqdesk.engine.core.text import to_stored, tr
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.workbook.reading import Reading

NAMED_RUNS = 8


def sort_out(estimates: Estimates, rows: Ints) -> tuple[Ints, dict[str, Ints]]:
    """Returns, of rows that are not in the logbook, those to enter, and the others by the reason."""
    filled = np.any([column.has_value for column in estimates.inputs], axis=0)
    left_out: dict[str, Ints] = {}
    for among, reason in (
        (estimates.trained_on, tr("The model was trained on them, so they are not predictions.")),
        (
            ~(estimates.unmeasured | estimates.maybe_not_run),
            tr("Their results were already in when wqdesk first saw them."),
        ),
        (~filled, tr("They have none of the model's inputs.")),
        (~estimates.samples.was_sampled, tr("Their dates were filled in ahead of time, and they have no results yet.")),
    ):
        left_out[reason] = rows[among[rows]]
        rows = rows[~among[rows]]
    return rows, left_out


def account_for(reading: Reading, left_out: dict[str, Ints]) -> list[tuple[str, str, int, object]]:
    """Returns JSON data with a line for each sheet and reason: the sheet, which rows, how many, and why."""
    samples = reading.samples
    spans: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for reason, indexes in left_out.items():
        for place in np.unique(samples.source_of[indexes]).tolist():
            rows = np.unique(samples.rows[indexes][samples.source_of[indexes] == place])
            spans[samples.sources[place].label, reason] = unbroken_runs(rows)
    for skipped in reading.skipped:
        reason = tr("Not samples: {reason}.", reason=skipped.reason)
        spans[skipped.source.label, reason].append((skipped.first, skipped.last))
    return [
        (sheet, _spans_text(own), sum(last - first + 1 for first, last in own), to_stored(reason))
        for (sheet, reason), own in spans.items()
    ]


def _spans_text(spans: list[tuple[int, int]]) -> str:
    named = [f"{first}–{last}" if last > first else str(first) for first, last in spans[-NAMED_RUNS:]]
    return ", ".join(["…", *named] if len(spans) > NAMED_RUNS else named)

"""Gathers every reason to doubt an estimate. Each is noted, and may widen the interval or forbid an all-clear."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.prediction import input_checks, result_checks
from wqdesk.engine.prediction.agreement import AGREEMENT
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.model_inputs import ModelInputs
from wqdesk.engine.prediction.notes import Doubt, notes_of, notices_of
from wqdesk.engine.prediction.shocks import find_shocks
from wqdesk.engine.samples.schedule import SampleState

# Samples with no result raise a notice for this many days, and after that only keep their note.
NOTICE_DAYS = 7


def check_samples(estimates: Estimates, inputs: ModelInputs, wanted: Bools, errors: Floats) -> Estimates:
    """Returns the estimates with their notes, notices and margins. `errors` has one for each place in the timeline."""
    samples = estimates.samples
    # A row with only a formula's zero is no sample. One with a zero for each input may be.
    has_input = np.any([column.has_value for column in estimates.inputs], axis=0)
    is_sample = wanted & (samples.was_sampled | has_input | ~estimates.unmeasured)
    current = _current(estimates, is_sample)
    shocks = tuple(shock for shock in find_shocks(samples, estimates.earlier_inputs) if is_sample[shock.row])
    off_scale = inputs.target.factors != 1 if inputs.target else np.zeros(len(samples), bool)
    distrusted = AGREEMENT.distrusted(estimates, off_scale)
    doubts = [
        *input_checks.queried_inputs(estimates, inputs, is_sample),
        *input_checks.gaps(estimates, inputs, is_sample),
        *input_checks.ranges(estimates, inputs),
        *input_checks.sudden_loads(samples, shocks, current),
        *input_checks.outside_domain(estimates, inputs),
        *input_checks.steps(estimates, inputs, errors, current),
        *result_checks.queried_results(estimates, is_sample),
        *result_checks.disagreement(estimates, distrusted),
        *result_checks.steps(estimates, inputs),
        *result_checks.age(estimates, inputs),
        *result_checks.new_sites(estimates, inputs),
    ]
    doubts = [doubt for doubt in doubts if len(doubt.rows)]
    provisional, provisional_notices = result_checks.provisional(estimates, inputs)
    notices = (
        *(notice for each in inputs.screenings for notice in each.notices(samples, among=current)),
        *result_checks.result_notices(estimates, inputs),
        *provisional_notices,
        *notices_of(doubts, samples, current, estimates.inputs[0]),
    )
    return replace(
        estimates,
        margins_below=_margins(doubts, -1, len(samples)),
        margins_above=_margins(doubts, 1, len(samples)),
        unusual=_any_of([doubt for doubt in doubts if doubt.forbids_all_clear], len(samples)),
        far_off=AGREEMENT.far_sides(estimates) != 0,
        shocks=shocks,
        provisional=provisional,
        notes=notes_of(doubts, len(samples)),
        notices=notices,
    )


def _margins(doubts: list[Doubt], side: int, count: int) -> Floats:
    return sum((np.maximum(side * each.shifts, 0) for each in doubts if each.shifts is not None), np.zeros(count))


def _any_of(doubts: list[Doubt], count: int) -> Bools:
    rows = np.zeros(count, bool)
    for doubt in doubts:
        rows[doubt.rows] = True
    return rows


def _current(estimates: Estimates, is_sample: Bools) -> Bools:
    """Returns the samples that will be acted on: those pending, and the last week's others with no result."""
    samples = estimates.samples
    recent = ~(samples.dates <= samples.latest_sampled - np.timedelta64(NOTICE_DAYS, "D"))
    without_result = estimates.unmeasured | estimates.maybe_not_run
    current = is_sample & ((estimates.states == SampleState.INCUBATING) | (recent & without_result))
    return current if current.any() else is_sample & recent & ~estimates.trained_on

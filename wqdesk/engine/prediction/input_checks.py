"""The checks of each sample's inputs."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import format_number, listed, sentences, tr
from wqdesk.engine.models.applicability import gap_patterns
from wqdesk.engine.models.filter_bank import FilterBank
from wqdesk.engine.prediction.check_state import CheckState
from wqdesk.engine.prediction.concordance import concordance_of, input_steps
from wqdesk.engine.prediction.not_results import screen_column
from wqdesk.engine.prediction.notes import notice_at
from wqdesk.engine.prediction.shocks import Shock, can_shock, levels_before_shocks
from wqdesk.engine.prediction.stuck_analyser import find_stuck
from wqdesk.engine.quality.rolling import trailing_medians
from wqdesk.engine.samples.columns import ABOVE, BELOW, Column

# The low end of a range such as "<100" is taken from this share of the training samples.
LOWEST_SHARE = 0.02
# After a step, this many results show how much of it the model has yet to learn.
RESULTS_AFTER_STEP = 5


def check_stuck(state: CheckState) -> set[Column]:
    """Forbids an all-clear that rests on a stuck analyser. Returns the inputs that are stuck in the newest samples."""
    estimates = state.estimates
    samples = state.samples
    open_rows = estimates.unmeasured & state.is_sample
    rows = np.flatnonzero(np.any([column.has_value for column in estimates.inputs], axis=0) | ~estimates.unmeasured)
    stuck = set()
    for column, counts in zip(estimates.inputs, state.counts, strict=True):
        if not (open_rows.any() and column.has_value.any()):
            continue
        runs = find_stuck(
            column.heading, samples.dates[rows], samples.sites[rows], column.values[rows], column.qualifiers[rows]
        )
        runs = [run for run in runs if run.ongoing and open_rows[rows[run.rows]].any()]
        for run in (run for run in runs if not np.isnan(run.value)):
            own = rows[run.rows][open_rows[rows[run.rows]]]
            state.notes.note(own, tr("{name} may be stuck.", name=column.heading.label))
            # Where the whole sheet has one value, it may be a figure that stands in for a test.
            state.unusual[own] |= counts and len(run.rows) < len(rows)
        if longest := max(runs, key=lambda run: len(run.rows), default=None):
            last = int(rows[longest.rows[-1]])
            state.notes.add_notice(
                notice_at(samples, column, last, "stuck_analyser", longest.warning, Severity.WARNING)
            )
            stuck.add(column)
    return stuck


def check_not_results(state: CheckState, already_reported: set[Column]) -> None:
    """Notes the fillers and other units among the inputs. One that seems too high may be a spill, so is never safe."""
    for screening, numbers, counts in zip(state.inputs.screenings, state.inputs.numbers.T, state.counts, strict=True):
        if not screening.rejected.any():
            continue
        name = screening.column.heading.label
        rows = np.flatnonzero(screening.rejected & state.is_sample & np.isnan(numbers))
        state.notes.note(rows, tr("The number for {name} does not look like a result.", name=name))
        state.unusual |= (screening.factors > 1) & state.estimated & counts
        if screening.column not in already_reported:
            for notice in screening.notices(state.samples, among=state.notes.current):
                state.notes.add_notice(notice)


def check_gaps(state: CheckState) -> None:
    """Notes which inputs each estimate lacks."""
    columns = state.estimates.inputs
    notes = state.notes
    for missing, rows in gap_patterns(np.isnan(state.inputs.numbers) & state.is_sample[:, None]):
        lacking = np.flatnonzero(missing).tolist()
        names = listed([columns[index].heading.label for index in lacking])
        if not state.estimated[rows[0]]:
            notes.note(rows, tr("No estimate: {names} missing.", names=names))
            text = tr("Too many inputs are missing for an estimate. Fill in the empty cells.")
            notes.sum_up("no_estimate", rows, columns[lacking[0]], text, Severity.WARNING)
            continue
        notes.note(rows, tr("Estimated without {names}, with a wider interval.", names=names))
        for index in lacking:
            text = tr("{name} is missing, so the interval is wider.", name=columns[index].heading.label)
            notes.sum_up("missing_input", rows, columns[index], text, Severity.INFO)


def check_ranges(state: CheckState) -> None:
    """Widens the interval of a sample with an input such as "<100", to hold the estimate at either end of that."""
    schema = state.schema
    for index in np.flatnonzero(state.inputs.ranges.any(0)).tolist():
        column = state.estimates.inputs[index]
        among = state.inputs.ranges[:, index] & state.estimated
        used = state.timeline.x[state.places, index]
        highest = schema.input_scales[index].forward(column.values)
        lowest = np.minimum(np.quantile(schema.timeline.x[:, index], LOWEST_SHARE), used)
        for end in (lowest, highest):
            state.widen(np.where(among, concordance_of(state.estimates.model).slopes[index] * (end - used), 0))
        text = tr("{name} is only known to be under a high limit, so the interval is wider.", name=column.heading.label)
        state.notes.add("input_range", among, column, text, tr("Measure it in a lower range."), Severity.INFO)


def check_shocks(state: CheckState) -> tuple[Shock, ...]:
    """Returns the sudden loads in any of the sheet's quick tests, and notes them."""
    own_inputs = {column.name: index for index, column in enumerate(state.estimates.inputs)}
    shocks = []
    for column in state.samples.results:
        if column.heading.ready_days or not can_shock(column.heading):
            continue
        index = own_inputs.get(column.name)
        values = _values_by_place(state, column, index)
        usual = levels_before_shocks(column.heading, values, state.timeline.sites)[state.places]
        shown = column if index is None else state.estimates.inputs[index]
        for row in np.flatnonzero(~np.isnan(usual) & state.is_sample).tolist():
            shocks.append(Shock(row, shown, value=float(shown.values[row]), usual=float(usual[row])))
    # In date order, so that each column's notice speaks of its newest.
    shocks.sort(key=lambda shock: state.places[shock.row], reverse=True)
    for shock in shocks:
        rows = np.array([shock.row])
        state.notes.note(rows, shock.text)
        if state.notes.current[shock.row]:
            text = sentences(shock.text, tr("Check the entry. If it is right, look for a spill."))
            state.notes.sum_up("shock", rows, shock.column, text, Severity.WARNING)
    return tuple(shocks)


def _values_by_place(state: CheckState, column: Column, index: int | None) -> Floats:
    """The model's history supplies the days before the sheet, where the column is one of its inputs."""
    values = np.full(len(state.timeline), np.nan)
    if index is None:
        screened = screen_column(state.samples, column).for_limits
    else:
        screened = state.inputs.screenings[index].for_limits
        values[state.in_training] = state.schema.history.inputs[state.inputs.merged.past[state.in_training], index]
    values[state.places] = np.where(screened.qualifiers == BELOW, np.nan, screened.values)
    return values


def check_domain(state: CheckState) -> None:
    """Forbids an all-clear for a sample outside the applicability domain."""
    schema = state.schema
    estimated = state.estimated
    outside, together = _outside_domain(state)
    outside &= estimated[:, None] & ~state.inputs.ranges
    advice = tr("Check the entry, and take a confirming sample.")
    for index, column in enumerate(state.estimates.inputs):
        name = column.heading.label
        over_range = (column.qualifiers == ABOVE) & estimated & state.counts[index]
        if (beyond := outside[:, index] & ~over_range).any():
            seen = schema.history.inputs[:, index]
            low = format_number(np.nanmin(seen), 6)
            high = format_number(np.nanmax(seen), 6)
            text = tr("{name} is outside what the model has seen ({low} to {high}).", name=name, low=low, high=high)
            state.notes.add("unusual", beyond, column, text, advice)
        if over_range.any():
            text = tr("{name} is above its method's range, so its true value is unknown.", name=name)
            state.notes.add("unusual", over_range, column, text, advice)
        outside[:, index] |= over_range
    singly = outside.any(1)
    together &= estimated & ~singly
    text = tr("These inputs together are unlike any sample that the model has seen.")
    state.notes.add("unusual", together, None, text, tr("Check the entries, and take a confirming sample."))
    state.unusual |= singly | together


def _outside_domain(state: CheckState) -> tuple[Bools, Bools]:
    """Returns which inputs of which samples are too far out of range, and which samples are too odd a combination.

    A filter bank widens its intervals as inputs go further out, so only what could mislead it counts.
    """
    domain = state.schema.domain
    out_of_range = domain.out_of_range(state.inputs.numbers)
    bank = state.estimates.model.predictor.correction
    if not isinstance(bank, FilterBank):
        return out_of_range, domain.new_combination(state.timeline.x[state.places])
    moves = bank.sensitivity.extrapolation(state.timeline)[state.places]
    misleading = (np.linalg.norm(moves, axis=1) > bank.sensitivity.tolerance) & ~state.estimates.trained_on
    culprits = moves >= moves.max(1, keepdims=True) / 2
    return out_of_range & culprits & misleading[:, None], misleading


def check_steps(state: CheckState) -> None:
    """Where an input has stepped against the others, stretches the interval to what it would be without the step."""
    schema = state.schema
    columns = state.estimates.inputs
    if len(columns) < 2 or state.in_training.all():
        return
    # Towards the side on which a limit lies.
    sign = -1 if schema.target.heading.lower_is_worse else 1
    hidden = np.zeros((len(columns), len(state.timeline)))
    lasting = np.zeros(hidden.shape, bool)
    for index in np.flatnonzero(state.counts).tolist():
        known = state.in_training.copy()
        known[state.places] = ~np.isnan(state.inputs.numbers[:, index]) & ~state.inputs.ranges[:, index]
        steps = input_steps(state.estimates.model, state.timeline, index, known, state.in_training)
        hidden[index] = -sign * concordance_of(state.estimates.model).slopes[index] * steps.sizes
        lasting[index] = steps.lasting
    # One input's step also makes the others look odd, so only the one that hides most is named.
    culprits = hidden.argmax(0)[state.places]
    stepped = np.flatnonzero(hidden.max(0) > 0)
    margins = np.fmin(hidden.max(0)[state.places], _still_missed(state, stepped, sign)) * state.estimated
    state.widen(sign * margins.clip(0))
    for index in np.unique(culprits[margins > 0]).tolist():
        among = (culprits == index) & (margins > 0)
        text = tr(
            "{name} is out of step with the other inputs, so the interval is wider.", name=columns[index].heading.label
        )
        state.notes.note(np.flatnonzero(among), text)
        advice = tr("Check its analyser. If the method has changed, train the model again once results are in.")
        rows = np.flatnonzero(among & lasting[index, state.places])
        state.notes.sum_up("input_step", rows, columns[index], sentences(text, advice), Severity.WARNING)


def _still_missed(state: CheckState, stepped: Ints, sign: int) -> Floats:
    """Returns how far the latest results of stepped samples lay beyond their estimates, or NaN with too few."""
    measured = stepped[~np.isnan(state.errors[stepped])]
    missed = np.full(len(state.timeline), np.nan)
    errors = sign * state.errors[measured]
    missed[measured] = trailing_medians(errors, state.timeline.sites[measured], RESULTS_AFTER_STEP, RESULTS_AFTER_STEP)
    return state.latest_known(missed)

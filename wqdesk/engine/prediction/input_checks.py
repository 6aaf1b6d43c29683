"""The reasons to doubt an estimate that lie in its sample's inputs."""

from collections.abc import Iterator, Sequence

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import format_day, format_number, listed, sentences, tr
from wqdesk.engine.models.applicability import gap_patterns
from wqdesk.engine.prediction.concordance import input_steps
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.model_inputs import ModelInputs
from wqdesk.engine.prediction.notes import Doubt
from wqdesk.engine.prediction.shocks import Shock
from wqdesk.engine.quality.repeats import StuckValue
from wqdesk.engine.quality.rolling import trailing_medians
from wqdesk.engine.quality.wording import sample_name
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.samples import Samples

# The low end of a range such as "<100" is taken from this share of the training samples.
LOWEST_SHARE = 0.02
# After a step, this many results show how much of it the model has yet to learn.
RESULTS_AFTER_STEP = 5


def queried_inputs(estimates: Estimates, inputs: ModelInputs, is_sample: Bools) -> Iterator[Doubt]:
    """Notes each queried input. One that seems too high may be a spill, and a stuck one may hide it."""
    for screening, counts in zip(inputs.screenings, inputs.inputs_that_count, strict=True):
        text = tr("The {name} entry looks doubtful.", name=screening.column.heading.short_name)
        yield Doubt(np.flatnonzero(screening.queried & is_sample), text)
        for query in screening.queries:
            if counts and (query.proposal.factor > 1 or query.code == StuckValue.code):
                yield Doubt(query.rows[estimates.predictor_of[query.rows] >= 0], forbids_all_clear=True)


def gaps(estimates: Estimates, inputs: ModelInputs, is_sample: Bools) -> Iterator[Doubt]:
    """Notes which inputs each estimate lacks."""
    for missing, rows in gap_patterns(np.isnan(inputs.numbers) & is_sample[:, None]):
        lacking = [estimates.inputs[index] for index in np.flatnonzero(missing)]
        names = listed([column.heading.short_name for column in lacking])
        if estimates.predictor_of[rows[0]] < 0:
            yield Doubt(rows, tr("No estimate: {names} missing.", names=names))
            text = tr("Too many inputs are missing for an estimate. Fill in the empty cells.")
            yield Doubt(rows, code="no_estimate", column=lacking[0], summary=text)
            continue
        yield Doubt(rows, tr("Estimated without {names}, so the interval is wider.", names=names))
        for column in lacking:
            text = tr("{name} is missing, so the interval is wider.", name=column.heading.short_name)
            yield Doubt(rows, code="missing_input", column=column, summary=text, severity=Severity.INFO)


def ranges(estimates: Estimates, inputs: ModelInputs) -> Iterator[Doubt]:
    """Widens the interval of a sample with an input such as "<100", to hold the estimate at either end of that."""
    schema = estimates.model.schema
    for index in np.flatnonzero(inputs.ranges.any(0)).tolist():
        column = estimates.inputs[index]
        among = inputs.ranges[:, index] & (estimates.predictor_of >= 0)
        rows = np.flatnonzero(among)
        used = inputs.merged.timeline.x[inputs.merged.places, index]
        highest = schema.input_scales[index].forward(column.values)
        lowest = np.minimum(np.quantile(schema.timeline.x[:, index], LOWEST_SHARE), used)
        for end in (lowest, highest):
            yield Doubt(rows, shifts=np.where(among, inputs.concordance.slopes[index] * (end - used), 0))
        text = tr("{name} is a non-detect with a high limit, so the interval is wider.", name=column.heading.short_name)
        yield Doubt(rows, text, "input_range", column, tr("Measure it in a lower range."), Severity.INFO)


def sudden_loads(samples: Samples, shocks: Sequence[Shock], current: Bools) -> Iterator[Doubt]:
    """Notes each sudden load. They come newest first, so each column's notice speaks of its newest."""
    for shock in shocks:
        rows = np.array([shock.row])
        yield Doubt(rows, shock.text)
        if current[shock.row]:
            text = sentences(
                shock.text_at(sample_name(samples, shock.row)), tr("Check the entry. If it is right, look for a spill.")
            )
            yield Doubt(rows, code="shock", column=shock.column, summary=text, stands_alone=True)


def outside_domain(estimates: Estimates, inputs: ModelInputs) -> Iterator[Doubt]:
    """Forbids an all-clear for a sample outside the applicability domain."""
    estimated = estimates.predictor_of >= 0
    outside, together = _outside(estimates, inputs)
    outside &= estimated[:, None] & ~inputs.ranges
    advice = tr("Check the entry, and take a confirming sample.")
    for index, column in enumerate(estimates.inputs):
        name = column.heading.short_name
        over_range = (column.qualifiers == ABOVE) & estimated & inputs.inputs_that_count[index]
        if (beyond := outside[:, index] & ~over_range).any():
            seen = estimates.model.schema.history.inputs[:, index]
            low = format_number(np.nanmin(seen), 6)
            high = format_number(np.nanmax(seen), 6)
            text = tr(
                "{name} is outside the range the model was trained on ({low} to {high}).", name=name, low=low, high=high
            )
            yield Doubt(np.flatnonzero(beyond), text, "unusual", column, advice, forbids_all_clear=True)
        if over_range.any():
            text = tr("{name} is above the method's range, so its true value is unknown.", name=name)
            yield Doubt(np.flatnonzero(over_range), text, "unusual", column, advice, forbids_all_clear=True)
        outside[:, index] |= over_range
    rows = np.flatnonzero(together & estimated & ~outside.any(1))
    text = tr("This combination of inputs is unlike any sample the model was trained on.")
    yield Doubt(
        rows, text, "unusual", None, tr("Check the entries, and take a confirming sample."), forbids_all_clear=True
    )


def _outside(estimates: Estimates, inputs: ModelInputs) -> tuple[Bools, Bools]:
    """Returns which inputs of which samples are too far out of range, and which samples are too odd a combination.

    A filter bank widens its intervals as inputs go further out, so only what could mislead it counts.
    """
    domain = estimates.model.schema.domain
    timeline, places = inputs.merged.timeline, inputs.merged.places
    out_of_range = domain.out_of_range(inputs.numbers)
    bank = estimates.model.predictor.bank
    if bank is None:
        return out_of_range, domain.new_combination(timeline.x[places])
    moves = bank.sensitivity.extrapolation(timeline)[places]
    misleading = (np.linalg.norm(moves, axis=1) > bank.sensitivity.tolerance) & ~estimates.trained_on
    culprits = moves >= moves.max(1, keepdims=True) / 2
    return out_of_range & culprits & misleading[:, None], misleading


def steps(estimates: Estimates, inputs: ModelInputs, errors: Floats, current: Bools) -> Iterator[Doubt]:
    """Where an input has stepped against the others, stretches the interval to what it would be without the step.

    `errors` has each result less its estimate, for each place in the timeline.
    """
    merged = inputs.merged
    places = merged.places
    in_training = merged.past >= 0
    if len(estimates.inputs) < 2 or in_training.all():
        return
    # Toward the side on which a limit lies.
    sign = -1 if estimates.model.schema.target.heading.lower_is_worse else 1
    hidden = np.zeros((len(estimates.inputs), len(merged.timeline)))
    steps_of = {}
    for index in np.flatnonzero(inputs.inputs_that_count).tolist():
        known = in_training.copy()
        known[places] = ~np.isnan(inputs.numbers[:, index]) & ~inputs.ranges[:, index]
        steps_of[index] = found = input_steps(inputs.concordance, merged.timeline, index, known, in_training)
        hidden[index] = -sign * inputs.concordance.slopes[index] * found.sizes
    most = hidden.max(0)
    if not (most > 0).any():
        return
    margins = np.fmin(most[places], _still_missed(inputs, sign * errors, np.flatnonzero(most > 0)))
    margins = margins.clip(0) * (estimates.predictor_of >= 0)
    yield Doubt(np.flatnonzero(margins), shifts=sign * margins)
    # One input's step also makes the others look odd, so only the one that hides most is named.
    culprits = hidden.argmax(0)[places]
    for index in np.unique(culprits[margins > 0]).tolist():
        column = estimates.inputs[index]
        among = (culprits == index) & (margins > 0)
        text: str = tr(
            "{name} does not agree with the other inputs, so the interval is wider.", name=column.heading.short_name
        )
        yield Doubt(np.flatnonzero(among), text)
        rows = np.flatnonzero(among & steps_of[index].lasting[places] & current)
        if len(rows):
            text = _step_text(estimates, inputs, index, steps_of[index].sizes[places], rows)
            yield Doubt(rows, code="input_step", column=column, summary=text, stands_alone=True)


def _step_text(estimates: Estimates, inputs: ModelInputs, index: int, sizes: Floats, rows: Ints) -> str:
    """Returns how far off an input reads in the newest of `rows`, and since when. `sizes` has each sample's step."""
    samples = estimates.samples
    places = inputs.merged.places
    newest = int(rows[places[rows].argmax()])
    at_site = samples.rows_at_site(int(samples.site_codes[newest]))
    at_site = at_site[(places[at_site] <= places[newest]) & ~np.isnan(inputs.numbers[at_site, index])]
    newest_first = at_site[np.argsort(-places[at_site])]
    run = newest_first[np.logical_and.accumulate(sizes[newest_first] != 0)]
    read = inputs.merged.timeline.x[places[newest], index]
    actual, expected = estimates.model.schema.input_scales[index].back(np.array([read, read - sizes[newest]]))
    since = samples.dates[run[-1] if len(run) else newest]
    said = {
        "name": estimates.inputs[index].heading.short_name,
        "percent": 5 * round(20 * abs(actual - expected) / max(abs(expected), 1e-9)),
        "day": tr("row {row}", row=int(samples.rows[newest])) if np.isnat(since) else format_day(since),
    }
    if actual < expected:
        finding = tr("{name} has read about {percent}% lower than expected since {day}.", **said)
    else:
        finding = tr("{name} has read about {percent}% higher than expected since {day}.", **said)
    return sentences(finding, tr("Check the test against a standard."))


def _still_missed(inputs: ModelInputs, errors: Floats, stepped: Ints) -> Floats:
    """Returns how far the latest results of stepped samples lay beyond their estimates, or NaN with too few."""
    timeline = inputs.merged.timeline
    measured = stepped[~np.isnan(errors[stepped])]
    missed = np.full(len(timeline), np.nan)
    missed[measured] = trailing_medians(
        errors[measured], timeline.sites[measured], RESULTS_AFTER_STEP, RESULTS_AFTER_STEP
    )
    return inputs.merged.latest_known(missed)

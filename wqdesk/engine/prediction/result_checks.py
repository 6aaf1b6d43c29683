"""The reasons to doubt an estimate that lie in the results it leans on."""

from collections.abc import Iterator

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.conformal import results_to_vouch
from wqdesk.engine.prediction.concordance import target_steps
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.model_inputs import ModelInputs
from wqdesk.engine.prediction.notes import Doubt
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.samples.columns import Role

STALE_DAYS = 90
# To call a sample safe, a model needs this many results within a year, or within so many of the lab's usual gaps.
FEWEST_RECENT_RESULTS = 3
EXPIRY_DAYS = 365
EXPIRY_GAPS = 6
# Results that have fallen by this factor against the inputs may be in another unit.
LEAST_FALL = 2.5
# A queried result raises a notice while it is within this many days of the newest result.
NEW_RESULT_DAYS = 14


def queried_results(estimates: Estimates, is_sample: Bools) -> Iterator[Doubt]:
    """Notes each queried result, and forbids an all-clear for a sample whose result is in but cannot be read."""
    if column := estimates.measured:
        name = column.heading.short_name
        yield Doubt(
            np.flatnonzero(estimates.queried & (column.has_value | column.is_unread) & is_sample),
            tr("The {name} entry looks doubtful.", name=name),
        )
        yield Doubt(np.flatnonzero(column.is_unread & is_sample), forbids_all_clear=True)


def result_notices(estimates: Estimates, inputs: ModelInputs) -> Iterator[Notice]:
    """Yields a warning for the queries on new results, and for a change of unit however old."""
    if inputs.target is None or not inputs.target.queries:
        return
    days = estimates.samples.days
    newest = np.fmax.reduce(days[~estimates.unmeasured], initial=-np.inf)
    among = ~(days <= newest - NEW_RESULT_DAYS) & ~estimates.trained_on
    for query in inputs.target.queries:
        among[query.rows] |= query.code == UnitChange.code
    said = {notice.code for notice in estimates.model.card.notices if notice.column == inputs.target.column.name}
    for notice in inputs.target.notices(estimates.samples, among):
        # The model's card repeats what it said of a habit, such as zeros for "not run".
        if notice.code not in said.intersection(("filler", "copied_down")):
            yield notice


def disagreement(estimates: Estimates, distrusted: Bools) -> Iterator[Doubt]:
    """Forbids an all-clear from an estimate while its site's latest results disagree with theirs."""
    name = estimates.model.schema.target.heading.short_name
    text = tr(
        "The latest {name} results were far from their estimates, so this estimate cannot be relied on.", name=name
    )
    advice = tr("Check those results. If they are right, wait for the next ones before you trust the estimates.")
    yield Doubt(np.flatnonzero(distrusted), text, "far_result", estimates.measured, advice, forbids_all_clear=True)


def steps(estimates: Estimates, inputs: ModelInputs) -> Iterator[Doubt]:
    """Where the results have fallen against the inputs, stretches the interval up to their earlier level."""
    schema = estimates.model.schema
    merged = inputs.merged
    heading = schema.target.heading
    usual = float(np.median(schema.history.results))
    if estimates.measured is None or usual <= 0 or heading.signed or heading.lower_is_worse:
        return
    high, low = schema.target_scale.forward(np.array([usual, usual / LEAST_FALL]))
    found = target_steps(inputs.concordance, merged.timeline, merged.past >= 0, least=high - low)
    if not found.lasting.any():
        return
    falls = np.where(np.isnan(merged.timeline.y), np.nan, -found.sizes * found.lasting)
    margins = np.nan_to_num(merged.latest_known(falls)).clip(0) * (estimates.predictor_of >= 0)
    text = tr(
        "The latest {name} results are far lower than the inputs suggest, so the interval is wider.",
        name=heading.short_name,
    )
    advice = tr("Check their unit and dilution. If they are right, retrain the model.")
    yield Doubt(np.flatnonzero(margins), text, "result_step", estimates.measured, advice, shifts=margins)


def age(estimates: Estimates, inputs: ModelInputs) -> Iterator[Doubt]:
    """Forbids an all-clear from a model that has had hardly any result for a year."""
    history = estimates.model.schema.history
    timeline, places = inputs.merged.timeline, inputs.merged.places
    if not history.dated.any():
        return
    date = estimates.samples.with_role(Role.DATE)
    estimated = estimates.predictor_of >= 0
    dated = timeline.dated[places] & estimated
    learns = estimates.model.uses_results
    result_days = timeline.days[~np.isnan(timeline.y) & timeline.dated & ((inputs.merged.past >= 0) | learns)]
    gaps = np.diff(np.unique(history.days[history.dated]))
    expiry = max(EXPIRY_DAYS, EXPIRY_GAPS * float(np.median(gaps))) if len(gaps) else EXPIRY_DAYS
    days = timeline.days[places]
    known = np.searchsorted(result_days, days - timeline.delay, "right")
    later = dated & (days > history.days[-1] + STALE_DAYS)
    expired = later & (known - np.searchsorted(result_days, days - expiry) < FEWEST_RECENT_RESULTS)
    advice = tr("Add newer results to the workbook.") if learns else tr("Retrain the model on newer results.")
    if learns:
        undated = np.flatnonzero(~dated & estimated & estimates.unmeasured)
        text = tr("This sample has no date, so the estimate makes little use of recent results.")
        yield Doubt(undated, text, "no_date", date, severity=Severity.INFO)
        stale = np.flatnonzero(later & ~expired & (known == np.searchsorted(result_days, days - STALE_DAYS)))
        text = tr("The latest result is more than {days} days older than this sample.", days=STALE_DAYS)
        yield Doubt(stale, text, "stale", date, advice, Severity.INFO)
    name = estimates.model.schema.target.heading.short_name
    text = tr("The model has too few recent {name} results for this estimate to be relied on.", name=name)
    yield Doubt(np.flatnonzero(expired), text, "stale", estimates.measured, advice, forbids_all_clear=True)


def new_sites(estimates: Estimates, inputs: ModelInputs) -> Iterator[Doubt]:
    """Notes the samples of a site that has no result yet."""
    if estimates.model.uses_results:
        timeline = inputs.merged.timeline
        has_result = np.bincount(timeline.sites, ~np.isnan(timeline.y)) > 0
        rows = np.flatnonzero(~has_result[timeline.sites[inputs.merged.places]] & (estimates.predictor_of >= 0))
        text = tr("The model has no results from this site, so the interval is wider.")
        yield Doubt(rows, text, "new_site", estimates.samples.with_role(Role.SITE))


def provisional(estimates: Estimates, inputs: ModelInputs) -> tuple[bool, tuple[Notice, ...]]:
    """Returns whether the model is still provisional with the sheet's results counted in, and the notice of that."""
    model = estimates.model
    if model.predictor.bank is None:
        return model.card.provisional, ()
    count = int((~np.isnan(inputs.merged.timeline.y)).sum())
    needed = results_to_vouch(model.confidence)
    if count >= needed:
        return False, ()
    text = tr(
        "The {name} intervals are provisional: they are based on {count} results, and {needed_count} are needed.",
        name=model.schema.target.heading.short_name,
        count=count,
        needed_count=needed,
    )
    return True, (Notice("provisional", text),)

"""Training a model again with the results that have come since, and comparing the two fairly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, dates_of, days_of, texts
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage, Unnamed
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.logbook.ownership import is_example
from wqdesk.engine.models.model import Model
from wqdesk.engine.monitoring.replacement import Replacement
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.rows import Rows, without_results
from wqdesk.engine.prediction.same_sample import absent_from, site_codes
from wqdesk.engine.samples.exclusions import Exclusion, left_out_rows
from wqdesk.engine.samples.samples import Samples, Source
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

FEWEST_NEW = 10
EARLIER = Source(None, tr("the earlier model's training samples"))


def update_model(
    old: Model, sheet: Samples, own_rows: Ints, progress: Progress = SILENT, *, exclusions: Sequence[Exclusion] = ()
) -> Replacement:
    """Trains a model again, and scores both on the latest results. `own_rows` are the samples that it speaks for."""
    if not old.card.recipe:
        raise UserError("no_recipe", tr("This model has no saved training settings. Train a new one instead."))
    if old.card.simulated and not is_example(sheet):
        text = tr("This model was trained on the simulated example. Train a new one on your own results.")
        raise UserError("simulated", text)
    present = estimate(old, sheet, Stage(progress, 0, 0.03), only=own_rows)
    rows = np.sort(own_rows[~np.isnan(present.observed + present.location)[own_rows]])
    samples, earlier = _with_history(present, rows)
    history = old.schema.history
    days = days_of(sheet.dates[rows])
    later = days > history.days[-1] if history.dated.any() else np.ones(len(rows), bool)
    excluded = np.isin(rows, left_out_rows(sheet, exclusions))
    excluded |= np.isnan(present.usable[rows])  # Queried, or qualified by a failed control.
    fresh = later & ~present.trained_on[rows] & ~excluded
    _require_enough(int(fresh.sum()))
    test = earlier + _latest_half(np.flatnonzero(fresh), days)

    recipe = Recipe.from_json(old.card.recipe)
    if recipe.left_out and not exclusions:
        # Its numbers belong to another sheet. The samples that they stood for are those that the model passed over.
        excluded |= ~later & ~present.trained_on[rows]
    earlier_excluded = left_out_rows(samples.take(np.arange(earlier)), exclusions)
    recipe = replace(
        recipe,
        target=old.schema.target.heading.name,
        inputs=tuple(variable.heading.name for variable in old.schema.inputs),
        left_out=(*earlier_excluded.tolist(), *(earlier + np.flatnonzero(excluded)).tolist()),
        exclusions=tuple(exclusions),
    )

    progress.step(0.03, tr("Training without the latest results"))
    candidate = train(without_results(samples, recipe.target, test), recipe, Unnamed(progress, 0.03, 0.5))
    old_estimates = estimate(old, samples, Quiet(progress), only=test)
    new_estimates = estimate(candidate, samples, Quiet(progress), only=test)
    test = test[~np.isnan(old_estimates.location + new_estimates.location)[test]]
    progress.step(0.5, tr("Training with all the results"))
    new = train(samples, recipe, Unnamed(progress, 0.5, 1))
    return Replacement(old, new, old_estimates.outcomes(test), new_estimates.outcomes(test), int(fresh.sum()))


def _require_enough(count: int) -> None:
    if count < FEWEST_NEW:
        found = trn(
            "The workbook has {count} new result since this model was trained.",
            "The workbook has {count} new results since this model was trained.",
            count,
        )
        needed = tr(
            "An update needs at least {count}. Meanwhile, the estimates already adjust to recent results.",
            count=FEWEST_NEW,
        )
        raise UserError("too_few", sentences(found, needed))


def _latest_half(fresh: Ints, days: Floats) -> Ints:
    """Returns the later half of the new samples. A day's samples stay together, unless none would be left."""
    fresh = fresh[np.argsort(days[fresh], kind="stable")]
    whole_days = fresh[np.floor(days[fresh]) >= np.floor(days[fresh[len(fresh) // 2]])]
    return whole_days if 0 < len(whole_days) < len(fresh) else fresh[len(fresh) // 2 :]


def _with_history(present: Estimates, rows: Ints) -> tuple[Samples, int]:
    """Returns the sheet's rows after the old model's training samples that it lacks, and how many those are."""
    model = present.model
    sheet = present.samples
    history = model.schema.history
    gone = absent_from(history, sheet, rows, present.observed)
    values = np.column_stack([history.results, history.inputs])[gone]
    dates = dates_of(np.where(history.dated, history.days, np.nan)[gone]).astype("datetime64[s]")
    past = Rows(dates, texts(history.site_names)[history.sites[gone]], values, np.zeros(values.shape, np.int8))
    own = Rows.of(present, rows)
    count = int(gone.sum())
    if len(history.site_names) == 1:
        own = replace(own, sites=np.where(site_codes(history, own.sites) == 0, history.site_names[0], own.sites))
        own = replace(own, sites=own.sites.astype(object))
    samples = replace(
        Rows.joined([past, own]).samples(model),
        rows=np.append(np.zeros(count, int), sheet.rows[rows]),
        sources=(*sheet.sources, EARLIER) if count else sheet.sources,
        source_of=np.append(np.full(count, len(sheet.sources)), sheet.source_of[rows]),
    )
    return samples, count

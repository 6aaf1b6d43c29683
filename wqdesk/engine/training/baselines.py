"""The simple methods that a model must beat, scored on the same samples as the model."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.linear import LINEAR, ROBUST_LINE
from wqdesk.engine.models.applicability import NO_ANCHOR, gap_patterns, has_enough_inputs
from wqdesk.engine.models.card import Baseline
from wqdesk.engine.models.recent_results import RECENT_COUNT, RecentMedian
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites
from wqdesk.engine.training.dataset import build_dataset, splits_by_date
from wqdesk.engine.training.fitting import for_ratio, prepare
from wqdesk.engine.training.holdout import Holdout, run_holdout
from wqdesk.engine.training.methods import MEDIAN, RATIO
from wqdesk.engine.training.preprocessing import scales_for
from wqdesk.engine.training.recipe import Recipe

LONGEST_NAME = 16


def baselines_for(samples: Samples, holdout: Holdout, recipe: Recipe) -> tuple[Baseline, ...]:
    """Returns the spreadsheet's two rules, and a straight line where there are test samples enough to score one."""
    dataset = holdout.dataset
    own = holdout.estimates.estimate[dataset.rows]
    scored = holdout.scored & ~dataset.at_least & ~np.isnan(own)
    rivals = _spreadsheet_rules(holdout, recipe)
    if (holdout.scored == holdout.test).all() and recipe.as_published(LINEAR.key) != recipe:
        rivals[LINEAR.key] = LINEAR.title, _straight_line(holdout, recipe)
    baselines = []
    for key, (title, quick) in rivals.items():
        if key == recipe.model:
            continue
        estimates = _as_trained(samples, holdout, recipe.as_published(key), quick)
        if (rows := scored & ~np.isnan(estimates)).any():
            baselines.append(Baseline.of(key, title, dataset.y[rows], estimates[rows], own[rows]))
    return tuple(baselines)


def _spreadsheet_rules(holdout: Holdout, recipe: Recipe) -> dict[str, tuple[str, Floats]]:
    """Returns each rule's title, and its estimate of each sample from the results known on that sample's day."""
    dataset = for_ratio(holdout.dataset, holdout.training)
    delay = holdout.fit.model.schema.timeline.delay
    # As for the model, the result of a test sample with no date informs no other.
    informs: Bools = (holdout.training | dataset.dated) & ~np.isin(dataset.rows, recipe.left_out)
    sites = group_sites(dataset.sites)[0]
    results = Timeline(dataset.days, dataset.dated, sites, dataset.x, np.where(informs, dataset.y, np.nan), delay)
    rules: dict[str, tuple[str, Floats]] = {}
    target_scale, (input_scale,) = scales_for(dataset.take(holdout.training), recipe.as_published(RATIO))
    if target_scale.logarithmic:
        logs = replace(results, x=input_scale.forward(dataset.x), y=target_scale.forward(results.y))
        logs = replace(logs, gaps=np.isnan(logs.x))
        title = tr(
            "Median {target}/{input} ratio of the last {count} results",
            target=_test_name(dataset.target.heading),
            input=_test_name(dataset.inputs[0].heading),
            count=RECENT_COUNT,
        )
        rules[RATIO] = title, target_scale.back(RecentMedian(RECENT_COUNT, of_ratios=True).estimates(logs))
    title = tr("Median of the last {count} results", count=RECENT_COUNT)
    rules[MEDIAN] = title, RecentMedian(RECENT_COUNT, of_ratios=False).estimates(results)
    return rules


def _straight_line(holdout: Holdout, recipe: Recipe) -> Floats:
    dataset = holdout.dataset
    training = dataset.x[holdout.training]
    if np.isnan(training).any():
        training = prepare(dataset.take(holdout.training), recipe.as_published(LINEAR.key)).timeline.x
    results = dataset.y[holdout.training]
    estimates = np.full(len(dataset), np.nan)
    gaps = np.isnan(dataset.x)
    complete = ~gaps.any(1)
    estimates[complete] = LINEAR.fit(training, results).predict(dataset.x[complete])
    # As in a trained model, a robust line on the other inputs stands in where some are missing.
    for missing, rows in gap_patterns(gaps & (holdout.test & has_enough_inputs(gaps, NO_ANCHOR))[:, None]):
        estimates[rows] = ROBUST_LINE.fit(training[:, ~missing], results).predict(dataset.x[rows][:, ~missing])
    return np.maximum(estimates, holdout.fit.model.schema.lowest)


def _as_trained(samples: Samples, holdout: Holdout, simpler: Recipe, quick: Floats) -> Floats:
    """Returns the estimates that the user would get by training a simpler method.

    Those are the `quick` ones, unless there are over-range results to allow for, or it would learn from other samples.
    """
    dataset = holdout.dataset
    # The recommended model also takes samples that have only COD, which no other method learns from.
    has_extra = splits_by_date(dataset, simpler) and not has_enough_inputs(np.isnan(dataset.x), NO_ANCHOR).all()
    if not dataset.at_least.any() and (simpler.method.picks_own_input or not has_extra):
        return quick
    try:
        own = build_dataset(samples, simpler) if has_extra else dataset
        return run_holdout(samples, own, simpler, SILENT).estimates.estimate[dataset.rows]
    except UserError:  # The record is too short to train it on.
        return quick


def _test_name(heading: Heading) -> str:
    return heading.test.title if heading.test and len(heading.label) > LONGEST_NAME else heading.label

"""From training samples to the scales, ranges and history that a model stands on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, quantile, stratified_subsample
from wqdesk.engine.learners.linear import ROBUST_LINE
from wqdesk.engine.models.applicability import ApplicabilityDomain
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.models.transforms import Scale, forward_all
from wqdesk.engine.training.dataset import Dataset
from wqdesk.engine.training.recipe import Recipe

Scales = tuple[Scale, tuple[Scale, ...]]
"""The target's, and the inputs'."""

SCALE_ROWS = 2000
# A log scale keeps estimates positive and intervals in proportion, so it wins a near tie.
LOG_ALLOWANCE = 0.03
# With priors, plain scales must also win by this over the number of results, which few results cannot.
LOG_PRIOR_STRENGTH = 20.0
# A model that goes on learning must leave room for values far under those of its first few samples.
FLOOR_ROOM = 20.0
# With priors, the inputs' correlations are drawn towards zero as if by this many more samples.
CORRELATION_PRIOR_COUNT = 8.0
FILL_REACH = 3.0
SKEW_ALLOWANCE = 0.3
"""A log scale is kept unless it makes a column more skewed by this much."""


def log_scale(values: Floats) -> Scale:
    """Returns a log scale for the values, or a plain one if there are negative values or no positive ones."""
    positive = values[values > 0]
    if not len(positive) or (values < 0).any():
        return Scale()
    offset = quantile(positive, 0.02) / 2 if (values == 0).any() else 0.0
    return Scale(True, offset, (float(np.fmin.reduce(values)) + offset) / 2)


def scales_for(dataset: Dataset, recipe: Recipe) -> Scales:
    """Returns the scales that the recipe's method learns on."""
    plain: Scales = Scale(), (Scale(),) * len(dataset.inputs)
    if recipe.method.picks_own_input:
        target = log_scale(dataset.y)
        driver = log_scale(dataset.x[:, 0])
        has_ratio = recipe.method.of_ratios and target.logarithmic and driver.logarithmic
        return (_with_room(target), (_with_room(driver),)) if has_ratio else plain
    if not recipe.log_scale:
        return plain
    if recipe.uses_filter_bank:
        logs = tuple(
            Scale() if variable.heading.facts.additive else _with_room(log_scale(values))
            for variable, values in zip(dataset.inputs, dataset.x.T, strict=True)
        )
        allowance = LOG_ALLOWANCE + LOG_PRIOR_STRENGTH / len(dataset)
        return _best_fitting(dataset, [(_with_room(log_scale(dataset.y)), logs), plain], allowance)
    logs = tuple(less_skewed(values[~np.isnan(values)]) for values in dataset.x.T)
    return _best_fitting(dataset, [(log_scale(dataset.y), logs), (Scale(), logs), plain], LOG_ALLOWANCE)


def _with_room(scale: Scale) -> Scale:
    return replace(scale, floor=scale.floor / FLOOR_ROOM) if scale.logarithmic else scale


def _best_fitting(dataset: Dataset, choices: Sequence[Scales], log_allowance: float) -> Scales:
    """The scales on which a robust line explains the results best. The first, if there are too few to tell."""
    if len(dataset) < 2 * len(dataset.inputs) and log_allowance > LOG_ALLOWANCE:
        return choices[0]
    rows = np.flatnonzero(~dataset.at_least | (dataset.at_least.mean() > 0.5))
    rows = rows[stratified_subsample(len(rows), SCALE_ROWS)]
    raw = dataset.x[rows]
    results = dataset.y[rows]

    def misfit(scales: Scales) -> float:
        x = forward_all(scales[1], raw)
        y = scales[0].forward(results)
        gaps = np.isnan(x)
        x = np.where(gaps, np.nansum(x, 0) / np.maximum((~gaps).sum(0), 1), x)
        error = math.log(abs(y - ROBUST_LINE.fit(x, y).predict(x)).mean() + 1e-300)
        # The Jacobian puts an error in logs on a par with one in the target's own unit.
        return error + (float(y.mean()) - log_allowance if scales[0].logarithmic else 0)

    return min(choices, key=misfit)


def less_skewed(values: Floats) -> Scale:
    """Returns a log scale, unless it would leave the values clearly more skewed."""

    def skew(values: Floats) -> float:
        apart = values - values.mean()
        return abs(float((apart * apart * apart).mean())) / (float(values.std()) ** 3 + 1e-300)

    scale = log_scale(values)
    return scale if skew(scale.forward(values)) < skew(values) + SKEW_ALLOWANCE else Scale()


def build_schema(dataset: Dataset, scales: Scales, delay: float, with_priors: bool = False) -> ModelSchema:
    """Returns the schema of a model of these samples. A result above the range is put at its expected value."""
    target_scale, input_scales = scales
    x = forward_all(input_scales, dataset.x)
    domain = ApplicabilityDomain.of(dataset.x, x, CORRELATION_PRIOR_COUNT if with_priors else 0.0)
    if with_priors:
        domain = replace(domain, fill_reach=FILL_REACH)
    results = dataset.y
    if dataset.at_least.any():
        beyond = _beyond_bounds(domain.fill(x), target_scale.forward(results), dataset.at_least)
        results = np.where(dataset.at_least, target_scale.back(beyond), results)
    return ModelSchema(
        dataset.target, dataset.inputs, target_scale, input_scales, dataset.history(results), domain, delay
    )


def _beyond_bounds(x: Floats, bounds: Floats, at_least: Bools) -> Floats:
    """The expected result given that it lies above its bound: Tobit regression, by a few rounds of EM."""
    y = bounds.copy()
    for _ in range(5):
        expected = ROBUST_LINE.fit(x, y).predict(x)
        spread = float((y - expected).std()) + 1e-12
        z = ((bounds - expected)[at_least] / spread).clip(-8, 8)
        hazard = np.exp(-(z**2) / 2) / np.array([math.erfc(each / 2**0.5) for each in z]) * (2 / np.pi) ** 0.5
        y[at_least] = np.maximum(
            expected[at_least] + spread * hazard, bounds[at_least] + spread * (hazard - z) * (z > 0)
        )
    return y

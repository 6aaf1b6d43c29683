"""How a model's columns move together, and where one of them has stepped against the others.

After a change of method, COD may read 40% lower while solids and ammonia stay as they were. The model would take the
water to be cleaner. Each column is regressed on the others, and a run of residuals beyond any in training is a step.
"""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.quality.rolling import trailing_medians

# The weight, in samples, of the belief that the columns are unrelated, for each input.
RIDGE_SAMPLES = 0.7
# For each length of run, the least median residual that is a step, in standard deviations.
LEAST_STEPS = {1: 3.0, 3: 2.4, 7: 1.7}
# A step also goes this much beyond all but the furthest runs in training.
RARE_SHARE = 0.005
BEYOND_TRAINING = 1.15
# A step matters if it moves the estimate by this share of the standard deviation of the results.
LEAST_EFFECT = 0.4
FEWEST_SAMPLES = 12
OVERFIT = 2.0


@frozen(eq=False)
class Concordance:
    """Least-squares fits within sites, on the model's scales."""

    site_means: Floats
    """A line for each of the model's sites and a last for any other: the target, then each input."""
    slopes: Floats
    """Of the target on each input."""
    residual_weights: Floats
    """Turns centered inputs into what each has that the others do not explain."""
    target_sd: float

    def at_sites(self, levels: Floats, timeline: Timeline) -> Floats:
        """Returns each place's entry of `levels`, which has one for each line of `site_means`."""
        return levels[np.minimum(timeline.sites, len(self.site_means) - 1)]


def concordance_of(model: Model) -> Concordance:
    """Returns the fits to a model's training samples."""
    fit = _fit(model.schema.timeline)
    bank = model.predictor.bank
    # Least squares on many inputs and few samples gives slopes that the model itself would never believe.
    return replace(fit, slopes=bank.sensitivity.slopes) if bank else fit


def _fit(timeline: Timeline) -> Concordance:
    table = np.column_stack([timeline.y, timeline.x])
    counts = np.bincount(timeline.sites)
    sums = np.column_stack([np.bincount(timeline.sites, column) for column in table.T])
    # Drawn towards the overall mean by one sample, so that a site with one sample keeps some variation.
    means = (sums + table.mean(0)) / (counts[:, None] + 1)
    centered = table - means[timeline.sites]
    covariance = centered.T @ centered / len(table)
    ridge = np.diag(covariance)[1:] * RIDGE_SAMPLES * timeline.x.shape[1] / len(table) + 1e-12
    precision = np.linalg.inv(covariance[1:, 1:] + np.diag(ridge))
    return Concordance(
        site_means=np.vstack([means, table.mean(0)]),
        slopes=precision @ covariance[1:, 0],
        residual_weights=precision / np.diag(precision),
        target_sd=float(covariance[0, 0] ** 0.5),
    )


@frozen(eq=False)
class Steps:
    """One column's steps. Each array has an entry for each place in the timeline."""

    sizes: Floats
    """On the column's scale. 0 where there is none."""
    lasting: Bools
    """More than one sample shows it."""


def input_steps(fit: Concordance, timeline: Timeline, index: int, known: Bools, trained: Bools) -> Steps:
    """Returns where one input has stepped enough to move the estimate. Only the `known` places have a value."""
    weights = fit.residual_weights[:, index]
    residuals = timeline.x @ weights - fit.at_sites(fit.site_means[:, 1:] @ weights, timeline)
    least = LEAST_EFFECT * fit.target_sd / max(abs(fit.slopes[index]), 1e-12)
    # The fit has seen the training samples, so their residuals are smaller than those of new ones.
    residuals = residuals * np.where(trained, 1 + OVERFIT * timeline.x.shape[1] / trained.sum(), 1)
    return _steps(residuals, timeline.sites, known & (timeline.sites < len(fit.site_means) - 1), trained, least)


def target_steps(fit: Concordance, timeline: Timeline, trained: Bools, least: float) -> Steps:
    """Returns where the results have stepped against the inputs by at least `least`."""
    levels = fit.site_means[:, 0] - fit.site_means[:, 1:] @ fit.slopes
    residuals = timeline.y - timeline.x @ fit.slopes - fit.at_sites(levels, timeline)
    known = ~np.isnan(timeline.y) & (timeline.sites < len(fit.site_means) - 1)
    return _steps(residuals, timeline.sites, known, trained, least)


def _steps(residuals: Floats, sites: Codes, known: Bools, trained: Bools, least: float) -> Steps:
    steps = Steps(np.zeros(len(residuals)), np.zeros(len(residuals), bool))
    rows = np.flatnonzero(known)
    own = residuals[rows]
    in_training = trained[rows]
    if in_training.sum() < FEWEST_SAMPLES or not (abs(own[~in_training]) > least).any():
        return steps
    sd = float(own[in_training].std())
    for length, in_sd in LEAST_STEPS.items():
        runs = trailing_medians(own, sites[rows], length, length)
        seen = runs[in_training & ~np.isnan(runs)]
        if len(seen):
            low, high = BEYOND_TRAINING * np.quantile(seen, [RARE_SHARE, 1 - RARE_SHARE])
            beyond = ((runs < low) | (runs > high)) & (abs(runs) > max(least, in_sd * sd))
            # A sample that is itself back to normal ends the step.
            stepped = beyond & (own * runs > 0) & ~in_training
            steps.sizes[rows[stepped]] = runs[stepped]
            steps.lasting[rows[stepped]] |= length > 1
    return steps

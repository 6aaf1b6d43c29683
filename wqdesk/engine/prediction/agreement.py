"""Whether results agree with their estimates. An estimate counts as evidence only while the latest ones do."""

from typing import TYPE_CHECKING

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints, group_starts, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import ABOVE, BELOW

if TYPE_CHECKING:
    from wqdesk.engine.prediction.estimates import Estimates


@frozen
class Agreement:
    """A reach is the distance from an estimate to the end of its interval, on the model's scale."""

    far: tuple[tuple[float, float], ...] = ((1.75, 1.5), (1.1, 2.0))
    """A result is far outside if it is this many reaches away and this many times its estimate, for either pair."""
    results_to_recover: int = 2
    """After a result that was far worse than its estimate. After one that was far better, one is enough."""
    run_outside: int = 3
    """This many results in a row beyond the worse end of their intervals disagree too."""

    def far_sides(self, estimates: "Estimates") -> Ints:
        """Returns 1 for each result that is far above its interval, -1 for one far below, and 0 for the rest."""
        reaches, ratios = _distances(estimates)
        is_far = np.any([(abs(reaches) >= reach) & ~(ratios < ratio) for reach, ratio in self.far], axis=0)
        return np.where(is_far, np.sign(reaches), 0).astype(np.int8)

    def distrusted(self, estimates: "Estimates", off_scale: Bools) -> Bools:
        """Returns the samples with no usable result, at each site whose latest results disagree, since they began to.

        `off_scale` marks the results that seem to be in another unit.
        """
        samples = estimates.samples
        worse = -1 if estimates.model.schema.target.heading.lower_is_worse else 1
        reaches = worse * _distances(estimates)[0]
        far = worse * self.far_sides(estimates)
        order = np.argsort(samples.likely_dates, kind="stable")
        order = order[order_by_group(samples.site_codes[order])]
        places = np.flatnonzero((~np.isnan(reaches) | off_scale)[order])
        distrusted = np.zeros(len(estimates), bool)
        if not len(places):
            return distrusted
        rows = order[places]
        sites = samples.site_codes[rows]
        # For each result, how many later ones its site has.
        later = (np.arange(len(rows)) - group_starts(sites[::-1]))[::-1]
        outside = np.bincount(sites, (reaches[rows] > 1) & (later < self.run_outside))[sites] == self.run_outside
        disagrees = (far[rows] > 0) & (later < self.results_to_recover)
        disagrees |= ((far[rows] < 0) | off_scale[rows]) & (later == 0)
        disagrees |= outside & (later < self.run_outside)
        # The doubt reaches back to the last result that agreed.
        starts = np.where(np.append(False, np.diff(sites) == 0), np.roll(places, 1) + 1, 0)
        since = np.full(len(samples.site_names), len(order))
        np.minimum.at(since, sites[disagrees], starts[disagrees])
        distrusted[order] = np.arange(len(order)) >= since[samples.site_codes[order]]
        return distrusted & np.isnan(reaches) & (estimates.predictor_of >= 0)


def _distances(estimates: "Estimates") -> tuple[np.ndarray, np.ndarray]:
    """Returns each result's signed distance from its estimate in reaches, and the larger of the two over the smaller.

    Both are NaN with no result, or with one that is queried as no result. "<2" counts only if it is under its estimate.
    """
    if estimates.measured is None:
        return np.full(len(estimates), np.nan), np.full(len(estimates), np.nan)
    schema = estimates.model.schema
    values = np.where(estimates.maybe_not_run, np.nan, estimates.measured.values)
    away = schema.target_scale.forward(values) - estimates.location
    qualifiers = estimates.measured.qualifiers
    away[((qualifiers == BELOW) & (away > 0)) | ((qualifiers == ABOVE) & (away < 0))] = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        reaches = away / abs(np.where(away > 0, estimates.reach(1), estimates.reach(0)))
        ratios = np.maximum(values / estimates.estimate, estimates.estimate / values)
    # A ratio says nothing of a temperature or a pH.
    is_additive = schema.target.heading.signed or schema.target.heading.facts.additive
    return reaches, np.full(len(estimates), np.nan) if is_additive else abs(ratios)


AGREEMENT = Agreement()

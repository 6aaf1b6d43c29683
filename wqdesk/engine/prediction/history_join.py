"""Joining a sheet's samples to the history that a model carries, with no sample counted twice."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, days_of
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.applicability import has_enough_inputs
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.prediction.same_sample import (
    fingerprints,
    following_renames,
    places_in_history,
    site_codes,
    superseded,
    was_left_out,
)
from wqdesk.engine.samples.samples import Samples

# A sample with no date is taken to come this long after the last result, so recent results count for little.
UNDATED_LAG = 120.0
# A site's number times this, plus a day, sorts by site and then by day.
_SITE_STEP = 2.0**24


@frozen(eq=False)
class Merged:
    timeline: Timeline
    places: Ints
    """Where each of the sheet's samples stands in the timeline."""
    past: Ints
    """For each place in the timeline, its sample in the history, or -1."""
    at_least: Bools
    """For each place, whether its result is only a lower bound."""

    @property
    def trained_on(self) -> Bools:
        return self.past[self.places] >= 0

    def latest_known(self, values: Floats) -> Floats:
        """Returns, for each sample, the value of its site's last result that was known on its day, or NaN.

        `values` has an entry for each place in the timeline, with NaN where there is none.
        """
        timeline = self.timeline
        keys = timeline.sites * _SITE_STEP + timeline.days
        given = np.flatnonzero(~np.isnan(values))
        if not len(given):
            return np.full(len(self.places), np.nan)
        given = given[np.argsort(keys[given], kind="stable")]
        count = np.searchsorted(keys[given], keys[self.places] - max(timeline.delay - 1e-4, 1e-4))
        latest = given[np.maximum(count - 1, 0)]
        return np.where((count > 0) & (timeline.sites[latest] == timeline.sites[self.places]), values[latest], np.nan)


def merge(model: Model, samples: Samples, raw: Floats, results: Floats, above_range: Bools) -> Merged:
    """Returns one timeline of the model's training samples and the sheet's, whose inputs are `raw`."""
    schema = model.schema
    history = schema.history
    known = schema.timeline
    days = days_of(samples.likely_dates) if history.dated.any() else np.full(len(samples), np.nan)
    dated = ~np.isnan(days)
    sites = following_renames(history, site_codes(history, samples.sites), days, raw)
    hashes = fingerprints(raw, days, sites)
    in_history = places_in_history(history, hashes, days, sites, raw, results)
    new = in_history < 0
    y = schema.target_scale.forward(results)

    # The sheet has the last word on a result, since it may have been corrected.
    past_y = known.y.copy()
    corrected = ~new & ~np.isnan(y) & ~above_range
    past_y[in_history[corrected]] = y[corrected]
    usable = dated & has_enough_inputs(np.isnan(raw), model.predictor.anchor) & ~was_left_out(history, days, results)
    rows = new & usable
    past_y[np.setdiff1d(superseded(history, days[rows], sites[rows], raw[rows], results[rows]), in_history)] = np.nan
    last_result = max(known.days[-1], days[usable & ~np.isnan(y)].max(initial=-np.inf))
    days = np.where(dated, days, last_result + (UNDATED_LAG if history.dated.any() else 1.0))

    all_days = np.append(known.days, days[new])
    # Results of one day are taken in an order that does not depend on how the sheet is sorted.
    order = np.lexsort((np.append(np.zeros(len(known), np.uint64), hashes[new]), all_days))
    timeline = Timeline(
        days=all_days[order],
        dated=np.append(known.dated, dated[new])[order],
        sites=np.append(known.sites, sites[new])[order],
        x=np.concatenate([known.x, schema.scaled(raw[new])])[order],
        y=np.append(past_y, np.where(usable, y, np.nan)[new])[order],
        delay=known.delay,
        gaps=np.isnan(np.concatenate([history.inputs, raw[new]]))[order],
    )
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    in_history[new] = len(known) + np.arange(new.sum())
    at_least = np.append(np.zeros(len(known), bool), above_range[new])[order]
    return Merged(timeline, places=places[in_history], past=np.where(order < len(known), order, -1), at_least=at_least)

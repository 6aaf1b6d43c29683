"""Joining a sheet's samples to the history that a model carries, with no sample counted twice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, days_of, group_starts, row_hashes
from wqdesk.engine.models.applicability import has_enough_inputs
from wqdesk.engine.models.model import Model, TrainingData
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.prediction.site_codes import site_codes
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples

# A sample with no date is taken to come this long after the last result, so recent results count for little.
UNDATED_LAG = 120.0
FEWEST_FOR_RENAME = 3
# A site's number times this, plus a day, sorts by site and then by day.
_SITE_STEP = 2.0**24


@dataclass(frozen=True, eq=False)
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
    sites = _following_renames(history, site_codes(history, samples.sites), days, raw)
    prints = _fingerprints(days, sites, raw)
    twins = _twins(history, prints, days, sites, raw, results)
    new = twins < 0
    y = schema.target_scale.forward(results)

    # The sheet has the last word on a result, since it may have been corrected.
    past_y = known.y.copy()
    corrected = ~new & ~np.isnan(y) & ~above_range
    past_y[twins[corrected]] = y[corrected]
    usable = dated & has_enough_inputs(np.isnan(raw), model.predictor.anchor) & ~_left_out(history, days, results)
    rows = new & usable
    past_y[np.setdiff1d(_superseded(history, days[rows], sites[rows], raw[rows], results[rows]), twins)] = np.nan
    last_result = max(known.days[-1], days[usable & ~np.isnan(y)].max(initial=-np.inf))
    days = np.where(dated, days, last_result + (UNDATED_LAG if history.dated.any() else 1.0))

    all_days = np.append(known.days, days[new])
    # Results of one day are taken in an order that does not depend on how the sheet is sorted.
    order = np.lexsort((np.append(np.zeros(len(known), np.uint64), prints[new]), all_days))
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
    twins[new] = len(known) + np.arange(new.sum())
    at_least = np.append(np.zeros(len(known), bool), above_range[new])[order]
    return Merged(timeline, places=places[twins], past=np.where(order < len(known), order, -1), at_least=at_least)


def resembles_training(model: Model, samples: Samples, inputs: Sequence[Column]) -> Bools:
    """Returns which rows seem to be training samples, even with the result blanked, no date, or one input changed."""
    history = model.schema.history
    raw = model.schema.numbers(inputs)
    sites = site_codes(history, samples.sites)
    days = samples.days if history.dated.any() else np.full(len(samples), np.nan)
    found = np.zeros(len(samples), bool)
    if len(inputs) < 2:
        return found
    if (undated := np.isnan(days)).any():
        past = _fingerprints(np.zeros(len(history)), history.sites, history.inputs)
        found[undated] = np.isin(_fingerprints(np.zeros(undated.sum()), sites[undated], raw[undated]), past)
    # With three inputs or more, any one of them may differ.
    rows = np.flatnonzero(days <= history.days[-1])
    for differing in range(len(inputs)) if len(inputs) > 2 else [len(inputs)]:
        kept = np.arange(len(inputs)) != differing
        own = raw[rows][:, kept]
        if len(rows):
            is_equal = np.isin(
                _fingerprints(days[rows], sites[rows], own), _history_fingerprints(history, history.inputs[:, kept])
            )
            found[rows] |= is_equal & ~np.isnan(own).any(1)
    return found


def _left_out(history: TrainingData, days: Floats, results: Floats) -> Bools:
    """Returns which samples the user left out of training."""
    if not history.left_out:
        return np.zeros(len(days), bool)
    pairs = np.array(history.left_out)
    theirs = _fingerprints(pairs[:, 0], np.zeros(len(pairs), np.int64), pairs[:, 1:])
    return np.isin(_fingerprints(days, np.zeros(len(days), np.int64), results[:, None]), theirs)


def _following_renames(history: TrainingData, sites: Codes, days: Floats, raw: Floats) -> Codes:
    """A new name whose rows are one old site's training samples is that site, renamed."""
    strangers = np.flatnonzero((sites >= len(history.site_names)) & ~np.isnan(days) & ~np.isnan(raw).all(1))
    if not len(strangers):
        return sites
    past = _fingerprints(history.days, np.zeros(len(history), np.int64), history.inputs)
    twins = _find(_fingerprints(days[strangers], np.zeros(len(strangers), np.int64), raw[strangers]), past)
    pairs = np.column_stack([sites[strangers], history.sites[twins]])[twins >= 0]
    during_training = np.bincount(sites[strangers], days[strangers] <= history.days[-1])
    renamed = np.arange(sites.max() + 1)
    for (new, old), count in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True):
        if count >= FEWEST_FOR_RENAME and 2 * count > min(during_training[new], np.sum(history.sites == old)):
            renamed[new] = old
    return renamed[sites]


def _twins(history: TrainingData, prints: Ints, days: Floats, sites: Codes, raw: Floats, results: Floats) -> Ints:
    """Returns each sample's place in the history, or -1."""
    twins = _find(prints, _history_fingerprints(history, history.inputs))
    # A sheet that lacks an input still holds the same samples, and their results must not count twice.
    present = ~np.isnan(raw[~np.isnan(results)]).all(0)
    if 0.5 <= present.mean() < 1:
        past = _history_fingerprints(history, history.inputs[:, present])
        others = _find(_fingerprints(days, sites, raw[:, present]), past)
        twins = np.where(~np.isnan(days) & (twins < 0), others, twins)
    # With no date to go by, a sample that awaits its result is new, whatever its inputs.
    twins[np.isnan(days) & np.isnan(results)] = -1
    return twins


def _superseded(history: TrainingData, days: Floats, sites: Codes, raw: Floats, results: Floats) -> Ints:
    """Returns the training samples that these new rows are, with their inputs, date or site corrected."""
    by_result = _find(
        _fingerprints(days, sites, results[:, None]), _history_fingerprints(history, history.results[:, None])
    )
    # Only a row among the training dates is matched by its numbers, or a later result could change an earlier estimate.
    near = days <= history.days[-1]
    past = np.column_stack([history.results, history.inputs])
    own = np.column_stack([results, raw])[near]
    unplaced = _fingerprints(np.zeros(len(past)), np.zeros(len(past), np.int64), past)
    by_numbers = _find(_fingerprints(np.zeros(len(own)), np.zeros(len(own), np.int64), own), unplaced)
    same_site = history.sites[by_numbers] == sites[near]
    same_day = np.floor(history.days[by_numbers]) == np.floor(days[near])
    found = np.append(by_result, by_numbers[same_site | same_day])
    return found[found >= 0]


def _history_fingerprints(history: TrainingData, inputs: Floats) -> Ints:
    return _fingerprints(np.where(history.dated, history.days, np.nan), history.sites, inputs)


def _fingerprints(days: Floats, sites: Codes, raw: Floats) -> Ints:
    """Equal for samples of one day and site with the same inputs, even after a change of unit and back."""
    # fmax puts a blank at the lower bound.
    columns = np.minimum(np.fmax(np.vstack([np.floor(days), sites, raw.T]), -1e30), 1e30)
    # Adding zero turns -0 into 0.
    return row_hashes((columns.astype(np.float32, order="C") + np.float32(0)).view(np.uint32), len(days))


def _find(wanted: Ints, among: Ints) -> Ints:
    """The place in `among` of each wanted value, or -1. Repeats pair off in order, and spare ones take the last."""
    if not len(wanted):
        return np.empty(0, np.int64)
    order = np.argsort(among, kind="stable")
    own_order = np.argsort(wanted, kind="stable")
    ascending = wanted[own_order]
    first, end = (np.searchsorted(among[order], ascending, side) for side in ("left", "right"))
    repeat = np.arange(len(wanted)) - group_starts(ascending)
    places = np.empty(len(wanted), np.int64)
    places[own_order] = np.where(end > first, order[np.minimum(first + repeat, end - 1)], -1)
    return places

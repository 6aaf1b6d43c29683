"""When a sheet's row is one of a model's training samples, and its site one of the model's sites.

A model keeps no IDs, files or rows, so samples are compared by day, site and numbers alone. In each function `days`
has NaN for no date, and `raw` has a line of inputs for each row, in the model's units.
"""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, Texts, group_starts, row_hashes
from wqdesk.engine.models.model import Model, TrainingData
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

FEWEST_FOR_RENAME = 3


def site_codes(history: TrainingData, names: Texts) -> Codes:
    """Returns the model's own number for each site name, and further numbers for new sites."""
    codes = {site_key(name): code for code, name in enumerate(history.site_names)}
    if history.site_names == ("",):
        return np.zeros(len(names), np.int64)
    if len(history.site_names) == 1:
        codes[""] = 0
    first_free = len(history.site_names) - len(codes)
    by_name = {name: codes.setdefault(site_key(name), first_free + len(codes)) for name in dict.fromkeys(names)}
    return np.fromiter(map(by_name.__getitem__, names), np.int64, len(names))


def following_renames(history: TrainingData, sites: Codes, days: Floats, raw: Floats) -> Codes:
    """Returns the site codes, with a new name taken as an old site where its rows are that site's training samples."""
    at_new_sites = np.flatnonzero((sites >= len(history.site_names)) & ~np.isnan(days) & ~np.isnan(raw).all(1))
    if not len(at_new_sites):
        return sites
    in_history = _find(fingerprints(raw[at_new_sites], days[at_new_sites]), fingerprints(history.inputs, history.days))
    pairs = np.column_stack([sites[at_new_sites], history.sites[in_history]])[in_history >= 0]
    during_training = np.bincount(sites[at_new_sites], days[at_new_sites] <= history.days[-1])
    renamed = np.arange(sites.max() + 1)
    for (new, old), count in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True):
        if count >= FEWEST_FOR_RENAME and 2 * count > min(during_training[new], np.sum(history.sites == old)):
            renamed[new] = old
    return renamed[sites]


def places_in_history(
    history: TrainingData, hashes: Ints, days: Floats, sites: Codes, raw: Floats, results: Floats
) -> Ints:
    """Returns each sample's place in the history, or -1."""
    in_history = _find(hashes, _history_fingerprints(history, history.inputs))
    # A sheet that lacks an input still holds the same samples, and their results must not count twice.
    present = ~np.isnan(raw[~np.isnan(results)]).all(0)
    if 0.5 <= present.mean() < 1:
        past = _history_fingerprints(history, history.inputs[:, present])
        others = _find(fingerprints(raw[:, present], days, sites), past)
        in_history = np.where(~np.isnan(days) & (in_history < 0), others, in_history)
    # With no date to go by, a sample that awaits its result is new, whatever its inputs.
    in_history[np.isnan(days) & np.isnan(results)] = -1
    return in_history


def superseded(history: TrainingData, days: Floats, sites: Codes, raw: Floats, results: Floats) -> Ints:
    """Returns the training samples that these new rows are, with their inputs, date or site corrected."""
    past_results = _history_fingerprints(history, history.results[:, None])
    by_result = _find(fingerprints(results[:, None], days, sites), past_results)
    # Only a row among the training dates is matched by its numbers, or a later result could change an earlier estimate.
    near = days <= history.days[-1]
    past = np.column_stack([history.results, history.inputs])
    by_numbers = _find(fingerprints(np.column_stack([results, raw])[near]), fingerprints(past))
    same_site = history.sites[by_numbers] == sites[near]
    same_day = np.floor(history.days[by_numbers]) == np.floor(days[near])
    found = np.append(by_result, by_numbers[same_site | same_day])
    return found[found >= 0]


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
        past = fingerprints(history.inputs, sites=history.sites)
        found[undated] = np.isin(fingerprints(raw[undated], sites=sites[undated]), past)
    # With three inputs or more, any one of them may differ.
    rows = np.flatnonzero(days <= history.days[-1])
    for differing in range(len(inputs)) if len(inputs) > 2 else [len(inputs)]:
        kept = np.arange(len(inputs)) != differing
        own = raw[rows][:, kept]
        if len(rows):
            past = _history_fingerprints(history, history.inputs[:, kept])
            found[rows] |= np.isin(fingerprints(own, days[rows], sites[rows]), past) & ~np.isnan(own).any(1)
    return found


def absent_from(history: TrainingData, samples: Samples, rows: Ints, results: Floats) -> Bools:
    """Returns which training samples are not among `rows`: by site and day, or with no date by site and result."""
    sites = site_codes(history, samples.sites[rows])
    days = samples.days[rows] if history.dated.any() else np.full(len(rows), np.nan)
    present = set(zip(sites.tolist(), np.where(np.isnan(days), results[rows] + 1e9, days).tolist(), strict=True))
    past = np.where(history.dated, np.floor(history.days), history.results + 1e9)
    return np.array([key not in present for key in zip(history.sites.tolist(), past.tolist(), strict=True)])


def was_left_out(history: TrainingData, days: Floats, results: Floats) -> Bools:
    """Returns which samples the user left out of training."""
    if not history.left_out:
        return np.zeros(len(days), bool)
    pairs = np.array(history.left_out)
    return np.isin(fingerprints(results[:, None], days), fingerprints(pairs[:, 1:], pairs[:, 0]))


def fingerprints(numbers: Floats, days: Floats | int = 0, sites: Codes | int = 0) -> Ints:
    """Returns a hash of each line of numbers with its day and site. It survives a change of unit and back."""
    labels = (np.broadcast_to(each, len(numbers)) for each in (np.floor(days), sites))
    # fmax puts a blank at the lower bound.
    columns = np.minimum(np.fmax(np.vstack([*labels, numbers.T]), -1e30), 1e30)
    # Adding zero turns -0 into 0.
    return row_hashes((columns.astype(np.float32, order="C") + np.float32(0)).view(np.uint32), len(numbers))


def _history_fingerprints(history: TrainingData, inputs: Floats) -> Ints:
    return fingerprints(inputs, np.where(history.dated, history.days, np.nan), history.sites)


def _find(wanted: Ints, among: Ints) -> Ints:
    """Returns each wanted value's place in `among`, or -1. Repeats pair off in order, and spare ones take the last."""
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

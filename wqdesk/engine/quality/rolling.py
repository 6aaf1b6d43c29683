"""Statistics over each sample's neighbors in time, within its own site."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wqdesk.engine.core.arrays import Codes, Floats, group_starts, median, order_by_group

# The median absolute deviation of a normal distribution, in standard deviations.
MAD_OF_NORMAL = 0.6745
DECILE_RANGE_OF_NORMAL = 2.563


def robust_sd(values: Floats) -> float:
    """Returns the standard deviation that the values' median absolute deviation implies."""
    return median(abs(values - median(values))) / MAD_OF_NORMAL


def scatter_of(values: Floats) -> float:
    """Returns a robust standard deviation that a pile of values at a detection limit cannot shrink."""
    low, high = np.sort(values)[[round(share * (len(values) - 1)) for share in (0.1, 0.9)]]
    return max(robust_sd(values), float(high - low) / DECILE_RANGE_OF_NORMAL)


def trailing_medians(values: Floats, groups: Codes, width: int, fewest: int) -> Floats:
    """Returns the median of each value and the `width - 1` before it in its group, or NaN with under `fewest`.

    The values are in date order, and have no gaps.
    """
    if not len(values):
        return np.empty(0)
    order = order_by_group(groups)
    counts = np.minimum(np.arange(len(values)) - group_starts(groups[order]) + 1, width)
    ranked = sliding_window_view(np.append(np.zeros(width - 1), values[order]), len(values))[::-1].copy()
    for back in range(1, width):
        # An insertion sort of all windows at once. numpy is slow to sort many short rows.
        ranked[back, counts <= back] = np.inf
        for line in range(back, 0, -1):
            lesser = np.minimum(ranked[line - 1], ranked[line])
            np.maximum(ranked[line - 1], ranked[line], out=ranked[line])
            ranked[line - 1] = lesser
    middles = (ranked[(width - 1) // 2] + ranked[width // 2]) / 2
    short = np.flatnonzero(counts < width)
    middles[short] = (ranked[(counts[short] - 1) // 2, short] + ranked[counts[short] // 2, short]) / 2
    medians = np.empty(len(values))
    medians[order] = np.where(counts >= fewest, middles, np.nan)
    return medians


def previous_in_group(values: Floats, groups: Codes) -> Floats:
    """Returns, for each place, the last value before it in its group that is not NaN. NaN where there is none."""
    order = order_by_group(groups)
    places = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values[order]), -1, places))
    before = np.append(-1, latest[:-1])[: len(values)]
    same_group = before >= group_starts(groups[order])
    previous = np.empty(len(values))
    previous[order] = np.where(same_group, values[order][before], np.nan)
    return previous


def group_medians(values: Floats, groups: Codes, count: int) -> Floats:
    """Returns the median of each of `count` groups, or NaN for one with no value."""
    known = ~np.isnan(values)
    by_value = np.flatnonzero(known)[np.argsort(values[known])]
    ranked = np.append(values[by_value[order_by_group(groups[by_value])]], np.nan)
    sizes = np.bincount(groups[known], minlength=count)
    starts = np.cumsum(sizes) - sizes
    middles = (ranked[starts + (sizes - 1) // 2] + ranked[starts + sizes // 2]) / 2
    return np.where(sizes > 0, middles, np.nan)

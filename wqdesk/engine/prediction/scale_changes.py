"""Finding results that are on another scale than the rest of their column, as after a change of unit.

A spill or a plant's upgrade also moves a column far. But then other tests move with it, or the results pass through
the levels between, or they scatter widely.
"""

import math
from collections.abc import Callable

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, group_starts, median, order_by_group
from wqdesk.engine.prediction.fillers import CAN_VANISH
from wqdesk.engine.quality.rolling import group_medians, robust_sd, trailing_medians
from wqdesk.engine.samples.columns import Heading

WINDOW = 5
FEWEST_RESULTS = 6
MOST_STRETCHES = 3
# All on the log scale. A step of a thousand is a change of unit whatever the other tests do.
LEAST_STEP = math.log(6)
CERTAIN_STEP = math.log(300)
LEAST_GAP = math.log(30)
NEAR_POWER_OF_TEN = math.log(1.5)
# A step must be this many standard deviations of the results: fewer if it is a power of ten.
STEP_IN_SD = 7.0
POWER_OF_TEN_IN_SD = 4.0
# Results that scatter this widely, as bacteria or solids in a river do, reach any level by themselves.
WIDE_SCATTER = 0.9
DECILE_RANGE_OF_NORMAL = 2.563
# Another test explains a step if it makes this share of it.
SHARED_STEP = 0.35
# In mg/L. Between two scales, this tells which one the header means, where the other is absurd.
TYPICAL_RESULTS = {"bod5": 20, "cbod5": 20, "cod": 60, "codmn": 8, "toc": 10, "ss": 20, "tn": 10, "tp": 0.7}
ABSURD = math.log(40)
# Of two believable scales the higher is kept, which errs on the safe side, if it came first or has this share.
HIGHER_SHARE = 0.25


def find_scale_changes(
    heading: Heading, values: Floats, sites: Codes, trusted: Bools, other_tests: Callable[[], Floats]
) -> Floats:
    """Returns the factor by which each value is off the column's scale: 1 for most.

    The values are in date order, after the `trusted` ones of a model's history, which set the scale if there are any.
    """
    factors = np.ones(len(values))
    rows = np.flatnonzero(values > 0)
    least_step = CERTAIN_STEP if heading.analyte in CAN_VANISH else LEAST_STEP
    if len(rows) < FEWEST_RESULTS or heading.analyte == "rain" or np.ptp(logs := np.log(values[rows])) < least_step:
        return factors
    levels = _less_site_levels(logs, sites[rows], trusted[rows])
    high = _two_levels(levels)
    if high is not None:
        step = median(levels[high]) - median(levels[~high])
        if step > CERTAIN_STEP or (step > least_step and not _others_move_too(rows, high, step, sites, other_tests())):
            keep_high = _keeps_higher(heading, logs, high, trusted[rows])
            factors[rows[high != keep_high]] = math.exp(-step if keep_high else step)
    if heading.analyte in CAN_VANISH:
        return np.where(trusted, 1.0, factors)
    # One result, such as today's, makes no stretch yet.
    kept = factors[rows] == 1
    reference = levels[kept & trusted[rows]] if (kept & trusted[rows]).any() else levels[kept]
    away = levels - median(reference)
    scatter = _scatter(reference)
    stray = kept & (abs(away) > max(CERTAIN_STEP, STEP_IN_SD * scatter)) & (scatter < WIDE_SCATTER)
    # The end of a long tail has neighbours.
    ordinary = logs[kept & ~stray]
    stray &= (logs < ordinary.min(initial=np.inf) - LEAST_GAP) | (logs > ordinary.max(initial=-np.inf) + LEAST_GAP)
    factors[rows[stray]] = np.exp(away[stray])
    return np.where(trusted, 1.0, factors)


def _scatter(levels: Floats) -> float:
    """Returns a standard deviation that a pile of values at a detection limit cannot shrink."""
    low, high = np.sort(levels)[[round(share * (len(levels) - 1)) for share in (0.1, 0.9)]]
    return max(robust_sd(levels), float(high - low) / DECILE_RANGE_OF_NORMAL)


def _less_site_levels(logs: Floats, sites: Codes, trusted: Bools) -> Floats:
    """A site's level is that of its history, or of its first few results, before any change."""
    count = int(sites.max()) + 1
    order = order_by_group(sites)
    early = np.empty(len(logs), bool)
    early[order] = np.arange(len(logs)) - group_starts(sites[order]) < WINDOW
    return logs - group_medians(np.where(early | trusted, logs, np.nan), sites, count)[sites]


def _two_levels(levels: Floats) -> Bools | None:
    """Returns which results are on the higher of two levels, if a few abrupt steps part them."""
    mirrored = np.pad(levels, WINDOW // 2, "reflect")
    smooth = trailing_medians(mirrored, np.zeros(len(mirrored), np.int64), WINDOW, WINDOW)[WINDOW - 1 :]
    jumps = smooth[WINDOW:] - smooth[:-WINDOW]
    place = int(abs(jumps).argmax())
    if abs(jumps[place]) < LEAST_STEP:
        return None
    middle = smooth[place] + jumps[place] / 2
    for _ in range(2):
        middle = (median(smooth[smooth > middle]) + median(smooth[smooth <= middle])) / 2
    high = smooth > middle
    # At a stretch's edge each result speaks for itself.
    edges = np.convolve(np.diff(high, prepend=high[0]), np.ones(3), "same") > 0
    stretches = (np.count_nonzero(np.diff(high)) + 1) // 2
    high = np.where(edges, levels > middle, high)
    if stretches > MOST_STRETCHES or min(high.sum(), (~high).sum()) < 2:
        return None
    step = median(levels[high]) - median(levels[~high])
    scatter = max(_scatter(levels[high]), _scatter(levels[~high]))
    power_of_ten = abs(math.remainder(step, math.log(10))) < NEAR_POWER_OF_TEN or step > CERTAIN_STEP
    needed = scatter * (POWER_OF_TEN_IN_SD if power_of_ten else STEP_IN_SD)
    return high if step > max(LEAST_STEP, needed) else None


def _others_move_too(rows: Ints, high: Bools, step: float, sites: Codes, other_tests: Floats) -> bool:
    for other in other_tests[rows].T:
        known = other > 0
        if (known & high).any() and (known & ~high).any():
            levels = _less_site_levels(np.log(other[known]), sites[rows][known], np.zeros(known.sum(), bool))
            if median(levels[high[known]]) - median(levels[~high[known]]) > SHARED_STEP * step:
                return True
    return False


def _keeps_higher(heading: Heading, logs: Floats, high: Bools, trusted: Bools) -> bool:
    if trusted.any():
        return bool(high[trusted].mean() > 0.5)
    typical = TYPICAL_RESULTS.get(heading.analyte or "")
    if typical and heading.unit in (None, "mg/L"):
        high_off = abs(median(logs[high]) - math.log(typical))
        low_off = abs(median(logs[~high]) - math.log(typical))
        if max(high_off, low_off) > ABSURD:
            return bool(high_off < low_off)
    return bool(high[:WINDOW].all() or high.mean() > HIGHER_SHARE)

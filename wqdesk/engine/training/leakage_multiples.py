"""Results that were filled in as a fixed multiple of another column, such as BOD5 as half of the COD."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, group_starts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.training.leakage_evidence import is_beyond_chance

LEAST_SHARE = 0.1
FEWEST_DISTINCT = 6
LEAST_LEAD = 4
"""How many times more results must fit than rounding would make fit."""


@frozen
class Multiple:
    factor: float
    count: int
    """How many results are `factor` times the column."""


def find_multiple(target: Floats, target_rounding: Floats, values: Floats, column_count: int) -> Multiple | None:
    """Returns the factor by which too many of the target's results follow from `values`, if there is one."""
    usable = (target > 0) & (values > 0)
    y = target[usable]
    x = values[usable]
    tolerance = target_rounding[usable] * (1 + 1e-6)
    if len(y) < FEWEST_DISTINCT:
        return None
    # Where both are written in round numbers, a simple ratio is common by chance, and is so with a neighbour too.
    distinct, place = np.unique(x, return_inverse=True)
    if len(distinct) < FEWEST_DISTINCT:
        return None
    below = distinct[abs(place - 1)]
    above = distinct[len(distinct) - 1 - abs(len(distinct) - 2 - place)]
    found = []
    for factor in _commonest(y / x):
        fits = abs(y - factor * x) <= tolerance
        if fits.sum() < max(LEAST_SHARE * len(y), FEWEST_DISTINCT) or len(np.unique(y[fits])) < FEWEST_DISTINCT:
            continue
        near_misses = (
            y - factor * below,
            y - factor * above,
            y - factor * x + 2 * tolerance,
            y - factor * x - 2 * tolerance,
        )
        by_chance = 1 + max(int((abs(misses) <= tolerance).sum()) for misses in near_misses)
        tried = column_count * len(y)
        if fits.sum() >= LEAST_LEAD * by_chance and is_beyond_chance(
            int(fits.sum()), len(y), by_chance / len(y), tried
        ):
            found.append(Multiple(factor, int(fits.sum())))
    return max(found, key=lambda multiple: multiple.count, default=None)


def _commonest(ratios: Floats) -> list[float]:
    """The most frequent factors as a person would type them: to two or three digits, to multiply or divide by."""
    factors = []
    for power in (1, -1):
        ascending = np.sort(ratios**power)
        decades = 10.0 ** np.floor(np.log10(ascending))
        for step in (decades / 10, decades / 100):
            typed = (ascending / step).round() * step
            run_lengths = np.arange(len(typed)) - group_starts(typed)
            factors.append(float(typed[run_lengths.argmax()]) ** power)
    return factors

"""What the searches for leaks share: the numbers searched, a relation found, and the test that it is no accident."""

import math
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen

FEWEST_ROWS = 8
FALSE_ALARM_RATE = 0.01
"""A bound on the chance, for each search, that real measurements pass for a formula."""
LOOSE_TOLERANCE = 0.016
"""How far a formula may miss, relatively, when its inputs were corrected or rounded after it was worked out."""
COARSEST_ALONE = 0.025
"""Rounding coarser than this share would hide a real test's scatter, so one such column is judged by its order."""
MOST_DECIMALS = 9
ROUNDED_SHARE = 0.9
"""Of a column's values, those that must end at a place for the column to count as rounded there."""


@frozen(eq=False)
class Results:
    values: Floats
    """A line for each column, the target first. Samples are in order of site and then date, and NaN is a gap."""

    @cached_property
    def rounding(self) -> Floats:
        """Returns how far each value may have been moved by rounding."""
        return np.array([rounding_of(column) for column in self.values])

    @cached_property
    def logs(self) -> Floats:
        return np.log(np.where(self.values > 0, self.values, np.nan))


@frozen
class Relation:
    """Columns that give the target back between them."""

    columns: tuple[int, ...]
    """Lines of `Results.values`. The target, which is line 0, comes first."""
    exact: bool = True
    """Whether it holds to within rounding."""
    rounding_used: tuple[float, ...] = ()
    """For each column, what is left over as a multiple of its own rounding. Just under 1 for a computed column."""
    computed: int | None = None
    """The computed column, where the form of the relation shows it."""
    total: int | None = None
    """The column that is the plain sum of the others, if one is."""


def rounding_of(values: Floats) -> Floats:
    """Returns half of the last place that each value is written to, whether by decimals or by significant digits."""
    known = values[np.isfinite(values) & (values != 0)]

    def are_whole(scaled: Floats) -> bool:
        return bool((abs(scaled - scaled.round()) < 1e-5).sum() >= ROUNDED_SHARE * len(known) > 0)

    steps = (10.0, 5.0, 1.0, 0.5, 0.1, 0.05, *(10.0**-places for places in range(2, MOST_DECIMALS + 1)))
    step = next((step for step in steps if are_whole(known / step)), 0.0)
    known_decades = 10.0 ** np.floor(np.log10(abs(known)))
    digits = next((digits for digits in (2, 3, 4) if are_whole(known / known_decades * 10 ** (digits - 1))), 10)
    decades = 10.0 ** np.floor(np.log10(np.where(values == 0, 1e-300, abs(values))))
    return np.maximum(step, decades / 10 ** (digits - 1)) / 2


def is_beyond_chance(hits: int, count: int, chance: float, tried: float) -> bool:
    """Returns whether `hits` of `count` is too many for luck, when each has this chance and so many were `tried`.

    It is the Chernoff bound on a binomial tail, with Bonferroni's correction.
    """
    if count <= 0 or hits <= chance * count:
        return False
    share = hits / count
    chance = max(chance, 1e-12)
    divergence = share * math.log(share / chance)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - chance))
    return count * divergence > math.log(max(tried, 1) / FALSE_ALARM_RATE)


def chance_of_hit(misses: Floats, tolerance: Floats) -> float:
    """Returns how often the closest of some simpler relations, a line of `misses` each, is within `tolerance`."""
    relative = abs(misses) / tolerance
    counted = (relative <= 1).mean(-1)
    # A few samples may have no hit at all, so their scatter is asked too. The factor is a normal distribution's.
    expected = 0.54 / np.maximum(np.median(relative, axis=-1), 0.54)
    return float(np.maximum(counted, expected).max())

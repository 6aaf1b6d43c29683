"""Named columns and grouped sums in plain numpy.

The permit is judged at every start and after every save. On tables this small, loading pandas and its cost for each
call would be a third of the wait.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen

# More days than any calendar spans, with room for the keys of undated samples.
DAYS_FOR_A_SITE = 2**32


class Frame(dict[str, NDArray[Any]]):
    """Columns of equal length, by name."""

    @property
    def size(self) -> int:
        """Returns the number of lines."""
        return len(next(iter(self.values())))

    @property
    def site_days(self) -> Ints:
        """Returns `site_day_keys` of its `site` and `day`."""
        return site_day_keys(self["site"], self["day"])

    def take(self, lines: Ints | Bools) -> "Frame":
        return Frame({name: values[lines] for name, values in self.items()})

    def assign(self, **columns: Any) -> "Frame":
        """Returns a copy with these columns too. A single value fills its column."""
        return Frame(self, **{name: np.broadcast_to(each, self.size).copy() for name, each in columns.items()})


@frozen(eq=False)
class Groups:
    """Lines in numbered groups, as after pandas's `groupby`. A group may be empty."""

    of: Ints
    """Each line's group."""
    count: int

    @classmethod
    def by(cls, keys: Ints) -> tuple["Groups", Ints]:
        """Returns a group for each distinct key, in rising order, and the first line of each."""
        _, firsts, of = np.unique(keys, return_index=True, return_inverse=True)
        return cls(of, len(firsts)), firsts

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of, minlength=self.count)

    def sum(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.of, values, self.count).astype(float)

    def mean(self, values: NDArray[Any]) -> Floats:
        """Returns the mean of each group's numbers, or NaN for a group with none."""
        known = ~np.isnan(values)
        counts = self.sum(known)
        return self.sum(np.where(known, values, 0)) / np.where(counts > 0, counts, np.nan)

    def variance(self, values: Floats) -> Floats:
        """Returns each group's sample variance, or NaN for a group of fewer than two."""
        squares = self.sum((values - self.mean(values)[self.of]) ** 2)
        return np.asarray(squares / np.where(self.sizes > 1, self.sizes - 1, np.nan))

    def extreme(self, pick: np.ufunc, values: NDArray[Any]) -> Floats:
        """Returns each group's `np.fmin` or `np.fmax`, or NaN."""
        extremes = np.full(self.count, np.nan)
        pick.at(extremes, self.of, values)
        return extremes

    def ranks_from_end(self) -> Ints:
        """Returns 0 for each group's last line, 1 for the one before, and so on. The lines must be in group order."""
        return np.cumsum(self.sizes)[self.of] - 1 - np.arange(len(self.of))


def site_day_keys(sites: Ints, days: Floats | Ints) -> Ints:
    """Returns one whole number for each site and day, which sorts by site and then by day."""
    return sites.astype(np.int64) * DAYS_FOR_A_SITE + days.astype(np.int64)


def look_up(keys: Ints, values: NDArray[Any], wanted: Ints, missing: float = np.nan) -> Floats:
    """Returns the value of each wanted key. `keys` are distinct and in rising order."""
    places = keys.searchsorted(wanted)
    is_found = np.append(keys, np.iinfo(np.int64).max)[places] == wanted
    return np.where(is_found, np.append(values, missing)[places], missing)

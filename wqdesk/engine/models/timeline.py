"""Samples in date order, and which of their results were known on each day."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, order_by_group
from wqdesk.engine.core.frozen import frozen


@frozen(eq=False)
class Timeline:
    days: Floats
    """Ascending. A sample with no date has a made-up day that only fixes its place in the order."""
    dated: Bools
    sites: Codes
    """The model's own sites come first, from 0."""
    x: Floats
    """Scaled inputs, with their gaps filled."""
    y: Floats
    """Scaled results, NaN where there is none."""
    delay: float
    gaps: Bools | None = None
    """Which of `x` were filled. None if none was."""

    def __len__(self) -> int:
        return len(self.days)

    def with_inputs(self, kept: Bools) -> "Timeline":
        """Returns the timeline with only the `kept` inputs."""
        if kept.all():
            return self
        gaps = None if self.gaps is None else self.gaps[:, kept]
        return replace(self, x=np.ascontiguousarray(self.x[:, kept]), gaps=gaps)

    @cached_property
    def ready_count(self) -> Ints:
        """For each sample, how many samples are old enough for their results to be known on its day."""
        past_delay = np.searchsorted(self.days, self.days - self.delay + 1e-9)
        return np.minimum(past_delay, np.searchsorted(self.days, self.days))

    @cached_property
    def known_count(self) -> Ints:
        """For each sample, how many results were known on its day."""
        return np.append(0, np.cumsum(~np.isnan(self.y)))[self.ready_count]

    def known_results(self, by_site: bool) -> "KnownResults":
        """Returns the results that were known on each sample's day, at its own site or at any."""
        if by_site:
            return self._known_by_site
        places = np.flatnonzero(~np.isnan(self.y))
        return KnownResults(places, np.zeros(len(places), np.int64), np.zeros(len(self), np.int64), self.known_count)

    @cached_property
    def _known_by_site(self) -> "KnownResults":
        count = len(self)
        order = order_by_group(self.sites)
        places = order[~np.isnan(self.y[order])]
        groups = self.sites[places]
        sizes = np.bincount(groups, minlength=self.sites.max(initial=0) + 1)
        end = np.empty(count, np.int64)
        # A search is far quicker for keys that ascend.
        end[order] = np.searchsorted(groups * count + places, (self.sites * count + self.ready_count)[order])
        return KnownResults(places, groups, start=(np.cumsum(sizes) - sizes)[self.sites], end=end)


@frozen(eq=False)
class KnownResults:
    """Sample i could know the results at `places[start[i] : end[i]]`. Each statistic is NaN where it knew none."""

    places: Ints
    groups: Codes
    """The group of each of `places`, ascending."""
    start: Ints
    end: Ints

    def recent_mean(self, values: Floats, count: int) -> Floats:
        """Returns the mean of `values` over the last `count` known results."""
        sums = np.append(0, np.cumsum(values[self.places]))
        first = np.maximum(self.start, self.end - min(count, len(values)))
        return np.asarray((sums[self.end] - sums[first]) / np.where(self.end > first, self.end - first, np.nan))

    def recent_median(self, values: Floats, count: int) -> Floats:
        """Returns the median of `values` over the last `count` known results."""
        lengths = np.minimum(self.end - self.start, count)
        back = np.arange(1, count + 1)
        padded = np.append(values[self.places], np.nan)
        windows = padded[np.where(back <= lengths[:, None], self.end[:, None] - back, -1)]
        windows.sort(axis=1)
        rows = np.arange(len(lengths))
        return np.asarray(windows[rows, (lengths - 1) // 2] + windows[rows, lengths // 2]) / 2

    def highest(self, values: Floats) -> Floats:
        """Returns the greatest of `values` over all known results."""
        # Lifting each group above the one before lets one running maximum serve them all.
        lift = self.groups * (np.ptp(values) + 1)
        running = np.append(np.maximum.accumulate(values[self.places] + lift) - lift, np.nan)
        return np.asarray(running[np.where(self.end > self.start, self.end - 1, -1)])

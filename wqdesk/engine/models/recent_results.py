"""The spreadsheet's rules: an average of the site's last few results, or of their ratios to one input."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.checks import require
from wqdesk.engine.models.timeline import Timeline

RECENT_COUNT = 10


@frozen
class RecentMedian:
    """The median of the site's last results. A site with none takes that of all sites."""

    count: int
    of_ratios: bool
    """Of the ratios to the first input. The target and that input are then on log scales."""

    def correct(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats]:
        """Returns what turns `base` into the rule's estimate, and a predictive SD ratio of 1."""
        return np.nan_to_num(self.estimates(timeline) - base), np.ones(len(base))

    def estimates(self, timeline: Timeline) -> Floats:
        """Returns the rule's estimate of each sample, or NaN before any result is known."""
        if self.of_ratios and timeline.gaps is not None and timeline.gaps[:, 0].any():
            # A sample without the input has no ratio.
            timeline = replace(timeline, y=np.where(timeline.gaps[:, 0], np.nan, timeline.y))
        offsets = timeline.x[:, 0] if self.of_ratios else 0.0
        values = timeline.y - offsets
        medians = timeline.known_results(by_site=True).recent_median(values, self.count)
        if timeline.sites.any():
            overall = timeline.known_results(by_site=False).recent_median(values, self.count)
            medians = np.where(np.isnan(medians), overall, medians)
        return offsets + medians

    def check(self, inputs: int) -> None:
        require(0 < self.count <= 100)


@frozen
class RecentMean:
    """The rule of format 1's ratio models: a mean where `RecentMedian` has a median."""

    count: int
    of_ratios: bool

    def correct(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats]:
        """Returns what turns `base` into the rule's estimate, and a predictive SD ratio of 1."""
        values = np.exp((timeline.y - timeline.x[:, 0]).clip(-30, 30)) if self.of_ratios else timeline.y
        at_site = timeline.known_results(by_site=True).recent_mean(values, self.count)
        overall = timeline.known_results(by_site=False).recent_mean(values, self.count)
        means = np.where(np.isnan(at_site), overall, at_site)
        location = timeline.x[:, 0] + np.log(np.maximum(means, 1e-13)) if self.of_ratios else means
        return np.nan_to_num(location - base), np.ones(len(base))

    def check(self, inputs: int) -> None:
        require(self.count > 0)

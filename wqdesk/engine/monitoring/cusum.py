"""A control chart of the estimates' errors: three cumulative sums (Page, 1954), with a point for each sampling day."""

from dataclasses import replace
from enum import IntEnum
from statistics import NormalDist

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook.repository import ERROR_LEVELS, Version

# benchmarks/drift.py measures what these give.
ALLOWANCE = 0.6
THRESHOLD = 7.0
# So that an alarm ends soon after its cause does.
CEILING = 1.5 * THRESHOLD
# Samples of one day share weather and a batch of bottles. Their errors are taken to be correlated this much.
SAME_DAY_CORRELATION = 0.2
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in ERROR_LEVELS])


class Drift(IntEnum):
    RESULTS_ABOVE = 0
    RESULTS_BELOW = 1
    LARGE_ERRORS = 2


@frozen(eq=False)
class ControlChart:
    ends: Ints
    """The place of each point's last result."""
    sums: Floats
    """A line for each Drift. 1 is the alarm level."""

    @property
    def alarms(self) -> Ints:
        """Returns the points at which an alarm began. One ends when its sum is back at half the level."""
        starts = []
        raised = False
        for point, level in enumerate(self.sums.max(axis=0, initial=0).tolist()):
            if level >= 1 and not raised:
                starts.append(point)
            raised = level >= 1 or (raised and level > 0.5)
        return np.array(starts, int)


def interval_scaled_errors(
    version: Version, observed: Floats, estimate: Floats, lower: Floats, upper: Floats
) -> Floats:
    """Returns each result's distance from its estimate on the model's scale, where -1 and 1 end the interval."""
    # The model's own floor would hide a result far under any that it has seen.
    scale = replace(version.scale, floor=version.scale.floor / 100)
    result, centre, low, high = map(scale.forward, (observed, estimate, lower, upper))
    # An interval that was cut off at zero says nothing of its lower half.
    down = np.where(lower == 0, np.maximum(centre - low, high - centre), centre - low)
    return (result - centre) / np.maximum(np.where(result < centre, down, high - centre), 1e-12)


def normal_scores(version: Version, scaled_errors: Floats) -> Floats:
    """Returns normal scores by rank among the model's held-out errors, so that one wild result cannot raise drift."""
    return np.interp(scaled_errors, version.error_quantiles + 1e-9 * _NORMAL_SCORES, _NORMAL_SCORES)


def control_chart(days: Floats, scores: Floats) -> ControlChart:
    """Returns the chart of these normal scores. `days` ascend. A result with no date is a point of its own."""
    starts = np.flatnonzero(np.diff(np.floor(days), prepend=-np.inf) != 0)
    counts = np.diff(starts, append=len(days))
    sizes = (abs(scores) - abs(_NORMAL_SCORES).mean()) / abs(_NORMAL_SCORES).std()
    steps = np.add.reduceat([scores, -scores, sizes], starts, axis=1) / np.sqrt(
        counts * (1 + (counts - 1) * SAME_DAY_CORRELATION)
    )
    sums = np.empty(steps.shape)
    for kind, line in enumerate(steps.tolist()):
        level = 0.0
        for point, step in enumerate(line):
            sums[kind, point] = level = min(max(level + step - ALLOWANCE, 0.0), CEILING)
    return ControlChart(starts + counts - 1, sums / THRESHOLD)

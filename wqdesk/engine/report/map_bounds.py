"""What a map shows, and the ends of its axes, so that a kilometer is as long across as it is up."""

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.report.charts import Chart

MARGIN = 1.1
LEAST_HEIGHT = 0.01
OUTLINE_REACH = 0.4
"""How far past the sites a map follows its outline, as a share of the distance across the sites."""


def map_extent(chart: Chart) -> tuple[Floats, Floats]:
    """Returns the low and high ends of x, and of y, that take in every site and the outline near them."""
    sites = np.concatenate([np.column_stack([series.x, series.y]) for series in chart.series])
    low = sites.min(axis=0)
    high = sites.max(axis=0)
    if chart.outline is not None:
        reach = max(OUTLINE_REACH * (high - low).max(), LEAST_HEIGHT)
        low = np.clip(np.nanmin(chart.outline, axis=0), low - reach, low)
        high = np.clip(np.nanmax(chart.outline, axis=0), high, high + reach)
    x, y = np.array([low, high]).T
    return x, y


def map_bounds(chart: Chart, width_over_height: float) -> tuple[Floats, Floats]:
    """Returns the low and high ends of x, and of y, for a plot of this shape."""
    x, y = map_extent(chart)
    width_per_height = width_over_height * (chart.y_stretch or 1.0)
    height = MARGIN * max(np.ptp(y), np.ptp(x) / width_per_height, LEAST_HEIGHT)
    halves = np.array([-0.5, 0.5]) * height
    return x.mean() + halves * width_per_height, y.mean() + halves

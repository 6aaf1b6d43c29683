"""The ticks of a time axis and the ends of a map's axes, for the window, Excel and the printed page alike."""

import datetime as dt
import math

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import SHORT_MONTHS, format_day, trc
from wqdesk.engine.report.charts import Chart
from wqdesk.engine.samples.days import EPOCH, MONTH_DAYS, YEAR_DAYS

FIRST_MONDAY = 4
DAY_STEPS = (1, 2, 3, 7, 14)
MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000)
DAY_RANGE = (-300_000, 2_000_000)
MARGIN = 1.1
LEAST_HEIGHT = 0.01
OUTLINE_REACH = 0.4
"""How far past the sites a map follows its outline, as a share of the distance across the sites."""


def date_ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Returns about `most` evenly spaced days, months or years, by their days since 1970, or else the two ends."""
    first = math.ceil(max(low, DAY_RANGE[0]))
    last = math.floor(min(high, DAY_RANGE[1]))
    if first > last:
        return {}
    ticks = _even_ticks(first, last, (last - first) / most) if most > 1 else {}
    if len(ticks) > 1:
        return ticks
    return {day: format_day(EPOCH + dt.timedelta(day), year=last - first > YEAR_DAYS) for day in (first, last)}


def _even_ticks(first: int, last: int, least_step: float) -> dict[float, str]:
    if step := next((step for step in DAY_STEPS if step >= least_step), None):
        days = range(first + (FIRST_MONDAY - first) % step, last + 1, step)
        return {day: format_day(EPOCH + dt.timedelta(day), year=False) for day in days}
    step = next((step for step in MONTH_STEPS if step * MONTH_DAYS >= least_step), MONTH_STEPS[-1])
    start, end = (EPOCH + dt.timedelta(day) for day in (first, last))
    months = (month for month in range(12 * start.year, 12 * end.year + 12) if month % step == 0)
    dates = (dt.date(month // 12, month % 12 + 1, 1) for month in months)
    return {(date - EPOCH).days: _month_or_year(date, step) for date in dates if start <= date <= end}


def _month_or_year(date: dt.date, step: int) -> str:
    if step >= 12:
        return str(date.year)
    return trc("date", "{month} {year}", month=SHORT_MONTHS[date.month - 1], year=date.year)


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
    """Returns the low and high ends of x, and of y, so that in a plot of this shape a kilometer is as wide as tall."""
    x, y = map_extent(chart)
    width_per_height = width_over_height * (chart.y_stretch or 1.0)
    height = MARGIN * max(np.ptp(y), np.ptp(x) / width_per_height, LEAST_HEIGHT)
    halves = np.array([-0.5, 0.5]) * height
    return x.mean() + halves * width_per_height, y.mean() + halves

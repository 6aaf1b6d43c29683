"""The ticks of a time axis, for the window and the printed page alike."""

import datetime as dt
import math

from wqdesk.engine.core.text import SHORT_MONTHS, format_day, trc

EPOCH = dt.date(1970, 1, 1)
FIRST_MONDAY = 4
DAY_STEPS = (1, 2, 3, 7, 14)
MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12_000)
MONTH_DAYS = 30.44
YEAR_DAYS = 365
DAY_RANGE = (-300_000, 2_000_000)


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

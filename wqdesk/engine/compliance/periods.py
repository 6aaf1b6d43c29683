"""The calendar of a limit: where its periods begin and end, and the month in which each is reported."""

import numpy as np

from wqdesk.engine.compliance.frequency import Per
from wqdesk.engine.compliance.limits import WEEKS, Limit, Period, Quantity, WeekRule
from wqdesk.engine.core.arrays import Dates, Ints
from wqdesk.engine.samples.days import day_number, weekday_of

ROLLING_DAYS = {Period.ROLLING_WEEK: 7, Period.ROLLING_MONTH: 30}
_FIRST_WEEKDAY = {Period.CALENDAR_WEEK: 0, Period.SUNDAY_WEEK: 6}
_WEDNESDAY = 2
_WEEKS_IN_A_MONTH = 4


def judged_period(limit: Limit) -> Period:
    """Returns the period over which a limit is judged."""
    if limit.allows_failures:
        return Period.CALENDAR_YEAR
    # A load or a removal belongs to a day, since it needs the day's flow or influent.
    if limit.period is Period.SAMPLE and limit.quantity is not Quantity.CONCENTRATION:
        return Period.DAY
    return limit.period


def sampling_bounds(per: Per, week: Period, days: Ints) -> tuple[Ints, Ints]:
    """Returns the first and last day of the calendar day, week, month, quarter or year that each day lies in."""
    if per is Per.DAY:
        return days, days
    if per is Per.WEEK:
        return _week_bounds(days, week)
    return _calendar_bounds(days, {Per.MONTH: "M", Per.QUARTER: "3M", Per.YEAR: "Y"}[per])


def period_bounds(limit: Limit, period: Period, days: Ints) -> tuple[Ints, Ints]:
    """Returns the first and last day of the period that each day lies in or, for a rolling one, ends."""
    if period in ROLLING_DAYS:
        firsts = days - ROLLING_DAYS[period] + 1
        lasts = days
    elif period in WEEKS and limit.week_rule is WeekRule.DAYS_OF_MONTH:
        month_firsts, month_lasts = _calendar_bounds(days, "M")
        weeks = np.minimum((days - month_firsts) // 7, _WEEKS_IN_A_MONTH - 1)
        firsts = month_firsts + 7 * weeks
        lasts = np.where(weeks == _WEEKS_IN_A_MONTH - 1, month_lasts, firsts + 6)
    elif period in WEEKS:
        firsts, lasts = _week_bounds(days, period)
    elif period in (Period.CALENDAR_MONTH, Period.CALENDAR_YEAR):
        firsts, lasts = _calendar_bounds(days, "M" if period is Period.CALENDAR_MONTH else "Y")
    else:
        firsts = days
        lasts = days
    if limit.first_day:
        firsts = np.maximum(firsts, day_number(limit.first_day))
    if limit.last_day:
        lasts = np.minimum(lasts, day_number(limit.last_day))
    return firsts, lasts


def period_around(limit: Limit, day: float) -> tuple[int, int]:
    """Returns the `period_bounds` of one day, for the period over which the limit is judged."""
    firsts, lasts = period_bounds(limit, judged_period(limit), np.array([int(day)]))
    return int(firsts[0]), int(lasts[0])


def reporting_months(limit: Limit, firsts: Ints, lasts: Ints) -> Dates:
    """Returns the month in which each period is reported, or NaT for a week that is reported in none."""
    rule = limit.week_rule if limit.period in WEEKS else WeekRule.LAST_DAY
    if rule is WeekRule.FIRST_DAY:
        return _months(firsts)
    if rule is WeekRule.WEDNESDAY:
        return _months(np.minimum(firsts + (_WEDNESDAY - weekday_of(firsts)) % 7, lasts))
    if rule is WeekRule.WHOLE_WEEKS:
        return np.where(_months(firsts) == _months(lasts), _months(lasts), np.datetime64("NaT", "M"))
    return _months(lasts)


def _week_bounds(days: Ints, week: Period) -> tuple[Ints, Ints]:
    firsts = days - (weekday_of(days) - _FIRST_WEEKDAY[week]) % 7
    return firsts, firsts + 6


def _months(days: Ints) -> Dates:
    return days.astype("datetime64[D]").astype("datetime64[M]")


def _calendar_bounds(days: Ints, unit: str) -> tuple[Ints, Ints]:
    starts = days.astype("datetime64[D]").astype(f"datetime64[{unit}]")
    return starts.astype("datetime64[D]").astype(np.int64), (starts + 1).astype("datetime64[D]").astype(np.int64) - 1

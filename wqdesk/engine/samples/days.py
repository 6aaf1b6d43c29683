"""Days counted from 1970, as the arrays hold them, and the dates that they stand for."""

import datetime as dt

import numpy as np

from wqdesk.engine.core.arrays import Ints

EPOCH = dt.date(1970, 1, 1)
MONTH_DAYS = 30.44
YEAR_DAYS = 365.25


def day_number(day: dt.date) -> int:
    """Returns the days since 1970."""
    return (day - EPOCH).days


def date_of(day: float) -> dt.date:
    """Returns the date of a day that is counted from 1970."""
    return EPOCH + dt.timedelta(days=int(day))


def day_of(date: np.datetime64) -> dt.date | None:
    """Returns a sample's day, or None if it has no date."""
    day = date.astype("datetime64[D]").item()
    return day if isinstance(day, dt.date) else None


def weekday_of(days: Ints) -> Ints:
    """Returns 0 for a Monday. Day 0 was a Thursday."""
    return (days + 3) % 7

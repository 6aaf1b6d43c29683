"""The spans of whole years that sites are averaged and graded over."""

import datetime as dt

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.quality.queries import Change
from wqdesk.engine.quality.review import table_queries
from wqdesk.engine.samples.days import day_of
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples

ONE_DAY = dt.timedelta(1)


@frozen
class Span:
    """Whole years that end on the last day of a month."""

    last_day: dt.date
    years: int = 1

    @classmethod
    def of_year(cls, year: int) -> "Span":
        return cls(dt.date(year, 12, 31))

    @property
    def first_day(self) -> dt.date:
        next_month = np.datetime64(self.last_day, "M") + 1
        return dt.date.fromisoformat(f"{next_month - 12 * self.years}-01")

    @property
    def previous(self) -> "Span":
        """Returns the span of the same length that comes just before."""
        return Span(self.first_day - ONE_DAY, self.years)

    @property
    def as_filter(self) -> SampleFilter:
        return SampleFilter(first_day=self.first_day, last_day=self.last_day)

    def holds(self, samples: Samples) -> Bools:
        return self.as_filter.keeps_dates(samples.dates)


def latest_day(samples: Samples, among: Bools) -> dt.date | None:
    """Returns the day on which "the last 12 months" and the like end: the latest whose date has no open query."""
    dated = among & ~np.isnat(samples.dates)
    believed = dated.copy()
    for query in table_queries(samples):
        if query.proposal.change is Change.DATE:
            believed[query.rows] = False
    dates = samples.dates[believed if believed.any() else dated]
    return day_of(dates.max()) if len(dates) else None


def latest_span(samples: Samples, among: Bools, years: int = 1) -> Span | None:
    """Returns the years that end with the month of the latest of these samples, or None if none has a date."""
    day = latest_day(samples, among)
    return Span(pd.Period(day, "M").end_time.date(), years) if day else None

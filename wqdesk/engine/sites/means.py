"""Each site's mean of the measured results over a span of days."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.series import day_keys, results_of
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.quality.queries import Change
from wqdesk.engine.quality.review import table_queries
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, Column
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples

ONE_DAY = dt.timedelta(1)


@dataclass(frozen=True)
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
    return dates.max().astype("datetime64[D]").item() if len(dates) else None


def latest_span(samples: Samples, among: Bools, years: int = 1) -> Span | None:
    """Returns the years that end with the month of the latest of these samples, or None if none has a date."""
    day = latest_day(samples, among)
    return Span(pd.Period(day, "M").end_time.date(), years) if day else None


def daily_means(samples: Samples, rows: Ints, values: Floats) -> pd.Series:
    """Returns the mean of each site and day. `values` are those of `rows`. An undated sample is a day by itself."""
    frame = pd.DataFrame({"site": samples.site_codes[rows], "day": day_keys(samples.days[rows]), "value": values})
    return frame.groupby(["site", "day"])["value"].mean()


def site_means(samples: Samples, column: Column, among: Bools, factors: Floats | None = None) -> pd.DataFrame:
    """Returns `mean`, `sign` and `results` for each site code, with each day's results averaged first.

    A non-detect counts as half its limit. Where nothing was detected, half would claim a cleanness that was never
    measured, so the mean is "less than" that of the limits. With a result above the range it is "more than".
    `factors` turn each sample's concentration into a load.
    """
    rows = np.flatnonzero(among & column.has_value)
    sites = samples.site_codes[rows]
    qualifiers = column.qualifiers[rows]
    site_count = len(samples.site_names)
    results = np.bincount(sites, minlength=site_count)
    none_detected = (np.bincount(sites, qualifiers == BELOW, site_count) == results) & (results > 0)
    any_above = np.bincount(sites, qualifiers == ABOVE, site_count) > 0
    at_limits = Variable.of(column, nondetect_factor=1.0).numbers(column)[rows]
    values = np.where(none_detected[sites], at_limits, results_of(column)[rows])
    values = values if factors is None else values * factors[rows]
    means = daily_means(samples, rows, values).groupby("site").mean().reindex(range(site_count))
    signs = np.select([none_detected, any_above], [BELOW, ABOVE], EXACT).astype(np.int8)
    return pd.DataFrame({"mean": means, "sign": signs, "results": results})

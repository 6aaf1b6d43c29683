"""Whether a limited test is sampled as it should be: by the permit's frequency, or else by the lab's own routine."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from wqdesk.engine.compliance.forecast import Forecast
from wqdesk.engine.compliance.frames import site_day_keys
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.periods import sampling_bounds
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.samples.days import date_of, day_number
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import DAYS_TO_TYPE_IN
from wqdesk.engine.samples.schedule_routines import Routines, learn_routines

# A lab may close for this many days beyond its usual weekend.
HOLIDAY_DAYS = 4
# With a single result there is no routine to go by, so the next is expected within this many days.
UNKNOWN_GAP_DAYS = 35
# Among several sites, one is sampled regularly if it has this many results, the latest within this many days.
FEWEST_REGULAR_RESULTS = 4
RETIRED_AFTER_DAYS = 400


@dataclass(frozen=True, eq=False, slots=True)
class SampleCount:
    """The samples of one test at one site, in a day, week, month, quarter or year, against those that are required."""

    series: AnalyteSeries
    site_code: int
    start: dt.date
    end: dt.date
    required: int
    results: int
    pending: int
    """Samples that were taken, or probably were, and have no result yet."""
    missed: int
    """Samples that can no longer be made up."""

    @property
    def still_needed(self) -> int:
        """Returns how many more samples must be taken before the end."""
        return max(0, self.required - self.results - self.pending - self.missed)


def regular_sites(limit: Limit, series: AnalyteSeries) -> Bools:
    """Returns the sites that owe results under a limit: its only one, or those of several that have a routine."""
    samples = series.samples
    covered = limit.covers_sites(samples.site_names)
    if covered.sum() == 1:
        return covered
    results = np.bincount(samples.site_codes[series.measured], minlength=len(covered))
    is_active = series.schedule.today - series.schedule.routines.last_results <= RETIRED_AFTER_DAYS
    return np.asarray(covered & is_active & (results >= FEWEST_REGULAR_RESULTS))


def has_stopped(limit: Limit, series: AnalyteSeries) -> Bools:
    """Returns the sites whose next result is later than one skipped sample or a holiday would explain."""
    schedule = series.schedule
    # A seasonal limit owes nothing from before its first day.
    since = np.maximum(schedule.routines.last_results, day_number(limit.first_day) if limit.first_day else -np.inf)
    waiting_days = schedule.turnaround_days + DAYS_TO_TYPE_IN if schedule.turnaround_days else 0
    return np.asarray(schedule.today - since > _longest_pause(schedule.routines) + waiting_days)


def last_sample_if_stale(samples: Samples) -> dt.date | None:
    """Returns the day of the sheet's last sample, if by the lab's own routine there should have been another."""
    days = samples.days[samples.was_sampled & (samples.days <= samples.today_number)].astype(np.int64)
    if not len(days):
        return None
    routine = learn_routines(np.zeros(len(days), np.int64), days, np.array([float(days.min())]))
    is_stale = samples.today_number - days.max() > _longest_pause(routine)[0]
    return date_of(days.max()) if is_stale else None


def _longest_pause(routines: Routines) -> Floats:
    pauses = np.fmax(2 * routines.gaps, routines.longest_gaps + HOLIDAY_DAYS)
    return np.nan_to_num(pauses, nan=UNKNOWN_GAP_DAYS)


def count_samples(limit: Limit, week: Period, forecast: Forecast, first: int, last: int) -> list[SampleCount]:
    """Returns a count for each regular site and each whole week, month or the like that touches these days."""
    assert limit.frequency
    series = forecast.series
    schedule = series.schedule
    starts, ends = map(np.unique, sampling_bounds(limit.frequency.per, week, np.arange(first, last + 1)))
    sites = np.flatnonzero(regular_sites(limit, series))
    # A stretch that began before the records, or that the limit covers only in part, cannot be counted.
    is_whole = limit.covers_days(starts) & limit.covers_days(ends) & (starts >= schedule.first_sampled[sites, None])
    places, stretches = np.nonzero(is_whole)
    sites, starts, ends = sites[places], starts[stretches], ends[stretches]

    def total(own_sites: Ints, days: Floats | Ints, weights: Floats | None = None) -> Floats:
        keys = site_day_keys(own_sites, days)
        if weights is None:
            # Several samples on one day count as one, unless the permit asks for several a day.
            keys = np.sort(keys) if (starts == ends).all() else np.unique(keys)
            sums = np.arange(len(keys) + 1.0)
        else:
            sums = np.append(0, np.cumsum(weights[np.argsort(keys)]))
            keys = np.sort(keys)
        after = keys.searchsorted(site_day_keys(sites, ends), "right")
        return np.asarray(sums[after] - sums[keys.searchsorted(site_day_keys(sites, starts))])

    codes = series.samples.site_codes
    is_in = (series.measured | series.unread) & ~np.isnan(series.days)
    results = total(codes[is_in], series.days[is_in])
    overdue = total(codes[schedule.is_overdue & ~is_in], series.days[schedule.is_overdue & ~is_in])
    pending = forecast.pending.take(forecast.pending["day"] <= schedule.today)
    pending_sites, pending_days, chances, rows = (pending[name] for name in ("site", "day", "chance", "row"))
    possible = total(pending_sites, pending_days)
    # Today's sample is not taken until it has a row.
    expected = total(pending_sites, pending_days, chances * ((rows >= 0) | (pending_days < schedule.today)))
    required = limit.frequency.count
    days_left = np.maximum(ends - schedule.today + 1, 0) * np.where(starts == ends, required, 1)
    missed = np.maximum(required - results - overdue - possible - days_left, 0)
    counts = np.rint([results, expected + overdue, missed]).astype(int).T.tolist()
    return [
        SampleCount(series, site, date_of(start), date_of(end), required, *own)
        for site, start, end, own in zip(sites.tolist(), starts.tolist(), ends.tolist(), counts, strict=True)
    ]

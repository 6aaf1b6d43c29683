"""One limit's periods in one reading of the record: which periods there are, their figures, and their statuses."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from wqdesk.engine.compliance.daily_values import DailyValues
from wqdesk.engine.compliance.forecast import ForecastOf
from wqdesk.engine.compliance.frames import Frame, Groups, site_day_keys
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_judging import DECIMALS, OUTLOOK, judge_failures, judge_means, sides
from wqdesk.engine.compliance.period_means import PeriodFigures, period_means, period_removals
from wqdesk.engine.compliance.period_status import PeriodOutlook, PeriodStatus, Reason, Status
from wqdesk.engine.compliance.periods import ROLLING_DAYS, judged_period, period_around, period_bounds, reporting_months
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.sampling import has_stopped, regular_sites
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.frozen import frozen

# A period may begin this many days before the sheet does, beyond the usual gap, and still count as whole: a weekend.
WEEKEND_DAYS = 1
# Up to this many sites are taken for a plant's outfalls, each of which owes a result in every period.
MOST_OUTFALLS = 10
_SAMPLE_COUNTS = ("results", "unread", "incubating", "planned")


@frozen
class Window:
    """The days that are judged, counted from 1970. Both are NaN for a sheet with no dates."""

    first: float
    last: float
    with_latest: bool = False
    """Each site's latest result is judged too, however old it is."""


def period_statuses(placement: Placement, window: Window, forecast_of: ForecastOf) -> list[PeriodStatus]:
    """Returns the status of each of a limit's periods that touches the window."""
    limit = placement.limit
    series = placement.own.series
    if judged_period(limit) is Period.SAMPLE or not window.first <= window.last:
        return []
    latest = series.schedule.routines.last_results if window.with_latest else np.empty(0)
    since, _ = period_around(limit, np.fmin.reduce(latest, initial=window.first))
    daily = DailyValues(placement.own, limit, since, forecast_of)
    days = _test_days(daily)
    periods = _periods(daily, days, window)
    if not periods.size:
        return []
    today = series.schedule.today
    if limit.allows_failures:
        days = _days_of_years(days, periods)
        days["excused"] = meets_alternative(placement, days["site"], days["day"], forecast_of)
        table = judge_failures(_figures(placement, daily, days), periods, limit, today, series.confidence)
    else:
        table = judge_means(_figures(placement, daily, periods), limit, today, series.confidence)
    if np.ptp(periods["site"]):
        # Of many sites, one that has only a slight chance of a sample in a period is not listed for it.
        table = table.take(~table["is_open"] | (sum(table[name] for name in _SAMPLE_COUNTS) > 0))
    statuses = _statuses(placement, forecast_of, table)
    if placement.alternative and not limit.allows_failures:
        statuses = _better_of(statuses, period_statuses(placement.alternative, window, forecast_of))
    return statuses


def meets_alternative(placement: Placement, sites: Ints, days: Ints, forecast_of: ForecastOf) -> Bools:
    """Returns on which of these days the measured removal satisfies a limit that accepts it as an alternative."""
    removal = placement.alternative
    if removal is None or not len(days):
        return np.zeros(len(days), bool)
    daily = DailyValues(removal.own, removal.limit, days.min(), forecast_of)
    table = _figures(removal, daily, Frame({"site": sites, "first": days, "last": days})).table
    return sides(table, removal.limit)[1] & ~table["is_open"]


def _figures(placement: Placement, daily: DailyValues, periods: Frame) -> PeriodFigures:
    own = period_means(daily, periods)
    if not placement.influent:
        return own
    return period_removals(own, period_means(replace(daily, term=placement.influent), periods))


def _better_of(concentrations: list[PeriodStatus], removals: list[PeriodStatus]) -> list[PeriodStatus]:
    """Gives each period of an either/or limit the better of its two statuses. An unknown removal excuses nothing."""
    by_period = {(each.site_code, each.start): each for each in removals}
    for period in concentrations:
        period.alternative = removal = by_period.get((period.site_code, period.start))
        if removal and removal.status is not Status.CANNOT_ASSESS and removal.status.rank > period.status.rank:
            period.status = removal.status
            period.reason = removal.reason
            period.chance = float(np.fmin(period.chance, removal.chance))
    return concentrations


def _test_days(daily: DailyValues) -> Frame:
    """Returns each `site` and `day` under the limit that has a result or should get one, with its `likelihood`."""
    sure = (daily.measured, daily.unread, daily.overdue)
    sites, days = (np.concatenate([each[name] for each in (*sure, daily.pending)]) for name in ("site", "day"))
    likelihoods = np.append(np.ones(sum(each.size for each in sure)), daily.pending["chance"])
    covered = daily.limit.covers_sites(daily.term.series.samples.site_names)[sites] & daily.limit.covers_days(days)
    return Frame({"site": sites[covered], "day": days[covered], "likelihood": likelihoods[covered]})


def _days_of_years(days: Frame, years: Frame) -> Frame:
    """Returns each of the test days that lie in one of `years` once, as a period of its own, with its `year`."""
    days = days.take(Groups.by(days.site_days)[1])
    year = site_day_keys(years["site"], years["last"]).searchsorted(days.site_days).clip(max=years.size - 1)
    within = (
        (years["site"][year] == days["site"])
        & (years["first"][year] <= days["day"])
        & (days["day"] <= years["last"][year])
    )
    return days.assign(year=year, first=days["day"], last=days["day"]).take(within)


def _periods(daily: DailyValues, days: Frame, window: Window) -> Frame:
    """Returns the `site`, `first` and `last` day of each period to judge, and what the routine says of it."""
    limit = daily.limit
    series = daily.term.series
    schedule = series.schedule
    period = judged_period(limit)
    owed_sites, owed_days = _days_owed(limit, series, window)
    sites = np.append(days["site"], owed_sites)
    firsts, lasts = period_bounds(limit, period, np.append(days["day"], owed_days))
    is_judged = (lasts >= window.first) & (firsts <= window.last)
    if window.with_latest:
        is_judged |= np.append(days["day"], owed_days) == schedule.routines.last_results[sites]
    if period in ROLLING_DAYS:
        is_judged &= lasts <= window.last
        # A window never reaches back before the records, where it would be the average of a sample or two.
        first_results = np.full(len(series.samples.site_names), np.inf)
        np.fmin.at(first_results, series.samples.site_codes[series.measured], series.days[series.measured])
        firsts = np.maximum(firsts, np.minimum(first_results[sites], lasts).astype(np.int64))
        lasts = period_bounds(limit, period, firsts + ROLLING_DAYS[period] - 1)[1]
    _, distinct = np.unique(site_day_keys(sites, lasts)[is_judged], return_index=True)
    sites, firsts, lasts = (each[is_judged][distinct] for each in (sites, firsts, lasts))
    sheet_start = np.fmin.reduce(schedule.first_sampled, initial=np.inf)
    return Frame(
        {
            "site": sites,
            "first": firsts,
            "last": lasts,
            "before_the_sheet": sheet_start - firsts > schedule.routines.gaps[sites] + WEEKEND_DAYS,
            "has_stopped": has_stopped(limit, series)[sites],
        }
    )


def _days_owed(limit: Limit, series: AnalyteSeries, window: Window) -> tuple[Ints, Ints]:
    """Returns every site and day of the window at the outfalls, so that a period with no result is judged too."""
    period = judged_period(limit)
    covered = limit.covers_sites(series.samples.site_names)
    sites = np.flatnonzero(regular_sites(limit, series))
    days = np.arange(int(window.first), int(window.last) + 1)
    if period is Period.DAY or period in ROLLING_DAYS or covered.sum() > MOST_OUTFALLS:
        sites = sites[:0]
    elif covered.sum() > 1:
        first, last = period_around(limit, window.last)
        sites = sites[series.schedule.routines.gaps[sites] <= last - first + 1]
    owed = limit.covers_days(days) & (days >= series.schedule.first_sampled[sites, None])
    places, columns = np.nonzero(owed)
    return sites[places], days[columns]


def _statuses(placement: Placement, forecast_of: ForecastOf, table: Frame) -> list[PeriodStatus]:
    limit = placement.limit
    firsts = table["first"]
    lasts = table["last"]
    months, month_of = np.unique(reporting_months(limit, firsts, lasts), return_inverse=True)
    month_names = np.array([None if np.isnat(each) else str(each) for each in months], object)
    counts = ["qualifier", "results", "nondetects", "incubating", "planned", "overdue"]
    if limit.allows_failures:
        counts += ["failures_allowed", "over_cap"]
    columns: dict[str, Any] = {name: table[name].astype(int) for name in counts}
    columns |= {name: table[name] for name in ("status", "reason", "chance")}
    columns |= {name: table[name].round(DECIMALS) for name in ("measured", "rest_may_average")}
    columns |= {
        "site_code": table["site"].astype(int),
        "start": firsts.astype("datetime64[D]"),
        "end": lasts.astype("datetime64[D]"),
        "month": month_names[month_of],
    }
    outlooks = [
        None if math.isnan(each[0]) else PeriodOutlook(*each)
        for each in np.transpose([table[name] for name in OUTLOOK]).tolist()
    ]
    lines = zip(*(each.tolist() for each in columns.values()), strict=True)
    statuses = [
        PeriodStatus(placement, forecast_of, outlook=outlook, **dict(zip(columns, line, strict=True)))
        for line, outlook in zip(lines, outlooks, strict=True)
    ]
    if math.isnan(limit.value):
        return [replace(each, status=Status.NO_LIMIT, reason=Reason.NONE, chance=math.nan) for each in statuses]
    return statuses

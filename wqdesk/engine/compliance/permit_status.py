"""The one judge: the whole permit against the record. Every page and report takes its verdicts from here."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from wqdesk.engine.compliance.forecast import Forecast
from wqdesk.engine.compliance.gaps import Gap, find_gaps
from wqdesk.engine.compliance.limit_columns import Unplaced
from wqdesk.engine.compliance.limits import WEEKS, Limit, Period, Quantity, inlet_sites
from wqdesk.engine.compliance.period_status import PeriodStatus, Status
from wqdesk.engine.compliance.period_tables import Window, period_statuses
from wqdesk.engine.compliance.periods import ROLLING_DAYS, judged_period, period_around, sampling_bounds
from wqdesk.engine.compliance.placement import Placement, place_limit
from wqdesk.engine.compliance.sampling import SampleCount, count_samples
from wqdesk.engine.compliance.series import CURRENT_DAYS, AnalyteSeries, has_skill, series_of
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults, is_within_cap, single_results
from wqdesk.engine.compliance.worse_reading import Judgment, queries_on, readings_to_try, worse_of
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import review
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.matching import require_settled
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class PermitStatus:
    periods: tuple[PeriodStatus, ...] = ()
    """The worst status first, then the latest, then the furthest beyond its limit."""
    breaches: tuple[SingleResult, ...] = ()
    """Results beyond a limit on single samples, the newest first."""
    singles: tuple[SiteResults, ...] = ()
    unplaced: tuple[Unplaced, ...] = ()
    sampling: tuple[SampleCount, ...] = ()
    """For the limits that state a frequency."""
    gaps: tuple[Gap, ...] = ()
    queries: tuple[Query, ...] = ()
    """The open queries on the cells that these figures rest on."""


def permit_status(
    samples: Samples,
    estimates: Sequence[Estimates],
    limits: Sequence[Limit],
    first_day: dt.date | None = None,
    last_day: dt.date | None = None,
    progress: Progress = SILENT,
    *,
    with_awaited: bool = False,
) -> PermitStatus:
    """Returns where each limit stands in the periods that touch some days.

    By default these are the last 35 days, with any older exceedance that no later result has followed.
    `with_awaited` adds the earlier periods that still have a result pending.
    """
    all_series = series_of(samples, list(filter(has_skill, estimates)))
    found = [each for limit in limits for each in place_limit(limit, all_series)]
    placements = [each for each in found if isinstance(each, Placement)]
    used = [series.candidate for placement in placements for series in placement.series]
    require_settled(samples, used)
    today = samples.today_number
    last = min(day_number(last_day), today) if last_day else today
    first = day_number(first_day) if first_day else last - CURRENT_DAYS + 1
    judge = _Judge(samples, placements, Window(first, last, with_latest=first_day is None), with_awaited)
    judgments = []
    for place, placement in enumerate(placements):
        progress.step(place / len(placements), tr("Checking the permit"))
        judgments.append(judge.by_the_worse_reading(placement))
    breaches = [result for each in judgments for result in each.beyond]
    counts = {(own.series, own.site_code, own.start, own.end): own for each in judgments for own in each.counts}
    return PermitStatus(
        periods=_worst_first([period for each in judgments for period in each.periods]),
        breaches=tuple(sorted(breaches, key=lambda each: each.day or dt.date.max, reverse=True)),
        singles=tuple(sorted((tally for each in judgments for tally in each.singles), key=_severity, reverse=True)),
        unplaced=tuple(each for each in found if isinstance(each, Unplaced)),
        sampling=tuple(counts.values()),
        gaps=tuple({gap.identity: gap for each in reversed(judgments) for gap in each.gaps}.values()),
        queries=tuple(judge.queries),
    )


class _Judge:
    """Judges one limit at a time. The limits share each test's forecast, and each other reading of the record."""

    def __init__(self, samples: Samples, placements: Sequence[Placement], window: Window, with_awaited: bool) -> None:
        self.review = review(samples)
        self.placements = placements
        self.window = window
        self.with_awaited = with_awaited
        self.queries: dict[Query, None] = {}
        self.forecast_of = cache(self._forecast)
        self._reading = cache(self.review.with_proposals)
        self._series_in = cache(AnalyteSeries.in_reading)

    def by_the_worse_reading(self, placement: Placement) -> Judgment:
        """Returns a limit's judgment as typed, with whatever the open queries' proposals would make worse."""
        judgment = self._judged(placement)
        if not self.review.queries:
            return judgment
        in_window = self._rows_used(placement, self.review.typed) | self._rows_used(placement, self.review.proposed)
        queries = queries_on(placement, self.review, in_window)
        self.queries |= dict.fromkeys(queries)
        for proposals in readings_to_try(placement, self.review, queries):
            reading = self._reading(proposals)
            other = placement.with_series({each: self._series_in(each, reading) for each in placement.series})
            judgment = worse_of(judgment, self._judged(other, like=placement), proposals, self.review.typed)
        return judgment

    def _judged(self, placement: Placement, like: Placement | None = None) -> Judgment:
        """Returns a limit's judgment in one reading. `like` is the same limit as typed, if this is another reading."""
        limit = placement.limit
        series = placement.own.series
        window = self.window
        start = min(window.first, series.schedule.oldest_pending) if self.with_awaited else window.first
        periods = period_statuses(placement, replace(window, first=start), self.forecast_of)
        singles: list[SiteResults] = []
        beyond: list[SingleResult] = []
        if limit.period is Period.SAMPLE and limit.quantity is Quantity.CONCENTRATION:
            singles, beyond = single_results(placement, self._current_rows(series), self.forecast_of)
            beyond = _with_tolerance(beyond, periods)
        periods = [
            each
            for each in periods
            if day_number(each.end) >= window.first
            or (self.with_awaited and each.incubating)
            or (window.with_latest and each.status is Status.EXCEEDED)
        ]
        # The permit gives a parameter one frequency, which holds for all its limits.
        siblings = [each.limit for each in self.placements if each.own.series is (like or placement).own.series]
        siblings = [each for each in siblings if each.site == limit.site]
        frequency = limit.frequency or next((each.frequency for each in siblings if each.frequency), None)
        week = next((each.period for each in (limit, *siblings) if each.period in WEEKS), Period.SUNDAY_WEEK)
        counts = self._counts(limit, week, series) if limit.frequency and window.first <= window.last else []
        owed = counts + (self._influent_counts(placement, like or placement, week) if counts else [])
        gaps = list(find_gaps(placement, window, periods, owed, has_frequency=frequency is not None))
        return Judgment(periods, singles, beyond, counts, gaps)

    def _influent_counts(self, placement: Placement, as_typed: Placement, week: Period) -> list[SampleCount]:
        """Counts a removal's influent samples by its frequency, unless the permit gives the influent one of its own."""
        term = placement.influent
        if not (term and as_typed.influent):
            return []
        limit = placement.limit
        names = term.series.samples.site_names
        if term.site is not None:
            limit = replace(limit, site=names[term.site])
        others = [each.limit for each in self.placements if each.own.series is as_typed.influent.series]
        if any(each.frequency and (term.site is None or each.covers_sites(names)[term.site]) for each in others):
            return []
        return self._counts(limit, week, term.series)

    def _counts(self, limit: Limit, week: Period, series: AnalyteSeries) -> list[SampleCount]:
        """Counts the samples in the window, and in the last finished quarter or year until a result has followed it."""
        assert limit.frequency
        first, last = int(self.window.first), int(self.window.last)
        present_start = int(sampling_bounds(limit.frequency.per, week, np.array([last]))[0][0])
        start = min(first, present_start - 1) if self.window.with_latest else first
        last_results = series.schedule.routines.last_results
        return [
            each
            for each in count_samples(limit, week, self.forecast_of(series), start, last)
            if day_number(each.end) >= first or not last_results[each.site_code] > day_number(each.end)
        ]

    def _current_rows(self, series: AnalyteSeries, first: float | None = None) -> Bools:
        """Returns the samples in the window. One with no date, or a date still to come, may be today's."""
        samples = series.samples
        days = samples.days
        rows = days >= (self.window.first if first is None else first)
        rows = rows & (days <= self.window.last) if self.window.last < samples.today_number else rows | np.isnan(days)
        if self.window.with_latest:
            rows |= days == series.schedule.routines.last_results[samples.site_codes]
        return rows

    def _rows_used(self, placement: Placement, reading: Samples) -> Bools:
        """Returns the samples of a reading that lie in any of a limit's periods that are judged."""
        series = placement.own.series
        first = None if np.isnan(self.window.first) else period_around(placement.limit, self.window.first)[0]
        rows = self._current_rows(series if reading is series.samples else self._series_in(series, reading), first)
        if judged_period(placement.limit) is not Period.SAMPLE and not np.isnan(self.window.last):
            end = period_around(placement.limit, self.window.last)[1]
            rows |= (reading.days > self.window.last) & (reading.days <= end)
        return rows

    def _forecast(self, series: AnalyteSeries) -> Forecast:
        last = int(self.window.last)
        limits = [each.limit for each in self.placements]
        ends = [period_around(limit, last)[1] for limit in limits]
        ends += [last + ROLLING_DAYS[limit.period] for limit in limits if limit.period in ROLLING_DAYS]
        queried = np.zeros(len(series.samples), bool)
        for query in self.review.queries:
            if query.column == series.candidate.name and (series.days[query.rows] < self.window.first).all():
                queried[query.rows] = True
        return Forecast(series, max(ends), set_aside=queried)


def month_status(
    samples: Samples,
    estimates: Sequence[Estimates],
    limits: Sequence[Limit],
    month: np.datetime64,
    progress: Progress = SILENT,
) -> PermitStatus:
    """Returns the status of what is reported in a month: a week that spans two is in one, by its limit's rule."""
    status = permit_status(samples, estimates, limits, *month_bounds(month), progress)
    return replace(status, periods=tuple(each for each in status.periods if is_reported_in(each, month)))


def earlier_periods(period: PeriodStatus, days: int) -> list[PeriodStatus]:
    """Returns one limit's periods at one site, by measurements alone, over so many days up to this one's end."""
    samples = period.series.samples
    column = period.series.column
    if not column:
        return []
    if len(samples.site_names) > 1:
        kept = samples.site_codes == period.site_code
        if period.limit.quantity is not Quantity.CONCENTRATION:
            kept |= inlet_sites(samples.site_names)[samples.site_codes]
        samples = replace(samples.take(np.flatnonzero(kept)), stated_today=samples.today)
    limit = replace(period.limit, target=period.limit.target or column.name, site=period.site, unit=period.unit or "")
    found = permit_status(samples, (), [limit], period.end - dt.timedelta(days), period.end).periods
    return sorted((each for each in found if each.end <= period.end), key=lambda each: each.end)


def month_bounds(month: np.datetime64) -> tuple[dt.date, dt.date]:
    """Returns a month's first and last day."""
    month = month.astype("datetime64[M]")
    return month.astype("datetime64[D]").item(), ((month + 1).astype("datetime64[D]") - 1).item()


def is_reported_in(period: PeriodStatus, month: np.datetime64) -> bool:
    """Returns whether a period that touches a month belongs in that month's report."""
    return period.limit.period not in WEEKS or period.month == str(month)[:7]


def _worst_first(periods: Sequence[PeriodStatus]) -> tuple[PeriodStatus, ...]:
    ranks = np.array([each.status.rank for each in periods])
    ends = np.array([each.end.toordinal() for each in periods])
    figures = [each.outlook.estimate if each.outlook else each.measured for each in periods]
    excesses = np.array([each.limit.excess(figure) for each, figure in zip(periods, figures, strict=True)])
    return tuple(periods[place] for place in np.lexsort((-excesses, -ends, ranks)).tolist())


def _severity(tally: SiteResults) -> tuple[bool, bool, bool, float]:
    worst = tally.worst
    is_breach = tally.beyond > 0 and not worst.limit.allows_failures
    excess = worst.limit.excess(worst.value) if tally.beyond or not math.isnan(worst.value) else -math.inf
    return is_breach, tally.beyond > 0, tally.unclear > 0, excess


def _with_tolerance(beyond: list[SingleResult], years: Sequence[PeriodStatus]) -> list[SingleResult]:
    kept = {(each.site_code, each.start.year) for each in years if each.measured <= (each.failures_allowed or 0)}

    def is_tolerated(result: SingleResult) -> bool:
        site = result.series.samples.site_codes[result.row]
        return bool(result.day and (site, result.day.year) in kept and is_within_cap(result))

    return [replace(each, tolerated=is_tolerated(each)) for each in beyond] if kept else beyond

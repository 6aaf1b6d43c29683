"""Gaps in the evidence for a limit: results that are missing or late, and cells that could not be counted."""

import datetime as dt
from collections.abc import Iterator, Sequence
from enum import Enum, auto

import numpy as np

from wqdesk.engine.compliance.limits import Limit, Period, inlet_sites
from wqdesk.engine.compliance.period_status import PeriodStatus, Reason
from wqdesk.engine.compliance.period_tables import Window
from wqdesk.engine.compliance.periods import judged_period, period_around
from wqdesk.engine.compliance.placement import LimitTerm, Placement
from wqdesk.engine.compliance.sampling import FEWEST_REGULAR_RESULTS, SampleCount, has_stopped, regular_sites
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.samples.days import date_of

# A site with at most this share of a limited site's samples may be that site under another name.
RARE_SITE_SHARE = 0.2


class GapKind(Enum):
    MISSED = auto()
    """A day, week or month has fewer samples than it needs."""
    OVERDUE = auto()
    """A sample was taken, and its result is late."""
    STOPPED = auto()
    """The test has had no result for longer than its routine explains, or never had one."""
    UNREAD = auto()
    UNDATED = auto()
    OTHER_SITE = auto()
    """A result beyond the limit is at a site that the limit does not name, and that may be a misspelling."""


@frozen(eq=False)
class Gap:
    kind: GapKind
    limit: Limit
    series: AnalyteSeries
    site_code: int
    start: dt.date | None
    """The first day of the period, the sample's day, or the day of the last result before the test stopped."""
    end: dt.date | None = None
    count: int = 1
    required: int = 0
    """The samples that the permit's frequency asks for, or 0 if it states none."""
    rows: tuple[int, ...] = ()
    queries: tuple[Query, ...] = ()
    """If there are any, it is a gap only if their proposals are right."""

    @property
    def site(self) -> str:
        return self.series.samples.site_names[self.site_code]

    @property
    def identity(self) -> tuple[object, ...]:
        """Returns what is the same for the gap under every limit on its test, and in every reading."""
        return self.kind.name, self.series.candidate.name, self.site, self.start, self.end, self.rows


def find_gaps(
    placement: Placement,
    window: Window,
    periods: Sequence[PeriodStatus],
    counts: Sequence[SampleCount],
    *,
    has_frequency: bool,
) -> Iterator[Gap]:
    """Yields the gaps in one limit's evidence, given its periods and its counts of samples."""
    limit = placement.limit
    series = placement.own.series
    for count in counts:
        if count.missed:
            shortfall = count.start, count.end, count.missed, count.required
            yield Gap(GapKind.MISSED, limit, count.series, count.site_code, *shortfall)
    for period in () if has_frequency else periods:
        if period.reason is Reason.NO_RESULTS and _is_a_missed_period(period):
            yield Gap(GapKind.MISSED, limit, series, period.site_code, period.start, period.end)
    for term in filter(None, (placement.own, placement.influent)):
        yield from _sample_gaps(limit, term, window)
    if window.last == series.schedule.today and limit.covers_days(np.array([window.last]))[0]:
        yield from _stopped_sites(limit, series, has_frequency)


def _is_a_missed_period(period: PeriodStatus) -> bool:
    schedule = period.series.schedule
    is_in_the_sheet = period.start >= date_of(schedule.first_sampled[period.site_code])
    return is_in_the_sheet and not period.overdue and period.end < date_of(schedule.today)


def _stopped_sites(limit: Limit, series: AnalyteSeries, has_frequency: bool) -> Iterator[Gap]:
    last_results = series.schedule.routines.last_results
    covered = limit.covers_sites(series.samples.site_names)
    if np.isnan(last_results[covered]).all():
        yield Gap(GapKind.STOPPED, limit, series, int(covered.argmax()), None)
        return
    owing = regular_sites(limit, series)
    if has_frequency and owing.any():
        return
    # With no regular site, the one that was tested last speaks for the limit.
    if not owing.any():
        owing = covered & (last_results == np.nanmax(last_results[covered]))
    for site in np.flatnonzero(owing & has_stopped(limit, series)).tolist():
        yield Gap(GapKind.STOPPED, limit, series, site, date_of(last_results[site]))


def _sample_gaps(limit: Limit, term: LimitTerm, window: Window) -> Iterator[Gap]:
    series = term.series
    samples = series.samples
    is_dated = ~np.isnan(samples.days)
    first = window.first if np.isnan(window.first) else period_around(limit, window.first)[0]
    days = _days_or_nearest(samples.days)
    in_window = ~((days < first) | (days > window.last)) & limit.covers_days(samples.days)
    at_site = limit.covers_sites(samples.site_names)[samples.site_codes]
    if term.site is not None:
        at_site = samples.site_codes == term.site
    may_be_pending = samples.was_sampled & (days >= series.schedule.oldest_pending) & series.heading.is_slow
    found = {
        GapKind.UNREAD: series.unread & at_site,
        GapKind.OVERDUE: series.schedule.is_overdue & ~series.unread & at_site,
        GapKind.UNDATED: (series.measured | may_be_pending)
        & ~is_dated
        & at_site
        & (judged_period(limit) is not Period.SAMPLE),
        GapKind.OTHER_SITE: _strays(limit, term) if limit.site and term.site is None else False,
    }
    for kind, rows in found.items():
        for row in np.flatnonzero(rows & in_window).tolist():
            day = date_of(samples.days[row]) if is_dated[row] else None
            yield Gap(kind, limit, series, int(samples.site_codes[row]), day, day, rows=(row,))


def _days_or_nearest(days: Floats) -> Floats:
    """Returns each row's day. One with no date takes the later of its dated neighbors' in the sheet."""
    dated = np.flatnonzero(~np.isnan(days))
    undated = np.flatnonzero(np.isnan(days))
    if not (len(dated) and len(undated)):
        return days
    after = dated.searchsorted(undated)
    filled = days.copy()
    filled[undated] = days[dated[np.clip([after - 1, after], 0, len(dated) - 1)]].max(axis=0)
    return filled


def _strays(limit: Limit, term: LimitTerm) -> Bools:
    """Returns the failing results at rare sites that have no routine, or stand in for the limit's own site."""
    series = term.series
    samples = series.samples
    own = limit.covers_sites(samples.site_names)
    counts = np.bincount(samples.site_codes[samples.was_sampled], minlength=len(own))
    is_rare = ~own & ~inlet_sites(samples.site_names) & (counts <= RARE_SITE_SHARE * counts[own].max())
    own_days = samples.days[own[samples.site_codes] & series.measured]
    may_be_own = ~np.isin(samples.days, own_days) | (counts < FEWEST_REGULAR_RESULTS)[samples.site_codes]
    strays = is_rare[samples.site_codes] & series.measured & may_be_own
    if term.flow or not strays.any():
        return np.asarray(strays)
    return np.asarray(strays & ~limit.judge(series.stated * term.factor + term.offset, series.qualifiers)[1])

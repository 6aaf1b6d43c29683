"""The findings that come from the permit's status: exceedances, risks, gaps, and queries that decide a status."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wqdesk.engine.briefing.alert import NEWS_DAYS, AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.period_status import REAL_RISK, PeriodStatus, Reason, Status
from wqdesk.engine.compliance.permit_status import PermitStatus
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.samples.days import day_number


def permit_findings(lab: Lab, status: PermitStatus) -> Iterator[Finding]:
    """Yields a finding for each thing in the permit's status that stands in the way of an all-clear."""
    yield from filter(None, map(_result_finding, status.breaches))
    explained = {(gap.series.candidate.name, gap.site) for gap in status.gaps}
    for period in status.periods:
        is_explained = (period.series.candidate.name, period.site) in explained
        finding = _period_finding(period, is_explained)
        if finding:
            yield finding
        # An alert on the period carries its queries already.
        if period.corrected and period.corrected.changes_status and not (finding and finding.level >= Level.ATTENTION):
            yield from (query_finding(lab, query) for query in period.corrected.queries)
    for tally in status.singles:
        yield from _tally_findings(tally)
    for gap in status.gaps:
        if gap.queries:
            yield from (query_finding(lab, query) for query in gap.queries)
        else:
            yield _gap_finding(gap)
    for unplaced in status.unplaced:
        if unplaced.limit.is_in_force(lab.day):
            yield Finding(
                AlertKind.CANNOT_ASSESS,
                Level.INCOMPLETE,
                unplaced,
                (unplaced.limit.target, *_limit_identity(unplaced.limit)),
                group=unplaced.obstacle,
                once_acknowledged=Level.INCOMPLETE,
            )


def query_finding(lab: Lab, query: Query) -> Finding:
    """Returns the finding for a query whose answer could change a status. Only an answer settles it."""
    return Finding(
        AlertKind.SUSPECT_DATA,
        Level.ATTENTION,
        query,
        (query.key,),
        date=lab.newest_day(query.rows),
        column=query.column,
        group=query.key,
        once_acknowledged=Level.ATTENTION,
    )


def _limit_identity(limit: Limit) -> tuple[object, ...]:
    return limit.quantity, limit.period, float(limit.value)


def _is_news(series: AnalyteSeries, day: dt.date | None) -> bool:
    """Returns whether what became known of a day's sample, once its result was due, is still news."""
    return day is None or day_number(day) > series.schedule.oldest_pending - NEWS_DAYS


def _result_finding(result: SingleResult) -> Finding | None:
    if result.tolerated and not _is_news(result.series, result.day):
        return None
    return Finding(
        kind=AlertKind.AT_RISK if result.tolerated else AlertKind.MEASURED_BREACH,
        level=Level.ATTENTION if result.tolerated else Level.EXCEEDED,
        fact=result,
        identity=(*_limit_identity(result.limit), result.day, f"{result.value:.6g}"),
        date=result.day,
        column=result.series.candidate.name,
        site=result.site,
        group=(result.limit, result.queries),
        excess=result.limit.excess(result.value),
    )


def _period_finding(period: PeriodStatus, is_explained: bool) -> Finding | None:
    """Returns a period's finding, if it needs one. `is_explained` says that its test has a gap at the same site."""
    identity: tuple[object, ...] = (*_limit_identity(period.limit), period.start)
    lasting = Level.INCOMPLETE
    match period.status:
        case Status.EXCEEDED:
            kind, level = AlertKind.MEASURED_BREACH, Level.EXCEEDED
            lasting = Level.ATTENTION
            identity += (f"{period.measured:.6g}",) if period.is_finished else ()
        case Status.LIKELY_EXCEEDED:
            kind, level = AlertKind.LIKELY_BREACH, Level.LIKELY_EXCEEDED
            lasting = level
        case Status.AT_RISK:
            kind, level = AlertKind.AT_RISK, Level.ATTENTION if period.is_a_real_risk else Level.INCOMPLETE
            lasting = level
            identity += (level.key,)
        case Status.CANNOT_ASSESS if not _needs_no_finding(period, is_explained):
            kind, level = AlertKind.CANNOT_ASSESS, Level.INCOMPLETE
            identity += (period.reason.name,)
        case _:
            return None
    return Finding(
        kind=kind,
        level=level,
        fact=period,
        identity=identity,
        date=min(period.end, period.series.samples.today or period.end),
        column=period.series.candidate.name,
        site=period.site,
        group=period.reason if kind is AlertKind.CANNOT_ASSESS else period.limit,
        excess=period.limit.excess(period.outlook.estimate if period.outlook else period.measured),
        chance=np.nan_to_num(period.chance) if kind in (AlertKind.AT_RISK, AlertKind.LIKELY_BREACH) else 0,
        once_acknowledged=Level.CLEAR if period.is_finished else lasting,
    )


def _needs_no_finding(period: PeriodStatus, is_explained: bool) -> bool:
    """Returns whether a period that cannot be assessed is old news, or is left to the findings on gaps."""
    if period.reason is Reason.BEFORE_THE_SHEET:
        return not _is_news(period.series, period.end)
    return period.reason is Reason.NO_RESULTS or (is_explained and period.reason in (Reason.UNREAD, Reason.OVERDUE))


def _tally_findings(tally: SiteResults) -> Iterator[Finding]:
    worst = tally.worst
    finding = Finding(
        kind=AlertKind.CANNOT_ASSESS,
        level=Level.INCOMPLETE,
        fact=tally,
        identity=(*_limit_identity(worst.limit), tally.last_unclear),
        date=tally.last_unclear,
        column=worst.series.candidate.name,
        site=worst.site,
        group=worst.limit,
    )
    if tally.unclear:
        yield finding
    status = tally.pending_status
    if not status.is_met:
        level = Level.ATTENTION if tally.chance >= REAL_RISK else Level.INCOMPLETE
        level = Level.LIKELY_EXCEEDED if status is Status.LIKELY_EXCEEDED else level
        yield replace(
            finding,
            kind=AlertKind.LIKELY_BREACH if status is Status.LIKELY_EXCEEDED else AlertKind.AT_RISK,
            level=level,
            identity=(*_limit_identity(worst.limit), worst.series.samples.today, level.key),
            date=worst.series.samples.today,
            chance=np.nan_to_num(tally.chance),
            once_acknowledged=level,
        )


def _gap_finding(gap: Gap) -> Finding:
    kind = AlertKind.MISSED_SAMPLE
    level = Level.ATTENTION
    lasting = Level.CLEAR
    match gap.kind:
        case GapKind.MISSED if not gap.required and not _is_news(gap.series, gap.end):
            level = Level.INCOMPLETE
        case GapKind.STOPPED:
            level = Level.ATTENTION if gap.start else Level.INCOMPLETE
            # One of several sites may have closed for good. A limit's only site owes its results whatever is said.
            is_one_of_several = gap.limit.covers_sites(gap.series.samples.site_names).sum() > 1 and gap.start
            lasting = Level.CLEAR if is_one_of_several else Level.INCOMPLETE
        case GapKind.OVERDUE:
            kind = AlertKind.OVERDUE_RESULT
            lasting = Level.INCOMPLETE
        case GapKind.UNREAD | GapKind.UNDATED:
            kind = AlertKind.SUSPECT_DATA
            lasting = Level.INCOMPLETE
        case GapKind.OTHER_SITE:
            kind = AlertKind.SUSPECT_DATA
    return Finding(
        kind=kind,
        level=level,
        fact=gap,
        identity=(gap.kind.name, gap.start, gap.count),
        date=gap.end or gap.start,
        column=gap.series.candidate.name,
        site=gap.site,
        group=gap.kind,
        once_acknowledged=lasting,
    )

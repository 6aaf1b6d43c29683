"""From findings to alerts: each thing is told once, like findings are told together, and the worst comes first."""

import datetime as dt
from collections.abc import Mapping, Sequence

from wqdesk.engine.briefing.alert import Alert, AlertKind, Finding
from wqdesk.engine.briefing.estimate_findings import FarResult, FlaggedEstimate, SuddenLoad
from wqdesk.engine.briefing.record_findings import StaleRecord
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.single_results import SingleResult
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.queries import Query

_KIND_ORDER = {kind: place for place, kind in enumerate(AlertKind)}


def group_findings(findings: Sequence[Finding], acknowledged: Mapping[str, JournalEntry]) -> tuple[Alert, ...]:
    """Returns the alerts: the highest level first, then by kind, then the likeliest, the newest, the furthest out."""
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for each in sorted(_without_repeats(findings), key=_urgency, reverse=True):
        subject = each.kind, each.level, each.column, each.site, type(each.fact), each.group
        groups.setdefault((*subject, bool(acknowledged) and each.key in acknowledged), []).append(each)
    alerts = [Alert(tuple(group), acknowledged[group[0].key] if key[-1] else None) for key, group in groups.items()]
    return tuple(sorted(alerts, key=lambda each: (-each.level, not each.is_about_the_record, _KIND_ORDER[each.kind])))


def _urgency(finding: Finding) -> tuple[float, int, float]:
    return finding.chance, (finding.date or dt.date.max).toordinal(), finding.excess


def _without_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings without those that another one already tells or explains."""
    last_sample = next((each.fact.last_sample for each in findings if isinstance(each.fact, StaleRecord)), None)
    exceeded = {(each.column, each.site, each.date) for each in findings if each.kind is AlertKind.MEASURED_BREACH}
    periods = {
        (each.level, each.column, each.site, each.group) for each in findings if isinstance(each.fact, PeriodStatus)
    }
    proposed = {
        (each.column, each.fact.row)
        for each in findings
        if isinstance(each.fact, SingleResult) and each.fact.is_proposed
    }
    gaps = [each for each in findings if isinstance(each.fact, Gap)]
    stopped = {(each.column, each.site) for each in gaps if each.fact.kind is GapKind.STOPPED}
    unread = {(each.column, each.fact.rows[0]) for each in gaps if each.fact.kind is GapKind.UNREAD}

    def is_a_repeat(finding: Finding) -> bool:
        match finding.fact:
            case FarResult() | SuddenLoad():
                return (finding.column, finding.site, finding.date) in exceeded
            case FlaggedEstimate():
                return (finding.level, finding.column, finding.site, finding.group) in periods
            case Query(rows=rows):
                return all((finding.column, row) in unread for row in rows.tolist())
            case Gap(kind=GapKind.OTHER_SITE | GapKind.UNREAD, rows=rows):
                return (finding.column, rows[0]) in proposed
            # A workbook that nobody has updated is one alert, and not one for each test and each week.
            case Gap(kind=GapKind.MISSED, end=end):
                return bool(last_sample and end and end > last_sample)
            case Gap(kind=GapKind.STOPPED):
                return last_sample is not None
            case Gap(kind=GapKind.OVERDUE):
                return last_sample is not None or (finding.column, finding.site) in stopped
        return False

    # Several limits may rest on one query.
    distinct = {(each.kind, each.column, each.site, each.identity): each for each in reversed(findings)}
    return [each for each in reversed(distinct.values()) if not is_a_repeat(each)]

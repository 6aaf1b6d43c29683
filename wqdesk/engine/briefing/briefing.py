"""The day's briefing. The Today page, `wqdesk today`, Python and the daily report all show this one object."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wqdesk.engine.bench.bottle_batch import Batch, needs_bottles, plan_batch
from wqdesk.engine.briefing import estimate_findings as estimated
from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledged
from wqdesk.engine.briefing.alert import Alert, AlertKind, Finding, Level
from wqdesk.engine.briefing.bod_cod_ratio import ratio_findings
from wqdesk.engine.briefing.journal_findings import journal_findings
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.permit_findings import permit_findings
from wqdesk.engine.briefing.record_findings import StaleRecord, record_findings
from wqdesk.engine.briefing.results_back import ResultBack, drift_findings, logged_tracks, results_back
from wqdesk.engine.briefing.standings import Standing, standings
from wqdesk.engine.briefing.tasks import Task, days_tasks
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.permit_status import PermitStatus, permit_status
from wqdesk.engine.compliance.single_results import SingleResult
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import review
from wqdesk.engine.samples.columns import Role

_KIND_ORDER = {kind: place for place, kind in enumerate(AlertKind)}


@dataclass(frozen=True, eq=False)
class Briefing:
    lab: Lab
    status: PermitStatus
    every_alert: tuple[Alert, ...]
    """The worst first, with those that are acknowledged and those that only withhold the all-clear."""
    tasks: tuple[Task, ...]
    queries: tuple[Query, ...]
    """The open queries that touch a current period or a pending estimate."""
    results_back: tuple[ResultBack, ...]
    bottles: Batch | None
    """None if the sheet has no BOD."""

    @property
    def level(self) -> Level:
        """Returns the day's answer. Whatever lacks evidence is a finding, so it is clear only with evidence."""
        return max((alert.level for alert in self.every_alert), default=Level.CLEAR)

    @cached_property
    def alerts(self) -> tuple[Alert, ...]:
        """Returns what calls for action and is not yet acknowledged. A quiet day has none."""
        unseen = [alert for alert in self.every_alert if not alert.acknowledgment]
        # A test that is likely to exceed a limit has everyone's attention. Its lesser risks show among the limits.
        urgent = {(alert.column, alert.site) for alert in unseen if alert.kind is AlertKind.LIKELY_BREACH}
        return tuple(
            alert
            for alert in unseen
            if (alert.level >= Level.ATTENTION or isinstance(alert.first.fact, StaleRecord))
            and not (alert.kind is AlertKind.AT_RISK and (alert.column, alert.site) in urgent)
        )

    @cached_property
    def reservations(self) -> tuple[Alert, ...]:
        """Returns what withholds the all-clear without calling for action."""
        unseen = (alert for alert in self.every_alert if not alert.acknowledgment)
        return tuple(alert for alert in unseen if alert.level is Level.INCOMPLETE and alert not in self.alerts)

    @property
    def acknowledged(self) -> tuple[Alert, ...]:
        return tuple(alert for alert in self.every_alert if alert.acknowledgment)

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self.lab, self.status, self.every_alert)

    @property
    def last_sample_if_stale(self) -> dt.date | None:
        """Returns the day of the last sample, if the record is too old to speak for the day."""
        return _last_sample_if_stale(finding for alert in self.every_alert for finding in alert.findings)


def daily_briefing(lab: Lab, progress: Progress = SILENT, earlier: Briefing | None = None) -> Briefing:
    """Returns the level, the alerts and the tasks for the lab's day.

    The permit's status, which is most of the work, is taken from an `earlier` briefing if it rests on the same facts.
    """
    facts = lab.samples, lab.estimates, lab.limits
    if earlier and (earlier.lab.samples, earlier.lab.estimates, earlier.lab.limits) == facts:
        status = earlier.status
    else:
        status = permit_status(*facts, progress=Stage(progress, 0, 0.7))
    tracks = logged_tracks(lab, Quiet(progress))
    findings = [*record_findings(lab), *permit_findings(lab, status), *journal_findings(lab), *drift_findings(tracks)]
    findings += [*estimated.shock_findings(lab), *estimated.model_findings(lab)]
    for assessed in lab.assessed:
        progress.check()
        findings += estimated.estimate_findings(lab, assessed)
        findings += estimated.far_result_findings(lab, assessed)
        findings += ratio_findings(lab, assessed.assessment.estimates)
    last_sample = _last_sample_if_stale(findings)
    findings = [each for each in findings if not (last_sample and _follows_from_staleness(each, last_sample))]
    seen = acknowledged(lab.entries(ACKNOWLEDGMENT))
    tests = [column.heading for column in lab.samples.results]
    has_bod = any(map(needs_bottles, [*tests, *(each.model.schema.target.heading for each in lab.estimates)]))
    bottles = plan_batch(lab.samples, lab.assessed, lab.bench, progress=Quiet(progress)) if has_bod else None
    queries = _current_queries(lab, status)
    return Briefing(
        lab=lab,
        status=status,
        every_alert=_alerts(_each_once(findings), seen),
        tasks=tuple(days_tasks(lab, status, bottles, queries, seen, stale=last_sample is not None)),
        queries=queries,
        results_back=tuple(results_back(lab, tracks)),
        bottles=bottles,
    )


def _last_sample_if_stale(findings: Iterable[Finding]) -> dt.date | None:
    return next((each.fact.last_sample for each in findings if isinstance(each.fact, StaleRecord)), None)


def _follows_from_staleness(finding: Finding, last_sample: dt.date) -> bool:
    """A workbook that nobody has updated is one alert, and not one for each test and each week."""
    if _is_gap(finding, GapKind.MISSED):
        return bool(finding.fact.end > last_sample)
    return _is_gap(finding, GapKind.STOPPED) or _is_gap(finding, GapKind.OVERDUE)


def _each_once(findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings without those that only repeat a worse one."""
    exceeded = {(each.column, each.site, each.date) for each in findings if each.kind is AlertKind.MEASURED_BREACH}
    stopped = {(each.column, each.site) for each in findings if _is_gap(each, GapKind.STOPPED)}
    proposed_rows = {
        (each.column, each.fact.row)
        for each in findings
        if isinstance(each.fact, SingleResult) and each.fact.is_proposed
    }
    unread = {(each.column, each.fact.rows[0]) for each in findings if _is_gap(each, GapKind.UNREAD)}

    def is_a_repeat(finding: Finding) -> bool:
        if isinstance(finding.fact, estimated.FarResult | estimated.SuddenLoad):
            return (finding.column, finding.site, finding.date) in exceeded
        if isinstance(finding.fact, Query):
            return all((finding.column, row) in unread for row in finding.fact.rows.tolist())
        if _is_gap(finding, GapKind.OTHER_SITE) or _is_gap(finding, GapKind.UNREAD):
            return (finding.column, finding.fact.rows[0]) in proposed_rows
        return _is_gap(finding, GapKind.OVERDUE) and (finding.column, finding.site) in stopped

    # Several limits may rest on one query.
    distinct = {(each.key, each.group): each for each in reversed(findings)}
    return [each for each in reversed(distinct.values()) if not is_a_repeat(each)]


def _is_gap(finding: Finding, kind: GapKind) -> bool:
    return isinstance(finding.fact, Gap) and finding.fact.kind is kind


def _alerts(findings: Sequence[Finding], seen: Mapping[str, JournalEntry]) -> tuple[Alert, ...]:
    """Returns the findings in groups: the highest level first, then by kind, then the newest, then the furthest out."""

    def newness(finding: Finding) -> tuple[int, float]:
        return (finding.date or dt.date.max).toordinal(), finding.excess

    groups: dict[tuple[object, ...], list[Finding]] = {}
    for each in sorted(findings, key=newness, reverse=True):
        groups.setdefault((each.kind, each.level, each.column, each.site, each.group, each.key in seen), []).append(
            each
        )
    alerts = [Alert(tuple(group), seen.get(group[0].key)) for group in groups.values()]
    return tuple(sorted(alerts, key=lambda each: (-each.level, not _is_about_the_record(each), _KIND_ORDER[each.kind])))


def _is_about_the_record(alert: Alert) -> bool:
    return alert.column is None and alert.level is Level.INCOMPLETE


def _current_queries(lab: Lab, status: PermitStatus) -> tuple[Query, ...]:
    samples = lab.samples
    labels = {column.name for column in samples.columns if column.role in (Role.DATE, Role.SITE)}
    current = dict.fromkeys(status.queries)
    for assessed in lab.assessed:
        inputs = labels | {column.name for column in assessed.assessment.estimates.inputs}
        rows = estimated.open_samples(lab, assessed)
        on_inputs = (query for query in review(samples).queries if query.column in inputs)
        current |= dict.fromkeys(query for query in on_inputs if np.isin(query.rows, rows).any())
    return tuple(sorted(current, key=lambda query: lab.ages[list(query.rows)].min()))

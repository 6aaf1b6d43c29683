"""The day's briefing. The Today page, `wqdesk today`, Python and the daily report all show this one object."""

import datetime as dt
from functools import cached_property

import numpy as np

from wqdesk.engine.bench.bottle_batch import needs_bottles, plan_batch
from wqdesk.engine.briefing import estimate_findings as estimated
from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledged
from wqdesk.engine.briefing.alert import Alert, AlertKind, Level
from wqdesk.engine.briefing.bod_cod_ratio import ratio_findings
from wqdesk.engine.briefing.grouping import group_findings
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.permit_findings import permit_findings
from wqdesk.engine.briefing.record_findings import StaleRecord, journal_findings, record_findings
from wqdesk.engine.briefing.results_back import ResultBack, drift_findings, logged_tracks, results_back
from wqdesk.engine.briefing.standings import Standing, standings
from wqdesk.engine.briefing.tasks import Task, days_tasks
from wqdesk.engine.briefing.unjudged import late_start, unjudged_columns
from wqdesk.engine.compliance.permit_status import PermitStatus, permit_status
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import review


@frozen(eq=False)
class Briefing:
    lab: Lab
    status: PermitStatus
    every_alert: tuple[Alert, ...]
    """The worst first, with those that are acknowledged and those that only withhold the all-clear."""
    tasks: tuple[Task, ...]
    queries: tuple[Query, ...]
    """The open queries that touch a current period or a pending estimate."""
    results_back: tuple[ResultBack, ...]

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
        return tuple(
            alert
            for alert in unseen
            if alert.level is Level.INCOMPLETE and not isinstance(alert.first.fact, StaleRecord)
        )

    @property
    def acknowledged(self) -> tuple[Alert, ...]:
        return tuple(alert for alert in self.every_alert if alert.acknowledgment)

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self.lab, self.status, self.every_alert)

    @property
    def last_sample_if_stale(self) -> dt.date | None:
        """Returns the day of the last sample, if the record is too old to speak for the day."""
        facts = (alert.first.fact for alert in self.every_alert)
        return next((fact.last_sample for fact in facts if isinstance(fact, StaleRecord)), None)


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
    findings += [*unjudged_columns(lab), *late_start(lab)]
    for assessed in lab.assessed:
        progress.check()
        findings += estimated.estimate_findings(lab, assessed)
        findings += estimated.far_result_findings(lab, assessed)
        findings += ratio_findings(lab, assessed.assessment.estimates)
    seen = acknowledged(lab.entries(ACKNOWLEDGMENT))
    tests = [column.heading for column in lab.samples.results]
    has_bod = any(map(needs_bottles, [*tests, *(each.model.schema.target.heading for each in lab.estimates)]))
    bottles = (
        plan_batch(lab.samples, lab.assessed, lab.bench, progress=Quiet(progress))
        if has_bod and lab.sets_bottles
        else None
    )
    is_stale = any(isinstance(each.fact, StaleRecord) for each in findings)
    queries = _current_queries(lab, status)
    return Briefing(
        lab=lab,
        status=status,
        every_alert=group_findings(findings, seen),
        tasks=tuple(days_tasks(lab, status, bottles, queries, seen, stale=is_stale)),
        queries=queries,
        results_back=tuple(results_back(lab, tracks)),
    )


def _current_queries(lab: Lab, status: PermitStatus) -> tuple[Query, ...]:
    current = dict.fromkeys(status.queries)
    for assessed in lab.assessed:
        rows = estimated.open_samples(lab, assessed)
        on_inputs = review(lab.samples).bearing_on({each.name for each in assessed.assessment.estimates.inputs})
        current |= dict.fromkeys(query for query in on_inputs if np.isin(query.rows, rows).any())
    return tuple(sorted(current, key=lambda query: lab.ages[query.rows].min()))

"""The findings that come from the newest samples: estimates near a limit, sudden loads, and models in doubt."""

from collections.abc import Iterator

import numpy as np

from wqdesk.engine.briefing.alert import NEWS_DAYS, AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_status import REAL_RISK, Status
from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.shocks import Shock, can_shock, find_shocks, has_doubled
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.days import day_of

# The notices of a fault that spoils today's estimates.
FAULT_CODES = ("input_step", "stale")
_STATUSES = {
    Tone.ALARM: Status.LIKELY_EXCEEDED,
    Tone.CONCERN: Status.LIKELY_EXCEEDED,
    Tone.WATCH: Status.AT_RISK,
    Tone.MUTED: Status.CANNOT_ASSESS,
}


@frozen(eq=False)
class FlaggedEstimate:
    """A sample with no result, whose estimate does not clear its limit."""

    assessment: Assessment
    row: int

    @property
    def limit(self) -> Limit:
        return self.assessment.limits[self.assessment.limit_of[self.row]]

    @property
    def status(self) -> Status:
        return _STATUSES[Tone(self.assessment.tones[self.row])]


@frozen(eq=False)
class FarResult:
    """A result that lies far outside its estimate's interval."""

    estimates: Estimates
    row: int


@frozen(eq=False)
class SuddenLoad:
    shock: Shock
    alongside: tuple[Column, ...]
    """The other tests that rose in the same sample, and so bear it out."""


def open_samples(lab: Lab, assessed: AssessedRows) -> Ints:
    """Returns the samples that only their estimate speaks for: those pending, and the last days' with no test."""
    assessment, rows = assessed
    estimates = assessment.estimates
    is_open = estimates.schedule.is_pending | (estimates.unmeasured & (lab.ages < NEWS_DAYS))
    return rows[(is_open & lab.samples.was_sampled)[rows]]


def estimate_findings(lab: Lab, assessed: AssessedRows) -> Iterator[Finding]:
    """Yields a finding for each open sample that its estimate does not clear of a limit on single samples."""
    assessment = assessed.assessment
    estimates = assessment.estimates
    is_pending = estimates.schedule.is_pending
    rows = open_samples(lab, assessed)
    for row in rows[np.isin(assessment.tones[rows], list(_STATUSES))].tolist():
        flagged = FlaggedEstimate(assessment, row)
        is_a_real_risk = assessment.chances[row] >= REAL_RISK
        # A pending sample's daily limit is one of the permit's periods. A day with no test owes no evidence.
        if flagged.limit.period is Period.DAY if is_pending[row] else not is_a_real_risk:
            continue
        kind = AlertKind.CANNOT_ASSESS if flagged.status is Status.CANNOT_ASSESS else AlertKind.AT_RISK
        level = Level.ATTENTION if is_a_real_risk else Level.INCOMPLETE
        if flagged.status is Status.LIKELY_EXCEEDED:
            kind, level = AlertKind.LIKELY_BREACH, Level.LIKELY_EXCEEDED
        day = day_of(lab.samples.dates[row])
        yield Finding(
            kind=kind,
            level=level,
            fact=flagged,
            identity=("estimate", float(flagged.limit.value), day, level.key),
            date=day,
            column=estimates.target_name,
            site=lab.samples.sites[row],
            group=flagged.limit,
            excess=np.nan_to_num(flagged.limit.excess(np.nan_to_num(estimates.estimate[row]))),
            chance=np.nan_to_num(assessment.chances[row]),
            once_acknowledged=level,
        )


def far_result_findings(lab: Lab, assessed: AssessedRows) -> Iterator[Finding]:
    """Yields a finding for each new result that lies far outside its interval."""
    assessment, rows = assessed
    estimates = assessment.estimates
    is_new = lab.ages < estimates.schedule.today - estimates.schedule.oldest_pending + NEWS_DAYS
    for row in rows[(estimates.far_off & is_new)[rows]].tolist():
        day = day_of(lab.samples.dates[row])
        yield Finding(
            kind=AlertKind.SUSPECT_DATA,
            level=Level.ATTENTION,
            fact=FarResult(estimates, row),
            identity=("far", day),
            date=day,
            column=estimates.target_name,
            site=lab.samples.sites[row],
            group=FarResult,
        )


def shock_findings(lab: Lab) -> Iterator[Finding]:
    """Yields a finding for each recent sample with a sudden load."""
    samples = lab.samples
    by_sample: dict[int, list[Shock]] = {}
    for shock in find_shocks(samples):
        # With no dates, only the sheet's last rows can be today's.
        age = len(samples) - 1 - shock.row if np.isnan(samples.days[shock.row]) else lab.ages[shock.row]
        if age < NEWS_DAYS:
            by_sample.setdefault(shock.row, []).append(shock)
    for row, shocks in by_sample.items():
        # The organic load at the inlet leads, since the other jumps follow from it.
        shock = max(shocks, key=lambda one: (one.column.heading.facts.organic, one.column.heading.stream == "influent"))
        jumped = {each.column.name for each in shocks}
        alongside = tuple(
            column
            for column in samples.results
            if column.name != shock.column.name
            and (column.name in jumped or (can_shock(column.heading) and has_doubled(samples, column, row)))
        )
        day = day_of(samples.dates[row])
        yield Finding(
            kind=AlertKind.SHOCK,
            level=Level.ATTENTION,
            fact=SuddenLoad(shock, alongside),
            identity=(day or row,),
            date=day,
            column=shock.column.name,
            site=samples.sites[row],
            excess=shock.value / shock.usual - 1,
        )


def model_findings(lab: Lab) -> Iterator[Finding]:
    """Yields a finding for each model that cannot be used on the sheet, and each fault that spoils its estimates."""
    faults = {
        (notice.code, notice.column): notice
        for estimates in lab.estimates
        for notice in estimates.notices
        if notice.code in FAULT_CODES and notice.severity is not Severity.INFO
    }
    for notice in (*faults.values(), *lab.unfit):
        yield Finding(
            kind=AlertKind.SUSPECT_DATA if notice.code == "input_step" else AlertKind.CANNOT_ASSESS,
            level=Level.ATTENTION,
            fact=notice,
            identity=(notice.code, str(lab.day)[:7]),
            date=lab.day,
            column=notice.column,
            group=notice.code,
        )

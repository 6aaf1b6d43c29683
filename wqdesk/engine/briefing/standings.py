"""Where each limit stands today: its present period, or those periods that stand in the way of an all-clear."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wqdesk.engine.briefing.alert import Alert, Finding
from wqdesk.engine.briefing.estimate_findings import FlaggedEstimate
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.record_findings import StaleRecord
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_status import PeriodStatus, Status
from wqdesk.engine.compliance.periods import ROLLING_DAYS, judged_period
from wqdesk.engine.compliance.permit_status import PermitStatus
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.compliance.single_results import SiteResults

_UNKNOWN = Status.CANNOT_ASSESS.rank


@dataclass(frozen=True, eq=False, slots=True)
class Standing:
    limit: Limit
    series: AnalyteSeries
    site: str
    status: Status
    basis: PeriodStatus | SiteResults | None
    """The period, or the last 35 days' single results. None if the limit has neither."""
    flagged: FlaggedEstimate | None = None
    """The estimate that makes the status worse than the results alone would."""


def standings(lab: Lab, status: PermitStatus, alerts: Sequence[Alert]) -> list[Standing]:
    """Returns the standings, those that are not met first and otherwise in the permit's order.

    None looks better than the findings on its limit, whether or not they have been acknowledged.
    """
    findings = [finding for alert in alerts for finding in alert.findings]
    unsettled = {id(each.fact) for alert in alerts if alert.level for each in alert.findings}
    found = [Standing(each.limit, each.series, each.site, each.status, each) for each in _periods(status, unsettled)]
    exceeded = {(each.limit, each.series.candidate.name, each.site) for each in status.breaches}
    for tally in status.singles:
        limit, series, site = tally.worst.limit, tally.worst.series, tally.worst.site
        if not limit.allows_failures:
            own = Status.CANNOT_ASSESS if tally.unclear else tally.pending_status if tally.pending else Status.MET
            own = Status.EXCEEDED if (limit, series.candidate.name, site) in exceeded else own
            found.append(Standing(limit, series, site, own, tally))
    shown = {each.limit for each in found}
    lacking = {gap.limit: gap for gap in status.gaps if gap.limit not in shown}
    found += [Standing(gap.limit, gap.series, gap.site, Status.CANNOT_ASSESS, None) for gap in lacking.values()]
    by_test: dict[tuple[str | None, str], list[Finding]] = {}
    for finding in findings:
        by_test.setdefault((finding.column, finding.site), []).append(finding)
    # The one finding on a stale record stands in for every test's own gap.
    stale = [each for each in findings if isinstance(each.fact, StaleRecord)]
    found = [_no_better_than(each, by_test.get((each.series.candidate.name, each.site), []) + stale) for each in found]
    places = {limit: place for place, limit in enumerate(lab.limits)}
    return sorted(found, key=lambda each: (min(each.status.rank, Status.LIKELY_MET.rank), places.get(each.limit, 0)))


def _periods(status: PermitStatus, unsettled: set[int]) -> list[PeriodStatus]:
    """Returns each limit's periods that are not met and not settled, or if there are none its latest with samples.

    Of days and rolling windows, of which there are many, only the worst is kept.
    """
    by_limit: dict[tuple[object, ...], list[PeriodStatus]] = {}
    for period in status.periods:
        by_limit.setdefault((period.limit, period.series, period.site_code), []).append(period)
    chosen = []
    for periods in by_limit.values():
        present = max(periods, key=lambda each: each.start)
        not_met = [
            each
            for each in periods
            if not each.status.is_met and (id(each) in unsettled or (each is present and each.status.rank < _UNKNOWN))
        ]
        if judged_period(present.limit) in (Period.DAY, *ROLLING_DAYS):
            not_met = not_met[:1]
        sampled = [each for each in periods if each is present or each.incubating]
        chosen += not_met or [max(sampled, key=lambda each: (each.results + each.incubating > 0, each.start))]
    return chosen


def _no_better_than(standing: Standing, findings: Sequence[Finding]) -> Standing:
    """Returns a standing on samples or days, made as bad as the flagged estimates and the gaps on its test.

    That of a longer period is returned as it is, since its own status already allows for them.
    """
    if judged_period(standing.limit) not in (Period.SAMPLE, Period.DAY):
        return standing
    for fact in (finding.fact for finding in findings):
        if isinstance(fact, FlaggedEstimate) and fact.limit.sign == standing.limit.sign:
            if fact.status.rank < standing.status.rank and fact.limit.period is standing.limit.period:
                standing = replace(standing, status=fact.status, flagged=fact)
        elif standing.status.is_met and _leaves_unknown(fact):
            standing = replace(standing, status=Status.CANNOT_ASSESS)
    return standing


def _leaves_unknown(fact: object) -> bool:
    return isinstance(fact, StaleRecord) or (isinstance(fact, Gap) and fact.kind is not GapKind.MISSED)

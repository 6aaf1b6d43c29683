"""Each alert in words: what happened, with its number and direction, then the likely cause, then what to do."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from wqdesk.engine.bench.qualifiers import Qualifier
from wqdesk.engine.briefing.alert import Alert, AlertKind, Level
from wqdesk.engine.briefing.bod_cod_ratio import RatioRise
from wqdesk.engine.briefing.estimate_findings import FarResult, FlaggedEstimate, SuddenLoad
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.record_findings import Lack, StaleRecord
from wqdesk.engine.briefing.sign_off import ChangedMonth
from wqdesk.engine.briefing.unjudged import LateStart, UnjudgedResult
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.limit_columns import Unplaced
from wqdesk.engine.compliance.period_status import PeriodStatus, Status
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import (
    first_sentence,
    format_amount,
    format_days,
    format_number,
    listed,
    sentences,
    tr,
    trn,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.report.today.causes import estimate_cause, period_cause, result_cause
from wqdesk.engine.report.today.links import TO_PERMIT, Link, cell_link
from wqdesk.engine.report.views import compliance
from wqdesk.engine.report.views.compliance import at_site, chance_text, sample_day
from wqdesk.engine.report.views.limits import bound_text, limit_amount, limit_title, obstacle_text
from wqdesk.engine.report.views.track_record import track_notices
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.samples.questions import Question

LEVEL_TONES = {
    Level.EXCEEDED: Tone.ALARM,
    Level.LIKELY_EXCEEDED: Tone.CONCERN,
    Level.ATTENTION: Tone.WATCH,
    Level.INCOMPLETE: Tone.MUTED,
    Level.CLEAR: Tone.GOOD,
}
NAMED = 4
REPORT_IT = tr("Check the entry. If it is right, report it as your permit requires.")
LOOK_UPSTREAM = tr("Look for a spill upstream or an upset in the process.")
ANSWER_THE_QUERY = tr("Answer the query to settle it.")
CHECK_THE_PROCESS = tr("Check the process now, and take a confirming sample.")
_FOR_A_NETWORK: dict[str, str] = {
    REPORT_IT: tr("Check the entry, and sample again."),
    CHECK_THE_PROCESS: tr("Take a confirming sample."),
    LOOK_UPSTREAM: tr("Look for a spill upstream."),
}


class AlertWords(NamedTuple):
    finding: str
    cause: str = ""
    action: str = ""
    link: Link = TO_PERMIT

    @property
    def advice(self) -> str:
        return sentences(self.cause, self.action)

    @property
    def text(self) -> str:
        return sentences(self.finding, self.cause, self.action)


_worded: WeakKeyDictionary[Alert, AlertWords] = WeakKeyDictionary()


def alert_words(alert: Alert, lab: Lab) -> AlertWords:
    """Returns one of the lab's alerts in words. Finding the cause takes time, so each alert is worded only once."""
    if alert not in _worded:
        words = _words(alert, lab)
        action = _FOR_A_NETWORK.get(words.action, words.action) if lab.is_network else words.action
        _worded[alert] = words._replace(action=action)
    return _worded[alert]


def _facts(alert: Alert) -> list[Any]:
    return [finding.fact for finding in alert.findings]


def _query_reason(queries: Sequence[Query]) -> str:
    """Returns why the first of some queries was raised, without its advice."""
    return first_sentence(queries[0].text)[0] if queries else ""


def _words(alert: Alert, lab: Lab) -> AlertWords:
    finding: str
    cause: str
    match alert.first.fact:
        case SingleResult() as result:
            return _result_words(result, alert, lab)
        case PeriodStatus() as period:
            return _period_words(period, alert)
        case SiteResults() as tally:
            return _tally_words(tally, alert, lab)
        case Gap() as gap:
            return _gap_words(gap, alert, lab)
        case Unplaced() as unplaced:
            return _unplaced_words(unplaced, alert)
        case FlaggedEstimate():
            return _estimate_words(alert, lab)
        case FarResult() as far:
            return _far_result_words(far, alert, lab)
        case SuddenLoad() as load:
            return _sudden_load_words(load, alert, lab)
        case RatioRise() as rise:
            return _ratio_words(rise, alert, lab)
        case Notice() as notice:
            return _notice_words(notice, lab)
        case UnjudgedResult() as unjudged:
            return _unjudged_words(unjudged, lab)
        case Track() as track:
            finding = tr("{test} results are drifting away from their estimates.", test=track.entries.target.short_name)
            cause = sentences(*(notice.text for notice in track_notices(track) if notice.code == "drift"))
            return AlertWords(finding, cause, "", Link("track"))
        case Query() as query:
            finding, rest = first_sentence(query.text)
            action = tr("Your answer to this query could change a limit's status.")
            return AlertWords(finding, rest, action, Link("queries"))
        case Question() as question:
            finding = tr("A question about how to read the workbook needs your answer.")
            return AlertWords(finding, question.text, "", Link("data"))
        case Qualifier() as qualifier:
            cause = tr(
                "The results still count. They are marked on the monthly report, and are not used for estimates."
            )
            return AlertWords(qualifier.text, cause, tr("Find the cause before you set the next batch."), Link("qc"))
        case ChangedMonth() as change:
            finding, rest = first_sentence(change.text)
            return AlertWords(finding, rest, "", Link("month_end"))
        case StaleRecord() as stale:
            finding = tr("The workbook has no samples after {day}, so today cannot be assessed.", day=stale.last_sample)
            return AlertWords(finding, "", tr("Enter the newer results, or open the current workbook."), Link("data"))
        case LateStart() as start:
            finding = tr(
                "The workbook begins on {day}, so results from just before that are not checked.",
                day=start.first_sample,
            )
            action = tr(
                "Open it together with the earlier workbook. If those results are dealt with, acknowledge this."
            )
            return AlertWords(finding, "", action, Link("data"))
        case Lack.PLANT:
            return AlertWords(tr("This file doesn't match the open plant. Which plant is it for?"), link=Link("data"))
        case Lack.LIMITS:
            return AlertWords(tr("No limits have been entered, so none are being checked."))
        case Lack.LIMITS_IN_FORCE:
            return AlertWords(tr("None of the permit's limits is in force on this day."))
        case Lack.DATES:
            finding = tr("The samples have no dates, so it is not known which results are due.")
            return AlertWords(finding, link=Link("data"))
    raise TypeError(type(alert.first.fact))


def _result_words(result: SingleResult, alert: Alert, lab: Lab) -> AlertWords:
    link = cell_link(lab.samples, result.series.column, result.row)
    finding = compliance.breach_text(result)
    earlier = ""
    if others := _facts(alert)[1:]:
        worst = max(others, key=lambda each: each.limit.excess(each.value))
        earlier = trn(
            "{count} earlier result also failed it: {value} on {day}.",
            "{count} earlier results also failed it. The worst was {value} on {day}.",
            len(others),
            value=compliance.single_text(worst),
            day=sample_day(worst.series.samples, worst.row),
        )
    if result.is_proposed:
        return AlertWords(finding, sentences(earlier, _query_reason(result.queries)), ANSWER_THE_QUERY, link)
    cause = _query_reason(result.queries) or result_cause(result.series, result.row, result.limit.sign)
    action = tr("Check the entry, and sample again.") if result.tolerated else REPORT_IT
    return AlertWords(finding, sentences(earlier, cause), action, link)


def _period_words(period: PeriodStatus, alert: Alert) -> AlertWords:
    others = len(alert.findings) - 1
    if period.status is Status.CANNOT_ASSESS:
        finding: str = tr("{period} cannot be assessed.", period=compliance.period_name(period))
        more = trn("The same goes for {count} other figure.", "The same goes for {count} other figures.", others)
        return AlertWords(finding, sentences(compliance.DOUBT_TEXTS[period.reason], more if others else ""))
    more = trn("The same goes for {count} other period.", "The same goes for {count} other periods.", others)
    finding = compliance.period_finding(period)
    if period.corrected and period.corrected.changes_status:
        cause = sentences(compliance.corrected_text(period), _query_reason(period.corrected.queries))
        is_worse = period.corrected.status.rank < period.corrected.status_as_typed.rank
        return AlertWords(
            finding, sentences(cause, more if others else ""), ANSWER_THE_QUERY if is_worse else _period_action(period)
        )
    if alert.first.level is Level.INCOMPLETE:
        return AlertWords(finding, more if others else "")
    chance = ""
    if period.status is not Status.EXCEEDED and period.chance > 0 and (period.chance > 0.5 or period.is_beyond_so_far):
        chance = tr("The chance of an exceedance is {chance}.", chance=chance_text(period.chance))
    return AlertWords(finding, sentences(chance, period_cause(period), more if others else ""), _period_action(period))


def _period_action(period: PeriodStatus) -> str:
    if period.status is Status.EXCEEDED:
        return sentences("" if period.is_finished else compliance.OUT_OF_REACH, REPORT_IT)
    if compliance.is_out_of_reach(period):
        return tr("The remaining samples can no longer bring it back. Check the entries, and tell your supervisor.")
    # With no result yet, the allowance is only the limit itself.
    if not (period.planned and period.results and period.rest_may_average > 0):
        return CHECK_THE_PROCESS
    return sentences(tr("Check the process now."), compliance.allowance_text(period))


def _tally_words(tally: SiteResults, alert: Alert, lab: Lab) -> AlertWords:
    if alert.kind is AlertKind.CANNOT_ASSESS:
        return AlertWords(compliance.unclear_text(tally), "", tr("Use a range or a dilution that reads at the limit."))
    worst = tally.worst
    test = at_site(worst.heading.short_name, worst.site, lab.samples)
    if np.isnan(tally.chance):
        return AlertWords(
            tr("{test} has a result pending, and too few earlier ones to say how it will come out.", test=test)
        )
    finding = tr(
        "Going by recent results, a pending {test} sample could fail the limit of {limit} ({chance} chance).",
        test=test,
        chance=chance_text(tally.chance),
        limit=limit_amount(worst.limit, worst.unit),
    )
    return AlertWords(finding, "", CHECK_THE_PROCESS if alert.first.level >= Level.ATTENTION else "")


def _gap_words(gap: Gap, alert: Alert, lab: Lab) -> AlertWords:
    days = [format_days(each.start, each.end) for each in _facts(alert)[1:] if each.start and each.end]
    more = tr("The same goes for {dates}.", dates=listed(days, NAMED)) if days else ""
    link = cell_link(lab.samples, gap.series.column, gap.rows[0]) if gap.rows else TO_PERMIT
    actions = {
        GapKind.MISSED: tr("If the sample was taken, enter its result. If not, acknowledge this with the reason."),
        GapKind.OVERDUE: tr("Enter the result. If this test always takes longer, say so under Permit, Sampling days."),
        GapKind.STOPPED: tr("Enter the missing results, or resume sampling."),
        GapKind.UNREAD: tr("Enter a number, such as >300 if every bottle ran out of oxygen, or leave the cell out."),
        GapKind.UNDATED: tr("Enter its date in the workbook."),
        GapKind.OTHER_SITE: tr("If the site's name is misspelled, correct it in the workbook."),
    }
    action: str = actions[gap.kind]
    if gap.kind is GapKind.MISSED and not gap.required:
        action = sentences(action, tr("If your permit asks for fewer samples, enter its sampling frequency."))
    return AlertWords(compliance.gap_text(gap), more, action, link)


def _unplaced_words(unplaced: Unplaced, alert: Alert) -> AlertWords:
    names = list(dict.fromkeys(limit_title(each.limit) for each in _facts(alert)))
    finding = trn("{count} limit is not being checked.", "{count} limits are not being checked.", len(alert.findings))
    return AlertWords(finding, tr("Not checked: {limits}.", limits=listed(names, NAMED)), obstacle_text(unplaced))


def _estimate_words(alert: Alert, lab: Lab) -> AlertWords:
    flagged: FlaggedEstimate = max(alert.findings, key=lambda each: each.excess).fact
    estimates = flagged.assessment.estimates
    row = flagged.row
    target = estimates.model.schema.target.heading
    test = at_site((estimates.measured.heading if estimates.measured else target).short_name, alert.site, lab.samples)
    day = sample_day(lab.samples, row)
    link = Link("predict", estimates.model, row)
    others = len(alert.findings) - 1
    more = trn("So is {count} other sample.", "So are {count} other samples.", others) if others else ""
    if flagged.status is Status.CANNOT_ASSESS:
        finding = tr("The {test} sample from {day} is pending, with no reliable estimate.", test=test, day=day)
        return AlertWords(finding, sentences(more, estimates.notes[row]), "", link)
    finding = tr(
        "{test} for {day} is estimated at {estimate} ({lower} to {upper}), against a limit of {limit}.",
        test=test,
        day=day,
        estimate=format_amount(estimates.estimate[row], target.unit),
        lower=format_number(estimates.lower[row]),
        upper=format_number(estimates.upper[row]),
        limit=limit_amount(flagged.limit, target.unit),
    )
    more = (
        trn("{count} other sample is flagged too.", "{count} other samples are flagged too.", others) if others else ""
    )
    if alert.first.level is Level.INCOMPLETE:
        chance = tr("The chance of an exceedance is {chance}.", chance=chance_text(flagged.assessment.chances[row]))
        return AlertWords(finding, sentences(chance, more), "", link)
    return AlertWords(
        finding, sentences(estimate_cause(estimates, row, flagged.limit.sign), more), CHECK_THE_PROCESS, link
    )


def _far_result_words(far: FarResult, alert: Alert, lab: Lab) -> AlertWords:
    estimates = far.estimates
    assert estimates.measured
    finding = tr(
        "{test} for {day} came back at {result}, far from its estimate of {estimate}.",
        test=at_site(estimates.measured.heading.short_name, alert.site, lab.samples),
        day=sample_day(lab.samples, far.row),
        result=compliance.cell_text(estimates.measured, far.row),
        estimate=format_number(estimates.estimate[far.row]),
    )
    return AlertWords(
        finding,
        tr("Do not rely on the estimates until they agree with lab results again."),
        tr("Check the entry and the dilution, and check the same-day tests against a standard."),
        cell_link(lab.samples, estimates.measured, far.row),
    )


def _sudden_load_words(load: SuddenLoad, alert: Alert, lab: Lab) -> AlertWords:
    shock = load.shock
    unit = shock.column.heading.unit
    finding = tr(
        "{test} jumped to {value} on {day}, from a recent level of about {usual}.",
        test=at_site(shock.column.heading.short_name, alert.site, lab.samples),
        value=format_amount(shock.value, unit, 6),
        day=sample_day(lab.samples, shock.row),
        usual=format_number(shock.usual),
    )
    link = cell_link(lab.samples, shock.column, shock.row)
    if not load.alongside:
        action = tr("Check the entry. If it is right, look for a spill or an upset.")
        return AlertWords(finding, tr("No other test rose with it."), action, link)
    tests = listed([column.heading.short_name for column in load.alongside], NAMED)
    cause = tr("{tests} rose too, so it is probably real.", tests=tests)
    return AlertWords(finding, cause, LOOK_UPSTREAM, link)


def _ratio_words(rise: RatioRise, alert: Alert, lab: Lab) -> AlertWords:
    finding = tr(
        "The BOD/COD ratio for {test} has risen to {recent}, from a usual {usual}.",
        test=at_site(rise.estimates.model.schema.target.heading.short_name, alert.site, lab.samples),
        recent=format_number(rise.recent, 2),
        usual=format_number(rise.usual, 2),
    )
    cause = tr("{cod} may be reading low, or the wastewater has changed.", cod=rise.cod.heading.short_name)
    action = tr("Check the COD test against a standard.")
    return AlertWords(finding, cause, action, Link("predict", rise.estimates.model, rise.row))


def _notice_words(notice: Notice, lab: Lab) -> AlertWords:
    if notice in lab.unfit:
        finding: str = tr("A model cannot be used on this workbook, so its test has no estimates.")
        return AlertWords(finding, window_text(notice), "", Link("predict"))
    finding, rest = first_sentence(notice.text)
    return AlertWords(finding, rest, "", Link(cell=notice) if notice.cell else Link("model"))


def _unjudged_words(unjudged: UnjudgedResult, lab: Lab) -> AlertWords:
    column, row = unjudged.column, unjudged.row
    finding = tr(
        "“{column}” for {day} is {result}, but no limit is checked on that column.",
        column=column.name,
        day=sample_day(lab.samples, row),
        result=compliance.cell_text(column, row),
    )
    cause = tr("The permit has {limit}: {bound}.", limit=limit_title(unjudged.limit), bound=bound_text(unjudged.limit))
    action = tr("If the permit covers this column, add a limit on it. If not, acknowledge this.")
    return AlertWords(finding, cause, action, cell_link(lab.samples, column, row))

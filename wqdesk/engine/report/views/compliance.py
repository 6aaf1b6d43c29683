"""A period's status, an exceedance and a gap in the evidence, in words."""

import math

import numpy as np

from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_status import REAL_RISK, PeriodStatus, Reason, Status
from wqdesk.engine.compliance.periods import judged_period
from wqdesk.engine.compliance.rounding import DIGITS, MOST_DIGITS, round_means
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_day,
    format_days,
    format_month,
    format_number,
    format_share,
    listed,
    sentences,
    tr,
    trn,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import AS_TYPED, Field, qualified_text, result_text
from wqdesk.engine.report.views.limits import (
    amount_text,
    at_named_site,
    bound_text,
    limit_amount,
    limit_title,
    limited_text,
)
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples

# No chance is shown as a certainty.
SHOWN_CHANCES = (0.01, 0.99)

STATUS_TEXTS = {
    Status.EXCEEDED: tr("Exceeded"),
    Status.LIKELY_EXCEEDED: tr("Likely exceeded"),
    Status.AT_RISK: tr("At risk"),
    Status.CANNOT_ASSESS: tr("Cannot assess"),
    Status.LIKELY_MET: tr("Likely met"),
    Status.MET: tr("Met"),
    Status.NO_LIMIT: "",
}
_OF_A_MINIMUM = {**STATUS_TEXTS, Status.EXCEEDED: tr("Not met"), Status.LIKELY_EXCEEDED: tr("Likely not met")}
STATUS_TONES = {
    Status.EXCEEDED: Tone.ALARM,
    Status.LIKELY_EXCEEDED: Tone.CONCERN,
    Status.AT_RISK: Tone.WATCH,
    Status.CANNOT_ASSESS: Tone.MUTED,
    Status.LIKELY_MET: Tone.GOOD,
    Status.MET: Tone.GOOD,
    Status.NO_LIMIT: Tone.PLAIN,
}
OUT_OF_REACH = tr("It will end over the limit, whatever the remaining results.")
DOUBT_TEXTS = {
    Reason.NONE: "",
    Reason.NO_RESULTS: tr("The workbook has no result for this period."),
    Reason.NO_INFLUENT: tr("The workbook has no influent result for this period."),
    Reason.DETECTION_LIMIT: tr("The detection limit is higher than the permit limit. Use a more sensitive method."),
    Reason.NONDETECT_RULE: tr("It depends on how non-detects are counted. Enter your permit's rule for them."),
    Reason.ABOVE_RANGE: tr("A result was above the range of the test, so the true figure is not known."),
    Reason.UNREAD: tr("A cell in this period cannot be read as a result. Correct it in the workbook."),
    Reason.OVERDUE: tr("Results for this test are overdue."),
    Reason.NO_FLOW: tr("A sampling day has no flow. Enter it in the workbook."),
    Reason.NO_OUTLOOK: tr("There are too few results to project the rest of the period."),
    Reason.UNUSUAL_SAMPLE: tr("A pending sample has no reliable estimate, so wait for its result."),
    Reason.BEFORE_THE_SHEET: tr("The period began before this workbook does. Open the earlier workbook along with it."),
}


def status_text(limit: Limit, status: Status) -> str:
    """Returns a status in the words that suit a maximum or a minimum."""
    return (STATUS_TEXTS if limit.is_maximum else _OF_A_MINIMUM)[status]


def status_cell(period: PeriodStatus) -> str:
    """Returns a period's status for a table. In place of "At risk" it says how great the risk is."""
    if period.status is Status.AT_RISK and period.is_beyond_so_far:
        return tr("Over so far") if period.limit.is_maximum else tr("Under so far")
    if period.status is Status.AT_RISK and period.chance > 0:
        return tr("{chance} risk", chance=chance_text(period.chance))
    return status_text(period.limit, period.status)


def status_tone(period: PeriodStatus) -> Tone:
    """Returns a period's color. A small risk needs no action, and gets none."""
    return Tone.MUTED if period.status is Status.AT_RISK and not period.is_a_real_risk else STATUS_TONES[period.status]


def chance_text(chance: float) -> str:
    """Returns the chance of an exceedance as a percentage."""
    return format_share(float(np.clip(chance, *SHOWN_CHANCES)))


def at_site(name: str, site: str, samples: Samples) -> str:
    """Returns a test's or a limit's name, with its site if the sheet has several."""
    return at_named_site(name, site) if len(samples.site_names) > 1 else name


def sample_day(samples: Samples, row: int) -> str:
    """Returns a sample's day, or its row if it has no date."""
    return format_day(samples.dates[row]) or tr("row {row}", row=int(samples.rows[row]))


def cell_text(column: Column, row: int) -> str:
    """Returns a result as typed, with its sign and its unit."""
    value = column.values[row]
    return amount_text(result_text(value, column.qualifiers[row]), None if np.isnan(value) else column.heading.unit)


def side_text(limit: Limit, unit: str | None) -> str:
    """Returns the wrong side of a limit, such as "over the limit of 30 mg/L"."""
    amount = limit_amount(limit, unit)
    if limit.is_maximum:
        return tr("over the limit of {amount}", amount=amount)
    return tr("below the minimum of {amount}", amount=amount)


def mean_text(value: float, limit: float = math.nan) -> str:
    """Returns a mean as `round_means` rounds it, with enough digits to tell it from its limit."""
    return means_field("", np.array([value]), np.array([limit])).text(0) or format_number(value)


def means_field(name: str, values: Floats, limits: Floats, *, daily: bool = False) -> Field:
    """Returns a column of rounded means. A day's figure is mostly one result, and so gains no trailing zeros."""
    return Field(name, round_means(values, limits), MOST_DIGITS if daily else DIGITS, is_rounded=True)


def figure_text(period: PeriodStatus) -> str:
    """Returns a period's measured figure with its "<" or ">" and no unit, or nothing if there is none."""
    if math.isnan(period.measured):
        return ""
    if period.failures_allowed is not None:
        return f"{period.measured:.0f}"
    figure = means_field("", np.array([period.shown]), np.array([period.limit.value]), daily=is_daily(period.limit))
    return qualified_text(figure.text(0), period.qualifier)


def _measured_amount(period: PeriodStatus) -> str:
    return amount_text(figure_text(period), None if period.is_bare else period.unit)


def _mean_amount(period: PeriodStatus, value: float) -> str:
    return amount_text(mean_text(value, period.limit.value), period.unit)


def outlook_texts(period: PeriodStatus) -> list[str]:
    """Returns a period's projection and the two ends of its interval, rounded, or nothing if it has none."""
    return [mean_text(each, period.limit.value) for each in period.outlook or ()]


def period_dates(period: PeriodStatus) -> str:
    """Returns a period's days in brief, such as "May 2026" or "Apr 26 to May 2"."""
    whole = period.start.day == 1 and period.limit.last_day != period.end
    if whole and period.limit.period is Period.CALENDAR_MONTH:
        return format_month(period.start)
    if (period.start.month, period.start.day, period.end.month, period.end.day) == (1, 1, 12, 31):
        return str(period.start.year)
    return format_days(period.start, period.end)


def period_name(period: PeriodStatus) -> str:
    """Returns the limit, the site and the days of a period."""
    title = at_site(limit_title(period.limit, period.series), period.site, period.series.samples)
    return tr("{limit} for {dates}", limit=title, dates=period_dates(period))


def still_to_come(period: PeriodStatus) -> str:
    """Returns such as "3 pending and 5 planned"."""
    parts = (
        trn("{count} pending", "{count} pending", period.incubating) if period.incubating else "",
        trn("{count} planned", "{count} planned", period.planned) if period.planned else "",
    )
    return listed([part for part in parts if part])


def period_sentences(period: PeriodStatus) -> str:
    """Returns where a period stands: its status, what was measured, the projection, and what the rest may average."""
    name = period_name(period)
    opening = tr("{period}: {status}.", period=name, status=status_text(period.limit, period.status))
    details = _failure_sentences(period) if period.failures_allowed is not None else _mean_sentences(period)
    return sentences(
        opening if period.has_limit else tr("{period}.", period=name),
        details,
        corrected_text(period),
        DOUBT_TEXTS[period.reason],
    )


def period_finding(period: PeriodStatus) -> str:
    """Returns in one sentence how a period fails its limit, or may come to."""
    if period.failures_allowed is not None:
        return period_sentences(period)
    name = period_name(period)
    side = side_text(period.limit, period.unit)
    corrected = period.corrected
    if corrected and corrected.status.rank < corrected.status_as_typed.rank:
        return tr("{period} may be {side}, depending on an open query.", period=name, side=side)
    figure = _measured_amount(period)
    if period.status is Status.EXCEEDED and period.is_finished:
        return tr("{period} was {figure}, {side}.", period=name, figure=figure, side=side)
    projected = period.outlook and _mean_amount(period, period.outlook.estimate)
    if projected and period.status is Status.LIKELY_EXCEEDED and period.chance > 0.5:
        return tr("{period} is projected at {figure}, {side}.", period=name, figure=projected, side=side)
    if period.is_beyond_so_far or not projected:
        return tr("{period} is {figure} so far, {side}.", period=name, figure=figure, side=side)
    return tr(
        "{period} is projected at {figure}, but could end {side} ({chance} chance).",
        period=name,
        figure=projected,
        side=side,
        chance=chance_text(period.chance),
    )


def corrected_text(period: PeriodStatus) -> str:
    """Returns both figures of a period that an open query changes, or nothing."""
    if period.corrected is None:
        return ""
    typed, proposed = (
        tr("unknown") if math.isnan(each) else _mean_amount(period, each)
        for each in (period.measured, period.corrected.measured)
    )
    if period.is_bare and typed != proposed:
        typed = figure_text(period)
    if math.isnan(period.measured) and typed != proposed:
        return tr("With the proposed correction, it is {proposed} so far.", proposed=proposed)
    if period.failures_allowed is not None or typed == proposed:
        return tr("An open query could change this status.")
    return tr("It is {typed} as typed, and {proposed} with the proposed correction.", typed=typed, proposed=proposed)


def _mean_sentences(period: PeriodStatus) -> str:
    figure = _measured_amount(period)
    measured = ""
    if figure_text(period) and period.has_limit:
        measured = trn(
            "Measured {figure} from {count} result, against {bound}.",
            "Measured {figure} from {count} results, against {bound}.",
            period.results,
            figure=figure,
            bound=bound_text(period.limit, period.unit),
        )
    elif figure_text(period):
        measured = trn(
            "Measured {figure} from {count} result.",
            "Measured {figure} from {count} results.",
            period.results,
            figure=figure,
        )
    outlook = ""
    if period.outlook:
        estimate, lower, upper = outlook_texts(period)
        outlook = tr(
            "With the remaining samples ({samples}), it is projected at {figure} "
            "({confidence} interval {lower} to {upper}).",
            samples=still_to_come(period) or tr("perhaps one"),
            figure=amount_text(estimate, period.unit),
            confidence=format_confidence(period.series.confidence),
            lower=lower,
            upper=upper,
        )
    return sentences(measured, outlook, allowance_text(period), _alternative_text(period))


def _alternative_text(period: PeriodStatus) -> str:
    removal = period.alternative
    if removal is None or not figure_text(removal):
        return ""
    return tr(
        "Removal is {figure}%, and the permit also accepts {limit}% or more.",
        figure=figure_text(removal),
        limit=format_number(removal.limit.value, AS_TYPED),
    )


def allowance_text(period: PeriodStatus) -> str:
    """Returns what the remaining samples may average for the period to meet its limit, or nothing."""
    if math.isnan(period.rest_may_average) or not period.results:
        return ""
    if is_out_of_reach(period):
        return OUT_OF_REACH
    amount = amount_text(mean_text(max(period.rest_may_average, 0)), period.unit)
    if period.limit.is_maximum:
        return tr("The remaining samples may average up to {amount}.", amount=amount)
    if period.rest_may_average > 0:
        return tr("The remaining samples must average at least {amount}.", amount=amount)
    return ""


def is_out_of_reach(period: PeriodStatus) -> bool:
    """Returns whether even zeros for the incubating and planned samples would leave the mean over its limit."""
    if not period.rest_may_average < 0 or period.heading.signed:
        return False
    return period.limit.is_maximum and period.status in (Status.EXCEEDED, Status.LIKELY_EXCEEDED)


def _failure_sentences(period: PeriodStatus) -> str:
    failed = trn(
        "{failures} of {count} sample failed the limit of {limit}. The permit allows {allowed} this year.",
        "{failures} of {count} samples failed the limit of {limit}. The permit allows {allowed} this year.",
        period.results,
        failures=int(np.nan_to_num(period.measured)),
        limit=limit_amount(period.limit, period.unit),
        allowed=period.failures_allowed or 0,
    )
    capped = ""
    if period.over_cap and period.limit.cap is not None:
        cap = format_amount(period.limit.cap, period.unit, AS_TYPED)
        capped = trn(
            "{count} was over the maximum of {cap}.",
            "{count} were over the maximum of {cap}.",
            period.over_cap,
            cap=cap,
        )
    outlook = ""
    if period.outlook:
        outlook = tr(
            "{lower} to {upper} failures are projected by the end of the year.",
            lower=int(period.outlook.lower),
            upper=int(period.outlook.upper),
        )
    return sentences(failed, capped, outlook)


def single_text(result: SingleResult) -> str:
    """Returns a single result with no unit. It has six digits at most, since it may be a load or a converted value."""
    return result_text(result.value, result.qualifier, 6)


def unclear_text(tally: SiteResults) -> str:
    """Returns a sentence on the results whose < or > sign leaves them on either side of their limit."""
    worst = tally.worst
    return trn(
        "{count} result for {test} has a < or > sign that leaves it unclear against the limit of {limit}.",
        "{count} results for {test} have a < or > sign that leaves them unclear against the limit of {limit}.",
        tally.unclear,
        test=at_site(worst.heading.short_name, worst.site, worst.series.samples),
        limit=limit_amount(worst.limit, worst.unit),
    )


def breach_text(breach: SingleResult) -> str:
    """Returns a sentence on a result that is beyond its limit."""
    samples = breach.series.samples
    words = {
        "test": at_site(limited_text(breach.limit, breach.series), breach.site, samples),
        "amount": amount_text(single_text(breach), None if math.isnan(breach.value) else breach.unit),
        "day": sample_day(samples, breach.row),
        "side": side_text(breach.limit, breach.unit),
    }
    if breach.is_proposed:
        return tr("{test} may have been {amount} on {day}, {side}.", **words)
    allowed = tr("The permit allows this many failures in a year.") if breach.tolerated else ""
    return sentences(tr("{test} was {amount} on {day}, {side}.", **words), allowed)


def gap_text(gap: Gap) -> str:
    """Returns a sentence on a gap in a limit's evidence."""
    samples = gap.series.samples
    name = gap.series.heading.short_name
    test = at_site(name, gap.site, samples)
    day = sample_day(samples, gap.rows[0]) if gap.rows else ""
    match gap.kind:
        case GapKind.MISSED:
            assert gap.start and gap.end
            dates = format_days(gap.start, gap.end)
            if not gap.required:
                return tr("{test} has no result for {dates}.", test=test, dates=dates)
            return trn(
                "{test} is short {count} sample for {dates}: the permit requires {required}.",
                "{test} is short {count} samples for {dates}: the permit requires {required}.",
                gap.count,
                test=test,
                dates=dates,
                required=gap.required,
            )
        case GapKind.OVERDUE:
            return tr("The {test} result for {day} is overdue.", test=test, day=day)
        case GapKind.STOPPED if gap.start:
            return tr("{test} has had no result since {day}.", test=test, day=gap.start)
        case GapKind.STOPPED:
            return tr("{test} has no results yet.", test=name)
        case GapKind.UNREAD:
            return tr("{test} for {day} cannot be read as a number, so it was not checked.", test=test, day=day)
        case GapKind.UNDATED:
            return tr("The sample in {row} has no date, so its {test} is in no average.", test=test, row=day)
        case GapKind.OTHER_SITE:
            return tr(
                "{test} for {day} was not checked, because its site is “{site}” and the limit is for “{limited}”.",
                test=name,
                day=day,
                site=gap.site,
                limited=gap.limit.site,
            )


def is_daily(limit: Limit) -> bool:
    """Returns whether a limit's periods are single days."""
    return judged_period(limit) is Period.DAY


def outcome_words(period: PeriodStatus) -> tuple[str, str, Tone]:
    """Returns a headline, its detail and its tone, for the period that WhatIf.outcome gave."""
    if period.outlook is None:
        return tr("Type a value for each remaining sample."), DOUBT_TEXTS[Reason.NO_OUTLOOK], Tone.MUTED
    estimate, lower, upper = outlook_texts(period)
    figure = amount_text(estimate, period.unit)
    fails = period.chance > 0.5
    if fails:
        headline = tr("It would end at {figure}, {side}.", figure=figure, side=side_text(period.limit, period.unit))
    else:
        limit = limit_amount(period.limit, period.unit)
        headline = tr("It would end at {figure}, which meets the limit of {limit}.", figure=figure, limit=limit)
    spread = ""
    if lower != upper:
        spread = tr(
            "Depending on the other samples, it could be {lower} to {upper}. The chance of an exceedance is {chance}.",
            lower=lower,
            upper=upper,
            chance=chance_text(period.chance),
        )
    doubt = "" if period.reason is Reason.UNUSUAL_SAMPLE and not spread else DOUBT_TEXTS[period.reason]
    tone = Tone.CONCERN if fails else Tone.WATCH if period.chance >= REAL_RISK else Tone.MUTED if doubt else Tone.GOOD
    return headline, sentences(spread, doubt), tone

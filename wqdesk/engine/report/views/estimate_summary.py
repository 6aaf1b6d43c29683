"""Which of a sheet's estimates are shown, and the sentences that head them."""

from enum import StrEnum

import numpy as np

from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment, Verdict, urgency
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.text import Argument, format_amount, format_confidence, format_number, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Advice
from wqdesk.engine.report.tables import AS_TYPED
from wqdesk.engine.report.views.compliance import cell_text
from wqdesk.engine.report.views.estimates import average_limits, is_sample, reach_average_limit, sample_name
from wqdesk.engine.report.views.limits import statistic_text
from wqdesk.engine.report.views.verdicts import VERDICT_MEANINGS
from wqdesk.engine.samples.schedule import SampleState

NEWEST_DAYS = 7
_REACHING = (Tone.WATCH, Tone.CONCERN, Tone.ALARM)


class SampleView(StrEnum):
    NEWEST = "newest"
    AWAITING = "awaiting"
    ATTENTION = "attention"
    ALL = "all"


def sampled_rows(assessed: AssessedRows) -> AssessedRows:
    """Returns the rows without those that hold only a date, which are no samples."""
    assessment, rows = assessed
    return AssessedRows(assessment, rows[is_sample(assessment.estimates)[rows]])


def rows_in_view(assessed: AssessedRows, view: SampleView) -> AssessedRows:
    """Returns the samples of a view: the newest that need attention, then the others by date, the latest first."""
    assessment, rows = sampled_rows(assessed)
    estimates = assessment.estimates
    samples = estimates.samples
    newest = newest_samples(assessment, rows)
    wanted = (assessment.needs_attention & estimates.unmeasured) | assessment.measured_breach
    pressing = rows[(newest & wanted)[rows]]
    # Intervals that reach the limit come first, since there is still time to act on them. Then come exceedances.
    is_known = np.isin(assessment.tones[pressing], _REACHING)
    pressing = pressing[np.lexsort((assessment.measured_breach[pressing], ~is_known))]
    others = rows[~(newest & wanted)[rows]]
    others = others[np.lexsort((others, samples.dates[others].astype(np.int64), newest[others]))[::-1]]
    rows = np.concatenate([pressing, others])
    if view is SampleView.AWAITING:
        rows = rows[estimates.states[rows] == SampleState.INCUBATING]
    elif view is SampleView.ATTENTION:
        rows = rows[wanted[rows]]
    elif view is SampleView.NEWEST and newest[rows].any():
        rows = rows[newest[rows]]
    return AssessedRows(assessment, rows)


def newest_samples(assessment: Assessment, rows: Ints) -> Bools:
    """Returns which samples are news: those pending, the last week's others with no result, and new exceedances.

    Where every sample has its result, they are the last week's samples.
    """
    estimates = assessment.estimates
    samples = estimates.samples
    believed = rows[~np.isnan(samples.days[rows]) & ~samples.is_misdated[rows]]
    age = samples.days[believed].max(initial=-np.inf) - samples.days
    without_result = estimates.unmeasured & ((estimates.states == SampleState.INCUBATING) | (age < NEWEST_DAYS))
    # A result is typed in days after its sample was taken.
    latest_result = age[believed[~estimates.unmeasured[believed]]].min(initial=np.inf)
    fresh_days = min(latest_result, NEWEST_DAYS + estimates.model.schema.target.heading.ready_days) + NEWEST_DAYS
    fresh_breach = assessment.measured_breach & ~(age >= fresh_days)
    return fresh_breach | (without_result if without_result[rows].any() else age < NEWEST_DAYS)


def summary_tone(assessment: Assessment, rows: Ints) -> Tone:
    """Returns the tone of the summary: that of the worst thing that it says. Only an all-clear is GOOD."""
    estimates = assessment.estimates
    open_rows = rows[estimates.unmeasured[rows]]
    if assessment.measured_breach[rows].any():
        return Tone.ALARM
    if (assessment.tones[open_rows] == Tone.ALARM).any():
        return Tone.CONCERN
    if assessment.needs_attention[open_rows].any() or estimates.model.card.advice is Advice.DO_NOT_USE:
        return Tone.WATCH
    return Tone.GOOD if len(open_rows) and (assessment.tones[open_rows] == Tone.GOOD).all() else Tone.PLAIN


def severity(assessed: AssessedRows) -> tuple[float, ...]:
    """Returns a key by which the worst of several models' samples sorts last."""
    assessment, rows = assessed
    open_rows = rows[assessment.estimates.unmeasured[rows]]
    return (
        float(assessment.measured_breach[rows].any()),
        urgency(assessment.tones[open_rows]).max(initial=0),
        reach_average_limit(assessment, open_rows).sum(),
        assessment.needs_attention[open_rows].sum(),
        bool(assessment.limits),
    )


def attention_text(assessment: Assessment, rows: Ints) -> str:
    """Returns the summary of exactly these samples. Its first sentence is the worst news."""
    estimates = assessment.estimates
    test = _test(assessment)
    rows = sampled_rows(AssessedRows(assessment, rows)).rows
    if not len(rows):
        return tr("There are no {test} samples to show.", test=test)
    open_rows = rows[estimates.unmeasured[rows]]
    warnings = sentences(
        _exceedance_text(assessment, rows[assessment.measured_breach[rows]]),
        _unfit_text(assessment),
        _crossing_text(assessment, open_rows) or _averages_text(assessment, open_rows),
        _shock_text(assessment, open_rows),
        _doubts_text(assessment, open_rows),
    )
    pending = int((estimates.states[rows] == SampleState.INCUBATING).sum())
    return sentences(
        warnings or _quiet_text(assessment, open_rows),
        trn("{count} result is pending.", "{count} results are pending.", pending) if pending else "",
        _limits_advice(assessment, rows),
    )


def _test(assessment: Assessment) -> str:
    return assessment.estimates.model.schema.target.heading.short_name


def _amount(assessment: Assessment, value: float, digits: int = 3) -> str:
    return format_amount(value, assessment.estimates.model.schema.target.heading.unit, digits)


def _unfit_text(assessment: Assessment) -> str:
    text = tr("Do not rely on these {test} estimates: the model did poorly when it was tested.", test=_test(assessment))
    return text if assessment.estimates.model.card.advice is Advice.DO_NOT_USE else ""


def _exceedance_text(assessment: Assessment, rows: Ints) -> str:
    estimates = assessment.estimates
    if not len(rows) or estimates.measured is None:
        return ""
    worst = _furthest_beyond(assessment, rows, estimates.observed)
    facts = {
        "test": _test(assessment),
        "result": cell_text(estimates.measured, worst),
        "sample": sample_name(estimates.samples, worst),
        "limit": _amount(assessment, assessment.limit_values[worst], AS_TYPED),
    }
    over = tr("{test} was {result} ({sample}), over the limit of {limit}.", **facts)
    under = tr("{test} was {result} ({sample}), under the minimum of {limit}.", **facts)
    others = len(rows) - 1
    more = trn(
        "{count} other result is also outside the limit.", "{count} other results are also outside the limit.", others
    )
    is_maximum = assessment.limits[assessment.limit_of[worst]].is_maximum
    return sentences(over if is_maximum else under, more if others else "")


def _furthest_beyond(assessment: Assessment, rows: Ints, values: Floats) -> int:
    """Returns the sample that is worst against its own limit, since sites may have different ones."""
    limits = assessment.limit_values[rows]
    signs = np.array([limit.sign for limit in assessment.limits])[assessment.limit_of[rows]]
    excess = signs * (values[rows] - limits) / np.maximum(abs(limits), np.finfo(float).tiny ** 0.5)
    return int(rows[np.nan_to_num(excess, nan=np.inf).argmax()])


def _crossing_text(assessment: Assessment, rows: Ints) -> str:
    """Returns how many of these samples' intervals reach their limit, and which is the worst."""
    estimates = assessment.estimates
    samples = estimates.samples
    crossing = rows[np.isin(assessment.tones[rows], _REACHING)]
    if not len(crossing):
        return ""
    worst = _furthest_beyond(assessment, crossing, estimates.estimate)
    finding = tr(
        "{test} may be outside its limit in {count} of {total_count} samples.",
        count=len(crossing),
        test=_test(assessment),
        total_count=len(rows),
    )
    if len(rows) == 1:
        finding = tr("{test} may be outside its limit.", test=_test(assessment))
    where = tr(
        "The worst is {sample}, estimated at {estimate} against a limit of {limit}.",
        sample=sample_name(samples, worst),
        estimate=_amount(assessment, estimates.estimate[worst]),
        limit=format_number(assessment.limit_values[worst], AS_TYPED),
    )
    is_past = (samples.days[crossing] <= samples.today_number - CURRENT_DAYS).all()
    return sentences(finding, where, tr("That was over a month ago.") if is_past else tr("Take a confirming sample."))


def _averages_text(assessment: Assessment, rows: Ints) -> str:
    """Returns how many intervals reach the strictest limit on an average, where there is no other kind."""
    reaching = int(reach_average_limit(assessment, rows).sum())
    if not reaching:
        return ""
    limit = average_limits(assessment, rows)[0]
    facts: dict[str, Argument] = {"test": _test(assessment), "limit": _amount(assessment, limit.value, AS_TYPED)}
    over = trn(
        "{test} may be over {limit} in {count} sample.",
        "{test} may be over {limit} in {count} samples.",
        reaching,
        **facts,
    )
    under = trn(
        "{test} may be under {limit} in {count} sample.",
        "{test} may be under {limit} in {count} samples.",
        reaching,
        **facts,
    )
    kind = tr("That limit applies to the {statistic}, not to single samples.", statistic=statistic_text(limit))
    return sentences(over if limit.is_maximum else under, kind)


def _shock_text(assessment: Assessment, rows: Ints) -> str:
    samples = assessment.estimates.samples
    among = set(rows.tolist()) if assessment.estimates.shocks else set()
    shocks = [shock for shock in assessment.estimates.shocks if shock.row in among]
    if not shocks:
        return ""
    latest = max(shocks, key=lambda shock: (np.nan_to_num(samples.days[shock.row]), shock.value / shock.usual))
    return latest.text_at(sample_name(samples, latest.row))


def _doubts_text(assessment: Assessment, rows: Ints) -> str:
    """Returns how many of these samples have no estimate, or one that cannot show them to be within the limit."""
    estimates = assessment.estimates
    blank = np.isnan(estimates.estimate[rows])
    unjudged = (assessment.verdicts[rows] == Verdict.NO_LIMIT) & estimates.unusual[rows]
    doubtful = ~blank & ((assessment.verdicts[rows] == Verdict.CANNOT_ASSESS) | unjudged)
    test = _test(assessment)
    unreliable = trn(
        "{count} {test} estimate is not reliable.",
        "{count} {test} estimates are not reliable.",
        doubtful.sum(),
        test=test,
    )
    missing = trn(
        "{count} sample has no {test} estimate.", "{count} samples have no {test} estimate.", blank.sum(), test=test
    )
    advice = tr("Each sample's note says why.") if (blank | doubtful).any() else ""
    return sentences(unreliable if doubtful.any() else "", missing if blank.any() else "", advice)


def _quiet_text(assessment: Assessment, rows: Ints) -> str:
    """Returns the finding on samples with no result, none of which needs attention."""
    estimates = assessment.estimates
    test = _test(assessment)
    if not len(rows):
        return tr("Every {test} sample shown has its result.", test=test)
    unjudged = int((assessment.limit_of[rows] < 0).sum())
    if unjudged < len(rows):
        others = trn("{count} sample has no limit.", "{count} samples have no limit.", unjudged)
        return sentences(tr("No {test} interval reaches the limit.", test=test), others if unjudged else "")
    latest = int(rows[np.lexsort((rows, np.nan_to_num(estimates.samples.days[rows])))[-1]])
    return tr(
        "The latest {test} estimate is {estimate} ({sample}).",
        test=test,
        estimate=_amount(assessment, estimates.estimate[latest]),
        sample=sample_name(estimates.samples, latest),
    )


def _limits_advice(assessment: Assessment, rows: Ints) -> str:
    if (assessment.limit_of[rows] >= 0).any() or average_limits(assessment, rows):
        return ""
    return tr("Enter a limit to flag estimates that could be over it.")


def sample_text(assessment: Assessment, rows: Ints) -> str:
    """Returns the estimate of the first of `rows`, with its verdict."""
    estimates = assessment.estimates
    row = rows[0]
    if np.isnan(estimates.estimate[row]):
        return sentences(tr("There is no estimate for this sample."), estimates.notes[row])
    target = estimates.model.schema.target.heading
    verdict = Verdict(assessment.verdicts[row])
    estimate = tr(
        "Estimated {test}: {estimate} ({confidence} interval {lower} to {upper}).",
        test=target.short_name,
        estimate=format_amount(estimates.estimate[row], target.unit),
        confidence=format_confidence(estimates.model.confidence),
        lower=format_number(estimates.lower[row]),
        upper=format_number(estimates.upper[row]),
    )
    advice = tr("Take a confirming sample.") if assessment.needs_attention[row] else ""
    return sentences(estimate, VERDICT_MEANINGS.get(verdict, ""), advice, _unfit_text(assessment))

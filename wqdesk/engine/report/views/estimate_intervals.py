"""Each sample's interval beside the limit: the list that leads the Predict page, and one sample in detail."""

import numpy as np

from wqdesk.engine.compliance.verdicts import Assessment, Verdict
from wqdesk.engine.core.arrays import Floats, Ints, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount, format_confidence, format_number, sentences, tr, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import wants_log_axis
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.compliance import cell_text, chance_text
from wqdesk.engine.report.views.estimates import (
    average_limit_name,
    average_limits,
    reach_average_limit,
    sample_name,
    state_texts,
)
from wqdesk.engine.report.views.samples import column_field, identity_fields, origin_fields
from wqdesk.engine.report.views.verdicts import verdict_field, verdict_text
from wqdesk.engine.samples.columns import Role

MARGIN = 1.08
FURTHEST_PAST_LIMIT = 4
"""The scale ends at this multiple of the limit, or its square on a log scale, so that bars near it stay readable."""


@frozen(eq=False)
class IntervalList:
    """A table with one column that is drawn as bars. The arrays have an entry for each of its rows."""

    table: Table
    bar_column: int
    estimate: Floats
    lower: Floats
    upper: Floats
    measured: Floats
    limits: Floats
    tones: Ints
    lines: tuple[tuple[float, str, bool], ...]
    """The limits, the lowest first: each one's value, its name, and whether it judges single samples."""
    ends: tuple[float, float]
    is_log: bool


@frozen
class SampleDetail:
    title: str
    estimate: str
    interval: str
    verdict: str
    tone: Tone
    remarks: str


def interval_list(assessment: Assessment, rows: Ints) -> IntervalList:
    """Returns these samples with their intervals, on one scale that takes in their limits."""
    estimates = assessment.estimates
    samples = estimates.samples
    target = estimates.model.schema.target.heading
    named = [column_field(column, rows) for role in (Role.DATE, Role.SITE) if (column := samples.with_role(role))]
    names = [field for field in named or identity_fields(samples, rows) if (field.values != "").any()]
    level = format_confidence(estimates.model.confidence)
    bars = tr("The dot is the estimate, the bar is its {level} interval, and a cross is the result.", level=level)
    fields = [
        *(names or origin_fields(samples, rows)),
        Field(with_unit(tr("Estimate"), target.unit), estimates.estimate[rows]),
        Field("", estimates.upper[rows], help=bars),
    ]
    bar_column = len(fields) - 1
    if (assessment.limit_of[rows] >= 0).any():
        fields.append(verdict_field(assessment, rows))
    if samples.rows.any():
        fields.append(_result_field(assessment, rows))
    limits = assessment.limit_values[rows]
    own = np.unique(limits[~np.isnan(limits)]).tolist()
    lines: list[tuple[float, str, bool]] = []
    lines += [(value, tr("Limit {value}", value=format_number(value, AS_TYPED)), True) for value in own]
    lines += [(limit.value, average_limit_name(limit), False) for limit in average_limits(assessment, rows)]
    lines.sort()
    lower, upper, measured = estimates.lower[rows], estimates.upper[rows], estimates.observed[rows]
    is_log = wants_log_axis(estimates.estimate[rows]) and all(value > 0 for value, _, _ in lines)
    ends = _scale_ends(np.concatenate([lower, upper, measured]), [value for value, _, _ in lines], is_log)
    tones = np.where(estimates.unusual[rows] & np.isnan(limits), Tone.MUTED, assessment.tones[rows])
    tones[reach_average_limit(assessment, rows)] = Tone.WATCH
    table = Table(tr("Estimates and their intervals"), tuple(fields), bars)
    return IntervalList(
        table, bar_column, estimates.estimate[rows], lower, upper, measured, limits, tones, tuple(lines), ends, is_log
    )


def _result_field(assessment: Assessment, rows: Ints) -> Field:
    """Returns each sample's result, or why it has none. Either is a text, so it cannot pass for an estimate."""
    estimates = assessment.estimates
    words = state_texts(estimates, rows)
    if estimates.measured:
        typed = column_field(estimates.measured, rows)
        has_result = np.flatnonzero(~estimates.unmeasured[rows])
        words[has_result] = texts([typed.text(row) for row in has_result.tolist()])
        for row in np.flatnonzero(estimates.queried[rows]).tolist():
            result = typed.text(row)
            words[row] = tr("{result} (queried)", result=result) if result else tr("Queried")
    to_check = estimates.schedule.is_overdue[rows] | estimates.queried[rows]
    tones = np.select([to_check, estimates.unmeasured[rows]], [Tone.WATCH, Tone.MUTED], Tone.PLAIN)
    return Field(tr("Result"), words, tones=tones, sort_keys=estimates.observed[rows])


def _scale_ends(values: Floats, limits: list[float], is_log: bool) -> tuple[float, float]:
    values = values[np.isfinite(values) & ((values > 0) | (not is_log))]
    low = min([*limits, float(values.min(initial=np.inf))])
    high = max([*limits, float(values.max(initial=-np.inf))])
    if not low < high:
        return (0.1, 10.0) if is_log else (0.0, max(high, 0) * 2 or 1.0)
    if is_log:
        if limits:
            low = max(low, min(limits) / FURTHEST_PAST_LIMIT**2)
            high = min(high, max(limits) * FURTHEST_PAST_LIMIT**2)
        return low / MARGIN**3, high * MARGIN**3
    if limits and max(limits) > 0:
        high = min(high, FURTHEST_PAST_LIMIT * max(limits))
    room = (high - low) * (MARGIN - 1)
    # A test such as pH never comes near zero.
    return 0.0 if 0 <= low < high / 2 else low - room, high + room


def sample_detail(assessment: Assessment, row: int) -> SampleDetail:
    """Returns one sample's estimate, interval, verdict and notes in words."""
    estimates = assessment.estimates
    target = estimates.model.schema.target.heading
    remarks = []
    if estimates.measured and not estimates.unmeasured[row]:
        remarks.append(tr("The measured result is {result}.", result=cell_text(estimates.measured, row)))
    elif not np.isnan(assessment.chances[row]):
        chance = chance_text(float(assessment.chances[row]))
        over = tr("Chance of a result over the limit: {chance}.", chance=chance)
        under = tr("Chance of a result under the limit: {chance}.", chance=chance)
        remarks.append(over if assessment.limits[assessment.limit_of[row]].is_maximum else under)
    interval = tr(
        "{level} interval: {lower} to {upper}",
        level=format_confidence(estimates.model.confidence),
        lower=float(estimates.lower[row]),
        upper=format_amount(estimates.upper[row], target.unit),
    )
    has_estimate = not np.isnan(estimates.estimate[row])
    return SampleDetail(
        title=tr("Estimated {test}, {sample}", test=target.short_name, sample=sample_name(estimates.samples, row)),
        estimate=format_amount(estimates.estimate[row], target.unit) if has_estimate else tr("No estimate"),
        interval=interval if has_estimate else "",
        verdict=verdict_text(Verdict(assessment.verdicts[row]), bool(assessment.by_measurement[row])),
        tone=Tone(assessment.tones[row]),
        remarks=sentences(*remarks, estimates.notes[row]),
    )

"""Why a result, an estimate or a mean is where it is, as far as the sheet can tell."""

import numpy as np

from wqdesk.engine.compliance.limits import Quantity
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.text import format_amount, sentences, tr
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.influence import sample_influence
from wqdesk.engine.report.views.compliance import cell_text, sample_day
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples

USUAL_SAMPLES = 30
# An input is named as the cause if it moved the estimate by this share, and is itself this share from its usual level.
LEAST_INFLUENCE = 0.1
LEAST_DEPARTURE = 0.15


def usual_level(samples: Samples, column: Column, row: int) -> float:
    """Returns the median of a column's last results at a sample's site before it, or NaN."""
    earlier = ~(samples.days >= samples.days[row]) & (samples.site_codes == samples.site_codes[row])
    earlier[row] = False
    rows = np.flatnonzero(earlier & ~np.isnan(column.values))
    rows = rows[np.argsort(samples.days[rows], kind="stable")[-USUAL_SAMPLES:]]
    return float(np.median(column.values[rows])) if len(rows) else np.nan


def estimate_cause(estimates: Estimates, row: int, sign: int) -> str:
    """Names the input that moved an estimate furthest up, or with `sign` -1 down. Empty if none stands out."""
    if np.isnan(estimates.estimate[row]):
        return ""
    moves = sample_influence(estimates, row)
    schema = estimates.model.schema
    samples = estimates.samples
    labels = [variable.heading.label for variable in schema.inputs]
    place = max(range(len(labels)), key=lambda place: sign * moves.get(labels[place], 0))
    name = labels[place]
    column = estimates.inputs[place]
    usual = usual_level(samples, column, row)
    # Influence is measured against all sites, so at a dirty one an input may have it and yet be lower than usual.
    side = np.sign(column.values[row] - np.nanmedian(schema.history.inputs[:, place]))
    influential = sign * moves.get(name, 0) > LEAST_INFLUENCE * abs(estimates.estimate[row])
    if not (influential and side * (column.values[row] - usual) > LEAST_DEPARTURE * abs(usual)):
        return ""
    return tr(
        "{test} was {value} that day, compared with a usual {usual}.",
        test=column.heading.short_name,
        value=cell_text(column, row),
        usual=format_amount(usual, column.heading.unit),
    )


def result_cause(series: AnalyteSeries, row: int, sign: int) -> str:
    """Returns what the same-day tests say of a measured result, or else the test's usual level."""
    for estimates in series.estimates:
        if np.isnan(estimates.estimate[row]):
            continue
        end = estimates.upper[row] if sign > 0 else estimates.lower[row]
        beyond = sign * (series.stated[row] - end)
        cause = estimate_cause(estimates, row, sign)
        # In an upset a result often overshoots its interval, so a same-day test that moved too speaks against a typo.
        if beyond > (abs(end) if cause else 0):
            expected = format_amount(estimates.estimate[row], series.heading.unit)
            return tr("The same-day tests pointed to about {expected}, so it may be a typing error.", expected=expected)
        if cause:
            return cause
    usual = usual_level(series.samples, series.column, row) if series.column else np.nan
    return (
        "" if np.isnan(usual) else tr("It is usually about {usual}.", usual=format_amount(usual, series.heading.unit))
    )


def leading_sample(period: PeriodStatus) -> int | None:
    """Returns the sample, measured or estimated, that pushes a period furthest towards its limit."""
    series = period.series
    rows = period.rows
    values = series.stated[rows].copy()
    for place, estimates in enumerate(series.estimates):
        own = series.model_of[rows] == place
        values[own] = estimates.estimate[rows[own]]
    return None if np.isnan(values).all() else int(rows[np.nanargmax(_worse_side(period) * values)])


def period_cause(period: PeriodStatus) -> str:
    """Returns the words for a period's leading sample, and for that sample's own cause."""
    row = leading_sample(period)
    if row is None:
        return tr("Recent results have been near the limit or past it.")
    series = period.series
    sign = _worse_side(period)
    if series.column and series.measured[row]:
        cause = result_cause(series, row, sign)
    else:
        cause = estimate_cause(series.estimates[series.model_of[row]], row, sign)
    is_the_only_one = len(period.rows) == 1 and not period.planned
    return cause if cause and is_the_only_one else sentences(worst_sample_text(series, row), cause)


def worst_sample_text(series: AnalyteSeries, row: int) -> str:
    """Returns the sentence that names a period's leading sample."""
    day = sample_day(series.samples, row)
    if series.column and series.measured[row]:
        return tr("The worst result was {value} on {day}.", value=cell_text(series.column, row), day=day)
    value = format_amount(series.estimates[series.model_of[row]].estimate[row], series.heading.unit)
    return tr("The worst sample is from {day}, estimated at {value}.", value=value, day=day)


def _worse_side(period: PeriodStatus) -> int:
    """Returns 1 if high results are bad for a period, and -1 if low ones are. A high effluent spoils a removal."""
    return -period.limit.sign if period.limit.quantity is Quantity.REMOVAL else period.limit.sign

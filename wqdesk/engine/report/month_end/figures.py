"""One box of the form in words: the worst figure, to the lab's own precision, and its limit."""

import datetime as dt
import math
from dataclasses import replace

from wqdesk.engine.compliance.limits import Period, Quantity
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.periods import judged_period
from wqdesk.engine.compliance.rounding import DIGITS, figure_to_places
from wqdesk.engine.core.text import decimals_for, format_number, tr, trn
from wqdesk.engine.report.month_end.entries import Entry
from wqdesk.engine.report.month_end.form import Figure
from wqdesk.engine.report.month_end.judged import JudgedMonth, is_exceeded
from wqdesk.engine.report.tables import AS_TYPED, qualified_text
from wqdesk.engine.report.views.limits import in_force, statistic_text
from wqdesk.engine.samples.columns import EXACT, SIGNS

# An average of whole numbers gets one decimal place while it is below this.
WHOLE_FROM = 100


def figure_of(judged: JudgedMonth, entry: Entry) -> Figure:
    """Returns an entry's worst figure, as typed and as the open queries would have it."""
    if entry.tally:
        worst = entry.tally.worst
        measured = _number(judged, entry, worst.value, worst.qualifier, is_single=True)
        proposed = _number(judged, entry, entry.tally.corrected, EXACT, is_single=True)
    else:
        measured = _worst_period(judged, entry, corrected=False)
        is_queried = any(each.corrected for each in entry.periods)
        proposed = (_worst_period(judged, entry, corrected=True) or tr("no result")) if is_queried else ""
    return Figure(
        measured=measured,
        limit=_bound(entry),
        statistic=_statistic(judged, entry),
        is_exceeded=entry.exceedances > 0,
        proposed="" if proposed == measured else proposed,
    )


def lab_number_text(value: float, places: int | None) -> str:
    """Returns a result with the lab's usual decimal places, or with more if it was typed so."""
    if places is None:
        return figure_to_places(value, decimals_for(value, DIGITS + 1))
    typed = format_number(value, AS_TYPED)
    return typed if len(typed.partition(".")[2]) > places else figure_to_places(value, places)


def _worst_period(judged: JudgedMonth, entry: Entry, *, corrected: bool) -> str:
    def value(period: PeriodStatus) -> float:
        return period.corrected.measured if corrected and period.corrected else period.measured

    limit = entry.limit
    known = [each for each in entry.periods if not math.isnan(value(each))]
    if not known:
        return ""
    # Under an either/or limit the highest figure may be excused, while a lower one is not.
    worst = max(known, key=lambda each: (is_exceeded(each) and not corrected, limit.sign * value(each)))
    if not limit.allows_failures:
        is_single = judged_period(limit) is Period.DAY and worst.results == 1
        figure = worst.shown if value(worst) == worst.measured else value(worst)
        return _number(judged, entry, figure, worst.qualifier, is_single=is_single)
    if not (worst.series.samples.dates[worst.rows].astype("datetime64[M]") == judged.month).any():
        return ""
    return trn("{count} failure to date", "{count} failures to date", int(value(worst)))


def _number(judged: JudgedMonth, entry: Entry, value: float, qualifier: int, *, is_single: bool) -> str:
    """Returns a figure to the lab's decimal places. A load or a converted figure gets three significant digits."""
    if math.isnan(value):
        return qualified_text("", qualifier)
    quantity = entry.limit.quantity
    column = next((each for each in judged.columns if entry.series and each.name == entry.series.candidate.name), None)
    places = judged.places[column.name] if column else None
    is_converted = column is not None and column.heading.unit is not None and entry.unit != column.heading.unit
    if quantity is Quantity.REMOVAL:
        places = 1
    elif quantity is Quantity.LOAD or places is None or is_converted:
        places = decimals_for(value, DIGITS)
    elif is_single:
        return SIGNS[qualifier] + lab_number_text(value, places)
    elif not places and abs(value) < WHOLE_FROM:
        places = 1
    return SIGNS[qualifier] + figure_to_places(value, places, entry.limit.value)


def _bound(entry: Entry) -> str:
    limit = entry.limit
    if not entry.has_limit:
        return ""
    number = lab_number_text(limit.value, 1 if entry.heading.analyte == "ph" else 0)
    bound = f"{'≤' if limit.is_maximum else '≥'} {number}"
    if limit.or_removal is None:
        return bound
    return tr("{bound} (or ≥ {removal}% removal)", bound=bound, removal=format_number(limit.or_removal, AS_TYPED))


def _statistic(judged: JudgedMonth, entry: Entry) -> str:
    limit = entry.limit
    text = statistic_text(replace(limit, allows_failures=False), entry.series)
    allowed = next((each.failures_allowed for each in entry.periods), None)
    if allowed is not None:
        text = trn("with {count} failure allowed", "with {count} failures allowed", allowed)
    elif limit.period is Period.CALENDAR_YEAR:
        text = tr("{statistic}, to date", statistic=text)
    elif len(entry.periods) > 1 and limit.period not in (Period.SAMPLE, Period.DAY):
        text = (
            tr("highest {statistic}", statistic=text) if limit.is_maximum else tr("lowest {statistic}", statistic=text)
        )
    first, last = limit.first_day or dt.date.min, limit.last_day or dt.date.max
    is_partial = first > judged.first_day or last < judged.last_day
    return tr("{statistic}, {dates}", statistic=text, dates=in_force(limit)) if is_partial else text

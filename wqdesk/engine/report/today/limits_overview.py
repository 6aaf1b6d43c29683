"""Each limit's standing in words and figures, for the pictures on the Today page and the table in the daily report."""

import datetime as dt
import math
from dataclasses import replace

import numpy as np

from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.standings import Standing
from wqdesk.engine.compliance.limits import Period
from wqdesk.engine.compliance.period_status import REAL_RISK, PeriodOutlook, PeriodStatus, Reason, Status
from wqdesk.engine.compliance.periods import period_bounds
from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.compliance.single_results import SiteResults
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_number, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import table_of_rows
from wqdesk.engine.report.today.links import TO_PERMIT, Link, cell_link
from wqdesk.engine.report.today.tables import EVERY_SITE, MOST_LINES, LinkedTable, estimate_text, with_range
from wqdesk.engine.report.views import compliance
from wqdesk.engine.report.views.limits import bound_symbol, limit_title
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.sample_filter import SampleFilter

_PERIOD_WORDS = {
    Period.CALENDAR_WEEK: (tr("This week"), tr("Last week")),
    Period.SUNDAY_WEEK: (tr("This week"), tr("Last week")),
    Period.CALENDAR_MONTH: (tr("This month"), tr("Last month")),
}


@frozen
class LimitLine:
    name: str
    bound: str
    status: str
    tone: Tone
    dates: str = ""
    when: str = ""
    """The dates in a word or two, such as "This week"."""
    measured: str = ""
    projected: str = ""
    limit_value: float = math.nan
    is_maximum: bool = True
    measured_value: float = math.nan
    projection: PeriodOutlook | None = None
    link: Link = TO_PERMIT
    open_period: PeriodStatus | None = None
    """The period, if it has samples to come for which values can be tried."""


def limit_lines(
    briefing: Briefing, sites: SampleFilter = EVERY_SITE, most: int = MOST_LINES
) -> tuple[list[LimitLine], int]:
    """Returns the first lines, with the limits that check nothing last, and how many there are in all."""
    names = briefing.lab.samples.site_names
    kept = {name for name, keep in zip(names, sites.keeps_sites(names), strict=True) if keep}
    standings = [each for each in briefing.standings if each.site in kept]
    lines = [_line(each, briefing.lab.day) for each in standings[:most]]
    lines.sort(key=lambda line: line.tone not in (Tone.WATCH, Tone.CONCERN, Tone.ALARM))
    unplaced = [each.limit for each in briefing.status.unplaced]
    lines += [LimitLine(limit_title(limit), bound_symbol(limit), tr("Not checked"), Tone.MUTED) for limit in unplaced]
    return lines[:most], len(standings) + len(unplaced)


def limits_overview(briefing: Briefing, most: int = MOST_LINES) -> LinkedTable:
    """Returns the lines as a table."""
    lines, total = limit_lines(briefing, most=most)
    rows = [
        (each.name, each.bound, each.dates, each.measured, each.projected, (each.status, each.tone)) for each in lines
    ]
    names = tr("Parameter"), tr("Limit"), tr("Period"), tr("Measured"), tr("Projected"), tr("Status")
    table = table_of_rows(tr("Permit limits"), names, rows)
    return LinkedTable(table, tuple(each.link for each in lines), total - len(lines))


def _line(standing: Standing, today: dt.date | None) -> LimitLine:
    limit = standing.limit
    basis = standing.basis
    line = LimitLine(
        name=compliance.at_site(limit_title(limit, standing.series), standing.site, standing.series.samples),
        bound=bound_symbol(limit),
        status=compliance.status_text(limit, standing.status),
        tone=compliance.STATUS_TONES[standing.status],
        limit_value=limit.value,
        is_maximum=limit.is_maximum,
    )
    if isinstance(basis, PeriodStatus):
        line = _with_period(line, basis, standing.status, today)
    elif basis:
        line = _with_results(line, basis, standing.status)
    if flagged := standing.flagged:
        estimates = flagged.assessment.estimates
        scale = limit.value / flagged.limit.value if flagged.limit.value else 1
        ends = PeriodOutlook(
            *(scale * each[flagged.row] for each in (estimates.estimate, estimates.lower, estimates.upper))
        )
        line = replace(line, link=Link("predict", estimates.model, flagged.row))
        if not math.isnan(ends.estimate):
            line = replace(line, projected=estimate_text(*ends), projection=ends)
        line = _with_chance(line, standing.status, flagged.assessment.chances[flagged.row])
    return line


def _with_period(line: LimitLine, period: PeriodStatus, status: Status, today: dt.date | None) -> LimitLine:
    dates = compliance.period_dates(period)
    measured = compliance.figure_text(period)
    if period.corrected and period.failures_allowed is None and not math.isnan(period.corrected.measured):
        corrected = compliance.mean_text(period.corrected.measured, period.limit.value)
        measured = tr("{typed} ({corrected} if corrected)", typed=measured or tr("no result"), corrected=corrected)
    line = replace(
        line,
        bound=bound_symbol(period.limit, period.unit),
        dates=dates,
        when=(today and _period_in_words(period, today)) or dates,
        measured=measured,
        measured_value=period.measured,
        projection=period.outlook,
    )
    if period.failures_allowed is not None:
        allowed = period.failures_allowed
        bound = trn("{bound}, {count} failure allowed", "{bound}, {count} failures allowed", allowed, bound=line.bound)
        line = replace(line, bound=bound, limit_value=allowed, is_maximum=True)
    if period.takes_trial_values:
        line = replace(line, open_period=period)
    if period.outlook:
        line = replace(line, projected=with_range(*compliance.outlook_texts(period)))
    if status is not period.status:
        return line
    if period.reason is Reason.NO_RESULTS:
        return replace(line, status=tr("No result") if period.is_finished else tr("No result yet"))
    return replace(line, status=compliance.status_cell(period), tone=compliance.status_tone(period))


def _with_results(line: LimitLine, tally: SiteResults, status: Status) -> LimitLine:
    worst = tally.worst
    value = compliance.single_text(worst)
    if not math.isnan(tally.corrected):
        value = tr("{typed} ({corrected} if corrected)", typed=value, corrected=format_number(tally.corrected, 6))
    extreme = tr("highest {result}", result=value) if worst.limit.is_maximum else tr("lowest {result}", result=value)
    is_current = worst.series.days[worst.row] > worst.series.schedule.today - CURRENT_DAYS
    dates = (
        trn("Last {count} day", "Last {count} days", CURRENT_DAYS)
        if is_current
        else compliance.sample_day(worst.series.samples, worst.row)
    )
    line = replace(
        line,
        bound=bound_symbol(worst.limit, worst.unit),
        dates=dates if worst.day else "",
        when=dates if worst.day else "",
        measured=extreme,
        measured_value=worst.value,
        link=cell_link(worst.series.samples, worst.series.column, worst.row),
    )
    if tally.beyond:
        return replace(line, status=trn("{count} exceedance", "{count} exceedances", tally.beyond))
    return replace(line, status=tr("Met so far")) if status.is_met else _with_chance(line, status, tally.chance)


def _with_chance(line: LimitLine, status: Status, chance: float) -> LimitLine:
    """Returns the line with its chance in place of "At risk", which may stand for 3% or for 49%."""
    if status is not Status.AT_RISK or not chance > 0:
        return line
    text = tr("{chance} risk", chance=compliance.chance_text(chance))
    return replace(line, status=text, tone=Tone.WATCH if chance >= REAL_RISK else Tone.MUTED)


def _period_in_words(period: PeriodStatus, today: dt.date) -> str:
    """Returns "This week", "Last month" or the like, or nothing if only its dates will do."""
    words = _PERIOD_WORDS.get(period.limit.period)
    if words and period.start <= today <= period.end:
        return words[0]
    first_of_present, _ = period_bounds(period.limit, period.limit.period, np.array([day_number(today)]))
    return words[1] if words and day_number(period.end) + 1 == first_of_present[0] else ""

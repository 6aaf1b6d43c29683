"""The permit's periods as tables, and for any of them a chart of the earlier ones."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_status import PeriodStatus, Status
from wqdesk.engine.compliance.permit_status import (
    PermitStatus,
    earlier_periods,
    is_reported_in,
    month_bounds,
    permit_status,
)
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind, level_line
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views import compliance
from wqdesk.engine.report.views.limits import at_named_site, bound_text, limit_title, limited_text, unplaced_notices
from wqdesk.engine.report.views.permit_tables import brief_periods_table, periods_table, singles_table
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.units import conversion

CHARTED_PERIODS = 40
CHARTED_RESULTS = 90
MOST_CHARTED_DAYS = 3660


@frozen(eq=False)
class StatusSection(Section):
    """Its summary is the sentences on its worst line."""

    lines: tuple[Sequence[PeriodStatus | SiteResults], ...] = ()
    """For each table, what each of its rows shows."""


def month_section(
    samples: Samples,
    estimates: Sequence[Estimates],
    limits: Sequence[Limit],
    month: np.datetime64 | None = None,
    progress: Progress = SILENT,
    sample_filter: SampleFilter | None = None,
) -> StatusSection:
    """Returns a month's periods: by default today's month, with every earlier period that is still open.

    With no limit at all, what is estimated still gets its monthly average.
    """
    this_month = samples.latest_sampled.astype("datetime64[M]")
    month = this_month if month is None else month.astype("datetime64[M]")
    judged = limits or ([Limit(math.nan, period=Period.CALENDAR_MONTH)] if estimates and not np.isnat(month) else [])
    first_day, last_day = (None, None) if np.isnat(month) else month_bounds(month)
    status = permit_status(samples, estimates, judged, first_day, last_day, progress, with_awaited=month == this_month)
    if month != this_month:
        status = replace(status, periods=tuple(each for each in status.periods if is_reported_in(each, month)))
    return status_section(status, samples, sample_filter)


def status_section(status: PermitStatus, samples: Samples, sample_filter: SampleFilter | None = None) -> StatusSection:
    """Returns the judge's periods and single results as tables, the one with the worst line first."""
    if sample_filter and sample_filter.sites:
        status = _at_sites(status, samples, sample_filter)
    days = [each for each in status.periods if compliance.is_daily(each.limit)]
    means = [each for each in status.periods if not compliance.is_daily(each.limit)]
    groups: list[tuple[Sequence[PeriodStatus | SiteResults], Table]] = [
        (periods, periods_table(title, periods))
        for title, periods in ((tr("Averages"), means), (tr("Days"), days))
        if periods
    ]
    if status.singles:
        groups.append((status.singles, singles_table(status.singles)))
    groups.sort(key=lambda group: _rank(group[0][0]))
    return StatusSection(
        title=tr("Permit limits"),
        summary=line_sentences(groups[0][0][0]) if groups else "",
        tables=tuple(table for _, table in groups),
        notices=tuple(unplaced_notices(status.unplaced)),
        lines=tuple(lines for lines, _ in groups),
    )


def in_brief(section: StatusSection) -> Section:
    """Returns the section with no summary, and with only the columns that fit a window."""
    tables = [
        brief_periods_table(table, periods)
        if (periods := [each for each in lines if isinstance(each, PeriodStatus)])
        else table
        for table, lines in zip(section.tables, section.lines, strict=True)
    ]
    return replace(section, summary="", tables=tuple(tables))


def line_sentences(line: PeriodStatus | SiteResults) -> str:
    """Returns the sentences on one row of a table."""
    if isinstance(line, PeriodStatus):
        return compliance.period_sentences(line)
    return compliance.breach_text(line.worst) if line.beyond else ""


def line_charts(line: PeriodStatus | SiteResults) -> tuple[Chart, ...]:
    """Returns the chart for one row of a table."""
    return (means_chart(line) if isinstance(line, PeriodStatus) else results_chart(line.worst),)


def with_chart(section: StatusSection) -> StatusSection:
    """Returns the section with the chart of its worst line."""
    return replace(section, charts=line_charts(section.lines[0][0])) if section.lines else section


def _at_sites(status: PermitStatus, samples: Samples, sample_filter: SampleFilter) -> PermitStatus:
    kept = sample_filter.keeps_sites(samples.site_names)
    return replace(
        status,
        periods=tuple(each for each in status.periods if kept[each.site_code]),
        breaches=tuple(each for each in status.breaches if kept[samples.site_codes[each.row]]),
        singles=tuple(each for each in status.singles if kept[samples.site_codes[each.worst.row]]),
    )


def _rank(line: PeriodStatus | SiteResults) -> int:
    if isinstance(line, PeriodStatus):
        return line.status.rank
    if line.beyond and not line.worst.limit.allows_failures:
        return Status.EXCEEDED.rank
    return (Status.CANNOT_ASSESS if line.unclear else Status.MET).rank


def means_chart(period: PeriodStatus) -> Chart:
    """Returns the site's measured figures up to this period, and this period's projection."""
    limit = period.limit
    days = min(CHARTED_PERIODS * ((period.end - period.start).days + 1), MOST_CHARTED_DAYS)
    history = [each for each in earlier_periods(period, days)[-CHARTED_PERIODS:] if each.results]
    starts = np.array([each.start for each in history], "datetime64[s]")
    means = np.array([each.measured for each in history], float)
    at_least = np.array([each.qualifier == ABOVE for each in history], bool)
    points = Series("", SeriesKind.POINTS, starts, means)
    series = [
        Series("", SeriesKind.LINE, starts, means, Tone.MUTED),
        points.take(~at_least, tr("Measured"), Tone.MEASURED),
    ]
    if at_least.any():
        series.append(points.take(at_least, tr("Measured, at least"), Tone.WATCH))
    if period.outlook:
        estimate, lower, upper = (np.array([value]) for value in period.outlook)
        start = np.array([period.start], "datetime64[s]")
        tone = compliance.status_tone(period)
        series.append(Series(tr("Projected"), SeriesKind.POINTS, start, estimate, tone, (lower, upper)))
    if period.has_limit:
        span = np.array([(history or [period])[0].start, period.end], "datetime64[s]")
        if period.failures_allowed is None:
            series.append(_limit_line(limit, period.unit, span))
        else:
            series.append(level_line(tr("Failures allowed"), span, period.failures_allowed, Tone.ALARM))
    title = at_named_site(limit_title(limit, period.series), period.site)
    y_label = (
        tr("Failing samples") if limit.allows_failures else with_unit(limited_text(limit, period.series), period.unit)
    )
    return Chart(title, tr("Start of the period"), y_label, tuple(series))


def results_chart(worst: SingleResult) -> Chart:
    """Returns one site's results up to the end of its worst one's month, against their limit."""
    limit = worst.limit
    series = worst.series
    samples = series.samples
    rows = samples.rows_at_site(samples.site_codes[worst.row])
    months = samples.dates.astype("datetime64[M]")
    rows = rows[(series.measured & ~(months > months[worst.row]))[rows]]
    if worst.day:
        rows = rows[~np.isnat(samples.dates[rows])]
        rows = rows[np.argsort(samples.dates[rows], kind="stable")]
    rows = rows[min(max(len(rows) - CHARTED_RESULTS, 0), rows.tolist().index(worst.row)) :]
    along = samples.dates if worst.day else samples.rows.astype(float)
    factor, offset = conversion(series.heading.unit or worst.unit or "", worst.unit or "") or (1, 0)
    results = Series("", SeriesKind.POINTS, along, series.stated * factor + offset, describe=samples.describe)
    drawn = results.take(rows, tr("Measured"), Tone.MEASURED), _limit_line(limit, worst.unit, along[rows])
    test = limited_text(limit, series)
    return Chart(
        at_named_site(test, worst.site), tr("Date") if worst.day else tr("Row"), with_unit(test, worst.unit), drawn
    )


def _limit_line(limit: Limit, unit: str | None, x: np.ndarray) -> Series:
    return level_line(tr("Limit, {bound}", bound=bound_text(limit, unit)), x, limit.value, Tone.ALARM)

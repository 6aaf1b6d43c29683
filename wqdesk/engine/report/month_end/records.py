"""What stands behind the form: the month's results day by day, and the audit trail of what people answered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.limits import Period, Quantity
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import format_weekday, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.month_end.entries import Entry, TestAtSite
from wqdesk.engine.report.month_end.figures import figure_of, lab_number_text
from wqdesk.engine.report.month_end.form import TextColumn
from wqdesk.engine.report.month_end.judged import JudgedMonth, is_exceeded
from wqdesk.engine.report.tables import qualified_text
from wqdesk.engine.report.views.queries import audit_trail
from wqdesk.engine.report.views.samples import axis_title
from wqdesk.engine.samples.columns import Column, Role

QUALIFIED_MARK = "Q"
QUERIED_MARK = "?"


def day_columns(judged: JudgedMonth, entries: Mapping[TestAtSite, Sequence[Entry]]) -> tuple[TextColumn, ...]:
    """Returns a line for each sample that is in any figure, with those of a week that spans two months."""
    samples = judged.lab.samples
    days = samples.dates.astype("datetime64[D]")
    is_used = (days >= np.datetime64(judged.first_day_used)) & (days <= np.datetime64(judged.last_day_used))
    rows = np.flatnonzero(is_used & samples.was_sampled)
    rows = rows[np.lexsort((samples.site_codes[rows], samples.dates[rows]))]
    columns = [TextColumn(tr("Date"), tuple(format_weekday(day, year=False) for day in days[rows].tolist()))]
    if samples.with_role(Role.ID):
        columns.append(TextColumn(tr("Sample ID"), tuple(samples.ids[rows])))
    if len(samples.site_names) > 1:
        columns.append(TextColumn(tr("Site"), tuple(samples.sites[rows])))
    results = [_results(judged, column, rows) for column in judged.columns]
    if len(samples.site_names) > 1 or not len(rows):
        return (*columns, *results)
    names = (tr("Monthly average"), tr("Highest day"), tr("Lowest day"))
    labeled = [
        replace(each, texts=each.texts + (("",) * len(names) if place else names)) for place, each in enumerate(columns)
    ]
    for column, own in zip(judged.columns, results, strict=True):
        summary = _summary(judged, column, entries.get((column.name, samples.site_names[0]), ()))
        labeled.append(replace(own, texts=own.texts + summary, tones=own.tones + (int(Tone.PLAIN),) * len(names)))
    return tuple(labeled)


def _summary(judged: JudgedMonth, column: Column, entries: Sequence[Entry]) -> tuple[str, str, str]:
    """Returns a column's average, highest day and lowest day, unless the form has them in another unit."""
    reported = {
        each.limit.period: each
        for each in entries
        if not each.has_limit
        and each.limit.quantity is Quantity.CONCENTRATION
        and column.heading.unit in (None, each.unit)
    }
    if len(reported) < 2:
        return "", "", ""
    highest = reported[Period.DAY]
    lowest = replace(highest, limit=replace(highest.limit, is_maximum=False))
    average = "" if column.heading.analyte == "ph" else figure_of(judged, reported[Period.CALENDAR_MONTH]).measured
    return average, figure_of(judged, highest).measured, figure_of(judged, lowest).measured


def _results(judged: JudgedMonth, column: Column, rows: Ints) -> TextColumn:
    status = judged.permit
    beyond = {
        each.row for each in status.breaches if each.series.candidate.name == column.name and not each.is_proposed
    }
    for period in filter(is_exceeded, status.periods):
        is_daily = period.limit.period is Period.DAY and not period.limit.allows_failures
        if is_daily and period.limit.quantity is Quantity.CONCENTRATION and period.series.candidate.name == column.name:
            beyond.update(period.rows.tolist())
    queries = (*status.queries, *judged.reported.queries)
    queried = {row for query in queries if query.column == column.name for row in query.rows.tolist()}
    qualified = {each.row for each in judged.qualified if each.column is column}
    series = next(each.own.series for each in judged.unlimited if each.own.series.column is column)
    is_pending = series.incubating & (series.schedule.chances == 1)
    is_unread = column.is_unread
    places = judged.places[column.name]
    texts = []
    tones = []
    for row in rows.tolist():
        value = float(column.values[row])
        text = qualified_text("" if np.isnan(value) else lab_number_text(value, places), column.qualifiers[row])
        if not text:
            text = tr("unreadable") if is_unread[row] else tr("pending") if is_pending[row] else ""
        marks = [mark for mark, own in ((QUALIFIED_MARK, qualified), (QUERIED_MARK, queried)) if row in own]
        texts.append(" ".join([text, *marks]))
        is_aside = not judged.in_month[row] or is_pending[row]
        tones.append(int(Tone.ALARM if row in beyond else Tone.MUTED if is_aside else Tone.PLAIN))
    return TextColumn(axis_title(column.heading), tuple(texts), tuple(tones))


def audit_columns(judged: JudgedMonth) -> tuple[TextColumn, ...]:
    """Returns the audit trail of the answers on the month's samples, or nothing if there are none."""
    trail = audit_trail(judged.lab.samples, judged.lab.journal, judged.first_day_used, judged.last_day_used)
    return tuple(TextColumn(each.name, tuple(map(each.text, range(len(trail))))) for each in trail.fields if len(trail))

"""Periods and single results as tables. Measurements and estimates never share a column."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.single_results import SiteResults
from wqdesk.engine.core.arrays import Floats, Texts, texts, unbroken_runs
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field, Table, filled
from wqdesk.engine.report.views import compliance
from wqdesk.engine.report.views.limits import bound_symbol, limit_title, limited_text

MOST_LINES_WITH_ROWS = 300
MOST_RUNS_OF_ROWS = 31
Line = TypeVar("Line")


def _worded(lines: Sequence[Line], keys: Sequence[Hashable], word: Callable[[Line], str]) -> Texts:
    """Returns each line's words, made once for all the lines that share a key. Thousands of sites share a few."""
    words = {each: word(line) for each, line in dict(zip(keys, lines, strict=True)).items()}
    return texts([words[each] for each in keys])


def periods_table(title: str, periods: Sequence[PeriodStatus]) -> Table:
    """Returns a line for each period."""
    limits = np.array([math.nan if each.limit.allows_failures else each.limit.value for each in periods])
    outlooks = np.array([each.outlook or (math.nan,) * 3 for each in periods])
    allowances = np.array([math.nan if compliance.is_out_of_reach(each) else each.rest_may_average for each in periods])
    typed = np.array([each.shown for each in periods])
    corrected = np.array([each.corrected.measured if each.corrected else math.nan for each in periods])
    limit_keys = [(id(each.limit), id(each.series), each.failures_allowed) for each in periods]
    sample_keys = [(id(each.series), each.incubating, each.planned) for each in periods]

    def figures(name: str, values: Floats, help: str, *, daily: bool = False) -> Field:
        return replace(compliance.means_field(name, values, limits, daily=daily), help=help)

    def by_limit(word: Callable[[PeriodStatus], str]) -> Texts:
        return _worded(periods, limit_keys, word)

    measured = figures(
        tr("Measured"),
        typed,
        tr("From measured results only, as typed."),
        daily=all(compliance.is_daily(each.limit) or each.limit.allows_failures for each in periods),
    )
    qualifiers = np.array([0 if math.isnan(each.measured) else each.qualifier for each in periods], np.int8)
    interval = tr("The period is expected to end between Lower and Upper once every result is in.")
    fields = [
        Field(tr("Limit on"), by_limit(lambda each: limit_title(each.limit, each.series))),
        Field(tr("Site"), texts(periods[0].series.samples.site_names)[[each.site_code for each in periods]]),
        Field(tr("Period"), _worded(periods, [(each.start, each.end) for each in periods], compliance.period_dates)),
        Field(
            tr("Status"),
            texts([compliance.status_cell(each) for each in periods]),
            help=tr("Met and Exceeded rest on measurements alone. A risk is the chance of ending beyond the limit."),
            tones=np.array([compliance.status_tone(each) for each in periods]),
        ),
        Field(tr("Limit"), by_limit(_limit_cell)),
        replace(measured, signs=qualifiers),
        figures(
            tr("If corrected"),
            np.where(np.isclose(corrected, typed), np.nan, corrected),
            tr("The figure if the proposals of the open queries are right."),
        ),
        Field(tr("Results"), np.array([each.results for each in periods])),
        Field(
            tr("Still to come"),
            _worded(periods, sample_keys, compliance.still_to_come),
            help=tr("From the test's usual sampling days, which you can correct under Sampling days."),
        ),
        figures(tr("Projected"), outlooks[:, 0], tr("An estimate that includes the pending and planned samples.")),
        figures(tr("Lower"), outlooks[:, 1], interval),
        figures(tr("Upper"), outlooks[:, 2], interval),
        figures(
            tr("Remaining may average"),
            allowances,
            tr("If the remaining samples average this, the period ends exactly on its limit."),
        ),
        Field(tr("Reported in"), texts([each.month or "–" for each in periods])),
        Field(tr("Note"), texts([compliance.DOUBT_TEXTS[each.reason] for each in periods])),
    ]
    if len(periods) <= MOST_LINES_WITH_ROWS:
        rows = texts([_sheet_rows(each) for each in periods])
        fields.append(Field(tr("Workbook rows"), rows, help=tr("The samples behind this line.")))
    note = tr("Each day's results are averaged first. A projection includes estimates, so it must not be reported.")
    return Table(title, filled(fields), note)


def brief_periods_table(full: Table, periods: Sequence[PeriodStatus]) -> Table:
    """Returns the main columns of `periods_table`, with each projection and its range in one cell."""
    kept = (tr("Limit on"), tr("Site"), tr("Period"), tr("Status"), tr("Limit"), tr("Measured"), tr("If corrected"))
    fields = {field.name: field for field in full.fields}
    shown = [fields[name] for name in kept if name in fields]
    if tr("Projected") in fields:
        middle, lower, upper = (fields[name] for name in (tr("Projected"), tr("Lower"), tr("Upper")))
        ranges = [
            f"{middle.text(row)} ({lower.text(row)}–{upper.text(row)})" if period.outlook else ""
            for row, period in enumerate(periods)
        ]
        shown.append(Field(middle.name, texts(ranges), help=middle.help, sort_keys=middle.values))
    shown += [fields[name] for name in (tr("Still to come"),) if name in fields]
    return replace(full, fields=tuple(shown))


def _limit_cell(period: PeriodStatus) -> str:
    bound = bound_symbol(period.limit, period.unit)
    if period.failures_allowed is None:
        return bound or period.unit or ""
    return trn("{bound}, {count} may fail", "{bound}, {count} may fail", period.failures_allowed, bound=bound)


def _sheet_rows(period: PeriodStatus) -> str:
    numbers = np.unique(period.series.samples.rows[period.rows])
    runs = unbroken_runs(numbers) if len(numbers) else []
    if len(runs) > MOST_RUNS_OF_ROWS:
        return trn(
            "{count} among {first} to {last}",
            "{count} among {first} to {last}",
            len(numbers),
            first=runs[0][0],
            last=runs[-1][1],
        )
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)


def singles_table(tallies: Sequence[SiteResults]) -> Table:
    """Returns a line for each limit and site."""
    worst = [each.worst for each in tallies]
    beyond = np.array([each.beyond for each in tallies])
    unclear = np.array([each.unclear for each in tallies])
    tones = np.array([Tone.WATCH if each.limit.allows_failures else Tone.ALARM for each in worst])
    limit_keys = [id(each.limit) for each in worst]
    samples = worst[0].series.samples
    rows = np.array([each.row for each in worst])
    fields = [
        Field(tr("Limit on"), _worded(worst, limit_keys, lambda each: limited_text(each.limit, each.series))),
        Field(tr("Site"), samples.sites[rows]),
        Field(tr("Limit"), _worded(worst, limit_keys, lambda each: bound_symbol(each.limit, each.unit))),
        Field(tr("Results"), np.array([each.count for each in tallies])),
        Field(tr("Beyond the limit"), beyond, tones=np.where(beyond, tones, Tone.PLAIN)),
        Field(
            tr("Cannot assess"),
            unclear if unclear.any() else np.full(len(tallies), np.nan),
            help=tr("A result such as >20 or <50 could be on either side of a limit of 30."),
            tones=np.where(unclear, Tone.WATCH, Tone.PLAIN),
        ),
        Field(
            tr("Worst result"),
            np.array([each.value for each in worst]),
            digits=6,
            signs=np.array([each.qualifier for each in worst], np.int8),
        ),
        Field(tr("Date"), samples.dates[rows]),
        Field(tr("Row"), samples.rows[rows]),
    ]
    note = tr("Measured results only. Estimates are judged on the Predict page.")
    return Table(tr("Single results"), filled(fields), note)

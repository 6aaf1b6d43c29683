"""The control charts of the BOD test, with what they show in a sentence."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.control_charts import ControlChart, control_charts
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.core.arrays import Bools, Floats, texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind
from wqdesk.engine.report.colours import SERIES, TONES
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.qc_batch import CONTROL_FIGURES

TITLE = tr("Control charts")
HALF_A_DAY = np.timedelta64(12, "h")


def control_charts_section(batches: Sequence[FilledBatch], bench: Bench, days: int | None = None) -> Section:
    """Returns the charts of so many days up to the latest batch, or of all. Earlier batches still set the limits."""
    first_day = batches[-1].day - dt.timedelta(days=days) if days else batches[0].day
    shown = [batch for batch in batches if batch.day >= first_day]
    charts = [chart for chart in control_charts(batches, bench) if chart.days[-1] >= np.datetime64(first_day)]
    names = _names(batches[-1].method.subtracts_blank)
    drifts = [text for chart in charts if (text := _drift_text(chart, names[chart.kind][0], bench))]
    summary, tone = _finding(shown, drifts)
    notices = [Notice("qc_drift", text, Severity.WARNING) for text in drifts if text not in summary]
    if needed := next((chart.results_needed for chart in charts if chart.kind is Kind.GGA), 0):
        text = trn(
            "Your lab's own GGA limits will appear after {count} more passing result.",
            "Your lab's own GGA limits will appear after {count} more passing results.",
            needed,
        )
        summary = sentences(summary, text)
    drawn = tuple(_chart(chart, chart.days >= np.datetime64(first_day), *names[chart.kind]) for chart in charts)
    return Section(TITLE, summary, (_batch_table(shown),), drawn, tuple(notices), tone=tone)


def _names(subtracts_blank: bool) -> dict[Kind, tuple[str, str]]:
    depletion = tr("Depletion (mg/L)")
    return {
        Kind.GGA: (tr("GGA"), tr("BOD (mg/L)")),
        Kind.BLANK: (tr("Blank"), depletion),
        Kind.SEED_CONTROL: (tr("Seeded blank") if subtracts_blank else tr("Seed correction"), depletion),
        Kind.DUPLICATE: (tr("Duplicates"), tr("Difference (% RPD)")),
    }


def _finding(batches: list[FilledBatch], drifts: list[str]) -> tuple[str, Tone]:
    failed = [
        batch for batch in batches if any(each.failed and each.kind is not Kind.SAMPLE for each in batch.outcomes)
    ]
    record = trn(
        "{failed} of {count} batch failed a control.",
        "{failed} of {count} batches failed a control.",
        len(batches),
        failed=len(failed),
    )
    if failed and failed[-1] is batches[-1]:
        faults = (each.text for each in qualifiers_of(failed[-1:]) if each.is_of_control)
        return sentences(*faults, record), Tone.CONCERN
    if drifts:
        return sentences(drifts[0], record), Tone.WATCH
    return sentences(tr("No control failed in the latest batch, of {day}.", day=batches[-1].day), record), Tone.GOOD


def _drift_text(chart: ControlChart, name: str, bench: Bench) -> str:
    """Returns what is unusual about a control's latest result, if it passed."""
    day = chart.days[-1].item().date()
    if chart.failed[-1]:
        return ""
    if chart.beyond_own_limits[-1]:
        return tr("{control} on {day} was outside your lab's own limits. It did not fail.", control=name, day=day)
    if not chart.ends_run[-1]:
        return ""
    if chart.values[-1] > chart.center[-1]:
        return tr(
            "{control} has been above your lab's average {run} times in a row.", control=name, run=bench.chart_run
        )
    return tr("{control} has been below your lab's average {run} times in a row.", control=name, run=bench.chart_run)


def _chart(chart: ControlChart, shown: Bools, title: str, axis: str) -> Chart:
    days = chart.days[shown]

    def steps(name: str, limits: Floats, kind: SeriesKind, colour: str) -> Series:
        """Returns a limit as a line that steps where it changes."""
        has_limit = ~np.isnan(limits[shown])
        limited, values = days[has_limit], limits[shown][has_limit]
        starts = np.flatnonzero(np.diff(values, prepend=np.inf))
        edges = np.append(limited[starts] - HALF_A_DAY, limited[-1:] + HALF_A_DAY)
        return Series(name, kind, edges.repeat(2)[1:-1], values[starts].repeat(2), colour=colour)

    points = Series("", SeriesKind.POINTS, chart.days, chart.values)
    is_advice = chart.kind is Kind.SEED_CONTROL and not np.isnan(chart.method_low[-1])
    outside_advice = (chart.values.round(6) < chart.method_low) | (chart.values.round(6) > chart.method_high)
    unusual = (chart.beyond_own_limits | chart.ends_run | (outside_advice & is_advice)) & ~chart.failed
    method, own = TONES[Tone.MUTED if is_advice else Tone.ALARM], SERIES[0]
    series = (
        steps(tr("Usual range") if is_advice else tr("Method limit"), chart.method_high, SeriesKind.LINE, method),
        steps("", chart.method_low, SeriesKind.LINE, method),
        steps(tr("Lab's limit"), chart.own_high, SeriesKind.GUIDE, own),
        steps("", chart.own_low, SeriesKind.GUIDE, own),
        steps(tr("Lab's average"), chart.center, SeriesKind.GUIDE, TONES[Tone.MUTED]),
        points.take(shown & ~chart.failed & ~unusual, tone=Tone.GOOD),
        points.take(shown & unusual, tr("Unusual"), Tone.WATCH),
        points.take(shown & chart.failed, tr("Failed"), Tone.ALARM),
    )
    return Chart(title, "", axis, tuple(each for each in series if len(each.y)))


def _batch_table(batches: list[FilledBatch]) -> Table:
    batches = batches[::-1]

    def control(kind: Kind) -> Field:
        name, decimals = CONTROL_FIGURES[kind]
        found = [batch.control(kind) for batch in batches]
        tones = np.array([Tone.CONCERN if each and each.failed else Tone.PLAIN for each in found])
        values = np.array([each and each.judged for each in found], float).round(decimals)
        return Field(name, values, AS_TYPED, tones=tones)

    qualifiers = [sentences(*(each.text for each in qualifiers_of([batch]))) for batch in batches]
    fields = (
        Field(tr("Sample date"), np.array([batch.day for batch in batches], "datetime64[s]")),
        control(Kind.GGA),
        control(Kind.BLANK),
        Field(tr("Seed correction (mg/L)"), np.array([batch.seed_correction for batch in batches], float), 2),
        control(Kind.DUPLICATE),
        Field(tr("Analyst"), texts([batch.analyst for batch in batches])),
        Field(tr("Qualifiers"), texts(qualifiers)),
    )
    return Table(tr("Batches"), fields)

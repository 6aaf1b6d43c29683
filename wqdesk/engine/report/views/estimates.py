"""A sheet's estimates as tables and charts, for the Predict page and the report."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.limits import WEEKS, Limit, Period
from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment
from wqdesk.engine.core.arrays import Bools, Ints, Texts, texts
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_day,
    format_number,
    listed,
    tr,
    trc,
    with_unit,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.influence import sample_influence
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, bar_chart, level_line, wants_log_axis
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.compliance import SHOWN_CHANCES
from wqdesk.engine.report.views.limits import at_named_site, bound_text, source_text, statistic_text
from wqdesk.engine.report.views.samples import axis_title, column_field, identity_fields, origin_fields
from wqdesk.engine.report.views.verdicts import verdict_field, verdict_kinds
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import SampleState

NAMED_FOR_WANT_OF_DATES = 120
FEWEST_DATES_ON_AXIS = 11
CHARTED = 500
HISTORY = 45
MOST_INFLUENCES = 7
MOST_AVERAGE_LIMITS = 2
STATE_WORDS = {
    SampleState.MEASURED: trc("state of a test", "Measured"),
    SampleState.INCUBATING: trc("state of a test", "Pending"),
    SampleState.PLANNED: trc("state of a test", "Planned"),
    SampleState.NOT_SAMPLED: trc("state of a test", "Not tested"),
}


def short_title(test: Heading) -> str:
    """Returns a test as sentences name it, with its unit, for a heading or an axis."""
    return test.title if test.short_name == test.name else axis_title(test)


def sample_name(samples: Samples, row: int) -> str:
    """Returns a sample as a sentence names it, such as "North, Jan 11"."""
    site, day = samples.sites[row], format_day(samples.dates[row])
    if site and day:
        return tr("{site}, {day}", site=site, day=day)
    by_row = tr("row {row}", row=int(samples.rows[row])) if samples.rows[row] else tr("typed sample")
    return day or samples.ids[row] or site or by_row


def is_sample(estimates: Estimates) -> Bools:
    """Returns which rows are samples. One that holds only a date is not."""
    return estimates.samples.was_sampled | ~estimates.unmeasured


def state_texts(estimates: Estimates, rows: Ints) -> Texts:
    """Returns whether each sample's result is measured, pending, overdue or not to come."""
    words = texts([STATE_WORDS[state] for state in SampleState])[estimates.states[rows]]
    words[estimates.schedule.is_overdue[rows]] = texts([trc("state of a test", "Overdue")])
    return words


def average_limits(assessment: Assessment, rows: Ints) -> list[Limit]:
    """Returns the limits on averages that cover these samples, the strictest first, if no limit judges them singly."""
    if not len(rows) or (assessment.limit_of[rows] >= 0).any():
        return []
    covering = (limit for limit in assessment.limits if limit.covers(assessment.estimates.samples)[rows].all())
    return sorted(covering, key=lambda limit: limit.sign * limit.value)[:MOST_AVERAGE_LIMITS]


def average_limit_name(limit: Limit) -> str:
    """Returns a name short enough to stand over the limit's line, such as "Monthly 30"."""
    value = format_number(limit.value, AS_TYPED)
    if limit.period in (*WEEKS, Period.ROLLING_WEEK):
        return tr("Weekly {value}", value=value)
    if limit.period in (Period.CALENDAR_MONTH, Period.ROLLING_MONTH):
        return tr("Monthly {value}", value=value)
    if limit.period is Period.CALENDAR_YEAR:
        return tr("Yearly {value}", value=value)
    return tr("Daily {value}", value=value)


def reach_average_limit(assessment: Assessment, rows: Ints) -> Bools:
    """Returns which of these samples' intervals reach the first of `average_limits`. That is no verdict."""
    estimates = assessment.estimates
    for limit in average_limits(assessment, rows):
        ends = (estimates.upper if limit.is_maximum else estimates.lower)[rows]
        return np.asarray(limit.sign * (ends - limit.value) >= 0)
    return np.zeros(len(rows), bool)


def estimate_fields(assessment: Assessment, rows: Ints, test: str = "") -> list[Field]:
    """Returns the columns that name these samples and give their estimates and verdicts."""
    estimates = assessment.estimates
    target = estimates.model.schema.target.heading
    level = format_confidence(estimates.model.confidence)
    interval = tr("The result should fall between Lower and Upper for {level} of samples.", level=level)
    fields = [
        *identity_fields(estimates.samples, rows),
        Field(
            tr("Estimated {test}", test=test or target.title),
            estimates.estimate[rows],
            help=tr("This is not a measurement. The result is as likely to be above it as below it."),
        ),
        Field(with_unit(tr("Lower, {level}", level=level), target.unit), estimates.lower[rows], help=interval),
        Field(with_unit(tr("Upper, {level}", level=level), target.unit), estimates.upper[rows], help=interval),
    ]
    if (assessment.limit_of >= 0).any():
        chance = tr("The chance that the result will be outside the limit. It is shown from 1% to 99%.")
        chances = np.where(estimates.unmeasured[rows], assessment.chances[rows].clip(*SHOWN_CHANCES), np.nan)
        fields += [
            verdict_field(assessment, rows, tr("Once there is a result, it decides.")),
            Field(with_unit(tr("Limit"), target.unit), assessment.limit_values[rows], AS_TYPED),
        ]
        if estimates.unmeasured[rows].any():
            fields.append(Field(tr("Chance of exceedance"), chances, percent=True, help=chance))
    return fields


def measured_fields(estimates: Estimates, rows: Ints, test: str = "") -> list[Field]:
    """Returns the column of these samples' results, if any has one."""
    if estimates.measured is None or estimates.unmeasured[rows].all():
        return []
    name = tr("Measured {test}", test=test or estimates.model.schema.target.heading.title)
    return [column_field(estimates.measured, rows, name, tr("From your workbook."))]


def short_fields(assessment: Assessment, rows: Ints) -> tuple[Field, ...]:
    """Returns the columns for a printed page, which name the test as the page's text does."""
    estimates = assessment.estimates
    test = short_title(estimates.model.schema.target.heading)
    return (*estimate_fields(assessment, rows, test), *measured_fields(estimates, rows, test))


def short_note_fields(estimates: Estimates, rows: Ints) -> list[Field]:
    """Returns the column that has a word or two in place of each note, if there are any notes."""
    words = texts(["", tr("See the Excel report")])[(estimates.notes[rows] != "").astype(int)]
    words[estimates.unusual[rows]] = texts([trc("an estimate", "Unreliable")])
    words[np.isnan(estimates.estimate[rows])] = texts([tr("No estimate")])
    tones = np.where(estimates.unusual[rows], Tone.WATCH, Tone.PLAIN)
    return [Field(tr("Note"), words, tones=tones)] if any(words) else []


def estimates_table(assessment: Assessment, rows: Ints) -> Table:
    """Returns these samples' estimates, results and inputs. Estimates and measurements never share a column."""
    estimates = assessment.estimates
    fields = [*estimate_fields(assessment, rows), *measured_fields(estimates, rows)]
    states = estimates.states[rows]
    if estimates.samples.rows.any() and (states[estimates.unmeasured[rows]] != SampleState.INCUBATING).any():
        meaning = tr("A day that was not tested still gets an estimate, but it does not count toward any average.")
        fields.append(Field(tr("Result"), state_texts(estimates, rows), help=meaning))
    if (estimates.notes[rows] != "").any():
        tones = np.where(estimates.unusual[rows], Tone.WATCH, Tone.PLAIN)
        fields.append(Field(tr("Note"), estimates.notes[rows], tones=tones))
    fields += [column_field(column, rows) for column in estimates.inputs]
    if estimates.trained_on[rows].any():
        meaning = tr("The model was trained on this sample, so its estimate comes from cross-validation.")
        words = texts(["", tr("yes")])[estimates.trained_on[rows].astype(int)]
        fields.append(Field(tr("In training"), words, help=meaning))
    if estimates.samples.rows.any():
        fields += origin_fields(estimates.samples, rows)
    return Table(tr("Estimates"), tuple(fields))


def limits_text(assessment: Assessment, rows: Ints) -> str:
    """Returns the limits by which these samples were judged, or else those on their averages."""
    unit = assessment.estimates.model.schema.target.heading.unit
    used = [assessment.limits[index] for index in np.unique(assessment.limit_of[rows]) if index >= 0]
    averages = [
        tr("{limit} ({statistic})", limit=_limit_text(limit, unit), statistic=statistic_text(limit))
        for limit in average_limits(assessment, rows)
    ]
    return listed([*(_limit_text(limit, unit) for limit in used), *averages])


def _limit_text(limit: Limit, unit: str | None) -> str:
    text = at_named_site(bound_text(replace(limit, unit=unit or "")), limit.site)
    return tr("{limit} ({source})", limit=text, source=source_text(limit.source)) if limit.source else text


def estimates_chart(assessment: Assessment, rows: Ints, title: str = "") -> Chart:
    """Returns the latest of these samples' estimates with their intervals, their results and their limits."""
    estimates = assessment.estimates
    samples = estimates.samples
    target = estimates.model.schema.target.heading
    title = title or _chart_title(estimates, rows)
    rows = rows[np.lexsort((rows, samples.dates[rows].astype(np.int64)))[-CHARTED:]]
    x: np.ndarray = np.arange(len(rows), dtype=float)
    categories: tuple[str, ...] = ()
    dates = samples.dates[rows]
    by_date = not np.isnat(dates).any() and len(np.unique(dates)) >= FEWEST_DATES_ON_AXIS
    if len(rows) <= NAMED_FOR_WANT_OF_DATES and not by_date:
        categories = tuple(sample_name(samples, row) for row in rows)
    elif by_date:
        x = dates
    results = Series(
        "",
        SeriesKind.POINTS,
        x,
        estimates.observed[rows],
        describe=lambda point: samples.describe(rows[point]),
        samples=rows if samples.rows.any() else None,
    )
    estimated = replace(results, y=estimates.estimate[rows], ranges=(estimates.lower[rows], estimates.upper[rows]))
    unmeasured = estimates.unmeasured[rows]
    series = [
        estimated.take(among & unmeasured, words or tr("Estimate"), tone or Tone.GOOD)
        for words, tone, among in verdict_kinds(assessment, rows)
        if (among & unmeasured).any()
    ]
    series.append(estimated.take(~unmeasured, tr("Earlier estimate"), Tone.MUTED))
    series.append(results.take(~np.isnan(results.y), tr("Measured"), Tone.MEASURED))

    def limit_line(name: str, along: np.ndarray, limit: Limit, tone: Tone) -> Series:
        return level_line(name, along[[0, -1]] + [-0.5, 0.5] if categories else along, limit.value, tone)

    series += [limit_line(average_limit_name(each), x, each, Tone.MUTED) for each in average_limits(assessment, rows)]
    for index, limit in enumerate(assessment.limits):
        if (judged := assessment.limit_of[rows] == index).any():
            name = tr("Limit, {amount}", amount=format_amount(limit.value, target.unit, AS_TYPED))
            series.append(limit_line(name, x[judged], limit, Tone.ALARM))
    log_y = wants_log_axis(estimates.estimate[rows])
    return Chart(title, "", short_title(target), tuple(series), categories, log_y=log_y)


def history_chart(assessed: AssessedRows, sample: int, kept: Bools) -> Chart:
    """Returns the chart of one sample's site: its listed samples, and the latest of those that a filter has `kept`."""
    assessment, listed_rows = assessed
    estimates = assessment.estimates
    samples = estimates.samples
    at_site = samples.rows_at_site(samples.site_codes[sample])
    others = at_site[(is_sample(estimates) & kept)[at_site]]
    recent = others[np.argsort(samples.dates[others].astype(np.int64), kind="stable")][-HISTORY:]
    rows = np.union1d(recent, np.intersect1d(at_site, listed_rows))
    site = samples.sites[sample]
    title = tr("Estimates and results at {site}", site=site) if site else tr("Estimates and results over time")
    chart = estimates_chart(assessment, rows, title)
    return replace(chart, y_label=estimates.model.schema.target.heading.unit or chart.y_label)


def _chart_title(estimates: Estimates, rows: Ints) -> str:
    level = format_confidence(estimates.model.confidence)
    if np.isnan(estimates.estimate[rows]).all():
        return tr("None of these samples has an estimate")
    if len(rows) > CHARTED:
        return tr("Estimates with their {level} intervals, latest {count}", level=level, count=CHARTED)
    return tr("Estimates with their {level} intervals", level=level)


def influence_chart(estimates: Estimates, sample: int) -> Chart | None:
    """Returns how far each input moved one sample's estimate, or None if it has none."""
    if np.isnan(estimates.estimate[sample]):
        return None
    moves = sorted(sample_influence(estimates, sample).items(), key=lambda move: -abs(move[1]))[:MOST_INFLUENCES]
    y_label = with_unit(tr("Effect on the estimate"), estimates.model.schema.target.heading.unit)
    return bar_chart(
        tr("What moved this estimate"), y_label, list(dict(moves)), {"": np.array([by for _, by in moves])}
    )

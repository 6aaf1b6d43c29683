"""The daily report: the day's briefing on one page, to sign."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk import __version__
from wqdesk.engine.briefing.alert import Alert
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.estimate_findings import open_samples
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.core.text import format_weekday, listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook import database
from wqdesk.engine.report.audit_sheets import audit_sheets
from wqdesk.engine.report.document import Appendix, Block, Facts, Page, Paragraph, ReportSheet, Title, sign_off
from wqdesk.engine.report.today import tables
from wqdesk.engine.report.today.alert_words import LEVEL_TONES, alert_words
from wqdesk.engine.report.today.answer import acknowledged_text, answer_of
from wqdesk.engine.report.today.limits_overview import limits_overview
from wqdesk.engine.report.today.recent_charts import TREND_DAYS, trend_chart, trend_subjects
from wqdesk.engine.report.today.task_words import task_words
from wqdesk.engine.report.views.compliance import cell_text
from wqdesk.engine.report.views.estimates import estimates_table
from wqdesk.engine.report.wording import moment_text

# With this many lines of each, the page is still one that can be read.
MOST_ALERTS = 16
ALERTS_IN_FULL = 5
MOST_TASKS = 6
MOST_LIMIT_LINES = 12
MOST_SAMPLE_LINES = 8
MOST_RESULTS_NAMED = 16
MOST_LINES_BESIDE_CHART = 24
MOST_ALERTS_LISTED = 1000
ESTIMATES_CAVEAT = tr(
    "Estimates and projections are not measurements, and do not replace the test. Their intervals are in parentheses."
)
NAMED_FILES = 4


def daily_report(briefing: Briefing, notes: Sequence[str] = ()) -> list[ReportSheet]:
    """Returns the page, and for the workbook the lines that it has no room for, the estimates and their sources."""
    lab = briefing.lab
    title = tr("Daily report for {day}", day=format_weekday(lab.day, year=True)) if lab.day else tr("Daily report")
    answer = answer_of(briefing)
    blocks: list[Block] = [*_head(lab, title), Paragraph(answer.headline, answer.tone, headline=True)]
    if answer.detail:
        blocks.append(Paragraph(answer.detail))
    # A small risk is a number in the table of limits.
    gaps = [each for each in briefing.reservations if not each.first.chance]
    alerts = [each for each in (*briefing.alerts, *gaps, *briefing.acknowledged) if each is not answer.alert]
    printed = [
        _alert_paragraph(alert, lab, in_full=place < ALERTS_IN_FULL) for place, alert in enumerate(alerts[:MOST_ALERTS])
    ]
    blocks += printed
    rest: list[ReportSheet] = []
    if more := len(alerts[MOST_ALERTS:]):
        text = trn(
            "{count} more alert is listed in the Excel report.",
            "{count} more alerts are listed in the Excel report.",
            more,
        )
        blocks.append(Paragraph(text, Tone.WATCH))
        every = tuple(_alert_paragraph(alert, lab, in_full=True) for alert in alerts[:MOST_ALERTS_LISTED])
        rest.append(Appendix(Page(tr("Alerts"), every)))
    tasks = [task_words(task, lab).text for task in briefing.tasks[:MOST_TASKS]]
    if tasks:
        blocks.append(Facts(tr("To do"), tuple((str(number), text) for number, text in enumerate(tasks, 1))))
    shown = [
        limits_overview(briefing, most=MOST_LIMIT_LINES),
        tables.latest_estimates(briefing, most=MOST_SAMPLE_LINES),
        tables.results_just_back(briefing, most=MOST_SAMPLE_LINES),
    ]
    blocks += [replace(each.table, note=each.left_off_text) for each in shown if len(each.table)]
    blocks += _measured_that_day(lab)
    lines = sum(len(each.table) for each in shown) + len(tasks) + 2 * len(printed)
    if lines <= MOST_LINES_BESIDE_CHART and lab.day and (subjects := trend_subjects(briefing)):
        blocks.append(trend_chart(lab, subjects[0], TREND_DAYS[0]))
    blocks += [Paragraph(sentences(ESTIMATES_CAVEAT, *notes), small_print=True), sign_off()]
    oldest = 0.0
    for assessed in lab.assessed:
        if len(rows := open_samples(lab, assessed)):
            oldest = max(oldest, lab.ages[rows].max())
            name = tr("Estimates {model}", model=assessed.assessment.estimates.model.schema.target.heading.short_name)
            rest.append(Appendix(replace(estimates_table(assessed.assessment, rows), title=name)))
    first_day = lab.day - dt.timedelta(days=oldest) if lab.day else None
    return [
        Page(tr("Daily report"), tuple(blocks), one_page=True),
        *rest,
        *audit_sheets(lab.logbook, first_day, lab.day),
    ]


def _head(lab: Lab, title: str) -> list[Block]:
    """Returns the title, and under it whose report this is and what it was made from."""
    names = [name for name in (lab.name, lab.plant) if name]
    made = tr(
        "Source: {files}. Printed {time} by wqdesk {version}.",
        files=listed([source.label or tr("pasted cells") for source in lab.samples.sources], NAMED_FILES),
        time=moment_text(database.now()),
        version=__version__,
    )
    blocks: list[Block] = [Title(title)]
    if lab.simulated:
        blocks.append(Paragraph(tr("SIMULATED example: nothing here was measured.")))
    elif names:
        blocks.append(Paragraph(" · ".join(dict.fromkeys(names))))
    return [*blocks, Paragraph(made, small_print=True)]


def _alert_paragraph(alert: Alert, lab: Lab, *, in_full: bool) -> Paragraph:
    words = alert_words(alert, lab)
    if alert.acknowledgment:
        return Paragraph(sentences(words.finding, acknowledged_text(alert)))
    return Paragraph(words.text if in_full else words.finding, LEVEL_TONES[alert.level])


def _measured_that_day(lab: Lab) -> list[Block]:
    """Returns the day's own results, where one line can hold them."""
    rows = np.flatnonzero((lab.ages == 0) & lab.samples.was_sampled)
    if len(rows) != 1:
        return []
    results = [
        f"{column.heading.short_name} {cell_text(column, rows[0])}"
        for column in lab.samples.results
        if column.has_value[rows[0]]
    ]
    return [Facts("", ((tr("Same-day results"), listed(results, MOST_RESULTS_NAMED)),))]

"""The report on a sheet's estimates: a summary, the estimates, and the model card."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import listed, sentences, text_width, tr, trc, trn
from wqdesk.engine.report.document import (
    Appendix,
    Block,
    Facts,
    Page,
    Paragraph,
    ReportSheet,
    Title,
    finding_paragraphs,
    notice_paragraph,
)
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.advice import key_figures
from wqdesk.engine.report.views.estimate_summary import attention_text, sampled_rows, severity, summary_tone
from wqdesk.engine.report.views.estimates import (
    estimates_chart,
    estimates_table,
    is_sample,
    limits_text,
    short_fields,
    short_note_fields,
    short_title,
)
from wqdesk.engine.report.views.model import distinct_name, model_page
from wqdesk.engine.report.views.verdicts import verdict_table

NOT_A_MEASUREMENT = tr(
    "These are estimates, not measurements. Do not report them as results. "
    "Take a confirming sample wherever an interval reaches the limit."
)
MOST_PRINTED = 200
MOST_PRINTED_COLUMNS = 18
LONGEST_PRINTED_NOTE = 60
LISTED_IN_SUMMARY = 15
MOST_NOTICES = 12


def estimates_report(assessed: Sequence[AssessedRows]) -> list[ReportSheet]:
    """Returns the report on these samples. Of several models, the one with the worst news comes first."""
    assessed = sorted(map(sampled_rows, assessed), key=severity, reverse=True)
    models = [each.assessment.estimates.model for each in assessed]
    blocks: list[Block] = [Title(tr("Same-day estimates")), Paragraph(NOT_A_MEASUREMENT)]
    sheets: list[ReportSheet] = []
    for model, (assessment, rows) in zip(models, assessed, strict=True):
        blocks += _summary_blocks(assessment, rows)
        name = distinct_name(model, models)
        title = tr("Estimates {model}", model=name) if len(models) > 1 else tr("Estimates")
        sheets += _estimate_sheets(assessment, rows, title)
        sheets.append(model_page(model, tr("Model card {model}", model=name) if len(models) > 1 else tr("Model card")))
    blocks += map(notice_paragraph, assessed[0].assessment.estimates.samples.notices[:MOST_NOTICES])
    return [Page(tr("Summary"), tuple(blocks)), *sheets]


def _estimate_sheets(assessment: Assessment, rows: Ints, title: str) -> list[ReportSheet]:
    """Returns the table of estimates. A large one stays whole in Excel, and a short form of it is printed."""
    table = replace(estimates_table(assessment, rows), title=title)
    is_long = len(rows) > MOST_PRINTED
    first = rows[:MOST_PRINTED]
    longest_note = max(map(text_width, assessment.estimates.notes[first]), default=0)
    if not is_long and len(table.fields) <= MOST_PRINTED_COLUMNS and longest_note <= LONGEST_PRINTED_NOTE:
        return [table]
    note: str = tr("The Excel report also has each sample's inputs and full notes.")
    if is_long:
        cut = tr(
            "These are the first {shown_count} of {count} samples, starting with those that need attention. "
            "The Excel report lists them all.",
            shown_count=len(first),
            count=len(rows),
        )
        note = sentences(cut, note)
    fields = (*short_fields(assessment, first), *short_note_fields(assessment.estimates, first))
    blocks = Title(title), Paragraph(note), Table("", fields)
    return [Appendix(table), Page(tr("{title}, to print", title=title), blocks)]


def _summary_blocks(assessment: Assessment, rows: Ints) -> list[Block]:
    """Returns one model's part of the summary. Every count in it is of `rows`."""
    estimates = assessment.estimates
    model = estimates.model
    samples = estimates.samples
    name = tr("{model} (provisional).", model=model.name) if estimates.provisional else tr("{model}.", model=model.name)
    count = is_sample(estimates).sum()
    shown = trn("{shown_count} of {count} sample", "{shown_count} of {count} samples", count, shown_count=len(rows))
    accuracy = tr("Its average error on held-out samples was {error}.", error=key_figures(model)[0][1])
    facts = (
        (tr("Created"), f"{dt.datetime.now():%Y-%m-%d %H:%M}"),
        (tr("Samples from"), listed([source.label or tr("values entered by hand") for source in samples.sources])),
        (tr("In this report"), shown),
        (tr("Model"), sentences(name, accuracy)),
        (tr("Limit"), limits_text(assessment, rows) or trc("no limit", "none")),
    )
    warnings = [notice for notice in model.card.notices if notice.severity is not Severity.INFO]
    notices = [notice for notice in estimates.notices if notice.code != "shock"]  # The finding tells of those.
    blocks: list[Block] = [
        *finding_paragraphs(attention_text(assessment, rows), summary_tone(assessment, rows)),
        Facts(short_title(model.schema.target.heading), facts),
        *map(notice_paragraph, (*warnings, *notices[:MOST_NOTICES])),
    ]
    if (assessment.limit_of[rows] >= 0).any():
        blocks.append(verdict_table(assessment, rows))
    urgent = rows[(assessment.measured_breach | (assessment.needs_attention & estimates.unmeasured))[rows]]
    if len(urgent):
        first = urgent[:LISTED_IN_SUMMARY]
        note: str = tr("See the table of estimates for notes.")
        if len(urgent) > len(first):
            note = sentences(tr("These are the first {shown} of {count}.", shown=len(first), count=len(urgent)), note)
        blocks.append(Table(tr("Samples that need attention"), short_fields(assessment, first), note))
    if len(rows):
        blocks.append(estimates_chart(assessment, rows))
    return blocks

"""Lays a month's form out as pages, for the PDF and for Excel."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.briefing.sign_off import ChangedMonth
from wqdesk.engine.compliance.permit_status import month_bounds
from wqdesk.engine.core.text import format_day, format_days, format_month, listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.document import Appendix, Block, Facts, Page, Paragraph, ReportSheet, Title
from wqdesk.engine.report.month_end.form import CheckKind, FormLine, MonthForm
from wqdesk.engine.report.month_end.records import QUALIFIED_MARK, QUERIED_MARK
from wqdesk.engine.report.month_end.tables import form_table, is_network, network_table, text_table
from wqdesk.engine.report.tables import Table, table_of_rows

MOST_PRINTED_PER_KIND = 12
MOST_FAILING_SITES = 50
# The first page is printed smaller to fit, up to this many rows of figures and remarks. Beyond that it runs over.
MOST_ROWS_ON_ONE_PAGE = 27
MOST_DAYS_ON_ONE_PAGE = 45
MOST_COLUMNS_UPRIGHT = 10
CHECK_TITLES = {
    CheckKind.UNFINISHED: tr("Month not over"),
    CheckKind.QUESTION: tr("Open question"),
    CheckKind.QUERY: tr("Open query"),
    CheckKind.PENDING: tr("Pending result"),
    CheckKind.UNCOUNTED: tr("Not counted"),
    CheckKind.RISK: tr("At risk"),
    CheckKind.UNCHECKED: tr("Not checked"),
    CheckKind.NO_DATA: tr("No data"),
    CheckKind.MISSED: tr("Missed sample"),
    CheckKind.QC: tr("QC failure"),
    CheckKind.CHANGED: tr("Changed result"),
}
NOTHING_OPEN = tr("No open queries, pending results, missed samples or recorded QC failures.")


def month_pages(
    form: MonthForm, signings: Sequence[JournalEntry] = (), change: ChangedMonth | None = None
) -> list[ReportSheet]:
    """Returns the page to sign, and the pages behind it. The last of `signings` is the one that signed this form."""
    month = format_month(month_bounds(np.datetime64(form.month))[0])
    pages = [_page_to_sign(form, month, signings, change)]
    appendices: list[Table] = []
    days = text_table(tr("Daily results"), form.days, _days_note(form))
    if is_network(form.lines):
        pages += _failing_sites(form.lines, month)
        appendices += [replace(form_table(form.lines), title=tr("All sites")), days]
    elif len(days):
        blocks = Title(tr("Daily results: {month}", month=month)), replace(days, title="")
        is_wide = len(days.fields) > MOST_COLUMNS_UPRIGHT
        pages.append(Page(days.title, blocks, one_page=len(days) <= MOST_DAYS_ON_ONE_PAGE, landscape=is_wide))
    if trail := _audit_trail(form, signings, change):
        pages.append(Page(tr("Audit trail"), (Title(tr("Audit trail: {month}", month=month)), *trail), landscape=True))
    remarks = [(tr("Exceedance"), text) for text in form.exceedances]
    remarks += [(CHECK_TITLES[each.kind], each.text) for each in form.checks]
    if len(remarks) > MOST_PRINTED_PER_KIND:
        appendices.append(table_of_rows(tr("All remarks"), (tr("Kind"), tr("Remark")), remarks))
    footer = " · ".join(filter(None, (tr("Draft") if form.is_draft else "", form.plant, form.permit_number, month)))
    return [*(replace(page, footer=footer) for page in pages), *map(Appendix, appendices)]


def _page_to_sign(form: MonthForm, month: str, signings: Sequence[JournalEntry], change: ChangedMonth | None) -> Page:
    title = tr("Monthly discharge report: {month}", month=month)
    if form.is_draft:
        title = tr("{title} (Draft)", title=title)
    elif len(signings) > 1:
        title = tr("{title} (Revised)", title=title)
    facts = (
        (tr("Facility"), form.plant or form.laboratory),
        (tr("Permit number"), form.permit_number),
        (tr("Monitoring period"), format_days(*month_bounds(np.datetime64(form.month)), year=True)),
        (tr("Outfall"), form.outfall),
    )
    blocks: list[Block] = [Title(title), Facts("", facts, columns=2)]
    if form.is_simulated:
        blocks.append(Paragraph(tr("SIMULATED example: nothing here was measured."), Tone.WATCH))
    if change:
        blocks.append(Paragraph(sentences(tr("This is the report as it was signed."), change.text), Tone.WATCH))
    figures = replace((network_table if is_network(form.lines) else form_table)(form.lines), note=_note(form))
    remarks = _remarks(form)
    heading = tr("Draft: open points before signing") if form.is_draft else tr("Check before signing")
    blocks += [Paragraph(form.headline, form.tone, headline=True), figures, Facts(heading, remarks)]
    blocks += [*_signature(signings), Paragraph(form.source, small_print=True)]
    fits = len(figures) + len(remarks) <= MOST_ROWS_ON_ONE_PAGE
    return Page(tr("Discharge report"), tuple(blocks), one_page=fits, landscape=True)


def _remarks(form: MonthForm) -> tuple[tuple[str, str], ...]:
    """Returns the lines above the signature. Only the first of each kind has its label."""
    groups: dict[str, list[str]] = {tr("Exceedance"): [] if is_network(form.lines) else list(form.exceedances)}
    for check in form.checks:
        groups.setdefault(CHECK_TITLES[check.kind], []).append(check.text)
    if not form.checks:
        groups[tr("Records")] = [NOTHING_OPEN]
    return tuple(
        ("" if place else name, text) for name, own in groups.items() for place, text in enumerate(_capped(own))
    )


def _audit_trail(form: MonthForm, signings: Sequence[JournalEntry], change: ChangedMonth | None) -> list[Block]:
    trail: list[Block] = [text_table(tr("Answers to queries"), form.audit)] if form.audit else []
    if len(signings) > 1:
        versions = [
            (tr("Version {number}", number=number), signed_text(each)) for number, each in enumerate(signings, 1)
        ]
        trail.append(Facts(tr("Versions of this report"), tuple(versions)))
    if change:
        trail.append(table_of_rows("", [tr("Changes since signing")], [[each.text] for each in change.cells]))
    return trail


def signed_text(entry: JournalEntry) -> str:
    """Returns who signed a month, and when."""
    name = ", ".join(filter(None, (entry.content["name"], entry.content["title"])))
    day = format_day(dt.date.fromisoformat(entry.made[:10]), year=True)
    return tr("Signed off by {name} on {day} at {time}.", name=name, day=day, time=entry.made[11:16])


def _note(form: MonthForm) -> str:
    is_queried = any(figure.proposed for line in form.lines for figure in line.figures)
    is_qualified = any(line.is_qualified for line in form.lines)
    brackets = tr("A figure in [brackets] applies if the proposals of the open queries are right.")
    mark = tr("{mark}: includes results with a QC failure, which still count.", mark=QUALIFIED_MARK)
    return sentences(form.method, brackets if is_queried else "", mark if is_qualified else "")


def _days_note(form: MonthForm) -> str:
    marks = {text.rpartition(" ")[2] for column in form.days if column.tones for text in column.texts}
    return sentences(
        tr("Results in bold are beyond a limit. Gray results are from another month, and count only in its week."),
        tr("{mark}: QC failure.", mark=QUALIFIED_MARK) if any(line.is_qualified for line in form.lines) else "",
        tr("{mark}: open query.", mark=QUERIED_MARK) if QUERIED_MARK in marks else "",
    )


def _capped(remarks: Sequence[str]) -> list[str]:
    rest = len(remarks) - MOST_PRINTED_PER_KIND + 1
    more = trn("{count} more is listed in the Excel report.", "{count} more are listed in the Excel report.", rest)
    return list(remarks) if len(remarks) <= MOST_PRINTED_PER_KIND else [*remarks[: MOST_PRINTED_PER_KIND - 1], more]


def _signature(signings: Sequence[JournalEntry]) -> list[Block]:
    if signings:
        return [Paragraph(signed_text(signings[-1])), Facts("", ((tr("Signature"), ""), (tr("Date"), "")))]
    labels = tr("Prepared by"), tr("Name and title of signer"), tr("Signature"), tr("Date")
    return [Facts("", tuple((label, "") for label in labels))]


def _failing_sites(lines: Sequence[FormLine], month: str) -> list[Page]:
    by_site: dict[str, Counter[str]] = {}
    for line in lines:
        if line.exceedances:
            by_site.setdefault(line.site, Counter())[line.parameter] += line.exceedances
    rows = [
        (site, str(tests.total()), listed([test for test, _ in tests.most_common()]))
        for site, tests in sorted(by_site.items(), key=lambda each: -each[1].total())
    ]
    note = tr("Every site's figures and samples are in the Excel report.")
    table = table_of_rows("", (tr("Site"), tr("Exceedances"), tr("Parameters")), rows[:MOST_FAILING_SITES], note)
    title = Title(tr("Sites with the most exceedances: {month}", month=month))
    return [Page(tr("Sites"), (title, table), one_page=True)] if rows else []

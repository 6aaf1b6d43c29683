"""What a report is made of, apart from how Excel or a PDF lays it out."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import headline_and_detail, sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Section
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.samples.sample_filter import SampleFilter

LONGEST_TABLE_ON_A_PAGE = 40
WIDEST_TABLE_ON_A_PAGE = 9
LETTER_COUNTRIES = ("US", "CA", "MX", "PH", "PR", "CL", "CO", "CR", "GT", "NI", "PA", "SV", "VE", "BZ")
"""From the Unicode CLDR's measurement data."""
_USER_LOCALE = 0x400
_COUNTRY_CODE = 0x5A
"""Windows' LOCALE_USER_DEFAULT and LOCALE_SISO3166CTRYNAME."""


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"


def regional_paper() -> Paper:
    """Returns the paper of the region that this computer is set to."""
    if sys.platform == "win32":
        import ctypes

        region = ctypes.create_unicode_buffer(16)
        ctypes.windll.kernel32.GetLocaleInfoW(_USER_LOCALE, _COUNTRY_CODE, region, len(region))
        country = region.value
    else:
        name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_PAPER", "LANG"))), "")
        country = name.partition("_")[2][:2]
    return Paper.LETTER if country in LETTER_COUNTRIES else Paper.A4


@frozen
class Title:
    text: str


@frozen
class Paragraph:
    text: str
    tone: Tone = Tone.PLAIN
    headline: bool = False
    """It is the page's answer, and is set large."""
    small_print: bool = False


@frozen
class Facts:
    """Labelled lines. One with no text is ruled, to be filled in by hand."""

    title: str
    lines: tuple[tuple[str, str], ...]
    columns: int = 1
    """How many lines stand side by side."""

    @property
    def rows(self) -> list[tuple[tuple[str, str], ...]]:
        return [self.lines[start : start + self.columns] for start in range(0, len(self.lines), self.columns)]


@frozen(eq=False)
class Form(Table):
    """A ruled table. A text in its first column starts a group of rows, which stays on one page."""

    handwritten: bool = True
    """Its rows are tall enough to write in."""

    def ends_group(self, row: int) -> bool:
        return row + 1 == len(self) or bool(self.fields[0].text(row + 1))


Block = Title | Paragraph | Facts | Table | Chart


@frozen
class Page:
    name: str
    blocks: tuple[Block, ...]
    one_page: bool = False
    """It is printed smaller where it would otherwise run over."""
    landscape: bool = False
    footer: str = ""
    """Is printed at the foot of each side, in place of the name."""


@frozen
class Appendix:
    """A sheet that is kept in the workbook for an auditor, and is not printed."""

    sheet: Page | Table


ReportSheet = Page | Table | Appendix
"""A table by itself gets a sheet with a filter and a frozen header."""


def sign_off() -> Facts:
    """Returns the lines on which a report is signed."""
    return Facts("", ((tr("Prepared by"), ""), (tr("Reviewed by"), ""), (tr("Signature and date"), "")), columns=3)


def notice_paragraph(notice: Notice) -> Paragraph:
    """Returns a notice with its cell, tinted unless it only informs."""
    text = window_text(notice)
    if notice.cell and notice.cell not in text:
        text = tr("{text} ({cell})", text=text, cell=notice.cell)
    return Paragraph(text, Tone.PLAIN if notice.severity is Severity.INFO else Tone.WATCH)


def finding_paragraphs(summary: str, tone: Tone = Tone.PLAIN) -> list[Paragraph]:
    """Returns a summary as its headline and its detail."""
    headline, detail = headline_and_detail(summary)
    return [each for each in (Paragraph(headline, tone, headline=True), Paragraph(detail)) if each.text]


def section_sheets(section: Section) -> list[ReportSheet]:
    """Returns a section's page, followed by a sheet for each table that is too large for it."""
    large = [
        table
        for table in section.tables
        if len(table) > LONGEST_TABLE_ON_A_PAGE or len(table.fields) > WIDEST_TABLE_ON_A_PAGE
    ]
    pointers = [
        Paragraph(sentences(tr("The table “{title}” follows on its own page.", title=table.title), table.note))
        for table in large
    ]
    blocks: tuple[Block, ...] = (
        Title(section.title),
        *finding_paragraphs(section.summary, section.tone),
        *([Facts("", section.figures)] if section.figures else []),
        *map(notice_paragraph, section.notices),
        *(table for table in section.tables if table not in large),
        *pointers,
        *section.charts,
    )
    return [Page(section.title, blocks), *large]


def with_filter_note(sheets: Sequence[ReportSheet], sample_filter: SampleFilter) -> list[ReportSheet]:
    """Returns the sheets with the filter named under each page's title, or on a first page if there is none.

    An export of filtered samples must say so, since its reader cannot see the window.
    """
    if not sample_filter:
        return list(sheets)
    note = Paragraph(sample_filter.text, Tone.WATCH)
    if not any(isinstance(sheet, Page) for sheet in sheets):
        return [Page(tr("Filter"), (note,)), *sheets]

    def noted(page: Page) -> Page:
        place = 1 if page.blocks and isinstance(page.blocks[0], Title) else 0
        return replace(page, blocks=(*page.blocks[:place], note, *page.blocks[place:]))

    return [noted(sheet) if isinstance(sheet, Page) else sheet for sheet in sheets]

"""Writing a report as an Excel workbook that prints one page wide."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from wqdesk import __version__
from wqdesk.engine.core.file_types import SIGNATURE, FileType
from wqdesk.engine.core.files import atomic_write
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.document import Appendix, Paper, ReportSheet
from wqdesk.engine.report.excel.cells import Cells
from wqdesk.engine.report.excel.charts import DATA_SHEET, Charts
from wqdesk.engine.report.excel.page import PageWriter
from wqdesk.engine.report.excel.tables import write_table_sheet
from wqdesk.engine.report.tables import Table

MOST_ROWS = 1_048_575
LONGEST_SHEET_NAME = 31
LONGEST_FOOTER = 110
RESERVED_SHEET_NAME = "history"
APPENDIX_TAB_COLOUR = "#8A8F98"
PAPER_CODES = {Paper.A4: 9, Paper.LETTER: 1}


def write_workbook(
    path: Path, sheets: Sequence[ReportSheet], progress: Progress = SILENT, paper: Paper = Paper.A4, stamp: str = ""
) -> None:
    """Writes a report, with a sheet for each page and each large table. `stamp` follows its name in the footer."""
    if any(_row_count(sheet) > MOST_ROWS for sheet in sheets):
        text = tr("An Excel sheet holds {row_count} rows. Report on fewer samples at a time.", row_count=MOST_ROWS)
        raise UserError("too_large", text)
    progress.step(0, tr("Writing the report"))
    with new_workbook(path) as workbook:
        _write_sheets(workbook, sheets, paper, stamp, Stage(progress, 0, 0.8))
        progress.check()


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """Yields a signed XlsxWriter workbook, which is saved when the block ends well. Write its rows in order."""
    with (
        atomic_write(path, FileType.EXCEL_REPORT) as scratch,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        workbook = xlsxwriter.Workbook(scratch, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        workbook.set_properties({"comments": f"{SIGNATURE} {__version__}"})
        try:
            yield workbook
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in workbook.worksheets():
                sheet.row_data_fh.close()


def add_sheet(workbook: Any, name: str, paper: Paper, stamp: str, footer: str = "") -> Any:
    """Returns a new sheet that prints one page wide, named as near to `name` as Excel allows.

    At its foot stands `footer`, or else its name and the `stamp`.
    """
    taken = {DATA_SHEET.casefold(), RESERVED_SHEET_NAME, *(sheet.name.casefold() for sheet in workbook.worksheets())}
    sheet = workbook.add_worksheet(_free_name(name, taken))
    own = (footer or stamp)[:LONGEST_FOOTER].replace("&", "&&")
    _set_up_printing(sheet, paper, own if footer else f"&A · {own}" if stamp else "&A")
    return sheet


def _row_count(sheet: ReportSheet) -> int:
    content = sheet.sheet if isinstance(sheet, Appendix) else sheet
    return len(content) if isinstance(content, Table) else 0


def _write_sheets(workbook: Any, sheets: Sequence[ReportSheet], paper: Paper, stamp: str, progress: Progress) -> None:
    cells = Cells(workbook)
    charts = Charts(workbook)
    rows_done = np.cumsum([0, *(_row_count(each) + 1 for each in sheets)])
    shares_done = rows_done / rows_done[-1]
    for index, each in enumerate(sheets):
        content = each.sheet if isinstance(each, Appendix) else each
        if isinstance(content, Table):
            sheet = add_sheet(workbook, content.title, paper, stamp)
            stage = Stage(progress, shares_done[index], shares_done[index + 1])
            write_table_sheet(sheet, cells, content.fields, stage)
        else:
            sheet = add_sheet(workbook, content.name, paper, stamp, content.footer)
            PageWriter(sheet, cells, charts, paper).write(content)
        if isinstance(each, Appendix):
            _keep_from_printer(sheet)
    if charts.columns:
        sheet = workbook.add_worksheet(DATA_SHEET)
        _set_up_printing(sheet, paper, "&A")
        write_table_sheet(sheet, cells, charts.columns, Quiet(progress))
        sheet.hide()


def _free_name(wanted: str, taken: set[str]) -> str:
    stem = " ".join(re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", wanted).split()) or tr("Sheet")
    name = stem[:LONGEST_SHEET_NAME]
    number = 1
    while name.casefold() in taken:
        number += 1
        tail = f" {number}"
        name = stem[: LONGEST_SHEET_NAME - len(tail)] + tail
    return name


def _keep_from_printer(sheet: Any) -> None:
    """Sets a sheet's print area to one empty cell, since Excel cannot mark a sheet as unprinted."""
    beyond = (sheet.dim_colmax or 0) + 2
    sheet.print_area(0, beyond, 0, beyond)
    sheet.repeat_row_range = ""
    sheet.set_h_pagebreaks([])
    sheet.set_tab_color(APPENDIX_TAB_COLOUR)


def _set_up_printing(sheet: Any, paper: Paper, footer: str) -> None:
    sheet.set_paper(PAPER_CODES[paper])
    sheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
    sheet.fit_to_pages(1, 0)
    # In a footer, &L and &R place the text, &A is the sheet's name, &P the page and &N the count of pages.
    sheet.set_footer(f"&L{footer}&R" + tr("Page {page} of {pages}", page="&P", pages="&N"))

"""Saves a report in the format that its file name asks for."""

from collections.abc import Sequence
from pathlib import Path

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.report.document import Paper, ReportSheet


def report_type(path: Path) -> FileType:
    """Returns the type of report that a file's name asks for."""
    return FileType.PDF_REPORT if path.suffix.lower() == ".pdf" else FileType.EXCEL_REPORT


def write_report(
    path: Path, sheets: Sequence[ReportSheet], paper: Paper = Paper.A4, progress: Progress = SILENT, stamp: str = ""
) -> None:
    """Writes a PDF if the name ends in .pdf, and otherwise an Excel workbook. Only a PDF loads Qt."""
    if report_type(path) is FileType.PDF_REPORT:
        from wqdesk.ui.printing.pdf import write_pdf

        write_pdf(path, sheets, paper, progress, stamp)
    else:
        from wqdesk.engine.report.excel.workbook import write_workbook

        write_workbook(path, sheets, progress, paper, stamp)

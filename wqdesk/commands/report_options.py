"""The options of a verb that can save a report, in Excel or as a PDF."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from wqdesk.engine.core.files import check_writable
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.document import Paper, ReportSheet, regional_paper
from wqdesk.ui.printing.report_file import report_type, write_report


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="REPORT.xlsx|.pdf", help="save a report, in Excel or as a PDF")
    parser.add_argument(
        "--paper", type=str.lower, choices=[paper.value for paper in Paper], default=regional_paper().value
    )


def check_report_path(options: argparse.Namespace, sources: Iterable[Path | None]) -> None:
    """Raises UserError, before any work is done, if the report would replace a file of the user's."""
    if options.out:
        check_writable(options.out, report_type(options.out), sources)


def save_report(options: argparse.Namespace, sheets: Sequence[ReportSheet], progress: Progress) -> str:
    """Writes the report to --out, and returns the line that says so."""
    write_report(options.out, sheets, Paper(options.paper), progress)
    return tr("Saved {path}", path=str(options.out))

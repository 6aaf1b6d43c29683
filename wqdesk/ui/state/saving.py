"""Saving reports and models."""

import datetime as dt
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import check_writable
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.preferences import Preferences
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.file_dialogs import MODEL, FileKind, ask_to_save, ask_to_save_as

if TYPE_CHECKING:
    from wqdesk.engine.report.document import Paper, ReportSheet

LONGEST_STAMPED_NAME = 50


def export_report(
    workspace: WindowState,
    parent: QWidget,
    name: str,
    build: Callable[[], Sequence["ReportSheet"]],
    *,
    pdf_first: bool = False,
    dated: bool = False,
) -> None:
    """Asks for a file, and writes a report to it. `build` runs on a worker, so it may touch no widget.

    The suggested file name gains today's date, unless `name` is `dated` already.
    """
    from wqdesk.ui.printing.report_file import report_type, write_report

    if chosen := ask_for_report(parent, name if dated else f"{name} {dt.date.today()}", pdf_first=pdf_first):
        path, paper = chosen
        stamp = print_stamp(workspace)

        def write(path: Path, progress: Progress) -> None:
            write_report(path, build(), paper, progress, stamp)

        save(workspace, path, write, report_type(path))


def print_stamp(workspace: WindowState) -> str:
    """Returns whose records a printout shows and when it was made, for the foot of each page."""
    from wqdesk.engine.logbook import database

    plant = "" if workspace.question else workspace.plant.name
    whose = tr("SIMULATED example: nothing here was measured.") if workspace.practising else plant or workspace.lab
    printed = tr("Printed {time}", time=database.now()[:16].replace("T", " "))
    return " · ".join(filter(None, (whose[:LONGEST_STAMPED_NAME], printed)))


def ask_for_report(parent: QWidget, name: str, *, pdf_first: bool = False) -> "tuple[Path, Paper] | None":
    """Returns the PDF or Excel file that the user chose, and its paper. None if they cancelled."""
    from wqdesk.engine.report.document import Paper, regional_paper

    preferences = Preferences()
    last_paper = preferences.get("paper", regional_paper().value)
    last_suffix = preferences.get("printed format", ".pdf") if pdf_first else ".xlsx"
    formats = {
        FileKind("report", tr("Excel workbook, A4 paper"), (".xlsx",)): Paper.A4,
        FileKind("report", tr("Excel workbook, Letter paper"), (".xlsx",)): Paper.LETTER,
        FileKind("report", tr("PDF, A4 paper"), (".pdf",)): Paper.A4,
        FileKind("report", tr("PDF, Letter paper"), (".pdf",)): Paper.LETTER,
    }
    kinds = sorted(formats, key=lambda kind: (formats[kind] != last_paper, last_suffix not in kind.suffixes))
    chosen = ask_to_save_as(parent, tr("Export the report"), kinds, name)
    if chosen is None:
        return None
    path, kind = chosen
    preferences.set("paper", formats[kind].value)
    if pdf_first:
        preferences.set("printed format", path.suffix.lower())
    return path, formats[kind]


def save_current_model(workspace: WindowState, parent: QWidget) -> None:
    """Asks for a file, and writes the current model to it."""
    from wqdesk.engine.models.model_file import save_model

    model = workspace.model
    if model and (path := ask_to_save(parent, tr("Save the model"), MODEL, model.schema.target.heading.short_name)):
        save(workspace, path, lambda path, _: save_model(model, path), FileType.MODEL)


def save(workspace: WindowState, path: Path, write: Callable[[Path, Progress], None], file_type: FileType) -> None:
    """Runs `write` as a job, unless it would replace a file of the user's, and says when the file is saved."""
    sources = workspace.reading.paths if workspace.reading else ()

    def work(progress: Progress) -> None:
        check_writable(path, file_type, sources)
        write(path, progress)

    def confirm(_: None) -> None:
        if file_type is FileType.MODEL:
            text = tr(
                "Saved {path}. It includes the training samples, so share it only as you would your data.",
                path=str(path),
            )
            workspace.messages.confirm(text, None)
        else:
            open_it = MessageAction(tr("Open it"), lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
            workspace.messages.confirm(tr("Saved {path}", path=str(path)), open_it)

    workspace.jobs.start(f"save {path}", tr("Saving"), work, confirm)

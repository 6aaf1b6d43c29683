"""Other sites' workbooks, read for a study alone: they never become the lab's records, and nothing is logged."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.studies.transfer.evaluation import OutsideData
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Reading, Unreadable, read
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.preview.dialog import PreviewDialog
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import fit_to_screen
from wqdesk.ui.widgets.file_dialogs import WORKBOOK, ask_to_open

PREVIEW_JOB = "preview an outside workbook"


class OutsideWorkbooks(QObject):
    read = Signal(str)
    """With the key of the workbook that was last added, or read anew."""

    def __init__(self, workspace: WindowState, page: QWidget) -> None:
        super().__init__(page)
        self._workspace = workspace
        self._page = page
        self._readings: dict[Path, Reading] = {}

    @property
    def data_sets(self) -> dict[str, OutsideData]:
        """Returns each workbook under its path. It is named by its file alone, unless two share a name."""
        names = [path.name for path in self._readings]
        return {
            str(path): OutsideData(path.name if names.count(path.name) == 1 else str(path), reading.samples)
            for path, reading in self._readings.items()
        }

    def ask_to_add(self) -> None:
        if paths := ask_to_open(self._page, tr("Add workbooks from other sites"), WORKBOOK):
            self._workspace.jobs.start(f"add {paths}", tr("Reading"), partial(_read_each, paths), self._add)

    def remove(self, key: str) -> None:
        self._readings.pop(Path(key), None)

    def check_reading(self, key: str, question: Question | None) -> None:
        """Shows how a workbook was read, with the model's question about its columns if there is one."""
        dialog = self._preview(Path(key), self._readings[Path(key)])
        if question and question not in self._readings[Path(key)].samples.questions:
            dialog.ask(question)

    def _add(self, outcomes: dict[Path, Reading | UserError]) -> None:
        added = {path: each for path, each in outcomes.items() if isinstance(each, Reading)}
        self._readings |= added
        for path, error in outcomes.items():
            if isinstance(error, UserError):
                text = sentences(tr("{file} was not added.", file=path.name), error.notice.text)
                offer = None
                if isinstance(error, Unreadable):
                    offer = MessageAction(tr("Check how it was read…"), partial(self._preview, path, error))
                self._workspace.messages.report(UserError(error.notice.code, text), offer)
        if added:
            self.read.emit(str(list(added)[-1]))

    def _preview(self, path: Path, first: Reading | Unreadable) -> PreviewDialog:
        jobs = self._workspace.jobs
        dialog = PreviewDialog(first, self._page)

        def failed(error: BaseException) -> None:
            dialog.show_error(error if isinstance(error, Unreadable) else notice_for(error))

        def read_again(options: ReadOptions) -> None:
            jobs.start(PREVIEW_JOB, tr("Reading"), partial(read, [path], options), dialog.show_reading, failed=failed)

        def finished(accepted: int) -> None:
            jobs.cancel(PREVIEW_JOB)
            if accepted and dialog.reading:
                self._add({path: dialog.reading})

        dialog.options_changed.connect(read_again)
        dialog.finished.connect(finished)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(dialog, dialog.width(), dialog.height())
        dialog.open()
        return dialog


def _read_each(paths: list[Path], progress: Progress) -> dict[Path, Reading | UserError]:
    """Returns each file's reading, or the error that kept it from being read."""
    outcomes: dict[Path, Reading | UserError] = {}
    for place, path in enumerate(paths):
        try:
            outcomes[path] = read([path], progress=Stage(progress, place / len(paths), (place + 1) / len(paths)))
        except UserError as error:
            outcomes[path] = error
    return outcomes

"""Opening workbooks, pasted cells and model files. A failure leaves what was open as it was."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QWidget

from wqdesk.engine.bench.form_finding import is_bench_form
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.setup import DIFFERENCE
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.state.file_watcher import FileWatcher, Stamps, stamps_of
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import fit_to_screen
from wqdesk.ui.widgets.file_dialogs import MODEL, WORKBOOK, ask_to_open

if TYPE_CHECKING:
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.samples.questions import Question
    from wqdesk.engine.workbook.options import ReadOptions
    from wqdesk.engine.workbook.reading import Reading, Unreadable
    from wqdesk.ui.preview.dialog import PreviewDialog

    Reader = Callable[[ReadOptions | None, Progress], Reading]

REFRESH_TRIES = 2


class Opener(QObject):
    layout_chosen = Signal(object)
    """The user has settled how this Reading's layout is read."""

    def __init__(self, workspace: WindowState, window: QWidget, load_page: Callable[[str, Progress], None]) -> None:
        super().__init__(window)
        self._load_page = load_page
        self._workspace = workspace
        self._window = window
        self._waiting_models: Sequence[Path] = ()
        """Opened together with a workbook, they wait until it is known whose that is."""
        self._reader: Reader | None = None
        self._stamps: WeakKeyDictionary[Reading, Stamps] = WeakKeyDictionary()
        """How the files stood just before each was read, so that a save in the meantime is not missed."""
        self.preview: PreviewDialog | None = None
        self.recall: Callable[[str], ReadOptions | None] | None = None
        """Finds the options remembered for a layout. Called on a worker."""
        self.watcher = FileWatcher(self)
        workspace.question_wanted.connect(self.ask)
        workspace.options_chosen.connect(self.read_with)
        workspace.setup_changed.connect(self._follow_setup)

    def ask_for_workbook(self) -> None:
        self.open(ask_to_open(self._window, tr("Open workbooks"), WORKBOOK))

    def ask_for_model(self) -> None:
        self._open_models(ask_to_open(self._window, tr("Open a model"), MODEL))

    def open_example(self) -> None:
        self.open([resource("example.xlsx")])

    def open(self, paths: Sequence[Path], *, quietly: bool = False) -> None:
        """Opens workbooks and model files. Several workbooks join into one table. Quietly, the page on show stays."""
        models = [path for path in paths if path.suffix.lower() in MODEL.suffixes]
        forms = [path for path in paths if is_bench_form(path)]
        workbooks = [path.absolute() for path in paths if path not in (*models, *forms)]
        if forms:
            from wqdesk.ui.pages.bench.forms import open_forms

            open_forms(self._workspace, forms)
        if workbooks:
            self._read(self._file_reader(workbooks, None), quietly)
            self._waiting_models = models
        else:
            self._open_models(models)

    def reopen(self, paths: Sequence[Path], year: int | None, *, quietly: bool) -> None:
        self._read(self._file_reader(paths, year), quietly)

    def refresh(self) -> None:
        """Reads a later save of the open workbook. If it cannot be read yet, the watcher will ask again."""
        workspace = self._workspace
        reading = workspace.reading
        if reading is None or not reading.paths:
            return
        reader = self._file_reader(reading.paths, reading.options.year)

        def read(newer: "Reading") -> None:
            self._use(reader, newer, quietly=True, again=True)

        def failed(error: BaseException) -> None:
            if self.watcher.failures >= REFRESH_TRIES:
                text = sentences(
                    tr("The workbook has changed but cannot be read, so you are seeing the earlier version."),
                    notice_for(error).text,
                )
                workspace.messages.post("refresh", [Notice("not_refreshed", text, Severity.WARNING)])
            self.watcher.failed()

        workspace.jobs.start("read", tr("Reading the changes"), partial(reader, None), read, failed=failed)

    def _file_reader(self, paths: Sequence[Path], year: int | None) -> "Reader":
        """`year` is the answer that was given for these very files, if their dates have none."""

        def reader(options: "ReadOptions | None", progress: Progress) -> "Reading":
            from wqdesk.engine.workbook.reading import read

            before = stamps_of(paths)
            reading = read(paths, options, progress, self.recall, previous=self._workspace.reading)
            if year and not options and any(question.option == "year" for question in reading.samples.questions):
                reading = read(paths, reading.options.answering("year", str(year)), progress, previous=reading)
            if options is None:
                reading = self._conformed(reading, partial(read, paths, progress=progress, previous=reading))
            self._stamps[reading] = before
            self._load_page(self._first_page(reading), progress)
            return reading

        return reader

    def _conformed(self, reading: "Reading", read_again: "Callable[[ReadOptions], Reading]") -> "Reading":
        """Returns a reading that follows the setup of the plant that it belongs to. Called on a worker."""
        from wqdesk.engine.setup.holding import conformed

        owner, _ = self._workspace.examine(reading)
        return conformed(self._workspace.state.plant(owner.plant or "").setup, reading, read_again)

    def _first_page(self, reading: "Reading") -> str:
        """Returns the key of the page that a reading is likely to open on. Called on a worker."""
        from wqdesk.engine.setup.proposal import proposed_kind

        plant = self._workspace.state.plant(self._workspace.examine(reading)[0].plant or "")
        if not (plant.setup or plant.models or plant.limits):
            return "setup"
        return "sites" if (plant.setup.kind if plant.setup else proposed_kind(reading.samples)).is_network else "today"

    def _follow_setup(self) -> None:
        """Reads the open file again if the setup now gives a column another role."""
        from wqdesk.engine.setup.holding import options_for

        workspace = self._workspace
        setup, reading = workspace.plant.setup, workspace.reading
        if setup and reading and (options := options_for(setup, reading)) != reading.options:
            self.read_with(options)

    def _corrected(self, reading: "Reading", before: "ReadOptions") -> None:
        """Remembers the user's corrections for the file's layout, and in the setup of the plant that it belongs to."""
        from wqdesk.engine.setup.proposal import corrected

        workspace = self._workspace
        self.layout_chosen.emit(reading)
        plant = workspace.state.plant(workspace.examine(reading)[0].plant or "")
        if plant.setup:
            changed = replace(plant, setup=corrected(plant.setup, before, reading))
            workspace.state = workspace.state.with_plant(changed)

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        if not text.strip():
            advice = tr(
                "There is nothing to paste. In Excel, select the cells with their header row, and press Ctrl+C."
            )
            self._workspace.messages.report(UserError("nothing_to_paste", advice))
            return

        def reader(options: "ReadOptions | None", progress: Progress) -> "Reading":
            from wqdesk.engine.workbook.reading import read_text

            reading = read_text(text, options)
            return reading if options else self._conformed(reading, partial(read_text, text))

        self._read(reader, quietly=False)

    def show_preview(self, at: Notice | None = None) -> None:
        if self._workspace.reading and self._reader:
            dialog = self._preview(self._reader, self._workspace.reading)
            if at:
                dialog.go_to(at.source, at.cell)

    def ask(self, question: "Question") -> None:
        """Shows the preview with a question on a column, or the differences from the setup."""
        if question.notice.code == DIFFERENCE:
            self._workspace.page_wanted.emit("setup")
        elif self._workspace.reading and self._reader:
            self._preview(self._reader, self._workspace.reading).ask(question)

    def read_with(self, options: "ReadOptions") -> None:
        """Reads the open workbook with the user's corrections, and remembers them for its layout."""
        reader = self._reader
        reading = self._workspace.reading
        if reader is None or reading is None:
            return
        if options == reading.options:
            self.layout_chosen.emit(reading)
            return

        def read(corrected: "Reading") -> None:
            self._corrected(corrected, reading.options)
            self._use(reader, corrected, quietly=True)

        self._workspace.jobs.start("read", tr("Reading"), partial(reader, options), read)

    def _needs_preview(self, reading: "Reading") -> bool:
        """Returns whether any of the reader's questions is left once the plant's setup has been applied."""
        from wqdesk.engine.setup.holding import held_against

        setup = self._workspace.state.plant(self._workspace.examine(reading)[0].plant or "").setup
        return not setup or any(own.notice.code != DIFFERENCE for own in held_against(setup, reading).questions)

    def _read(self, reader: "Reader", quietly: bool) -> None:
        def read(reading: "Reading") -> None:
            if reading.samples.questions and not quietly and self._needs_preview(reading):
                self._preview(reader, reading)
            else:
                self._use(reader, reading, quietly)

        def failed(error: BaseException) -> None:
            from wqdesk.engine.workbook.reading import Unreadable

            mendable = error if isinstance(error, Unreadable) else None
            offer = (
                MessageAction(tr("Check how it was read…"), lambda: self._preview(reader, mendable))
                if mendable
                else None
            )
            self._workspace.messages.report(error, offer)

        if self.preview:
            self.preview.reject()
        self._waiting_models = ()
        self._workspace.jobs.start("read", tr("Reading"), partial(reader, None), read, failed=failed)

    def _use(self, reader: "Reader", reading: "Reading", quietly: bool, again: bool = False) -> None:
        workspace = self._workspace
        self._reader = reader
        self.watcher.watch(reading.paths, self._stamps.get(reading, ()))
        workspace.messages.post("refresh", [])
        for path in reading.paths:
            workspace.preferences.add_recent(path)
        workspace.set_reading(reading, again=again)
        self._open_models(self._waiting_models)
        self._waiting_models = ()
        if not quietly:
            workspace.page_wanted.emit("opened")

    def _preview(self, reader: "Reader", first: "Reading | Unreadable") -> "PreviewDialog":
        from wqdesk.engine.workbook.reading import Unreadable
        from wqdesk.ui.preview.dialog import PreviewDialog

        if self.preview:
            self.preview.reject()
        jobs = self._workspace.jobs
        dialog = PreviewDialog(first, self._window)

        def failed(error: BaseException) -> None:
            dialog.show_error(error if isinstance(error, Unreadable) else notice_for(error))

        def read_again(options: "ReadOptions") -> None:
            jobs.start("preview", tr("Reading"), partial(reader, options), dialog.show_reading, failed=failed)

        def finished(accepted: int) -> None:
            jobs.cancel("preview")
            self.preview = None
            if accepted and dialog.reading and dialog.reading is not self._workspace.reading:
                self._corrected(dialog.reading, first.options)
                self._use(reader, dialog.reading, quietly=False)

        dialog.options_changed.connect(read_again)
        dialog.finished.connect(finished)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(dialog, dialog.width(), dialog.height())
        self.preview = dialog
        dialog.open()
        return dialog

    def _open_models(self, paths: Sequence[Path]) -> None:
        workspace = self._workspace
        samples = None if workspace.practising else workspace.samples

        def load(progress: Progress) -> tuple[list["Model"], list[str]]:
            from wqdesk.engine.logbook.ownership import why_foreign
            from wqdesk.engine.models.model_file import load_model

            models = [load_model(path) for path in paths]
            return models, [reason for model in models if samples and (reason := why_foreign(model, samples))]

        def use(models: list["Model"]) -> None:
            workspace.messages.forget_outcomes()
            for path, model in zip(paths, models, strict=True):
                workspace.preferences.add_recent(path)
                workspace.add_model(model)
            workspace.page_wanted.emit("opened")

        def loaded(outcome: tuple[list["Model"], list[str]]) -> None:
            models, doubts = outcome
            if doubts:
                error = UserError("other_records", sentences(doubts[0], tr("It is not being used.")))
                workspace.messages.report(error, MessageAction(tr("Use it anyway"), partial(use, models)))
            else:
                use(models)

        if paths:
            workspace.jobs.start("open model", tr("Opening the model"), load, loaded)

"""Does the workspace's work on the logbook in the background, one piece at a time, and tells the user how it went."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QAction

from wqdesk.engine.core.folders import data_folder
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.workspace import Workspace
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.app.preferences import Preferences
from wqdesk.ui.state.jobs import Jobs
from wqdesk.ui.state.messages import MessageAction, Messages
from wqdesk.ui.state.serial_queue import QueuedTask, SerialQueue

if TYPE_CHECKING:
    from wqdesk.engine.logbook.imports import Import
    from wqdesk.engine.logbook.plant import SavedState
    from wqdesk.engine.logbook.sheet_import import Recorded
    from wqdesk.engine.workbook.options import ReadOptions
    from wqdesk.engine.workbook.reading import Reading

FILE_NAME = "logbook.sqlite"
ANSWER_JOB = "the day's answer"
"""The key of the Today page's job, which goes before other work since the user is waiting for it."""
LOGGED_SHOWN_MS = 20_000


class LogbookSync(QObject):
    changed = Signal()
    """The logbook, or what it holds."""
    workspace_changed = Signal()
    page_wanted = Signal(str)
    workbook_remembered = Signal(object, object)
    """With the paths and year of the workbook to come back to. It is sent even if the logbook fails to open."""

    def __init__(
        self,
        workspace: Workspace,
        jobs: Jobs,
        messages: Messages,
        preferences: Preferences,
        commands: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._jobs = jobs
        self._queue = SerialQueue(jobs)
        self._messages = messages
        self._preferences = preferences
        self._commands = commands
        self._expiry = QTimer(self, singleShot=True, interval=LOGGED_SHOWN_MS)
        self._expiry.timeout.connect(partial(messages.post, "logged", []))
        self._queued_state: SavedState | None = None
        self.problem: Notice | None = None
        """Why the last thing asked of the lab's logbook failed."""

    @property
    def path(self) -> Path:
        """Returns where the lab's logbook is kept."""
        return Path(self._preferences.get("logbook", "") or data_folder() / FILE_NAME)

    @property
    def own(self) -> Logbook | None:
        """Returns the lab's logbook, if it is open."""
        return self._workspace.store.logbook if self._workspace.store else None

    @property
    def logbook(self) -> Logbook | None:
        """Returns the logbook of the plant on show, or the practice one."""
        return self._workspace.logbook

    @property
    def practising(self) -> bool:
        return self._workspace.practising

    @property
    def lab(self) -> str:
        return self._workspace.lab

    @property
    def model_at_risk(self) -> bool:
        """Returns whether quitting now would lose a model."""
        workspace = self._workspace
        kept = [model for plant in workspace.store.saved.plants for model in plant.models] if workspace.store else []
        has_unsaved = any(model not in kept for plant in workspace.state.plants for model in plant.models)
        return bool(workspace.unkept_models) or (self.problem is not None and has_unsaved)

    def begin(self) -> None:
        """Opens the logbook that was last used."""
        # Where the user has put the logbook elsewhere, its absence more likely means a drive that is not connected.
        self.open(self.path, create=not self._preferences.get("logbook", ""))

    def open(self, path: Path, *, create: bool = False) -> None:
        """Opens another logbook, with its own plants. A new one starts with those in use."""
        workspace = self._workspace

        def loaded(store: OpenLogbook) -> None:
            try:
                workspace.use_logbook(store, bring_along=create or not workspace.store or self.problem is not None)
            except UserError as error:
                failed(error)
                return
            self._queued_state = None
            self._note_place(store.logbook)
            self.workspace_changed.emit()
            self._messages.post("logbook models", store.notices)
            self.workbook_remembered.emit(workspace.plant.paths, workspace.plant.year)

        def failed(error: BaseException) -> None:
            if workspace.store is None and path.absolute() == self.path.absolute():
                self._failed(error)
                self.workbook_remembered.emit((), None)
            else:
                self._messages.report(error)

        self._queue.add(QueuedTask(partial(OpenLogbook.load, path, create=create), loaded, failed))

    def back_up(self, path: Path) -> None:
        def done(_: object) -> None:
            self._messages.confirm(tr("The logbook was backed up to {path}", path=str(path)))

        if own := self.own:
            self._queue.add(QueuedTask(partial(own.copy_to, path), done, self._messages.report, tr("Backing up")))

    def move(self, path: Path) -> None:
        if (store := self._workspace.store) is None:
            return

        def work(progress: Progress) -> None:
            store.logbook = store.logbook.move_to(path, progress)

        def done(_: object) -> None:
            self._note_place(store.logbook)
            self._messages.confirm(tr("The logbook was moved to {path}", path=str(path)))

        # It has no title, and so no Cancel, which might come just after the file had moved.
        self._queue.add(QueuedTask(work, done, self._messages.report))

    def undo_import(self, number: int) -> None:
        """Takes an import out of use. Its files are asked about before they are entered again."""
        from wqdesk.engine.logbook.imports import undo_import

        def done(undone: "Import") -> None:
            self._workspace.disown(undone.files)
            for topic in ("logged", "matching", "differing", "track"):
                self._messages.post(topic, [])
            self.workspace_changed.emit()
            self.changed.emit()
            self._messages.confirm(tr("Import {number} was undone. The logbook keeps a record of it.", number=number))

        if logbook := self.logbook:
            self._queue.add(QueuedTask(partial(undo_import, logbook, number), done, self._messages.report))

    def after_writing(self, act: Callable[[], object]) -> None:
        """Acts once all that is waiting has been entered."""
        self._queue.add(QueuedTask(lambda _: None, lambda _: act(), self._messages.report))

    def set_lab(self, name: str) -> None:
        self._workspace.state = replace(self._workspace.state, lab=name)
        self.save()

    def keep_layout(self, reading: "Reading") -> None:
        """Remembers how files with this layout are read."""
        state = self._workspace.state
        self._workspace.state = replace(state, layouts={**state.layouts, reading.signature: reading.options})
        self.save()

    def recall(self, signature: str) -> "ReadOptions | None":
        """Returns how files with this layout are read, if the user has said. Called on a worker."""
        return self._workspace.recall_layout(signature)

    def save(self) -> None:
        """Keeps the workspace's state, if it has changed."""
        workspace = self._workspace
        if workspace.store is None or (workspace.state is self._queued_state and not self.problem):
            return
        before = self._queued_state or workspace.store.saved
        self._queued_state = workspace.state
        # The logbook's pages show no setting, and would only flicker.
        is_listed = [(each.models, each.model_names, each.limits) for each in before.plants] != [
            (each.models, each.model_names, each.limits) for each in workspace.state.plants
        ]

        def done(has_written: bool) -> None:
            if has_written and self.problem:
                self._succeeded()
                self.record()
                self.changed.emit()
            elif has_written and is_listed:
                self.changed.emit()

        self._queue.add(QueuedTask(self._jobs.after(ANSWER_JOB, workspace.saving()), done, self._failed, lasting=True))

    def record(self, *, replace_results: bool = False) -> None:
        """Enters the assessed sheet, unless it is not known whose it is."""
        workspace = self._workspace
        reading = workspace.reading
        plant = workspace.state.current
        practising = workspace.practising
        workspace.remember_workbook()
        self.save()
        if practising and workspace.practice.logbook is None:
            start = QueuedTask(lambda _: workspace.practice.start(), lambda _: self.changed.emit(), self._failed)
            self._queue.add(start)
        if (enter := workspace.logging(replace_results=replace_results)) is None:
            return

        def work(progress: Progress) -> tuple["Recorded", list[Notice]]:
            from wqdesk.engine.report.views.track_record import drift_notices

            logbook, recorded = enter(progress)
            return recorded, drift_notices(logbook, progress)

        def done(outcome: tuple["Recorded", list[Notice]]) -> None:
            recorded, drift = outcome
            if recorded.number and not practising:
                workspace.state = workspace.state.with_history(plant)
            if reading is workspace.reading:
                self._tell_entered(recorded)
                self._messages.post("track", drift, self._to_track_record())
            if recorded.number:
                self.changed.emit()

        self._queue.add(QueuedTask(work, done, self._failed, tr("Updating the logbook"), lasting=not practising))

    def retry(self) -> None:
        """Tries again whatever failed."""
        if self._workspace.store is None:
            self.begin()
        else:
            self.record()

    def finish(self) -> None:
        """Does all that is waiting, here and now. Call once the jobs have shut down."""
        self.save()
        self._queue.finish()
        self._workspace.practice.remove()

    def _note_place(self, logbook: Logbook) -> None:
        is_usual = logbook.path == (data_folder() / FILE_NAME).absolute()
        self._preferences.set("logbook", "" if is_usual else str(logbook.path))
        self._preferences.save()
        self._succeeded()
        self.changed.emit()

    def _to_track_record(self) -> MessageAction:
        return MessageAction(tr("Track record"), partial(self.page_wanted.emit, "track"))

    def _tell_entered(self, recorded: "Recorded") -> None:
        from wqdesk.engine.logbook.result_entry import RESULT_DIFFERS

        workspace = self._workspace
        messages = self._messages
        if not workspace.practising and not self.model_at_risk:
            self._succeeded()
        if recorded.added:
            text = recorded.text
            if workspace.practising:
                text = tr("Entered in a practice logbook: {counts}.", counts=recorded.added)
            daily = MessageAction(tr("Daily report…"), self._commands["daily report"].trigger)
            offer = daily if recorded.estimates + recorded.revisions else self._to_track_record()
            messages.post("logged", [Notice("logged", text)], offer)
            self._expiry.start()
        if recorded.results and workspace.sheet and workspace.sheet.errors and not workspace.sheet.assessed:
            # The file came for its results, so it is no fault that it lacks the inputs.
            self.page_wanted.emit("track")
            messages.post("unfit", [])
        overrule = MessageAction(tr("Use this file's results"), partial(self.record, replace_results=True))
        messages.post("differing", [each for each in recorded.notices if each.code == RESULT_DIFFERS], overrule)
        messages.post("matching", [each for each in recorded.notices if each.code != RESULT_DIFFERS])

    def _succeeded(self) -> None:
        self.problem = None
        self._messages.post("logbook", [])

    def _failed(self, error: BaseException) -> None:
        notice = notice_for(error)
        effect = tr("You can keep working, but your changes are not being saved.")
        self.problem = Notice(notice.code, sentences(notice.text, effect), Severity.WARNING)
        if self._workspace.store and notice.code != "logbook_damaged":
            offer = MessageAction(tr("Try again"), self.retry)
        else:
            offer = MessageAction(tr("Choose a logbook"), partial(self.page_wanted.emit, "logbook"))
        self._messages.post("logbook", [self.problem], offer)
        self.changed.emit()

"""Bringing filled bench forms into the plant's journal: those the user opens, and those saved in a watched folder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from wqdesk.engine.bench.form_finding import SUFFIXES, possible_forms
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress, Quiet
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.file_dialogs import FileKind, ask_to_open

if TYPE_CHECKING:
    from wqdesk.engine.bench.batches import FilledBatch

FOLDER_SETTING = "bench_forms_folder"
FORM = FileKind("form", tr("Bench forms"), SUFFIXES)
RESULTS_PAGE = "qc"
WATCH_JOB = "watch forms"
POLL_MS = 3000
MOST_AT_ONCE = 8
"""A folder with years of forms is read in parts, so that the window stays alive."""
FAULTS_OF_A_FORM = ("form_cell", "form_changed")
"""Only these are reported from a watched folder. Other files, and forms not yet filled in, are passed over."""

Found = dict[Path, "FilledBatch | UserError"]


def ask_for_forms(workspace: WindowState, parent: QWidget) -> None:
    open_forms(workspace, ask_to_open(parent, tr("Open filled bench forms"), FORM))


def ask_for_folder(workspace: WindowState, parent: QWidget) -> None:
    title = tr("Choose the folder where you save filled bench forms")
    if folder := QFileDialog.getExistingDirectory(parent, title, workspace.setting(FOLDER_SETTING, "")):
        workspace.set_setting(FOLDER_SETTING, folder)


def open_forms(workspace: WindowState, paths: Sequence[Path]) -> None:
    """Reads forms in a job, records them for the plant on show, and shows their results."""
    if not paths:
        return
    read = _reader(workspace)
    plant = workspace.plant.key

    def done(found: Found) -> None:
        if workspace.plant.key != plant:
            workspace.messages.report(UserError("plant_changed", tr("The plant changed. Open the bench form again.")))
            return
        batches = [each for each in found.values() if not isinstance(each, UserError)]
        errors = [each for each in found.values() if isinstance(each, UserError)]
        if batches:
            if not _record(workspace, batches, was_chosen=True):
                workspace.messages.confirm(tr("These readings are already in the logbook."))
            workspace.page_wanted.emit(RESULTS_PAGE)
        if errors:
            workspace.messages.report(
                UserError(errors[0].notice.code, sentences(*(each.notice.text for each in errors)))
            )

    workspace.jobs.start(f"forms {paths}", tr("Reading"), lambda progress: read(paths, progress), done)


class FormFolder(QObject):
    """Watches the plant's folder of forms. It polls, because the system's notices miss network drives."""

    def __init__(self, workspace: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._watched = ("", "")
        self._seen: dict[Path, float] = {}
        self._faults: dict[Path, Notice] = {}
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.look)
        workspace.settings_changed.connect(self._follow)
        workspace.plants_changed.connect(self._follow)

    def _follow(self) -> None:
        workspace = self._workspace
        watched = workspace.plant.key, workspace.setting(FOLDER_SETTING, "")
        if watched == self._watched:
            return
        self._watched = watched
        self._seen = {}
        self._faults = {}
        workspace.jobs.cancel(WATCH_JOB)
        workspace.messages.post("forms", [])
        self._timer.stop()
        if watched[1]:
            self._timer.start()
            QTimer.singleShot(0, self, self.look)

    def look(self) -> None:
        """Reads, in a job, each form that has been saved since it was last read."""
        workspace = self._workspace
        if not self._watched[1] or workspace.jobs.get(WATCH_JOB):
            return
        folder = Path(self._watched[1])
        read = _reader(workspace)
        journal = workspace.plant.journal
        seen = self._seen

        def work(progress: Progress) -> tuple[dict[Path, float], Found]:
            from wqdesk.engine.bench.batches import batches_of

            known = {(batch.file_name, batch.saved) for batch in batches_of(journal, with_removed=True)}
            files = possible_forms(folder)
            new = [path for path, saved in files.items() if seen.get(path) != saved and (path.name, saved) not in known]
            return files, read(new[:MOST_AT_ONCE], progress)

        workspace.jobs.start(WATCH_JOB, "", work, lambda outcome: self._take(*outcome), failed=self._unreachable)

    def _take(self, files: Mapping[Path, float], found: Found) -> None:
        self._faults = {path: fault for path, fault in self._faults.items() if path in files and path not in found}
        for path, each in found.items():
            code = each.notice.code if isinstance(each, UserError) else ""
            if code != "cannot_read":  # Excel may still hold it.
                self._seen[path] = files[path]
            if code in FAULTS_OF_A_FORM and isinstance(each, UserError):
                self._faults[path] = Notice(code, each.notice.text, Severity.WARNING)
        self._workspace.messages.post("forms", self._faults.values())
        _record(self._workspace, [each for each in found.values() if not isinstance(each, UserError)], was_chosen=False)
        if len(found) == MOST_AT_ONCE and self._seen.keys() >= found.keys():
            self.look()

    def _unreachable(self, error: BaseException) -> None:
        if not isinstance(error, OSError):
            self._timer.stop()
            self._workspace.messages.report(error)
            return
        text = tr(
            "The bench form folder {folder} cannot be opened, so new forms are not read.", folder=self._watched[1]
        )
        self._workspace.messages.post("forms", [Notice("form_folder", text, Severity.WARNING)])


def _reader(workspace: WindowState) -> Callable[[Sequence[Path], Progress], Found]:
    """Returns a function, for a worker, that reads forms under the plant's present bench settings."""
    from wqdesk.ui.pages.bench.settings import bench_of

    bench = bench_of(workspace)

    def read(paths: Sequence[Path], progress: Progress) -> Found:
        from wqdesk.engine.bench.form_reading import read_form

        found: Found = {}
        for path in paths:
            try:
                found[path] = read_form(path, bench, Quiet(progress))
            except UserError as error:
                found[path] = error
        return found

    return read


def _record(workspace: WindowState, batches: Sequence["FilledBatch"], *, was_chosen: bool) -> bool:
    """Adds the new and changed batches to the journal and says so. Returns whether there were any."""
    from wqdesk.engine.bench.batches import BATCH_KIND, batches_of, to_record

    known = {batch.key: batch for batch in batches_of(workspace.plant.journal, with_removed=True)}
    added = {}
    for batch in batches:
        if new := to_record(batch, list(known.values()), was_chosen=was_chosen):
            known[new.key] = added[new.key] = new
    if not added:
        return False
    for batch in added.values():
        workspace.add_to_journal(BATCH_KIND, batch.to_content())
    latest = max(added.values(), key=lambda batch: batch.day)
    several = trn("Read {count} bench form.", "Read {count} bench forms.", len(added))
    text = several if len(added) > 1 else tr("Read the bench form for {day}.", day=latest.day)
    show = MessageAction(tr("Show results"), lambda: workspace.page_wanted.emit(RESULTS_PAGE))
    workspace.messages.confirm(text, None if was_chosen else show)
    return True

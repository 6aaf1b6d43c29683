"""The main window: a rail of pages, the filter, the message bar, and the progress of whatever is running."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFrame, QMainWindow, QProgressBar

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.filter_bar import FilterBar
from wqdesk.ui.app.menus import Menus
from wqdesk.ui.app.page_stack import PageStack
from wqdesk.ui.app.plant_chooser import PlantChooser
from wqdesk.ui.app.rail import RAIL, START, STUDIES, rail_entry
from wqdesk.ui.app.theme import PAD, WIDE, apply_theme
from wqdesk.ui.app.warm_up import load_page, warm_up
from wqdesk.ui.pages.bench.forms import FormFolder
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.opening import Opener
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, column, fit_to_screen, holder, label, row
from wqdesk.ui.widgets.file_dialogs import agrees
from wqdesk.ui.widgets.message_bar import MessageBar
from wqdesk.ui.widgets.tab_order import move_focus

if TYPE_CHECKING:
    from wqdesk.ui.wizard.wizard import TrainingWizard

READING_PAUSE_MS = 200
BUILT_AHEAD = ("predict", "model")
LONGEST_ACTIVITY = 90
AROUND_RAIL_TITLES = 76
NARROWEST_RAIL = 170


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = WindowState(self)
        self.opener = Opener(workspace, self, load_page)
        self.form_folder = FormFolder(workspace, self)
        self.wizard: TrainingWizard | None = None
        self._files: Sequence[Path] = ()
        self.set_theme(workspace.preferences.get("theme", "system"))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.pages = PageStack(workspace)
        self.pages.page_shown.connect(lambda: workspace.follow_page(self.page))
        self.plant_chooser = PlantChooser(workspace)
        self.filter_bar = FilterBar(workspace)
        self.message_bar = MessageBar(workspace.messages)
        self._lay_out()
        menus = Menus(self, workspace, self.opener, self.pages)
        menus.build(train=self.train, choose_filter=self.filter_bar.ask, set_theme=self.set_theme, quit=self.quit)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(workspace.preferences.get("geometry", QByteArray())):
            fit_to_screen(self, 1280, 800)
        workspace.page_wanted.connect(self.show_page)
        workspace.open_wanted.connect(self.opener.open)
        workspace.samples_changed.connect(self._show_title)
        workspace.jobs.changed.connect(self._show_progress)
        for signal in (workspace.samples_changed, workspace.settings_changed, self.pages.page_shown):
            signal.connect(self._show_filter)
        self._build_timer = QTimer(self, singleShot=True, interval=READING_PAUSE_MS)
        self._build_timer.timeout.connect(self._build_ahead)
        self.opener.recall = workspace.logbook_sync.recall
        self.opener.layout_chosen.connect(workspace.logbook_sync.keep_layout)
        self.opener.watcher.saved.connect(self._refresh)
        workspace.logbook_sync.workbook_remembered.connect(self._reopen)
        workspace.messages.cell_wanted.connect(self._go_to_cell)
        self.show_page(START.key)
        self._show_title()
        self._show_progress()

    def _lay_out(self) -> None:
        self._activity = label()
        self._progress = QProgressBar(textVisible=False)
        self.cancel = button(tr("Cancel"), self.workspace.jobs.cancel_shown)
        name = label("wqdesk", "title", wrap=False)
        name.setContentsMargins(WIDE - 2, PAD, PAD, 0)
        foot = column(self._activity, self._progress, self.cancel, self.filter_bar.open_button)
        foot.setContentsMargins(PAD, 0, PAD, PAD)
        side = QFrame()
        side.setObjectName("side")
        side.setLayout(column(name, self.plant_chooser, self.pages.rail, foot))
        widest = max(self.fontMetrics().horizontalAdvance(entry.title) for entry in RAIL)
        side.setFixedWidth(max(widest + AROUND_RAIL_TITLES, NARROWEST_RAIL))
        content = column(self.filter_bar, self.pages, self.message_bar)
        content.setContentsMargins(WIDE, PAD, WIDE, PAD)
        content.setStretchFactor(self.pages, 1)
        whole = row(side, content)
        whole.setSpacing(0)
        self.setCentralWidget(holder(whole))

    def begin(self, files: Sequence[Path]) -> None:
        """Starts what can wait until the window is on the screen."""
        self._files = files
        self.workspace.logbook_sync.begin()
        self.workspace.jobs.changed.connect(self._warm_up_when_idle)

    def _warm_up_when_idle(self) -> None:
        """The morning's answer comes first: beside the warm-up, it would take twice as long."""
        jobs = self.workspace.jobs
        if jobs.idle:
            jobs.changed.disconnect(self._warm_up_when_idle)
            jobs.start("warm up", "", warm_up, lambda _: None)

    def _reopen(self, paths: Sequence[Path], year: int | None) -> None:
        """The lab's last workbook comes back, unless another has been asked for."""
        files = self._files
        self._files = ()
        self.opener.open(files)
        if paths and not (self.workspace.reading or self.workspace.jobs.get("read") or self.opener.preview):
            self.opener.reopen(paths, year, quietly=self.page != START.key)

    def _refresh(self) -> None:
        """A new save waits while it would cut across a dialog, running work or a study."""
        studying = rail_entry(self.page) is STUDIES
        if not (studying or self.wizard or self.opener.preview or self.workspace.jobs.shown):
            self.opener.refresh()

    def quit(self) -> None:
        if self._may_quit():
            self.close()

    def _may_quit(self) -> bool:
        question = tr(
            "Your model could not be stored in the logbook. It will be lost unless you saved it. Quit anyway?"
        )
        return not self.workspace.logbook_sync.model_at_risk or agrees(self, tr("Quit"), question)

    def panel(self, key: str) -> Panel:
        return self.pages.panel(key)

    @property
    def page(self) -> str:
        """Returns the key of the page on show."""
        return self.pages.key

    def show_page(self, key: str) -> None:
        self.pages.show_page(key)

    def set_theme(self, choice: str) -> None:
        self._theme = choice
        self.workspace.preferences.set("theme", choice)
        apply_theme(choice)

    def train(self) -> None:
        from wqdesk.ui.wizard.wizard import TrainingWizard

        if self.wizard is None and self.workspace.samples is not None:
            self.wizard = TrainingWizard(self.workspace, self.workspace.samples, self)
            self.wizard.finished.connect(self._wizard_closed)
            self.wizard.open()
            self._build_timer.start()

    def _build_ahead(self) -> None:
        """The pages that follow are built one by one while the user reads, and not when they must also be filled."""
        if key := next((key for key in BUILT_AHEAD if not self.pages.is_built(key)), None):
            self.panel(key)
            self._build_timer.start()

    def _wizard_closed(self) -> None:
        self.wizard = None

    def _follow_system(self) -> None:
        apply_theme(self._theme)

    def _go_to_cell(self, notice: Notice) -> None:
        from wqdesk.ui.pages.estimate.data import DataPanel

        self.show_page("data")
        panel = self.panel("data")
        samples = self.workspace.samples
        asks = samples is not None and notice.code in (question.notice.code for question in samples.questions)
        if asks or not (isinstance(panel, DataPanel) and panel.go_to(notice)):
            self.opener.show_preview(notice)

    def _show_title(self) -> None:
        paths = self.workspace.reading.paths if self.workspace.reading else ()
        self.setWindowTitle(" – ".join([*(path.name for path in paths[:2]), "wqdesk"]))

    def _show_filter(self) -> None:
        self.filter_bar.refresh(self.pages.current)

    def _show_progress(self) -> None:
        job = self.workspace.jobs.shown
        for widget in (self._activity, self._progress, self.cancel):
            widget.setVisible(job is not None)
        if job:
            self._activity.setText(job.text[:LONGEST_ACTIVITY])
            self._progress.setValue(round(100 * job.share))
            if self._build_timer.isActive():
                self._build_timer.start()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self.centralWidget(), forward) or super().focusNextPrevChild(forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # Accepting a move would let the file manager delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._may_quit():
            event.ignore()
            return
        self.workspace.preferences.set("geometry", self.saveGeometry())
        self.workspace.preferences.save()
        for dialog in (self.wizard, self.opener.preview):
            if dialog:
                dialog.reject()
        self.hide()
        self.opener.watcher.stop()
        self.workspace.jobs.shut_down()
        self.workspace.logbook_sync.finish()
        event.accept()

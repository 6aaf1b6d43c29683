"""The logbook: its entries, its model versions, its imports, and where it is kept."""

import datetime as dt

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QTabWidget

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.entries import Entries
from wqdesk.engine.logbook.imports import Import, list_imports
from wqdesk.engine.logbook.search import find_entries
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.logbook import entries_table, logged_limits_table, versions_table
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.routine.entry_view import EntryView
from wqdesk.ui.pages.routine.imports_view import ImportsView
from wqdesk.ui.pages.routine.record_chooser import RecordChooser, filtered, targets_on_offer
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, captioned, column, extend, holder, label, row, take_spare_height
from wqdesk.ui.widgets.file_dialogs import FileKind, ask_to_open, ask_to_save
from wqdesk.ui.widgets.table_view import TableView

LOGBOOK = FileKind("logbook", tr("wqdesk logbooks"), (".sqlite",))
JOB = "list the logbook"
LEAST_TABS_HEIGHT = 340
FIRST_PERIOD_DAYS = 92


@frozen(eq=False)
class _Contents:
    targets: dict[str, str]
    entries: Entries | None
    table: Table
    versions: list[repository.Version]
    limits: Table
    imports: list[Import]


class LogbookPanel(Panel):
    exports = True
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Logbook"), workspace.logbook_changed, workspace.samples_changed)
        self._versions: list[repository.Version] = []
        self._entries: Entries | None = None
        self._lay_out_tabs()
        self._lay_out_file()

    def _lay_out_tabs(self) -> None:
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText(tr("Entry number, sample ID, site or date"))
        self.chooser = RecordChooser(self.workspace, FIRST_PERIOD_DAYS)
        self.entries = EntryView(self.workspace)
        self.models = TableView()
        self.use_version = button(tr("&Use this version again"), self._use_version)
        self.limits = TableView(wordy=True)
        self.imports = ImportsView(self.workspace)
        search_row = captioned(tr("F&ind"), self.search, self.chooser)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(holder(column(search_row, self.entries)), tr("Estimates"))
        self.tabs.addTab(holder(column(self.models, row(self.use_version, STRETCH))), tr("Models"))
        self.tabs.addTab(self.limits, tr("Limits"))
        self.tabs.addTab(self.imports, tr("Imports"))
        # Otherwise the tallest tab sets the height of all, and pushes the rest off a small screen.
        take_spare_height(self.tabs, LEAST_TABS_HEIGHT)
        self.body.addWidget(self.tabs, 1)
        self.search.returnPressed.connect(self.invalidate)
        self.search.textChanged.connect(lambda text: None if text else self.invalidate())
        self.chooser.changed.connect(self.invalidate)
        self.models.row_picked.connect(lambda place: self.use_version.setEnabled(not self._versions[place].in_use))

    def _lay_out_file(self) -> None:
        self.place = label("", "faint")
        self.place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.place.setMinimumWidth(1)
        self.back_up = button(tr("&Back up…"), self._back_up)
        self.file_menu = QMenu(self)
        self._move_action = self.file_menu.addAction(tr("Move it…"), self._move)
        self.file_menu.addAction(tr("Open another…"), self._open)
        self.file_menu.addAction(tr("Start a new one…"), self._start_new)
        file_button = QPushButton(tr("&Logbook file"))
        file_button.setMenu(self.file_menu)
        extend(self.tools, self.back_up, file_button, button(tr("E&xport…"), self.export))
        self.body.addWidget(self.place)

    def need(self) -> EmptyState | None:
        logbook_sync = self.workspace.logbook_sync
        if logbook_sync.logbook:
            return None
        if logbook_sync.problem is None:
            return EmptyState(tr("Opening the logbook…"))
        remedies = (
            (tr("Try again"), logbook_sync.retry),
            (tr("Open another…"), self._open),
            (tr("Start a new one…"), self._start_new),
        )
        return EmptyState(logbook_sync.problem.text, remedies)

    def refresh(self) -> None:
        logbook_sync = self.workspace.logbook_sync
        logbook = logbook_sync.logbook
        assert logbook
        wanted = self.chooser.wanted
        days = self.chooser.period.currentData()
        text = self.search.text()
        sample_filter = self.sample_filter
        if logbook_sync.practising:
            self.place.setText(tr("This is a practice logbook for the simulated example. It will not be saved."))
        else:
            self.place.setText(tr("The logbook is saved in {path}", path=str(logbook_sync.path)))
        for tool in (self.back_up, self._move_action):
            tool.setEnabled(logbook_sync.own is not None)

        def work(progress: Progress) -> _Contents:
            with logbook.reading(progress) as db:
                targets, target = targets_on_offer(db, wanted)
                entries = find_entries(db, target, days, text, progress) if target else None
                # An auditor's number must be found whatever the filter.
                if entries and not text:
                    entries = filtered(entries, sample_filter)
                db.plant = logbook.plant
                return _Contents(
                    targets=targets,
                    entries=entries,
                    table=entries_table(entries) if entries else Table("", ()),
                    versions=list(repository.versions(db).values())[::-1],
                    limits=logged_limits_table(repository.limits(db)),
                    imports=list_imports(db),
                )

        self.workspace.jobs.start(JOB, tr("Reading the logbook"), work, self._show)

    def _show(self, contents: _Contents) -> None:
        if self.search.text() or self.sample_filter:
            if_empty = tr("No entries match.")
        else:
            if_empty = tr("No estimates have been logged yet. Each one is saved here as soon as it is made.")
        self.chooser.offer(contents.targets)
        self.entries.show_entries(contents.entries, contents.table, if_empty)
        self._versions = contents.versions
        self.models.show_table(versions_table(contents.versions))
        self.use_version.setEnabled(False)
        self.limits.show_table(contents.limits)
        self.imports.show_imports(contents.imports)
        self._entries = contents.entries
        # Whoever searches for an entry wants to trace it.
        self.entries.trace.set_open(self.entries.trace.is_open or bool(self.search.text()))

    def export(self) -> None:
        if entries := self._entries:
            self.export_sheets(tr("Logbook"), lambda: [entries_table(entries, traced=True)])
        else:
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))

    def _use_version(self) -> None:
        workspace = self.workspace
        logbook = workspace.logbook_sync.logbook
        if logbook is None or not len(picked := self.models.selected_rows):
            return
        version = self._versions[picked[0]]

        def load(progress: Progress) -> Model:
            with logbook.reading(progress) as db:
                return repository.load_version(db, version.id)

        def loaded(model: Model) -> None:
            workspace.add_model(model)
            if version.given_name:
                workspace.rename_model(model, version.given_name)
            workspace.messages.confirm(tr("{model} is in use again.", model=version.name))

        workspace.jobs.start("open model", tr("Opening the model"), load, loaded)

    def _back_up(self) -> None:
        name = tr("logbook {time}", time=f"{dt.datetime.now():%Y-%m-%d %H%M}")
        if path := ask_to_save(self, tr("Back up the logbook"), LOGBOOK, name):
            self.workspace.logbook_sync.back_up(path)

    def _move(self) -> None:
        if path := ask_to_save(self, tr("Move the logbook"), LOGBOOK, self.workspace.logbook_sync.path.stem):
            self.workspace.logbook_sync.move(path)

    def _open(self) -> None:
        for path in ask_to_open(self, tr("Open a logbook"), LOGBOOK)[:1]:
            self.workspace.logbook_sync.open(path)

    def _start_new(self) -> None:
        name = tr("logbook from {day}", day=str(dt.date.today()))
        if path := ask_to_save(self, tr("Start a new logbook"), LOGBOOK, name):
            self.workspace.logbook_sync.open(path, create=True)

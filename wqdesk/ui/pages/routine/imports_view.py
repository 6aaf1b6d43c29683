"""What each opening of a file added to the logbook, and a button that undoes one."""

from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.logbook.imports import Import
from wqdesk.engine.report.views.logbook import NAMED_FILES, file_names, imports_table
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, column, label, row
from wqdesk.ui.widgets.file_dialogs import agrees
from wqdesk.ui.widgets.table_view import TableView


class ImportsView(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._imports: list[Import] = []
        self.table = TableView()
        self.undo = button(tr("Undo this im&port…"), self._undo)
        advice = label(tr("Opened the wrong file? Undoing its import restores what it replaced."), "faint")
        self.setLayout(column(self.table, row(self.undo, advice, grow=advice)))
        self.table.row_picked.connect(lambda place: self.undo.setEnabled(not self._imports[place].undone))

    def show_imports(self, imports: list[Import]) -> None:
        self._imports = imports
        self.table.show_table(imports_table(imports))
        self.undo.setEnabled(False)

    def _undo(self) -> None:
        if not len(picked := self.table.selected_rows):
            return
        chosen = self._imports[picked[0]]
        question = tr(
            "Undo import {number}, from {files}? Its estimates and results will no longer count. "
            "The logbook keeps them, marked as undone.",
            number=chosen.number,
            files=listed(file_names(chosen.files).tolist(), NAMED_FILES),
        )
        if agrees(self, tr("Undo an import"), question):
            self._workspace.logbook_sync.undo_import(chosen.number)

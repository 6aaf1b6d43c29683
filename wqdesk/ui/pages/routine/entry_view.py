"""The logbook's entries, where the picked one came from, and a button that recomputes it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.entries import Entries
from wqdesk.engine.monitoring.audit import Audit, recompute
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.logbook import audit_text, trace_lines
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, banner, button, column, label, row, set_banner, set_or_hide, tip
from wqdesk.ui.widgets.cards import Details
from wqdesk.ui.widgets.table_view import TableView

JOB = "recompute"
LINES = 6


class EntryView(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._entries: Entries | None = None
        self.number: int | None = None
        self.table = TableView()
        self.verdict = banner()
        self.recompute = button(tr("Re&compute"), self._recompute)
        self.recompute.setToolTip(tip(tr("Calculates the estimate again from what the logbook alone holds.")))
        self.lines = [(label("", "heading", wrap=False), label()) for _ in range(LINES)]
        form = QFormLayout()
        form.setVerticalSpacing(2)
        for name, text in self.lines:
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            form.addRow(name, text)
        again = row(self.recompute, self.verdict, STRETCH)
        again.setStretchFactor(self.verdict, 100)
        self.trace = Details(tr("Trace the selected entry"), form, again)
        self.empty = label("", "faint")
        self.setLayout(column(self.empty, self.table, self.trace, grow=self.table, margins=(0, 6, 0, 0)))
        self.table.row_picked.connect(self._pick)
        self.show_entries(None, Table("", ()), "")

    def show_entries(self, entries: Entries | None, table: Table, if_empty: str) -> None:
        self._entries = entries
        self.number = None
        self._workspace.jobs.cancel(JOB)
        self.table.show_table(table)
        set_or_hide(self.empty, "" if len(table) else if_empty)
        self.trace.setVisible(bool(len(table)))
        if len(table):
            self._pick(0)

    def _pick(self, place: int) -> None:
        assert self._entries
        self._workspace.jobs.cancel(JOB)
        self.number = int(self._entries.numbers[place])
        for (name, text), line in zip(self.lines, trace_lines(self._entries, place), strict=True):
            name.setText(line[0])
            text.setText(line[1])
        self.verdict.hide()

    def _recompute(self) -> None:
        logbook = self._workspace.logbook_sync.logbook
        number = self.number
        if logbook and number:
            self._workspace.jobs.start(JOB, tr("Recomputing"), partial(recompute, logbook, number), self._recomputed)

    def _recomputed(self, audit: Audit) -> None:
        set_banner(self.verdict, "info" if audit.agrees else "error")
        set_or_hide(self.verdict, audit_text(audit))

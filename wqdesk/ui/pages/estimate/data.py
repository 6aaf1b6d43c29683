"""The samples, as they were read."""

import numpy as np
from PySide6.QtCore import QTimer

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.report.views.samples import samples_summary, samples_table, shown_columns
from wqdesk.engine.samples.columns import cell_place
from wqdesk.engine.samples.samples import Samples
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.leaving_out import leave_out_samples, leave_out_scope, offer_in_table
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, extend, tip
from wqdesk.ui.widgets.cards import Finding
from wqdesk.ui.widgets.table_view import TableView


class DataPanel(Panel):
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Data"), workspace.samples_changed, workspace.study_changed)
        commands = workspace.commands
        self._shown: Ints = np.arange(0)
        """Each row's place among the open samples."""
        self.train = button(tr("&Train a model…"), commands["train"], primary=True)
        self.leave_out_button = button(tr("&Leave out…"), self._leave_out)
        self.leave_out_button.setToolTip(
            tip(tr("Leave the selected samples, a period or a site out of model training."))
        )
        self.left_out_button = button("", commands["left out"])
        self.summary = Finding()
        self.table = TableView()
        offer_in_table(workspace, self.table, self._selected)
        open_button = button(tr("&Open a workbook…"), commands["open"])
        preview_button = button(tr("&Check how it was read…"), commands["preview"])
        extend(self.tools, open_button, preview_button, self.leave_out_button, self.left_out_button, self.train)
        extend(self.body, self.summary, self.table)

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def refresh(self) -> None:
        reading = self.workspace.reading
        assert reading
        exclusions = self.workspace.exclusions
        samples = filtered_samples(self.workspace)
        self._shown = np.flatnonzero(self.sample_filter.keeps(reading.samples))
        self.summary.show_finding(samples_summary(samples), sentences(reading.accounting, _lacking_units(samples)))
        is_new = len(samples) != len(self.table.table)
        self.table.show_table(samples_table(samples, exclusions), keep_place=True)
        if is_new and not np.isnat(samples.dates).all():
            newest = int(np.flatnonzero(samples.dates == np.nanmax(samples.dates))[-1])
            # The table has its size only once the page is laid out.
            QTimer.singleShot(0, self, lambda: self._scroll_to(newest))
        self.left_out_button.setText(tr("&Put back ({count})…", count=len(self.workspace.left_out)))
        self.left_out_button.setVisible(bool(exclusions))

    def _scroll_to(self, row: int) -> None:
        if not self.table.currentIndex().isValid():
            self.table.scrollTo(self.table.source.index(row, 0))

    def go_to(self, notice: Notice) -> bool:
        """Shows a notice's cell. Returns False if that is not one of the samples' on show."""
        if not (self.workspace.samples and notice.cell):
            return False
        samples = filtered_samples(self.workspace)
        row, column = cell_place(notice.cell)
        sources = [index for index, source in enumerate(samples.sources) if notice.source in (None, source.label)]
        in_source = np.isin(samples.source_of, sources)
        for place, each in enumerate(shown_columns(samples), start=-len(samples.columns)):
            found = np.flatnonzero((each.cell_rows == row) & (each.cell_columns == column) & in_source)
            if len(found):
                self.table.go_to(int(found[0]), place)
                return True
        return False

    def _selected(self) -> Ints:
        return self._shown[self.table.selected_rows]

    def _leave_out(self) -> None:
        if len(self._selected()):
            leave_out_samples(self.workspace, self, self._selected())
        else:
            leave_out_scope(self.workspace, self, self.sample_filter)


def _lacking_units(samples: Samples) -> str:
    tests = [column.heading for column in samples.results if column.heading.analyte]
    if not tests or any(heading.unit for heading in tests):
        return ""
    return tr('The headers give no units. To show units on charts and reports, set them under "Check how it was read".')

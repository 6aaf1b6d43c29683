"""Which BOD bottles to set on a day."""

import datetime as dt
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDate, QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from wqdesk.engine.bench.bottle_batch import LOOK_AHEAD_DAYS, Batch, needs_bottles, plan_batch
from wqdesk.engine.bench.dilutions import BENCH_SETTING
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.bottles import BottlesSection, bench_page, bottles_section
from wqdesk.ui.pages.bench.settings import BenchDialog, bench_of
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.printing.report_file import report_type, write_report
from wqdesk.ui.state.saving import ask_for_report, print_stamp, save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import DateBox, button, captioned, restyle, tip
from wqdesk.ui.widgets.flow import flow


class BottlesPanel(SectionPanel):
    follows_filter = True
    follows_settings = (BENCH_SETTING,)

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Bottles"), workspace.estimates_changed, workspace.samples_changed)
        self.export_button.setText(tr("E&xcel form…"))
        self.export_button.setToolTip(tip(tr("Fill in the DO readings, and the form calculates BOD and checks QC.")))
        restyle(self.export_button, look="primary")
        self.print_button = button(tr("&Printable sheet…"), lambda: self.export(pdf_first=True))
        self.settings_button = button(tr("Settin&gs…"), lambda: BenchDialog(workspace, self).open())
        self.tools.insertWidget(0, self.print_button)
        self.tools.insertWidget(0, self.settings_button)
        self.day = DateBox()
        self.day.setKeyboardTracking(False)
        self.day.dateChanged.connect(self.invalidate)
        self.every_test = QCheckBox(tr("&Include tests that are not due"))
        self.every_test.toggled.connect(self.invalidate)
        self.controls.addLayout(flow(captioned(tr("&Sample date"), self.day), self.every_test))
        self._usual_day: dt.date | None = None

    def refresh(self) -> None:
        """Offers today, or the latest day of a workbook that is no longer kept up."""
        today = dt.date.today()
        latest = (self.workspace.samples and self.workspace.samples.today) or today
        usual = today if 0 <= (today - latest).days <= LOOK_AHEAD_DAYS else latest
        if usual != self._usual_day:
            self._usual_day = usual
            day = QDate(usual.year, usual.month, usual.day)
            with QSignalBlocker(self.day):
                self.day.setDateRange(day.addDays(-LOOK_AHEAD_DAYS), day.addDays(LOOK_AHEAD_DAYS))
                self.day.setDate(day)
        super().refresh()

    def need(self) -> EmptyState | None:
        workspace = self.workspace
        if need := self.need_samples():
            return need
        tests = [model.schema.target.heading for model in workspace.assessed]
        tests += [column.heading for column in workspace.samples.results] if workspace.samples else []
        if any(map(needs_bottles, tests)):
            return None
        return EmptyState(tr("This page plans BOD bottles, but the workbook has no BOD column."))

    def work(self) -> Callable[[Progress], Section]:
        bench = bench_of(self.workspace)
        samples = self.workspace.samples
        assert samples is not None
        assessed = list(self.workspace.assessed.values())
        days_ahead = (self.day.day - (samples.today or dt.date.today())).days
        every_test = self.every_test.isChecked()
        sites = self.sample_filter.sites
        return lambda progress: bottles_section(
            plan_batch(samples, assessed, bench, days_ahead, progress, sites, every_test=every_test)
        )

    def result_changed(self) -> None:
        self.print_button.setEnabled(self._batch() is not None)
        self.export_button.setEnabled(self._batch() is not None)

    def _batch(self) -> Batch | None:
        batch = self.result.batch if isinstance(self.result, BottlesSection) else None
        return batch if batch and batch.samples and not self.need() else None

    def export(self, *, pdf_first: bool = False) -> None:
        """Asks for a file, and writes the Excel bench form to it, or the printable sheet if it is a PDF."""
        batch = self._batch()
        if batch is None:
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))
            return
        chosen = ask_for_report(self, tr("BOD bench form {day}", day=str(batch.day)), pdf_first=pdf_first)
        if chosen is None:
            return
        path, paper = chosen
        stamp = print_stamp(self.workspace)

        def write(path: Path, progress: Progress) -> None:
            from wqdesk.engine.report.excel.bench_form import write_bench_form

            if report_type(path) is FileType.PDF_REPORT:
                write_report(path, [bench_page(batch)], paper, progress, stamp)
            else:
                write_bench_form(path, batch, paper, progress, stamp)

        save(self.workspace, path, write, report_type(path))

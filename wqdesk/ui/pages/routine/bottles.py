"""Which BOD bottles to set today or tomorrow."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from wqdesk.engine.bench import dilutions
from wqdesk.engine.bench.bod_methods import BOD_METHODS
from wqdesk.engine.bench.bottle_batch import Batch, needs_bottles, plan_batch
from wqdesk.engine.bench.dilutions import BENCH_SETTING, Bench
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.bottles import BottlesSection, bench_page, bottles_section
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.routine.bench_habits import bench_of
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.printing.report_file import report_type, write_report
from wqdesk.ui.state.saving import ask_for_report, save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, caption, combo, row, tip

DAYS_AHEAD = {0: tr("the latest day"), 1: tr("the day after")}


class BottlesPanel(SectionPanel):
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Bottles"), workspace.estimates_changed, workspace.samples_changed)
        self.export_button.setText(tr("E&xcel form…"))
        self.export_button.setToolTip(tip(tr("Works out BOD and each bottle's validity from the DO that you type.")))
        self.print_button = button(tr("&Printable sheet…"), self.print, primary=True)
        self.tools.addWidget(self.print_button)
        self.day = combo(DAYS_AHEAD)
        self.day.currentIndexChanged.connect(self.invalidate)
        self.method = combo({key: method.title for key, method in BOD_METHODS.items()})
        self.method.currentIndexChanged.connect(self._keep_bench)
        self.count = self._number(dilutions.FEWEST_BOTTLES, dilutions.MOST_BOTTLES, tr("Bottles for each sample."))
        self.size_ml = self._number(
            dilutions.SMALLEST_BOTTLE_ML, dilutions.LARGEST_BOTTLE_ML, tr("What a full bottle holds."), unit="mL"
        )
        self.oxygen = self._number(5, 10, tr("Oxygen in a bottle on day 0."), unit="mg/L", decimals=1)
        self.seed_ml = self._number(
            0, 30, tr("Seed in each sample's bottle. 0 if samples are not seeded."), unit="mL", decimals=1
        )
        self.seed_oxygen = self._number(
            0, 2, tr("What the seed uses in a bottle, if you know."), unit="mg/L", decimals=1
        )
        self._add_controls({tr("&Samples of"): self.day, tr("Me&thod"): self.method, tr("&Bottles each"): self.count})
        self._add_controls(
            {
                tr("Si&ze"): self.size_ml,
                tr("D&O at start"): self.oxygen,
                tr("See&d"): self.seed_ml,
                tr("Seed &correction"): self.seed_oxygen,
            }
        )
        self._show_bench()
        workspace.settings_changed.connect(self._setting_changed)

    def _number(self, least: float, most: float, help: str, *, unit: str = "", decimals: int = 0) -> QDoubleSpinBox:
        box = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, suffix=f" {unit}".rstrip())
        box.setKeyboardTracking(False)
        box.setSingleStep(10**-decimals)
        box.setToolTip(tip(help))
        box.valueChanged.connect(self._keep_bench)
        return box

    def _add_controls(self, controls: dict[str, QWidget]) -> None:
        widgets = [widget for text, control in controls.items() for widget in (caption(text, control), control)]
        self.controls.addLayout(row(*widgets, STRETCH))

    def _show_bench(self) -> None:
        bench = bench_of(self.workspace)
        with QSignalBlocker(self.method):
            self.method.setCurrentIndex(self.method.findData(bench.method_key))
        for box, value in (
            (self.count, bench.bottles),
            (self.size_ml, bench.bottle_ml),
            (self.oxygen, bench.start_oxygen),
            (self.seed_ml, bench.seed_ml),
            (self.seed_oxygen, bench.seed_oxygen),
        ):
            with QSignalBlocker(box):
                box.setValue(value)

    def _bench(self) -> Bench:
        return Bench(
            bottles=round(self.count.value()),
            bottle_ml=self.size_ml.value(),
            start_oxygen=self.oxygen.value(),
            seed_oxygen=self.seed_oxygen.value(),
            seed_ml=self.seed_ml.value(),
            method_key=self.method.currentData(),
        )

    def _keep_bench(self) -> None:
        with suppress(UserError):  # The page says what is wrong, and the last usable bench stays.
            self.workspace.set_setting(BENCH_SETTING, asdict(self._bench()))
        self.invalidate()

    def _setting_changed(self, name: str) -> None:
        if name == BENCH_SETTING:
            self._show_bench()
            self.invalidate()

    def need(self) -> EmptyState | None:
        workspace = self.workspace
        if need := self.need_samples():
            return need
        tests = [model.schema.target.heading for model in workspace.assessed]
        tests += [column.heading for column in workspace.samples.results] if workspace.samples else []
        if any(map(needs_bottles, tests)):
            return None
        return EmptyState(tr("Bottles are set for BOD. This sheet has none, and no model in use estimates it."))

    def work(self) -> Callable[[Progress], Section]:
        bench = self._bench()
        samples = self.workspace.samples
        assert samples is not None
        assessed = list(self.workspace.assessed.values())
        days_ahead = self.day.currentData()
        sites = self.sample_filter.sites
        return lambda progress: bottles_section(plan_batch(samples, assessed, bench, days_ahead, progress, sites))

    def result_changed(self) -> None:
        self.print_button.setEnabled(self._batch() is not None)
        self.export_button.setEnabled(self._batch() is not None)

    def print(self) -> None:
        """Asks for a file, and writes the bench sheet to it, offering a PDF first."""
        self._save_sheet(pdf_first=True)

    def export(self) -> None:
        self._save_sheet(pdf_first=False)

    def _batch(self) -> Batch | None:
        batch = self.result.batch if isinstance(self.result, BottlesSection) else None
        return batch if batch and batch.samples and not self.need() else None

    def _save_sheet(self, *, pdf_first: bool) -> None:
        batch = self._batch()
        if batch is None:
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))
            return
        chosen = ask_for_report(self, tr("BOD bottles {day}", day=str(batch.day)), pdf_first=pdf_first)
        if chosen is None:
            return
        path, paper = chosen

        def write(path: Path, progress: Progress) -> None:
            from wqdesk.engine.report.bench.form import write_bench_form

            if report_type(path) is FileType.PDF_REPORT:
                write_report(path, [bench_page(batch)], paper, progress)
            else:
                write_bench_form(path, batch, paper, progress)

        save(self.workspace, path, write, report_type(path))

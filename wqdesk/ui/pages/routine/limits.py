"""The Permit limits page: a month against the permit, the limits themselves, and the sampling days."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QTabBar

from wqdesk.engine.compliance.permit_details import PERMIT_SETTING, details_from_json, details_to_json
from wqdesk.engine.compliance.permit_file import Permit, save_permit
from wqdesk.engine.compliance.permit_status import month_bounds
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.document import section_sheets
from wqdesk.engine.report.views.limits import limits_table
from wqdesk.engine.report.views.permit_month import (
    MonthSection,
    line_charts,
    line_sentences,
    month_section,
    months_of,
    with_chart,
)
from wqdesk.engine.samples.samples import Samples
from wqdesk.ui.pages.permit.grid import PERMIT_FILE, PermitGrid
from wqdesk.ui.pages.permit.schedule_editor import ScheduleEditor
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.state.open_series import open_estimates
from wqdesk.ui.state.saving import save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import banner, button, caption, combo, fill_combo, holder, row, set_banner
from wqdesk.ui.widgets.file_dialogs import ask_to_save

STATUS, LIMITS, SAMPLING_DAYS = range(3)
CHART_JOB = "permit chart"
_SEVERITIES = {Tone.ALARM: Severity.ERROR, Tone.CONCERN: Severity.ERROR, Tone.WATCH: Severity.WARNING}


class LimitsPanel(SectionPanel):
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        signals = workspace.estimates_changed, workspace.limits_changed, workspace.samples_changed
        super().__init__(workspace, tr("Permit limits"), *signals)
        self.answer = banner()
        self.answer.setProperty("look", "lead")
        self.month = combo()
        self.editor = PermitGrid()
        self.editor.changed.connect(self._keep)
        self.save_button = button(tr("Sa&ve a permit file…"), self._save)
        self.editor.tools.addWidget(self.save_button)
        self.schedule = ScheduleEditor(workspace)
        self.tabs = QTabBar(drawBase=False)
        for title in (tr("Stat&us"), tr("&Limits"), tr("Sampling &days")):
            self.tabs.addTab(title)
        self._chosen_month = ""
        """Empty for the latest, whichever that is."""
        self._month_picker = holder(row(caption(tr("M&onth"), self.month), self.month))
        self.tools.insertWidget(0, self._month_picker)
        self.tools.insertWidget(1, self.tabs)
        self.tools.insertStretch(0, 1)
        self.question_button = button(tr("&Choose the column…"), self._ask_question)
        answer_row = row(self.answer, self.question_button)
        answer_row.setStretch(0, 1)
        self.controls.addLayout(answer_row)
        self.body.addWidget(self.editor, 1)
        self.body.addWidget(self.schedule, 1)
        self.tabs.setCurrentIndex(STATUS if workspace.limits and workspace.samples else LIMITS)
        self.tabs.currentChanged.connect(self._show_tab)
        self.month.currentIndexChanged.connect(self._choose_month)
        self.view.row_picked.connect(self._show_row)
        self.view.tabs.tabBarClicked.connect(lambda table: self._show_row(table, 0))

    def refresh(self) -> None:
        samples = self.workspace.samples
        self.editor.show_permit(self._permit, samples, open_estimates(self.workspace))
        fill_combo(self.month, self._months(samples) if samples else {}, self._chosen_month)
        self.save_button.setEnabled(bool(self.workspace.limits))
        self._show_tab()
        if samples is None:
            self.view.show_text(tr("Open the lab's workbook to see its means against the limits."))
        elif self.workspace.jobs.get("estimate"):
            self.view.show_text(tr("Estimating…"))
        else:
            self.run()
        self.export_button.setEnabled(self.result is not None)

    def work(self) -> Callable[[Progress], Section]:
        samples = self.workspace.samples
        estimates = open_estimates(self.workspace)
        limits = self.workspace.limits
        month = np.datetime64(self.month.currentData()) if self.month.count() else None
        sample_filter = self.sample_filter
        assert samples is not None
        return lambda progress: month_section(samples, estimates, limits, month, progress, sample_filter)

    def present(self, section: Section) -> None:
        assert isinstance(section, MonthSection)
        self.answer.setText(section.headline)
        set_banner(self.answer, _SEVERITIES.get(section.tone, Severity.INFO))
        self.view.show_section(replace(section, summary=""))
        self.view.tabs.setCurrentIndex(0)
        self._show_row(0, 0)

    def result_changed(self) -> None:
        if self.result is None:
            self.workspace.jobs.cancel(CHART_JOB)
        section = self.result if isinstance(self.result, MonthSection) and self.tabs.currentIndex() == STATUS else None
        self.answer.setVisible(section is not None)
        self.question_button.setVisible(bool(section and section.question))

    def export(self) -> None:
        if not isinstance(section := self.result, MonthSection):
            super().export()
            return
        limits = limits_table(self.workspace.limits)
        self.export_sheets(section.title, lambda: [*section_sheets(with_chart(section)), limits])

    @property
    def _permit(self) -> Permit:
        return Permit(self.workspace.limits, details_from_json(self.workspace.setting(PERMIT_SETTING)))

    def _save(self) -> None:
        permit = self._permit
        if path := ask_to_save(self, tr("Save the permit"), PERMIT_FILE, tr("Permit")):
            save(
                self.workspace, path, lambda path, _: save_permit(path, permit.limits, permit.details), FileType.PERMIT
            )

    def _keep(self, permit: Permit) -> None:
        # The details go first: a change of limits refreshes this page, which must then find both.
        self.workspace.set_setting(PERMIT_SETTING, details_to_json(permit.details))
        self.workspace.set_limits(permit.limits)

    def _months(self, samples: Samples) -> dict[str, str]:
        """Returns the months on offer: those that the filter's dates touch, or all if they touch none."""
        months = months_of(samples)
        chosen = self.sample_filter
        touched = [
            month
            for month, (first, last) in zip(months, map(month_bounds, months), strict=True)
            if (chosen.first_day or last) <= last and first <= (chosen.last_day or first)
        ]
        return {str(month): str(month) for month in touched or months}

    def _show_tab(self) -> None:
        tab = self.tabs.currentIndex()
        self.view.setVisible(tab == STATUS)
        self._month_picker.setVisible(tab == STATUS and self.month.count() > 0)
        self.editor.setVisible(tab == LIMITS)
        self.schedule.setVisible(tab == SAMPLING_DAYS)
        if tab == SAMPLING_DAYS:
            self.schedule.refresh()
        self.result_changed()

    def _ask_question(self) -> None:
        if isinstance(self.result, MonthSection):
            self.workspace.question_wanted.emit(self.result.question)

    def _choose_month(self) -> None:
        self._chosen_month = self.month.currentData() if self.month.currentIndex() else ""
        self.invalidate()

    def _show_row(self, table: int, place: int) -> None:
        """The chart follows in a job, and until then the last one keeps its place."""
        section = self.result
        if not (isinstance(section, MonthSection) and 0 <= table < len(section.lines)):
            return
        line = section.lines[table][place]
        shown = replace(section, summary=line_sentences(line))
        self.view.summary.setText(shown.summary)
        self.workspace.jobs.start(
            CHART_JOB,
            tr("Drawing the chart"),
            lambda _: replace(shown, charts=line_charts(line)),
            self.view.show_section,
        )

"""The Permit page: where each limit stands, the permit itself, and the sampling days."""

import datetime as dt
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import numpy as np
from PySide6.QtGui import QShowEvent

from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.permit_file import save_permit
from wqdesk.engine.compliance.permit_status import month_bounds
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import format_month, sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.document import section_sheets
from wqdesk.engine.report.month_end.report import month_end, sampled_months
from wqdesk.engine.report.today.answer import Answer, answer_of
from wqdesk.engine.report.views.compliance import period_name
from wqdesk.engine.report.views.limits import limits_table
from wqdesk.engine.report.views.permit_month import (
    StatusSection,
    in_brief,
    line_charts,
    line_sentences,
    month_section,
    status_section,
    with_chart,
)
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.workspace.lab_day import lab_on
from wqdesk.ui.pages.permit.grid import PERMIT_FILE, PermitGrid, store_permit, stored_permit
from wqdesk.ui.pages.permit.schedule_editor import ScheduleEditor
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.pages.today.today import TodayPanel
from wqdesk.ui.pages.today.what_if import WhatIfDialog
from wqdesk.ui.state.open_series import open_estimates
from wqdesk.ui.state.saving import save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import (
    button,
    captioned,
    combo,
    extend,
    fill_combo,
    holder,
    label,
    set_or_hide,
    tab_bar,
    tip,
)
from wqdesk.ui.widgets.cards import Finding
from wqdesk.ui.widgets.file_dialogs import ask_to_save
from wqdesk.ui.widgets.section_view import SectionView

STATUS, LIMITS, SAMPLING_DAYS = range(3)
CHART_JOB = "permit chart"
CURRENT = ""


@frozen(eq=False, kw_only=True)
class _Status(StatusSection):
    answer: Answer
    in_brief: Section
    """What the window shows. The export has every column."""
    last_sample: dt.date | None
    """Given if the workbook is too old to speak for today."""


def _status(lab: Lab, month: str, sample_filter: SampleFilter, progress: Progress) -> _Status:
    """Returns where each limit stands, under Today's headline, or for a chosen month its month-end report's."""
    last_sample = None
    if month and lab.limits:
        report = month_end(lab, np.datetime64(month), progress)
        section = status_section(report.judged.permit, lab.samples, sample_filter)
        detail = tr(
            "This is the answer of the month-end report for {month}.", month=format_month(report.judged.first_day)
        )
        answer = Answer(report.form.headline, report.form.tone, detail)
    elif lab.limits:
        briefing = daily_briefing(lab, progress)
        section = status_section(briefing.status, lab.samples, sample_filter)
        answer = answer_of(briefing)
        last_sample = briefing.last_sample_if_stale
    else:
        chosen = np.datetime64(month) if month else None
        section = month_section(lab.samples, lab.estimates, (), chosen, progress, sample_filter)
        answer = Answer(tr("There are no limits yet."), Tone.PLAIN, tr("Enter your permit on the Limits tab."))
    return _Status(**vars(section), answer=answer, last_sample=last_sample, in_brief=in_brief(section))


def _is_open(line: object) -> TypeGuard[PeriodStatus]:
    return isinstance(line, PeriodStatus) and line.has_limit and line.incubating + line.planned > 0


class LimitsPanel(SectionPanel):
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        signals = workspace.estimates_changed, workspace.limits_changed, workspace.samples_changed
        super().__init__(workspace, tr("Permit"), *signals, view=SectionView(tables_open=True))
        self.answer = Finding()
        self.earlier_button = button("", self._show_last_sample)
        self.explanation = label()
        self.what_if_button = button(tr("&What if…"), self._try_values)
        self.month = combo()
        self.editor = PermitGrid()
        self.save_button = button(tr("Save a &permit file…"), self._save)
        self.editor.tools.addWidget(self.save_button)
        self.schedule = ScheduleEditor(workspace)
        self.tabs = tab_bar(tr("Stat&us"), tr("&Limits"), tr("Sampling &days"))
        self._chosen_month = CURRENT
        self._picked: PeriodStatus | None = None
        self._day: dt.date | None = None
        self._month_picker = holder(captioned(tr("Peri&od"), self.month))
        self.tools.insertWidget(0, self._month_picker)
        self.add_tabs(self.tabs)
        extend(self.answer.tools, self.earlier_button, self.what_if_button)
        extend(self.controls, self.answer, self.explanation)
        self.body.addWidget(self.editor, 1)
        self.body.addWidget(self.schedule, 1)
        self.tabs.setCurrentIndex(STATUS if workspace.limits and workspace.samples else LIMITS)
        self.editor.changed.connect(partial(store_permit, workspace))
        self.tabs.currentChanged.connect(self._show_tab)
        self.month.currentIndexChanged.connect(self._choose_month)
        self.view.row_picked.connect(self._show_row)
        self.view.tabs.tabBarClicked.connect(lambda table: self._show_row(table, 0))
        workspace.journal_changed.connect(lambda _: self.invalidate())
        workspace.plants_changed.connect(self.invalidate)

    def showEvent(self, event: QShowEvent) -> None:
        self._stale = self._stale or self._day != self._day_on_today()
        super().showEvent(event)

    def refresh(self) -> None:
        samples = self.workspace.samples
        self.editor.show_permit(stored_permit(self.workspace), samples, open_estimates(self.workspace))
        fill_combo(self.month, self._months(samples) if samples else {}, self._chosen_month)
        self.save_button.setEnabled(bool(self.workspace.limits))
        self._show_tab()
        if samples is None:
            self.view.show_text(tr("Open the lab's workbook to see its results against the limits."))
        else:
            self.run()
        self.export_button.setEnabled(self.result is not None)

    def work(self) -> Callable[[Progress], Section]:
        self._day = self._day_on_today()
        make_lab = lab_on(self.workspace, self._day)
        status = partial(_status, month=self.month.currentData() or CURRENT, sample_filter=self.sample_filter)
        return lambda progress: status(make_lab(progress), progress=progress)

    def present(self, section: Section) -> None:
        assert isinstance(section, _Status)
        self.answer.show_finding(section.answer.headline, section.answer.detail, section.answer.tone)
        set_or_hide(self.earlier_button, tr("View as of {day}", day=section.last_sample) if section.last_sample else "")
        self.view.show_section(section.in_brief)
        self.view.tabs.setCurrentIndex(0)
        lines = (line for own in section.lines for line in own)
        self._picked = next(filter(_is_open, lines), None)
        self.what_if_button.setVisible(self._picked is not None)
        self._show_row(0, 0, explained=False)

    def result_changed(self) -> None:
        if self.result is None:
            self.workspace.jobs.cancel(CHART_JOB)
        section = self.result if isinstance(self.result, _Status) and self.tabs.currentIndex() == STATUS else None
        self.answer.setVisible(section is not None)
        self.explanation.setVisible(bool(section and self.explanation.text()))

    def export(self) -> None:
        if not isinstance(section := self.result, _Status):
            super().export()
            return
        limits = limits_table(self.workspace.limits)
        answered = replace(section, summary=sentences(section.answer.text, section.summary), tone=section.answer.tone)
        self.export_sheets(section.title, lambda: [*section_sheets(with_chart(answered)), limits])

    def _save(self) -> None:
        permit = stored_permit(self.workspace)
        if path := ask_to_save(self, tr("Save the permit"), PERMIT_FILE, tr("Permit")):
            save(
                self.workspace, path, lambda path, _: save_permit(path, permit.limits, permit.details), FileType.PERMIT
            )

    def _today_page(self) -> TodayPanel | None:
        return self.window().findChild(TodayPanel)

    def _day_on_today(self) -> dt.date | None:
        """Returns the earlier day that Today has been turned back to, so that the two pages give one answer."""
        page = self._today_page()
        return page.chosen_day if page else None

    def _show_last_sample(self) -> None:
        if isinstance(self.result, _Status):
            day = self.result.last_sample
            # Showing Today builds it, if this is its first use.
            self.workspace.page_wanted.emit("today")
            if page := self._today_page():
                page.show_day(day)
            self.workspace.page_wanted.emit("limits")

    def _months(self, samples: Samples) -> dict[str, str]:
        """Returns the current periods and each month. A filter on dates leaves only the months that it touches."""
        chosen = self.sample_filter
        bounds = {str(month): month_bounds(month) for month in sampled_months(samples)}
        months = {
            month: format_month(first)
            for month, (first, last) in bounds.items()
            if (chosen.first_day or last) <= last and first <= (chosen.last_day or first)
        }
        if months and next(iter(months)) != next(iter(bounds)):
            return months
        day = self._day_on_today()
        return {CURRENT: tr("As of {day}", day=day) if day else tr("Current"), **months}

    def _show_tab(self) -> None:
        tab = self.tabs.currentIndex()
        self.view.setVisible(tab == STATUS)
        self._month_picker.setVisible(tab == STATUS and self.month.count() > 0)
        self.editor.setVisible(tab == LIMITS)
        self.schedule.setVisible(tab == SAMPLING_DAYS)
        if tab == SAMPLING_DAYS:
            self.schedule.refresh()
        self.result_changed()

    def _choose_month(self) -> None:
        self._chosen_month = self.month.currentData()
        self.invalidate()

    def _show_row(self, table: int, place: int, *, explained: bool = True) -> None:
        """Explains a row of a table, and draws its chart in a job. Until then the last chart stays."""
        section = self.result
        if not (isinstance(section, _Status) and 0 <= table < len(section.lines)):
            return
        line = section.lines[table][place]
        if explained:
            self._picked = line if _is_open(line) else None
        self.what_if_button.setEnabled(self._picked is not None)
        name = period_name(self._picked) if self._picked else tr("Select a period that has samples still to come.")
        self.what_if_button.setToolTip(tip(name))
        self.explanation.setText(line_sentences(line) if explained else "")
        self.result_changed()
        self.workspace.jobs.start(
            CHART_JOB,
            tr("Drawing the chart"),
            lambda _: replace(section.in_brief, charts=line_charts(line)),
            self.view.show_section,
        )

    def _try_values(self) -> None:
        if self._picked:
            WhatIfDialog(self, self._picked).open()

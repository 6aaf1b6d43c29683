"""A test's sampling days, as learned from the workbook, with the controls that correct them."""

import datetime as dt
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.schedule import WEEKDAY_NAMES, ScheduleView, schedule_view
from wqdesk.engine.samples.schedule import LONGEST_TURNAROUND_DAYS
from wqdesk.engine.samples.schedule_corrections import (
    SCHEDULE_SETTING,
    ScheduleCorrection,
    corrections_from_json,
    corrections_to_json,
)
from wqdesk.ui.state.open_series import open_series
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, captioned, column, combo, fill_combo, holder, label, spin_box
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.table_view import TableView

JOB = "sampling days"


class ScheduleEditor(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.shown: ScheduleView | None = None
        self.test = combo()
        self.site = combo()
        self.summary = label("", "lead")
        self.weekdays = [QCheckBox(name) for name in WEEKDAY_NAMES]
        self.table = TableView(by_rows=True)
        self.learn_button = button(
            tr("Lea&rn from the workbook"),
            lambda: self._keep(replace(self._correction(), weekdays=None, turnaround_days=None)),
        )
        self.turnaround = spin_box(0, LONGEST_TURNAROUND_DAYS)
        self.set_button = button(tr("Mark as sampl&ed"), lambda: self._mark(is_set=True))
        self.not_set_button = button(tr("Mark as &not sampled"), lambda: self._mark(is_set=False))
        self.unmark_button = button(tr("&Clear the mark"), lambda: self._mark(is_set=None))
        self._site_picker = holder(captioned(tr("S&ite"), self.site))
        turnaround = captioned(tr("Days until a result is bac&k"), self.turnaround)
        habits = flow(label(tr("Sampled on"), wrap=False), *self.weekdays, turnaround)
        buttons = flow(self.set_button, self.not_set_button, self.unmark_button, self.learn_button)
        self._controls = holder(column(habits, buttons))
        note = tr("Reported averages use only measured results. Projections skip the days that are not sampled.")
        pickers = captioned(tr("Te&st"), self.test, self._site_picker, STRETCH)
        self.setLayout(column(pickers, self.summary, self._controls, self.table, label(note, "faint")))
        for box in (self.test, self.site):
            box.currentIndexChanged.connect(self.refresh)
        for tick in self.weekdays:
            tick.clicked.connect(self._keep_weekdays)
        self.turnaround.valueChanged.connect(self._keep_turnaround)
        self.table.selectionModel().selectionChanged.connect(self._enable)

    def refresh(self) -> None:
        all_series = sorted(
            open_series(self._workspace), key=lambda each: (not each.estimates, -each.heading.ready_days)
        )
        self._workspace.jobs.cancel(JOB)
        if not all_series or not all_series[0].samples.today:
            self._show(None)
            return
        names = all_series[0].samples.site_names
        fill_combo(self.test, {each.candidate.name: each.heading.short_name for each in all_series})
        fill_combo(self.site, {name: name or tr("(no site)") for name in names})
        self._site_picker.setVisible(len(names) > 1)
        series = next(each for each in all_series if each.candidate.name == self.test.currentData())
        site = self.site.currentIndex()
        day = None if self._workspace.practising else dt.date.today()
        self._workspace.jobs.start(
            JOB, tr("Sampling days"), lambda _: schedule_view(series.schedule, site, day), self._show
        )

    def _show(self, view: ScheduleView | None) -> None:
        self.shown = view
        self._controls.setEnabled(view is not None)
        self.summary.setText(
            view.summary if view else tr("Open a workbook with dates to see each test's sampling days.")
        )
        self.table.show_table(view.table if view else Table("", ()))
        for weekday, tick in enumerate(self.weekdays):
            tick.setChecked(bool(view and weekday in view.weekdays))
        with QSignalBlocker(self.turnaround):
            self.turnaround.setValue(view.turnaround_days if view else 0)
        self._enable()

    def _enable(self) -> None:
        for each in (self.set_button, self.not_set_button, self.unmark_button):
            each.setEnabled(bool(self._selected_days()))
        stated = self._correction() if self.shown else ScheduleCorrection("", "")
        self.learn_button.setEnabled(stated.weekdays is not None or stated.turnaround_days is not None)

    def _selected_days(self) -> frozenset[dt.date]:
        return frozenset(self.shown.days[line] for line in self.table.selected_rows) if self.shown else frozenset()

    def _corrections(self) -> tuple[ScheduleCorrection, ...]:
        return corrections_from_json(self._workspace.setting(SCHEDULE_SETTING, None))

    def _correction(self) -> ScheduleCorrection:
        test = self.test.currentData()
        site = self.site.currentData()
        return next((each for each in self._corrections() if each.is_for(test, site)), ScheduleCorrection(test, site))

    def _keep_weekdays(self) -> None:
        ticked = frozenset(weekday for weekday, tick in enumerate(self.weekdays) if tick.isChecked())
        self._keep(replace(self._correction(), weekdays=ticked))

    def _keep_turnaround(self, days: int) -> None:
        self._keep(replace(self._correction(), turnaround_days=days))

    def _mark(self, *, is_set: bool | None) -> None:
        old = self._correction()
        days = self._selected_days()
        days_set = old.days_set | days if is_set else old.days_set - days
        days_not_set = old.days_not_set | days if is_set is False else old.days_not_set - days
        self._keep(replace(old, days_set=days_set, days_not_set=days_not_set))

    def _keep(self, correction: ScheduleCorrection) -> None:
        others = [each for each in self._corrections() if not each.is_for(correction.test, correction.site)]
        self._workspace.set_setting(SCHEDULE_SETTING, corrections_to_json([*others, correction]))
        self.refresh()

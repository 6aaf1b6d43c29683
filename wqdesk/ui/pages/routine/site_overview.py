"""The table or the map of a survey's sites, above the history and the grades of the one that is chosen."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStackedWidget, QStyledItemDelegate, QWidget

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Chart, Series
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.site_detail import site_chart, site_grades_table
from wqdesk.engine.report.views.sites import BARS, NO_BAR
from wqdesk.engine.samples.exclusions import left_out_rows
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.sites.survey import Survey
from wqdesk.ui.app import theme
from wqdesk.ui.pages.leaving_out import leave_out_scope, offer_in_chart
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import add_command, column, holder, label, splitter, take_spare_height
from wqdesk.ui.widgets.table_view import Index, TableView

DETAIL_JOB = "one site"
LEAST_HEIGHT = 330


class SiteOverview(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._survey: Survey | None = None
        self._site_name: str | None = None
        self.table = TableView(by_rows=True)
        self.table.setItemDelegate(_HistoryDelegate(self.table))
        self.map = ChartView()
        self.history = ChartView()
        self.grades = TableView()
        self.grades.setSortingEnabled(False)
        self._grades_note = label("", "faint")
        self._grades_part = holder(column(self.grades, self._grades_note))
        self._chooser = QStackedWidget()
        self._chooser.addWidget(self.table)
        self._chooser.addWidget(self.map)
        self._detail = splitter(self.history, self._grades_part)
        self._splitter = splitter(self._chooser, self._detail)
        # On a small screen the table gives way, since it scrolls by itself.
        take_spare_height(self._splitter, LEAST_HEIGHT)
        self.setLayout(column(self._splitter))
        self._arrange(beside=False)
        self.table.row_picked.connect(self._show_site)
        self.map.point_picked.connect(self.pick_on_map)
        workspace.study_changed.connect(self._show_chosen)
        add_command(self.table, tr("Leave this site out of training…"), "", self._leave_out_sites)
        offer_in_chart(workspace, self.history, lambda: () if self._site_name is None else (self._site_name,))

    def forget(self) -> None:
        """Drops the survey, which no longer belongs to what is open."""
        self._survey = None
        self._workspace.jobs.cancel(DETAIL_JOB)
        self.history.show_chart(None)
        self.grades.show_table(Table("", ()))
        self.hide()

    def choose(self, site_name: str) -> None:
        """Makes a site the one whose history is shown."""
        self._site_name = site_name
        self._show_chosen()

    def show_survey(self, survey: Survey, shown: Table | Chart) -> None:
        """Shows a table of the survey's sites, or their map, and keeps the site that was chosen."""
        self._survey = survey
        is_map = isinstance(shown, Chart)
        if is_map != (self._chooser.currentWidget() is self.map):
            self._arrange(beside=is_map)
        self._chooser.setCurrentWidget(self.map if is_map else self.table)
        if isinstance(shown, Chart):
            self.map.show_chart(shown)
        else:
            self.table.show_table(shown, keep_place=True)
        self.show()
        self._show_chosen()

    def _arrange(self, *, beside: bool) -> None:
        """Puts the site's detail beside a map, which needs the page's height, or under a table."""
        across = Qt.Orientation.Horizontal
        down = Qt.Orientation.Vertical
        self._splitter.setOrientation(across if beside else down)
        self._splitter.setSizes([1100, 1000])
        self._detail.setOrientation(down if beside else across)
        self._detail.setSizes([1000, 900] if beside else [1500, 1000])

    def _show_chosen(self) -> None:
        if self._survey is None:
            return
        names = self._survey.sites["name"].tolist()
        self._detail.setVisible(bool(names))
        if names:
            place = names.index(self._site_name) if self._site_name in names else 0
            if self._chooser.currentWidget() is self.table:
                self.table.select(place)
            self._show_site(place)

    def _show_site(self, place: int) -> None:
        if self._survey is None or self._survey.request.samples is not self._workspace.samples:
            return
        survey = self._survey
        site = survey.sites.index[place]
        self._site_name = survey.sites["name"].iloc[place]
        exclusions = self._workspace.exclusions

        def work(_: Progress) -> tuple[Chart, Table | None]:
            samples = survey.request.samples
            left_out = np.isin(np.arange(len(samples)), left_out_rows(samples, exclusions))
            return site_chart(survey, site, left_out), site_grades_table(survey, site)

        self._workspace.jobs.start(DETAIL_JOB, "", work, lambda detail: self._show_detail(*detail))

    def _show_detail(self, chart: Chart, grades: Table | None) -> None:
        self.history.show_chart(chart)
        self._grades_part.setVisible(grades is not None)
        if grades:
            self.grades.show_table(grades)
            self._grades_note.setText(grades.note)

    def pick_on_map(self, series: Series, point: int) -> None:
        """Shows the site that a point of the map stands for."""
        if self._survey and series.samples is not None:
            survey = self._survey
            self._show_site(survey.sites.index.get_loc(survey.request.samples.site_codes[series.samples[point]]))

    def _leave_out_sites(self) -> None:
        if self._survey:
            names = self._survey.sites["name"].iloc[self.table.selected_rows]
            leave_out_scope(self._workspace, self, SampleFilter(tuple(names)))


class _HistoryDelegate(QStyledItemDelegate):
    """Paints a line of bar letters as even bars, whatever the font makes of them."""

    def initStyleOption(self, option: Any, index: Index) -> None:
        super().initStyleOption(option, index)
        if _is_history(index.data()):
            option.text = ""

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        super().paint(painter, option, index)
        if not _is_history(text := index.data()):
            return
        room = QRectF(option.rect).adjusted(6, 3, -6, -3)
        width = room.width() / len(text)
        color = QColor(theme.current().accent)
        for step, letter in enumerate(text):
            height = room.height() * (BARS.find(letter) + 1) / len(BARS)
            painter.fillRect(QRectF(room.left() + step * width, room.bottom() - height, width * 0.8, height), color)


def _is_history(text: str) -> bool:
    return bool(text) and not text.strip(BARS + NO_BAR)

"""What lies one click behind the day's answer: the latest estimates, the results that came back, and their trend."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QWidget

from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.charts import Series
from wqdesk.engine.report.today import tables
from wqdesk.engine.report.today.links import Link
from wqdesk.engine.report.today.recent_charts import TREND_DAYS, TrendSubject, ratio_chart, trend_chart, trend_subjects
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import STRETCH, column, combo, fill_combo, label, row
from wqdesk.ui.widgets.cards import Card
from wqdesk.ui.widgets.table_view import TableView

MOST_LINES = 60
TABLE_HEIGHT = 200
CHART_HEIGHT = 260


class LinkedTableCard(Card):
    """A titled table whose rows lead to their detail."""

    def __init__(self, follow: Callable[[Link], None]) -> None:
        super().__init__()
        self._links: tuple[Link, ...] = ()
        self.view = TableView()
        self.view.setSortingEnabled(False)
        self.view.setMinimumHeight(TABLE_HEIGHT)
        self.view.activated.connect(partial(self._follow_row, follow))
        self.note = label("", "faint")
        self.body.addWidget(self.view)
        self.body.addWidget(self.note, alignment=Qt.AlignmentFlag.AlignTop)

    def show_table(self, linked: tables.LinkedTable) -> None:
        self._links = linked.links
        self.set_title(linked.table.title)
        self.note.setText(linked.left_off_text or linked.table.note)
        self.view.setVisible(len(linked.table) > 0)
        self.view.show_table(linked.table)

    def _follow_row(self, follow: Callable[[Link], None], index: QModelIndex) -> None:
        follow(self._links[index.row()])


class RecentView(QWidget):
    def __init__(self, follow: Callable[[Link], None]) -> None:
        super().__init__()
        self._follow = follow
        self._briefing: Briefing | None = None
        self._subjects: list[TrendSubject] = []
        self.estimates = LinkedTableCard(follow)
        self.results = LinkedTableCard(follow)
        self.subject = combo()
        self.subject.setAccessibleName(tr("Test in the trend"))
        self.span = combo({days: trn("{count} day", "{count} days", days) for days in TREND_DAYS})
        self.span.setAccessibleName(tr("Days in the trend"))
        self.trend = ChartView()
        self.ratio = ChartView()
        plots = row(self.trend, self.ratio)
        plots.setStretch(0, 5)
        plots.setStretch(1, 2)
        self._charts = Card(tr("Trend"), row(self.subject, self.span, STRETCH), plots)
        self.setLayout(column(row(self.estimates, self.results), self._charts))
        for chart in (self.trend, self.ratio):
            chart.setMinimumHeight(CHART_HEIGHT)
            chart.point_picked.connect(self._follow_point)
        self.subject.activated.connect(self._show_trend)
        self.span.currentIndexChanged.connect(self._show_trend)

    def show_briefing(self, briefing: Briefing, sites: SampleFilter) -> None:
        self._briefing = briefing
        self.estimates.show_table(tables.latest_estimates(briefing, sites, MOST_LINES))
        self.results.show_table(tables.results_just_back(briefing, sites, MOST_LINES))
        self._subjects = trend_subjects(briefing, sites)
        fill_combo(self.subject, {place: subject.name for place, subject in enumerate(self._subjects)}, chosen=0)
        self._show_trend()

    def _show_trend(self) -> None:
        self._charts.setVisible(bool(self._subjects))
        if not (self._briefing and self._subjects):
            return
        subject = self._subjects[self.subject.currentIndex()]
        days = self.span.currentData()
        ratio = ratio_chart(self._briefing.lab, subject, days)
        self.trend.show_chart(trend_chart(self._briefing.lab, subject, days))
        self.ratio.show_chart(ratio)
        self.ratio.setVisible(ratio is not None)

    def _follow_point(self, series: Series, point: int) -> None:
        if series.samples is not None:
            model = self._subjects[self.subject.currentIndex()].assessed.assessment.estimates.model
            self._follow(Link("predict", model, int(series.samples[point])))

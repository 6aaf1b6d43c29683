"""The first view of the Sites page: the short tables of the director's page, beside its map or chart."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QWidget

from wqdesk.engine.report.charts import Chart
from wqdesk.engine.report.tables import Table
from wqdesk.ui.app.theme import TIGHT
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import STRETCH, column, holder, label, row
from wqdesk.ui.widgets.table_view import TableView

TABLES = 3
TALLEST_CHART = 400


class SiteSummary(QWidget):
    site_wanted = Signal(str)
    """With the first cell of a row that was opened, which in a table of sites is the site's title."""

    def __init__(self) -> None:
        super().__init__()
        self.tables = [TableView(compact=True, by_rows=True) for _ in range(TABLES)]
        self._titles = [label("", "heading") for _ in range(TABLES)]
        self._parts = []
        for title, view in zip(self._titles, self.tables, strict=True):
            view.activated.connect(partial(self._open_row, view))
            self._parts.append(holder(column(title, view, spacing=TIGHT)))
        self.chart = ChartView()
        self.chart.setMaximumHeight(TALLEST_CHART)
        tables = column(*self._parts, STRETCH)
        charts = column(self.chart, STRETCH)
        charts.setStretchFactor(self.chart, 100)
        layout = self._layout = row(tables, charts)
        layout.setStretchFactor(charts, 2)
        self.setLayout(layout)

    def show_summary(self, tables: Sequence[Table], chart: Chart | None, *, stacked: bool) -> None:
        """Shows the first few of the tables, with the chart beside them, or under them if `stacked`."""
        self._layout.setDirection(QBoxLayout.Direction.TopToBottom if stacked else QBoxLayout.Direction.LeftToRight)
        self._layout.setStretch(0, 0 if stacked else 3)
        for place, part in enumerate(self._parts):
            part.setVisible(place < len(tables))
        for title, view, table in zip(self._titles, self.tables, tables, strict=False):
            title.setText(table.title)
            view.show_table(table)
        self.chart.show_chart(chart)
        self.chart.setVisible(chart is not None)

    def _open_row(self, view: TableView, _index: object) -> None:
        if len(rows := view.selected_rows):
            self.site_wanted.emit(view.table.fields[0].text(rows[0]))

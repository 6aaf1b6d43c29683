"""Shows a Section: its finding and charts at once, and its tables on request. It may be updated as work goes on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QTabWidget, QWidget

from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.charts import Section
from wqdesk.ui.app.theme import GAP
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import column, holder, label, no_mnemonic, set_or_hide, splitter, take_spare_height
from wqdesk.ui.widgets.cards import Disclosure, Figures, Finding, NoticeList
from wqdesk.ui.widgets.table_view import TableView

LOWEST_TABLE = 165


class SectionView(QWidget):
    row_picked = Signal(int, int)
    """The table's place in the section, and the row's in the table."""
    chart_added = Signal(object)
    """With a new ChartView, which is then used again for later sections."""

    def __init__(self, *, tables_open: bool = False) -> None:
        """With `tables_open`, the tables are always in view, as on a page where the user picks a row."""
        super().__init__()
        self.section: Section | None = None
        self.summary = Finding()
        self.figures = Figures()
        self.details = Disclosure()
        self.notices = NoticeList(self.details)
        self.details.setChecked(tables_open)
        self._folds = not tables_open
        self._note = label("", "faint")
        self.tables: list[TableView] = []
        self.charts: list[ChartView] = []
        self.tabs = QTabWidget(tabBarAutoHide=True, documentMode=True)
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP)
        # Otherwise Tab is handed to the tab bar even while that is hidden, and gets no further.
        self.tabs.setFocusProxy(None)  # type: ignore[arg-type]
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # On a small screen the table gives way, since it scrolls by itself.
        take_spare_height(self.tabs, LOWEST_TABLE)
        self._table_part = holder(column(self.tabs, self._note, grow=self.tabs))
        self._chart_part = holder(self._grid)
        self._splitter = splitter(self._table_part, self._chart_part, vertical=True)
        self._splitter.setSizes([1000, 1000])
        self.body = column(self.summary, self.figures, self.notices, self._splitter, grow=self._splitter)
        self.setLayout(self.body)
        self.tabs.currentChanged.connect(self._show_note)
        self.details.toggled.connect(self._show_table_part)
        self.show_text("")

    def show_text(self, text: str) -> None:
        """Shows a text in place of a section."""
        self.show_section(Section("", ""))
        self.summary.show_finding("", text)
        self.summary.setVisible(bool(text))
        self.section = None

    def show_section(self, section: Section) -> None:
        self.section = section
        self.summary.setText(section.summary, section.tone)
        self.summary.setVisible(bool(section.summary))
        self.figures.show_figures(section.figures)
        self.figures.setVisible(bool(section.figures))
        self.notices.show_notices(section.notices)
        self._show_tables(section)
        self._show_charts(section)

    def _show_tables(self, section: Section) -> None:
        for place in range(len(self.tables), len(section.tables)):
            self.tables.append(TableView())
            self.tables[place].row_picked.connect(lambda row, place=place: self.row_picked.emit(place, row))
        while self.tabs.count() > len(section.tables):
            self.tabs.removeTab(self.tabs.count() - 1)
        for place, (view, table) in enumerate(zip(self.tables, section.tables, strict=False)):
            if place == self.tabs.count():
                self.tabs.addTab(view, "")
            self.tabs.setTabText(place, no_mnemonic(table.title))
            if view.table is not table:
                view.show_table(table)
        count = len(section.tables)
        one = tr("Table: {title}", title=section.tables[0].title) if count == 1 and section.tables[0].title else ""
        self.details.setText(no_mnemonic(one or trn("{count} table", "{count} tables", count)))
        self.details.setVisible(self._folds and bool(section.tables and section.charts))
        self._show_table_part()
        self._show_note()

    def _show_table_part(self) -> None:
        """With no chart to stand for them, the tables are always in view."""
        section = self.section or Section("", "")
        self._table_part.setVisible(bool(section.tables) and (self.details.isChecked() or not section.charts))

    def _show_note(self) -> None:
        view = self.tabs.currentWidget()
        set_or_hide(self._note, view.table.note if isinstance(view, TableView) else "")

    def _show_charts(self, section: Section) -> None:
        count = len(section.charts)
        across = 2 if count == 4 else min(count, 3)
        while len(self.charts) < count:
            self.charts.append(ChartView())
            self.chart_added.emit(self.charts[-1])
        for place, view in enumerate(self.charts):
            if place < count:
                self._grid.addWidget(view, *divmod(place, across))
                if view.chart is not section.charts[place]:
                    view.show_chart(section.charts[place])
            view.setVisible(place < count)
        for place in range(3):
            self._grid.setColumnStretch(place, int(place < across))
        self._chart_part.setVisible(bool(count))

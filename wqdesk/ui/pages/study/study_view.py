"""Shows a study one part at a time, under a row of tabs."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.study import StudySection
from wqdesk.ui.widgets.basic import fill_tabs, no_mnemonic, tab_bar
from wqdesk.ui.widgets.section_view import LOWEST_TABLE, SectionView

MOST_CHARTS_ON_A_SCREEN = 4
LOWEST_CHART = 220
LOWEST_CHART_IN_A_GRID = 250
"""Many charts scroll, instead of shrinking until nothing can be read."""
NARROWEST_CHART_BESIDE = 340
SHORT_TABLE_ROWS = 4
HIGHEST_TABLE = 480
"""A table that is opened beside charts is shown whole up to this height, and the page scrolls."""
LINES_AROUND_A_CHART = 8
SCROLL_BAR_ROOM = 24


class StudyView(SectionView):
    def __init__(self) -> None:
        # The base class shows an empty section as it starts.
        self._parts: list[Section] = []
        self._clicked = False
        self.parts = tab_bar()
        super().__init__()
        self.parts.setAccessibleName(tr("Part of the study"))
        self.parts.currentChanged.connect(self._show_part)
        self.parts.tabBarClicked.connect(self._remember_choice)
        self.body.insertWidget(0, self.parts)

    def show_section(self, section: Section) -> None:
        """Shows the first part of a study, or the one that the user has turned to while it grows."""
        self._parts = _screens(section) if isinstance(section, StudySection) and section.parts else []
        self.parts.setVisible(len(self._parts) > 1)
        if not self._parts:
            self._clicked = False
            super().show_section(section)
            return
        titles = [no_mnemonic(part.title) for part in self._parts]
        current = self.parts.tabText(self.parts.currentIndex())
        if titles != [self.parts.tabText(place) for place in range(self.parts.count())]:
            fill_tabs(self.parts, titles, titles.index(current) if self._clicked and current in titles else 0)
        self._show_part()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._parts and event.size().width() != event.oldSize().width():
            self._share_room(self._parts[self.parts.currentIndex()])

    def _remember_choice(self) -> None:
        self._clicked = True

    def _show_part(self) -> None:
        if self._parts:
            part = self._parts[self.parts.currentIndex()]
            super().show_section(part)
            self._share_room(part)

    def _share_room(self, part: Section) -> None:
        """Puts a single chart beside its table where both fit. Otherwise a short table leaves the charts the rest."""
        many = len(part.charts) > MOST_CHARTS_ON_A_SCREEN
        for view, chart in zip(self.charts, part.charts, strict=False):
            for_names = (len(chart.categories) + LINES_AROUND_A_CHART) * self.fontMetrics().height()
            view.setMinimumHeight(max(LOWEST_CHART_IN_A_GRID if many else LOWEST_CHART, for_names))
        if not part.tables:
            return
        table = self.tables[0]
        width = table.horizontalHeader().length() + SCROLL_BAR_ROOM
        single = len(part.tables) == 1
        beside = single and len(part.charts) == 1 and width + NARROWEST_CHART_BESIDE <= self.width()
        short = single and len(part.tables[0]) <= SHORT_TABLE_ROWS
        height = table.horizontalHeader().sizeHint().height() + table.verticalHeader().length() + SCROLL_BAR_ROOM // 2
        table.setMinimumHeight(0)
        self.tabs.setMinimumHeight(min(height, HIGHEST_TABLE) if single and part.charts else LOWEST_TABLE)
        self._splitter.setOrientation(Qt.Orientation.Horizontal if beside else Qt.Orientation.Vertical)
        if beside:
            width = max(width, self.width() // 3)
            self._splitter.setSizes([width, self.width() - width])
        else:
            self._splitter.setSizes([1, 10_000] if short else [10_000, 10_000])


def _screens(study: StudySection) -> list[Section]:
    """Returns the parts as shown. One with no summary has the study's finding, and the first has its notices."""
    screens = [part if part.summary else replace(part, summary=study.summary, tone=study.tone) for part in study.parts]
    first = screens[0]
    screens[0] = replace(first, notices=(*study.notices, *first.notices), figures=first.figures or study.figures)
    return screens

"""The pages of the main window, with the rail and the tabs that choose among them."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QTabBar

from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone
from wqdesk.ui.app.rail import DATA, START, STUDIES, RailEntry, page_entry, rail_entry, rail_groups
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import tip
from wqdesk.ui.widgets.icons import icon

OPENED = "opened"
"""In place of a page's key: wherever is best after a workbook or a model has been opened."""
ENTRY_PADDING = 18
GROUP_GAP = 18
ICON_SIZE = 20
ICON_COLOUR = "#B4C6D8"


class Rail(QListWidget):
    chosen = Signal(object)
    """With a RailEntry."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.setAccessibleName(tr("Pages"))
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries: list[RailEntry | None] = []
        """Row by row. None is the gap between two groups."""
        self.currentRowChanged.connect(self._choose)

    def show_groups(self, groups: list[list[RailEntry]], current: RailEntry) -> None:
        entries = [entry for group in groups for entry in (None, *group)][1:]
        self.blockSignals(True)
        if entries != self.entries:
            self.entries = entries
            # Rows are used again, since this may run while the list is still handling a click on one.
            for _ in range(self.count(), len(entries)):
                self.addItem("")
            for place in range(self.count()):
                self.setRowHidden(place, place >= len(entries))
            for place, entry in enumerate(entries):
                self._fill(self.item(place), entry)
        self.setCurrentRow(entries.index(current))
        self.blockSignals(False)

    def _fill(self, item: QListWidgetItem, entry: RailEntry | None) -> None:
        item.setText(entry.title if entry else "")
        item.setToolTip(tip(entry.help) if entry else "")
        item.setData(Qt.ItemDataRole.DecorationRole, icon(entry.icon, ICON_COLOUR) if entry else None)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable if entry else Qt.ItemFlag.NoItemFlags)
        item.setSizeHint(QSize(0, self.fontMetrics().height() + ENTRY_PADDING if entry else GROUP_GAP))

    def _choose(self, place: int) -> None:
        if 0 <= place < len(self.entries) and self.entries[place]:
            self.chosen.emit(self.entries[place])


class PageStack(QStackedWidget):
    page_shown = Signal()

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._panels: dict[str, Panel] = {}
        self._last_shown: dict[RailEntry, str] = {}
        self.key = START.key
        self.rail = Rail()
        self.tabs = QTabBar(self, expanding=False)
        self.tabs.setAccessibleName(tr("Pages in this section"))
        self.tabs.hide()
        self.rail.chosen.connect(self.show_entry)
        for signal in (
            workspace.samples_changed,
            workspace.plants_changed,
            workspace.limits_changed,
            workspace.settings_changed,
        ):
            signal.connect(self._fill_rail)
        self.tabs.currentChanged.connect(lambda place: self.show_page(rail_entry(self.key).pages[place].key))

    @property
    def current(self) -> Panel:
        return self.panel(self.key)

    def is_built(self, key: str) -> bool:
        return key in self._panels

    def panel(self, key: str) -> Panel:
        """Returns a page, which is built if it has not been yet."""
        if key not in self._panels:
            self._panels[key] = page_entry(key).build(self._workspace)
            self._panels[key].empty_icon.show_tone(Tone.PLAIN, rail_entry(key).icon)
            self.addWidget(self._panels[key])
        return self._panels[key]

    def show_entry(self, entry: RailEntry) -> None:
        """Shows an entry's first page. Only the studies come back as they were left."""
        if entry is DATA and self._workspace.samples is None:
            self.show_page(START.key)
        elif entry is STUDIES and entry in self._last_shown:
            self.show_page(self._last_shown[entry])
        else:
            self.show_page(entry.pages[0].key)

    def show_page(self, key: str) -> None:
        self.key = self._after_opening() if key == OPENED else key
        entry = rail_entry(self.key)
        self._last_shown[entry] = self.key
        self._fill_rail()
        tabs_had_focus = self.tabs.hasFocus()
        if len(entry.pages) > 1 and self.key != START.key:
            self._fill_tabs(entry)
            self.current.show_tabs(entry.title, self.tabs)
        self.setCurrentWidget(self.current)
        if tabs_had_focus and self.tabs.isVisible():
            self.tabs.setFocus()
        self.page_shown.emit()

    def show_nth_entry(self, place: int) -> None:
        entries = [entry for entry in self.rail.entries if entry]
        if place < len(entries):
            self.show_entry(entries[place])

    def _fill_rail(self) -> None:
        entry = rail_entry(self.key)
        self.rail.show_groups(rail_groups(self._workspace, entry), entry)

    def _fill_tabs(self, entry: RailEntry) -> None:
        self.tabs.blockSignals(True)
        while self.tabs.count() > len(entry.pages):
            self.tabs.removeTab(self.tabs.count() - 1)
        for place, page in enumerate(entry.pages):
            if place == self.tabs.count():
                self.tabs.addTab("")
            self.tabs.setTabText(place, page.title)
        self.tabs.setCurrentIndex(entry.pages.index(page_entry(self.key)))
        self.tabs.blockSignals(False)

    def _after_opening(self) -> str:
        workspace = self._workspace
        if rail_entry(self.key) is STUDIES or (self.key == "sites" and workspace.samples is not None):
            return self.key
        if workspace.samples is None:
            return "model"
        if workspace.needs_setup:
            return "setup"
        if self.key == "predict" and workspace.models:
            return self.key
        if workspace.kind.is_network:
            return "sites"
        return "today" if workspace.models or workspace.limits else "data"

"""A list with a check box on each line, and a button that drops one down."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QPushButton, QWidgetAction

from wqdesk.engine.core.text import tr
from wqdesk.ui.widgets.basic import button, check_state, column, holder, row


class TickList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        # A line is otherwise only as tall as its text, which cuts off the foot of the theme's check box.
        self.setStyleSheet("QListView::item { padding: 2px 0; }")
        self._items: dict[str, QListWidgetItem] = {}

    def offer(self, titles: Mapping[str, str], ticked: Collection[str]) -> None:
        """Lists each value under its title, and keeps the current line. Emits no signal."""
        place = self.currentRow()
        with QSignalBlocker(self):
            self.clear()
            self._items = {value: QListWidgetItem(title, self) for value, title in titles.items()}
            self.tick_only(ticked)
            self.setCurrentRow(place)

    def tick_only(self, values: Collection[str]) -> None:
        for value, item in self._items.items():
            item.setCheckState(check_state(value in values))

    def narrow(self, text: str) -> None:
        """Hides the lines whose titles lack this text, in any case. They keep their ticks."""
        for place, item in enumerate(self._items.values()):
            self.setRowHidden(place, text.casefold() not in item.text().casefold())

    def tick_shown(self) -> None:
        for place, item in enumerate(self._items.values()):
            if not self.isRowHidden(place):
                item.setCheckState(Qt.CheckState.Checked)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(value for value, item in self._items.items() if item.checkState() is Qt.CheckState.Checked)

    @property
    def unticked(self) -> tuple[str, ...]:
        return tuple(value for value, item in self._items.items() if item.checkState() is Qt.CheckState.Unchecked)

    def all_or_none_buttons(self) -> tuple[QPushButton, QPushButton]:
        """Returns a button that ticks every line, and one that clears them all."""
        return button(tr("&All"), self.tick_shown), button(tr("&None"), lambda: self.tick_only(()))


class ColumnPicker(QPushButton):
    changed = Signal()
    """When the list closes with other ticks than it opened with."""

    def __init__(self) -> None:
        super().__init__()
        self.list = TickList()
        self.unticked: set[str] = set()
        """By name, so that the choice outlives saving the workbook again."""
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(holder(column(self.list, row(*self.list.all_or_none_buttons()))))
        menu.addAction(action)
        menu.setContentsMargins(6, 6, 6, 6)
        menu.aboutToShow.connect(self.list.setFocus)
        menu.aboutToHide.connect(self._closed)
        self.setMenu(menu)

    def offer(self, names: Sequence[str]) -> None:
        self.unticked &= set(names)
        self.list.offer({name: name for name in names}, set(names) - self.unticked)
        self._show_count()

    def _show_count(self) -> None:
        total = self.list.count()
        self.setText(tr("&Columns: {count} of {total_count}", count=total - len(self.unticked), total_count=total))

    def _closed(self) -> None:
        if (unticked := set(self.list.unticked)) != self.unticked:
            self.unticked = unticked
            self._show_count()
            self.changed.emit()

"""A list of sites to tick, with a box that narrows it by name."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QSortFilterProxyModel, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.sites import site_key, site_title
from wqdesk.ui.widgets.basic import STRETCH, button, check_state, column, row


class SiteList(QWidget):
    def __init__(self, names: Sequence[str], ticked: Iterable[str]) -> None:
        super().__init__()
        self._items = {name: QStandardItem(site_title(name)) for name in sorted(names, key=str.casefold)}
        for item in self._items.values():
            item.setCheckable(True)
            item.setEditable(False)
        self.tick_only(ticked)
        self._model = QStandardItemModel(self)
        self._model.appendColumn(list(self._items.values()))
        self._found = QSortFilterProxyModel(self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        self._found.setSourceModel(self._model)
        self.search = QLineEdit(placeholderText=tr("Find a site"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Find a site"))
        self.search.textChanged.connect(self._found.setFilterFixedString)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(tr("Sites"))
        self.list.setModel(self._found)
        self.tick_found_button = button(tr("Check &all shown"), self._tick_found)
        untick = button(tr("&Uncheck all"), lambda: self.tick_only(()))
        self.setLayout(column(self.search, self.list, row(self.tick_found_button, untick, STRETCH)))

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Checked)

    def tick_only(self, names: Iterable[str]) -> None:
        keys = set(map(site_key, names))
        for name, item in self._items.items():
            item.setCheckState(check_state(site_key(name) in keys))

    def _tick_found(self) -> None:
        for place in range(self._found.rowCount()):
            item = self._model.itemFromIndex(self._found.mapToSource(self._found.index(place, 0)))
            item.setCheckState(Qt.CheckState.Checked)

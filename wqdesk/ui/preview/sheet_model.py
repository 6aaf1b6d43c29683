"""A sheet as Excel shows it, with each row marked as what it was taken to be."""

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor

from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import column_letters
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.reading import SheetView
from wqdesk.ui.widgets.table_view import Index

_ROOT = QModelIndex()
# Translucent, so that they suit a light palette and a dark one.
_TINTS = {RowKind.SAMPLE: None, RowKind.HEADER: QColor(50, 120, 230, 70), RowKind.BLANK: None}
_SKIPPED = QColor(128, 128, 128, 60)
_DOUBTFUL = QColor(240, 160, 0, 120)
_LONGEST_CELL = 200
_MEASURED_ROWS = 20
_MEASURED_COLUMNS = 200


def kind_of_row(kind: RowKind) -> str:
    """Returns the words beside a row's number."""
    return kind.reason if kind in (RowKind.SAMPLE, RowKind.HEADER) else tr("skipped: {reason}", reason=kind.reason)


class SheetModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._view: SheetView | None = None
        self._flagged: frozenset[tuple[int, int]] = frozenset()
        self._size = 0, 0

    def show(self, view: SheetView | None, flagged: frozenset[tuple[int, int]]) -> None:
        """`flagged` has the row and column, from 1, of each cell that a warning names."""
        self.beginResetModel()
        self._view = view
        self._flagged = flagged
        self._size = (int(view.sheet.rows.max(initial=0)), int(view.sheet.columns.max(initial=0))) if view else (0, 0)
        self.endResetModel()

    def first_cells(self) -> list[list[str]]:
        """Returns, for each of the first columns, the text in the first rows of headers and samples."""
        view = self._view
        rows = np.arange(self._size[0])
        if view and not view.turned and (in_table := np.isin(view.row_kinds, (RowKind.HEADER, RowKind.SAMPLE))).any():
            rows = np.flatnonzero(in_table)
        return [
            [str(self.data(self.index(row, column)) or "") for row in rows[:_MEASURED_ROWS].tolist()]
            for column in range(min(self._size[1], _MEASURED_COLUMNS))
        ]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._size[0]

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._size[1]

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if self._view is None or not index.isValid():
            return None
        place = index.row() + 1, index.column() + 1
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(self._view.sheet.shown(*place)[:_LONGEST_CELL].split())
        if role == Qt.ItemDataRole.BackgroundRole:
            kind = RowKind(self._view.row_kinds[place[self._view.turned] - 1])
            return _DOUBTFUL if place in self._flagged else _TINTS.get(kind, _SKIPPED)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if self._view is None or role != Qt.ItemDataRole.DisplayRole:
            return None
        across = orientation == Qt.Orientation.Horizontal
        name = column_letters(section + 1) if across else str(section + 1)
        if across != self._view.turned or not 0 <= section < len(self._view.row_kinds):
            return name
        kind = RowKind(self._view.row_kinds[section])
        words = kind_of_row(kind)
        return f"{name}\n{words}" if across else f"{name}  {words}"

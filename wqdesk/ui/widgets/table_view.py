"""Shows a Table. Cells are worded only when they are drawn, so its size does not matter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QColor, QPaintEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field, Table
from wqdesk.ui.app import theme
from wqdesk.ui.widgets.basic import add_command, tip
from wqdesk.ui.widgets.icons import tone_icon

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_DISPLAY, _TIP, _BACKGROUND, _ALIGN, _ICON = map(
    int, (Role.DisplayRole, Role.ToolTipRole, Role.BackgroundRole, Role.TextAlignmentRole, Role.DecorationRole)
)
_RIGHT = int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
ICON_ROOM = 22
WIDEST_COLUMN = 420
WIDEST_UNSCROLLED = 860
MEASURED_COLUMNS = 60
MEASURED_ROWS = 12
CELLS_COPIED_AT_ONCE = 5000


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table = Table("", ())
        self.headers: list[str] = []
        self.order: Ints = np.arange(0)

    def set_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self.order = np.arange(len(table))
        self.headers = [_on_two_lines(field.name) for field in table.fields]
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGN, _BACKGROUND, _ICON, _TIP):
            return None
        field = self.table.fields[index.column()]
        row = int(self.order[index.row()])
        if role == _DISPLAY:
            return field.text(row)
        if role == _ALIGN:
            return _RIGHT if field.values.dtype.kind in "fiu" else None
        if role == _TIP:
            return tip(text[:2000]) if len(text := field.text(row)) > 30 else None
        tone = Tone.PLAIN if field.tones is None else Tone(int(field.tones[row]))
        if tone is Tone.PLAIN or not (tint := theme.current().tint(tone)):
            return None
        return tone_icon(tone) if role == _ICON else QColor(tint)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is not Qt.Orientation.Horizontal or section >= len(self.headers):
            return None
        field = self.table.fields[section]
        if role == _ALIGN:
            return _RIGHT if field.values.dtype.kind in "fiu" else _LEFT
        if role == _TIP:
            return tip(field.help or field.name)
        return self.headers[section] if role == _DISPLAY else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sorts the rows: with no column, into the table's own order. Blanks always go last."""
        self.beginResetModel()
        self.order = np.arange(len(self.table))
        if 0 <= column < len(self.headers):
            field = self.table.fields[column]
            values = field.values if field.sort_keys is None else field.sort_keys
            keys = (
                values.astype(f"U{min(32, max(map(len, values), default=0))}") if values.dtype.kind == "O" else values
            )
            self.order = np.argsort(keys, kind="stable")
            if order is Qt.SortOrder.DescendingOrder:
                self.order = self.order[::-1]
            blank = (keys == "" if values.dtype.kind == "O" else keys != keys)[self.order]
            self.order = np.append(self.order[~blank], self.order[blank])
        self.endResetModel()


class TableView(QTableView):
    row_picked = Signal(int)
    """With the row's number in the Table, however it is sorted."""

    def __init__(self, *, compact: bool = False, wordy: bool = False) -> None:
        """A compact view is just as tall as its few rows. A wordy one wraps its last column."""
        super().__init__()
        self._compact = compact
        self._copying: Iterator[None] = iter(())
        self.source = TableModel(self)
        self.setModel(self.source)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(wordy)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setMinimumHeight(0 if compact else 130)
        rows = self.verticalHeader()
        columns = self.horizontalHeader()
        rows.hide()
        rows.setDefaultSectionSize(self.fontMetrics().height() + 11)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents if wordy else QHeaderView.ResizeMode.Fixed)
        columns.setStretchLastSection(wordy)
        # Given the real selection, a header asks about every row of a selected column on each repaint.
        columns.setSelectionModel(QItemSelectionModel(self.source, self))
        columns.setSortIndicatorClearable(True)
        columns.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(not wordy)
        self.selectionModel().currentRowChanged.connect(self._picked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_command(self, tr("Copy"), "Ctrl+C", self.copy)
        add_command(self, tr("Copy the table with its headers"), "Ctrl+Shift+C", lambda: self.copy(whole=True))

    @property
    def table(self) -> Table:
        return self.source.table

    def show_table(self, table: Table, *, keep_place: bool = False) -> None:
        """Shows a table. With `keep_place`, a new version of the same one stays sorted and scrolled as it was."""
        header = self.horizontalHeader()
        alike = keep_place and table.title == self.table.title and len(table) == len(self.table)
        names = [field.name for field in table.fields]
        sorted_place = header.sortIndicatorSection()
        sorted_name = self.table.fields[sorted_place].name if 0 <= sorted_place < len(self.table.fields) else None
        order = header.sortIndicatorOrder()
        scrolled = self.verticalScrollBar().value()
        self.source.set_table(table)
        self.setAccessibleName(table.title)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if alike:
            if sorted_name in names:
                header.setSortIndicator(names.index(sorted_name), order)
            self.verticalScrollBar().setValue(scrolled)
        self._fit_columns()
        if self._compact:
            height = header.sizeHint().height() + self.verticalHeader().length() + 2 * self.frameWidth()
            if header.length() > WIDEST_UNSCROLLED:
                height += self.horizontalScrollBar().sizeHint().height()
            self.setFixedHeight(height)

    def _fit_columns(self) -> None:
        """Measures the first rows, and as many spread over the rest."""
        table = self.table
        shown = min(len(table), MEASURED_ROWS)
        rows = np.union1d(np.arange(shown), np.linspace(0, len(table) - 1, shown).astype(int)).tolist()
        for place, field in enumerate(table.fields):
            cells = [field.text(row)[:80] for row in rows] if place < MEASURED_COLUMNS else []
            widest = max(map(self.fontMetrics().horizontalAdvance, [*cells, *self.source.headers[place].split("\n")]))
            self.setColumnWidth(place, min(widest + 28 + ICON_ROOM * (field.tones is not None), WIDEST_COLUMN))

    def go_to(self, row: int, column: int = 0) -> None:
        """Selects a cell and scrolls to it. A negative column counts from the end."""
        index = self.source.index(int((self.source.order == row).argmax()), column % len(self.table.fields))
        self.setCurrentIndex(index)
        self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)
        self.setFocus()

    def select(self, row: int) -> None:
        """Selects a row of the Table, without taking the focus or emitting `row_picked`."""
        self.blockSignals(True)
        self.selectRow(int((self.source.order == row).argmax()))
        self.blockSignals(False)

    @property
    def selected_rows(self) -> Ints:
        spans = [self.source.order[span.top() : span.bottom() + 1] for span in self._spans()]
        return np.unique(np.concatenate(spans)) if spans else np.arange(0)

    def _spans(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def copy(self, whole: bool = False) -> None:
        """Copies cells as Excel pastes them. Many are worded a slice at a time, so that the window stays alive."""
        fields = self.table.fields
        rows = self.source.order
        if not whole:
            columns = {c for span in self._spans() for c in range(span.left(), span.right() + 1)}
            fields = tuple(fields[c] for c in sorted(columns))
            rows = rows[np.isin(rows, self.selected_rows)]

        def steps() -> Iterator[None]:
            lines = ["\t".join(_pasteable(field.name) for field in fields)] if whole else []
            for part in blocks(len(rows), max(1, CELLS_COPIED_AT_ONCE // len(fields))):
                if part.start:
                    yield
                lines += ["\t".join(_cell(field, row) for field in fields) for row in rows[part].tolist()]
            QApplication.clipboard().setText("\n".join(lines) + "\n")

        if fields:
            self._copying = steps()
            self._go_on_copying()

    def _go_on_copying(self) -> None:
        if next(self._copying, self) is None:
            QTimer.singleShot(0, self, self._go_on_copying)

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_picked.emit(int(self.source.order[index.row()]))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Painting from Python holds the GIL throughout, instead of waiting for a busy worker at every cell."""
        super().paintEvent(event)


def _on_two_lines(name: str) -> str:
    spaces = [place for place, letter in enumerate(name[:70]) if letter == " "]
    if len(name) <= 13 or not spaces:
        return name[:70]
    place = min(spaces, key=lambda place: abs(place - len(name[:70]) / 2))
    return f"{name[:place]}\n{name[place + 1 : 70]}"


def _cell(field: Field, row: int) -> str:
    return _pasteable(field.text(row)) if field.values.dtype.kind == "O" else field.text(row)


def _pasteable(text: str) -> str:
    """An apostrophe keeps Excel from running text as a formula."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text

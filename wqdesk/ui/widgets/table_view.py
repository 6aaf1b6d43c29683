"""Shows a Table. Cells are formatted only when they are drawn, so its size does not matter."""

import heapq
import math
import textwrap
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
from PySide6.QtGui import QColor, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from wqdesk.engine.core.arrays import Ints, stratified_subsample
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field, Table
from wqdesk.ui.app import theme
from wqdesk.ui.widgets.basic import add_command, tip
from wqdesk.ui.widgets.icons import tone_icon

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_DISPLAY, _TIP, _BACKGROUND, _INK, _ALIGN, _ICON = map(
    int,
    (
        Role.DisplayRole,
        Role.ToolTipRole,
        Role.BackgroundRole,
        Role.ForegroundRole,
        Role.TextAlignmentRole,
        Role.DecorationRole,
    ),
)
_ALIGNMENTS = {
    "left": int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter),
    "center": int(Qt.AlignmentFlag.AlignCenter),
    "right": int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter),
}
ICON_ROOM = 22
WIDEST_COLUMN = 420
WIDEST_UNWRAPPED_COLUMN = 1600
NARROWEST_PROSE = 240
MOST_SPARE_WIDTH = 130
MOST_WRAPPED_ROWS = 120
LONGEST_HEADER_LINE = 24
MOST_HEADER_LINES = 4
CELL_PADDING = 22
ROW_PADDING = 10
SORT_ROOM = 6
MOST_SEARCHED_ROWS = 5000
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
        self.headers = [_header_lines(field.name) for field in table.fields]
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGN, _BACKGROUND, _INK, _ICON, _TIP):
            return None
        field = self.table.fields[index.column()]
        row = int(self.order[index.row()])
        if role == _DISPLAY:
            return field.text(row)
        if role == _ALIGN:
            return _ALIGNMENTS[field.alignment]
        if role == _TIP:
            return tip(text[:2000]) if len(text := field.text(row)) > 30 else None
        tone = Tone.PLAIN if field.tones is None else Tone(int(field.tones[row]))
        if role == _INK:
            return QColor(theme.current().faint) if tone is Tone.MUTED else None
        if tone is Tone.PLAIN or not (tint := theme.current().tint(tone)):
            return None
        return tone_icon(tone) if role == _ICON else QColor(tint)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is not Qt.Orientation.Horizontal or section >= len(self.headers):
            return None
        field = self.table.fields[section]
        if role == _ALIGN:
            return _ALIGNMENTS[field.alignment]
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

    def __init__(self, *, compact: bool = False, wordy: bool = False, by_rows: bool = False) -> None:
        """A compact view is just as tall as its few rows. A wordy one wraps its words however long it is.

        With `by_rows`, a click selects a whole row.
        """
        super().__init__()
        self._compact = compact
        self._wordy = self._wraps = wordy
        self._widths: list[int] = []
        self._copying: Iterator[None] = iter(())
        self.source = TableModel(self)
        self.setModel(self.source)
        if by_rows:
            self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(wordy)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setMinimumHeight(0 if compact else 130)
        rows = self.verticalHeader()
        columns = self.horizontalHeader()
        rows.hide()
        rows.setDefaultSectionSize(self.fontMetrics().height() + ROW_PADDING)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents if wordy else QHeaderView.ResizeMode.Fixed)
        # Given the real selection, a header asks about every row of a selected column on each repaint.
        columns.setSelectionModel(QItemSelectionModel(self.source, self))
        columns.setSortIndicatorClearable(True)
        columns.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(not wordy)
        columns.sortIndicatorChanged.connect(self._fit_rows)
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
        self._fit_rows()

    def _fit_columns(self) -> None:
        """Makes each column as wide as its widest cell. In a short table, a column of sentences wraps instead."""
        table = self.table
        measure = self.fontMetrics().horizontalAdvance
        may_wrap = self._wordy or len(table) <= MOST_WRAPPED_ROWS
        self._wraps = self._wordy
        self._widths = []
        for place, field in enumerate(table.fields):
            cells = _widest_cells(field) if place < MEASURED_COLUMNS else []
            widest = max(map(measure, cells), default=0) + ICON_ROOM * (field.tones is not None)
            header = max(map(measure, self.source.headers[place].split("\n"))) + SORT_ROOM
            self._wraps |= may_wrap and widest > NARROWEST_PROSE
            cap = WIDEST_COLUMN if may_wrap else WIDEST_UNWRAPPED_COLUMN
            self._widths.append(max(min(widest, cap), header) + CELL_PADDING)
        self.setWordWrap(self._wraps)
        self._share_width()

    def _share_width(self) -> None:
        """Shares out the spare width. Where there is too little, the widest columns wrap, if that saves scrolling."""
        widths = np.array(self._widths, int)
        if not len(widths):
            return
        spare = self.viewport().width() - int(widths.sum())
        is_text = np.array([field.values.dtype.kind == "O" for field in self.table.fields])
        if spare < 0 and self._wraps:
            slack = (widths - NARROWEST_PROSE).clip(0) * is_text
            if slack.sum() >= -spare:
                widths -= np.ceil(slack * -spare / slack.sum()).astype(int)
        elif spare > 0:
            prose = is_text & (widths > WIDEST_COLUMN)
            widths += prose * (spare // prose.sum()) if prose.any() else min(spare // len(widths), MOST_SPARE_WIDTH)
            widths[-1] += (self.viewport().width() - widths.sum()) * is_text[-1]
        for place, width in enumerate(widths.tolist()):
            self.setColumnWidth(place, width)

    def _fit_rows(self) -> None:
        usual = self.verticalHeader().defaultSectionSize()
        if self._wraps and not self._wordy:
            for row in range(len(self.table)):
                self.setRowHeight(row, max(usual, self.sizeHintForRow(row) + ROW_PADDING))
        if self._compact:
            header = self.horizontalHeader()
            height = header.sizeHint().height() + self.verticalHeader().length() + 2 * self.frameWidth()
            if header.length() > self.viewport().width():
                height += self.horizontalScrollBar().sizeHint().height()
            self.setFixedHeight(height)

    def sizeHintForRow(self, row: int) -> int:
        """Returns the height of the tallest wrapped cell. Qt's own hint measures only the columns in view."""
        metrics = self.fontMetrics()
        heights = [metrics.height()]
        for place, field in enumerate(self.table.fields):
            if field.values.dtype.kind == "O":
                room = self.columnWidth(place) - CELL_PADDING - ICON_ROOM * (field.tones is not None)
                text = field.text(int(self.source.order[row]))
                heights.append(metrics.boundingRect(0, 0, room + 2, 0, Qt.TextFlag.TextWordWrap, text).height())
        return max(heights) + ROW_PADDING * self._wordy

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()
            self._fit_rows()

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
        """Copies cells as tab-separated text. Many are formatted in slices, so that the window stays responsive."""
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


def _header_lines(name: str) -> str:
    """Returns a header on as few lines of even length as keep its column narrow."""
    if len(name) <= 13:
        return name
    count = max(2, math.ceil(len(name) / LONGEST_HEADER_LINE))
    widths = range(len(name) // count, len(name) + 1)
    wraps = (textwrap.wrap(name, width, break_long_words=False, break_on_hyphens=False) for width in widths)
    return "\n".join(next(lines for lines in wraps if len(lines) <= min(count, MOST_HEADER_LINES)))


def _widest_cells(field: Field) -> list[str]:
    """Returns the texts of a few cells, among which the widest is likely to be."""
    rows = stratified_subsample(len(field.values), MOST_SEARCHED_ROWS)
    values = field.values[rows]
    if values.dtype.kind == "O":
        return heapq.nlargest(MEASURED_ROWS, set(map(str, values)), key=len)
    known = rows[values == values]
    ordered = known[field.values[known].argsort()]
    signed = [] if field.signs is None else np.flatnonzero(field.signs)[:MEASURED_ROWS].tolist()
    spread = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), MEASURED_ROWS)).astype(int)]
    return [field.text(row) for row in (*known[:MEASURED_ROWS], *spread, *signed)]


def _cell(field: Field, row: int) -> str:
    return _pasteable(field.text(row)) if field.values.dtype.kind == "O" else field.text(row)


def _pasteable(text: str) -> str:
    """Returns the text on one line, with an apostrophe in front if Excel would run it as a formula."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text

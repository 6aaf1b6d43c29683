"""The table of a workbook's columns: what each holds, at which point and in which unit, beside its latest values."""

from dataclasses import replace
from enum import IntEnum
from functools import partial

import numpy as np
from PySide6.QtCore import QAbstractItemModel, QModelIndex, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_day, format_number, tr, trc
from wqdesk.engine.report.views.samples import in_own_language
from wqdesk.engine.samples.columns import SIGNS, USUAL_POINTS, Column, Role
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.units import stated_unit
from wqdesk.engine.samples.vocabulary import analytes
from wqdesk.engine.setup.declaration import DeclaredColumn, Point, Setup
from wqdesk.engine.setup.differences import declared_columns, short_name
from wqdesk.ui.app.theme import PAD, WIDE
from wqdesk.ui.preview.columns import LABEL_ROLES, UNIT_CHOICES
from wqdesk.ui.widgets.basic import tip
from wqdesk.ui.widgets.table_view import Index

ROLES = {Role.RESULT: trc("what a column contains", "Results"), **LABEL_ROLES, Role.NOTE: tr("Note")}
VALUES_SHOWN = 4
LONGEST_VALUE = 80
MEASURED_LINES = 40
WIDEST_COLUMN = 220
LOWEST_TABLE = 170


class Cell(IntEnum):
    HEADER = 0
    ROLE = 1
    POINT = 2
    TEST = 3
    UNIT = 4
    SHORT_NAME = 5
    VALUES = 6


@frozen
class _Line:
    column: Column | None
    """None if this file lacks it."""
    declared: DeclaredColumn | None

    @property
    def header(self) -> str:
        return self.column.name if self.column else self.declared.header if self.declared else ""

    @property
    def role(self) -> Role:
        return self.declared.role if self.declared else Role.NOTE

    def can_change(self, cell: Cell) -> bool:
        if cell is Cell.ROLE:
            return self.column is not None
        return self.role is Role.RESULT and cell in (Cell.POINT, Cell.TEST, Cell.UNIT)


class ColumnTable(QTableWidget):
    edited = Signal(object)
    """With the changed Setup."""
    role_chosen = Signal(str, str)
    """With a header and a Role, for which the file must be read again."""

    def __init__(self) -> None:
        super().__init__(0, len(Cell))
        self._setup = Setup()
        self._samples: Samples | None = None
        self._lines: list[_Line] = []
        self.setAccessibleName(tr("Columns"))
        titles = tr("Header"), tr("Contains"), tr("Sampling point"), tr("Test"), tr("Unit"), tr("Shown as")
        self.setHorizontalHeaderLabels([*titles, tr("Latest values")])
        self.horizontalHeader().setStretchLastSection(True)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setMaximumSectionSize(4 * WIDEST_COLUMN)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.verticalHeader().hide()
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setItemDelegate(_Lists(self))
        self.setMinimumHeight(LOWEST_TABLE)
        self._fitted: set[int] = set()
        self.verticalScrollBar().valueChanged.connect(lambda: self._fit_lines())
        self.clicked.connect(self._open_list)

    def show_setup(self, setup: Setup, samples: Samples) -> None:
        """Shows a file's columns as they were read, and then the declared ones that it lacks."""
        if (setup, samples) == (self._setup, self._samples):
            return
        self._samples = samples
        found = declared_columns(setup, samples)
        present = {declared.header for declared in found.values()}
        self._setup = setup
        self._lines = [_Line(column, found.get(column)) for column in samples.columns]
        self._lines += [_Line(None, each) for each in setup.results if each.header not in present]
        faint = self.palette().color(QPalette.ColorRole.PlaceholderText)
        advice = tip(tr("Click or press F2 to change it."))
        self.setRowCount(len(self._lines))
        for place, line in enumerate(self._lines):
            for cell, text in zip(Cell, self._texts(line), strict=True):
                item = QTableWidgetItem(text)
                if line.can_change(cell):
                    item.setText(f"{text} ▾")
                    item.setToolTip(advice)
                else:
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                if line.role is Role.NOTE or line.column is None:
                    item.setForeground(faint)
                self.setItem(place, cell, item)
        self.setColumnHidden(Cell.POINT, setup.kind.is_network and not setup.points)
        self.horizontalHeader().setResizeContentsPrecision(MEASURED_LINES)
        for cell in Cell:
            self.resizeColumnToContents(cell)
            self.setColumnWidth(cell, min(self.columnWidth(cell) + PAD, WIDEST_COLUMN))
        self._fitted.clear()
        self._fit_lines()

    def _fit_lines(self) -> None:
        """Gives the lines in view the height that their wrapped text needs. All of a wide sheet's would take long."""
        first = max(self.rowAt(0), 0)
        for place in range(first, min(first + MEASURED_LINES, self.rowCount())):
            if place not in self._fitted:
                self._fitted.add(place)
                self.setRowHeight(place, max(self._text_height(place, cell) for cell in Cell) + PAD)

    def _text_height(self, place: int, cell: Cell) -> int:
        """Returns the height of a cell's wrapped text. Qt's own hint overlooks the style sheet's padding."""
        item = self.item(place, cell)
        if item is None or self.isColumnHidden(cell):
            return 0
        room = QRect(0, 0, self.columnWidth(cell) - WIDE, 0)
        return self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, item.text()).height()

    @property
    def headers(self) -> list[str]:
        """Returns each line's header."""
        return [line.header for line in self._lines]

    def choices(self, cell: Cell) -> dict[str, str]:
        """Returns what a cell's list offers, by value."""
        if cell is Cell.ROLE:
            return {str(role): title for role, title in ROLES.items()}
        if cell is Cell.POINT:
            points = (*self._setup.points, *(Point(name) for name in USUAL_POINTS.values()))
            return {"": tr("None")} | {point.name: point.title for point in points}
        if cell is Cell.TEST:
            titles = sorted(analytes().items(), key=lambda each: each[1].title.casefold())
            return {"": tr("Another test")} | {key: _capitalized(analyte.title) for key, analyte in titles}
        return {unit: unit for unit in UNIT_CHOICES}

    def value(self, place: int, cell: Cell) -> str:
        line = self._lines[place]
        if cell is Cell.ROLE or line.declared is None:
            return str(line.role)
        return {Cell.POINT: line.declared.point, Cell.TEST: line.declared.test, Cell.UNIT: line.declared.unit}[cell]

    def choose(self, header: str, cell: Cell, value: str) -> None:
        """Acts on the value that the user has chosen or typed for a column."""
        place = next((place for place, line in enumerate(self._lines) if line.header == header), None)
        if place is None or not self._lines[place].can_change(cell) or value == self.value(place, cell):
            return
        declared = self._lines[place].declared
        if cell is Cell.ROLE or declared is None:
            self.role_chosen.emit(header, value)
        elif cell is Cell.POINT:
            self.edited.emit(self._setup.with_column_at(declared, value))
        elif cell is Cell.TEST:
            self.edited.emit(
                self._setup.with_column(replace(declared, test=value, name=declared.name if value else ""))
            )
        else:
            self.edited.emit(self._setup.with_column(replace(declared, unit=stated_unit(value) or "")))

    def _texts(self, line: _Line) -> list[str]:
        values = _latest_values(line.column) if line.column else tr("Not in this file")
        declared = line.declared
        if declared is None or declared.role is not Role.RESULT:
            return [in_own_language(line.header), ROLES[line.role], "", "", "", "", values]
        point = self._setup.point(declared.point)
        test = _capitalized(analytes()[declared.test].title) if declared.test else tr("Another test")
        place = point.title if point else tr("None")
        unit = declared.unit or tr("Not stated")
        return [line.header, ROLES[line.role], place, test, unit, short_name(declared), values]

    def _open_list(self, index: QModelIndex) -> None:
        if index.flags() & Qt.ItemFlag.ItemIsEditable and self.state() != QTableWidget.State.EditingState:
            self.edit(index)
        if isinstance(editor := self.indexWidget(index), QComboBox):
            editor.showPopup()


class _Lists(QStyledItemDelegate):
    """Edits a cell with a drop-down list. A point and a unit may also be typed."""

    def __init__(self, table: ColumnTable) -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QComboBox(parent, editable=index.column() in (Cell.POINT, Cell.UNIT))
        for value, title in self._table.choices(Cell(index.column())).items():
            editor.addItem(title, value)
        editor.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        editor.view().setMinimumWidth(editor.view().sizeHintForColumn(0) + 30)
        editor.activated.connect(self._finish)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        value = self._table.value(index.row(), Cell(index.column()))
        editor.setCurrentIndex(editor.findData(value))
        if editor.currentIndex() < 0:
            editor.setEditText(value)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        listed = editor.findText(editor.currentText())
        value = editor.itemData(listed) if listed >= 0 else editor.currentText().strip()
        header = self._table.headers[index.row()]
        # The change refills the table, which must wait until this editor has closed.
        QTimer.singleShot(0, self._table, partial(self._table.choose, header, Cell(index.column()), value))

    def _finish(self) -> None:
        self.commitData.emit(self.sender())
        self.closeEditor.emit(self.sender())


def _capitalized(title: str) -> str:
    """Returns a test's name with a capital, unless its case has a meaning, as in pH."""
    return title[0].upper() + title[1:] if title.split()[0].islower() else title


def _latest_values(column: Column) -> str:
    if column.role is Role.RESULT:
        rows = np.flatnonzero(column.has_value)[-VALUES_SHOWN:]
        shown = [SIGNS[column.qualifiers[row]] + format_number(column.values[row], 6) for row in rows]
    elif column.role is Role.DATE:
        shown = [format_day(day, year=True) for day in column.values[~np.isnat(column.values)][-2:]]
    else:
        shown = [
            text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
            for text in column.values[column.values != ""][-2:]
        ]
    return "  ·  ".join(shown) or tr("Blank")

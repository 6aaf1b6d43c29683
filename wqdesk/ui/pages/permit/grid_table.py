"""The cells of the permit grid, and what typing in each does to the permit."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto

from PySide6.QtCore import QAbstractItemModel, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from wqdesk.engine.compliance import permit_grid as grid
from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.compliance.permit_file import Permit, needs_direction
from wqdesk.engine.compliance.permit_grid import GridRow, Slot
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, tr, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.views import permit_cells as cells
from wqdesk.engine.report.views.limits import bound_text, limit_title, rules_text, unit_text, whereabouts
from wqdesk.engine.samples.columns import headings_of
from wqdesk.engine.samples.units import stated_unit
from wqdesk.ui.app import theme
from wqdesk.ui.pages.permit.controls import typed_limit
from wqdesk.ui.widgets.basic import tip, typable_combo
from wqdesk.ui.widgets.icons import tone_icon
from wqdesk.ui.widgets.table_view import Index

_DIRECTION = re.compile(r"(?P<least>≥|>=?)|(?P<most>≤|<=?)")


class Term(Enum):
    """A column of the grid that holds no number."""

    PARAMETER = auto()
    UNIT = auto()
    FREQUENCY = auto()
    SAMPLE_TYPE = auto()
    NOTES = auto()


COLUMNS = (Term.PARAMETER, Term.UNIT, *Slot, Term.FREQUENCY, Term.SAMPLE_TYPE, Term.NOTES)
_TITLES = {
    Term.PARAMETER: tr("Parameter"),
    Term.UNIT: tr("Unit"),
    Term.FREQUENCY: tr("Frequency"),
    Term.SAMPLE_TYPE: tr("Sample type"),
    Term.NOTES: tr("Notes"),
}
# In average letters. A column grows to fit its text.
_LEAST_WIDTHS: dict[Term | Slot, int] = {Term.PARAMETER: 20, Term.UNIT: 9, Term.SAMPLE_TYPE: 16, Term.NOTES: 20}
_WRAPPING = (Term.PARAMETER, Term.NOTES)


class GridTable(QTableWidget):
    edited = Signal(object)
    """With the Permit that the edit gives."""
    refused = Signal(str)
    direction_wanted = Signal(object)
    """With a new Limit that may be a minimum or a maximum."""

    def __init__(self) -> None:
        super().__init__(0, len(COLUMNS))
        self.rows: list[GridRow] = []
        self._permit = Permit(())
        self._columns: grid.Columns = []
        self._loads_in = ""
        self.setAccessibleName(tr("Permit limits"))
        self.setItemDelegate(_Editors(self))
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.verticalHeader().setMinimumSectionSize(self.verticalHeader().defaultSectionSize())
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setHighlightSections(False)

    def show_permit(self, permit: Permit, all_series: Sequence[AnalyteSeries], loads_in: str) -> None:
        """Fills the cells. One whose text is unchanged is left alone, since the user may be typing in it."""
        self._permit = permit
        self._columns = [each.candidate for each in all_series]
        self._loads_in = loads_in
        self.rows = grid.grid_rows(permit, self._columns)
        self.setRowCount(len(self.rows) + 1)
        self.setHorizontalHeaderLabels([self._title(column) for column in COLUMNS])
        for line, row in enumerate([*self.rows, None]):
            for place, column in enumerate(COLUMNS):
                self._put(line, place, self._item(row, column, all_series))
        self.setColumnHidden(COLUMNS.index(Slot.YEARLY), not any(Slot.YEARLY in row.cells for row in self.rows))
        self.setColumnHidden(COLUMNS.index(Term.NOTES), not any(map(cells.terms_text, self.rows)))
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Sets the columns' widths. Names and notes wrap, and share the room that the other columns leave."""
        letter = self.fontMetrics().averageCharWidth()
        widths = {}
        for place, column in enumerate(COLUMNS):
            if not self.isColumnHidden(place):
                content = 0 if column in _WRAPPING else self.sizeHintForColumn(place)
                least = letter * _LEAST_WIDTHS.get(column, 0)
                widths[place] = max(content, least, self.horizontalHeader().sectionSizeHint(place))
        wrapping = [place for place in widths if COLUMNS[place] in _WRAPPING]
        spare = max(self.viewport().width() - sum(widths.values()), 0) // len(wrapping)
        for place, width in widths.items():
            self.setColumnWidth(place, width + spare * (place in wrapping))

    def selected_rows(self) -> list[GridRow]:
        lines = sorted({index.row() for index in self.selectedIndexes()})
        return [self.rows[line] for line in lines if line < len(self.rows)]

    def current_limit(self) -> Limit | None:
        """Returns the limit in the current cell, or the row's first if the cell holds none."""
        if not 0 <= self.currentRow() < len(self.rows):
            return None
        row = self.rows[self.currentRow()]
        column = COLUMNS[self.currentColumn()]
        own = row.cells.get(column) if isinstance(column, Slot) else None
        return own or next(iter([*row.others, *row.limits] if column is Term.NOTES else row.limits), None)

    def choices(self, column: Term | Slot) -> Sequence[str] | None:
        """Returns what a column's drop-down list offers, or None if it has none."""
        offered: dict[Term | Slot, Callable[[], Sequence[str]]] = {
            Term.PARAMETER: self._targets,
            Term.UNIT: lambda: ["mg/L", "µg/L", "per 100 mL", "MGD", "m³/d"],
            Term.FREQUENCY: lambda: ["", *map(cells.frequency_text, cells.USUAL_FREQUENCIES)],
            Term.SAMPLE_TYPE: lambda: ["", *cells.USUAL_SAMPLE_TYPES],
        }
        return offered[column]() if column in offered else None

    def enter(self, line: int, place: int, text: str) -> None:
        """Acts on the text typed in a cell."""
        row = self.rows[line] if line < len(self.rows) else GridRow("", None)
        column = COLUMNS[place]
        text = text.strip()
        if text == (self._text(row, column) if row in self.rows else ""):
            return
        try:
            permit = self._number(row, column, text) if isinstance(column, Slot) else self._term(row, column, text)
        except UserError as error:
            self.refused.emit(error.notice.text)
            return
        if permit:
            self.edited.emit(permit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        is_editable = bool(index.flags() & Qt.ItemFlag.ItemIsEditable)
        is_idle = self.state() is not QAbstractItemView.State.EditingState
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and is_editable and is_idle:
            self.enter(index.row(), index.column(), "")
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # Enter must not reach a surrounding wizard, which would turn the page.
            if is_editable and is_idle:
                self.edit(index)
        else:
            super().keyPressEvent(event)

    def _term(self, row: GridRow, column: Term, text: str) -> Permit:
        if column is Term.PARAMETER and not text:
            return grid.without_rows(self._permit, [row])
        if column is Term.PARAMETER:
            return grid.with_terms(self._permit, row, target=text)
        if column is Term.UNIT:
            return grid.with_terms(self._permit, row, unit=stated_unit(text) or "")
        if column is Term.FREQUENCY:
            return grid.with_terms(self._permit, row, frequency=cells.typed_frequency(text))
        return grid.with_terms(self._permit, row, sample_type=text)

    def _number(self, row: GridRow, slot: Slot, text: str) -> Permit | None:
        """Returns the permit with a cell's new number, or None if the user must first say which way it goes."""
        if slot is Slot.REMOVAL and (either := row.either_or):
            number = re.sub(r"^\D+(?=\d)|\D+$", "", text) or text
            alone = replace(either, or_removal=None, by_load=False, influent="", flow="")
            changed = replace(either, or_removal=typed_limit(number)) if text else alone
            return grid.with_limit(self._permit, row, either, changed)
        old = row.cells.get(slot)
        if not text:
            return grid.with_limit(self._permit, row, old, None)
        if text.casefold() in ("report", tr("Report").casefold()):
            return self._permit if row.limits else grid.with_terms(self._permit, row, target=row.target)
        new = old or grid.new_limit(self._permit, row, slot, math.nan, self._loads_in)
        sign = _DIRECTION.match(text)
        new = replace(new, value=typed_limit(text[sign.end() if sign else 0 :].removesuffix(new.unit)))
        if math.isnan(new.value):
            raise UserError("bad_limit", tr("Type the limit's number."))
        if sign:
            new = replace(new, is_maximum=bool(sign["most"]))
            if grid.slot_of(new) is not slot:
                raise UserError("bad_limit", tr("Type a minimum under Minimum, and a maximum under Daily maximum."))
        elif not old and slot in grid.AVERAGE_SLOTS and needs_direction(new):
            self.direction_wanted.emit(new)
            return None
        return grid.with_limit(self._permit, row, old, new)

    def _targets(self) -> list[str]:
        """Returns the parameters on offer, the effluent's first."""
        headings = *grid.offered_headings(self._columns), *headings_of(self._columns)
        return list(dict.fromkeys(grid.target_for(each, self._columns) for each in headings))

    def _title(self, column: Term | Slot) -> str:
        if isinstance(column, Term):
            return _TITLES[column]
        title = cells.SLOT_TITLES[column]
        return (with_unit(title, self._loads_in) if column in grid.LOAD_SLOTS else title).replace(" ", "\n")

    def _text(self, row: GridRow, column: Term | Slot) -> str:
        if isinstance(column, Slot):
            return cells.cell_text(row, column, self._loads_in)
        return {
            Term.PARAMETER: cells.parameter_text(row),
            Term.UNIT: unit_text(row.unit or (row.heading and row.heading.unit) or ""),
            Term.FREQUENCY: listed([cells.frequency_text(each) for each in row.frequencies]),
            Term.SAMPLE_TYPE: listed(row.sample_types),
            Term.NOTES: cells.terms_text(row),
        }[column]

    def _item(self, row: GridRow | None, column: Term | Slot, all_series: Sequence[AnalyteSeries]) -> QTableWidgetItem:
        item = QTableWidgetItem(self._text(row, column) if row else "")
        has_unit = row is not None and any(each.quantity is Quantity.CONCENTRATION for each in row.limits)
        is_fixed = column is Term.NOTES or (column is Term.UNIT and not has_unit)
        if is_fixed or (row is None and column is not Term.PARAMETER):
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        if row is None and column is Term.PARAMETER:
            item.setText(tr("Add a parameter…"))
        if not (row and (row.limits or row.monitored)):
            item.setForeground(QColor(theme.current().ink(Tone.MUTED)))
        if isinstance(column, Slot):
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if row and (limit := row.cells.get(column)):
                source, is_checked = whereabouts(limit, all_series) if all_series else ("", True)
                lines = limit_title(limit), bound_text(limit), rules_text(limit), source
                item.setToolTip(tip("\n".join(filter(None, lines))))
                if not is_checked:
                    item.setIcon(tone_icon(Tone.WATCH))
        return item

    def _put(self, line: int, place: int, item: QTableWidgetItem) -> None:
        def looks(each: QTableWidgetItem) -> tuple[object, ...]:
            return each.text(), each.toolTip(), each.flags(), each.foreground()

        shown = self.item(line, place)
        if shown is None or looks(shown) != looks(item):
            self.setItem(line, place, item)


class _Editors(QStyledItemDelegate):
    """Opens a typable list where a column has choices, and hands what was typed to the table."""

    def __init__(self, table: GridTable) -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        choices = self._table.choices(COLUMNS[index.column()])
        if choices is None:
            return super().createEditor(parent, option, index)
        box = typable_combo(choices)
        box.setParent(parent)
        box.setMinimumWidth(1)
        # Enter activates the box too, and then Qt's own commit, which is queued, must come first.
        box.activated.connect(lambda: QTimer.singleShot(0, box, lambda: self._finish(box)))
        return box

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if not isinstance(editor, QComboBox):
            super().setEditorData(editor, index)
            return
        text = index.data() if index.row() < len(self._table.rows) else ""
        editor.setCurrentIndex(editor.findText(text))
        editor.setEditText(text)
        if line := editor.lineEdit():
            line.selectAll()

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        text = editor.currentText() if isinstance(editor, QComboBox) else editor.property("text")
        # The edit may move the rows, and a second commit, as the editor loses the focus, would land in another one.
        if not editor.property("is_spent"):
            editor.setProperty("is_spent", True)
            self._table.enter(index.row(), index.column(), text)

    def _finish(self, box: QComboBox) -> None:
        if not box.property("is_spent"):
            self.commitData.emit(box)
            self.closeEditor.emit(box)

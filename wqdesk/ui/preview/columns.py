"""The list of columns as they were understood, with the role, test and unit of the chosen one."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QTreeWidget, QTreeWidgetItem, QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.report.views.samples import in_own_language
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.units import UNITS
from wqdesk.engine.samples.vocabulary import analytes
from wqdesk.ui.widgets.basic import column, combo

LABEL_ROLES = {Role.DATE: tr("Date"), Role.SITE: tr("Site"), Role.ID: tr("Sample ID")}
"""The roles of the columns that identify a sample."""
UNIT_CHOICES = ("", *UNITS, "mg/L as N", "mg/L as NH4", "mg/L as NO3", "mg/L as P", "mg/L as PO4")
_ROLES = {**LABEL_ROLES, Role.RESULT: tr("Result"), Role.NOTE: tr("Note")}
_UNKNOWN_TEST = tr("other test")


class ColumnBox(QWidget):
    role_chosen = Signal(str, str)
    test_chosen = Signal(str, str)
    unit_chosen = Signal(str, str)
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._columns: Sequence[Column] = ()
        self._unit_shown = ""
        self.list = QTreeWidget()
        self.list.setHeaderLabels([tr("Column"), tr("Read as"), tr("Unit")])
        self.list.setRootIsDecorated(False)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setUniformRowHeights(True)
        self.role = combo({role.value: text for role, text in _ROLES.items()})
        self.test = combo({"": _UNKNOWN_TEST} | {key: analyte.title for key, analyte in analytes().items()})
        self.unit = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.unit.addItems(UNIT_CHOICES)
        form = QFormLayout()
        form.addRow(tr("This column &is"), self.role)
        form.addRow(tr("&Test"), self.test)
        form.addRow(tr("&Unit"), self.unit)
        self.setLayout(column(self.list, form, spacing=6))
        self.list.currentItemChanged.connect(self._show_current)
        self.list.itemClicked.connect(lambda: self.picked.emit(self._current()))
        self.role.activated.connect(self._choose_role)
        self.test.activated.connect(self._choose_test)
        self.unit.activated.connect(self._choose_unit)
        if editor := self.unit.lineEdit():
            editor.editingFinished.connect(self._choose_unit)

    def show_columns(self, columns: Sequence[Column]) -> None:
        names = [column.name for column in columns]
        current = self._current()
        self._columns = ()
        self.list.clear()
        self.list.addTopLevelItems(
            [QTreeWidgetItem([in_own_language(c.name), _meaning(c), c.heading.unit or ""]) for c in columns]
        )
        for index in range(self.list.columnCount()):
            self.list.resizeColumnToContents(index)
        self._columns = columns
        if item := self.list.topLevelItem(names.index(current.name) if current and current.name in names else 0):
            self.list.setCurrentItem(item)
        self._show_current()

    def _current(self) -> Column | None:
        row = self.list.currentIndex().row()
        return self._columns[row] if 0 <= row < len(self._columns) else None

    def _show_current(self) -> None:
        column = self._current()
        self.role.setEnabled(column is not None)
        self.role.setCurrentIndex(self.role.findData(column.role.value) if column else -1)
        is_result = column is not None and column.role is Role.RESULT
        self.test.setEnabled(is_result)
        self.test.setCurrentIndex(self.test.findData(column.heading.analyte or "") if column and is_result else -1)
        self._unit_shown = column.heading.unit or "" if column else ""
        self.unit.setCurrentText(self._unit_shown)
        self.unit.setEnabled(is_result)

    def _choose_role(self) -> None:
        if (column := self._current()) and self.role.currentData() != column.role.value:
            self.role_chosen.emit(column.name, self.role.currentData())

    def _choose_test(self) -> None:
        if (column := self._current()) and self.test.currentData() != (column.heading.analyte or ""):
            self.test_chosen.emit(column.name, self.test.currentData())

    def _choose_unit(self) -> None:
        unit = self.unit.currentText().strip()
        if (column := self._current()) and unit != self._unit_shown:
            self._unit_shown = unit
            self.unit_chosen.emit(column.name, unit)


def _meaning(column: Column) -> str:
    heading = column.heading
    if column.role is not Role.RESULT:
        return _ROLES[column.role]
    test = heading.test.title if heading.test else _UNKNOWN_TEST
    if heading.stream == "influent":
        return tr("{test}, influent", test=test)
    return tr("{test}, effluent", test=test) if heading.stream else test

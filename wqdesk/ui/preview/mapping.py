"""The mapping screen: which column of a file is what, which rows are real samples, and which tables are read."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.views.samples import in_own_language
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.workbook.files.sheet import DATE
from wqdesk.engine.workbook.layout.left_out import MOST_KINDS_OF_SAMPLE
from wqdesk.engine.workbook.layout.table import Mapped, RawColumn
from wqdesk.engine.workbook.options import SHAPES, SHEET_MEANINGS, TABLE_USES, ReadOptions
from wqdesk.engine.workbook.reading import Reading
from wqdesk.ui.preview.columns import LABEL_ROLES
from wqdesk.ui.widgets.basic import STRETCH, add_field, clear, column, combo, fill_combo, holder, label, set_or_hide
from wqdesk.ui.widgets.tick_list import TickList

_NONE = tr("(none)")
_PARTS = {
    "test": tr("Test"),
    "result": tr("Result"),
    "unit": tr("Unit"),
    "qualifier": tr("Qualifier (< or >)"),
    "limit": tr("Detection limit"),
    "fraction": tr("Fraction"),
    "statistic": tr("Statistic"),
}
_MOST_TABLES = 12


class MappingBox(QWidget):
    """Starts from what the reader proposed. Each change asks for a new reading."""

    options_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._reading: Reading | None = None
        self._options = ReadOptions()
        self._form = QFormLayout()
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self.known_format = label("", "faint")
        self.shape = self._add(tr("The table has"), self._choose_shape, SHAPES)
        self.roles = {role: self._add(text, partial(self._choose_role, role)) for role, text in LABEL_ROLES.items()}
        self.parts = {part: self._add(text, partial(self._choose_part, part)) for part, text in _PARTS.items()}
        self.test_names = self._add(tr("Test names are on"), lambda sheet: self._change(test_names=sheet))
        meanings = {"": tr("Automatic"), **SHEET_MEANINGS}
        self.sheets_are = self._add(
            tr("The sheets are for"), lambda kind: self._change(sheets_are=kind or None), meanings
        )
        self.status = self._add(tr("Status or QC column"), lambda _name: self._list_values())
        self.values = TickList()
        self.values.setAccessibleName(tr("Values that mark real samples"))
        self.values.setMaximumHeight(7 * self.fontMetrics().height())
        self.values.itemChanged.connect(self._choose_values)
        self._values = holder(column(label(tr("Check the values that mark real samples:")), self.values))
        self.tables: dict[str, QComboBox] = {}
        self._tables = column()
        self.setLayout(column(self.known_format, self._form, self._values, self._tables, STRETCH))

    def _add(self, text: str, chosen: Callable[[Any], None], entries: Mapping[str, str] | None = None) -> QComboBox:
        box = combo(entries)
        box.activated.connect(lambda: chosen(box.currentData()))
        add_field(self._form, text, box)
        return box

    @property
    def _mapped(self) -> Mapped:
        assert self._reading
        return next(group for group in self._reading.groups if group.use == "add").tables[0].mapped

    def show_reading(self, reading: Reading) -> None:
        self._reading = reading
        self._options = reading.options
        mapped = self._mapped
        headers = {field.name: in_own_language(field.name) for field in mapped.fields}
        is_export = mapped.shape == "results"
        known = mapped.format
        recognized = tr("Recognized as a download from {format}.", format=known.title) if known else ""
        set_or_hide(self.known_format, recognized)
        fill_combo(self.shape, SHAPES, mapped.shape)
        for role, box in self.roles.items():
            held = reading.samples.with_role(role)
            own = {held.name: in_own_language(held.name)} if held else {}
            fill_combo(box, {"": _NONE, **headers, **own}, held.name if held else "")
        for part, box in self.parts.items():
            optional = {} if part in ("test", "result") else {"": _NONE}
            fill_combo(box, optional | headers, mapped.parts.get(part, ""))
            self._form.setRowVisible(box, is_export)
        sheets = {name: name for view in reading.views if not view.used and (name := view.sheet.source.sheet)}
        fill_combo(self.test_names, {"": _NONE, **sheets}, mapped.test_names or "")
        self._form.setRowVisible(self.test_names, is_export and bool(sheets) and not known)
        self.sheets_are.setCurrentIndex(self.sheets_are.findData(self._options.sheets_are or ""))
        is_stacked = sum(len(group.tables) for group in reading.groups if group.use == "add") > 1
        self._form.setRowVisible(self.sheets_are, is_stacked)
        coded = {field.name: headers[field.name] for field in mapped.fields if _may_mark_rows(field)}
        shown = self.status.currentData() or next(iter(mapped.left_out), "")
        fill_combo(self.status, {"": _NONE, **coded}, shown if shown in coded else "")
        self._form.setRowVisible(self.status, bool(coded))
        self._list_values()
        self._list_tables(reading)

    def _list_values(self) -> None:
        name = self.status.currentData()
        field = next((field for field in self._mapped.fields if field.name == name), None)
        left_out = self._options.left_out.get(name, self._mapped.left_out.get(name, ()))
        titles = {
            value: trn("{value} ({count} row)", "{value} ({count} rows)", count, value=value)
            for value, count in Counter(filter(None, field.texts()) if field else ()).most_common()
        }
        self.values.offer(titles, titles.keys() - set(left_out))
        self._values.setVisible(field is not None)

    def _list_tables(self, reading: Reading) -> None:
        groups = reading.groups[:_MOST_TABLES] if len(reading.groups) > 1 else ()
        # The lists are kept where they can be, so that the keyboard's focus stays in the one that was just changed.
        if {group.key for group in groups} != set(self.tables):
            clear(self._tables)
            self.tables = {}
            for group in {group.key: group for group in reversed(groups)}.values():
                box = self.tables[group.key] = combo(TABLE_USES)
                box.setAccessibleName(group.title)
                box.activated.connect(partial(self._choose_use, group.key))
                self._tables.insertWidget(0, holder(column(label(tr("Table in {table}", table=group.title)), box)))
        for group in groups:
            fill_combo(self.tables[group.key], TABLE_USES, group.use)

    def _change(self, options: ReadOptions | None = None, **changes: Any) -> None:
        self._options = replace(options or self._options, **changes)
        self.options_chosen.emit(self._options)

    def _choose_shape(self, shape: str) -> None:
        if shape != self._mapped.shape or self._options.shape:
            self._change(shape=shape)

    def _choose_role(self, role: Role, name: str) -> None:
        assert self._reading
        held = self._reading.samples.with_role(role)
        if name and not (held and held.name == name):
            self._change(self._options.with_role(name, role))
        elif held and not name:
            self._change(
                self._options.with_role(held.name, Role.NOTE), no_site=self._options.no_site or role is Role.SITE
            )

    def _choose_part(self, part: str, name: str) -> None:
        if name != self._mapped.parts.get(part, "") or part in self._options.export:
            self._change(shape="results", export={**self._options.export, part: name})

    def _choose_values(self) -> None:
        unchecked = list(self.values.unticked)
        # The list is refilled by the new reading, which must not happen within the list's own signal.
        options = replace(self._options, left_out={**self._options.left_out, self.status.currentData(): unchecked})
        self._options = options
        QTimer.singleShot(0, self, lambda: self._change(options))

    def _choose_use(self, key: str, _index: int) -> None:
        self._change(tables={**self._options.tables, key: self.tables[key].currentData()})


def _may_mark_rows(field: RawColumn) -> bool:
    is_coded = field.is_text or (field.is_whole and not field.heading.analyte and not field.heading.unit)
    return 0 < field.distinct <= MOST_KINDS_OF_SAMPLE and is_coded and not field.counts[DATE]

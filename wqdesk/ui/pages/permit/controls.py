"""The controls that the forms for limits share."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import TypeVar

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDateEdit,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import format_number, tr
from wqdesk.engine.workbook.parsing.numbers import parse_value
from wqdesk.ui.widgets.basic import banner, caption, column, combo, fill_combo, row

Choice = TypeVar("Choice", bound=StrEnum)
Buttons = QDialogButtonBox.StandardButton


def typed_limit(text: str) -> float:
    """Returns the number in a box, or NaN for an empty one."""
    try:
        value, _ = parse_value(text)
    except UserError:
        value = math.nan
    if not math.isfinite(value) and text.strip():
        raise UserError("bad_limit", tr("“{text}” is not a limit. Type a number, such as 30.", text=text.strip()))
    return value


def typable_box(entries: Sequence[str], text: str, placeholder: str = "") -> QComboBox:
    """Returns a drop-down list that also takes typed text, and never completes it."""
    box = combo(dict(zip(entries, entries, strict=True)))
    box.setEditable(True)
    box.setCompleter(None)  # type: ignore[arg-type]
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setCurrentIndex(box.findText(text))
    box.setEditText(text)
    if edit := box.lineEdit():
        edit.setPlaceholderText(placeholder)
    return box


def choice_box(texts: Mapping[Choice, str], chosen: Choice) -> QComboBox:
    """Returns a drop-down list of an enum's members, each with its value as its data."""
    box = combo()
    fill_combo(box, {choice.value: text for choice, text in texts.items()}, chosen.value)
    return box


def site_box(all_series: Sequence[AnalyteSeries], site: str = "") -> QComboBox:
    """Returns a typable list of the sheet's sites, in which blank means all sites."""
    names = sorted(filter(None, all_series[0].samples.site_names), key=str.casefold) if all_series else []
    return typable_box(["", *names], site, tr("All sites"))


def number_box(value: float | None, name: str) -> QLineEdit:
    """Returns a text box that shows the number in full. `name` is for screen readers."""
    box = QLineEdit("" if value is None or math.isnan(value) else format_number(value, 12))
    box.setAccessibleName(name)
    return box


class OptionalDate(QWidget):
    def __init__(self, text: str, day: dt.date | None) -> None:
        super().__init__()
        self.given = QCheckBox(text)
        self.edit = QDateEdit()
        shown = day or dt.date.today()
        self.edit.setCalendarPopup(True)
        self.edit.setDisplayFormat("yyyy-MM-dd")
        self.edit.setDate(QDate(shown.year, shown.month, shown.day))
        self.edit.setEnabled(day is not None)
        self.given.setChecked(day is not None)
        self.given.toggled.connect(self.edit.setEnabled)
        self.setLayout(row(self.given, self.edit))

    @property
    def day(self) -> dt.date | None:
        date = self.edit.date()
        return dt.date(date.year(), date.month(), date.day()) if self.given.isChecked() else None


class LimitsDialog(QDialog):
    """Subclasses fill `form`, and give their `limits`."""

    chosen = Signal(object)
    """With a list of limits."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.form = QFormLayout()
        self.problem = banner("", "error")
        self.buttons = QDialogButtonBox(Buttons.Ok | Buttons.Cancel)
        self.problem.hide()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def add_row(self, text: str, control: QWidget) -> None:
        self.form.addRow(caption(text, control), control)

    def lay_out(self, *below: QWidget) -> None:
        layout = column(self.form, *below, self.problem, self.buttons)
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.setMinimumWidth(560)

    def limits(self) -> list[Limit]:
        raise NotImplementedError

    def accept(self) -> None:
        try:
            limits = self.limits()
        except UserError as error:
            self.problem.setText(error.notice.text)
            self.problem.show()
            return
        self.chosen.emit(limits)
        super().accept()

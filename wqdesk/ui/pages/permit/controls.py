"""The controls that the forms for limits share."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import format_number, tr
from wqdesk.engine.workbook.parsing.numbers import parse_value
from wqdesk.ui.widgets.basic import STRETCH, DateBox, FormDialog, add_field, combo, label, row, typable_combo

Choice = TypeVar("Choice", bound=StrEnum)


def typed_limit(text: str) -> float:
    """Returns the number in a box, or NaN for an empty one."""
    try:
        value, _ = parse_value(text)
    except UserError:
        value = math.nan
    if not math.isfinite(value) and text.strip():
        raise UserError("bad_limit", tr("“{text}” is not a limit. Type a number, such as 30.", text=text.strip()))
    return value


def choice_box(texts: Mapping[Choice, str], chosen: Choice) -> QComboBox:
    """Returns a drop-down list of an enum's members, each with its value as its data."""
    return combo({choice.value: text for choice, text in texts.items()}, chosen.value)


def number_box(value: float | None, name: str) -> QLineEdit:
    """Returns a text box that shows the number in full. `name` is for screen readers."""
    box = QLineEdit("" if value is None or math.isnan(value) else format_number(value, 12))
    box.setAccessibleName(name)
    return box


class OptionalDate(QWidget):
    def __init__(self, text: str, day: dt.date | None) -> None:
        super().__init__()
        self.given = QCheckBox(text)
        self.edit = DateBox(day)
        self.edit.setEnabled(day is not None)
        self.given.setChecked(day is not None)
        self.given.toggled.connect(self.edit.setEnabled)
        self.setLayout(row(self.given, self.edit))

    @property
    def day(self) -> dt.date | None:
        return self.edit.day if self.given.isChecked() else None


class SiteAndDates:
    """The controls for where and when a limit is in force. A blank site means all sites."""

    def __init__(self, all_series: Sequence[AnalyteSeries], limit: Limit) -> None:
        names = sorted(filter(None, all_series[0].samples.site_names), key=str.casefold) if all_series else []
        self.site = typable_combo(["", *names], limit.site, tr("All sites"))
        self.first_day = OptionalDate(tr("&from"), limit.first_day)
        self.last_day = OptionalDate(tr("&until"), limit.last_day)

    def add_to(self, form: QFormLayout) -> None:
        add_field(form, tr("&Site"), self.site)
        form.addRow(tr("In force"), row(self.first_day, self.last_day, STRETCH))

    def applied_to(self, limit: Limit) -> Limit:
        site = self.site.currentText().strip()
        return replace(limit, site=site, first_day=self.first_day.day, last_day=self.last_day.day)


class LimitsDialog(FormDialog):
    """A form over a note. Subclasses override `limits`."""

    chosen = Signal(object)
    """With a list of limits."""

    def __init__(self, parent: QWidget, title: str, form: QFormLayout, note: str = "") -> None:
        self.note = label(note, "faint")
        super().__init__(parent, title, "", form, self.note)
        self.setMinimumWidth(560)

    def limits(self) -> list[Limit]:
        """Returns the limits as the form has them. Raises UserError if it is wrongly filled in."""
        raise NotImplementedError

    def apply(self) -> None:
        self.chosen.emit(self.limits())

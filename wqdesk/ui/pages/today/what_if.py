"""The dialog in which values are tried for a period's remaining samples."""

import math

from PySide6.QtCore import QLocale
from PySide6.QtGui import QDoubleValidator
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLineEdit, QWidget

from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.what_if import RemainingSample, WhatIf
from wqdesk.engine.core.text import format_number, format_weekday, tr
from wqdesk.engine.report.views.compliance import outcome_words, period_name
from wqdesk.ui.app.theme import PAD, WIDE
from wqdesk.ui.widgets.basic import STRETCH, column, fit_to_screen, holder, label, scrolling
from wqdesk.ui.widgets.cards import Finding

MOST_SAMPLES = 62


class WhatIfDialog(QDialog):
    def __init__(self, parent: QWidget, period: PeriodStatus) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("What if"))
        self._what_if = WhatIf(period)
        self.outcome = Finding()
        self.boxes: dict[RemainingSample, QLineEdit] = {}
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(PAD)
        grid.setColumnStretch(4, 1)
        for place, sample in enumerate(self._what_if.samples[:MOST_SAMPLES]):
            self._add_sample(grid, place, sample)
        buttons = QDialogButtonBox()
        buttons.addButton(tr("Close"), QDialogButtonBox.ButtonRole.RejectRole).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        hint = tr("Type a result for any sample. The others keep their projected values. Nothing is saved.")
        samples = scrolling(holder(column(grid, STRETCH)))
        layout = column(label(period_name(period), "lead"), self.outcome, label(hint, "faint"), samples, buttons)
        layout.setStretchFactor(samples, 1)
        layout.setContentsMargins(WIDE, WIDE, WIDE, WIDE)
        self.setLayout(layout)
        fit_to_screen(self, 680, min(620, 300 + 38 * len(self.boxes)))
        self.finished.connect(self.deleteLater)
        self._show_outcome()

    def _add_sample(self, grid: QGridLayout, place: int, sample: RemainingSample) -> None:
        heading = sample.series.heading
        day = format_weekday(sample.day, year=False)
        box = self.boxes[sample] = QLineEdit()
        validator = QDoubleValidator(-math.inf if heading.signed else 0, math.inf, 6, box)
        numbers = QLocale.c()
        numbers.setNumberOptions(QLocale.NumberOption.RejectGroupSeparator)
        validator.setLocale(numbers)
        box.setValidator(validator)
        box.setFixedWidth(110)
        box.setPlaceholderText(format_number(sample.expected))
        box.setAccessibleName(tr("{test} for {day}", test=heading.short_name, day=day))
        box.textChanged.connect(self._show_outcome)
        state = tr("Pending") if sample.is_taken else tr("Planned")
        grid.addWidget(label(day, wrap=False), place, 0)
        grid.addWidget(label(heading.short_name), place, 1)
        grid.addWidget(box, place, 2)
        grid.addWidget(label(heading.unit or "", "faint", wrap=False), place, 3)
        grid.addWidget(label(state if sample.is_certain else tr("Possible"), "faint"), place, 4)

    def _show_outcome(self) -> None:
        typed = {sample: QLocale.c().toDouble(box.text()) for sample, box in self.boxes.items()}
        values = {sample: value for sample, (value, is_number) in typed.items() if is_number}
        self.outcome.show_finding(*outcome_words(self._what_if.outcome(values)))

"""The boxes for typing one sample's values."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.model import Model
from wqdesk.engine.workbook.parsing.numbers import parse_value
from wqdesk.ui.app.theme import PAD
from wqdesk.ui.widgets.basic import DateBox, button, clear, column, holder, label
from wqdesk.ui.widgets.flow import flow

LONGEST_UNWRAPPED = 28


class TypedForm(QWidget):
    submitted = Signal()
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model: Model | None = None
        self._flow = flow(spacing=PAD)
        self.setLayout(self._flow)
        self.boxes: list[QLineEdit] = []

    def ask_for(self, model: Model) -> bool:
        """Makes a box for each of the model's inputs, and returns whether they are new."""
        if model is self._model:
            return False
        self._model = model
        history = model.schema.history
        clear(self._flow)
        self.boxes = [QLineEdit() for _ in model.schema.inputs]
        self.date = DateBox()
        self.site = QComboBox(editable=True)
        self.site.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.site.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.site.setMinimumContentsLength(16)
        self.site.addItems(sorted(history.site_names))
        # The first site of the list would be a guess.
        self.site.setCurrentIndex(0 if len(history.site_names) == 1 else -1)
        self.go = button(tr("&Estimate"), self.submitted.emit, primary=True)
        named: list[tuple[str, QWidget]] = []
        if history.dated.any():
            named.append((tr("Date"), self.date))
        if any(history.site_names):
            named.append((tr("Site"), self.site))
        named += zip((variable.heading.title for variable in model.schema.inputs), self.boxes, strict=True)
        named.append(("", self.go))
        for name, control in named:
            control.setAccessibleName(name)
            pair = column(label(name, "faint", wrap=len(name) > LONGEST_UNWRAPPED), control, spacing=2)
            self._flow.addWidget(holder(pair))
        for box in self.boxes:
            box.returnPressed.connect(self.submitted)
            box.textEdited.connect(self.edited)
        self.date.dateChanged.connect(self.edited)
        self.site.currentTextChanged.connect(self.edited)
        return True

    def sample(self) -> tuple[list[tuple[float, int]], np.datetime64, str]:
        """Returns the typed values, the date and the site. Raises UserError, naming the box that holds no number."""
        values = []
        for box in self.boxes:
            try:
                values.append(parse_value(box.text()))
            except UserError as error:
                box.setFocus()
                text = tr("{box}: {problem}", box=box.accessibleName(), problem=error.notice.text)
                raise UserError(error.notice.code, text) from error
        return values, np.datetime64(self.date.day), self.site.currentText().strip()

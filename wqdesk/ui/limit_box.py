"""The box for the everyday case: one maximum for every sample of a target."""

import math
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.tables import format_number
from wqdesk.engine.prediction.limits import Limit
from wqdesk.engine.workbook.matching import parse_value
from wqdesk.engine.workbook.samples import Heading
from wqdesk.ui.widgets import caption, label, row, tip
from wqdesk.ui.workspace import Workspace


class LimitBox(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._target = workspace, ""
        self.edit, self._after = QLineEdit(placeholderText="none"), label(wrap=False)
        self.edit.setFixedWidth(9 * self.fontMetrics().averageCharWidth() + 16)
        self.edit.setToolTip(tip("The most that a single sample may have. Type it, and press Enter."))
        self.edit.editingFinished.connect(self._apply)
        self.setLayout(row(caption("&Limit", self.edit), self.edit, self._after))

    @property
    def limit(self) -> Limit | None:
        plain = Limit(0, self._target)
        return next((each for each in self._workspace.limits if replace(each, value=0, source="") == plain), None)

    def show_target(self, target: Heading) -> None:
        self._target = target.label
        self._after.setText(target.unit or "")
        if not self.edit.isModified():
            self.edit.setText(format_number(self.limit.value, 9) if self.limit else "")

    def _apply(self) -> None:
        if not self.edit.isModified():
            return
        self.edit.setModified(False)
        old = self.limit
        try:
            value, _ = parse_value(self.edit.text())
        except UserError as error:
            self._workspace.messages.report(error)
            self.edit.setText(format_number(old.value, 9) if old else "")
            return
        self._workspace.messages.forget_outcomes()
        others = [each for each in self._workspace.limits if each is not old]
        self._workspace.set_limits(others if math.isnan(value) else [*others, Limit(value, self._target)])

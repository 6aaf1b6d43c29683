"""The box for the everyday case: one maximum for every sample of a target."""

import math
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from wqdesk.engine.compliance.limit_columns import limits_for
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.permit_file import needs_direction
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import format_number, tr, trn
from wqdesk.engine.samples.columns import Heading
from wqdesk.ui.pages.permit.controls import typed_limit
from wqdesk.ui.state.open_series import open_series
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import captioned, label, tip

HELP = tr("The maximum for a single sample. Type it and press Enter. Enter other limits on the Permit page.")


class LimitBox(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._target = Heading("", "")
        self.edit = QLineEdit(placeholderText=tr("none"))
        self._after = label(wrap=False)
        self.edit.setFixedWidth(9 * self.fontMetrics().averageCharWidth() + 16)
        self.setToolTip(tip(HELP))
        self.edit.editingFinished.connect(self._apply)
        self.setLayout(captioned(tr("&Limit per sample"), self.edit, self._after))

    @property
    def limit(self) -> Limit | None:
        """Returns the box's limit, in the target's unit."""
        return next((own for stored, own in self._on_target() if _is_plain(stored)), None)

    def _on_target(self) -> list[tuple[Limit, Limit]]:
        """Returns each limit as it is stored, and in the target's unit. The strictest maximum comes first."""
        target = self._target
        series = next((each for each in open_series(self._workspace) if each.heading == target), None)
        pairs = (
            (stored, own)
            for stored in self._workspace.limits
            for own in (series.limits([stored]) if series else limits_for(target, [stored]))
        )
        return sorted(pairs, key=lambda pair: pair[1].value)

    def show_target(self, target: Heading) -> None:
        self._target = target
        others = len(self._on_target()) - (self.limit is not None)
        more = (
            trn("(the permit has {count} more limit)", "(the permit has {count} more limits)", others) if others else ""
        )
        self._after.setText(f"{target.unit or ''} {more}".strip())
        if not self.edit.isModified():
            self._show_limit()

    def _show_limit(self) -> None:
        self.edit.setText(format_number(limit.value, 9) if (limit := self.limit) else "")

    def _apply(self) -> None:
        if not self.edit.isModified():
            return
        self.edit.setModified(False)
        try:
            new = Limit(typed_limit(self.edit.text()), self._target.label, unit=self._target.unit or "")
            if not math.isnan(new.value) and needs_direction(new):
                text = tr("A {test} limit may be a minimum. Enter it on the Permit page.", test=self._target.short_name)
                raise UserError("bad_limit", text)
        except UserError as error:
            self._workspace.messages.report(error)
            self._show_limit()
            return
        self._workspace.messages.forget_outcomes()
        old = next((stored for stored, _ in self._on_target() if _is_plain(stored)), None)
        others = [each for each in self._workspace.limits if each is not old]
        self._workspace.set_limits(others if math.isnan(new.value) else [*others, new])


def _is_plain(limit: Limit) -> bool:
    return replace(limit, target="", source="", unit="") == Limit(limit.value)

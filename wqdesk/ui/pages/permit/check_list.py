"""The points to check before signing, one to a line, each with the buttons that settle it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from wqdesk.engine.core.tone import Tone
from wqdesk.ui.app.theme import GAP, PAD
from wqdesk.ui.widgets.basic import button, clear, column, holder, label, with_units_whole
from wqdesk.ui.widgets.cards import Card, Choice, StatusIcon, link_button
from wqdesk.ui.widgets.flow import flow


class Point(NamedTuple):
    kind: str
    text: str
    tone: Tone
    choices: Sequence[Choice] = ()


class CheckList(Card):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(PAD)
        self._grid.setVerticalSpacing(GAP)
        self._grid.setColumnStretch(2, 1)
        self.body.addLayout(self._grid)

    def show_points(self, points: Sequence[Point]) -> None:
        """Lists the points. A single choice is a link beside its point, and several are buttons under it."""
        clear(self._grid)
        for line, point in enumerate(points):
            make = button if len(point.choices) > 1 else link_button
            buttons = [make(name, act) for name, act in point.choices]
            text = label(with_units_whole(point.text))
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            cells = [StatusIcon(point.tone, size=16), label(point.kind, "faint", wrap=False)]
            cells += [holder(column(text, flow(*buttons)))] if len(buttons) > 1 else [text, *buttons]
            for place, cell in enumerate(cells):
                self._grid.addWidget(
                    cell, line, place, Qt.AlignmentFlag(0) if place == 2 else Qt.AlignmentFlag.AlignTop
                )
                cell.show()
        self.setVisible(bool(points))

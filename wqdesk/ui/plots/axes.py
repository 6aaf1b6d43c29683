"""Axes that label their ticks as a technician would write them."""

import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption

Ticks = list[tuple[float | None, list[float]]]
LONGEST_NAME = 28


class _FittedTitle(pg.AxisItem):
    """A title that is longer than its axis takes more lines, so that its unit is never cut off."""

    _extra_lines = 0.0

    def resizeEvent(self, event: Any = None) -> None:
        if self.label is not None:
            self.label.document().setDefaultTextOption(QTextOption(Qt.AlignmentFlag.AlignHCenter))
            self.label.setTextWidth(-1)
            length = self.size().height() if self.orientation == "left" else self.size().width()
            one_line = self.label.boundingRect()
            if one_line.width() > length:
                self.label.setTextWidth(max(length, 90))
            self._extra_lines = self.label.boundingRect().height() - one_line.height()
            self._adjustSize()
        super().resizeEvent(event)

    # pyqtgraph allows for one line, and sets both limits of the axis's thickness through these.
    def setMaximumWidth(self, width: float) -> None:
        super().setMaximumWidth(width + self._extra_lines)

    def setMinimumWidth(self, width: float) -> None:
        super().setMinimumWidth(width + self._extra_lines)

    def setMaximumHeight(self, height: float) -> None:
        super().setMaximumHeight(height + self._extra_lines)

    def setMinimumHeight(self, height: float) -> None:
        super().setMinimumHeight(height + self._extra_lines)


class DateAxis(pg.DateAxisItem):
    def __init__(self, orientation: str) -> None:
        super().__init__(orientation, utcOffset=0)

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        """The 2nd of a month would be written over the month's name."""
        levels, taken, room = super().tickValues(low, high, size), list[float](), 34 * (high - low) / max(size, 1)
        kept: Ticks = []
        for spacing, places in levels:
            kept.append((spacing, [place for place in places if all(abs(place - other) > room for other in taken)]))
            taken += kept[-1][1]
        return kept


class Axis(_FittedTitle):
    """Plain numbers, a log scale in plain numbers, or names."""

    def __init__(self, orientation: str, *, log: bool = False, names: Sequence[str] = ()) -> None:
        self._log = log
        self._names = [name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in names]
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0 if not (log or names) else 1, hideOverlappingLabels=not names)

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        low, high = sorted((low, high))
        if self._names:
            room = 16 if self.orientation == "left" else 8 * max(map(len, self._names)) + 12
            step = max(1, math.ceil((high - low) * room / max(size, 1)))
            return [(1.0, [place for place in range(0, len(self._names), step) if low <= place <= high])]
        if self._log and 0.7 < high - low < 300:
            per_decade = size / (high - low)
            digits = (1, 2, 5) if per_decade > 130 else (1, 3) if per_decade > 80 else (1,)
            decades = range(math.floor(low), math.ceil(high) + 1, max(1, math.ceil(40 / max(per_decade, 1))))
            places = [decade + math.log10(digit) for decade in decades for digit in digits]
            return [(1.0, [place for place in places if low <= place <= high])]
        rough = (high - low) / max(size / (45 if self.orientation == "left" else 70), 2) or 1.0
        unit = 10 ** math.floor(math.log10(rough))
        spacing = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
        return [(spacing, [i * spacing for i in range(math.ceil(low / spacing), math.floor(high / spacing) + 1)])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._names:
            return [self._names[int(value)] for value in values]
        numbers = [float(f"{10 ** min(value, 300):.3g}") for value in values] if self._log else values
        return [f"{round(number, 12) + 0:.10g}" for number in numbers]

"""Axes that label their ticks as a technician would write them."""

import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg

Ticks = list[tuple[float | None, list[float]]]
LONGEST_NAME = 28


class Axis(pg.AxisItem):
    """Plain numbers, a log scale in plain numbers, or names."""

    def __init__(self, orientation: str, *, log: bool = False, names: Sequence[str] = ()) -> None:
        self._log = log
        self._names = [name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in names]
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0 if not (log or names) else 1, hideOverlappingLabels=not names)

    def resizeEvent(self, event: Any = None) -> None:
        """A title that is longer than its axis is set smaller, so that its unit is never cut off."""
        if self.label is None:
            return
        length = self.size().height() if self.orientation == "left" else self.size().width()
        self.label.setScale(min(1.0, max(length, 60) / max(self.label.boundingRect().width(), 1)))
        super().resizeEvent(event)
        if self.label.scale() < 1:
            self.label.setPos(*((-5, length) if self.orientation == "left" else (0, self.label.pos().y())))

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

"""Axes that label their ticks as a technician would write them."""

import html
import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from wqdesk.engine.core.text import text_width
from wqdesk.engine.report.axes import date_ticks
from wqdesk.ui.app import theme

Ticks = list[tuple[float | None, list[float]]]
LONGEST_NAME = 48
DATE_LABEL_PIXELS = 76
NAME_PIXELS = 16
FEWEST_TICKS = 3
END_PIXELS = 22
DAY_SECONDS = 86_400
SLANT_DEGREES = 35
AROUND_TITLE = 12
NARROWEST_TITLE = 130


def _multiples(spacing: float, low: float, high: float) -> list[float]:
    return [count * spacing for count in range(math.ceil(low / spacing), math.floor(high / spacing) + 1)]


def _shortened(name: str) -> str:
    """Returns a very long name without its middle, since its end often tells it from the others."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


class _FittedTitle(pg.AxisItem):
    def labelString(self) -> str:
        """Returns the title as plain text."""
        title = html.escape(self.labelText)
        return f'<div align="center" style="color: {theme.current().faint}">{title}</div>'

    def resizeEvent(self, event: Any = None) -> None:
        """Wraps a title that is longer than its axis, and makes room for its lines."""
        if self.label is not None:
            height = self.label.boundingRect().height()
            length = self.size().height() if self.orientation == "left" else self.size().width()
            self.label.setTextWidth(max(length + AROUND_TITLE, NARROWEST_TITLE))
            if self.label.boundingRect().height() != height:
                self._adjustSize()
        super().resizeEvent(event)


class DateAxis(_FittedTitle):
    """Days, months or years, on an axis of seconds since 1970."""

    def __init__(self, orientation: str) -> None:
        self._labels: dict[float, str] = {}
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        # A label at the very end would be cut in half.
        margin = (high - low) * min(END_PIXELS / max(size, 1), 1 / 3)
        room = int((size - 2 * END_PIXELS) / DATE_LABEL_PIXELS)
        ticks = date_ticks((low + margin) / DAY_SECONDS, (high - margin) / DAY_SECONDS, room)
        self._labels = {day * DAY_SECONDS: text for day, text in ticks.items()}
        return [(DAY_SECONDS, list(self._labels))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._labels.get(value, "") for value in values]


class Axis(_FittedTitle):
    """Plain numbers, a log scale in plain numbers, or names."""

    def __init__(self, orientation: str, *, log: bool = False, names: Sequence[str] = ()) -> None:
        self._log = log
        self._names = [_shortened(name) for name in names]
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)
        self.setStyle(
            maxTickLevel=0 if not (log or names) else 1, hideOverlappingLabels=orientation != "left" and not names
        )
        if names and orientation == "left":
            # pyqtgraph makes room only after a first painting, which leaves out each name that does not fit.
            self.textWidth = max(map(QFontMetrics(self.font()).horizontalAdvance, self._names))
            self.setWidth()

    def boundingRect(self) -> QRectF:
        """Returns more than the axis itself, since pyqtgraph leaves out a name that is a pixel wider than that."""
        box: QRectF = super().boundingRect()
        return box.adjusted(-NAME_PIXELS, 0, 0, 0) if self._names else box

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        low, high = sorted((low, high))
        if self._names:
            room = NAME_PIXELS - 4 if self.orientation == "left" else 8 * max(map(text_width, self._names)) + 12
            step = max(1, math.ceil((high - low) * room / max(size, 1)))
            return [(1.0, [place for place in range(0, len(self._names), step) if low <= place <= high])]
        if self._log and 0.7 < high - low < 300:
            per_decade = size / (high - low)
            digits = (1, 2, 5) if per_decade > 130 else (1, 3) if per_decade > 80 else (1,)
            decades = range(math.floor(low), math.ceil(high) + 1, max(1, math.ceil(24 / max(per_decade, 1))))
            places = [decade + math.log10(digit) for decade in decades for digit in digits]
            return [(1.0, [place for place in places if low <= place <= high])]
        rough = (high - low) / max(size / (36 if self.orientation == "left" else 70), 4) or 1.0
        unit = 10 ** math.floor(math.log10(rough))
        spacing = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
        if len(_multiples(spacing, low, high)) < FEWEST_TICKS:
            # Fewer numbers give no scale.
            spacing = max(unit * each for each in (0.5, 1, 2, 5) if unit * each < spacing)
        return [(spacing, _multiples(spacing, low, high))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._names:
            return [self._names[int(value)] for value in values]
        numbers = [float(f"{10 ** min(value, 300):.3g}") for value in values] if self._log else values
        return [f"{round(number, 12) + 0:.10g}" for number in numbers]


class SlantedAxis(Axis):
    """Names under a plot, written at a slant so that each column has its own."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__("bottom", names=names)
        metrics = QFontMetrics(self.font())
        widest = max(map(metrics.horizontalAdvance, self._names), default=0)
        self.setHeight(widest * math.sin(math.radians(SLANT_DEGREES)) + 1.5 * metrics.height())

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        room = QFontMetrics(self.font()).height() / math.sin(math.radians(SLANT_DEGREES))
        step = max(1, math.ceil(abs(high - low) * room / max(size, 1)))
        return [(1.0, [place for place in range(0, len(self._names), step) if low <= place <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        """Returns only the names' places, which take no room, for `drawPicture` to look up."""
        return [str(int(value)) for value in values]

    def drawPicture(self, painter: QPainter, axis: Any, ticks: Any, texts: Any) -> None:
        painter.setPen(self.textPen())
        for box, _, place in texts:
            painter.save()
            painter.translate(QPointF(box.center().x(), box.top()))
            painter.rotate(-SLANT_DEGREES)
            flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
            painter.drawText(QRectF(-1, 0, 0, 6), flags, self._names[int(place)])
            painter.restore()

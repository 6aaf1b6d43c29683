"""The type and the colors of a printed page. Lengths are in tenths of a point, so that text is spaced evenly."""

import math
from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.tone import Tone
from wqdesk.ui.app.fonts import for_language
from wqdesk.ui.app.theme import LIGHT

POINT = 10
INK = LIGHT.text
FAINT = LIGHT.faint
NAVY = LIGHT.rail
RULE = LIGHT.line
PANEL = LIGHT.window
LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTRE = Qt.AlignmentFlag.AlignHCenter
FAMILIES = ["Segoe UI", "Liberation Sans", "Helvetica", "DejaVu Sans"]
LINE_HEIGHT = 1.3
BASELINE = 0.98
"""Both are multiples of the type's size."""


@frozen
class TextStyle:
    points: float = 9
    bold: bool = False
    colour: str = INK

    @property
    def font(self) -> QFont:
        font = for_language(QFont(FAMILIES))
        font.setPixelSize(round(self.points * POINT))
        font.setBold(self.bold)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        # A ligature is stored as one character, so a search for "Effluent" would find nothing.
        font.setFeature(QFont.Tag("liga"), 0)
        return font

    @property
    def line_height(self) -> float:
        return self.points * POINT * LINE_HEIGHT

    def on(self, tone: Tone) -> "TextStyle":
        """Returns the style for a tone. An exceedance is bold, so that it stands out in black and white too."""
        if tone == Tone.MUTED:
            return replace(self, colour=FAINT)
        return replace(self, bold=True) if tone == Tone.ALARM else self

    def width(self, text: str) -> float:
        return math.ceil(max(map(QFontMetricsF(self.font).horizontalAdvance, text.split("\n"))))

    def height(self, text: str, width: float) -> float:
        return max(1, self._laid_out(text, width, LEFT).lineCount()) * self.line_height

    def draw(self, painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = LEFT) -> None:
        painter.setPen(QColor(self.colour))
        self._laid_out(text, box.width(), align).draw(painter, box.topLeft())

    def _laid_out(self, text: str, width: float, align: Qt.AlignmentFlag) -> QTextLayout:
        """Places lines by their baselines. Qt places their tops, which drops a line in a taller Korean font."""
        layout = QTextLayout(_units_whole(text).replace("\n", "\N{LINE SEPARATOR}"), self.font)
        option = QTextOption(align)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            baseline = line.lineNumber() * self.line_height + BASELINE * self.points * POINT
            line.setPosition(QPointF(0, baseline - line.ascent()))
        layout.endLayout()
        return layout


def draw_lines(painter: QPainter, *lines: QLineF, colour: str = FAINT, width: float = POINT / 2) -> None:
    """Draws straight lines, by default as gray hairlines."""
    painter.setPen(QPen(QColor(colour), width))
    painter.drawLines(lines)


def _units_whole(text: str) -> str:
    """Returns a text in which no line can break inside "mg/L"."""
    return text.replace("/", "/\N{WORD JOINER}")


TITLE = TextStyle(18, bold=True, colour=NAVY)
HEADLINE = TextStyle(11.5, bold=True)
HEADING = TextStyle(10.5, bold=True, colour=NAVY)
BODY = TextStyle()
LABEL = TextStyle(colour=FAINT)
CELL = TextStyle(8.5)
HEADER = TextStyle(8, bold=True, colour=FAINT)
SMALL = TextStyle(7.5, colour=FAINT)

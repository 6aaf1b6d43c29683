"""The program's icons, drawn as strokes on a grid of 24 by 24, so that they are sharp at any scaling."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from wqdesk.engine.core.tone import Tone
from wqdesk.ui.app import theme

GRID = 24
STROKE = 1.8
PIXMAP_SIZES = (16, 20, 24, 25, 30, 32, 40)
_RING = "12,12,9"
_TRIANGLE = "12,3.5 21.5,20 2.5,20 12,3.5"
_SHEET = "6,3 14,3 19,8 19,21 6,21 6,3"
_SHAPES = {
    "today": "4,5 20,5 20,20 4,20 4,5 | 4,10 20,10 | 8,3 8,6 | 16,3 16,6 | 9,15 11,17 15,13",
    "queries": "4,4 20,4 20,17 11,17 7,21 7,17 4,17 4,4 | 12,7.5 12,11 | 12,13.8 12,13.9",
    "bottles": "9,3 15,3 | 10,3 10,7 6,11 6,21 18,21 18,11 14,7 14,3 | 6,14.5 18,14.5",
    "predict": "6,9 6,21 | 6,15,2 | 12,6 12,18 | 12,12,2 | 18,3 18,15 | 18,9,2",
    "permit": "12,3 20,6 19,15 12,21.5 5,15 4,6 12,3 | 8.5,11.5 11,14 15.5,9",
    "reports": f"{_SHEET} | 14,3 14,8 19,8 | 9.5,13 15.5,13 | 9.5,17 15.5,17",
    "data": "3,5 21,5 21,19 3,19 3,5 | 3,10 21,10 | 3,14.5 21,14.5 | 9,5 9,19",
    "model": "4,4 4,20 20,20 | 7,17 20,6 | 10,10,0.7 | 16,14,0.7 | 14,6,0.7",
    "studies": "10.5,10.5,7 | 15.7,15.7 21,21 | 7.5,13 7.5,11 | 10.5,13 10.5,7.5 | 13.5,13 13.5,9.5",
    "sites": "3,6 9,4 15,6 21,4 21,18 15,20 9,18 3,20 3,6 | 9,4 9,18 | 15,6 15,20",
    "setup": "3,7 6.5,7 | 9,7,2.5 | 11.5,7 21,7 | 3,17 12.5,17 | 15,17,2.5 | 17.5,17 21,17",
    "filter": "3.5,5 20.5,5 14,12.5 14,20 10,18 10,12.5 3.5,5",
    "close": "6,6 18,18 | 18,6 6,18",
    "tick": "5,12.5 10,17.5 19,7",
    "right": "9,6 15,12 9,18",
    "down": "6,9 12,15 18,9",
    "up": "6,15 12,9 18,15",
    "clock": f"{_RING} | 12,7 12,12 15.5,14",
    "question": f"{_RING} | 9.3,9.5 10.2,7.8 12,7.2 13.8,7.8 14.5,9.5 13.7,11 12,12.2 12,13.4 | 12,16.6 12,16.7",
    "info": f"{_RING} | 12,11 12,16.5 | 12,7.6 12,7.7",
    "good": f"{_RING} | 8,12.3 11,15.3 16,9.2",
    "watch": "12,2.5 21.5,12 12,21.5 2.5,12 12,2.5 | 12,8 12,12.5 | 12,15.8 12,15.9",
    "concern": f"{_TRIANGLE} | 12,9.5 12,14 | 12,17 12,17.1",
    "alarm": "8.3,3 15.7,3 21,8.3 21,15.7 15.7,21 8.3,21 3,15.7 3,8.3 8.3,3 | 9,9 15,15 | 15,9 9,15",
    "muted": f"{_RING} | 8,12 16,12",
}
"""Strokes are parted by "|". Each is a line through "x,y" points, or a circle "x,y,radius"."""
_TONE_SHAPES = {
    Tone.GOOD: "good",
    Tone.WATCH: "watch",
    Tone.CONCERN: "concern",
    Tone.ALARM: "alarm",
    Tone.MUTED: "muted",
    Tone.MEASURED: "tick",
}


def tone_shape(tone: Tone) -> str:
    """Returns the name of a tone's icon. Each has its own outline, so that no status depends on color alone."""
    return _TONE_SHAPES.get(tone, "info")


def draw_icon(painter: QPainter, name: str, box: QRectF, colour: str) -> None:
    """Draws an icon in a square box."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(box.topLeft())
    painter.scale(box.width() / GRID, box.height() / GRID)
    pen = QPen(QColor(colour), STROKE)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in _SHAPES[name].split("|"):
        points = [[float(number) for number in point.split(",")] for point in stroke.split()]
        if len(points) == 1:
            x, y, radius = points[0]
            painter.drawEllipse(QPointF(x, y), radius, radius)
        else:
            painter.drawPolyline([QPointF(x, y) for x, y in points])
    painter.restore()


def icon_pixmap(name: str, size: int, colour: str) -> QPixmap:
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_icon(painter, name, QRectF(0, 0, size, size), colour)
    return pixmap


@cache
def icon(name: str, colour: str = theme.NEUTRAL_INK) -> QIcon:
    """Returns an icon for a button, a list or a table. The default color suits both themes."""
    made = QIcon()
    for size in PIXMAP_SIZES:
        pixmap = icon_pixmap(name, size, colour)
        made.addPixmap(pixmap)
        made.addPixmap(pixmap, QIcon.Mode.Selected)
    return made


def tone_icon(tone: Tone) -> QIcon:
    return icon(tone_shape(tone), theme.current().ink(tone))

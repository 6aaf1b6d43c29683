"""Draws resources/icon.png and icon.ico: a drop of water that holds an estimate and its interval."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPainterPath, QPen

RESOURCES = Path(__file__).resolve().parents[1] / "resources"
SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
LIGHT, DARK, ESTIMATE = QColor("#1585CF"), QColor("#0A4F80"), QColor("#E69F00")


def draw(size: int) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(size / 64, size / 64)
        shade = QLinearGradient(0, 0, 0, 64)
        shade.setStops([(0, LIGHT), (1, DARK)])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade)
        painter.drawRoundedRect(QRectF(0, 0, 64, 64), 13, 13)

        drop = QPainterPath(QPointF(32, 5))
        drop.cubicTo(25, 16, 13, 27, 13, 40)
        drop.arcTo(QRectF(13, 21, 38, 38), 180, 180)
        drop.cubicTo(51, 27, 39, 16, 32, 5)
        painter.fillPath(drop, QColor("white"))

        painter.setPen(QPen(DARK, 3, c=Qt.PenCapStyle.RoundCap))
        painter.drawLines([QLineF(32, 27, 32, 51), QLineF(26, 27, 38, 27), QLineF(26, 51, 38, 51)])
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.setBrush(ESTIMATE)
        painter.drawEllipse(QPointF(32, 39), 6.5, 6.5)
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data().data())


def as_ico(pictures: dict[int, bytes]) -> bytes:
    """A header, a 16-byte entry for each size, then the PNG files. A size of 256 is written as 0."""
    head, offset = struct.pack("<HHH", 0, 1, len(pictures)), 6 + 16 * len(pictures)
    for size, picture in pictures.items():
        head += struct.pack("<BBBBHHII", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return head + b"".join(pictures.values())


if __name__ == "__main__":
    (RESOURCES / "icon.png").write_bytes(draw(256))
    (RESOURCES / "icon.ico").write_bytes(as_ico({size: draw(size) for size in SIZES}))

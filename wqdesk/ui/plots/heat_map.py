"""A square grid of correlations. A click or the arrow keys pick a cell."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QGraphicsRectItem, QToolTip

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import listed, tr
from wqdesk.ui.app import theme
from wqdesk.ui.plots.axes import Axis, SlantedAxis
from wqdesk.ui.plots.plot_frame import PlotFrame
from wqdesk.ui.widgets.basic import tip

NEGATIVE = "#C46BA0"
NONE = "#F7F7F7"
POSITIVE = "#3D97D1"
NUMBERED_COLUMNS = 10
STEPS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class HeatMap(PlotFrame):
    picked = Signal(int, int)
    """The cell's place across, and down."""

    def __init__(self) -> None:
        super().__init__()
        self._values: Floats = np.empty((0, 0))
        self._names: list[str] = []
        self._cell = 0, 0
        self._describe: Callable[[int, int], str] = lambda across, down: ""
        self._frame = QGraphicsRectItem()
        self._frame.setPen(pg.mkPen("#1B1F24", width=3))
        self._frame.setZValue(1)

    def show_values(self, values: Floats, names: Sequence[str], describe: Callable[[int, int], str]) -> None:
        self._values = values
        self._names = list(names)
        self._describe = describe
        self.redraw()

    def mark(self, across: int, down: int) -> None:
        self._cell = across, down
        self._frame.setRect(across - 0.5, down - 0.5, 1, 1)

    def _draw(self) -> None:
        values = self._values
        count = len(self._names)
        self.plot.clear()
        self.plot.invertY(True)
        axes = {"left": Axis("left", names=self._names), "bottom": SlantedAxis(self._names)}
        self.set_axes(axes)
        for axis in axes.values():
            axis.setGrid(False)
        stops = np.array([QColor(name).getRgb() for name in (NEGATIVE, NONE, POSITIVE)])
        colours = np.stack([np.interp(np.nan_to_num(values), (-1, 0, 1), channel) for channel in stops.T], -1)
        colours[np.isnan(values)] = np.array(QColor(theme.current().faint).getRgb())
        image = pg.ImageItem(colours.astype(np.uint8), levels=(0, 255))
        image.setRect(QRectF(-0.5, -0.5, count, count))
        self.plot.addItem(image)
        self.plot.addItem(self._frame, ignoreBounds=True)
        for across, down in np.argwhere(~np.isnan(values)).tolist() if count <= NUMBERED_COLUMNS else ():
            text = pg.TextItem(f"{values[across, down]:.2f}", "#000000", anchor=(0.5, 0.5))
            text.setPos(across, down)
            self.plot.addItem(text, ignoreBounds=True)
        key = (NEGATIVE, "−1"), (NONE, "0"), (POSITIVE, "+1"), (theme.current().faint, tr("too few samples"))
        legend = (f'<span style="background: {colour}">{"&nbsp;" * 4}</span>&nbsp;{text}' for colour, text in key)
        self.set_texts(tr("Correlation (Pearson's r). Click a cell to plot that pair."), " &nbsp; ".join(legend))
        self.plot.enableAutoRange()

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        point = self.plot.getViewBox().mapSceneToView(position)
        cell = round(point.x()), round(point.y())
        return cell if 0 <= min(cell) <= max(cell) < len(self._names) else None

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (cell := self._cell_at(event.scenePos())):
            self.setFocus()
            self.picked.emit(*cell)

    def _hover(self, position: QPointF) -> None:
        text = ""
        if cell := self._cell_at(position):
            across, down = cell
            text = "\n".join([listed([self._names[down], self._names[across]]), self._describe(across, down)])
        QToolTip.showText(self.canvas.mapToGlobal(self.canvas.mapFromScene(position)), tip(text), self.canvas)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._names and (step := STEPS.get(event.key())):  # type: ignore[call-overload]
            self.picked.emit(*np.add(self._cell, step).clip(0, len(self._names) - 1).tolist())
        else:
            super().keyPressEvent(event)

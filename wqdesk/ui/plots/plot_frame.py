"""The frame around every plot: its title and legend, its colours, and copying or saving it as a picture."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QIODevice, QPointF, QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QSizePolicy

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import write_file
from wqdesk.engine.core.text import tr
from wqdesk.ui.app import theme
from wqdesk.ui.plots.draw_queue import in_turn
from wqdesk.ui.widgets.basic import add_command, column, label
from wqdesk.ui.widgets.file_dialogs import PICTURE, ask_to_save

PICTURE_SCALE = 2
SMALLEST = 190
LOWEST_CANVAS = 60
LEGIBLE_CANVAS = 130


class PlotFrame(QFrame):
    """Subclasses override `_draw` and `_hover`, and call `redraw` when they have something new."""

    def __init__(self) -> None:
        super().__init__()
        self._stale = False
        self.title = label("", "heading")
        self._legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._place = column()
        layout = column(self.title, self._legend, self._place)
        layout.setContentsMargins(theme.PAD, theme.GAP, theme.TIGHT, theme.TIGHT)
        layout.setSpacing(1)
        layout.setStretchFactor(self._place, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(SMALLEST)
        self.setProperty("card", True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_command(self, tr("Copy as a picture"), "Ctrl+C", self.copy_picture)
        add_command(self, tr("Save as a picture…"), "Ctrl+Shift+S", self.save_picture)
        add_command(self, tr("Reset the zoom"), "Home", self._show_everything)

    @cached_property
    def canvas(self) -> Any:
        """Returns the canvas. It is made when first drawn on, since it is slow to make and many are never looked at."""
        canvas = pg.PlotWidget(background=None, enableMenu=False)
        canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        canvas.setMinimumSize(170, LOWEST_CANVAS)
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        canvas.setAcceptDrops(False)
        canvas.getPlotItem().layout.setContentsMargins(2, 6, 12, 4)
        canvas.scene().sigMouseMoved.connect(self._hover)
        canvas.scene().sigMouseClicked.connect(self._clicked)
        self._place.addWidget(canvas)
        canvas.show()
        return canvas

    @property
    def plot(self) -> Any:
        return self.canvas.getPlotItem()

    def redraw(self) -> None:
        self._stale = True
        if not self.isVisible():
            return
        if "canvas" not in vars(self):
            # Making it takes as long as drawing on it, so it has a turn of its own.
            in_turn(self._place, lambda: self.canvas)
        in_turn(self, self._bring_up_to_date)

    def minimumSizeHint(self) -> QSize:
        """Returns a size with room for the plot under its title and legend, however many lines they wrap to."""
        layout = self.layout()
        least = layout.totalMinimumHeightForWidth(self.width()) if layout else 0
        return QSize(SMALLEST, max(SMALLEST, least + LEGIBLE_CANVAS - LOWEST_CANVAS))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.height() < self.minimumSizeHint().height():
            self.updateGeometry()
        recoloured = event.type() == QEvent.Type.PaletteChange and "canvas" in vars(self)
        if recoloured or (event.type() == QEvent.Type.Show and self._stale):
            self.redraw()
        return super().event(event)

    def _bring_up_to_date(self) -> None:
        if self._stale:
            self._stale = False
            self._draw()
            # Until it is laid out, a new axis lies in the corner, and the plot may be painted before Qt gets to that.
            self.plot.layout.invalidate()
            self.plot.layout.activate()

    def _draw(self) -> None:
        raise NotImplementedError

    def _hover(self, position: QPointF) -> None:
        raise NotImplementedError

    def _clicked(self, event: Any) -> None:
        pass

    def set_texts(self, title: str, legend_html: str) -> None:
        self.title.setText(title)
        self.setAccessibleName(title)
        self._legend.setText(legend_html)
        self._legend.setVisible(bool(legend_html))

    def set_axes(self, axes: Mapping[str, Any]) -> None:
        look = theme.current()
        self.plot.setAxisItems(dict(axes))
        self.canvas.setBackground(look.surface)
        for axis in axes.values():
            axis.setPen(look.line)
            axis.setTextPen(look.faint)
            axis.setGrid(110)
            axis.setZValue(-1000)

    def picture(self) -> QPixmap:
        self._bring_up_to_date()
        picture = QPixmap(self.size() * PICTURE_SCALE)
        picture.setDevicePixelRatio(PICTURE_SCALE)
        picture.fill(theme.current().surface)
        self.render(picture)
        return picture

    def copy_picture(self) -> None:
        QApplication.clipboard().setPixmap(self.picture())

    def save_picture(self) -> None:
        if path := ask_to_save(self, tr("Save the plot"), PICTURE, self.title.text() or tr("Plot")):
            content = QBuffer()
            content.open(QIODevice.OpenModeFlag.WriteOnly)
            self.picture().save(content, "PNG")
            write_file(path, FileType.PICTURE, bytes(content.data().data()))

    def _show_everything(self) -> None:
        self.plot.enableAutoRange()

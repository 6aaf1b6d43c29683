"""The frame around every plot: its title and legend, its colours, and copying or saving it as a picture."""

from collections.abc import Mapping
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtGui import QAction, QKeySequence, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QSizePolicy

from wqdesk.engine.core.files import atomic_write
from wqdesk.ui import theme
from wqdesk.ui.file_dialogs import PICTURE, ask_to_save
from wqdesk.ui.widgets import column, label

PICTURE_SCALE = 2


class PlotFrame(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.canvas = pg.PlotWidget(background=None, enableMenu=False)
        self.plot = self.canvas.getPlotItem()
        self.title, self._legend = label("", "heading"), QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.setMinimumSize(170, 130)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.canvas.setAcceptDrops(False)
        self.plot.layout.setContentsMargins(2, 6, 12, 4)
        layout = column(self.title, self._legend, self.canvas)
        layout.setContentsMargins(10, 6, 4, 6)
        layout.setSpacing(1)
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(190, 190)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, keys, act in (
            ("Copy as a picture", "Ctrl+C", self.copy_picture),
            ("Save as a picture…", "Ctrl+Shift+S", self.save_picture),
            ("Show everything", "Home", self._show_everything),
        ):
            action = QAction(text, self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(act)
            self.addAction(action)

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
        picture = QPixmap(self.size() * PICTURE_SCALE)
        picture.setDevicePixelRatio(PICTURE_SCALE)
        self.render(picture)
        return picture

    def copy_picture(self) -> None:
        QApplication.clipboard().setPixmap(self.picture())

    def save_picture(self) -> None:
        if path := ask_to_save(self, "Save the plot", PICTURE, self.title.text() or "Plot"):
            content = QBuffer()
            content.open(QIODevice.OpenModeFlag.WriteOnly)
            self.picture().save(content, "PNG")
            with atomic_write(path) as scratch:
                scratch.write_bytes(content.data().data())

    def _show_everything(self) -> None:
        self.plot.enableAutoRange()

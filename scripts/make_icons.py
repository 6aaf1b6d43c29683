"""Draws the few icons that the theme's style sheet needs as files, at each scaling."""

from PySide6.QtGui import QGuiApplication

from wqdesk.engine.core.folders import resource
from wqdesk.ui.app.theme import NEUTRAL_INK
from wqdesk.ui.widgets.icons import icon_pixmap

SIZE = 13
COLOURS = {"down": NEUTRAL_INK, "up": NEUTRAL_INK, "tick": "#FFFFFF"}

if __name__ == "__main__":
    app = QGuiApplication(["wqdesk", "-platform", "offscreen"])
    for name, colour in COLOURS.items():
        for scale, suffix in ((1, ""), (2, "@2x")):
            icon_pixmap(name, SIZE * scale, colour).save(str(resource("icons") / f"{name}{suffix}.png"))

"""The manual, read from the pages that ship with the program."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from wqdesk import __version__
from wqdesk.engine.core.folders import resource, shipped
from wqdesk.ui.widgets import STRETCH, button, column, fit_to_screen, row, tip

FIRST_PAGE = "guide.md"
PICTURE_WIDTH = 820


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(str(shipped("docs") / "pictures" / QUrl(name).fileName()))
        picture.setDevicePixelRatio(max(1.0, picture.width() / PICTURE_WIDTH))
        return picture


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("wqdesk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = _Browser(openLinks=False)
        self.browser.document().setDocumentMargin(20)
        self.browser.anchorClicked.connect(self._follow)
        self.browser.setSource(QUrl.fromLocalFile(shipped("docs") / FIRST_PAGE))
        moves = button("&Back", self.browser.backward), button("&First page", self.browser.home)
        layout = column(self.browser, row(*moves, STRETCH, button("Close", self.close)))
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        fit_to_screen(self, PICTURE_WIDTH + 100, 760)

    def _follow(self, link: QUrl) -> None:
        """Links lead only to the manual's own pages: the program never uses the network."""
        target = self.browser.source().resolved(link)
        if target.isLocalFile() and (shipped("docs") / target.fileName()).is_file():
            self.browser.setSource(target)


def show_manual(parent: QWidget) -> None:
    manual = parent.findChild(Manual) or Manual(parent)
    manual.show()
    manual.raise_()


def show_about(parent: QWidget) -> None:
    text = (
        f"wqdesk {__version__}\n\nSame-day estimates of slow water-quality tests. An estimate is not a measurement.\n\n"
        f"Built on Qt, under the LGPL, and other open-source libraries. Their licences are in {resource('licences')}."
    )
    QMessageBox.about(parent, "About wqdesk", tip(text))

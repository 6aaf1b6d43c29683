"""The manual, read from the pages that ship with the program."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from wqdesk import __version__
from wqdesk.engine.core.folders import resource, shipped
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.manual_pages import anchor, guide
from wqdesk.ui.widgets.basic import STRETCH, button, column, fit_to_screen, row, tip

AROUND_PICTURES = 100
_UNKNOWN = QTextDocument.ResourceType.UnknownResource


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(str(shipped("docs") / "pictures" / QUrl(name).fileName()))
        # Left to the browser, a picture is shrunk by dropping pixels, and its words cannot be read.
        ratio = self.devicePixelRatioF()
        width = min(picture.width(), self.window().width() - AROUND_PICTURES)
        picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def doSetSource(self, name: QUrl | str, kind: QTextDocument.ResourceType = _UNKNOWN) -> None:
        super().doSetSource(name, kind)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                look = frame.format()
                look.setCellPadding(5)
                look.setTopMargin(8)
                look.setBottomMargin(8)
                frame.setFormat(look)
        block = self.document().begin()
        wanted = None
        while block.isValid():
            if block.blockFormat().headingLevel() > 1:
                spacing = block.blockFormat()
                spacing.setTopMargin(22)
                QTextCursor(block).setBlockFormat(spacing)
                if anchor(block.text()) == QUrl(name).fragment():
                    wanted = block
            block = block.next()
        if wanted:
            # Qt gives Markdown's headings no anchors.
            self.setTextCursor(QTextCursor(wanted))
            self.verticalScrollBar().setValue(round(self.document().documentLayout().blockBoundingRect(wanted).top()))


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("wqdesk manual"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = _Browser(openLinks=False)
        self.browser.document().setDocumentMargin(20)
        self.browser.anchorClicked.connect(self._follow)
        moves = button(tr("&Back"), self.browser.backward), button(tr("&First page"), self.browser.home)
        layout = column(self.browser, row(*moves, STRETCH, button(tr("Close"), self.close)))
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        fit_to_screen(self, 1000, 760)
        self.turn_to(guide())

    def turn_to(self, page: str) -> None:
        file, _, part = page.partition("#")
        place = QUrl.fromLocalFile(shipped("docs") / file)
        if part:
            place.setFragment(part)
        self.browser.setSource(place)

    def _follow(self, link: QUrl) -> None:
        """Links lead only to the manual's own pages: the program never uses the network."""
        target = self.browser.source().resolved(link)
        if target.isLocalFile() and (shipped("docs") / target.fileName()).is_file():
            self.browser.setSource(target)


def show_manual(parent: QWidget, page: str) -> None:
    manual = parent.findChild(Manual) or Manual(parent)
    # A page is laid out only once it is on show, and cannot be scrolled to a heading before.
    manual.show()
    manual.turn_to(page)
    manual.raise_()
    manual.activateWindow()


def show_about(parent: QWidget) -> None:
    purpose = tr("Same-day estimates of BOD5 and other water-quality tests. An estimate is not a measurement.")
    licences = tr(
        "Built on Qt, under the LGPL, and other open-source libraries. Their licenses are in {path}.",
        path=str(resource("licences")),
    )
    text = "\n\n".join([f"wqdesk {__version__}", purpose, licences])
    QMessageBox.about(parent, tr("About wqdesk"), tip(text))

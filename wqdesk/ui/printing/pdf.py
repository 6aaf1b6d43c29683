"""Lays a report's pages out on A4 or Letter, and writes them as a PDF."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF
from PySide6.QtGui import QGuiApplication, QPageLayout, QPageSize, QPainter, QPdfWriter

from wqdesk import __version__
from wqdesk.engine.core.file_types import SIGNATURE, FileType
from wqdesk.engine.core.files import write_file
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.document import Appendix, Page, Paper, ReportSheet
from wqdesk.engine.report.tables import Table
from wqdesk.ui.printing import style
from wqdesk.ui.printing.searchable import searchable
from wqdesk.ui.printing.strips import Strip, least_width, stacked, strips_of
from wqdesk.ui.printing.style import POINT

MARGIN = 38 * POINT
FOOTER_HEIGHT = 14 * POINT
PAGE_NUMBER_ROOM = 130 * POINT
SHRINK_STEP = 0.96
SMALLEST_SCALE = 0.6
"""Smaller print could not be read, so a page that needs it runs over instead."""
PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}


@frozen
class _Leaf:
    """One side of paper."""

    footer: str
    layout: QPageLayout
    scale: float
    strips: list[Strip]


def write_pdf(path: Path, sheets: Sequence[ReportSheet], paper: Paper, progress: Progress, stamp: str) -> None:
    """Writes a report's printed sheets. It may run on a worker, or with no window at all."""
    _start_qt()
    progress.step(0, tr("Writing the report"))
    printed = [each for each in sheets if not isinstance(each, Appendix)]
    pages = [_table_page(each) if isinstance(each, Table) else each for each in printed]
    leaves: list[_Leaf] = []
    for page in pages:
        progress.check()
        footer = page.footer or " · ".join(filter(None, (page.name, stamp)))
        leaves += _leaves(replace(page, footer=footer), paper)
    content = QBuffer()
    content.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setResolution(72 * POINT)
    writer.setCreator(f"{SIGNATURE} {__version__}")
    writer.setTitle(pages[0].name)
    writer.setPageLayout(leaves[0].layout)
    with QPainter(writer) as painter:
        for number, leaf in enumerate(leaves, 1):
            progress.step(number / len(leaves))
            if number > 1:
                writer.setPageLayout(leaf.layout)
                writer.newPage()
            _draw_leaf(painter, leaf, tr("Page {page} of {pages}", page=number, pages=len(leaves)))
    write_file(path, FileType.PDF_REPORT, searchable(bytes(content.data().data()), style.BODY.font))


def _table_page(table: Table) -> Page:
    fields = tuple(field for field in table.fields if not field.excel_only)
    return Page(table.title, (replace(table, fields=fields),), landscape=True)


def _start_qt() -> None:
    """Starts Qt if no window has. On Windows only the native platform finds the fonts, and it needs no screen."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["wqdesk", "-platform", "offscreen"] if sys.platform == "linux" else ["wqdesk"])


def _print_area(layout: QPageLayout) -> QRectF:
    paper = QRectF(layout.fullRectPixels(72 * POINT))
    return paper.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN - FOOTER_HEIGHT)


def _leaves(page: Page, paper: Paper) -> list[_Leaf]:
    orientation = QPageLayout.Orientation.Landscape if page.landscape else QPageLayout.Orientation.Portrait
    layout = QPageLayout(QPageSize(PAGE_SIZES[paper]), orientation, QMarginsF())
    area = _print_area(layout)
    scale = area.width() / max(area.width(), least_width(page.blocks))
    while True:
        sides = _paginated(list(strips_of(page.blocks, area.width() / scale)), area.height() / scale)
        if len(sides) == 1 or not page.one_page or scale * SHRINK_STEP < SMALLEST_SCALE:
            return [_Leaf(page.footer, layout, scale, strips) for strips in sides]
        scale *= SHRINK_STEP


def _paginated(strips: Sequence[Strip], height: float) -> list[list[Strip]]:
    sides: list[list[Strip]] = [[]]
    filled = 0.0
    held: list[Strip] = []
    for strip in strips:
        held.append(strip)
        if strip.keep_with_next:
            continue
        if filled and filled + sum(each.height for each in held) > height:
            sides.append([])
            filled = 0
            if header := held[0].header:
                held.insert(0, header)
        sides[-1] += held
        filled += sum(each.height for each in held)
        held = []
    sides[-1] += held
    return sides


def _draw_leaf(painter: QPainter, leaf: _Leaf, page_number: str) -> None:
    area = _print_area(leaf.layout)
    footer = QRectF(area.left(), area.bottom() + FOOTER_HEIGHT / 2, area.width(), FOOTER_HEIGHT)
    style.SMALL.draw(painter, footer.adjusted(0, 0, -PAGE_NUMBER_ROOM, 0), leaf.footer)
    style.SMALL.draw(painter, footer, f"wqdesk {__version__}  ·  {page_number}", style.RIGHT)
    painter.save()
    painter.translate(area.topLeft())
    painter.scale(leaf.scale, leaf.scale)
    stacked(leaf.strips).draw(painter)
    painter.restore()

"""A page of a report on a sheet: titles, paragraphs, facts, small tables and charts, one under another."""

import itertools
import math
from typing import Any

import numpy as np

from wqdesk.engine.core.text import text_width
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart
from wqdesk.engine.report.document import Block, Facts, Form, Page, Paper, Paragraph, Title
from wqdesk.engine.report.excel.cells import HEADING_COLOUR, LINE_POINTS, RULE_COLOUR, Cells, line_count, put_text
from wqdesk.engine.report.excel.charts import MAP_SIZE, Charts
from wqdesk.engine.report.excel.tables import HEADER, TALLEST_ROW_POINTS, write_header, write_rows
from wqdesk.engine.report.tables import Table

NARROWEST_NAMES = 20
ROW_PIXELS = 20
PAGE_POINTS = {Paper.A4: 7.3, Paper.LETTER: 6.5}
"""The height of a printed page for each unit of the columns' width, since it is scaled to one page wide."""
MOST_LINES_KEPT_WITH_HEADING = 15
HANDWRITING_LINES = 2
LABEL_SHARE = 0.4
FAINT_COLOUR = "#5A6675"
TITLE: dict[str, Any] = {
    "font_size": 18,
    "bold": True,
    "font_color": HEADING_COLOUR,
    "bottom": 2,
    "bottom_color": "#0B67A3",
}
# A page has its columns fitted to its tables, within these widths.
FITTED_COLUMN_WIDTHS = (9, 36)
WIDEST_FITTED_NAMES = 28
LEAST_FITTED_PAGE_WIDTH = 105
WIDEST_FITTED_PAGE = 125
PIXELS_PER_WIDTH = 7
CHART_PIXELS = 280


class PageWriter:
    def __init__(self, sheet: Any, cells: Cells, charts: Charts, paper: Paper) -> None:
        self._sheet = sheet
        self._cells = cells
        self._charts = charts
        self._widths: list[int] = []
        self._page_points: float = PAGE_POINTS[paper]
        self._row = 0
        self._filled_points = 0.0
        self._page_breaks: list[int] = []

    def write(self, page: Page) -> None:
        """Writes the page's blocks from the top of the sheet, and sets its page breaks."""
        self._sheet.hide_gridlines(2)
        if page.landscape:
            self._sheet.set_landscape()
            self._page_points /= 2
        self._sheet.fit_to_pages(1, int(page.one_page))
        self._widths = _fitted_widths(page)
        self._page_points *= math.inf if page.one_page else sum(self._widths)
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, width)
        for before, block in zip((None, *page.blocks), page.blocks, strict=False):
            if before and not (isinstance(before, Paragraph | Title) and isinstance(block, Paragraph)):
                self._advance(LINE_POINTS)
            self._block(block)
        self._sheet.set_h_pagebreaks(self._page_breaks)

    def _block(self, block: Block) -> None:
        if isinstance(block, Title):
            self._text(block.text, line_points=28, **TITLE)
        elif isinstance(block, Paragraph) and block.headline:
            self._text(block.text, line_points=22, tone=block.tone, font_size=14, bold=True, valign="vcenter")
        elif isinstance(block, Paragraph) and block.small_print:
            self._text(block.text, line_points=13, font_size=9, font_color=FAINT_COLOUR)
        elif isinstance(block, Paragraph):
            self._text(block.text, tone=block.tone)
        elif isinstance(block, Facts):
            self._facts(block)
        elif isinstance(block, Chart):
            self._chart(block)
        else:
            self._table(block)

    def _facts(self, facts: Facts) -> None:
        self._heading(facts.title, sum(1 if text else HANDWRITING_LINES + 1 for _, text in facts.lines))
        spans = _label_and_text_columns(self._widths, facts.columns)
        across = len(spans) // 2
        for start in range(0, len(facts.lines), across):
            parts: list[tuple[str, dict[str, Any]]] = []
            for label, text in facts.lines[start : start + across]:
                parts.append((label, {"bold": True, "valign": "top" if text else "bottom"}))
                parts.append((text, {} if text else {"bottom": 1}))
            placed = list(zip(parts, spans, strict=False))
            lines = max(
                line_count(text, self._width(span)) if text else HANDWRITING_LINES for (text, _), span in placed
            )
            height = min(TALLEST_ROW_POINTS, LINE_POINTS * lines + 2)
            self._sheet.set_row(self._row, height)
            for (text, look), span in placed:
                self._put(text, span, self._cells.style(text_wrap=True, num_format="@", **look))
            self._advance(height)

    def _width(self, columns: range) -> int:
        return sum(self._widths[column] for column in columns)

    def _put(self, text: str, columns: range, style: Any) -> None:
        if len(columns) > 1:
            self._sheet.merge_range(self._row, columns[0], self._row, columns[-1], "", style)
        else:
            self._sheet.write_blank(self._row, columns[0], None, style)
        put_text(self._sheet, self._row, columns[0], text, style)

    def _heading(self, text: str, lines_under: int) -> None:
        self._keep_together(LINE_POINTS * (2 + min(lines_under, MOST_LINES_KEPT_WITH_HEADING)))
        if text:
            self._text(text, line_points=18, font_size=13, bold=True, font_color=HEADING_COLOUR)

    def _text(self, text: str, *, line_points: int = LINE_POINTS, tone: Tone = Tone.PLAIN, **look: Any) -> None:
        """Writes across the page. Excel does not fit a row to merged cells, so the height is worked out here."""
        lines = line_count(text, sum(self._widths) * LINE_POINTS // line_points)
        height = min(TALLEST_ROW_POINTS, line_points * lines + 2)
        self._sheet.set_row(self._row, height)
        self._put(text, range(len(self._widths)), self._cells.style(tone, text_wrap=True, num_format="@", **look))
        self._advance(height)

    def _table(self, table: Table) -> None:
        self._heading(table.title, len(table) + 2)
        if table.groups:
            for name, span in table.groups:
                self._put(name, span, self._cells.style(**HEADER, align="center", left=1, left_color="#FFFFFF"))
            self._advance(LINE_POINTS)
        self._advance(write_header(self._sheet, self._cells, self._row, table.fields, self._widths))
        sized = list(zip(table.fields, self._widths, strict=False))
        lines = [max(line_count(field.text(row), width - 2) for field, width in sized) for row in range(len(table))]
        heights = [min(TALLEST_ROW_POINTS, LINE_POINTS * count) for count in lines]
        for row, height in enumerate(heights):
            look: dict[str, Any] = {"text_wrap": True, "bottom": 1, "bottom_color": RULE_COLOUR}
            if isinstance(table, Form):
                look |= {"right": 1, "right_color": RULE_COLOUR}
                look |= {"bottom_color": HEADING_COLOUR} if table.ends_group(row) else {}
                if table.fields[0].text(row):
                    last = next(each for each in range(row, len(table)) if table.ends_group(each))
                    self._keep_together(sum(heights[row : last + 1]))
            self._sheet.set_row(self._row, height)
            columns = [self._cells.column(self._sheet, field, slice(row, row + 1), **look) for field in table.fields]
            for place, column in enumerate(columns):
                self._sheet.write_blank(self._row, place, None, column.styles[0])
            write_rows(columns, self._row)
            self._advance(height)
        if table.note:
            self._text(table.note, font_color=FAINT_COLOUR)

    def _chart(self, chart: Chart) -> None:
        if native := self._charts.build(chart):
            size = (
                MAP_SIZE if chart.y_stretch else {"width": PIXELS_PER_WIDTH * sum(self._widths), "height": CHART_PIXELS}
            )
            native.set_size(size)
            rows = math.ceil(size["height"] / ROW_PIXELS)
            self._keep_together(rows * LINE_POINTS)
            self._sheet.insert_chart(self._row, 0, native)
            self._advance(rows * LINE_POINTS, rows)

    def _keep_together(self, points: float) -> None:
        if self._filled_points + points > self._page_points:
            self._page_breaks.append(self._row)
            self._filled_points = 0

    def _advance(self, points: float, rows: int = 1) -> None:
        self._keep_together(points)
        self._row += rows
        self._filled_points += points


def _label_and_text_columns(widths: list[int], across: int) -> list[range]:
    """Returns the columns of each label and each text in turn, for as many of `across` facts as there are columns."""
    across = min(across, len(widths) // 2)
    if across == 1:
        return [range(1), range(1, len(widths))]
    ends = np.cumsum(widths) / sum(widths)
    shares = [(place + part) / across for place in range(across) for part in (LABEL_SHARE, 1)]
    edges = [0]
    for done, share in enumerate(shares, 1):
        nearest = int(abs(ends - share).argmin()) + 1
        edges.append(min(max(nearest, edges[-1] + 1), len(widths) - len(shares) + done))
    return [range(*pair) for pair in itertools.pairwise(edges)]


def _fitted_widths(page: Page) -> list[int]:
    """Returns a width for each column that suits every table on the page."""
    narrowest, widest = FITTED_COLUMN_WIDTHS
    widths = [NARROWEST_NAMES, narrowest]
    for table in (block for block in page.blocks if isinstance(block, Table)):
        widths += [narrowest] * (len(table.fields) - len(widths))
        for place, field in enumerate(table.fields):
            cells = [*field.name.split(), *"\n".join(map(field.text, range(len(table)))).split("\n")]
            wanted = max(map(text_width, cells), default=0) + 3
            widths[place] = max(widths[place], min(wanted, widest if place else WIDEST_FITTED_NAMES))
    while sum(widths) > WIDEST_FITTED_PAGE and max(widths) > NARROWEST_NAMES:
        widths[widths.index(max(widths))] -= 1
    spare = max(0, LEAST_FITTED_PAGE_WIDTH - sum(widths)) // len(widths)
    return [width + spare for width in widths]

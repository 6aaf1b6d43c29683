"""Tables in Excel: headers and rows, and a whole sheet with a filter and a frozen header."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Texts, stratified_subsample
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import text_width
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.report.excel.cells import (
    HEADING_COLOUR,
    LINE_POINTS,
    Cells,
    ColumnCells,
    alignment,
    line_count,
    put_text,
)
from wqdesk.engine.report.tables import Field

NARROWEST_COLUMN = 9
WIDEST_COLUMN = 60
# What a line of the widest column holds, less the room lost by breaking between words.
WRAPPED_LINE = 52
TALLEST_ROW_POINTS = 409
LONGEST_UNBROKEN_WORD = 20
ROWS_AT_A_TIME = 500
HEADER: dict[str, Any] = {
    "bold": True,
    "bg_color": HEADING_COLOUR,
    "font_color": "#FFFFFF",
    "text_wrap": True,
    "valign": "vcenter",
}


def write_table_sheet(sheet: Any, cells: Cells, fields: Sequence[Field], progress: Progress) -> None:
    """Fills a sheet with one table, whose columns may differ in length."""
    row_count = max(len(field.values) for field in fields)
    widths = [_column_width(field) for field in fields]
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    sheet.set_landscape()
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, row_count, len(fields) - 1)
    sheet.hide_gridlines(0)
    write_header(sheet, cells, 0, fields, [width - 2 for width in widths], filtered=True)
    looks = [{"text_wrap": True} if width == WIDEST_COLUMN else {} for width in widths]
    wrapped = [field for field, look in zip(fields, looks, strict=True) if look and field.values.dtype.kind == "O"]
    for rows in blocks(row_count, ROWS_AT_A_TIME):
        progress.step(rows.start / row_count)
        columns = [cells.column(sheet, field, rows, **look) for field, look in zip(fields, looks, strict=True)]
        for offset, lines in _wrapped_lines([field.values[rows] for field in wrapped]).items():
            sheet.set_row(1 + rows.start + offset, min(TALLEST_ROW_POINTS, LINE_POINTS * lines))
        write_rows(columns, 1 + rows.start)


def _wrapped_lines(columns: Sequence[Texts]) -> dict[int, int]:
    """Returns the lines in each row that wraps. It is an estimate, since wrapping each text would be slow."""
    lines: dict[int, int] = {}
    for values in columns:
        counts = {text: -(-text_width(text) // WRAPPED_LINE) + text.count("\n") for text in set(values)}
        for row, text in enumerate(values):
            if counts[text] > lines.get(row, 1):
                lines[row] = counts[text]
    return lines


def write_header(
    sheet: Any, cells: Cells, row: int, fields: Sequence[Field], widths: Sequence[int], *, filtered: bool = False
) -> float:
    """Writes the fields' names in a row, and returns its height in points."""
    lines = max(line_count(field.name, width - 1) for field, width in zip(fields, widths, strict=False))
    height = LINE_POINTS * lines + 4
    sheet.set_row(row, height)
    for column, field in enumerate(fields):
        # A filter's button would cover the end of a header that is set to the right.
        look = {"align": "center"} if filtered and field.values.dtype.kind in "fiu" else alignment(field)
        put_text(sheet, row, column, field.name or " ", cells.style(**HEADER, **look))
    return height


def write_rows(columns: Sequence[ColumnCells], first_row: int) -> None:
    """Writes columns side by side, a row at a time, as XlsxWriter's constant-memory mode requires."""
    numbered = list(enumerate(columns))
    for offset in range(max(len(column.values) for column in columns)):
        for column, (write, values, styles) in numbered:
            if offset < len(values) and values[offset] is not None:
                write(first_row + offset, column, values[offset], styles[offset])


def _column_width(field: Field) -> int:
    if field.values.dtype.kind == "O":
        widest = max(map(text_width, set(field.values)), default=0)
    else:
        widest = max((len(field.text(row)) + 2 for row in _likely_widest(field)), default=0)
    longest_word = max(map(text_width, field.name.split()), default=0)
    return min(WIDEST_COLUMN, max(widest + 3, min(longest_word, LONGEST_UNBROKEN_WORD) + 4, NARROWEST_COLUMN))


def _likely_widest(field: Field) -> set[int]:
    """The rows with the ends of the range, with the most decimals or a time of day, with a sign, and a few more."""
    rows = set(stratified_subsample(len(field.values), 12).tolist())
    if field.signs is not None:
        rows.update(np.unique(field.signs, return_index=True)[1].tolist())
    known = np.flatnonzero(field.values == field.values)
    values = field.values[known]
    if values.dtype.kind == "M":
        keys = [values - values.astype("datetime64[D]")]
    else:
        keys = [values, np.where(values == 0, np.inf, abs(values))]
    rows.update(int(known[end(key)]) for key in keys if len(key) for end in (np.argmin, np.argmax))
    return rows

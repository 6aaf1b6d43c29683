"""The one place that writes cells. Text is always written as text, so that none can become a formula or a link."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wqdesk.engine.core.text import text_width
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field

EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
LONGEST_TEXT = 32_767
MOST_DECIMALS = 8
_DECIMAL_FORMATS = [f"{0:.{places}f}" for places in range(MOST_DECIMALS + 1)]
_PLAIN_FIGURE = re.compile(rf"-?[0-9]{{1,15}}(?:\.([0-9]{{1,{MOST_DECIMALS}}}))?")
LINE_POINTS = 15
HEADING_COLOUR = "#16293B"
RULE_COLOUR = "#DFE4EB"
TONE_STYLES: dict[Tone, dict[str, Any]] = {
    Tone.WATCH: {"bg_color": "#FFF5D1"},
    Tone.CONCERN: {"bg_color": "#FFE0BD", "bold": True},
    Tone.ALARM: {"bg_color": "#FBD5D1", "font_color": "#8C1D18", "bold": True},
    Tone.MUTED: {"font_color": "#5A6675"},
}
"""The worst two are bold, for a black-and-white printer."""


class ColumnCells(NamedTuple):
    write: Callable[..., Any]
    values: list[Any]
    """None is a blank."""
    styles: list[Any]


class Cells:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def style(self, tone: Tone = Tone.PLAIN, **properties: Any) -> Any:
        """Returns the workbook's one format with these XlsxWriter properties."""
        key = tuple(sorted({"valign": "top", **TONE_STYLES.get(tone, {}), **properties}.items()))
        if key not in self._formats:
            self._formats[key] = self._workbook.add_format(dict(key))
        return self._formats[key]

    def column(self, sheet: Any, field: Field, rows: slice, **look: Any) -> ColumnCells:
        """Returns some rows of a field, ready to write."""
        values = field.values[rows]
        kind = values.dtype.kind
        if kind == "M":
            days = (values - EXCEL_EPOCH) / np.timedelta64(1, "D")
            cells = _or_none(days)
            formats = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm"]
            format_of_row = (days % 1 > 0).astype(int)
        elif kind == "f":
            cells = _or_none(values)
            formats, format_of_row = _number_formats(field, values)
        elif field.is_figure:
            plain = [_PLAIN_FIGURE.fullmatch(text) for text in values]
            cells = [float(text) if found else text for text, found in zip(values, plain, strict=True)]
            formats = [*_DECIMAL_FORMATS, "@"]
            format_of_row = np.array([len(found[1] or "") if found else -1 for found in plain], int)
        else:
            cells = values.tolist()
            formats = ["0" if kind in "iu" else "@"]
            format_of_row = np.zeros(len(values), int)
        write = sheet.write_number if kind in "Mfiu" else partial(_put_either if field.is_figure else put_text, sheet)
        if field.signs is not None and field.signs[rows].any():
            # As text, "<2" keeps its sign when it is copied, and no sum takes it for a 2.
            for row in np.flatnonzero(field.signs[rows]):
                cells[row] = field.text(rows.start + row)
            write = partial(_put_either, sheet)
        tones = np.zeros(len(values), int) if field.tones is None else field.tones[rows]
        keys = list(zip(tones.tolist(), format_of_row.tolist(), strict=True))
        look |= alignment(field)
        styles = {(tone, index): self.style(Tone(tone), num_format=formats[index], **look) for tone, index in set(keys)}
        return ColumnCells(write, cells, [styles[key] for key in keys])


def alignment(field: Field) -> dict[str, Any]:
    """Returns how a field's cells are aligned. The indent keeps a number off the next column's text."""
    return {"align": "center"} if field.alignment == "center" else {"align": field.alignment, "indent": 1}


def _or_none(numbers: np.ndarray) -> list[Any]:
    cells = numbers.astype(object)
    cells[~np.isfinite(numbers)] = None
    return cells.tolist()


def _number_formats(field: Field, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The formats, and each value's place among them."""
    if field.percent or field.digits > 5:
        return ["0%" if field.percent else "General"], np.zeros(len(values), int)
    size = np.where(np.isfinite(values) & (values != 0), abs(values), 10.0**field.digits)
    decimals = (field.digits - 1 - np.floor(np.log10(size))).clip(0, MOST_DECIMALS).astype(int)
    if field.is_rounded:
        for row in np.flatnonzero(abs(values - np.round(values * 10.0**decimals) / 10.0**decimals) > 0).tolist():
            decimals[row] = min(len(field.number_text(values[row]).partition(".")[2]), MOST_DECIMALS)
    return _DECIMAL_FORMATS, decimals


def put_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """Writes text that stays text, whatever it starts with."""
    text = text[:LONGEST_TEXT]
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for rich text of its own making, and write it as markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)


def _put_either(sheet: Any, row: int, column: int, value: str | float, style: Any) -> None:
    if isinstance(value, str):
        put_text(sheet, row, column, value, style)
    else:
        sheet.write_number(row, column, value, style)


def line_count(text: str, width: int) -> int:
    """Returns how many lines a text takes when it is wrapped at `width`, between its words where it can be."""
    count = 0
    for line in text.split("\n"):
        count += 1
        filled = -1
        for size in map(text_width, line.split(" ")):
            if filled > 0 and filled + 1 + size > width:
                count += 1
                filled = -1
            more_lines, filled = divmod(max(filled + size, 0), width)
            count += more_lines
            filled += 1
    return count

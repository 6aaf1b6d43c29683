"""Cuts a page's blocks into strips: pieces of known height, between which the paper may end."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart
from wqdesk.engine.report.document import Block, Facts, Form, Paragraph, Title
from wqdesk.engine.report.tables import Field, Table
from wqdesk.ui.app.theme import LIGHT
from wqdesk.ui.printing import style
from wqdesk.ui.printing.chart import chart_height, draw_chart
from wqdesk.ui.printing.style import POINT, TextStyle
from wqdesk.ui.widgets.icons import draw_icon, tone_shape

GAP = 11 * POINT
PAD_ACROSS = 4 * POINT
PAD_DOWN = 2.4 * POINT
FORM_PAD_DOWN = 4.5 * POINT
HANDWRITING_HEIGHT = 20 * POINT
EMPTY_COLUMN_WIDTH = 42 * POINT
"""Leaves room to write in a column that has nothing printed in it."""
NARROWEST_PROSE = 70 * POINT
MEASURED_ROWS = 200
MOST_PRINTED_ROWS = 2000
ICON_SIZE = 9 * POINT
ICON_ROOM = 11.5 * POINT
FINDING_ICON_SIZE = 16 * POINT
AFTER_NUMBERS = 9 * POINT
"""Keeps words off the right-aligned numbers before them."""


@frozen
class Strip:
    height: float
    draw: Callable[[QPainter], None] = lambda painter: None
    """Draws with the strip's top left corner at the origin."""
    keep_with_next: bool = False
    header: "Strip | None" = None
    """Is repeated above this strip when it starts a page."""


@frozen
class _Cell:
    text: str
    width: float
    look: TextStyle
    align: Qt.AlignmentFlag = style.LEFT
    tone: Tone = Tone.PLAIN
    """One that needs action is tinted, and has its icon."""
    indent: float = 0
    underlined: bool = False
    filled: bool = True

    @property
    def left(self) -> float:
        """Returns where the text starts."""
        return PAD_ACROSS + self.indent + (ICON_ROOM if LIGHT.tint(self.tone) else 0)

    @property
    def room(self) -> float:
        return self.width - self.left - PAD_ACROSS


def strips_of(blocks: Sequence[Block], width: float) -> Iterator[Strip]:
    """Yields the strips of these blocks, from the top."""
    for before, block in zip((None, *blocks), blocks, strict=False):
        if before is not None:
            close = isinstance(before, Title) or (isinstance(before, Paragraph) and isinstance(block, Paragraph))
            yield Strip(GAP / 3 if close else GAP)
        if isinstance(block, Title):
            yield _title(block.text, width)
        elif isinstance(block, Paragraph):
            yield _paragraph(block, width)
        elif isinstance(block, Facts):
            yield from _facts(block, width)
        elif isinstance(block, Chart):
            yield from _heading(block.title, width)
            height = chart_height(block)
            yield Strip(height, partial(draw_chart, chart=block, box=QRectF(0, 0, width, height)))
        else:
            yield from _table(block, width)


def least_width(blocks: Sequence[Block]) -> float:
    """Returns the width under which some table's numbers would no longer fit their columns."""
    tables = [block for block in blocks if isinstance(block, Table)]
    return max((_column_ranges(table)[0].sum() for table in tables if table.fields), default=0)


def _text(text: str, look: TextStyle, width: float, *, keep_with_next: bool = False) -> Strip:
    box = QRectF(0, 0, width, look.height(text, width))
    return Strip(box.height() + PAD_DOWN, lambda painter: look.draw(painter, box, text), keep_with_next)


def _heading(text: str, width: float) -> list[Strip]:
    return [_text(text, style.HEADING, width, keep_with_next=True)] if text else []


def _title(text: str, width: float) -> Strip:
    words = _text(text, style.TITLE, width)

    def draw(painter: QPainter) -> None:
        words.draw(painter)
        painter.fillRect(QRectF(0, words.height, width, POINT), QColor(LIGHT.accent))

    return Strip(words.height + 2 * PAD_DOWN, draw, keep_with_next=True)


def _paragraph(paragraph: Paragraph, width: float) -> Strip:
    if paragraph.headline:
        return _finding(paragraph, width)
    look = style.SMALL if paragraph.small_print else style.BODY
    if not LIGHT.tint(paragraph.tone):
        return _text(paragraph.text, look, width)
    cell = _Cell(paragraph.text, width, look, tone=paragraph.tone, filled=paragraph.tone > Tone.WATCH)
    return _row([cell], rule=None, pad_down=1.5 * PAD_DOWN if cell.filled else PAD_DOWN / 2)


def _finding(paragraph: Paragraph, width: float) -> Strip:
    """Returns the page's answer on a panel, as the window shows it."""
    tone = paragraph.tone
    left = GAP if tone is Tone.PLAIN else 1.6 * GAP + FINDING_ICON_SIZE
    box = QRectF(left, 3 * PAD_DOWN, width - left - GAP, 0)
    height = style.HEADLINE.height(paragraph.text, box.width()) + 2 * box.top()

    def draw(painter: QPainter) -> None:
        panel = QPainterPath()
        panel.addRoundedRect(QRectF(0, 0, width, height), PAD_ACROSS, PAD_ACROSS)
        painter.fillPath(panel, QColor(LIGHT.tint(tone) or style.PANEL))
        if tone is not Tone.PLAIN:
            place = QRectF(GAP, (height - FINDING_ICON_SIZE) / 2, FINDING_ICON_SIZE, FINDING_ICON_SIZE)
            draw_icon(painter, tone_shape(tone), place, LIGHT.ink(tone))
        style.HEADLINE.draw(painter, box, paragraph.text)

    return Strip(height + PAD_DOWN, draw)


def _facts(facts: Facts, width: float) -> Iterator[Strip]:
    yield from _heading(facts.title, width)
    if facts.lines and not any(text for _, text in facts.lines):
        for lines in facts.rows if facts.columns > 1 else [facts.lines]:
            yield _lines_to_sign([label for label, _ in lines], width)
        return
    each = width / facts.columns
    label_widths = [
        min(
            max(style.LABEL.width(label) for label, _ in facts.lines[place :: facts.columns]) + 3 * PAD_ACROSS,
            0.42 * each,
        )
        for place in range(min(facts.columns, len(facts.lines)))
    ]
    for lines in facts.rows:
        cells = []
        for (label, text), room in zip(lines, label_widths, strict=False):
            cells += [_Cell(label, room, style.LABEL), _Cell(text, each - room, style.BODY, underlined=not text)]
        yield _row(cells, rule=None, pad_down=PAD_DOWN / 2 if all(text for _, text in lines) else 2 * PAD_DOWN)


def _lines_to_sign(labels: Sequence[str], width: float) -> Strip:
    each = (width + 2 * GAP) / len(labels)

    def draw(painter: QPainter) -> None:
        for place, label in enumerate(labels):
            box = QRectF(place * each, HANDWRITING_HEIGHT, each - 2 * GAP, GAP)
            style.draw_lines(painter, QLineF(box.topLeft(), box.topRight()))
            style.SMALL.draw(painter, box.translated(0, PAD_DOWN), label)

    return Strip(HANDWRITING_HEIGHT + PAD_DOWN + style.SMALL.height("", each), draw)


def _table(table: Table, width: float) -> Iterator[Strip]:
    yield from _heading(table.title, width)
    if not table.fields:
        return
    columns = list(zip(table.fields, _column_widths(table, width), _indents(table), strict=True))
    names = [_Cell(field.name, room, style.HEADER, _alignment(field), indent=indent) for field, room, indent in columns]
    spans = [
        _Cell(name, sum(columns[place][1] for place in places), style.HEADER, style.CENTRE, underlined=bool(name))
        for name, places in table.groups
    ]
    lines = [_row(spans, rule=None)] if spans else []
    header = stacked([*lines, _row(names, rule=style.FAINT)])
    yield header
    for row in range(min(len(table), MOST_PRINTED_ROWS)):
        cells = [_table_cell(field, row, room, indent) for field, room, indent in columns]
        if isinstance(table, Form):
            yield replace(_form_row(cells, table, row), header=header, keep_with_next=not table.ends_group(row))
        else:
            yield replace(_row(cells), header=header)
    if len(table) > MOST_PRINTED_ROWS:
        text = tr(
            "Only the first {printed_count} of {row_count} rows are printed. Export to Excel for all of them.",
            printed_count=MOST_PRINTED_ROWS,
            row_count=len(table),
        )
        yield _paragraph(Paragraph(text, Tone.WATCH), width)
    if table.note:
        yield Strip(PAD_DOWN)
        yield _text(table.note, style.SMALL, width)


def stacked(strips: Sequence[Strip]) -> Strip:
    """Returns strips as one, which stays on the page of what follows it."""

    def draw(painter: QPainter) -> None:
        painter.save()
        for strip in strips:
            strip.draw(painter)
            painter.translate(0, strip.height)
        painter.restore()

    return Strip(sum(strip.height for strip in strips), draw, keep_with_next=True)


def _form_row(cells: Sequence[_Cell], form: Form, row: int) -> Strip:
    plain = _row(cells, pad_down=FORM_PAD_DOWN if form.handwritten else PAD_DOWN)
    ends_group = form.ends_group(row)
    edges = np.cumsum([0, *(cell.width for cell in cells)])

    def draw(painter: QPainter) -> None:
        plain.draw(painter)
        style.draw_lines(painter, *(QLineF(edge, 0, edge, plain.height) for edge in edges), colour=LIGHT.edge)
        colour, width = (style.FAINT, POINT) if ends_group else (LIGHT.edge, POINT / 2)
        style.draw_lines(painter, QLineF(0, plain.height, edges[-1], plain.height), colour=colour, width=width)

    return Strip(plain.height, draw)


def _table_cell(field: Field, row: int, width: float, indent: float) -> _Cell:
    tone = Tone.PLAIN if field.tones is None else Tone(field.tones[row])
    return _Cell(field.text(row), width, style.CELL.on(tone), _alignment(field), tone, indent)


def _alignment(field: Field) -> Qt.AlignmentFlag:
    return {"left": style.LEFT, "center": style.CENTRE, "right": style.RIGHT}[field.alignment]


def _indents(table: Table) -> list[float]:
    aligned = [_alignment(field) for field in table.fields]
    return [0, *(AFTER_NUMBERS if pair == (style.RIGHT, style.LEFT) else 0 for pair in itertools.pairwise(aligned))]


def _column_ranges(table: Table) -> Floats:
    """Returns the columns' least widths in one row, and their unwrapped widths in another."""
    return np.array([_column_range(field) for field in table.fields]).T + _indents(table)


def _column_range(field: Field) -> tuple[float, float]:
    """Returns the least width of a column, and that at which none of its cells wraps."""
    cells = [field.text(row) for row in stratified_subsample(len(field.values), MEASURED_ROWS).tolist()]
    marked = field.tones is not None and any(LIGHT.tint(Tone(tone)) for tone in np.unique(field.tones))
    unwrapped = max(map(replace(style.CELL, bold=marked).width, cells), default=0) or EMPTY_COLUMN_WIDTH
    unwrapped += ICON_ROOM * marked
    header = min(max(map(style.HEADER.width, field.name.split()), default=0), NARROWEST_PROSE)
    least = min(unwrapped, NARROWEST_PROSE) if field.values.dtype.kind == "O" else unwrapped
    margin = 2 * PAD_ACROSS + POINT
    return max(least, header) + margin, max(unwrapped, header) + margin


def _column_widths(table: Table, width: float) -> list[float]:
    """Returns the columns' widths. Spare room is shared evenly. Where there is none, the widest wrap first."""
    least, unwrapped = _column_ranges(table)
    if unwrapped.sum() <= width:
        return list(unwrapped + (width - unwrapped.sum()) / len(unwrapped))
    caps = np.unique(np.concatenate([least, unwrapped]))
    cap = np.interp(width, [np.clip(cap, least, unwrapped).sum() for cap in caps], caps)
    return list(np.clip(cap, least, unwrapped))


def _row(cells: Sequence[_Cell], *, rule: str | None = style.RULE, pad_down: float = PAD_DOWN) -> Strip:
    height = max(cell.look.height(cell.text, cell.room) for cell in cells) + 2 * pad_down

    def draw(painter: QPainter) -> None:
        left = 0.0
        for cell in cells:
            if tint := LIGHT.tint(cell.tone):
                if cell.filled:
                    painter.fillRect(QRectF(left + cell.indent, 0, cell.width - cell.indent, height), QColor(tint))
                top = pad_down + (cell.look.line_height - ICON_SIZE) / 2
                place = QRectF(left + cell.left - ICON_ROOM, top, ICON_SIZE, ICON_SIZE)
                draw_icon(painter, tone_shape(cell.tone), place, LIGHT.ink(cell.tone))
            cell.look.draw(painter, QRectF(left + cell.left, pad_down, cell.room, 0), cell.text, cell.align)
            if cell.underlined:
                style.draw_lines(painter, QLineF(left + PAD_ACROSS, height, left + cell.width - PAD_ACROSS, height))
            left += cell.width
        if rule:
            style.draw_lines(painter, QLineF(0, height, left, height), colour=rule)

    return Strip(height, draw)

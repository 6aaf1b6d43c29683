"""What there is to say about whole files and sheets: why one has no samples, and what was left out of the others."""

import codecs
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.workbook.files.delimited import PASTED_TEXT
from wqdesk.engine.workbook.files.sheet import DATE, NUMBER, Sheet
from wqdesk.engine.workbook.layout.layout import Layout
from wqdesk.engine.workbook.layout.table import RawTable, RowKind
from wqdesk.engine.workbook.options import ENCODINGS, ReadOptions, unused_option

FEWEST_HEADLESS_ROWS = 3
_MOST_NAMED = 6
_REPORTED_KINDS = (RowKind.OTHER_TABLE, RowKind.CONTROL, RowKind.REPEAT, RowKind.SUMMARY, RowKind.LIMITS)
_SURE_ENCODINGS = ("utf_8", "utf_16")
_LONGEST_EXAMPLE = 24


def is_used(layout: Layout, tables: list[RawTable]) -> bool:
    """Returns whether any of the tables comes from this layout's sheet."""
    return any(table.sheet is layout.sheet for table in tables)


def why_no_samples(name: str, layouts: list[Layout], options: ReadOptions) -> Notice:
    """Returns the reason why a file gave no samples."""
    headed = next((layout for layout in layouts if layout.header and layout.header.headings), None)
    if not any(layout.sheet.codes.size for layout in layouts):
        return Notice("empty_file", tr("{name} is empty.", name=name))
    if headed is None or headed.header is None:
        if options.header_row:
            cause = tr("{name} has no samples that can be read: row {row} is empty.", name=name, row=options.header_row)
        else:
            cause = tr("{name} has no samples that can be read: no row names the columns.", name=name)
        return Notice("no_header", sentences(cause, tr("Set the header row.")), options="--header-row")
    misaligned = headed.sheet.rows[headed.row_kinds == RowKind.MISALIGNED]
    if len(misaligned):
        text = tr(
            "Line {line} of {name} has more cells than the header. Look for commas inside its values.",
            line=int(misaligned[0]),
            name=name,
        )
        return Notice("misaligned_row", text)
    cell = headed.sheet.address(headed.header.anchor, min(headed.header.headings))
    if headed.tables:
        cause = tr("{name} has no samples: the header at {cell} has no column of numbers.", name=name, cell=cell)
    else:
        cause = tr("{name} has no samples: there is nothing to read after the header at {cell}.", name=name, cell=cell)
    advice = tr("If the header is elsewhere, choose its sheet and row.")
    return Notice("no_samples", sentences(cause, advice), options="--sheet, --header-row")


def sheet_notices(
    layouts: list[Layout], tables: list[RawTable], main: list[RawTable], options: ReadOptions
) -> list[Notice]:
    """Returns the notices about which sheets and rows were read. `main` are the tables that were stacked."""
    notices = []
    joined = list(dict.fromkeys(table.sheet.source.label for table in main))
    if len(joined) > 1:
        text = tr(
            "These have the same columns and were combined into one table: {names}.", names=listed(joined, _MOST_NAMED)
        )
        notices.append(Notice("joined", text))
    unused = [own.sheet.source.label for own in layouts if own.sheet.codes.size and not is_used(own, tables)]
    if unused and options.sheet is None:
        text = tr(
            "These sheets were not read, because they are hidden or have other columns: {names}.",
            names=listed(unused, _MOST_NAMED),
        )
        notices.append(Notice("sheet_not_read", text, options="--sheet"))
    if options.sheet and not any(layout.sheet.source.sheet for layout in layouts):
        notices.append(unused_option("sheet"))
    if options.encoding and not any(layout.sheet.encoding for layout in layouts):
        notices.append(unused_option("encoding"))
    read_from = [layout for layout in layouts if is_used(layout, tables)]
    for kind in _REPORTED_KINDS:
        if found := [(own.sheet, row) for own in read_from for row in np.flatnonzero(own.row_kinds == kind).tolist()]:
            notices.append(_left_out(kind, found, names_sheet=len(read_from) > 1))
    return notices


def _left_out(kind: RowKind, rows: list[tuple[Sheet, int]], names_sheet: bool) -> Notice:
    sheet, row = rows[0]
    cell = sheet.address(row, int((sheet.codes[row] != 0).argmax()))
    place = tr("{cell} of {source}", cell=cell, source=sheet.source.label) if names_sheet else cell
    if sheet.turned:
        text = trn(
            "Left out ({reason}): {count} column, starting at {cell}.",
            "Left out ({reason}): {count} columns, starting at {cell}.",
            len(rows),
            reason=kind.reason,
            cell=place,
        )
    else:
        text = trn(
            "Left out ({reason}): {count} row, starting at {cell}.",
            "Left out ({reason}): {count} rows, starting at {cell}.",
            len(rows),
            reason=kind.reason,
            cell=place,
        )
    severity = Severity.WARNING if kind is RowKind.OTHER_TABLE else Severity.INFO
    return Notice("rows_left_out", text, severity, cell, source=sheet.source.label)


def headless_rows_questions(layouts: list[Layout], options: ReadOptions) -> list[Question]:
    """Returns a question for a sheet with dated numbers that are under no header: above its first, or with none."""
    for layout in layouts if options.sheet is None and options.header_row is None else ():
        sheet = layout.sheet
        rows = np.flatnonzero(layout.row_kinds == RowKind.TITLE) if layout.tables else np.arange(len(sheet.rows))
        if len(rows) < FEWEST_HEADLESS_ROWS or (key := f"headless_rows:{sheet.source.sheet}") in options.findings:
            continue
        kinds = sheet.kinds[rows]
        rows = rows[(kinds == DATE).any(1) & (kinds == NUMBER).any(1)]
        if len(rows) >= FEWEST_HEADLESS_ROWS:
            cell = sheet.address(rows[0], 0)
            finding = tr(
                "{count} rows of {source}, starting at {cell}, have dates and numbers but no header.",
                count=len(rows),
                source=sheet.source.label or PASTED_TEXT,
                cell=cell,
            )
            answers = [AnswerOption("skip", tr("Go on without them"))]
            if layout.tables and rows[0] and not sheet.turned:
                above = int(sheet.rows[rows[0] - 1])
                answers.append(AnswerOption("read", tr("Row {row} is their header", row=above), {"header_row": above}))
            asking = tr("They were not read. If they are samples, give them a header row in the workbook.")
            question = audit_question("layout", key, finding, asking, answers, cell)
            return [replace(question, notice=replace(question.notice, source=sheet.source.label))]
    return []


def encoding_question(sheets: list[Sheet]) -> Question | None:
    """Returns the question whether a guessed encoding is right, with one cell as each encoding reads it."""
    sheet = next((sheet for sheet in sheets if sheet.encoding and sheet.encoding not in _SURE_ENCODINGS), None)
    if sheet is None or sheet.encoding is None:
        return None
    cells = sheet.pool.cells
    codes = (code for row in sheet.codes for code in row.tolist())
    example = next((cells[code] for code in codes if isinstance(cells[code], str) and not cells[code].isascii()), None)
    if example is None:
        return None
    written = example.encode(sheet.encoding, "ignore")
    answers = []
    for encoding in dict.fromkeys([sheet.encoding, *ENCODINGS]):
        shown = codecs.decode(written, encoding, "replace")
        if encoding not in _SURE_ENCODINGS and "\ufffd" not in shown:
            answers.append(AnswerOption(encoding, f"{shown[-_LONGEST_EXAMPLE:]} ({ENCODINGS.get(encoding, encoding)})"))
    text = tr(
        'The encoding of {name} was guessed as {encoding} ({code}), which gives "{example}".',
        name=sheet.source.label,
        encoding=ENCODINGS.get(sheet.encoding, sheet.encoding),
        code=sheet.encoding,
        example=example[-_LONGEST_EXAMPLE:],
    )
    notice = Notice("encoding", text, source=sheet.source.label, options="--encoding")
    question = tr("The file's text encoding had to be guessed. Which of these looks right? The first is used for now.")
    return Question("encoding", (), notice, question, tuple(answers))

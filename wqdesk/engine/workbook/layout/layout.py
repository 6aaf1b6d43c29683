"""Finding the tables in a sheet, and accounting for each of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.samples.columns import Heading, Role, column_letters
from wqdesk.engine.samples.headings import describe, with_places, with_unit
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import DATE, EMPTY, NUMBER, TEXT, Sheet
from wqdesk.engine.workbook.formats import format_of
from wqdesk.engine.workbook.layout.captions import SITE_FROM_TITLE, add_column, apply_captions
from wqdesk.engine.workbook.layout.dated_blocks import dated_blocks
from wqdesk.engine.workbook.layout.declared import apply_format, name_sites
from wqdesk.engine.workbook.layout.fill_down import attach_qualifiers, attach_signs, fill_blocks
from wqdesk.engine.workbook.layout.header import Header, find_anchor, read_header, tests_named, texts_in, unnamed
from wqdesk.engine.workbook.layout.left_out import audit_rows, leave_out_marked, leave_out_repeats
from wqdesk.engine.workbook.layout.long_columns import name_test_codes, propose_export
from wqdesk.engine.workbook.layout.matrix import row_of_dates, site_columns, stack_dates, unpivot
from wqdesk.engine.workbook.layout.pivot import pivot
from wqdesk.engine.workbook.layout.row_kinds import RowClassifier
from wqdesk.engine.workbook.layout.table import Mapped, RawColumn, RawTable, RowKind
from wqdesk.engine.workbook.layout.titled_blocks import blocks_by_test
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose

_MOST_HEADERS = 500
_MOST_NAMED = 8


@dataclass(eq=False)
class Layout:
    sheet: Sheet
    """Turned, if its samples are in columns."""
    row_kinds: NDArray[np.int8]
    """The RowKind of each of the sheet's kept rows."""
    header: Header | None
    tables: list[RawTable]


def find_layout(sheet: Sheet, options: ReadOptions, progress: Progress, others: Sequence[Sheet] = ()) -> Layout:
    """Returns a sheet's headers, its tables, and the kind of each row, after turning it if its samples run across.

    `others` are the file's other sheets, one of which may name the codes of an export's tests.
    """
    told = options.header_row is not None
    anchor = None if told else find_anchor(sheet)
    dates_at = row_of_dates(sheet, anchor) if options.samples_in != "columns" and options.shape != "samples" else None
    if dates_at is not None:
        anchor = dates_at
    elif options.samples_in == "columns" or (not options.samples_in and not told and _runs_across(sheet, anchor)):
        sheet = sheet.turn()
        anchor = None if told else find_anchor(sheet)
    row_kinds = np.full(len(sheet.rows), RowKind.TITLE, np.int8)
    anchor = next(iter(np.flatnonzero(sheet.rows == options.header_row).tolist()), None) if told else anchor
    if anchor is None:
        return Layout(sheet, np.full_like(row_kinds, RowKind.NOTE), None, [])
    first = read_header(sheet, int(anchor), told=told)
    headers = _headers(sheet, first, row_kinds, progress)
    headers = blocks_by_test(sheet, headers, row_kinds) or headers
    tables: list[RawTable] = []
    for header, end in zip(headers, [*(later.rows[0] for later in headers[1:]), len(row_kinds)], strict=True):
        progress.check()
        row_kinds[header.rows] = RowKind.HEADER
        lines = header.rows[0] + np.flatnonzero(row_kinds[header.rows[0] : end] == RowKind.TITLE)
        for table in _tables(sheet, header, lines, row_kinds, options) if len(lines) else ():
            row_kinds[table.lines] = RowKind.SAMPLE
            long = table if dates_at is None else stack_dates(table, header.anchor, row_kinds)
            tables.append(_a_row_for_each_sample(long, row_kinds, options, others, progress))
    return Layout(sheet, row_kinds, first, tables)


def _a_row_for_each_sample(
    table: RawTable, row_kinds: NDArray[np.int8], options: ReadOptions, others: Sequence[Sheet], progress: Progress
) -> RawTable:
    """Returns the table without the rows that are no samples, and reshaped if it is an export or a table of sites."""
    table.mapped = Mapped(list(table.fields))
    if options.shape in (None, "results") and (known := format_of(tuple(field.name for field in table.fields))):
        apply_format(table, known, options)
    else:
        propose_export(table, options)
        fill_blocks(table, options)
    is_export = table.mapped.shape == "results"
    if is_export and "result 2" not in table.mapped.parts:
        attach_qualifiers(table, options)
    else:
        attach_signs(table)
    leave_out_marked(table, row_kinds, options)
    leave_out_repeats(table, row_kinds, options)
    if not is_export:
        return unpivot(table, sites, row_kinds) if (sites := site_columns(table, options)) else table
    if table.mapped.format:
        name_sites(table)
    else:
        name_test_codes(table, others, options)
    return pivot(table, options, progress)


def _tables(
    sheet: Sheet, header: Header, lines: Ints, row_kinds: NDArray[np.int8], options: ReadOptions
) -> list[RawTable]:
    """The tables under one header: one, several side by side, or one for each date above the header."""
    blocks = dated_blocks(sheet, header)
    if not blocks:
        return list(filter(None, [_table(sheet, header, lines, side, row_kinds, options) for side in _sides(header)]))
    row_kinds[header.rows[0] - 1] = RowKind.HEADER
    tables = []
    for date, columns in blocks.items():
        if table := _table(sheet, header, lines, {n: header.headings[n] for n in columns}, row_kinds, options):
            explanation = tr("Each sample's date is taken from the cell above its block of tests.")
            add_column(table, Role.DATE, np.full(len(table), date, np.int32), explanation)
            tables.append(table)
    return tables


def _runs_across(sheet: Sheet, across: int | None) -> bool:
    """Whether the tests are named down the side, with a sample in each column. `across` is its likeliest header."""
    if across is not None and tests_named(sheet, across) > 1:
        return False
    turned = sheet.turn()
    if (down := find_anchor(turned)) is None:
        return False
    names = {row: text for row, text in texts_in(turned, down, _MOST_HEADERS).items() if label(text).analytes}
    in_a_row = (sheet.kinds[:, down + 1 :] == DATE).sum(1).max()
    in_a_column = (sheet.kinds == DATE).sum(0).max()
    if in_a_row > 1 and in_a_row > in_a_column and _numbers_under_dates(sheet):
        return True
    if across is not None and any(label(text).has("value") for text in texts_in(sheet, across).values()):
        return False
    # A long export names its tests down a column too, but has dates on the same rows.
    dated = sum((sheet.kinds[row] == DATE).any() for row in names) >= len(names) / 3
    distinct = len(set(names.values()))
    return distinct > 1 and not dated and (distinct > len(names) / 2 or down <= 1)


def _numbers_under_dates(sheet: Sheet) -> bool:
    return bool((sheet.kinds[:, (sheet.kinds == DATE).any(0)] == NUMBER).any())


def _headers(sheet: Sheet, first: Header, row_kinds: NDArray[np.int8], progress: Progress) -> list[Header]:
    """The first header and any different ones further down. Mere repeats are marked."""
    headers = [first]
    valued = ((sheet.kinds == NUMBER) | (sheet.kinds == DATE)).sum(1)
    wordy = ((sheet.kinds == TEXT).sum(1) > 1) & (valued <= valued[first.anchor]) & (valued < 3)
    for row in np.flatnonzero(wordy).tolist():
        progress.check()
        last = headers[-1]
        if row <= last.rows[-1] or row_kinds[row] == RowKind.REPEATED_HEADER:
            continue
        again = [row + offset - last.anchor for offset in last.rows]
        same = [n for n, old in zip(again, last.rows, strict=True) if _same(sheet, n, old)]
        if row in same and (len(same) == len(again) or not _regroups(sheet, row, last)):
            row_kinds[same] = RowKind.REPEATED_HEADER
        elif len(headers) < _MOST_HEADERS and not valued[row] and _is_new_header(sheet, row, last):
            headers.append(read_header(sheet, row, floor=last.rows[-1] + 1))
    return headers


def _same(sheet: Sheet, row: int, other: int) -> bool:
    return row < len(sheet.rows) and np.array_equal(sheet.codes[row], sheet.codes[other])


def _regroups(sheet: Sheet, row: int, last: Header) -> bool:
    """Whether repeated names stand under other groups or over other units."""
    header = read_header(sheet, row, floor=last.rows[-1] + 1)
    return len(header.rows) == len(last.rows) and header.headings != last.headings


def _is_new_header(sheet: Sheet, row: int, last: Header) -> bool:
    texts = list(texts_in(sheet, row).values())
    known = set(texts_in(sheet, last.anchor).values())
    tests = sum(bool(label(text).analytes) and len(text) < 50 for text in texts)
    if sum(text in known for text in texts) > max(1, len(texts) / 2):
        return True
    roles = sum(label(text).only("date", "site", "parameter", "value", "limit", "month") for text in texts)
    # A row of a long export that awaits its result names one test, perhaps twice.
    distinct = len({found.meaning for text in texts for found in label(text).analytes[:1]})
    return (distinct > 1 and tests >= len(texts) / 3) or (roles > 1 and roles + tests >= len(texts) / 2)


def _sides(header: Header) -> list[dict[int, Heading]]:
    """Tables that stand side by side each begin with their own column of dates."""
    columns = list(header.headings)
    starts = [n for n, own in header.headings.items() if purpose(own) == "date" or label(own.label).ends_with("date")]
    parts = [[n for n in columns if start <= n < end] for start, end in zip(starts, [*starts[1:], 10**9], strict=False)]
    tested = len(parts) > 1 and all(any(header.headings[n].analyte for n in part) for part in parts)
    if not tested or starts[0] != columns[0] or len({label(header.headings[n].label).tokens[-1] for n in starts}) > 1:
        return [header.headings] if columns else []
    if any(label(header.headings[n].label).analytes or label(header.headings[n].label).has("later") for n in starts):
        return [header.headings]
    return [{n: header.headings[n] for n in part} for part in parts]


def _table(
    sheet: Sheet,
    header: Header,
    lines: Ints,
    headings: dict[int, Heading],
    row_kinds: NDArray[np.int8],
    options: ReadOptions,
) -> RawTable | None:
    whole = len(headings) == len(header.headings)
    headings = dict(zip(headings, with_places(list(headings.values())), strict=True))
    headings = headings | (_headless(sheet, lines, headings) if whole else {})
    headings = dict(sorted(headings.items()))
    body = RowClassifier(sheet, lines, headings).row_kinds()
    questions = audit_rows(sheet, lines, body, options)
    row_kinds[lines] = np.where(row_kinds[lines] == RowKind.SAMPLE, RowKind.SAMPLE, body)
    samples = lines[body == RowKind.SAMPLE]
    if not len(samples):
        return None
    fields = [_field(sheet, samples, n, heading, n not in header.headings) for n, heading in headings.items()]
    if not any(field.name == "Date" for field in fields):
        dated = next((f for f in fields if f.headless and f.counts[DATE] > len(samples) / 2), None)
        fields = [replace(f, heading=Heading("Date", "Date")) if f is dated else f for f in fields]
    if sheet.turned:
        fields = _in_sections(fields) or fields
    titles = [[heading.name] for n, heading in headings.items() if sheet.turned and not sheet.codes[samples, n].any()]
    names = [heading.name for heading in header.headings.values()]
    table = RawTable(
        sheet, fields, samples, np.arange(len(samples)), titles, names, columns=list(headings), questions=questions
    )
    table.notices += _notices(table, list(headings) if whole else [])
    if not whole:
        _ungroup(table, header, min(headings))
    apply_captions(table, header.rows[0], lines, row_kinds)
    return table


def _in_sections(fields: list[RawColumn]) -> list[RawColumn]:
    """With tests down the side, a title looks like an empty column, and "Influent" holds for the tests under it."""
    kept = []
    stream = ""
    for field in fields:
        heading = field.heading
        if not field.codes.any() and not heading.analyte:
            stream = heading.name if heading.stream else ""
        elif stream and field.counts[DATE] == 0 and not heading.stream and not purpose(heading):
            kept.append(replace(field, heading=with_unit(describe([stream, heading.name]), heading.unit)))
        else:
            kept.append(field)
    return kept


def _headless(sheet: Sheet, lines: Ints, headings: dict[int, Heading]) -> dict[int, Heading]:
    """Columns with no header that belong to the table: those within it, and well-filled ones next to it."""
    counts = (sheet.codes[lines] != EMPTY).sum(0)
    first = min(headings)
    last = max(headings)
    while first > 0 and counts[first - 1] and sheet.columns[first] - sheet.columns[first - 1] == 1:
        first -= 1
    ragged = sheet.separator == ","  # Cells past a CSV's header have been pushed there.
    while not ragged and last + 1 < len(counts) and counts[last + 1] > counts[last] / 2:
        if sheet.columns[last + 1] - sheet.columns[last] > 1:
            break
        last += 1
    return {n: unnamed(sheet, n) for n in range(first, last + 1) if n not in headings and counts[n]}


def _field(sheet: Sheet, samples: Ints, column: int, heading: Heading, headless: bool) -> RawColumn:
    lines = samples.copy()
    for rows, columns in sheet.merged:
        # A merged result was measured once, but a merged date or site holds for every row beside it.
        if columns[0] == column and len(rows) > 1 and (sheet.kinds[rows[0], column] != NUMBER or purpose(heading)):
            covered = slice(*samples.searchsorted([rows.start, rows.stop]))
            lines[covered] = rows[0] if not heading.analyte else lines[covered]
    places = sheet.rows[lines], np.full(len(lines), sheet.columns[column], np.int32)
    cell_rows, cell_columns = places[::-1] if sheet.turned else places
    codes, numbers = sheet.codes[lines, column], sheet.numbers[lines, column]
    signs, unit_codes = np.zeros(len(lines), np.int8), np.zeros(len(lines), np.int32)
    return RawColumn(heading, sheet.pool, codes, numbers, cell_rows, cell_columns, signs, unit_codes, headless)


def _ungroup(table: RawTable, header: Header, first: int) -> None:
    """Each of the tables that stand side by side is a site, named by the cell above it."""
    sheet = table.sheet
    group = sheet.text(header.levels[0], first) if len(header.levels) > 1 else ""
    plain = read_header(sheet, header.levels[-1], floor=header.levels[-1]).headings
    if group and all(field.name.startswith(group) for field in table.fields):
        columns = sheet.columns.searchsorted(
            [(f.cell_rows if sheet.turned else f.cell_columns)[0] for f in table.fields]
        )
        table.fields = [replace(f, heading=plain.get(n, f.heading)) for f, n in zip(table.fields, columns, strict=True)]
        add_column(table, Role.SITE, np.full(len(table), sheet.pool[group], np.int32), SITE_FROM_TITLE)


def _notices(table: RawTable, columns: list[int]) -> list[Notice]:
    sheet = table.sheet
    notices = []
    text: str

    def tell(code: str, text: str, row: int, column: int, severity: Severity = Severity.WARNING) -> None:
        notices.append(Notice(code, text, severity, sheet.address(row, column), source=sheet.source.label))

    hidden_rows = table.lines[np.isin(sheet.rows[table.lines], sheet.hidden_rows)]
    if len(hidden_rows):
        text = sentences(_hidden(sheet.rows[hidden_rows], sheet.turned), tr("Delete any that should not count."))
        tell("hidden_rows", text, hidden_rows[0], 0)
    if hidden := [n for n in columns if sheet.columns[n] in sheet.hidden_columns]:
        tell(
            "hidden_columns", _hidden(sheet.columns[hidden], not sheet.turned), table.lines[0], hidden[0], Severity.INFO
        )
    if len(columns) in (0, len(sheet.columns)):
        return notices
    outside = np.setdiff1d(np.arange(len(sheet.columns)), columns)
    rows, places = np.nonzero(sheet.codes[np.ix_(table.lines, outside)])
    if len(rows):
        row = table.lines[rows[0]]
        column = outside[places[0]]
        text = trn(
            "Cell {cell} has no column header and was not read.",
            "{count} cells, starting at {cell}, have no column header and were not read.",
            len(rows),
            cell=sheet.address(row, column),
        )
        tell("outside_table", text, row, column, Severity.INFO)
    return notices


def _hidden(numbers: Ints, are_columns: bool) -> str:
    if are_columns:
        return trn(
            "Column {names} is hidden in Excel, but was still read.",
            "Columns {names} are hidden in Excel, but were still read.",
            len(numbers),
            names=listed([column_letters(int(number)) for number in numbers], _MOST_NAMED),
        )
    return trn(
        "Row {names} is hidden in Excel, but was still read.",
        "Rows {names} are hidden in Excel, but were still read.",
        len(numbers),
        names=listed([str(number) for number in numbers], _MOST_NAMED),
    )

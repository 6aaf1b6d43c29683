"""Tables with a column for each site, or for each date, turned into a row for each of their cells."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading, Role
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.units import known_unit
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import DATE, NUMBER, Sheet
from wqdesk.engine.workbook.layout.header import texts_in
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, RowKind
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.dates import month_of
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import roles_of

FEWEST_SITES = 2
_FEWEST_MONTHS = 3
_ROWS_SEARCHED = 300
_MOST_DISTINCT_TESTS = 0.7
"""As a share of the rows, where the tests come again for each site."""
_NO_SITES = ("value", "derived", "summary", "replicate", "limit", "manner", "fraction", "control")


def site_columns(table: RawTable, options: ReadOptions) -> list[RawColumn]:
    """Returns the columns that are sites: as the user says, or where only the sheet is named after a test."""
    is_named = bool(label(table.sheet.source.sheet).analytes)
    if options.shape != "sites" and (options.shape or not is_named):
        return []
    roles = roles_of(table, options)
    if options.shape:
        return roles.results
    if roles.holder(Role.SITE) or len(roles.results) < FEWEST_SITES:
        return []
    headings = [field.heading for field in roles.results]
    odd = sum(bool(own.analyte or own.stream or label(own.label).only(*_NO_SITES)) for own in headings)
    # Among many rivers' names, a few will look like words.
    return roles.results if odd <= len(headings) / 10 else []


def unpivot(table: RawTable, sites: list[RawColumn], row_kinds: NDArray[np.int8]) -> RawTable:
    """Returns the table with a sample for each filled cell of the sites' columns."""
    if not any(field.codes.any() for field in sites):
        return table
    source = table.sheet.source
    titles = [
        source.sheet,
        *(" ".join(cells) for cells in reversed(table.titles)),
        source.file.stem if source.file else "",
    ]
    test = next((title for title in titles if describe([title]).analyte), source.sheet or "Result")
    heading = describe([test], next((field.heading.unit for field in sites if field.heading.unit), None))
    pool = table.sheet.pool
    stacked, places = _stacked(table, sites, heading, row_kinds)
    names = np.array([pool[field.heading.label] for field in sites], np.int32)[places]
    site = replace(RawColumn.of("Site", pool, names), role=Role.SITE)
    stacked.fields[-1:] = [site, replace(stacked.fields[-1], role=Role.RESULT)]
    stacked.notices.append(
        Notice("columns_are_sites", tr("Each column is read as a site, and each sheet as one test."))
    )
    return replace(stacked, mapped=replace(table.mapped, shape="sites"))


def row_of_dates(sheet: Sheet, anchor: int | None) -> int | None:
    """Returns a header of dates or months, if the same tests come again under it for each site or year."""
    is_date = sheet.kinds[:_ROWS_SEARCHED] == DATE
    row = int(is_date.sum(1).argmax()) if is_date.sum(1).max(initial=0) > is_date.sum(0).max(initial=1) else anchor
    # A second row of dates would give the rows under it other dates.
    if row is None or not (dated := _dated_columns(sheet, row)) or (sheet.kinds[row + 1 :, dated] == DATE).sum() > 1:
        return None
    lines = row + 1 + np.flatnonzero((sheet.kinds[row + 1 : row + _ROWS_SEARCHED, dated] == NUMBER).any(1))
    stubs = {n: [sheet.text(line, n) for line in lines.tolist()] for n in texts_in(sheet, row) if n < dated[0]}
    named = {n: sum(bool(label(text).analytes) for text in cells) for n, cells in stubs.items()}
    tests = max(named, key=named.__getitem__, default=None)
    if tests is None or not named[tests] or len(set(stubs[tests])) > _MOST_DISTINCT_TESTS * len(lines):
        return None
    for column, cells in stubs.items():
        said = purpose(describe([sheet.text(row, column)]))
        # "Influent" before a test is a part of its header, once the sheet is turned.
        is_part_of_name = any(map(known_unit, cells)) or (column < tests and any(map(stream_of, cells)))
        is_telling = len(set(zip(cells, stubs[tests], strict=True))) > len(set(stubs[tests]))
        if is_telling and not is_part_of_name and (said in ("site", "place", "year") or all(cells)):
            return row
    return None


def _dated_columns(sheet: Sheet, row: int) -> list[int]:
    months = [column for column, text in texts_in(sheet, row).items() if month_of(text)]
    dates = np.flatnonzero(sheet.kinds[row] == DATE).tolist()
    return dates if len(dates) > 1 else months if len(months) >= _FEWEST_MONTHS else []


def stack_dates(table: RawTable, header_row: int, row_kinds: NDArray[np.int8]) -> RawTable:
    """Returns a table that has a column for each date as a long export, with a row for each result."""
    sheet = table.sheet
    dated = {int(sheet.columns[n]): int(sheet.codes[header_row, n]) for n in _dated_columns(sheet, header_row)}
    fields = [field for field in table.fields if field.cell_columns[0] in dated]
    if not any(field.codes.any() for field in fields):
        return table
    stacked, places = _stacked(table, fields, Heading("Result", "Result"), row_kinds)
    results = stacked.fields[-1]
    codes = np.array([dated[field.cell_columns[0]] for field in fields], np.int32)[places]
    name = "Date" if sheet.pool.kinds(codes)[0] == DATE else "Month"
    rows = np.full_like(results.cell_rows, sheet.rows[header_row])
    dates = replace(RawColumn.of(name, sheet.pool, codes), cell_rows=rows, cell_columns=results.cell_columns)
    stacked.fields.insert(-1, dates)
    # Its layout stays the same when it gains a date.
    return replace(stacked, layout=[field.name for field in stacked.fields])


def _stacked(
    table: RawTable, fields: list[RawColumn], heading: Heading, row_kinds: NDArray[np.int8]
) -> tuple[RawTable, Ints]:
    """Returns a table with a row for each filled cell of these columns, which come last, and each row's column."""
    rows, places = np.nonzero(np.column_stack([field.codes for field in fields]))
    row_kinds[np.setdiff1d(table.lines, table.lines[rows])] = RowKind.NOTE
    stating = [replace(f, unit_codes=np.full(len(table), f.pool[f.heading.unit or ""])) for f in fields]
    results = replace(RawColumn.stacked(heading, stating).take(places * len(table) + rows), headless=False)
    others = [field.take(rows) for field in table.fields if field not in fields]
    lines, periods, sample_of = table.lines[rows], table.periods[rows], np.arange(len(rows))
    return replace(table.copy(), fields=[*others, results], lines=lines, periods=periods, sample_of=sample_of), places

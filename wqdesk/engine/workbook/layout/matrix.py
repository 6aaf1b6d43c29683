"""A sheet for one test, with a column for each site, turned into a row for each sample."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading, Role
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, RowKind
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.roles import roles_of

FEWEST_SITES = 2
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
    source = table.sheet.source
    titles = [
        source.sheet,
        *(" ".join(cells) for cells in reversed(table.titles)),
        source.file.stem if source.file else "",
    ]
    test = next((title for title in titles if describe([title]).analyte), source.sheet or "Result")
    rows, places = np.nonzero(np.column_stack([field.codes for field in sites]))
    if not len(rows):
        return table
    row_kinds[np.setdiff1d(table.lines, table.lines[rows])] = RowKind.NOTE
    heading = describe([test], next((field.heading.unit for field in sites if field.heading.unit), None))
    pool = table.sheet.pool
    stating = [replace(field, unit_codes=np.full(len(table), pool[field.heading.unit or ""])) for field in sites]
    results = RawColumn.stacked(heading, stating).take(places * len(table) + rows)
    names = np.array([pool[field.heading.label] for field in sites], np.int32)[places]
    site = replace(RawColumn.of(Heading("Site", "Site"), pool, names), role=Role.SITE)
    others = [field.take(rows) for field in table.fields if field not in sites]
    notice = Notice("columns_are_sites", tr("Each column is read as a site, and each sheet as one test."))
    return replace(
        table,
        fields=[*others, site, replace(results, headless=False, role=Role.RESULT)],
        lines=table.lines[rows],
        periods=table.periods[rows],
        sample_of=np.arange(len(rows)),
        notices=[*table.notices, notice],
        mapped=replace(table.mapped, shape="sites"),
    )

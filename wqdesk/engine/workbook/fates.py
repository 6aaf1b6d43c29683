"""What became of each filled cell of a file: a result, a label, or left out for a stated reason."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import listed, tr, trc
from wqdesk.engine.workbook.assembling import Record
from wqdesk.engine.workbook.files.sheet import EMPTY, FAULT, GAP
from wqdesk.engine.workbook.layout.layout import Layout
from wqdesk.engine.workbook.layout.table import RawTable, RowKind

OUTSIDE = trc("why a cell is left out", "outside the table")
NOT_MEASURED = trc("why a cell is left out", "marked as not measured")
UNREAD = trc("why a cell is left out", "not a usable number")
ERROR = trc("why a cell is left out", "error value")
REPEATED = trc("why a cell is left out", "same result in another sheet")
_LABEL_ROWS = (RowKind.HEADER, RowKind.REPEATED_HEADER, RowKind.TITLE, RowKind.SITE_NAME)


@frozen
class CellFates:
    filled: int
    results: int
    labels: int
    """Headers, titles, dates, sites, IDs, units and remarks."""
    left_out: Mapping[str, int]
    """The count for each reason."""

    @property
    def text(self) -> str:
        reasons = [tr("{reason}: {count}", reason=reason, count=count) for reason, count in self.left_out.items()]
        if not reasons:
            return tr("Filled cells: {filled}. Results: {results}. Labels: {labels}.", **self._counts)
        return tr(
            "Filled cells: {filled}. Results: {results}. Labels: {labels}. Left out: {count} ({reasons}).",
            count=sum(self.left_out.values()),
            reasons=listed(reasons),
            **self._counts,
        )

    @property
    def _counts(self) -> dict[str, str]:
        return {name: f"{getattr(self, name):,}" for name in ("filled", "results", "labels")}


def count_fates(layouts: Sequence[Layout], tables: Sequence[RawTable], record: Record) -> CellFates:
    """Counts the cells of every sheet by their fate. `tables` are those that were read."""
    filled = results = labels = 0
    left_out = Counter[str]({REPEATED: record.repeats})
    for layout in layouts:
        sheet = layout.sheet
        is_open = sheet.codes != EMPTY
        filled += int(is_open.sum())
        own = [table for table in tables if table.sheet is sheet]
        for kind in (kind for kind in RowKind if kind is not RowKind.SAMPLE):
            count = int(is_open[layout.row_kinds == kind].sum())
            if own and kind in _LABEL_ROWS:
                labels += count
            else:
                left_out[(kind if own else RowKind.OTHER_TABLE).reason] += count
        is_open[layout.row_kinds != RowKind.SAMPLE] = False
        in_table = np.zeros_like(is_open)
        for table in own:
            in_table[np.ix_(table.lines, np.array(table.columns))] = True
        is_result, has_value = _result_cells(layout, record)
        lost = sheet.kinds[is_open & is_result & ~has_value]
        results += int((is_open & has_value).sum())
        labels += int((is_open & in_table & ~is_result).sum())
        left_out[OUTSIDE] += int((is_open & ~in_table).sum())
        left_out[NOT_MEASURED] += int((lost == GAP).sum())
        left_out[ERROR] += int((lost == FAULT).sum())
        left_out[UNREAD] += int(((lost != GAP) & (lost != FAULT)).sum())
    return CellFates(filled, results - record.repeats, labels, dict(+left_out))


def _result_cells(layout: Layout, record: Record) -> tuple[np.ndarray, np.ndarray]:
    """Returns which of a sheet's cells stand in a column of results, and which of those gave a result."""
    sheet, samples = layout.sheet, record.unmerged
    is_result, has_value = np.zeros((2, *sheet.codes.shape), bool)
    if sheet.source not in samples.sources:
        return is_result, has_value
    own = np.flatnonzero(samples.source_of == samples.sources.index(sheet.source))
    for column in (column.take(own) for column in samples.results):
        has_cell = column.cell_rows > 0
        down, across = column.cell_rows[has_cell], column.cell_columns[has_cell]
        down, across = (across, down) if sheet.turned else (down, across)
        places = sheet.rows.searchsorted(down), sheet.columns.searchsorted(across)
        is_result[places] = True
        has_value[places] = column.has_value[has_cell]
    return is_result, has_value

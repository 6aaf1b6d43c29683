"""Blocks of rows that repeat one header, each under a title that names its test."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import Sheet
from wqdesk.engine.workbook.layout.header import Header, texts_in
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.parsing.purposes import purpose

_MOST_BLOCKS = 200


def blocks_by_test(sheet: Sheet, headers: list[Header], row_kinds: NDArray[np.int8]) -> list[Header]:
    """Returns a header for each block, with its title in it. Empty unless only the titles tell the tests apart."""
    first = headers[0]
    rows = [first.anchor, *np.flatnonzero(row_kinds == RowKind.REPEATED_HEADER).tolist()]
    if len(headers) > 1 or first.rows != rows[:1] or not 1 < len(rows) <= _MOST_BLOCKS:
        return []
    if any(heading.analyte or label(heading.label).only("parameter") for heading in first.headings.values()):
        return []
    titles = [_title(sheet, row) for row in rows]
    if not all(titles) or len({tuple(word.meaning for word in label(title).analytes) for title in titles}) < 2:
        return []
    return [
        replace(
            first,
            anchor=row,
            levels=[row - 1, row],
            headings={column: _under(title, heading) for column, heading in first.headings.items()},
        )
        for row, title in zip(rows, titles, strict=True)
    ]


def _title(sheet: Sheet, header_row: int) -> str:
    is_alone = header_row > 0 and np.count_nonzero(sheet.codes[header_row - 1]) == 1
    title = "".join(texts_in(sheet, header_row - 1).values()) if is_alone else ""
    # A limit that is stated after the test's name does not make the block a table of limits.
    name, *rest = re.split("[,;，；]", title, maxsplit=1)
    states_limit = rest and label(rest[0]).has("limit") and any(map(str.isdigit, rest[0]))
    return name if states_limit and label(name).analytes else title


def _under(title: str, heading: Heading) -> Heading:
    if label(heading.label).only("value"):
        return describe([title], heading.unit)
    return heading if purpose(heading) else describe([heading.label, title], heading.unit)

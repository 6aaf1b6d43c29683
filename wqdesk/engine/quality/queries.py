"""A query: some cells that look wrong, the reason, and another reading of them. It changes nothing by itself."""

import hashlib
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.samples.columns import EXACT, SIGNS, Column, Role
from wqdesk.engine.samples.identity import sample_keys
from wqdesk.engine.samples.samples import Samples


class Change(StrEnum):
    """What a proposal would change. The journal stores these."""

    NOT_A_RESULT = "not_a_result"
    NOT_A_SAMPLE = "not_a_sample"
    """None of the row's results counts."""
    UNIT = "unit"
    VALUE = "value"
    DATE = "date"
    SITE = "site"


class Likeness(StrEnum):
    """Which other cells an answer can be extended to. The journal stores these."""

    NONE = ""
    SAME_ENTRY = "same_entry"
    """Every cell of the column that holds the same thing."""
    SAME_QUERY = "same_query"
    """Every cell of the column that the same check queries, with the same proposal."""


@frozen(eq=False)
class Proposal:
    change: Change
    text: str
    """What it would do, short enough for a button: "Use 220 mg/L"."""
    values: NDArray[Any] | None = None
    """The number, date or site for each of the query's rows. None where they would hold no result."""
    qualifier: int | None = None
    """The sign that the numbers would have. None keeps each cell's own."""
    factor: float = 1.0
    """How many times too high the numbers seem to be, for another unit or a slipped decimal point."""


@frozen(eq=False)
class Query:
    code: str
    column: str
    """The column's name: the date's or the site's column, for a query on a date, a site or a whole row."""
    rows: Ints
    """Indices into the Samples, the earliest sample first."""
    cells: tuple[str, ...]
    """Addresses such as F7. A row that no sheet holds has none."""
    text: str
    proposal: Proposal
    key: str = ""
    """The same after rows are inserted or the workbook is read again, and different once the first cell is changed."""
    topic: str = ""
    """Cells that are confirmed for one query are not queried again on the same topic."""
    likeness: Likeness = Likeness.NONE

    @classmethod
    def about(
        cls,
        samples: Samples,
        column: Column,
        rows: Ints,
        code: str,
        text: str,
        proposal: Proposal,
        *,
        topic: str = "",
        likeness: Likeness = Likeness.NONE,
    ) -> "Query":
        """Returns the query on these rows of a column."""
        first = int(rows[0])
        parts: list[object] = [code, column.name, sample_keys(samples, rows[:1]), entry(column, first)]
        if np.isnat(samples.dates[first]) or proposal.change is Change.NOT_A_SAMPLE:
            parts += [entry(each, first) for each in samples.results if not each.heading.is_slow]
        key = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        cells = tuple(filter(None, column.addresses(rows)))
        return cls(code, column.name, rows, cells, text, proposal, key, topic or code, likeness)

    def notice(self, samples: Samples) -> Notice:
        """Returns the query as a notice that points at its first cell."""
        source = samples.source_label(self.rows[0])
        return Notice(self.code, self.text, Severity.WARNING, next(iter(self.cells), None), self.column, source)


def entry(column: Column, row: int) -> str:
    """Returns what a cell holds, as text that is the same in every language. A blank is ""."""
    value = column.values[row]
    if column.role is Role.DATE:
        return "" if np.isnat(value) else str(value)
    if column.role is not Role.RESULT:
        return str(value)
    if column.unread is not None and column.unread[row]:
        return f"“{column.unread[row]}”"
    return SIGNS[int(column.qualifiers[row])] + ("" if np.isnan(value) else f"{value:.12g}")


def with_change(samples: Samples, name: str, rows: Ints, proposal: Proposal) -> Samples:
    """Returns the samples with a proposal applied to these rows of a column. Every row keeps its place."""
    whole_row = proposal.change is Change.NOT_A_SAMPLE

    def changed(column: Column) -> Column:
        values = column.values.copy()
        values[rows] = np.nan if proposal.values is None else proposal.values
        if column.role is not Role.RESULT:
            return replace(column, values=values)
        qualifiers = column.qualifiers.copy()
        if proposal.values is None or proposal.qualifier is not None:
            qualifiers[rows] = proposal.qualifier or EXACT
        unread = None if column.unread is None else column.unread.copy()
        if unread is not None:
            unread[rows] = ""
        return replace(column, values=values, qualifiers=qualifiers, unread=unread)

    def is_affected(column: Column) -> bool:
        return column.role is Role.RESULT if whole_row else column.name == name

    return replace(samples, columns=tuple(changed(each) if is_affected(each) else each for each in samples.columns))

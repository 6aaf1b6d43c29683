"""Which of a column's numbers a model keeps away from. This protects estimates, and changes no measured figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import sentences, trn
from wqdesk.engine.quality.queries import Change, Query
from wqdesk.engine.quality.review import number_queries, table_queries
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class Screening:
    """A column as typed, with its open queries. Every array has an entry for each sample."""

    column: Column
    queries: tuple[Query, ...]
    withheld: Bools
    """No query is on the cell itself, but it failed QC or its row repeats another, so no model learns from it."""

    @cached_property
    def queried(self) -> Bools:
        return self.proposed(*Change)

    def proposed(self, *changes: Change) -> Bools:
        """Returns the cells for which one of these changes is proposed."""
        rows = np.zeros(len(self.withheld), bool)
        for query in self.queries:
            rows[query.rows] |= query.proposal.change in changes
        return rows

    @property
    def doubted(self) -> Bools:
        """Returns the numbers that would say nothing of a model's accuracy: fillers, and those in another unit."""
        return self.proposed(Change.NOT_A_RESULT, Change.UNIT)

    @cached_property
    def factors(self) -> Floats:
        """Returns how many times too high each number seems to be: 1 unless another unit or value is proposed."""
        factors = np.ones(len(self.withheld))
        for query in self.queries:
            factors[query.rows] = query.proposal.factor
        return factors

    @cached_property
    def for_models(self) -> Column:
        """Returns the column that a model may learn from."""
        return self.column.cleared(self.queried | self.withheld)

    def for_estimates(self, unmeasured: Bools | bool = True) -> Column:
        """Returns an input's column. Where no result says otherwise, a number that seems too high may be a spill."""
        may_be_spill = unmeasured & (self.factors > 1) & (self.factors < UnitChange.certain_step)
        return self.column.cleared(self.queried & ~may_be_spill)

    def notices(self, samples: Samples, among: Bools | None = None) -> Iterator[Notice]:
        """Yields a warning for each kind of query that touches a sample `among` those given."""
        return query_notices(samples, [each for each in self.queries if among is None or among[each.rows].any()])


def screen(samples: Samples, column: Column, numbers: Sequence[Query] | None = None) -> Screening:
    """Returns the screening of one of the sheet's columns, which may have been converted to another unit.

    `numbers` replaces the queries on its numbers, where they have been checked against more than the sheet.
    """
    own = samples.column_named(column.name)
    if own is None or own.role is not Role.RESULT:
        return Screening(column, (), np.zeros(len(samples), bool))
    withheld = np.zeros(len(samples), bool) if own.failed_qc is None else own.failed_qc.copy()
    queries = list(number_queries(samples, own) if numbers is None else numbers)
    for query in table_queries(samples):
        if query.proposal.change is Change.NOT_A_SAMPLE:
            withheld[query.rows] = True
        elif query.column == column.name:
            queries.append(query)
    return Screening(column, tuple(queries), withheld)


def for_models(samples: Samples, column: Column) -> Column:
    """Returns one of the sheet's columns without the numbers that no model may learn from."""
    return screen(samples, column).for_models


def query_notices(samples: Samples, queries: Sequence[Query]) -> Iterator[Notice]:
    """Yields a warning for the last query of each code, with a count of the others."""
    for code in dict.fromkeys(query.code for query in queries):
        *others, last = (query for query in queries if query.code == code)
        notice = last.notice(samples)
        more = trn("This column has {count} similar query.", "This column has {count} similar queries.", len(others))
        yield replace(notice, text=sentences(notice.text, more)) if others else notice

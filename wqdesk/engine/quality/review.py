"""Runs every check on the record, and gives the record as it would be if the proposals were right."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.quality.cells import OutsideEvidence, SheetsDisagree, UnreadableCell
from wqdesk.engine.quality.fillers import Filler
from wqdesk.engine.quality.queries import Query, with_change
from wqdesk.engine.quality.repeats import CopiedDown, StuckValue
from wqdesk.engine.quality.rows import MisspelledSite, RepeatedRow, UndatedRow, WrongDate
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.typing_errors import TypingError
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import label

# In this order. Each is shown only the numbers that those before it left alone, so no number has two queries.
NUMBER_CHECKS = (Filler(), CopiedDown(), UnitChange(), StuckValue(), TypingError())
TABLE_CHECKS = (
    UnreadableCell(),
    OutsideEvidence(),
    SheetsDisagree(),
    WrongDate(),
    UndatedRow(),
    MisspelledSite(),
    RepeatedRow(),
)


@frozen(eq=False)
class Review:
    typed: Samples
    queries: tuple[Query, ...]
    """The open ones."""

    @cached_property
    def proposed(self) -> Samples:
        """Returns the same rows with every proposal applied. It is `typed` itself if there is no query."""
        return self.with_proposals(self.queries)

    def with_proposals(self, queries: Iterable[Query]) -> Samples:
        """Returns the same rows with the proposals of these queries applied."""
        samples = self.typed
        # A row that is no sample stays empty, whatever else is proposed for its cells.
        for query in sorted(queries, key=lambda query: query.proposal.values is None):
            samples = with_change(samples, query.column, query.rows, query.proposal)
        return samples

    def bearing_on(self, column_names: Collection[str]) -> list[Query]:
        """Returns the open queries on these columns, and those on a date or a site, which bear on every column."""
        labels = {column.name for column in self.typed.columns if column.role in (Role.DATE, Role.SITE)}
        return [query for query in self.queries if query.column in column_names or query.column in labels]

    def queried(self, columns: Sequence[Column]) -> Bools:
        """Returns which samples have a result in these columns whose value, date or site is under an open query."""
        queried = np.zeros(len(self.typed), bool)
        for column in columns:
            for query in self.bearing_on([column.name]):
                queried[query.rows] |= column.has_value[query.rows]
        return queried


def review(samples: Samples) -> Review:
    """Returns the open queries on the samples. The checks run once for each Samples object."""
    numbers = (
        query for column in samples.results if is_lab_test(column.heading) for query in number_queries(samples, column)
    )
    return Review(samples, (*numbers, *table_queries(samples)))


def is_lab_test(heading: Heading) -> bool:
    """Returns whether a column is worth a person's time. Power, weather and the like jump for good reason."""
    if not heading.analyte and label(heading.label).has("derived"):
        return False
    return bool(heading.analyte) or heading.is_slow or (heading.unit or "").endswith(("/L", "mL"))


def table_queries(samples: Samples) -> tuple[Query, ...]:
    """Returns the open queries that are not about a column's numbers."""
    return samples.derived("queries", lambda: tuple(each for check in TABLE_CHECKS for each in check.queries(samples)))


def number_queries(samples: Samples, column: Column) -> tuple[Query, ...]:
    """Returns the open queries on the numbers of one of the sheet's own columns."""
    return samples.derived(("queries", column.name), lambda: check_numbers(Series.of(samples, column)))


def check_numbers(series: Series) -> tuple[Query, ...]:
    """Returns the queries that the checks of numbers raise on a series."""
    if series.heading.facts.erratic:
        return ()
    queries: list[Query] = []
    for check in NUMBER_CHECKS:
        if found := list(check.queries(series)):
            series = series.take(~np.isin(series.rows, np.concatenate([query.rows for query in found])))
            queries += found
    return tuple(queries)

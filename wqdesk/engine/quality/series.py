"""One column's numbers in date order, as the checks of numbers see them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount
from wqdesk.engine.quality.queries import Likeness, Proposal, Query
from wqdesk.engine.quality.wording import sample_name
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.samples import Samples

NUMBER = "number"
"""The topic of every check of numbers: a result that is confirmed for one of them is confirmed for all."""
MOST_OTHER_TESTS = 12


@frozen(eq=False)
class Series:
    """Each array has an entry for each plain number of the column. A result such as "<2" is never in doubt."""

    samples: Samples
    column: Column
    rows: Ints
    values: Floats
    confirmed: Bools
    """A person has said that it is right."""
    trusted: Bools
    """It comes from a model's training samples, so it sets the scale."""
    _others: Callable[[], Floats]

    @classmethod
    def of(cls, samples: Samples, column: Column, trusted_rows: int = 0) -> "Series":
        """Returns a column's series. The table's first `trusted_rows` stay first, whatever their dates."""

        def by_date() -> Ints:
            later = np.argsort(samples.dates[trusted_rows:], kind="stable") + trusted_rows
            return np.append(np.arange(trusted_rows), later)

        @cache
        def others() -> Floats:
            tests = [each for each in samples.results if each.name != column.name and each.heading.analyte]
            tests.sort(key=lambda each: (each.heading.stream != column.heading.stream, each.name))
            return np.array([each.values for each in tests[:MOST_OTHER_TESTS]]).reshape(-1, len(samples)).T

        order = samples.derived(("date order", trusted_rows), by_date)
        rows = order[~np.isnan(column.exact_values)[order]]
        confirmed = samples.confirmed(column.name, NUMBER)[rows]
        return cls(samples, column, rows, column.values[rows], confirmed, rows < trusted_rows, others)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def heading(self) -> Heading:
        return self.column.heading

    @property
    def days(self) -> Floats:
        return self.samples.days[self.rows]

    @property
    def sites(self) -> Codes:
        return self.samples.site_codes[self.rows]

    @property
    def other_tests(self) -> Floats:
        """Returns a column for each other test of the same samples, those of the same stream first."""
        return self._others()[self.rows]

    @property
    def is_open(self) -> Bools:
        """Returns which numbers may be queried."""
        return ~(self.confirmed | self.trusted)

    def take(self, places: Ints | Bools) -> "Series":
        """Returns the series of only these numbers."""
        arrays = ("rows", "values", "confirmed", "trusted")
        return replace(self, **{name: getattr(self, name)[places] for name in arrays})

    def amount(self, value: float, digits: int = 9) -> str:
        """Returns a number with the column's unit."""
        return format_amount(float(value), self.heading.unit, digits)

    def sample(self, place: int) -> str:
        """Returns the name of the sample that a number belongs to."""
        return sample_name(self.samples, int(self.rows[place]))

    def query(self, code: str, places: Ints, text: str, proposal: Proposal, like: Likeness = Likeness.NONE) -> Query:
        """Returns the query on these numbers."""
        rows = self.rows[places]
        return Query.about(self.samples, self.column, rows, code, text, proposal, topic=NUMBER, likeness=like)

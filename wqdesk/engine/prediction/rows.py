"""Tables of samples that no sheet holds: typed in, kept in the logbook, or with their results hidden."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Dates, Floats, Ints, Texts, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.quality.rows import DATE
from wqdesk.engine.quality.series import NUMBER
from wqdesk.engine.samples.columns import EXACT, Column, Heading, Role
from wqdesk.engine.samples.samples import Mark, MarkKind, Samples, Source

USED = 1
UNUSED = -1


@frozen(eq=False)
class Rows:
    """Samples as a model sees them. `values` and `qualifiers` have a line a sample: the result, then each input."""

    dates: Dates
    sites: Texts
    values: Floats
    qualifiers: NDArray[np.int8]
    decisions: NDArray[np.int8] | None = None
    """Shaped like `values`: USED or UNUSED where that is settled, and 0 where the checks are still to decide."""

    @classmethod
    def of(cls, estimates: Estimates, rows: Ints) -> "Rows":
        """Returns these rows of the estimated sheet, with what people and QC have settled about their numbers."""
        samples = estimates.samples
        columns = [estimates.measured, *estimates.inputs]
        values = [column.values[rows] if column else np.full(len(rows), np.nan) for column in columns]
        signs = [column.qualifiers[rows] if column else np.zeros(len(rows), np.int8) for column in columns]
        confirmed = [samples.confirmed(column.name if column else "", NUMBER)[rows] for column in columns]
        decisions = np.where(np.column_stack(confirmed), USED, 0).astype(np.int8)
        if estimates.results:
            decisions[estimates.results.withheld[rows], 0] = UNUSED
        dates = samples.likely_dates[rows]
        return cls(dates, samples.sites[rows], np.column_stack(values), np.column_stack(signs), decisions)

    @classmethod
    def as_used(cls, estimates: Estimates, rows: Ints) -> "Rows":
        """Returns these rows with every number settled as the model took it, so that no check runs on them again."""
        unused = np.column_stack([np.isnan(estimates.usable), estimates.missing_inputs])[rows]
        return replace(cls.of(estimates, rows), decisions=np.where(unused, UNUSED, USED).astype(np.int8))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """Returns the parts one after another."""
        arrays = ((part.dates, part.sites, part.values, part.qualifiers, part.settled) for part in parts)
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    @property
    def settled(self) -> NDArray[np.int8]:
        return np.zeros(self.values.shape, np.int8) if self.decisions is None else self.decisions

    def take(self, rows: Ints) -> "Rows":
        """Returns some of the rows."""
        return Rows(self.dates[rows], self.sites[rows], self.values[rows], self.qualifiers[rows], self.settled[rows])

    def samples(self, model: Model) -> Samples:
        """Returns the rows as a sheet with the model's headings."""
        nowhere = np.zeros(len(self.dates), np.int32)
        columns = [
            Column.without_cells(Heading("Date", "Date"), Role.DATE, self.dates),
            Column.without_cells(Heading("Site", "Site"), Role.SITE, self.sites),
        ]
        # These rows are no longer in their sheet's order, which the checks of dates go by.
        marks = [Mark(MarkKind.CONFIRMED, DATE, "Date", np.arange(len(nowhere)))]
        variables = (model.schema.target, *model.schema.inputs)
        for variable, values, signs, settled in zip(
            variables, self.values.T, self.qualifiers.T, self.settled.T, strict=True
        ):
            column = Column.without_cells(variable.heading, Role.RESULT, values.copy(), signs.astype(np.int8))
            columns.append(column.cleared(settled == UNUSED))
            marks.append(Mark(MarkKind.CONFIRMED, NUMBER, variable.heading.name, np.flatnonzero(settled == USED)))
        return Samples(tuple(columns), nowhere, (Source(None),), nowhere, marks=tuple(marks))


def without_results(samples: Samples, target: str, rows: Ints) -> Samples:
    """Returns the samples with the target left blank in these rows."""
    return samples.with_column(samples.result_named(target).cleared(np.isin(np.arange(len(samples)), rows)))


def with_typed_sample(
    model: Model, sheet: Estimates | None, values: Sequence[tuple[float, int]], date: np.datetime64, site: str
) -> Samples:
    """Returns the sheet's samples, and last the typed one. `values` has a number and a qualifier for each input."""
    numbers, qualifiers = zip((np.nan, EXACT), *values, strict=True)
    typed = Rows(
        dates=np.array([date], "M8[s]"),
        sites=texts([site]),
        values=np.array([numbers]),
        qualifiers=np.array([qualifiers], np.int8),
    )
    earlier = [Rows.of(sheet, np.flatnonzero(sheet.samples.is_filled))] if sheet else []
    return Rows.joined([*earlier, typed]).samples(model)

"""Tables of samples that no sheet holds: typed in, kept in the logbook, or with their results hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Dates, Floats, Ints, Texts
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import EXACT, Column, Heading, Role
from wqdesk.engine.samples.samples import Samples, Source


@dataclass(frozen=True, eq=False)
class Rows:
    """Samples as a model sees them. `values` and `qualifiers` have a line a sample: the result, then each input."""

    dates: Dates
    sites: Texts
    values: Floats
    qualifiers: NDArray[np.int8]

    @classmethod
    def of(cls, estimates: Estimates, rows: Ints) -> "Rows":
        """Returns these rows of the estimated sheet."""
        columns = [estimates.measured, *estimates.inputs]
        values = [column.values[rows] if column else np.full(len(rows), np.nan) for column in columns]
        signs = [column.qualifiers[rows] if column else np.zeros(len(rows), np.int8) for column in columns]
        samples = estimates.samples
        return cls(samples.dates[rows], samples.sites[rows], np.column_stack(values), np.column_stack(signs))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """Returns the parts one after another."""
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})

    def samples(self, model: Model) -> Samples:
        """Returns the rows as a sheet with the model's headings."""
        nowhere = np.zeros(len(self.dates), np.int32)
        exact = nowhere.astype(np.int8)
        variables = (model.schema.target, *model.schema.inputs)
        columns = (
            Column(Heading("Date", "Date"), Role.DATE, self.dates, exact, nowhere, nowhere),
            Column(Heading("Site", "Site"), Role.SITE, self.sites, exact, nowhere, nowhere),
            *(
                Column(variable.heading, Role.RESULT, values, signs, nowhere, nowhere)
                for variable, values, signs in zip(variables, self.values.T, self.qualifiers.T, strict=True)
            ),
        )
        return Samples(columns, nowhere, (Source(None),), nowhere)


def without_results(samples: Samples, target: str, rows: Ints) -> Samples:
    """Returns the samples with the target left blank in these rows."""

    def blanked(column: Column) -> Column:
        values = column.values.copy()
        values[rows] = np.nan
        qualifiers = column.qualifiers.copy()
        qualifiers[rows] = EXACT
        return replace(column, values=values, qualifiers=qualifiers)

    return replace(samples, columns=tuple(blanked(each) if each.name == target else each for each in samples.columns))

"""How a column's results become the numbers that a learner sees, and back."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.samples.columns import BELOW, Column, Heading


@frozen
class Scale:
    logarithmic: bool = False
    offset: float = 0.0
    """Added before the logarithm, so that a zero has one."""
    floor: float = 1.0
    """Nothing smaller reaches the logarithm."""

    def forward(self, values: Floats) -> Floats:
        return np.log(np.maximum(values + self.offset, self.floor)) if self.logarithmic else values

    def back(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 200)) - self.offset if self.logarithmic else values

    def check(self) -> None:
        require_finite(self.offset, self.floor)
        require(self.floor > 0)


def forward_all(scales: Sequence[Scale], table: Floats) -> Floats:
    """Returns each column of the table on its scale."""
    return np.column_stack([scale.forward(column) for scale, column in zip(scales, table.T, strict=True)])


def back_all(scales: Sequence[Scale], table: Floats) -> Floats:
    """Returns each scaled column in its own unit."""
    return np.column_stack([scale.back(column) for scale, column in zip(scales, table.T, strict=True)])


@frozen
class Variable:
    """A column that a model uses, and its rule for non-detects."""

    heading: Heading
    nondetect_factor: float
    default_detection_limit: float
    """Stands for the limit of a bare ND."""

    @classmethod
    def of(cls, column: Column, nondetect_factor: float = 0.5) -> "Variable":
        """Returns the column's variable. A bare ND takes the lowest limit stated, or else the lowest result."""
        positive = column.values > 0
        stated = positive & (column.qualifiers == BELOW)
        known = column.values[stated if stated.any() else positive]
        return cls(column.heading, nondetect_factor, float(known.min()) if len(known) else 0.0)

    def numbers(self, column: Column) -> Floats:
        return self.with_stand_ins(column.values, column.qualifiers)

    def with_stand_ins(self, values: Floats, qualifiers: Ints) -> Floats:
        """Returns the values with a stand-in for each non-detect. Results above the range keep their bound."""
        limits = np.where(np.isnan(values), self.default_detection_limit, values)
        return np.where(qualifiers == BELOW, limits * self.nondetect_factor, values)

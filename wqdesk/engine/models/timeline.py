"""Samples in date order, as a model's memory sees them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Dates, Floats

Codes = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Timeline:
    days: Floats
    """Ascending. A sample with no date has a made-up day that only fixes its place in the order."""
    dated: Bools
    sites: Codes
    """The model's own sites come first, from 0."""
    x: Floats
    """Scaled inputs, with no gaps."""
    y: Floats
    """Scaled results, NaN where there is none."""
    delay: float

    def __len__(self) -> int:
        return len(self.days)

    def with_inputs(self, kept: Bools) -> "Timeline":
        return self if kept.all() else replace(self, x=np.ascontiguousarray(self.x[:, kept]))


def days_of(dates: Dates) -> Floats:
    """Days since 1970, NaN where there is no date."""
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def dates_of(days: Floats) -> Dates:
    return np.datetime64(0, "s") + np.round(days * 86_400) * np.timedelta64(1, "s")

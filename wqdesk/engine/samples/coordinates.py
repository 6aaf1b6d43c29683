"""Where each sample was taken, from the columns of coordinates that a sheet may have."""

import math
import re

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import label

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_WEST_OR_SOUTH = re.compile(r"^\s*[-−SWO]|[SWO]\s*$")


@frozen(eq=False)
class Positions:
    east: Floats
    """One for each sample, NaN where there is none."""
    north: Floats
    in_degrees: bool
    """False for the eastings and northings of a national grid."""


def positions(samples: Samples) -> Positions | None:
    """Returns the samples' coordinates, or None if the sheet lacks either column."""
    east = _axis(samples, "east", "x")
    north = _axis(samples, "north", "y")
    if east is None or north is None:
        return None
    in_degrees = np.nanmedian(np.abs(east)) <= 180 and np.nanmedian(np.abs(north)) <= 90
    if in_degrees:
        is_possible = (np.abs(east) <= 180) & (np.abs(north) <= 90)
        east = np.where(is_possible, east, np.nan)
        north = np.where(is_possible, north, np.nan)
    return Positions(east, north, bool(in_degrees))


def _axis(samples: Samples, direction: str, letter: str) -> Floats | None:
    for column in samples.columns:
        words = label(column.heading.label)
        is_lettered = words.has("coordinate") and letter in words.tokens
        if column.role in (Role.NOTE, Role.RESULT) and (words.has(f"{direction}ward") or is_lettered):
            values = _numbers(column)
            if not np.isnan(values).all():
                return values
    return None


def _numbers(column: Column) -> Floats:
    if column.role is Role.RESULT:
        return column.values
    parsed = {text: _degrees(text) for text in set(column.values)}
    return np.fromiter(map(parsed.__getitem__, column.values), float, len(column.values))


def _degrees(text: str) -> float:
    """Returns the number for a plain coordinate, or for degrees, minutes and seconds such as 126°36'36.5"."""
    parts = [float(part.replace(",", ".")) for part in _NUMBER.findall(text)]
    if not 0 < len(parts) <= 3 or any(part > 60 for part in parts[1:]):
        return math.nan
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if _WEST_OR_SOUTH.search(text) else size

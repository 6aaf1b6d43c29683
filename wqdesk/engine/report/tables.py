"""A table as the window shows it and the report writes it."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.text import format_date, format_number, format_share

AS_TYPED = 9


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    """The header, with its unit."""
    values: NDArray[Any]
    """Floats (NaN is blank), integers, datetime64 (NaT is blank) or str objects."""
    digits: int = 3
    """Significant digits to show. Whole numbers are never cut."""
    help: str = ""
    """What the column means, in plain words."""
    signs: NDArray[np.int8] | None = None
    """-1 or 1 where a result is below the detection limit or above the range."""
    tones: NDArray[np.integer] | None = None
    percent: bool = False
    """The values are shares, shown as percentages."""
    sort_keys: NDArray[Any] | None = None
    """What to sort by, where the texts would sort wrongly."""
    is_rounded: bool = False
    """The values are rounded already, and one that has more than `digits` keeps them."""
    align: Literal["", "left", "center", "right"] = ""
    """Unless it is given, numbers go to the right and all else to the left."""
    is_figure: bool = False
    """The texts are figures as reported, such as "7.0" or "<2". Excel gets the plain ones as numbers."""
    group: str = ""
    """In a report, a header that spans this field and its neighbors in the same group."""
    excel_only: bool = False
    """Its texts are too long for paper, so a PDF leaves it out of a table that has a sheet to itself."""

    @property
    def alignment(self) -> str:
        return self.align or ("right" if self.is_figure or self.values.dtype.kind in "fiu" else "left")

    def text(self, row: int) -> str:
        """Returns one cell as it is shown, with any < or > sign."""
        value = self.values[row]
        if self.values.dtype.kind == "M":
            return format_date(value)
        if self.values.dtype.kind != "f":
            return str(value)
        sign = 0 if self.signs is None else int(self.signs[row])
        if math.isnan(value):
            return ("", "over range", "ND")[sign]
        return format_share(value) if self.percent else ("", ">", "<")[sign] + self.number_text(value)

    def number_text(self, value: float) -> str:
        """Returns one of its numbers as it is shown."""
        text = format_number(value, self.digits)
        return format_number(value, AS_TYPED) if self.is_rounded and float(text) != value else text


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    fields: tuple[Field, ...]
    note: str = ""

    @property
    def groups(self) -> list[tuple[str, range]]:
        """Returns each run of fields under one spanning header, named or not. Empty if no field is in a group."""
        runs = itertools.groupby(range(len(self.fields)), lambda place: self.fields[place].group)
        spans = [(name, list(places)) for name, places in runs]
        return [(name, range(at[0], at[-1] + 1)) for name, at in spans] if any(name for name, _ in spans) else []

    def __len__(self) -> int:
        return len(self.fields[0].values) if self.fields else 0

"""A table as the window shows it and the report writes it."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_date, format_number, format_share, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.samples.columns import ABOVE, BELOW, SIGNS

AS_TYPED = 9
"""So many significant digits show a number as it was typed."""
Cell = str | tuple[str, Tone]


def qualified_text(number: str, sign: int) -> str:
    """Returns a number with its < or > sign. A sign with no number reads "ND" or "over range"."""
    if number:
        return SIGNS[sign] + number
    return tr("over range") if sign == ABOVE else "ND" if sign == BELOW else ""


def result_text(value: float, sign: int, digits: int = AS_TYPED) -> str:
    """Returns a result as it was typed, with no unit. A blank gives ""."""
    return qualified_text("" if math.isnan(value) else format_number(value, digits), sign)


@frozen(eq=False)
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
            return qualified_text("", sign)
        return format_share(value) if self.percent else qualified_text(self.number_text(value), sign)

    def number_text(self, value: float) -> str:
        """Returns one of its numbers as it is shown."""
        text = format_number(value, self.digits)
        return format_number(value, AS_TYPED) if self.is_rounded and float(text) != value else text


@frozen(eq=False)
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


def filled(fields: Iterable[Field]) -> tuple[Field, ...]:
    """Returns the fields without the columns of texts or floats that are blank in every row."""

    def is_filled(field: Field) -> bool:
        if field.values.dtype.kind == "f":
            return not np.isnan(field.values).all() or (field.signs is not None and bool(field.signs.any()))
        return field.values.dtype.kind != "O" or any(field.values)

    return tuple(filter(is_filled, fields))


def field_of_cells(name: str, cells: Sequence[Cell]) -> Field:
    """Returns a column of texts, each of which may come with a tone."""
    tones = np.array([Tone.PLAIN if isinstance(cell, str) else cell[1] for cell in cells], int)
    words = texts([cell if isinstance(cell, str) else cell[0] for cell in cells])
    return Field(name, words, tones=tones if tones.any() else None)


def table_of_rows(title: str, names: Sequence[str], rows: Sequence[Sequence[Cell]], note: str = "") -> Table:
    """Returns a table of texts, given row by row, without its blank columns."""
    fields = map(field_of_cells, names, zip(*rows, strict=True))
    return Table(title, filled(fields), note)

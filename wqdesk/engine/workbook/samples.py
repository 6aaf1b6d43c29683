"""The table of samples that every later stage works on."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Dates, Ints, Texts
from wqdesk.engine.core.notice import Notice

BELOW, EXACT, ABOVE = -1, 0, 1
SIGNS = {BELOW: "<", EXACT: "", ABOVE: ">"}


class Role(StrEnum):
    DATE = "date"
    SITE = "site"
    ID = "id"
    RESULT = "result"
    NOTE = "note"


@dataclass(frozen=True)
class Heading:
    """What a column holds. A model keeps these to find its columns in later sheets."""

    name: str
    """The header as written, levels joined. Unique in its table."""
    label: str
    """The name without its unit."""
    analyte: str | None = None
    unit: str | None = None
    stream: str | None = None
    """Influent or effluent, where the header says."""
    ready_days: float = 0.0
    """Days from sampling to the result: 5 for BOD5 and for anything named after it, 0 for a same-day test."""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True, eq=False)
class Column:
    heading: Heading
    role: Role
    values: NDArray[Any]
    """Results are float64 with NaN for a gap, dates are datetime64[s] with NaT, the rest are str with ""."""
    qualifiers: NDArray[np.int8]
    """BELOW, EXACT or ABOVE. `<0.05` is 0.05 and BELOW; a bare `ND` is NaN and BELOW."""
    cell_rows: Ints
    """Each value's row in its sheet, from 1; 0 where it has no cell."""
    cell_columns: Ints
    """Each value's column in its sheet, from 1."""
    sheets: Texts | None = None
    """Each value's sheet, where that is not its sample's."""

    @property
    def name(self) -> str:
        return self.heading.name

    def address(self, sample: int) -> str | None:
        """Such as F7, or COD!F7 for a cell in another sheet than its sample."""
        row, sheet = int(self.cell_rows[sample]), "" if self.sheets is None else self.sheets[sample]
        return f"{sheet}!" * bool(sheet) + cell_address(row, int(self.cell_columns[sample])) if row else None

    def take(self, samples: Ints) -> "Column":
        arrays = (f.name for f in fields(self) if isinstance(getattr(self, f.name), np.ndarray))
        return replace(self, **{name: getattr(self, name)[samples] for name in arrays})


@dataclass(frozen=True)
class Source:
    file: Path | None
    """None for values typed or pasted into the window."""
    sheet: str = ""

    @property
    def label(self) -> str:
        return " › ".join(filter(None, (self.file.name if self.file else "", self.sheet)))


@dataclass(frozen=True)
class Answer:
    value: str
    text: str


@dataclass(frozen=True)
class Question:
    """Something the file leaves open. Until it is answered, the values it concerns are gaps."""

    choice: str
    """The field of Choices that settles it."""
    columns: tuple[str, ...]
    notice: Notice
    """Names a cell, its value and the command-line option that settles it."""
    text: str
    """The question as the window asks it."""
    answers: tuple[Answer, ...]


@dataclass(frozen=True, eq=False)
class Samples:
    """At most one column each has the role DATE, SITE or ID."""

    columns: tuple[Column, ...]
    rows: Ints
    """Each sample's row in its sheet, from 1: its first row in a long export, its column in a transposed sheet."""
    sources: tuple[Source, ...]
    source_of: Ints
    """Each sample's index into `sources`."""
    notices: tuple[Notice, ...] = ()
    questions: tuple[Question, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def results(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role is Role.RESULT)

    def with_role(self, role: Role) -> Column | None:
        return next((column for column in self.columns if column.role is role), None)

    @cached_property
    def dates(self) -> Dates:
        column = self.with_role(Role.DATE)
        return column.values if column else np.full(len(self), np.datetime64("NaT"), "datetime64[s]")

    @cached_property
    def sites(self) -> Texts:
        return self._texts(Role.SITE)

    @cached_property
    def ids(self) -> Texts:
        return self._texts(Role.ID)

    def _texts(self, role: Role) -> Texts:
        column = self.with_role(role)
        return column.values if column else np.full(len(self), "", object)

    def describe(self, sample: int) -> str:
        """The sample as a technician would name it."""
        date = self.dates[sample]
        day = "" if np.isnat(date) else str(date.astype("datetime64[D]"))
        return ", ".join(
            filter(
                None, (self.ids[sample], self.sites[sample], day, f"row {self.rows[sample]}" * bool(self.rows[sample]))
            )
        )

    def take(self, samples: Ints) -> "Samples":
        return replace(
            self,
            columns=tuple(column.take(samples) for column in self.columns),
            rows=self.rows[samples],
            source_of=self.source_of[samples],
        )


def column_letters(column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters


def cell_address(row: int, column: int) -> str:
    """Excel's name for a cell, given its row and column from 1."""
    return f"{column_letters(column)}{row}"


def cell_place(address: str) -> tuple[int, int]:
    """The row and column, from 1, of a cell such as F7."""
    address = address.rpartition("!")[2]
    letters = address.rstrip("0123456789")
    column = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
    return int(address[len(letters) :]), column

"""A column of the samples table: its heading, its role, its values and their cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import field, fields, replace
from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Floats, Ints, Texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import in_english, tr, with_unit
from wqdesk.engine.samples.vocabulary import UNKNOWN_TEST, Analyte, analytes, label

BELOW = -1
EXACT = 0
ABOVE = 1
SIGNS = {BELOW: "<", EXACT: "", ABOVE: ">"}
USUAL_POINTS = {"influent": "Influent", "effluent": "Effluent"}
"""The stored name of the main sampling point of each stream."""
_TRACE_UNITS = ("µg/L", "ng/L")
_METAL_SYMBOL = re.compile(r"(?i)((total|dissolved|[td])[-_ ])?(ag|al|as|ba|cd|cr|cu|fe|hg|mn|ni|pb|sb|se)(?![a-z])")


class Role(StrEnum):
    DATE = "date"
    SITE = "site"
    ID = "id"
    RESULT = "result"
    NOTE = "note"


@frozen
class Heading:
    """What a column holds. A model keeps these to find its columns in later sheets."""

    name: str
    """The header as written, levels joined. Unique in its table."""
    label: str
    """The name without its unit. Under a setup, it is the column's point and test, whatever the header says."""
    analyte: str | None = None
    unit: str | None = None
    stream: str | None = None
    """Influent or effluent, where the header says."""
    ready_days: float = 0.0
    """Days from sampling to the result: 5 for BOD5 and for anything named after it, 0 for a same-day test."""
    short_label: str = ""
    """Its point and test, with "Influent" and "Effluent" in English. Empty where the label will do."""
    point: str = ""
    """The name of its sampling point, where a setup declares one. `stream` is then that point's."""

    @property
    def title(self) -> str:
        """Returns its name and unit, for a table or a list. A name from the setup is in the user's language."""
        return with_unit(self.short_name if self.short_label == self.label else self.label, self.unit)

    @property
    def stored_title(self) -> str:
        """Returns its label and unit, which are the same in every language."""
        return with_unit(self.label, self.unit)

    @property
    def short_name(self) -> str:
        """Returns what messages call it, such as "Effluent BOD5"."""
        if len(self.point) == 1:
            return self.name  # "DBO-P" says more than "P BOD5".
        short = self.short_label or self.label
        point, _, test = short.partition(" ")
        if test and point == USUAL_POINTS["influent"]:
            return tr("Influent {test}", test=self._in_own_language(test))
        if test and point == USUAL_POINTS["effluent"]:
            return tr("Effluent {test}", test=self._in_own_language(test))
        return self._in_own_language(short)

    def _in_own_language(self, test_name: str) -> str:
        return self.test.title if self.test and test_name == in_english(self.test.title) else test_name

    def is_same_column(self, other: "Heading") -> bool:
        """Returns whether two headings stand for one column: they have the same label, or the same header."""
        return self.label.casefold() == other.label.casefold() or self.name == other.name

    @property
    def test(self) -> Analyte | None:
        """Returns what is known of its test, or None for an unknown one."""
        return analytes().get(self.analyte or "")

    @property
    def facts(self) -> Analyte:
        """Returns `test`, or for an unknown test one of which no fact holds."""
        return self.test or UNKNOWN_TEST

    @property
    def lower_is_worse(self) -> bool:
        """Returns whether pollution lowers it, as it does dissolved oxygen."""
        return self.facts.lower_is_worse

    @property
    def signed(self) -> bool:
        """Returns whether results below zero are ordinary, as for a temperature."""
        return self.facts.signed

    @property
    def is_bod(self) -> bool:
        """Returns whether it is a BOD of any kind: BOD5, CBOD5, BOD7 and so on."""
        return self.facts.is_bod

    @property
    def is_slow(self) -> bool:
        """Returns whether its result is not ready on the day: an incubation, or a test run in batches or sent away."""
        if self.ready_days > 0:
            return True
        if self.test:
            return self.test.slow
        return self.unit in _TRACE_UNITS or label(self.label).has("slow") or bool(_METAL_SYMBOL.match(self.label))


@frozen(eq=False)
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
    stands_for: Mapping[str, bool] = field(default_factory=dict)
    """The names that the user has said it is, or is not, the same as."""
    unread: Texts | None = None
    """What each cell holds that could not be read, such as "6O", and "" for the others. None if there is none."""
    failed_qc: Bools | None = None
    """Which results a failed control qualifies. None if none does."""

    @classmethod
    def without_cells(
        cls, heading: Heading, role: Role, values: NDArray[Any], qualifiers: NDArray[np.int8] | None = None
    ) -> "Column":
        """Returns a column of values that no sheet holds. With no `qualifiers`, all are exact."""
        nowhere = np.zeros(len(values), np.int32)
        return cls(
            heading, role, values, nowhere.astype(np.int8) if qualifiers is None else qualifiers, nowhere, nowhere
        )

    @classmethod
    def blank(cls, heading: Heading, count: int) -> "Column":
        """Returns a column of results that are all missing."""
        return cls.without_cells(heading, Role.RESULT, np.full(count, np.nan))

    @property
    def name(self) -> str:
        return self.heading.name

    @property
    def has_value(self) -> Bools:
        """Returns which samples of a result column have a number or a bare qualifier."""
        return ~np.isnan(self.values) | (self.qualifiers != EXACT)

    @property
    def exact_values(self) -> Floats:
        """Returns a result column's plain numbers, with NaN for a result such as <2."""
        return np.where(self.qualifiers == EXACT, self.values, np.nan)

    @property
    def is_unread(self) -> Bools:
        """Returns which samples have a result that could not be read, and so may hide an exceedance."""
        return np.zeros(len(self.values), bool) if self.unread is None else self.unread.astype(bool)

    def addresses(self, samples: Ints) -> list[str]:
        """Returns each sample's cell, such as F7, or COD!F7 in another sheet than its sample's, or "" with none."""
        sheets = [""] * len(samples) if self.sheets is None else [name and f"{name}!" for name in self.sheets[samples]]
        letters = map(column_letters, self.cell_columns[samples].tolist())
        places = zip(sheets, letters, self.cell_rows[samples].tolist(), strict=True)
        return [f"{sheet}{across}{down}" if down else "" for sheet, across, down in places]

    def address(self, sample: int) -> str | None:
        """Returns one sample's cell, if it has one."""
        return self.addresses(np.array([sample]))[0] or None

    def take(self, samples: Ints) -> "Column":
        arrays = (f.name for f in fields(self) if isinstance(getattr(self, f.name), np.ndarray))
        return replace(self, **{name: getattr(self, name)[samples] for name in arrays})

    def cleared(self, samples: Bools) -> "Column":
        """Returns a column of results with these samples left blank."""
        if not samples.any():
            return self
        qualifiers = np.where(samples, EXACT, self.qualifiers).astype(np.int8)
        return replace(self, values=np.where(samples, np.nan, self.values), qualifiers=qualifiers)


@cache
def column_letters(column: int) -> str:
    """Returns a column's name in Excel: "A" for 1, and "AA" for 27."""
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters


def cell_address(row: int, column: int) -> str:
    """Returns Excel's name for a cell, given its row and column from 1."""
    return f"{column_letters(column)}{row}"


def cell_place(address: str) -> tuple[int, int]:
    """Returns the row and column, from 1, of a cell such as F7."""
    address = address.rpartition("!")[2]
    letters = address.rstrip("0123456789")
    column = sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
    return int(address[len(letters) :]), column


def headings_of(columns: Sequence[Column | Heading]) -> list[Heading]:
    """Returns the heading of each column."""
    return [each if isinstance(each, Heading) else each.heading for each in columns]

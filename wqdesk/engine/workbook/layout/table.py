"""A table cut out of a sheet, before its cells are given a meaning."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wqdesk.engine.core.arrays import Bools, Floats, Ints, Texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import trc
from wqdesk.engine.samples.columns import Heading, Role, cell_address
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, EMPTY, NUMBER, TEXT, Pool, Sheet
from wqdesk.engine.workbook.formats import Format

_MOST_PACKED = 2**62
_ARRAYS = ("codes", "numbers", "cell_rows", "cell_columns", "signs", "unit_codes")


class RowKind(IntEnum):
    """What a row was taken to be."""

    SAMPLE = 0
    HEADER = 1
    BLANK = 2
    TITLE = 3
    REPEATED_HEADER = 4
    SUMMARY = 5
    LIMITS = 6
    CONTROL = 7
    NOTE = 8
    SITE_NAME = 9
    OTHER_TABLE = 10
    MISALIGNED = 11
    REPEAT = 12
    UNDATED = 13

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    RowKind.SAMPLE: trc("kind of row", "sample"),
    RowKind.HEADER: trc("kind of row", "header"),
    RowKind.BLANK: trc("kind of row", "blank"),
    RowKind.TITLE: trc("kind of row", "above the table"),
    RowKind.REPEATED_HEADER: trc("kind of row", "repeated header"),
    RowKind.SUMMARY: trc("kind of row", "average or total"),
    RowKind.LIMITS: trc("kind of row", "limits or methods"),
    RowKind.CONTROL: trc("kind of row", "QC or rejected"),
    RowKind.NOTE: trc("kind of row", "no sample"),
    RowKind.SITE_NAME: trc("kind of row", "site name"),
    RowKind.OTHER_TABLE: trc("kind of row", "another table"),
    RowKind.MISALIGNED: trc("kind of row", "too many cells"),
    RowKind.REPEAT: trc("kind of row", "exact repeat"),
    RowKind.UNDATED: trc("kind of row", "words instead of a date"),
}


@frozen(eq=False)
class RawColumn:
    """One column's cells, a sample at a time."""

    heading: Heading
    pool: Pool
    codes: Ints
    numbers: Floats
    cell_rows: Ints
    cell_columns: Ints
    signs: NDArray[np.int8]
    """Qualifiers that stand in a column of their own."""
    unit_codes: Ints
    """Units that are stated apart from both the header and the cell."""
    headless: bool = False
    role: Role | None = None
    """The role that a published format, or the shape of its table, gives it."""
    is_aside: bool = False
    """Whether it stood beside the results of a long export, and so only describes them."""

    @classmethod
    def of(cls, name: str, pool: Pool, codes: Ints) -> "RawColumn":
        """Returns a column that has no cells of its own, such as sites taken from the names of sheets."""
        zeros = np.zeros(len(codes), np.int32)
        heading = Heading(name, name)
        return cls(heading, pool, codes, np.full(len(codes), np.nan), zeros, zeros, zeros.astype(np.int8), zeros)

    @classmethod
    def stacked(cls, heading: Heading, parts: Sequence["RawColumn"]) -> "RawColumn":
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        headless = all(part.headless for part in parts)
        is_aside = any(part.is_aside for part in parts)
        return cls(heading, parts[0].pool, headless=headless, role=parts[0].role, is_aside=is_aside, **arrays)

    def take(self, samples: Ints) -> "RawColumn":
        """Returns the column with just these samples. -1 takes an empty cell."""
        arrays = {name: getattr(self, name)[samples] for name in _ARRAYS}
        for name, array in arrays.items():
            array[samples < 0] = np.nan if name == "numbers" else 0
        return replace(self, **arrays)

    @property
    def name(self) -> str:
        return self.heading.name

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self.pool.kinds(self.codes)

    @cached_property
    def counts(self) -> Ints:
        """Returns how many cells it has of each kind."""
        return np.bincount(self.kinds, minlength=TEXT + 1)

    @cached_property
    def values(self) -> Floats:
        """Returns its numbers well enough to tell what a column is, before its decimal mark is settled."""
        point, comma = self.pool.readings(self.codes)
        return np.where(self.codes == NUMBER, self.numbers, np.where(np.isnan(point), comma, point))

    @cached_property
    def groups(self) -> Ints:
        """Returns the same number for equal cells, and 0 for empty ones."""
        stored = self.codes == NUMBER
        groups = self.codes.astype(np.int64)
        groups[stored] = -1 - np.unique(self.numbers[stored], return_inverse=True)[1]
        return groups

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(self.groups[self.codes != EMPTY]), prepend=0)))

    @cached_property
    def is_whole(self) -> bool:
        """Returns whether it has no number with decimals."""
        values = self.values[~np.isnan(self.values)]
        return bool((values == values.round()).all())

    @property
    def is_text(self) -> bool:
        return bool(self.counts[TEXT] > self.counts[NUMBER] + self.counts[DATE] + self.counts[CLOCK])

    def texts(self) -> Texts:
        return self.each(str)

    def each(self, meaning: Callable[[str], object], kind: DTypeLike = object) -> NDArray[Any]:
        """Returns what each cell's text means, worked out once for equal cells."""
        _, first, inverse = np.unique(self.groups, return_index=True, return_inverse=True)
        texts = map(self.pool.text, self.codes[first].tolist(), self.numbers[first].tolist())
        return np.fromiter(map(meaning, texts), kind, len(first))[inverse]

    def where(self, test: Callable[[str], object]) -> Bools:
        """Returns which cells are filled and pass a test of their text."""
        return self.each(lambda text: bool(text and test(text)), bool)

    def with_texts(self, texts: Texts) -> "RawColumn":
        """Returns the column with these texts in its cells."""
        return replace(self, codes=np.fromiter(map(self.pool.__getitem__, texts), np.int32, len(texts)))

    def text(self, sample: int) -> str:
        return self.pool.text(self.codes[sample], self.numbers[sample])

    def share(self, test: Callable[[str], object]) -> float:
        """Returns the share of its filled cells that pass, judged on a few hundred of them."""
        filled = np.flatnonzero(self.codes)
        some = filled[:: len(filled) // 300 + 1]
        cells = Counter(zip(self.codes[some].tolist(), np.nan_to_num(self.numbers[some]).tolist(), strict=True))
        return sum(count for cell, count in cells.items() if test(self.pool.text(*cell))) / max(len(some), 1)

    def address(self, sample: int) -> str | None:
        row = int(self.cell_rows[sample])
        return cell_address(row, int(self.cell_columns[sample])) if row else None


@frozen(eq=False)
class Mapped:
    """How a table's own columns were understood, for the user to check and change."""

    fields: list[RawColumn]
    """As they stand in the sheet."""
    shape: str = "samples"
    """One of SHAPES."""
    parts: Mapping[str, str] = field(default_factory=dict)
    """With a row for each result, the header of each part that has a column."""
    left_out: Mapping[str, list[str]] = field(default_factory=dict)
    """A header to the values whose rows are left out."""
    format: Format | None = None
    test_names: str | None = None
    """The sheet that named the tests' codes: "" if none did, and None if none was looked for."""


@dataclass(eq=False)
class RawTable:
    sheet: Sheet
    fields: list[RawColumn]
    lines: Ints
    """The indices of the sheet's rows that hold its samples."""
    sample_of: Ints
    """The sample that each of those rows belongs to."""
    titles: list[list[str]]
    """The cells of each line above the header."""
    layout: list[str]
    """The header as written, which stays the same when a long export gains a test."""
    notices: list[Notice] = field(default_factory=list)
    periods: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    """The year and month that the sheet's name or a title gives each of `lines`; 0 where none does."""
    columns: list[int] = field(default_factory=list)
    """The indices of the sheet's columns that it covers."""
    mapped: Mapped = field(default_factory=lambda: Mapped([]))
    questions: list[Question] = field(default_factory=list)
    memo: dict[object, Any] = field(default_factory=dict)
    """What was worked out from its columns, under keys that include them. Its copies share it."""
    is_supplement: bool = False
    """Whether it adds results to the main record, with only some of that record's columns."""
    is_site_named: bool = False
    """Whether its site was taken from the name of its sheet or file."""

    def __len__(self) -> int:
        return len(self.fields[0].codes)

    def copy(self) -> "RawTable":
        """Returns a table that can be changed without changing this one."""
        return replace(self, fields=list(self.fields), notices=list(self.notices), questions=list(self.questions))

    def leave_out(self, rows: Bools, kind: RowKind, row_kinds: NDArray[np.int8]) -> None:
        """Takes rows out of a table that still has a sample on each line, and marks them in `row_kinds`."""
        if rows.any() and not rows.all():
            row_kinds[self.lines[rows]] = kind
            kept = np.flatnonzero(~rows)
            self.fields = [field.take(kept) for field in self.fields]
            self.lines, self.periods, self.sample_of = self.lines[kept], self.periods[kept], np.arange(len(kept))

    def take(self, samples: Ints) -> "RawTable":
        """Returns a table of just these samples, which must be in order."""
        lines = np.isin(self.sample_of, samples)
        return replace(
            self.copy(),
            fields=[field.take(samples) for field in self.fields],
            lines=self.lines[lines],
            periods=self.periods[lines],
            sample_of=samples.searchsorted(self.sample_of[lines]),
        )

    @property
    def firsts(self) -> Ints:
        """Returns each sample's first place in `lines`."""
        return np.unique(self.sample_of, return_index=True)[1]


def combinations(*keys: Ints) -> Ints:
    """Returns a number for each row's combination of keys, counted in order of first appearance."""
    _, first, inverse = np.unique(_packed(keys), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def count_combinations(*keys: Ints) -> int:
    """Returns how many different combinations of keys the rows have."""
    return int(np.count_nonzero(np.diff(np.sort(_packed(keys))))) + 1


def _packed(keys: Sequence[Ints]) -> Ints:
    packed = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        own = key.astype(np.int64) - key.min()
        span = int(own.max()) + 1
        if (int(packed.max()) + 1) * span > _MOST_PACKED:
            packed = np.unique(packed, return_inverse=True)[1]
        packed = packed * span + own
    return packed


def earlier_uses(*keys: Ints) -> Ints:
    """Returns how often each row's combination of keys has come before."""
    packed = _packed(keys)
    order = np.argsort(packed, kind="stable")
    uses = np.empty(len(packed), np.int64)
    uses[order] = np.arange(len(packed)) - packed[order].searchsorted(packed[order])
    return uses

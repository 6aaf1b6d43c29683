"""A sheet's cells as arrays. Each distinct text is kept, and understood, only once."""

import datetime as dt
import math
import re
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import cell_address
from wqdesk.engine.samples.samples import Source
from wqdesk.engine.workbook.parsing.dates import is_clock, parse_date, split_stamp
from wqdesk.engine.workbook.parsing.numbers import Numeral, is_unmeasured, parse_numeral

MOST_CELLS = 20_000_000
NO_STORED_VALUE = "#FORMULA"

# The kinds of cell. GAP says "not measured", and FAULT is an error value.
EMPTY, NUMBER, DATE, CLOCK, GAP, FAULT, TEXT = range(7)

_NO_NUMERAL = Numeral(math.nan, math.nan)
_ERRORS = ("#DIV/0", "#N/A", "#NAME", "#NULL", "#NUM", "#REF", "#VALUE", "#SPILL", "#CALC", "###", "Err:", "#WERT")
_CODE = re.compile(r"([A-Za-z]{1,8})[-_/#]?[0-9][-_/0-9A-Za-z]*")
_CHUNK_CELLS = 20_000
_STORED, _POOLED, _OTHER = range(3)
_SORTS: dict[type, int] = dict.fromkeys((str, type(None), dt.date, dt.datetime, dt.time, dt.timedelta), _POOLED)
_SORTS |= {float: _STORED, int: _STORED}

Area = tuple[int, int, int, int]
"""Top, left, bottom and right, from 1."""


def too_large(name: str) -> UserError:
    """Returns the error for a sheet with more cells than can be read."""
    text = tr(
        "{name} has too many cells. The most that can be read is {millions} million. "
        "Copy the columns and years that you need into a new workbook.",
        name=name,
        millions=MOST_CELLS // 10**6,
    )
    return UserError("too_large", text)


class Pool(dict[object, int]):
    """Gives each distinct cell a code: EMPTY, NUMBER for any number stored as one, and a new code for the rest.

    It only ever grows, so a later reading may add to it on a worker while an earlier one is still in use.
    """

    def __init__(self) -> None:
        super().__init__({"": EMPTY, None: EMPTY})
        self._lock = threading.RLock()
        self.cells: list[Any] = ["", ""]
        self.units: dict[int, str] = {}
        self._kinds = array("b", (EMPTY, NUMBER))
        self._qualifiers = array("b", (0, 0))
        self._readings = array("d", [math.nan] * 4)

    def __missing__(self, value: object) -> int:
        with self._lock:
            return self[value] if value in self else self._code_for(value)

    def _code_for(self, value: object) -> int:
        if not isinstance(value, str):
            code = self._add(value, DATE if isinstance(value, dt.date) else CLOCK)
        elif _is_code_or_link(value):
            code = self._add(value, TEXT)
        elif split_stamp(value):
            code = self._add(value, DATE)
        elif (text := " ".join(value.strip("\u200b\ufeff").split())) != value:
            code = self[text]
        elif numeral := parse_numeral(text):
            code = self._add(text, NUMBER, numeral)
        else:
            code = self._add(text, _kind_of(text))
        self[value] = code
        return code

    def _add(self, value: object, kind: int, numeral: Numeral = _NO_NUMERAL) -> int:
        code = len(self.cells)
        point, comma, qualifier, unit = numeral
        if unit:
            self.units[code] = unit
        self.cells.append(value)
        self._kinds.append(kind)
        self._qualifiers.append(qualifier)
        self._readings.append(point)
        self._readings.append(comma)
        return code

    def kinds(self, codes: Ints) -> NDArray[np.int8]:
        with self._lock:
            return np.frombuffer(self._kinds, np.int8)[codes]

    def qualifiers(self, codes: Ints) -> NDArray[np.int8]:
        with self._lock:
            return np.frombuffer(self._qualifiers, np.int8)[codes]

    def readings(self, codes: Ints) -> tuple[Floats, Floats]:
        """Returns the values of numbers written as text, with a decimal point and with a decimal comma."""
        with self._lock:
            both = np.frombuffer(self._readings).reshape(-1, 2)[codes]
        return both[..., 0], both[..., 1]

    def text(self, code: int, number: float = math.nan) -> str:
        if code == NUMBER:
            return f"{number:.15g}"
        value = self.cells[code]
        if type(value) is str:
            return value
        return str(value).removesuffix(" 00:00:00") if isinstance(value, dt.datetime) else str(value)


def _is_code_or_link(text: str) -> bool:
    if coded := _CODE.fullmatch(text):
        return _starts_only_codes(coded[1])
    return text.startswith(("http://", "https://")) and " " not in text


@lru_cache(maxsize=1024)
def _starts_only_codes(letters: str) -> bool:
    """Sample IDs are all different, so those such as LAB-0042 are spared the search for a number or a date."""
    return not parse_numeral(f"{letters}1") and not any(parse_date(letters + end) for end in ("-1", "1/1/26"))


def _kind_of(text: str) -> int:
    if text.startswith((*_ERRORS, NO_STORED_VALUE)) or (text[0] == "#" and text[-1] in "!?"):
        return FAULT
    if is_unmeasured(text):
        return GAP
    if is_clock(text):
        return CLOCK
    return DATE if parse_date(text) else TEXT


@frozen(eq=False)
class Sheet:
    """Only rows and columns that hold something are kept, so a far-away cell costs one of each."""

    source: Source
    pool: Pool
    codes: Ints
    numbers: Floats
    rows: Ints
    """The number of each kept row in the sheet, from 1."""
    columns: Ints
    merges: tuple[Area, ...] = ()
    hidden_rows: tuple[int, ...] = ()
    hidden_columns: tuple[int, ...] = ()
    hidden: bool = False
    turned: bool = False
    """Whether rows and columns are exchanged, so that a sheet with tests down the side reads like any other."""
    separator: str | None = None
    """Between the cells of a text file."""
    lengths: Ints | None = None
    """The count of cells on each line of a text file."""
    encoding: str | None = None
    stamp: object = None
    """For a sheet of an .xlsx, a value that is equal only while its stored cells and their formats are unchanged."""

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self.pool.kinds(self.codes)

    def text(self, row: int, column: int) -> str:
        """Returns the cell at these indices into the arrays."""
        return self.pool.text(self.codes[row, column], self.numbers[row, column])

    def shown(self, row: int, column: int) -> str:
        """Returns the cell at this row and column of the sheet, from 1."""
        i = int(self.rows.searchsorted(row))
        j = int(self.columns.searchsorted(column))
        kept = i < len(self.rows) and j < len(self.columns) and (self.rows[i], self.columns[j]) == (row, column)
        return self.text(i, j) if kept else ""

    def address(self, row: int, column: int) -> str:
        place = int(self.rows[row]), int(self.columns[column])
        return cell_address(*(place[::-1] if self.turned else place))

    @cached_property
    def merged(self) -> list[tuple[range, range]]:
        """Returns the indices of the rows and columns of each merged area whose first cell is filled."""
        areas = [
            (range(*self.rows.searchsorted([top, bottom + 1])), range(*self.columns.searchsorted([left, right + 1])))
            for top, left, bottom, right in self.merges
        ]
        return [(rows, columns) for rows, columns in areas if rows and columns and self.codes[rows[0], columns[0]]]

    def turn(self) -> "Sheet":
        """Returns the sheet transposed, for one whose samples run across."""
        return replace(
            self,
            codes=self.codes.T,
            numbers=self.numbers.T,
            rows=self.columns,
            columns=self.rows,
            merges=tuple((left, top, right, bottom) for top, left, bottom, right in self.merges),
            hidden_rows=self.hidden_columns,
            hidden_columns=self.hidden_rows,
            turned=not self.turned,
            lengths=None,
        )


class SheetBuilder:
    def __init__(self, source: Source, pool: Pool) -> None:
        self.source = source
        self.pool = pool
        self._parts: list[tuple[Ints, Ints, Ints, Floats]] = []
        self._lengths: list[Ints] = [np.zeros(0, np.int32)]
        self._filled = 0

    def add_rows(self, rows: Iterable[Sequence[object]], progress: Progress, count: int, left: int = 1) -> None:
        """Take rows from row 1 on, of which there are about `count`."""
        top = 1
        for chunk in _chunks(rows):
            progress.step(min(top / max(count, 1), 1))
            lengths = np.fromiter(map(len, chunk), np.int32, len(chunk))
            starts = np.repeat(lengths.cumsum() - lengths, lengths)
            places = np.repeat(np.arange(top, top + len(chunk)), lengths), np.arange(len(starts)) - starts + left
            self.add_cells(*places, list(chain.from_iterable(chunk)))
            self._lengths.append(lengths)
            top += len(chunk)

    def add_cells(self, rows: Ints, columns: Ints, cells: Sequence[object]) -> None:
        """A cell given twice keeps its later value."""
        values = np.fromiter(cells, object, len(cells))
        sorts = np.fromiter(map(_SORTS.get, map(type, cells), repeat(_OTHER)), np.int8, len(cells))
        # What remains are truth values, and error cells, which carry their text as `value`.
        values[sorts == _OTHER] = [str(getattr(cell, "value", cell)).upper() for cell in values[sorts == _OTHER]]
        stored = sorts == _STORED
        numbers = np.full(len(cells), np.nan)
        numbers[stored] = values[stored]
        codes = np.full(len(cells), NUMBER, np.int32)
        codes[~stored] = list(map(self.pool.__getitem__, values[~stored].tolist()))
        codes[stored & ~np.isfinite(numbers)] = self.pool["#NUM!"] if np.isinf(numbers).any() else EMPTY
        filled = codes != EMPTY
        self._filled += int(filled.sum())
        if self._filled > MOST_CELLS:
            raise too_large(self.source.label)
        self._parts.append((rows[filled].astype("i4"), columns[filled].astype("i4"), codes[filled], numbers[filled]))

    def renumber(self, rows: Sequence[int], columns: Sequence[int]) -> None:
        """Notes that the cells so far came from a sheet of only these rows and columns."""
        down = np.array([0, *rows], np.int32)
        across = np.array([0, *columns], np.int32)
        self._parts = [(down[part[0]], across[part[1]], *part[2:]) for part in self._parts]

    def finish(self, progress: Progress, **facts: Any) -> Sheet:
        """Returns the sheet, without its empty rows and columns. `facts` are further fields of `Sheet`."""
        rows, columns = (
            np.unique(np.concatenate([np.zeros(0, "i4"), *(_present(part[:2][axis]) for part in self._parts)]))
            for axis in (0, 1)
        )
        if len(rows) * len(columns) > 2 * MOST_CELLS:
            raise too_large(self.source.label)
        codes = np.zeros((len(rows), len(columns)), np.int32, order="F")
        numbers = np.full(codes.shape, np.nan, order="F")
        for part_rows, part_columns, part_codes, part_numbers in self._parts:
            progress.check()
            places = rows.searchsorted(part_rows), columns.searchsorted(part_columns)
            codes[places] = part_codes
            numbers[places] = part_numbers
        lengths = np.concatenate(self._lengths)[rows - 1] if facts.get("separator") else None
        return Sheet(self.source, self.pool, codes, numbers, rows, columns, lengths=lengths, **facts)


def _present(numbers: Ints) -> Ints:
    lowest = numbers.min() if len(numbers) else 0
    return (np.flatnonzero(np.bincount(numbers - lowest)) + lowest).astype("i4")


def _chunks(rows: Iterable[Sequence[object]]) -> Iterator[list[Sequence[object]]]:
    """Small enough that no step on one keeps the window waiting."""
    chunk = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += len(row) + 1
        if size > _CHUNK_CELLS:
            yield chunk
            chunk = []
            size = 0
    yield chunk

"""Finding a table's header, with the rows of groups above it and of units below it."""

from functools import lru_cache

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import Heading, column_letters
from wqdesk.engine.samples.headings import describe, split_unit
from wqdesk.engine.samples.places import STREAMS, stream_of
from wqdesk.engine.samples.units import NO_UNIT, known_unit, stated_unit
from wqdesk.engine.samples.vocabulary import label, squeezed
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, EMPTY, FAULT, GAP, NUMBER, TEXT, Sheet

ROLE_WORDS = ("date", "time", "year", "month", "day", "site", "id", "sample", "parameter", "value", "unit", "remark")
_ROWS_SEARCHED = 300
_COLUMNS_SEARCHED = 200
_LOOK_AHEAD = 30
_MOST_LEVELS = 4
_NEARLY_BEST = 0.9
"""The header is the first row with this share of the best score."""


@frozen
class Header:
    anchor: int
    """The row that names the most columns. Like all rows and columns here, an index into the sheet's arrays."""
    levels: list[int]
    unit_row: int | None
    headings: dict[int, Heading]

    @property
    def rows(self) -> list[int]:
        return sorted([*self.levels, *([] if self.unit_row is None else [self.unit_row])])


def texts_in(sheet: Sheet, row: int, columns: int | None = None) -> dict[int, str]:
    """Returns the row's text cells by column, from its first `columns` or from all."""
    return {column: sheet.text(row, column) for column in np.flatnonzero(sheet.kinds[row, :columns] == TEXT).tolist()}


def tests_named(sheet: Sheet, row: int) -> int:
    """Returns how many different cells of the row name a known test."""
    return len({text for text in texts_in(sheet, row, _COLUMNS_SEARCHED).values() if label(text).analytes})


def _has_values(sheet: Sheet, row: int) -> bool:
    return not {NUMBER, DATE, CLOCK, FAULT}.isdisjoint(sheet.kinds[row].tolist())


def _values_below(sheet: Sheet, row: int) -> np.ndarray:
    below = sheet.kinds[row + 1 : row + 1 + _LOOK_AHEAD]
    values = ((below == NUMBER) | (below == DATE)).sum(0)
    return (values > 0) & (values + 2 >= (below == TEXT).sum(0))


@lru_cache(maxsize=1024)
def _is_familiar(text: str) -> bool:
    words = label(text)
    return bool(words.analytes) or words.only(*ROLE_WORDS, beside=("sampling", "code"))


def _score(sheet: Sheet, row: int, values: int) -> float:
    kinds = sheet.kinds[row, :_COLUMNS_SEARCHED]
    texts = texts_in(sheet, row, _COLUMNS_SEARCHED)
    over_values = _values_below(sheet, row)
    names = [column for column, text in texts.items() if not known_unit(text)]
    score = sum(1 if over_values[column] else 0.1 for column in names)
    score += 2 * sum(_is_familiar(text) for text in set(texts.values()))
    # "Site:" and "Date:" head a form, not a table.
    score -= 2.5 * sum(text.endswith((":", "：")) for text in texts.values()) * (len(texts) <= 4)
    heads_values = any(over_values[column] for column in names)
    score -= values * (0.02 if heads_values and (row == 0 or len(texts) > 2 * values) else 1)
    # A title is one cell over many columns.
    alone = np.count_nonzero(kinds) == 1 and np.count_nonzero(sheet.codes[row + 1 : row + 3], axis=1).max(initial=0) > 1
    return score * (0.1 if alone else 1) if heads_values or score >= 4 else 0


def find_anchor(sheet: Sheet) -> int | None:
    """Returns the row that looks most like a header: familiar names, with numbers and dates under them."""
    kinds = sheet.kinds[:_ROWS_SEARCHED, :_COLUMNS_SEARCHED]
    texts = (kinds == TEXT).sum(1)
    values = ((kinds == NUMBER) | (kinds == DATE)).sum(1)
    wordy = (texts > 0) & ((values < 3 * texts) | (np.arange(len(kinds)) == 0))
    scores = np.zeros(len(kinds))
    scores[wordy] = [_score(sheet, row, int(values[row])) for row in np.flatnonzero(wordy).tolist()]
    if scores.max(initial=0) > 0:
        return int(np.argmax(scores >= _NEARLY_BEST * scores.max()))
    # Names such as 0, 1, 2 or "NA" are no words, but no results either.
    first = [sheet.text(0, column) for column in np.flatnonzero(sheet.codes[0]).tolist()] if len(sheet.rows) > 1 else []
    counted = len(first) > 1 and first == [str(number) for number in range(len(first))]
    unlike = (sheet.kinds[0] == TEXT) | ((sheet.kinds[0] == GAP) & (not _has_values(sheet, 0)))
    return 0 if counted or (first and (unlike & _values_below(sheet, 0)).any()) else None


def read_header(sheet: Sheet, anchor: int, floor: int = 0, told: bool = False) -> Header:
    """No row above `floor` is used. Where the user has `told` the row, others join it only on strong evidence."""
    levels = [anchor]
    unit_row = None
    for row in range(anchor + 1, min(anchor + 7, len(sheet.rows))):
        texts = texts_in(sheet, row)
        if texts and label(next(iter(texts.values()))).only("limit", "method", beside=("qualifying",)):
            continue
        if _is_unit_row(sheet, row):
            unit_row = row if unit_row is None else unit_row
        elif unit_row is None and len(levels) < _MOST_LEVELS and _is_lower_level(sheet, row, levels, told):
            levels.append(row)
        else:
            break
    while len(levels) < _MOST_LEVELS and (row := levels[0] - 1) >= floor:
        if unit_row is None and _is_unit_row(sheet, row) and len(texts_in(sheet, row)) > 1:
            unit_row = row
        elif _is_upper_level(sheet, row, levels, told):
            levels.insert(0, row)
            continue
        break
    return Header(anchor, levels, unit_row, _headings(sheet, levels, unit_row))


def _is_unit_row(sheet: Sheet, row: int) -> bool:
    texts = list(texts_in(sheet, row).values())
    if (
        not texts
        or (sheet.kinds[row] == DATE).any()
        or any(label(text).analytes and not known_unit(text) for text in texts)
    ):
        return False
    if (sheet.kinds[row] == NUMBER).sum() > len(texts) / 3:
        return False
    units = sum(bool(known_unit(text) or squeezed(text) in NO_UNIT) for text in texts)
    others = [text for text in texts if not ("/" in text or text[0] in "([（") and not known_unit(text)]
    return label(texts[0]).only("unit") or (units > 0 and len(others) <= len(texts) / 2)


def _is_lower_level(sheet: Sheet, row: int, levels: list[int], told: bool) -> bool:
    texts = texts_in(sheet, row)
    if _has_values(sheet, row) or not texts or np.array_equal(sheet.codes[row], sheet.codes[levels[-1]]):
        return False
    over_values = _values_below(sheet, row)
    naming = [column for column in texts if over_values[column]]
    under_a_group = any(sheet.codes[levels[-1], column] == EMPTY for column in naming)
    if len(texts) < 2 or not naming:
        return False
    if under_a_group or told:
        return under_a_group
    familiar = sum(_is_familiar(text) or bool(stream_of(text)) for text in texts.values())
    return familiar >= len(texts) / 2 or (len(naming) == len(texts) and len(set(texts.values())) > 1)


def _is_upper_level(sheet: Sheet, row: int, levels: list[int], told: bool) -> bool:
    texts = texts_in(sheet, row)
    if not texts or sheet.rows[row] + 1 != sheet.rows[levels[0]] or _has_values(sheet, row):
        return False
    named = np.flatnonzero((sheet.codes[levels] != EMPTY).any(0))
    if any(rows[0] == row and len(rows) > 1 and len(columns) == 1 for rows, columns in sheet.merged):
        return True
    if any(":" in text or "：" in text for text in texts.values()) or not len(named):
        return False
    if len(texts) == 1 and min(texts) <= named[0]:
        return False
    names = [cells for cells in _cells(sheet, levels).values() if any(cells)]
    repeats = len({tuple(cells) for cells in names}) < len(names)
    filled_below = (sheet.codes[levels[-1] + 1 : levels[-1] + _LOOK_AHEAD] != EMPTY).any(0)
    names_the_rest = len(texts) > 1 and any(filled_below[column] and column not in named for column in texts)
    if repeats or names_the_rest or told:
        return repeats or names_the_rest
    groups = sum(rows[0] == row and len(columns) > 1 for rows, columns in sheet.merged)
    streams = any(label(text).only(*STREAMS, beside=("sample", "parameter", "site")) for text in texts.values())
    return streams or groups == len(texts) > 1 or tests_named(sheet, row) > max(1, tests_named(sheet, levels[0]))


def _cells(sheet: Sheet, levels: list[int]) -> dict[int, list[str]]:
    """Each column's header cells from the top down, with a group's name given to every column under it."""
    width = len(sheet.columns)
    grid = [[" ".join(sheet.text(row, column).split()) for column in range(width)] for row in levels]
    starts: set[int] = set()
    for level, row in enumerate(levels):
        merges = [(rows, columns) for rows, columns in sheet.merged if rows[0] == row]
        written = [column for column in range(width) if grid[level][column]]
        for _, columns in merges:
            grid[level][columns.start : columns.stop] = [grid[level][columns[0]]] * len(columns)
        # CSV keeps no merges: a group's name stands over its first column only.
        below = [any(lower[column] for lower in grid[level + 1 :]) for column in range(width)]
        for column in range(1, width) if all(len(columns) == 1 for _, columns in merges) else ():
            free = not grid[level][column] and column not in starts and below[column] and below[column - 1]
            if free and not label(grid[-1][column]).only("remark"):
                grid[level][column] = grid[level][column - 1]
        starts.update(written)
    return {column: [cells[column] for cells in grid] for column in range(width)}


def _headings(sheet: Sheet, levels: list[int], unit_row: int | None) -> dict[int, Heading]:
    units = {} if unit_row is None else {column: cells[0] for column, cells in _cells(sheet, [unit_row]).items()}
    headings: dict[int, Heading] = {}
    names: list[str] = []
    for column, cells in _cells(sheet, levels).items():
        written = units.get(column, "")
        kind = TEXT if unit_row is None else sheet.kinds[unit_row, column]
        # A units row also holds its own label, and hints such as dd/mm/yyyy.
        hint = label(written).only("unit", "date", "time", "day", "month", "year", "site") and not known_unit(written)
        unit = None if hint or kind in (GAP, NUMBER) else stated_unit(written.strip("()[]（）"))
        if any(cells) or not known_unit(written):
            names = list(dict.fromkeys(filter(None, cells)))
        else:  # One name over two units, such as COD in mg/L and in kg/d.
            names = [split_unit(name)[0] for name in names]
        if names:
            headings[column] = describe(names, known_unit(written) or unit)
        elif sheet.turned and (name := _set_apart(sheet, levels[-1], column)):
            headings[column] = describe([name])
    return headings


def _set_apart(sheet: Sheet, level: int, column: int) -> str:
    """A certificate puts "Sample ID" and "Date" right beside the samples, past the units and limits."""
    texts = (sheet.text(row, column) for row in range(level + 1, min(level + 5, len(sheet.rows))))
    return next(
        (
            text
            for text in texts
            if label(text).only(*ROLE_WORDS, beside=("sampling", "later", "code")) and not any(map(str.isdigit, text))
        ),
        "",
    )


def unnamed(sheet: Sheet, column: int) -> Heading:
    """Returns a heading such as "Column C", for a column that has none."""
    number = int(sheet.columns[column])
    name = f"Row {number}" if sheet.turned else f"Column {column_letters(number)}"
    return Heading(name, name)

"""Bringing together the cells of one sample that stand in several sheets or files.

Two cells become one only if they agree on site, time, test and value. A result fills its sample's blank cell.
Results that conflict are both kept, and nothing within one table is ever merged.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.workbook.layout.table import combinations, earlier_uses

_NOTHING = {"f": np.nan, "M": np.datetime64("NaT"), "O": "", "i": 0}
_ARRAYS = ("values", "qualifiers", "cell_rows", "cell_columns", "sheets", "unread")
_IDENTITY = (Role.DATE, Role.SITE, Role.ID)
_DECIMALS = 9
"""Enough to hide the rounding of a unit's conversion, and nothing that was typed."""


@frozen(eq=False)
class Overlap:
    """How one column's cells compare with those that earlier tables have for the same samples. They list rows."""

    repeated: Ints
    filling: Ints
    conflicting: Ints


@frozen(eq=False)
class Comparison:
    samples: Samples
    first_row: Ints
    """For each row, the first row of any table that is the same sample."""
    overlaps: dict[Column, Overlap]
    """For each column of results. Empty if no sample is in two tables."""


def compare(samples: Samples, table_of: Ints) -> Comparison:
    """Finds the samples that are in more than one table, and compares their results."""
    key = _sample_keys(samples, table_of)
    rank = earlier_uses(key, table_of)
    slot = combinations(key, rank)
    first_row = np.unique(slot, return_index=True)[1][slot]
    is_later = first_row != np.arange(len(samples))
    if not is_later.any():
        return Comparison(samples, first_row, {})
    is_shared = np.isin(key, key[is_later])
    # Of two samples with one site and date, nothing says which should take a result.
    is_single = ~np.isin(key, key[rank > 0])
    overlaps = {}
    for column in samples.results:
        is_held = _holds(column)
        rows = np.flatnonzero(is_held & is_shared)
        is_repeat = _repeats(column, rows, key[rows], table_of[rows])
        new = rows[~is_repeat & is_later[rows]]
        filling = new[~is_held[first_row[new]] & is_single[new]]
        filling = filling[np.unique(first_row[filling], return_index=True)[1]]
        conflicting = np.setdiff1d(new[is_held[first_row[new]] | is_single[new]], filling)
        overlaps[column] = Overlap(rows[is_repeat], filling, conflicting)
    return Comparison(samples, first_row, overlaps)


def merge(comparison: Comparison) -> Samples:
    """Returns the samples with each repeated result once, and the blanks filled from later tables."""
    samples, first_row = comparison.samples, comparison.first_row
    if not comparison.overlaps:
        return samples
    is_kept = first_row == np.arange(len(samples))
    later = np.flatnonzero(~is_kept)
    columns = []
    for column in samples.columns:
        arrays = _arrays(column)
        if overlap := comparison.overlaps.get(column):
            moved = overlap.filling
            emptied = np.append(overlap.repeated, moved)
        else:
            is_written = column.values != "" if column.values.dtype == object else ~np.isnat(column.values)
            moved = later[is_written[later] & ~is_written[first_row[later]]]
            emptied = later[:0]
        for array in arrays.values():
            array[first_row[moved]] = array[moved]
            array[emptied] = _NOTHING[array.dtype.kind]
        arrays["sheets"][first_row[moved]] = _sheet_names(samples, moved, first_row[moved])
        columns.append(_rebuilt(column, arrays))
        if overlap:
            is_kept |= _holds(columns[-1])
    return replace(samples, columns=tuple(columns)).take(np.flatnonzero(is_kept))


def stack_apart(main: Samples, other: Samples) -> Samples:
    """Returns one under the other, sharing only their date, site and ID. Merging then puts them side by side."""
    count = len(main) + len(other)
    columns = [_spread(column, 0, count) for column in main.columns]
    names = {}
    for column in other.columns:
        own = _spread(column, len(main), count)
        same = next((each for each in columns if each.role is column.role in _IDENTITY), None)
        if same:
            arrays = _arrays(same)
            for name, array in _arrays(own).items():
                arrays[name][len(main) :] = array[len(main) :]
            columns[columns.index(same)] = _rebuilt(same, arrays)
        else:
            columns.append(named_apart(own, columns, other.sources[0].sheet or other.sources[0].label))
        names[column.name] = (same or columns[-1]).name
    questions = {question.key: question for question in main.questions}
    for question in other.questions:
        first = questions.get(question.key, replace(question, columns=()))
        questions[question.key] = replace(first, columns=first.columns + tuple(names[n] for n in question.columns))
    # An option had no effect only if neither needed it.
    notices = [
        notice
        for notice in (*main.notices, *other.notices)
        if notice.code != "option_unused" or (notice in main.notices and notice in other.notices)
    ]
    sources = tuple(dict.fromkeys(main.sources + other.sources))
    places = np.array([sources.index(source) for source in other.sources])
    return Samples(
        columns=tuple(columns),
        rows=np.append(main.rows, other.rows),
        sources=sources,
        source_of=np.append(main.source_of, places[other.source_of]),
        notices=tuple(notices),
        questions=tuple(questions.values()),
    )


def named_apart(column: Column, taken: list[Column], sheet: str) -> Column:
    """Returns the column with its sheet added to its name, if another column has that name."""
    name = column.name
    while any(name == other.name for other in taken):
        name += f" ({sheet})"
    return replace(column, heading=replace(column.heading, name=name))


def only_rows(column: Column, rows: Bools) -> Column:
    """Returns the column with every other row blank."""
    arrays = _arrays(column)
    for array in arrays.values():
        array[~rows] = _NOTHING[array.dtype.kind]
    return _rebuilt(column, arrays)


def _sample_keys(samples: Samples, table_of: Ints) -> Ints:
    """Returns the same number for rows with the same site, time and ID, as far as all the tables state them."""

    def is_in_every_table(rows: Bools) -> bool:
        return len(np.unique(table_of[rows])) == len(np.unique(table_of))

    is_dated = ~np.isnat(samples.dates)
    days = samples.dates.astype("datetime64[D]")
    moments = samples.dates if is_in_every_table(is_dated & (samples.dates != days)) else days
    when = np.unique(moments.astype(np.int64), return_inverse=True)[1]
    keys = [samples.site_codes, when]
    # A survey with no dates at all has one row for each site.
    is_known = is_dated if samples.with_role(Role.DATE) else samples.sites != ""
    has_id = samples.ids != ""
    if is_in_every_table(has_id):
        ids = np.unique(samples.ids.astype(str), return_inverse=True)[1]
        # A contract lab may have IDs of its own, which match nothing.
        if (earlier_uses(ids) > earlier_uses(ids, table_of))[has_id].any():
            has_sites = is_in_every_table(samples.sites != "")
            has_dates = is_in_every_table(is_dated)
            keys = [ids, samples.site_codes * (has_sites | ~has_id), when * (has_dates | ~has_id)]
            is_known = is_dated | has_id
    return combinations(*keys, np.where(is_known, -1, np.arange(len(samples))))


def _holds(column: Column) -> Bools:
    return column.has_value | column.is_unread


def _repeats(column: Column, rows: Ints, keys: Ints, tables: Ints) -> Bools:
    """Returns which of the rows repeat a result of an earlier table. Two equal results in one table need two there."""
    if not len(rows):
        return np.zeros(0, bool)
    values = np.unique(column.values[rows].round(_DECIMALS), return_inverse=True)[1]
    cells = combinations(keys, values, column.qualifiers[rows].astype(np.int64))
    if column.unread is not None:
        cells = combinations(cells, np.unique(column.unread[rows], return_inverse=True)[1])
    return earlier_uses(cells, earlier_uses(cells, tables)) > 0


def _sheet_names(samples: Samples, moved: Ints, hosts: Ints) -> Any:
    """Returns where each moved cell stands: its sheet, with its file if that is not its sample's."""
    count = len(samples.sources)
    pairs, pair_of = np.unique(
        samples.source_of[moved] * np.int64(count) + samples.source_of[hosts], return_inverse=True
    )
    sources = ((samples.sources[pair // count], samples.sources[pair % count]) for pair in pairs.tolist())
    names = ["" if own == host else own.sheet if own.file == host.file else own.label for own, host in sources]
    return np.array(names, object)[pair_of]


def _arrays(column: Column) -> dict[str, Any]:
    """Returns copies of the arrays that have an entry for each sample."""
    arrays = {name: getattr(column, name) for name in _ARRAYS}
    return {
        name: _blanks(len(column.values), np.dtype(object)) if own is None else own.copy()
        for name, own in arrays.items()
    }


def _blanks(count: int, kind: np.dtype[Any]) -> Any:
    # With objects, np.full is many times slower.
    array = np.empty(count, kind)
    array.fill(_NOTHING[kind.kind])
    return array


def _rebuilt(column: Column, arrays: dict[str, Any]) -> Column:
    optional: dict[str, Any] = {
        name: arrays[name] if arrays[name].astype(bool).any() else None for name in ("sheets", "unread")
    }
    return replace(column, **arrays | optional)


def _spread(column: Column, start: int, count: int) -> Column:
    arrays = {}
    for name in _ARRAYS:
        if (own := getattr(column, name)) is not None:
            arrays[name] = _blanks(count, own.dtype)
            arrays[name][start : start + len(own)] = own
    return replace(column, **arrays)

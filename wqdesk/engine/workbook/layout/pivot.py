"""A long export, with a row for each result, turned into a row for each sample."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import EXACT, Heading, Role
from wqdesk.engine.samples.headings import describe, split_unit
from wqdesk.engine.samples.naming import analyte_of
from wqdesk.engine.samples.units import quantity, stated_unit
from wqdesk.engine.samples.vocabulary import analytes, cell_words, label, squeezed
from wqdesk.engine.workbook.files.sheet import MOST_CELLS, TEXT, too_large
from wqdesk.engine.workbook.layout.long_columns import LongColumns, long_columns
from wqdesk.engine.workbook.layout.row_kinds import is_control
from wqdesk.engine.workbook.layout.table import (
    RawColumn,
    RawTable,
    RowKind,
    combinations,
    count_combinations,
    earlier_uses,
)
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import assign_roles

_MOST_KINDS_OF_SAMPLE = 40
_MOST_ADDED_SAMPLES = 1.2
"""A column that tells two samples apart adds hardly more samples than there were repeats."""


class _Test(NamedTuple):
    name: str
    statistic: str
    unit: str | None


def pivot(table: RawTable, row_kinds: NDArray[np.int8], options: ReadOptions, progress: Progress) -> RawTable:
    """Returns the table with a column for each test. Rows that are no samples are marked in `row_kinds`."""
    long = long_columns(table)
    kinds = _row_kinds(table, long)
    if kinds.any() and not kinds.all():
        row_kinds[table.lines] = kinds
        kept = np.flatnonzero(kinds == RowKind.SAMPLE)
        table, long = _taken(table, long, kept)
    describing = (long.tests, long.units, long.fractions, long.statistics, long.detection_limits, long.detection_units)
    others = [field for field in table.fields if field not in (*describing, *long.values)]
    values = [_with_units_and_limits(field, long) for field in long.values]
    test_of, tests = _tests(long, values[0].unit_codes)
    sample_of, notices = _samples(others, test_of, long.tests, options)
    count = int(sample_of.max()) + 1
    if count * len(tests) * len(values) > MOST_CELLS:
        raise too_large(table.sheet.source.label)
    first = np.unique(sample_of, return_index=True)[1]
    # What changes from one result of a sample to the next, such as a method, does not describe the sample.
    kept_fields = [
        f for f in others if (f.groups == f.groups[first][sample_of]).all() or purpose(f.heading) in ("date", "site")
    ]
    kept_fields = [field for field in kept_fields if count < len(table) or not _follows(field, test_of)]
    fields = [replace(field.take(first), is_aside=True) for field in kept_fields]
    for index, test in enumerate(tests):
        progress.check()
        rows = np.flatnonzero(test_of == index)
        row_of = np.full(count, -1)
        row_of[sample_of[rows]] = rows
        for field in values:
            heading = _heading(test, field.heading, is_one_of_several=len(values) > 1)
            fields.append(replace(field.take(row_of), heading=heading, headless=False))
    return replace(table, fields=fields, sample_of=sample_of, notices=table.notices + notices)


def _row_kinds(table: RawTable, long: LongColumns) -> NDArray[np.int8]:
    """Returns which rows are blanks, spikes or rejected, and which are means of results that the export holds."""
    kinds = np.full(len(table), RowKind.SAMPLE, np.int8)
    if long.statistics:
        is_statistic = _where(long.statistics, lambda text: label(text).has("statistic"))
        kinds[is_statistic & np.isin(long.tests.groups, long.tests.groups[~is_statistic])] = RowKind.SUMMARY
    for field in table.fields:
        is_worded = field.counts[TEXT] and field.distinct <= _MOST_KINDS_OF_SAMPLE and field is not long.tests
        if is_worded and not label(field.heading.label).has("remark", "flag", "method"):
            controls = _where(field, is_control)
            if label(field.heading.label).has("control"):
                controls |= _where(field, lambda text: squeezed(text) in cell_words("control_codes"))
            elif controls.mean() >= 0.5:
                continue
            kinds[controls | _where(field, lambda text: squeezed(text) in cell_words("rejected"))] = RowKind.CONTROL
    return kinds


def _where(field: RawColumn, test: Callable[[str], bool]) -> Bools:
    codes = np.unique(field.codes[field.kinds == TEXT]).tolist()
    return np.isin(field.codes, [code for code in codes if test(field.pool.text(code))])


def _taken(table: RawTable, long: LongColumns, rows: Ints) -> tuple[RawTable, LongColumns]:
    taken = {field: field.take(rows) for field in table.fields}
    single = {name: taken[field] for name, field in vars(long).items() if isinstance(field, RawColumn)}
    table = replace(
        table,
        fields=list(taken.values()),
        lines=table.lines[rows],
        sample_of=np.arange(len(rows)),
        periods=table.periods[rows],
    )
    return table, replace(long, values=[taken[field] for field in long.values], **single)


def _with_units_and_limits(values: RawColumn, long: LongColumns) -> RawColumn:
    """Returns the results with their units, and with the detection limit for each "<" or ">" that has no number."""
    if long.units:
        values = replace(values, unit_codes=np.where(long.units.kinds == TEXT, long.units.codes, 0))
    limits = long.detection_limits
    if limits is None:
        return values
    own = values.pool.qualifiers(values.codes)
    signs = np.where(own != EXACT, own, values.signs).astype(np.int8)
    lacks_number = (signs != EXACT) & ~(values.values > 0) & (limits.values > 0)
    unit_codes = values.unit_codes
    if units := long.detection_units:
        unit_codes = np.where(lacks_number & (units.kinds == TEXT), units.codes, unit_codes)
    return replace(
        values,
        codes=np.where(lacks_number, limits.codes, values.codes),
        numbers=np.where(lacks_number, limits.numbers, values.numbers),
        signs=signs,
        unit_codes=unit_codes,
    )


def _heading(test: _Test, values: Heading, is_one_of_several: bool) -> Heading:
    levels = [test.name, values.label] if is_one_of_several or values.stream else [test.name]
    unit = test.unit or (None if split_unit(test.name)[1] else values.unit)
    heading = describe(levels, unit)
    if not test.statistic:
        return heading
    with_statistic = replace(heading, label=f"{heading.label}, {test.statistic}")
    return replace(with_statistic, name=with_statistic.title)


def _follows(field: RawColumn, test_of: Ints) -> bool:
    """Returns whether a column only describes the test, as its code does."""
    varies = field.distinct > 1 and purpose(field.heading) not in ("date", "site", "id")
    return varies and count_combinations(test_of, field.groups) <= count_combinations(test_of)


def _test_name(name: str, fraction: str) -> str:
    """Dissolved phosphorus is not total phosphorus, but dissolved nitrate is nitrate."""
    words = label(fraction)
    test = analytes().get(analyte_of(name) or "")
    is_its_nature = test and test.fraction and words.only(test.fraction)
    differs = words.has("fraction", "variant") and not is_its_nature
    return f"{name}, {fraction}" if differs else name or "No test named"


def _tests(long: LongColumns, unit_codes: Ints) -> tuple[Ints, list[_Test]]:
    """Returns each row's test, and the tests, each in its commonest unit. Units that cannot be converted make two."""
    describing = [field.groups for field in (long.fractions, long.statistics) if field]
    kind_of = combinations(long.tests.groups, unit_codes, *describing)
    _, firsts, counts = np.unique(kind_of, return_index=True, return_counts=True)
    names = [_test_name(long.tests.text(row), long.fractions.text(row) if long.fractions else "") for row in firsts]
    stated = [stated_unit(long.tests.pool.text(unit_codes[row])) for row in firsts]
    by_statistic = long.statistics if long.statistics and count_combinations(long.statistics.groups) > 1 else None
    statistics = [by_statistic.text(row) if by_statistic else "" for row in firsts]
    usual = {squeezed(names[kind]): stated[kind] for kind in np.argsort(counts, kind="stable") if stated[kind]}
    places: dict[tuple[str, str, str | None], int] = {}
    tests: list[tuple[str, str, Counter[str | None]]] = []
    test_of_kind = []
    for name, statistic, own, count in zip(names, statistics, stated, counts, strict=True):
        unit = own or usual.get(squeezed(name))
        place = places.setdefault((squeezed(name), squeezed(statistic), quantity(unit) or unit), len(places))
        if place == len(tests):
            tests.append((name, statistic, Counter()))
        tests[place][2][unit] += count
        test_of_kind.append(place)
    found = [_Test(name, statistic, units.most_common(1)[0][0]) for name, statistic, units in tests]
    return np.array(test_of_kind)[kind_of], found


def _samples(
    others: list[RawColumn], test_of: Ints, tests: RawColumn, options: ReadOptions
) -> tuple[Ints, list[Notice]]:
    roles = assign_roles(others, options)
    keys = [field for field in others if roles.of[field] in (Role.DATE, Role.SITE) or purpose(field.heading) == "time"]
    keys += roles.parts.values()
    ids = roles.holder(Role.ID)
    if ids and ids.distinct < np.count_nonzero(ids.codes):
        keys = [ids, *(field for field in keys if roles.of[field] is not Role.NOTE)]
    keys += [f for f in others if purpose(f.heading) in ("site", "code") and label(f.heading.label).has("site")]
    group = combinations(np.zeros(len(test_of), int), *(field.groups for field in keys))
    sample_of = _with_repeats(group, test_of)
    # Where a test comes twice in a sample, another column, such as the depth or the stream, may tell two samples apart.
    for field in others:
        if sample_of.max() > group.max() and field.distinct > 1 and field not in keys:
            finer = combinations(group, field.groups)
            split = _with_repeats(finer, test_of)
            is_telling = count_combinations(finer, test_of) > count_combinations(group, test_of)
            if is_telling and split.max() <= _MOST_ADDED_SAMPLES * sample_of.max() + 1:
                group = finer
                sample_of = split
    if sample_of.max() == group.max():
        return sample_of, []
    row = int(np.flatnonzero(earlier_uses(group, test_of))[0])
    text = tr(
        "{test} comes twice for one sample, the second time at {cell}. "
        "Each such repeat ({count} in all) is read as a sample of its own.",
        test=tests.text(row),
        cell=tests.address(row) or tests.name,
        count=int(sample_of.max() - group.max()),
    )
    return sample_of, [Notice("repeated_result", text, Severity.WARNING, tests.address(row))]


def _with_repeats(group: Ints, test_of: Ints) -> Ints:
    return combinations(group, earlier_uses(group, test_of))

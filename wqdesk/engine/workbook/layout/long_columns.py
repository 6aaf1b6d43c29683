"""The columns of a long export, which has a row for each result: which names the test, and which holds the number."""

from dataclasses import dataclass

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.units import known_unit
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import NUMBER, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, count_combinations
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import assign_roles

_LEAST_SPREAD_BETWEEN_TESTS = 0.3
"""The share of a result column's variance, on a log scale, that lies between its tests."""
_MOST_KINDS = 30
"""Distinct values in a column of fractions or statistics."""
_LEAST_VALUES_A_TEST = 1.5
"""Different values for each test, on average, in a column of results."""
_STATISTIC_SHARE = 0.6
"""Of the cells of a column that names statistics."""


@dataclass(frozen=True)
class LongColumns:
    tests: RawColumn
    values: list[RawColumn]
    """Usually one column, but there may be one each for influent and effluent."""
    units: RawColumn | None
    fractions: RawColumn | None
    statistics: RawColumn | None
    detection_limits: RawColumn | None
    detection_units: RawColumn | None


def is_long(table: RawTable) -> bool:
    """Returns whether the table has a row for each result, with the test named in a column."""
    return _tests(table) is not None and bool(value_columns(table))


def long_columns(table: RawTable) -> LongColumns:
    """Returns what the columns of a long export are for."""
    tests = _tests(table)
    values = value_columns(table)
    assert tests is not None
    rest = [field for field in table.fields if field is not tests and field not in values]
    unit_columns = [field for field in rest if label(field.heading.label).has("unit") and field.counts[TEXT]]
    unit_columns = unit_columns or [field for field in rest if field.counts[TEXT] and field.share(known_unit) > 0.5]
    limits = next((field for field in rest if _holds_detection_limits(field)), None)
    of_limits = [field for field in unit_columns if label(field.heading.label).has("detection")]
    of_results = [field for field in unit_columns if field not in of_limits]
    worded = [field for field in rest if field.counts[TEXT] and field.distinct <= _MOST_KINDS]
    return LongColumns(
        tests=tests,
        values=values,
        units=_nearest(table, of_results or unit_columns, values[0]),
        fractions=next((field for field in worded if _holds_fractions(field)), None),
        statistics=next((field for field in worded if _holds_statistics(field)), None),
        detection_limits=limits,
        detection_units=_nearest(table, of_limits, limits) if limits else None,
    )


def value_columns(table: RawTable) -> list[RawColumn]:
    """Returns the columns that hold a long export's results, by their headers or else by how they vary."""
    roles = assign_roles(table.fields)
    numeric = [field for field in roles.results if field.counts[NUMBER]]
    called = [field for field in numeric if _says_value(field)]
    is_by_stream = any(field.heading.stream for field in called)
    if len(called) > 1 and not is_by_stream:
        called = [field for field in called if label(field.name).only("value")] or called
        # "Result" and "Numeric result" say the same, and the one that keeps "<" says more.
        return [max(called, key=lambda f: (np.count_nonzero(f.pool.qualifiers(f.codes)), f.distinct))]
    tests = _tests(table)
    if called or len(numeric) < 2 or tests is None:
        return called or numeric
    # A limit or a test's code is the same for each test, and a coordinate or a depth says nothing of the test.
    fewest = _LEAST_VALUES_A_TEST * tests.distinct
    varying = [field for field in numeric if count_combinations(tests.groups, field.groups) > fewest]
    by_test = [field for field in varying if _spread_between(field, tests.groups) > _LEAST_SPREAD_BETWEEN_TESTS]
    if not by_test and (date := roles.holder(Role.DATE)):
        by_test = [field for field in varying if field.distinct > count_combinations(date.groups)]
    return by_test or varying or numeric


def _tests(table: RawTable) -> RawColumn | None:
    """Returns the column that names each row's test."""
    if sum(bool(field.heading.analyte and field.counts[NUMBER]) for field in table.fields) > 1 or table.sheet.turned:
        return None
    scores = {}
    for field in table.fields:
        words = label(field.heading.label)
        if (
            field.counts[TEXT] > len(table) / 2
            and (not purpose(field.heading) or words.has("parameter"))
            and not words.has("unit", "method", "remark")
        ):
            tests = field.share(lambda text: label(text).analytes)
            called = words.has("parameter") and not purpose(field.heading) and any(map(_says_value, table.fields))
            scores[field] = tests + called if called or (tests > 0.5 and field.distinct > 1) else 0
            # A test's code serves only where no column has its name.
            scores[field] /= 4 if purpose(field.heading) else 1
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] else None


def _says_value(field: RawColumn) -> bool:
    words = label(field.heading.label)
    return words.has("value") and not words.has(
        "unit", "flag", "limit", "date", "code", "id", "sign", "method", "depth"
    )


def _spread_between(field: RawColumn, groups: Ints) -> float:
    """Returns the correlation ratio (eta squared) of the column's logarithms on the groups."""
    is_positive = field.values > 0
    if not is_positive.any():
        return 0
    logs = np.log(field.values[is_positive])
    group_of = np.unique(groups[is_positive], return_inverse=True)[1]
    means = np.bincount(group_of, logs) / np.bincount(group_of)
    return float(means[group_of].var() / logs.var()) if logs.var() else 0


def _nearest(table: RawTable, units: list[RawColumn], numbers: RawColumn) -> RawColumn | None:
    """Exports also give units for the depth and the like. A number's own are the nearest, and usually follow it."""
    place = table.fields.index(numbers) + 0.25
    return min(units, key=lambda field: abs(table.fields.index(field) - place), default=None)


def _holds_detection_limits(field: RawColumn) -> bool:
    return field.counts[NUMBER] > field.counts[TEXT] and label(field.heading.label).has("detection")


def _holds_fractions(field: RawColumn) -> bool:
    return "fraction" in label(field.heading.label).tokens or field.share(lambda text: label(text).only("fraction")) > 0


def _holds_statistics(field: RawColumn) -> bool:
    if purpose(field.heading) in ("site", "place"):
        return False
    return field.share(lambda text: label(text).has("statistic") and len(text) < 30) > _STATISTIC_SHARE

"""The columns of a long export, which has a row for each result: which names the test, and which holds the number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.units import known_unit
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import NUMBER, TEXT, Sheet
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, count_combinations
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import assign_roles

_LEAST_SPREAD_BETWEEN_TESTS = 0.3
"""The share of a result column's variance, on a log scale, that lies between its tests."""
_MOST_KINDS = 30
"""Distinct values in a column of fractions or statistics."""
_LEAST_VALUES_A_TEST = 1.5
"""Different values for each test, on average, in a column of results."""
_MOST_CELLS_OF_A_CODE_LIST = 100_000
_LEAST_VARIETY = 0.25
"""Of the different values in the likeliest column of results, the share that a second one must have."""
_STATISTIC_SHARE = 0.6
"""Of the cells of a column that names statistics."""


def propose_export(table: RawTable, options: ReadOptions) -> None:
    """If the table has a row for each result, records in `table.mapped` which column is which part."""
    named = {field.name: field for field in table.fields}
    told = {part: name for part, name in options.export.items() if not name or name in named}
    is_told = options.shape == "results"
    tests = named.get(told.get("test", "")) or _tests(table) or (_likeliest_tests(table) if is_told else None)
    if tests is None or options.shape not in (None, "results"):
        return
    values = [named[told["result"]]] if told.get("result") else _value_columns(table, tests)
    if not values:
        return
    rest = [field for field in table.fields if field is not tests and field not in values]
    unit_columns = [field for field in rest if label(field.heading.label).has("unit") and field.counts[TEXT]]
    unit_columns = unit_columns or [field for field in rest if field.counts[TEXT] and field.share(known_unit) > 0.5]
    limits = next((field for field in rest if _holds_detection_limits(field)), None)
    of_limits = [field for field in unit_columns if label(field.heading.label).has("detection")]
    of_results = [field for field in unit_columns if field not in of_limits]
    worded = [field for field in rest if field.counts[TEXT] and field.distinct <= _MOST_KINDS]
    proposed = {
        "unit": _nearest(table, of_results or unit_columns, values[0]),
        "fraction": next((field for field in worded if _holds_fractions(field)), None),
        "statistic": next((field for field in worded if _holds_statistics(field)), None),
        "limit": limits,
        "limit_unit": _nearest(table, of_limits, limits) if limits else None,
    }
    parts = {part: field.name for part, field in proposed.items() if field} | told
    parts |= {"test": tests.name, "result": values[0].name}
    # An export may have one column of results for the influent and one for the effluent.
    parts |= {f"result {number}": field.name for number, field in enumerate(values[1:], 2)}
    if values[1:] and "several_results" not in options.findings and not any(field.heading.stream for field in values):
        table.questions.append(_which_results(values))
    table.mapped = replace(table.mapped, shape="results", parts={part: name for part, name in parts.items() if name})


def _which_results(values: list[RawColumn]) -> Question:
    finding = tr("More than one column could hold the results: {names}.", names=listed([f.name for f in values], 4))
    answers = [
        AnswerOption("all", tr("All of them")),
        *(AnswerOption(f"column {field.name}", field.name, {"export": {"result": field.name}}) for field in values),
    ]
    return audit_question("layout", "several_results", finding, tr("Which one does?"), answers)


def name_test_codes(table: RawTable, others: Sequence[Sheet], options: ReadOptions) -> None:
    """Replaces the codes in the column of tests by the names that another sheet lists for them."""
    index, tests = next((n, f) for n, f in enumerate(table.fields) if f.name == table.mapped.parts["test"])
    if options.test_names == "" or (not options.test_names and tests.share(lambda text: label(text).analytes) > 0.5):
        return
    table.mapped = replace(table.mapped, test_names="")
    codes = tests.texts()
    for sheet in (sheet for sheet in others if options.test_names in (None, sheet.source.sheet)):
        if names := _names_of(set(codes) - {""}, sheet, is_told=bool(options.test_names)):
            table.fields[index] = tests.with_texts(np.array([names.get(code) or code for code in codes], object))
            table.mapped = replace(table.mapped, test_names=sheet.source.sheet)
            return


def _names_of(codes: set[str], sheet: Sheet, is_told: bool) -> dict[str, str]:
    """Returns each code's name, if the sheet lists most of the codes once, beside a column that names more tests."""
    if not 0 < sheet.codes.size <= _MOST_CELLS_OF_A_CODE_LIST:
        return {}
    columns = [[sheet.text(row, column) for row in range(len(sheet.rows))] for column in range(len(sheet.columns))]
    listing = max(columns, key=lambda cells: len(codes.intersection(cells)))
    rows = [row for row, cell in enumerate(listing) if cell in codes]
    if not len(codes) / 2 < len(rows) <= len(codes):
        return {}

    def known(cells: list[str]) -> tuple[int, int]:
        return sum(bool(label(cells[row]).analytes) for row in rows), len({cells[row] for row in rows})

    names = max((cells for cells in columns if cells is not listing), key=known, default=listing)
    return {listing[row]: names[row] for row in rows} if is_told or known(names)[0] > known(listing)[0] else {}


def _value_columns(table: RawTable, tests: RawColumn) -> list[RawColumn]:
    """Returns the columns that hold a long export's results, by their headers or else by how they vary."""
    roles = assign_roles([field for field in table.fields if field is not tests])
    numeric = [field for field in roles.results if field.counts[NUMBER]]
    called = [field for field in numeric if _says_value(field)]
    is_by_stream = any(field.heading.stream for field in called)
    if len(called) > 1 and not is_by_stream:
        called = [field for field in called if label(field.name).only("value")] or called
        # "Result" and "Numeric result" say the same, and the one that keeps "<" says more.
        return [max(called, key=lambda f: (np.count_nonzero(f.pool.qualifiers(f.codes)), f.distinct))]
    if called or len(numeric) < 2:
        return called or numeric
    # A limit or a test's code is the same for each test, and a coordinate or a depth says nothing of the test.
    fewest = _LEAST_VALUES_A_TEST * tests.distinct
    varying = [field for field in numeric if count_combinations(tests.groups, field.groups) > fewest]
    by_test = [field for field in varying if _spread_between(field, tests.groups) > _LEAST_SPREAD_BETWEEN_TESTS]
    if not by_test and (date := roles.holder(Role.DATE)):
        by_test = [field for field in varying if field.distinct > count_combinations(date.groups)]
    likely = by_test or varying or numeric
    return [field for field in likely if field.distinct > _LEAST_VARIETY * max(other.distinct for other in likely)]


def _tests(table: RawTable) -> RawColumn | None:
    """Returns the column that names each row's test."""
    if sum(bool(field.heading.analyte and field.counts[NUMBER]) for field in table.fields) > 1 or table.sheet.turned:
        return None
    has_results = any(
        _says_value(field) or (field.is_text and label(field.name).only("unit")) for field in table.fields
    )
    scores = {}
    for field in table.fields:
        words = label(field.heading.label)
        if (
            (field.counts[TEXT] > len(table) / 2 or (words.has("parameter") and words.has("code", "id")))
            and (not purpose(field.heading) or words.has("parameter"))
            and not words.has("unit", "method", "remark")
        ):
            tests = field.share(lambda text: label(text).analytes)
            called = words.has("parameter") and purpose(field.heading) in (None, "code") and has_results
            scores[field] = tests + called if called or (tests > 0.5 and field.distinct > 1) else 0
            # A test's code serves only where no column has its name.
            scores[field] /= 4 if purpose(field.heading) else 1
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] else None


def _likeliest_tests(table: RawTable) -> RawColumn | None:
    """Returns a first proposal for a table that the user says is an export: the words that change most often."""
    worded = [field for field in table.fields if field.is_text and 1 < field.distinct <= len(table) / 2]
    return max(worded or table.fields[:1], key=lambda field: np.count_nonzero(np.diff(field.groups)), default=None)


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

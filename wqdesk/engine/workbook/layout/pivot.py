"""A long export, with a row for each result, turned into a row for each sample."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import EXACT, Heading, Role
from wqdesk.engine.samples.headings import describe, split_unit
from wqdesk.engine.samples.naming import analyte_of
from wqdesk.engine.samples.units import ELEMENT_SHARE, quantity, stated_unit
from wqdesk.engine.samples.vocabulary import analytes, label, squeezed
from wqdesk.engine.workbook.audit import splitting_codes, unexplained_repeats
from wqdesk.engine.workbook.files.sheet import DATE, MOST_CELLS, TEXT, too_large
from wqdesk.engine.workbook.formats import SAMPLE_PARTS
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, combinations, count_combinations, earlier_uses
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import assign_roles

Parts = dict[str, RawColumn]
_MOST_ADDED_SAMPLES = 1.2
"""A column that tells two samples apart adds hardly more samples than there were repeats."""


class _Test(NamedTuple):
    name: str
    detail: str
    """Its statistic, and the value of any column that the user said tells tests apart."""
    unit: str | None


def pivot(table: RawTable, options: ReadOptions, progress: Progress) -> RawTable:
    """Returns the table with a column for each test."""
    named = {field.name: field for field in reversed(table.fields)}
    parts = {part: named[name] for part, name in table.mapped.parts.items() if name in named}
    details = [field for field in table.fields if options.splits.get(field.name) == "test"]
    describing = [field for part, field in parts.items() if part not in SAMPLE_PARTS] + details
    others = [field for field in table.fields if field not in describing]
    values = [_with_units_and_limits(field, parts) for part, field in parts.items() if part.startswith("result")]
    keys = [parts[part] for part in SAMPLE_PARTS if part in parts and part != "site_name"]
    keys = _sample_keys(others, options, keys)
    group = combinations(np.zeros(len(table), int), *(field.groups for field in keys))
    test_of, tests = _tests(parts, details, values[0].unit_codes, group)
    unused = [field for field in others if field not in keys and not table.mapped.format]
    sample_of, repeat = _samples(group, test_of, unused)
    count = int(sample_of.max()) + 1
    if count * len(tests) * len(values) > MOST_CELLS:
        raise too_large(table.sheet.source.label)
    first = np.unique(sample_of, return_index=True)[1]
    # What changes from one result of a sample to the next, such as a method, does not describe the sample.
    varying = [field for field in others if (field.groups != field.groups[first][sample_of]).any()]
    kept = [f for f in others if f not in varying or f.counts[DATE] or purpose(f.heading) in ("date", "site")]
    fields = [replace(f.take(first), is_aside=True) for f in kept if count < len(table) or not _follows(f, test_of)]
    for index, test in enumerate(tests):
        progress.check()
        rows = np.flatnonzero(test_of == index)
        row_of = np.full(count, -1)
        row_of[sample_of[rows]] = rows
        for field in values:
            heading = _heading(test, field.heading, is_one_of_several=len(values) > 1)
            fields.append(replace(field.take(row_of), heading=heading, headless=False, role=None))
    pivoted = replace(table.copy(), fields=fields, sample_of=sample_of)
    if repeat is not None:
        pivoted.notices.append(_repeat_notice(parts["test"], repeat))
    if not table.mapped.format:
        hidden = [field for field in unused if field not in kept]
        pivoted.questions += unexplained_repeats(parts["test"], group, test_of, unused, options) or splitting_codes(
            hidden, [values[0].values], test_of, options
        )
    return pivoted


def _with_units_and_limits(values: RawColumn, parts: Parts) -> RawColumn:
    """Returns the results with their units, and with the detection limit for each "<" or ">" that has no number."""
    if units := parts.get("unit"):
        values = replace(values, unit_codes=np.where(units.kinds == TEXT, units.codes, 0))
    if limits := parts.get("limit"):
        own = values.pool.qualifiers(values.codes)
        signs = np.where(own != EXACT, own, values.signs).astype(np.int8)
        lacks_number = (signs != EXACT) & ~(values.values > 0) & (limits.values > 0)
        unit_codes = values.unit_codes
        if units := parts.get("limit_unit"):
            unit_codes = np.where(lacks_number & (units.kinds == TEXT), units.codes, unit_codes)
        values = replace(
            values,
            codes=np.where(lacks_number, limits.codes, values.codes),
            numbers=np.where(lacks_number, limits.numbers, values.numbers),
            signs=signs,
            unit_codes=unit_codes,
        )
    return _with_basis(values, parts["basis"]) if "basis" in parts else values


def _with_basis(values: RawColumn, bases: RawColumn) -> RawColumn:
    """Returns the results with "as NO3" added to the unit of those that are weighed as an ion."""
    unit_codes = values.unit_codes.copy()
    for ion in ELEMENT_SHARE:
        is_ion = bases.where(lambda text, ion=ion: squeezed(text) == f"as{ion.casefold()}")  # type: ignore[misc]
        for code in np.unique(unit_codes[is_ion & (unit_codes != 0)]):
            unit = (stated_unit(values.pool.text(code)) or "").partition(" as ")[0]
            unit_codes[is_ion & (values.unit_codes == code)] = values.pool[f"{unit} as {ion}"]
    return replace(values, unit_codes=unit_codes)


def _heading(test: _Test, values: Heading, is_one_of_several: bool) -> Heading:
    levels = [test.name, values.label] if is_one_of_several or values.stream else [test.name]
    unit = test.unit or (None if split_unit(test.name)[1] else values.unit)
    heading = describe(levels, unit)
    if not test.detail:
        return heading
    detailed = replace(heading, label=f"{heading.label}, {test.detail}")
    return replace(detailed, name=detailed.title)


def _follows(field: RawColumn, test_of: Ints) -> bool:
    """Returns whether a column only describes the test, as its code does."""
    varies = field.distinct > 1 and purpose(field.heading) not in ("date", "site", "id")
    is_free = field.role in (None, Role.NOTE) and not field.counts[DATE]
    return varies and is_free and count_combinations(test_of, field.groups) <= count_combinations(test_of)


def _test_name(name: str, fraction: str, basis: str) -> str:
    """Dissolved phosphorus is not total phosphorus, but dissolved nitrate is nitrate."""
    words = label(fraction)
    key = analyte_of(name)
    test = analytes().get(key or "")
    is_its_nature = test and test.fraction and words.only(test.fraction)
    if words.has("fraction", "variant") and not is_its_nature:
        return f"{name}, {fraction}"
    if basis and key in ("nh4n", "no3n", "no2n", "po4p") and " as " not in name:
        return f"{name} as {'P' if key == 'po4p' else 'N'}"
    return name or "No test named"


def _tests(parts: Parts, details: list[RawColumn], unit_codes: Ints, group: Ints) -> tuple[Ints, list[_Test]]:
    """Returns each row's test, and the tests, each in its commonest unit. Units that cannot be converted make two."""
    if (statistics := parts.get("statistic")) and count_combinations(statistics.groups) > 1:
        details = [statistics, *details]
    naming = [parts.get(part) for part in ("test", "fraction", "basis")]
    kind_of = combinations(unit_codes, *(field.groups for field in (*naming, *details) if field))
    _, firsts, counts = np.unique(kind_of, return_index=True, return_counts=True)
    names = [_test_name(*(field.text(row) if field else "" for field in naming)) for row in firsts]
    stated = [stated_unit(parts["test"].pool.text(unit_codes[row])) for row in firsts]
    usual = {squeezed(names[kind]): stated[kind] for kind in np.argsort(counts, kind="stable") if stated[kind]}
    kinds = [
        _Test(name, ", ".join(filter(None, (field.text(row) for field in details))), unit or usual.get(squeezed(name)))
        for name, unit, row in zip(names, stated, firsts, strict=True)
    ]
    alike: dict[tuple[object, ...], list[int]] = {}
    for kind, test in enumerate(kinds):
        key = squeezed(test.name), squeezed(test.detail), quantity(test.unit) or test.unit
        alike.setdefault(key, []).append(kind)
    tests: list[_Test] = []
    test_of = np.zeros(len(kind_of), int)
    for own in alike.values():
        units = Counter[str | None]()
        for kind in own:
            units[kinds[kind].unit] += counts[kind]
        rows = np.flatnonzero(np.isin(kind_of, own))
        unit = max(units, key=lambda unit: (" as " not in (unit or ""), units[unit]))
        test_of[rows] = len(tests)
        is_converted = "basis" in parts and unit is not None and names[own[0]].endswith((" as N", " as P"))
        tests.append(kinds[own[0]]._replace(unit=unit.partition(" as ")[0] if unit and is_converted else unit))
        for other in (other for other in units if other != unit):
            # A result that is given in two units is no second sample.
            is_other = np.isin(kind_of[rows], [kind for kind in own if kinds[kind].unit == other])
            is_usual = np.isin(kind_of[rows], [kind for kind in own if kinds[kind].unit == unit])
            if len(twins := rows[is_other & np.isin(group[rows], group[rows[is_usual]])]):
                test_of[twins] = len(tests)
                tests.append(
                    kinds[own[0]]._replace(name=names[own[0]].removesuffix(" as N").removesuffix(" as P"), unit=other)
                )
    return test_of, tests


def _sample_keys(others: list[RawColumn], options: ReadOptions, declared: list[RawColumn]) -> list[RawColumn]:
    """Returns the columns whose values together identify a sample."""
    roles = assign_roles(others, options)
    keys = [field for field in others if roles.of[field] in (Role.DATE, Role.SITE) or field.name in options.splits]
    if declared:
        return keys + declared
    keys += roles.parts.values()
    if not roles.holder(Role.SITE):
        keys += [field for field in others if purpose(field.heading) == "coordinate"]
    ids = roles.holder(Role.ID)
    if ids and ids.distinct < np.count_nonzero(ids.codes):
        keys.append(ids)
    else:
        keys += [field for field in others if purpose(field.heading) == "time"]
    return keys + [f for f in others if purpose(f.heading) in ("site", "code") and label(f.heading.label).has("site")]


def _samples(group: Ints, test_of: Ints, unused: list[RawColumn]) -> tuple[Ints, Ints | None]:
    """Returns each row's sample, and the rows, if any, whose test comes again with nothing to tell the two apart."""
    sample_of = _with_repeats(group, test_of)
    # Where a test comes twice, another column, such as the depth, may show which results belong together.
    for field in unused:
        if sample_of.max() > group.max() and field.distinct > 1:
            finer = combinations(group, field.groups)
            split = _with_repeats(finer, test_of)
            is_telling = count_combinations(finer, test_of) > count_combinations(group, test_of)
            if is_telling and split.max() <= _MOST_ADDED_SAMPLES * sample_of.max() + 1:
                group = finer
                sample_of = split
    return sample_of, None if sample_of.max() == group.max() else np.flatnonzero(earlier_uses(group, test_of))


def _with_repeats(group: Ints, test_of: Ints) -> Ints:
    return combinations(group, earlier_uses(group, test_of))


def _repeat_notice(tests: RawColumn, repeats: Ints) -> Notice:
    row = int(repeats[0])
    text = tr(
        "{test} appears twice for one sample, the second time at {cell}. "
        "Repeated results ({count} in all) are read as samples of their own.",
        test=tests.text(row),
        cell=tests.address(row) or tests.name,
        count=len(repeats),
    )
    return Notice("repeated_result", text, Severity.WARNING, tests.address(row))

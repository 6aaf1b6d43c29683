"""Questions about what a reading leaves unexplained. They come from the table's structure, and not from its words."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.units import known_unit
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.audit_cells import (
    doubtful_tests,
    garbled_cells,
    possible_controls,
    results_set_aside,
    some_values,
)
from wqdesk.engine.workbook.audit_sites import (
    FEWEST_REPEATS,
    SiteAudit,
    are_repeats_of_one_place,
    day_numbers,
    may_tell_apart,
    telling_column,
)
from wqdesk.engine.workbook.files.sheet import DATE
from wqdesk.engine.workbook.layout.left_out import is_many
from wqdesk.engine.workbook.layout.table import RawColumn, combinations, count_combinations
from wqdesk.engine.workbook.options import SHAPES, ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import Roles, holds_serials

MOST_CODES = 8
FEWEST_IN_A_GROUP = 3
LEAST_CONTRAST = 5
"""Times by which one code's results exceed another's, with no overlap between most of them."""
LEAST_MORE_DAYS = 3
"""Times as many different days, for each site, as the column that was taken for the date."""
_WHEN = ("date", "year", "month", "day")
_WITH_A_YEAR = re.compile(r"(?<![\d.])(\d{3,4})?(19[5-9]|20[0-6])\d(?!\d)")
_FIRST_SERIAL = 25_000
"""Excel's count of days in 1968."""
_MOSTLY = 0.8


def audit(roles: Roles, columns: Sequence[Column], options: ReadOptions) -> list[Question]:
    """Returns the questions about a table of samples. `columns` are what the fields of `roles` became."""
    by_role = {column.role: column for column in reversed(columns)}
    dates, sites = by_role.get(Role.DATE), by_role.get(Role.SITE)
    results = [column for column in columns if column.role is Role.RESULT]
    site_of = (
        np.zeros(len(columns[0].values), int) if sites is None else np.unique(sites.values, return_inverse=True)[1]
    )
    unused = [f for f, role in roles.of.items() if role is Role.NOTE and not f.role and f.name not in options.roles]
    unused = [field for field in unused if field not in roles.parts.values()]
    judged = [column.values for column in results if column.heading.test and column.heading.test.unit == "mg/L"]
    date = roles.holder(Role.DATE)
    is_dating_told = "other_date" in options.findings or (date and (date.role or date.name in options.roles))
    about_samples = (
        _unseen_export(unused, results, options)
        or (not is_dating_told and (_other_date(dates, site_of, unused) if dates else _no_date(roles, site_of, unused)))
        or SiteAudit(roles, dates.values if dates else None, site_of, unused, options).questions()
        or splitting_codes(unused, judged, site_of, options)
    )
    return [
        *about_samples,
        *garbled_cells(roles, dates, options),
        *(results_set_aside(unused, results, options) or doubtful_tests(results, options)),
        *possible_controls(roles, options),
    ]


def _unseen_export(unused: list[RawColumn], results: list[Column], options: ReadOptions) -> list[Question]:
    """A column that gives each row a unit of its own belongs to an export, with a row for each result."""
    units = next((f for f in unused if f.is_text and f.distinct > 1 and f.share(known_unit) > 0.5), None)
    if units is None or units.is_aside or options.shape or any(column.heading.test for column in results):
        return []
    finding = tr("{column} gives each row its own unit ({values}).", column=units.name, values=some_values(units))
    answers = [AnswerOption(shape, SHAPES[shape], {"shape": shape}) for shape in ("results", "samples")]
    return [
        audit_question("layout", "unseen_export", finding, tr("What does the table have?"), answers, column=units.name)
    ]


def unexplained_repeats(
    tests: RawColumn, group: Ints, test_of: Ints, unused: list[RawColumn], options: ReadOptions
) -> list[Question]:
    """Returns a question if an export often has a test twice for one site and date."""
    candidates = [field for field in unused if may_tell_apart(field) and field.distinct <= len(group) / 2]
    field = telling_column([group, test_of], candidates)
    repeats = len(group) - count_combinations(group, test_of)
    key = f"repeated_tests:{field.name if field else ''}"
    if key in options.findings or options.splits or not (field or is_many(repeats, len(group))):
        return []
    keep = AnswerOption("same", tr("Repeat samples of one site"))
    if field is None:
        finding = tr("{count} results repeat a test for the same site and date.", count=repeats)
        asking = tr("If they are not repeat samples, check which columns are the date, the site and the test.")
        return [audit_question("layout", key, finding, asking, [keep], column=tests.name)]
    if are_repeats_of_one_place(field):
        return []
    finding = tr(
        "{count} results repeat a test for the same site and date, and differ only in {column} ({values}).",
        count=repeats,
        column=field.name,
        values=some_values(field),
    )
    answers = [
        AnswerOption("site", tr("Different sites"), {"splits": {field.name: "site"}}),
        AnswerOption("test", tr("Different tests"), {"splits": {field.name: "test"}}),
        keep,
    ]
    return [audit_question("layout", key, finding, tr("What are they?"), answers, column=field.name)]


def splitting_codes(
    unused: Sequence[RawColumn], results: Sequence[Floats], alike: Ints, options: ReadOptions
) -> list[Question]:
    """Returns a question if a column of a few codes splits the results into very different groups.

    Results are compared only among the rows that have the same number in `alike`: one site's, or one test's.
    """
    for field in unused:
        key = f"different_groups:{field.name}"
        is_settled = key in options.findings or field.name in options.left_out or field.name in options.splits
        is_coded = field.distinct + (not field.codes.all()) in range(2, MOST_CODES + 1)
        if is_settled or not is_coded or not may_tell_apart(field) or purpose(field.heading) == "coordinate":
            continue
        contrasts = [found for values in results for found in _contrasts(field, values, alike)]
        split = [pair for pair in contrasts if pair]
        if len(split) > len(contrasts) / 2:
            low, high = (field.text(row) for row in split[0])
            finding = tr(
                'Results where {column} is "{high}" are far above those where it is "{low}".',
                column=field.name,
                high=high,
                low=low,
            )
            answers = [
                AnswerOption("same", tr("Yes, keep them together")),
                AnswerOption("site", tr("No, different sites"), {"splits": {field.name: "site"}}),
                *(
                    AnswerOption(
                        f"without {code}", tr('Leave out "{code}"', code=code), {"left_out": {field.name: [code]}}
                    )
                    for code in filter(None, (low, high))
                ),
            ]
            asking = tr("Are they all real samples from the same place?")
            return [audit_question("layout", key, finding, asking, answers, column=field.name)]
    return []


def _contrasts(field: RawColumn, values: Floats, alike: Ints) -> list[tuple[int, int] | None]:
    """For each set of like rows, returns a row of its lowest group and one of its highest, or None if they are near."""
    rows = np.flatnonzero(values > 0)
    if not len(rows):
        return []
    cell_of = combinations(alike[rows], field.groups[rows])
    order = np.lexsort((values[rows], cell_of))
    rows, sizes = rows[order], np.bincount(cell_of)
    starts = np.cumsum(sizes) - sizes
    is_large = sizes >= FEWEST_IN_A_GROUP
    starts, sizes = starts[is_large], sizes[is_large]
    lowest, middle, highest = (values[rows[starts + (share * sizes).astype(int)]] for share in (0.1, 0.5, 0.89))
    groups: dict[int, list[int]] = {}
    for index, own in enumerate(alike[rows[starts]].tolist()):
        groups.setdefault(own, []).append(index)
    ends = [(min(own, key=middle.__getitem__), max(own, key=middle.__getitem__)) for own in groups.values() if own[1:]]
    return [
        (rows[starts[low]], rows[starts[high]])
        if middle[high] >= LEAST_CONTRAST * middle[low] and lowest[high] > highest[low]
        else None
        for low, high in ends
    ]


def _no_date(roles: Roles, site_of: Ints, unused: list[RawColumn]) -> list[Question]:
    """No date was found, though a header promises one, or a site's rows differ in what looks like one."""
    sites = count_combinations(site_of)
    unknown = [field for field in roles.results if not (field.heading.analyte or field.heading.unit or field.role)]
    headed = (f for f in unused if f.distinct and (purpose(f.heading) in _WHEN or _has_digits_for_a_date(f)))
    alike = (f for f in unused + unknown if _looks_like_dates(f) and count_combinations(site_of, f.groups) > sites)
    field = next(chain(roles.parts.values(), headed, alike), None)
    if field is None:
        return []
    finding = tr(
        "No sample dates could be read from {column} ({values}).", column=field.name, values=some_values(field)
    )
    asking = tr("Give each sample a whole date in the workbook, or go on without dates.")
    answers = [AnswerOption("none", tr("Go on without dates"))]
    if holds_serials(field):
        asking = tr("Which is the sample date?")
        answers.insert(0, AnswerOption("other", field.name, {"roles": {field.name: "date"}}))
    return [audit_question("date", "other_date", finding, asking, answers, column=field.name)]


def _has_digits_for_a_date(field: RawColumn) -> bool:
    return label(field.name).ends_with("date") and field.share(lambda text: text[0].isdigit()) > 0.5


def _looks_like_dates(field: RawColumn) -> bool:
    """Returns whether nearly all its cells have a year in them, or it counts days or seconds upward."""
    if purpose(field.heading) not in (None, "setting", "time") or label(field.heading.label).has("remark"):
        return False
    steps = np.diff(field.values)
    is_count = len(steps) > FEWEST_REPEATS and (steps >= 0).mean() > _MOSTLY and np.nanmin(field.values) > _FIRST_SERIAL
    return bool(is_count) or (field.is_whole and field.share(_WITH_A_YEAR.search) > _MOSTLY)


def _other_date(dates: Column, site_of: Ints, unused: list[RawColumn]) -> list[Question]:
    """A site's date hardly varies, though another column of dates does."""
    others = [field for field in unused if field.counts[DATE] > len(site_of) / 2]
    if not others or np.isnat(dates.values).all():
        return []
    visits = count_combinations(site_of, day_numbers(dates.values))
    if visits > len(site_of) / 2:
        return []
    counts = {field: len(set(zip(site_of.tolist(), field.each(_without_time), strict=True))) for field in others}
    field = max(counts, key=counts.__getitem__)
    if counts[field] < LEAST_MORE_DAYS * visits:
        return []
    finding = tr(
        "{column} was read as the date, but it hardly varies, and {other} does.", column=dates.name, other=field.name
    )
    answers = [AnswerOption("other", field.name, {"roles": {field.name: "date"}}), AnswerOption("same", dates.name)]
    return [audit_question("date", "other_date", finding, tr("Which is the sample date?"), answers, column=dates.name)]


def _without_time(text: str) -> str:
    return text.replace("T", " ").partition(" ")[0] if ":" in text else text

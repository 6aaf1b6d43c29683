"""Questions about what a reading leaves unexplained. They come from the table's structure, and not from its words."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, NUMBER, TEXT
from wqdesk.engine.workbook.layout.left_out import is_many
from wqdesk.engine.workbook.layout.table import RawColumn, combinations, count_combinations
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import Roles

LEAST_REPEATED = 0.05
"""The share of rows that must repeat a site and date, before an explanation is looked for."""
FEWEST_REPEATS = 3
_LEAST_EXPLAINED = 0.8
"""The share of those repeats that a column must tell apart."""
MOST_CODES = 8
FEWEST_IN_A_GROUP = 3
LEAST_CONTRAST = 5
"""Times by which one code's results exceed another's, with no overlap between most of them."""
LEAST_MORE_DAYS = 3
"""Times as many different days as the column that was taken for the date."""
MOST_UNREAD = 0.1
"""The share of a column's cells that may be garbled with no question."""
_FEWEST_UNKNOWN = 3
_MOST_OFFERED = 60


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
    about_samples = (
        _other_date(roles, dates, site_of, unused, options)
        or _unidentified(roles, dates, site_of, unused, options)
        or splitting_codes(unused, judged, site_of, options)
    )
    return [*about_samples, *_garbled(roles, dates, options), *_no_known_test(results, options)]


def _may_tell_apart(field: RawColumn) -> bool:
    """Returns whether a column could name sites or kinds of sample, which times, remarks and measurements do not."""
    is_when = field.counts[DATE] + field.counts[CLOCK] > field.counts[TEXT] or purpose(field.heading) in (
        "time",
        "date",
    )
    return field.distinct > 0 and not is_when and not label(field.heading.label).has("remark")


def _telling(keys: Sequence[Ints], fields: Sequence[RawColumn]) -> RawColumn | None:
    """Returns the column with the fewest values that tells apart most of the rows that have the same keys."""
    count = len(keys[0])
    repeats = count - count_combinations(*keys)
    if repeats < max(FEWEST_REPEATS, LEAST_REPEATED * count):
        return None
    most_left = (1 - _LEAST_EXPLAINED) * repeats
    telling = [field for field in fields if count - count_combinations(*keys, field.groups) <= most_left]
    return min(telling, key=lambda field: (not field.is_text, field.distinct), default=None)


def _are_repeats_of_one_place(field: RawColumn) -> bool:
    return (
        label(field.heading.label).has("replicate", "depth")
        or field.share(lambda text: label(text).only("manner")) == 1
    )


def _unidentified(
    roles: Roles, dates: Column | None, site_of: Ints, unused: list[RawColumn], options: ReadOptions
) -> list[Question]:
    """Site and date do not identify a sample, though an unused column would."""
    if dates is None or options.no_site:
        return []
    rows = np.flatnonzero(~np.isnat(dates.values))
    times = [
        field for field in roles.of if purpose(field.heading) == "time" or field.counts[CLOCK] > field.counts[TEXT]
    ]
    keys = [site_of, np.unique(dates.values, return_inverse=True)[1], *(field.groups for field in times)]
    has_site = roles.holder(Role.SITE) is not None
    # Numbers, and words that are new on every row, tell any rows apart. Only a survey's names of sites are like that.
    candidates = [
        field.take(rows)
        for field in unused
        if _may_tell_apart(field) and purpose(field.heading) not in ("counter", "id")
        if field.distinct <= len(rows) / 2 or (field.is_text and not has_site and not purpose(field.heading))
    ]
    field = _telling([key[rows] for key in keys], candidates) if len(rows) else None
    key = f"same_site_and_date:{field.name}" if field else ""
    if field is None or key in options.findings or _are_repeats_of_one_place(field):
        return []
    finding = tr(
        "Some samples have the same site and date, and differ only in {column} ({values}).",
        column=field.name,
        values=_some_values(field),
    )
    as_site = {"splits": {field.name: "site"}} if has_site else {"roles": {field.name: "site"}}
    answers = [AnswerOption("site", tr("Yes, different sites"), as_site), AnswerOption("same", tr("No, the same site"))]
    return [audit_question("site", key, finding, tr("Are those different sites?"), answers, column=field.name)]


def unexplained_repeats(
    tests: RawColumn, group: Ints, test_of: Ints, unused: list[RawColumn], options: ReadOptions
) -> list[Question]:
    """Returns a question if an export often has a test twice for one site and date."""
    candidates = [field for field in unused if _may_tell_apart(field) and field.distinct <= len(group) / 2]
    field = _telling([group, test_of], candidates)
    repeats = len(group) - count_combinations(group, test_of)
    key = f"repeated_tests:{field.name if field else ''}"
    if key in options.findings or options.splits or not (field or is_many(repeats, len(group))):
        return []
    keep = AnswerOption("same", tr("Repeat samples of one site"))
    if field is None:
        finding = tr("{count} results repeat a test for the same site and date.", count=repeats)
        asking = tr("If they are not repeat samples, check which columns are the date, the site and the test.")
        return [audit_question("layout", key, finding, asking, [keep], column=tests.name)]
    if _are_repeats_of_one_place(field):
        return []
    finding = tr(
        "{count} results repeat a test for the same site and date, and differ only in {column} ({values}).",
        count=repeats,
        column=field.name,
        values=_some_values(field),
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
        if is_settled or not is_coded or not _may_tell_apart(field) or purpose(field.heading) == "coordinate":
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


def _other_date(
    roles: Roles, dates: Column | None, site_of: Ints, unused: list[RawColumn], options: ReadOptions
) -> list[Question]:
    """The date hardly varies though another column of dates does, or no date was found though a header promises one."""
    holder = roles.holder(Role.DATE)
    if "other_date" in options.findings or (holder and (holder.role or holder.name in options.roles)):
        return []
    if dates is None:
        field = next((f for f in unused if f.distinct and purpose(f.heading) in ("date", "year", "month", "day")), None)
        if field is None:
            return []
        finding = tr(
            "No sample dates could be read from {column} ({values}).", column=field.name, values=_some_values(field)
        )
        asking = tr("Give each sample a whole date in the workbook, or go on without dates.")
        answers = [AnswerOption("none", tr("Go on without dates"))]
        return [audit_question("date", "other_date", finding, asking, answers, column=field.name)]
    others = [field for field in unused if field.counts[DATE] > len(site_of) / 2]
    days = np.unique(dates.values.astype("datetime64[D]"), return_inverse=True)[1]
    if not others or np.isnat(dates.values).all() or count_combinations(site_of, days) > len(days) / 2:
        return []
    field = max(others, key=_count_days)
    if _count_days(field) < LEAST_MORE_DAYS * (days.max() + 1):
        return []
    finding = tr(
        "{column} was read as the date, but it hardly varies, and {other} does.", column=dates.name, other=field.name
    )
    answers = [AnswerOption("other", field.name, {"roles": {field.name: "date"}}), AnswerOption("same", dates.name)]
    return [audit_question("date", "other_date", finding, tr("Which is the sample date?"), answers, column=dates.name)]


def _count_days(field: RawColumn) -> int:
    return len({text.replace("T", " ").partition(" ")[0] if ":" in text else text for text in set(field.texts())})


def _garbled(roles: Roles, dates: Column | None, options: ReadOptions) -> list[Question]:
    """Many dates, or many of a test's cells, hold digits that could not be read."""
    questions = []
    answers = [AnswerOption("skip", tr("Go on without them"))]
    asking = tr("Correct them in the workbook, or go on without them.")
    date = roles.holder(Role.DATE)
    for field in roles.results if "garbled_numbers" not in options.findings else ():
        if field.heading.analyte and field.counts[TEXT] + field.counts[DATE] >= FEWEST_REPEATS:
            is_garbled = np.isin(field.kinds, (TEXT, DATE)) & field.where(lambda text: any(map(str.isdigit, text)))
            if is_garbled.sum() >= max(FEWEST_REPEATS, MOST_UNREAD * (field.counts[NUMBER] + is_garbled.sum())):
                finding, cell = _unreadable(field, is_garbled)
                questions.append(audit_question("test", "garbled_numbers", finding, asking, answers, cell, field.name))
                break
    if date and dates and "garbled_dates" not in options.findings:
        is_garbled = np.isnat(dates.values) & (date.kinds == TEXT)
        if is_garbled.sum() >= max(FEWEST_REPEATS, MOST_UNREAD * len(is_garbled)):
            finding, cell = _unreadable(date, is_garbled)
            questions.append(audit_question("date", "garbled_dates", finding, asking, answers, cell, date.name))
    return questions


def _unreadable(field: RawColumn, cells: np.ndarray) -> tuple[str, str | None]:
    row = int(cells.argmax())
    finding = tr(
        '{count} cells of {column} could not be read, such as "{text}" in {cell}.',
        count=int(cells.sum()),
        column=field.name,
        text=field.text(row)[:_MOST_OFFERED],
        cell=field.address(row) or field.name,
    )
    return finding, field.address(row)


def _no_known_test(results: list[Column], options: ReadOptions) -> list[Question]:
    """Most of the headers name no known test, and none is a test of organic matter."""
    tests = [column.heading.test for column in results if column.heading.test]
    unknown = [column.name for column in results if not column.heading.test and column.has_value.any()]
    is_answered = "unknown_tests" in options.findings or bool(options.tests)
    if (
        is_answered
        or any(test.is_bod or test.organic for test in tests)
        or len(unknown) < max(_FEWEST_UNKNOWN, len(tests))
    ):
        return []
    finding = tr("These columns are not tests that wqdesk knows by name: {names}.", names=listed(unknown, 4))
    answers = [
        AnswerOption("none", tr("None of them")),
        *(AnswerOption(f"bod5 {name}", name, {"tests": {name: "bod5"}}) for name in unknown[:_MOST_OFFERED]),
    ]
    return [audit_question("test", "unknown_tests", finding, tr("Is one of them BOD5?"), answers)]


def _some_values(field: RawColumn) -> str:
    return listed([text[:_MOST_OFFERED] for text in dict.fromkeys(field.texts()) if text], 3)

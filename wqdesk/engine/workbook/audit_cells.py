"""Questions about single columns: a test that was not recognized, unreadable cells, or rows that may be controls."""

import re
from difflib import SequenceMatcher
from functools import cache
from itertools import product

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.naming import named_test, tests_mentioned
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import analytes, label, plain
from wqdesk.engine.workbook.files.sheet import DATE, NUMBER, TEXT
from wqdesk.engine.workbook.layout.row_kinds import is_control, mentions_control
from wqdesk.engine.workbook.layout.table import RawColumn
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.roles import Roles

MOST_UNREAD = 0.1
"""The share of a column's cells that may be garbled with no question."""
FEWEST_GARBLED = 3
FEWEST_UNKNOWN = 3
FEWEST_DIFFERENT = 5
"""Different numbers in a column, before it seems to hold results and not limits."""
FEWEST_PAIRS = 8
LEAST_CORRELATION = 0.7
"""Of the logarithms of two columns that may be BOD and COD."""
COD_TO_BOD = (1.3, 10)
"""The usual range, from raw sewage to a well-treated effluent."""
_LEAST_LIKENESS = 0.75
MOST_OFFERED = 60
_LONGEST_QUOTE = 40


def garbled_cells(roles: Roles, dates: Column | None, options: ReadOptions) -> list[Question]:
    """Returns a question if many dates, or many of a test's cells, could not be read."""
    questions: list[Question] = []
    for field in roles.results:
        if not questions and field.heading.analyte and field.counts[TEXT] + field.counts[DATE] >= FEWEST_GARBLED:
            is_garbled = np.isin(field.kinds, (TEXT, DATE)) & field.where(lambda text: any(map(str.isdigit, text)))
            questions += _garbled("test", "garbled_numbers", field, is_garbled, field.counts[NUMBER] + is_garbled.sum())
    if dates and (date := roles.holder(Role.DATE)):
        is_garbled = np.isnat(dates.values) & (date.kinds == TEXT)
        questions += _garbled("date", "garbled_dates", date, is_garbled, len(is_garbled))
    return [question for question in questions if question.subject not in options.findings]


def _garbled(topic: str, key: str, field: RawColumn, cells: Bools, total: int) -> list[Question]:
    if cells.sum() < max(FEWEST_GARBLED, MOST_UNREAD * total):
        return []
    row = int(cells.argmax())
    finding = tr(
        '{count} cells of {column} could not be read, such as "{text}" in {cell}.',
        count=int(cells.sum()),
        column=field.name,
        text=field.text(row)[:_LONGEST_QUOTE],
        cell=field.address(row) or field.name,
    )
    asking = tr("Correct them in the workbook, or go on without them.")
    answers = [AnswerOption("skip", tr("Go on without them"))]
    return [audit_question(topic, key, finding, asking, answers, field.address(row), field.name)]


def possible_controls(roles: Roles, options: ReadOptions) -> list[Question]:
    """Returns a question if rows that were read as samples may be blanks or spikes."""
    for field in (field for field, role in roles.of.items() if role is not Role.RESULT and not field.role):
        key = f"possible_controls:{field.name}"
        is_settled = key in options.findings or field.name in options.left_out or "marked_rows" in options.findings
        if is_settled or "dated_rows_left_out" in options.findings or not field.counts[TEXT]:
            continue
        texts = [field.pool.text(code) for code in dict.fromkeys(field.codes[field.kinds == TEXT].tolist())]
        is_remark = label(field.heading.label).has("remark")
        found = [t for t in texts if " " in t and mentions_control(t) and (is_control(t) or not is_remark)]
        if found and len(texts) + (not field.codes.all()) > len(found):
            finding = tr('Some rows say "{text}" under {column}.', text=found[0][:_LONGEST_QUOTE], column=field.name)
            answers = [
                AnswerOption("samples", tr("Yes, real samples")),
                AnswerOption("controls", tr("No, leave them out as QC"), {"left_out": {field.name: found}}),
            ]
            return [audit_question("samples", key, finding, tr("Are they real samples?"), answers, column=field.name)]
    return []


def doubtful_tests(results: list[Column], options: ReadOptions) -> list[Question]:
    """Returns a question if a test of organic matter may stand under a header that was not recognized."""
    known = {column.heading.analyte for column in results if column.heading.analyte}
    unknown = [
        own for own in results if not own.heading.analyte and own.name not in options.tests and own.has_value.any()
    ]
    for doubt, column in product((_named_with_other_words, _nearly_named, _moving_with_its_partner), unknown):
        if question := doubt(column, results):
            return [question]
    is_answered = "unknown_tests" in options.findings or bool(options.tests or options.shape)
    if is_answered or any(map(_is_organic, known)) or len(unknown) < max(FEWEST_UNKNOWN, len(known)):
        return []
    names = [column.name for column in unknown]
    finding = tr("These columns are not tests that wqdesk knows by name: {names}.", names=listed(names, 4))
    answers = [
        AnswerOption("none", tr("None of them")),
        *([] if known else [AnswerOption("sites", tr("They are sites"), {"shape": "sites"})]),
        *(AnswerOption(f"bod5 {name}", name, {"tests": {name: "bod5"}}) for name in names[:MOST_OFFERED]),
    ]
    return [
        audit_question("test" if known else "layout", "unknown_tests", finding, tr("Is one of them BOD5?"), answers)
    ]


def results_set_aside(unused: list[RawColumn], results: list[Column], options: ReadOptions) -> list[Question]:
    """Returns a question if an organic test is named only over numbers that were taken for limits, but that vary."""
    known = {column.heading.analyte for column in results}
    for field in unused:
        keys = tests_mentioned(field.heading.label)
        varies = field.counts[NUMBER] > field.counts[TEXT] and field.distinct >= FEWEST_DIFFERENT
        is_open = varies and not field.is_aside and f"unsure_test:{field.name}" not in options.findings
        if is_open and len(keys) == 1 and label(field.heading.label).has("limit", "method", "flag"):
            (key,) = keys
            if key not in known and _is_organic(key):
                return [_is_it(field.name, key, _other_words(field.name, key), roles={field.name: "result"})]
    return []


def _named_with_other_words(column: Column, results: list[Column]) -> Question | None:
    """A header names an organic test, among words that may only say where or when."""
    named = named_test(column.heading.label, column.heading.unit)
    if not (named.key and named.unknown_words and _is_organic(named.key)):
        return None
    units = {own.heading.unit for own in results if own.heading.analyte == named.key}
    # Beside the test itself, a column is another such result only if its unit is written alike.
    if units and column.heading.unit not in units:
        return None
    return _is_it(column.name, named.key, _other_words(column.name, named.key))


def _nearly_named(column: Column, results: list[Column]) -> Question | None:
    """A header has the words of an organic test's name, but cut short, in another order, mistyped or garbled."""
    written = _words_of(column.heading.label)
    starts = {word[:2] for word in written}
    fits = (
        key
        for key, name, needed in _organic_names()
        if needed <= starts and all(any(_is_like(word, whole) for word in written) for whole in name)
    )
    key = next(fits, None)
    if key is None or any(own.heading.analyte == key for own in results):
        return None
    is_other = label(column.heading.label).has("derived", "fraction", "variant", "limit")
    if is_other or quantity(column.heading.unit) not in (None, "concentration"):
        return None
    finding = tr("{name} is not a test that wqdesk knows by name, but it is spelled almost like one.", name=column.name)
    return _is_it(column.name, key, finding)


@cache
def _organic_names() -> list[tuple[str, list[str], set[str]]]:
    """Returns each name of several words, the longest first: its test, its words, and their first two letters."""
    keys = filter(_is_organic, analytes())
    names = [(key, _words_of(name)) for key in keys for name in analytes()[key].names.split(",")]
    names.sort(key=lambda named: -len(named[1]))
    return [(key, words, {word[:2] for word in words}) for key, words in names if len(words) > 1]


def _words_of(text: str) -> list[str]:
    # A garbled letter may be any sign, so only the usual separators part the words.
    return re.findall(r"[^\s_,.;:()/-]{3,}", plain(text).casefold())


def _is_like(word: str, whole: str) -> bool:
    is_near = word[:2] == whole[:2] and SequenceMatcher(None, word, whole).ratio() >= _LEAST_LIKENESS
    return is_near or whole.startswith(word)


def _moving_with_its_partner(column: Column, results: list[Column]) -> Question | None:
    """A sheet lacks BOD5 or COD, but a column under an unknown name stands to the other one as it would."""
    words = label(column.heading.label)
    # A load follows the concentration too, and its header says what it is.
    if words.analytes or words.has("derived") or column.heading.unit not in (None, "mg/L"):
        return None
    bods = [own for own in results if own.heading.is_bod]
    cods = [own for own in results if own.heading.analyte == "cod"]
    for other in () if bods and cods else bods + cods:
        is_paired = (column.values > 0) & (other.values > 0)
        own, partner = np.log(column.values[is_paired]), np.log(other.values[is_paired])
        if len(own) < FEWEST_PAIRS or not np.ptp(own) or not np.ptp(partner):
            continue
        cod_to_bod = np.exp(np.median(partner - own if cods else own - partner))
        if COD_TO_BOD[0] <= cod_to_bod <= COD_TO_BOD[1] and np.corrcoef(own, partner)[0, 1] >= LEAST_CORRELATION:
            finding = tr(
                "{name} is not a test that wqdesk knows by name, but it rises and falls with {other}.",
                name=column.name,
                other=other.name,
            )
            return _is_it(column.name, "bod5" if cods else "cod", finding)
    return None


def _other_words(name: str, key: str) -> str:
    return tr("The header {name} names {test}, but also has other words.", name=name, test=analytes()[key].title)


def _is_it(name: str, key: str, finding: str, **if_so: object) -> Question:
    answers = [
        AnswerOption("yes", tr("Yes"), {"tests": {name: key}, **if_so}),
        AnswerOption("no", tr("No, another test"), {"tests": {name: ""}}),
    ]
    asking = tr("Is it your {test}?", test=analytes()[key].title)
    return audit_question("test", f"unsure_test:{name}", finding, asking, answers, column=name)


def _is_organic(key: str) -> bool:
    return analytes()[key].organic or analytes()[key].is_bod


def some_values(field: RawColumn) -> str:
    """Returns a column's first few values, to quote in a question."""
    return listed([text[:MOST_OFFERED] for text in dict.fromkeys(field.texts()) if text], 3)

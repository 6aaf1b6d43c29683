"""Questions about single columns: a test that was not recognized, unreadable cells, or rows that may be controls."""

import numpy as np

from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.naming import named_test
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.vocabulary import analytes, label
from wqdesk.engine.workbook.files.sheet import DATE, NUMBER, TEXT
from wqdesk.engine.workbook.layout.row_kinds import is_control, mentions_control
from wqdesk.engine.workbook.layout.table import RawColumn
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.roles import Roles

MOST_UNREAD = 0.1
"""The share of a column's cells that may be garbled with no question."""
FEWEST_GARBLED = 3
FEWEST_UNKNOWN = 3
_MOST_OFFERED = 60
_LONGEST_QUOTE = 40


def garbled_cells(roles: Roles, dates: Column | None, options: ReadOptions) -> list[Question]:
    """Returns a question if many dates, or many of a test's cells, could not be read."""
    questions = []
    answers = [AnswerOption("skip", tr("Go on without them"))]
    asking = tr("Correct them in the workbook, or go on without them.")
    date = roles.holder(Role.DATE)
    for field in roles.results if "garbled_numbers" not in options.findings else ():
        if field.heading.analyte and field.counts[TEXT] + field.counts[DATE] >= FEWEST_GARBLED:
            is_garbled = np.isin(field.kinds, (TEXT, DATE)) & field.where(lambda text: any(map(str.isdigit, text)))
            if is_garbled.sum() >= max(FEWEST_GARBLED, MOST_UNREAD * (field.counts[NUMBER] + is_garbled.sum())):
                finding, cell = _unreadable(field, is_garbled)
                questions.append(audit_question("test", "garbled_numbers", finding, asking, answers, cell, field.name))
                break
    if date and dates and "garbled_dates" not in options.findings:
        is_garbled = np.isnat(dates.values) & (date.kinds == TEXT)
        if is_garbled.sum() >= max(FEWEST_GARBLED, MOST_UNREAD * len(is_garbled)):
            finding, cell = _unreadable(date, is_garbled)
            questions.append(audit_question("date", "garbled_dates", finding, asking, answers, cell, date.name))
    return questions


def _unreadable(field: RawColumn, cells: np.ndarray) -> tuple[str, str | None]:
    row = int(cells.argmax())
    finding = tr(
        '{count} cells of {column} could not be read, such as "{text}" in {cell}.',
        count=int(cells.sum()),
        column=field.name,
        text=field.text(row)[:_LONGEST_QUOTE],
        cell=field.address(row) or field.name,
    )
    return finding, field.address(row)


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
    for column in unknown:
        named = named_test(column.heading.label, column.heading.unit)
        if named.key and named.unknown_words and named.key not in known and _is_organic(named.key):
            title = analytes()[named.key].title
            finding = tr("The header {name} names {test}, but also has other words.", name=column.name, test=title)
            answers = [
                AnswerOption("yes", tr("Yes"), {"tests": {column.name: named.key}}),
                AnswerOption("no", tr("No, another test"), {"tests": {column.name: ""}}),
            ]
            asking = tr("Is it your {test}?", test=title)
            return [audit_question("test", f"unsure_test:{column.name}", finding, asking, answers, column=column.name)]
    is_answered = "unknown_tests" in options.findings or bool(options.tests or options.shape)
    if is_answered or any(map(_is_organic, known)) or len(unknown) < max(FEWEST_UNKNOWN, len(known)):
        return []
    names = [column.name for column in unknown]
    finding = tr("These columns are not tests that wqdesk knows by name: {names}.", names=listed(names, 4))
    answers = [
        AnswerOption("none", tr("None of them")),
        *([] if known else [AnswerOption("sites", tr("They are sites"), {"shape": "sites"})]),
        *(AnswerOption(f"bod5 {name}", name, {"tests": {name: "bod5"}}) for name in names[:_MOST_OFFERED]),
    ]
    return [
        audit_question("test" if known else "layout", "unknown_tests", finding, tr("Is one of them BOD5?"), answers)
    ]


def _is_organic(key: str) -> bool:
    return analytes()[key].organic or analytes()[key].is_bod

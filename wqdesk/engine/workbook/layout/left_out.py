"""Rows under a header that are left out although they hold numbers, and the questions that this raises."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.vocabulary import cell_words, label, squeezed
from wqdesk.engine.workbook.files.sheet import DATE, NUMBER, TEXT, Sheet
from wqdesk.engine.workbook.layout.row_kinds import is_control
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, RowKind, earlier_uses
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose

MOST_KINDS_OF_SAMPLE = 40
MANY_ROWS = 0.2
"""The share of a table's rows that may be left out, or be repeats, with no question."""
FEW_ROWS = 5
"""Fewer rows than this are never many."""
_MOST_NAMED = 5
_READ_THEM = "read"
_ONCE = "once"


def is_many(count: int, total: int) -> bool:
    """Returns whether so many of a table's rows need an explanation."""
    return count >= FEW_ROWS and count > MANY_ROWS * total


def audit_rows(sheet: Sheet, lines: Ints, kinds: NDArray[np.int8], options: ReadOptions) -> list[Question]:
    """Returns the questions about rows that their labels or their length left out. Answers change `kinds` in place."""
    return [
        *_undated(sheet, lines, kinds, options),
        *_labelled(sheet, lines, kinds, options),
        *_misaligned(sheet, lines[kinds == RowKind.MISALIGNED], options),
    ]


def _undated(sheet: Sheet, lines: Ints, kinds: NDArray[np.int8], options: ReadOptions) -> list[Question]:
    questions = []
    for row in np.flatnonzero(kinds == RowKind.UNDATED):
        column = int((sheet.kinds[lines[row]] == TEXT).argmax())
        words, cell = sheet.text(lines[row], column), sheet.address(lines[row], column)
        answer = options.findings.get(key := f"undated_row:{words}")
        if answer == _READ_THEM:
            kinds[row] = RowKind.SAMPLE
        elif answer is None and purpose(describe([words])) != "coordinate":
            finding = tr(
                'The row "{words}" at {cell} has numbers but no date, so it was left out.', words=words, cell=cell
            )
            answers = (AnswerOption("skip", tr("No, leave it out")), AnswerOption(_READ_THEM, tr("Yes, it's a sample")))
            questions.append(audit_question("samples", key, finding, tr("Is it a sample?"), answers, cell))
    return questions


def _labelled(sheet: Sheet, lines: Ints, kinds: NDArray[np.int8], options: ReadOptions) -> list[Question]:
    rows = np.flatnonzero((kinds == RowKind.SUMMARY) | (kinds == RowKind.LIMITS) | (kinds == RowKind.CONTROL))
    cells = sheet.kinds[lines[rows]]
    rows = rows[(cells == DATE).any(1) & (cells == NUMBER).any(1)]
    answer = options.findings.get("dated_rows_left_out")
    if answer == _READ_THEM:
        kinds[rows] = RowKind.SAMPLE
    if answer or not is_many(len(rows), len(lines)):
        return []
    cell = sheet.address(lines[rows[0]], 0)
    finding = tr(
        "{count} dated rows, starting at {cell}, are labeled as QC, averages or limits, so they were left out.",
        count=len(rows),
        cell=cell,
    )
    answers = (AnswerOption("skip", tr("Yes, leave them out")), AnswerOption(_READ_THEM, tr("No, they are samples")))
    return [audit_question("samples", "dated_rows_left_out", finding, tr("Is that right?"), answers, cell)]


def _misaligned(sheet: Sheet, lines: Ints, options: ReadOptions) -> list[Question]:
    numbers = [str(number) for number in sheet.rows[lines]]
    # Another such line is asked about afresh.
    key = f"misaligned_row:{len(numbers)}:{''.join(numbers[-1:])}"
    if not numbers or key in options.findings:
        return []
    finding = trn(
        "Line {lines} has more cells than the header, so it was left out. A value in it may contain a comma.",
        "Lines {lines} have more cells than the header, so they were left out. Their values may contain commas.",
        len(numbers),
        lines=listed(numbers, _MOST_NAMED),
    )
    asking = tr("Correct the file, or go on without those results.")
    answers = [AnswerOption("skip", tr("Go on without them"))]
    return [audit_question("samples", key, finding, asking, answers, sheet.address(lines[0], 0))]


def leave_out_marked(table: RawTable, row_kinds: NDArray[np.int8], options: ReadOptions) -> None:
    """Takes out the rows that a status or QC column marks: as the user says, as the format does, or as proposed."""
    mapped = table.mapped
    marked = {}
    is_marked, is_proposed = np.zeros((2, len(table)), bool)
    for field in table.fields:
        known = options.left_out.get(field.name, mapped.left_out.get(field.name))
        values = known if known is not None or mapped.format else _proposed(field, table)
        if values:
            marked[field.name] = values
            rows = field.where(set(values).__contains__)
            is_marked |= rows
            is_proposed |= rows & (known is None)
    if is_many(int(is_proposed.sum()), len(table)) and "marked_rows" not in options.findings:
        table.questions.append(_marked_question(marked, int(is_marked.sum()), options))
    table.mapped = replace(mapped, left_out=marked)
    table.leave_out(is_marked, RowKind.CONTROL, row_kinds)


def _proposed(field: RawColumn, table: RawTable) -> list[str]:
    """Returns the values that name a blank, a spike or a rejected result. Remarks take no row out."""
    words = label(field.heading.label)
    may_mark = table.mapped.shape == "results" or words.has("kind", "control", "sample")
    if not (may_mark and field.counts[TEXT] and field.distinct <= MOST_KINDS_OF_SAMPLE):
        return []
    if words.has("remark", "flag", "method") or field.name == table.mapped.parts.get("test"):
        return []
    marks = cell_words("rejected") | (cell_words("control_codes") if words.has("control") else frozenset())
    values = [text for text in dict.fromkeys(field.texts()) if is_control(text) or squeezed(text) in marks]
    return values if len(values) < field.distinct + (not field.codes.all()) else []


def _marked_question(marked: dict[str, list[str]], count: int, options: ReadOptions) -> Question:
    name = next(name for name in marked if name not in options.left_out)
    finding = tr(
        "{count} rows were left out because {column} says {values}.",
        count=count,
        column=name,
        values=listed(marked[name], _MOST_NAMED),
    )
    answers = (
        AnswerOption("skip", tr("Yes, leave them out")),
        AnswerOption(_READ_THEM, tr("No, they are samples"), {"left_out": {name: []}}),
    )
    return audit_question("samples", "marked_rows", finding, tr("Is that right?"), answers, column=name)


def leave_out_repeats(table: RawTable, row_kinds: NDArray[np.int8], options: ReadOptions) -> None:
    """Asks about rows that repeat an earlier one exactly, and takes them out once the user or the format says so."""
    known = table.mapped.format
    is_declared = bool(known and known.repeats_count_once)
    fields = [field for field in table.fields if not is_declared or field.name in table.mapped.parts.values()]
    answer = options.findings.get("exact_repeats", _ONCE if is_declared else None)
    dates = [field for field in fields if field.counts[DATE] > len(table) / 2]
    if answer not in (None, _ONCE) or not dates or dates[0].distinct == len(table):
        return
    signs = [field.signs for field in fields if field.signs.any()]
    is_repeat = earlier_uses(*(field.groups for field in fields), *signs) > 0
    # Dates typed ahead repeat each other too.
    is_repeat &= is_declared | np.any([field.kinds == NUMBER for field in fields], axis=0)
    if answer == _ONCE:
        table.leave_out(is_repeat, RowKind.REPEAT, row_kinds)
    elif is_many(2 * int(is_repeat.sum()), len(table)) and is_repeat.sum() >= FEW_ROWS:
        cell = dates[0].address(int(is_repeat.argmax()))
        finding = tr(
            "{count} rows repeat an earlier row exactly, starting at {cell}.",
            count=int(is_repeat.sum()),
            cell=cell or "",
        )
        answers = (AnswerOption(_ONCE, tr("Count each once")), AnswerOption("each", tr("They are separate samples")))
        asking = tr("Should each be counted only once?")
        table.questions.append(audit_question("samples", "exact_repeats", finding, asking, answers, cell))

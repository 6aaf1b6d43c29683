"""Cells that speak for other cells: a site or date written once for a block, and a column of signs."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import BELOW, EXACT, Role
from wqdesk.engine.samples.questions import AnswerOption, audit_question
from wqdesk.engine.samples.vocabulary import cell_words, label, squeezed
from wqdesk.engine.workbook.files.sheet import DATE, EMPTY, GAP, NUMBER, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.numbers import says_below, sign_of
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import roles_of

_MOST_SIGNS = 40
_LONGEST_FLAG = 4
MOST_QUALIFIED = 0.8
"""The share of an export's results that may have a sign with no question."""
FEWEST_ALL_QUALIFIED = 10
_LEAST_BLANK_SHARE = 0.3
"""Of a column that is filled in only at the top of each block."""


def fill_blocks(table: RawTable, options: ReadOptions) -> None:
    """Repeats each site or date that is written once for a block of rows."""
    roles = roles_of(table, options)
    site = roles.holder(Role.SITE)
    date = roles.holder(Role.DATE)
    long = table.mapped.shape == "results"
    places = [field for field in table.fields if purpose(field.heading) in ("site", "place")]
    # Rows can share a date only if something else tells them apart.
    apart = site or long or roles.holder(Role.ID) or any(purpose(field.heading) == "time" for field in table.fields)
    days = (date, roles.parts.get("day")) if apart else ()
    shared = {site, *places, *days, roles.parts.get("year"), roles.parts.get("month"), long and roles.holder(Role.ID)}
    for index, field in enumerate(table.fields):
        if field not in shared:
            continue
        same = _dittos(field)
        blank = field.codes == EMPTY
        has_gaps = not blank[0] and blank.mean() >= _LEAST_BLANK_SHARE
        named_once = has_gaps and not (np.diff(field.groups)[~blank[1:]] == 0).any()
        # Where every row but the last few is filled, those few are merely unfinished.
        if named_once and (blank[: np.flatnonzero(~blank)[-1]].any() or (~blank).sum() < 3):
            same |= blank
            text = tr(
                "{name} is filled in once for each block of rows, so it also applies to the blanks below it.",
                name=field.heading.label,
            )
            table.notices.append(
                Notice("filled_down", text, cell=field.address(int(blank.argmax())), column=field.name)
            )
        if same.any():
            table.fields[index] = field.take(np.maximum.accumulate(np.where(same, 0, np.arange(len(same)))))


def _dittos(field: RawColumn) -> Bools:
    codes = np.unique(field.codes[field.kinds == TEXT])
    short = [code for code in codes if len(field.pool.cells[code]) < 6]
    return np.isin(field.codes, [code for code in short if squeezed(field.pool.cells[code]) in cell_words("ditto")])


def attach_qualifiers(table: RawTable, options: ReadOptions) -> None:
    """Gives an export's results the signs in its column of qualifiers: the user's, or else any that seem to be one."""
    parts = table.mapped.parts
    index, result = next((n, field) for n, field in enumerate(table.fields) if field.name == parts["result"])
    if told := next((field for field in table.fields if field.name == options.export.get("qualifier")), None):
        table.fields[index] = replace(result, signs=_told_signs(told))
    if told or options.export.get("qualifier") == "" or table.mapped.format:
        return
    taken = [name for part, name in parts.items() if part != "limit"]
    # A permit's limit has a "<=" of its own.
    free = [f for f in table.fields if f.name not in taken and not _describes_a_limit(f)]
    found = {field: signs for field in free if (signs := _signs(field, result)) is not None}
    if not found:
        return
    signs = result.signs
    for own in found.values():
        signs = np.where(own != 0, own, signs)
    table.fields[index] = replace(result, signs=signs)
    main = max(found, key=lambda field: np.count_nonzero(found[field]))
    table.fields = [field for field in table.fields if field is main or field not in found]
    parts = {part: name for part, name in parts.items() if name != main.name}
    table.mapped = replace(table.mapped, parts={**parts, "qualifier": main.name})
    if len(signs) >= FEWEST_ALL_QUALIFIED and np.count_nonzero(signs) > MOST_QUALIFIED * len(signs):
        finding = tr("{column} puts a < or > on nearly every result.", column=main.name)
        answers = [
            AnswerOption("yes", tr("Yes"), {"export": {"qualifier": main.name}}),
            AnswerOption("no", tr("No, ignore it"), {"export": {"qualifier": ""}}),
        ]
        asking = tr("Do those signs belong to the results?")
        table.questions.append(audit_question("test", "all_qualified", finding, asking, answers, column=main.name))


def _describes_a_limit(field: RawColumn) -> bool:
    words = label(field.heading.label)
    return words.has("limit") and not words.has("detection") and not _answer_for_non_detect(field.heading.label)


def _told_signs(field: RawColumn) -> NDArray[np.int8]:
    if (answers := _answers(field)) is not None:
        return np.where(answers == (_answer_for_non_detect(field.heading.label) or "yes"), BELOW, EXACT).astype(np.int8)
    return field.each(lambda text: _sign_among_flags(text) or EXACT, np.int8)


def attach_signs(table: RawTable) -> None:
    """Moves each column of "<" and ">" into the results that it stands beside."""
    fields = list(table.fields)
    free = [(index, field) for index, field in enumerate(fields) if field.name not in table.mapped.parts.values()]
    signs = {index: found for index, field in free if (found := _signs(field)) is not None}
    if not signs:
        return
    numeric = {index for index, field in enumerate(fields) if _takes_signs(field) and index not in signs}
    # Where a column of signs has results on both sides, the outermost one shows the sheet's habit.
    habit = sum((index + 1 in numeric) - (index - 1 in numeric) for index in signs)
    attached = set()
    for index, found in signs.items():
        field = fields[index]
        words = label(field.heading.label)
        before = habit > 0 or (habit == 0 and not words.has("flag"))
        sides = [n for n in ((index + 1, index - 1) if before else (index - 1, index + 1)) if n in numeric]
        named = [n for n in [*sides, *sorted(numeric)] if _is_named_in(fields[n], field)]
        for target in (named or sides)[:1]:
            fields[target] = replace(fields[target], signs=np.where(found != 0, found, fields[target].signs))
            if not named and len(sides) > 1 and found.any():
                text = tr(
                    "The < and > signs in {name} were applied to {results}.",
                    name=field.name,
                    results=fields[target].name,
                )
                cell = field.address(int(np.flatnonzero(found)[0]))
                table.notices.append(Notice("sign_column", text, cell=cell, column=fields[target].name))
            attached.add(index)
        if index not in attached:
            text = tr(
                "{name} holds signs such as <, but is not next to a column of results. Move it next to them.",
                name=field.name,
            )
            table.notices.append(Notice("sign_column", text, Severity.WARNING, field.address(0), field.name))
    table.fields = [field for index, field in enumerate(fields) if index not in attached]


def _takes_signs(field: RawColumn) -> bool:
    return bool(field.heading.analyte or (field.counts[NUMBER] and not purpose(field.heading)))


def _is_named_in(result: RawColumn, signs: RawColumn) -> bool:
    own = label(result.heading.label).tokens
    other = label(signs.heading.label).tokens
    return bool(own) and all(token in other for token in own) and not signs.headless


def _answers(field: RawColumn) -> Texts | None:
    """ "yes", "no" or "" for each cell, if the column holds nothing else."""
    if not 0 < field.distinct < 7:
        return None
    meanings = {"": ""} | {word: answer for answer in ("yes", "no") for word in cell_words(answer)}
    answers = field.each(lambda text: meanings.get(squeezed(text)))
    return None if None in answers else answers


@lru_cache(maxsize=1024)
def _answer_for_non_detect(header: str) -> str | None:
    """Returns "yes" under a header such as "COD <LOQ" or "tss_bdl", and "no" under one such as "Detected"."""
    words = label(header)
    if words.has("censored"):
        return "yes"
    if words.has("detected") and not words.has("limit"):
        return "no"
    # Whatever marks a non-detect in a cell also does so at the end of a header.
    parts = re.split(r"[\s_]+|(?=<)", header.strip("?"))
    endings = ("".join(parts[start:]) for start in range(len(parts)))
    return "yes" if any(map(says_below, endings)) else None


def _signs(field: RawColumn, result: RawColumn | None = None) -> NDArray[np.int8] | None:
    """Returns the signs in a column that holds them. `result` is the column of results of a long export."""
    marking = _answer_for_non_detect(field.heading.label)
    if field.counts[DATE] > len(field.codes) / 2 or (not marking and (field.codes == NUMBER).any()):
        return None
    if field.heading.analyte and field.counts[NUMBER] and not field.is_whole:
        return None
    words = label(field.heading.label)
    if marking and (answers := _answers(field)) is not None:
        return np.where(answers == marking, BELOW, EXACT).astype(np.int8)
    if (field.codes == NUMBER).any() or not field.codes.any():
        return None
    codes, inverse = np.unique(field.codes, return_inverse=True)
    if len(codes) > _MOST_SIGNS:
        return None
    texts = [
        "" if kind == GAP else field.pool.text(code) for code, kind in zip(codes, field.pool.kinds(codes), strict=True)
    ]
    is_qc = words.ends_with("flag_short") and bool(np.isnan(field.values).all())
    is_flags = is_qc or words.has("flag")
    signs = [
        _sign_among_flags(text) if is_qc or (is_flags and re.search("[,;]", text)) else sign_of(text) for text in texts
    ]
    called = is_flags or words.has("sign") or field.headless
    bare = any(re.fullmatch("[<>＜＞≤≥]=?", text) for text in texts)
    found = np.array([sign or 0 for sign in signs], np.int8)[inverse]
    if any(signs) and (bare or called) and (None not in signs or (bare and called) or is_flags):
        return found
    # Under any header, "ND" among other short codes marks a non-detect, where the export's result is blank or 0.
    if result is None:
        return None
    is_coded = all(len(text) <= _LONGEST_FLAG and not any(map(str.isdigit, text)) for text in texts)
    is_below = np.array([says_below(text) for text in texts])[inverse]
    return found if is_coded and is_below.any() and not (result.values[is_below] > 0).any() else None


def _sign_among_flags(text: str) -> int | None:
    """A result may carry several flags, as in "J,U". Among such flags L may mean off-scale high, so it says nothing."""
    return next(filter(None, (sign_of(flag) for flag in re.split("[,;]", text) if squeezed(flag) != "l")), None)

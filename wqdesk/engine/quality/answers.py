"""People's answers to queries. They are kept in the journal, and are the only thing that changes the record."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from enum import StrEnum
from typing import Any, Protocol

import numpy as np

from wqdesk.engine.core.arrays import Ints, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import from_stored, to_stored, tr
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query, entry, with_change
from wqdesk.engine.quality.review import number_queries
from wqdesk.engine.quality.wording import sample_name, subject
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.identity import SampleIdentity, find_samples, identities_of
from wqdesk.engine.samples.samples import Mark, MarkKind, Samples

ANSWER = "answer"
"""The kind of journal entry, both for an answer and for its withdrawal."""
UNQUERIED = "unqueried"
"""The code of a result that a person leaves out although no check queried it."""


class Entry(Protocol):
    """What is needed of a journal entry."""

    @property
    def kind(self) -> str: ...
    @property
    def content(self) -> Mapping[str, Any]: ...
    @property
    def initials(self) -> str: ...
    @property
    def made(self) -> str: ...


class Decision(StrEnum):
    RIGHT = "right"
    USE_PROPOSAL = "use_proposal"
    LEAVE_OUT = "leave_out"


@frozen
class AnsweredCell:
    sample: SampleIdentity
    typed: str
    """What the cell held. Once it holds anything else, the answer no longer applies to it."""
    proposed: float | str | None


@frozen
class Answer:
    id: str
    decision: Decision
    reason: str
    code: str
    topic: str
    column: str
    addresses: tuple[str, ...]
    """Where the cells were at the time, for the audit trail."""
    text: str
    proposal: Proposal
    """Without its values, which are in `cells`."""
    likeness: Likeness
    """Which further cells it holds for."""
    cells: tuple[AnsweredCell, ...]
    initials: str
    made: str
    withdrawn_by: str = ""
    withdrawn: str = ""
    """The time at which it was withdrawn, or "" while it stands."""


def answer_content(
    samples: Samples, query: Query, decision: Decision, reason: str = "", *, like_cells: bool = False
) -> dict[str, Any]:
    """Returns the content of the journal entry that answers a query. `samples` are those that were reviewed."""
    column = samples.column_named(query.column)
    assert column is not None
    proposal = query.proposal
    values = [None] * len(query.rows) if proposal.values is None else map(_stored_value, proposal.values)
    cells = [
        # The results are needed only to tell a sample from others with the same ID, site and time.
        {
            "sample": asdict(replace(each, results=()) if each.was_unique else each),
            "typed": entry(column, row),
            "proposed": value,
        }
        for each, row, value in zip(identities_of(samples, query.rows), query.rows.tolist(), values, strict=True)
    ]
    return {
        "id": uuid.uuid4().hex,
        "decision": decision.value,
        "reason": reason,
        "code": query.code,
        "topic": query.topic,
        "column": query.column,
        "addresses": list(query.cells),
        "text": to_stored(query.text),
        "proposal": {
            "change": proposal.change.value,
            "text": to_stored(proposal.text),
            "qualifier": proposal.qualifier,
            "factor": proposal.factor,
        },
        "likeness": (query.likeness if like_cells else Likeness.NONE).value,
        "cells": cells,
    }


def unqueried(samples: Samples, column: Column, row: int) -> Query:
    """Returns a stand-in query, with which a person can leave out any result."""
    value = f"{entry(column, row)} {column.heading.unit or ''}".rstrip()
    text = tr(
        "{name} is {value} ({sample}).", name=subject(column.heading), value=value, sample=sample_name(samples, row)
    )
    return Query.about(samples, column, np.array([row]), UNQUERIED, text, Proposal(Change.NOT_A_RESULT, ""))


def withdrawal_content(answer_id: str) -> dict[str, Any]:
    """Returns the content of the journal entry that withdraws an answer."""
    return {"withdraws": answer_id}


def answers_in(entries: Iterable[Entry]) -> tuple[Answer, ...]:
    """Returns every answer in the journal, the oldest first, including those that were withdrawn."""
    answers: dict[str, Answer] = {}
    for each in (each for each in entries if each.kind == ANSWER):
        if "withdraws" not in each.content:
            answers[each.content["id"]] = _answer(each)
        elif (answer := answers.get(each.content["withdraws"])) and not answer.withdrawn:
            answers[answer.id] = replace(answer, withdrawn=each.made, withdrawn_by=each.initials)
    return tuple(answers.values())


def apply_answers(samples: Samples, entries: Iterable[Entry]) -> Samples:
    """Returns the record as typed, with only the changes that people have made. With none, it is `samples` itself."""
    for answer in answers_in(entries):
        column = None if answer.withdrawn else samples.column_named(answer.column)
        if column and (proposed := _cells_of(answer, samples, column)):
            mark = Mark(MarkKind.ANSWERED, answer.id, column.name, np.array(list(proposed)))
            samples = _applied(answer, samples, column, proposed).with_marks(mark)
    return samples


def answered_rows(samples: Samples) -> dict[str, Ints]:
    """Returns, by each answer's ID, the rows that it holds for. One whose cells have all been corrected is absent."""
    return {mark.code: mark.rows for mark in samples.marks if mark.kind is MarkKind.ANSWERED and len(mark.rows)}


def _cells_of(answer: Answer, samples: Samples, column: Column) -> dict[int, Any]:
    """Returns the rows that an answer holds for, each with the value that was proposed for it."""
    proposed: dict[int, Any] = {}
    is_repeat = answer.proposal.change is Change.NOT_A_SAMPLE
    for cell, rows in zip(answer.cells, find_samples([cell.sample for cell in answer.cells], samples), strict=True):
        # Of rows that are the same, the first always counts, so deleting the copy in the workbook loses nothing.
        own = [row for row in rows[is_repeat:] if entry(column, row) == cell.typed]
        proposed |= dict.fromkeys(own, cell.proposed)
    if answer.likeness is Likeness.SAME_ENTRY:
        first = answer.cells[0]
        proposed |= dict.fromkeys(_rows_holding(column, first.typed).tolist(), first.proposed)
    elif answer.likeness is Likeness.SAME_QUERY:
        for query in number_queries(samples, column):
            if (query.code, query.proposal.factor) == (answer.code, answer.proposal.factor):
                values = [None] * len(query.rows) if query.proposal.values is None else query.proposal.values.tolist()
                proposed |= dict(zip(query.rows.tolist(), values, strict=True))
    return proposed


def _rows_holding(column: Column, typed: str) -> Ints:
    if column.role is not Role.RESULT:
        return np.flatnonzero(column.values == typed)
    is_number = not typed.startswith("“")
    near = np.flatnonzero(np.isclose(column.values, float(typed)) if is_number else column.is_unread)
    return near[np.array([entry(column, row) == typed for row in near.tolist()], bool)]


def _applied(answer: Answer, samples: Samples, column: Column, proposed: dict[int, Any]) -> Samples:
    rows = np.array(list(proposed))
    proposal = answer.proposal
    if answer.decision is Decision.RIGHT and column.role is Role.RESULT:
        # Words that are right as they stand are a remark, and no longer an unread result.
        remarks = rows[column.is_unread[rows]]
        samples = (
            with_change(samples, column.name, remarks, Proposal(Change.NOT_A_RESULT, "")) if len(remarks) else samples
        )
    elif answer.decision is Decision.LEAVE_OUT:
        change = Change.NOT_A_RESULT if column.role is Role.RESULT else Change.NOT_A_SAMPLE
        samples = with_change(samples, column.name, rows, Proposal(change, ""))
    elif answer.decision is Decision.USE_PROPOSAL:
        if proposal.change not in (Change.NOT_A_RESULT, Change.NOT_A_SAMPLE):
            values = list(proposed.values())
            array = texts(values) if column.role is Role.SITE else np.array(values, column.values.dtype)
            proposal = replace(proposal, values=array)
        samples = with_change(samples, column.name, rows, proposal)
    # Numbers that were converted are not confirmed, or later ones in the wrong unit would pass for the same level.
    if answer.decision is Decision.USE_PROPOSAL and proposal.change is Change.UNIT:
        return samples
    return samples.with_marks(Mark(MarkKind.CONFIRMED, answer.topic, column.name, rows))


def _stored_value(value: Any) -> float | str | None:
    if isinstance(value, np.floating):
        return None if np.isnan(value) else float(value)
    return str(value)


def _answer(each: Entry) -> Answer:
    stored = each.content
    proposal = stored["proposal"]
    return Answer(
        id=stored["id"],
        decision=Decision(stored["decision"]),
        reason=stored["reason"],
        code=stored["code"],
        topic=stored["topic"],
        column=stored["column"],
        addresses=tuple(stored["addresses"]),
        text=from_stored(stored["text"]),
        proposal=Proposal(
            Change(proposal["change"]), from_stored(proposal["text"]), None, proposal["qualifier"], proposal["factor"]
        ),
        likeness=Likeness(stored["likeness"]),
        cells=tuple(
            AnsweredCell(SampleIdentity.from_stored(cell["sample"]), cell["typed"], cell["proposed"])
            for cell in stored["cells"]
        ),
        initials=each.initials,
        made=each.made,
    )

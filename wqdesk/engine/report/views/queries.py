"""Open queries and the audit trail of answers, as tables."""

import datetime as dt
from collections.abc import Iterable, Sequence

import numpy as np

from wqdesk.engine.core.arrays import Ints, texts
from wqdesk.engine.core.text import first_sentence, listed, sentences, tr, trn
from wqdesk.engine.quality.answers import Answer, Decision, Entry, answered_rows, answers_in
from wqdesk.engine.quality.queries import Change, Likeness, Query
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.wording import moment_text
from wqdesk.engine.samples.samples import Samples

NAMED_CELLS = 4


def cells_text(cells: Sequence[str]) -> str:
    """Returns "Cell F7", or the first few of several. It is empty where no sheet holds them."""
    names = listed(cells, NAMED_CELLS)
    return trn("Cell {names}.", "Cells {names}.", len(cells), names=names) if cells else ""


def latest_date(samples: Samples, query: Query) -> np.datetime64:
    """Returns the last day that a query touches, as typed or as proposed."""
    dates = samples.dates[query.rows]
    if query.proposal.change is Change.DATE and query.proposal.values is not None:
        dates = np.append(dates, query.proposal.values)
    latest: np.datetime64 = np.fmax.reduce(dates)
    return latest.astype("M8[D]")


def queries_table(samples: Samples, queries: Sequence[Query], title: str) -> Table:
    """Returns a line for each of these open queries."""
    fields = (
        Field(tr("Latest sample"), np.array([latest_date(samples, query) for query in queries], "M8[s]")),
        Field(tr("Cells"), texts([listed(query.cells, NAMED_CELLS) for query in queries])),
        Field(tr("Query"), texts([first_sentence(query.text)[0] for query in queries])),
        Field(tr("Proposal"), texts([query.proposal.text for query in queries])),
    )
    return Table(title, fields)


def audit_trail(
    samples: Samples, journal: Iterable[Entry], first_day: dt.date | None = None, last_day: dt.date | None = None
) -> Table:
    """Returns the answers in the journal, the newest first. With days, only those on samples between them.

    `samples` is the record with the answers applied.
    """
    rows = answered_rows(samples)
    answers = answers_in(journal)[::-1]
    if first_day and last_day:
        answers = tuple(each for each in answers if _touches(each, samples, rows.get(each.id), first_day, last_day))
    fields = (
        Field(tr("Answered"), texts([moment_text(each.made) for each in answers])),
        Field(tr("Initials"), texts([each.initials for each in answers])),
        Field(tr("Sample date"), np.array([each.cells[0].sample.sampled for each in answers], "M8[s]")),
        Field(tr("Cells"), texts([listed(each.addresses, NAMED_CELLS) for each in answers])),
        Field(tr("Query"), texts([first_sentence(each.text)[0] for each in answers])),
        Field(tr("Answer"), texts([decision_text(each) for each in answers])),
        Field(tr("Status"), texts([_status(each, len(rows.get(each.id, ()))) for each in answers])),
    )
    return Table(tr("Audit trail"), fields, tr("Answers change what wqdesk counts. They never change the workbook."))


def decision_text(answer: Answer) -> str:
    """Returns what was decided, in words."""
    if answer.decision is Decision.RIGHT:
        said = tr("Confirmed as entered.")
    elif answer.decision is Decision.USE_PROPOSAL:
        said = tr("Accepted the proposal: {proposal}.", proposal=answer.proposal.text)
    else:
        said = tr("Left out: {reason}.", reason=answer.reason.rstrip("."))
    return said if answer.likeness is Likeness.NONE else sentences(said, tr("Also applies to similar cells."))


def _status(answer: Answer, count: int) -> str:
    if answer.withdrawn:
        return tr("Withdrawn by {initials}, {time}", initials=answer.withdrawn_by, time=moment_text(answer.withdrawn))
    if count:
        return trn("In effect for {count} cell", "In effect for {count} cells", count)
    return tr("Not in effect: the cells were changed or removed")


def _touches(answer: Answer, samples: Samples, rows: Ints | None, first_day: dt.date, last_day: dt.date) -> bool:
    typed = np.array([cell.sample.sampled for cell in answer.cells], "M8[s]")
    days = (typed if rows is None else np.append(typed, samples.dates[rows])).astype("M8[D]")
    return bool(((days >= np.datetime64(first_day)) & (days <= np.datetime64(last_day))).any())

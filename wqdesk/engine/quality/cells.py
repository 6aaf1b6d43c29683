"""Queries on single result cells: one that cannot be read, and one that evidence from outside the workbook disputes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.text import format_amount, sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query, column_named
from wqdesk.engine.quality.wording import sample_name, subject
from wqdesk.engine.samples.columns import EXACT, SIGNS, Column
from wqdesk.engine.samples.samples import MarkKind, Samples

_LOOKALIKES = str.maketrans("OoIl", "0011")
_NUMBER = re.compile(r"\d+(\.\d+)?")


@dataclass(frozen=True)
class UnreadableCell:
    """Queries the cells that hold words or a garbled number where a result belongs."""

    code: ClassVar[str] = "not_a_number"
    longest_quote: int = 40

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each different entry in each column."""
        for column in samples.results:
            if column.unread is None:
                continue
            rows = np.flatnonzero(column.is_unread & ~samples.confirmed(column.name, self.code))
            by_entry: dict[str, list[int]] = {}
            for row in rows[np.argsort(samples.dates[rows], kind="stable")].tolist():
                by_entry.setdefault(str(column.unread[row]), []).append(row)
            for typed, own in by_entry.items():
                what = trn(
                    "{name} is “{text}” ({sample}), which is not a number.",
                    "{name} is “{text}” in {count} samples (first: {sample}), which is not a number.",
                    len(own),
                    name=subject(column.heading),
                    text=typed[: self.longest_quote],
                    sample=sample_name(samples, own[0]),
                )
                text = sentences(what, tr("If there is a result, type it in the workbook, with “>” or “<” if needed."))
                proposal = _reading_of(column, typed, len(own))
                yield Query.about(
                    samples, column, np.array(own), self.code, text, proposal, likeness=Likeness.SAME_ENTRY
                )


@dataclass(frozen=True)
class OutsideEvidence:
    """Passes on the queries that other parts of the program have marked, each with its own code."""

    code: ClassVar[str] = "outside"

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each such mark that nobody has answered."""
        for mark in samples.marks:
            if mark.kind is not MarkKind.QUERIED or (column := column_named(samples, mark.column)) is None:
                continue
            rows = mark.rows[~samples.confirmed(mark.column, mark.code)[mark.rows]]
            if len(rows):
                proposal = _result(column, mark.value, mark.qualifier, len(rows))
                yield Query.about(samples, column, rows, mark.code, mark.text, proposal)


def _reading_of(column: Column, typed: str, count: int) -> Proposal:
    """Returns the number that "6O" or "12..5" probably is, or else the proposal that there is no result."""
    mended = re.sub(r"\.+", ".", typed.strip().translate(_LOOKALIKES)).strip(".'`")
    is_number = any(map(str.isdigit, typed)) and _NUMBER.fullmatch(mended)
    return _result(column, float(mended) if is_number else np.nan, EXACT, count)


def _result(column: Column, value: float, qualifier: int, count: int) -> Proposal:
    if np.isnan(value) and qualifier == EXACT:
        return Proposal(Change.NOT_A_RESULT, tr("Treat as no result"))
    amount = SIGNS[qualifier] + format_amount(value, column.heading.unit, 6)
    return Proposal(Change.VALUE, tr("Use {value}", value=amount), np.full(count, value), qualifier)

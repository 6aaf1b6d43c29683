"""Queries on single result cells: one that cannot be read, and one that another sheet or outside evidence disputes."""

import re
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount, sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query, entry
from wqdesk.engine.quality.wording import sample_name, subject
from wqdesk.engine.samples.columns import EXACT, SIGNS, Column
from wqdesk.engine.samples.samples import MarkKind, Samples

_LOOKALIKES = str.maketrans("OoIl", "0011")
_NUMBER = re.compile(r"\d+(\.\d+)?")


@frozen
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


@frozen
class OutsideEvidence:
    """Passes on the queries that other parts of the program have marked, each with its own code."""

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each such mark that nobody has answered."""
        for mark in samples.marks:
            if mark.kind is not MarkKind.QUERIED or (column := samples.column_named(mark.column)) is None:
                continue
            rows = mark.rows[~samples.confirmed(mark.column, mark.code)[mark.rows]]
            if len(rows):
                proposal = _result(column, mark.value, mark.qualifier, len(rows))
                yield Query.about(samples, column, rows, mark.code, mark.text, proposal)


@frozen
class SheetsDisagree:
    """Queries both results where two sheets or files differ on one sample, since either may be the worse one."""

    code: ClassVar[str] = "sheets_disagree"
    most_cells: int = 20
    """More than this, if they are also most of a column, are two series of tests. Reading asks about those."""

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each such cell, which proposes the other sheet's result."""
        names = {notice.column for notice in samples.notices if notice.code == "conflict"}
        for column in (each for each in samples.results if each.name in names):
            pairs = list(_disagreements(samples, column))
            if len(pairs) > max(self.most_cells, column.has_value.sum() / 2):
                continue
            confirmed = samples.confirmed(column.name, self.code)
            for row, other in (pair for pair in pairs if not confirmed[pair[0]]):
                text = tr(
                    "{name} is {value} ({sample}), but {source} has {other} for the same sample.",
                    name=subject(column.heading),
                    value=entry(column, row),
                    sample=sample_name(samples, row),
                    source=_sheet_of(samples, column, other),
                    other=entry(column, other),
                )
                proposal = _result(column, column.values[other], int(column.qualifiers[other]), 1)
                yield Query.about(samples, column, np.array([row]), self.code, text, proposal)


def _disagreements(samples: Samples, column: Column) -> Iterator[tuple[int, int]]:
    """Yields each row for whose sample another sheet has another result, with the row that differs most."""
    by_day: dict[tuple[int, float], list[int]] = {}
    for row in np.flatnonzero(column.has_value & ~np.isnat(samples.dates)).tolist():
        by_day.setdefault((samples.site_codes[row], samples.days[row]), []).append(row)
    times = np.where(samples.dates == samples.dates.astype("M8[D]"), 0, samples.dates.astype(np.int64))
    for rows in (np.array(each) for each in by_day.values() if len(each) > 1):
        for row in rows.tolist():
            others = rows[samples.source_of[rows] != samples.source_of[row]]
            for labels in (own for own in (times, samples.ids) if own[row]):
                others = others[(labels[others] == labels[row]) | ~labels[others].astype(bool)]
            if len(others) and entry(column, row) not in {entry(column, other) for other in others}:
                yield row, int(others[np.nan_to_num(abs(column.values[others] - column.values[row])).argmax()])


def _sheet_of(samples: Samples, column: Column, row: int) -> str:
    moved_from = "" if column.sheets is None else str(column.sheets[row])
    return moved_from or samples.source_label(row)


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

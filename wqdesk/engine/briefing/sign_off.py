"""Signed months. The journal keeps each report as it was signed, with the cells that its figures came from."""

import datetime as dt
import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_month, listed, sentences, tr, trn
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.samples.columns import SIGNS, Column
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.samples import Samples

SIGN_OFF = "signed_month"
"""The kind of journal entry. A month may be signed again, and then its latest entry stands."""
Cells = dict[str, list[str]]
"""One column's entries, by "day|site". They are sorted, so that the order of the rows does not matter."""


class ChangedCell(NamedTuple):
    test: str
    day: dt.date
    site: str
    before: tuple[str, ...]
    now: tuple[str, ...]

    @property
    def text(self) -> str:
        test = tr("{test} at {site}", test=self.test, site=self.site) if self.site else self.test
        before, now = listed(self.before), listed(self.now)
        if not self.before:
            return tr("{test} for {day} was blank, and is now {now}.", test=test, day=self.day, now=now)
        if not self.now:
            return tr("{test} for {day} was {before}, and is now blank.", test=test, day=self.day, before=before)
        return tr("{test} for {day} was {before}, and is now {now}.", test=test, day=self.day, before=before, now=now)


@frozen
class ChangedMonth:
    month: dt.date
    """Its first day."""
    cells: tuple[ChangedCell, ...]
    key: str
    """Differs after any further change."""

    @property
    def text(self) -> str:
        finding = trn(
            "{count} result for {month} has changed since the report was signed.",
            "{count} results for {month} have changed since the report was signed.",
            len(self.cells),
            month=format_month(self.month),
        )
        advice = tr("Restore the workbook, or sign and file a revised report.")
        return sentences(finding, self.cells[0].text, advice)


def signed_content(
    month: np.datetime64,
    report: Mapping[str, Any],
    samples: Samples,
    columns: Collection[str],
    days: tuple[dt.date, dt.date],
) -> dict[str, Any]:
    """Returns the journal entry's content for a report whose figures come from these columns and this span of days."""
    first, last = map(day_number, days)
    cells = {each.name: _cells(samples, each, first, last) for each in samples.results if each.name in columns}
    return {"month": str(month), "report": report, "days": [first, last], "cells": cells}


def signatures(journal: Iterable[JournalEntry], month: np.datetime64) -> list[JournalEntry]:
    """Returns each signing of a month, the oldest first."""
    return [entry for entry in journal if entry.kind == SIGN_OFF and entry.content["month"] == str(month)]


def changed_months(journal: Iterable[JournalEntry], samples: Samples) -> list[ChangedMonth]:
    """Returns the signed months whose cells are no longer as they were, the latest first."""
    latest = {entry.content["month"]: entry for entry in journal if entry.kind == SIGN_OFF}
    changes = (change_since(latest[month], samples) for month in sorted(latest, reverse=True))
    return [each for each in changes if each]


def change_since(signed: JournalEntry, samples: Samples) -> ChangedMonth | None:
    """Returns how the record differs from a signed month, or None if it does not."""
    cells = tuple(sorted(_changed_cells(signed.content, samples), key=lambda cell: cell.day))
    if not cells:
        return None
    month = signed.content["month"]
    digest = hashlib.sha256(repr([cell[1:] for cell in cells]).encode()).hexdigest()[:16]
    return ChangedMonth(dt.date.fromisoformat(f"{month}-01"), cells, f"{month}|{digest}")


def _changed_cells(content: Mapping[str, Any], samples: Samples) -> Iterator[ChangedCell]:
    """Yields the signed cells that have changed. Days and columns that the workbook does not span are passed over."""
    dated = samples.days[~np.isnan(samples.days)]
    if not len(dated):
        return
    first = max(content["days"][0], int(dated.min()))
    last = min(content["days"][1], int(dated.max()))
    for column in samples.results if first <= last else ():
        if (signed := content["cells"].get(column.name)) is None:
            continue
        present = _cells(samples, column, first, last)
        for key in sorted({*signed, *present}):
            day, _, site = key.partition("|")
            date = dt.date.fromisoformat(day)
            before, now = tuple(signed.get(key, ())), tuple(present.get(key, ()))
            if before != now and first <= day_number(date) <= last:
                yield ChangedCell(column.heading.short_name, date, site, before, now)


def _cells(samples: Samples, column: Column, first: int, last: int) -> Cells:
    rows = np.flatnonzero((samples.days >= first) & (samples.days <= last))
    rows = rows[(column.has_value | column.is_unread)[rows]]
    cells: Cells = {}
    for row, day in zip(rows.tolist(), np.datetime_as_string(samples.dates[rows], "D").tolist(), strict=True):
        cells.setdefault(f"{day}|{samples.site_names[samples.site_codes[row]]}", []).append(_entry(column, row))
    return {key: sorted(entries) for key, entries in cells.items()}


def _entry(column: Column, row: int) -> str:
    sign = SIGNS[int(column.qualifiers[row])]
    value = column.values[row]
    return {"": "?", "<": "ND", ">": ">"}[sign] if np.isnan(value) else f"{sign}{value:.9g}"

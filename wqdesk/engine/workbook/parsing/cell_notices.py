"""Notices about single cells, a few of each kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Source
from wqdesk.engine.workbook.layout.table import RawColumn

_MOST_IN_A_COLUMN = 5
_MOST_WARNINGS_OF_A_KIND = 12
_MOST_NOTES_OF_A_KIND = 3
_LONGEST_QUOTE = 40
QUERIED_CODES = ("not_a_number", "date_in_result", "unsaved_formula", "not_a_date", "no_date")
"""Each such cell also raises a query, which is what calls for action. The notice only records how it was read."""


@dataclass
class CellNotices:
    sources: Sequence[Source]
    source_of: Ints
    notices: list[Notice] = field(default_factory=list)
    used_options: set[str] = field(default_factory=set)
    """The fields of ReadOptions that some cell needed."""

    def about(
        self,
        code: str,
        column: RawColumn,
        sample: int,
        text: str,
        severity: Severity = Severity.WARNING,
        options: str = "",
    ) -> Notice:
        """Returns a notice that names a cell and what it holds, and goes on with the sentences in `text`."""
        source = self.sources[self.source_of[sample]].label
        cell = column.address(sample)
        place = cell or tr("A cell")
        if len(self.sources) > 1:
            place = tr("{cell} of {source}", cell=place, source=source)
        name = column.heading.label
        if column.codes[sample]:
            quote = column.text(sample)[:_LONGEST_QUOTE]
            holds = tr('{cell} ({column}) contains "{text}".', cell=place, column=name, text=quote)
        else:
            holds = tr("{cell} ({column}) is empty.", cell=place, column=name)
        severity = Severity.INFO if code in QUERIED_CODES else severity
        return Notice(code, sentences(holds, text), severity, cell, column.name, source, options)

    def add(self, code: str, column: RawColumn, which: Bools, text: str, most: int = _MOST_IN_A_COLUMN) -> None:
        """Adds a warning about each of the first few of these cells."""
        samples = np.flatnonzero(which)
        for count, sample in enumerate(samples[:most], 1):
            more = len(samples) - most if count == most else 0
            rest = trn("This column has {count} more like it.", "This column has {count} more like it.", more)
            self.notices.append(self.about(code, column, sample, sentences(text, rest if more else "")))

    def inform(self, code: str, column: RawColumn, sample: int, text: str) -> None:
        """Adds a notice of how a cell was read, which needs no action."""
        self.notices.append(self.about(code, column, sample, text, Severity.INFO))

    def by_file(self) -> list[Bools]:
        """Returns each file's samples. Each file has its own way of writing dates and numbers."""
        files = [source.file for source in self.sources]
        file_of = np.array([files.index(file) for file in files])[self.source_of]
        return [file_of == file for file in np.unique(file_of)]


def few_of_each_kind(notices: list[Notice], columns: Sequence[Column]) -> list[Notice]:
    """Returns the first notices of each code, and one that counts the rest.

    Other columns never crowd out a known test's first warning, nor any about a test that is likely to be estimated.
    """
    tests = {column.name: test for column in columns if (test := column.heading.test)}
    by_code: dict[str, list[Notice]] = {}
    for notice in notices:
        by_code.setdefault(notice.code, []).append(notice)
    kept = []
    for code, alike in by_code.items():
        severity = alike[0].severity
        is_about_a_slip = severity is Severity.WARNING or code in QUERIED_CODES
        most = _MOST_WARNINGS_OF_A_KIND if is_about_a_slip else _MOST_NOTES_OF_A_KIND
        shown = alike[:most]
        for notice in alike[most:] if is_about_a_slip else ():
            test = tests.get(notice.column or "")
            if test and (test.ready_days or test.organic or all(own.column != notice.column for own in shown)):
                shown.append(notice)
        kept += shown
        if more := len(alike) - len(shown):
            text = trn(
                "There is {count} more notice of this kind.", "There are {count} more notices of this kind.", more
            )
            kept.append(Notice(code, text, severity))
    return kept

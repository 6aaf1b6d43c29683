"""Queries on where a row belongs: its date, its site, and whether it repeats another row."""

import difflib
import re
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Dates, Ints, row_hashes, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import Argument, format_day, sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query
from wqdesk.engine.quality.wording import sample_name
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.date_slips import dates_from_neighbors
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import plain

DATE = "date"
"""The topic of both checks of dates."""
_WORD = re.compile(r"\d+|[^\W\d_]+")


@frozen
class WrongDate:
    """Queries a mistyped year or month, and a date in the future. samples/date_slips.py has the thresholds."""

    code: ClassVar[str] = "wrong_date"

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each date that was typed, since each has its own proposal."""
        column = samples.with_role(Role.DATE)
        slips = np.flatnonzero((samples.likely_dates != samples.dates) & ~np.isnat(samples.dates))
        if column is None or not len(slips):
            return
        slips = slips[np.argsort(samples.days[slips], kind="stable")]
        for rows in np.split(slips, np.flatnonzero(np.diff(samples.days[slips])) + 1):
            typed = samples.dates[rows[0]]
            said: dict[str, Argument] = {"row": int(samples.rows[rows[0]]), "day": format_day(typed, year=True)}
            if typed >= samples.calendar_day + 1:
                text = tr("Row {row} has results dated {day}, which is in the future.", **said)
            else:
                text = tr("Row {row} is dated {day}, which does not fit the rows around it.", **said)
            yield _date_query(
                samples, column, rows, self.code, sentences(text, tr("Check the date.")), samples.likely_dates[rows]
            )


@frozen
class UndatedRow:
    """Queries a row that has results and no date, in a sheet whose other rows are dated."""

    code: ClassVar[str] = "undated"
    least_dated_share: float = 0.5

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each unbroken run of such rows."""
        column = samples.with_role(Role.DATE)
        undated = np.isnat(samples.dates) & samples.was_sampled
        if column is None or undated.sum() > (1 - self.least_dated_share) * samples.was_sampled.sum():
            return
        # Dates that hang on an open question are not missing, and the question withholds the all-clear.
        if any(question.topic == "date" and column.name in question.columns for question in samples.questions):
            return
        found = np.flatnonzero(undated & ~samples.confirmed(column.name, DATE))
        if not len(found):
            return
        dates = dates_from_neighbors(samples.likely_dates, samples.was_sampled, found, samples.calendar_day)
        for own in np.split(np.arange(len(found)), np.flatnonzero(np.diff(found) > 1) + 1):
            text = trn(
                "Row {row} has results but no date.",
                "{count} rows, from row {row}, have results but no date.",
                len(own),
                row=int(samples.rows[found[own[0]]]),
            )
            yield _date_query(
                samples,
                column,
                found[own],
                self.code,
                sentences(text, tr("Type the date in the workbook.")),
                dates[own],
            )


@frozen
class MisspelledSite:
    """Queries a rare site whose name is close to a common one's, and that was never sampled on the same day as it."""

    code: ClassVar[str] = "misspelled_site"
    rare_share: float = 0.25
    """Of the other site's samples. Names that differ only in punctuation or leading zeros need not be rare."""
    least_similarity: float = 0.85
    most_compared: int = 300
    """With more sites than this, only punctuation and leading zeros are looked at."""

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each such name. A blank site is queried where the sheet names only one."""
        column = samples.with_role(Role.SITE)
        names = samples.site_names
        if column is None or len(names) < 2:
            return
        counts = np.bincount(samples.site_codes[samples.was_sampled], minlength=len(names))
        unconfirmed = samples.was_sampled & ~samples.confirmed(column.name, self.code)
        for rare, usual in self._lookalikes(names, counts):
            rows = samples.rows_at_site(rare)
            days = samples.days[samples.rows_at_site(usual)][samples.was_sampled[samples.rows_at_site(usual)]]
            rows = rows[unconfirmed[rows]]
            if len(rows) and not np.isin(samples.days[rows], days).any():
                rows = rows[np.argsort(samples.dates[rows], kind="stable")]
                action = tr("Use “{site}”", site=names[usual])
                proposal = Proposal(Change.SITE, action, texts([names[usual]] * len(rows)))
                text = _site_text(names[rare], names[usual], len(rows), int(samples.rows[rows[0]]))
                yield Query.about(samples, column, rows, self.code, text, proposal, likeness=Likeness.SAME_ENTRY)

    def _lookalikes(self, names: tuple[str, ...], counts: Ints) -> Iterator[tuple[int, int]]:
        """Yields each doubtful site with the commoner one that it resembles."""
        # Numbers and single letters tell real sites apart, so they must agree.
        seen: dict[tuple[str, ...], dict[str, int]] = {}
        by_count = sorted(range(len(names)), key=lambda code: (-counts[code], names[code]))
        for code in by_count:
            words = [word.lstrip("0") or "0" for word in _WORD.findall(plain(names[code]).casefold())]
            alike = seen.setdefault(tuple(word for word in words if word.isdigit() or len(word) == 1), {})
            spelling = "".join(words)
            if spelling in alike:
                yield code, alike[spelling]
                continue
            if not names[code] and len(names) == 2 and code != by_count[0]:
                yield code, by_count[0]
            elif len(names) <= self.most_compared:
                common = [each for each, other in alike.items() if counts[code] <= self.rare_share * counts[other]]
                if close := difflib.get_close_matches(spelling, common, 1, self.least_similarity):
                    yield code, alike[close[0]]
            alike[spelling] = code


@frozen
class RepeatedRow:
    """Queries a row that has the same time, site, ID and results as an earlier one."""

    code: ClassVar[str] = "repeated_row"
    fewest_results: int = 2
    """Replicates of a single test may well agree."""

    def queries(self, samples: Samples) -> Iterator[Query]:
        """Yields a query for each unbroken run of such rows."""
        column = samples.with_role(Role.DATE)
        if column is None or not samples.results:
            return
        occasions = row_hashes([samples.dates.view(np.uint64), samples.site_codes.astype(np.uint64)], len(samples))
        _, kinds, counts = np.unique(occasions, return_inverse=True, return_counts=True)
        rows = np.flatnonzero((counts[kinds] > 1) & samples.was_sampled & ~np.isnat(samples.dates))
        rows = rows[np.sum([each.has_value[rows] for each in samples.results], axis=0) >= self.fewest_results]
        numbers = (np.nan_to_num(each.values[rows], nan=np.inf) + each.qualifiers[rows] / 7 for each in samples.results)
        prints = row_hashes([occasions[rows], *(each.view(np.uint64) for each in numbers)], len(rows))
        first_of: dict[tuple[int, str], int] = {}
        keys = zip(prints.tolist(), samples.ids[rows], strict=True)
        firsts = np.array([first_of.setdefault(key, row) for key, row in zip(keys, rows.tolist(), strict=True)], int)
        found = np.flatnonzero((firsts != rows) & ~samples.confirmed(column.name, self.code)[rows])
        for own in np.split(found, np.flatnonzero(np.diff(rows[found]) > 1) + 1) if len(found) else ():
            text = trn(
                "Row {row} repeats row {first_row} ({sample}).",
                "{count} rows repeat earlier ones: row {row} is the same as row {first_row} ({sample}).",
                len(own),
                row=int(samples.rows[rows[own[0]]]),
                first_row=int(samples.rows[firsts[own[0]]]),
                sample=sample_name(samples, int(rows[own[0]])),
            )
            proposal = Proposal(Change.NOT_A_SAMPLE, tr("Count it once"))
            yield Query.about(
                samples, column, rows[own], self.code, sentences(text, tr("Check for a double entry.")), proposal
            )


def _date_query(samples: Samples, column: Column, rows: Ints, code: str, text: str, dates: Dates) -> Query:
    proposal = Proposal(Change.DATE, tr("Correct it to {value}", value=format_day(dates[0], year=True)), dates)
    return Query.about(samples, column, rows, code, text, proposal, topic=DATE)


def _site_text(typed: str, usual: str, count: int, row: int) -> str:
    if not typed:
        return trn(
            "Row {row} has no site. Is it “{usual}”?",
            "{count} rows, from row {row}, have no site. Are they “{usual}”?",
            count,
            row=row,
            usual=usual,
        )
    return trn(
        "Row {row} has the site “{typed}”. Is that “{usual}”?",
        "{count} rows, from row {row}, have the site “{typed}”. Is that “{usual}”?",
        count,
        row=row,
        typed=typed,
        usual=usual,
    )

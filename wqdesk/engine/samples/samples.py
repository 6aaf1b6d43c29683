"""The table of samples that every later stage works on."""

import datetime as dt
import math
from collections.abc import Callable, Hashable
from dataclasses import field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Dates, Floats, Ints, Texts, days_of, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import EXACT, Column, Role
from wqdesk.engine.samples.date_slips import likely_dates
from wqdesk.engine.samples.days import day_of
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.samples.sampled_rows import sampled_rows
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection
from wqdesk.engine.samples.sites import group_sites

T = TypeVar("T")


@frozen
class Source:
    file: Path | None
    """None for values typed or pasted into the window."""
    sheet: str = ""

    @property
    def label(self) -> str:
        return " › ".join(filter(None, (self.file.name if self.file else "", self.sheet)))


class MarkKind(Enum):
    CONFIRMED = auto()
    """A person has said that the cells are right as they now stand."""
    ANSWERED = auto()
    """An answer holds for these cells. The mark's code is the answer's ID."""
    QUERIED = auto()
    """Evidence from outside the workbook, such as a bench form, gives another result."""


@frozen(eq=False)
class Mark:
    """What a person, or another part of the program, has said about some cells. Marks travel with the samples."""

    kind: MarkKind
    code: str
    """The code of a query that is raised, or the topic of one that is answered."""
    column: str
    rows: Ints
    text: str = ""
    """Why the cells are queried."""
    value: float = math.nan
    """The result that is proposed for queried cells. NaN with no qualifier proposes that they hold no result."""
    qualifier: int = EXACT

    def within(self, kept: Ints) -> "Mark":
        """Returns the mark as it applies to a table that has only the `kept` rows."""
        return replace(self, rows=np.flatnonzero(np.isin(kept, self.rows)))


@frozen(eq=False)
class Samples:
    """At most one column each has the role DATE, SITE or ID."""

    columns: tuple[Column, ...]
    rows: Ints
    """Each sample's row in its sheet, from 1: its first row in a long export, its column in a transposed sheet."""
    sources: tuple[Source, ...]
    source_of: Ints
    """Each sample's index into `sources`."""
    notices: tuple[Notice, ...] = ()
    questions: tuple[Question, ...] = ()
    schedule_corrections: tuple[ScheduleCorrection, ...] = ()
    stated_today: dt.date | None = None
    """The day that `as_of` was given."""
    marks: tuple[Mark, ...] = ()
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def results(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role is Role.RESULT)

    def with_role(self, role: Role) -> Column | None:
        return next((column for column in self.columns if column.role is role), None)

    def column_named(self, name: str) -> Column | None:
        """Returns the column with exactly this name, if there is one."""
        return next((column for column in self.columns if column.name == name), None)

    def result_named(self, name: str) -> Column:
        """Returns the column of results with exactly this name, which must be there."""
        return next(column for column in self.results if column.name == name)

    @cached_property
    def dates(self) -> Dates:
        column = self.with_role(Role.DATE)
        return column.values if column else np.full(len(self), np.datetime64("NaT"), "datetime64[s]")

    @cached_property
    def sites(self) -> Texts:
        return self._texts(Role.SITE)

    @cached_property
    def ids(self) -> Texts:
        return self._texts(Role.ID)

    @cached_property
    def is_filled(self) -> Bools:
        """Returns which rows hold any result. The others have only a date typed ahead, or the like."""
        return np.logical_or.reduce([np.zeros(len(self), bool), *(column.has_value for column in self.results)])

    @cached_property
    def was_sampled(self) -> Bools:
        """Returns which rows show a sample. A formula or a constant that is filled down ahead of time does not."""
        sampled = sampled_rows(self.results, self.days)
        return sampled if sampled.any() else self.is_filled

    @cached_property
    def days(self) -> Floats:
        """Returns each sample's day, counted from 1970, or NaN."""
        return np.floor(days_of(self.dates))

    @property
    def calendar_day(self) -> np.datetime64:
        """Returns the stated day, or else the clock's. No sample can have been taken after it."""
        return np.datetime64(self.stated_today or dt.date.today(), "D")

    @cached_property
    def likely_dates(self) -> Dates:
        """Returns `dates` with each apparent slip put right. These are proposals, and never the record."""
        column = self.with_role(Role.DATE)
        if column is None:
            return self.dates
        runs = self.source_of.astype(np.int64) * len(self.site_names) + self.site_codes
        likely = likely_dates(self.dates, self.was_sampled, runs, self.calendar_day)
        return np.where(self.confirmed(column.name, "date"), self.dates, likely)

    @cached_property
    def is_misdated(self) -> Bools:
        """Returns which samples have a date that seems too late. They still count, but do not say what day it is."""
        return np.asarray(self.dates > self.likely_dates)

    def confirmed(self, column: str, topic: str) -> Bools:
        """Returns which cells of a column a person has said are right, in answer to a query on this topic."""
        rows = np.zeros(len(self), bool)
        for mark in self.marks:
            if (mark.kind, mark.column, mark.code) == (MarkKind.CONFIRMED, column, topic):
                rows[mark.rows] = True
        return rows

    def answered(self, column: str) -> Bools:
        """Returns the rows in which a person's answer holds for this column's cell, or for the whole row."""
        whole_row = {each.name for each in self.columns if each.role is not Role.RESULT}
        rows = np.zeros(len(self), bool)
        for mark in self.marks:
            if mark.kind is MarkKind.ANSWERED and mark.column in {column, *whole_row}:
                rows[mark.rows] = True
        return rows

    def derived(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Returns what a later stage works out from these samples alone, and keeps it for as long as they live."""
        if key not in self._derived:
            self._derived[key] = work_out()
        found: T = self._derived[key]
        return found

    @cached_property
    def latest_sampled(self) -> np.datetime64:
        """Returns the sheet's "today": the stated day, or else the last believable day with any result, or NaT."""
        if self.stated_today:
            return np.datetime64(self.stated_today, "D")
        dates = self.dates[self.was_sampled & ~self.is_misdated & ~np.isnat(self.dates)]
        return dates.max().astype("datetime64[D]") if len(dates) else np.datetime64("NaT", "D")

    @property
    def today(self) -> dt.date | None:
        """Returns `latest_sampled` as a date."""
        return day_of(self.latest_sampled)

    @property
    def today_number(self) -> float:
        """Returns `latest_sampled` as `days` counts it."""
        return float(days_of(np.array([self.latest_sampled]))[0])

    @cached_property
    def _site_groups(self) -> tuple[Codes, tuple[str, ...]]:
        return group_sites(self.sites)

    @property
    def site_codes(self) -> Codes:
        """Returns each sample's index into `site_names`."""
        return self._site_groups[0]

    @property
    def site_names(self) -> tuple[str, ...]:
        return self._site_groups[1]

    def rows_at_site(self, site_code: int) -> Ints:
        """Returns the places of one site's samples, in the sheet's order, without going through every other site's."""
        order, starts = self._by_site
        return order[starts[site_code] : starts[site_code + 1]]

    @cached_property
    def _by_site(self) -> tuple[Ints, Ints]:
        order = order_by_group(self.site_codes)
        order.flags.writeable = False
        return order, np.searchsorted(self.site_codes[order], np.arange(len(self.site_names) + 1))

    def as_of(self, day: dt.date) -> "Samples":
        """Returns the samples taken up to `day`, with that day as their "today".

        A sample whose date only seems later because of a slip stays, with its date as typed, so that it is queried.
        """
        later = np.minimum(self.dates, self.likely_dates) >= np.datetime64(day, "D") + 1
        return replace(self.take(np.flatnonzero(~later)) if later.any() else self, stated_today=day)

    def with_column(self, column: Column) -> "Samples":
        """Returns the samples with this column in place of the one of the same name."""
        return replace(self, columns=tuple(column if each.name == column.name else each for each in self.columns))

    def with_marks(self, *marks: Mark) -> "Samples":
        """Returns the samples with these marks added."""
        return replace(self, marks=(*self.marks, *marks)) if marks else self

    def _texts(self, role: Role) -> Texts:
        column = self.with_role(role)
        return column.values if column else np.full(len(self), "", object)

    def describe(self, sample: int) -> str:
        """Returns the sample as a technician would name it."""
        date = self.dates[sample]
        day = "" if np.isnat(date) else str(date.astype("datetime64[D]"))
        labels = ", ".join(filter(None, (self.ids[sample], self.sites[sample], day)))
        row = int(self.rows[sample])
        if not row:
            return labels
        # One whole message, so that a stored name is the same in every language.
        return tr("{labels}, row {row}", labels=labels, row=row) if labels else tr("row {row}", row=row)

    def source_label(self, sample: int) -> str:
        """Returns the file and sheet that a sample is in."""
        return self.sources[self.source_of[sample]].label

    def notice_at(self, column: Column | None, sample: int, code: str, text: str, severity: Severity) -> Notice:
        """Returns a notice that points at one sample's cell."""
        cell, name = (column.address(sample), column.name) if column else (None, None)
        return Notice(code, text, severity, cell, name, self.source_label(sample))

    def stored_names(self, samples: Ints) -> tuple[str, ...]:
        """Returns a name for each sample that is the same in every language. "#12" is the sheet's row 12."""
        days = np.datetime_as_string(self.dates[samples], "D")
        days[np.isnat(self.dates[samples])] = ""
        rows = [f"#{row}" if row else "" for row in self.rows[samples].tolist()]
        parts = zip(self.ids[samples].tolist(), self.sites[samples].tolist(), days.tolist(), rows, strict=True)
        return tuple(", ".join(filter(None, each)) for each in parts)

    def take(self, samples: Ints) -> "Samples":
        return replace(
            self,
            columns=tuple(column.take(samples) for column in self.columns),
            rows=self.rows[samples],
            source_of=self.source_of[samples],
            marks=tuple(mark.within(samples) for mark in self.marks),
        )

"""The one state that each sample has for each test: measured, incubating, planned or not sampled.

Where the routine leaves it open whether a test was set, the sample counts as incubating, with a chance under 1.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.days import weekday_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection, corrections_from_json
from wqdesk.engine.samples.schedule_routines import MAYBE, Routine, Routines, learn_routines, stretch_of
from wqdesk.engine.samples.sites import site_key

# The grace after a test's turnaround time. It lets Friday's result be typed on Monday.
DAYS_TO_TYPE_IN = 3
# The turnaround time of a test that is run in batches or sent away, unless the user gives another.
SENT_AWAY_DAYS = 14
LONGEST_TURNAROUND_DAYS = 365
# An overdue result is looked for this long, unless a later one has come.
LONGEST_DELAY_DAYS = 30
# A test is run on every row if this share of a site's rows have it, over this many days up to its latest result.
EVERY_ROW_SHARE = 0.9
EVERY_ROW_DAYS = 28
# A site has no plans once this many of its usual gaps have passed, beyond the longest delay, with no result.
DORMANT_GAPS = 2
LONGEST_HOLIDAY_SHIFT_DAYS = 3
QUARTER_DAYS = 92
DAYS_TO_LEARN_WEEKDAYS = 14


class SampleState(IntEnum):
    MEASURED = 0
    INCUBATING = 1
    """The test was set, or may have been, and its result is still to come."""
    PLANNED = 2
    """The day has not come yet."""
    NOT_SAMPLED = 3


class DaysToCome(NamedTuple):
    """Days on which a site should have a test, after its last row with any result."""

    sites: Ints
    days: Ints
    chances: Floats


def apply_schedules(samples: Samples, stored: Any) -> Samples:
    """Returns the samples under the user's corrections, as they are kept under SCHEDULE_SETTING."""
    corrections = corrections_from_json(stored)
    return (
        samples if corrections == samples.schedule_corrections else replace(samples, schedule_corrections=corrections)
    )


@frozen(eq=False)
class Schedule:
    """When one test is set at each site of a sheet. Days count from 1970, and sites are `Samples.site_codes`."""

    samples: Samples
    test: Heading
    column: Column | None
    earlier: tuple[Ints, Ints] | None = None
    """The site and day of results from before the sheet, such as a model's. A new month's sheet needs them."""

    @property
    def name(self) -> str:
        """Returns the name under which the user's corrections are kept."""
        return self.column.name if self.column else self.test.name

    @cached_property
    def states(self) -> Ints:
        """Returns each sample's SampleState."""
        ahead = (self.samples.days > self.today) & ~self.samples.was_sampled
        return np.select(
            [self._measured, self.chances == 0, ahead],
            [SampleState.MEASURED, SampleState.NOT_SAMPLED, SampleState.PLANNED],
            SampleState.INCUBATING,
        ).astype(np.int8)

    @cached_property
    def chances(self) -> Floats:
        """Returns each sample's chance that a result is still to come for it."""
        chances = self._undated_chances()
        rows = np.flatnonzero(~self._measured & (self.samples.days >= self._oldest_awaited))
        if len(rows):
            chances[rows] = self._dated_chances(rows)
        for sites, day, chance in self._marked_days():
            chances[sites[self.samples.site_codes] & (self.samples.days == day)] = chance
        return np.where(self._measured, 0.0, chances)

    @cached_property
    def turnaround_days(self) -> int:
        """Returns the days from sampling until the result is due."""
        if self._stated_turnaround is not None:
            return self._stated_turnaround
        return math.ceil(self.test.ready_days) or (SENT_AWAY_DAYS if self.test.is_slow else 0)

    @property
    def oldest_pending(self) -> float:
        """Returns the first day whose blank may still be pending. An earlier blank is overdue or was not sampled."""
        return self.today - self.turnaround_days - DAYS_TO_TYPE_IN

    @cached_property
    def is_pending(self) -> Bools:
        """Returns which samples are incubating, and not yet past the time for their result."""
        return np.asarray((self.states == SampleState.INCUBATING) & ~(self.samples.days < self.oldest_pending))

    @cached_property
    def is_overdue(self) -> Bools:
        """Returns which samples were surely due to be tested, and have no result though its time is up."""
        is_late = (self.samples.days < self.oldest_pending) & ~self.dormant[self.samples.site_codes]
        return np.asarray((self.chances == 1) & self.samples.was_sampled & is_late)

    @cached_property
    def today(self) -> float:
        return self.samples.today_number

    @cached_property
    def routines(self) -> Routines:
        """Returns each site's routine: as the user corrected it, or else as learned."""
        samples = self.samples
        known = self._measured & self._up_to_today
        learned = learn_routines(samples.site_codes[known], samples.days[known].astype(np.int64), self.first_sampled)
        kinds = learned.kinds.copy()
        weekday_chances = learned.weekday_chances.copy()
        inherits, inherited = self._inherited_weekdays
        kinds[inherits] = Routine.WEEKDAYS
        weekday_chances[inherits] = inherited[inherits]
        for sites, correction in self.corrections:
            if correction.weekdays is not None:
                kinds[sites] = Routine.WEEKDAYS
                weekday_chances[sites] = np.isin(np.arange(7), list(correction.weekdays))
        return replace(learned, kinds=kinds, weekday_chances=weekday_chances)

    @cached_property
    def on_every_row(self) -> Bools:
        """Returns which sites have the test whenever they have a row, as a river's do. A new site is taken to."""
        samples = self.samples
        routines = self.routines
        sites = samples.site_codes
        count = len(samples.site_names)
        days_before = routines.last_results[sites] - samples.days
        span = np.fmax(EVERY_ROW_DAYS, 4 * routines.gaps)[sites]
        recent = (samples.was_sampled | self._measured) & (days_before >= 0) & (days_before < span)
        rows = np.bincount(sites[recent], minlength=count)
        results = np.bincount(sites[recent & self._measured], minlength=count)
        never_tested = (rows == 0) & (self.first_sampled < self._oldest_awaited) & self._measured.any()
        return (results >= EVERY_ROW_SHARE * rows) & ~never_tested & ~self._corrected & ~self._inherited_weekdays[0]

    @cached_property
    def last_sampled(self) -> Floats:
        """Returns each site's last day with a result of any test, or NaN."""
        return self._site_extreme(np.fmax)

    @cached_property
    def dormant(self) -> Bools:
        """Returns which sites have had no result for far longer than their routine and any delay allow."""
        return self.routines.last_results + DORMANT_GAPS * self.routines.gaps < self._oldest_awaited

    def days_to_come(self, until: int) -> DaysToCome:
        """Returns the days up to `until` that the routine calls for, and for which the sheet has no sample yet."""
        days, chances = self._calendar(until)
        sites, places = np.nonzero((chances > 0) & (days > self.last_sampled[:, None]) & (days <= until))
        return DaysToCome(sites, days[places], chances[sites, places])

    @cached_property
    def _measured(self) -> Bools:
        return self.column.has_value if self.column else np.zeros(len(self.samples), bool)

    @cached_property
    def _inherited_weekdays(self) -> tuple[Bools, Floats]:
        """Returns which sites keep the weekdays of the `earlier` results, and each weekday's chance.

        Such a site has under two weeks of results in the sheet, all on those weekdays, and rows on other days too.
        """
        samples = self.samples
        count = len(samples.site_names)
        if self.earlier is None or not len(self.earlier[0]):
            return np.zeros(count, bool), np.zeros((count, 7))
        sites, days = self.earlier
        first_days = np.full(count, np.nan)
        np.fmin.at(first_days, sites, days)
        before = learn_routines(sites, days, first_days)
        rows = np.flatnonzero(samples.was_sampled & self._up_to_today)
        own_sites = samples.site_codes[rows]
        is_usual = before.weekday_chances[own_sites, weekday_of(samples.days[rows].astype(np.int64))] == 1
        measured = self._measured[rows]
        is_settled = measured & (samples.days[rows] - self.first_sampled[own_sites] >= DAYS_TO_LEARN_WEEKDAYS)

        def has_any(among: Bools) -> Bools:
            return np.bincount(own_sites[among], minlength=count) > 0

        agrees = has_any(is_usual) & has_any(~is_usual) & ~has_any(is_settled | (measured & ~is_usual))
        return agrees & (before.kinds == Routine.WEEKDAYS), before.weekday_chances

    @cached_property
    def _up_to_today(self) -> Bools:
        return self.samples.days <= self.today

    @property
    def _oldest_due(self) -> float:
        """Returns the first day whose result need not be in the sheet yet."""
        ready_days = self._stated_turnaround or np.ceil(self.test.ready_days)
        return float(self.today - ready_days - (DAYS_TO_TYPE_IN if ready_days else 0))

    @property
    def _stated_turnaround(self) -> int | None:
        stated = [each.turnaround_days for _, each in self.corrections if each.turnaround_days is not None]
        return max(stated, default=None)

    @property
    def _oldest_awaited(self) -> float:
        return self._oldest_due - LONGEST_DELAY_DAYS

    @cached_property
    def first_sampled(self) -> Floats:
        """Returns each site's first day with a result of any test, or NaN."""
        return self._site_extreme(np.fmin)

    def _site_extreme(self, pick: np.ufunc) -> Floats:
        rows = (self.samples.was_sampled | self._measured) & self._up_to_today
        days = np.full(len(self.samples.site_names), np.nan)
        pick.at(days, self.samples.site_codes[rows], self.samples.days[rows])
        return days

    @cached_property
    def corrections(self) -> list[tuple[Bools, ScheduleCorrection]]:
        """Returns this test's corrections with their sites. One for a single site comes last, and so prevails."""
        own = [each for each in self.samples.schedule_corrections if each.is_for(self.name, each.site)]
        keys = np.array([site_key(name) for name in self.samples.site_names] if own else [], object)
        own.sort(key=lambda each: bool(each.site))
        return [((keys == site_key(each.site)) | (not each.site), each) for each in own]

    @cached_property
    def _corrected(self) -> Bools:
        corrected = np.zeros(len(self.samples.site_names), bool)
        for sites, correction in self.corrections:
            if correction.weekdays is not None:
                corrected |= sites
        return corrected

    def _marked_days(self) -> Iterator[tuple[Bools, int, float]]:
        for sites, correction in self.corrections:
            for marked, chance in ((correction.days_set, 1.0), (correction.days_not_set, 0.0)):
                for day in np.array(list(marked), "datetime64[D]").astype(np.int64).tolist():
                    yield sites, day, chance

    def _undated_chances(self) -> Floats:
        """Returns 1 for each undated sample that does not lie between two of its site's results, and otherwise 0."""
        samples = self.samples
        sites = samples.site_codes
        places = np.arange(len(samples))
        first = np.full(len(samples.site_names), len(samples))
        last = np.full(len(samples.site_names), -1)
        np.minimum.at(first, sites[self._measured], places[self._measured])
        np.maximum.at(last, sites[self._measured], places[self._measured])
        outside = (places < first[sites]) | (places > last[sites])
        return (np.isnan(samples.days) & samples.was_sampled & outside).astype(float)

    def _dated_chances(self, rows: Ints) -> Floats:
        samples = self.samples
        sites = samples.site_codes[rows]
        days = samples.days[rows]
        sampled = samples.was_sampled[rows]
        calendar_days, calendar = self._calendar(int(min(days.max(), self.today + 366)))
        places = (days - calendar_days[0]).astype(np.int64)
        chances = np.where(places < len(calendar_days), calendar[sites, places.clip(max=len(calendar_days) - 1)], 0)
        still_due = (days >= self._oldest_due) | ~(days <= self.routines.last_results[sites])
        chances[sampled & still_due & self.on_every_row[sites]] = 1
        # Nothing can be learned about a day that is itself in doubt.
        chances[sampled & (days > self.today)] = 1
        return chances

    def _calendar(self, until: int) -> tuple[Ints, Floats]:
        """Returns a run of days, and for each site and day the chance of a result that is not in the sheet yet."""
        routines = self.routines
        days = np.arange(int(self._oldest_awaited), max(until, int(self.today)) + QUARTER_DAYS)
        after_last_result = ~(days <= routines.last_results[:, None])
        has_result = self._by_site_and_day(self._measured, days)
        closed = self._closed_days(days)

        chances = routines.weekday_chances[:, weekday_of(days)]
        own = routines.kinds == Routine.INTERVAL
        chances[own] = (days - routines.last_results[own, None]) % routines.gaps[own, None] == 0
        own = routines.kinds == Routine.UNKNOWN
        tested = ~np.isnan(routines.last_results[own, None])
        chances[own] = MAYBE * (tested & (days >= self._oldest_due) & (days <= self.last_sampled[own, None]))
        chances[self.dormant & ~self._corrected] = 0

        fixed = np.isin(routines.kinds, (Routine.WEEKDAYS, Routine.INTERVAL))
        chances[fixed] = _moved_past_holidays(chances[fixed], closed[fixed], after_last_result[fixed])
        # A day outside the routine is given up as soon as its result is due.
        chances *= ~closed & ~has_result & ((days >= self._oldest_due) | (after_last_result & (chances == 1)))
        for kind in (Routine.WEEKLY, Routine.MONTHLY, Routine.QUARTERLY):
            if (own := routines.kinds == kind).any():
                chances[own] = self._shared_out(kind, own, days, (chances[own] > 0) & after_last_result[own])
        for sites, day, chance in self._marked_days():
            chances[np.ix_(sites, days == day)] = chance
        return days, chances

    def _by_site_and_day(self, rows: Bools, days: Ints) -> Bools:
        samples = self.samples
        rows = rows & (samples.days >= days[0]) & (samples.days <= days[-1])
        table = np.zeros((len(samples.site_names), len(days)), bool)
        table[samples.site_codes[rows], (samples.days[rows] - days[0]).astype(np.int64)] = True
        return table

    def _closed_days(self, days: Ints) -> Bools:
        """Returns the days on which a site had no sample, though it has had one since: holidays and the like."""
        samples = self.samples
        quicker = [each.has_value for each in samples.results if each.heading.ready_days < self.test.ready_days]
        # Where this test is often a row's only one, a row with just a date may still await it.
        alone = self._measured & ~np.logical_or.reduce([np.zeros(len(samples), bool), *quicker])
        stands_alone = self.test.ready_days > 0 and alone.sum() > (1 - EVERY_ROW_SHARE) * self._measured.sum()
        open_days = self._by_site_and_day(samples.was_sampled | self._measured | stands_alone, days)
        return ~open_days & (days < self.last_sampled[:, None])

    def _shared_out(self, kind: Routine, sites: Bools, days: Ints, possible: Bools) -> Floats:
        """Shares the results that each week, month or quarter still lacks among the days on which they may lie."""
        stretches = stretch_of(days, kind)
        starts = np.flatnonzero(np.diff(stretches, prepend=stretches[0] - 1))
        stretch_of_day = stretches - stretches[0]
        whole_days = np.arange(days[0] - QUARTER_DAYS, int(self.today) + 1)
        in_stretch = stretch_of(whole_days, kind)[:, None] == stretches[starts]
        samples = self.samples
        surely_set = self._measured | (samples.was_sampled & self.on_every_row[samples.site_codes])
        results = self._by_site_and_day(surely_set, whole_days)[sites].astype(np.float32) @ in_stretch.astype(
            np.float32
        )
        lacking = np.maximum(self.routines.counts[sites, None] - results, 0)

        candidates = possible & (days >= self._oldest_due)
        # A stretch whose result is overdue keeps its last possible day open.
        last_possible = np.maximum.reduceat(np.where(possible, days, days[0] - 1), starts, axis=1)
        candidates |= days == last_possible[:, stretch_of_day]
        shares = lacking / np.maximum(np.add.reduceat(candidates, starts, axis=1, dtype=np.int32), 1)
        # Where the count itself varies, a stretch that has its usual number may yet get another.
        shares = np.where((lacking == 0) & (self.routines.counts[sites, None] > 1), MAYBE / 2, shares)
        return np.asarray(candidates * np.minimum(shares, 1)[:, stretch_of_day])


def _moved_past_holidays(chances: Floats, closed: Bools, after_last_result: Bools) -> Floats:
    """Returns the chances, allowing that a test due on a day with no sample was set on the next day with one."""
    moved = chances.copy()
    owed = (chances == 1) & closed & after_last_result
    for _ in range(LONGEST_HOLIDAY_SHIFT_DAYS):
        owed = np.pad(owed, ((0, 0), (1, 0)))[:, :-1]
        moved[owed & ~closed & (chances == 0)] = MAYBE
        owed &= closed
    return moved

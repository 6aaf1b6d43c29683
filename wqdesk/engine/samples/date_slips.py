"""The one home of the rules for a wrong date. They say what was probably meant, and change nothing.

They lie here, and not with the other checks in quality/, because `Samples.as_of` must not cut off a sample whose
date was typed too late.
"""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Dates, Ints, median, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.days import MONTH_DAYS, YEAR_DAYS

# A date in the last few days is borne out by the calendar, as on the first day after a pause.
JUST_TYPED_DAYS = 7
MOST_FUTURE_DAYS = 10
# More days out of place than both of these are no slips, but the way in which the sheet is ordered.
MOST_SLIPPED_DAYS = 10
MOST_SLIPPED_SHARE = 0.02


@frozen
class MistypedYear:
    """A few rows in a row jump by whole years from rows that are otherwise in order, such as 2062 for 2026."""

    fewest_rows: int = 5
    longest_slip: int = 10
    """Days that may share a wrong year. More are a period of their own."""
    longest_usual_step: int = 35
    """With samples more days apart than this, a jump of a year shows nothing."""
    steps_of_leeway: int = 4
    leeway_days: tuple[int, int] = (10, 70)
    in_order_share: float = 0.8

    def may_apply(self, steps: Ints, runs: Codes, count: int) -> Bools:
        """Returns which of `count` runs are worth a closer look, given the days from row to row within them."""
        return np.bincount(runs[abs(steps) >= YEAR_DAYS - self.leeway_days[1]], minlength=count) > 0

    def likely(self, dates: Dates, today: np.datetime64) -> Dates:
        """Returns one site's dates, the oldest row first, with each slip put right."""
        steps = _steps(dates)
        moves = steps[steps != 0]
        if (
            len(moves) < self.fewest_rows - 1
            or not 0 < (usual := median(moves.astype(float))) <= self.longest_usual_step
        ):
            return dates
        jumps = np.round(steps / YEAR_DAYS).astype(int)
        onward = steps - jumps * YEAR_DAYS
        # A leap day moves a date by one, so the next row may seem to be a day earlier.
        fits = (onward > -2) & (onward <= np.clip(self.steps_of_leeway * usual, *self.leeway_days))
        if fits.mean() < self.in_order_share:
            return dates
        years = np.append(0, np.cumsum(jumps * fits))
        values, counts = np.unique(years, return_counts=True)
        years -= values[counts.argmax()]
        for own in np.split(np.arange(len(dates)), np.flatnonzero(np.diff(years)) + 1):
            if len(np.unique(dates[own].astype("M8[D]"))) > min(self.longest_slip, len(moves) / 3):
                years[own] = 0
        likely = _months_earlier(dates, 12 * years)
        return np.where(likely.astype("M8[D]") > today, dates, likely)


@frozen
class MistypedMonth:
    """Another month would put a few rows exactly one of the lab's usual steps from the rows around them."""

    fewest_rows: int = 8
    longest_usual_step: int = 10
    usual_share: float = 0.8
    """Of the steps from row to row."""
    least_jump: int = 17
    """The shortest month, less the longest usual step."""
    longest_slip: int = 5
    """Rows. At the end of a sheet, later dates that two rows agree on are a pause."""

    def may_apply(self, steps: Ints, runs: Codes, count: int) -> Bools:
        """Returns which of `count` runs are worth a closer look, given the days from row to row within them."""
        usual = np.bincount(runs[abs(steps) <= self.longest_usual_step], minlength=count)
        needed = np.maximum(self.usual_share * np.bincount(runs, minlength=count), self.fewest_rows - 2)
        return (usual >= needed) & (np.bincount(runs[abs(steps) >= self.least_jump], minlength=count) > 0)

    def likely(self, dates: Dates, today: np.datetime64) -> Dates:
        """Returns one site's dates, the oldest row first, with each slip put right."""
        dates = dates.copy()
        steps = _steps(dates)
        usual = set(steps[(steps > 0) & (steps <= self.longest_usual_step)].tolist())
        for first in (np.flatnonzero(abs(steps) >= self.least_jump) + 1).tolist():
            months = round(int(_steps(dates[first - 1 : first + 1])[0]) / MONTH_DAYS)
            if not 0 < abs(months) < 12:
                continue
            for end in range(first + 1, min(first + self.longest_slip, len(dates)) + 1):
                if end == len(dates) and months > 0 and (end > first + 1 or _is_recent(dates[first], today)):
                    break
                moved = _months_earlier(dates[first:end], months)
                around = np.concatenate([dates[first - 1 : first], moved, dates[end : end + 1]])
                if usual.issuperset(_steps(around).tolist()) and moved[-1].astype("M8[D]") <= today:
                    dates[first:end] = moved
                    break
        return dates


@frozen
class StrayRow:
    """One row lies far from both neighbors, and a swap of day and month, or another month, puts it between them."""

    fewest_rows: int = 8
    least_jump: int = 17
    in_order_share: float = 0.95
    """Of the steps between the other rows."""
    last_row_leeway: int = 10
    """Days by which a swap may put the last row after the one before. Another month must give the same day."""

    def may_apply(self, steps: Ints, runs: Codes, count: int) -> Bools:
        """Returns which of `count` runs are worth a closer look, given the days from row to row within them."""
        kinds = (steps > 0, steps < 0, abs(steps) >= self.least_jump)
        return np.asarray(np.all([np.bincount(runs[kind], minlength=count) for kind in kinds], axis=0))

    def likely(self, dates: Dates, today: np.datetime64) -> Dates:
        """Returns one site's dates, the oldest row first, with each slip put right."""
        if len(dates) < self.fewest_rows:
            return dates
        days = dates.astype("M8[D]")
        places = np.arange(len(days))
        earlier, before, after, later = (days.take(places + step, mode="clip") for step in (-2, -1, 1, 2))
        after[-1] = later[-1] = days[-2]
        is_far = (days <= before - self.least_jump) | (days >= after + self.least_jump)
        # A later date in the last row is a pause. Of two rows that have changed places, neither is mistyped.
        is_far[-1] &= days[-1] < days[-2]
        is_far &= (before <= after) & (places > 0)
        is_stray = is_far & ~np.roll(is_far, 1) & ~np.roll(is_far, -1) & (earlier <= before) & (after <= later)
        if (_steps(days[~is_stray]) >= 0).mean() < self.in_order_share:
            return dates
        likely = dates.copy()
        for row in np.flatnonzero(is_stray).tolist():
            leeway = self.last_row_leeway if row == len(days) - 1 else 0
            span = np.arange(before[row], min(after[row] + leeway, today) + 1)
            months, typed = span.astype("M8[M]"), days[row].item()
            day_numbers = (span - months).astype(int) + 1
            is_swap = (day_numbers == typed.month) & (months.astype(int) % 12 + 1 == typed.day)
            is_swap &= months.astype("M8[Y]") == days[row].astype("M8[Y]")
            fitting = np.append(span[is_swap], span[(day_numbers == typed.day) & (span <= after[row])])
            if len(fitting):
                likely[row] += fitting[0] - days[row]
        return likely


@frozen
class LoneDate:
    """A few days lie years from all the others, in whatever order the rows are."""

    fewest_days: int = 5
    most_days: int = 3
    least_gap_days: float = 3 * YEAR_DAYS
    steps_of_gap: int = 20

    def likely(self, dates: Dates, today: np.datetime64) -> Dates:
        """Returns a whole sheet's dates, with each lone one in the year that brings it nearest to the others."""
        days = dates.astype("M8[D]")
        distinct = np.unique(days)
        if len(distinct) < self.fewest_days:
            return dates
        gaps = _steps(distinct)
        is_wide = gaps > max(self.least_gap_days, self.steps_of_gap * median(gaps.astype(float)))
        periods = np.split(distinct, np.flatnonzero(is_wide) + 1)
        main = max(periods, key=len)
        likely = dates.copy()
        for period in periods:
            is_few = len(period) <= min(self.most_days, len(distinct) / self.fewest_days)
            if is_few and period is not main and not _is_recent(period[-1], today):
                own = np.isin(days, period)
                away = (days[own] - days[own].clip(main[0], main[-1])).astype(int)
                years = np.sign(away) * np.ceil(abs(away) / YEAR_DAYS)
                likely[own] = _months_earlier(dates[own], 12 * years.astype(int))
        return likely


RUN_RULES = (MistypedYear(), MistypedMonth(), StrayRow())
LONE_DATE = LoneDate()


def likely_dates(dates: Dates, judged: Bools, runs: Codes, today: np.datetime64) -> Dates:
    """Returns the date that each row probably has. Only the `judged` rows can differ from `dates`.

    `runs` numbers each sheet's sites. The dates of a run are expected to ascend or descend from row to row.
    """
    likely = dates.copy()
    rows = np.flatnonzero(judged & ~np.isnat(dates))
    if not len(rows):
        return likely
    # With so many days in the future, it is the computer's clock that is wrong.
    days = np.unique(dates[rows].astype("M8[D]"))
    if np.count_nonzero(days > today) > min(MOST_FUTURE_DAYS, len(days) / 2):
        today = np.datetime64("9999-01-01")
    rows = rows[order_by_group(runs[rows])]
    own_runs = runs[rows]
    within = np.diff(own_runs) == 0
    steps = _steps(dates[rows])[within]
    for rule in RUN_RULES:
        for run in np.flatnonzero(rule.may_apply(steps, own_runs[1:][within], int(own_runs[-1]) + 1)):
            own = rows[own_runs.searchsorted(run) : own_runs.searchsorted(run, "right")]
            own = own if np.sign(_steps(likely[own])).sum() >= 0 else own[::-1]
            likely[own] = rule.likely(likely[own], today)
    slipped_days = np.unique(dates[rows][likely[rows] != dates[rows]].astype("M8[D]"))
    if len(slipped_days) > max(MOST_SLIPPED_DAYS, MOST_SLIPPED_SHARE * len(days)):
        likely = dates.copy()
    likely[rows] = LONE_DATE.likely(likely[rows], today)
    future = rows[likely[rows] >= today + 1]
    likely[future] = np.datetime64("NaT")
    likely[future] = dates_from_neighbors(likely, judged, future, today)
    return likely


def dates_from_neighbors(dates: Dates, judged: Bools, rows: Ints, today: np.datetime64) -> Dates:
    """Returns a date for each of `rows`: a usual step after the dated row before, but not past the next or today."""
    dated = np.flatnonzero(judged & ~np.isnat(dates))
    if not len(dated) or not len(rows):
        return np.full(len(rows), today, dates.dtype)
    steps = _steps(dates[dated])
    usual = np.timedelta64(round(median(abs(steps).astype(float))) if len(steps) else 0, "D")
    known = dates[dated]
    places = np.searchsorted(dated, rows)
    if np.sign(steps).sum() < 0:
        known = known[::-1]
        places = len(dated) - places
    after = np.append(known, today.astype(dates.dtype))[places]
    before = np.append(known[0] - 2 * usual, known)[places]
    return np.asarray(np.minimum(before + usual, np.maximum(after, before)))


def _is_recent(date: np.datetime64, today: np.datetime64) -> bool:
    return bool(0 <= (today - date.astype("M8[D]")).astype(int) < JUST_TYPED_DAYS)


def _steps(dates: Dates) -> Ints:
    return np.diff(dates.astype("M8[D]")).astype(np.int64)


def _months_earlier(dates: Dates, count: int | Ints) -> Dates:
    months = dates.astype("M8[M]")
    return np.asarray((months - np.asarray(count).astype("m8[M]")).astype(dates.dtype) + (dates - months))

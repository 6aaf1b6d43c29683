"""Each site's routine for one test, learned from the days on which the sheet has results."""

from enum import IntEnum

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.days import MONTH_DAYS, weekday_of

RECENT_WEEKS = 8
RECENT_RESULTS = 9
# A weekday is part of the routine if it has a result in this share of recent weeks, or in both of the last two.
USUAL_SHARE = 0.6
# Weekdays, or a fixed interval, are the routine if they account for this share of recent results.
EXPLAINED_SHARE = 0.75
# The chances given to a day that is outside the routine, but cannot be ruled out.
MAYBE = 0.3
UNLIKELY = 0.1
SETTLED_WEEKS = 3
SETTLED_RESULTS = 6
# Gaps this long are more often a month's first Tuesday, or the like, than a count of days.
SHORTEST_MONTH_DAYS = 28
LONGEST_WEEKLY_GAP = 10
LONGEST_MONTHLY_GAP = 45
WORKING_DAYS = np.arange(7) < 5


class Routine(IntEnum):
    UNKNOWN = 0
    """There are too few results to tell."""
    WEEKDAYS = 1
    INTERVAL = 2
    """Every nth day."""
    WEEKLY = 3
    """So many a week, on days that vary. Likewise the next two."""
    MONTHLY = 4
    QUARTERLY = 5


@frozen(eq=False)
class Routines:
    """Every array has one entry, or one row, for each site. Days count from 1970."""

    kinds: Ints
    weekday_chances: Floats
    """From Monday. On days that vary, the weekdays that may be used have 1."""
    gaps: Floats
    """The usual days from one result to the next, or NaN."""
    longest_gaps: Floats
    """The longest of the recent gaps, such as a weekend, but not a long pause. NaN with fewer than two results."""
    counts: Floats
    """On days that vary, the results in each week, month or quarter."""
    last_results: Floats
    """The day of the latest result, or NaN."""


def learn_routines(sites: Ints, days: Ints, first_days: Floats) -> Routines:
    """Returns the routines, given the site and day of each result, and the day on which each site's rows begin."""
    recent_days = _recent_days(sites, days, len(first_days))
    last_results = recent_days[:, 0]
    gaps = recent_days[:, :-1] - recent_days[:, 1:]
    gap_count = (~np.isnan(gaps)).sum(axis=1)
    usual_gaps = np.take_along_axis(np.sort(gaps), gap_count[:, None] // 2, axis=1)[:, 0]
    mean_gaps = np.nansum(np.minimum(gaps, 2 * usual_gaps[:, None]), axis=1) / np.where(gap_count, gap_count, np.nan)

    weekday_chances, on_weekdays = _weekdays(sites, days, last_results, last_results - first_days + 1)
    # Monday, Wednesday and Friday are mostly two days apart, so against weekdays every gap must agree.
    agreeing = (gaps == usual_gaps[:, None]).sum(axis=1)
    evenly_spaced = (gap_count >= 3) & (agreeing >= np.where(on_weekdays, 1, EXPLAINED_SHARE) * gap_count)
    kinds = np.select(
        [
            gap_count == 0,
            evenly_spaced & (usual_gaps > 1) & (usual_gaps != 7) & (usual_gaps < SHORTEST_MONTH_DAYS),
            on_weekdays & (usual_gaps <= LONGEST_WEEKLY_GAP),
            mean_gaps <= LONGEST_WEEKLY_GAP,
            mean_gaps <= LONGEST_MONTHLY_GAP,
        ],
        [Routine.UNKNOWN, Routine.INTERVAL, Routine.WEEKDAYS, Routine.WEEKLY, Routine.MONTHLY],
        Routine.QUARTERLY,
    )
    stretch_days = np.select([kinds == Routine.WEEKLY, kinds == Routine.MONTHLY], [7, MONTH_DAYS], 3 * MONTH_DAYS)
    used = (((recent_days + 3) % 7)[:, :, None] == np.arange(7)).any(axis=1)
    keeps_to_a_few = (gap_count == RECENT_RESULTS - 1) & (used.sum(axis=1) <= 2)
    used |= WORKING_DAYS & ~keeps_to_a_few[:, None]
    return Routines(
        kinds=kinds,
        weekday_chances=np.where((kinds == Routine.WEEKDAYS)[:, None], weekday_chances, used),
        gaps=usual_gaps,
        longest_gaps=np.minimum(np.fmax.reduce(gaps, axis=1), np.maximum(2 * usual_gaps, 7)),
        counts=np.maximum(1, np.round(stretch_days / mean_gaps)),
        last_results=last_results,
    )


def _recent_days(sites: Ints, days: Ints, site_count: int) -> Floats:
    """Returns each site's last days with a result, the latest first, padded with NaN."""
    order = np.lexsort((-days, sites))
    sites = sites[order]
    days = days[order]
    distinct = (np.diff(sites, prepend=-1) != 0) | (np.diff(days, prepend=0) != 0)
    sites = sites[distinct]
    days = days[distinct]
    ranks = np.arange(len(sites)) - np.searchsorted(sites, sites)
    kept = ranks < RECENT_RESULTS
    recent = np.full((site_count, RECENT_RESULTS), np.nan)
    recent[sites[kept], ranks[kept]] = days[kept]
    return recent


def _weekdays(sites: Ints, days: Ints, last_results: Floats, days_known: Floats) -> tuple[Floats, Bools]:
    """Returns each weekday's chance of a test at each site, and where the usual weekdays account for the results."""
    weeks_ago = (last_results[sites] - days).astype(np.int64) // 7
    recent = weeks_ago < RECENT_WEEKS
    tested = np.zeros((len(last_results), RECENT_WEEKS, 7), bool)
    tested[sites[recent], weeks_ago[recent], weekday_of(days[recent])] = True

    weeks_known = np.clip(np.round(days_known / 7), 1, RECENT_WEEKS)
    frequent = tested.sum(axis=1) >= USUAL_SHARE * weeks_known[:, None]
    lately = tested[:, :2].any(axis=1)
    usual = tested[:, :2].all(axis=1) | (frequent & lately)
    possible = lately | (days_known < 14)[:, None]
    # A weekday that was used only earlier is ruled out once the same weeks have repeated for long enough.
    repeats = np.cumprod((tested == tested[:, :1]).all(axis=2), axis=1).sum(axis=1)
    is_settled = (repeats >= SETTLED_WEEKS) & (repeats * tested[:, 0].sum(axis=1) >= SETTLED_RESULTS)
    earlier = tested.any(axis=1) & ~is_settled[:, None]

    def explained(weeks: int) -> Bools:
        results = tested[:, :weeks].sum(axis=1)
        return np.asarray((results * usual).sum(axis=1) >= EXPLAINED_SHARE * results.sum(axis=1))

    # The last three weeks are tried by themselves, since the routine may have changed.
    return np.select([usual, possible, earlier], [1.0, MAYBE, UNLIKELY]), explained(RECENT_WEEKS) | explained(3)


def stretch_of(days: Ints, kind: Routine) -> Ints:
    """Returns the number of the week, month or quarter in which each day lies."""
    if kind is Routine.WEEKLY:
        return (days + 3) // 7
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return months if kind is Routine.MONTHLY else months // 3

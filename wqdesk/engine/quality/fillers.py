"""A number that a lab types for "not run", such as 0 or 999.

A detection limit that is typed as a plain number also repeats, and so does the top of a method's range. Those are
results: they lie just beyond the others, on any weekday, in samples that other tests also find weak or strong.
"""

import re
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, median, quantile
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.wording import subject

_NINES = re.compile(r"99+(\.9+)?")


@frozen
class Filler:
    """Queries one value that does not belong with the column's other results."""

    code: ClassVar[str] = "filler"
    fewest_others: int = 5
    fewest_repeats: int = 3
    """Of a value above zero, unless it is 999 or more nines."""
    high_gap: float = 1.5
    """Nines must be this many times the highest other result."""
    low_gap: float = 4.0
    """A stand-in for a non-detect is half its limit, so a filler lies further than that under the lowest results."""
    clear_of_zero: float = 0.25
    """Results do not reach zero if they stay over this share of their median..."""
    steps_from_zero: int = 5
    """...and this many steps of rounding."""
    fewest_for_pattern: int = 8
    """A value must occur this often to be judged by its weekdays, its frequency or the other tests."""
    weekday_share: float = 0.8
    spike_share: float = 0.15
    spike_over_next: float = 8.0
    telling_correlation: float = 0.5
    weak_rank: float = 0.35
    """Zeros are believed if their samples rank below this, from 0 to 1, in a test that follows this one."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields a query for each filler, among the commonest, the lowest and the highest values."""
        distinct, counts = np.unique(series.values, return_counts=True)
        if len(distinct) < 2 or series.heading.signed:
            return
        last = len(counts) - 1
        for place in dict.fromkeys((int(counts.argmax()), 0, 1, *np.flatnonzero(distinct == 0).tolist(), last)):
            value = float(distinct[place])
            if 0 < value < 999 and counts[place] < self.fewest_repeats:
                continue
            own = series.values == value
            if (own & series.is_open).any() and self._is_filler(series, value, own):
                yield self._query(series, value, own)
                series = series.take(~own)

    def _query(self, series: Series, value: float, own: Bools) -> Query:
        places = np.flatnonzero(own & series.is_open)
        what = trn(
            "{name} is {value} ({sample}), which may mean “not run.”",
            "{name} is {value} in {count} samples (first: {sample}), which may mean “not run.”",
            len(places),
            name=subject(series.heading),
            value=series.amount(value),
            sample=series.sample(places[0]),
        )
        advice = tr("Leave the cell empty when a test is not run, and type a non-detect with “<” and its limit.")
        proposal = Proposal(Change.NOT_A_RESULT, tr("Treat as not run"))
        return series.query(self.code, places, sentences(what, advice), proposal, Likeness.SAME_ENTRY)

    def _is_filler(self, series: Series, value: float, own: Bools) -> bool:
        values = series.values
        others = values[~own & (values > 0)]
        if len(others) < self.fewest_others:
            return False
        # A test such as a redox potential, under a name that is not known, has many different values below zero.
        if value <= 0 and len(np.unique(values[values < 0])) > 2:
            return False
        if value > others.max():
            return bool(_NINES.fullmatch(f"{value:.12g}")) and value > self.high_gap * float(others.max())
        lowest = quantile(others, 0.02)
        if value < 0:
            return value == round(value) or -value > lowest
        test = series.heading.facts
        resolution = float(np.diff(np.unique(others), prepend=0).min())
        is_clear = lowest > max(self.clear_of_zero * median(others), self.steps_from_zero * resolution)
        # No oxygen or chlorine at all is a result too, and may be the worst one. So is an acid spill.
        may_be_worst = (test.lower_is_worse or test.needs_direction) and not (value == 0 and test.never_zero)
        if may_be_worst or (test.can_vanish and not is_clear):
            return self._keeps_to_weekdays(own, series.days)
        if value < lowest / self.low_gap and is_clear:
            return True
        is_impossible = value == 0 and test.never_zero
        if own.sum() < self.fewest_for_pattern:
            return is_impossible and lowest > 2 * resolution
        if self._keeps_to_weekdays(own, series.days):
            return True
        if value >= lowest:
            return self._is_spike(value, int(own.sum()), others)
        # A zero with a gap between it and the lowest results was not measured, though it may be a non-detect.
        stands_apart = value == 0 and lowest > 2 * resolution and not test.often_zero
        return (is_impossible or stands_apart) and not self._rank_in_closest_test(own, series) < self.weak_rank

    def _is_spike(self, value: float, repeats: int, others: Floats) -> bool:
        """Returns whether a value in the midst of finely written results is far commoner than any of them."""
        if repeats <= self.spike_share * len(others):
            return False
        counts = np.unique(others, return_counts=True)[1]
        is_inside = value < quantile(others, 0.98) and (others < value).mean() > 0.1
        return bool(is_inside and repeats > self.spike_over_next * counts.max())

    def _keeps_to_weekdays(self, own: Bools, days: Floats) -> bool:
        """Returns whether the value fills some weekdays, and hardly occurs on the days of the other results."""
        dated = ~np.isnan(days)
        own_counts = np.bincount(days[own & dated].astype(int) % 7, minlength=7)
        other_counts = np.bincount(days[~own & dated].astype(int) % 7, minlength=7)
        odds = self.weekday_share / (1 - self.weekday_share)
        filled = (own_counts >= self.fewest_repeats) & (own_counts >= odds * other_counts)
        tested = other_counts >= odds * own_counts
        most_of_own = own_counts[filled].sum() > max(self.weekday_share * own_counts.sum(), self.fewest_for_pattern - 1)
        return bool(most_of_own and other_counts[tested].sum() > self.weekday_share * other_counts.sum())

    def _rank_in_closest_test(self, own: Bools, series: Series) -> float:
        """Returns the mean rank of the `own` samples in the test that follows this one best, or NaN if none does."""
        best = self.telling_correlation
        rank = np.nan
        for other in series.other_tests.T:
            known = ~np.isnan(other)
            paired = ~own[known]
            if paired.sum() < self.fewest_for_pattern or paired.all():
                continue
            other_ranks = _ranks(other[known])
            with np.errstate(invalid="ignore", divide="ignore"):
                correlation = np.corrcoef(other_ranks[paired], _ranks(series.values[known][paired]))[0, 1]
            if correlation > best:
                best = correlation
                rank = float(other_ranks[~paired].mean())
        return rank


def _ranks(values: Floats) -> Floats:
    """Returns ranks from 0 to 1. Equal values share one."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts)[places] / (2 * len(values)))

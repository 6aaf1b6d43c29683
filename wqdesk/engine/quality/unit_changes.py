"""Results that are on another scale than the rest of their column, as after a change of unit.

A spill or a plant upgrade also moves a column far. But then other tests move with it, or the results pass through
the levels between, or they scatter widely.
"""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, group_starts, median, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_number, sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query
from wqdesk.engine.quality.rolling import group_medians, scatter_of, trailing_medians
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.wording import subject

WINDOW = 5


@frozen
class UnitChange:
    """Queries the stretches of a column that lie an abrupt, large step from the rest. Steps are ratios."""

    code: ClassVar[str] = "scale_change"
    fewest_results: int = 6
    most_stretches: int = 3
    least_step: float = 6.0
    certain_step: float = 300.0
    """A step this large is queried whatever the other tests do. Ammonia, bacteria and the like need as much."""
    near_power_of_ten: float = 1.5
    least_thousand: float = 150.0
    """Units differ by a thousand, as mg/L and g/L do, so a step from here up is one of those with a real change."""
    step_in_sd: float = 7.0
    power_of_ten_in_sd: float = 4.0
    shared_step: float = 0.35
    """Another test explains a step if it makes this share of it, on the log scale."""
    absurd: float = 40.0
    """A level this far from the test's typical result cannot be what the header means."""
    higher_share: float = 0.25
    """Of two believable levels the higher is kept, which errs on the safe side, if it came first or has this share."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields at most one query, for all the numbers on the other scale."""
        test = series.heading.facts
        series = series.take(series.values > 0)
        least = math.log(self.certain_step if test.can_vanish else self.least_step)
        logs = np.log(series.values)
        # Disinfection takes bacteria down a thousandfold, in season.
        if len(logs) < self.fewest_results or np.ptp(logs) < least:
            return
        if test.bacteria and not series.trusted.any():
            return
        levels = _less_site_levels(logs, series.sites, series.trusted)
        high = self._two_levels(levels)
        if high is None:
            return
        step = median(levels[high]) - median(levels[~high])
        if step <= math.log(self.certain_step) and (step <= least or self._others_move_too(series, high, step)):
            return
        keeps_higher = self._keeps_higher(series, logs, high)
        places = np.flatnonzero((high != keeps_higher) & ~series.trusted)
        # Once a person has confirmed the new level, it may go on.
        if len(places) and not series.confirmed[places].any():
            yield self._query(series, places, math.exp(step), too_low=keeps_higher)

    def _query(self, series: Series, places: Ints, ratio: float, *, too_low: bool) -> Query:
        size = self.likely_factor(ratio)
        factor = 1 / size if too_low else size
        times = format_number(size, 9)
        said = {
            "name": subject(series.heading),
            "times": format_number(float(f"{ratio:.1g}"), 9),
            "sample": series.sample(places[0]),
        }
        if too_low:
            text: str
            action = tr("Multiply by {times}", times=times)
            text = trn(
                "{name} is about {times} times lower than usual ({sample}).",
                "{name} is about {times} times lower than usual in {count} samples (first: {sample}).",
                len(places),
                **said,
            )
        else:
            action = tr("Divide by {times}", times=times)
            text = trn(
                "{name} is about {times} times higher than usual ({sample}).",
                "{name} is about {times} times higher than usual in {count} samples (first: {sample}).",
                len(places),
                **said,
            )
        text = sentences(text, tr("Check whether its unit has changed."))
        proposal = Proposal(Change.UNIT, action, series.values[places] / factor, factor=factor)
        return series.query(self.code, places, text, proposal, Likeness.SAME_QUERY)

    def likely_factor(self, ratio: float) -> float:
        """Returns the factor between two units that would explain a ratio above 1, or else the ratio to one digit."""
        if ratio >= self.least_thousand:
            return 10.0 ** max(round(math.log10(ratio)), 3)
        return 10.0 ** round(math.log10(ratio)) if self._is_power_of_ten(math.log(ratio)) else float(f"{ratio:.1g}")

    def _is_power_of_ten(self, step: float) -> bool:
        is_near = abs(math.remainder(step, math.log(10))) < math.log(self.near_power_of_ten)
        return is_near or step > math.log(self.certain_step)

    def _two_levels(self, levels: Floats) -> Bools | None:
        """Returns which results are on the higher of two levels, if a few abrupt steps part them."""
        least = math.log(self.least_step)
        mirrored = np.pad(levels, WINDOW // 2, "reflect")
        smooth = trailing_medians(mirrored, np.zeros(len(mirrored), np.int64), WINDOW, WINDOW)[WINDOW - 1 :]
        jumps = smooth[WINDOW:] - smooth[:-WINDOW]
        if not len(jumps) or abs(jumps).max() < least:
            return None
        place = int(abs(jumps).argmax())
        middle = smooth[place] + jumps[place] / 2
        for _ in range(2):
            middle = (median(smooth[smooth > middle]) + median(smooth[smooth <= middle])) / 2
        high = smooth > middle
        # At the edge of a stretch, each result speaks for itself.
        edges = np.convolve(np.diff(high, prepend=high[0]), np.ones(3), "same") > 0
        stretches = (np.count_nonzero(np.diff(high)) + 1) // 2
        high = np.where(edges, levels > middle, high)
        if stretches > self.most_stretches or min(high.sum(), (~high).sum()) < 2:
            return None
        step = median(levels[high]) - median(levels[~high])
        scatter = max(scatter_of(levels[high]), scatter_of(levels[~high]))
        needed = scatter * (self.power_of_ten_in_sd if self._is_power_of_ten(step) else self.step_in_sd)
        return high if step > max(least, needed) else None

    def _others_move_too(self, series: Series, high: Bools, step: float) -> bool:
        for other in series.other_tests.T:
            known = other > 0
            if (known & high).any() and (known & ~high).any():
                levels = _less_site_levels(np.log(other[known]), series.sites[known], np.zeros(known.sum(), bool))
                if median(levels[high[known]]) - median(levels[~high[known]]) > self.shared_step * step:
                    return True
        return False

    def _keeps_higher(self, series: Series, logs: Floats, high: Bools) -> bool:
        if series.trusted.any():
            return bool(high[series.trusted].mean() > 0.5)
        test = series.heading.facts
        if test.typical and series.heading.unit in (None, test.unit):
            high_off = abs(median(logs[high]) - math.log(test.typical))
            low_off = abs(median(logs[~high]) - math.log(test.typical))
            if max(high_off, low_off) > math.log(self.absurd):
                return high_off < low_off
        return bool(high[:WINDOW].all() or high.mean() > self.higher_share)


def _less_site_levels(logs: Floats, sites: Codes, trusted: Bools) -> Floats:
    """Returns each number less its site's level: that of its history, or of its first few results."""
    order = order_by_group(sites)
    early = np.empty(len(logs), bool)
    early[order] = np.arange(len(logs)) - group_starts(sites[order]) < WINDOW
    return logs - group_medians(np.where(early | trusted, logs, np.nan), sites, int(sites.max()) + 1)[sites]

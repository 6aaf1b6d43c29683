"""A single result that is far from all the others, and would be ordinary with its decimal point moved."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, group_starts, median, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.quality.queries import Change, Proposal, Query
from wqdesk.engine.quality.rolling import group_medians, scatter_of, trailing_medians
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.quality.wording import subject
from wqdesk.engine.samples.columns import Column


@frozen
class TypingError:
    """Queries a result that neither its site's earlier results nor the sample's other tests bear out.

    Later results have no say. Models keep away from queried numbers, and an estimate must not depend on the future.
    """

    code: ClassVar[str] = "wild_result"
    fewest_results: int = 8
    """At the site."""
    least_ratio: float = 6.0
    """To the median of the site's last few results."""
    network_ratio: float = 8.0
    network_sd: float = 8.0
    """With more than `few_sites`, some site has a real event on most days, so these two higher bars apply."""
    few_sites: int = 5
    neighbors: int = 5
    longest_record: int = 200
    least_sd: float = 5.0
    """On the log scale, from the site's median, or from its usual ratio to another measure of organic matter."""
    least_gap: float = 2.0
    """To the site's earlier results, but for the furthest `slip_share` of them, which may be slips too."""
    slip_share: float = 0.02
    shared_move: float = 0.35
    """Another test bears it out if it makes this share of the move, on the log scale..."""
    shared_sd: float = 2.5
    """...and that is this many of its own standard deviations."""
    certain_ratio: float = 300.0
    """From here the other tests do not count. Ammonia, bacteria and the like swing by themselves, so need as much."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields a query for each such result."""
        is_network = len(series.samples.site_names) > self.few_sites
        check = replace(self, least_ratio=self.network_ratio, least_sd=self.network_sd) if is_network else self
        if not series.heading.signed:
            yield from check._wild_results(series)

    def _wild_results(self, series: Series) -> Iterator[Query]:
        test = series.heading.facts
        series = series.take(series.values > 0)
        least = math.log(self.certain_ratio if test.can_vanish or test.bacteria else self.least_ratio)
        logs = np.log(series.values)
        if len(logs) < self.fewest_results or np.ptp(logs) < least:
            return
        order = order_by_group(series.sites)
        sites = series.sites[order]
        firsts = group_starts(sites)
        moves = logs[order] - np.roll(trailing_medians(logs[order], sites, self.neighbors, 1), 1)
        # A site's first few results have too little before them, so they are judged together.
        is_early = np.arange(len(order)) - firsts < self.fewest_results
        early_levels = group_medians(np.where(is_early, logs[order], np.nan), sites, int(sites[-1]) + 1)
        moves[is_early] = (logs[order] - early_levels[sites])[is_early]
        suspects = (abs(moves) >= least) & series.is_open[order] & (np.bincount(sites)[sites] >= self.fewest_results)
        others = list(_same_water(series))
        for place in np.flatnonzero(suspects).tolist():
            first = int(firsts[place])
            record = np.arange(max(first, place - self.longest_record), max(place, first + self.fewest_results))
            earlier = order[record[record != place]]
            if self._is_wild(series, others, np.append(earlier, order[place]), float(moves[place])):
                yield self._query(series, int(order[place]), float(moves[place]))

    def _is_wild(self, series: Series, others: list[Column], places: Ints, move: float) -> bool:
        """Judges the last of `places` by those before it."""
        logs = np.log(series.values[places])
        rows = series.rows[places]
        ratios = (logs - _logs(each.values[rows]) for each in others if _are_organic(each, series.column))
        if not (self._stands_apart(logs) or any(map(self._stands_apart, ratios))):
            return False
        if abs(move) >= math.log(self.certain_ratio):
            return True
        # Dirty water lowers oxygen and raises the rest.
        signs = (1 if each.heading.lower_is_worse == series.heading.lower_is_worse else -1 for each in others)
        moved = (sign * _logs(each.values[rows]) for sign, each in zip(signs, others, strict=True))
        return not any(self._moves_too(each, move) for each in moved)

    def _stands_apart(self, logs: Floats) -> bool:
        """Returns whether the last number is far out by the scatter of the others, with a gap before it."""
        ranked = np.sort(logs[:-1][~np.isnan(logs[:-1])])
        if len(ranked) < self.fewest_results - 1:
            return False
        slips = int(self.slip_share * len(ranked))
        gap = max(logs[-1] - ranked[-1 - slips], ranked[slips] - logs[-1])
        return bool(
            gap >= math.log(self.least_gap) and abs(logs[-1] - median(ranked)) >= self.least_sd * scatter_of(ranked)
        )

    def _moves_too(self, logs: Floats, move: float) -> bool:
        """Returns whether another test's last number has moved the same way from those before it."""
        earlier = logs[:-1][~np.isnan(logs[:-1])]
        shared = (logs[-1] - median(earlier[-self.neighbors :])) * math.copysign(1, move)
        return bool(shared > self.shared_move * abs(move) and shared > self.shared_sd * scatter_of(earlier))

    def _query(self, series: Series, place: int, move: float) -> Query:
        value = float(series.values[place])
        factor = 10.0 ** round(move / math.log(10))
        if -move >= math.log(UnitChange.least_thousand):
            factor = 1 / UnitChange().likely_factor(math.exp(-move))
        meant = float(f"{value / factor:.12g}")
        text = tr(
            "{name} is {value} ({sample}), but it is usually about {usual}.",
            name=subject(series.heading),
            value=series.amount(value),
            sample=series.sample(place),
            usual=series.amount(value / math.exp(move), 2),
        )
        action = tr("Correct it to {value}", value=series.amount(meant))
        proposal = Proposal(Change.VALUE, action, np.array([meant]), factor=factor)
        return series.query(
            self.code,
            np.array([place]),
            sentences(text, tr("Check the bench sheet for a misplaced decimal point or digit.")),
            proposal,
        )


def _same_water(series: Series) -> Iterator[Column]:
    """Yields the sheet's other known tests, but for those of another stream and those that come in later."""
    for column in series.samples.results:
        streams = {column.heading.stream, series.heading.stream} - {None}
        is_in = column.heading.ready_days <= series.heading.ready_days
        if column.name != series.column.name and column.heading.analyte and len(streams) < 2 and is_in:
            yield column


def _are_organic(*columns: Column) -> bool:
    """Returns whether each measures organic matter, so that their ratio is steadier than either."""
    return all(each.heading.facts.organic or each.heading.is_bod for each in columns)


def _logs(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))

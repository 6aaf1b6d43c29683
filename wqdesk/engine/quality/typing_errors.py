"""A single result that is far from all the others, and would be ordinary with its decimal point moved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, median, order_by_group
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.quality.queries import Change, Proposal, Query
from wqdesk.engine.quality.rolling import group_medians, scatter_of
from wqdesk.engine.quality.series import Series
from wqdesk.engine.samples.columns import Column


@dataclass(frozen=True)
class TypingError:
    """Queries a result that neither its site's record, the samples around it nor the other tests bear out."""

    code: ClassVar[str] = "wild_result"
    fewest_results: int = 8
    """At the site."""
    least_ratio: float = 6.0
    """To the median of the site's neighboring results."""
    network_ratio: float = 8.0
    """The same with more than `few_sites`, where some site has a real event on most days."""
    few_sites: int = 5
    neighbors: int = 4
    """On each side."""
    least_sd: float = 5.0
    """On the log scale, from the site's median, or from its usual ratio to another measure of organic matter."""
    least_gap: float = 2.0
    """To the site's other results, but for the furthest `slip_share` of them, which may be slips too."""
    slip_share: float = 0.02
    shared_move: float = 0.35
    """Another test bears it out if it makes this share of the move, on the log scale..."""
    shared_sd: float = 2.5
    """...and that is this many of its own standard deviations."""
    certain_ratio: float = 300.0
    """From here the other tests do not count. Ammonia, bacteria and the like swing by themselves, so need as much."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields a query for each such result."""
        heading = series.heading
        if heading.signed or heading.analyte == "rain":
            return
        series = series.take(series.values > 0)
        swings = heading.test is not None and (heading.test.can_vanish or heading.test.bacteria)
        ratio = self.network_ratio if len(series.samples.site_names) > self.few_sites else self.least_ratio
        least = math.log(self.certain_ratio if swings else ratio)
        logs = np.log(series.values)
        if len(logs) < self.fewest_results or np.ptp(logs) < least:
            return
        sites = series.sites
        order = order_by_group(sites)
        starts = np.searchsorted(sites[order], np.arange(sites.max() + 2))
        # A first sieve, since most columns and sites have nothing so far out.
        away = logs - group_medians(logs, sites, len(starts) - 1)[sites]
        is_far = (
            abs(away) >= max(least - math.log(self.least_gap) / 2, self.shared_sd * scatter_of(away))
        ) & series.is_open
        for site in np.unique(sites[is_far]).tolist():
            own = order[starts[site] : starts[site + 1]]
            if len(own) >= self.fewest_results:
                yield from self._at_site(series.take(own), np.flatnonzero(is_far[own]), least)

    def _at_site(self, series: Series, suspects: Ints, least: float) -> Iterator[Query]:
        logs = np.log(series.values)
        # Each suspect's neighbors, with NaN beyond the ends of the record.
        around = suspects[:, None] + np.delete(np.arange(-self.neighbors, self.neighbors + 1), self.neighbors)
        around = np.where((around >= 0) & (around < len(logs)), around, -1)
        moves = logs[suspects] - _row_medians(np.append(logs, np.nan)[around])
        if not (is_jump := abs(moves) >= least).any():
            return
        others = {column: _logs(column.values[series.rows]) for column in _same_water(series)}
        is_apart = self._stands_apart(logs)
        for column, other in others.items():
            if _are_organic(column, series.column):
                is_apart |= self._stands_apart(logs - other)
        for place, near, move in zip(suspects[is_jump], around[is_jump], moves[is_jump].tolist(), strict=True):
            if is_apart[place] and not self._is_borne_out(series, others, place, near[near >= 0], move):
                yield self._query(series, int(place), move)

    def _stands_apart(self, logs: Floats) -> Bools:
        """Returns which of one site's numbers are far out by that site's own scatter, with a gap before them."""
        ranked = np.sort(logs[~np.isnan(logs)])
        if len(ranked) < self.fewest_results:
            return np.zeros(len(logs), bool)
        slips = math.ceil(self.slip_share * len(ranked))
        gap = math.log(self.least_gap)
        is_apart = (logs <= ranked[slips] - gap) | (logs >= ranked[-1 - slips] + gap)
        return np.asarray(is_apart & (abs(logs - median(ranked)) >= self.least_sd * scatter_of(ranked)))

    def _is_borne_out(
        self, series: Series, others: dict[Column, Floats], place: int, around: Ints, move: float
    ) -> bool:
        """Returns whether another test of the same water has moved from the samples `around` too."""
        if abs(move) >= math.log(self.certain_ratio):
            return False
        for column, logs in others.items():
            # Dirty water lowers oxygen and raises the rest.
            sign = math.copysign(1, move) * (
                1 if column.heading.lower_is_worse == series.heading.lower_is_worse else -1
            )
            shared = sign * (logs[place] - median(logs[around][~np.isnan(logs[around])]))
            if shared > self.shared_move * abs(move) and shared > self.shared_sd * scatter_of(logs[~np.isnan(logs)]):
                return True
        return False

    def _query(self, series: Series, place: int, move: float) -> Query:
        value = float(series.values[place])
        factor = 10.0 ** round(move / math.log(10))
        meant = float(f"{value / factor:.12g}")
        text = tr(
            "{name} is {value} ({sample}), where about {usual} is usual.",
            name=series.heading.short_name,
            value=series.amount(value),
            sample=series.sample(place),
            usual=series.amount(value / math.exp(move), 2),
        )
        action = tr("Use {value}", value=series.amount(meant))
        proposal = Proposal(Change.VALUE, action, np.array([meant]), factor=factor)
        return series.query(self.code, np.array([place]), sentences(text, tr("Check for a typing error.")), proposal)


def _same_water(series: Series) -> Iterator[Column]:
    """Yields the sheet's other known tests, but for those of another stream."""
    for column in series.samples.results:
        streams = {column.heading.stream, series.heading.stream} - {None}
        if column.name != series.column.name and column.heading.analyte and len(streams) < 2:
            yield column


def _are_organic(*columns: Column) -> bool:
    """Returns whether each measures organic matter, so that their ratio is steadier than either."""
    return all(each.heading.test and (each.heading.test.organic or each.heading.is_bod) for each in columns)


def _logs(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _row_medians(table: Floats) -> Floats:
    """Returns the median of each line's numbers. numpy's own is slow where there are gaps."""
    ranked = np.sort(table, axis=1)
    counts = (~np.isnan(table)).sum(1)
    lines = np.arange(len(table))
    return np.asarray((ranked[lines, (counts - 1) // 2] + ranked[lines, counts // 2]) / 2)

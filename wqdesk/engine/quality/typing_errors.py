"""A single result that is far from all the others, and would be ordinary with its decimal point moved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, median
from wqdesk.engine.core.text import tr
from wqdesk.engine.quality.queries import Change, Proposal, Query
from wqdesk.engine.quality.rolling import group_medians, scatter_of
from wqdesk.engine.quality.series import Series


@dataclass(frozen=True)
class TypingError:
    """Queries a result that neither its site's record, the samples around it nor the other tests bear out."""

    code: ClassVar[str] = "wild_result"
    fewest_results: int = 8
    """At the site."""
    least_ratio: float = 5.0
    """To the median of the site's neighboring results."""
    least_sd: float = 5.0
    """From the site's median, on the log scale."""
    least_gap: float = 2.0
    """To the site's other results, but for the furthest `slip_share` of them, which may be slips too."""
    slip_share: float = 0.02
    neighbors: int = 4
    """On each side."""
    shared_move: float = 0.35
    """Another test bears it out if it makes this share of the move, on the log scale..."""
    shared_sd: float = 3.0
    """...and is this far from its own usual result."""
    certain_ratio: float = 300.0
    """From here the other tests do not count. Ammonia, bacteria and the like swing by themselves, so need as much."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields a query for each such result."""
        heading = series.heading
        if heading.signed or heading.analyte == "rain":
            return
        series = series.take(series.values > 0)
        swings = heading.test is not None and (heading.test.can_vanish or heading.test.bacteria)
        least = math.log(self.certain_ratio if swings else self.least_ratio)
        logs = np.log(series.values)
        if len(logs) < self.fewest_results or np.ptp(logs) < least:
            return
        sites = series.sites
        away = logs - group_medians(logs, sites, int(sites.max()) + 1)[sites]
        is_far = (abs(away) >= max(least, self.least_sd * scatter_of(away))) & series.is_open
        for site in np.unique(sites[is_far]):
            own = np.flatnonzero(sites == site)
            if len(own) >= self.fewest_results:
                for place in np.flatnonzero(is_far[own] & self._stands_apart(away[own])).tolist():
                    around = np.delete(own, place)[max(place - self.neighbors, 0) : place + self.neighbors]
                    move = float(logs[own[place]]) - median(logs[around])
                    if abs(move) >= least and not self._is_borne_out(series, own[place], around, own, move):
                        yield self._query(series, int(own[place]), move)

    def _stands_apart(self, away: Floats) -> Bools:
        """Returns which of one site's numbers are far out by that site's own scatter, with a gap before them."""
        ranked = np.sort(away)
        slips = math.ceil(self.slip_share * len(away))
        gap = math.log(self.least_gap)
        is_apart = (away <= ranked[slips] - gap) | (away >= ranked[-1 - slips] + gap)
        return np.asarray(is_apart & (abs(away) >= self.least_sd * scatter_of(away)))

    def _is_borne_out(self, series: Series, place: int, around: Ints, at_site: Ints, move: float) -> bool:
        """Returns whether another test of the same water has moved from the samples `around` too."""
        if abs(move) >= math.log(self.certain_ratio):
            return False
        for other in series.samples.results:
            is_same_water = (
                None in (other.heading.stream, series.heading.stream) or other.heading.stream == series.heading.stream
            )
            if other.name == series.column.name or not other.heading.analyte or not is_same_water:
                continue
            own, near, usual = (_logs(other.values[series.rows[each]]) for each in ([place], around, at_site))
            if len(own) and len(near) and len(usual) >= self.fewest_results:
                shared = (float(own[0]) - median(near)) * math.copysign(1, move)
                # Dirty water lowers oxygen and raises the rest.
                shared *= 1 if other.heading.lower_is_worse == series.heading.lower_is_worse else -1
                if shared > max(self.shared_move * abs(move), self.shared_sd * scatter_of(usual)):
                    return True
        return False

    def _query(self, series: Series, place: int, move: float) -> Query:
        value = float(series.values[place])
        factor = 10.0 ** round(move / math.log(10))
        meant = float(f"{value / factor:.12g}")
        text = tr(
            "{name} is {value} ({sample}), where about {usual} is usual. Check for a typing error.",
            name=series.heading.short_name,
            value=series.amount(value),
            sample=series.sample(place),
            usual=series.amount(value / math.exp(move), 2),
        )
        action = tr("Use {value}", value=series.amount(meant))
        proposal = Proposal(Change.VALUE, action, np.array([meant]), factor=factor)
        return series.query(self.code, np.array([place]), text, proposal)


def _logs(values: Floats) -> Floats:
    return np.log(values[values > 0])

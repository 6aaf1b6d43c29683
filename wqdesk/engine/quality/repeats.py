"""Numbers that repeat the one before: a result copied down until the next test, or an analyzer that is stuck."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, order_by_group
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.quality.queries import Change, Likeness, Proposal, Query
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.wording import subject


@frozen
class CopiedDown:
    """Queries a BOD column in which most days repeat the day before, with many different values."""

    code: ClassVar[str] = "copied_down"
    least_share: float = 0.5
    """Of the numbers, that repeat their site's last."""
    fewest_values: int = 8
    """Coarse results repeat by chance, so this many different values must repeat..."""
    commonest_share: float = 0.3
    """...and a detection limit repeats alone, so no value may make more of the runs than this."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields one query for all the repeats."""
        if not series.heading.is_bod:
            return
        order = order_by_group(series.sites)
        repeats = _repeats(series, order, series.sites) & (np.diff(series.days[order]) > 0)
        if not repeats.any() or repeats.sum() < self.least_share * np.count_nonzero(~series.trusted):
            return
        starts, lengths = _runs(repeats)
        counts = np.unique(series.values[order[starts[lengths > 1]]], return_counts=True)[1]
        places = np.sort(order[1:][repeats])
        places = places[series.is_open[places]]
        if len(places) and len(counts) >= self.fewest_values and counts.max() <= self.commonest_share * counts.sum():
            what = trn(
                "{name} repeats the result before it in {count} sample ({sample}), as if copied down.",
                "{name} repeats the result before it in {count} samples (first: {sample}), as if copied down.",
                len(places),
                name=subject(series.heading),
                sample=series.sample(places[0]),
            )
            text = sentences(what, tr("Leave the cell empty on days with no test."))
            yield series.query(self.code, places, text, _count_once(), Likeness.SAME_QUERY)


@frozen
class StuckValue:
    """Queries a run of one value that is too long to be chance, given how often this column repeats elsewhere."""

    code: ClassVar[str] = "stuck_analyser"
    shortest_run: int = 3
    chance: float = 1e-4
    """Of a run that is still going on. One that has ended must be this unlikely for each 100 results."""
    prior_spacing: int = 20
    """With no record to go by, one value in this many is taken to repeat the last."""

    usual_spread: float = 0.25
    """A sound test's results fall within about this share of their level, so coarse ones repeat by chance."""

    def queries(self, series: Series) -> Iterator[Query]:
        """Yields a query for each run: across the sites, as from the lab's analyzer, and at each, as from its own."""
        if len(series) < self.shortest_run or not series.heading.analyte:
            return
        sites = series.sites
        claimed = ~series.is_open
        for groups in (np.zeros_like(sites), sites)[: 1 + bool(sites.any())]:
            for run in self._unlikely_runs(series, groups):
                places = run[1:][~claimed[run[1:]]]
                # A run that a person has confirmed may go on.
                if len(places) and not series.confirmed[run].any():
                    claimed[run] = True
                    text = tr(
                        "{name} is {value} in {count} samples in a row (first: {sample}).",
                        name=subject(series.heading),
                        value=series.amount(series.values[run[0]]),
                        count=len(run),
                        sample=series.sample(run[0]),
                    )
                    advice = tr("Check whether the analyzer is stuck or the result was copied.")
                    yield series.query(self.code, places, sentences(text, advice), _count_once())

    def _unlikely_runs(self, series: Series, groups: Codes) -> Iterator[Ints]:
        order = order_by_group(groups)
        repeats = _repeats(series, order, groups)
        starts, lengths = _runs(repeats)
        if lengths.max() < self.shortest_run or len(starts) == 1:
            return
        values = series.values[order]
        own_groups = groups[order]
        _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
        runs_of_kind = np.bincount(kinds[starts])
        long = lengths >= self.shortest_run
        starts, lengths = starts[long], lengths[long]
        sizes = np.bincount(groups)[own_groups[starts]]
        # How often a value has repeated elsewhere: any value at this site, and this value at any site.
        elsewhere = np.bincount(own_groups[1:], repeats)[own_groups[starts]] - (lengths - 1)
        any_rate = (elsewhere + 1) / (sizes - lengths + self.prior_spacing)
        others = counts[kinds[starts]] - lengths
        own_rate = (others - runs_of_kind[kinds[starts]] + 1) / (others + 2)
        by_rounding = _resolution(series.values) / np.maximum(self.usual_spread * abs(values[starts]), 1e-12)
        chances = np.max([any_rate, own_rate, by_rounding], axis=0).clip(max=1) ** (lengths - 1)
        is_ongoing = np.append(own_groups, -1)[starts + lengths] != own_groups[starts]
        chances *= np.where(is_ongoing, groups.max() + 1, max(len(series) / 100, 1))
        for start, length in zip(starts[chances < self.chance], lengths[chances < self.chance], strict=True):
            run = order[start : start + length]
            # Replicates of one sample may well agree.
            occasions = set(zip(series.samples.dates[series.rows[run]].tolist(), series.sites[run], strict=True))
            if len(occasions) >= self.shortest_run and not _may_be_detection_limit(series, float(values[start])):
                yield run


def _may_be_detection_limit(series: Series, value: float) -> bool:
    """Returns whether it is the column's lowest number and a round one. A zero is the filler check's to judge."""
    return value == 0 or (value == series.values.min() and value == float(f"{value:.1g}"))


def _resolution(values: Floats) -> float:
    """Returns the last decimal place that any of the numbers uses, such as 0.1."""
    return next((10.0**-places for places in range(5) if (values == values.round(places)).all()), 0.0)


def _count_once() -> Proposal:
    return Proposal(Change.NOT_A_RESULT, tr("Count only the first"))


def _repeats(series: Series, order: Ints, groups: Codes) -> Bools:
    """Returns which numbers after the first, in this order, repeat the one before in their group."""
    return np.asarray((np.diff(series.values[order]) == 0) & (np.diff(groups[order]) == 0))


def _runs(repeats: Bools) -> tuple[Ints, Ints]:
    """Returns the start and the length of each run."""
    starts = np.flatnonzero(np.append(True, ~repeats))
    return starts, np.diff(starts, append=len(repeats) + 1)

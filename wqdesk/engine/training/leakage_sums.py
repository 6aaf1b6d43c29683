"""Weighted sums of the target, and power laws, which are sums in logs. Robust least squares finds the weights."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.training.leakage_evidence import (
    COARSEST_ALONE,
    FEWEST_ROWS,
    LOOSE_TOLERANCE,
    Relation,
    Results,
    chance_of_hit,
    is_beyond_chance,
)
from wqdesk.engine.training.leakage_sums_kernel import WORK_LINES, fit_sums

MOST_TERMS = 4
SUMS_SCREENED = {2: 6000, 3: 40, 4: 40}
"""By the number of terms. Where there are more, the closest sums of one term fewer are extended."""
FEWEST_EXTENDED = 4
SUMS_TESTED = 8
SCREENING_ROWS = 64
LEAST_HITS = 0.8
"""A few rows of any real formula column have been typed over."""
LEAST_LEAD = 2
"""How many times more often a sum must fit than it does without any one of its terms."""
ROUNDING_MARGIN = 1.2
SCREENING_ROUNDS = 3
TESTING_ROUNDS = 7


@frozen(eq=False)
class _Terms:
    """A line for each column, the target first."""

    values: Floats
    rounding: Floats
    in_logs: bool

    @cached_property
    def slack(self) -> Floats:
        """The most by which each value may miss in any sum that passes `_tested`."""
        slack = ROUNDING_MARGIN * self.rounding + (0 if self.in_logs else LOOSE_TOLERANCE * abs(self.values))
        slack[0] += 1e-6 * np.nanstd(self.values[0])
        return slack


@frozen(eq=False)
class _Fits:
    """A line for each set of terms."""

    slopes: Floats
    misses: Floats
    """Absolute residuals, NaN where a term has a gap."""


def find_sums(results: Results, progress: Progress) -> Iterator[Relation]:
    """Yields the sets of up to four columns of which the target is a linear function, as written or in logs."""
    yield from _search(_Terms(results.values, results.rounding, in_logs=False), progress)
    yield from _search(_Terms(results.logs, results.rounding / abs(results.values), in_logs=True), progress)


def _search(terms: _Terms, progress: Progress) -> Iterator[Relation]:
    others = range(1, len(terms.values))
    screened = terms.values.take(stratified_subsample(terms.values.shape[1], SCREENING_ROWS), axis=1)
    found: list[set[int]] = []
    stems: list[tuple[int, ...]] = [()]
    for size in range(1, MOST_TERMS + 1):
        sets = sorted({tuple(sorted((*stem, term))) for stem in stems for term in others if term not in stem})
        sets = [each for each in sets if not any(known.issubset(each) for known in found)]
        typical_misses = np.empty(len(sets))
        for part in blocks(len(sets), 256):
            progress.check()
            typical_misses[part] = _typical(_fit(screened, np.array(sets[part]), SCREENING_ROUNDS).misses, LEAST_HITS)
        closest = [sets[index] for index in np.argsort(typical_misses)[: (typical_misses < np.inf).sum()].tolist()]
        for chosen in _near_enough(terms, closest[:SUMS_TESTED]):
            if relation := _tested(terms, chosen, tried=math.comb(len(others), size)):
                found.append(set(chosen))
                yield relation
        if size < MOST_TERMS:
            stems = [each for each in closest if set(each) not in found]
            stems = stems[: max(FEWEST_EXTENDED, SUMS_SCREENED[size + 1] // len(others))]


def _near_enough(terms: _Terms, sets: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The sets that might pass `_tested`, found all at once. Most sheets have none."""
    if not sets:
        return []
    chosen = np.array(sets)
    fits = _fit(terms.values, chosen)
    widest = terms.slack[0] + (abs(fits.slopes)[..., None] * terms.slack[chosen]).sum(1)
    may_pass = (fits.misses <= widest).sum(1) >= LEAST_HITS * np.isfinite(fits.misses).sum(1)
    return list(itertools.compress(sets, may_pass))


def _fit(values: Floats, sets: Ints, rounds: int = TESTING_ROUNDS) -> _Fits:
    """Iteratively reweighted least squares of the target on each set of terms."""
    count, size = sets.shape
    rows = values.shape[1]
    fits = _Fits(slopes=np.empty((count, size)), misses=np.empty((count, rows)))
    table = np.empty((size + 2, rows))
    gram = np.empty((size + 2, size + 2))
    fit_sums(values, sets, rounds, table, np.empty((WORK_LINES, rows)), gram, fits.slopes, fits.misses)
    return fits


def _typical(misses: Floats, share: float) -> Floats:
    """A quantile of each line, over the values that it has."""
    counts = (~np.isnan(misses)).sum(1)
    ranked = np.sort(misses, axis=1)[np.arange(len(counts)), (share * counts).astype(int)]
    return np.where(counts >= FEWEST_ROWS, ranked, np.inf)


def _tested(terms: _Terms, chosen: tuple[int, ...], tried: int) -> Relation | None:
    columns = [0, *chosen]
    fit = _fit(terms.values, np.array([chosen]))
    complete = ~np.isnan(fit.misses[0])
    misses = fit.misses[0, complete]
    weights = np.append(-1, fit.slopes[0])
    values = terms.values[columns][:, complete]
    rounding = abs(weights)[:, None] * terms.rounding[columns][:, complete]
    exact = ROUNDING_MARGIN * rounding.sum(0) + 1e-6 * values[0].std()
    if len(chosen) == 1 and np.median(exact if terms.in_logs else exact / abs(values[0])) > COARSEST_ALONE:
        return None
    tolerances = [exact]
    total = None if terms.in_logs else _total(columns, weights)
    # With free weights, a loose fit is only a good model.
    if total is not None:
        tolerances.append(exact + LOOSE_TOLERANCE * abs(weights[:, None] * values).max(0))
    for tolerance in tolerances:
        fits = misses <= tolerance
        if fits.mean() < LEAST_HITS:
            continue
        shorter = np.array([[term for term in chosen if term != dropped] for dropped in chosen], int)
        chance = chance_of_hit(_fit(terms.values, shorter).misses[:, complete], tolerance)
        # A fit can be put through as many samples as it has weights, and a robust one chooses which.
        free = len(columns)
        hits = int(fits.sum()) - free
        choices = tried if fits.all() else tried * min(len(fits), 2**free)
        if fits.mean() >= LEAST_LEAD * chance and is_beyond_chance(hits, len(fits) - free, chance, choices):
            return Relation(
                tuple(columns),
                exact=tolerance is exact,
                rounding_used=tuple(np.quantile(misses[fits] / (rounding[:, fits] + 1e-300), 0.9, axis=1)),
                total=total,
            )
    return None


def _total(columns: list[int], weights: Floats) -> int | None:
    if len(columns) < 3 or not np.allclose(abs(weights), 1, atol=0.1):
        return None
    signs = np.sign(weights)
    return next((column for column, sign in zip(columns, signs, strict=True) if (signs == sign).sum() == 1), None)

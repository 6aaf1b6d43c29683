"""Forward selection by k-nearest-neighbour mutual information (Kraskov, Stögbauer and Grassberger, 2004)."""

from collections.abc import Iterator

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.studies.selection.information_kernel import add_marginal_terms

NEIGHBOURS = 5
MOST_ROWS = 1500
"""Every sample is compared with every other, so a longer record is thinned first."""
CANDIDATES_PER_TASK = 32


def forward_selection(x: Floats, y: Floats, seed: int, progress: Progress) -> Iterator[tuple[int, float]]:
    """Yields each next column, and what it and those before it together tell of `y`, in nats."""
    random = np.random.default_rng(seed)
    ranks = np.array([_ranks(column, random) for column in x.T])
    target = _ranks(y, random)
    chosen_apart = np.zeros((len(y), len(y)), np.float32)
    left = list(range(x.shape[1]))
    while left:
        information = joint_information(ranks[left], target, chosen_apart, progress)
        best = left.pop(int(information.argmax()))
        np.maximum(chosen_apart, _apart(ranks[best]), out=chosen_apart)
        yield best, float(information.max())


def joint_information(candidates: Floats32, target: Floats32, chosen_apart: Floats32, progress: Progress) -> Floats:
    """Returns what each line of `candidates` tells of the target, together with the inputs already chosen."""
    rows = len(target)
    neighbours = min(NEIGHBOURS, rows - 1)
    # The digamma function at 1, 2, 3 and so on, but for a constant that cancels.
    digamma = np.append([np.nan, 0], np.cumsum(1 / np.arange(1, rows + 1)))
    nearest_first = np.maximum(chosen_apart, _apart(target)).argsort(1)

    def marginal_terms(part: slice) -> Floats:
        totals = np.zeros(part.stop - part.start)
        nearest = np.empty(neighbours + 1, np.float32)
        add_marginal_terms(candidates[part], target, chosen_apart, nearest_first, nearest, digamma, totals)
        return totals

    totals = np.concatenate(list(in_parallel(marginal_terms, blocks(len(candidates), CANDIDATES_PER_TASK), progress)))
    return np.asarray(digamma[neighbours] + digamma[rows] - totals / rows)


def _ranks(values: Floats, random: np.random.Generator) -> Floats32:
    """Returns ranks from 0 to 1, so that units and outliers do not matter. Ties and gaps are ranked at random."""
    known = np.flatnonzero(~np.isnan(values))
    ranks = random.random(len(values))
    in_order = known[np.lexsort((ranks[known], values[known]))]
    ranks[in_order] = (np.arange(len(known)) + random.random(len(known)) / 2) / max(len(known), 1)
    return ranks.astype(np.float32)


def _apart(values: Floats32) -> Floats32:
    return abs(values[:, None] - values)

"""Pearson correlation between columns that may have gaps."""

from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints

FEWEST_PAIRS = 3
ENOUGH_PAIRS = 30


class Correlations(NamedTuple):
    r: Floats
    """NaN where two columns share fewer than three rows, or one of them never changes on those rows."""
    pairs: Ints
    """The number of rows that each r rests on."""

    def strongest_pair(self, among: Bools | None = None) -> tuple[int, int] | None:
        """Returns the row and column of the largest r in size, off the diagonal and `among` the cells given.

        An r from a handful of rows is often large by chance, so it counts only where no cell has many more.
        """
        cells = ~np.isnan(self.r) & ~np.eye(len(self.r), dtype=bool) & (True if among is None else among)
        if not cells.any():
            return None
        cells &= self.pairs >= min(ENOUGH_PAIRS, self.pairs[cells].max() / 2)
        return divmod(int(np.where(cells, abs(self.r).round(12), -1).argmax()), len(self.r))


def standardised(values: Floats) -> Floats:
    """Returns each column less its mean, over its SD. Gaps stay NaN, and a column that never changes becomes NaN."""
    known = np.isfinite(values)
    counts = known.sum(0)
    centred = np.where(known, values - np.where(known, values, 0).sum(0) / np.maximum(counts, 1), 0)
    sds = np.sqrt((centred**2).sum(0) / np.maximum(counts - 1, 1))
    varies = values.max(0, where=known, initial=-np.inf) > values.min(0, where=known, initial=np.inf)
    return np.where(known & varies & (sds > 0), centred / np.where(sds > 0, sds, 1), np.nan)


def pearson(values: Floats) -> Correlations:
    """Returns r for every two columns of a rows-by-columns array, on the rows where both have a value.

    This is DataFrame.corr as four matrix products, which also give the counts and are far quicker on a wide sheet.
    """
    z = np.nan_to_num(standardised(values))
    known = np.isfinite(values).astype(float)
    pairs = known.T @ known
    sums = z.T @ known
    squares = (z * z).T @ known
    shared = np.maximum(pairs, 1)
    scatter = squares - sums**2 / shared
    varies = scatter > 1e-12 * squares
    defined = varies & varies.T & (pairs >= FEWEST_PAIRS)
    r = (z.T @ z - sums * sums.T / shared) / np.sqrt(np.where(defined, scatter * scatter.T, np.nan))
    return Correlations(np.clip(r, -1, 1), pairs.astype(int))


def pearson_with(inputs: Floats, target: Floats) -> Floats:
    """Returns the r of each column of `inputs` with the target."""
    return pearson(np.column_stack([inputs, target])).r[-1, :-1]

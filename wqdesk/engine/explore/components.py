"""Principal components of standardised columns that may have gaps."""

from dataclasses import dataclass

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.explore.correlation import pearson, standardised

KEPT = 3


@dataclass(frozen=True, eq=False)
class Components:
    explained: Floats
    """Every component's share of the variance, the largest first."""
    loadings: Floats
    """Columns by kept components, each of length 1. A column that never changes has zeros."""

    @property
    def influence(self) -> Floats:
        """For each column, the sum over the kept components of loading times explained share. It has a sign."""
        return self.loadings @ self.explained[: self.loadings.shape[1]]

    def scores(self, values: Floats) -> Floats:
        """Rows by kept components. A row with gaps is placed by the values it has, if it has at least half."""
        z = standardised(values)
        used, kept = np.asarray(self.loadings.any(1)), self.loadings.shape[1]
        known = np.isfinite(z) & used
        products = (self.loadings[:, :, None] * self.loadings[:, None, :]).reshape(len(used), kept * kept)
        lacking = 1 - known.sum(1) / max(used.sum(), 1)
        # The penalty grows with the gaps, so that a component which a row barely touches stays near zero.
        overlap = (known @ products).reshape(len(z), kept, kept) + (1e-12 + lacking / 10)[:, None, None] * np.eye(kept)
        scores = np.linalg.solve(overlap, (np.nan_to_num(z) @ self.loadings)[:, :, None])[:, :, 0]
        return np.where(lacking[:, None] <= 0.5, scores, np.nan)


def principal_components(values: Floats) -> Components:
    """From the correlation matrix of a rows-by-columns array, so no gap is filled in."""
    return components_of(pearson(values).r)


def components_of(r: Floats) -> Components:
    """A component's sign is arbitrary, yet the influence depends on it: its largest loading is made positive."""
    used = np.isfinite(np.diag(r))
    variances, vectors = np.linalg.eigh(np.nan_to_num(r[np.ix_(used, used)]))
    # Correlations that rest on different rows can give a slightly negative variance.
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, ::-1][:, :KEPT]
    loadings = np.zeros((len(used), vectors.shape[1]))
    if used.any():
        largest = np.abs(vectors).round(12).argmax(0)
        loadings[used] = vectors * np.sign(vectors[largest, np.arange(vectors.shape[1])])
    return Components(variances / (variances.sum() or 1), loadings)

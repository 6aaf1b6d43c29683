"""Principal components of standardised columns that may have gaps."""

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.explore.correlation import pearson, standardised

KEPT = 3
GAP_PENALTY = 0.1


@frozen(eq=False)
class Components:
    explained: Floats
    """Every component's share of the variance, the largest first."""
    loadings: Floats
    """Columns by kept components, each of length 1. A column that never changes has zeros."""

    @property
    def influence(self) -> Floats:
        """Returns the river paper's weighted influence: each column's sum of loading times explained share."""
        return self.loadings @ self.explained[: self.loadings.shape[1]]

    def scores(self, values: Floats) -> Floats:
        """Returns rows by kept components. A row with gaps is placed by its values, if it has at least half."""
        z = standardised(values)
        used = np.asarray(self.loadings.any(1))
        kept = self.loadings.shape[1]
        known = np.isfinite(z) & used
        products = (self.loadings[:, :, None] * self.loadings[:, None, :]).reshape(len(used), kept * kept)
        lacking = 1 - known.sum(1) / max(used.sum(), 1)
        # The penalty grows with the gaps, so that a component which a row barely touches stays near zero.
        penalty = (1e-12 + GAP_PENALTY * lacking)[:, None, None] * np.eye(kept)
        overlap = (known @ products).reshape(len(z), kept, kept) + penalty
        scores = np.linalg.solve(overlap, (np.nan_to_num(z) @ self.loadings)[:, :, None])[:, :, 0]
        return np.where(lacking[:, None] <= 0.5, scores, np.nan)


def principal_components(values: Floats) -> Components:
    """Returns the components of a rows-by-columns array, from its correlation matrix, so no gap is filled in."""
    return components_of(pearson(values).r)


def components_of(r: Floats) -> Components:
    """Returns the components of a correlation matrix.

    A component's sign is arbitrary, yet the influence depends on it, so its largest loading is made positive.
    """
    used = np.isfinite(np.diag(r))
    variances, vectors = np.linalg.eigh(np.nan_to_num(r[np.ix_(used, used)]))
    # Correlations that rest on different rows can give a slightly negative variance.
    variances = np.maximum(variances[::-1], 0)
    vectors = vectors[:, ::-1][:, :KEPT]
    loadings = np.zeros((len(used), vectors.shape[1]))
    if used.any():
        largest = np.abs(vectors).round(12).argmax(0)
        loadings[used] = vectors * np.sign(vectors[largest, np.arange(vectors.shape[1])])
    return Components(variances / (variances.sum() or 1), loadings)

"""The applicability domain: the inputs' ranges, and limits on the Mahalanobis and nearest-neighbour distances."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.predictors import squared_distances

OUTER_SHARE = 0.01
MOST_OUTER = 300
RANGE_MARGIN = 0.05
FILL_ROUNDS = 4
NO_ANCHOR = -1


@frozen(eq=False)
class ApplicabilityDomain:
    low: Floats
    high: Floats
    """The range of each input in its own unit, with a small margin."""
    centre: Floats
    whitening: Floats
    """Turns scaled inputs, less the centre, into uncorrelated ones of unit variance."""
    boundary_points: Floats
    """The whitened training samples that lie furthest out."""
    mahalanobis_limit: float
    neighbour_limit: float
    """A combination is new if its squared distance is over these, from the centre and from every boundary point."""
    fill_reach: float = 0.0
    """In filling a gap, another input counts up to this many standard deviations out. 0 for no limit."""

    @classmethod
    def of(cls, raw: Floats, x: Floats, prior_count: float = 0.0) -> "ApplicabilityDomain":
        """Returns the domain of `raw` and its scaled form `x`, which may have gaps.

        Correlations are drawn towards zero as if by `prior_count` more samples.
        """
        filled = np.where(np.isnan(x), np.nanmean(x, 0), x)
        for _ in range(FILL_ROUNDS if np.isnan(x).any() else 0):
            filled = _fill(x, filled.mean(0), _whitening(filled, prior_count))
        centre = filled.mean(0)
        whitening = _whitening(filled, prior_count)
        white = (filled - centre) @ whitening
        distances = (white**2).sum(1)
        outer = min(max(3, round(OUTER_SHARE * len(x))), MOST_OUTER)
        order = np.argsort(-distances)[: 3 * outer]
        apart = squared_distances(white[order[:outer]], white[order])
        np.fill_diagonal(apart, np.inf)
        low = np.nanmin(raw, 0)
        high = np.nanmax(raw, 0)
        span = high - low
        low = low - RANGE_MARGIN * np.minimum(abs(low), span)
        high = high + RANGE_MARGIN * np.minimum(abs(high), span)
        mahalanobis_limit = float(distances[order[:outer]].min())
        neighbour_limit = float(np.median(apart.min(1)))
        return cls(low, high, centre, whitening, white[order], mahalanobis_limit, neighbour_limit)

    @property
    def precision(self) -> Floats:
        """The inverse of the scaled inputs' covariance."""
        return self.whitening @ self.whitening.T

    def fill(self, x: Floats) -> Floats:
        """Returns `x` with each gap at its likeliest value, given the row's other inputs."""
        gaps = np.isnan(x)
        if not (self.fill_reach and gaps.any()):
            return _fill(x, self.centre, self.whitening)
        reach = self.fill_reach * np.sqrt(np.linalg.inv(self.precision).diagonal())
        return np.where(gaps, _fill(x.clip(self.centre - reach, self.centre + reach), self.centre, self.whitening), x)

    def out_of_range(self, raw: Floats) -> Bools:
        """Returns which inputs of which samples lie outside the training range."""
        return (raw < self.low) | (raw > self.high)

    def new_combination(self, filled: Floats) -> Bools:
        """Returns which samples lie far out and near no training sample."""
        white = (filled - self.centre) @ self.whitening
        new = (white**2).sum(1) > self.mahalanobis_limit
        far = np.flatnonzero(new)
        for rows in blocks(len(far), 1024):
            new[far[rows]] = (
                squared_distances(white[far[rows]], self.boundary_points).min(1) > self.neighbour_limit + 1e-6
            )
        return new

    def check(self, inputs: int) -> None:
        """Raises ValueError unless the arrays are finite and fit this number of inputs."""
        require(self.low.shape == self.high.shape == self.centre.shape == (inputs,))
        require(self.whitening.shape == (inputs, inputs) and self.boundary_points.shape[1:] == (inputs,))
        require_finite(
            self.low,
            self.high,
            self.centre,
            self.whitening,
            self.boundary_points,
            self.mahalanobis_limit,
            self.neighbour_limit,
        )
        require(0 <= self.fill_reach < np.inf)
        require(len(self.boundary_points) > 0 and np.linalg.matrix_rank(self.whitening, 1e-150) == inputs)


def has_enough_inputs(gaps: Bools, anchor: int) -> Bools:
    """Returns which samples can be estimated and learned from: those with half their inputs, or with the anchor."""
    enough = gaps.mean(-1) <= 0.5
    return np.asarray(enough if anchor == NO_ANCHOR else enough | ~gaps[..., anchor])


def gap_patterns(gaps: Bools) -> list[tuple[Bools, Ints]]:
    """Returns each set of missing inputs that occurs, with its rows."""
    rows = np.flatnonzero(gaps.any(1))
    packed = np.packbits(gaps[rows], axis=1)
    order = np.lexsort(packed.T)
    starts = np.flatnonzero(np.diff(packed[order], axis=0).any(1)) + 1
    return [(gaps[group[0]], group) for group in np.split(rows[order], starts) if len(group)]


def _whitening(x: Floats, prior_count: float) -> Floats:
    spread = x.std(0)
    spread = np.where(spread > 1e-12 * abs(x.mean(0)), spread, 1.0)
    standard = (x - x.mean(0)) / spread
    # A little on the diagonal keeps inputs that copy one another from making every sample look new.
    diagonal = 1e-3 + prior_count / (len(x) + prior_count)
    variances, axes = np.linalg.eigh(standard.T @ standard / (len(x) + prior_count) + diagonal * np.eye(x.shape[1]))
    return np.ascontiguousarray(axes / np.sqrt(variances) / spread[:, None])


def _fill(x: Floats, centre: Floats, whitening: Floats) -> Floats:
    precision = whitening @ whitening.T
    filled = x.copy()
    for missing, rows in gap_patterns(np.isnan(x)):
        pull = np.linalg.solve(precision[np.ix_(missing, missing)], precision[np.ix_(missing, ~missing)])
        filled[np.ix_(rows, missing)] = centre[missing] - (x[np.ix_(rows, ~missing)] - centre[~missing]) @ pull.T
    return filled

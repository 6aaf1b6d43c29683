"""Straight lines: least squares, and a robust one that odd samples cannot pull far."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, quantile
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.linear_kernel import WORK_LINES, fit_huber
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.models.predictors import Network, line

ROBUST_PENALTY = 3.0
ROBUST_ROUNDS = 6
PENALTY_PER_SAMPLE = 0.002


def _ridge(x: Floats, y: Floats, penalty: float, rounds: int, least_level: float = 0.0) -> Network:
    centre, scale = standard_scale(x)
    table = np.ones((x.shape[1] + 2, len(y)))
    table[:-2] = (x.T - centre[:, None]) / scale[:, None]
    table[-1] = y
    gram = np.empty((len(table), len(table)))
    fit_huber(table, float(penalty), rounds, least_level, np.empty((WORK_LINES, len(y))), gram)
    solution = gram[-1, :-1]
    slopes = solution[:-1] / scale
    return line(slopes, solution[-1] - slopes @ centre)


def line_with_growing_errors(x: Floats, y: Floats) -> Network:
    """Returns a robust line for results that are never negative, and that scatter more as they rise."""
    least_level = max(quantile(y, 0.1), 0.05 * float(y.mean()), 1e-300)
    return _ridge(x, y, penalty=PENALTY_PER_SAMPLE * len(y), rounds=ROBUST_ROUNDS, least_level=least_level)


def _least_squares(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    return _ridge(x, y, penalty=1e-8, rounds=1)


def _robust(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    return _ridge(x, y, min(ROBUST_PENALTY, len(y) / 100), ROBUST_ROUNDS)


LINEAR = Learner(
    key="linear",
    title=tr("Linear regression"),
    summary=tr("A straight line through all the inputs, by least squares."),
    method=_least_squares,
)
ROBUST_LINE = Learner(
    key="robust",
    title=tr("Robust regression"),
    summary=tr("Linear regression that resists outliers."),
    method=_robust,
)

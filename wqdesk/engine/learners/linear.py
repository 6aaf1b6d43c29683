"""Straight lines: least squares, and a robust one that odd samples cannot pull far."""

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.models.forms import Network, line

HUBER_MEDIANS = 2.0
ROBUST_PENALTY = 3.0
ROBUST_ROUNDS = 6


def _ridge(x: Floats, y: Floats, penalty: float, rounds: int) -> Network:
    centre, scale = standard_scale(x)
    design = np.column_stack([(x - centre) / scale, np.ones(len(x))])
    ridge = np.diag([penalty] * x.shape[1] + [0.0])
    weighted = design.T
    for left in reversed(range(rounds)):
        solution = np.linalg.solve(weighted @ design + ridge, weighted @ y)
        if left:
            misses = abs(y - design @ solution)
            bend = HUBER_MEDIANS * np.partition(misses, len(y) // 2)[len(y) // 2] + 1e-12
            weighted = design.T * (bend / np.maximum(misses, bend))
    slopes = solution[:-1] / scale
    return line(slopes, solution[-1] - slopes @ centre)


def _least_squares(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    return _ridge(x, y, 1e-8, 1)


def _robust(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    return _ridge(x, y, min(ROBUST_PENALTY, len(y) / 100), ROBUST_ROUNDS)


LINEAR = Learner("linear", "Straight line", "Multiple linear regression, by least squares.", _least_squares)
ROBUST_LINE = Learner("robust", "Robust line", "A straight line that odd samples cannot pull far.", _robust)

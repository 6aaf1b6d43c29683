"""Walking trees whose nodes each add a clipped linear model."""

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.jit import helper, kernel

Links = NDArray[np.int32]

# A node is one row of `links` and one row of `numbers`, so that a step of a walk touches little memory.
FEATURE, LEFT, RIGHT = 0, 1, 2
CUT, INTERCEPT, LOW, HIGH, SLOPES = 0, 1, 2, 3, 4
LEAF = -1


@helper
def walk(links: Links, numbers: Floats32, root: int, x: Floats32, row: int) -> float:
    """The sum of the node models on a row's path. Children are numbered from their root."""
    slopes = np.uint64(numbers.shape[1] - SLOPES)
    sample = np.uint64(row)
    node = np.uint64(root)
    total = 0.0
    while True:
        value = numbers[node, INTERCEPT]
        for feature in range(slopes):
            value += numbers[node, feature + np.uint64(SLOPES)] * x[sample, feature]
        total += min(max(value, numbers[node, LOW]), numbers[node, HIGH])
        split = links[node, FEATURE]
        if split == LEAF:
            return total
        side = np.uint64(LEFT) + np.uint64(x[sample, np.uint64(split)] > numbers[node, CUT])
        node = np.uint64(root + links[node, side])


@kernel
def predict_trees(links: Links, numbers: Floats32, roots: Links, weights: Floats, x: Floats32, out: Floats) -> None:
    for tree in range(len(roots)):
        for row in range(len(x)):
            out[row] += weights[tree] * walk(links, numbers, roots[tree], x, row)

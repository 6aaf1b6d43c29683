"""Walking trees whose nodes each add a clipped linear model."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.jit import helper, prediction_kernel

Links = NDArray[np.int32]
Walkers = NDArray[np.int32]
"""Scratch: a line for each row that is on its way down a tree."""

# A node is one row of `links` and one row of `numbers`, so that a step of a walk touches little memory.
FEATURE, LEFT, RIGHT = 0, 1, 2
CUT, INTERCEPT, LOW, HIGH, SLOPES = 0, 1, 2, 3, 4
LEAF = -1
ROW, NODE = 0, 1


@helper
def add_paths(
    links: Links,
    numbers: Floats32,
    root: np.int32,
    weight: float,
    x: Floats32,
    walkers: Walkers,
    count: uint64,
    out: Floats,
) -> None:
    """Adds the node models on the path of each of the first `count` walkers, which start at the root.

    All go down a level together. One walk alone would wait for memory at every step, and mispredict its end.
    """
    slopes = uint64(numbers.shape[1] - SLOPES)
    while count:
        going = uint64(0)
        for walker in range(count):
            row, node = uint64(walkers[walker, ROW]), uint64(walkers[walker, NODE])
            value = numbers[node, INTERCEPT]
            for feature in range(slopes):
                value += numbers[node, feature + uint64(SLOPES)] * x[row, feature]
            out[row] += weight * min(max(value, numbers[node, LOW]), numbers[node, HIGH])
            split = links[node, FEATURE]
            side = uint64(LEFT) + uint64(x[row, uint64(max(split, 0))] > numbers[node, CUT])
            # Children are numbered from their root.
            walkers[going, ROW], walkers[going, NODE] = row, root + links[node, side]
            going += uint64(split != LEAF)
        count = going


@prediction_kernel
def predict_trees(
    links: Links, numbers: Floats32, roots: Links, weights: Floats, x: Floats32, walkers: Walkers, out: Floats
) -> None:
    """Adds each tree's weighted output for each row of `x` to `out`. `walkers` is scratch space, one a row."""
    for tree in range(len(roots)):
        for row in range(len(x)):
            walkers[row, ROW], walkers[row, NODE] = row, roots[tree]
        add_paths(links, numbers, roots[tree], weights[tree], x, walkers, uint64(len(x)), out)

"""Growing one BoostTree (Zhao et al., "BoostTree and BoostForest for ensemble learning").

The rows of a node lie side by side in `table`, one line for each input, then the residual, then the number of times
the row was drawn. Every pass over a node is thus a short run of vector instructions.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.jit import helper, kernel
from wqdesk.engine.core.least_squares_kernel import solve_normal_equations
from wqdesk.engine.core.random_kernel import RandomState, uniform
from wqdesk.engine.models.trees_kernel import (
    CUT,
    FEATURE,
    HIGH,
    INTERCEPT,
    LEAF,
    LEFT,
    LOW,
    NODE,
    RIGHT,
    ROW,
    SLOPES,
    Links,
    Walkers,
    add_paths,
)

ROOT_DRAWS = 50
Indices = NDArray[np.int64]


@kernel
def grow_tree(
    x: Floats32,
    y: Floats,
    draws: int,
    running_weights: Floats,
    min_leaf: int,
    penalty: float,
    random: RandomState,
    links: Links,
    numbers: Floats32,
    table: Floats,
    indices: Indices,
    gram: Floats,
) -> int:
    """Fills `links` and `numbers`, and returns the count of nodes. `indices[0]` is left holding each row's draws.

    With no draws, every row is used once. If `numbers` has no room for slopes, the node models are constants.
    Rows are drawn in proportion to their weights, whose cumulative sum is `running_weights`, or evenly if it is empty.
    """
    rows, inputs = x.shape
    drawn = indices[0]
    starts = indices[1]
    ends = indices[2]
    for row in range(rows):
        drawn[row] = draws == 0
    if len(running_weights):
        for _ in range(draws):
            drawn[min(np.searchsorted(running_weights, uniform(random) * running_weights[-1]), rows - 1)] += 1
    else:
        for _ in range(draws):
            drawn[int(uniform(random) * rows)] += 1
    kept = 0
    for row in range(rows):
        for feature in range(inputs):
            table[feature, kept] = x[row, feature]
        table[inputs, kept] = y[row]
        table[inputs + 1, kept] = drawn[row]
        kept += drawn[row] > 0

    starts[0] = 0
    ends[0] = kept
    for column in range(numbers.shape[1]):
        numbers[0, column] = 0
    node = 0
    nodes = 1
    while node < nodes:
        start = uint64(starts[node])
        end = uint64(ends[node])
        feature = LEAF
        cut = 0.0
        for _ in range(ROOT_DRAWS if node == 0 else 1):
            if feature == LEAF:
                feature, cut = _best_cut(table, start, end, min_leaf, penalty, random)
        links[node, FEATURE] = feature
        links[node, LEFT] = 0
        links[node, RIGHT] = 0
        numbers[node, CUT] = cut
        if feature != LEAF:
            middle = _partition(table, start, end, feature, cut, indices[3], indices[4])
            starts[nodes] = start
            ends[nodes] = middle
            starts[nodes + 1] = middle
            ends[nodes + 1] = end
            links[node, LEFT] = nodes
            links[node, RIGHT] = nodes + 1
            for child in range(nodes, nodes + 2):
                _fit_node(table, uint64(starts[child]), uint64(ends[child]), penalty, gram, numbers[child])
            nodes += 2
        elif node == 0:
            _fit_node(table, start, end, penalty, gram, numbers[0])
        node += 1
    return nodes


@helper
def _best_cut(
    table: Floats, start: uint64, end: uint64, min_leaf: int, penalty: float, random: RandomState
) -> tuple[int, float]:
    inputs = len(table) - 3
    residual = table[inputs]
    count = table[inputs + 1]
    weighted = table[inputs + 2]
    size = total = 0.0
    for row in range(start, end):
        weighted[row] = count[row] * residual[row]
        size += count[row]
        total += weighted[row]
    best_feature = LEAF
    best_cut = 0.0
    best_gain = -1.0
    if size < 2 * min_leaf:
        return best_feature, best_cut
    for feature in range(inputs):
        values = table[feature]
        least, greatest = _extremes(values, start, end)
        cut = np.float64(np.float32(least + uniform(random) * (greatest - least)))
        left_size = left_total = 0.0
        for row in range(start, end):
            goes_left = np.float64(values[row] <= cut)
            left_size += goes_left * count[row]
            left_total += goes_left * weighted[row]
        if left_size >= min_leaf and size - left_size >= min_leaf:
            right_total = total - left_total
            gain = left_total**2 / (left_size + penalty) + right_total**2 / (size - left_size + penalty)
            # Two inputs often make the same split, and rounding must not choose between them.
            if gain > best_gain * (1 + 1e-9) + 1e-18:
                best_feature = feature
                best_cut = cut
                best_gain = gain
    return best_feature, best_cut


@helper
def _extremes(values: Floats, start: uint64, end: uint64) -> tuple[float, float]:
    least = greatest = values[start]
    for row in range(start, end):
        least = values[row] if values[row] < least else least
        greatest = values[row] if values[row] > greatest else greatest
    return least, greatest


@helper
def _partition(
    table: Floats, start: uint64, end: uint64, feature: int, cut: float, too_high: Indices, too_low: Indices
) -> uint64:
    """Swap only the rows that are on the wrong side, found without a branch that could be mispredicted."""
    values = table[feature]
    middle = start
    for row in range(start, end):
        middle += uint64(values[row] <= cut)
    swaps = uint64(0)
    for row in range(start, middle):
        too_high[swaps] = row
        swaps += uint64(values[row] > cut)
    swaps = uint64(0)
    for row in range(middle, end):
        too_low[swaps] = row
        swaps += uint64(values[row] <= cut)
    for line in range(uint64(len(table) - 1)):
        for swap in range(swaps):
            high = uint64(too_high[swap])
            low = uint64(too_low[swap])
            table[line, high], table[line, low] = table[line, low], table[line, high]
    return middle


@helper
def _fit_node(table: Floats, start: uint64, end: uint64, penalty: float, gram: Floats, node: Floats32) -> None:
    """Fit a ridge regression with a free intercept to the residuals, and take its clipped output off them."""
    one = uint64(1)
    inputs = uint64(len(table) - 3)
    sloped = uint64(len(node) - SLOPES)
    residual = table[inputs]
    count = table[inputs + one]
    scratch = table[inputs + one + one]
    means = gram[sloped + one]
    size = 0.0
    for row in range(start, end):
        size += count[row]
    for first in range(sloped + one):
        line = inputs if first == sloped else first
        total = 0.0
        for row in range(start, end):
            scratch[row] = count[row] * table[line, row]
            total += scratch[row]
        means[first] = total / size
        for second in range(min(first + one, sloped)):
            product = 0.0
            for row in range(start, end):
                product += scratch[row] * table[second, row]
            gram[first, second] = product - total * means[second]
    for feature in range(sloped):
        gram[feature, feature] += penalty
    solve_normal_equations(gram, sloped)

    slopes = gram[sloped]
    intercept = means[sloped]
    for feature in range(sloped):
        intercept -= slopes[feature] * means[feature]
        node[uint64(SLOPES) + feature] = slopes[feature]
    low, high = _extremes(residual, start, end)
    node[INTERCEPT] = intercept
    node[LOW] = low
    node[HIGH] = high
    for row in range(start, end):
        scratch[row] = intercept
    for feature in range(sloped):
        slope = slopes[feature]
        for row in range(start, end):
            scratch[row] += slope * table[feature, row]
    for row in range(start, end):
        residual[row] -= min(max(scratch[row], low), high)


@kernel
def out_of_bag_r2(
    links: Links,
    numbers: Floats32,
    x: Floats32,
    y: Floats,
    row_weights: Floats,
    drawn: Indices,
    walkers: Walkers,
    misses: Floats,
) -> float:
    """Returns a tree's R² on the rows that it did not draw. With no `row_weights`, they count equally."""
    left_out = uint64(0)
    for row in range(len(y)):
        walkers[left_out, ROW] = row
        walkers[left_out, NODE] = 0
        misses[row] = y[row]
        left_out += uint64(drawn[row] == 0)
    add_paths(links, numbers, np.int32(0), -1.0, x, walkers, left_out, misses)
    count = total = squares = errors = 0.0
    for row in range(len(y)):
        unseen = np.float64(drawn[row] == 0) * (row_weights[row] if len(row_weights) else 1.0)
        count += unseen
        total += unseen * y[row]
        squares += unseen * y[row] ** 2
        errors += unseen * misses[row] ** 2
    spread = squares - total**2 / max(count, 1e-300)
    return 1 - errors / spread if spread > 1e-12 * squares else 0.0

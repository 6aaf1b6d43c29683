"""Growing Breiman's regression trees on bootstrap samples, from inputs that are sorted once for the whole forest.

`order` holds a node's rows side by side, once for each input and sorted by it. A split keeps both halves sorted.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.jit import helper, kernel
from wqdesk.engine.core.random_kernel import RandomState, uniform
from wqdesk.engine.models.trees_kernel import CUT, FEATURE, HIGH, INTERCEPT, LEAF, LEFT, LOW, RIGHT, Links

Rows = NDArray[np.uint32]
START, END, DEPTH = 0, 1, 2
DRAWS, WEIGHTED, GOES_LEFT = 0, 1, 2


@kernel
def grow_trees(
    columns: Floats32,
    y: Floats,
    sorted_rows: Rows,
    max_depth: int,
    min_split: int,
    min_leaf: int,
    randoms: RandomState,
    links: Links,
    numbers: Floats32,
    sizes: Links,
    order: Rows,
    spans: Links,
    table: Floats,
) -> None:
    """One tree for each of `randoms`, end to end in `links` and `numbers`, which start as zeros.

    As in scikit-learn, `min_split` and `min_leaf` count a row once, however often it was drawn.
    """
    inputs, rows = columns.shape
    root = 0
    for tree in range(len(sizes)):
        random = randoms[tree]
        for row in range(rows):
            table[row, DRAWS] = 0
        for _ in range(rows):
            table[int(uniform(random) * rows), DRAWS] += 1
        for row in range(rows):
            table[row, WEIGHTED] = table[row, DRAWS] * y[row]
        kept = 0
        for feature in range(inputs):
            kept = 0
            for place in range(rows):
                order[feature, kept] = sorted_rows[feature, place]
                kept += table[sorted_rows[feature, place], DRAWS] > 0

        spans[0, START], spans[0, END], spans[0, DEPTH] = 0, kept, 0
        node, nodes = 0, 1
        while node < nodes:
            start, end, depth = uint64(spans[node, START]), uint64(spans[node, END]), spans[node, DEPTH]
            size, total, mixed = _totals(y, order, table, start, end)
            feature, middle = LEAF, start
            if mixed and depth < max_depth and end - start >= uint64(max(min_split, 2 * min_leaf)):
                feature, middle = _best_split(columns, order, table, start, end, uint64(min_leaf), size, total, random)
            at = root + node
            links[at, FEATURE] = feature
            if feature == LEAF:
                numbers[at, INTERCEPT] = numbers[at, LOW] = numbers[at, HIGH] = total / size
            else:
                below = columns[feature, order[feature, middle - uint64(1)]]
                above = columns[feature, order[feature, middle]]
                halfway = np.float32((np.float64(below) + above) / 2)
                numbers[at, CUT] = halfway if halfway < above else below
                _partition(order, table, uint64(feature), start, middle, end)
                links[at, LEFT], links[at, RIGHT] = nodes, nodes + 1
                spans[nodes, START], spans[nodes, END], spans[nodes, DEPTH] = start, middle, depth + 1
                spans[nodes + 1, START], spans[nodes + 1, END], spans[nodes + 1, DEPTH] = middle, end, depth + 1
                nodes += 2
            node += 1
        sizes[tree] = nodes
        root += nodes


@helper
def _totals(y: Floats, order: Rows, table: Floats, start: uint64, end: uint64) -> tuple[float, float, bool]:
    size = total = 0.0
    mixed = False
    for place in range(start, end):
        row = order[0, place]
        size += table[row, DRAWS]
        total += table[row, WEIGHTED]
        mixed |= y[row] != y[order[0, start]]
    return size, total, mixed


@helper
def _best_split(
    columns: Floats32,
    order: Rows,
    table: Floats,
    start: uint64,
    end: uint64,
    min_leaf: uint64,
    size: float,
    total: float,
    random: RandomState,
) -> tuple[int, uint64]:
    """The input, and the place where the right side begins. Of inputs that tie, a random one wins."""
    one, inputs, mean = uint64(1), uint64(len(columns)), total / size
    best_feature, best_middle, best_gain = np.int64(LEAF), start, -1.0
    feature = uint64(uniform(random) * len(columns))
    for _ in range(inputs):
        feature = feature + one if feature + one < inputs else uint64(0)
        left_size = left_total = 0.0
        middle, most = start, -1.0
        for place in range(start, end - min_leaf):
            row = order[feature, place]
            left_size += table[row, DRAWS]
            left_total += table[row, WEIGHTED]
            excess = left_total - left_size * mean
            gain = excess * excess / (left_size * (size - left_size))
            apart = columns[feature, row] < columns[feature, order[feature, place + one]]
            better = apart & (place + one >= start + min_leaf) & (gain > most)
            middle, most = place + one if better else middle, gain if better else most
        if most >= 0 and most > best_gain * (1 + 1e-9):
            best_feature, best_middle, best_gain = np.int64(feature), middle, most
    return int(best_feature), best_middle


@helper
def _partition(order: Rows, table: Floats, split: uint64, start: uint64, middle: uint64, end: uint64) -> None:
    """The last line of `order` is scratch."""
    spare = uint64(len(order) - 1)
    for place in range(start, end):
        table[order[split, place], GOES_LEFT] = place < middle
    for feature in range(spare):
        if feature != split:
            left, right = start, middle
            for place in range(start, end):
                row = order[feature, place]
                order[feature, left] = order[spare, right] = row
                goes_left = uint64(table[row, GOES_LEFT] > 0)
                left += goes_left
                right += uint64(1) - goes_left
            for place in range(middle, end):
                order[feature, place] = order[spare, place]

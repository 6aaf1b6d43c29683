"""Random forest, grown by scikit-learn and kept as plain arrays, and its quicker stand-in for searches."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.random_kernel import random_states
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.learners.forest_kernel import grow_trees
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.learners.trees import (
    Grown,
    export_tree,
    fewer_trees,
    gather_forest,
    join_trees,
    leaf_setting,
    trees_setting,
)
from wqdesk.engine.models.forms import Trees, tree_inputs
from wqdesk.engine.models.trees_kernel import SLOPES, Links

CELLS_PER_BATCH = 300_000


def _fit(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    """Tree for tree what RandomForestRegressor grows, whose own thread pool can neither report nor stop."""
    from sklearn.tree import DecisionTreeRegressor

    centre, scale, rows = np.zeros(x.shape[1]), np.ones(x.shape[1]), len(y)
    inputs = tree_inputs(x, centre, scale)
    seeds = np.random.RandomState(run.seed).randint(2**31 - 1, size=int(settings["trees"])).tolist()

    def grow(seed: int) -> Grown:
        drawn = np.bincount(np.random.RandomState(seed).randint(0, rows, rows), minlength=rows)
        tree = DecisionTreeRegressor(
            max_depth=settings["max_depth"] or None,
            min_samples_split=settings["min_split"],
            min_samples_leaf=settings["min_leaf"],
            random_state=seed,
        )
        return export_tree(tree.fit(inputs, y, drawn.astype(float), check_input=False).tree_)

    grown = in_parallel(grow, seeds, run.progress)
    return gather_forest(grown, len(seeds), lambda trees: join_trees(trees, centre, scale, 0.0), run)


def _fit_quickly(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    (rows, inputs), count, offset = x.shape, settings["trees"], float(y.mean())
    centre, scale, target = np.zeros(inputs), np.ones(inputs), y - offset
    columns = np.ascontiguousarray(tree_inputs(x, centre, scale).T)
    sorted_rows, states = columns.argsort(1, kind="stable").astype(np.uint32), random_states(run.seed, count)
    limits = settings["max_depth"] or rows, settings["min_split"], settings["min_leaf"]
    most_nodes = 2 * (rows // settings["min_leaf"]) + 1

    def grow(trees: slice) -> tuple[Links, Floats32, Links]:
        sizes = np.empty(trees.stop - trees.start, np.int32)
        room = len(sizes) * most_nodes
        links, numbers = np.zeros((room, 3), np.int32), np.zeros((room, SLOPES), np.float32)
        scratch = np.empty((inputs + 1, rows + 1), np.uint32), np.empty((most_nodes, 3), np.int32), np.empty((rows, 3))
        grow_trees(columns, target, sorted_rows, *limits, states[trees], links, numbers, sizes, *scratch)
        return links[: sizes.sum()], numbers[: sizes.sum()], sizes

    parts = in_parallel(grow, blocks(count, max(1, CELLS_PER_BATCH // x.size)), run.progress)
    links, numbers, sizes = map(np.concatenate, zip(*parts, strict=True))
    return Trees(centre, scale, links, numbers, sizes.cumsum(dtype=np.int32) - sizes, np.full(count, 1 / count), offset)


FOREST = Learner(
    "rf",
    "Random forest",
    "The average of many decision trees. Sturdy, but its own estimates never pass the highest result it has seen.",
    _fit,
    (
        trees_setting(110, (100, 200, 300, 400, 500)),
        Setting("max_depth", "Greatest depth", 0, "0 means no limit.", 0, 100, search=(0, 6, 8, 10, 12)),
        Setting("min_split", "Smallest split", 2, "The fewest samples worth splitting.", 2, 10_000, search=(2, 5, 10)),
        leaf_setting(5, (1, 2, 4)),
    ),
    "Trees",
    fewer_trees,
)

QUICK_FOREST = replace(FOREST, method=_fit_quickly)
"""The same method with other random draws. A search fits thousands of small forests, on which scikit-learn spends
most of its time in Python, and so on one core."""

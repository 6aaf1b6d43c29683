"""Random forest (Breiman, 2001) as plain arrays: grown by scikit-learn, or by a quicker grower of the same trees."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.random_kernel import random_states
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.settings import NO_LIMIT, Setting, Settings
from wqdesk.engine.learners.trees.forest_kernel import grow_trees
from wqdesk.engine.learners.trees.tree_arrays import (
    GrownTree,
    export_tree,
    fewer_trees,
    gather_forest,
    join_trees,
    leaf_setting,
    trees_setting,
)
from wqdesk.engine.models.predictors import Trees, tree_inputs
from wqdesk.engine.models.trees_kernel import SLOPES

CELLS_PER_BATCH = 300_000
MOST_CELLS_FOR_SCIKIT_LEARN = 10_000
"""It sorts at every node, so its time grows faster than the rows do, and it cannot be stopped within a tree."""


def _fit(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    """On the draws that RandomForestRegressor makes, whose own thread pool can neither report nor stop."""
    seeds = np.random.RandomState(run.seed).randint(2**31 - 1, size=int(settings["trees"])).tolist()
    if x.size > MOST_CELLS_FOR_SCIKIT_LEARN:
        return _fit_presorted(x, y, settings, run, seeds)

    from sklearn.tree import DecisionTreeRegressor

    inputs = tree_inputs(x, *_unscaled(x))

    def grow(seed: int) -> GrownTree:
        tree = DecisionTreeRegressor(
            max_depth=settings["max_depth"] or None,
            min_samples_split=settings["min_split"],
            min_samples_leaf=settings["min_leaf"],
            random_state=seed,
        )
        return export_tree(tree.fit(inputs, y, _draw(seed, len(y)).astype(float), check_input=False).tree_)

    grown = in_parallel(grow, seeds, run.progress)
    return gather_forest(grown, len(seeds), lambda trees: join_trees(trees, *_unscaled(x), 0.0), run)


def _draw(seed: int, rows: int) -> Ints:
    return np.bincount(np.random.RandomState(seed).randint(0, rows, rows), minlength=rows)


def _unscaled(x: Floats) -> tuple[Floats, Floats]:
    return np.zeros(x.shape[1]), np.ones(x.shape[1])


def _fit_presorted(x: Floats, y: Floats, settings: Settings, run: Run, seeds: Sequence[int] = ()) -> Trees:
    """With no seeds for scikit-learn's draws, the kernel makes its own."""
    (rows, inputs) = x.shape
    count = settings["trees"]
    offset = float(y.mean())
    columns = np.ascontiguousarray(tree_inputs(x, *_unscaled(x)).T)
    target = y - offset
    sorted_rows = columns.argsort(1, kind="stable").astype(np.uint32)
    states = random_states(run.seed, count)
    most_nodes = 2 * (rows // settings["min_leaf"]) + 1

    def grow(trees: slice) -> list[GrownTree]:
        sizes = np.empty(trees.stop - trees.start, np.int32)
        room = len(sizes) * most_nodes
        links = np.zeros((room, 3), np.int32)
        numbers = np.zeros((room, SLOPES), np.float32)
        drawn = np.array([_draw(seed, rows) for seed in seeds[trees]], np.int64).reshape(-1, rows)
        order = np.empty((2, inputs, rows + 1), np.uint32)
        spans = np.empty((most_nodes, 3), np.int32)
        table = np.empty((rows, 2))
        flags = np.empty(rows, np.uint8)
        grow_trees(
            columns,
            target,
            sorted_rows,
            settings["max_depth"] or rows,
            settings["min_split"],
            settings["min_leaf"],
            states[trees],
            drawn,
            links,
            numbers,
            sizes,
            order,
            spans,
            table,
            flags,
        )
        ends = [0, *itertools.accumulate(sizes.tolist())]
        return [GrownTree(links[start:end], numbers[start:end], 1.0) for start, end in itertools.pairwise(ends)]

    batches = blocks(count, 1 if run.watch else max(1, CELLS_PER_BATCH // x.size))
    grown = itertools.chain.from_iterable(in_parallel(grow, batches, run.progress))
    return gather_forest(grown, count, lambda trees: join_trees(trees, *_unscaled(x), offset), run)


FOREST = Learner(
    key="rf",
    title=tr("Random forest"),
    summary=tr("The average of many decision trees. Dependable, but it tends to underestimate new highs."),
    method=_fit,
    settings=(
        trees_setting(default=110, search=(100, 200, 300, 400, 500)),
        Setting(
            name="max_depth",
            label=tr("Maximum depth"),
            default=0,
            help=tr("The depth of a tree. Deeper trees fit more closely."),
            low=0,
            high=100,
            search=(0, 6, 8, 10, 12),
            zero_means=NO_LIMIT,
        ),
        Setting(
            name="min_split",
            label=tr("Minimum samples to split"),
            default=2,
            help=tr("A branch with fewer samples than this is not split again."),
            low=2,
            high=10_000,
            search=(2, 5, 10),
        ),
        leaf_setting(default=5, search=(1, 2, 4)),
    ),
    steps=tr("Trees"),
    lighter=fewer_trees,
)

QUICK_FOREST = replace(FOREST, method=_fit_presorted)
"""The same method with other random draws. A search fits thousands of small forests, on which scikit-learn spends
most of its time in Python, and so on one core."""

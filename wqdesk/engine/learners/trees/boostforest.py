"""Weighted BoostForest, and extra trees (Geurts et al., 2006), which are BoostTrees with constant node models.

BoostForest is from Zhao et al., "BoostTree and BoostForest for ensemble learning". Its trees may be weighted by their
out-of-bag R². On a long record each learns from a part of it, as in Breiman's "Pasting small votes" (1999).
"""

import itertools
import math

import numpy as np

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.random_kernel import random_states
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.settings import AUTOMATIC, NO_LIMIT, Setting, Settings
from wqdesk.engine.learners.trees.boosttree_kernel import grow_tree, out_of_bag_r2
from wqdesk.engine.learners.trees.tree_arrays import (
    TREES,
    GrownTree,
    fewer_trees,
    gather_forest,
    join_trees,
    leaf_setting,
    trees_setting,
)
from wqdesk.engine.models.predictors import Trees, tree_inputs
from wqdesk.engine.models.trees_kernel import SLOPES

# Enough work in one task that handing it to a thread costs little, and little enough that Cancel is prompt.
CELLS_PER_TASK = 30_000
LONG_RECORD = 2700
"""Past this many samples, a tree's part of the record grows only as the square root of its length."""
PART_PER_ROOT = 28
VARIED_LEAF_FACTOR = 3
VARIED_PENALTY_FACTOR = 30


@frozen
class _ForestPlan:
    min_leaves: list[int]
    penalties: list[float]
    """Both have an entry for each tree."""
    part_rows: int
    """How many of the samples each tree may draw from."""
    draws: int = 0
    """The size of a tree's bootstrap sample. With 0, it uses each sample once."""
    has_slopes: bool = False
    is_weighted: bool = False


def _grow_forest(x: Floats, y: Floats, plan: _ForestPlan, run: Run) -> Trees:
    centre, scale = standard_scale(x)
    all_inputs = tree_inputs(x, centre, scale)
    offset = float(np.average(y, weights=run.row_weights))
    all_targets = y - offset
    all_weights = np.empty(0) if run.row_weights is None else run.row_weights
    rows = plan.part_rows
    width = x.shape[1]
    count = len(plan.min_leaves)
    states = random_states(run.seed, count)
    most_nodes = 2 * min(rows, max(rows, plan.draws) // min(plan.min_leaves)) + 1

    def grow(trees: slice) -> list[GrownTree]:
        links = np.empty((most_nodes, 3), np.int32)
        numbers = np.empty((most_nodes, SLOPES + width if plan.has_slopes else SLOPES), np.float32)
        table = np.empty((width + 3, rows + 1))
        indices = np.empty((5, max(rows, most_nodes)), np.int64)
        gram = np.empty((width + 2, width + 2))
        walkers = np.empty((rows, 2), np.int32)
        misses = np.empty(rows)
        grown = []
        for tree in range(trees.start, trees.stop):
            inputs = all_inputs
            targets = all_targets
            row_weights = all_weights
            if rows < len(y):
                part = stratified_subsample(len(y), rows, seed=int(states[tree, 0]))
                inputs = all_inputs.take(part, axis=0)
                targets = all_targets[part]
                row_weights = all_weights[part] if len(all_weights) else all_weights
            min_leaf = plan.min_leaves[tree]
            penalty = plan.penalties[tree]
            nodes = grow_tree(
                inputs,
                targets,
                plan.draws,
                row_weights.cumsum(),
                min_leaf,
                penalty,
                states[tree],
                links,
                numbers,
                table,
                indices,
                gram,
            )
            weight = 1.0
            if plan.is_weighted:
                r2 = out_of_bag_r2(links, numbers, inputs, targets, row_weights, indices[0], walkers, misses)
                weight = max(r2, 0.0)
            grown.append(GrownTree(links[:nodes].copy(), numbers[:nodes].copy(), weight))
        return grown

    per_task = 1 if run.watch else max(1, CELLS_PER_TASK // (rows * width))
    grown = itertools.chain.from_iterable(in_parallel(grow, blocks(count, per_task), run.progress))
    return gather_forest(grown, count, lambda trees: join_trees(trees, centre, scale, offset), run)


def _smallest_leaf(settings: Settings, rows: int) -> int:
    return int(max(settings["min_leaf"], rows // settings["max_leaves"] if settings["max_leaves"] else 0))


def _fit_boostforest(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    count = settings["trees"]
    automatic_rows = max(LONG_RECORD, round(PART_PER_ROOT * math.sqrt(len(y))))
    part_rows = min(len(y), settings["max_samples"] or automatic_rows)
    # Larger parts go to larger leaves, which average more scatter away, and not to more of them.
    leaf_growth = 1.0 if settings["max_samples"] else max(1.0, part_rows / LONG_RECORD)
    min_leaves = np.full(count, max(round(settings["min_leaf"] * leaf_growth), _smallest_leaf(settings, part_rows)))
    penalties = np.full(count, settings["penalty"])
    if settings["varied"]:
        shares = np.random.default_rng(run.seed).random((count, 2))
        min_leaves = min_leaves * (1 + (VARIED_LEAF_FACTOR - 1) * shares[:, 0])
        penalties = penalties * VARIED_PENALTY_FACTOR ** shares[:, 1]
    plan = _ForestPlan(
        min_leaves=min_leaves.astype(int).tolist(),
        penalties=penalties.tolist(),
        part_rows=part_rows,
        draws=max(1, round(settings["bootstrap_rate"] * part_rows)),
        has_slopes=True,
        is_weighted=settings["weighting"] == "r2",
    )
    return _grow_forest(x, y, plan, run)


def _fit_extra_trees(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    count = settings["trees"]
    # Between them the trees still see every sample, and their mean is as accurate.
    part_rows = min(len(y), max(LONG_RECORD, len(y) // 2))
    min_leaves = [_smallest_leaf(settings, part_rows)] * count
    plan = _ForestPlan(min_leaves=min_leaves, penalties=[0.0] * count, part_rows=part_rows)
    return _grow_forest(x, y, plan, run)


_MAX_LEAVES = Setting(
    name="max_leaves",
    label=tr("Maximum leaves per tree"),
    default=0,
    help=tr("A limit makes the leaves larger on a large sheet, and training quicker."),
    high=1e6,
    zero_means=NO_LIMIT,
)

BOOSTFOREST = Learner(
    key="boostforest",
    title=tr("Weighted BoostForest"),
    summary=tr("Trees with a small straight-line model at every branch. Good with few samples."),
    method=_fit_boostforest,
    settings=(
        trees_setting(default=40, search=(10, 20, 30, 40, 50, 60, 70)),
        Setting(
            name="bootstrap_rate",
            label=tr("Bootstrap rate"),
            default=0.75,
            help=tr("Each tree learns from this share of the samples, drawn with replacement."),
            low=0.05,
            high=1,
            search=(0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9),
        ),
        leaf_setting(default=5, search=(1, 2, 3, 4, 5, 6, 7)),
        _MAX_LEAVES,
        Setting(
            name="max_samples",
            label=tr("Maximum samples per tree"),
            default=0,
            help=tr(
                "On a record of over {sample_count} samples, each tree draws from its own part of it. "
                "A larger part is slower, and helps only where results have very little scatter.",
                sample_count=LONG_RECORD,
            ),
            high=1e7,
            zero_means=AUTOMATIC,
        ),
        Setting(
            name="penalty",
            label=tr("Smoothing (ridge penalty)"),
            default=1.0,
            help=tr("Shrinks the slopes at each branch toward zero."),
            low=1e-4,
            high=1e6,
        ),
        Setting(
            name="weighting",
            label=tr("Tree weighting"),
            default="r2",
            help=tr("A tree can count for more when it does well on the samples that it did not see."),
            choices={"r2": tr("by its R² on unseen samples"), "equal": tr("equal")},
        ),
        Setting(
            name="varied",
            label=tr("Vary the trees"),
            default=False,
            help=tr(
                "Each tree draws up to {leaf_factor} times the leaf and {penalty_factor} times the smoothing.",
                leaf_factor=VARIED_LEAF_FACTOR,
                penalty_factor=VARIED_PENALTY_FACTOR,
            ),
        ),
    ),
    steps=TREES,
    lighter=fewer_trees,
)

EXTRA_TREES = Learner(
    key="extratrees",
    title=tr("Extra trees"),
    summary=tr("Trees with random cuts. Outliers have little effect on them."),
    method=_fit_extra_trees,
    settings=(
        trees_setting(default=60, search=(30, 60, 120)),
        leaf_setting(default=5, search=(2, 3, 5, 10)),
        _MAX_LEAVES,
    ),
    steps=TREES,
    lighter=fewer_trees,
)

"""Gradient boosting (Friedman, 2001), grown by scikit-learn and kept as plain arrays."""

from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.learners.trees.tree_arrays import GrownTree, export_tree, is_milestone, join_trees, leaf_setting
from wqdesk.engine.models.predictors import Trees, tree_inputs

# On a larger sheet each tree learns from a fresh draw of the samples, so that Cancel is prompt.
CELLS_PER_TREE = 60_000


def _fit(x: Floats, y: Floats, settings: Settings, run: Run) -> Trees:
    from sklearn.ensemble import GradientBoostingRegressor

    centre = np.zeros(x.shape[1])
    scale = np.ones(x.shape[1])
    count = settings["trees"]
    rate = settings["learning_rate"]
    offset = float(y.mean())
    grown: list[GrownTree] = []

    def so_far() -> Trees:
        return join_trees(grown, centre, scale, offset, rate * len(grown))

    def after_tree(index: int, booster: Any, _: object) -> None:
        grown.append(export_tree(booster.estimators_[index, 0].tree_))
        run.progress.step(len(grown) / count)
        if run.watch and is_milestone(len(grown), count):
            run.watch(len(grown), so_far())

    GradientBoostingRegressor(
        n_estimators=count,
        learning_rate=rate,
        max_depth=settings["max_depth"],
        min_samples_leaf=settings["min_leaf"],
        subsample=min(1.0, CELLS_PER_TREE / x.size),
        init="zero",
        random_state=run.seed,
    ).fit(tree_inputs(x, centre, scale), y - offset, monitor=after_tree)
    return so_far()


BOOSTING = Learner(
    key="gbrt",
    title=tr("Gradient boosting"),
    summary=tr("Small trees, each of which corrects the errors of those before it."),
    method=_fit,
    settings=(
        Setting(
            name="trees",
            label=tr("Trees"),
            default=100,
            help=tr("More trees fit more closely, noise included."),
            low=1,
            high=2000,
            search=(50, 100, 200),
        ),
        Setting(
            name="learning_rate",
            label=tr("Learning rate"),
            default=0.1,
            help=tr("The share of the remaining error that each tree corrects."),
            low=0.001,
            high=1,
            search=(0.03, 0.1, 0.3),
        ),
        Setting(
            name="max_depth",
            label=tr("Maximum depth"),
            default=3,
            help=tr("The depth of a tree. Deeper trees fit more closely."),
            low=1,
            high=12,
            search=(2, 3, 4),
        ),
        leaf_setting(default=5, search=(1, 5, 20)),
    ),
    steps=tr("Trees"),
)

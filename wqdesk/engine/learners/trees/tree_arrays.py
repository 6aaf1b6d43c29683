"""What the tree learners share: their trees as arrays, joining those into a forest, and their settings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.models.predictors import Trees
from wqdesk.engine.models.trees_kernel import CUT, HIGH, INTERCEPT, LEAF, LOW, SLOPES, Links

FEWEST_TO_JUDGE = 20
TREES = tr("Trees")


@frozen
class GrownTree:
    links: Links
    numbers: Floats32
    weight: float


def export_tree(tree: Any) -> GrownTree:
    """Returns a scikit-learn estimator's `tree_` as arrays."""
    leaf = tree.children_left < 0
    links = np.column_stack([np.where(leaf, LEAF, tree.feature), tree.children_left, tree.children_right])
    numbers = np.zeros((len(leaf), SLOPES), np.float32)
    # Rounding a cut down keeps every float32 input on the side that scikit-learn puts it.
    cuts = tree.threshold.astype(np.float32)
    numbers[:, CUT] = np.where(cuts > tree.threshold, np.nextafter(cuts, np.float32(-np.inf)), cuts)
    numbers[:, [INTERCEPT, LOW, HIGH]] = np.where(leaf, tree.value[:, 0, 0], 0)[:, None]
    return GrownTree(links.astype(np.int32), numbers, 1.0)


def join_trees(grown: Sequence[GrownTree], centre: Floats, scale: Floats, offset: float, total: float = 1.0) -> Trees:
    """Returns the trees as a forest. The weights are scaled to sum to `total`, and are equal if all are zero."""
    weights = np.array([tree.weight for tree in grown])
    weights = weights if weights.any() else np.ones(len(grown))
    return Trees(
        centre=centre,
        scale=scale,
        links=np.concatenate([tree.links for tree in grown]),
        numbers=np.concatenate([tree.numbers for tree in grown]),
        roots=np.cumsum([0, *(len(tree.links) for tree in grown[:-1])], dtype=np.int32),
        weights=weights * (total / weights.sum()),
        offset=offset,
    )


def gather_forest(grown: Iterable[GrownTree], count: int, join: Callable[[list[GrownTree]], Trees], run: Run) -> Trees:
    """Returns the joined trees, and reports each as it arrives."""
    forest: list[GrownTree] = []
    for tree in grown:
        forest.append(tree)
        run.progress.step(len(forest) / count)
        if run.watch and is_milestone(len(forest), count):
            run.watch(len(forest), join(forest))
    return join(forest)


def is_milestone(step: int, last: int) -> bool:
    """Returns whether a step is shown. Early steps change a model most, so they are shown most often."""
    return step == last or step & (step - 1) == 0 or step % max(last // 6, 1) == 0


def trees_setting(default: int, search: tuple[int, ...]) -> Setting:
    """Returns the setting for the number of trees. `search` holds the values that the tuner tries."""
    return Setting(
        name="trees",
        label=TREES,
        default=default,
        help=tr("More trees give steadier estimates, but take longer."),
        low=1,
        high=2000,
        search=search,
    )


def leaf_setting(default: int, search: tuple[int, ...]) -> Setting:
    """Returns the setting for the fewest samples in a leaf. `search` holds the values that the tuner tries."""
    text = tr("A leaf is where a branch ends. Larger leaves are smoother.")
    return Setting(
        name="min_leaf",
        label=tr("Minimum samples per leaf"),
        default=default,
        help=text,
        low=1,
        high=10_000,
        search=search,
    )


def fewer_trees(settings: Settings) -> Settings:
    """Returns the settings with a third of the trees, but no fewer than it takes to judge them."""
    return {**settings, "trees": min(settings["trees"], max(settings["trees"] // 3, FEWEST_TO_JUDGE))}

"""The grids and the exhaustive search, against scikit-learn on all cores."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.race import Race
from benchmarks.records import Task, real_task
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.threads import thread_count
from wqdesk.engine.studies.search_folds import FOLDS
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, InputRanking
from wqdesk.engine.studies.selection.selection import Search, rank_inputs
from wqdesk.engine.studies.tuning.plans import PAPER_PLANS, RIVER_FOREST, RIVER_NETWORK, Plan
from wqdesk.engine.studies.tuning.tuning import Tuning, tune
from wqdesk.engine.training.dataset import build_dataset, split

SIZES = range(3, 6)
RIVER_INPUTS = ("DO", "COD", "TP", "SS", "PO4-P")
"""Five inputs, as the river paper tunes on."""
PICK_TOLERANCE = 0.02
PEER_NAMES = {
    "hidden": "hidden_layer_sizes",
    "learning_rate": "learning_rate_init",
    "trees": "n_estimators",
    "min_split": "min_samples_split",
    "min_leaf": "min_samples_leaf",
}
RMSE = "neg_root_mean_squared_error"


def races(data: Path) -> Iterator[Race]:
    sewer, river = real_task(data, "hong-kong-bod"), real_task(data, "yuen-long-toc")
    five = replace(river, recipe=replace(river.recipe, inputs=RIVER_INPUTS))
    network = MLPRegressor(random_state=0, n_iter_no_change=RIVER_NETWORK["epochs"])
    forest = RandomForestRegressor(random_state=0)
    _warm_up(five)
    yield _sewer_grid(sewer)
    yield _river_grid(five, "The river paper's network grid", PAPER_PLANS["river-bp"], MLPRegressor(random_state=0))
    yield _river_grid(five, "The river paper's forest grid", PAPER_PLANS["river-rf"], forest)

    in_full: dict[str, InputRanking] = {}

    def search_in_full(model: str) -> InputRanking:
        in_full[model] = _search(river, model, full=True)
        return in_full[model]

    job = "Exhaustive search, 4,823 subsets"
    theirs, share = _peer_loop(river, network, 100, KFold(FOLDS))
    ours = partial(search_in_full, "bp")
    yield Race(f"{job}, BP, `--full`", "a scikit-learn loop with the same fits", 10, ours, theirs, share)
    for model, name, peer, target in (("bp", "BP", network, 40), ("rf", "random forest", forest, 10)):
        theirs, share = _peer_loop(river, peer, 25, _last_fold(river))
        yield Race(
            f"{job}, raced, {name}",
            "a scikit-learn loop, one fit a subset",
            target,
            partial(_search, river, model),
            theirs,
            share,
            lambda raced, _, model=model: _near_the_best(raced, in_full.get(model) or search_in_full(model)),
        )


def _tuned(task: Task, plan: Plan) -> Tuning:
    return tune(task.samples, task.recipe.as_published(plan.model), plan)


def _search(task: Task, model: str, full: bool = False) -> InputRanking:
    recipe = task.recipe.as_published(model, RIVER_NETWORK if model == "bp" else RIVER_FOREST)
    return rank_inputs(task.samples, recipe, Search((EXHAUSTIVE,), SIZES, full)).rankings[0]


def _near_the_best(raced: InputRanking, full: InputRanking) -> tuple[bool, str]:
    pick, best = raced.entries[0].score, full.entries[0].score
    return pick <= best * (1 + PICK_TOLERANCE), f"The pick's RMSE is {pick:.4g}; the full search's, {best:.4g}."


def _periods(task: Task) -> tuple[Floats, Floats]:
    """The product's own training and test periods. The target is the last column.

    The peers take no blanks, so a row with a queried input is left out.
    """
    dataset = build_dataset(task.samples, task.recipe)
    training, test = split(dataset, task.recipe)
    table = np.column_stack([dataset.x, dataset.y])
    is_whole = ~np.isnan(table).any(1)
    return table[training][is_whole[training]], table[test][is_whole[test]]


def _standardised(task: Task) -> tuple[Floats, Floats]:
    table = _periods(task)[0]
    table = (table - table.mean(0)) / table.std(0)
    return table[:, :-1], table[:, -1]


def _last_fold(task: Task) -> list[Any]:
    return list(KFold(FOLDS).split(_periods(task)[0]))[-1:]


def _peer_grid(estimator: Any, plan: Plan, x: Floats, y: Floats, folds: Any, refit: bool = False) -> GridSearchCV:
    def value(name: str, ours: Any) -> Any:
        return tuple(map(int, ours.split(","))) if name == "hidden" else ours or None

    grid = {PEER_NAMES.get(name, name): [value(name, each) for each in values] for name, values in plan.grid.items()}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GridSearchCV(estimator, grid, scoring=RMSE, n_jobs=thread_count(), cv=folds, refit=refit).fit(x, y)


def _sewer_grid(task: Task) -> Race:
    plan, (training, test) = PAPER_PLANS["sewer"], _periods(task)
    low, span = training.min(0), np.ptp(training, axis=0)
    scaled, unseen = (training - low) / span, (test - low) / span

    def theirs() -> float:
        network = MLPRegressor(solver="lbfgs", max_iter=plan.default["epochs"], random_state=0)
        search = _peer_grid(network, plan, scaled[:, :-1], scaled[:, -1], KFold(FOLDS), refit=True)
        return float(span[-1] * np.sqrt(np.mean((search.predict(unseen[:, :-1]) - unseen[:, -1]) ** 2)))

    def compare(tuning: Tuning, peer: float) -> tuple[bool, str]:
        return tuning.test.tuned.rmse <= peer, f"Test RMSE {tuning.test.tuned.rmse:.4g} against {peer:.4g}."

    job = f"The sewer paper's grid, {FOLDS} folds, {len(task.samples):,} rows"
    return Race(job, "`GridSearchCV` over `MLPRegressor`", 2, partial(_tuned, task, plan), theirs, compare=compare)


def _river_grid(task: Task, job: str, plan: Plan, peer: Any) -> Race:
    """The peer runs the whole grid on one of the folds."""
    theirs = partial(_peer_grid, peer, plan, *_standardised(task), _last_fold(task))
    return Race(job, "`GridSearchCV`", 3, partial(_tuned, task, plan), theirs, 1 / FOLDS)


def _peer_loop(task: Task, estimator: Any, every: int, folds: Any) -> tuple[Callable[[], Any], float]:
    """A loop over evenly spaced subsets, and the share of all that they are."""
    x, y = _standardised(task)
    subsets = [subset for size in SIZES for subset in itertools.combinations(range(x.shape[1]), size)]
    some = subsets[every // 2 :: every]

    def loop() -> Any:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            jobs = (delayed(cross_val_score)(estimator, x[:, each], y, scoring=RMSE, cv=folds) for each in some)
            return Parallel(thread_count())(jobs)

    return loop, len(some) / len(subsets)


def _warm_up(task: Task) -> None:
    """Starting the peer's processes and loading our kernels are not part of any job, and must not be scaled up."""
    for key, peer in (("sewer", MLPRegressor(max_iter=5)), ("river-rf", RandomForestRegressor(5))):
        plan = PAPER_PLANS[key]
        small = replace(plan, grid={name: values[:2] for name, values in plan.grid.items()})
        _tuned(task, small)
        _peer_grid(peer, small, *_standardised(task), KFold(2))
    _tuned(task, replace(PAPER_PLANS["river-bp"], grid={"alpha": (1e-3,)}))

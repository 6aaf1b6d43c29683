"""BoostForest and the recommended model, against LightGBM. Each is scored on the latest fifth of its record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.learning import size
from benchmarks.race import Race
from benchmarks.records import Task
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.threads import thread_count
from wqdesk.engine.learners.trees.boostforest import BOOSTFOREST
from wqdesk.engine.models.card import Scores, score
from wqdesk.engine.models.model import Model
from wqdesk.engine.training.train import plan_training, train

WEEKS = 52
QUANTILES = (0.025, 0.5, 0.975)


def races(small: Task, large: Task, simulated: Task) -> Iterator[Race]:
    """Yields the races, the first of each kind on about one of `small`'s results a week."""
    weekly = replace(small, samples=small.samples.take(np.linspace(0, len(small.samples) - 1, WEEKS).astype(int)))
    train(weekly.samples, weekly.recipe)  # Loading the kernels is not part of any race.
    for task in (weekly, small, large, simulated):
        x, y = task.arrays()
        yield Race(
            job=f"BoostForest, 40 trees, {size(x)}",
            peer="`LGBMRegressor`, 100 trees",
            target=3,
            ours=partial(BOOSTFOREST.fit, x, y),
            theirs=partial(_lightgbm, x, y),
            compare=partial(_compare_learners, x, y),
        )
    for task in (weekly, small, large):
        x, y = task.arrays()
        # As the wizard's first page does. The samples keep what it finds.
        plan_training(task.samples, task.recipe)
        race = Race(
            job=f"Recommended, scored and refitted, {size(x)}",
            peer="Three quantile `LGBMRegressor`s, twice",
            target=2,
            ours=partial(train, task.samples, task.recipe),
            theirs=partial(_quantile_models, x, y),
            compare=_compare_intervals,
        )
        yield race
        yield replace(
            race,
            job="The same, with the search for slips and leaks",
            ours=partial(_train_unchecked, task),
            compare=None,
        )


def _train_unchecked(task: Task) -> Model:
    """Trains on a new copy of the samples, which nothing has checked yet."""
    return train(task.samples.take(np.arange(len(task.samples))), task.recipe)


def _lightgbm(x: Floats, y: Floats, **settings: Any) -> Any:
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_jobs=thread_count(), verbose=-1, **settings).fit(x, y)


def _training_rows(y: Floats) -> int:
    return len(y) * 4 // 5


def _compare_learners(x: Floats, y: Floats, *_: object) -> tuple[bool, str]:
    cut = _training_rows(y)
    ours = score(y[cut:], BOOSTFOREST.fit(x[:cut], y[:cut]).predict(x[cut:]))
    theirs = score(y[cut:], _lightgbm(x[:cut], y[:cut]).predict(x[cut:]))
    return (
        ours.mae <= theirs.mae,
        f"MAE {ours.mae:.4g} against {theirs.mae:.4g}; RMSE {ours.rmse:.4g} against {theirs.rmse:.4g}.",
    )


def _quantile_models(x: Floats, y: Floats) -> Scores:
    """Fits on the earlier rows, scores the rest, and fits again on all, as training does."""
    cut = _training_rows(y)
    lower, median, upper = (
        _lightgbm(x[:cut], y[:cut], objective="quantile", alpha=alpha).predict(x[cut:]) for alpha in QUANTILES
    )
    for alpha in QUANTILES:
        _lightgbm(x, y, objective="quantile", alpha=alpha)
    return score(y[cut:], median, inside=(lower <= y[cut:]) & (y[cut:] <= upper))


def _compare_intervals(model: Model, theirs: Scores) -> tuple[bool, str]:
    ours = model.card.held_out.scores()
    errors = f"MAE {ours.mae:.4g} against {theirs.mae:.4g}"
    coverage = f"{ours.coverage:.0%} inside the interval against {theirs.coverage:.0%}"
    return ours.mae <= theirs.mae, f"{errors}; {coverage}; on {ours.count:,} and {theirs.count:,} samples."

"""Several recipes, tried on the same splits and scored on the same samples."""

import importlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress, Quiet, Stage, Unnamed
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import keep_blas_serial
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.predictors import Blend, Fitted, InOwnUnits, KernelExpansion, Network, Piecewise
from wqdesk.engine.models.trees_kernel import FEATURE, LEAF, SLOPES
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import Dataset, build_dataset, split, splits_by_date
from wqdesk.engine.training.holdout import Holdout, run_holdout
from wqdesk.engine.training.input_screening import screen_inputs
from wqdesk.engine.training.precompile import precompile
from wqdesk.engine.training.recipe import SEED, Recipe


@frozen
class Arm:
    """One of the recipes that an experiment compares."""

    key: str
    recipe: Recipe
    """Its inputs are some or all of the experiment's."""


@frozen(eq=False)
class ArmResult:
    """One arm on one split."""

    outcomes: Outcomes
    """Of every test sample, with NaN where there is no estimate."""
    parameters: float
    seconds: float
    reported: Outcomes | None = None
    """What training this recipe reports: all the held-out samples that it can estimate."""


@frozen
class ArmFailure:
    arm: Arm
    reason: Notice


@frozen(eq=False)
class Experiment:
    """What the arms share."""

    samples: Samples
    recipe: Recipe
    """With its inputs chosen, and under their full names."""
    dataset: Dataset
    training: Bools
    test: Bools
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, samples: Samples, recipe: Recipe, progress: Progress) -> "Experiment":
        """Screens the recipe's inputs, and splits the samples."""
        recipe.check()
        recipe, notices = screen_inputs(samples, recipe, Quiet(progress))
        dataset = build_dataset(samples, recipe)
        recipe = replace(recipe, inputs=tuple(variable.heading.name for variable in dataset.inputs))
        training, test = split(dataset, recipe)
        warnings = tuple(each for each in (*notices, *dataset.notices) if each.severity is not Severity.INFO)
        return cls(samples, recipe, dataset, training, test, warnings)

    @property
    def by_date(self) -> bool:
        """Returns whether the test samples are the latest ones."""
        return splits_by_date(self.dataset, self.recipe)

    def holdout(self, recipe: Recipe, progress: Progress) -> Holdout:
        """Fits a recipe on the training samples, and estimates the test samples."""
        dataset = self.dataset
        if recipe.seed != self.recipe.seed and not dataset.dated.any():
            # With no dates, the draw lies in the order of the samples.
            dataset = build_dataset(self.samples, replace(self.recipe, seed=recipe.seed))
        if recipe.uses_filter_bank and not self.recipe.uses_filter_bank and self.by_date:
            # It also learns from samples that have only COD, and so must be given them to be the same model.
            dataset = build_dataset(self.samples, recipe)
        else:
            dataset = dataset.with_inputs([self.recipe.inputs.index(name) for name in recipe.inputs])
        return run_holdout(self.samples, dataset, recipe, _Unwatched(progress, 0, 1))

    def run(
        self, arms: Sequence[Arm], repeats: int, progress: Progress
    ) -> Iterator[tuple[Arm, ArmResult | ArmFailure]]:
        """Yields each arm's result, a repeat at a time. A repeat has its own seed, and so its own draw."""
        progress.step(0, tr("Getting ready"))
        _load_libraries(Quiet(progress))
        failed = set[str]()
        count = repeats * len(arms)
        for turn in range(count):
            repeat, place = divmod(turn, len(arms))
            arm = arms[place]
            if arm.key in failed:
                continue
            stage = Stage(progress, turn / count, (turn + 1) / count)
            stage.step(0, tr("Training model {number} of {count}", number=turn + 1, count=count))
            seed = (self.recipe.seed + repeat) % (int(SEED.high) + 1)
            try:
                yield arm, self._timed(replace(arm.recipe, seed=seed), stage)
            except UserError as error:
                failed.add(arm.key)
                yield arm, ArmFailure(arm, error.notice)

    def _timed(self, recipe: Recipe, progress: Progress) -> ArmResult:
        start = time.perf_counter()
        holdout = self.holdout(recipe, progress)
        seconds = time.perf_counter() - start
        rows = self.dataset.rows[self.test] if self.by_date else holdout.test_rows
        outcomes = holdout.estimates.all_outcomes(rows)
        parameters = count_parameters(holdout.fit.model.predictor.fitted)
        return ArmResult(outcomes, parameters, seconds, holdout.outcomes)


class _Unwatched(Unnamed):
    """Spares a holdout its live plots."""

    @property
    def watched(self) -> bool:
        return False


def _load_libraries(progress: Progress) -> None:
    """Loads everything first, so that no arm's time includes an import or a compilation."""
    precompile(progress)
    for name in ("scipy.optimize", "sklearn.svm", "sklearn.ensemble"):
        progress.check()
        importlib.import_module(name)
    keep_blas_serial()


def estimated_by_all(results: Sequence[ArmResult]) -> Bools:
    """Returns the test samples of one split that every arm estimated. An arm with one input needs that input."""
    return np.asarray(np.all([~np.isnan(each.outcomes.estimate) for each in results], axis=0))


def count_parameters(fitted: Fitted) -> int:
    """Returns how many numbers were fitted: weights and biases, cuts, and the values or lines at a tree's nodes."""
    if isinstance(fitted, Network):
        return sum(layer.size for layer in fitted.layers)
    if isinstance(fitted, InOwnUnits):
        return count_parameters(fitted.inner)
    if isinstance(fitted, KernelExpansion):
        return len(fitted.weights) + 1
    if isinstance(fitted, Blend):
        return sum(map(count_parameters, fitted.members)) + len(fitted.members) - 1
    if isinstance(fitted, Piecewise):
        return sum(map(count_parameters, (fitted.router, fitted.low, fitted.high)))
    slopes = fitted.numbers.shape[1] - SLOPES
    cuts = int((fitted.links[:, FEATURE] != LEAF).sum())
    leaves = len(fitted.links) - cuts
    return cuts + (2 * cuts * (slopes + 1) if slopes else leaves)

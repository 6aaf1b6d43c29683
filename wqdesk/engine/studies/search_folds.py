"""How selection and tuning score a choice: in folds of the training period, and once at the end on the test period."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Quiet
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import in_parallel
from wqdesk.engine.learners.folds import Candidate, date_blocks
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.trees.forest import FOREST, QUICK_FOREST
from wqdesk.engine.models.applicability import ApplicabilityDomain
from wqdesk.engine.models.card import Outcomes, Scores, score
from wqdesk.engine.models.model import Model, ModelSchema
from wqdesk.engine.models.predictors import Fitted
from wqdesk.engine.models.transforms import forward_all
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.model_in_use import beside_model_in_use
from wqdesk.engine.training.dataset import Dataset, split
from wqdesk.engine.training.fitting import candidates_of, prepare
from wqdesk.engine.training.holdout import run_holdout
from wqdesk.engine.training.recipe import Recipe

FOLDS = 5
QUICK_FOLDS = 2
SHOW_EVERY_SECONDS = 0.3
LEAST_SHARED = 0.5
"""The model in use is shown only if it can estimate this share of the test samples."""
Subset = tuple[int, ...]
FAILED = Scores(count=0, r2=math.nan, rmse=math.inf, mae=math.inf, mape=math.nan, bias=math.nan, coverage=math.nan)
"""For a choice with which the learner learns nothing."""


@frozen(eq=False)
class Folds:
    """The training period alone, in date order."""

    recipe: Recipe
    schema: ModelSchema
    scaled: Floats
    """The inputs on the learner's scales, with their gaps."""
    results: Floats
    """In the target's own unit."""
    quick: bool = False
    """For a long record: two folds, and the learners' lighter settings."""

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe) -> "Folds":
        _refuse_a_rule(recipe)
        training, _ = split(dataset, recipe)
        schema = prepare(dataset.take(training), recipe)
        return cls(recipe, schema, forward_all(schema.input_scales, schema.history.inputs), schema.history.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def y(self) -> Floats:
        return self.schema.target_scale.forward(self.results)

    @property
    def input_count(self) -> int:
        return int(self.scaled.shape[1])

    def thinned(self, most: int) -> "Folds":
        """Returns the folds of at most this many samples, spread evenly over the period."""
        rows = stratified_subsample(len(self), most)
        return replace(self, scaled=self.scaled[rows], results=self.results[rows])

    def inputs(self, subset: Subset) -> Floats:
        """Returns these inputs with their gaps inferred from one another, so none is credited with what others know."""
        x = np.ascontiguousarray(self.scaled[:, subset])
        gaps = np.isnan(x)
        if not gaps.any():
            return x
        x[:, gaps.all(0)] = 0
        return ApplicabilityDomain.of(x, x).fill(x)

    def learners(self, recipe: Recipe) -> list[Candidate]:
        """Returns the learners that stand for a recipe in cross-validation."""
        _refuse_a_rule(recipe)
        candidates = candidates_of(recipe, self.schema)
        candidates = [replace(each, learner=QUICK_FOREST) if each.learner is FOREST else each for each in candidates]
        return [each.lighter() for each in candidates] if self.quick else candidates

    def fits(self, learner: Candidate, x: Floats, progress: Progress) -> Iterator[tuple[slice, Fitted]]:
        """Yields each block of consecutive samples, with a fit on the other blocks."""
        y = self.y
        run = Run(self.recipe.seed, Quiet(progress))
        for block in date_blocks(len(y), QUICK_FOLDS if self.quick else FOLDS):
            progress.check()
            yield block, learner.fit(np.delete(x, block, 0), np.delete(y, block), run)

    def scores(self, oof_predictions: Floats) -> Scores:
        scores = score(self.results, self.schema.in_units(oof_predictions))
        return scores if math.isfinite(scores.rmse) else FAILED

    def cross_validate(self, learners: Sequence[Candidate], x: Floats, progress: Progress) -> Scores:
        """Returns the scores of the learners' mean out-of-fold estimate."""
        oof_predictions = np.zeros(len(self))
        try:
            for learner in learners:
                for block, fitted in self.fits(learner, x, progress):
                    oof_predictions[block] += fitted.predict(x[block]) / len(learners)
        except UserError as error:
            if error.notice.code != "collapsed":
                raise
            return FAILED
        return self.scores(oof_predictions)


@frozen(eq=False)
class HeldOut:
    """Several recipes as they would be used, on the test samples that all of them can estimate."""

    outcomes: tuple[Outcomes | None, ...]
    """For each recipe. None where the learner learned nothing."""
    in_use: Outcomes | None = None
    """Of the model in use, on the same samples."""

    @property
    def scores(self) -> list[Scores]:
        return [FAILED if each is None else each.scores() for each in self.outcomes]


def hold_out(
    samples: Samples, choices: Sequence[tuple[Dataset, Recipe]], progress: Progress, in_use: Model | None = None
) -> HeldOut:
    """Trains each recipe on the training period of its dataset, and estimates the test period, which they share."""

    def test(choice: tuple[Dataset, Recipe]) -> Estimates | None:
        dataset, recipe = choice
        try:
            return run_holdout(samples, dataset, recipe, Quiet(progress)).estimates
        except UserError as error:
            if error.notice.code != "collapsed":
                raise
            return None

    tested = []
    for estimates in in_parallel(test, list(choices), progress):
        tested.append(estimates)
        progress.step(len(tested) / len(choices))
    learned = [each for each in tested if each is not None]
    if not learned:
        return HeldOut((None,) * len(tested))
    dataset, recipe = choices[0]
    rows = dataset.rows[split(dataset, recipe)[1]]
    rows = rows[np.isfinite([each.location[rows] for each in learned]).all(0)]
    present = None
    if in_use:
        shared = beside_model_in_use(in_use, learned[0], rows, progress)
        if len(shared.rows) >= max(LEAST_SHARED * len(rows), 1):
            rows = shared.rows
            present = shared.in_use
    return HeldOut(tuple(None if each is None else each.outcomes(rows) for each in tested), present)


def _refuse_a_rule(recipe: Recipe) -> None:
    """Raises UserError for a spreadsheet rule, which has no inputs or settings to search among."""
    if recipe.method.picks_own_input:
        text = tr("{method} always uses one fixed input. Pick another method.", method=recipe.method.title)
        raise UserError("bad_setting", text)

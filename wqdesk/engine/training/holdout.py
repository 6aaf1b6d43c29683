"""Fitting a recipe on the training samples alone, and scoring it on the rest as a technician would use it."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress, Quiet, Stage
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.card import CurvePoint, Outcomes
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.predict import estimate_for_scoring
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import Dataset, split, splits_by_date
from wqdesk.engine.training.fitting import Fit, candidates_of, fit, for_ratio, ignoring_left_out, prepare
from wqdesk.engine.training.learning_curve import LearningCurveRecorder
from wqdesk.engine.training.recipe import Recipe

# A model that learns result by result is scored on this many samples, if that many had so many results before them.
FEWEST_SCORED = 50
FEWEST_KNOWN = 3


@frozen(eq=False)
class Holdout:
    dataset: Dataset
    training: Bools
    test: Bools
    scored: Bools
    """The test samples, and on a short record the training samples before them, replayed day by day."""
    fit: Fit
    estimates: Estimates
    curve_steps: str
    curve: tuple[CurvePoint, ...]

    @property
    def test_rows(self) -> Ints:
        return self.dataset.rows[self.test]

    @property
    def outcomes(self) -> Outcomes:
        """The scored samples' estimates beside their results."""
        return self.estimates.outcomes(self.dataset.rows[self.scored])


@frozen(eq=False)
class SplitPlan:
    """The samples that a recipe would be trained and scored on."""

    dataset: Dataset
    training: Bools
    scored: Bools
    by_date: bool


def plan_split(dataset: Dataset, recipe: Recipe) -> SplitPlan:
    """Returns how the recipe would use the samples, without fitting it. Raises UserError if they are too few."""
    training, scored = split(dataset, recipe)
    if recipe.method.picks_own_input:
        dataset = for_ratio(dataset, training)
    if scored.sum() < FEWEST_SCORED:
        scored = _scored(prepare(dataset.take(training), recipe), training, scored, recipe)
    return SplitPlan(dataset, training, scored, splits_by_date(dataset, recipe))


def _scored(schema: ModelSchema, training: Bools, test: Bools, recipe: Recipe) -> Bools:
    """Returns the test samples, and for a method that learns result by result, enough of those before them."""
    scored = test.copy()
    if recipe.uses_filter_bank or recipe.method.picks_own_input:
        replayable = np.flatnonzero(training)[schema.timeline.known_count >= FEWEST_KNOWN]
        scored[replayable[::-1][: max(FEWEST_SCORED - test.sum(), 0)]] = True
    return scored


def run_holdout(samples: Samples, dataset: Dataset, recipe: Recipe, progress: Progress) -> Holdout:
    """Returns the recipe's model of the training samples, and its estimates of the samples that it is scored on."""
    training, test = split(dataset, recipe)
    if recipe.method.picks_own_input:
        dataset = for_ratio(dataset, training)
    schema = prepare(dataset.take(training), recipe)
    steps = candidates_of(recipe, schema)[0].learner.steps
    recorder = LearningCurveRecorder(schema, dataset.take(test), samples, steps, progress) if progress.watched else None
    first = fit(schema, recipe, Stage(progress, 0, 0.9), recorder)
    scored = _scored(schema, training, test, recipe)
    progress.step(0.9, tr("Testing it on held-out samples"))
    model = ignoring_left_out(first.model, dataset, recipe)
    estimates = estimate_for_scoring(model, samples, dataset.rows[scored], Quiet(progress))
    return Holdout(
        dataset,
        training=training,
        test=test,
        scored=scored,
        fit=first,
        estimates=estimates,
        curve_steps=steps,
        curve=recorder.curve if recorder else (),
    )

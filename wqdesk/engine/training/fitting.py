"""Fitting a recipe's learners, blending them, and calibrating the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.calibration.conformal import FOLDS, calibrate
from wqdesk.engine.calibration.kalman_priors import kalman_correction_for
from wqdesk.engine.core.arrays import Bools, Floats, quantile
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.folds import Candidate, out_of_fold
from wqdesk.engine.learners.learner import Run, Watcher
from wqdesk.engine.models.applicability import NO_ANCHOR
from wqdesk.engine.models.kalman import NoCorrection
from wqdesk.engine.models.model import Model, ModelSchema, ResidualCorrection
from wqdesk.engine.models.predictors import Blend, Fitted
from wqdesk.engine.models.recent_results import RECENT_COUNT, RecentMedian
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.training.dataset import Dataset
from wqdesk.engine.training.high_results import NO_CORRECTION, corrected
from wqdesk.engine.training.input_roles import anchor_of
from wqdesk.engine.training.methods import additive_line
from wqdesk.engine.training.preprocessing import Scales, build_schema, scales_for
from wqdesk.engine.training.priors import filter_bank_for, line_in_inputs
from wqdesk.engine.training.recipe import Recipe

# The learners' share of the recommended model rises from nothing at this many results towards the most.
LEARNERS_FROM = 60
MOST_LEARNER_SHARE = 0.6
# Blend weights are drawn towards equal as if by this many samples on which all did equally well.
BLEND_PRIOR_SAMPLES = 20
BLEND_ROUNDS = 12
SMALLEST_WEIGHT = 0.05
LEVEL_POWER = 0.5
VALIDATION_SHARE_OF_70_15_15 = 15 / 85


@frozen(eq=False)
class Fit:
    """A model of the training samples, and what it takes to fit it again on all of them."""

    model: Model
    candidates: tuple[Candidate, ...]
    """Empty where the record is too short for the recommended model to use any."""
    weights: Floats
    learners: Fitted | None
    oof_predictions: Floats
    """Of the blended learners alone."""


def prepare(training: Dataset, recipe: Recipe) -> ModelSchema:
    """Returns the scales, ranges and history of a model of these samples."""
    delay = usual_delay(training.target.heading, recipe) if recipe.delay is None else float(recipe.delay)
    return build_schema(training, scales_for(training, recipe), delay, recipe.uses_filter_bank)


def usual_delay(target: Heading, recipe: Recipe) -> float:
    """Returns the days until a result may inform others: the test's own wait, and at least one."""
    return float(max(recipe.ready_days.get(target.name, target.ready_days), 1))


def candidates_of(recipe: Recipe, schema: ModelSchema) -> list[Candidate]:
    """Returns the recipe's learners with their settings."""
    settings = dict(recipe.settings)
    if recipe.method.picks_own_input:
        settings["proportional"] = recipe.method.of_ratios and schema.target_scale.logarithmic
    if recipe.split == "70/15/15" and any(each.name == "validation_share" for each in recipe.method.settings):
        settings["validation_share"] = VALIDATION_SHARE_OF_70_15_15
    return corrected(recipe.method.candidates(settings), recipe.correction, recipe.high_from, schema)


def learner_share(recipe: Recipe, result_count: int) -> float:
    """Returns the learners' weight beside the filter bank's line. It grows smoothly with the record."""
    if not recipe.uses_filter_bank or recipe.correction != NO_CORRECTION:
        return 1.0
    return MOST_LEARNER_SHARE * max(0.0, 1 - LEARNERS_FROM / result_count)


def fit(schema: ModelSchema, recipe: Recipe, progress: Progress, watch: Watcher | None = None) -> Fit:
    """Returns a calibrated model of the schema's history."""
    timeline = schema.timeline
    progress.step(0, tr("Training"))
    if not learner_share(recipe, len(timeline)):
        no_predictions = np.zeros(len(timeline))
        return Fit(_calibrated(schema, recipe, None, no_predictions), (), np.empty(0), None, no_predictions)

    candidates = candidates_of(recipe, schema)
    if recipe.method.has_priors and schema.target_scale.logarithmic:
        candidates.append(Candidate(additive_line(schema), {}))
    members = _fit_each(candidates, timeline, recipe.seed, Stage(progress, 0, 0.4), watch)
    progress.step(0.4, tr("Calibrating the interval"))
    lighter = [candidate.lighter() for candidate in candidates]
    each_oof = out_of_fold(lighter, timeline.x, timeline.y, FOLDS, Run(recipe.seed, Stage(progress, 0.4, 0.95)))
    weights = _blend_weights(schema, each_oof)
    oof_predictions = weights @ each_oof
    kept = np.flatnonzero(weights)
    learners = _blended([members[index] for index in kept], weights[kept])
    model = _calibrated(schema, recipe, learners, oof_predictions)
    return Fit(model, tuple(candidates[index] for index in kept), weights[kept], learners, oof_predictions)


def refit(first: Fit, everything: Dataset, was_training: Bools, recipe: Recipe, progress: Progress) -> Fit:
    """Returns the model fitted again on all samples.

    The first fit never saw the test samples, so its estimates of them serve as their out-of-fold ones.
    """
    if first.learners is None:
        return fit(prepare(everything, recipe), recipe, progress)
    before = first.model.schema
    scales: Scales = before.target_scale, before.input_scales
    schema = build_schema(everything, scales, before.delay, recipe.uses_filter_bank)
    oof_predictions = np.empty(len(everything))
    oof_predictions[was_training] = first.oof_predictions
    oof_predictions[~was_training] = first.learners.predict(schema.timeline.x[~was_training])
    learners = _blended(_fit_each(first.candidates, schema.timeline, recipe.seed, progress, None), first.weights)
    model = _calibrated(schema, recipe, learners, oof_predictions)
    return Fit(model, first.candidates, first.weights, learners, oof_predictions)


def ignoring_left_out(model: Model, dataset: Dataset, recipe: Recipe) -> Model:
    """Returns the model with a note of the dataset's results that it must not learn from when a sheet holds them."""
    left_out = np.isin(dataset.rows, recipe.left_out) & dataset.dated
    if not left_out.any():
        return model
    pairs = tuple(zip(dataset.days[left_out].tolist(), dataset.y[left_out].tolist(), strict=True))
    return replace(model, schema=replace(model.schema, history=replace(model.schema.history, left_out=pairs)))


def _fit_each(
    candidates: Sequence[Candidate], timeline: Timeline, seed: int, progress: Progress, watch: Watcher | None
) -> list[Fitted]:
    share = 1 / len(candidates)
    members = []
    for index, candidate in enumerate(candidates):
        run = Run(seed, Stage(progress, index * share, (index + 1) * share), None if index else watch)
        members.append(candidate.fit(timeline.x, timeline.y, run))
    return members


def _blended(members: list[Fitted], weights: Floats) -> Fitted:
    return members[0] if len(members) == 1 else Blend(tuple(members), weights)


def _calibrated(schema: ModelSchema, recipe: Recipe, learners: Fitted | None, oof_predictions: Floats) -> Model:
    timeline = schema.timeline
    if learners is not None and not recipe.uses_filter_bank:
        correction = _correction(schema, recipe, oof_predictions)
        return Model(schema, calibrate(timeline, learners, oof_predictions, correction), recipe.confidence)
    share = learner_share(recipe, len(timeline))
    bank = filter_bank_for(schema, share)
    fitted: Fitted = line_in_inputs(bank)
    base = (1 - share) * fitted.predict(timeline.x) + share * oof_predictions
    if learners is not None:
        fitted = Blend((fitted, learners), np.array([1 - share, share]))
    return Model(schema, calibrate(timeline, fitted, base, bank), recipe.confidence)


def _correction(schema: ModelSchema, recipe: Recipe, oof_predictions: Floats) -> ResidualCorrection:
    history = schema.history
    dated = bool(history.dated.any())
    if recipe.method.picks_own_input:
        return RecentMedian(RECENT_COUNT, recipe.method.of_ratios and schema.target_scale.logarithmic)
    if recipe.use_history and (dated or len(history.site_names) > 1):
        return kalman_correction_for(schema.timeline, oof_predictions)
    return NoCorrection()


def _blend_weights(schema: ModelSchema, oof_predictions: Floats) -> Floats:
    """The mix with the least absolute error, by iteratively reweighted least squares."""
    count = len(oof_predictions)
    if count == 1:
        return np.ones(1)
    y = schema.timeline.y
    errors = y - oof_predictions
    cost = np.ones(len(y))
    if schema.target_scale.logarithmic:
        # A miss in logs costs more at a high level. Counting it in full would leave a few samples to decide.
        level = np.exp(LEVEL_POWER * (oof_predictions.mean(0) - y.mean()).clip(-50, 50))
        cost = np.minimum(level, quantile(level, 0.99))
    weights = equal = np.full(count, 1 / count)
    for _ in range(BLEND_ROUNDS):
        misses = abs(weights @ errors)
        products = (errors * cost / np.maximum(misses, 0.2 * misses.mean() + 1e-300)) @ errors.T
        pull = (np.trace(products) / count + 1e-300) * BLEND_PRIOR_SAMPLES / len(y)
        weights = np.maximum(np.linalg.solve(products + pull * np.eye(count), equal), 0)
        weights = weights / weights.sum()
    weights = np.where(weights < SMALLEST_WEIGHT, 0, weights)
    return np.asarray(weights / weights.sum())


def ratio_input(inputs: Sequence[Variable], x: Floats, y: Floats) -> int:
    """Returns the input that a lab would take a ratio to: COD or its like, or else the one closest to the target."""

    def closeness(index: int) -> float:
        known = ~np.isnan(x[:, index])
        agreement = -1.0
        if len(set(x[known, index])) > 1 and np.ptp(y[known]):
            ranks = np.argsort(np.argsort([x[known, index], y[known]], kind="stable"))
            agreement = float(np.atleast_2d(np.corrcoef(ranks))[0, 1])
        return agreement + inputs[index].heading.facts.organic

    return max(range(len(inputs)), key=closeness)


def for_ratio(dataset: Dataset, training: Bools) -> Dataset:
    """Returns the dataset with only the input of the spreadsheet's ratio."""
    chosen = anchor_of(dataset.target.heading, [each.heading for each in dataset.inputs])
    if chosen == NO_ANCHOR:
        chosen = ratio_input(dataset.inputs, dataset.x[training], dataset.y[training])
    return dataset.with_inputs([chosen])

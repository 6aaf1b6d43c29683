"""Four ways to adapt a model to a few local samples, scored by leave-one-out.

Each is a ridge regression of what a base model leaves unexplained. So the estimate of any sample, by a fit without
it and without any one other, follows exactly from a single fit's hat matrix, as in Allen's (1974) PRESS.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.learners.learner import standard_scale
from wqdesk.engine.models.applicability import ApplicabilityDomain
from wqdesk.engine.models.model import Model, ModelSchema, TrainingData
from wqdesk.engine.models.predictors import Blend, Fitted, Network, line
from wqdesk.engine.models.transforms import Scale, forward_all
from wqdesk.engine.prediction.fallback import Fallbacks
from wqdesk.engine.training.dataset import Dataset
from wqdesk.engine.training.fitting import ratio_input
from wqdesk.engine.training.preprocessing import build_schema, log_scale

UNCHANGED = "unchanged"
CORRECTED = "corrected"
FINE_TUNED = "fine-tuned"
LOCAL_RATIO = "local-ratio"
SLOPE_PENALTY = 3.0
"""A slope changes as if this many samples, spread as widely as the model's own, had shown that it should not."""
NO_PENALTY = 1e-9
SPREAD_SAMPLES = 2000
"""The spread of the model's own samples is taken from at most this many."""
RATIO_REACH = 1000
"""A ratio holds this many times below the few values that it was taken from."""


@frozen(eq=False)
class AdaptationMethod:
    key: str
    schema: ModelSchema
    """Its history is the local samples."""
    base: Floats
    design: Floats
    penalties: Floats
    build: Callable[[Floats], Fitted]
    """Gives the adapted model, from the coefficients of the design."""

    @cached_property
    def _solver(self) -> Floats:
        return np.asarray(np.linalg.solve(self.design.T @ self.design + np.diag(self.penalties), self.design.T))

    def fit(self) -> Fitted:
        return self.build(self._solver @ (self.schema.timeline.y - self.base))

    @cached_property
    def left_out(self) -> Floats:
        """Returns a matrix whose line i has each sample's centre from a fit that saw neither it nor sample i."""
        y = self.schema.timeline.y
        hat = self.design @ self._solver
        free = np.maximum(1 - np.diag(hat), NO_PENALTY)
        residuals = y - self.base - hat @ (y - self.base)
        pull = hat / free[:, None]
        errors = (residuals + pull * residuals[:, None]) / np.maximum(free - pull * hat, NO_PENALTY)
        np.fill_diagonal(errors, residuals / free)
        return y - errors


def adaptations(model: Model, local: Dataset, kept: Bools) -> list[AdaptationMethod]:
    """Returns the methods for `local`, which has the model's `kept` inputs. Without all, its fallback is adapted."""
    fitted = (model.predictor if kept.all() else Fallbacks(model).with_only(kept)).fitted
    schema = _local_schema(model.schema, local, kept)
    base = fitted.predict(schema.timeline.x)
    home = model.schema.timeline.with_inputs(kept).x
    unchanged = AdaptationMethod(
        UNCHANGED, schema, base, design=np.empty((len(base), 0)), penalties=np.empty(0), build=lambda _: fitted
    )
    methods = [
        unchanged,
        _corrected(schema, fitted, base),
        _fine_tuned(schema, fitted, base, home[stratified_subsample(len(home), SPREAD_SAMPLES)]),
    ]
    if ratio := _local_ratio(model.schema.history, local, kept):
        methods.append(ratio)
    return methods


def _local_schema(old: ModelSchema, local: Dataset, kept: Bools) -> ModelSchema:
    def reaching(scale: Scale, values: Floats) -> Scale:
        """A log scale's floor must not cut off a site whose values are lower than any before."""
        lifted = values[values + scale.offset > 0] + scale.offset
        return replace(scale, floor=min(scale.floor, float(lifted.min(initial=np.inf)) / 2))

    scales = [scale for scale, keep in zip(old.input_scales, kept, strict=True) if keep]
    input_scales = tuple(map(reaching, scales, local.x.T))
    both = np.concatenate([old.history.inputs[:, kept], local.x])
    return replace(
        old,
        inputs=local.inputs,
        target_scale=reaching(old.target_scale, local.y),
        input_scales=input_scales,
        history=local.history(local.y),
        domain=ApplicabilityDomain.of(both, forward_all(input_scales, both)),
    )


def _one_coefficient(
    key: str, schema: ModelSchema, base: Floats, column: Floats, build: Callable[[Floats], Fitted]
) -> AdaptationMethod:
    return AdaptationMethod(key, schema, base, design=column[:, None], penalties=np.full(1, NO_PENALTY), build=build)


def _corrected(schema: ModelSchema, fitted: Fitted, base: Floats) -> AdaptationMethod:
    """Returns the method that puts one factor on every estimate, or one shift where there can be no factor."""

    def multiplied(coefficients: Floats) -> Fitted:
        return Blend((fitted,), 1 + coefficients / base.mean())

    def shifted(coefficients: Floats) -> Fitted:
        return Blend((fitted, line(np.zeros(len(schema.inputs)), coefficients[0])), np.ones(2))

    if not schema.target_scale.logarithmic and base.min() > 0:
        return _one_coefficient(CORRECTED, schema, base, base / base.mean(), multiplied)
    return _one_coefficient(CORRECTED, schema, base, np.ones(len(base)), shifted)


def _fine_tuned(schema: ModelSchema, fitted: Fitted, base: Floats, home: Floats) -> AdaptationMethod:
    """Returns the method that refits a network's output layer, held near what it was, or else adds a line."""
    hidden = fitted.layers[:-1] if isinstance(fitted, Network) else ()
    relu = isinstance(fitted, Network) and fitted.relu

    def features(x: Floats) -> Floats:
        width = hidden[-1].shape[1] if hidden else x.shape[1]
        readers = (Network((*hidden, unit[:, None]), relu) for unit in np.eye(width, width + 1))
        return np.column_stack([fitted.predict(x), *(reader.predict(x) for reader in readers)])

    local = features(schema.timeline.x)
    centre = local.mean(0)
    _, scale = standard_scale(features(home))
    if hidden:  # A unit that hardly moved in training must not count as much as the others.
        scale[1:] = np.maximum(scale[1:], scale[1:].mean())

    def tuned(coefficients: Floats) -> Fitted:
        slopes = coefficients[1:] / scale
        intercept = coefficients[0] - slopes @ centre
        change = Network((*hidden, np.append(slopes[1:], intercept)[:, None]), relu)
        return Blend((fitted, change), np.array([1 + slopes[0], 1.0]))

    return AdaptationMethod(
        FINE_TUNED,
        schema,
        base,
        design=np.column_stack([np.ones(len(local)), (local - centre) / scale]),
        penalties=np.append(NO_PENALTY, np.full(len(scale), SLOPE_PENALTY)),
        build=tuned,
    )


def _local_ratio(home: TrainingData, local: Dataset, kept: Bools) -> AdaptationMethod | None:
    """Returns the method that takes the geometric mean of the local ratios, or None with values below zero."""
    # Chosen on the model's own samples, so that no local result has a say.
    chosen = ratio_input(local.inputs, home.inputs[:, kept], home.results)
    alone = replace(local.with_inputs([chosen]), at_least=np.zeros(len(local), bool))
    target_scale = log_scale(alone.y)
    input_scale = log_scale(alone.x[:, 0])
    if not (target_scale.logarithmic and input_scale.logarithmic):
        return None
    target_scale = replace(target_scale, floor=target_scale.floor / RATIO_REACH)
    input_scale = replace(input_scale, floor=input_scale.floor / RATIO_REACH)
    schema = build_schema(alone, (target_scale, (input_scale,)), 0.0)

    def ratio(coefficients: Floats) -> Fitted:
        return line(np.ones(1), coefficients[0])

    return _one_coefficient(LOCAL_RATIO, schema, schema.timeline.x[:, 0], np.ones(len(local)), ratio)

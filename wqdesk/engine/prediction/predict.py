"""Estimating a table of samples. A sheet, a typed sample and the command line all come through `estimate`."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.models.applicability import gap_patterns, has_enough_inputs
from wqdesk.engine.models.model import CalibratedPredictor, Model
from wqdesk.engine.models.predictors import BLOCK_ROWS
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.history_join import Merged
from wqdesk.engine.prediction.model_inputs import ModelInputs, model_inputs
from wqdesk.engine.prediction.sample_checks import check_samples
from wqdesk.engine.samples.samples import Samples

# Each set of missing inputs costs a few passes over the samples. This bounds the sets times the samples.
FALLBACK_BUDGET = 3_000_000
FEWEST_FALLBACKS = 24


class _Group(NamedTuple):
    """Samples that lack the same inputs."""

    missing: Bools
    rows: Ints


class _Followed(NamedTuple):
    """A predictor's output for each place in the timeline."""

    predictor: CalibratedPredictor
    location: Floats
    scale: Floats
    correction: Floats


def estimate(
    model: Model,
    samples: Samples,
    progress: Progress = SILENT,
    *,
    without: Collection[str] = (),
    only: Ints | None = None,
) -> Estimates:
    """Returns the model's estimates, with every check of the samples done.

    `without` names inputs to do without. With `only`, other samples lend their results but get no estimate.
    """
    progress.step(0, tr("Estimating"))
    inputs = model_inputs(model, samples, without)
    wanted = np.ones(len(samples), bool) if only is None else np.isin(np.arange(len(samples)), only)
    unchecked, errors = _unchecked(model, samples, inputs, wanted, progress)
    estimates = check_samples(unchecked, inputs, wanted, errors)
    progress.step(1)
    return estimates


def estimate_for_scoring(model: Model, samples: Samples, rows: Ints, progress: Progress = SILENT) -> Estimates:
    """Returns the estimates of some rows of the sheet that the model is being trained on, with no checks or notes."""
    inputs = model_inputs(model, samples, (), is_training_sheet=True)
    return _unchecked(model, samples, inputs, np.isin(np.arange(len(samples)), rows), progress)[0]


def _unchecked(
    model: Model, samples: Samples, inputs: ModelInputs, wanted: Bools, progress: Progress
) -> tuple[Estimates, Floats]:
    """Returns the estimates before any check, and for each place in the timeline its result less its estimate."""
    merged = inputs.merged
    groups = _groups(model, inputs, wanted)
    fallbacks = None
    if len(groups) > 1:
        # It needs the learners, which the recommended model never does, and which are slow to import.
        from wqdesk.engine.prediction.fallback import Fallbacks

        fallbacks = Fallbacks(model)

    def follow(group: _Group) -> _Followed:
        predictor, seen = model.predictor, merged
        if fallbacks and group.missing.any():
            predictor = fallbacks.with_only(~group.missing)
            seen = replace(merged, timeline=fallbacks.within_reach(merged.timeline))
        return _follow(predictor, ~group.missing, seen, merged.places[group.rows], progress)

    followed = [follow(groups[0]), *in_parallel(follow, groups[1:], progress)]
    location = np.full(len(samples), np.nan)
    scale = np.full(len(samples), np.nan)
    correction = np.full(len(samples), np.nan)
    predictor_of = np.full(len(samples), -1)
    for index, (group, own) in enumerate(zip(groups, followed, strict=True)):
        places = merged.places[group.rows]
        location[group.rows] = own.location[places]
        scale[group.rows] = own.scale[places]
        correction[group.rows] = own.correction[places]
        predictor_of[group.rows] = index
    unchecked = Estimates(
        model=model,
        samples=samples,
        inputs=tuple(each.column for each in inputs.screenings),
        missing_inputs=np.isnan(inputs.numbers),
        results=inputs.target,
        location=location,
        scale=scale,
        correction=correction,
        intervals=tuple(each.predictor.intervals for each in followed),
        predictor_of=predictor_of,
        trained_on=merged.trained_on,
        margins_below=np.zeros(len(samples)),
        margins_above=np.zeros(len(samples)),
        unusual=np.zeros(len(samples), bool),
        far_off=np.zeros(len(samples), bool),
        notes=np.full(len(samples), "", object),
    )
    return unchecked, merged.timeline.y - followed[0].location


def _groups(model: Model, inputs: ModelInputs, wanted: Bools) -> list[_Group]:
    """Groups the samples by the inputs that they lack, the model's own first. One that lacks too many is in none."""
    gaps = np.isnan(inputs.numbers)
    wanted = wanted & has_enough_inputs(gaps, model.predictor.anchor)
    none_missing = np.zeros(gaps.shape[1], bool)
    if model.predictor.bank:
        return [_Group(none_missing, np.flatnonzero(wanted))]
    groups = [_Group(none_missing, np.flatnonzero(~gaps.any(1) & wanted))]
    patterns = [_Group(missing, rows) for missing, rows in gap_patterns(gaps & wanted[:, None])]
    patterns.sort(key=lambda group: (-np.isnan(inputs.results[group.rows]).sum(), -len(group.rows)))
    room = max(FEWEST_FALLBACKS, FALLBACK_BUDGET // len(inputs.merged.timeline))
    return groups + patterns[:room]


def _follow(predictor: CalibratedPredictor, kept: Bools, merged: Merged, places: Ints, progress: Progress) -> _Followed:
    timeline = merged.timeline.with_inputs(kept)
    # A sample that the model was trained on gets its cross-validated estimate, which never saw its result.
    base = predictor.oof_predictions[merged.past]
    new = np.flatnonzero(merged.past < 0)
    parts = [new[rows] for rows in blocks(len(new), BLOCK_ROWS)]
    outputs = in_parallel(lambda rows: predictor.fitted.predict(timeline.x[rows]), parts, progress)
    base[new] = np.concatenate([np.empty(0), *outputs])
    timeline = replace(timeline, y=np.where(merged.at_least, np.maximum(timeline.y, base), timeline.y))
    wanted = np.zeros(len(timeline), bool)
    wanted[places] = True
    location, scale, correction = predictor.follow(timeline, base, wanted)
    return _Followed(predictor, location=location, scale=scale, correction=correction)

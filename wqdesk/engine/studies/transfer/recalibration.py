"""From a model and a few samples of another site to a provisional model of that site."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wqdesk.engine.calibration.conformal import calibrate
from wqdesk.engine.core.arrays import Bools, Floats, Ints, days_of
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import trn
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.conformal import errors_needed
from wqdesk.engine.models.kalman import NoCorrection
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.studies.transfer.adaptation import UNCHANGED, AdaptationMethod, adaptations
from wqdesk.engine.studies.transfer.provisional_card import provisional_card
from wqdesk.engine.training.dataset import UNDATED_STEP, Dataset
from wqdesk.engine.training.input_screening import LEAST_FILLED

FEWEST_LOCAL = 10
USUAL_LOCAL = 50
MOST_LOCAL = 200
LOWER_CONFIDENCES = (0.99, 0.95, 0.9)
DRIFT_ALLOWANCE = 3.0
"""A short run of samples shows less of a site's drift than will come, so intervals widen by this ÷ their count."""


@frozen(eq=False)
class Recalibration:
    methods: tuple[AdaptationMethod, ...]
    outcomes: dict[str, Outcomes]
    """For each method's key, its leave-one-out estimates of the local samples."""
    winner: str
    model: Model


class _Intervals(NamedTuple):
    estimate: Floats
    lower: Floats
    upper: Floats


def recalibrate(estimates: Estimates, rows: Ints, most: int = USUAL_LOCAL) -> Recalibration:
    """Adapts the model to the latest `most` of `rows`, which it has estimated and was not trained on."""
    old = estimates.model
    local, kept = _local_samples(estimates, rows, most)
    methods = adaptations(old, local, kept)
    # A sample's own error has no part in its interval, so one fewer than the samples must support the confidence.
    confidences = (each for each in (old.confidence, *LOWER_CONFIDENCES) if each <= old.confidence)
    confidence = next(each for each in confidences if errors_needed(each) < len(local))
    measured = estimates.outcomes(local.rows)
    intervals = [_leave_one_out(method, confidence) for method in methods]
    outcomes = {method.key: _with_intervals(measured, each) for method, each in zip(methods, intervals, strict=True)}

    errors = np.array([abs(method.schema.in_units(method.left_out) - local.y) for method in methods])
    own_errors = np.diagonal(errors, axis1=1, axis2=2)
    winner = methods[int(own_errors.sum(1).argmin())]
    # The winner's own score flatters it. So the card has, for each sample, the method that won without that sample.
    winner_without = (errors.sum(2) - own_errors).argmin(0)
    nested = _with_intervals(
        measured,
        _Intervals(
            estimate=np.choose(winner_without, [each.estimate for each in intervals]),
            lower=np.choose(winner_without, [each.lower for each in intervals]),
            upper=np.choose(winner_without, [each.upper for each in intervals]),
        ),
    )
    model = _provisional_model(winner, nested, old.schema.delay, confidence)
    card = provisional_card(model, estimates, local, winner.key, nested, outcomes[UNCHANGED])
    return Recalibration(tuple(methods), outcomes, winner.key, replace(model, card=card))


def _provisional_model(winner: AdaptationMethod, held_out: Outcomes, delay: float, confidence: float) -> Model:
    schema = replace(winner.schema, delay=delay)
    oof_predictions = schema.target_scale.forward(held_out.estimate)
    predictor = calibrate(schema.timeline, winner.fit(), oof_predictions, NoCorrection())
    widened = replace(predictor.intervals, errors=predictor.intervals.errors * _widening(len(held_out)))
    return Model(schema, replace(predictor, intervals=widened), confidence)


def _widening(count: int) -> float:
    return 1 + DRIFT_ALLOWANCE / count


def _local_samples(estimates: Estimates, rows: Ints, most: int) -> tuple[Dataset, Bools]:
    """Returns the latest `most` of `rows` as a dataset, and which of the model's inputs they have often enough."""
    schema = estimates.model.schema
    if len(rows) < FEWEST_LOCAL:
        text = trn(
            "Recalibrating needs {fewest} local samples with a result for {target}, and there is {count}. "
            "Add more results.",
            "Recalibrating needs {fewest} local samples with a result for {target}, and there are {count}. "
            "Add more results.",
            len(rows),
            fewest=FEWEST_LOCAL,
            target=schema.target.heading.label,
        )
        raise UserError("too_few", text)
    days = np.nan_to_num(days_of(estimates.samples.dates), nan=-np.inf)
    rows = rows[np.argsort(days[rows], kind="stable")][-int(np.clip(most, FEWEST_LOCAL, MOST_LOCAL)) :]
    x = schema.numbers(estimates.inputs)[rows]
    filled = (~np.isnan(x)).mean(0)
    kept = filled >= min(LEAST_FILLED, filled.max())
    dated = np.isfinite(days[rows])
    undated_start = days[rows][dated][0] - 365 if dated.any() else 0.0
    assert estimates.measured
    local = Dataset(
        target=schema.target,
        inputs=tuple(each for each, keep in zip(schema.inputs, kept, strict=True) if keep),
        rows=rows,
        days=np.where(dated, days[rows], undated_start + UNDATED_STEP * np.arange(len(rows))),
        dated=dated,
        sites=estimates.samples.sites[rows],
        x=x[:, kept],
        y=estimates.usable[rows],
        at_least=estimates.measured.qualifiers[rows] == ABOVE,
        notices=(),
    )
    return local, kept


def _leave_one_out(method: AdaptationMethod, confidence: float) -> _Intervals:
    """Returns each sample's leave-one-out estimate, with a conformal interval from the other samples' errors."""
    centres = np.diag(method.left_out)
    errors = abs(method.schema.timeline.y - method.left_out)
    np.fill_diagonal(errors, 0)
    allowed_outside = math.floor(len(centres) * (1 - confidence) + 1e-9)
    reach = np.sort(errors)[:, -allowed_outside] * _widening(len(centres))
    in_units = method.schema.in_units
    return _Intervals(estimate=in_units(centres), lower=in_units(centres - reach), upper=in_units(centres + reach))


def _with_intervals(measured: Outcomes, intervals: _Intervals) -> Outcomes:
    return replace(measured, estimate=intervals.estimate, lower=intervals.lower, upper=intervals.upper)

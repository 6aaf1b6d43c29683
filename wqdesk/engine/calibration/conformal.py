"""Normalised split-conformal intervals (Lei et al., JASA 113, 2018), from a day-by-day replay of the history."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.learners.learner import standard_scale
from wqdesk.engine.models.conformal import LARGEST_INNOVATION, Adaptation, ConformalIntervals, scale_terms
from wqdesk.engine.models.kalman import NoCorrection
from wqdesk.engine.models.model import CalibratedPredictor, ResidualCorrection
from wqdesk.engine.models.predictors import Fitted
from wqdesk.engine.models.timeline import Timeline

FOLDS = 4
TAILS_PART_AT = 1500
# The weight, in samples, of the belief that an error's scale does not depend on each of these.
DISTANCE_PENALTY = 100.0
LEVEL_PENALTY = 200.0
INPUT_PENALTY = 1000.0
SCALE_ROUNDS = 8
FEWEST_REPLAYED = 5
# A filter bank's errors are drawn towards a Student t with 4 degrees of freedom, as if by this many more.
STUDENT_PRIOR_COUNT = 60
# The fewest quantiles that it keeps, which is enough for 99.9%.
FEWEST_QUANTILES = 1999
# Few errors tell their own size badly, so the interval is widened by this over their count.
FEW_ERRORS_ALLOWANCE = 0.3
# Its own SD already allows for the inputs.
BANK_SD_POWER = 1.0
BANK_INPUT_PENALTY = 4000.0


def calibrate(
    timeline: Timeline, fitted: Fitted, oof_predictions: Floats, correction: ResidualCorrection
) -> CalibratedPredictor:
    """Returns the predictor whose intervals hold the errors that it would have made on the history."""
    corrections, sd_ratio = correction.correct(timeline, oof_predictions, np.ones(len(timeline), bool))
    location = oof_predictions + corrections
    errors = timeline.y - location
    centre, scale = standard_scale(np.column_stack([location, timeline.x]))
    intervals = ConformalIntervals(centre, scale, np.empty(0), _adaptations(timeline, correction), errors)
    predictor = CalibratedPredictor(fitted, oof_predictions, correction, intervals)
    counted = np.ones(len(timeline), bool)
    input_penalty = INPUT_PENALTY
    if predictor.bank:
        input_penalty = BANK_INPUT_PENALTY
        intervals = replace(intervals, sd_ratio_power=BANK_SD_POWER)
        if (informed := timeline.known_count > 0).sum() >= FEWEST_REPLAYED:
            counted = informed
        else:
            # Nearly all were taken before any result was back, and their errors are those of the starting point.
            sd_ratio = np.ones(len(timeline))

    tiny = 1e-9 * float(timeline.y.std()) + 1e-30
    sizes = abs(errors) / sd_ratio**intervals.sd_ratio_power + tiny
    coefficients = _fit_scales(scale_terms(timeline, location, centre, scale)[counted], sizes[counted], input_penalty)
    intervals = replace(intervals, coefficients=coefficients)
    scores = (errors / intervals.scales(timeline, location, sd_ratio))[counted]
    quantiles = _error_quantiles(scores)
    if predictor.bank:
        quantiles = _towards_student(quantiles, scores)
    return replace(predictor, intervals=replace(intervals, errors=quantiles))


def _error_quantiles(errors: Floats) -> Floats:
    """Conformal quantiles. A few errors cannot tell one tail from the other, so the tails part as the count grows."""
    count = len(errors)
    sizes = np.sort(abs(errors))
    pooled = np.concatenate([-sizes[::-1], [0], sizes])
    separate = np.interp(np.arange(1, 2 * count + 2) / 2 - 1, np.arange(count), np.sort(errors))
    return np.maximum.accumulate(pooled + (separate - pooled) * count / (count + TAILS_PART_AT))


def _towards_student(quantiles: Floats, scores: Floats) -> Floats:
    """Gives a short record the tails that its few errors cannot show. Those of a long one hardly move."""
    count = len(scores)
    shares, student = _student_quantiles(max(len(quantiles), FEWEST_QUANTILES))
    student = student * np.minimum(abs(scores), LARGEST_INNOVATION).mean()
    own_shares = np.arange(1, len(quantiles) + 1) / (len(quantiles) + 1)
    own = np.interp(shares, own_shares, quantiles)
    # Past the last error, the tail goes on as Student's does.
    own += student - np.interp(shares.clip(own_shares[0], own_shares[-1]), shares, student)
    blend = (count * own + STUDENT_PRIOR_COUNT * student) / (count + STUDENT_PRIOR_COUNT)
    return np.maximum.accumulate(blend * (1 + FEW_ERRORS_ALLOWANCE / count))


def _student_quantiles(count: int) -> tuple[Floats, Floats]:
    """Evenly spaced shares, and their quantiles for 4 degrees of freedom, whose mean absolute value is 1.

    The closed form is from Shaw, Journal of Computational Finance 9, 2006.
    """
    shares = np.arange(1, count + 1) / (count + 1)
    root = np.sqrt(4 * shares * (1 - shares))
    squares = np.cos(np.arccos(root) / 3) / root - 1
    return shares, 2 * np.sign(shares - 0.5) * np.sqrt(squares.clip(0))


def _adaptations(timeline: Timeline, correction: ResidualCorrection) -> tuple[Adaptation, ...]:
    if isinstance(correction, NoCorrection) or not timeline.dated.any():
        return ()
    for_site = Adaptation(half_life=12.0, prior_count=10.0, fade_days=730.0, by_site=True)
    if not timeline.sites.any():
        return (for_site,)
    crowd = float(timeline.sites.max() + 1) ** 0.5
    return for_site, Adaptation(half_life=75 * crowd, prior_count=40 * crowd, fade_days=120.0, by_site=False)


def _fit_scales(terms: Floats, sizes: Floats, input_penalty: float) -> Floats:
    """A penalised gamma regression with a log link, by Fisher scoring."""
    input_penalties = np.full(terms.shape[1] - 3, input_penalty)
    penalty = np.diag([0.0, DISTANCE_PENALTY, LEVEL_PENALTY, *input_penalties])
    step = np.linalg.inv(terms.T @ terms + penalty)
    coefficients = np.zeros(terms.shape[1])
    coefficients[0] = np.log(sizes.mean())
    for _ in range(SCALE_ROUNDS):
        ratios = np.minimum(sizes * np.exp(-terms @ coefficients), LARGEST_INNOVATION)
        coefficients += step @ (terms.T @ (ratios - 1) - penalty @ coefficients)
    return coefficients

"""For a model with no filter bank, a stand-in where inputs are missing: a robust line, validated like the model."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.calibration.conformal import FOLDS, calibrate
from wqdesk.engine.calibration.kalman_priors import kalman_correction_for
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.learners.folds import Candidate, out_of_fold
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.linear import ROBUST_LINE
from wqdesk.engine.models.model import CalibratedPredictor, Model
from wqdesk.engine.models.timeline import Timeline

# Knowing less cannot make an estimate surer, though on a short history it can seem to.
LEAST_WIDENING = 1.1


class Fallbacks:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._own_width = self._usual_width(model.predictor, np.ones(len(model.schema.inputs), bool))

    def with_only(self, kept: Bools) -> CalibratedPredictor:
        """Returns a predictor that takes only the `kept` inputs."""
        timeline = self._model.schema.timeline.with_inputs(kept)
        line = Candidate(ROBUST_LINE, {})
        oof_predictions = out_of_fold([line], timeline.x, timeline.y, FOLDS, Run())[0]
        correction = self._model.predictor.correction
        if self._model.uses_results:
            correction = kalman_correction_for(timeline, oof_predictions)
        predictor = calibrate(timeline, line.fit(timeline.x, timeline.y, Run()), oof_predictions, correction)
        widening = max(1.0, LEAST_WIDENING * self._own_width / self._usual_width(predictor, kept))
        intervals = replace(predictor.intervals, errors=predictor.intervals.errors * widening)
        return replace(predictor, intervals=intervals)

    def within_reach(self, timeline: Timeline) -> Timeline:
        """Returns the timeline with each input held to within one training range of that range.

        A line through a few samples can be steep in an input that hardly varied, and a spill would send it to millions.
        """
        known = self._model.schema.timeline.x
        low, high = known.min(0), known.max(0)
        return replace(timeline, x=timeline.x.clip(2 * low - high, 2 * high - low))

    def _usual_width(self, predictor: CalibratedPredictor, kept: Bools) -> float:
        timeline = self._model.schema.timeline.with_inputs(kept)
        _, scales, _ = predictor.follow(timeline, predictor.oof_predictions, np.ones(len(timeline), bool))
        low, high = predictor.intervals.bounds(self._model.confidence)
        return max(float(np.median(scales)) * (high - low), 1e-300)

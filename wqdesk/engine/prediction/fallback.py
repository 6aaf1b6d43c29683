"""A model for samples that lack some inputs: a robust line on the others, validated like the model itself."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.learners.folds import Candidate, out_of_fold
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.linear import ROBUST_LINE
from wqdesk.engine.models.memory import NoMemory
from wqdesk.engine.models.model import Estimator, Model
from wqdesk.engine.prediction.calibration import FOLDS, calibrate, tracker_for

# Knowing less cannot make an estimate surer, though on a short history it can seem to.
LEAST_WIDENING = 1.1


class Fallbacks:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._own_width = self._usual_width(model.estimator, np.ones(len(model.basis.inputs), bool))

    def with_only(self, kept: Bools) -> Estimator:
        timeline = self._model.basis.timeline.with_inputs(kept)
        line = Candidate(ROBUST_LINE, {})
        unseen = out_of_fold([line], timeline.x, timeline.y, FOLDS, Run())[0]
        own_memory = self._model.estimator.memory
        memory = own_memory if isinstance(own_memory, NoMemory) else tracker_for(timeline, unseen)
        estimator = calibrate(timeline, line.fit(timeline.x, timeline.y, Run()), unseen, memory)
        widening = max(1.0, LEAST_WIDENING * self._own_width / self._usual_width(estimator, kept))
        spread = replace(estimator.spread, errors=estimator.spread.errors * widening)
        return replace(estimator, spread=spread)

    def _usual_width(self, estimator: Estimator, kept: Bools) -> float:
        timeline = self._model.basis.timeline.with_inputs(kept)
        _, sizes, _ = estimator.follow(timeline, estimator.unseen, np.ones(len(timeline), bool))
        low, high = estimator.spread.bounds(self._model.confidence)
        return max(float(np.median(sizes)) * (high - low), 1e-300)

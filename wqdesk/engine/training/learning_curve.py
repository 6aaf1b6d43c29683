"""What the live plots show while a learner is at work."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.models.card import CurvePoint, Outcomes
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.models.predictors import Fitted
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import Dataset

WATCHED_ROWS = 1000


@frozen
class Snapshot:
    """The learner alone on the test samples, before blending and before recent results correct it."""

    outcomes: Outcomes
    steps: str
    curve: tuple[CurvePoint, ...]


class LearningCurveRecorder:
    """Scores a learner each time that it reports, and shows the result."""

    def __init__(self, schema: ModelSchema, test: Dataset, samples: Samples, steps: str, progress: Progress) -> None:
        self._schema = schema
        self._steps = steps
        self._progress = progress
        self._test = test.take(stratified_subsample(len(test), WATCHED_ROWS))
        self._test_x = schema.scaled(self._test.x)
        self._names = tuple(map(samples.describe, self._test.rows))
        self._seen = stratified_subsample(len(schema.history), WATCHED_ROWS)
        self.curve: tuple[CurvePoint, ...] = ()

    def __call__(self, step: int, fitted: Fitted) -> None:
        schema = self._schema
        test = self._test
        learned = schema.in_units(fitted.predict(schema.timeline.x[self._seen]))
        estimate = schema.in_units(fitted.predict(self._test_x))
        point = CurvePoint(step, _mae(learned, schema.history.results[self._seen]), _mae(estimate, test.y))
        # A network that collapsed starts again from its first epoch.
        self.curve = (*(earlier for earlier in self.curve if earlier.step < step), point)
        unknown = np.full(len(test), np.nan)
        outcomes = Outcomes(
            observed=test.y,
            written=test.y,
            qualifiers=test.at_least.astype(np.int8),
            estimate=estimate,
            lower=unknown,
            upper=unknown,
            days=np.where(test.dated, test.days, np.nan),
            sites=tuple(test.sites),
            names=self._names,
        )
        self._progress.show(Snapshot(outcomes, self._steps, self.curve))


def _mae(estimate: Floats, observed: Floats) -> float:
    return float(abs(estimate - observed).mean())

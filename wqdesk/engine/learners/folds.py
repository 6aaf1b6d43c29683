"""Cross-validation over blocks of consecutive samples. Neighbouring days share their errors, so a block stays whole."""

import itertools
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Quiet
from wqdesk.engine.core.threads import in_parallel
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.settings import Settings, complete
from wqdesk.engine.models.predictors import Fitted

MOST_TO_FIT = 20_000
"""More samples than this would hardly change the held-out errors."""


@frozen
class Candidate:
    """A learner with its settings."""

    learner: Learner
    settings: Settings

    def fit(self, x: Floats, y: Floats, run: Run) -> Fitted:
        """Returns the learner fitted with these settings."""
        return self.learner.fit(x, y, self.settings, run)

    def lighter(self) -> "Candidate":
        """Returns a cheaper candidate with nearly the same errors, for cross-validation."""
        return Candidate(self.learner, self.learner.lighter(complete(self.learner.settings, self.settings)))


def date_blocks(rows: int, folds: int) -> list[slice]:
    """Returns `folds` even blocks of rows that are already in date order."""
    return [slice(start, end) for start, end in itertools.pairwise(rows * fold // folds for fold in range(folds + 1))]


def out_of_fold(candidates: Sequence[Candidate], x: Floats, y: Floats, folds: int, run: Run) -> Floats:
    """Returns a line for each candidate: every row's estimate from a fit on the other blocks."""
    tasks = list(itertools.product(range(len(candidates)), date_blocks(len(y), folds)))
    inner = Run(run.seed, Quiet(run.progress))

    def hold_out(task: tuple[int, slice]) -> Floats:
        candidate, block = task
        others = np.delete(np.arange(len(y)), block)
        others = others[stratified_subsample(len(others), MOST_TO_FIT)]
        return candidates[candidate].fit(x[others], y[others], inner).predict(x[block])

    oof_predictions = np.empty((len(candidates), len(y)))
    for done, (task, estimates) in enumerate(zip(tasks, in_parallel(hold_out, tasks, run.progress), strict=True), 1):
        oof_predictions[task] = estimates
        run.progress.step(done / len(tasks))
    return oof_predictions

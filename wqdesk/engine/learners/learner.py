"""What every learning method offers."""

from collections.abc import Callable
from dataclasses import field

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.learners.settings import Setting, Settings, complete
from wqdesk.engine.models.predictors import Fitted

Watcher = Callable[[int, Fitted], None]
"""Called with the count of trees or epochs so far, and the model as it then stands."""


@frozen
class Run:
    """The circumstances of one fit: its seed, and who hears how it goes."""

    seed: int = 0
    progress: Progress = SILENT
    watch: Watcher | None = None
    row_weights: Floats | None = None
    """Positive, with a mean of 1. Only BoostForest and the network take them, for the scikit-learn estimators."""


Fit = Callable[[Floats, Floats, Settings, Run], Fitted]


@frozen
class Learner:
    key: str
    title: str
    summary: str
    method: Fit
    settings: tuple[Setting, ...] = ()
    steps: str = ""
    """What the learning curve counts."""
    lighter: Callable[[Settings], Settings] = field(default=lambda settings: settings)
    """Cheaper settings that give nearly the same errors, for cross-validation."""

    def fit(self, x: Floats, y: Floats, settings: Settings | None = None, run: Run | None = None) -> Fitted:
        """Returns a predictor for rows with no gaps. The same seed gives the same one on any number of threads."""
        return self.method(x, y, complete(self.settings, settings or {}), run or Run())


def standard_scale(values: Floats) -> tuple[Floats, Floats]:
    """Returns the mean and standard deviation down the rows. A constant column is left unscaled."""
    # numpy sums down a narrow table many times slower than along its transpose.
    lines = np.ascontiguousarray(values.T)
    centre = lines.mean(-1)
    scale = np.sqrt(np.square(lines - centre[..., None]).mean(-1))
    return centre, np.where(scale <= 1e-12 * abs(centre), scale + 1, scale)

"""The sewer paper's bootstrap band, and that band corrected so that it holds results.

The refits show only how much the fit wobbles. A result also scatters around any fit, so the corrected band adds
a held-out error to each refit's estimate.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Quiet
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import in_parallel
from wqdesk.engine.learners.folds import Candidate
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.predictors import Network
from wqdesk.engine.training.holdout import Holdout

MOST_TESTED = 3000
PARTIAL_RESULTS = 10


@frozen(eq=False)
class Bands:
    """Three intervals for the same estimates."""

    refits: int
    published: Outcomes
    corrected: Outcomes
    calibrated: Outcomes
    """The interval that a model made by wqdesk gives."""


def bootstrap(holdout: Holdout, refits: int, seed: int, progress: Progress) -> Iterator[Bands]:
    """Yields the bands as the refits mount up. The holdout's model is one network, and uses no earlier results."""
    model = holdout.fit.model
    schema = model.schema
    training = schema.timeline
    network = _with_size_settled(holdout)
    places = np.flatnonzero(holdout.test & (holdout.estimates.predictor_of[holdout.dataset.rows] == 0))
    if not len(places):
        raise UserError("too_few", tr("None of the test samples has all its inputs. Choose inputs with fewer gaps."))
    places = places[stratified_subsample(len(places), MOST_TESTED)]
    rows = holdout.dataset.rows[places]
    tested = schema.scaled(holdout.dataset.x[places])
    calibrated = holdout.estimates.outcomes(rows)
    error_sizes = holdout.estimates.scale[rows]

    def refit(index: int) -> tuple[Floats, Floats] | None:
        random = np.random.default_rng([seed, index])
        drawn = random.integers(len(training), size=len(training))
        run = Run(int(random.integers(2**31)), Quiet(progress))
        try:
            fitted = network.fit(training.x[drawn], training.y[drawn], run)
        except UserError:  # A draw on which the network collapses has no estimates to give.
            return None
        centres = fitted.predict(tested)
        return centres, centres + error_sizes * random.choice(model.predictor.intervals.errors, len(rows))

    def band(draws: Floats32) -> Outcomes:
        progress.check()
        ends = np.quantile(draws, [(1 - model.confidence) / 2, (1 + model.confidence) / 2], axis=0)
        lower, upper = schema.in_units(ends.astype(float))
        return replace(calibrated, lower=lower, upper=upper)

    fits_alone = np.empty((refits, len(rows)), np.float32)
    with_errors = np.empty_like(fits_alone)
    count = 0
    for done, drawn in enumerate(in_parallel(refit, range(refits), progress), 1):
        if drawn:
            fits_alone[count], with_errors[count] = drawn
            count += 1
        progress.step(done / refits, tr("Refit {done_count} of {count}", done_count=done, count=refits))
        due = progress.watched and done % max(refits // PARTIAL_RESULTS, 1) == 0
        if count and (due or done == refits):
            yield Bands(count, band(fits_alone[:count]), band(with_errors[:count]), calibrated)


def _with_size_settled(holdout: Holdout) -> Candidate:
    """Returns the network with its hidden layers fixed. Choosing them in each refit takes ten times as long."""
    candidate = holdout.fit.candidates[0]
    fitted = holdout.fit.model.predictor.fitted
    if not isinstance(fitted, Network) or len(fitted.layers) < 2:
        return candidate
    hidden = ",".join(str(layer.shape[1]) for layer in fitted.layers[:-1])
    return replace(candidate, settings={**candidate.settings, "hidden": hidden})

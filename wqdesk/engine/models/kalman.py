"""Kalman filters that follow a learner's residuals, as regression coefficients that drift.

Every residual correction has `correct`. It gives each sample a correction, and the ratio of its predictive SD to the
noise's. Both come only from results that were known on the sample's day.
"""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.kalman_kernel import COVARIANCE, NO_SLOT, run_filters
from wqdesk.engine.models.timeline import Timeline

YEAR = 365.25
# Inputs further out than this many standard deviations get no larger correction.
DESIGN_REACH = 3.0
# A result further out than this many standard deviations moves the state no more than one at that distance.
HUBER = 1.5


@frozen(eq=False)
class KalmanCorrection:
    """Follows how the learner's residuals drift: their level, their slopes, the season and the weekday."""

    centre: Floats
    scale: Floats
    """Both hold the learner's output, then each input."""
    shared: Floats
    local: Floats
    """For each column of the design, a line of variances and a line of rates per day. Sites have no weekdays."""
    noise: float
    one_site: bool
    """The model's only site is the shared state itself."""

    def correct(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats]:
        """Returns each wanted sample's correction to `base`, and its predictive SD ratio."""
        units = np.array([[self.noise], [1.0]])
        corrections, variances = filter_residuals(
            timeline,
            site_slots(timeline, self.one_site),
            self._design(timeline, base),
            timeline.y - base,
            wanted,
            shared=self.shared / units,
            local=self.local / units,
            noise=Noise(self.noise, np.inf, HUBER, np.zeros(len(base))),
        )
        return corrections, np.sqrt(variances)

    def _design(self, timeline: Timeline, base: Floats) -> Floats32:
        """Two levels, the learner's output, the inputs, the season and the weekdays."""
        output = (base - self.centre[0]) / self.scale[0]
        inputs = ((timeline.x - self.centre[1:]) / self.scale[1:]).clip(-DESIGN_REACH, DESIGN_REACH)
        columns = np.ones((len(base), 2)), output[:, None], inputs, calendar_columns(timeline)
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def check(self, inputs: int) -> None:
        require(self.centre.shape == self.scale.shape == (inputs + 1,) and (self.scale > 0).all())
        require(self.shared.shape == (2, inputs + 12) and self.local.shape == (2, inputs + 5))
        require_finite(self.centre, self.scale, self.shared, self.local, self.noise)
        require(self.noise > 0 and (self.shared >= 0).all() and (self.local >= 0).all())


@frozen
class NoCorrection:
    def correct(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats]:
        """Returns no correction, and a predictive SD ratio of 1."""
        return np.zeros(len(base)), np.ones(len(base))

    def check(self, inputs: int) -> None:
        pass


@frozen(eq=False)
class Noise:
    """How results scatter about a filter's state."""

    variance: float
    prior_count: float
    """The weight of `variance`, in results, against what the filter learns. Infinite for a fixed variance."""
    huber: float
    added_variances: Floats
    """What each sample adds, for inputs that are missing or far out."""


def filter_residuals(
    timeline: Timeline,
    slots: Codes,
    design: Floats32,
    residuals: Floats,
    wanted: Bools,
    *,
    shared: Floats,
    local: Floats,
    noise: Noise,
) -> tuple[Floats, Floats]:
    """Returns the mean and variance of each wanted residual, given those known on its day.

    `shared` and `local` each hold a line of variances and a line of rates per day, for the first columns of `design`.
    All variances, given and returned, are multiples of the noise variance.
    """
    slot_count = int(slots.max()) + 1
    means = np.zeros(len(timeline))
    variances = np.ones(len(timeline))
    run_filters(
        timeline.days,
        slots,
        design,
        residuals,
        noise.added_variances,
        wanted,
        timeline.delay,
        noise.variance,
        noise.prior_count,
        noise.huber,
        _resting_state(shared),
        np.repeat(_resting_state(local)[None], slot_count, axis=0),
        np.full(slot_count, timeline.days[0]),
        means,
        variances,
    )
    return means, variances


def site_slots(timeline: Timeline, one_site: bool) -> Codes:
    """Returns the local filter of each sample. Sites with no result have nothing to remember, and share one."""
    has_results = np.bincount(timeline.sites, ~np.isnan(timeline.y)) > 0
    slots = np.where(has_results, np.cumsum(has_results), 0)
    if one_site:
        slots[0] = NO_SLOT
    return slots[timeline.sites]


def calendar_columns(timeline: Timeline) -> Floats32:
    """Returns the season's sine and cosine and seven weekday flags. All are 0 for a sample with no date."""
    columns = np.zeros((len(timeline), 9), np.float32)
    angle = (timeline.days % YEAR * (2 * np.pi / YEAR)).astype(np.float32)
    columns[:, 0] = np.sin(angle) * timeline.dated
    columns[:, 1] = np.cos(angle) * timeline.dated
    columns[np.arange(len(timeline)), 2 + np.floor(timeline.days).astype(int) % 7] = timeline.dated
    return columns


def _resting_state(priors: Floats) -> Floats:
    size = priors.shape[1]
    state = np.zeros((COVARIANCE + size + 1, size))
    state[:2] = priors
    state[COVARIANCE:-1] = np.diag(priors[0])
    return state

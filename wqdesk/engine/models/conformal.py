"""Conformal intervals as a model holds them: a scale for each sample, times the held-out errors.

They are fitted in calibration/conformal.py.
"""

import math

import numpy as np

from wqdesk.engine.core.arrays import Codes, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.kalman_kernel import recent_means
from wqdesk.engine.models.timeline import Timeline

# One wild result widens the next intervals no more than one six times the usual size.
LARGEST_INNOVATION = 6.0
# In cross-validation, errors grew faster than a Kalman correction's own SD said they would.
SD_RATIO_POWER = 1.5
FEWEST_TO_VOUCH = 15


@frozen
class Adaptation:
    """Widens or narrows intervals as the errors of recent results turn out larger or smaller than expected."""

    half_life: float
    """In results."""
    prior_count: float
    fade_days: float
    by_site: bool

    def factor(self, timeline: Timeline, innovations: Floats) -> Floats:
        """Returns each sample's widening, from the errors, in scales, that were known on its day."""
        groups: Codes = timeline.sites * self.by_site
        state = np.zeros((int(groups.max()) + 1, 3))
        state[:, 2] = timeline.days[0]
        excess = np.minimum(abs(innovations), LARGEST_INNOVATION) - 1
        kept = 0.5 ** (1 / self.half_life)
        out = np.empty(len(timeline))
        recent_means(timeline.days, groups, excess, timeline.delay, kept, self.fade_days, self.prior_count, state, out)
        factor = np.maximum(1 + out, 0.05)
        # A calm spell is weaker evidence than a run of misses, and a narrow interval is the costlier mistake.
        return np.maximum(factor, factor**0.75)


@frozen(eq=False)
class ConformalIntervals:
    centre: Floats
    scale: Floats
    """Both hold the estimate's, then each input's."""
    coefficients: Floats
    """The log of an error's scale is these times `scale_terms`."""
    adaptations: tuple[Adaptation, ...]
    errors: Floats
    """Evenly spaced quantiles of the held-out errors, each divided by its scale."""
    sd_ratio_power: float = SD_RATIO_POWER

    def scales(self, timeline: Timeline, location: Floats, sd_ratio: Floats) -> Floats:
        """Returns the size of each sample's likely error, as it could be known on the sample's day."""
        log_scales = scale_terms(timeline, location, self.centre, self.scale) @ self.coefficients
        scales = sd_ratio**self.sd_ratio_power * np.exp(log_scales)
        for adaptation in self.adaptations:
            scales = scales * adaptation.factor(timeline, (timeline.y - location) / scales)
        return np.asarray(scales)

    def bounds(self, confidence: float) -> tuple[float, float]:
        """Returns the ends of the interval, in scales from the estimate."""
        low, high = self.quantiles(np.array([1 - confidence, 1 + confidence]) / 2)
        return min(low, 0), max(high, 0)

    def share_above(self, errors: Floats) -> Floats:
        """Returns the chance of a greater error. It is never quite 0 or 1: held-out errors cannot vouch for that."""
        return (len(self.errors) - np.searchsorted(self.errors, errors, "right") + 0.5) / (len(self.errors) + 1)

    def quantiles(self, shares: Floats) -> Floats:
        """Returns the error, in scales, under which each share of the errors lies."""
        # np.interp would search for each place, which is most of the work of an outlook.
        places = (shares * (len(self.errors) + 1) - 1).clip(0, len(self.errors) - 1)
        below = places.astype(np.intp)
        return np.asarray(self.errors[below] + np.diff(self.errors, append=self.errors[-1])[below] * (places - below))

    def check(self, inputs: int) -> None:
        require(self.centre.shape == self.scale.shape == (inputs + 1,) and self.coefficients.shape == (inputs + 3,))
        require_finite(self.centre, self.scale, self.coefficients, self.errors)
        require(0 <= self.sd_ratio_power <= 2)
        require((self.scale > 0).all() and self.errors.ndim == 1 and len(self.errors) > 0)
        require((np.diff(self.errors) >= 0).all())
        require(all(0 < value < 1e9 for a in self.adaptations for value in (a.half_life, a.prior_count, a.fade_days)))


def scale_terms(timeline: Timeline, location: Floats, centre: Floats, scale: Floats) -> Floats:
    """Returns columns of one, the estimate's distance from the middle, the estimate, and each input."""
    standard = ((np.column_stack([location, timeline.x]) - centre) / scale).clip(-4, 4)
    return np.column_stack([np.ones(len(location)), abs(standard[:, 0]), standard])


def errors_needed(confidence: float) -> int:
    """Returns the fewest held-out errors that can support an interval: 9 for 90%, 19 for 95%."""
    return math.ceil(1 / (1 - confidence) - 1 - 1e-9)


def results_to_vouch(confidence: float, test_share: float = 0.2) -> int:
    """Returns the fewest results that leave enough errors for an interval once the test samples are set aside."""
    return max(FEWEST_TO_VOUCH, math.ceil(errors_needed(confidence) / (1 - test_share) - 1e-9))

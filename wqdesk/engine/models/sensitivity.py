"""How much each input counts, and so what it costs an estimate when one is missing or far out."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.applicability import gap_patterns
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.timeline import Timeline

# An input is out of line past this many standard deviations from what the others imply.
OUT_OF_LINE_SDS = 4.0
# The standard error of an extrapolation, as a share of how far it moves the estimate.
EXTRAPOLATION_ERROR = 0.5


@frozen(eq=False)
class InputSensitivity:
    """A line through the training samples, and a normal distribution of their inputs. All is on the model's scales."""

    slopes: Floats
    slope_errors: Floats
    centre: Floats
    precision: Floats
    low: Floats
    high: Floats
    tolerance: float
    """An extrapolation that could move the estimate by more than this cannot be assessed."""

    def extrapolation(self, timeline: Timeline) -> Floats:
        """Returns how far each input of each sample could move its estimate by lying outside what is known.

        That is beyond the range of the samples whose results were known on its day, or out of line with the others.
        """
        x = timeline.x
        beyond = np.maximum(x - self.high, self.low - x)
        if (beyond > 0).any():
            no_result = np.isnan(timeline.y)[:, None]
            high = np.maximum.accumulate(np.vstack([self.high, np.where(no_result, self.high, x)]))
            low = np.minimum.accumulate(np.vstack([self.low, np.where(no_result, self.low, x)]))
            beyond = np.maximum(x - high[timeline.ready_count], low[timeline.ready_count] - x)
        certainty = self.precision.diagonal()
        out_of_line = abs((x - self.centre) @ self.precision) / certainty - OUT_OF_LINE_SDS / np.sqrt(certainty)
        excess = np.maximum(np.maximum(beyond, out_of_line), 0)
        if timeline.gaps is not None:
            excess[timeline.gaps] = 0
        return np.asarray(excess * np.hypot(self.slopes, self.slope_errors))

    def added_variances(self, timeline: Timeline) -> Floats:
        """Returns the variance that missing inputs and extrapolation add to each sample's estimate."""
        variances = EXTRAPOLATION_ERROR**2 * (self.extrapolation(timeline) ** 2).sum(1)
        if timeline.gaps is not None:
            for missing, rows in gap_patterns(timeline.gaps):
                variances[rows] += self._gap_variance(missing)
        return np.asarray(variances)

    def _gap_variance(self, missing: Bools) -> float:
        covariance = np.linalg.inv(self.precision[missing][:, missing])
        slopes = self.slopes[missing]
        return float(slopes @ covariance @ slopes + self.slope_errors[missing] ** 2 @ covariance.diagonal())

    def check(self, inputs: int) -> None:
        vectors = self.slopes, self.slope_errors, self.centre, self.low, self.high
        require(all(vector.shape == (inputs,) for vector in vectors) and self.precision.shape == (inputs, inputs))
        require_finite(*vectors, self.precision, self.tolerance)
        np.linalg.cholesky(self.precision)

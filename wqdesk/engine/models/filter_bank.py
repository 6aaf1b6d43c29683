"""The recommended model's learning from results: Kalman filters with different priors, averaged by their recent errors.

Each filter is a Bayesian regression whose coefficients drift (West and Harrison, Bayesian Forecasting and Dynamic
Models). They are combined by dynamic model averaging (Raftery, Kárný and Ettler, Technometrics 52, 2010).
"""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.threads import in_parallel_if_long
from wqdesk.engine.models.applicability import NO_ANCHOR
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.kalman import Noise, calendar_columns, filter_residuals, site_slots
from wqdesk.engine.models.kalman_kernel import recent_means
from wqdesk.engine.models.predictors import Network
from wqdesk.engine.models.recent_results import RECENT_COUNT
from wqdesk.engine.models.sensitivity import InputSensitivity
from wqdesk.engine.models.timeline import Timeline

# Saved models are estimated with these, so a change to one needs a stored field.
INPUT_REACH = 2.0
"""An input counts up to this many standard deviations from where the anchor puts it."""
OUTPUT_REACH = 3.0
MEAN_NORMAL_DISTANCE = 0.8
HUBER = 1.3
NOISE_PRIOR_COUNT = 2.0
TEMPERING = 0.3
"""The power of the likelihood in the weights. Neighbouring errors are alike, so each is less evidence than it seems."""
EQUAL_ERRORS_COUNT = 3.0
MEDIAN_PRIOR_WEIGHT = 0.3
MEDIAN_REACH = 1.5
"""The recent median loses its weight once the filters are this many typical errors from it."""
SPILL_LOG_EXCESS = 2.5
"""The ratio has most of the weight once the log of the anchor is this far above the site's highest."""
LARGEST_SD_RATIO = 6.0
LEAST_MOVE = 0.5
GAP_WIDENING = 1.05
"""Knowing less cannot make an estimate surer, though a filled input lies where the filters are surest."""


@frozen(eq=False)
class InputDesign:
    """Turns scaled inputs into regressors. The anchor, which is COD or its like, is never clipped."""

    centre: Floats
    scale: Floats
    """A standard deviation. For the anchor, one unit of its logarithm."""
    anchor: int
    with_anchor: Floats
    """How far each regressor usually moves with the anchor's, so that a spill may raise them all."""

    def regressors(self, x: Floats) -> Floats:
        """Returns the inputs standardised and clipped."""
        standard = (x - self.centre) / self.scale
        expected = np.outer(standard[:, self.anchor], self.with_anchor)
        return np.asarray(expected + (standard - expected).clip(-INPUT_REACH, INPUT_REACH))

    def check(self, inputs: int) -> None:
        require(self.centre.shape == self.scale.shape == self.with_anchor.shape == (inputs,))
        require_finite(self.centre, self.scale, self.with_anchor)
        require((self.scale > 0).all() and NO_ANCHOR <= self.anchor < inputs)


@frozen(eq=False)
class FilterPrior:
    shared: Floats
    local: Floats
    """For each column of the design, a line of variances, as multiples of the noise's, and a line of rates per day."""
    weight: float

    def check(self, shared_columns: int, local_columns: int) -> None:
        require(self.shared.shape == (2, shared_columns) and self.local.shape == (2, local_columns))
        require_finite(self.shared, self.local, self.weight)
        require(self.weight > 0 and (self.shared >= 0).all() and (self.local >= 0).all())


@frozen(eq=False)
class FilterBank:
    """The model's learner is `line`, blended on a long record with others that have `learner_share` of the weight.

    The filters take the line out again and learn it result by result, starting from `prior_line`. So an estimate of a
    training sample is the one that could have been made on its day.
    """

    design: InputDesign
    line: Network
    prior_line: Network
    ratio_line: Network
    """These three are lines in the regressors. The last is proportional to the anchor."""
    learner_share: float
    output_centre: float
    output_scale: float
    noise_sd: float
    regressions: tuple[FilterPrior, ...]
    ratio: FilterPrior
    """Unused where there is no anchor."""
    forgetting: float
    """The share of each filter's record of errors that is forgotten with each new result."""
    one_site: bool
    sensitivity: InputSensitivity

    @property
    def inputs_that_count(self) -> Bools:
        """The anchor, and any input whose usual swings move the estimate by a good part of its error."""
        moves = abs(self.sensitivity.slopes) * self.design.scale
        return np.asarray((moves > LEAST_MOVE * self.noise_sd) | (np.arange(len(moves)) == self.design.anchor))

    def correct(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats]:
        """Returns each wanted sample's correction to `base`, and its predictive SD ratio."""
        regressors = self.design.regressors(timeline.x)
        means, variances, priors = self._run_filters(timeline, regressors, base, wanted)
        median = timeline.known_results(by_site=True).recent_median(timeline.y, RECENT_COUNT)
        median = np.where(np.isnan(median), means[0], median)
        weights, typical_error = self._weights(timeline, np.vstack([means, median]), [*priors, MEDIAN_PRIOR_WEIGHT])

        filter_weights = weights[:-1] / weights[:-1].sum(0)
        location = (filter_weights * means).sum(0)
        variance = (filter_weights * variances).sum(0)
        # The median wins where most results are non-detects, but must not hide a sample whose inputs have risen.
        median_share = weights[-1] / (1 + ((median - location) / (MEDIAN_REACH * typical_error)) ** 4)
        location += median_share * (median - location)
        if self.design.anchor != NO_ANCHOR:
            anchor = regressors[:, self.design.anchor]
            location += _spill_share(timeline, anchor) * np.maximum(means[-1] - location, 0)

        sd_ratio = np.sqrt(variance)
        if timeline.gaps is not None:
            sd_ratio[timeline.gaps.any(1)] *= GAP_WIDENING
        return location - base, np.minimum(sd_ratio, LARGEST_SD_RATIO)

    def start(self, x: Floats, regressors: Floats, base: Floats) -> tuple[Floats, Floats]:
        """Returns the estimates before any result is known, and the part of them that the other learners add."""
        unclipped_line = self.line.predict((x - self.design.centre) / self.design.scale)
        learners = base - (1 - self.learner_share) * unclipped_line
        departure = learners - self.learner_share * self.line.predict(regressors)
        return self.prior_line.predict(regressors) + departure, departure

    def _run_filters(
        self, timeline: Timeline, regressors: Floats, base: Floats, wanted: Bools
    ) -> tuple[Floats, Floats, list[float]]:
        """A line of estimates and one of variances for each filter, and their prior weights. The ratio comes last."""
        start, departure = self.start(timeline.x, regressors, base)
        output = ((start - self.output_centre) / self.output_scale).clip(-OUTPUT_REACH, OUTPUT_REACH)[:, None]
        bend = abs(output) - MEAN_NORMAL_DISTANCE
        ones = np.ones((len(base), 1))
        columns = ones, ones, output, regressors, calendar_columns(timeline), ones, bend, departure[:, None]
        design = np.concatenate(columns, axis=1, dtype=np.float32)
        runs = [(prior, design, start) for prior in self.regressions]
        if self.design.anchor != NO_ANCHOR:
            runs.append((self.ratio, np.ones((len(base), 2), np.float32), self.ratio_line.predict(regressors)))

        slots = site_slots(timeline, self.one_site)
        noise = Noise(self.noise_sd**2, NOISE_PRIOR_COUNT, HUBER, self.sensitivity.added_variances(timeline))

        def run_filter(run: tuple[FilterPrior, Floats32, Floats]) -> tuple[Floats, Floats]:
            prior, own_design, offset = run
            residuals = timeline.y - offset
            means, variances = filter_residuals(
                timeline, slots, own_design, residuals, wanted, shared=prior.shared, local=prior.local, noise=noise
            )
            return means + offset, variances

        means, variances = zip(*in_parallel_if_long(run_filter, runs, len(base)), strict=True)
        return np.array(means), np.array(variances), [prior.weight for prior, _, _ in runs]

    def _weights(self, timeline: Timeline, estimates: Floats, priors: list[float]) -> tuple[Floats, Floats]:
        """Each line's weight on each day, by a Laplace likelihood of its recent errors; and the size of the best's."""
        informed = timeline.known_count > 0
        errors = np.where(informed, abs(timeline.y - estimates), np.nan)
        kept = 1 - self.forgetting
        error_count = np.append(0, np.cumsum(~np.isnan(errors[0])))[timeline.ready_count]
        count = (1 - kept**error_count) / self.forgetting
        one_group = np.zeros(len(timeline), np.int64)
        sums = np.empty_like(errors)
        for own_errors, out in zip(errors, sums, strict=True):
            recent_means(
                timeline.days, one_group, own_errors, timeline.delay, kept, np.inf, 1e-9, np.zeros((1, 3)), out
            )
        sums *= count
        typical_error = (sums.min(0) + MEAN_NORMAL_DISTANCE * self.noise_sd) / (count + 1)
        sums += EQUAL_ERRORS_COUNT * typical_error
        log_weights = -TEMPERING * (count + EQUAL_ERRORS_COUNT) * np.log(sums)
        weights = np.exp((log_weights - log_weights.max(0)).clip(-200)) * np.array(priors)[:, None]
        return weights / weights.sum(0), typical_error

    def check(self, inputs: int) -> None:
        for part in (self.design, self.line, self.prior_line, self.ratio_line, self.sensitivity):
            part.check(inputs)
        for prior in self.regressions:
            prior.check(inputs + 15, inputs + 5)
        self.ratio.check(2, 2)
        require_finite(self.output_centre, self.output_scale, self.noise_sd)
        require(0 < len(self.regressions) < 20 and 0 <= self.learner_share <= 1 and 0 < self.forgetting < 1)
        require(self.output_scale > 0 and self.noise_sd > 0)


def _spill_share(timeline: Timeline, anchor: Floats) -> Floats:
    """Slopes learned on ordinary days say nothing of a spill, which is far more like the plain ratio."""
    highest = timeline.known_results(by_site=True).highest(anchor)
    excess = np.nan_to_num(anchor - highest).clip(0)
    return np.asarray(1 - np.exp(-((excess / SPILL_LOG_EXCESS) ** 2)))

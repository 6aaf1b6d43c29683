"""A trained model: everything that is needed to estimate, and nothing that needs a learning library."""

from collections.abc import Iterable
from dataclasses import field
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.applicability import NO_ANCHOR, ApplicabilityDomain
from wqdesk.engine.models.card import ModelCard
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.conformal import ConformalIntervals
from wqdesk.engine.models.filter_bank import FilterBank
from wqdesk.engine.models.kalman import KalmanCorrection, NoCorrection
from wqdesk.engine.models.predictors import Fitted
from wqdesk.engine.models.recent_results import RecentMean, RecentMedian
from wqdesk.engine.models.timeline import Timeline
from wqdesk.engine.models.transforms import Scale, Variable, forward_all
from wqdesk.engine.samples.columns import Column

ResidualCorrection = FilterBank | KalmanCorrection | RecentMedian | RecentMean | NoCorrection
FURTHEST_DAY = 4e6
"""Days from 1970. No date that a sheet can hold is further."""
LONGEST_STORED_DELAY = 1e4


@frozen(eq=False)
class TrainingData:
    """The training samples, in date order and in their own units."""

    days: Floats
    dated: Bools
    sites: Codes
    site_names: tuple[str, ...]
    inputs: Floats
    """NaN for a gap."""
    results: Floats
    left_out: tuple[tuple[float, float], ...] = ()
    """The day and result of each sample that the user left out, so that the sheet does not bring it back."""

    def __len__(self) -> int:
        return len(self.days)

    def check(self, inputs: int) -> None:
        require(self.days.shape == self.dated.shape == self.sites.shape == self.results.shape == (len(self.inputs),))
        require(self.inputs.shape[1:] == (inputs,) and len(self) > 1 and not np.isinf(self.inputs).any())
        require_finite(self.days, self.results)
        require((np.diff(self.days) >= 0).all() and (abs(self.days) < FURTHEST_DAY).all())
        require(((self.sites >= 0) & (self.sites < len(self.site_names))).all())


@frozen(eq=False)
class ModelSchema:
    """The columns and the samples that a model stands on."""

    target: Variable
    inputs: tuple[Variable, ...]
    target_scale: Scale
    input_scales: tuple[Scale, ...]
    history: TrainingData
    domain: ApplicabilityDomain
    delay: float
    """Days from taking a sample until its result may inform others."""

    def numbers(self, columns: Iterable[Column]) -> Floats:
        """Returns a line of numbers for each sample, from a column for each input."""
        return np.column_stack([each.numbers(column) for each, column in zip(self.inputs, columns, strict=True)])

    def scaled(self, raw: Floats) -> Floats:
        """Returns inputs on the learner's scales, with each gap at its likeliest value."""
        return self.domain.fill(forward_all(self.input_scales, raw))

    @cached_property
    def timeline(self) -> Timeline:
        past = self.history
        x = self.scaled(past.inputs)
        y = self.target_scale.forward(past.results)
        delay = self.delay if past.dated.any() else 0.0
        return Timeline(past.days, past.dated, past.sites, x, y, delay, gaps=np.isnan(past.inputs))

    @cached_property
    def lowest(self) -> float:
        """A concentration is never estimated below zero."""
        return 0.0 if self.history.results.min() >= 0 and not self.target.heading.signed else -np.inf

    def in_units(self, scaled: Floats) -> Floats:
        """Returns scaled estimates in the target's own unit."""
        return np.maximum(self.target_scale.back(scaled), self.lowest)

    def check(self) -> None:
        count = len(self.inputs)
        require(0 < count == len(self.input_scales) and 0 <= self.delay < LONGEST_STORED_DELAY)
        for scale in (self.target_scale, *self.input_scales):
            scale.check()
        require_finite([(each.nondetect_factor, each.default_detection_limit) for each in (self.target, *self.inputs)])
        self.history.check(count)
        self.domain.check(count)


@frozen(eq=False)
class CalibratedPredictor:
    fitted: Fitted
    oof_predictions: Floats
    """For each sample of the history, the output of a learner that was not trained on it."""
    correction: ResidualCorrection
    intervals: ConformalIntervals

    @property
    def bank(self) -> FilterBank | None:
        """The recommended model's filters, which learn from each new result. Other models have none."""
        return self.correction if isinstance(self.correction, FilterBank) else None

    @property
    def anchor(self) -> int:
        """The input that is enough for an estimate by itself, or NO_ANCHOR."""
        return self.bank.design.anchor if self.bank else NO_ANCHOR

    def follow(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats, Floats]:
        """Returns each sample's location and scale, and the correction that earlier results made to `base`."""
        corrections, sd_ratio = self.correction.correct(timeline, base, wanted | ~np.isnan(timeline.y))
        location = base + corrections
        return location, self.intervals.scales(timeline, location, sd_ratio), corrections


@frozen(eq=False)
class Model:
    schema: ModelSchema
    predictor: CalibratedPredictor
    confidence: float
    card: ModelCard = field(default_factory=ModelCard)

    @property
    def name(self) -> str:
        return tr("{target}, {method}", target=self.schema.target.heading.short_name, method=self.card.title)

    @property
    def uses_results(self) -> bool:
        """Whether earlier results correct its estimates."""
        return not isinstance(self.predictor.correction, NoCorrection)

    @property
    def uses_dates(self) -> bool:
        """Whether it follows those results in time, and so needs the samples' dates."""
        return self.uses_results and bool(self.schema.history.dated.any())

    def check(self) -> None:
        """Raises ValueError unless every part is sound and fits the others. Kernels rely on this."""
        count = len(self.schema.inputs)
        predictor = self.predictor
        self.schema.check()
        require(0 < self.confidence < 1 and predictor.oof_predictions.shape == self.schema.history.days.shape)
        require(len(self.card.importance) in (0, count))
        require_finite(predictor.oof_predictions)
        predictor.fitted.check(count)
        predictor.correction.check(count)
        predictor.intervals.check(count)
        self.card.held_out.check()

"""A trained model: everything that is needed to estimate, and nothing that needs a learning library."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.models.card import Card
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.envelope import Envelope
from wqdesk.engine.models.forms import Fitted
from wqdesk.engine.models.memory import Memory
from wqdesk.engine.models.scales import Scale, Variable, forward_all
from wqdesk.engine.models.spread import Spread
from wqdesk.engine.models.timeline import Codes, Timeline
from wqdesk.engine.workbook.samples import Column


@dataclass(frozen=True, eq=False)
class History:
    """The training samples, in date order and in their own units."""

    days: Floats
    dated: Bools
    sites: Codes
    site_names: tuple[str, ...]
    inputs: Floats
    """NaN for a gap."""
    results: Floats

    def __len__(self) -> int:
        return len(self.days)

    def check(self, inputs: int) -> None:
        require(self.days.shape == self.dated.shape == self.sites.shape == self.results.shape == (len(self.inputs),))
        require(self.inputs.shape[1:] == (inputs,) and len(self) > 1 and not np.isinf(self.inputs).any())
        require_finite(self.days, self.results)
        require((np.diff(self.days) >= 0).all() and (abs(self.days) < 4e6).all())
        require(((self.sites >= 0) & (self.sites < len(self.site_names))).all())


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns and the samples that a model stands on."""

    target: Variable
    inputs: tuple[Variable, ...]
    target_scale: Scale
    input_scales: tuple[Scale, ...]
    history: History
    envelope: Envelope
    delay: float
    """Days from taking a sample until its result may inform others."""

    def numbers(self, columns: Iterable[Column]) -> Floats:
        """From a column for each input, a line for each sample."""
        return np.column_stack([each.numbers(column) for each, column in zip(self.inputs, columns, strict=True)])

    def scaled(self, raw: Floats) -> Floats:
        return self.envelope.fill(forward_all(self.input_scales, raw))

    @cached_property
    def timeline(self) -> Timeline:
        past = self.history
        x, y = self.scaled(past.inputs), self.target_scale.forward(past.results)
        return Timeline(past.days, past.dated, past.sites, x, y, self.delay if past.dated.any() else 0.0)

    @cached_property
    def lowest(self) -> float:
        """A concentration is never estimated below zero."""
        return 0.0 if self.history.results.min() >= 0 and self.target.heading.analyte != "temp" else -np.inf

    def in_units(self, scaled: Floats) -> Floats:
        return np.maximum(self.target_scale.back(scaled), self.lowest)

    def check(self) -> None:
        count = len(self.inputs)
        require(0 < count == len(self.input_scales) and 0 <= self.delay < 1e4)
        for scale in (self.target_scale, *self.input_scales):
            scale.check()
        require_finite([(each.share_of_limit, each.usual_limit) for each in (self.target, *self.inputs)])
        self.history.check(count)
        self.envelope.check(count)


@dataclass(frozen=True, eq=False)
class Estimator:
    fitted: Fitted
    unseen: Floats
    """For each sample of the history, the output of a learner that was not trained on it."""
    memory: Memory
    spread: Spread

    def follow(self, timeline: Timeline, base: Floats, wanted: Bools) -> tuple[Floats, Floats, Floats]:
        """From the learner's output, each sample's centre, the size of its error, and the memory's shift."""
        shifts, doubt = self.memory.recall(timeline, base, wanted | ~np.isnan(timeline.y))
        return base + shifts, self.spread.sizes(timeline, base + shifts, doubt), shifts


@dataclass(frozen=True, eq=False)
class Model:
    basis: Basis
    estimator: Estimator
    confidence: float
    card: Card = field(default_factory=Card)

    @property
    def name(self) -> str:
        return f"{self.basis.target.heading.label}, {self.card.title}"

    def check(self) -> None:
        count, estimator = len(self.basis.inputs), self.estimator
        self.basis.check()
        require(0 < self.confidence < 1 and estimator.unseen.shape == self.basis.history.days.shape)
        require(len(self.card.importance) in (0, count))
        require_finite(estimator.unseen)
        estimator.fitted.check(count)
        estimator.memory.check(count)
        estimator.spread.check(count)
        self.card.held_out.check()

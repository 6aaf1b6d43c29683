"""What a model says about itself: its data, its settings, and how it did on samples that it had not seen."""

from dataclasses import field, fields
from enum import StrEnum
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.models.checks import require
from wqdesk.engine.models.skill import chance_margin, lacks_skill
from wqdesk.engine.samples.columns import ABOVE, BELOW

# By its sheet's name, the example is known in a copy too.
EXAMPLE_SHEET = "Simulated samples"
NO_SKILL = "no_skill"
"""The code of the notice that a constant would do as well as the model."""
NO_BETTER = "no_better"
"""The code of the notice that a simpler method beats the model."""
WORTHWHILE_GAIN = 0.05
"""A simpler method is advised only if its error is lower by at least this share."""


class Advice(StrEnum):
    """What to do with a trained model."""

    USE = "use"
    USE_SIMPLER = "use_simpler"
    """The model has skill, but a simpler method is closer by more than chance could explain."""
    DO_NOT_USE = "do_not_use"
    """The held-out samples show that a constant would do as well."""


@frozen
class Scores:
    count: int
    r2: float
    rmse: float
    mae: float
    mape: float
    """In percent, over the results that are not zero."""
    bias: float
    """Positive when the estimates run high."""
    coverage: float


@frozen(eq=False)
class Outcomes:
    """Estimates beside the results that came back."""

    observed: Floats
    """A non-detect has its stand-in, and a result above the range has its bound."""
    written: Floats
    """The number in the cell: for a non-detect its limit, or NaN."""
    qualifiers: NDArray[np.int8]
    estimate: Floats
    lower: Floats
    upper: Floats
    days: Floats
    sites: tuple[str, ...]
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, among: Bools) -> "Outcomes":
        """Returns the outcomes of these samples only."""
        own: dict[str, Any] = {}
        for each in fields(self):
            part = getattr(self, each.name)
            own[each.name] = tuple(compress(part, among)) if isinstance(part, tuple) else part[among]
        return Outcomes(**own)

    @property
    def at_most(self) -> Floats:
        """The highest that each result can really be."""
        return np.where(self.qualifiers == ABOVE, np.inf, np.fmax(self.observed, self.written))

    @property
    def at_least(self) -> Floats:
        return np.where(self.qualifiers == BELOW, -np.inf, self.observed)

    @property
    def inside(self) -> Bools:
        """A result beyond the method's range is inside if the interval reaches that far."""
        return (self.at_most >= self.lower) & (self.at_least <= self.upper)

    @property
    def exact(self) -> tuple[Floats, Floats]:
        """The results that have a number to score, and their estimates."""
        rows = self.qualifiers != ABOVE
        return self.observed[rows], self.estimate[rows]

    def scores(self, among: Bools | None = None) -> Scores:
        """Returns the scores. A result above the range has no number to score, and counts towards coverage only."""
        among = np.ones(len(self), bool) if among is None else among
        exact = among & (self.qualifiers != ABOVE)
        return score(self.observed[exact], self.estimate[exact], self.inside[among])

    def clearly_beats(self, other: "Outcomes", *, squared: bool = False) -> bool:
        """Returns whether its errors are smaller than another's on the same samples, by more than chance."""
        (observed, own), (_, theirs) = self.exact, other.exact
        gains = abs(theirs - observed) ** (1 + squared) - abs(own - observed) ** (1 + squared)
        return len(gains) > 1 and bool(gains.mean() > chance_margin(gains))

    def check(self) -> None:
        arrays = self.observed, self.written, self.qualifiers, self.estimate, self.lower, self.upper, self.days
        require({array.shape for array in arrays} == {(len(self.names),), (len(self.sites),)})
        require(len(self.names) == len(self.sites) and np.isin(self.qualifiers, (BELOW, 0, ABOVE)).all())


def score(observed: Floats, estimate: Floats, inside: Bools | None = None) -> Scores:
    """Returns the scores of some estimates. Coverage is NaN without `inside`."""

    def mean(values: Floats | Bools | None) -> float:
        return float(values.mean()) if values is not None and len(values) else np.nan

    errors = estimate - observed
    nonzero = observed != 0
    variance = mean((observed - mean(observed)) ** 2)
    squares = mean(errors**2)
    return Scores(
        count=len(observed if inside is None else inside),
        r2=1 - squares / variance if variance > 0 else np.nan,
        rmse=squares**0.5,
        mae=mean(abs(errors)),
        mape=100 * mean(abs(errors[nonzero] / observed[nonzero])),
        bias=mean(errors),
        coverage=mean(inside),
    )


@frozen
class Baseline:
    """A simpler method, scored on the same held-out samples."""

    learner: str
    title: str
    scores: Scores
    model_mae: float
    """The model's own error on the samples that both could estimate."""
    chance_margin: float = 0.0
    """The difference between the two errors that chance could explain. 0 where that was not worked out."""

    @classmethod
    def of(cls, learner: str, title: str, observed: Floats, theirs: Floats, own: Floats) -> "Baseline":
        """Scores a simpler method's estimates beside the model's own."""
        own_errors = abs(own - observed)
        margin = chance_margin(own_errors - abs(theirs - observed))
        return cls(learner, title, score(observed, theirs), float(own_errors.mean()), margin)

    @property
    def error_ratio(self) -> float:
        """The model's error over this method's."""
        return self.model_mae / max(self.scores.mae, 1e-300)

    @property
    def within_chance(self) -> bool:
        return abs(self.model_mae - self.scores.mae) < self.chance_margin

    @property
    def wins(self) -> bool:
        return self.scores.mae <= self.model_mae


@frozen
class CurvePoint:
    step: int
    training_error: float
    held_out_error: float


def _no_outcomes() -> Outcomes:
    none = np.empty(0)
    return Outcomes(none, none, np.empty(0, np.int8), none, none, none, none, (), ())


@frozen(eq=False)
class ModelCard:
    title: str = ""
    created: str = ""
    version: str = ""
    recipe: str = ""
    """As JSON, so that the model can be trained again on newer results."""
    facts: tuple[tuple[str, str], ...] = ()
    held_out: Outcomes = field(default_factory=_no_outcomes)
    baselines: tuple[Baseline, ...] = ()
    importance: tuple[float, ...] = ()
    """Each input's share of the influence on the estimates."""
    curve_steps: str = ""
    curve: tuple[CurvePoint, ...] = ()
    notices: tuple[Notice, ...] = ()
    provisional: bool = False
    """It rests on too few results for them to vouch for its interval."""
    sources: tuple[str, ...] = ()
    """The label of each file and sheet that it learned from. Empty in format 1."""

    @cached_property
    def advice(self) -> Advice:
        """Whether to use the model. It follows from the held-out results, so a card of any format has it."""
        if lacks_skill(*self.held_out.exact):
            return Advice.DO_NOT_USE
        return Advice.USE_SIMPLER if self.simpler else Advice.USE

    @cached_property
    def simpler(self) -> Baseline | None:
        """The best simpler method that clearly beats the model. None is trainable on a provisional model's results."""
        observed, estimate = self.held_out.exact
        # Format 1 stored no margins. That of the model's own errors stands in for them.
        stand_in = chance_margin(abs(observed - estimate))
        winners = [
            each
            for each in self.baselines
            if each.model_mae - each.scores.mae > max(each.chance_margin or stand_in, WORTHWHILE_GAIN * each.model_mae)
        ]
        return None if self.provisional else max(winners, key=lambda each: each.error_ratio, default=None)

    @property
    def simulated(self) -> bool:
        """Whether it learned from the simulated example. Format 1 names its sources only among its facts."""
        return any(f"› {EXAMPLE_SHEET}" in text for text in self.sources or (text for _, text in self.facts))

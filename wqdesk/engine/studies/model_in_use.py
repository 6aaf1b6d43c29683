"""The model in use, scored on a study's own test samples."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Quiet
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.samples.matching import match_column
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class SharedSamples:
    """The samples that both the model in use and another can estimate, with the outcomes of each."""

    rows: Ints
    in_use: Outcomes
    other: Outcomes


def model_in_use(models: Sequence[Model], samples: Samples, target: str) -> Model | None:
    """Returns the first of the models that estimates the column named `target`."""
    labels = {column.heading.label.casefold() for column in samples.results if column.name == target}
    for model in models:
        heading = model.schema.target.heading
        try:
            column = match_column(samples, heading)
        except UserError:
            column = None
        if heading.label.casefold() in labels or (column and column.name == target):
            return model
    return None


def beside_model_in_use(model: Model, other: Estimates, rows: Ints, progress: Progress) -> SharedSamples:
    """Estimates `rows` with the model in use, in the unit of `other`.

    A sample that the model was trained on gets its held-out estimate.
    """
    try:
        own = estimate(model, other.samples, Quiet(progress), only=rows)
    except UserError:  # The sheet lacks the model's inputs.
        return SharedSamples(rows[:0], other.outcomes(rows[:0]), other.outcomes(rows[:0]))
    rows = rows[~np.isnan(own.location + other.location + other.usable)[rows]]
    theirs = other.outcomes(rows)
    factor = _unit_factor(own, other)
    estimates, lower, upper = factor * _as_on_the_card(own.outcomes(rows), model.card.held_out, own.trained_on[rows])
    return SharedSamples(rows, replace(theirs, estimate=estimates, lower=lower, upper=upper), theirs)


def _as_on_the_card(fresh: Outcomes, card: Outcomes, trained_on: Bools) -> Floats:
    """Returns the estimates, lower and upper bounds, taking those of the card for the samples that it was scored on."""

    def keys(outcomes: Outcomes) -> list[tuple[float | str, str, float]]:
        # With no date, only its row tells a sample from another with the same result.
        days = zip(outcomes.days.tolist(), outcomes.names, strict=True)
        marks = [name if math.isnan(day) else day for day, name in days]
        return list(zip(marks, outcomes.sites, outcomes.observed.tolist(), strict=True))

    places: defaultdict[tuple[float | str, str, float], list[int]] = defaultdict(list)
    for place, key in enumerate(keys(card)):
        places[key].append(place)
    numbers = np.array([fresh.estimate, fresh.lower, fresh.upper])
    for row, key in enumerate(keys(fresh)):
        if trained_on[row] and places[key]:
            place = places[key].pop(0)
            numbers[:, row] = card.estimate[place], card.lower[place], card.upper[place]
    return numbers


def _unit_factor(own: Estimates, other: Estimates) -> float:
    """Returns the factor between the two models' units. Both have converted the same cells."""
    if own.measured is None or other.measured is None:
        return 1.0
    positive = (own.measured.values > 0) & (other.measured.values > 0)
    return float(np.median(other.measured.values[positive] / own.measured.values[positive])) if positive.any() else 1.0

"""A sheet's columns as a model takes them: found, screened, and joined to the model's history."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.models.model import Model, ModelSchema
from wqdesk.engine.prediction.against_history import screen_against
from wqdesk.engine.prediction.concordance import Concordance, concordance_of
from wqdesk.engine.prediction.history_join import Merged, merge
from wqdesk.engine.quality.screening import Screening, screen
from wqdesk.engine.samples.columns import ABOVE, BELOW, Column, Heading
from wqdesk.engine.samples.matching import explain_missing, match_column, require_settled
from wqdesk.engine.samples.samples import Samples

# A detection limit hides something if this share of the training samples was measured under it.
MEASURED_UNDER_LIMIT = 0.02


class MissingColumns(UserError):
    def __init__(self, absent: list[Heading], samples: Samples) -> None:
        names = [heading.name for heading in absent]
        questions = (explain_missing(samples, heading) for heading in absent)
        self.question = next(filter(None, questions), None)
        """About a column that may be the missing one, if there is such."""
        text = sentences(
            tr("The model needs {names}, which this sheet does not have.", names=listed(names)),
            self.question.notice.text if self.question else "",
            tr("Its result columns are: {names}.", names=listed([column.name for column in samples.results]) or "–"),
            tr("Add or rename the column. If the test was not run, you can estimate without it."),
        )
        super().__init__("missing_column", text, column=names[0], options="--without")
        self.names = names


@frozen(eq=False)
class ModelInputs:
    model: Model
    target: Screening | None
    """None where the sheet has no column for it."""
    screenings: tuple[Screening, ...]
    """One for each input."""
    numbers: Floats
    """A line for each sample, in the model's units, with NaN for a gap or a queried number."""
    results: Floats
    ranges: Bools
    """Shaped like `numbers`: a non-detect whose limit is so high that it stands for a range of ordinary values."""
    merged: Merged

    @cached_property
    def concordance(self) -> Concordance:
        return concordance_of(self.model)

    @property
    def inputs_that_count(self) -> Bools:
        """Returns, for each input, whether a fault in it could mislead the model."""
        bank = self.model.predictor.bank
        return bank.inputs_that_count if bank else np.ones(len(self.screenings), bool)


def model_inputs(
    model: Model, samples: Samples, without: Collection[str], *, is_training_sheet: bool = False
) -> ModelInputs:
    """Returns what a model is given of a sheet. Raises UserError where a column is missing or in doubt."""
    schema = model.schema
    columns, measured = _find_columns(model, samples, without)
    target_column = measured or Column.blank(schema.target.heading, len(samples))
    if is_training_sheet:
        target, *screenings = (screen(samples, column) for column in (target_column, *columns))
    else:
        target, *screenings = screen_against(schema.history, samples, [target_column, *columns])
    results = schema.target.numbers(target.for_models)
    numbers = schema.numbers(each.for_estimates(np.isnan(results)) for each in screenings)
    merged = merge(model, samples, numbers, results, target_column.qualifiers == ABOVE)
    ranges = _ranges(schema, columns, numbers) & ~merged.trained_on[:, None]
    _place_within_ranges(schema, columns, numbers, ranges, merged)
    return ModelInputs(
        model=model,
        target=target if measured else None,
        screenings=tuple(screenings),
        numbers=numbers,
        results=results,
        ranges=ranges,
        merged=merged,
    )


def is_named(heading: Heading, names: Collection[str]) -> bool:
    """Returns whether one of the names is this column's, with or without its unit."""
    return any(name.casefold() in (heading.name.casefold(), heading.label.casefold()) for name in names)


def _ranges(schema: ModelSchema, columns: list[Column], numbers: Floats) -> Bools:
    """Returns which inputs are non-detects with a limit so high that many training samples were measured under it.

    The lab's usual non-detects are not among them: they are part of the training, so the intervals allow for those.
    """
    ranges = np.zeros(numbers.shape, bool)
    for index, column in enumerate(columns):
        rows = np.flatnonzero((column.qualifiers == BELOW) & ~np.isnan(column.values))
        if len(rows):
            past = np.sort(schema.history.inputs[:, index])
            under = np.searchsorted(past, column.values[rows])
            stand_ins = numbers[rows, index]
            alike = np.searchsorted(past, stand_ins, "right") - np.searchsorted(past, stand_ins)
            ranges[rows, index] = under - alike > np.maximum(MEASURED_UNDER_LIMIT * len(past), alike)
    return ranges


def _place_within_ranges(
    schema: ModelSchema, columns: list[Column], numbers: Floats, ranges: Bools, merged: Merged
) -> None:
    """Gives each range, in place, the value that the other inputs suggest, but no more than its limit."""
    rows = np.flatnonzero(ranges.any(1))
    if not len(rows):
        return
    limits = np.column_stack([column.values[rows] for column in columns])
    likeliest = schema.scaled(np.where(ranges[rows], np.nan, numbers[rows]))
    highest = schema.scaled(np.where(ranges[rows], limits, numbers[rows]))
    merged.timeline.x[merged.places[rows]] = np.where(ranges[rows], np.minimum(likeliest, highest), likeliest)


def _find_columns(model: Model, samples: Samples, without: Collection[str]) -> tuple[list[Column], Column | None]:
    headings = [variable.heading for variable in model.schema.inputs]
    found = [
        Column.blank(each, len(samples)) if is_named(each, without) else match_column(samples, each)
        for each in headings
    ]
    if absent := [heading for heading, column in zip(headings, found, strict=True) if column is None]:
        raise MissingColumns(absent, samples)
    inputs = [column for column in found if column]
    measured = match_column(samples, model.schema.target.heading)
    require_settled(samples, [*inputs, measured], with_dates=model.uses_dates)
    return inputs, measured

"""The samples that a recipe can learn from, as numbers in date order, and their split into training and test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, Texts, days_of
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import format_confidence, format_number, sentences, tr, trn
from wqdesk.engine.models.applicability import NO_ANCHOR, has_enough_inputs
from wqdesk.engine.models.conformal import FEWEST_TO_VOUCH, errors_needed, results_to_vouch
from wqdesk.engine.models.model import TrainingData
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.quality.cells import UnreadableCell
from wqdesk.engine.quality.repeats import StuckValue
from wqdesk.engine.quality.review import table_queries
from wqdesk.engine.quality.rows import WrongDate
from wqdesk.engine.quality.screening import for_models, screen
from wqdesk.engine.quality.typing_errors import TypingError
from wqdesk.engine.samples.columns import ABOVE, BELOW, Column, Role
from wqdesk.engine.samples.matching import find_column, require_settled
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites
from wqdesk.engine.training.input_roles import ROLES, InputRole, anchor_of
from wqdesk.engine.training.recipe import NONDETECT_SHARES, NONDETECTS, Recipe
from wqdesk.engine.training.targets import FEWEST_SAMPLES

FEWEST_VALUES = 5
MOST_DATE_NOTICES = 5
# Made-up days for samples with no date: in order, and so close that nothing fades between them.
UNDATED_STEP = 1e-6


@frozen(eq=False)
class Dataset:
    target: Variable
    inputs: tuple[Variable, ...]
    rows: Ints
    """Each sample's place in Samples."""
    days: Floats
    dated: Bools
    sites: Texts
    x: Floats
    """In the sheet's units, with NaN for a gap."""
    y: Floats
    at_least: Bools
    """The result is above the method's range, and `y` is its bound."""
    notices: tuple[Notice, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: Ints | Bools) -> "Dataset":
        arrays = ("rows", "days", "dated", "sites", "x", "y", "at_least")
        return replace(self, **{name: getattr(self, name)[places] for name in arrays})

    def with_inputs(self, chosen: list[int]) -> "Dataset":
        return replace(self, inputs=tuple(self.inputs[index] for index in chosen), x=self.x[:, chosen])

    def history(self, results: Floats) -> TrainingData:
        codes, names = group_sites(self.sites)
        return TrainingData(self.days, self.dated, codes, names, np.ascontiguousarray(self.x), results)


def result_column(samples: Samples, name: str) -> Column:
    """Returns the column of that name. Raises UserError if it does not hold numbers."""
    column = find_column(samples, name)
    if column.role is not Role.RESULT:
        example = next((row for row, value in enumerate(column.values) if str(value)), 0)
        raise UserError(
            "not_numbers",
            tr(
                "{name} is not a column of numbers: {cell} holds “{text}”. "
                "Choose a column of results, or correct its cells.",
                name=column.name,
                cell=column.address(example) or "",
                text=str(column.values[example]),
            ),
            cell=column.address(example),
            column=column.name,
        )
    return column


def build_dataset(samples: Samples, recipe: Recipe) -> Dataset:
    """Returns the samples that have a result and enough inputs. Raises UserError if they are too few."""
    target = result_column(samples, recipe.target)
    inputs = list(dict.fromkeys(result_column(samples, name) for name in recipe.inputs))
    if target in inputs:
        raise UserError(
            "target_is_input", tr("{name} cannot be an input to its own estimate. Leave it out.", name=target.name)
        )
    require_settled(samples, [target, *inputs])
    warnings = tuple(_query_notices(samples, [target, *inputs]))
    target = for_models(samples, target)
    inputs = [for_models(samples, column) for column in inputs]
    variables = [Variable.of(column, NONDETECT_SHARES[recipe.nondetects]) for column in (target, *inputs)]
    table = np.column_stack([v.numbers(column) for v, column in zip(variables, (target, *inputs), strict=True)])
    y = table[:, 0]
    x = table[:, 1:]

    measured = ~np.isnan(y)
    for column, values in zip(inputs, x[measured].T, strict=True):
        if np.isfinite(values).sum() < FEWEST_VALUES <= measured.sum():
            raise UserError(
                "empty_input",
                tr(
                    "{name} has almost no values in the rows that have {target}. Leave it out.",
                    name=column.name,
                    target=target.name,
                ),
                column=column.name,
            )
    anchor = anchor_of(target.heading, [column.heading for column in inputs]) if recipe.uses_filter_bank else NO_ANCHOR
    usable = measured & has_enough_inputs(np.isnan(x), anchor)
    causes = [each.text for each in warnings if each.severity is Severity.WARNING]
    _require_enough(int(usable.sum()), len(samples), target, recipe, causes)
    rows, days, dated = _in_order(np.flatnonzero(usable), days_of(samples.likely_dates), recipe.seed)
    notices = _notices(samples, recipe, [target, *inputs], measured, usable, np.isnan(x.sum(1)), dated)
    at_least = target.qualifiers[rows] == ABOVE
    return Dataset(
        target=variables[0],
        inputs=tuple(variables[1:]),
        rows=rows,
        days=days,
        dated=dated,
        sites=samples.sites[rows],
        x=x[rows],
        y=y[rows],
        at_least=at_least,
        notices=(*warnings, *notices),
    )


def _query_notices(samples: Samples, columns: list[Column]) -> Iterator[Notice]:
    """Yields the notices on the numbers and dates that the model keeps away from. The target is the first column."""
    for column in columns:
        is_minor = column is not columns[0] and ROLES.get(column.heading.analyte or "") is InputRole.FIELD
        for notice in screen(samples, column).notices(samples):
            # A few numbers in the past do the model no harm once they are left out.
            is_note = is_minor or notice.code in (TypingError.code, StuckValue.code, UnreadableCell.code)
            text = sentences(notice.text, tr("The model did not use it."))
            yield replace(notice, text=text, severity=Severity.INFO if is_note else Severity.WARNING)
    slips = [query for query in table_queries(samples) if query.code == WrongDate.code]
    yield from (query.notice(samples) for query in slips[:MOST_DATE_NOTICES])
    if (failed := columns[0].failed_qc) is not None and failed.any():
        text = trn(
            "{count} {name} result failed QC, so the model did not use it.",
            "{count} {name} results failed QC, so the model did not use them.",
            failed.sum(),
            name=columns[0].heading.short_name,
        )
        yield samples.notice_at(columns[0], int(failed.argmax()), "failed_qc", text, Severity.INFO)


def _in_order(rows: Ints, days: Floats, seed: int) -> tuple[Ints, Floats, Bools]:
    """Returns the rows in date order, their days, and which are dated. Those with no date go first, shuffled.

    With too few dates, or too few different ones, every sample counts as undated.
    """
    known = days[rows][~np.isnan(days[rows])]
    busiest = np.unique(known, return_counts=True)[1].max(initial=0)
    dated = ~np.isnan(days[rows]) & (len(known) > 0.5 * len(rows)) & (busiest <= 0.5 * len(known))
    undated = np.random.default_rng(seed).permutation(rows[~dated])
    in_time = rows[dated][np.argsort(days[rows[dated]], kind="stable")]
    start = days[in_time[0]] - 365 if len(in_time) else 0.0
    all_days = np.append(start + UNDATED_STEP * np.arange(len(undated)), days[in_time])
    return np.append(undated, in_time), all_days, np.arange(len(rows)) >= len(undated)


def _test_share(recipe: Recipe) -> float:
    return 0.15 if recipe.split == "70/15/15" else 0.2


def splits_by_date(dataset: Dataset, recipe: Recipe) -> bool:
    """Returns whether the test samples are the latest, and not drawn at random."""
    return recipe.split == "latest" and bool(dataset.dated.any())


def split(dataset: Dataset, recipe: Recipe) -> tuple[Bools, Bools]:
    """Returns the training samples and the test samples. Those that the user left out are never trained on."""
    count = round(_test_share(recipe) * len(dataset))
    if recipe.split == "latest" or not dataset.dated.any():
        # A day's samples stay together, unless that would leave too few to train on.
        whole_day = dataset.days >= np.floor(dataset.days[-count])
        fair = dataset.dated.any() and (~whole_day).sum() >= max(len(dataset) / 2, _fewest_to_train(recipe))
        test = whole_day if fair else np.arange(len(dataset)) >= len(dataset) - count
    else:
        test = np.random.default_rng(recipe.seed).permutation(len(dataset)) < count
    training = ~test & ~np.isin(dataset.rows, recipe.left_out)
    name = dataset.target.heading.name
    if training.sum() < _fewest_to_train(recipe):
        raise UserError("too_few", tr("Too few samples are left to train on. Leave fewer of them out."))
    # With priors, a first run of equal results is no obstacle.
    if np.ptp(dataset.y[training | (test & recipe.uses_filter_bank)]) == 0:
        value = format_number(dataset.y[training][0], 6)
        raise UserError(
            "constant_target",
            tr(
                "{name} is constant: it counts as {value} in every training sample, so there is nothing to learn. "
                "Choose another column, or add samples whose results differ.",
                name=name,
                value=value,
            ),
            column=name,
        )
    for variable, values in zip(dataset.inputs, dataset.x[training].T, strict=True):
        if np.isnan(values).all():
            name = variable.heading.name
            text = tr("{name} has no values in the training samples. Leave it out.", name=name)
            raise UserError("empty_input", text, column=name)
    return training, test


def _fewest_to_train(recipe: Recipe) -> int:
    if recipe.uses_filter_bank:
        return FEWEST_SAMPLES * 4 // 5
    return max(errors_needed(recipe.confidence), FEWEST_TO_VOUCH * 4 // 5)


def _require_enough(usable: int, total: int, target: Column, recipe: Recipe, causes: list[str]) -> None:
    """Raises UserError if `usable` of the sheet's `total` rows are too few for the recipe."""
    fewest = FEWEST_SAMPLES if recipe.uses_filter_bank else results_to_vouch(recipe.confidence, _test_share(recipe))
    if usable >= fewest:
        return
    cause = trn(
        "Too few samples: {usable_count} of the {count} row has {name} and its inputs.",
        "Too few samples: {usable_count} of the {count} rows have {name} and its inputs.",
        total,
        usable_count=usable,
        name=target.name,
    )
    if recipe.uses_filter_bank:
        advice: str = tr("A model needs at least {count} samples. Add more results.", count=fewest)
    else:
        need = tr(
            "A {confidence} interval needs {error_count} held-out errors, so at least {count} samples are needed.",
            confidence=format_confidence(recipe.confidence),
            error_count=errors_needed(recipe.confidence),
            count=fewest,
        )
        remedy = tr("Add more results, or use the recommended model, which needs only {count}.", count=FEWEST_SAMPLES)
        advice = sentences(need, remedy)
    raise UserError("too_few", sentences(cause, advice, *causes), column=target.name)


def _notices(
    samples: Samples, recipe: Recipe, columns: list[Column], measured: Bools, usable: Bools, gaps: Bools, dated: Bools
) -> Iterator[Notice]:
    target = columns[0]

    def at_first(code: str, rows: Bools, text: str) -> Notice:
        return samples.notice_at(target, int(rows.argmax()), code, text, Severity.INFO)

    if (rows := measured & ~usable).any():
        text = trn(
            "In {count} sample, over half the inputs are missing, so it was left out.",
            "In {count} samples, over half the inputs are missing, so they were left out.",
            rows.sum(),
        )
        yield at_first("left_out", rows, text)
    if (rows := usable & gaps).any():
        text = trn(
            "In {count} sample, an input is missing. It was inferred from the others.",
            "In {count} samples, an input is missing. It was inferred from the others.",
            rows.sum(),
        )
        yield at_first("gaps", rows, text)
    if (rows := usable & np.any([column.qualifiers == BELOW for column in columns], axis=0)).any():
        text = trn(
            "In {count} sample, a non-detect counts as {rule}.",
            "In {count} samples, a non-detect counts as {rule}.",
            rows.sum(),
            rule=NONDETECTS.show(recipe.nondetects),
        )
        yield at_first("nondetects", rows, text)
    above = target.qualifiers == ABOVE
    if (rows := usable & above).any():
        text = trn(
            "In {count} sample, {name} is above the method's range, so it was treated as a lower bound.",
            "In {count} samples, {name} is above the method's range, so it was treated as a lower bound.",
            rows.sum(),
            name=target.name,
        )
        yield at_first("above_range", rows, text)
    if (rows := ~measured & above).any():
        text = trn(
            "In {count} sample, {name} is above the range with no number, so it was left out.",
            "In {count} samples, {name} is above the range with no number, so they were left out.",
            rows.sum(),
            name=target.name,
        )
        yield at_first("above_range", rows, text)
    if not dated.any():
        text = tr(
            "There are no dates to order the samples by, so the model was tested on samples drawn at random. "
            "It may be less accurate on future samples."
        )
        yield Notice("no_dates", text)

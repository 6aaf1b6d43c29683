"""Which columns may be inputs. One that gives the target away scores well, and is useless on the day."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.quality.screening import for_models, screen
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import FEWEST_VALUES, result_column
from wqdesk.engine.training.default_inputs import default_inputs, in_standard_order
from wqdesk.engine.training.input_roles import anchor_of
from wqdesk.engine.training.leakage import Leakage, find_leakage
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.targets import FEWEST_SAMPLES

LEAST_FILLED = 0.6
# COD is worth having even where most samples lack it.
LEAST_FILLED_ANCHOR = 0.3
MOST_ALIKE = 0.9
NAMED_COLUMNS = 8
LEFT_OUT: dict[str, Callable[[str], str]] = {
    "slow": lambda names: tr("Not used, because the result is not ready the same day: {names}.", names=names),
    "sparse": lambda names: tr("Not used, because too many values are missing: {names}.", names=names),
    "flat": lambda names: tr("Not used, because the values hardly vary: {names}.", names=names),
    "unfit": lambda names: tr("Not used, because they are not tests of the same water: {names}.", names=names),
    "spare": lambda names: tr("Not needed beside the usual inputs: {names}.", names=names),
}


@frozen
class InputAdvice:
    column: Column
    filled: float
    """The share of the target's samples that have a value."""
    ready_days: float
    code: str = ""
    reason: str = ""
    """Why it starts unchecked, as a sentence that names the column. Empty if it is suggested."""
    rank: int = 0
    """Among the suggested columns, from 0 for the most telling."""

    @property
    def suggested(self) -> bool:
        return not self.code

    @property
    def leaks(self) -> bool:
        return self.code in ("leak", "not_ready")


def advise(
    samples: Samples, target_name: str, ready_days: Mapping[str, float], progress: Progress = SILENT
) -> list[InputAdvice]:
    """Returns advice on every other column of results, in sheet order."""
    target = result_column(samples, target_name)
    return _advice(samples, target, ready_days, find_leakage(samples, target, progress))


def screen_inputs(
    samples: Samples, recipe: Recipe, progress: Progress = SILENT, *, keep_spare: bool = False
) -> tuple[Recipe, list[Notice]]:
    """Returns the recipe with its inputs in standard order, and what the user should know about them.

    A recipe with no inputs gets the default ones. With `keep_spare` those are all the columns that could serve, as
    a search for inputs needs.
    """
    target = result_column(samples, recipe.target)
    leakage = find_leakage(samples, target, progress)
    advice = _advice(samples, target, recipe.ready_days, leakage)
    if recipe.inputs:
        inputs = [result_column(samples, name) for name in recipe.inputs]
        notices = [leak_notice(each) for each in advice if each.leaks and each.column in inputs]
    else:
        advice = [replace(each, code="") if keep_spare and each.code == "spare" else each for each in advice]
        inputs = [each.column for each in advice if each.suggested]
        notices = list(_left_out_notices(samples, advice))
    if not inputs:
        raise _nothing_to_estimate_from(target, notices)
    ordered = in_standard_order(target.heading, [column.heading for column in inputs])
    return replace(recipe, inputs=tuple(heading.name for heading in ordered)), [*notices, *leakage.notices]


def leak_notice(advice: InputAdvice) -> Notice:
    """Returns the warning for an input that was asked for although it gives the target away."""
    name = advice.column.name
    text = sentences(
        tr("{name} gives away the answer.", name=name),
        advice.reason,
        tr(
            "With {name}, the scores look better than they are, and there can be no same-day estimate. Leave it out.",
            name=name,
        ),
    )
    return Notice("leak", text, Severity.WARNING, column=name)


def likeliest_target(samples: Samples) -> Column:
    """Returns BOD5, or another BOD, or TOC; the effluent's before the influent's; and else the last column."""

    def rank(column: Column) -> tuple[bool, ...]:
        heading = column.heading
        enough = bool(np.isfinite(column.values).sum() >= FEWEST_SAMPLES)
        slow = heading.analyte is not None and heading.ready_days > 0
        return (
            enough,
            heading.analyte == "bod5",
            heading.is_bod,
            heading.analyte == "toc",
            slow,
            heading.stream == "effluent",
        )

    return max(reversed(samples.results), key=rank)


def _advice(samples: Samples, target: Column, ready_days: Mapping[str, float], leakage: Leakage) -> list[InputAdvice]:
    def numbers(column: Column) -> Floats:
        return Variable.of(column).numbers(for_models(samples, column))

    measured = ~np.isnan(numbers(target))
    columns = [column for column in samples.results if column is not target]
    anchor = anchor_of(target.heading, [column.heading for column in columns])
    leaks = {leak.column: leak for leak in leakage.leaks}
    in_doubt = {name for question in samples.questions for name in question.columns}
    advice = []
    for index, column in enumerate(columns):
        values = numbers(column)[measured]
        code, reason = _lateness(column.heading, target.heading, ready_days)
        if column in leaks and not (code == "not_ready" and leaks[column].code != "leak"):
            code = leaks[column].code
            reason = leaks[column].reason
        if not code:
            code, reason = _scarcity(column.name, values, LEAST_FILLED_ANCHOR if index == anchor else LEAST_FILLED)
        # Doing without COD would be worse than having to answer the question.
        if not code and column.name in in_doubt and index != anchor:
            code = "unsettled"
            reason = tr(
                "There is an open question about how {name} was read. Answer it to use this column.",
                name=column.heading.label,
            )
        filled = np.isfinite(values).sum() / max(len(values), 1)
        days = ready_days.get(column.name, column.heading.ready_days)
        advice.append(InputAdvice(column, float(filled), days, code, reason))

    usable = [index for index, each in enumerate(advice) if each.suggested]
    choice = default_inputs(target.heading, [columns[index].heading for index in usable])
    for rank, place in enumerate(choice.chosen):
        advice[usable[place]] = replace(advice[usable[place]], rank=rank)
    for code, reasons in (("spare", choice.spare), ("unfit", choice.unfit)):
        for place, reason in reasons.items():
            advice[usable[place]] = replace(advice[usable[place]], code=code, reason=reason)
    return advice


def _lateness(heading: Heading, target: Heading, ready_days: Mapping[str, float]) -> tuple[str, str]:
    """Returns a code and a reason, if the column is not ready on the day."""
    days = ready_days.get(heading.name, heading.ready_days)
    if days > 0 and days >= ready_days.get(target.name, target.ready_days):
        return "not_ready", trn(
            "{name} takes {days} day, so it is not ready before {target}.",
            "{name} takes {days} days, so it is not ready before {target}.",
            1 if days == 1 else 2,
            name=heading.label,
            days=f"{days:g}",
            target=target.label,
        )
    if days >= 1:
        return "slow", trn(
            "{name} takes {days} day, so the estimate would have to wait for it.",
            "{name} takes {days} days, so the estimate would have to wait for it.",
            1 if days == 1 else 2,
            name=heading.label,
            days=f"{days:g}",
        )
    if heading.is_slow and heading.name not in ready_days:
        return "slow", tr("{name} is not usually ready on the day of sampling.", name=heading.label)
    return "", ""


def _scarcity(name: str, values: Floats, least_filled: float) -> tuple[str, str]:
    """Returns a code and a reason, if the column has too few values or too few different ones."""
    known = values[~np.isnan(values)]
    if len(known) < max(least_filled * len(values), min(FEWEST_VALUES, len(values)), 1):
        return "sparse", trn(
            "{name} has a value in only {filled_count} of the {count} sample.",
            "{name} has a value in only {filled_count} of the {count} samples.",
            len(values),
            name=name,
            filled_count=len(known),
        )
    middle = np.partition(known, len(known) // 2)[len(known) // 2]
    if len(known) >= FEWEST_VALUES and (known == middle).mean() > MOST_ALIKE:
        return "flat", tr("{name} has nearly the same value in every sample.", name=name)
    return "", ""


def _left_out_notices(samples: Samples, advice: list[InputAdvice]) -> Iterator[Notice]:
    for each in advice:
        column = each.column
        if each.leaks or each.code in ("derived", "unsettled"):
            yield Notice(each.code, sentences(each.reason, tr("It is not used.")), column=column.name)
        # A test that is left with too few results must not drop out unexplained.
        if each.code == "sparse" and column.heading.analyte and column.has_value.mean() >= LEAST_FILLED:
            yield from screen(samples, column).notices(samples)

    for code, template in LEFT_OUT.items():
        if names := [each.column.name for each in advice if each.code == code]:
            yield Notice(code, template(listed(names, NAMED_COLUMNS)))


def _nothing_to_estimate_from(target: Column, notices: list[Notice]) -> UserError:
    # Missing values are the likeliest cause, and the one that the user can mend.
    causes = sorted(notices, key=lambda notice: notice.code != "sparse")[:2]
    cause = sentences(*(notice.text for notice in causes)) or tr("It is the only column of numbers.")
    if np.isnan(target.values).all():
        cause = tr("It has no results to learn from.")
    text = sentences(
        tr("There is nothing to estimate {name} from.", name=target.name),
        cause,
        tr("Add more results, or choose the inputs yourself."),
    )
    return UserError("no_inputs", text, column=target.name)

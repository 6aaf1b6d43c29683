"""From samples and a recipe to a scored, calibrated model."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wqdesk import __version__
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.core.text import format_confidence, sentences, tr
from wqdesk.engine.models.card import NO_BETTER, NO_SKILL, Advice, ModelCard
from wqdesk.engine.models.conformal import results_to_vouch
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.influence import overall_influence
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.baselines import baselines_for
from wqdesk.engine.training.dataset import Dataset, build_dataset
from wqdesk.engine.training.fitting import ignoring_left_out, refit
from wqdesk.engine.training.holdout import SplitPlan, plan_split, run_holdout
from wqdesk.engine.training.input_screening import screen_inputs
from wqdesk.engine.training.model_card import describe
from wqdesk.engine.training.recipe import Recipe


def train(samples: Samples, recipe: Recipe, progress: Progress = SILENT) -> Model:
    """Returns the recipe's model: scored on held-out samples, then fitted again on all of them."""
    recipe.check()
    recipe, input_notices = screen_inputs(samples, recipe, Quiet(progress))
    holdout = run_holdout(samples, build_dataset(samples, recipe), recipe, Stage(progress, 0.02, 0.68))
    dataset = holdout.dataset
    held_out = holdout.outcomes
    if not (held_out.qualifiers != ABOVE).any():
        cause = tr(
            "No test sample has both its inputs and a result within the method's range, so the model cannot be scored."
        )
        raise UserError("too_few", sentences(cause, tr("Add more results, or choose inputs with fewer gaps.")))

    progress.step(0.68, tr("Comparing it with simpler methods"))
    baselines = baselines_for(samples, holdout, recipe)

    progress.step(0.72, tr("Training on all the samples"))
    kept = ~np.isin(dataset.rows, recipe.left_out)
    learned = dataset.take(kept)
    final = refit(holdout.fit, learned, holdout.training[kept], recipe, Stage(progress, 0.72, 0.99))
    model = ignoring_left_out(final.model, dataset, recipe)
    provisional = recipe.uses_filter_bank and len(learned) < results_to_vouch(recipe.confidence)
    notices = [*input_notices, *dataset.notices]
    if provisional:
        notices.insert(0, _provisional_notice(model))
    card = ModelCard(
        title=recipe.method.title,
        created=dt.datetime.now().astimezone().isoformat(timespec="seconds"),
        version=__version__,
        recipe=_with_full_names(recipe, dataset).to_json(),
        facts=describe(samples, recipe, holdout, final),
        held_out=held_out,
        baselines=baselines,
        importance=overall_influence(model),
        curve_steps=holdout.curve_steps,
        curve=holdout.curve,
        provisional=provisional,
        sources=tuple(source.label for source in samples.sources if source.label),
    )
    # Lists of notices are cut short for display, so those about the target come first.
    notices.sort(key=lambda notice: notice.column not in (None, dataset.target.heading.name))
    return replace(model, card=replace(card, notices=(*_advice_notices(card), *notices)))


def plan_training(samples: Samples, recipe: Recipe, progress: Progress = SILENT) -> SplitPlan:
    """Returns how the samples would be used. Raises the UserError that training would, as far as can be foreseen."""
    recipe, _ = screen_inputs(samples, recipe, progress)
    return plan_split(build_dataset(samples, recipe), recipe)


def _advice_notices(card: ModelCard) -> Iterator[Notice]:
    """Yields the warning that goes with every estimate of a model that should not be used as it is."""
    if card.advice is Advice.DO_NOT_USE:
        text = tr("Do not rely on this model: on held-out samples it did no better than a constant guess.")
        yield Notice(NO_SKILL, text, Severity.WARNING)
    if card.simpler:
        text = tr("A simpler method did clearly better on the held-out samples: {method}.", method=card.simpler.title)
        yield Notice(NO_BETTER, text, Severity.WARNING)


def _with_full_names(recipe: Recipe, dataset: Dataset) -> Recipe:
    names = tuple(variable.heading.name for variable in dataset.inputs)
    return replace(recipe, target=dataset.target.heading.name, inputs=names)


def _provisional_notice(model: Model) -> Notice:
    """Returns the notice of a model with too few results to vouch for its interval."""
    cause = tr(
        "This model is provisional: it is based on {count} results, and a reliable {confidence} interval needs "
        "{needed_count}.",
        count=len(model.schema.history),
        needed_count=results_to_vouch(model.confidence),
        confidence=format_confidence(model.confidence),
    )
    advice = tr("It keeps learning from each new result in your workbook, so you do not need to retrain it.")
    # A warning would be repeated with every estimate, long after the model has outgrown it.
    return Notice("provisional", sentences(cause, advice))

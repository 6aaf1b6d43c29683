"""The card of a model that was adapted to another site."""

import datetime as dt
from dataclasses import replace

from wqdesk import __version__
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_confidence, format_day, listed, sentences, tr, trn
from wqdesk.engine.models.card import Baseline, ModelCard, Outcomes
from wqdesk.engine.models.conformal import errors_needed
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.influence import overall_influence
from wqdesk.engine.studies.transfer.adaptation import CORRECTED, FINE_TUNED, LOCAL_RATIO, UNCHANGED
from wqdesk.engine.training.dataset import Dataset
from wqdesk.engine.training.model_card import interval_fact, sites_fact, subject_facts
from wqdesk.engine.training.recipe import Recipe

CARD_TITLES = {
    UNCHANGED: tr("Another site's model, unchanged"),
    CORRECTED: tr("Another site's model, corrected"),
    FINE_TUNED: tr("Another site's model, fine-tuned"),
    LOCAL_RATIO: tr("Local ratio"),
}


def provisional_card(
    model: Model, estimates: Estimates, local: Dataset, method: str, held_out: Outcomes, unchanged: Outcomes
) -> ModelCard:
    """Returns the card of `model`, which is the model of `estimates` adapted to the `local` samples."""
    old = estimates.model
    facts = (
        *subject_facts(model, estimates.samples),
        sites_fact(model),
        (tr("Adapted from"), _origin(old, local)),
        (tr("Adapted on"), _span(estimates, local)),
        (tr("Adapted how"), tr("by the method that had the smallest leave-one-out MAE")),
        (tr("Scored on"), tr("each local sample in turn, with the method chosen and fitted without it")),
        (tr("Earlier results"), tr("not used")),
        interval_fact(model),
    )
    return ModelCard(
        title=CARD_TITLES[method],
        created=dt.datetime.now().astimezone().isoformat(timespec="seconds"),
        version=__version__,
        recipe=_local_recipe(estimates, local),
        facts=facts,
        held_out=held_out,
        baselines=(Baseline(UNCHANGED, tr("the model unchanged"), unchanged.scores(), held_out.scores().mae),),
        importance=overall_influence(model),
        notices=_notices(old, model, len(local)),
        provisional=True,
        sources=tuple(dict.fromkeys((*old.card.sources, *(source.label for source in estimates.samples.sources)))),
    )


def _origin(old: Model, local: Dataset) -> str:
    origin = tr("{model}, trained on {date}.", model=old.name, date=old.card.created[:10])
    absent = [each.heading.label for each in old.schema.inputs if each not in local.inputs]
    if not absent:
        return origin
    fallback = tr("Without {names}, a robust line on its other inputs stands in for it.", names=listed(absent))
    return sentences(origin, fallback)


def _span(estimates: Estimates, local: Dataset) -> str:
    dates = estimates.samples.dates[local.rows[local.dated]]
    if not len(dates):
        return trn("{count} local sample", "{count} local samples", len(local))
    return trn(
        "{count} local sample, {first} to {last}",
        "{count} local samples, {first} to {last}",
        len(local),
        first=format_day(dates[0], year=True),
        last=format_day(dates[-1], year=True),
    )


def _notices(old: Model, new: Model, count: int) -> tuple[Notice, ...]:
    text = trn(
        "This model is provisional: it is based on only {count} local sample. "
        "Train the site's own model when there are more results.",
        "This model is provisional: it is based on only {count} local samples. "
        "Train the site's own model when there are more results.",
        count,
    )
    provisional = Notice("provisional", text, Severity.WARNING)
    if new.confidence == old.confidence:
        return (provisional,)
    text = tr(
        "The interval is for {given}: {wanted} needs {needed} local samples, and there are {count}.",
        given=format_confidence(new.confidence),
        wanted=format_confidence(old.confidence),
        needed=errors_needed(old.confidence) + 1,
        count=count,
    )
    return provisional, Notice("lower_confidence", text)


def _local_recipe(estimates: Estimates, local: Dataset) -> str:
    """The old model's recipe under this sheet's headers, for when the site has results enough for its own."""
    old = estimates.model
    if not old.card.recipe or not estimates.measured:
        return ""
    columns = zip(old.schema.inputs, estimates.inputs, strict=True)
    names = tuple(column.name for variable, column in columns if variable in local.inputs)
    recipe = Recipe.from_json(old.card.recipe)
    return replace(recipe, target=estimates.measured.name, inputs=names, left_out=(), high_from=0.0).to_json()

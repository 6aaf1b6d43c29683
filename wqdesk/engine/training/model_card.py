"""The model card's account of a model's data and settings."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from wqdesk.engine.core.arrays import Bools, dates_of
from wqdesk.engine.core.text import format_confidence, format_day, format_share, listed, sentences, tr, trc, trn
from wqdesk.engine.learners.folds import Candidate
from wqdesk.engine.learners.settings import complete
from wqdesk.engine.models.applicability import NO_ANCHOR
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import Dataset, splits_by_date
from wqdesk.engine.training.fitting import Fit
from wqdesk.engine.training.holdout import Holdout
from wqdesk.engine.training.recipe import NONDETECTS, SEED, Recipe

NAMED_LEFT_OUT = 200
NAMED_SITES = 6
Fact = tuple[str, str]


def describe(samples: Samples, recipe: Recipe, holdout: Holdout, final: Fit) -> tuple[Fact, ...]:
    """Returns the facts of a newly trained model, each as a name and its detail."""
    model = final.model
    dataset = holdout.dataset
    schema = model.schema
    scales = zip((schema.target, *schema.inputs), (schema.target_scale, *schema.input_scales), strict=True)
    logged = [variable.heading.label for variable, scale in scales if scale.logarithmic]
    return (
        *subject_facts(model, samples),
        (tr("Trained on"), _span(dataset, ~np.isin(dataset.rows, recipe.left_out))),
        sites_fact(model),
        (tr("Scored on"), _scored_on(holdout, recipe)),
        *_method_facts(final),
        (tr("Log scale"), listed(logged) or tr("none")),
        (tr("Earlier results"), _earlier_results(model)),
        (NONDETECTS.label, NONDETECTS.show(recipe.nondetects)),
        (tr("Left out by the user"), _left_out(samples, dataset, recipe)),
        interval_fact(model),
        (SEED.label, str(recipe.seed)),
    )


def subject_facts(model: Model, samples: Samples) -> tuple[Fact, ...]:
    """Returns what the model estimates, from which columns, and from which files."""
    return (
        (trc("test to estimate", "Estimates"), model.schema.target.heading.title),
        (tr("From"), listed([variable.heading.title for variable in model.schema.inputs])),
        (tr("Data"), listed([source.label or tr("pasted cells") for source in samples.sources])),
    )


def sites_fact(model: Model) -> Fact:
    """Returns the model's sites by name, or their number if there are many."""
    sites = [name for name in model.schema.history.site_names if name]
    if len(sites) > NAMED_SITES:
        return tr("Sites"), trn("{count} site", "{count} sites", len(sites))
    return tr("Sites"), listed(sites) or tr("not given")


def interval_fact(model: Model) -> Fact:
    """Returns the interval's confidence, and what it rests on."""
    return tr("Interval"), trn(
        "{confidence}, from {count} held-out error",
        "{confidence}, from {count} held-out errors",
        len(model.schema.history),
        confidence=format_confidence(model.confidence),
    )


def _span(dataset: Dataset, among: Bools) -> str:
    days = dataset.days[among & dataset.dated]
    count = int(among.sum())
    if not len(days):
        return trn("{count} sample", "{count} samples", count)
    first, last = (format_day(each, year=True) for each in dates_of(np.floor(days[[0, -1]])))
    return trn("{count} sample, {first} to {last}", "{count} samples, {first} to {last}", count, first=first, last=last)


def _scored_on(holdout: Holdout, recipe: Recipe) -> str:
    samples = _span(holdout.dataset, holdout.scored)
    if (holdout.scored & holdout.training).any():
        return tr("{samples}, each estimated from the results before it", samples=samples)
    if splits_by_date(holdout.dataset, recipe):
        return tr("{samples}, the latest", samples=samples)
    return tr("{samples}, drawn at random", samples=samples)


def _method_facts(final: Fit) -> Iterator[Fact]:
    bank = final.model.predictor.bank
    learner_share = 1.0
    if bank:
        learner_share = bank.learner_share
        if bank.design.anchor != NO_ANCHOR:
            name = final.model.schema.inputs[bank.design.anchor].heading.label
            yield tr("Starts from"), tr("a ratio to {name}, which each result refines", name=name)
    for candidate, weight in zip(final.candidates, final.weights, strict=True):
        yield candidate.learner.title, _learner_detail(candidate, learner_share * weight)


def _learner_detail(candidate: Candidate, weight: float) -> str:
    declared = candidate.learner.settings
    values = complete(declared, candidate.settings)
    parts: list[str] = [tr("{name}: {value}", name=each.label, value=each.show(values[each.name])) for each in declared]
    if weight < 1:
        parts.insert(0, tr("{share} of the blend", share=format_share(weight)))
    return _in_series(parts) if parts else tr("no settings")


def _in_series(parts: Sequence[str]) -> str:
    return reduce(lambda first, second: trc("series", "{first}; {second}", first=first, second=second), parts)


def _earlier_results(model: Model) -> str:
    if not model.uses_results:
        return tr("not used")
    if not model.uses_dates:
        return tr("used by site")
    return tr("used from {days} days after their sample", days=f"{model.schema.delay:g}")


def _left_out(samples: Samples, dataset: Dataset, recipe: Recipe) -> str:
    rows = dataset.rows[np.isin(dataset.rows, recipe.left_out)]
    if not len(rows):
        return tr("none")
    if reasons := [each.text for each in recipe.exclusions if each.covers(samples).any()]:
        return sentences(trn("{count} sample.", "{count} samples.", len(rows)), _in_series(reasons))
    names = listed([samples.describe(row) for row in rows[:NAMED_LEFT_OUT]], NAMED_LEFT_OUT)
    return trn("{count} sample: {names}", "{count} samples: {names}", len(rows), names=names)

"""Training a new plant's models, all with the recommended recipe."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.models.card import Advice
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.exclusions import Exclusion
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import plan_training, train


def obstacles(samples: Samples, targets: Sequence[str], left_out: Collection[int], progress: Progress) -> list[Notice]:
    """Returns why any of these models cannot be trained, as far as that is known without fitting them."""
    found = []
    for target in targets:
        try:
            plan_training(samples, Recipe(target, left_out=tuple(sorted(left_out))), progress)
        except UserError as error:
            found.append(_no_model(samples, target, error.notice))
    return found


def train_each(
    samples: Samples,
    targets: Sequence[str],
    left_out: Collection[int],
    exclusions: Sequence[Exclusion],
    progress: Progress,
) -> dict[str, Model | Notice]:
    """Returns each target's model, or the reason why it has none that should be used."""
    outcomes: dict[str, Model | Notice] = {}
    for index, target in enumerate(targets):
        recipe = Recipe(target, left_out=tuple(sorted(left_out)), exclusions=tuple(exclusions))
        try:
            model = train(samples, recipe, Stage(progress, index / len(targets), (index + 1) / len(targets)))
        except UserError as error:
            outcomes[target] = _no_model(samples, target, error.notice)
            continue
        no_skill = Notice("no_skill", tr("On past samples, its estimates were no better than a constant guess."))
        outcomes[target] = _no_model(samples, target, no_skill) if model.card.advice is Advice.DO_NOT_USE else model
    return outcomes


def _no_model(samples: Samples, target: str, reason: Notice) -> Notice:
    name = find_column(samples, target).heading.short_name
    text = sentences(tr("{test} cannot be estimated yet.", test=name), reason.text)
    return replace(reason, text=text, severity=Severity.WARNING)

"""Grid and greedy search over a model's settings. Only the last step, default against tuned, sees the test period."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.core.threads import in_parallel
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.learners.trees.boostforest import BOOSTFOREST, EXTRA_TREES
from wqdesk.engine.learners.trees.forest import QUICK_FOREST
from wqdesk.engine.models.card import Advice, Outcomes, Scores
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.predictors import Trees
from wqdesk.engine.models.skill import lacks_skill
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.search_folds import SHOW_EVERY_SECONDS, Folds, HeldOut, hold_out
from wqdesk.engine.studies.tuning.plans import Plan
from wqdesk.engine.training.dataset import build_dataset
from wqdesk.engine.training.input_screening import screen_inputs
from wqdesk.engine.training.recipe import Recipe

MOST_COMBINATIONS = 5000
SHARE_TREES = (QUICK_FOREST, BOOSTFOREST, EXTRA_TREES)
"""Their trees are independent, so a smaller forest is the first trees of a larger one."""


@frozen
class TriedSettings:
    settings: Settings
    scores: Scores
    """Cross-validated."""
    varied: str = ""
    """In a greedy search, the setting whose turn it was."""


@frozen
class TuningTest:
    """Scores on the same samples of the test period."""

    default: Scores
    tuned: Scores
    in_use: Scores | None
    beats_default: bool
    beats_in_use: bool
    """Both say whether the tuned settings have the lower RMSE by more than chance could explain."""
    lacks_skill: bool
    """Neither the tuned nor the default settings do better than a constant."""


@frozen
class Tuning:
    """Whole, or so far."""

    plan: Plan
    recipe: Recipe
    """With the default settings."""
    target: Heading
    notices: tuple[Notice, ...]
    default: TriedSettings
    tried: tuple[TriedSettings, ...] = ()
    """In the order tried."""
    test: TuningTest | None = None

    @property
    def best(self) -> TriedSettings:
        """Returns the best settings by cross-validation. The default wins a tie."""
        return min((self.default, *self.tried), key=lambda each: each.scores.rmse)

    @property
    def tuned(self) -> Recipe:
        return replace(self.recipe, settings=self.best.settings)


def tune(
    samples: Samples, recipe: Recipe, plan: Plan, progress: Progress = SILENT, in_use: Model | None = None
) -> Tuning:
    """Searches the plan's settings, and tests the best. The recipe decides all but the model and its settings."""
    if plan.count > MOST_COMBINATIONS:
        text = tr(
            "This grid is too large to finish: it has {count} combinations, and the maximum is {most_count}. "
            "Give fewer values, or search one setting at a time.",
            count=plan.count,
            most_count=MOST_COMBINATIONS,
        )
        raise UserError("too_large", text)
    recipe = replace(recipe, model=plan.model, settings=plan.default)
    recipe.check()
    recipe, notices = screen_inputs(samples, recipe, Quiet(progress))
    dataset = build_dataset(samples, recipe)
    folds = Folds.of(dataset, recipe)
    x = folds.inputs(tuple(range(folds.input_count)))

    step = trn("Trying {count} combination of settings", "Trying {count} combinations of settings", plan.count)
    progress.step(0, step)
    default = _try_together(folds, x, [plan.default], progress)[0]
    tuning = Tuning(plan, recipe, dataset.target.heading, (*notices, *dataset.notices), default)
    tuning = _search(tuning, folds, x, Stage(progress, 0, 0.9))
    if math.isinf(tuning.best.scores.rmse):
        text = tr("The model failed to learn with all of these settings. Try other values.")
        raise UserError("collapsed", text)

    progress.step(0.9, tr("Testing the default and the tuned settings"))
    recipes = [recipe] if tuning.tuned == recipe else [recipe, tuning.tuned]
    # A model with no skill counts as no model, so beating it or losing to it means nothing.
    in_use = in_use if in_use and in_use.card.advice is not Advice.DO_NOT_USE else None
    held_out = hold_out(samples, [(dataset, each) for each in recipes], Stage(progress, 0.9, 1), in_use)
    return replace(tuning, test=_tested(held_out))


def _tested(held_out: HeldOut) -> TuningTest:
    default, tuned = held_out.outcomes[0], held_out.outcomes[-1]

    def beats(other: Outcomes | None) -> bool:
        return tuned is not None and (other is None or tuned.clearly_beats(other, squared=True))

    return TuningTest(
        default=held_out.scores[0],
        tuned=held_out.scores[-1],
        in_use=None if held_out.in_use is None else held_out.in_use.scores(),
        beats_default=beats(default),
        beats_in_use=beats(held_out.in_use),
        lacks_skill=all(each is None or lacks_skill(*each.exact) for each in (default, tuned)),
    )


def _search(tuning: Tuning, folds: Folds, x: Floats, progress: Progress) -> Tuning:
    plan = tuning.plan
    shown = -math.inf
    for varied in plan.grid if plan.greedy else [""]:
        grid = {varied: plan.grid[varied]} if varied else plan.grid
        start = tuning.best.settings
        wanted = [{**start, **dict(zip(grid, values, strict=True))} for values in itertools.product(*grid.values())]
        for tried in _try_all(folds, x, wanted, (tuning.default, *tuning.tried), progress):
            tuning = replace(tuning, tried=(*tuning.tried, *(replace(each, varied=varied) for each in tried)))
            progress.step(len(tuning.tried) / plan.count)
            if progress.watched and time.monotonic() > shown + SHOW_EVERY_SECONDS:
                progress.show(tuning)
                shown = time.monotonic()
    return tuning


def _shares_trees(folds: Folds) -> bool:
    return folds.learners(folds.recipe)[0].learner in SHARE_TREES


def _try_all(
    folds: Folds, x: Floats, wanted: Sequence[Settings], earlier: Sequence[TriedSettings], progress: Progress
) -> Iterator[list[TriedSettings]]:
    """Yields a few at a time: those that differ only in their number of trees share one forest."""
    shared = ("trees",) if _shares_trees(folds) else ()
    groups: dict[object, list[Settings]] = {}
    for settings in wanted:
        groups.setdefault(tuple(value for name, value in settings.items() if name not in shared), []).append(settings)
    known = {frozenset(each.settings.items()): each for each in earlier}
    repeats = [[known.get(frozenset(settings.items())) for settings in group] for group in groups.values()]
    new = [group for group, found in zip(groups.values(), repeats, strict=True) if not all(found)]
    with closing(in_parallel(lambda group: _try_together(folds, x, group, progress), new, progress)) as scored:
        for found in repeats:
            yield list(filter(None, found)) if all(found) else next(scored)


def _try_together(folds: Folds, x: Floats, group: Sequence[Settings], progress: Progress) -> list[TriedSettings]:
    largest = max(group, key=lambda each: each.get("trees", 0))
    learners = folds.learners(replace(folds.recipe, settings=largest))
    if not _shares_trees(folds):
        return [TriedSettings(largest, folds.cross_validate(learners, x, progress))]
    oof_predictions = np.empty((len(group), len(x)))
    for block, forest in folds.fits(learners[0], x, progress):
        assert isinstance(forest, Trees)
        oof_predictions[:, block] = [forest.first(each["trees"]).predict(x[block]) for each in group]
    return [TriedSettings(each, folds.scores(line)) for each, line in zip(group, oof_predictions, strict=True)]

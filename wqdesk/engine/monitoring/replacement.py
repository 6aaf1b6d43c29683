"""A new model beside the one that it would replace, on samples that neither had seen."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress, Stage, Unnamed
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.experiment import Experiment
from wqdesk.engine.studies.model_in_use import beside_model_in_use
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

MARGIN_CONFIDENCE = 0.95
FEWEST_DAYS = 8
"""Fewer days that agree are too easily one spell of weather or of the plant's running."""


@frozen(eq=False)
class Replacement:
    old: Model
    new: Model
    """Trained on every result, the latest too."""
    old_outcomes: Outcomes
    new_outcomes: Outcomes
    """On the same latest samples, from the new model as it is when trained without them. Empty if they share none."""
    new_results: int = 0
    """For a retrained model, the results that came since the old one was trained."""

    @property
    def gain(self) -> tuple[float, float]:
        """Returns by how much the new model's MAE is smaller, and the margin of that.

        The margin is from a paired t test with errors clustered by day, since a day's samples err together.
        """
        from scipy.special import stdtrit

        old = self.old_outcomes
        new = self.new_outcomes
        exact = old.qualifiers != ABOVE
        gains = (abs(old.estimate - old.observed) - abs(new.estimate - new.observed))[exact]
        day_of = np.unique(np.floor(old.days[exact]), return_inverse=True, equal_nan=False)[1]
        days = int(day_of.max(initial=0)) + 1
        if days < FEWEST_DAYS:
            return float(gains.sum() / max(len(gains), 1)), np.inf
        day_sums = np.bincount(day_of, gains - gains.mean())
        standard_error = np.sqrt((day_sums**2).sum() * days / (days - 1)) / len(gains)
        return float(gains.mean()), float(stdtrit(days - 1, (1 + MARGIN_CONFIDENCE) / 2) * standard_error)

    @property
    def new_is_better(self) -> bool:
        """Returns whether the new model's error is the smaller, however slightly."""
        return self.gain[0] > 0


def train_replacement(old: Model, samples: Samples, recipe: Recipe, progress: Progress = SILENT) -> Replacement:
    """Trains the recipe, and scores it beside `old` on the latest samples."""
    new = train(samples, recipe, Unnamed(progress, 0, 0.6))
    return compare_trained(old, new, samples, Stage(progress, 0.6, 1))


def compare_trained(old: Model, new: Model, samples: Samples, progress: Progress = SILENT) -> Replacement:
    """Scores `old`, and `new` as it is when trained without them, on the latest of the samples that `new` is from."""
    progress.step(0, tr("Comparing it with the model in use"))
    # A random split would flatter the new model alone.
    experiment = Experiment.of(samples, replace(Recipe.from_json(new.card.recipe), split="latest"), progress)
    holdout = experiment.holdout(experiment.recipe, Stage(progress, 0, 0.9))
    shared = beside_model_in_use(old, holdout.estimates, holdout.test_rows, progress)
    return Replacement(old, new, old_outcomes=shared.in_use, new_outcomes=shared.other)

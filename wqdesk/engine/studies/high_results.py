"""The sewer paper's Table 6 and its bootstrap interval, on the lab's own samples."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Stage
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.card import Outcomes, Scores
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.bootstrap import Bands, bootstrap
from wqdesk.engine.studies.comparison import SEWER_NETWORK
from wqdesk.engine.studies.experiment import Arm, ArmFailure, ArmResult, Experiment
from wqdesk.engine.training.high_results import NO_CORRECTION, PIECEWISE, SMOTE, high_threshold
from wqdesk.engine.training.recipe import Recipe

STRATEGIES = (NO_CORRECTION, SMOTE, PIECEWISE)
PAPERS_REFITS = 1000
FEW_HIGH = 10
"""Fewer high results than this cannot show that a correction helps."""


@frozen(eq=False)
class Strategy:
    arm: Arm
    outcomes: Outcomes
    """Of the test samples that it could estimate."""
    high: Bools

    @property
    def scores(self) -> Scores:
        return self.outcomes.scores()

    @property
    def high_scores(self) -> Scores:
        return self.outcomes.scores(self.high)


@frozen(eq=False)
class HighResultsStudy:
    """Whole, or so far."""

    experiment: Experiment
    threshold: float
    strategies: tuple[Strategy, ...] = ()
    """No correction comes first."""
    failures: tuple[ArmFailure, ...] = ()
    bands: Bands | None = None
    bootstrap_failure: Notice | None = None

    @property
    def best(self) -> Strategy:
        """The strategy with the lowest RMSE on the high results."""
        return min(self.strategies, key=lambda each: each.high_scores.rmse)

    @property
    def advised(self) -> Strategy:
        """The best strategy if enough high results show that it clearly helps, and otherwise no correction."""
        plain = self.strategies[0]
        ours, theirs = (each.outcomes.take(each.high) for each in (self.best, plain))
        helps = len(ours) == len(theirs) >= FEW_HIGH and ours.clearly_beats(theirs, squared=True)
        return self.best if helps else plain


def study_high_results(
    samples: Samples, recipe: Recipe, progress: Progress = SILENT, *, refits: int = PAPERS_REFITS
) -> HighResultsStudy:
    """Scores each strategy for results from the recipe's `high_from`. With no refits there is no bootstrap."""
    if recipe.method.picks_own_input:
        text = tr("{method} cannot be corrected for high results. Pick another method.", method=recipe.method.title)
        raise UserError("bad_setting", text)
    experiment = Experiment.of(samples, replace(recipe, high_results=NO_CORRECTION), progress)
    dataset = experiment.dataset
    threshold = high_threshold(dataset.y[experiment.training], recipe.high_from, dataset.target.heading.unit)
    arms = [Arm(key, replace(experiment.recipe, high_results=key, high_from=threshold)) for key in STRATEGIES]
    study = HighResultsStudy(experiment, threshold)
    before_bootstrap = 0.3 if refits else 1.0
    for arm, result in experiment.run(arms, 1, Stage(progress, 0, before_bootstrap)):
        if isinstance(result, ArmResult):
            outcomes = result.outcomes.take(~np.isnan(result.outcomes.estimate))
            strategy = Strategy(arm, outcomes, outcomes.observed >= threshold)
            study = replace(study, strategies=(*study.strategies, strategy))
        elif arm.key == NO_CORRECTION:
            raise UserError(result.reason.code, result.reason.text, column=result.reason.column)
        else:
            study = replace(study, failures=(*study.failures, result))
        progress.show(study)
    return _with_bootstrap(study, refits, Stage(progress, before_bootstrap, 1)) if refits else study


def _with_bootstrap(study: HighResultsStudy, refits: int, progress: Progress) -> HighResultsStudy:
    recipe = replace(study.experiment.recipe, use_history=False)
    if recipe.model != "bp":
        recipe = replace(recipe, model="bp", settings=SEWER_NETWORK)
    try:
        holdout = study.experiment.holdout(recipe, Stage(progress, 0, 0))
        for bands in bootstrap(holdout, refits, recipe.seed, progress):
            study = replace(study, bands=bands)
            progress.show(study)
    except UserError as error:
        return replace(study, bootstrap_failure=error.notice)
    return study

"""The papers' methods beside the recommended model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.models.card import WORTHWHILE_GAIN, Outcomes, Scores
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.experiment import Arm, ArmFailure, ArmResult, Experiment, estimated_by_all
from wqdesk.engine.training.fitting import for_ratio
from wqdesk.engine.training.methods import RATIO, RECOMMENDED
from wqdesk.engine.training.recipe import Recipe

SEWER_NETWORK: Settings = {"hidden": "3", "activation": "tanh", "optimiser": "lbfgs", "scaling": "minmax"}
PAPERS_METHODS: dict[str, tuple[str, Settings]] = {
    "bp-lbfgs": ("bp", SEWER_NETWORK),
    "bp-adam": ("bp", {**SEWER_NETWORK, "optimiser": "adam"}),
    "bp-sgd": ("bp", {**SEWER_NETWORK, "optimiser": "sgd"}),
    "boostforest": ("boostforest", {}),
    "boostforest-equal": ("boostforest", {"weighting": "equal"}),
    "rf": ("rf", {}),
    "gbrt": ("gbrt", {}),
    "svr": ("svr", {}),
    "rvm": ("rvm", {}),
    "bp-32-16": ("bp", {"hidden": "32,16", "activation": "relu", "optimiser": "adam"}),
    "linear": ("linear", {}),
}
"""Each arm's key, with its model and settings."""
ONE_INPUT = "one-input"
ONE_INPUT_NETWORK: Settings = {**SEWER_NETWORK, "hidden": "5"}


@frozen(eq=False)
class MethodScore:
    """An arm's means over its repeats so far."""

    arm: Arm
    scores: Scores
    reported: Outcomes
    """The held-out samples that training would score it on, which on a short record are more."""
    mse: float
    aic: float
    bic: float
    parameters: float
    seconds: float
    mae_range: tuple[float, float]
    outcomes: Outcomes
    """Of the first repeat."""
    on_shared: Outcomes
    """Those of the samples that every method could estimate, for comparing one with another."""


@frozen(eq=False)
class Comparison:
    """Whole, or so far."""

    experiment: Experiment
    as_published: bool
    repeats: int
    methods: tuple[MethodScore, ...]
    """The smallest MAE first."""
    failures: tuple[ArmFailure, ...]
    finished: bool

    @property
    def recommended(self) -> MethodScore:
        """The recommended model, or the best method while that has no score."""
        return next((each for each in self.methods if each.arm.key == RECOMMENDED), self.methods[0])

    @property
    def advised(self) -> MethodScore:
        """The best method if it clearly beats the recommended model, and otherwise that model."""
        best, own = self.methods[0], self.recommended
        is_worthwhile = best.scores.mae < (1 - WORTHWHILE_GAIN) * own.scores.mae
        return best if is_worthwhile and best.on_shared.clearly_beats(own.on_shared) else own


def compare(
    samples: Samples, recipe: Recipe, progress: Progress = SILENT, *, as_published: bool = True, repeats: int = 1
) -> Comparison:
    """Trains every method on the same samples, and scores it on the same held-out ones."""
    # The papers' methods need more samples than the recommended one, so too few for them is too few to compare.
    experiment = Experiment.of(samples, replace(recipe, model="linear", settings={}), progress)
    arms = _arms(experiment, as_published)
    results: dict[str, list[ArmResult]] = {}
    failures: list[ArmFailure] = []

    def so_far(finished: bool) -> Comparison:
        methods = sorted(score_methods(arms, results), key=lambda each: (math.isnan(each.scores.mae), each.scores.mae))
        return Comparison(experiment, as_published, repeats, tuple(methods), tuple(failures), finished)

    for arm, result in experiment.run(arms, repeats, progress):
        if isinstance(result, ArmFailure):
            results.pop(arm.key, None)
            failures.append(result)
        else:
            results.setdefault(arm.key, []).append(result)
        if progress.watched and results:
            progress.show(so_far(False))
    comparison = so_far(True)
    if not comparison.methods or math.isnan(comparison.methods[0].scores.mae):
        raise UserError("too_few", tr("No test sample could be scored. Choose inputs with fewer gaps."))
    return comparison


def _arms(experiment: Experiment, as_published: bool) -> list[Arm]:
    def recipe(model: str, settings: Settings, aided: bool) -> Recipe:
        return replace(experiment.recipe.as_published(model, settings), log_scale=aided, use_history=aided)

    arms = [Arm(RECOMMENDED, recipe(RECOMMENDED, {}, aided=True))]
    for key, (model, settings) in PAPERS_METHODS.items():
        arms.append(Arm(key, recipe(model, settings, aided=not as_published)))
    closest_input = for_ratio(experiment.dataset, experiment.training).inputs[0].heading
    network = recipe("bp", ONE_INPUT_NETWORK, aided=not as_published)
    arms.append(Arm(ONE_INPUT, replace(network, inputs=(closest_input.name,))))
    arms.append(Arm(RATIO, recipe(RATIO, {}, aided=False)))
    return arms


def score_methods(arms: Sequence[Arm], results: Mapping[str, Sequence[ArmResult]]) -> list[MethodScore]:
    """Returns the means of each arm that has results. `results` has each key's repeats so far, in order.

    Each is scored on all the test samples that it can estimate, as it would be after training.
    """
    import pandas as pd

    repeats = range(max(map(len, results.values()), default=0))
    shared = [estimated_by_all([own[repeat] for own in results.values() if len(own) > repeat]) for repeat in repeats]
    methods = []
    for arm in arms:
        if own := results.get(arm.key):
            table = pd.DataFrame([_measures(result, among) for result, among in zip(own, shared, strict=False)])
            means = table.mean(skipna=False).to_dict()
            means["count"] = round(means["count"])
            methods.append(
                MethodScore(
                    arm=arm,
                    scores=Scores(**{each.name: means[each.name] for each in fields(Scores)}),
                    reported=own[0].reported or own[0].outcomes,
                    mse=means["mse"],
                    aic=means["aic"],
                    bic=means["bic"],
                    parameters=means["parameters"],
                    seconds=means["seconds"],
                    mae_range=(table["mae"].min(), table["mae"].max()),
                    outcomes=_among(own[0].outcomes, estimated_by_all(own[:1])),
                    on_shared=_among(own[0].outcomes, shared[0]),
                )
            )
    return methods


def _among(outcomes: Outcomes, rows: Bools) -> Outcomes:
    return outcomes if rows.all() else outcomes.take(rows)


def _measures(result: ArmResult, shared: Bools) -> dict[str, float]:
    """Returns an arm's scores, with Akaike's and Schwarz's criteria, which compare only on the same samples."""
    scores = result.outcomes.scores(estimated_by_all([result]))
    count = max(int((shared & (result.outcomes.qualifiers != ABOVE)).sum()), 1)
    shared_mse = result.outcomes.scores(shared).rmse ** 2
    misfit = count * math.log(shared_mse) if shared_mse > 0 else math.nan
    return {
        **asdict(scores),
        "mse": scores.rmse**2,
        "aic": misfit + 2 * result.parameters,
        "bic": misfit + result.parameters * math.log(count),
        "parameters": result.parameters,
        "seconds": result.seconds,
    }

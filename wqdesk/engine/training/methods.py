"""The models that a user can ask for: the recommended one, each learner, and the spreadsheet's two rules."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, quantile
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.catalog import LEARNERS
from wqdesk.engine.learners.folds import Candidate
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.linear import ROBUST_LINE, line_with_growing_errors
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.learners.trees.boostforest import EXTRA_TREES
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.models.predictors import Blend, Fitted, InOwnUnits, Network, line
from wqdesk.engine.models.recent_results import RECENT_COUNT
from wqdesk.engine.models.transforms import back_all

RECOMMENDED = "auto"
RATIO = "ratio"
MEDIAN = "median"
# A line may fall to zero or under it, where there is no logarithm.
LOWEST_SHARE = 0.03


@frozen
class Method:
    key: str
    title: str
    summary: str
    settings: tuple[Setting, ...]
    candidates: Callable[[Settings], list[Candidate]]
    """Several are blended, each weighted by how it does in cross-validation. The first is watched as it learns."""
    has_priors: bool = False
    """It starts from what is known of the tests, and learns result by result with a filter bank."""
    picks_own_input: bool = False
    """A spreadsheet rule: there are no inputs to search, no settings to tune and no high results to correct."""
    of_ratios: bool = False
    """The rule takes ratios to its input."""


def _single(learner: Learner) -> Method:
    return Method(learner.key, learner.title, learner.summary, learner.settings, lambda s: [Candidate(learner, s)])


def _fit_line_and_trees(x: Floats, y: Floats, settings: Settings, run: Run) -> Blend:
    """Fits a robust line, and trees to its residuals. The line carries the trend on where trees would level off."""
    trend = ROBUST_LINE.fit(x, y)

    def with_trend(trees: Fitted) -> Blend:
        return Blend((trend, trees), np.ones(2))

    if watch := run.watch:
        run = replace(run, watch=lambda step, trees: watch(step, with_trend(trees)))
    return with_trend(EXTRA_TREES.fit(x, y - trend.predict(x), settings, run))


def _fit_rule(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    """Fits a fixed ratio to the one input on log scales, and otherwise the median result."""
    slope = float(settings["proportional"])
    return line(np.array([slope]), float(np.median(y - slope * x[:, 0])))


def _rule(key: str, title: str, summary: str, of_ratios: bool) -> Method:
    proportional = Setting(
        "proportional", tr("Proportional"), True, tr("Whether the target is a multiple of the input.")
    )
    learner = Learner(key, title, summary, _fit_rule, (proportional,))
    return Method(key, title, summary, (), lambda s: [Candidate(learner, s)], picks_own_input=True, of_ratios=of_ratios)


LINE_AND_TREES = replace(EXTRA_TREES, key="linetrees", title=tr("Line and extra trees"), method=_fit_line_and_trees)

METHODS = {
    method.key: method
    for method in (
        Method(
            RECOMMENDED,
            tr("Recommended"),
            tr("Works from as few as 8 results, and keeps learning from each new one."),
            (),
            lambda settings: [Candidate(LINE_AND_TREES, {"trees": 30, "max_leaves": 700})],
            has_priors=True,
        ),
        *map(_single, LEARNERS.values()),
        _rule(
            RATIO,
            tr("Recent ratio"),
            tr(
                "The spreadsheet method: COD (or a similar test) times the median ratio of the last {count} results.",
                count=RECENT_COUNT,
            ),
            of_ratios=True,
        ),
        _rule(
            MEDIAN,
            tr("Recent median"),
            tr("The median of the last {count} results, regardless of today's tests.", count=RECENT_COUNT),
            of_ratios=False,
        ),
    )
}


def additive_line(schema: ModelSchema) -> Learner:
    """Returns a learner that fits a line in the columns' own units, but takes and gives values on the schema's scales.

    Concentrations add up: BOD from several sources, or total phosphorus from its forms. Logs cannot say so, and fall
    short on a spill.
    """
    target = schema.target_scale
    inputs = schema.input_scales

    def fit(x: Floats, y: Floats, settings: Settings, run: Run) -> InOwnUnits:
        results = target.back(y)
        line = line_with_growing_errors(back_all(inputs, x), results)
        return InOwnUnits(line, inputs, target, quantile(results, LOWEST_SHARE))

    return Learner("additive", tr("Line in the lab's units"), "", fit)

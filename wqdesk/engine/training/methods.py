"""The models that a user can ask for: the recommended one, each learner, and the spreadsheet's two rules."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.catalog import LEARNERS
from wqdesk.engine.learners.folds import Candidate
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.linear import ROBUST_LINE
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.learners.trees.boostforest import EXTRA_TREES
from wqdesk.engine.models.predictors import Blend, Fitted, Network, line
from wqdesk.engine.models.recent_results import RECENT_COUNT

RECOMMENDED = "auto"
RATIO = "ratio"
MEDIAN = "median"


@dataclass(frozen=True)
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
    """The line carries the trend past the samples, where trees would level off."""
    trend = ROBUST_LINE.fit(x, y)

    def with_trend(trees: Fitted) -> Blend:
        return Blend((trend, trees), np.ones(2))

    if watch := run.watch:
        run = replace(run, watch=lambda step, trees: watch(step, with_trend(trees)))
    return with_trend(EXTRA_TREES.fit(x, y - trend.predict(x), settings, run))


def _fit_rule(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    """On log scales, a fixed ratio to the one input. Otherwise the median result."""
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

"""The exhaustive search over subsets of inputs, in full or as a race."""

import itertools
import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Quiet, Stage
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.core.threads import in_parallel, thread_count
from wqdesk.engine.models.card import Scores
from wqdesk.engine.models.predictors import squared_distances
from wqdesk.engine.studies.search_folds import SHOW_EVERY_SECONDS, Folds, Subset
from wqdesk.engine.studies.selection.screens import screen

MOST_RACED = 200_000
MOST_IN_FULL = 20_000
LONGEST_SECONDS = 2 * 3600

RACE_ROWS = 1500
"""On a longer record the race runs on this many samples, and its leaders are then scored on all."""
QUICK_RACE_ROWS = 3000
"""The same with two folds, so that each fit has as many."""
SHORTLIST = 6000
FIRST_HEAT = 48
HEAT = 16
FINALISTS = 16
FEWEST_RUN = 160
MOST_RUN = 800
LEADERS = 20
QUIET_RUN = 64
"""The race ends once this many sets in a row have missed the leaders. With an erratic model that takes longer."""

# The Gaussian process that guesses a set's error from its screens and its inputs.
POOR_QUANTILE = 0.85
SCREEN_WEIGHT = 0.5
MEMBER_WEIGHT = 0.25
SCREEN_SPREAD = 40
MEMBER_SPREAD = 4
LOCAL_VARIANCE = 0.5
NOISE_VARIANCE = 0.05
OPTIMISM_SDS = 1.5

Scored = dict[Subset, Scores]


def count_subsets(inputs: int, sizes: range) -> int:
    """Returns how many sets of these sizes can be drawn from this many inputs."""
    return sum(math.comb(inputs, size) for size in sizes)


def refuse_too_many(inputs: int, sizes: range, full: bool) -> None:
    """Raises UserError if there are more subsets than can be searched."""
    count = count_subsets(inputs, sizes)
    if full and count > MOST_IN_FULL:
        raise _too_large(inputs, sizes, tr("At most {count} can be fully scored.", count=MOST_IN_FULL))
    if count > MOST_RACED:
        raise _too_large(inputs, sizes, tr("At most {count} can be screened.", count=MOST_RACED))


def _too_large(inputs: int, sizes: range, why: str) -> UserError:
    count = count_subsets(inputs, sizes)
    extent = tr(
        "This search is too large to finish: there are {count} subsets of {sizes} among {inputs} inputs.",
        count=count,
        sizes=f"{sizes[0]}–{sizes[-1]}" if len(sizes) > 1 else sizes[0],
        inputs=inputs,
    )
    if count <= MOST_RACED:
        advice = tr("Turn off full scoring, use smaller subsets, or select fewer inputs.")
    else:
        advice = tr("Use smaller subsets, or select fewer inputs.")
    return UserError(
        "too_large", sentences(extent, why, advice, tr("You can use mutual information to make a shortlist first."))
    )


def search(folds: Folds, sizes: range, full: bool, progress: Progress, show: Callable[[Scored], None]) -> Scored:
    """Returns the subsets that were scored in full, with their scores. `show` is given those so far."""
    subsets = [subset for size in sizes for subset in itertools.combinations(range(folds.input_count), size)]
    scorer = SubsetScorer(folds, show)
    if full:
        seconds = scorer.seconds_each(subsets[-1], progress) * len(subsets) / thread_count()
        if seconds > LONGEST_SECONDS:
            why = tr("With this model it would take about {hours} hours.", hours=round(seconds / 3600))
            raise _too_large(folds.input_count, sizes, why)
        progress.step(0, _scoring_step(len(subsets), seconds))
        return scorer.score(subsets, progress)
    race_rows = QUICK_RACE_ROWS if folds.quick else RACE_ROWS
    if len(subsets) <= FINALISTS or len(folds) <= race_rows:
        return _race(scorer, subsets, progress)
    raced = _race(SubsetScorer(folds.thinned(race_rows), show), subsets, Stage(progress, 0, 0.6))
    progress.step(0.6, tr("Scoring the best subsets on all training samples"))
    return scorer.score(best_first(raced)[:FINALISTS], Stage(progress, 0.6, 1))


def _scoring_step(count: int, seconds: float = 0) -> str:
    if seconds <= 60:
        return trn("Scoring {count} subset", "Scoring {count} subsets", count)
    return trn(
        "Scoring {set_count} subsets, about {count} minute",
        "Scoring {set_count} subsets, about {count} minutes",
        round(seconds / 60),
        set_count=count,
    )


def best_first(scored: Scored) -> list[Subset]:
    """Returns the subsets in the order of their RMSE. A tie goes to the smaller set."""
    return sorted(scored, key=lambda subset: (scored[subset].rmse, len(subset), subset))


class SubsetScorer:
    """Cross-validates subsets with the recipe's own learners, each only once."""

    def __init__(self, folds: Folds, show: Callable[[Scored], None] | None = None) -> None:
        self.folds = folds
        self.scored: Scored = {}
        self._learners = folds.learners(folds.recipe)
        self._show = show
        self._shown = -math.inf

    def score(self, subsets: Sequence[Subset], progress: Progress) -> Scored:
        """Scores these subsets, and returns everything scored so far."""
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.scored]
        found = in_parallel(lambda subset: self._cross_validate(subset, progress), new, progress)
        for done, (subset, scores) in enumerate(zip(new, found, strict=True), 1):
            self.scored[subset] = scores
            progress.step(done / len(new))
            if self._show and progress.watched and time.monotonic() > self._shown + SHOW_EVERY_SECONDS:
                self._show(self.scored)
                self._shown = time.monotonic()
        return self.scored

    def seconds_each(self, subset: Subset, progress: Progress) -> float:
        """Returns a subset's time on one core. The first try may have kernels to compile, so the second counts."""
        self._cross_validate(subset, progress)
        start = time.process_time()
        self._cross_validate(subset, progress)
        return time.process_time() - start

    def _cross_validate(self, subset: Subset, progress: Progress) -> Scores:
        return self.folds.cross_validate(self._learners, self.folds.inputs(subset), Quiet(progress))


def _race(scorer: SubsetScorer, subsets: list[Subset], progress: Progress) -> Scored:
    """Screens every subset cheaply, then has the real model score those that look best, round by round."""
    if len(subsets) <= FEWEST_RUN:
        progress.step(0, _scoring_step(len(subsets)))
        return scorer.score(subsets, progress)
    progress.step(0, trn("Screening {count} subset", "Screening {count} subsets", len(subsets)))
    screens = screen(scorer.folds.thinned(RACE_ROWS), subsets, Stage(progress, 0, 0.2))
    best_rank = screens.argsort(0, kind="stable").argsort(0).min(1)
    shortlist = best_rank.argsort(kind="stable")[:SHORTLIST]
    subsets = [subsets[index] for index in shortlist]
    screens = screens[shortlist]
    members = np.zeros((len(subsets), scorer.folds.input_count))
    for row, subset in enumerate(subsets):
        members[row, subset] = 1

    progress.step(0.2, tr("Scoring the most promising subsets"))
    # The first heat reaches well down the list, to learn how far the screens can be trusted with this model.
    heat = np.unique(np.geomspace(8, len(subsets) // 2 + 8, FIRST_HEAT).astype(int) - 8)
    run = np.arange(0)
    while True:
        stage = Stage(progress, _share_done(len(run)), _share_done(len(run) + len(heat)))
        scored = scorer.score([subsets[index] for index in heat], stage)
        run = np.append(run, heat)
        errors = np.array([scored[subsets[index]].rmse for index in run])
        latest_leader = errors.argsort(kind="stable")[:LEADERS].max()
        settled = len(run) >= FEWEST_RUN and latest_leader < len(run) - QUIET_RUN
        if settled or len(run) >= min(MOST_RUN, len(subsets)):
            return scored
        bounds = _lower_confidence_bounds(screens, members, run, errors)
        bounds[run] = np.inf
        heat = bounds.argsort(kind="stable")[: min(HEAT, len(subsets) - len(run))]


def _share_done(sets_run: int) -> float:
    """Returns the progress to show. The end is not known, so it slows as it goes."""
    return 1 - 0.8 * math.exp(-1.5 * sets_run / FEWEST_RUN)


def _lower_confidence_bounds(screens: Floats, members: Floats, run: Ints, errors: Floats) -> Floats:
    """How low each subset's log error might be, by a Gaussian process on its screens and its inputs (GP-LCB)."""
    logs = np.log(np.clip(errors, 1e-300, 1e300))
    # How badly a poor set does is of no interest, and must not bend the fit.
    logs = np.minimum(logs, np.quantile(logs, POOR_QUANTILE))
    logs = (logs - logs.mean()) / (logs.std() + 1e-12)
    screens = (screens - screens[run].mean(0)) / (screens[run].std(0) + 1e-9)
    linear = np.column_stack([np.ones(len(screens)), SCREEN_WEIGHT * screens, MEMBER_WEIGHT * members])
    distances = squared_distances(members, members[run]) / MEMBER_SPREAD
    distances += squared_distances(screens, screens[run]) / SCREEN_SPREAD
    covariance = linear @ linear[run].T + LOCAL_VARIANCE * np.exp(-distances)
    inverse = np.linalg.inv(covariance[run] + NOISE_VARIANCE * np.eye(len(run)))
    variance = (linear**2).sum(1) + LOCAL_VARIANCE - ((covariance @ inverse) * covariance).sum(1)
    return covariance @ (inverse @ logs) - OPTIMISM_SDS * np.sqrt(np.maximum(variance, 0))

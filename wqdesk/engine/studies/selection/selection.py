"""Choosing inputs by four methods. Only the last step, which sets the methods side by side, sees the test period."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet, Stage
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.models.card import Outcomes, Scores
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.search_folds import FAILED, Folds, Subset, hold_out
from wqdesk.engine.studies.selection.rankings import (
    EXHAUSTIVE,
    MI,
    PCA,
    PEARSON,
    SELECTION_METHODS,
    InputRanking,
    by_correlation,
    by_error,
    by_influence,
    by_information,
)
from wqdesk.engine.studies.selection.search import Scored, SubsetScorer, count_subsets, refuse_too_many, search
from wqdesk.engine.training.dataset import Dataset, build_dataset
from wqdesk.engine.training.input_screening import screen_inputs
from wqdesk.engine.training.recipe import Recipe

USUAL_SIZES = range(3, 6)
MOST_ADDED = 6
"""With up to this many candidates, each is tried beside the baseline."""
LONG_RECORD = 10_000
"""With more training samples than this, sets are scored on a part of them, in quick folds."""
MOST_CROSS_VALIDATED = 24_000
MOST_HELD_OUT = 20_000
"""The training and test samples together on which the picks of a long record are tested."""


@frozen
class Search:
    methods: tuple[str, ...] = SELECTION_METHODS
    sizes: range | None = None
    """How many inputs a set may have. None for 3 to 5, or any number where there are no more than 5."""
    full: bool = False
    """Every subset is scored with the model and on every training sample, instead of a race."""


@frozen(eq=False)
class Pick:
    """What one method chose."""

    method: str
    inputs: Subset
    scores: Scores
    """Cross-validated."""
    outcomes: Outcomes | None = None
    """On the test period."""

    @property
    def test(self) -> Scores:
        return FAILED if self.outcomes is None else self.outcomes.scores()


@frozen
class Addition:
    inputs: Subset
    """The first is the baseline."""
    scores: Scores
    """Cross-validated."""


@frozen(eq=False)
class FeatureSelection:
    """Whole, or so far. Inputs are places in `candidates`."""

    recipe: Recipe
    target: Heading
    candidates: tuple[Heading, ...]
    sizes: range
    notices: tuple[Notice, ...]
    quick_samples: int = 0
    """On a long record, the number of training samples on which sets were scored."""
    rankings: tuple[InputRanking, ...] = ()
    picks: tuple[Pick, ...] = ()
    additions: tuple[Addition, ...] = ()
    in_use: Outcomes | None = None
    """Of the model in use, on the picks' test samples."""
    finished: bool = False

    @property
    def best(self) -> Pick:
        """Returns the best pick by cross-validation, never by the test period."""
        return min(self.picks, key=lambda pick: (pick.scores.rmse, len(pick.inputs), pick.method != EXHAUSTIVE))

    def ranking(self, method: str) -> InputRanking | None:
        return next((each for each in self.rankings if each.method == method), None)

    def names(self, inputs: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.candidates[column].name for column in inputs)

    def labels(self, inputs: Sequence[int]) -> list[str]:
        return [self.candidates[column].short_name for column in inputs]


def parse_sizes(text: str) -> range | None:
    """Returns the sizes in a text such as "4" or "3-5", or None for an empty one."""
    if not text.strip():
        return None
    match = re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|–|to|\.\.)\s*(\d{1,4})\s*)?", text)
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]):
        problem = tr("“{text}” is not a subset size. Enter a number such as 4, or a range such as 3 to 5.", text=text)
        raise UserError("bad_setting", problem)
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def rank_inputs(samples: Samples, recipe: Recipe, asked: Search, progress: Progress = SILENT) -> FeatureSelection:
    """Returns each method's ranking, from the training period alone."""
    selection, _, folds = _begin(samples, recipe, asked, progress)
    return _with_rankings(selection, folds, asked, progress)


def choose_inputs(
    samples: Samples, recipe: Recipe, asked: Search, progress: Progress = SILENT, in_use: Model | None = None
) -> FeatureSelection:
    """Returns the rankings, each method's pick, what each input adds to a baseline, and the picks' test scores."""
    selection, dataset, folds = _begin(samples, recipe, asked, progress)
    scorer = SubsetScorer(_for_scoring(folds, selection))
    selection = _with_rankings(selection, folds, asked, Stage(progress, 0, 0.7))
    if searched := selection.ranking(EXHAUSTIVE):
        scorer.scored.update({entry.inputs: entry.scores for entry in searched.entries if entry.scores})

    progress.step(0.7, tr("Scoring each method's choice"))
    picks = tuple(_pick(ranking, selection.sizes, scorer, progress) for ranking in selection.rankings)
    selection = replace(selection, picks=picks)
    if not np.isfinite(selection.best.scores.rmse):
        raise _learned_nothing()
    progress.show(selection)

    progress.step(0.77, tr("Measuring what each input adds"))
    selection = replace(selection, additions=_additions(selection, scorer, progress))
    progress.show(selection)

    progress.step(0.85, tr("Testing each method's choice"))
    return _with_tests(selection, samples, dataset, in_use, Stage(progress, 0.85, 1))


def _begin(
    samples: Samples, recipe: Recipe, asked: Search, progress: Progress
) -> tuple[FeatureSelection, Dataset, Folds]:
    recipe.check()
    progress.step(0, tr("Checking the candidate inputs"))
    screened, notices = screen_inputs(samples, recipe, Quiet(progress), keep_spare=True)
    dataset = build_dataset(samples, screened)
    sizes = _sizes(asked.sizes, len(dataset.inputs))
    if EXHAUSTIVE in asked.methods:
        refuse_too_many(len(dataset.inputs), sizes, asked.full)
    folds = Folds.of(dataset, screened)
    quick = len(folds) > LONG_RECORD and not asked.full
    selection = FeatureSelection(
        recipe=screened,
        target=dataset.target.heading,
        candidates=tuple(variable.heading for variable in dataset.inputs),
        sizes=sizes,
        notices=(*notices, *dataset.notices),
        quick_samples=min(len(folds), MOST_CROSS_VALIDATED) if quick else 0,
    )
    return selection, dataset, folds


def _sizes(asked: range | None, candidates: int) -> range:
    sizes = asked or (USUAL_SIZES if candidates > USUAL_SIZES[-1] else range(1, candidates + 1))
    if sizes[0] > candidates:
        text = trn(
            "There is only {count} input to choose from, too few for subsets of {size}. Use smaller subsets.",
            "There are only {count} inputs to choose from, too few for subsets of {size}. Use smaller subsets.",
            candidates,
            size=sizes[0],
        )
        raise UserError("bad_setting", text)
    return range(sizes[0], min(sizes[-1], candidates) + 1)


def _for_scoring(folds: Folds, selection: FeatureSelection) -> Folds:
    return replace(folds.thinned(selection.quick_samples), quick=True) if selection.quick_samples else folds


def _with_rankings(selection: FeatureSelection, folds: Folds, asked: Search, progress: Progress) -> FeatureSelection:
    before_search = 0.1 if EXHAUSTIVE in asked.methods else 1
    rankings = []
    if PEARSON in asked.methods:
        rankings.append(by_correlation(folds))
    if PCA in asked.methods:
        rankings.append(by_influence(folds))
    if MI in asked.methods:
        progress.step(0, tr("Measuring mutual information"))
        rankings.append(by_information(folds, selection.sizes, Stage(progress, 0, before_search)))
    if EXHAUSTIVE in asked.methods:
        count = count_subsets(len(selection.candidates), selection.sizes)

        def show(scored: Scored) -> None:
            progress.show(replace(selection, rankings=(*rankings, by_error(scored, count))))

        stage = Stage(progress, before_search, 1)
        searched = by_error(search(_for_scoring(folds, selection), selection.sizes, asked.full, stage, show), count)
        if not searched.entries:
            raise _learned_nothing()
        rankings.append(searched)
    return replace(selection, rankings=tuple(rankings))


def _learned_nothing() -> UserError:
    return UserError("collapsed", tr("This model could not learn from any subset of the inputs. Try another model."))


def _scores_of(subsets: Sequence[Subset], scorer: SubsetScorer, progress: Progress) -> dict[Subset, Scores]:
    """Returns each subset's scores. Its inputs are sorted, so it scores the same whichever method found it."""
    scored = scorer.score([tuple(sorted(subset)) for subset in subsets], Quiet(progress))
    return {subset: scored[tuple(sorted(subset))] for subset in subsets}


def _pick(ranking: InputRanking, sizes: range, scorer: SubsetScorer, progress: Progress) -> Pick:
    """Returns a method's best set. One that only orders the inputs takes as many as cross-validate best."""
    subsets = [ranking.entries[0].inputs] if ranking.method == EXHAUSTIVE else [ranking.order[:size] for size in sizes]
    scores = _scores_of(subsets, scorer, progress)
    best = min(subsets, key=lambda subset: scores[subset].rmse)
    return Pick(ranking.method, best, scores[best])


def _additions(selection: FeatureSelection, scorer: SubsetScorer, progress: Progress) -> tuple[Addition, ...]:
    """Returns the sewer paper's Table 2: COD alone, COD with each other input, and COD with all of them.

    With no COD, the baseline is the best single input of the best set. Of many candidates, only that set's are added.
    """
    count = len(selection.candidates)
    pool = tuple(range(count)) if count <= MOST_ADDED else selection.best.inputs
    cod = [place for place, heading in enumerate(selection.candidates) if heading.analyte in ("cod", "codmn")]
    alone = _scores_of([(column,) for column in cod or selection.best.inputs], scorer, progress)
    baseline = min(alone, key=lambda subset: alone[subset].rmse)
    others = [column for column in pool if column not in baseline]
    pairs = _scores_of([(*baseline, column) for column in others], scorer, progress)
    together = _scores_of([(*baseline, *others)] if len(others) > 1 else [], scorer, progress)
    worst_first = sorted(pairs.items(), key=lambda pair: -pair[1].rmse)
    return tuple(Addition(*each) for each in ((baseline, alone[baseline]), *worst_first, *together.items()))


def _with_tests(
    selection: FeatureSelection, samples: Samples, dataset: Dataset, in_use: Model | None, progress: Progress
) -> FeatureSelection:
    recipe = selection.recipe
    if selection.quick_samples:
        rows = np.sort(dataset.rows[stratified_subsample(len(dataset), MOST_HELD_OUT)])
        samples = samples.take(rows)
        recipe = replace(recipe, left_out=tuple(np.flatnonzero(np.isin(rows, recipe.left_out)).tolist()))
        dataset = build_dataset(samples, recipe)
    subsets = list(dict.fromkeys(tuple(sorted(pick.inputs)) for pick in selection.picks))
    choices = [(dataset.with_inputs(list(each)), replace(recipe, inputs=selection.names(each))) for each in subsets]
    held_out = hold_out(samples, choices, progress, in_use)
    outcomes = dict(zip(subsets, held_out.outcomes, strict=True))
    picks = tuple(replace(pick, outcomes=outcomes[tuple(sorted(pick.inputs))]) for pick in selection.picks)
    return replace(selection, picks=picks, in_use=held_out.in_use, finished=True)

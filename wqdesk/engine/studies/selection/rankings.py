"""The four methods' rankings of inputs, or of sets of inputs."""

import itertools

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.explore.components import principal_components
from wqdesk.engine.explore.correlation import pearson_with
from wqdesk.engine.models.card import Scores
from wqdesk.engine.studies.search_folds import Folds, Subset
from wqdesk.engine.studies.selection import mutual_information
from wqdesk.engine.studies.selection.search import Scored, best_first

PEARSON = "pearson"
PCA = "pca"
MI = "mi"
EXHAUSTIVE = "exhaustive"
SELECTION_METHODS = (PEARSON, PCA, MI, EXHAUSTIVE)
MOST_FORWARD_STEPS = 16
MOST_RANKED = 1000


@frozen
class RankedInputs:
    inputs: Subset
    score: float
    """The size of r or of the influence, the joint information in nats, or the cross-validated RMSE."""
    sign: int = 1
    scores: Scores | None = None


@frozen
class InputRanking:
    method: str
    entries: tuple[RankedInputs, ...]
    """Best first."""
    evaluated: int
    finalists: int = 0
    """The subsets that were scored in full."""

    @property
    def order(self) -> Subset:
        """Returns the inputs, the most useful first."""
        return tuple(dict.fromkeys(column for entry in self.entries for column in entry.inputs))


def by_correlation(folds: Folds) -> InputRanking:
    """Ranks single inputs by the size of Pearson's r with the target, over the whole training period."""
    history = folds.schema.history
    return _by_size(PEARSON, pearson_with(history.inputs, history.results))


def by_influence(folds: Folds) -> InputRanking:
    """Ranks single inputs by the size of the river paper's weighted influence on the principal components."""
    return _by_size(PCA, principal_components(folds.schema.history.inputs).influence)


def _by_size(method: str, signed: Floats) -> InputRanking:
    signed = np.nan_to_num(signed)
    entries = tuple(
        RankedInputs((column,), score=abs(float(signed[column])), sign=-1 if signed[column] < 0 else 1)
        for column in np.argsort(-abs(signed), kind="stable").tolist()
    )
    return InputRanking(method, entries, evaluated=len(entries))


def by_information(folds: Folds, sizes: range, progress: Progress) -> InputRanking:
    """Ranks the steps of a forward selection. Each entry is the inputs so far, in the order of their adding."""
    few = folds.thinned(mutual_information.MOST_ROWS)
    steps = min(folds.input_count, max(MOST_FORWARD_STEPS, sizes[-1]))
    chosen: Subset = ()
    entries = []
    added = mutual_information.forward_selection(few.scaled, few.results, folds.recipe.seed, progress)
    for column, information in itertools.islice(added, steps):
        chosen = (*chosen, column)
        entries.append(RankedInputs(chosen, information))
        progress.step(len(chosen) / steps)
    evaluated = sum(folds.input_count - step for step in range(steps))
    return InputRanking(MI, tuple(sorted(entries, key=lambda entry: -entry.score)), evaluated)


def by_error(scored: Scored, evaluated: int) -> InputRanking:
    """Ranks the subsets that a search scored in full, without those from which nothing was learned."""
    entries = tuple(
        RankedInputs(subset, scored[subset].rmse, scores=scored[subset])
        for subset in best_first(scored)[:MOST_RANKED]
        if np.isfinite(scored[subset].rmse)
    )
    return InputRanking(EXHAUSTIVE, entries, evaluated, finalists=len(scored))

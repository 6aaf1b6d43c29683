"""The sewer paper's two remedies for high results that are estimated too low. Each wraps a learner.

A wrapped learner works only on the rows that it is given, so no made-up sample ever reaches a fold that is scored.
"""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, stratified_subsample
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Stage
from wqdesk.engine.core.text import format_amount, sentences, tr
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.learners.folds import Candidate
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.models.predictors import Fitted, Piecewise, squared_distances

NO_CORRECTION = "none"
PIECEWISE = "piecewise"
SMOTE = "smote"
CORRECTIONS = {NO_CORRECTION: tr("no correction"), PIECEWISE: tr("piecewise"), SMOTE: "SMOTE"}

USUAL_SHARE = 0.05
USUAL_FEWEST = 20
FEWEST_EACH_SIDE = 8
NEIGHBOURS = 5
MOST_PARENTS = 4000


def high_threshold(results: Floats, asked: float, unit: str | None) -> float:
    """Returns the level asked for. For 0, that of the top 5%, or on a short record up to the top third."""
    count = min(max(round(USUAL_SHARE * len(results)), USUAL_FEWEST), len(results) // 3)
    threshold = asked or float(np.sort(results)[-count])
    high = int((results >= threshold).sum())
    if min(high, len(results) - high) < FEWEST_EACH_SIDE:
        cause = tr(
            "{high_count} of the {count} training results reach {level}. "
            "A correction for high results needs {fewest} on each side.",
            high_count=high,
            count=len(results),
            level=format_amount(threshold, unit, 6),
            fewest=FEWEST_EACH_SIDE,
        )
        advice = tr("Choose another threshold.") if len(results) >= 3 * FEWEST_EACH_SIDE else tr("Add more results.")
        raise UserError("too_few", sentences(cause, advice))
    return threshold


def corrected(candidates: list[Candidate], correction: str, asked: float, schema: ModelSchema) -> list[Candidate]:
    """Returns the candidates, each wrapped in the remedy that `correction` names."""
    if correction == NO_CORRECTION:
        return candidates
    unit = schema.target.heading.unit
    level = high_threshold(schema.history.results, asked, unit)
    threshold = float(schema.target_scale.forward(np.array([level]))[0])
    remedy = _piecewise if correction == PIECEWISE else _oversampled

    def wrap(learner: Learner) -> Learner:
        def fit(x: Floats, y: Floats, settings: Settings, run: Run) -> Fitted:
            high = y >= threshold
            # One block of dates may hold nearly all the high results, and leave its fold none to learn from.
            if min(high.sum(), (~high).sum()) <= NEIGHBOURS:
                return learner.fit(x, y, settings, run)
            return remedy(Candidate(learner, settings), x, y, threshold, run)

        title = tr(
            "{method}, {correction} from {level}",
            method=learner.title,
            correction=CORRECTIONS[correction],
            level=format_amount(level, unit, 6),
        )
        return replace(learner, title=title, method=fit)

    return [replace(candidate, learner=wrap(candidate.learner)) for candidate in candidates]


def _piecewise(candidate: Candidate, x: Floats, y: Floats, threshold: float, run: Run) -> Piecewise:
    """Fits a model for low and one for high results, and a first estimate that chooses between them."""
    router = candidate.fit(x, y, replace(run, progress=Stage(run.progress, 0, 0.5)))

    def piece(rows: Bools, start: float, end: float) -> Fitted:
        try:
            return candidate.fit(x[rows], y[rows], Run(run.seed, Stage(run.progress, start, end)))
        except UserError:  # A network can find nothing to learn on one side alone.
            return router

    some = stratified_subsample(len(y), 5000)
    first = router.predict(x[some])
    near = np.argsort(abs(first - threshold))[: max(20, len(first) // 20)]
    # As gradual as the first estimate is uncertain, but over before the usual low result is reached.
    room = threshold - float(np.median(y[y < threshold]))
    width = float(np.clip(np.median(abs(y[some] - first)[near]), room / 50, room / 4))
    return Piecewise(router, piece(y < threshold, 0.5, 0.9), piece(y >= threshold, 0.9, 1), threshold, width)


def _oversampled(candidate: Candidate, x: Floats, y: Floats, threshold: float, run: Run) -> Fitted:
    extra = smote(x, y, threshold, run)
    return candidate.fit(np.concatenate([x, extra[:, :-1]]), np.append(y, extra[:, -1]), run)


def smote(x: Floats, y: Floats, threshold: float, run: Run) -> Floats:
    """Returns rows of inputs and result that make high samples as common as the rest (Chawla et al., 2002).

    Each lies between a high sample and one of its nearest high neighbours.
    """
    random = np.random.default_rng(run.seed)
    high = np.flatnonzero(y >= threshold)
    wanted = max(len(y) - 2 * len(high), 0)
    high = random.permutation(high)[:MOST_PARENTS]
    centre, scale = standard_scale(x)
    points = (x[high] - centre) / scale
    nearest = np.empty((len(high), NEIGHBOURS), int)
    for rows in blocks(len(high), 256):
        run.progress.check()
        distances = squared_distances(points[rows], points)
        np.fill_diagonal(distances[:, rows], np.inf)
        nearest[rows] = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    parents = np.column_stack([x[high], y[high]])
    own = np.arange(wanted) % len(high)
    others = nearest[own, random.integers(NEIGHBOURS, size=wanted)]
    return parents[own] + random.random((wanted, 1)) * (parents[others] - parents[own])

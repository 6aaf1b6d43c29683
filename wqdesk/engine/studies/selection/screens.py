"""Cheap cross-validated errors for every subset, from lines and curves fitted many at a time."""

import itertools
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.threads import blocks, in_parallel
from wqdesk.engine.learners.folds import date_blocks
from wqdesk.engine.learners.learner import standard_scale
from wqdesk.engine.studies.search_folds import FOLDS, Folds, Subset

MOST_TO_CROSS = 6
"""A larger set has squares but no products of two inputs."""
CELLS_PER_TASK = 500_000
LINE_PENALTY = 1e-3
CURVE_PENALTY = 0.5
SOFT_LIMIT_SDS = 3
"""Before they are squared, inputs are bent so that none passes this."""


def screen(folds: Folds, subsets: Sequence[Subset], progress: Progress) -> Floats:
    """Returns, for each subset, the log RMSE of a line, of a quadratic surface, and of one on the inputs' ranks.

    The surfaces see curves and interactions, as networks do. On ranks they level off at the ends, as trees do.
    """
    filled = np.column_stack([folds.inputs((column,)) for column in range(folds.input_count)])
    centre, scale = standard_scale(filled)
    standard = ((filled - centre) / scale).T.copy()
    softened = SOFT_LIMIT_SDS * np.tanh(standard / SOFT_LIMIT_SDS)
    ranks = np.array([_middle_ranks(values) for values in standard])

    tasks = []
    for size, group in itertools.groupby(subsets, len):
        same = np.array(list(group))
        per_task = max(1, CELLS_PER_TASK // (len(folds) * (1 + size + len(_products(size)))))
        tasks += [same[part] for part in blocks(len(same), per_task)]

    def errors(task: Ints) -> Floats:
        line = _errors(folds, standard[task], curved=False)
        surface = _errors(folds, softened[task], curved=True)
        surface_on_ranks = _errors(folds, ranks[task], curved=True)
        return np.column_stack([line, surface, surface_on_ranks])

    found = []
    for part in in_parallel(errors, tasks, progress):
        found.append(part)
        progress.step(len(found) / len(tasks))
    return np.log(np.concatenate(found) + 1e-9 * folds.results.std() + 1e-300)


def _middle_ranks(values: Floats) -> Floats:
    """Returns midranks, scaled to about the mean and variance of standardised values."""
    ordered = np.sort(values)
    return 1.7 * ((np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(values) - 1)


def _products(size: int) -> list[tuple[int, int]]:
    pairs = itertools.combinations_with_replacement(range(size), 2)
    return [(first, second) for first, second in pairs if first == second or size <= MOST_TO_CROSS]


def _errors(folds: Folds, values: Floats, *, curved: bool) -> Floats:
    """Returns each subset's cross-validated RMSE. `values` is subsets by inputs by samples.

    Each fold's normal equations are those of all samples, less those of its block.
    """
    count, size, rows = values.shape
    products = _products(size) if curved else []
    y = folds.y
    terms = np.empty((count, 1 + size + len(products), rows))
    terms[:, 0] = 1
    terms[:, 1 : size + 1] = values
    for place, (first, second) in enumerate(products, size + 1):
        np.multiply(values[:, first], values[:, second], out=terms[:, place])
    held = date_blocks(rows, FOLDS)
    grams = np.array([terms[:, :, block] @ terms[:, :, block].transpose(0, 2, 1) for block in held])
    sums = np.array([terms[:, :, block] @ y[block] for block in held])[..., None]
    ridge = np.diag([0.0] + [LINE_PENALTY] * size + [CURVE_PENALTY] * len(products))
    weights = np.linalg.solve(grams.sum(0) + ridge - grams, sums.sum(0) - sums).transpose(0, 1, 3, 2)
    by_block = [each @ terms[:, :, block] for each, block in zip(weights, held, strict=True)]
    oof_predictions = np.concatenate(by_block, 2)[:, 0].clip(y.min(), y.max())
    return np.sqrt(((folds.schema.in_units(oof_predictions) - folds.results) ** 2).mean(1))

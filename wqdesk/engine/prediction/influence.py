"""Which inputs matter: how far an estimate moves when one input is put back to its usual value."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, spread_rows
from wqdesk.engine.models.model import Basis, Model
from wqdesk.engine.prediction.estimates import Estimates

OVERALL_ROWS, USUAL_ROWS = 200, 2000


def _outputs(model: Model, x: Floats) -> tuple[Floats, Floats]:
    """The learner's output for each row, and again with each input in turn at its median."""
    count, width = x.shape
    swapped = np.where(np.eye(width + 1, width, dtype=bool)[:, None], _usual(model.basis), x)
    outputs = model.estimator.fitted.predict(swapped.reshape(-1, width)).reshape(width + 1, count)
    return outputs[-1], outputs[:-1]


def _usual(basis: Basis) -> Floats:
    return np.median(basis.timeline.x[spread_rows(len(basis.timeline), USUAL_ROWS)], axis=0)


def overall_influence(model: Model) -> tuple[float, ...]:
    """Each input's share, over samples spread through the history."""
    x = model.basis.timeline.x
    as_is, swapped = _outputs(model, x[spread_rows(len(x), OVERALL_ROWS)])
    moves = abs(as_is - swapped).mean(1)
    return tuple((moves / max(moves.sum(), 1e-300)).tolist())


def sample_influence(estimates: Estimates, sample: int) -> dict[str, float]:
    """What each input, and the lab's earlier results, add to one estimate, in the target's unit."""
    model, centre = estimates.model, estimates.centres[sample]
    if estimates.spread_of[sample] != 0:
        return {}
    basis = model.basis
    raw = basis.numbers(column.take(np.array([sample])) for column in estimates.inputs)
    as_is, swapped = _outputs(model, basis.scaled(raw))
    moves = {variable.heading.label: move for variable, move in zip(basis.inputs, (as_is - swapped)[:, 0], strict=True)}
    if estimates.shifts[sample]:
        moves["Site, season, recent results"] = estimates.shifts[sample]
    without = basis.in_units(centre - np.array(list(moves.values())))
    return dict(zip(moves, (estimates.estimate[sample] - without).tolist(), strict=True))

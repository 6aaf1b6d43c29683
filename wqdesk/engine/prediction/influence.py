"""Which inputs matter: how far an estimate moves when one input is put back to its usual value."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.model import Model, ModelSchema
from wqdesk.engine.prediction.estimates import Estimates

OVERALL_ROWS = 200
USUAL_ROWS = 2000


def _outputs(model: Model, x: Floats) -> tuple[Floats, Floats]:
    """Returns the learner's output for each row, and again with each input in turn at its median."""
    count, width = x.shape
    swapped = np.where(np.eye(width + 1, width, dtype=bool)[:, None], _usual(model.schema), x)
    outputs = model.predictor.fitted.predict(swapped.reshape(-1, width)).reshape(width + 1, count)
    return outputs[-1], outputs[:-1]


def _usual(schema: ModelSchema) -> Floats:
    return np.median(schema.timeline.x[stratified_subsample(len(schema.timeline), USUAL_ROWS)], axis=0)


def overall_influence(model: Model) -> tuple[float, ...]:
    """Returns each input's share, over samples spread through the history."""
    x = model.schema.timeline.x
    as_is, swapped = _outputs(model, x[stratified_subsample(len(x), OVERALL_ROWS)])
    moves = abs(as_is - swapped).mean(1)
    return tuple((moves / max(moves.sum(), 1e-300)).tolist())


def sample_influence(estimates: Estimates, sample: int) -> dict[str, float]:
    """Returns what each input, and the lab's earlier results, add to one estimate, in the target's unit."""
    model = estimates.model
    schema = model.schema
    raw = schema.numbers(column.take(np.array([sample])) for column in estimates.inputs)
    as_is, swapped = _outputs(model, schema.scaled(raw))
    moves = {}
    for variable, value, move in zip(schema.inputs, raw[0], (as_is - swapped)[:, 0], strict=True):
        name = variable.heading.label
        moves[tr("{name} (inferred)", name=name) if np.isnan(value) else name] = move
    if estimates.correction[sample]:
        moves[tr("Site, season, recent results")] = estimates.correction[sample]
    without = schema.in_units(estimates.location[sample] - np.array(list(moves.values())))
    return dict(zip(moves, (estimates.estimate[sample] - without).tolist(), strict=True))

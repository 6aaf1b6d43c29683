"""Scores as the columns of a table, each declared once with its meaning."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr, with_unit
from wqdesk.engine.models.card import Scores
from wqdesk.engine.report.tables import Field


@frozen
class Measure:
    title: str
    meaning: str
    in_target_unit: bool = False
    percent: bool = False


MEASURES = {
    "count": Measure(tr("Samples"), ""),
    "r2": Measure(
        tr("R²"), tr("The share of the variation that is explained: 1 is perfect, and 0 is no better than the average.")
    ),
    "rmse": Measure(
        tr("RMSE"), tr("Root mean squared error. It is like MAE, but large misses count for more."), in_target_unit=True
    ),
    "mae": Measure(
        tr("MAE"), tr("Mean absolute error: how far the estimate is from the result, on average."), in_target_unit=True
    ),
    "mape": Measure(tr("MAPE (%)"), tr("The average error as a percentage of the result. Low results inflate it.")),
    "coverage": Measure(
        tr("Inside interval"), tr("The share of the results that fell inside their interval."), percent=True
    ),
    "bias": Measure(
        tr("Bias"),
        tr("The average of estimated − measured. It is negative when the estimates run low."),
        in_target_unit=True,
    ),
}
"""Under the name of each field of Scores."""
USUAL_MEASURES = ("r2", "rmse", "mae", "mape", "coverage")


def numbers_of(scores: Sequence[Scores], name: str) -> Floats:
    """Returns one measure, such as "rmse", of each model. It is NaN for a model that failed."""
    values = np.array([getattr(each, name) for each in scores], float)
    return np.where(np.isfinite(values), values, np.nan)


def score_field(name: str, scores: Sequence[Scores], unit: str | None, title: str = "") -> Field:
    """Returns the column of one of MEASURES, under its own title unless another is given."""
    measure = MEASURES[name]
    values = numbers_of(scores, name)
    return Field(
        with_unit(title or measure.title, unit if measure.in_target_unit else None),
        values.astype(int) if name == "count" else values,
        help=measure.meaning,
        percent=measure.percent,
    )


def score_fields(
    scores: Sequence[Scores], unit: str | None, names: Sequence[str] = USUAL_MEASURES
) -> tuple[Field, ...]:
    """Returns a column for each of the named measures."""
    return tuple(score_field(name, scores, unit) for name in names)

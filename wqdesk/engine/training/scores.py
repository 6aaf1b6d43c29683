"""Scores as the columns of a table, each with its meaning."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.tables import Field
from wqdesk.engine.models.card import Scores


def score_fields(scores: Sequence[Scores], unit: str | None) -> tuple[Field, ...]:
    def of(name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in scores], float)

    units = f" ({unit})" if unit else ""
    return (
        Field("R²", of("r2"), help="The share of the results' variation that is explained. 1 is perfect, 0 is none."),
        Field(f"RMSE{units}", of("rmse"), help="Root mean squared error. Like MAE, but large misses count for more."),
        Field(f"MAE{units}", of("mae"), help="Mean absolute error: the average distance from estimate to result."),
        Field("MAPE (%)", of("mape"), help="The average miss as a percentage of the result. Low results inflate it."),
        Field("Inside interval", of("coverage"), percent=True, help="The share of results that their interval held."),
    )

"""The rule of some permits that a period with any non-detect reports its median, in which non-detects rank lowest."""

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.daily_values import DailyValues
from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT


def take_medians(
    daily: DailyValues, table: pd.DataFrame, measured: pd.DataFrame, pending: pd.DataFrame, draws: tuple[Floats32, ...]
) -> None:
    """Puts medians in place of the means in `table` and in each of `draws`, for the periods with a non-detect.

    `measured` and `pending` have each period's days. Each of `draws` has a line for each open period.
    """
    open_places = np.cumsum(table["is_open"].to_numpy()) - 1
    to_come = daily.draws() if len(pending) else np.empty((0, 1), np.float32)
    for period, days in measured[table["nondetects"].to_numpy()[measured["period"]] > 0].groupby("period"):
        is_nondetect = (days["nondetects"] == days["results"]).to_numpy()
        detection_limit = days["stated"].to_numpy()[is_nondetect].max(initial=-np.inf)
        stated, low, high = (
            float(_median(np.where(is_nondetect, -np.inf, days[name])[:, None])[0])
            for name in ("stated", "low", "high")
        )
        if stated == -np.inf:
            table.loc[period, ["measured", "low", "high", "qualifier"]] = detection_limit, 0, detection_limit, BELOW
        else:
            qualifier = ABOVE if high > stated and days["above_range"].any() else EXACT
            table.loc[period, ["measured", "low", "high", "qualifier"]] = stated, low, high, qualifier
        table.loc[period, ["rest_may_average", "least_possible"]] = np.nan
        if table.loc[period, "is_open"]:
            own = to_come[pending.loc[pending["period"] == period, "place"]]
            known = np.repeat(np.where(is_nondetect, -np.inf, days["stated"])[:, None], own.shape[1], axis=1)
            endings = _median(np.vstack([known, own]))
            endings = np.where(endings == -np.inf, detection_limit, endings)
            for each in draws:
                each[open_places[period]] = np.exp(endings) if daily.geometric else endings


def _median(values: Floats) -> Floats:
    """Returns each column's median. A non-detect is -inf, so it is also the median of any pair that it is in."""
    return np.asarray(np.median(values, axis=0))

"""The rule of some permits that a period with any non-detect reports its median, in which non-detects rank lowest."""

import numpy as np

from wqdesk.engine.compliance.daily_values import DailyValues
from wqdesk.engine.compliance.frames import Frame
from wqdesk.engine.core.arrays import Floats32
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT


def take_medians(
    daily: DailyValues, table: Frame, measured: Frame, pending: Frame, draws: tuple[Floats32, ...]
) -> None:
    """Puts medians in place of the means in `table` and in each of `draws`, for the periods with a non-detect.

    `measured` and `pending` have each period's days. Each of `draws` has a line for each open period.
    """
    open_places = np.cumsum(table["is_open"]) - 1
    to_come = daily.draws() if pending.size else np.empty((0, 1), np.float32)
    for period in np.flatnonzero(table["nondetects"]).tolist():
        days = measured.take(measured["period"] == period)
        is_nondetect = days["nondetects"] == days["results"]
        detection_limit = days["stated"][is_nondetect].max(initial=-np.inf)
        # As -inf a non-detect ranks lowest, and is also the median of any pair that it is in.
        ranked = {name: np.where(is_nondetect, -np.inf, days[name]) for name in ("stated", "low", "high")}
        stated, low, high = (float(np.median(each)) for each in ranked.values())
        qualifier = ABOVE if high > stated and days["above_range"].any() else EXACT
        if stated == -np.inf:
            stated, low, high, qualifier = detection_limit, 0, detection_limit, BELOW
        figures = {"measured": stated, "low": low, "high": high, "qualifier": qualifier}
        for name, figure in (figures | {"rest_may_average": np.nan, "least_possible": np.nan}).items():
            table[name][period] = figure
        if table["is_open"][period]:
            own = to_come[pending["place"][pending["period"] == period]]
            endings = np.median(np.vstack([np.repeat(ranked["stated"][:, None], own.shape[1], axis=1), own]), axis=0)
            endings = np.where(endings == -np.inf, detection_limit, endings)
            for each in draws:
                each[open_places[period]] = np.exp(endings) if daily.geometric else endings

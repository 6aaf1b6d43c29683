"""What every average and load starts from, for a permit or for a site: each day's mean, and each day's flow."""

from typing import TYPE_CHECKING

import numpy as np

from wqdesk.engine.compliance.frames import Frame, Groups, look_up, site_day_keys
from wqdesk.engine.compliance.series import day_keys, results_of
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, Column
from wqdesk.engine.samples.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

# For each unit of load: the unit of flow, and the factor from that flow times mg/L.
# US permits prescribe 8.34, although the exact factor is 8.345.
LOAD_UNITS = {"lb/d": ("MGD", 8.34), "kg/d": ("m³/d", 1e-3)}


def sample_days(samples: Samples) -> Ints:
    """Returns the day that each sample is averaged in. An undated sample is a day by itself."""
    return day_keys(samples.days).astype(np.int64)


def daily_means(samples: Samples, rows: Ints, values: Floats) -> Frame:
    """Returns each `site` and `day`, in that order, with its `mean`. `values` are those of `rows`."""
    results = Frame(site=samples.site_codes[rows], day=sample_days(samples)[rows])
    days, firsts = Groups.by(results.site_days)
    return results.take(firsts).assign(mean=days.mean(values))


def daily_flows(samples: Samples, flows: Floats) -> Frame:
    """Returns the `daily_means` of the flows. A zero counts as no reading, or it would erase a load."""
    rows = np.flatnonzero(flows > 0)
    return daily_means(samples, rows, flows[rows])


def on_days(daily: Frame, sites: Ints, days: Ints) -> Floats:
    """Returns the `daily_means` of these sites and days, with NaN where there is none."""
    return look_up(daily.site_days, daily["mean"], site_day_keys(sites, days))


def mean_of_days(daily: Frame, site_count: int) -> Floats:
    """Returns each site's mean of its `daily_means`, or NaN."""
    return Groups(daily["site"], site_count).mean(daily["mean"])


def site_means(samples: Samples, column: Column, among: Bools, factors: Floats | None = None) -> "pd.DataFrame":
    """Returns `mean`, `sign` and `results` for each site code, with each day's results averaged first.

    A non-detect counts as half its limit. Where nothing was detected, half would claim a cleanness that was never
    measured, so the mean is "less than" that of the limits. With a result above the range it is "more than".
    `factors` turn each sample's concentration into a load.
    """
    import pandas as pd

    rows = np.flatnonzero(among & column.has_value)
    sites = samples.site_codes[rows]
    qualifiers = column.qualifiers[rows]
    site_count = len(samples.site_names)
    results = np.bincount(sites, minlength=site_count)
    none_detected = (np.bincount(sites, qualifiers == BELOW, site_count) == results) & (results > 0)
    any_above = np.bincount(sites, qualifiers == ABOVE, site_count) > 0
    at_limits = Variable.of(column, nondetect_factor=1.0).numbers(column)[rows]
    values = np.where(none_detected[sites], at_limits, results_of(column)[rows])
    values = values if factors is None else values * factors[rows]
    means = mean_of_days(daily_means(samples, rows, values), site_count)
    signs = np.select([none_detected, any_above], [BELOW, ABOVE], EXACT).astype(np.int8)
    return pd.DataFrame({"mean": means, "sign": signs, "results": results})

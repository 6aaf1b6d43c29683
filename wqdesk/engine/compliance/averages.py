"""What every average and load starts from, for a permit or for a site: each day's mean, and each day's flow."""

import numpy as np

from wqdesk.engine.compliance.frames import Frame, Groups, look_up, site_day_keys
from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.samples.samples import Samples

# For each unit of load: the unit of flow, and the factor from that flow times mg/L.
# US permits prescribe 8.34, although the exact factor is 8.345.
LOAD_UNITS = {"lb/d": ("MGD", 8.34), "kg/d": ("m³/d", 1e-3)}


def sample_days(samples: Samples) -> Ints:
    """Returns the day that each sample is averaged in. An undated sample is a day by itself."""
    return np.where(np.isnan(samples.days), 1e9 + np.arange(len(samples)), samples.days).astype(np.int64)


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

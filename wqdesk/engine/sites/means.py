"""Each site's mean, from the daily means of compliance/averages.py: as measured, and once every result is in."""

import zlib
from itertools import islice

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.averages import daily_means, sample_days
from wqdesk.engine.compliance.error_correlation import error_correlation_of
from wqdesk.engine.compliance.frames import Frame, Groups
from wqdesk.engine.compliance.series import AnalyteSeries, results_of, shares_of_day
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, Column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

DRAWS = 1000


def possible_means(
    series: AnalyteSeries, rows: Ints, factors: Floats, progress: Progress
) -> tuple[float, float, Floats]:
    """Returns the interval of one site's mean, and draws of it. Each row has a result or an estimate.

    `factors` make loads. The draws are seeded by the site's name, so the same samples give the same interval again.
    """
    from scipy import special  # Slow to load, so left to the worker.

    weights = shares_of_day(sample_days(series.samples)[rows], np.ones(len(rows), bool))
    weights = weights / weights.sum() * factors
    # With no dates to go by, errors are taken to be as alike as those of one day.
    days = np.nan_to_num(series.days[rows])
    model_of = series.model_of[rows]
    measured = series.measured[rows]
    mean = round(float(weights[measured] @ series.results[rows[measured]]), 10)
    draws = np.full(DRAWS, mean)
    random = np.random.default_rng(zlib.crc32(site_key(series.samples.sites[rows[0]]).encode(errors="replace")))
    for place in np.unique(model_of[~measured]):
        estimates = series.estimates[place]
        own = np.flatnonzero(model_of == place)
        own = own[np.argsort(days[own], kind="stable")]
        scores = error_correlation_of(estimates.model, np.ptp(days[own])).draw(days[own], DRAWS // 2, random)
        for part in (own[block] for block in blocks(len(own), 256)):
            progress.check()
            shares = special.ndtr(np.array(list(islice(scores, len(part)))))
            draws += weights[part] @ estimates.quantiles(rows[part], np.hstack([shares, 1 - shares]))
            mean += float(weights[part] @ estimates.means(rows[part]))
    lower, upper = np.quantile(draws, [(1 - series.confidence) / 2, (1 + series.confidence) / 2])
    return min(float(lower), mean), max(float(upper), mean), draws


def mean_of_days(daily: Frame, site_count: int) -> Floats:
    """Returns each site's mean of its `daily_means`, or NaN."""
    return Groups(daily["site"], site_count).mean(daily["mean"])


def site_means(samples: Samples, column: Column, among: Bools, factors: Floats | None = None) -> pd.DataFrame:
    """Returns `mean`, `sign` and `results` for each site code, with each day's results averaged first.

    A non-detect counts as half its limit. Where nothing was detected, half would claim a cleanness that was never
    measured, so the mean is "less than" that of the limits. With a result above the range it is "more than".
    `factors` turn each sample's concentration into a load.
    """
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

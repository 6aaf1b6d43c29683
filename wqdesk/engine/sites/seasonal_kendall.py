"""The seasonal Kendall test and its slope (Hirsch, Slack and Smith 1982; Sen 1968), for many sites at once.

Every value is a range from low to high, so that a non-detect needs no stand-in. Two values are ordered only if their
ranges do not overlap (Brown, Hollander and Korwar 1974), so a detection limit that falls makes no trend.
"""

import math

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen

HIGHEST_SERIAL_CORRELATION = 0.9


@frozen(eq=False)
class KendallTest:
    """Every array has one entry a site."""

    score: Floats
    """Kendall's S: the pairs of years that rise less those that fall, summed over the seasons."""
    variance: Floats
    """Of the score, if every season of every year is independent."""
    variance_by_years: Floats
    """Of the score, if only whole years are independent (Hirsch and Slack 1984)."""
    pairs: Ints
    slope: Floats
    """The median change a year."""

    def z(self, variance: Floats) -> Floats:
        """Returns the normal score for a variance, with the correction for continuity."""
        deviation = np.sqrt(variance)
        return np.asarray((self.score - np.sign(self.score)) / np.where(deviation > 0, deviation, np.inf))

    def p_values(self, variance: Floats) -> Floats:
        """Returns the two-sided p-value for a variance."""
        return np.array([math.erfc(abs(z) / math.sqrt(2)) for z in self.z(variance).tolist()])


def seasonal_kendall(low: Floats, high: Floats, years: Ints) -> KendallTest:
    """Tests each site for a trend. `low` and `high` are sites x seasons x years, with NaN for a gap."""
    earlier, later = np.triu_indices(len(years), 1)
    # The least change that the two ranges allow. For exact values it is their difference.
    rise = np.maximum(low[..., later] - high[..., earlier], 0)
    fall = np.maximum(low[..., earlier] - high[..., later], 0)
    change = rise - fall
    signs = (change > 0).astype(np.float32) - (change < 0)
    # The variance over all orders of a season's values (Kendall 1975). It allows for ties and overlaps.
    membership = np.eye(len(years), dtype=np.float32)
    balances = signs @ (membership[later] - membership[earlier])
    variance = (np.count_nonzero(signs, axis=(1, 2)) + (balances**2).sum((1, 2), dtype=float)) / 3
    # The same over all orders of whole years, which adds the covariance of every two seasons.
    by_years = ((signs.sum(1, dtype=float) ** 2).sum(1) + (balances.sum(1, dtype=float) ** 2).sum(1)) / 3
    slopes = (change / (years[later] - years[earlier])).reshape(len(low), -1)
    return KendallTest(
        score=signs.sum((1, 2), dtype=float),
        variance=variance,
        variance_by_years=by_years,
        pairs=np.count_nonzero(~np.isnan(slopes), axis=1),
        slope=_row_medians(slopes),
    )


def p_values_of(test: KendallTest, values: Floats, years: Ints) -> tuple[Floats, Floats]:
    """Returns p-values that allow for spells of some months, and ones that also allow for wet and dry years.

    The second take the larger of the two variances, since neither alone holds its level under both kinds of weather.
    """
    by_months = test.variance * serial_variance_factor(values, years, test.slope)
    return test.p_values(by_months), test.p_values(np.maximum(by_months, test.variance_by_years))


def serial_variance_factor(values: Floats, years: Ints, slope: Floats) -> Floats:
    """Returns how much wider the score's variance is because one season's result resembles the next.

    It is (1 + r) / (1 - r), as in Yue and Wang (2004), for the rank correlation r of neighboring seasons once the
    slope and each season's own level are taken out.
    """
    import pandas as pd

    detrended = values - np.nan_to_num(slope)[:, None, None] * (years - years[0])
    levels = _row_medians(detrended.reshape(-1, len(years))).reshape(*values.shape[:2], 1)
    in_time_order = (detrended - levels).transpose(0, 2, 1).reshape(len(values), -1)
    ranks = pd.DataFrame(in_time_order.T).rank()
    centred = ranks - ranks.mean()
    correlation = ((centred * centred.shift()).mean() / (centred**2).mean()).fillna(0).to_numpy()
    correlation = np.clip(correlation, 0, HIGHEST_SERIAL_CORRELATION)
    return np.asarray((1 + correlation) / (1 - correlation))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Returns the least false discovery rate at which each test is a discovery (Benjamini and Hochberg 1995)."""
    order = np.argsort(p_values)[::-1]
    rates = np.empty(len(p_values))
    rates[order] = np.minimum.accumulate(p_values[order] * len(p_values) / np.arange(len(p_values), 0, -1))
    return rates


def _row_medians(table: Floats) -> Floats:
    """Returns each row's median without its gaps. `np.nanmedian` is far slower, and warns of an empty row."""
    ordered = np.sort(table, axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(table))
    return np.asarray((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)

"""Each site's trend in one test, from its measured results only."""

import math
from enum import IntEnum

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.series import results_of
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, Column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.sites.seasonal_kendall import benjamini_hochberg, p_values_of, seasonal_kendall

SIGNIFICANCE_LEVEL = 0.05
LEAST_YEARS = 5
"""Four wet and dry years fall in rising or falling order one time in twelve, so they can show no trend at 5%."""
LEAST_PAIRS = 10
"""Of results from the same season of two years. With fewer, even a steady rise could be chance."""
LEAST_MONTHS_A_YEAR = 6
"""A site that is sampled in fewer has quarters for its seasons."""
MOST_CENSORED_FOR_A_SLOPE = 0.2
PAIRS_AT_ONCE = 500_000


class Trend(IntEnum):
    FALLING = -1
    STEADY = 0
    RISING = 1
    TOO_SHORT = 2

    @property
    def key(self) -> str | None:
        return None if self is Trend.TOO_SHORT else self.name.lower()


def site_trends(samples: Samples, column: Column, among: Bools, progress: Progress = SILENT) -> pd.DataFrame:
    """Returns each site's `trend`, `slope` (a year), `p_value`, `adjusted_p_value`, `first_year`, `last_year`."""
    results = _ranges(samples, column, among)
    months = results.groupby(["site", "year"])["month"].nunique().groupby("site")
    years = months.size()
    is_monthly = months.median() >= LEAST_MONTHS_A_YEAR
    trends = pd.DataFrame(np.nan, pd.RangeIndex(len(samples.site_names)), ["score", "slope", "p_value", "p_by_months"])
    for season_count, sites in ((12, is_monthly), (4, ~is_monthly)):
        own = results[results["site"].isin(years.index[sites & (years >= LEAST_YEARS)])]
        if len(own):
            tested = _test(own, season_count, progress)
            trends.loc[tested.index] = tested
    # Whole years are few, so their p-values are never small enough to survive a correction for many sites.
    # That correction is therefore made by months, and a trend must pass it as well as its own site's test.
    tested = trends["p_by_months"].dropna()
    discovery_rates = pd.Series(benjamini_hochberg(tested.to_numpy()), tested.index).reindex(trends.index)
    trends["adjusted_p_value"] = np.maximum(discovery_rates, trends["p_value"])
    trends["trend"] = np.select(
        [trends["p_value"].isna(), trends["adjusted_p_value"] > SIGNIFICANCE_LEVEL, trends["score"] > 0],
        [Trend.TOO_SHORT, Trend.STEADY, Trend.RISING],
        Trend.FALLING,
    )
    spans = (results["year"] + 1970).groupby(results["site"]).agg(first_year="min", last_year="max")
    return trends.drop(columns=["score", "p_by_months"]).join(spans)


def _ranges(samples: Samples, column: Column, among: Bools) -> pd.DataFrame:
    """Returns each dated result as a range. "<2" runs from nothing to just under 2."""
    rows = np.flatnonzero(among & column.has_value & ~np.isnat(samples.dates))
    qualifiers = column.qualifiers[rows]
    bounds = results_of(column, Variable.of(column, nondetect_factor=1.0))[rows]
    months = samples.dates[rows].astype("datetime64[M]").astype(np.int64)
    top = np.finfo(np.float32).max
    return pd.DataFrame(
        {
            "site": samples.site_codes[rows],
            "year": months // 12,
            "month": months % 12,
            "low": np.select([qualifiers == BELOW, qualifiers == ABOVE], [-top, np.nextafter(bounds, top)], bounds),
            "high": np.select([qualifiers == BELOW, qualifiers == ABOVE], [np.nextafter(bounds, -top), top], bounds),
            "value": results_of(column)[rows],
            "censored": qualifiers != EXACT,
        }
    )


def _test(results: pd.DataFrame, season_count: int, progress: Progress) -> pd.DataFrame:
    """Tests the sites that share a number of seasons. Several results in one season count as their median."""
    results = results.assign(season=results["month"] * season_count // 12)
    medians = results.groupby(["site", "season", "year"])[["low", "high", "value"]].median().reset_index()
    sites, site_places = np.unique(medians["site"], return_inverse=True)
    years, year_places = np.unique(medians["year"], return_inverse=True)
    grids = {name: np.full((len(sites), season_count, len(years)), np.nan) for name in ("low", "high", "value")}
    for name, grid in grids.items():
        grid[site_places, medians["season"], year_places] = medians[name]
    parts = []
    for block in blocks(len(sites), max(1, PAIRS_AT_ONCE // (season_count * math.comb(len(years), 2)))):
        progress.check()
        test = seasonal_kendall(grids["low"][block], grids["high"][block], years)
        by_months, cautious = p_values_of(test, grids["value"][block], years)
        columns = {"score": test.score, "slope": test.slope, "p_value": cautious, "p_by_months": by_months}
        part = pd.DataFrame(columns, sites[block])
        parts.append(part[test.pairs >= LEAST_PAIRS])
    tested = pd.concat(parts)
    censored = results.groupby("site")["censored"].mean().reindex(tested.index)
    return tested.assign(slope=tested["slope"].where(censored <= MOST_CENSORED_FOR_A_SLOPE))

"""Ranking sites by their mean concentration or load, from results where there are any and otherwise estimates."""

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.averages import LOAD_UNITS, daily_flows, daily_means, on_days, sample_days
from wqdesk.engine.compliance.series import AnalyteSeries, results_of
from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.quality.review import review
from wqdesk.engine.samples.columns import EXACT, Column, Heading
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.headings import unit_of
from wqdesk.engine.samples.places import detail_of
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.units import conversion, quantity
from wqdesk.engine.sites.means import DRAWS, mean_of_days, possible_means, site_means
from wqdesk.engine.sites.spans import latest_day

LATEST = 0
"""In place of a number of days: each site's own latest day."""
RANK_CONFIDENCE = 0.95
MOST_SIMULATED = 100
"""Only the worst sites with estimates get an interval, since each takes a simulation of its own."""
LOAD_UNIT = "kg/d"


@frozen(eq=False)
class SiteRanking:
    unit: str | None
    sites: pd.DataFrame
    """A row for each site, the worst first. See `rank_sites`."""
    absent: tuple[str, ...]
    """Sites with nothing to rank them by."""


def flow_columns(samples: Samples, heading: Heading) -> list[Column]:
    """Returns the columns of flow. That of the same stream or place as `heading` comes first."""

    def distance(flow: Column) -> tuple[bool, bool]:
        return flow.heading.stream != heading.stream, detail_of(flow.heading.label) != detail_of(heading.label)

    return sorted((column for column in samples.results if column.heading.analyte == "flow"), key=distance)


def has_load(heading: Heading) -> bool:
    """Returns whether the test times a flow is a load of pollution. Dissolved oxygen's is not."""
    return quantity(unit_of(heading)) == "concentration" and not heading.lower_is_worse


def load_factors(samples: Samples, heading: Heading, flow: Column) -> tuple[Floats, str]:
    """Returns what turns each concentration into a load, and the load's unit. A flow's unit is never guessed."""
    unit = (unit_of(heading) or "").partition(" as ")[0]
    to_milligrams = conversion(unit, "mg/L")
    flow_unit, factor = LOAD_UNITS[LOAD_UNIT]
    to_flow_unit = conversion(flow.heading.unit or "", flow_unit)
    flows = on_days(daily_flows(samples, results_of(flow)), samples.site_codes, sample_days(samples))
    if to_milligrams and to_flow_unit:
        return flows * to_milligrams[0] * to_flow_unit[0] * factor, LOAD_UNIT
    return flows, f"{unit} × {flow.heading.unit or flow.heading.label}"


def rank_sites(
    series: AnalyteSeries,
    days: float,
    flow: Column | None = None,
    sample_filter: SampleFilter | None = None,
    progress: Progress = SILENT,
) -> SiteRanking:
    """Ranks the sites over the last `days` that have a result or an estimate. With a flow, by load.

    The frame has `name`, `mean` and `rank`; `measured_mean` with its `sign`; `lowest_day`, `highest_day` and
    `last_day`; the counts `measured`, `estimated`, `unusual` and `queried`; and, for once every result is in, `lower`,
    `upper`, `best_rank`, `worst_rank` and `chance_first`.
    """
    samples = series.samples
    sample_filter = sample_filter or SampleFilter()
    factors, unit = (
        load_factors(samples, series.heading, flow) if flow else (np.ones(len(samples)), series.heading.unit)
    )
    rows = _recent_rows(series, days, sample_filter)
    rows = rows[~np.isnan(factors[rows])]
    sites = _totals(series, rows, factors)
    sign = 1 if series.heading.lower_is_worse else -1
    sites = sites.sort_values("mean", ascending=series.heading.lower_is_worse, kind="stable")
    sites["rank"] = (sign * sites["mean"]).rank(method="min").astype(int)
    _add_outlooks(sites, series, rows, factors, sign, progress)
    names = np.array(samples.site_names, object)
    sites["name"] = names[sites.index]
    absent = sample_filter.keeps_sites(names)
    absent[sites.index] = False
    return SiteRanking(unit, sites, tuple(names[absent]))


def _recent_rows(series: AnalyteSeries, days: float, sample_filter: SampleFilter) -> Ints:
    samples = series.samples
    usable = (series.measured | (series.model_of >= 0)) & sample_filter.keeps(samples)
    rows = np.flatnonzero(usable)
    own_days = pd.Series(samples.days[rows])
    last_day = latest_day(samples, usable)
    if days == np.inf or last_day is None:
        return rows
    if days == LATEST:
        return rows[own_days == own_days.groupby(samples.site_codes[rows]).transform("max")]
    last = day_number(last_day)
    return rows[own_days.between(last - days + 1, last)]


def _totals(series: AnalyteSeries, rows: Ints, factors: Floats) -> pd.DataFrame:
    samples = series.samples
    measured = series.measured[rows]
    values = series.results[rows]
    for place, estimates in enumerate(series.estimates):
        own = series.model_of[rows] == place
        values[own] = estimates.means(rows[own])
    values *= factors[rows]
    counts = {
        "measured": measured,
        "estimated": ~measured,
        "unusual": series.unusual[rows],
        "queried": review(samples).queried([series.column] if series.column else [])[rows],
    }
    sites = pd.DataFrame(counts).groupby(samples.site_codes[rows]).sum()
    sites["mean"] = pd.Series(mean_of_days(daily_means(samples, rows, values), len(samples.site_names))).round(10)
    sites["last_day"] = pd.Series(samples.days[rows]).groupby(samples.site_codes[rows]).max()
    measured_days = pd.DataFrame(daily_means(samples, rows[measured], values[measured])).groupby("site")["mean"]
    sites = sites.join(measured_days.agg(lowest_day="min", highest_day="max"))
    if series.column is None:
        return sites.assign(measured_mean=np.nan, sign=EXACT)
    means = site_means(samples, series.column, np.isin(np.arange(len(samples)), rows), factors)
    return sites.join(means[["mean", "sign"]].rename(columns={"mean": "measured_mean"}))


def _add_outlooks(
    sites: pd.DataFrame, series: AnalyteSeries, rows: Ints, factors: Floats, sign: int, progress: Progress
) -> None:
    """Adds where each mean and rank could end up. `sign` makes the worst mean the least."""
    simulated = np.flatnonzero(sites["estimated"] > 0)[:MOST_SIMULATED]
    ends = np.full((2, len(sites)), np.nan)
    draws = np.empty((len(simulated), DRAWS))
    site_of = series.samples.site_codes[rows]
    for line, place in enumerate(simulated):
        progress.step(line / len(simulated), tr("Ranking the sites"))
        own = rows[site_of == sites.index[place]]
        ends[0, place], ends[1, place], means = possible_means(series, own, factors[own], progress)
        draws[line] = sign * means
    sites["lower"], sites["upper"] = ends

    # A site's rank in a draw is one more than the number of sites that are worse in it.
    settled = np.delete(np.arange(len(sites)), simulated)
    settled_means = sign * sites["mean"].to_numpy()[settled]
    among_themselves = pd.DataFrame(draws).rank(method="min").to_numpy(int)
    drawn_ranks = among_themselves + np.searchsorted(settled_means, draws)
    passing = np.zeros((len(settled) + 1, DRAWS), np.int16)
    np.add.at(passing, (np.searchsorted(settled_means, draws, "right"), np.arange(DRAWS)), 1)
    ranks = np.empty((len(sites), DRAWS), np.int32)
    ranks[simulated] = drawn_ranks
    ranks[settled] = passing.cumsum(0, np.int32)[:-1] + np.searchsorted(settled_means, settled_means)[:, None] + 1
    ranks.sort(axis=1)
    tail = round(DRAWS * (1 - RANK_CONFIDENCE) / 2)
    sites["best_rank"] = np.minimum(ranks[:, tail], sites["rank"])
    sites["worst_rank"] = np.maximum(ranks[:, -1 - tail], sites["rank"])
    sites["chance_first"] = (ranks == 1).mean(1)

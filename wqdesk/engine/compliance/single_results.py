"""Measured results against a limit on single samples."""

import datetime as dt
import math
from dataclasses import dataclass, replace

import numpy as np

from wqdesk.engine.compliance.forecast import ForecastOf
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.period_status import Status
from wqdesk.engine.compliance.period_tables import meets_alternative
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.days import date_of, day_of
from wqdesk.engine.samples.schedule_routines import MAYBE


@dataclass(frozen=True, eq=False, slots=True)
class SingleResult:
    limit: Limit
    series: AnalyteSeries
    unit: str | None
    row: int
    """The sample's index."""
    value: float
    """In `unit`, which is the limit's. NaN for a bare qualifier."""
    qualifier: int
    tolerated: bool = False
    """It is one of the failures that the limit allows in a year."""
    queries: tuple[Query, ...] = ()
    """The open queries on its cell, its date or its site."""
    is_proposed: bool = False
    """It is beyond the limit only if the proposals of those queries are right, and has the value that they give."""

    @property
    def heading(self) -> Heading:
        return self.series.heading

    @property
    def site(self) -> str:
        return str(self.series.samples.sites[self.row])

    @property
    def day(self) -> dt.date | None:
        return day_of(self.series.samples.dates[self.row])


@dataclass(frozen=True, eq=False, slots=True)
class SiteResults:
    """One site's results against one limit."""

    worst: SingleResult
    count: int
    beyond: int
    unclear: int
    """Results such as ">20" or "<50" against 30."""
    corrected: float = math.nan
    """The worst result if the open queries' proposals are right, where that is another."""
    pending: int = 0
    """Samples that have neither a result nor an estimate yet."""
    chance: float = 0.0
    """The highest chance that one of those is beyond the limit, judged by the recent results. NaN with too few."""
    last_unclear: dt.date | None = None

    @property
    def pending_status(self) -> Status:
        """Returns where the samples that have neither a result nor an estimate are likely to stand."""
        if math.isnan(self.chance):
            return Status.CANNOT_ASSESS
        if self.chance > 0.5:
            return Status.LIKELY_EXCEEDED
        return Status.LIKELY_MET if self.chance < (1 - self.worst.series.confidence) / 2 else Status.AT_RISK


def single_results(
    placement: Placement, among: Bools, forecast_of: ForecastOf
) -> tuple[list[SiteResults], list[SingleResult]]:
    """Returns each site's tally of the samples `among` those given, and every result that is beyond the limit."""
    limit = placement.limit
    term = placement.own
    series = term.series
    samples = series.samples
    rows = np.flatnonzero(among & series.measured & limit.covers(samples))
    if not len(rows):
        return [], []
    assert series.column
    stated = series.stated[rows] * term.factor + term.offset
    qualifiers = series.qualifiers[rows]
    sites = samples.site_codes[rows]
    beyond, within = limit.judge(stated, qualifiers)
    failing = np.flatnonzero(~within & ~np.isnan(samples.days[rows]))
    days = samples.days[rows[failing]].astype(np.int64)
    excused = failing[meets_alternative(placement, sites[failing], days, forecast_of)]
    beyond[excused] = False
    within[excused] = True
    unclear = ~beyond & ~within
    values = np.where(np.isnan(series.column.values[rows]), np.nan, stated)

    def result(place: int) -> SingleResult:
        row = int(rows[place])
        return SingleResult(limit, series, placement.unit, row, float(values[place]), int(qualifiers[place]))

    # Within each site the worst result comes last, and of equal ones the latest.
    order = np.lexsort((samples.days[rows], limit.sign * qualifiers, limit.sign * stated, unclear, beyond, sites))
    worst = order[np.diff(sites[order], append=-1) != 0]
    counts, over, open_sided = (np.bincount(sites, each).astype(int).tolist() for each in (None, beyond, unclear))
    pending, chances = _pending_risks(placement, among, forecast_of)
    last_unclear = np.full(len(counts), -np.inf)
    np.fmax.at(last_unclear, sites[unclear], samples.days[rows[unclear]])
    tallies = [
        SiteResults(
            result(place),
            count=counts[site],
            beyond=over[site],
            unclear=open_sided[site],
            pending=int(pending[site]),
            chance=float(chances[site]),
            last_unclear=date_of(last_unclear[site]) if np.isfinite(last_unclear[site]) else None,
        )
        for place, site in zip(worst.tolist(), sites[worst].tolist(), strict=True)
    ]
    return tallies, [result(place) for place in np.flatnonzero(beyond).tolist()]


def _pending_risks(placement: Placement, among: Bools, forecast_of: ForecastOf) -> tuple[Ints, Floats]:
    """Returns each site's pending samples that no model speaks for, and the highest chance of an exceedance in them."""
    term = placement.own
    series = term.series
    samples = series.samples
    chances = np.zeros(len(samples.site_names))
    is_unmodelled = ~np.isin(samples.site_codes, series.modelled_sites)
    waiting = among & is_unmodelled & series.incubating & samples.was_sampled & placement.limit.covers(samples)
    if not (series.heading.is_slow and waiting.any() and samples.today):
        return np.zeros(len(chances), int), chances
    forecast = forecast_of(series)
    rows = forecast.pending["row"]
    # With too few results to project, the routine is unknown too, and a blank is most likely no sample.
    is_likely = (forecast.pending["chance"] > MAYBE) | ~np.isnan(forecast.draws[:, 0])
    places = np.flatnonzero((rows >= 0) & waiting[rows] & is_likely)
    draws = forecast.draws[places] * term.factor + term.offset
    shares = np.where(np.isnan(draws[:, 0]), np.nan, placement.limit.is_passed_by(draws).mean(1))
    with np.errstate(invalid="ignore"):
        np.maximum.at(chances, samples.site_codes[rows[places]], shares)
    return np.bincount(samples.site_codes[rows[places]], minlength=len(chances)), chances


def is_within_cap(result: SingleResult) -> bool:
    """Returns whether a failing result surely keeps to its limit's cap."""
    if result.limit.cap is None:
        return True
    _, within = replace(result.limit, value=result.limit.cap).judge(
        np.array([result.value]), np.array([result.qualifier])
    )
    return bool(within[0])

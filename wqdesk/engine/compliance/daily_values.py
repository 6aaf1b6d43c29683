"""One column in a limit's terms: its measured days, by the permit's rule for non-detects, and its results to come."""

from functools import cached_property

import numpy as np

from wqdesk.engine.compliance.averages import daily_flows, daily_means, on_days
from wqdesk.engine.compliance.forecast import Forecast, ForecastOf
from wqdesk.engine.compliance.frames import Frame, Groups, look_up
from wqdesk.engine.compliance.limits import Limit, NondetectRule, Quantity, inlet_sites
from wqdesk.engine.compliance.placement import LimitTerm, is_geometric
from wqdesk.engine.core.arrays import Bools, Floats, Floats32, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import ABOVE, BELOW
from wqdesk.engine.samples.unit_matching import NO_CHANGE

# A geometric mean has no use for a zero, so a count of none is taken as 1.
LEAST_COUNT = 1.0
FIGURES = ["value", "stated", "low", "high"]
COUNTS = ["results", "nondetects", "too_coarse", "above_range", "without_flow", "flow_below"]
# The least and the most that a non-detect counts as, in shares of its detection limit. The most is what is shown.
_NONDETECT_SHARES = {
    NondetectRule.NOT_STATED: (0.0, 1.0),
    NondetectRule.ZERO: (0.0, 0.0),
    NondetectRule.HALF: (0.5, 0.5),
    NondetectRule.DETECTION_LIMIT: (1.0, 1.0),
    NondetectRule.MEDIAN: (0.0, 1.0),
}


@frozen(eq=False)
class DailyValues:
    """Values are on the scale on which they are averaged: for a geometric mean, as logarithms."""

    term: LimitTerm
    limit: Limit
    since: float
    """The first day that matters."""
    forecast_of: ForecastOf

    @cached_property
    def forecast(self) -> Forecast:
        return self.forecast_of(self.term.series)

    @cached_property
    def geometric(self) -> bool:
        return is_geometric(self.limit, self.term.series)

    @property
    def counts_nondetects_in_full(self) -> bool:
        return self._nondetect_shares[1] == 1

    @cached_property
    def measured(self) -> Frame:
        """Returns a line for each site and day with a result, in that order.

        `value` is the day's mean by the permit's rule, `stated` has non-detects at their detection limit, and the
        truth lies from `low` to `high`. `share` is the part of the day's samples whose results are in.
        """
        results = self._results
        days, firsts = Groups.by(results.site_days)
        daily = Frame(site=results["site"][firsts], day=results["day"][firsts])
        daily |= {name: days.mean(results[name]) for name in FIGURES}
        daily |= {name: days.sum(results[name]) for name in COUNTS}
        pending_days, pending_counts = np.unique(self.forecast.pending.site_days, return_counts=True)
        daily["share"] = daily["results"] / (
            daily["results"] + look_up(pending_days, pending_counts, daily.site_days, 0)
        )
        return daily

    @cached_property
    def pending(self) -> Frame:
        """Returns the forecast's pending results by site and day, each with its `place` there and its day's `share`."""
        forecast = self.forecast
        keys = forecast.pending.site_days
        days, _ = Groups.by(keys)
        samples_that_day = days.sizes[days.of] + look_up(self.measured.site_days, self.measured["results"], keys, 0)
        pending = forecast.pending.assign(
            estimated=forecast.estimated,
            unreliable=forecast.unreliable | self._has_flow(ABOVE, forecast.pending["site"], forecast.pending["day"]),
            place=np.arange(len(keys)),
            share=1 / samples_that_day,
        )
        return pending.take(np.argsort(keys, kind="stable"))

    @cached_property
    def unread(self) -> Frame:
        """Returns the site and day of each cell that cannot be read as a result, in that order."""
        return self._sites_and_days(self.term.series.unread)

    @cached_property
    def overdue(self) -> Frame:
        """Returns the site and day of each sample whose result is overdue, in that order."""
        return self._sites_and_days(self.term.series.schedule.is_overdue & ~self.term.series.unread)

    def _sites_and_days(self, among: Bools) -> Frame:
        samples = self.term.series.samples
        rows = np.flatnonzero(among & (samples.days >= self.since))
        rows = rows[np.lexsort((samples.days[rows], samples.site_codes[rows]))]
        return Frame({"site": samples.site_codes[rows], "day": samples.days[rows].astype(np.int64)})

    def draws(self) -> Floats32:
        """Returns possible values for each of the forecast's pending results."""
        draws = self.forecast.draws
        if (self.term.factor, self.term.offset) != NO_CHANGE:
            draws = draws * np.float32(self.term.factor) + np.float32(self.term.offset)
        if self.term.flow:
            sites, days = (self.forecast.pending[name] for name in ("site", "day"))
            flows = np.repeat(self._flows_on(sites, days).astype(np.float32)[:, None], draws.shape[1], axis=1)
            unknown = np.isnan(flows[:, 0])
            flows[unknown] = self.forecast_of(self.term.flow).like_recent(
                self._flow_sites[sites[unknown]], days[unknown]
            )
            draws = draws * flows
        return np.log(np.maximum(draws, np.float32(1e-9))) if self.geometric else draws

    @property
    def _nondetect_shares(self) -> tuple[float, float]:
        if self.geometric and self.limit.nondetects is not NondetectRule.HALF:
            return _NONDETECT_SHARES[NondetectRule.DETECTION_LIMIT]
        return _NONDETECT_SHARES[self.limit.nondetects]

    @cached_property
    def _results(self) -> Frame:
        series = self.term.series
        samples = self.term.series.samples
        rows = np.flatnonzero(series.measured & (samples.days >= self.since))
        sites = samples.site_codes[rows]
        days = samples.days[rows].astype(np.int64)
        stated = series.stated[rows] * self.term.factor + self.term.offset
        nondetect = series.qualifiers[rows] == BELOW
        above_range = (series.qualifiers[rows] == ABOVE) | self._has_flow(ABOVE, sites, days)
        flows, least_flows, most_flows = self._flow_ranges(sites, days)
        flow_below = self._has_flow(BELOW, sites, days) & ~np.isnan(flows)
        least_flows = np.where(flow_below, 0, least_flows)

        # No rule may put a non-detect on either side of a limit that lies below its detection limit.
        too_coarse = nondetect & (stated * flows > self.limit.value) & (self.limit.quantity is not Quantity.REMOVAL)
        least, most = self._nondetect_shares
        values = {
            "value": np.where(nondetect, most, 1) * stated * flows,
            "stated": stated * flows,
            "low": np.select([too_coarse, nondetect], [0, least], 1) * stated * least_flows,
            "high": np.where(nondetect & ~too_coarse, most, 1) * stated * most_flows,
        }
        if self.geometric:
            values = {name: np.log(np.where(each <= 0, LEAST_COUNT, each)) for name, each in values.items()}
            values["low"] = np.minimum(values["low"], values["value"])
        return Frame({"site": sites, "day": days, **values}).assign(
            results=1,
            nondetects=nondetect,
            too_coarse=too_coarse,
            above_range=above_range,
            without_flow=np.isnan(flows),
            flow_below=flow_below,
        )

    def _flow_ranges(self, sites: Ints, days: Ints) -> tuple[Floats, Floats, Floats]:
        """Returns each day's flow, and the least and most that it can be: where it is missing, the site's extremes."""
        if not self.term.flow:
            return np.ones(len(days)), np.ones(len(days)), np.ones(len(days))
        flows = self._flows_on(sites, days)
        by_site = Groups(self._daily_flows["site"], len(self._flow_sites))
        least, most = (
            by_site.extreme(pick, self._daily_flows["mean"])[self._flow_sites[sites]] for pick in (np.fmin, np.fmax)
        )
        return flows, np.where(np.isnan(flows), least, flows), np.where(np.isnan(flows), most, flows)

    def _has_flow(self, qualifier: int, sites: Ints, days: Ints) -> Bools:
        """Returns on which of these days a flow was typed with this sign."""
        flow = self.term.flow
        if not flow:
            return np.zeros(len(days), bool)
        rows = np.flatnonzero(flow.qualifiers == qualifier)
        return on_days(daily_means(flow.samples, rows, np.ones(len(rows))), self._flow_sites[sites], days) > 0

    def _flows_on(self, sites: Ints, days: Ints) -> Floats:
        return on_days(self._daily_flows, self._flow_sites[sites], days)

    @cached_property
    def _daily_flows(self) -> Frame:
        """Returns each site's mean flow for each day. A flow with no number, such as "ND", is missing."""
        flow = self.term.flow
        assert flow
        is_bare = np.isnan(flow.column.values) if flow.column else False
        return daily_flows(flow.samples, np.where(is_bare, np.nan, flow.stated))

    @cached_property
    def _flow_sites(self) -> Ints:
        """Returns the site whose flow each site uses. A plant that meters only its inlet has that flow throughout."""
        names = self.term.series.samples.site_names
        metered = np.unique(self._daily_flows["site"])
        only_the_inlet = len(metered) == 1 and inlet_sites(names)[metered[0]]
        only_the_outlet = len(metered) == 1 and self.term.site is not None
        return np.full(len(names), metered[0]) if only_the_inlet or only_the_outlet else np.arange(len(names))

"""The results still to come for one test, and values that they could take.

A sample with an estimate draws on the model's errors. One without, such as a planned one, draws on its site's recent
results: log-normal, with Student's tails for an unknown spread, starting from where the latest result left off.
For a BOD they are raised in proportion, where the sample's own COD or the like is unusually high.
"""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property
from statistics import NormalDist

import numpy as np

from wqdesk.engine.compliance.averages import daily_means
from wqdesk.engine.compliance.error_correlation import ErrorCorrelation, error_correlation_of
from wqdesk.engine.compliance.frames import Frame, Groups
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, Floats, Floats32, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import BELOW
from wqdesk.engine.samples.places import place_of
from wqdesk.engine.samples.samples import Samples

MOST_DRAWS = 2000
FEWEST_DRAWS = 200
# Sites times draws. A sheet with thousands of sites gets fewer draws for each.
DRAW_BUDGET = 1_000_000
# An estimate's quantiles are worked out at a few normal scores, and its draws are interpolated between them.
FEWEST_NODES = 21
DRAWS_FOR_A_NODE = 16
LARGEST_NODE = 3.5
RECENT_DAYS_USED = 40
FEWEST_DAYS_USED = 3
# A site's spread, on the log scale, is shrunk towards this as if by so many results.
PRIOR_SPREAD = 0.4
PRIOR_RESULTS = 2
TAIL_DEGREES_OF_FREEDOM = 6
LARGEST_SCORE = 5.0
# A latest result this far from the recent level may be an upset. In this share of the draws, the upset lasts.
UPSET_IN_SD = 2.0
LASTING_UPSET_SHARE = 0.15
UNUSUAL_RISE_IN_SD = 1.5
RESULT_CORRELATION = ErrorCorrelation(lasting=0.2, fading=0.4, fade_days=7.0, same_day=0.4)


@frozen(eq=False)
class Forecast:
    series: AnalyteSeries
    until: int
    """The last day that matters."""
    set_aside: Bools | None = None
    """Results that say nothing of those to come: old ones with an open query."""
    assumed: Mapping[int, float] = field(default_factory=dict)
    """Values to try for some of the pending results, by their place in `pending`."""

    @cached_property
    def pending(self) -> Frame:
        """Returns a line for each result to come: `site`, `day`, `chance`, and `row`, or -1 with no sample yet."""
        samples = self.series.samples
        schedule = self.series.schedule
        taken = (schedule.chances > 0) & (samples.days <= schedule.last_sampled[samples.site_codes])
        rows = np.flatnonzero(taken & ~self.series.measured)
        ahead = schedule.days_to_come(self.until)
        table = Frame(
            {
                "site": np.append(samples.site_codes[rows], ahead.sites),
                "day": np.append(samples.days[rows], ahead.days).astype(np.int64),
                "chance": np.append(schedule.chances[rows], ahead.chances),
                "row": np.append(rows, np.full(len(ahead.days), -1)),
            }
        )
        # No estimate stands in for a result whose time is up.
        table = table.take(table["day"] >= schedule.oldest_pending)
        table["chance"][list(self.assumed)] = 1.0
        return table

    @cached_property
    def estimated(self) -> Bools:
        """Returns which pending results have an estimate."""
        return self._model_of >= 0

    @cached_property
    def unreliable(self) -> Bools:
        """Returns which pending results are of a sample whose estimate is missing, or does not count as evidence."""
        rows = self.pending["row"]
        modelled = np.isin(self.series.samples.site_codes[rows], self.series.modelled_sites)
        return (rows >= 0) & (self.series.unusual[rows] | (modelled & ~self.estimated))

    @property
    def draw_count(self) -> int:
        count = DRAW_BUDGET // max(1, len(self.series.samples.site_names))
        return int(np.clip(count, FEWEST_DRAWS, MOST_DRAWS)) // 2 * 2

    @cached_property
    def draws(self) -> Floats32:
        """Returns possible values for each pending result, in the series' unit. NaN where there is nothing to go by."""
        sites, days, rows = (self.pending[name] for name in ("site", "day", "row"))
        draws = np.empty((len(rows), self.draw_count), np.float32)
        draws[~self.estimated] = self.like_recent(sites[~self.estimated], days[~self.estimated])
        if (taken := ~self.estimated & (rows >= 0)).any() and self.series.heading.is_bod:
            draws[taken] *= self._organic_rises(rows[taken])[:, None]
        for place, estimates in enumerate(self.series.estimates):
            if (own := self._model_of == place).any():
                correlation = error_correlation_of(estimates.model, np.ptp(days[own]))
                first = days[own].min()
                scores = self._scores(correlation, first, days[own].max(), "estimates")
                nodes = np.linspace(-LARGEST_NODE, LARGEST_NODE, max(FEWEST_NODES, self.draw_count // DRAWS_FOR_A_NODE))
                shares = np.array([NormalDist().cdf(node) for node in nodes.tolist()])
                quantiles = estimates.quantiles(rows[own], shares).astype(np.float32)
                for day in np.unique(days[own]):
                    draws[own & (days == day)] = _interpolated(quantiles[days[own] == day], nodes, scores[day - first])
        for place, value in self.assumed.items():
            draws[place] = value
        return draws

    @cached_property
    def presence(self) -> Bools:
        """Returns, for each pending result and draw, whether the result comes at all."""
        days, chances = (self.pending[name] for name in ("day", "chance"))
        uniform = self._random("presence").random((np.ptp(days) + 1, self.draw_count), np.float32)
        return np.asarray(uniform[days - days.min()] < chances[:, None])

    def like_recent(self, sites: Ints, days: Ints) -> Floats32:
        """Returns possible results for these sites and days, judged by each site's recent ones."""
        if not len(days):
            return np.empty((0, self.draw_count), np.float32)
        recent = self._recent.take(sites)
        lags = np.abs(days - recent["last_day"])
        pull = RESULT_CORRELATION.fading * np.exp(-lags / RESULT_CORRELATION.fade_days)
        centres = (recent["centre"] + pull * (recent["last"] - recent["centre"])).astype(np.float32)

        first = min(days.min(), int(self.series.schedule.today))
        scores = self._scores(RESULT_CORRELATION, first, days.max(), "results")
        degrees = TAIL_DEGREES_OF_FREEDOM
        scores *= np.sqrt(degrees / self._random("tails").chisquare(degrees, self.draw_count))
        draws = scores.clip(-LARGEST_SCORE, LARGEST_SCORE).astype(np.float32)[days - first]
        draws *= recent["spread"].astype(np.float32)[:, None]
        draws += centres[:, None]
        departures = recent["last"] - recent["centre"]
        in_upset = abs(departures) > UPSET_IN_SD * recent["spread"]
        lasts = self._random("upsets").random(self.draw_count) < LASTING_UPSET_SHARE
        draws[np.ix_(in_upset, lasts)] += ((1 - pull) * departures)[in_upset, None].astype(np.float32)
        return np.exp(draws, out=draws) if self._logarithmic else draws

    def _organic_rises(self, rows: Ints) -> Floats:
        """Returns how many times its site's recent level each sample's COD or the like is. 1 unless that is unusual."""
        samples = self.series.samples
        sheet = [column.heading for column in samples.results]
        streams = (place_of(self.series.heading, sheet).stream, None)
        sites = samples.site_codes[rows]
        rises = np.zeros(len(rows))
        for column in samples.results:
            if column.heading.facts.organic and place_of(column.heading, sheet).stream in streams:
                values = column.values
                logs = np.log(np.where((values > 0) & (column.qualifiers != BELOW), values, np.nan))
                recent = _latest_days(samples, np.where(self.series.measured, logs, np.nan))
                by_site = Groups(recent["site"], len(samples.site_names))
                own = logs[rows] - by_site.mean(recent["mean"])[sites]
                is_unusual = own > UNUSUAL_RISE_IN_SD * np.sqrt(by_site.variance(recent["mean"]))[sites]
                rises = np.fmax(rises, np.where(is_unusual, own, 0))
        return np.exp(rises)

    @property
    def _logarithmic(self) -> bool:
        return not (self.series.heading.signed or self.series.heading.analyte == "ph")

    @cached_property
    def _model_of(self) -> Ints:
        rows = self.pending["row"]
        return np.where(rows >= 0, self.series.model_of[rows], -1)

    @cached_property
    def _recent(self) -> Frame:
        """Returns each site's `centre`, `spread`, `last` and `last_day`, from results and incubating estimates."""
        series = self.series
        samples = self.series.samples
        values = series.results.copy()
        if self.set_aside is not None:
            values[self.set_aside] = np.nan
        for place, estimates in enumerate(series.estimates):
            rows = self.pending["row"][self._model_of == place]
            values[rows] = estimates.estimate[rows]
        if self._logarithmic:
            lowest = values.min(initial=np.inf, where=values > 0)
            values = np.log(np.maximum(values, lowest / 2 if np.isfinite(lowest) else 1e-9))
        daily = _latest_days(samples, values)
        by_site = Groups(daily["site"], len(samples.site_names))
        days = np.where(by_site.sizes >= FEWEST_DAYS_USED, by_site.sizes, np.nan)
        prior = PRIOR_SPREAD**2 if self._logarithmic or daily.size < 2 else daily["mean"].var(ddof=1)
        variance = ((days - 1) * by_site.variance(daily["mean"]) + PRIOR_RESULTS * prior) / (days - 1 + PRIOR_RESULTS)
        recent = Frame(centre=by_site.mean(daily["mean"]), spread=np.sqrt(variance * (1 + 1 / days)))
        return self._with_untested_upsets(recent.assign(**_last_of_each_site(daily, by_site)))

    def _with_untested_upsets(self, recent: Frame) -> Frame:
        """Returns `recent` with a site's `last` taken from its latest estimate, if that is newer and shows an upset.

        With one test a week, an upset shows first on a day that has no test.
        """
        samples = self.series.samples
        sign = -1 if self.series.heading.lower_is_worse else 1
        for estimates in self.series.estimates:
            values = estimates.estimate
            if self._logarithmic:
                values = np.log(np.where(values > 0, values, np.nan))
            daily = _latest_days(samples, np.where(samples.was_sampled, values, np.nan))
            latest = _last_of_each_site(daily, Groups(daily["site"], recent.size))
            in_upset = sign * (latest["last"] - recent["centre"]) > UPSET_IN_SD * recent["spread"]
            is_news = in_upset & (latest["last_day"] > recent["last_day"])
            recent = recent.assign(**{name: np.where(is_news, latest[name], recent[name]) for name in latest})
        return recent

    def _scores(self, correlation: ErrorCorrelation, first: int, last: int, purpose: str) -> Floats:
        """Returns antithetic normal scores for a run of days. All sites share them, since no figure spans sites."""
        days = np.arange(first, last + 1, dtype=float)
        half = np.array(list(correlation.draw(days, self.draw_count // 2, self._random(purpose))))
        return np.hstack([half, -half])

    def _random(self, purpose: str) -> np.random.Generator:
        """Returns a generator with a fixed seed, so that the same sheet and model give the same outlook again."""
        return np.random.default_rng(zlib.crc32(f"{purpose} {self.series.heading.label}".encode(errors="replace")))


ForecastOf = Callable[[AnalyteSeries], Forecast]


def _latest_days(samples: Samples, values: Floats) -> Frame:
    """Returns the `daily_means` of each site's last days with a value, up to today."""
    rows = np.flatnonzero(~np.isnan(values) & (samples.days <= samples.today_number))
    daily = daily_means(samples, rows, values[rows])
    return daily.take(Groups(daily["site"], len(samples.site_names)).ranks_from_end() < RECENT_DAYS_USED)


def _last_of_each_site(daily: Frame, by_site: Groups) -> Frame:
    """Returns each site's `last` mean and its `last_day`, or NaN."""
    is_last = by_site.ranks_from_end() == 0
    last, last_day = (by_site.mean(np.where(is_last, daily[name], np.nan)) for name in ("mean", "day"))
    return Frame(last=last, last_day=last_day)


def _interpolated(values: Floats32, nodes: Floats, scores: Floats) -> Floats32:
    """Returns, for each line of values at evenly spaced nodes, its values at the scores."""
    places = (scores.clip(nodes[0], nodes[-1]) - nodes[0]) / (nodes[1] - nodes[0])
    below = np.minimum(places.astype(int), len(nodes) - 2)
    onward = (places - below).astype(np.float32)
    return values[:, below] * (1 - onward) + values[:, below + 1] * onward

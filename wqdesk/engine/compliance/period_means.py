"""The mean or the removal of each period: as measured, and as it could end once every result is in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.compliance.daily_values import COUNTS, FIGURES, DailyValues
from wqdesk.engine.compliance.frames import Frame, Groups, site_day_keys
from wqdesk.engine.compliance.limits import NondetectRule
from wqdesk.engine.core.arrays import Floats, Floats32, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT

# Stands in for the unknown top of a result above the range. It is finite so that sums and ratios stay numbers.
UNBOUNDED = 1e30


@frozen(eq=False)
class PeriodFigures:
    table: Frame
    """A line for each period: `site`, `first` and `last`; `measured` with its `qualifier`, `low` and `high`; the
    COUNTS, `unread`, `overdue`, `incubating`, `planned`, `estimated` and `unreliable`;
    `is_open`, `rest_may_average` and `least_possible`."""
    draws: Floats32
    """A line for each open period, of figures that it could end on."""
    low_draws: Floats32
    high_draws: Floats32
    """The same, with every doubtful measurement at its least and at its most."""


def period_means(daily: DailyValues, periods: Frame) -> PeriodFigures:
    """Returns the mean of the daily means for each line of `periods`, which has `site`, `first` and `last`."""
    measured = _members(daily.measured, periods, daily.term.site)
    pending = _members(daily.pending, periods, daily.term.site)
    today = daily.term.series.schedule.today
    measured["high"] = np.where(measured["above_range"] > 0, UNBOUNDED, measured["high"])
    middles = np.where(np.isnan(measured["value"]), (measured["low"] + measured["high"]) / 2, measured["value"])

    by_period = Groups(measured["period"], periods.size)
    table = Frame(periods)
    table |= {name: by_period.mean(measured[name]) for name in FIGURES}
    table |= {name: by_period.sum(measured[name]) for name in COUNTS}
    for name, blanks in (("unread", daily.unread), ("overdue", daily.overdue)):
        table[name] = Groups(_members(blanks, periods, daily.term.site)["period"], periods.size).sizes
    only_nondetects = (table["nondetects"] == table["results"]) & (table["results"] > 0)
    table["measured"] = np.where(only_nondetects, table["stated"], table["value"])
    is_upper_bound = only_nondetects | ((table["nondetects"] > 0) & daily.counts_nondetects_in_full)
    is_upper_bound |= table["flow_below"] > 0
    table["qualifier"] = np.select([table["above_range"] > 0, is_upper_bound], [ABOVE, BELOW], EXACT)

    def measured_sum(values: Floats | float) -> Floats:
        return by_period.sum(np.where(np.isnan(measured["low"]), 0, measured["share"] * values))

    pending_sum = Groups(pending["period"], periods.size).sum
    taken = pending["day"] <= today
    table["is_open"] = pending_sum(pending["chance"]) > 0
    # Where it is not known on which days a test was set, the count is the number expected.
    table["incubating"] = np.maximum(np.rint(pending_sum(pending["chance"] * taken)), pending_sum(taken) > 0)
    table["planned"] = np.rint(pending_sum(pending["chance"] * ~taken))
    table["estimated"] = pending_sum(pending["estimated"])
    table["unreliable"] = pending_sum(pending["unreliable"])

    days_in = measured_sum(1)
    total = measured_sum(middles)
    with np.errstate(divide="ignore", invalid="ignore"):
        usual_share = pending_sum(pending["share"] * pending["chance"]) / pending_sum(pending["chance"])
        days_out = usual_share * (table["incubating"] + table["planned"])
        days_out[days_out == 0] = np.nan
        limit = np.log(daily.limit.value) if daily.geometric else daily.limit.value
        allowance = (limit * (days_in + days_out) - total) / days_out
        table["rest_may_average"] = np.where((table["above_range"] > 0) & (allowance > 0), np.nan, allowance)
        # The least comes of a zero for every result to come, and for a sample on every remaining day.
        most_days = days_in + pending_sum(pending["share"] * taken) + np.maximum(table["last"] - today, 0)
        has_floor = not (daily.geometric or daily.term.series.heading.signed)
        table["least_possible"] = np.where(has_floor, measured_sum(measured["low"]) / most_days, np.nan)

    is_open = table["is_open"]
    sums, days = _pending_draws(daily, pending, np.flatnonzero(is_open), days_in[is_open])

    def finished(totals: Floats) -> Floats32:
        means = (totals[is_open, None].astype(np.float32) + sums) / days
        return np.asarray(np.exp(np.minimum(means, np.log(UNBOUNDED))) if daily.geometric else means, np.float32)

    draws = finished(total)
    is_exact = all(np.array_equal(measured["low"], measured[name], equal_nan=True) for name in ("high", "value"))
    low_draws = draws if is_exact else finished(measured_sum(measured["low"]))
    high_draws = draws if is_exact else finished(measured_sum(measured["high"]))
    if daily.limit.nondetects is NondetectRule.MEDIAN:
        _take_medians(daily, table, measured, pending, (draws, low_draws, high_draws))
    figures = ["measured", "low", "high", "rest_may_average"]
    if daily.geometric:
        table |= {name: np.exp(np.minimum(table[name], np.log(UNBOUNDED))) for name in figures}
    return PeriodFigures(table, draws, low_draws, high_draws)


def period_removals(effluent: PeriodFigures, influent: PeriodFigures) -> PeriodFigures:
    """Returns 100 × (1 − mean out / mean in) for each period, as in 40 CFR 133.101(j)."""
    out = effluent.table
    into = influent.table
    table = out.assign(
        measured=_removal(out["measured"], into["measured"]),
        low=_removal(out["high"], into["low"]),
        high=_removal(out["low"], into["high"]),
        qualifier=np.where(out["qualifier"] != EXACT, -out["qualifier"], into["qualifier"]),
        is_open=out["is_open"] | into["is_open"],
        rest_may_average=np.nan,
        least_possible=np.nan,
    )
    for name in ("incubating", "planned"):
        table[name] = np.maximum(out[name], into[name])
    for name in ("nondetects", "above_range", "without_flow", "unread", "overdue", "unreliable"):
        table[name] = out[name] + into[name]

    def endings(figures: PeriodFigures, draws: Floats32, settled: str) -> Floats32:
        own = figures.table.take(table["is_open"])
        every = np.repeat(own[settled].astype(np.float32)[:, None], draws.shape[1], axis=1)
        every[own["is_open"]] = draws
        return every

    return PeriodFigures(
        table=table,
        draws=_removal(endings(effluent, effluent.draws, "measured"), endings(influent, influent.draws, "measured")),
        low_draws=_removal(
            endings(effluent, effluent.high_draws, "high"), endings(influent, influent.low_draws, "low")
        ),
        high_draws=_removal(
            endings(effluent, effluent.low_draws, "low"), endings(influent, influent.high_draws, "high")
        ),
    )


def _removal(out: NDArray[Any], into: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        return np.asarray(np.maximum(100 * (1 - out / np.maximum(into, 1e-9)), -UNBOUNDED))


def _members(days: Frame, periods: Frame, site: int | None) -> Frame:
    """Returns the lines of `days`, which is in order of site and day, once for each `period` that they lie in."""
    sites = periods["site"] if site is None else np.full(periods.size, site)
    starts = days.site_days.searchsorted(site_day_keys(sites, periods["first"]))
    counts = days.site_days.searchsorted(site_day_keys(sites, periods["last"]), "right") - starts
    period = np.repeat(np.arange(periods.size), counts)
    within = np.arange(len(period)) - (np.cumsum(counts) - counts)[period]
    return days.take(starts[period] + within).assign(period=period)


def _pending_draws(
    daily: DailyValues, pending: Frame, open_periods: Ints, days_in: Floats
) -> tuple[Floats32, Floats32]:
    """Returns, for each open period and draw, the sum of the results to come and the days that the period ends with."""
    if not pending.size:
        return np.empty((0, daily.forecast.draw_count), np.float32), np.ones((0, 1), np.float32)
    draws = daily.draws()
    days = days_in.astype(np.float32)[:, None]
    columns = pending["place"]
    shares = pending["share"].astype(np.float32)[:, None]
    starts = np.searchsorted(pending["period"], open_periods)
    counts = np.diff(starts, append=pending.size)

    def period_sums(values: Floats32) -> Floats32:
        """Adds every period's first result to come, then its second, so that no table of them all is made."""
        sums = np.zeros((len(starts), values.shape[1]), np.float32)
        for rank in range(counts.max()):
            members = starts[counts > rank] + rank
            sums[counts > rank] += shares[members] * values[columns[members]]
        return sums

    if (pending["chance"] == 1).all():
        return period_sums(draws), days + period_sums(np.ones((len(draws), 1), np.float32))
    presence = daily.forecast.presence.astype(np.float32)
    sums = period_sums(draws * presence)
    days = days + period_sums(presence)
    # A period has a mean only if it has a result, so a draw that gave it none takes its last possible day.
    last = draws[columns[starts + counts - 1]]
    return np.where(days > 0, sums, last), np.where(days > 0, days, np.float32(1))


def _take_medians(
    daily: DailyValues, table: Frame, measured: Frame, pending: Frame, draws: tuple[Floats32, ...]
) -> None:
    """Applies NondetectRule.MEDIAN: in `table` and each of `draws`, a period with a non-detect gets its median.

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

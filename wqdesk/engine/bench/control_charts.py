"""Control charts of the BOD batches: each control by date, against the method's limits and the lab's own."""

import math
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.bench import bod_methods
from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.core.arrays import Bools, Dates, Floats
from wqdesk.engine.core.frozen import frozen

CHARTED = (Kind.GGA, Kind.BLANK, Kind.SEED_CONTROL, Kind.DUPLICATE)
CONTROL_SIGMAS = 3
RANGE_LIMIT = 3.267
"""Shewhart's D4 for pairs: the control limit of a range, as a multiple of the average range."""
LEAST_SPREAD = {Kind.GGA: 0.5, Kind.BLANK: 0.01, Kind.SEED_CONTROL: 0.01}
"""A DO meter reads to 0.01 mg/L, so results that happen to agree do not narrow the limits to nothing."""


@frozen(eq=False)
class ControlChart:
    """One control's results, oldest first. Each has the limits that held for it, which are NaN where there are none."""

    kind: Kind
    days: Dates
    values: Floats
    failed: Bools
    method_low: Floats
    method_high: Floats
    center: Floats
    own_low: Floats
    own_high: Floats
    """From the results before it, so that a bad result cannot widen its own limits."""
    ends_run: Bools
    """It and the results just before it are all on one side of the center."""
    results_needed: int
    """How many more passing results the lab's own limits need."""

    @property
    def beyond_own_limits(self) -> Bools:
        return (self.values < self.own_low) | (self.values > self.own_high)


def control_charts(batches: Sequence[FilledBatch], bench: Bench) -> list[ControlChart]:
    """Returns a chart for each control that has a result by the latest batch's method."""
    alike = [batch for batch in batches if batch.method.key == batches[-1].method.key]
    points = {kind: [(batch, point) for batch in alike if (point := _point(batch, kind))] for kind in CHARTED}
    return [_chart(kind, found, bench) for kind, found in points.items() if found]


def _point(batch: FilledBatch, kind: Kind) -> tuple[float, float, float, bool] | None:
    """Returns a batch's value, the method's low and high limits, and whether it failed."""
    if kind is Kind.SEED_CONTROL and not batch.method.subtracts_blank:
        correction = batch.seed_correction
        return (correction, *bod_methods.SEED_CORRECTION_RANGE, False) if correction else None
    control = batch.control(kind)
    if control is None or control.judged is None:
        return None
    if kind is Kind.GGA:
        return control.judged, batch.method.gga_low, batch.method.gga_high, control.failed
    return control.judged, math.nan, control.limit or math.nan, control.failed


def _chart(
    kind: Kind, points: list[tuple[FilledBatch, tuple[float, float, float, bool]]], bench: Bench
) -> ControlChart:
    values, low, high, failures = np.array([point for _, point in points], float).T
    failed = failures > 0
    center, spread = _baseline(values, ~failed, bench.chart_results)
    if kind is Kind.DUPLICATE:
        own_low, own_high = np.full(len(values), np.nan), RANGE_LIMIT * np.maximum(center, 1)
    else:
        reach = CONTROL_SIGMAS * np.maximum(spread, LEAST_SPREAD[kind])
        own_low, own_high = center - reach, center + reach
    sides = np.nan_to_num(np.sign((values - center).round(6)))
    run = np.convolve(sides, np.ones(max(bench.chart_run, 1)))[: len(values)]
    # Low blanks and close duplicates are no cause for concern.
    one_sided = run if kind in (Kind.BLANK, Kind.DUPLICATE) else abs(run)
    return ControlChart(
        kind=kind,
        days=np.array([batch.day for batch, _ in points], "datetime64[s]"),
        values=values,
        failed=failed,
        method_low=low,
        method_high=high,
        center=center,
        own_low=np.full(len(values), np.nan) if kind is Kind.BLANK else own_low,
        own_high=own_high,
        ends_run=(one_sided == bench.chart_run) & (bench.chart_run > 0),
        results_needed=max(0, bench.chart_results - int((~failed).sum())),
    )


def _baseline(values: Floats, passed: Bools, size: int) -> tuple[Floats, Floats]:
    """Returns the mean and standard deviation that each result is held against.

    They come from the last whole set of `size` passing results before it. So they stay put between renewals, and do
    not follow a drift.
    """
    good = values[passed]
    sets = good[: len(good) // size * size].reshape(-1, size)
    latest_set = (np.cumsum(passed) - passed) // size
    return np.append(np.nan, sets.mean(1))[latest_set], np.append(np.nan, sets.std(1, ddof=1))[latest_set]

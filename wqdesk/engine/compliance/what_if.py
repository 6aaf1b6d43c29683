"""Trying values for a period's remaining samples. Nothing is stored, and the same code works out the figure."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from wqdesk.engine.compliance.forecast import Forecast
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.period_tables import Window, period_statuses
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.days import date_of, day_number


@frozen
class RemainingSample:
    series: AnalyteSeries
    place: int
    """Its place among the pending results of the series' forecast."""
    day: dt.date
    is_taken: bool
    is_certain: bool
    """False for a day on which the routine only may have a sample."""
    expected: float
    """Its estimate, or else the middle of its projection, in the series' unit, or NaN."""


@frozen(eq=False)
class WhatIf:
    period: PeriodStatus

    @cached_property
    def samples(self) -> list[RemainingSample]:
        """Returns the period's pending and planned samples: for a removal, the influent's too."""
        period = self.period
        found = []
        for term in filter(None, (period.placement.own, period.placement.influent)):
            forecast = period.forecast_of(term.series)
            pending = forecast.pending
            site = period.site_code if term.site is None else term.site
            days = pending["day"]
            own = np.flatnonzero(
                (pending["site"] == site) & (days >= day_number(period.start)) & (days <= day_number(period.end))
            )
            for place in own[np.argsort(days[own], kind="stable")].tolist():
                day, chance = days[place], pending["chance"][place]
                is_taken = day <= term.series.schedule.today
                row = pending["row"][place]
                expected = float(np.median(forecast.draws[place]))
                if forecast.estimated[place]:
                    expected = float(term.series.estimates[term.series.model_of[row]].estimate[row])
                found.append(RemainingSample(term.series, place, date_of(day), is_taken, chance == 1, expected))
        return found

    def outcome(self, values: Mapping[RemainingSample, float]) -> PeriodStatus:
        """Returns the period as it is projected to end with these values, and projections for the other samples."""

        @cache
        def forecast_of(series: AnalyteSeries) -> Forecast:
            assumed = {sample.place: value for sample, value in values.items() if sample.series is series}
            return replace(self.period.forecast_of(series), assumed=assumed)

        period = self.period
        last = min(day_number(period.end), period.series.schedule.today)
        found = period_statuses(period.placement, Window(min(day_number(period.start), last), last), forecast_of)
        return next(each for each in found if (each.site_code, each.start) == (period.site_code, period.start))

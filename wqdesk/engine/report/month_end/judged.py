"""What the judge says of a month: of the permit's limits, and of the figures that are reported without one."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wqdesk.engine.bench.batches import batches_of
from wqdesk.engine.bench.comparison import FormResult, qualified_results
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.limit_columns import Unplaced
from wqdesk.engine.compliance.limits import Limit, Period, Quantity
from wqdesk.engine.compliance.period_status import PeriodStatus, Status
from wqdesk.engine.compliance.periods import ROLLING_DAYS, judged_period
from wqdesk.engine.compliance.permit_grid import load_unit, offered_headings
from wqdesk.engine.compliance.permit_status import PermitStatus, month_bounds, month_status
from wqdesk.engine.compliance.placement import Placement, place_limit
from wqdesk.engine.compliance.rounding import typed_decimals
from wqdesk.engine.compliance.series import AnalyteSeries, series_of
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.samples.columns import EXACT, Column
from wqdesk.engine.samples.days import day_number

MOST_TESTS_WITHOUT_LIMITS = 8
# With no limits to choose by, these are reported first.
MAIN_TESTS = ("bod5", "cbod5", "bod7", "cod", "codmn", "ss", "nh4n", "tn", "tp", "do", "ph", "no3n", "po4p", "tkn")
# The lab's precision is that of its latest results, since a new meter may read to another place.
RESULTS_FOR_PRECISION = 60


@frozen(eq=False)
class JudgedMonth:
    lab: Lab
    month: np.datetime64
    placements: tuple[Placement, ...]
    """Of the limits that are in force on any day of the month."""
    unplaced: tuple[Unplaced, ...]
    """With the report-only parameters that have no column."""
    unlimited: tuple[Placement, ...]
    """Of limits with no number, one for each figure that is only reported."""
    permit: PermitStatus
    reported: PermitStatus
    """The status of `unlimited`."""

    @property
    def first_day(self) -> dt.date:
        return month_bounds(self.month)[0]

    @property
    def last_day(self) -> dt.date:
        return month_bounds(self.month)[1]

    @cached_property
    def first_day_used(self) -> dt.date:
        """Returns the first day in any figure but a year's. A week may begin in the month before."""
        starts = (each.start for each in self.permit.periods if judged_period(each.limit) is not Period.CALENDAR_YEAR)
        return min([self.first_day, *starts])

    @cached_property
    def last_day_used(self) -> dt.date:
        ends = (each.end for each in self.permit.periods if judged_period(each.limit) is not Period.CALENDAR_YEAR)
        return max([self.last_day, *ends])

    @cached_property
    def in_month(self) -> Bools:
        return self.lab.samples.dates.astype("datetime64[M]") == self.month

    @cached_property
    def columns(self) -> list[Column]:
        """Returns the workbook's columns that the figures come from, in its order."""
        names = {each.own.series.candidate.name for each in self.unlimited}
        return [column for column in self.lab.samples.results if column.name in names]

    @cached_property
    def places(self) -> dict[str, int | None]:
        """Returns the decimal places to which the lab records each of those columns."""
        days = self.lab.samples.days
        earlier = np.flatnonzero(days <= day_number(self.last_day))
        earlier = earlier[np.argsort(days[earlier], kind="stable")]
        found = {}
        for column in self.columns:
            values = column.values[earlier[column.qualifiers[earlier] == EXACT]]
            places = typed_decimals(values[~np.isnan(values)][-RESULTS_FOR_PRECISION:])
            found[column.name] = 1 if column.heading.analyte == "ph" and places == 0 else places
        return found

    @cached_property
    def qualified(self) -> list[FormResult]:
        """Returns the results in the figures whose batch failed a control, or whose bottles did."""
        batches = [
            each for each in batches_of(self.lab.journal) if self.first_day_used <= each.day <= self.last_day_used
        ]
        return [each for each in qualified_results(batches, self.lab.samples) if each.is_typed]


def is_exceeded(period: PeriodStatus) -> bool:
    """Returns whether the judge finds a period beyond its limit by the results as typed."""
    return (period.corrected.status_as_typed if period.corrected else period.status) is Status.EXCEEDED


def judge_month(lab: Lab, month: np.datetime64, progress: Progress) -> JudgedMonth:
    """Returns the month as the judge sees it. A yearly limit is judged on the year up to the month's end."""
    first, last = month_bounds(month)
    days = np.arange(day_number(first), day_number(last) + 1)
    limits = [limit for limit in lab.limits if limit.covers_days(days).any()]
    all_series = series_of(lab.samples, lab.estimates)
    found = [each for limit in limits for each in place_limit(limit, all_series)]
    placements = [each for each in found if isinstance(each, Placement)]
    status = month_status(lab.samples, lab.estimates, limits, month, Stage(progress, 0, 0.5))
    periods = [each for each in status.periods if each.limit.period not in ROLLING_DAYS or each.end <= last]
    yearly = [limit for limit in limits if judged_period(limit) is Period.CALENDAR_YEAR]
    if yearly and lab.day and last < lab.day and month.astype(int) % 12 != 11:
        periods = [each for each in periods if each.limit not in yearly]
        periods += month_status(lab.samples.as_of(last), (), yearly, month).periods

    as_typed = series_of(lab.samples)
    monitored = [
        each
        for entry in lab.permit.monitored
        for each in place_limit(
            Limit(math.nan, entry.target, frequency=entry.frequency, sample_type=entry.sample_type), as_typed
        )
    ]
    wanted = list(_unlimited(lab, placements, [each for each in monitored if isinstance(each, Placement)], as_typed))
    unlimited = [each for limit in wanted for each in place_limit(limit, as_typed)[:1] if isinstance(each, Placement)]
    return JudgedMonth(
        lab=lab,
        month=month,
        placements=tuple(placements),
        unplaced=tuple(each for each in (*found, *monitored) if isinstance(each, Unplaced)),
        unlimited=tuple(unlimited),
        permit=replace(status, periods=tuple(periods)),
        reported=month_status(lab.samples, (), [each.limit for each in unlimited], month, Stage(progress, 0.5, 1)),
    )


def _unlimited(
    lab: Lab, placements: Sequence[Placement], monitored: Sequence[Placement], all_series: Sequence[AnalyteSeries]
) -> Iterator[Limit]:
    """Yields a limit with no number for the average, the days and the loads of each test on the report."""
    columns = [each.candidate for each in all_series]
    ranks: dict[str | None, int] = {test: rank for rank, test in enumerate(MAIN_TESTS)}
    headings = sorted(offered_headings(columns), key=lambda each: ranks.get(each.analyte, len(ranks)))
    offered = [each.name for each in headings]
    names = {series.candidate.name for each in (*placements, *monitored) for series in each.series}
    names = names or set(offered[:MOST_TESTS_WITHOUT_LIMITS])
    flows = [each.candidate.name for each in all_series if each.heading.analyte == "flow"]
    if not names.intersection(flows):
        names.update(sorted(flows, key=lambda name: name not in offered)[:1])
    loads_in = load_unit(lab.limits, columns)
    averages = [limit for limit in lab.limits if limit.period is not Period.SAMPLE]
    for series in (each for each in all_series if each.candidate.name in names):
        name = series.candidate.name
        own = [each for each in placements if each.own.series.candidate.name == name]
        rules = next(iter([each.limit for each in own if each.limit in averages] or averages), Limit(0))
        stated = next((each.limit for each in monitored if each.own.series is series), Limit(math.nan))
        unit = next((each.unit for each in own if each.limit.quantity is Quantity.CONCENTRATION), None)
        daily = Limit(math.nan, name, period=Period.DAY, unit=unit or "", nondetects=rules.nondetects)
        monthly = replace(daily, period=Period.CALENDAR_MONTH)
        yield from (daily, replace(monthly, frequency=stated.frequency, sample_type=stated.sample_type))
        test = series.heading.test
        if test and test.unit == "mg/L" and not test.needs_direction and series.heading.stream != "influent":
            flow = next((each.limit.flow for each in own if each.limit.flow), "")
            yield from (replace(each, quantity=Quantity.LOAD, unit=loads_in, flow=flow) for each in (monthly, daily))
        if either := next((each.alternative.limit for each in own if each.alternative), None):
            removal = replace(monthly, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
            yield replace(removal, by_load=either.by_load, flow=either.flow, influent=either.influent)

"""Where one site stands against one limit in one period: by its measured results, and by the outlook."""

import datetime as dt
import math
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

import numpy as np

from wqdesk.engine.compliance.forecast import ForecastOf
from wqdesk.engine.compliance.limits import Limit, Period, Quantity
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.days import day_number

# From this chance of an exceedance, a risk calls for action. A smaller one only withholds the all-clear.
REAL_RISK = 0.3
# Early in a period the risk is the plant's usual one. It calls for action once this share of the samples is taken.
LEAST_SHARE_TAKEN = 1 / 3


class Status(StrEnum):
    """The worst comes first."""

    EXCEEDED = "exceeded"
    LIKELY_EXCEEDED = "likely_exceeded"
    AT_RISK = "at_risk"
    CANNOT_ASSESS = "cannot_assess"
    LIKELY_MET = "likely_met"
    MET = "met"
    NO_LIMIT = "no_limit"

    @property
    def rank(self) -> int:
        """Returns 0 for the worst status, and more for each better one."""
        return _RANKS[self]

    @property
    def is_met(self) -> bool:
        """Returns whether the limit is met, or likely to be."""
        return self in (Status.MET, Status.LIKELY_MET)


_RANKS = {status: rank for rank, status in enumerate(Status)}


class Reason(Enum):
    """Why a period cannot be assessed."""

    NONE = auto()
    NO_RESULTS = auto()
    NO_INFLUENT = auto()
    DETECTION_LIMIT = auto()
    NONDETECT_RULE = auto()
    ABOVE_RANGE = auto()
    UNREAD = auto()
    OVERDUE = auto()
    NO_FLOW = auto()
    NO_OUTLOOK = auto()
    UNUSUAL_SAMPLE = auto()
    BEFORE_THE_SHEET = auto()


class PeriodOutlook(NamedTuple):
    """The figure that a period should end on, with its estimated and its planned samples."""

    estimate: float
    lower: float
    upper: float


class Corrected(NamedTuple):
    """A period as it would stand if the proposals of its open queries were right."""

    measured: float
    status: Status
    status_as_typed: Status
    queries: tuple[Query, ...]

    @property
    def changes_status(self) -> bool:
        """Returns whether the answers to the queries decide the period's status."""
        return self.status is not self.status_as_typed and not (self.status.is_met and self.status_as_typed.is_met)


# Not frozen, which would triple the time that it takes to make one for each of thousands of sites.
@dataclass(eq=False, slots=True)
class PeriodStatus:
    """Figures are in `unit`, which is the limit's. Under a limit that allows failures they count failing samples."""

    placement: Placement
    forecast_of: ForecastOf
    """The forecasts that its projection came from, for trying other values."""
    site_code: int
    start: dt.date
    end: dt.date
    month: str | None
    """The one that it is reported in, such as 2026-05."""
    status: Status
    """While a query is open, the worse of the statuses as typed and as corrected."""
    reason: Reason
    measured: float
    """From the results as typed, with no estimate. NaN if there are none."""
    qualifier: int
    results: int
    nondetects: int
    incubating: int
    planned: int
    rest_may_average: float
    """What the incubating and planned samples may average for the period to end on its limit, or NaN."""
    outlook: PeriodOutlook | None
    chance: float
    """Of ending beyond the limit, or NaN with no outlook."""
    failures_allowed: int | None = None
    over_cap: int = 0
    overdue: int = 0
    corrected: Corrected | None = None
    """None unless an open query changes the figure or the status."""
    alternative: "PeriodStatus | None" = None
    """The removal that the permit accepts in place of this concentration."""

    @property
    def limit(self) -> Limit:
        """Returns its limit, whose value is NaN for a figure that is only reported."""
        return self.placement.limit

    @property
    def series(self) -> AnalyteSeries:
        return self.placement.own.series

    @property
    def unit(self) -> str | None:
        return self.placement.unit

    @property
    def heading(self) -> Heading:
        return self.series.heading

    @property
    def site(self) -> str:
        return self.series.samples.site_names[self.site_code]

    @property
    def has_limit(self) -> bool:
        return not math.isnan(self.limit.value)

    @property
    def is_bare(self) -> bool:
        """Returns whether its results are all such as "ND" or "TNTC". `measured` is then a stand-in, for judging."""
        column = self.series.column
        if not (self.qualifier and self.results and column) or self.limit.quantity is Quantity.REMOVAL:
            return False
        return bool(np.isnan(column.values[self.rows]).all())

    @property
    def shown(self) -> float:
        """Returns the measured figure, or NaN where its qualifier is all that was typed."""
        return math.nan if self.is_bare else self.measured

    @property
    def is_finished(self) -> bool:
        """Returns whether the period is over, and has no result pending."""
        return self.outlook is None and not self.incubating and day_number(self.end) <= self.series.schedule.today

    @property
    def takes_trial_values(self) -> bool:
        """Returns whether it is an average with samples to come, for which the user can try values."""
        return self.incubating + self.planned > 0 and self.failures_allowed is None and self.has_limit

    @property
    def is_beyond_so_far(self) -> bool:
        """Returns whether the average of the results in hand is on the wrong side of the limit."""
        return self.failures_allowed is None and self.limit.sign * (self.measured - self.limit.value) > 0

    @property
    def is_a_real_risk(self) -> bool:
        """Returns whether the risk of an exceedance calls for action. With a year to run, a chance alone does not."""
        taken = self.results + self.incubating
        has_begun = taken > 0 and taken >= LEAST_SHARE_TAKEN * (taken + self.planned)
        is_likely_enough = has_begun and self.chance >= REAL_RISK and self.limit.period is not Period.CALENDAR_YEAR
        return is_likely_enough or self.is_beyond_so_far

    @property
    def rows(self) -> Ints:
        """Returns the samples that count in it: those measured, and those incubating."""
        series = self.series
        rows = series.samples.rows_at_site(self.site_code)
        days = series.days[rows]
        in_period = (days >= day_number(self.start)) & (days <= day_number(self.end))
        return rows[in_period & (series.measured[rows] | series.incubating[rows])]

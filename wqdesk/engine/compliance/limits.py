"""A limit of a permit, the samples that it covers, and the form in which it is stored."""

import datetime as dt
import math
import re
from dataclasses import fields, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from wqdesk.engine.compliance.frequency import Frequency, parse_frequency
from wqdesk.engine.core.arrays import Bools, Floats, Floats32, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import ABOVE, BELOW
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key


class Period(StrEnum):
    SAMPLE = "sample"
    DAY = "day"
    CALENDAR_WEEK = "calendar_week"
    SUNDAY_WEEK = "sunday_week"
    ROLLING_WEEK = "rolling_week"
    CALENDAR_MONTH = "calendar_month"
    ROLLING_MONTH = "rolling_month"
    CALENDAR_YEAR = "calendar_year"


WEEKS = (Period.CALENDAR_WEEK, Period.SUNDAY_WEEK)


class Quantity(StrEnum):
    CONCENTRATION = "concentration"
    """Or whatever else the column holds, such as a pH or a flow."""
    LOAD = "load"
    REMOVAL = "removal"


class Mean(StrEnum):
    USUAL = "usual"
    """Geometric for bacteria, and otherwise arithmetic."""
    ARITHMETIC = "arithmetic"
    GEOMETRIC = "geometric"


class WeekRule(StrEnum):
    """The month in which a week that spans two is reported."""

    LAST_DAY = "last_day"
    WEDNESDAY = "wednesday"
    FIRST_DAY = "first_day"
    WHOLE_WEEKS = "whole_weeks"
    """In neither."""
    DAYS_OF_MONTH = "days_of_month"
    """No week spans two: they are days 1-7, 8-14, 15-21, and 22 to the end."""


class NondetectRule(StrEnum):
    """What a result of "<x" counts as in a mean."""

    NOT_STATED = "not_stated"
    """It is shown as x, and the mean is judged only if zero would give the same answer."""
    ZERO = "zero"
    HALF = "half"
    DETECTION_LIMIT = "detection_limit"
    MEDIAN = "median"
    """A period with any non-detect reports its median, in which non-detects rank lowest.

    Of an even count it is the mean of the middle two, or the lower one if either is a non-detect.
    """


@frozen
class Limit:
    value: float
    target: str = ""
    """The label of the column that it limits, or a test such as "Effluent BOD5". Empty for whatever is estimated."""
    site: str = ""
    """Empty for every site."""
    is_maximum: bool = True
    period: Period = Period.SAMPLE
    first_day: dt.date | None = None
    last_day: dt.date | None = None
    source: str = ""
    unit: str = ""
    """Empty for the unit of whatever it is applied to."""
    quantity: Quantity = Quantity.CONCENTRATION
    mean: Mean = Mean.USUAL
    week_rule: WeekRule = WeekRule.LAST_DAY
    nondetects: NondetectRule = NondetectRule.NOT_STATED
    allows_failures: bool = False
    """Some of a year's samples may fail, by the table of Directive 91/271/EEC."""
    cap: float | None = None
    """What not even an allowed failure may pass."""
    by_load: bool = False
    """A removal is of the load, and not of the concentration."""
    flow: str = ""
    influent: str = ""
    """These two name a load's or a removal's other columns, where those are not found by themselves."""
    frequency: Frequency | None = None
    """The sampling that the permit requires, if it says."""
    sample_type: str = ""
    """As the permit prints it, such as "Grab". It is shown on reports, and changes no figure."""
    or_removal: float | None = None
    """A removal in % that meets the limit too, whatever the concentration. `by_load` and `influent` describe it."""
    accepts_cbod: bool = False
    """A limit on BOD5 is on the CBOD5 column where the sheet has no BOD5."""

    @property
    def alternative(self) -> "Limit | None":
        """Returns the removal that may be met in place of this limit, as a limit of its own."""
        if self.or_removal is None:
            return None
        removal = replace(self, value=self.or_removal, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
        return replace(removal, or_removal=None, cap=None)

    @property
    def sign(self) -> int:
        """Returns 1 if higher is worse, and otherwise -1."""
        return 1 if self.is_maximum else -1

    def excess(self, value: float) -> float:
        """Returns how far a value lies beyond the limit, as a share of it. A bare "over range" is the furthest."""
        return math.inf if math.isnan(value) else self.sign * (value - self.value) / (abs(self.value) or 1)

    def is_passed_by(self, values: Floats | Floats32) -> Bools:
        """Returns which plain numbers, such as simulated results, are beyond the limit."""
        return values > self.value if self.is_maximum else values < self.value

    def is_in_force(self, day: dt.date | None) -> bool:
        """Returns whether it applies on a day. With no day, it does."""
        return day is None or (self.first_day or day) <= day <= (self.last_day or day)

    def covers(self, samples: Samples) -> Bools:
        """Returns which samples it applies to. One with no date falls under every limit that has no end."""
        return self.covers_sites(samples.site_names)[samples.site_codes] & self.covers_days(samples.days)

    def covers_days(self, days: Floats | Ints) -> Bools:
        covered = np.ones(len(days), bool)
        if self.first_day:
            covered &= ~(days < day_number(self.first_day))
        if self.last_day:
            covered &= days <= day_number(self.last_day)
        return covered

    def covers_sites(self, names: tuple[str, ...]) -> Bools:
        """Returns which sites it applies to. A limit on the effluent leaves out an inlet, unless it names that site."""
        if self.site:
            return np.array([site_key(name) == site_key(self.site) for name in names], bool)
        if stream_of(self.target) == "effluent" or self.quantity is Quantity.REMOVAL:
            return ~inlet_sites(names)
        return np.ones(len(names), bool)

    def judge(self, values: Floats, qualifiers: Ints) -> tuple[Bools, Bools]:
        """Returns which results are beyond the limit, and which within it. ">20" against 30 is neither."""
        outwards, inwards = (ABOVE, BELOW) if self.is_maximum else (BELOW, ABOVE)
        excess = np.round(self.sign * (values - self.value), 10)
        beyond = np.where(qualifiers == outwards, excess >= 0, (excess > 0) & (qualifiers != inwards))
        return beyond, (excess <= 0) & (qualifiers != outwards)


@lru_cache(maxsize=4)
def inlet_sites(names: tuple[str, ...]) -> Bools:
    """Returns which of the sites are named as an inlet."""
    # Thousands of sites are mostly a few words with different numbers, and reading a name is slow.
    patterns = [re.sub(r"\d+", "1", name) for name in names]
    is_inlet = {pattern: stream_of(pattern) == "influent" for pattern in set(patterns)}
    return np.array([is_inlet[pattern] for pattern in patterns], bool)


_ALWAYS_STORED = ("value", "target", "site", "is_maximum", "period", "first_day", "last_day", "source", "unit")
CHOICES: dict[str, type[StrEnum]] = {
    "period": Period,
    "quantity": Quantity,
    "mean": Mean,
    "week_rule": WeekRule,
    "nondetects": NondetectRule,
}


def limit_to_stored(limit: Limit) -> dict[str, Any]:
    """Returns a limit as JSON data. A logbook knows a limit by this text, so newer fields are left out at default."""
    stored = {}
    for field in fields(limit):
        value = getattr(limit, field.name)
        if field.name in _ALWAYS_STORED or value != field.default:
            stored[field.name] = str(value) if isinstance(value, dt.date | StrEnum | Frequency) else value
    return {**stored, "value": float(limit.value)}


def limit_from_stored(stored: dict[str, Any]) -> Limit:
    """Returns the limit that `limit_to_stored` wrote, in this release or an earlier one."""
    days = {name: stored[name] and dt.date.fromisoformat(stored[name]) for name in ("first_day", "last_day")}
    choices = {name: kind(stored[name]) for name, kind in CHOICES.items() if name in stored}
    frequency = parse_frequency(stored["frequency"]) if "frequency" in stored else None
    return Limit(**{**stored, **days, **choices, "frequency": frequency})

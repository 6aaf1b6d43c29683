"""A limit, and the samples that it applies to."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.prediction.merging import site_key
from wqdesk.engine.workbook.samples import Samples


class Period(StrEnum):
    SAMPLE = "sample"
    DAY = "day"
    CALENDAR_WEEK = "calendar_week"
    ROLLING_WEEK = "rolling_week"
    CALENDAR_MONTH = "calendar_month"
    ROLLING_MONTH = "rolling_month"


@dataclass(frozen=True)
class Limit:
    value: float
    target: str = ""
    """The label of the column that it limits. Empty for whatever is being estimated."""
    site: str = ""
    """Empty for every site."""
    is_maximum: bool = True
    period: Period = Period.SAMPLE
    first_day: dt.date | None = None
    last_day: dt.date | None = None
    source: str = ""
    unit: str = ""
    """Empty for the unit of whatever it is applied to."""

    def covers(self, samples: Samples) -> Bools:
        """A sample with no date falls under every limit that has no end."""
        days = samples.dates.astype("datetime64[D]")
        covered = np.ones(len(samples), bool)
        if self.site:
            names = [name for name in set(samples.sites) if site_key(name) == site_key(self.site)]
            covered = np.logical_or.reduce([samples.sites == name for name in names], initial=False) & covered
        if self.first_day:
            covered &= ~(days < np.datetime64(self.first_day))
        if self.last_day:
            covered &= days <= np.datetime64(self.last_day)
        return covered


def limits_for(target: str, limits: Sequence[Limit]) -> list[Limit]:
    return [limit for limit in limits if limit.target.casefold() in ("", target.casefold())]

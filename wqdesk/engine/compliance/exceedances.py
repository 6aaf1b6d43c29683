"""Every exceedance in a whole record, as the one judge finds them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.period_status import Status
from wqdesk.engine.compliance.permit_status import permit_status
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.samples.days import date_of
from wqdesk.engine.samples.samples import Samples


@dataclass(frozen=True, slots=True)
class Exceedance:
    column: str
    site: str
    day: dt.date | None
    """The sample's day, or the last day of the period."""
    row: int | None = None
    """The sample's place, for a limit on single samples."""


def exceedances(samples: Samples, limits: Sequence[Limit], progress: Progress = SILENT) -> list[Exceedance]:
    """Returns each result and each period that is beyond its limit. A failure that the permit allows is not one."""
    first_day = np.fmin.reduce(samples.days[samples.is_filled], initial=np.nan)
    status = permit_status(samples, (), limits, None if np.isnan(first_day) else date_of(first_day), None, progress)
    results = [
        Exceedance(each.series.candidate.name, each.site, each.day, each.row)
        for each in status.breaches
        if not each.limit.allows_failures
    ]
    periods = [
        Exceedance(each.series.candidate.name, each.site, each.end)
        for each in status.periods
        if each.status is Status.EXCEEDED
    ]
    return [*results, *periods]

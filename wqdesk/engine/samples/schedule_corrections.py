"""What the user has said about when a test is set, and the JSON in which that is kept."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.samples.vocabulary import squeezed

SCHEDULE_SETTING = "schedules"


@frozen
class ScheduleCorrection:
    test: str
    """The header of the test's column."""
    site: str = ""
    """Empty for every site."""
    weekdays: frozenset[int] | None = None
    """Monday is 0. None leaves the schedule to be learned from the sheet."""
    days_set: frozenset[dt.date] = frozenset()
    days_not_set: frozenset[dt.date] = frozenset()
    turnaround_days: int | None = None
    """The days that a result takes, as from an outside lab. None stands for the test's usual time."""

    def is_for(self, test: str, site: str) -> bool:
        return squeezed(test) == squeezed(self.test) and site_key(site) == site_key(self.site)


def corrections_to_json(corrections: Sequence[ScheduleCorrection]) -> list[dict[str, Any]]:
    """Returns the value to keep under SCHEDULE_SETTING. Corrections that say nothing are dropped."""
    return [
        {
            "test": each.test,
            "site": each.site,
            "weekdays": None if each.weekdays is None else sorted(each.weekdays),
            "days_set": sorted(map(str, each.days_set)),
            "days_not_set": sorted(map(str, each.days_not_set)),
            "turnaround_days": each.turnaround_days,
        }
        for each in corrections
        if each.weekdays is not None or each.days_set or each.days_not_set or each.turnaround_days is not None
    ]


def corrections_from_json(stored: Sequence[dict[str, Any]] | None) -> tuple[ScheduleCorrection, ...]:
    """Returns the corrections that `corrections_to_json` wrote."""
    return tuple(
        ScheduleCorrection(
            test=each["test"],
            site=each["site"],
            weekdays=None if each["weekdays"] is None else frozenset(each["weekdays"]),
            days_set=frozenset(map(dt.date.fromisoformat, each["days_set"])),
            days_not_set=frozenset(map(dt.date.fromisoformat, each["days_not_set"])),
            turnaround_days=each.get("turnaround_days"),
        )
        for each in stored or ()
    )

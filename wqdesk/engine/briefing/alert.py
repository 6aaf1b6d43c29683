"""A finding is one reason why the day is not clear. An alert is the findings that are told together."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.queries import Query

# What happened within this many days is news, so that Friday's still is after a long weekend.
NEWS_DAYS = 4


class Level(IntEnum):
    """The day's answer. A higher one is worse."""

    CLEAR = 0
    INCOMPLETE = 1
    ATTENTION = 2
    LIKELY_EXCEEDED = 3
    EXCEEDED = 4

    @property
    def key(self) -> str:
        return self.name.lower()


class AlertKind(StrEnum):
    """Within a level, the most pressing comes first."""

    MEASURED_BREACH = "measured_breach"
    LIKELY_BREACH = "likely_breach"
    SHOCK = "shock"
    AT_RISK = "at_risk"
    SUSPECT_DATA = "suspect_data"
    MISSED_SAMPLE = "missed_sample"
    OVERDUE_RESULT = "overdue_result"
    QC_FAILURE = "qc_failure"
    SIGNED_MONTH_CHANGED = "signed_month_changed"
    DRIFT = "drift"
    CANNOT_ASSESS = "cannot_assess"


@dataclass(frozen=True, eq=False, slots=True)
class Finding:
    kind: AlertKind
    level: Level
    fact: Any
    """What was found: a result, a period, a gap, a query and so on. report/today/alert_words.py words each type."""
    identity: tuple[object, ...]
    """Plain values that are the same tomorrow, unless the fact has changed. An acknowledgment is of these."""
    date: dt.date | None = None
    column: str | None = None
    site: str = ""
    group: Hashable = None
    """Findings of one kind and level, on one column at one site, are one alert if they share this too."""
    excess: float = 0.0
    """How far beyond its limit or its usual level the value is, as a share of that."""
    chance: float = 0.0
    """Of an exceedance, where that is what was found."""
    once_acknowledged: Level = Level.CLEAR
    """The level that it still holds after a person has acknowledged it, because it is not over."""

    @property
    def key(self) -> str:
        return "|".join(map(str, (self.kind, self.column or "", self.site, *self.identity)))


_RETOLD_CODES = {
    AlertKind.MEASURED_BREACH: ("wild_result", "far_result"),
    AlertKind.SHOCK: ("shock", "unusual"),
    AlertKind.SUSPECT_DATA: ("wild_result", "far_result"),
}


@frozen(eq=False)
class Alert:
    findings: tuple[Finding, ...]
    """The likeliest first, and then the newest."""
    acknowledgment: JournalEntry | None = None

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def kind(self) -> AlertKind:
        return self.first.kind

    @cached_property
    def level(self) -> Level:
        """Returns the level at which it holds the day."""
        return max(each.once_acknowledged if self.acknowledgment else each.level for each in self.findings)

    @property
    def date(self) -> dt.date | None:
        return self.first.date

    @property
    def column(self) -> str | None:
        return self.first.column

    @property
    def site(self) -> str:
        return self.first.site

    @property
    def is_about_the_record(self) -> bool:
        """Returns whether it withholds the all-clear for a reason that is no one test's."""
        return self.column is None and self.first.level is Level.INCOMPLETE

    def retells(self, notice: Notice) -> bool:
        """Returns whether it says all that a message in the window does."""
        if isinstance(self.first.fact, Query):
            return self.first.fact.text == notice.text
        if self.kind is AlertKind.SHOCK and notice.code in _RETOLD_CODES[self.kind]:
            return True
        return self.first.fact == notice or (
            notice.code in _RETOLD_CODES.get(self.kind, ()) and notice.column == self.column
        )

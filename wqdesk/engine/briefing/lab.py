"""What the day's answer and the reports are made from."""

import datetime as dt
from dataclasses import field
from functools import cached_property

import numpy as np

from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.permit_details import NO_DETAILS, PermitDetails
from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.days import day_of
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class Lab:
    samples: Samples
    """The record up to the day that the answer is for."""
    assessed: tuple[AssessedRows, ...] = ()
    """The estimates of the models that have skill."""
    limits: tuple[Limit, ...] = ()
    unfit: tuple[Notice, ...] = ()
    """Why some model could not be used on these samples."""
    bench: Bench = field(default_factory=Bench)
    logbook: Logbook | None = None
    name: str = ""
    """The laboratory's."""
    plant: str = ""
    simulated: bool = False
    is_network: bool = False
    """It monitors sewers or rivers, and has no process to check and no discharge to report."""
    sets_bottles: bool = True
    journal: tuple[JournalEntry, ...] = ()
    permit: PermitDetails = NO_DETAILS
    unassigned: Notice | None = None
    """Why it is not known whose records these are."""

    @property
    def estimates(self) -> list[Estimates]:
        return [each.assessment.estimates for each in self.assessed]

    @property
    def day(self) -> dt.date | None:
        """Returns the day that the answer is for, or None if the sheet has no dates."""
        return self.samples.today

    @cached_property
    def ages(self) -> Floats:
        """Returns each sample's days before `day`. One with no date, or a later one, may be today's, and gets 0."""
        return np.maximum(np.nan_to_num(self.samples.today_number - self.samples.days), 0)

    def newest_day(self, rows: Ints) -> dt.date | None:
        """Returns the day of the newest of these samples, or None if that one has no date."""
        return day_of(self.samples.dates[rows[self.ages[rows].argmin()]])

    def entries(self, kind: str) -> tuple[JournalEntry, ...]:
        """Returns the journal's entries of one kind, the oldest first."""
        return tuple(entry for entry in self.journal if entry.kind == kind)

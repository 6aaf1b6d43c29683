"""The findings that are about no one limit: the state of the whole record, failed controls and signed months."""

import datetime as dt
from collections.abc import Iterator
from enum import Enum, auto

from wqdesk.engine.bench.batches import batches_of
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.briefing.alert import AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.sign_off import changed_months
from wqdesk.engine.compliance.sampling import last_sample_if_stale
from wqdesk.engine.core.frozen import frozen

# Counted from the sample date: the incubation, and a week in which the form comes back and is seen.
QC_NEWS_DAYS = 14


class Lack(Enum):
    """What a record lacks before any limit can be cleared."""

    PLANT = auto()
    LIMITS = auto()
    LIMITS_IN_FORCE = auto()
    DATES = auto()


@frozen
class StaleRecord:
    last_sample: dt.date


def record_findings(lab: Lab) -> Iterator[Finding]:
    """Yields what withholds the all-clear from every limit at once. No acknowledgment settles any of it."""

    def finding(fact: object, *identity: object, kind: AlertKind = AlertKind.CANNOT_ASSESS) -> Finding:
        return Finding(
            kind, Level.INCOMPLETE, fact, identity, lab.day, group=identity, once_acknowledged=Level.INCOMPLETE
        )

    if lab.unassigned:
        yield finding(Lack.PLANT, "plant")
    if last := last_sample_if_stale(lab.samples):
        yield finding(StaleRecord(last), "stale", last, kind=AlertKind.MISSED_SAMPLE)
    for question in lab.samples.questions:
        # The letters of a header may be wrong under a guessed encoding, but no digit is.
        if question.option != "encoding":
            yield finding(question, *question.key)
    if not lab.limits:
        yield finding(Lack.LIMITS, "limits")
    elif not any(limit.is_in_force(lab.day) for limit in lab.limits):
        yield finding(Lack.LIMITS_IN_FORCE, "in force")
    elif lab.day is None:
        yield finding(Lack.DATES, "dates")


def journal_findings(lab: Lab) -> Iterator[Finding]:
    """Yields a finding for each recent batch's qualifier, and each signed month whose cells have changed."""
    if lab.day is None:
        return
    for qualifier in qualifiers_of(batches_of(lab.journal), lab.day - dt.timedelta(days=QC_NEWS_DAYS), lab.day):
        identity = qualifier.code, qualifier.day, *qualifier.samples
        yield Finding(AlertKind.QC_FAILURE, Level.ATTENTION, qualifier, identity, qualifier.day, group=identity)
    for change in changed_months(lab.journal, lab.samples):
        yield Finding(AlertKind.SIGNED_MONTH_CHANGED, Level.ATTENTION, change, (change.key,), lab.day, group=change.key)

"""The findings that come from the journal: failed BOD quality controls, and signed months that have changed since."""

import datetime as dt
from collections.abc import Iterator

from wqdesk.engine.bench.batches import batches_of
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.briefing.alert import AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.sign_off import changed_months

# Counted from the sample date: the incubation, and a week in which the form comes back and is seen.
QC_NEWS_DAYS = 14


def journal_findings(lab: Lab) -> Iterator[Finding]:
    """Yields a finding for each recent batch's qualifier, and each signed month whose cells have changed."""
    if lab.day is None:
        return
    for qualifier in qualifiers_of(batches_of(lab.journal), lab.day - dt.timedelta(days=QC_NEWS_DAYS), lab.day):
        identity = qualifier.code, qualifier.day, *qualifier.samples
        yield Finding(AlertKind.QC_FAILURE, Level.ATTENTION, qualifier, identity, qualifier.day, group=identity)
    for change in changed_months(lab.journal, lab.samples):
        yield Finding(AlertKind.SIGNED_MONTH_CHANGED, Level.ATTENTION, change, (change.key,), lab.day, group=change.key)

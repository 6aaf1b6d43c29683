"""Current results that no limit sees, and that could hide an exceedance: in a further column, or in an earlier file."""

import datetime as dt
from collections.abc import Iterator

import numpy as np

from wqdesk.engine.briefing.alert import AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.limit_columns import columns_of
from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook.entries import entries_sampled
from wqdesk.engine.logbook.repository import targets
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.days import day_of
from wqdesk.engine.samples.headings import unit_of
from wqdesk.engine.samples.places import may_share_point


@frozen(eq=False)
class UnjudgedResult:
    """A result beyond a limit's number, in a column that may be from the limit's point."""

    column: Column
    row: int
    limit: Limit


@frozen
class LateStart:
    """The workbook begins after samples that are still current, as a new year's does."""

    first_sample: dt.date


def unjudged_columns(lab: Lab) -> Iterator[Finding]:
    """Yields a finding for each such column. Acknowledging it says, for good, that the permit does not cover it."""
    results = lab.samples.results
    if not results:
        return
    sheet = [column.heading for column in results]
    matches = {limit: columns_of(limit, results) for limit in lab.limits if limit.is_in_force(lab.day)}
    judged = {match.heading.name for own in matches.values() for match in own if match.heading}
    for limit, (best, *_) in matches.items():
        if limit.quantity is not Quantity.CONCENTRATION or best.heading is None:
            continue
        is_current = (lab.ages < CURRENT_DAYS) & limit.covers_sites(lab.samples.site_names)[lab.samples.site_codes]
        for column in results:
            heading = column.heading
            if column.name in judged or unit_of(heading) not in (None, unit_of(best.heading)):
                continue
            excess = np.where(is_current, limit.sign * (column.values - best.in_column_unit(limit.value)), np.nan)
            if (excess > 0).any() and may_share_point(heading, best.heading, sheet):
                row = int(np.nanargmax(excess))
                fact = UnjudgedResult(column, row, limit)
                date = day_of(lab.samples.dates[row])
                yield Finding(AlertKind.SUSPECT_DATA, Level.ATTENTION, fact, ("unjudged",), date, column.name)


def late_start(lab: Lab) -> Iterator[Finding]:
    """Yields a finding if the logbook has current samples from before the workbook's first."""
    dated = lab.samples.dates[lab.samples.was_sampled & ~np.isnat(lab.samples.dates)]
    if not (lab.logbook and lab.limits and lab.day and len(dated) and (first := day_of(dated.min()))):
        return
    oldest = lab.day - dt.timedelta(days=CURRENT_DAYS - 1)
    if first <= oldest:
        return
    with lab.logbook.reading() as db:
        logged = [entries_sampled(db, target, oldest, first - dt.timedelta(days=1)) for target in targets(db)]
    if any((~np.isnat(entries.dates)).any() for entries in logged):
        yield Finding(AlertKind.CANNOT_ASSESS, Level.INCOMPLETE, LateStart(first), ("start", first), group="start")

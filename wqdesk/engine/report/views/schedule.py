"""One site's schedule for one test, in words and as a table of the days around today."""

import datetime as dt
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.estimates import STATE_WORDS
from wqdesk.engine.samples.schedule import SampleState, Schedule
from wqdesk.engine.samples.schedule_routines import Routine

DAYS_BACK = 10
DAYS_AHEAD = 7
WEEKDAY_NAMES = (tr("Mon"), tr("Tue"), tr("Wed"), tr("Thu"), tr("Fri"), tr("Sat"), tr("Sun"))
STATE_TEXTS = {**STATE_WORDS, SampleState.NOT_SAMPLED: tr("Not sampled")}
_UNSURE_TEXTS = {
    **STATE_TEXTS,
    SampleState.INCUBATING: tr("May be pending"),
    SampleState.PLANNED: tr("May be planned"),
}
_TONES = {SampleState.MEASURED: Tone.MEASURED, SampleState.NOT_SAMPLED: Tone.MUTED}


@frozen(eq=False)
class ScheduleView:
    summary: str
    weekdays: frozenset[int]
    table: Table
    days: list[dt.date]
    """One for each row of the table."""
    turnaround_days: int


def schedule_view(schedule: Schedule, site: int, clock_day: dt.date | None = None) -> ScheduleView:
    """Returns the routine at one site, and the state of each day from the oldest pending one to a week ahead.

    The days are counted from `clock_day` if the workbook is being kept up, and otherwise from its latest sample.
    """
    latest = schedule.samples.today
    is_current = clock_day is not None and latest is not None and 0 <= (clock_day - latest).days <= DAYS_BACK
    if is_current:
        schedule = replace(schedule, samples=replace(schedule.samples, stated_today=clock_day))
    samples = schedule.samples
    today = int(schedule.today)
    own = samples.site_codes == site
    ahead = schedule.days_to_come(today + DAYS_AHEAD)
    here = ahead.sites == site
    chances = dict(zip(ahead.days[here].tolist(), ahead.chances[here].tolist(), strict=True))
    awaited = own & (schedule.states == SampleState.INCUBATING) & (samples.days <= today)
    chances |= dict(zip(samples.days[awaited].astype(int).tolist(), schedule.chances[awaited].tolist(), strict=True))
    measured = set(samples.days[own & (schedule.states == SampleState.MEASURED)].tolist())
    first = min([today - DAYS_BACK - int(schedule.test.ready_days), *chances])
    days = list(range(today + DAYS_AHEAD, first - 1, -1))

    def state_of(day: int) -> SampleState:
        if day in chances:
            return SampleState.PLANNED if day > today else SampleState.INCUBATING
        return SampleState.MEASURED if day in measured else SampleState.NOT_SAMPLED

    dates = np.array(days, "datetime64[D]")
    corrections = [each for sites, each in schedule.corrections if sites[site]]
    overdue = set(samples.days[own & schedule.is_overdue].tolist())
    marked = {day for each in corrections for day in each.days_set | each.days_not_set}
    notes = {
        dates[DAYS_AHEAD].item(): tr("Today") if is_current else tr("Latest sample"),
        **dict.fromkeys(marked, tr("Marked by you")),
    }
    notes |= {date: tr("Overdue") for day, date in zip(days, dates.tolist(), strict=True) if day in overdue}
    fields = (
        Field(tr("Date"), dates.astype("datetime64[s]")),
        Field(tr("Weekday"), texts([WEEKDAY_NAMES[each.weekday()] for each in dates.tolist()])),
        Field(
            tr("Status"),
            texts([(STATE_TEXTS if chances.get(day, 1) == 1 else _UNSURE_TEXTS)[state_of(day)] for day in days]),
            tones=np.array([_TONES.get(state_of(day), Tone.PLAIN) for day in days]),
        ),
        Field(tr("Note"), texts([notes.get(each, "") for each in dates.tolist()])),
    )
    routines = schedule.routines
    is_fixed = routines.kinds[site] == Routine.WEEKDAYS
    weekdays = np.flatnonzero(routines.weekday_chances[site] == 1).tolist() if is_fixed else []
    origin = tr("If that is wrong, check the right weekdays, or mark single days below.")
    if any(each.weekdays is not None for each in corrections):
        origin = tr("You chose these days.")
    return ScheduleView(
        summary=sentences(_routine_text(schedule, site, weekdays), origin),
        weekdays=frozenset(weekdays),
        table=Table(tr("Sampling days"), fields),
        days=dates.tolist(),
        turnaround_days=schedule.turnaround_days,
    )


def _routine_text(schedule: Schedule, site: int, weekdays: list[int]) -> str:
    routines = schedule.routines
    test = schedule.test.short_name
    match Routine(routines.kinds[site]):
        case Routine.WEEKDAYS if len(weekdays) == len(WEEKDAY_NAMES):
            return tr("{test} is sampled every day.", test=test)
        case Routine.WEEKDAYS if weekdays:
            return tr(
                "{test} is sampled on {days}.", test=test, days=listed([WEEKDAY_NAMES[each] for each in weekdays])
            )
        case Routine.WEEKDAYS:
            return tr("{test} has no regular sampling day.", test=test)
        case Routine.INTERVAL:
            return trn(
                "{test} is sampled every {count} day.",
                "{test} is sampled every {count} days.",
                routines.gaps[site],
                test=test,
            )
        case Routine.WEEKLY:
            return trn(
                "{test} is sampled about once a week, on a day that varies.",
                "{test} is sampled about {count} times a week, on days that vary.",
                routines.counts[site],
                test=test,
            )
        case Routine.MONTHLY:
            return trn(
                "{test} is sampled about once a month.",
                "{test} is sampled about {count} times a month.",
                routines.counts[site],
                test=test,
            )
        case Routine.QUARTERLY:
            return tr("{test} is sampled less often than once a month.", test=test)
        case Routine.UNKNOWN:
            return tr("{test} has too few results here to show a routine.", test=test)

"""The morning's tasks. They follow the calendar, whether or not today's row has been typed."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from wqdesk.engine.bench.batches import batches_of
from wqdesk.engine.bench.bottle_batch import LIKELY, Batch, bottles_to_read
from wqdesk.engine.bench.comparison import NOT_ENTERED, form_results
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.sign_off import signatures
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.permit_status import PermitStatus
from wqdesk.engine.compliance.sampling import SampleCount
from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.samples.days import day_number

# Discharge reports are commonly due by the 15th or the 28th of the next month.
LAST_REPORT_DAY = 28
# A sample that is required each month or less often becomes a task this many days before its time runs out.
SAMPLE_NOTICE_DAYS = 10


class TaskKind(StrEnum):
    """In the order of the list."""

    READ_BOTTLES = "read_bottles"
    SET_BOTTLES = "set_bottles"
    ENTER_RESULTS = "enter_results"
    OVERDUE_RESULT = "overdue_result"
    TAKE_SAMPLE = "take_sample"
    QUERY = "query"
    REPORT_DUE = "report_due"


@frozen(eq=False)
class Task:
    kind: TaskKind
    date: dt.date | None
    fact: Any
    """By kind: sample dates with their BatchSamples, a Batch, FormResults, Gaps, SampleCounts, a Query, or a month."""

    @property
    def key(self) -> str:
        """Returns the name under which a person may mark it as done."""
        return f"{self.kind}|{self.date}"


def days_tasks(
    lab: Lab,
    status: PermitStatus,
    bottles: Batch | None,
    queries: Sequence[Query],
    done: Collection[str],
    *,
    stale: bool,
) -> list[Task]:
    """Returns the day's tasks. `done` has the keys of those that a person has marked as done.

    A `stale` record says nothing about today's bench work.
    """
    tasks = [] if stale or lab.day is None else list(_bench_tasks(lab, status, bottles))
    # A result that is only on its form has its own task.
    for query in (each for each in queries if each.code != NOT_ENTERED):
        tasks.append(Task(TaskKind.QUERY, lab.newest_day(query.rows), query))
    if month := _month_to_report(lab):
        tasks.append(Task(TaskKind.REPORT_DUE, month, month))
    return [task for task in tasks if task.key not in done]


def _bench_tasks(lab: Lab, status: PermitStatus, bottles: Batch | None) -> Iterator[Task]:
    assert lab.day
    batches = batches_of(lab.journal)
    if bottles:
        if incubated := [each for each in bottles_to_read(lab.samples, batches) if each[1].chance >= LIKELY]:
            yield Task(TaskKind.READ_BOTTLES, lab.day, incubated)
        if due := tuple(sample for sample in bottles.samples if sample.chance >= LIKELY):
            yield Task(TaskKind.SET_BOTTLES, lab.day, replace(bottles, samples=due))
    recent = [batch for batch in batches if 0 <= (lab.day - batch.day).days < CURRENT_DAYS]
    if untyped := [each for each in form_results(recent, lab.samples) if each.has_result and not each.is_typed]:
        yield Task(TaskKind.ENTER_RESULTS, untyped[0].day, untyped)
    overdue: dict[str, list[Gap]] = {}
    for gap in status.gaps:
        if gap.kind is GapKind.OVERDUE and not gap.queries:
            overdue.setdefault(gap.series.candidate.name, []).append(gap)
    for gaps in overdue.values():
        yield Task(TaskKind.OVERDUE_RESULT, gaps[0].start, gaps)
    needed: dict[dt.date, list[SampleCount]] = {}
    for count in status.sampling:
        if count.still_needed and count.start <= lab.day and 0 <= (count.end - lab.day).days < SAMPLE_NOTICE_DAYS:
            needed.setdefault(count.end, []).append(count)
    for end in sorted(needed):
        yield Task(TaskKind.TAKE_SAMPLE, end, needed[end])


def _month_to_report(lab: Lab) -> dt.date | None:
    """Returns the first day of last month, if it has samples under a permit and its report has not been signed."""
    if lab.day is None or lab.day.day > LAST_REPORT_DAY or not lab.limits or lab.is_network:
        return None
    last = lab.day.replace(day=1) - dt.timedelta(days=1)
    first = last.replace(day=1)
    days = lab.samples.days[lab.samples.was_sampled]
    has_samples = ((days >= day_number(first)) & (days <= day_number(last))).any()
    return first if has_samples and not signatures(lab.journal, np.datetime64(first, "M")) else None

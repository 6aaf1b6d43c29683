"""Each of the morning's tasks in words."""

from typing import NamedTuple

from wqdesk.engine.bench.bottle_batch import Batch
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.tasks import Task, TaskKind
from wqdesk.engine.compliance.sampling import SampleCount
from wqdesk.engine.core.text import format_day, format_month, format_weekday, listed, sentences, tr, trn
from wqdesk.engine.report.today.links import TO_PERMIT, Link, cell_link
from wqdesk.engine.report.views.bottles import batch_lines
from wqdesk.engine.report.views.compliance import at_site

NAMED = 4


class TaskWords(NamedTuple):
    title: str
    detail: str
    link: Link

    @property
    def text(self) -> str:
        return sentences(self.title, self.detail)


def task_words(task: Task, lab: Lab) -> TaskWords:
    """Returns what to do, and the detail that it takes to do it."""
    match task.kind:
        case TaskKind.READ_BOTTLES:
            days = listed([format_day(day) for day in sorted({day for day, _ in task.fact})])
            names = [at_site(sample.test.short_name, sample.site, lab.samples) for _, sample in task.fact]
            detail = tr("Samples: {names}.", names=listed(list(dict.fromkeys(names)), NAMED))
            return TaskWords(tr("Read the BOD bottles set on {days}.", days=days), detail, Link("bottles"))
        case TaskKind.SET_BOTTLES:
            return _bottles_to_set(task.fact)
        case TaskKind.ENTER_RESULTS:
            title = trn(
                "Enter {count} result from the bench forms in the workbook.",
                "Enter {count} results from the bench forms in the workbook.",
                len(task.fact),
            )
            results = [
                tr("{sample} for {day}: {result}.", sample=each.outcome.name, day=each.day, result=each.text)
                for each in task.fact[:NAMED]
            ]
            return TaskWords(title, sentences(*results), Link("qc"))
        case TaskKind.OVERDUE_RESULT:
            gap = task.fact[0]
            title = trn(
                "Enter the overdue {test} result for {days}.",
                "Enter the overdue {test} results for {days}.",
                len(task.fact),
                test=gap.series.heading.short_name,
                days=listed([format_day(day) for day in sorted({each.start for each in task.fact})], NAMED),
            )
            return TaskWords(title, "", cell_link(lab.samples, gap.series.column, gap.rows[0]))
        case TaskKind.TAKE_SAMPLE:
            assert task.date
            title = tr("Take the samples that the permit still needs by {day}.", day=format_weekday(task.date))
            if task.date == lab.day:
                title = tr("Take the samples that the permit needs today.")
            names = [_needed(count) for count in task.fact]
            return TaskWords(title, tr("You need {names}.", names=listed(names, 2 * NAMED)), TO_PERMIT)
        case TaskKind.QUERY:
            return TaskWords(task.fact.text, "", Link("queries"))
        case TaskKind.REPORT_DUE:
            title = tr("Review and sign the monthly report for {month}.", month=format_month(task.fact))
            return TaskWords(title, "", Link("month_end"))


def _bottles_to_set(batch: Batch) -> TaskWords:
    title = trn(
        "Set BOD bottles for {count} sample, to read on {days}.",
        "Set BOD bottles for {count} samples, to read on {days}.",
        len(batch.samples),
        days=listed([format_weekday(day) for day in batch.read_out_days]),
    )
    volumes = [tr("{sample}: {volumes}.", sample=name, volumes=volumes) for name, volumes in batch_lines(batch)]
    return TaskWords(title, sentences(*volumes) if len(volumes) <= NAMED else "", Link("bottles"))


def _needed(count: SampleCount) -> str:
    samples = count.series.samples
    test = at_site(count.series.heading.short_name, samples.site_names[count.site_code], samples)
    return tr("{needed} more for {test}", test=test, needed=count.still_needed)

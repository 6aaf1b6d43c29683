"""The month-end report: which month it is for, its form, its pages, and the entry that signs it."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np

from wqdesk import __version__
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.sign_off import change_since, signatures, signed_content
from wqdesk.engine.compliance.frequency import Per
from wqdesk.engine.compliance.limits import WEEKS, NondetectRule
from wqdesk.engine.compliance.permit_status import month_bounds
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import format_month, listed, sentences, tr
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.audit_sheets import audit_sheets
from wqdesk.engine.report.document import Page, Paragraph, ReportSheet, Title
from wqdesk.engine.report.month_end.checks import checks_of, exceedance_texts, headline_of
from wqdesk.engine.report.month_end.entries import entries_of
from wqdesk.engine.report.month_end.form import MonthForm, form_from_json, form_to_json
from wqdesk.engine.report.month_end.judged import JudgedMonth, judge_month
from wqdesk.engine.report.month_end.lines import form_lines
from wqdesk.engine.report.month_end.pages import month_pages
from wqdesk.engine.report.month_end.records import audit_columns, day_columns
from wqdesk.engine.report.views.limits import NONDETECT_TEXTS, WEEK_RULE_TEXTS
from wqdesk.engine.report.wording import moment_text
from wqdesk.engine.samples.samples import Samples

NAMED_FILES = 4
# A month with no samples at all is offered too, since "no discharge" must be reported, but not after the records end.
MONTHS_AFTER_THE_LAST_SAMPLE = 1


@frozen(eq=False)
class MonthEnd:
    """A month as it stands now, whether or not it has been signed."""

    judged: JudgedMonth
    form: MonthForm

    def signing(self, name: str, title: str) -> dict[str, Any]:
        """Returns the content of the journal entry that signs the form."""
        judged = self.judged
        columns = [column.name for column in judged.columns]
        days = judged.first_day_used, judged.last_day_used
        content = signed_content(judged.month, form_to_json(self.form), judged.lab.samples, columns, days)
        return {**content, "name": name, "title": title}


def sampled_months(samples: Samples) -> list[np.datetime64]:
    """Returns the months that have samples, up to today's, the latest first."""
    days = np.unique(samples.dates[samples.was_sampled].astype("datetime64[D]"))
    return list(np.unique(days[days <= samples.latest_sampled].astype("datetime64[M]"))[::-1])


def reportable_months(samples: Samples) -> list[np.datetime64]:
    """Returns the months that have samples, with any short run between them that has none, the latest first."""
    months = sampled_months(samples)
    if not months:
        return []
    every = np.arange(
        months[-1], min(months[0] + MONTHS_AFTER_THE_LAST_SAMPLE, samples.latest_sampled.astype("datetime64[M]")) + 1
    )
    # A mistyped year must not add a century of empty months.
    since = every - np.array(months[::-1])[np.searchsorted(np.array(months[::-1]), every, "right") - 1]
    return list(every[since < np.timedelta64(12, "M")][::-1])


def month_to_report(samples: Samples, today: dt.date | None = None) -> np.datetime64:
    """Returns the latest month with samples that is over, so December in early January, or else the present one."""
    months = sampled_months(samples)
    if not months:
        text = tr("A monthly report needs samples with dates. Add a date column to your workbook.")
        raise UserError("nothing_to_export", text)
    today = today or samples.today
    return next((month for month in months if today and month_bounds(month)[1] <= today), months[0])


def month_end(lab: Lab, month: np.datetime64, progress: Progress = SILENT) -> MonthEnd:
    """Returns a month's form from the record as it stands."""
    judged = judge_month(lab, month, progress)
    entries = entries_of(judged)
    lines = form_lines(judged, entries)
    checks = checks_of(judged, lines)
    headline, tone = headline_of(judged, lines, checks)
    files = dict.fromkeys(source.file.name if source.file else tr("pasted cells") for source in lab.samples.sources)
    source = tr(
        "Prepared from {files} on {time} with wqdesk {version}.",
        files=listed(list(files), NAMED_FILES),
        time=moment_text(database.now()),
        version=__version__,
    )
    form = MonthForm(
        month=str(month),
        plant=lab.plant,
        laboratory=lab.name,
        permit_number=lab.permit.number,
        outfall=lab.permit.outfall,
        is_simulated=lab.simulated,
        source=sentences(tr("Laboratory: {name}.", name=lab.name) if lab.name else "", source),
        headline=headline,
        tone=tone,
        lines=lines,
        exceedances=exceedance_texts(judged, (each for own in entries.values() for each in own)),
        checks=checks,
        audit=audit_columns(judged),
        method=_method(judged),
        days=day_columns(judged, entries),
    )
    return MonthEnd(judged, form)


def monthly_report(lab: Lab, month: np.datetime64 | None = None) -> list[ReportSheet]:
    """Returns a month's report, as it was signed if it has been. Raises UserError if nothing is known of the month."""
    month = month_to_report(lab.samples) if month is None else month
    if signings := signatures(lab.journal, month):
        return signed_report(signings, lab.samples, lab.logbook)
    if month not in reportable_months(lab.samples):
        return logged_month_report(lab.logbook, month)
    return unsigned_report(month_end(lab, month).form, lab.logbook)


def unsigned_report(form: MonthForm, logbook: Logbook | None) -> list[ReportSheet]:
    """Returns a form's pages, and for an auditor the estimates that were logged in its month."""
    return [*month_pages(form), *audit_sheets(logbook, *month_bounds(np.datetime64(form.month)), with_track=True)]


def signed_report(
    signings: Sequence[JournalEntry], samples: Samples | None, logbook: Logbook | None
) -> list[ReportSheet]:
    """Returns the pages of the last of a month's signings, with any change to its cells since."""
    form = signed_form(signings[-1])
    pages = month_pages(form, signings, None if samples is None else change_since(signings[-1], samples))
    return [*pages, *audit_sheets(logbook, *month_bounds(np.datetime64(form.month)), with_track=True)]


def signed_form(signing: JournalEntry) -> MonthForm:
    """Returns the form that a journal entry signed."""
    return form_from_json(signing.content["report"])


def logged_month_report(logbook: Logbook | None, month: np.datetime64) -> list[ReportSheet]:
    """Returns what the logbook alone holds of a month. Raises UserError if that is nothing."""
    first_day, last_day = month_bounds(month)
    sheets = audit_sheets(logbook, first_day, last_day, with_track=True)
    name = format_month(first_day)
    text = tr("The open workbook has no samples for {month}. Open that month's workbook to get its report.", month=name)
    if not sheets:
        raise UserError("nothing_to_export", text)
    page = Page(tr("Monthly report"), (Title(tr("Logged estimates for {month}", month=name)), Paragraph(text)))
    return [page, *(each.sheet for each in sheets)]


def _method(judged: JudgedMonth) -> str:
    """Returns how the figures were worked out, naming only the rules that this month needed."""
    limits = [each.limit for each in (*judged.placements, *judged.unlimited)]
    weeks = dict.fromkeys(WEEK_RULE_TEXTS[limit.week_rule] for limit in limits if limit.period in WEEKS)
    periods = (*judged.permit.periods, *judged.reported.periods)
    rules = dict.fromkeys(each.limit.nondetects for each in periods if each.nondetects)
    nondetects = [
        tr("Non-detects are shown at the detection limit.")
        if rule is NondetectRule.NOT_STATED
        else tr("{rule}.", rule=NONDETECT_TEXTS[rule])
        for rule in rules
    ]
    is_weekly = any(limit.frequency and limit.frequency.per is Per.WEEK for limit in limits)
    return sentences(
        tr("All figures are measured results, averaged within each day first. None is an estimate."),
        *(tr("A week that spans two months: {rule}.", rule=rule) for rule in weeks),
        tr("Weekly samples are counted over the weeks that end in this month.") if is_weekly else "",
        *nondetects,
    )

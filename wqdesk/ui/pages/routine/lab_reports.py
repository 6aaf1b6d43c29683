"""Exporting the daily and the monthly report."""

import datetime as dt
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.core.text import sentences, tr
from wqdesk.ui.pages.filtering import is_filtered
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState

if TYPE_CHECKING:
    from wqdesk.engine.briefing.lab import Lab
    from wqdesk.engine.logbook.database import Database
    from wqdesk.engine.report.document import ReportSheet
    from wqdesk.engine.samples.samples import Samples

LISTED_DAYS = 400


def report_days(samples: "Samples | None") -> list[dt.date]:
    """Returns the days for which there is a daily report, the latest first."""
    if samples is None:
        return []
    days = samples.dates[samples.was_sampled].astype("datetime64[D]")
    return sorted(set(days[days <= samples.latest_sampled].tolist()), reverse=True)[:LISTED_DAYS]


def report_months(db: "Database", samples: "Samples | None") -> list[dt.date]:
    """Returns the first day of each month with samples: the open workbook's, and then the logbook's others."""
    from wqdesk.engine.logbook.entries import sample_months
    from wqdesk.engine.report.month_end.report import sampled_months

    own = [dt.date.fromisoformat(f"{month}-01") for month in sampled_months(samples)] if samples else []
    return list(dict.fromkeys([*own, *sample_months(db)]))


def export_daily(workspace: WindowState, parent: QWidget, day: dt.date | None = None) -> None:
    """Asks for a file, and writes the report for a day: by default today."""
    from wqdesk.engine.briefing.briefing import daily_briefing
    from wqdesk.engine.report.today.daily_report import daily_report

    notes = [tr("This report covers every site, whatever the filter.")] if is_filtered(workspace) else []
    name = tr("Daily report {day}", day=str(day or dt.date.today()))
    _export(workspace, parent, name, lambda lab: daily_report(daily_briefing(lab), notes), day)


def export_monthly(workspace: WindowState, parent: QWidget, day: dt.date | None = None) -> None:
    """Asks for a file, and writes the report for the month of a day: by default the last month that is over."""
    import numpy as np

    from wqdesk.engine.briefing.sign_off import signatures
    from wqdesk.engine.report.month_end import report

    month: np.datetime64 | None = np.datetime64(day, "M") if day else None
    if month is None and (samples := workspace.samples) and report.sampled_months(samples):
        month = report.month_to_report(samples, None if workspace.practising else dt.date.today())
    name = tr("Monthly report {month}", month="" if month is None else str(month))
    if month is None or workspace.samples is not None:
        _export(workspace, parent, name, lambda lab: report.monthly_report(lab, month))
        return
    logbook = workspace.logbook
    signings = signatures(workspace.plant.journal, month)
    build = (
        partial(report.signed_report, signings, None, logbook)
        if signings
        else partial(report.logged_month_report, logbook, month)
    )
    export_report(workspace, parent, name, build, dated=True)


def _export(
    workspace: WindowState,
    parent: QWidget,
    name: str,
    build: Callable[["Lab"], Sequence["ReportSheet"]],
    day: dt.date | None = None,
) -> None:
    from wqdesk.engine.workspace.lab_day import lab_on

    def ask() -> None:
        if workspace.jobs.get("read"):
            workspace.messages.report(
                UserError("not_ready", tr("The workbook is still being read. Try again shortly."))
            )
        elif workspace.samples is None:
            workspace.messages.report(
                UserError("nothing_to_export", tr("Open the lab's workbook first, or drop it here."))
            )
        elif question := workspace.question:
            text = sentences(tr("Choose the plant first, since a report needs its limits."), question.text)
            workspace.messages.report(UserError(question.code, text))
        else:
            make_lab = lab_on(workspace, day)
            export_report(workspace, parent, name.strip(), lambda: build(make_lab(SILENT)), pdf_first=True, dated=True)

    workspace.logbook_sync.after_writing(ask)

"""Exporting the daily and the monthly report."""

import datetime as dt
from collections.abc import Callable, Sequence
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
    from wqdesk.engine.report.document import ReportSheet


def export_daily(workspace: WindowState, parent: QWidget) -> None:
    """Asks for a file, and writes today's report."""
    from wqdesk.engine.briefing.briefing import daily_briefing
    from wqdesk.engine.report.today.daily_report import daily_report

    notes = [tr("This report covers every site, whatever the filter.")] if is_filtered(workspace) else []
    name = tr("Daily report {day}", day=str(dt.date.today()))
    _export(workspace, parent, name, lambda lab: daily_report(daily_briefing(lab), notes))


def export_monthly(workspace: WindowState, parent: QWidget) -> None:
    """Asks for a file, and writes the report for the last month that is over."""
    from wqdesk.engine.report.month_end import report

    month = None
    if (samples := workspace.samples) and report.sampled_months(samples):
        month = report.month_to_report(samples, None if workspace.practising else dt.date.today())
    name = tr("Monthly report {month}", month="" if month is None else str(month))
    _export(workspace, parent, name, lambda lab: report.monthly_report(lab, month))


def _export(
    workspace: WindowState,
    parent: QWidget,
    name: str,
    build: Callable[["Lab"], Sequence["ReportSheet"]],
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
            make_lab = lab_on(workspace)
            export_report(workspace, parent, name.strip(), lambda: build(make_lab(SILENT)), pdf_first=True, dated=True)

    workspace.logbook_sync.after_writing(ask)

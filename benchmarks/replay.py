"""Plays six weeks of a real plant's values through the window by the calendar, and says when each fault was named.

`python -m benchmarks.replay FILE [--pictures FOLDER]`. The record needs the effluent's BOD5, COD and TSS. Its values
are laid on consecutive days, with BOD5 on three weekdays. The permit, the bench forms and the faults are simulated.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import time_machine
from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QFileDialog

from tests.bench_forms import filled_form
from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledgment
from wqdesk.engine.briefing.alert import AlertKind
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.compliance.frequency import parse_frequency
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.report.today.alert_words import alert_words
from wqdesk.engine.samples.matching import match_limit
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.workbook.reading import read
from wqdesk.ui.app.application import application
from wqdesk.ui.app.main_window import MainWindow
from wqdesk.ui.pages.bench.forms import open_forms
from wqdesk.ui.plots.draw_queue import all_drawn

BOD, COD, TSS, PH = "Effluent BOD5", "Effluent COD", "Effluent TSS", "Effluent pH"
IN_COD = "Influent COD"
THREE_A_WEEK = parse_frequency("3/week")
PERMIT = (
    Limit(45, BOD, period=Period.SUNDAY_WEEK, frequency=THREE_A_WEEK),
    Limit(30, BOD, period=Period.CALENDAR_MONTH, frequency=THREE_A_WEEK),
    Limit(45, TSS, period=Period.SUNDAY_WEEK),
    Limit(30, TSS, period=Period.CALENDAR_MONTH),
    Limit(6, PH, is_maximum=False),
    Limit(9, PH),
)
DAY = pd.Timedelta(days=1)
INCUBATION = 5 * DAY
MORNINGS = pd.date_range("2026-09-14", periods=42)
BOD_WEEKDAYS = (0, 2, 4)
# Each fault's sample day, counted from the first morning, which is a Monday.
FAILED_GGA, MISSED_SAMPLE, MISTYPED, COD_READS_HALF = (MORNINGS[day] for day in (2, 9, 16, 28))
DAYS_TO_CORRECT = 1 * DAY
# Each fault's day, and how its alert or query is known.
FAULTS = {
    "A GGA of 150 mg/L": (FAILED_GGA, lambda kind, column: kind == AlertKind.QC_FAILURE),
    "A missed BOD5 sample": (
        MISSED_SAMPLE,
        lambda kind, column: kind in (AlertKind.MISSED_SAMPLE, AlertKind.OVERDUE_RESULT),
    ),
    "A BOD5 typed 10 mg/L too low": (MISTYPED, lambda kind, column: kind == "form_difference"),
    "The COD test reads half": (COD_READS_HALF, lambda kind, column: (column or "").startswith(COD)),
}


def true_results(path: Path) -> pd.DataFrame:
    """Returns the record's complete rows, on consecutive days up to the last morning."""
    samples = read([path]).samples
    found = {test: match_limit(test, "", samples.results).heading for test in (IN_COD, COD, TSS, PH, BOD)}
    columns = {column.name: column.values for column in samples.results}
    table = pd.DataFrame({test: columns[each.name] for test, each in found.items() if each}, samples.dates)
    table = table.sort_index().dropna()
    table.index = pd.date_range(end=MORNINGS[-1], periods=len(table), name="Date")
    table.loc[~table.index.day_of_week.isin(BOD_WEEKDAYS) | (table.index == MISSED_SAMPLE), BOD] = np.nan
    return table


def sheet_on(morning: pd.Timestamp, truth: pd.DataFrame) -> pd.DataFrame:
    """Returns the workbook as it is first thing in the morning: up to yesterday's row, and yesterday's read-out."""
    sheet = truth[: morning - DAY].copy()
    sheet[COD] = sheet[COD].where(sheet.index < COD_READS_HALF, (sheet[COD] / 2).round())
    if MISTYPED < morning <= MISTYPED + INCUBATION + DAY + DAYS_TO_CORRECT:
        sheet.loc[MISTYPED, BOD] = max(1, sheet.loc[MISTYPED, BOD] - 10)
    sheet.loc[sheet.index >= morning - INCUBATION, BOD] = np.nan
    return sheet.rename(columns=lambda test: test if test == PH else f"{test} (mg/L)")


def settle(window: MainWindow) -> None:
    for _ in range(3):
        QApplication.processEvents()
        while not (window.workspace.jobs.idle and all_drawn()):
            QApplication.processEvents()
            time.sleep(0.01)
    errors = [notice.text for notice in window.workspace.messages.notices if notice.severity == "error"]
    assert not errors, errors


def play(truth: pd.DataFrame, folder: Path, pictures: Path | None, clock: time_machine.Traveller) -> list[Briefing]:
    """Returns each morning's briefing. The technician acknowledges each alert after reading it."""
    application()
    qInstallMessageHandler(lambda *_: None)
    window = MainWindow()
    window.resize(1366, 700)
    window.show()
    window.begin([])
    workspace = window.workspace

    def open_sheet(morning: pd.Timestamp) -> None:
        clock.move_to(morning + pd.Timedelta(hours=8))
        sheet_on(morning, truth).to_excel(folder / "lab.xlsx")
        window.opener.open([folder / "lab.xlsx"])
        settle(window)

    def export(command: str, path: Path) -> None:
        with patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
            workspace.commands[command].trigger()
            settle(window)

    settle(window)
    open_sheet(MORNINGS[0] - DAY)
    workspace.set_setup(propose(workspace.reading))
    workspace.set_limits(PERMIT)
    workspace.commands["train all"].trigger()
    settle(window)
    briefings = []
    for morning in MORNINGS:
        open_sheet(morning)
        sampled = morning - INCUBATION - DAY
        if not np.isnan(result := truth.loc[sampled, BOD]):
            form = filled_form(folder, sampled.date(), {BOD: result}, gga=150 if sampled == FAILED_GGA else 198)
            open_forms(workspace, [form])
            settle(window)
        window.show_page("today")
        settle(window)
        page = window.panel("today")
        briefings.append(briefing := page.briefing)
        lines = [item.text for item in (*page.agenda.alert_items, *page.agenda.task_items)]
        lines += [query.text for query in briefing.queries]
        print(f"{morning:%a %b %d} [{briefing.level.key}] {page.answer.text()}", *lines, sep="\n    ")
        if pictures:
            window.grab().save(str(pictures / f"{morning:%Y-%m-%d}.png"))
            if briefing.alerts:
                export("daily report", pictures / f"daily {morning:%Y-%m-%d}.pdf")
        for alert in briefing.alerts:
            keys = [finding.key for finding in alert.findings]
            workspace.add_to_journal(
                ACKNOWLEDGMENT, acknowledgment(keys, alert_words(alert, briefing.lab).finding, ""), "AB"
            )
        settle(window)
    if pictures:
        export("monthly report", pictures / "monthly.pdf")
    window.close()
    return briefings


def score(briefings: list[Briefing]) -> None:
    print("\n| Fault | Sample day | Named on | In these words |\n|---|---|---|---|")
    for fault, (day, is_named_by) in FAULTS.items():
        named = (
            (briefing.lab.day, text)
            for briefing in briefings
            for kind, column, text in (
                *((each.kind, each.column, alert_words(each, briefing.lab).finding) for each in briefing.alerts),
                *((each.code, each.column, each.text) for each in briefing.queries),
            )
            if briefing.lab.day >= day.date() and is_named_by(kind, column)
        )
        morning, text = next(named, (None, ""))
        print(f"| {fault} | {day:%a %b %d} | {f'{morning:%a %b %d}' if morning else 'Never'} | {text} |")
    levels = Counter(briefing.level.key for briefing in briefings)
    quiet = sum(not each.alerts for each in briefings)
    print(f"\n{quiet} of {len(briefings)} mornings had no new alert. Levels: {dict(levels)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path)
    parser.add_argument("--pictures", type=Path, help="a folder for each morning's screen, and the reports")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, time_machine.travel(MORNINGS[0]) as clock:
        os.environ["WQDESK_HOME"] = folder
        score(play(true_results(options.record), Path(folder), options.pictures, clock))


if __name__ == "__main__":
    main()

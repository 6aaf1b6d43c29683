"""wqdesk today: whether the permit is at risk, and what to do."""

import argparse
import datetime as dt
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wqdesk.commands.logbook_options import add_logbook_options, check_logbook_path
from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, read_files
from wqdesk.commands.report_options import add_report_options, check_report_path, save_report
from wqdesk.commands.terminal import table_text
from wqdesk.engine.briefing.briefing import Briefing, daily_briefing
from wqdesk.engine.compliance.permit_file import load_permit, read_permit
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.model_file import load_model
from wqdesk.engine.prediction.routing import with_model
from wqdesk.engine.report.today import tables
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.report.today.limits_overview import limits_overview
from wqdesk.engine.report.views.limits import unplaced_notices
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.workspace.batch import open_workspace
from wqdesk.engine.workspace.lab_day import lab_on

PRINTED_LINES = 40


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "--model", action="append", type=Path, metavar="M.wqmodel", help="may be repeated; by default the logbook's"
    )
    parser.add_argument("--permit", type=Path, metavar="FILE.toml", help="by default the logbook's limits")
    parser.add_argument("--date", type=_day, metavar="DAY", help="such as 2026-06-20; by default today, by the clock")
    parser.add_argument("--month", type=_month, metavar="MONTH", help="such as 2026-05: --out is that month's report")
    add_logbook_options(parser)
    add_report_options(parser)
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Returns the day's answer, alerts and periods, and saves the daily or monthly report if asked."""
    check_logbook_path(options)
    check_report_path(options, [*options.files, *(options.model or ()), options.permit])
    if options.month and not options.out:
        raise UserError("bad_setting", tr("Name a file for the monthly report."), options="--out")
    models = None
    for path in options.model or ():
        models = with_model(models or (), load_model(path))
    limits = load_permit(options.permit) if options.permit else None
    reading = read_files(options, progress)
    _check_day(reading.samples, options.date)
    workspace = open_workspace(
        reading,
        progress,
        logbook=options.logbook,
        plant=options.plant,
        models=models,
        limits=limits,
    )
    assert workspace.samples is not None
    logged: list[str] = []
    notices: list[Notice] = []
    if options.logbook:
        workspace.estimate(progress)
        recorded = workspace.log(progress, replace_results=options.replace_results)
        logged.append(recorded.text or tr("Nothing was added to the logbook."))
        notices += recorded.notices
    lab = lab_on(workspace, options.date)(progress)
    if options.permit:
        lab = replace(lab, permit=read_permit(options.permit).details)
    briefing = daily_briefing(lab, progress)
    data = briefing_json(briefing)
    lines = [] if options.json else [*_lines(briefing, data), *logged]
    if options.out:
        from wqdesk.engine.report.month_end.report import monthly_report
        from wqdesk.engine.report.today.daily_report import daily_report

        report = monthly_report(briefing.lab, options.month) if options.month else daily_report(briefing)
        lines.append(save_report(options, report, progress))
    return Outcome(data, "\n".join(lines), [*notices, *_notices(briefing), *workspace.samples.notices])


def _check_day(samples: Samples, day: dt.date | None) -> None:
    if day and not (samples.was_sampled & (samples.dates < np.datetime64(day) + np.timedelta64(1, "D"))).any():
        text = tr("The workbook has no samples dated {day} or earlier.", day=day)
        raise UserError("bad_setting", text, options="--date")


def _lines(briefing: Briefing, data: dict[str, Any]) -> list[str]:
    day = briefing.lab.day
    lines = [tr("{day}: {answer}", day=str(day), answer=data["answer"]) if day else data["answer"]]
    for mark, key in (("!", "alerts"), ("?", "reservations"), ("-", "tasks")):
        lines += [f"{mark} {each['text']}" for each in data[key] if each["text"] not in data["answer"]]
    for build in (limits_overview, tables.latest_estimates, tables.results_just_back):
        linked = build(briefing, most=PRINTED_LINES)
        if len(linked.table):
            lines += ["", linked.table.title, table_text(linked.table), *filter(None, [linked.left_off_text])]
    return lines


def _notices(briefing: Briefing) -> list[Notice]:
    estimates = briefing.lab.estimates
    notices = [*unplaced_notices(briefing.status.unplaced), *(notice for each in estimates for notice in each.notices)]
    notices += [
        notice for each in estimates for notice in each.model.card.notices if notice.severity is not Severity.INFO
    ]
    return list(dict.fromkeys(notices))


def _day(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(tr("{text} is not a day such as 2026-06-20.", text=text)) from None


def _month(text: str) -> np.datetime64:
    try:
        return np.datetime64(dt.date.fromisoformat(f"{text}-01"), "M")
    except ValueError:
        raise argparse.ArgumentTypeError(tr("{text} is not a month such as 2026-05.", text=text)) from None

"""wqdesk sites: each site's mean, grade and trend for one test."""

import argparse
from dataclasses import replace
from pathlib import Path

from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, parse_year, read_files
from wqdesk.commands.report_options import add_report_options, check_report_path, save_report
from wqdesk.commands.terminal import table_text
from wqdesk.engine.compliance.permit_file import load_permit
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import sentences
from wqdesk.engine.report.sites_report import sites_report
from wqdesk.engine.report.views.site_findings import scope_text, summary, survey_notices
from wqdesk.engine.report.views.site_frames import sites_frame
from wqdesk.engine.report.views.sites import sites_table
from wqdesk.engine.samples.coordinates import positions
from wqdesk.engine.sites.grades import standards
from wqdesk.engine.sites.outline import read_outline
from wqdesk.engine.sites.survey import request_for, survey_sites


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--test", required=True, metavar="COL", help="the column to survey")
    parser.add_argument("--grades", choices=list(standards()), help="the standard to grade by")
    parser.add_argument(
        "--period", type=parse_year, metavar="YEAR", help="of the averages and grades; all years by default"
    )
    parser.add_argument("--dichromate-cod", action="store_true", help='a bare "COD" is not by permanganate')
    parser.add_argument("--permit", type=Path, metavar="FILE.toml", help="count exceedances of these limits")
    parser.add_argument("--name", help="the network's name, for the report's title; the file's by default")
    parser.add_argument("--outline", type=Path, metavar="FILE.geojson", help="lines to draw behind the report's map")
    add_report_options(parser)
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Returns each site's mean, grade and trend in one test, and saves the report if asked."""
    check_report_path(options, [*options.files, options.permit, options.outline])
    samples = read_files(options, progress).samples
    request = request_for(
        samples, options.test, options.grades, options.period, assume_method=not options.dichromate_cod
    )
    request = replace(request, limits=load_permit(options.permit) if options.permit else ())
    column = request.column
    outline = read_outline(options.outline, positions(samples)) if options.outline else None
    survey = survey_sites(request, progress)
    if survey.sites["mean"].isna().all():
        raise UserError("no_results", scope_text(survey), column=column.name)
    lines = [
        sentences(scope_text(survey), summary(survey)),
        table_text(sites_table(survey, with_history=False)),
    ]
    if options.out:
        report = sites_report(survey, options.name or options.files[0].stem, outline)
        lines.append(save_report(options, report, progress))
    sites = sites_frame(survey).to_dict("records")
    data: dict[str, object] = {"test": column.name, "unit": column.heading.unit, "sites": sites}
    return Outcome(data, "\n".join(lines), (*survey_notices(survey), *samples.notices))

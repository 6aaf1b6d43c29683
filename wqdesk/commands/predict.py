"""wqdesk predict: estimate the samples in a file."""

import argparse
import math
from pathlib import Path

import numpy as np

from wqdesk.commands.logbook_options import add_logbook_options, check_logbook_path
from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, read_files
from wqdesk.commands.recipe_options import checked_by
from wqdesk.commands.report_options import add_report_options, check_report_path, save_report
from wqdesk.commands.terminal import table_text
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import AssessedRows, Assessment, Verdict
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.settings import Setting
from wqdesk.engine.logbook.sheet_import import Recorded
from wqdesk.engine.models.model_file import load_model
from wqdesk.engine.report.views.estimate_summary import attention_text
from wqdesk.engine.report.views.estimates import estimates_table
from wqdesk.engine.workspace.batch import open_workspace
from wqdesk.engine.workspace.pipeline import holds_only_results, require_inputs

LIMIT = Setting("limit", tr("The limit"), 0.0, "", -1e12, math.inf)
PRINTED_ROWS = 40


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="M.wqmodel")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--limit", type=checked_by(LIMIT), metavar="NUMBER", help="a maximum, in the model's unit")
    parser.add_argument("--without", action="append", default=[], metavar="COL", help="an input to do without")
    add_logbook_options(parser)
    add_report_options(parser)
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Estimates and judges each sample with one model, and logs and saves the result if asked."""
    check_logbook_path(options)
    check_report_path(options, [options.model, *options.files])
    model = load_model(options.model)
    require_inputs(model, options.without)
    reading = read_files(options, progress)
    has_logbook = options.logbook and options.logbook.exists()
    limits = [] if options.limit is None else [Limit(options.limit)]
    workspace = open_workspace(
        reading, progress, logbook=options.logbook, plant=options.plant, models=[model], limits=limits
    )
    workspace.do_without(options.without)
    sheet = workspace.estimate(progress)
    error = sheet.errors.get(model)
    if error and not (has_logbook and holds_only_results(model, reading.samples, error)):
        raise error
    recorded = workspace.log(progress, replace_results=options.replace_results)
    notices = [*recorded.notices, *reading.samples.notices]
    if error:
        text = tr(
            "This file has results but none of the model's inputs, so nothing was estimated and no report was saved."
        )
        return Outcome({"rows": []}, _logged_text(recorded), [Notice("results_only", text, Severity.WARNING), *notices])

    assessed = sheet.assessed[model]
    lines = _lines(assessed)
    if options.logbook:
        lines.append(_logged_text(recorded))
    if options.out:
        from wqdesk.engine.report.estimates_report import estimates_report

        lines.append(save_report(options, estimates_report([assessed]), progress))
    warnings = [notice for notice in model.card.notices if notice.severity is not Severity.INFO]
    data: dict[str, object] = {"rows": _rows(assessed.assessment) if options.json else []}
    return Outcome(data, "\n".join(lines), [*warnings, *sheet.notices, *notices])


def _lines(assessed: AssessedRows) -> list[str]:
    assessment, rows = assessed
    lines = [table_text(estimates_table(assessment, rows[:PRINTED_ROWS])), attention_text(assessment, rows)]
    if len(rows) > PRINTED_ROWS:
        lines.append(
            tr(
                "These are the first {shown} of {count} rows. The Excel report lists them all.",
                shown=PRINTED_ROWS,
                count=len(rows),
            )
        )
    return lines


def _logged_text(recorded: Recorded) -> str:
    return recorded.text or tr("Nothing was added to the logbook.")


def _rows(assessment: Assessment) -> list[dict[str, object]]:
    """Returns each sample's JSON object, in the sheet's order."""
    estimates = assessment.estimates
    samples = estimates.samples
    columns = {
        "row": samples.rows,
        "source": np.array([source.label for source in samples.sources])[samples.source_of],
        "estimate": estimates.estimate,
        "lower": estimates.lower,
        "upper": estimates.upper,
        "verdict": np.array([verdict.key for verdict in Verdict])[assessment.verdicts],
        "chance": assessment.chances,
        "unusual": estimates.unusual,
        "note": estimates.notes,
    }
    return [
        dict(zip(columns, row, strict=True)) for row in zip(*(each.tolist() for each in columns.values()), strict=True)
    ]

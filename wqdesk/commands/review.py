"""wqdesk review: compare past estimates with the results that came back, and undo a wrong import."""

import argparse
import math
from pathlib import Path

from wqdesk.commands.outcome import Outcome
from wqdesk.commands.report_options import add_report_options, check_report_path, save_report
from wqdesk.commands.terminal import table_text
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Database, Logbook
from wqdesk.engine.logbook.entries import track_entries
from wqdesk.engine.logbook.imports import Import, list_imports
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.report.document import section_sheets
from wqdesk.engine.report.views.logbook import imports_table
from wqdesk.engine.report.views.track_record import scores_table, track_notices, track_section, track_text
from wqdesk.engine.workspace.batch import undo_in_logbook


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logbook", type=Path, metavar="LOGBOOK")
    parser.add_argument("--plant", metavar="NAME", help="review only this plant")
    parser.add_argument("--imports", action="store_true", help="list what each opening of a file added")
    parser.add_argument("--undo", type=int, metavar="N", help="undo the import with this number")
    add_report_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Returns the track record of each plant and target in a logbook, after undoing an import if asked."""
    check_report_path(options, [options.logbook])
    lines: list[str] = []
    if options.undo is not None:
        undo_in_logbook(options.logbook, options.undo, progress)
        lines.append(tr("Import {number} was undone. The logbook keeps a record of that.", number=options.undo))
    tracks: list[Track] = []
    imports: list[Import] = []
    with Logbook(options.logbook).reading(progress) as db:
        if repository.setting(db, "simulated"):
            lines.append(tr("These samples are from the simulated example."))
        for key in _plant_keys(db, options.plant):
            db.plant = key
            own = (track_entries(db, target, progress=progress) for target in repository.targets(db))
            tracks += [Track(entries, repository.plant_name(db)) for entries in own if len(entries)]
            imports += list_imports(db) if options.imports else []
    tracks.sort(key=lambda track: -track.matched.sum())
    for track in tracks:
        if track.plant:
            lines.append(track.plant)
        lines.append(track_text(track))
        if len(track.outcomes):
            lines.append(table_text(scores_table(track)))
    if not tracks:
        lines.append(tr("The logbook has no estimates yet."))
    if imports:
        lines.append(table_text(imports_table(imports)))
    if options.out and tracks:
        sheets = [sheet for track in tracks for sheet in section_sheets(track_section(track))]
        lines.append(save_report(options, sheets, progress))
    data = _totals(tracks)
    if options.imports:
        data["imports"] = [vars(each) for each in imports]
    return Outcome(data, "\n".join(lines), [notice for track in tracks for notice in track_notices(track)])


def _plant_keys(db: Database, wanted: str | None) -> list[str]:
    titles = repository.plant_titles(db)
    keys = [key for key, title in titles.items() if wanted is None or title.casefold() == wanted.strip().casefold()]
    if wanted is not None and not keys:
        text = tr(
            "The logbook has no plant named {name}. Its plants are {plants}.",
            name=wanted,
            plants=listed([*titles.values()]),
        )
        raise UserError("bad_setting", text)
    return keys


def _totals(tracks: list[Track]) -> dict[str, object]:
    targets = [_figures(track) for track in tracks]
    # Errors of different tests cannot be averaged, so the MAE and coverage are those of the one with most results.
    return {
        **(targets[0] if targets else {"mae": math.nan, "coverage": math.nan}),
        "matched": sum(int(track.matched.sum()) for track in tracks),
        "pending": sum(int(track.pending.sum()) for track in tracks),
        "drift": any(track.drifting for track in tracks),
        "targets": targets,
    }


def _figures(track: Track) -> dict[str, object]:
    scores = track.scores
    return {
        "plant": track.plant or None,
        "target": track.entries.target.stored_title,
        "matched": int(track.matched.sum()),
        "pending": int(track.pending.sum()),
        "mae": scores.mae,
        "bias": scores.bias,
        "coverage": scores.coverage,
        "missed_alarms": track.alarms.missed,
        "false_alarms": track.alarms.false,
        "drift": track.drifting,
    }

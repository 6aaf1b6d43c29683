"""The sheets of the daily and the monthly report by which an auditor traces each estimate."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Database, Logbook
from wqdesk.engine.logbook.entries import Entries, entries_made, entries_sampled, estimate_days
from wqdesk.engine.monitoring.audit import rows_left_out
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.report.document import Appendix, Block, Facts, Page, Paragraph, ReportSheet, Title, section_sheets
from wqdesk.engine.report.views.logbook import entries_table, limit_text, standing_texts, versions_table
from wqdesk.engine.report.views.track_record import track_section
from wqdesk.engine.samples.columns import ABOVE

NAMED_ENTRIES = 30


def audit_sheets(
    logbook: Logbook | None, first: dt.date | None, last: dt.date | None, *, with_track: bool = False
) -> list[Appendix]:
    """Returns the logged estimates of these days' samples, with their sources. With no days, those of the last run."""
    if logbook is None:
        return []
    with logbook.reading() as db:
        if first and last:
            logged = [entries_sampled(db, target, first, last) for target in repository.targets(db)]
        else:
            logged = [
                entries_made(db, target, day) for day in estimate_days(db)[:1] for target in repository.targets(db)
            ]
        logged = [entries for entries in logged if len(entries)]
        if not logged:
            return []
        sheets: list[ReportSheet] = [_sources_page(db, logged)]
    for entries in logged:
        table = entries_table(entries, traced=True)
        sheets.append(
            replace(table, title=tr("Entries {test}", test=entries.target.label)) if len(logged) > 1 else table
        )
        if with_track:
            sheets += section_sheets(track_section(Track(entries.take(entries.standing))))
    return [sheet if isinstance(sheet, Appendix) else Appendix(sheet) for sheet in sheets]


def _sources_page(db: Database, logged: Sequence[Entries]) -> Page:
    tracing = tr(
        "Each estimate has an entry number. The Entries sheet gives its file, cells, model version and limit. To get "
        "the number again, open this logbook in wqdesk, type the entry number on the Logbook page, and press Recompute."
    )
    keys = sorted({key for entries in logged for key in entries.limit_ids.tolist() if key})
    limits = [(tr("Limit no. {number}", number=key), limit_text(logged[0].limits[key])) for key in keys]
    blocks: list[Block] = [
        Title(tr("Sources, and what was left out")),
        Paragraph(tracing),
        Facts("", ((tr("Logbook"), str(db.path)), *limits)),
        versions_table([version for entries in logged for version, _ in entries.by_version]),
    ]
    for entries in logged:
        lines = tuple(dict.fromkeys([*_rows_left_out(db, entries), *_entries_left_out(entries)]))
        nothing = ((tr("Nothing"), tr("Every row of the sheet was estimated.")),)
        blocks.append(Facts(tr("Left out: {test}", test=entries.target.label), lines or nothing))
    return Page(tr("Sources"), tuple(blocks))


def _rows_left_out(db: Database, entries: Entries) -> Iterator[tuple[str, str]]:
    """Yields the sheet's rows that were not logged, as they stood at each model's last run."""
    for _, own in entries.by_version:
        for sheet, rows, count, reason in rows_left_out(db, int(entries.runs[own].max())):
            where = trn(
                "{reason} {sheet}, row {rows}.",
                "{reason} {sheet}, rows {rows}.",
                count,
                reason=reason,
                sheet=sheet or tr("Pasted cells"),
                rows=rows,
            )
            yield trn("{count} row", "{count} rows", count), where


def _entries_left_out(entries: Entries) -> Iterator[tuple[str, str]]:
    """Yields the entries that the track record does not score, by their reason."""
    reasons = standing_texts(entries)
    reasons[entries.predictions] = ""
    reasons[entries.predictions & (entries.qualifiers == ABOVE)] = tr("Above the range, so not in the MAE or the bias")
    noted = np.isnan(entries.estimate) & entries.standing & (entries.notes != "")
    reasons[noted] = entries.notes[noted]
    for reason in dict.fromkeys(filter(None, reasons)):
        numbers = [str(number) for number in np.sort(entries.numbers[reasons == reason])]
        which = trn(
            "Entry {numbers}: {reason}",
            "Entries {numbers}: {reason}",
            len(numbers),
            numbers=listed(numbers, NAMED_ENTRIES),
            reason=reason,
        )
        yield trn("{count} entry", "{count} entries", len(numbers)), which

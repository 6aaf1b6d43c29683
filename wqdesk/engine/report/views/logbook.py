"""Logged estimates as tables, with all that an auditor needs to trace one."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

import numpy as np

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict
from wqdesk.engine.core.arrays import Dates, Texts, texts
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_number,
    listed,
    sentences,
    tr,
    trc,
    trn,
    with_unit,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook.entries import Entries, RevisedFor, Unscored
from wqdesk.engine.logbook.imports import Import
from wqdesk.engine.logbook.repository import Version
from wqdesk.engine.monitoring.audit import Audit
from wqdesk.engine.report.tables import AS_TYPED, Field, Table, result_text
from wqdesk.engine.report.views.limits import PERIOD_TEXTS, bound_text, in_force, limit_title, source_text
from wqdesk.engine.report.views.verdicts import verdict_text
from wqdesk.engine.report.wording import moment_text

TRACED_DIGITS = 5
NAMED_FILES = 3
REVISED_FOR: dict[str, str] = {
    RevisedFor.INPUTS: tr("Corrected inputs"),
    RevisedFor.LABELS: tr("Corrected ID, site or date"),
    RevisedFor.MODEL: tr("New model"),
    RevisedFor.LIMIT: tr("New limit"),
}
NOT_SCORED: dict[str, str] = {
    Unscored.AFTER_RESULT: tr("Not scored: made after the result was known"),
    Unscored.TRAINED_ON: tr("Not scored: the model was trained on what seems to be this sample"),
}


def moments(stamps: Iterable[str]) -> Dates:
    """Returns stored times by the lab's own clock."""
    return np.array([stamp[:16] or "NaT" for stamp in stamps], "datetime64[s]")


def place_text(file: str, sheet: str, cell: str) -> str:
    """Returns a path such as "lab.xlsx › 2026 › F7"."""
    return " › ".join(filter(None, (file or tr("pasted cells"), sheet, cell)))


def file_names(files: Sequence[str] | Texts) -> Texts:
    """Returns files' names without their folders."""
    # This kind of path takes both kinds of slash, and a logbook may have come from another computer.
    names = {file: PureWindowsPath(file).name or tr("pasted cells") for file in set(files)}
    return texts([names[file] for file in files])


def limit_text(limit: Limit) -> str:
    """Returns a limit's terms on one line."""
    dates = in_force(limit) if limit.first_day or limit.last_day else ""
    parts = bound_text(limit), PERIOD_TEXTS[limit.period], limit.site, dates, source_text(limit.source)
    return "; ".join(filter(None, parts))


def entry_field(entries: Entries) -> Field:
    """Returns the table column of logbook entry numbers."""
    help_text = tr("The entry's number in the logbook. Search for it there to trace and recompute it.")
    return Field(tr("Entry"), entries.numbers, help=help_text)


def sample_fields(entries: Entries) -> list[Field]:
    """Returns the columns that name the samples: those that any of them has."""
    fields = []
    if any(entries.names):
        fields.append(Field(tr("Sample ID"), entries.names))
    if not np.isnat(entries.dates).all():
        fields.append(Field(tr("Date"), entries.dates))
    if any(entries.sites):
        fields.append(Field(tr("Site"), entries.sites))
    return fields or [Field(tr("Sheet row"), entries.rows)]


def estimate_fields(entries: Entries) -> list[Field]:
    """Returns the table columns of the estimate and its interval's ends, as they were logged."""
    target = entries.target
    as_made = tr("The estimate as it was logged. It is not a measurement.")
    interval = tr("The interval as it was given at the time.")
    return [
        Field(tr("Estimated {test}", test=target.title), entries.estimate, help=as_made),
        Field(with_unit(tr("Lower"), target.unit), entries.lower, help=interval),
        Field(with_unit(tr("Upper"), target.unit), entries.upper, help=interval),
    ]


def verdict_fields(entries: Entries) -> list[Field]:
    """Returns the limit and the verdict, or nothing if no entry had a limit."""
    if not entries.limit_ids.any():
        return []
    verdicts = texts([verdict_text(verdict) for verdict in Verdict])[entries.verdicts]
    meaning = tr("The estimate against the limit in effect at the time.")
    return [
        Field(with_unit(tr("Limit"), entries.target.unit), entries.limit_values, AS_TYPED),
        Field(tr("Verdict"), verdicts, help=meaning, tones=entries.tones),
    ]


def result_field(entries: Entries) -> Field:
    """Returns the table column of measured results, with their signs."""
    name = tr("Measured {test}", test=entries.target.title)
    signs = entries.qualifiers.astype(np.int8)
    return Field(name, entries.results, AS_TYPED, tr("As entered in your workbook."), signs)


def standing_texts(entries: Entries) -> Texts:
    """Returns what has become of each entry."""
    states = (
        (entries.undone != "", tr("Import undone")),
        *((entries.unscored == str(code), text) for code, text in NOT_SCORED.items()),
        (~entries.standing, tr("Replaced by a revision")),
        (np.isnan(entries.estimate), tr("No estimate")),
        (entries.answered & entries.doubted, tr("Not scored: the result has an open query")),
        (entries.answered, tr("Result received")),
        (entries.incubating, tr("Pending")),
        (np.ones(len(entries), bool), tr("No result expected")),
    )
    first_that_holds = np.array([holds for holds, _ in states]).argmax(axis=0)
    return texts([text for _, text in states])[first_that_holds]


def inputs_text(entries: Entries, place: int) -> str:
    """Returns an entry's inputs, each with its cell."""
    parts = []
    for heading, number, qualifier, cell in entries.inputs_of(place):
        value = result_text(number, qualifier) or tr("blank")
        in_cell = tr("{test} {value} in {cell}", test=heading.title, value=value, cell=cell)
        parts.append(in_cell if cell else f"{heading.title} {value}")
    return "; ".join(parts)


def entries_table(entries: Entries, *, traced: bool = False) -> Table:
    """Returns a line for each entry. `traced` adds every input with its cell, the model's version, and whole paths."""
    places = range(len(entries))
    fields = [entry_field(entries), *sample_fields(entries), *estimate_fields(entries), *verdict_fields(entries)]
    if entries.answered.any():
        fields.append(result_field(entries))
    fields.append(Field(tr("State"), standing_texts(entries)))
    if (entries.revisions > 1).any():
        fields.append(Field(tr("Revision"), entries.revisions))
        fields.append(Field(tr("Revised for"), texts([REVISED_FOR.get(code, "") for code in entries.reasons])))
    if any(entries.notes):
        fields.append(Field(tr("Note"), entries.notes, tones=np.where(entries.unusual, Tone.WATCH, Tone.PLAIN)))
    fields.append(Field(tr("Made"), moments(entries.made)))
    fields.append(Field(tr("Model"), texts([entries.versions[key].name for key in entries.models])))
    if traced:
        fields.append(Field(tr("Model version"), entries.models))
        fields.append(Field(tr("Limit no."), texts([str(key or "") for key in entries.limit_ids.tolist()])))
        fields.append(Field(tr("Inputs"), texts([inputs_text(entries, place) for place in places]), excel_only=True))
    fields.append(Field(tr("File"), entries.files if traced else file_names(entries.files), excel_only=traced))
    if any(entries.sheets):
        fields.append(Field(tr("Sheet"), entries.sheets))
    fields.append(Field(tr("Row"), entries.rows))
    fields.append(Field(tr("Import"), entries.imports))
    if traced and entries.answered.any():
        read_from = texts([result_place(entries, place) for place in places])
        fields.append(Field(tr("Result read from"), read_from, excel_only=True))
    return Table(tr("Entries"), tuple(fields))


def result_place(entries: Entries, place: int) -> str:
    """Returns the file, sheet and cell of an entry's result, or "" if it has none."""
    if not entries.answered[place]:
        return ""
    return place_text(entries.result_files[place], entries.result_sheets[place], entries.result_cells[place])


def versions_table(versions: Iterable[Version]) -> Table:
    """Returns a line for each version of a model that made logged estimates."""
    versions = list(versions)
    errors = [format_amount(each.mae, each.variable.heading.unit) for each in versions]
    fields = (
        Field(tr("Model"), texts([each.name for each in versions])),
        Field(tr("Trained on"), texts([listed(each.sources, NAMED_FILES) for each in versions])),
        Field(tr("First used"), texts([moment_text(each.kept) for each in versions])),
        Field(tr("State"), texts([_use_text(each) for each in versions])),
        Field(tr("Interval"), texts([format_confidence(each.confidence) for each in versions])),
        Field(tr("Held-out MAE"), texts(errors), help=tr("The average error on samples the model was not trained on.")),
        Field(tr("Version"), texts([each.id for each in versions]), help=tr("The start of the model file's SHA-256.")),
    )
    return Table(tr("Model versions"), fields)


def _use_text(version: Version) -> str:
    if version.in_use:
        return tr("In use")
    return tr("Used until {day}", day=version.withdrawn[:10]) if version.withdrawn else ""


def logged_limits_table(limits: dict[int, Limit]) -> Table:
    fields = (
        Field(tr("Limit no."), texts([str(key) for key in limits])),
        Field(tr("Test"), texts([limit_title(limit) for limit in limits.values()])),
        Field(tr("Terms"), texts([limit_text(limit) for limit in limits.values()])),
    )
    return Table(tr("Limits"), fields)


def imports_table(imports: Sequence[Import]) -> Table:
    """Returns a line for each opening of a file that added anything."""
    undone = [tr("Undone {time}", time=moment_text(each.undone)) if each.undone else "" for each in imports]
    fields = [
        Field(tr("Import"), np.array([each.number for each in imports], int)),
        Field(trc("time of an import", "Made"), moments(each.made for each in imports)),
        Field(tr("File"), texts([listed(file_names(each.files).tolist(), NAMED_FILES) for each in imports])),
        Field(trc("count", "Estimates"), np.array([each.estimates for each in imports], int)),
        Field(tr("Results"), np.array([each.results for each in imports], int)),
        Field(tr("State"), texts(undone), tones=np.where([*map(bool, undone)], Tone.MUTED, Tone.PLAIN)),
    ]
    if len({each.plant for each in imports}) > 1:
        fields.insert(1, Field(tr("Plant"), texts([each.plant for each in imports])))
    return Table(tr("Imports"), tuple(fields))


def trace_lines(entries: Entries, place: int) -> list[tuple[str, str]]:
    """Returns where an entry came from, as names and texts."""
    version = entries.versions[entries.models[place]]
    limit = entries.limits.get(int(entries.limit_ids[place]))
    row = tr("row {row}", row=int(entries.rows[place]))
    return [
        (tr("Entry {number}", number=int(entries.numbers[place])), _entry_text(entries, place)),
        (trc("file and row", "From"), place_text(entries.files[place], entries.sheets[place], row)),
        (tr("Inputs"), inputs_text(entries, place)),
        (tr("Model"), tr("{name}, version {version}", name=version.name, version=version.id)),
        (tr("Limit"), limit_text(limit) if limit else tr("No limit was set.")),
        (tr("Result"), _result_text(entries, place)),
    ]


def _entry_text(entries: Entries, place: int) -> str:
    estimate = _interval(entries, entries.estimate[place], entries.lower[place], entries.upper[place])
    made = moment_text(entries.made[place])
    parts = [tr("{sample}: {estimate}, made {time}.", sample=entries.describe(place), estimate=estimate, time=made)]
    if reason := REVISED_FOR.get(entries.reasons[place]):
        parts.append(tr("Revision {number}: {reason}.", number=int(entries.revisions[place]), reason=reason))
    if undone := entries.undone[place]:
        parts.append(
            tr("Import {number} was undone {time}.", number=int(entries.imports[place]), time=moment_text(undone))
        )
    return sentences(*parts)


def _result_text(entries: Entries, place: int) -> str:
    if not entries.answered[place]:
        return tr("Pending") if entries.incubating[place] else tr("No result expected")
    return tr(
        "{result}, read on {day} from {place}",
        result=result_text(entries.results[place], int(entries.qualifiers[place])),
        day=entries.results_seen[place][:10],
        place=result_place(entries, place),
    )


def audit_text(audit: Audit) -> str:
    """Returns whether an entry came out the same again, and from what."""
    estimate, lower, upper = audit.again
    again = _interval(audit.entry, estimate, lower, upper)
    basis = trn(
        "It used the logged inputs, model and limit, and the {count} result in the workbook at the time.",
        "It used the logged inputs, model and limit, and the {count} results in the workbook at the time.",
        audit.known_results,
    )
    if audit.agrees:
        return sentences(tr("The recomputed value matches: {estimate}.", estimate=again), basis)
    program = tr("The entry was made by wqdesk {version}.", version=audit.program)
    return sentences(tr("The recomputed value does not match: {estimate}.", estimate=again), basis, program)


def _interval(entries: Entries, estimate: float, lower: float, upper: float) -> str:
    if np.isnan(estimate):
        return tr("no estimate")
    return tr(
        "estimate {estimate} ({lower} to {upper})",
        estimate=format_amount(estimate, entries.target.unit, TRACED_DIGITS),
        lower=format_number(lower, TRACED_DIGITS),
        upper=format_number(upper, TRACED_DIGITS),
    )

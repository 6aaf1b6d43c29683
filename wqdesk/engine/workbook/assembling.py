"""From the chosen tables to one record, with a question wherever tables that overlap can be read two ways."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.questions import AnswerOption, Question, which_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.workbook.layout.choosing import TableGroup
from wqdesk.engine.workbook.layout.concat import names_a_place
from wqdesk.engine.workbook.layout.table import RawTable
from wqdesk.engine.workbook.merging import Comparison, compare, merge, named_apart, only_rows, stack_apart
from wqdesk.engine.workbook.options import SHEET_MEANINGS, ReadOptions
from wqdesk.engine.workbook.parsing.interpreting import interpret, with_questions

FEWEST_CONFLICTS = 3
"""In one column, before two tables are suspected of being about different things."""


@frozen(eq=False)
class Record:
    samples: Samples
    unmerged: Samples
    """A row for each sample of each table, so that every cell stands in its own sample's sheet."""
    repeats: int = 0
    """The cells that repeat another sheet's result, and are counted once."""


def assemble(groups: list[TableGroup], options: ReadOptions, progress: Progress) -> Record:
    """Returns the samples of all the groups that are read."""
    tables = [table for group in groups if group.use == "add" for table in group.tables]
    samples = interpret(tables, options, progress)
    for group in (group for group in groups if group.use == "beside"):
        samples = stack_apart(samples, interpret(group.tables, options, Stage(progress, 1, 1)))
        tables += group.tables
    if len(tables) == 1:
        return Record(samples, samples)
    table_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    compared = compare(_at_the_only_site(samples, tables, table_of), table_of)
    if not options.sheets_are:
        compared = _as_one_place(compared, tables, table_of) or _checked(compared, table_of, options)
    merged = merge(compared)
    repeats = sum(int(column.has_value[overlap.repeated].sum()) for column, overlap in compared.overlaps.items())
    notices = (*merged.notices, *_notices(compared, repeats))
    return Record(replace(merged, notices=notices), compared.samples, repeats)


def _at_the_only_site(samples: Samples, tables: list[RawTable], table_of: Ints) -> Samples:
    """Returns the samples as all from one site, where only the workbook or only its supplements name that site."""
    column = samples.with_role(Role.SITE)
    named = [name for name in samples.site_names if name]
    if column is None or len(named) != 1:
        return samples
    is_supplement = np.array([table.is_supplement for table in tables])[table_of]
    placed = replace(column, values=np.where(is_supplement & (column.cell_rows == 0), named[0], column.values))
    if not (column.values[~is_supplement] != "").any():
        placed = replace(column, role=Role.NOTE)
    return replace(samples, columns=tuple(placed if each is column else each for each in samples.columns))


def _differing(compared: Comparison) -> list[Column]:
    """Returns the columns in which two tables mostly have different results for the same samples."""
    return [
        column
        for column, overlap in compared.overlaps.items()
        if len(overlap.conflicting) >= max(FEWEST_CONFLICTS, len(overlap.repeated))
    ]


def _as_one_place(compared: Comparison, tables: list[RawTable], table_of: Ints) -> Comparison | None:
    """Sheets named "Lab" and "Backup" look like two sites, but their results agree."""
    samples = compared.samples
    if not all(table.is_site_named for table in tables) or any(map(names_a_place, samples.site_names)):
        return None
    columns = tuple(column for column in samples.columns if column.role is not Role.SITE)
    notices = tuple(notice for notice in samples.notices if notice.code != "site_from_title")
    trial = compare(replace(samples, columns=columns, notices=notices), table_of)
    agreeing = sum(len(overlap.repeated) + len(overlap.filling) for overlap in trial.overlaps.values())
    conflicts = [len(overlap.conflicting) > len(overlap.repeated) for overlap in trial.overlaps.values()]
    if agreeing < FEWEST_CONFLICTS or any(conflicts):
        return None
    finding = tr(
        "{sheets} agree on the same dates, so they are read as one site.", sheets=listed(samples.site_names, 3)
    )
    return replace(trial, samples=with_questions(trial.samples, [_sheets_question(finding)]))


def _checked(compared: Comparison, table_of: Ints, options: ReadOptions) -> Comparison:
    """Asks about tables that contradict each other, which may be about two sites, or two tests of one name."""
    samples = compared.samples
    differing = _differing(compared)
    if not differing:
        return compared
    agreeing = [own for own, overlap in compared.overlaps.items() if len(overlap.repeated) and own not in differing]
    site = samples.with_role(Role.SITE)
    if site and site.cell_rows.any() and len(differing) < len(agreeing) / 2:
        for column in differing:
            samples = _with_twin(samples, column, compared.overlaps[column].conflicting, table_of, options)
        return compare(samples, table_of)
    row = int(compared.overlaps[differing[0]].conflicting[0])
    sources = [samples.sources[samples.source_of[each]] for each in (compared.first_row[row], row)]
    finding = tr(
        "{first} and {second} have different {test} results for the same dates. All of them are counted.",
        first=sources[0].label,
        second=sources[1].label,
        test=differing[0].heading.short_name,
    )
    question = _sheets_question(finding, differing[0].address(row), sources[1].label)
    return replace(compared, samples=with_questions(samples, [question]))


def _with_twin(samples: Samples, column: Column, conflicts: Ints, table_of: Ints, options: ReadOptions) -> Samples:
    """Where two tables name the same sites and agree on all else, a column that differs throughout is kept apart."""
    is_later = np.isin(table_of, table_of[conflicts])
    source = samples.sources[samples.source_of[conflicts[0]]]
    twin = named_apart(only_rows(column, is_later), list(samples.columns), source.sheet or source.label)
    is_same = options.matches.get(twin.name, {}).get(column.name)
    if is_same:
        return samples
    columns = (*(only_rows(own, ~is_later) if own is column else own for own in samples.columns), twin)
    reason = tr("{source} has different {name} results for the same samples.", source=source.label, name=column.name)
    questions = [which_column(column.name, [twin.name], reason)] if is_same is None else []
    return with_questions(replace(samples, columns=columns), questions)


def _sheets_question(finding: str, cell: str | None = None, source: str | None = None) -> Question:
    notice = Notice("sheets_overlap", finding, Severity.WARNING, cell, source=source, options="--sheets-are")
    answers = tuple(AnswerOption(value, words) for value, words in SHEET_MEANINGS.items())
    text = sentences(finding, tr("Are they for the same site, or for different sites?"))
    return Question("sheets_are", (), notice, text, answers)


def _notices(compared: Comparison, repeats: int) -> list[Notice]:
    samples = compared.samples
    notices = []
    if filled := sum(len(overlap.filling) for overlap in compared.overlaps.values()):
        text = trn(
            "{count} result from another sheet or file was matched to its sample.",
            "{count} results from another sheet or file were matched to their samples.",
            filled,
        )
        notices.append(Notice("merged", text))
    if repeats:
        text = trn(
            "{count} result is in more than one sheet or file, and is counted once.",
            "{count} results are in more than one sheet or file, and each is counted once.",
            repeats,
        )
        notices.append(Notice("repeats_merged", text))
    for column, overlap in compared.overlaps.items():
        if len(overlap.conflicting):
            row = int(overlap.conflicting[-1])
            source = samples.sources[samples.source_of[row]].label
            text = trn(
                "{cell} of {source} has a different {test} result from another sheet, for the same sample. "
                "Both are counted. If one is wrong, correct it in the workbook.",
                "{count} {test} results, such as {cell} of {source}, differ from another sheet's for the same sample. "
                "All are counted. If some are wrong, correct them in the workbook.",
                len(overlap.conflicting),
                cell=column.address(row) or "",
                source=source,
                test=column.heading.short_name,
            )
            notices.append(Notice("conflict", text, Severity.WARNING, column.address(row), column.name, source))
    return notices

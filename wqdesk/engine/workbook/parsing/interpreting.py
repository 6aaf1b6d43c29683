"""From the chosen tables to Samples."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.headings import with_test
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import analytes
from wqdesk.engine.workbook.audit import audit
from wqdesk.engine.workbook.layout.concat import concatenate
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable
from wqdesk.engine.workbook.options import ReadOptions, unused_option
from wqdesk.engine.workbook.parsing.cell_notices import CellNotices, few_of_each_kind
from wqdesk.engine.workbook.parsing.date_column import DateReader
from wqdesk.engine.workbook.parsing.decimal_marks import DecimalMarks
from wqdesk.engine.workbook.parsing.evidence import with_evidence
from wqdesk.engine.workbook.parsing.renamed_columns import with_renamed_columns
from wqdesk.engine.workbook.parsing.results import report_words, result_column
from wqdesk.engine.workbook.parsing.roles import Roles, assign_roles
from wqdesk.engine.workbook.parsing.site_column import site_names

_OPTIONS_ABOUT_CELLS = ("date_order", "decimal", "year", "swapped_dates")
_MOST_TABLE_QUESTIONS = 4


def interpret(tables: list[RawTable], options: ReadOptions, progress: Progress) -> Samples:
    """Returns the samples of tables that share their columns, with notices and any open questions."""
    fields, notices = concatenate(tables, options)
    table_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    sources = list(dict.fromkeys(table.sheet.source for table in tables))
    source_of = np.array([sources.index(table.sheet.source) for table in tables])[table_of]
    cell_notices = CellNotices(sources, source_of)
    roles = assign_roles(fields, options, one_row_each=True)
    comma_separated = np.array([table.sheet.separator == "," for table in tables])[table_of]
    marks = DecimalMarks(roles.results, cell_notices, comma_separated, options)
    report_words(roles.results, cell_notices)
    columns = []
    for index, (field, role) in enumerate(roles.of.items()):
        progress.step(index / len(fields))
        if role is Role.RESULT:
            column = result_column(field, marks.values(field), cell_notices, options.units.get(field.name))
            columns.append(_as_told(column, options))
        else:
            columns.append(_text_column(field, role, roles, options))
    questions = marks.questions() + _add_dates(columns, roles, tables, table_of, cell_notices, options, progress)
    columns, inferences = with_evidence(columns, told=set(options.tests))
    questions += _table_questions(tables)
    # An answer about the layout may change everything that the audit would find.
    if all(question.topic != "layout" for question in questions):
        questions += audit(roles, columns, options)
    # Twins that are now the influent and the effluent are no longer a slip.
    placed = {column.name for column in columns if column.heading.stream}
    if any(notice.code == "streams_from_values" for notice in inferences):
        notices = [notice for notice in notices if notice.code != "same_header" or notice.column not in placed]
    notices += [*_table_notices(tables), *inferences]
    if roles.is_site_from_values and (site := roles.holder(Role.SITE)):
        text = tr("{name} is read as the site, because it tells apart samples taken on the same date.", name=site.name)
        notices.append(Notice("site_from_values", text, column=site.name, options="--role"))
    unused = [name for name in _OPTIONS_ABOUT_CELLS if getattr(options, name) and name not in cell_notices.used_options]
    samples = Samples(
        columns=tuple(columns),
        rows=np.concatenate([table.sheet.rows[table.lines[table.firsts]] for table in tables]),
        sources=tuple(sources),
        source_of=source_of,
        notices=(
            *(each.notice for each in questions),
            *few_of_each_kind(notices + cell_notices.notices, columns),
            *map(unused_option, unused),
        ),
        questions=tuple(questions),
    )
    return with_renamed_columns(samples) if len(tables) > 1 else samples


def with_questions(samples: Samples, questions: list[Question]) -> Samples:
    """Returns the samples with these questions open too. Their notices come first."""
    notices = (*(question.notice for question in questions), *samples.notices)
    return replace(samples, notices=notices, questions=(*samples.questions, *questions))


def _table_questions(tables: list[RawTable]) -> list[Question]:
    """Returns the tables' own questions. One that each of twelve sheets raises is asked once."""
    asked: dict[tuple[str, ...], Question] = {}
    for table in tables:
        for question in table.questions:
            notice = replace(question.notice, source=table.sheet.source.label)
            asked.setdefault(question.key, replace(question, notice=notice))
    return list(asked.values())[:_MOST_TABLE_QUESTIONS]


def _table_notices(tables: list[RawTable]) -> list[Notice]:
    """Returns the tables' own notices. The same words about each of twelve sheets are said once, unless they warn."""
    said: dict[tuple[str, int], Notice] = {}
    for index, table in enumerate(tables):
        for notice in table.notices:
            key = (notice.text, index if notice.severity is Severity.WARNING else 0)
            said.setdefault(key, replace(notice, source=table.sheet.source.label))
    return list(said.values())


def _as_told(column: Column, options: ReadOptions) -> Column:
    test = options.tests.get(column.name)
    heading = with_test(column.heading, test or None) if test == "" or test in analytes() else column.heading
    return replace(column, heading=heading, stands_for=options.matches.get(column.name, {}))


def _text_column(field: RawColumn, role: Role, roles: Roles, options: ReadOptions) -> Column:
    if role is Role.DATE:
        texts = np.full(len(field.codes), "", object)  # The dates are put in later.
    elif role is Role.SITE:
        texts = site_names(
            field, [other for other, own in roles.of.items() if own in (Role.NOTE, Role.ID)], options.splits
        )
    else:
        texts = field.texts()
    heading = replace(field.heading, analyte=None, unit=None)
    return Column(heading, role, texts, np.zeros(len(texts), np.int8), field.cell_rows, field.cell_columns)


def _add_dates(
    columns: list[Column],
    roles: Roles,
    tables: list[RawTable],
    table_of: Ints,
    cell_notices: CellNotices,
    options: ReadOptions,
    progress: Progress,
) -> list[Question]:
    """Fills in the column of dates, or adds one that is made from their parts. Returns what it leaves open."""
    periods = np.concatenate([table.periods[table.firsts] for table in tables])
    whole = roles.holder(Role.DATE)
    finest = None if whole and whole.codes.any() else _finest_part(roles.parts, periods)
    field = finest or whole
    if field is None:
        return []
    names = [column.name for column in columns]
    name = whole.name if whole else next(n for n in ("Date", "Date from parts", "|".join(names)) if n not in names)
    if finest and options.roles.get(name, Role.DATE) != Role.DATE:
        return []
    if not options.date_order and (known := tables[0].mapped.format):
        options = replace(options, date_order=known.date_order)
    reader = DateReader(field, roles.parts, name, cell_notices, options, progress)
    index = names.index((whole or field).name)
    heading = columns[index].heading if whole else Heading(name, name)
    column = replace(columns[index], heading=heading, role=Role.DATE, values=reader.dates(periods, table_of))
    if whole:
        columns[index] = column
    else:
        columns.insert(index + 1, column)
    return reader.questions


def _finest_part(parts: dict[str, RawColumn], periods: Ints) -> RawColumn | None:
    """Returns the day, week, month or quarter that gives dates, with the other parts and the sheets' titles."""
    has_year = "year" in parts or periods[:, 0].any()
    has_month = "month" in parts or periods[:, 1].any()
    if "day_of_year" in parts and has_year:
        return parts["day_of_year"]
    if "day" in parts and has_month:
        return parts["day"]
    # Beside a month, weeks that never pass 5 count within it.
    if "week" in parts and has_year and not (has_month and np.nanmax(parts["week"].values, initial=0) <= 5):
        return parts["week"]
    return parts.get("month", parts.get("quarter", parts.get("season"))) if has_year else None

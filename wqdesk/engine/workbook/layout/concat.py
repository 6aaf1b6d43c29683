"""Choosing the tables that hold the samples, and making one table of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.headings import ion_of, with_unit
from wqdesk.engine.samples.places import STREAMS, detail_of, stream_of
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import label, squeezed
from wqdesk.engine.workbook.files.sheet import MOST_CELLS, NUMBER, too_large
from wqdesk.engine.workbook.layout.captions import SITE_FROM_TITLE, add_column, name_test, site_name
from wqdesk.engine.workbook.layout.copies import copied_rows
from wqdesk.engine.workbook.layout.layout import Layout
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, RowKind
from wqdesk.engine.workbook.parsing.roles import Roles, assign_roles

Key = tuple[object, ...]
"""What makes columns of two tables the same column. It starts with the role."""
_SHARED_OF_FEWER = 0.6
"""Of the narrower table's tests, the share that two tables of one record have in common."""
_SHARED_OF_MORE = 0.5
"""Likewise of the wider table's."""


def _keyed(roles: Roles) -> dict[Key, RawColumn]:
    meanings = {field: _meaning(field, role) for field, role in roles.of.items()}
    shared = Counter(meanings.values())
    seen = Counter[Key]()
    keyed = {}
    for field, key in meanings.items():
        if shared[key] > 1:
            key = (*key, squeezed(field.heading.label), quantity(field.heading.unit))
        seen[key] += 1
        keyed[(*key, seen[key])] = field
    return keyed


def _meaning(field: RawColumn, role: Role) -> Key:
    heading = field.heading
    if role in (Role.DATE, Role.SITE, Role.ID):
        return (role,)
    if heading.analyte:
        return Role.RESULT, heading.analyte, heading.stream, detail_of(heading.label), ion_of(heading)
    # A column that is still empty in one sheet is the same column.
    return Role.NOTE, squeezed(heading.label)


class _Summary:
    def __init__(self, table: RawTable) -> None:
        roles = assign_roles(table.fields)
        self.table = table
        self.keyed = _keyed(roles)
        self.results = {key for key, field in self.keyed.items() if roles.of[field] is Role.RESULT}
        self.tests = {field.heading.analyte for field in roles.results if field.counts[NUMBER]} - {None}
        self.tested = {(f.heading.analyte, f.heading.stream) for f in roles.results if f.heading.analyte}
        self.dated = bool(roles.holder(Role.DATE) or roles.parts)
        name = label(table.sheet.source.sheet)
        # Two letters, as in MW-1, are more often a site.
        worded = name.has("summary", "limit", "control") and any(len(w) > 2 or not w.isascii() for w in name.tokens)
        self.aside = table.sheet.hidden or worded or name.exactly("control")

    def joins(self, other: "_Summary") -> bool:
        shared = len((self.results | other.results) & self.keyed.keys() & other.keyed.keys())
        fewer, more = sorted((len(self.results), len(other.results)))
        is_alike = shared >= max(_SHARED_OF_FEWER * fewer, _SHARED_OF_MORE * more, 1)
        is_one_renamed = fewer == more and shared == fewer - 1 > 0
        return self.dated == other.dated and self.aside == other.aside and (is_alike or is_one_renamed)


def choose_tables(files: Sequence[Sequence[Layout]]) -> list[list[RawTable]]:
    """Returns the tables with the most results that share their columns, and then any sets with other tests."""
    chosen: list[list[_Summary]] = [[]]
    for layouts in files:
        tables = [table for layout in layouts for table in layout.tables]
        named = {found.meaning for table in tables for found in label(table.sheet.source.sheet).analytes[:1]}
        for table in tables if len(named) > 1 else ():
            name_test(table, surely=True)
        found = [summary for summary in map(_Summary, tables) if summary.results]
        groups = [[other for other in found if other is one or one.joins(other)] for one in found]
        if chosen[0] and groups:
            first = chosen[0][0]
            groups = [group for group in groups if _overlap(first, group[0])]
            if not groups and not any(_adds_tests(one, first) for one in found):
                raise different_columns(first.table, found[0].table)
        best = max(groups, key=_worth, default=[])
        chosen[0] += best
        for one in found:
            if all(_adds_tests(one, other) for other in best or chosen[0]):
                if alike := next((group for group in chosen[1:] if one.joins(group[0])), None):
                    alike.append(one)
                elif not any(one.tested & group[0].tested for group in chosen[1:]):
                    chosen.append([one])
    return [_without_copies(group, [layout for layouts in files for layout in layouts]) for group in chosen]


def _adds_tests(one: _Summary, other: _Summary) -> bool:
    """Whether two sheets may hold different tests of the same samples. Dates alone could be those of two places."""
    if one.aside or other.aside or one.table.sheet is other.table.sheet or not one.tested or one.tested & other.tested:
        return False
    placed = any(key[0] in (Role.SITE, Role.ID) for key in one.keyed.keys() & other.keyed.keys())
    streams = [{stream for _, stream in own.tested} for own in (one, other)]
    are_both_ends = sorted(streams, key=str) == [{"effluent"}, {"influent"}]
    return placed or are_both_ends or any(label(own.table.sheet.source.sheet).analytes for own in (one, other))


def mark_unused(layouts: Sequence[Layout], tables: Sequence[RawTable]) -> None:
    """Marks, in place, each sample row that is in none of these tables as another table's."""
    for layout in layouts:
        kept = np.zeros(len(layout.row_kinds), bool)
        for table in tables:
            kept[table.lines if table.sheet is layout.sheet else []] = True
        layout.row_kinds[(layout.row_kinds == RowKind.SAMPLE) & ~kept] = RowKind.OTHER_TABLE


def _worth(group: list[_Summary]) -> tuple[bool, bool, bool, float]:
    cells = sum(len(one.table) * (len(one.tests) + len(one.results) / 100) for one in group)
    many = sum(len(one.table) for one in group) > 2
    return not group[0].aside, many, any("bod5" in one.tests for one in group), cells * (1 + group[0].dated)


def _overlap(first: _Summary, other: _Summary) -> bool:
    return len(first.results & other.results) >= max(min(len(first.results), len(other.results)) / 2, 1)


def different_columns(first: RawTable, other: RawTable) -> UserError:
    """Returns the refusal of two files that can be neither stacked nor put side by side."""
    names = [listed([field.name for field in assign_roles(each.fields).results], 6) for each in (first, other)]
    text = tr(
        "The files have different columns: {first} has {first_names}, but {other} has {other_names}. "
        "Open one at a time.",
        first=first.sheet.source.label,
        first_names=names[0],
        other=other.sheet.source.label,
        other_names=names[1],
    )
    return UserError("different_columns", text)


def _without_copies(chosen: list[_Summary], layouts: list[Layout]) -> list[RawTable]:
    common = [key for key in chosen[0].keyed if all(key in one.keyed for one in chosen)] if len(chosen) > 1 else []
    names = [key for key in common if key[0] in (Role.DATE, Role.SITE, Role.ID)]
    results = [key for key in common if key in chosen[0].results]
    if len(results) < 2:
        return [one.table for one in chosen]
    files = [one.table.sheet.source.file for one in chosen]
    fullest_first = sorted(
        chosen, key=lambda one: (-len(one.results), files.index(one.table.sheet.source.file), -len(one.table))
    )
    columns = {
        one.table: ([one.keyed[key] for key in names], [one.keyed[key] for key in results]) for one in fullest_first
    }
    for table, copies in copied_rows(columns, may_be_tidied=len(set(files)) == 1).items():
        row_kinds = next(layout.row_kinds for layout in layouts if layout.sheet is table.sheet)
        row_kinds[table.lines[copies[table.sample_of]]] = RowKind.DUPLICATE
        _drop(table, copies)
    return [one.table for one in chosen if len(one.table)]


def _drop(table: RawTable, dropped: np.ndarray) -> None:
    lines = ~dropped[table.sample_of]
    table.fields = [field.take(np.flatnonzero(~dropped)) for field in table.fields]
    table.lines = table.lines[lines]
    table.periods = table.periods[lines]
    table.sample_of = (np.cumsum(~dropped) - 1)[table.sample_of[lines]]


def concatenate(tables: list[RawTable]) -> tuple[list[RawColumn], list[Notice]]:
    """Returns the columns of the tables, one table after another."""
    _name_sites(tables)
    notices: list[Notice] = []
    if len(tables) == 1:
        return _with_unique_names(tables[0].fields, notices), notices
    keyed = [_keyed(assign_roles(table.fields)) for table in tables]
    keys = list(dict.fromkeys(key for fields in keyed for key in fields))
    if len(keys) * sum(map(len, tables)) > 2 * MOST_CELLS:
        raise too_large(tr("The joined table"))
    fields = []
    for key in keys:
        present = [own[key] for own in keyed if key in own]
        heading = next((field.heading for field in present if field.heading.unit), present[0].heading)
        parts = [
            _stating_unit(own[key]) if key in own else present[0].take(np.full(len(table), -1))
            for own, table in zip(keyed, tables, strict=True)
        ]
        fields.append(RawColumn.stacked(with_unit(heading, heading.unit), parts))
        lacking = [table.sheet.source.label for own, table in zip(keyed, tables, strict=True) if key not in own]
        if lacking and key[0] is not Role.NOTE:
            text = tr(
                "{name} is not in {sheets}, so it is empty there.",
                name=heading.name,
                sheets=listed(list(dict.fromkeys(lacking)), 3),
            )
            notices.append(Notice("column_missing", text, column=heading.name))
    return _with_unique_names(fields, notices), notices


def _stating_unit(field: RawColumn) -> RawColumn:
    own = field.pool[field.heading.unit or ""]
    return replace(field, unit_codes=np.where(field.unit_codes != 0, field.unit_codes, own))


def _name_sites(tables: list[RawTable]) -> None:
    """Tables with no column of sites are told apart by the names of their sheets or files, or else by their titles."""
    sources = [table.sheet.source for table in tables]
    if len(set(sources)) == 1:
        names = [site_name(" ".join(table.titles[-1])) if table.titles else "" for table in tables]
        explanation = SITE_FROM_TITLE
    elif _are_files_of_places(tables):
        names = [source.file.stem if source.file else "" for source in sources]
        explanation = tr("Each sample's site is taken from its file's name.")
    else:
        names = [_without_period(source.sheet) for source in sources]
        explanation = tr("Each sample's site is taken from its sheet's name.")
    for table, name in zip(tables, names, strict=True) if all(names) and len(set(names)) > 1 else ():
        if not assign_roles(table.fields, one_row_each=True).is_site_from_values:
            add_column(table, Role.SITE, np.full(len(table), table.sheet.pool[name], np.int32), explanation)


def _are_files_of_places(tables: list[RawTable]) -> bool:
    """Returns whether the files are named as influent and effluent, and their sheets' names do not differ."""
    sources = [table.sheet.source for table in tables]
    streams = {stream_of(source.file.stem) if source.file else None for source in sources}
    return streams == set(STREAMS) and len({_without_period(source.sheet) for source in sources}) == 1


def _without_period(name: str) -> str:
    """ "North 2025" and "North 2026" are one site."""
    words = [word for word in name.replace("_", " ").split() if not _is_period(word)]
    return site_name(" ".join(words))


def _is_period(word: str) -> bool:
    words = label(word)
    return words.only("month_name", "month", "year") or (len(word) >= 4 and not any(map(str.isalpha, word)))


def _with_unique_names(fields: list[RawColumn], notices: list[Notice]) -> list[RawColumn]:
    taken = {field.name for field in fields}
    unique: dict[str, RawColumn] = {}
    for field in fields:
        name = field.name
        number = 1
        while name in unique or (number > 1 and name in taken):
            number += 1
            name = f"{field.name} #{number}"
        unique[name] = replace(field, heading=replace(field.heading, name=name)) if number > 1 else field
        if number > 1 and field.counts[NUMBER]:
            text = tr(
                'More than one column is headed {header}. This one is called "{name}".', header=field.name, name=name
            )
            notices.append(Notice("same_header", text, Severity.WARNING, field.address(0), name))
    return list(unique.values())

"""Making one table of several that have the same columns."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Heading, Role
from wqdesk.engine.samples.headings import ion_of, with_unit
from wqdesk.engine.samples.places import STREAMS, detail_of, stream_of
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import label, squeezed
from wqdesk.engine.workbook.files.sheet import MOST_CELLS, NUMBER, too_large
from wqdesk.engine.workbook.layout.captions import SITE_FROM_TITLE, add_column, site_name
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.roles import assign_roles, roles_of

_SITE_FROM_SHEET = tr("Each sample's site is taken from the name of its sheet.")
Key = tuple[object, ...]
"""What makes columns of two tables the same column. It starts with the role."""


def keyed_columns(table: RawTable) -> dict[Key, RawColumn]:
    """Returns a table's columns, each under the key that it would have in any table."""
    roles = roles_of(table)
    if known := table.memo.get(id(roles)):
        return dict(known)
    meanings = {field: _meaning(field, role) for field, role in roles.of.items()}
    shared = Counter(meanings.values())
    seen = Counter[Key]()
    keyed = {}
    for field, key in meanings.items():
        if shared[key] > 1:
            key = (*key, squeezed(field.heading.label), quantity(field.heading.unit))
        seen[key] += 1
        keyed[(*key, seen[key])] = field
    table.memo[id(roles)] = keyed
    return keyed


def _meaning(field: RawColumn, role: Role) -> Key:
    heading = field.heading
    if role in (Role.DATE, Role.SITE, Role.ID):
        return (role,)
    if heading.analyte:
        return Role.RESULT, heading.analyte, heading.stream, detail_of(heading.label), ion_of(heading)
    # A column that is still empty in one sheet is the same column.
    return Role.NOTE, squeezed(heading.label)


def concatenate(tables: list[RawTable], options: ReadOptions) -> tuple[list[RawColumn], list[Notice]]:
    """Returns the columns of the tables, one table after another."""
    _name_sites(tables, options.sheets_are)
    notices: list[Notice] = []
    if len(tables) == 1:
        return _with_unique_names(tables[0].fields, notices), notices
    keyed = [keyed_columns(table) for table in tables]
    keys = list(dict.fromkeys(key for fields in keyed for key in fields))
    if len(keys) * sum(map(len, tables)) > 2 * MOST_CELLS:
        raise too_large(tr("The joined table"))
    fields = []
    for key in keys:
        present = [own[key] for own in keyed if key in own]
        heading = next((field.heading for field in present if field.heading.unit), present[0].heading)
        parts = [
            own[key] if key in own else present[0].take(np.full(len(table), -1))
            for own, table in zip(keyed, tables, strict=True)
        ]
        fields.append(_stacked(with_unit(heading, heading.unit), parts, [key in own for own in keyed]))
        lacking = [
            table.sheet.source.label
            for own, table in zip(keyed, tables, strict=True)
            if key not in own and not table.is_supplement
        ]
        if lacking and key[0] is not Role.NOTE:
            text = tr(
                "{name} is missing from {sheets}, so those samples have no value for it.",
                name=heading.name,
                sheets=listed(list(dict.fromkeys(lacking)), 3),
            )
            notices.append(Notice("column_missing", text, column=heading.name))
    return _with_unique_names(fields, notices), notices


def _stacked(heading: Heading, parts: list[RawColumn], is_present: list[bool]) -> RawColumn:
    """Returns the parts as one column, in which each cell keeps the unit of its own header."""
    whole = RawColumn.stacked(heading, parts)
    units = [whole.pool[part.heading.unit or ""] * present for part, present in zip(parts, is_present, strict=True)]
    stated = np.repeat(units, [len(part.codes) for part in parts])
    return replace(whole, unit_codes=np.where(whole.unit_codes != 0, whole.unit_codes, stated))


def names_a_place(name: str) -> bool:
    """Returns whether the name of a sheet or a file says that it is a site, as "Outfall 002" does."""
    return label(name).has("site", *STREAMS)


def _name_sites(tables: list[RawTable], sheets_are: str | None) -> None:
    """Tables with no column of sites are told apart by the names of their sheets or files, or else by their titles."""
    if sheets_are == "sites":
        _add_told_sites(tables)
    if sheets_are:
        return
    tables = [table for table in tables if not table.is_supplement or names_a_place(table.sheet.source.sheet)]
    sources = [table.sheet.source for table in tables]
    sheets = [site_name(_without_period(source.sheet)) for source in sources]
    files = [_without_period(source.file.stem if source.file else "") for source in sources]
    if len(set(sources)) == 1:
        names = [site_name(" ".join(table.titles[-1])) if table.titles else "" for table in tables]
        explanation = SITE_FROM_TITLE
    elif len(set(sheets)) == 1 and _are_different_places(files):
        names = files
        explanation = tr("Each sample's site is taken from the name of its file.")
    else:
        names = sheets
        explanation = _SITE_FROM_SHEET
    for table, name in zip(tables, names, strict=True) if all(names) and len(set(names)) > 1 else ():
        if not assign_roles(table.fields, one_row_each=True).is_site_from_values:
            table.is_site_named = add_column(table, Role.SITE, _repeated(table, name), explanation)


def _are_different_places(files: list[str]) -> bool:
    """ "Effluent" and "Effluent results from the contract lab" are files about one place."""
    places = {(stream_of(name), *re.findall(r"\d+", name)) for name in files}
    return all(map(names_a_place, files)) and len(places) == len(set(files))


def _add_told_sites(tables: list[RawTable]) -> None:
    sources = [table.sheet.source for table in tables]
    names = [_without_period(source.sheet) or source.sheet for source in sources]
    if len(set(names)) == 1:
        names = [source.label for source in sources]
    for table, name in zip(tables, names, strict=True):
        if not add_column(table, Role.SITE, _repeated(table, name), _SITE_FROM_SHEET):
            # A second column of sites is added to the names in the first.
            table.fields.append(RawColumn.of("Site code", table.sheet.pool, _repeated(table, name)))


def _repeated(table: RawTable, text: str) -> Ints:
    return np.full(len(table), table.sheet.pool[text], np.int32)


@lru_cache(maxsize=1024)
def _without_period(name: str) -> str:
    """ "North 2025", "North 2026" and Excel's copy "North 2026 (2)" are one site."""
    words = re.sub(r" \(\d+\)$", "", name).replace("_", " ").split()
    return " ".join(word for word in words if not _is_period(word))


def _is_period(word: str) -> bool:
    is_dated = len(word) >= 4 and not any(map(str.isalpha, word)) and not re.fullmatch(r"(?!19|20)\d{4}", word)
    return is_dated or label(word).only("month_name", "month", "year")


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
                'More than one column is headed {header}. This one is shown as "{name}".', header=field.name, name=name
            )
            notices.append(Notice("same_header", text, Severity.WARNING, field.address(0), name))
    return list(unique.values())

"""Choosing which of a file's tables hold the samples, and how each of the others is used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.questions import AnswerOption, Question
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import NUMBER
from wqdesk.engine.workbook.layout.captions import name_test
from wqdesk.engine.workbook.layout.concat import keyed_columns
from wqdesk.engine.workbook.layout.layout import Layout
from wqdesk.engine.workbook.layout.table import RawTable
from wqdesk.engine.workbook.options import TABLE_USES, ReadOptions
from wqdesk.engine.workbook.parsing.roles import roles_of

_SHARED_OF_FEWER = 0.6
"""Of the narrower table's tests, the share that two tables of one record have in common."""
_SHARED_OF_MORE = 0.5
"""Likewise of the wider table's."""
_HEADERS_IN_A_KEY = 4


@frozen(eq=False)
class TableGroup:
    """Tables that have the same columns, such as a sheet for each month."""

    key: str
    """Its name in ReadOptions.tables. It comes from the headers, so it still holds when a month is added."""
    tables: list[RawTable]
    use: str
    """One of TABLE_USES."""
    is_doubtful: bool = False
    """Whether it is left out, unasked, though it seems to hold results."""

    @property
    def title(self) -> str:
        first = self.tables[0]
        sources = [table.sheet.source for table in self.tables]
        names = listed(list(dict.fromkeys(source.sheet or source.label for source in sources)), 3)
        return tr("{sheets}, from row {row}", sheets=names, row=int(first.sheet.rows[first.lines[0]]))

    def question(self) -> Question:
        """Returns the question whether the group should be read after all."""
        first = self.tables[0]
        finding = tr("The table in {table} has results that were not read.", table=self.title)
        cell = first.sheet.address(first.lines[0], 0)
        notice = Notice("table_not_read", finding, Severity.WARNING, cell, source=first.sheet.source.label)
        text = tr(
            "The table in {table} has results for {tests}. Should they be read?",
            table=self.title,
            tests=listed([field.name for field in roles_of(first).results], 3),
        )
        answers = tuple(AnswerOption(use, words) for use, words in TABLE_USES.items())
        return Question("tables", (), notice, text, answers, subject=self.key)


class _Profile:
    """What a table holds, for comparing it with others."""

    def __init__(self, table: RawTable) -> None:
        roles = roles_of(table)
        self.table = table
        self.keyed = keyed_columns(table)
        self.results = {key for key, field in self.keyed.items() if roles.of[field] is Role.RESULT}
        self.tests = {field.heading.analyte for field in roles.results if field.counts[NUMBER]} - {None}
        self.tested = {(f.heading.analyte, f.heading.stream) for f in roles.results if f.heading.analyte}
        # Copper is not known by name, but a unit or "Effluent" in its header shows that it is a test.
        others = [
            f
            for f in roles.results
            if not f.heading.analyte and (f.heading.stream or quantity(f.heading.unit) == "concentration")
        ]
        self.tested = self.tested or {(f.heading.label, f.heading.stream) for f in others}
        self.dated = bool(roles.holder(Role.DATE) or roles.parts)
        # Dated numbers may be results under any header.
        has_dated_numbers = self.dated and any(field.counts[NUMBER] for field in roles.results)
        self.has_results = bool(self.tests) or has_dated_numbers or any(field.codes.any() for field in others)
        self.has_ids = roles.holder(Role.ID) is not None
        self.is_survey = not self.dated and roles.holder(Role.SITE) is not None
        name = label(table.sheet.source.sheet)
        # Two letters, as in MW-1, are more often a site.
        worded = name.has("summary", "limit", "control") and any(len(w) > 2 or not w.isascii() for w in name.tokens)
        self.is_aside = table.sheet.hidden or worded or name.exactly("control")
        self.is_surely_aside = self.is_aside and name.only("summary", "control", beside=("qualifying", "untitled"))
        headers = [field.name for field in roles.results[:_HEADERS_IN_A_KEY]]
        aside = ["hidden" if table.sheet.hidden else table.sheet.source.sheet] if self.is_aside else []
        self.key = " | ".join([*aside, *headers, *([] if self.dated else ["no dates"])])

    def joins(self, other: "_Profile") -> bool:
        """Returns whether the two are parts of one record."""
        shared = len((self.results | other.results) & self.keyed.keys() & other.keyed.keys())
        fewer, more = sorted((len(self.results), len(other.results)))
        is_alike = shared >= max(_SHARED_OF_FEWER * fewer, _SHARED_OF_MORE * more, 1)
        is_one_renamed = fewer == more and shared == fewer - 1 > 0
        return self.dated == other.dated and self.is_aside == other.is_aside and (is_alike or is_one_renamed)

    def can_meet(self, other: "_Profile") -> bool:
        """Returns whether their samples can be matched, by date, by ID, or in an undated survey by site."""
        are_surveys = self.is_survey and other.is_survey
        return (self.dated and other.dated) or (self.has_ids and other.has_ids) or are_surveys


def choose_tables(files: Sequence[Sequence[Layout]], options: ReadOptions) -> list[TableGroup]:
    """Returns every table that has results, in groups. The main record comes first."""
    groups: list[TableGroup] = []
    main: list[_Profile] = []
    for layouts in files:
        found = _profiles(layouts, main[0] if main else None)
        free = [one for one in found if options.tables.get(one.key, "add") == "add"]
        best = _best(free, main[0] if main else None)
        rest = _grouped([one for one in found if one not in best])
        for own in [best, *rest] if best else rest:
            one = own[0]
            use = options.tables.get(one.key)
            if own is best:
                use = _use_of_another_file(one, main[0]) if main else "add"
                main = main or best
            elif use not in TABLE_USES:
                use = _use_within_a_file(one, main, groups)
            tables = [each.table for each in own]
            if main and not one.joins(main[0]):
                tables = [replace(table, is_supplement=True) for table in tables]
            may_be_results = bool(main and one.has_results and one.dated >= main[0].dated and not one.is_surely_aside)
            groups.append(TableGroup(one.key, tables, use or "skip", is_doubtful=not use and may_be_results))
    return groups


def _profiles(layouts: Sequence[Layout], main: _Profile | None) -> list[_Profile]:
    tables = [table for layout in layouts for table in layout.tables]
    named = {found.meaning for table in tables for found in label(table.sheet.source.sheet).analytes[:1]}
    for table in (table for table in tables if len(named) > 1 and table.mapped.shape != "sites"):
        name_test(table, surely=True)
    if main and not roles_of(main.table).holder(Role.SITE) and any(stream for _, stream in main.tested):
        tables = [part for table in tables for part in _by_stream(table)]
    return [profile for profile in map(_Profile, tables) if profile.results]


def _by_stream(table: RawTable) -> list[RawTable]:
    """A contract lab gives "Influent" and "Effluent" as sites, where the workbook has them in its headers."""
    roles = roles_of(table)
    site = roles.holder(Role.SITE)
    names = site.texts() if site else np.array([""])
    streams = {name: stream_of(name) for name in dict.fromkeys(names)}
    if (
        None in streams.values()
        or len(set(streams.values())) < len(streams)
        or any(f.heading.stream for f in roles.results)
    ):
        return [table]
    parts = []
    for name, stream in streams.items():
        part = table.take(np.flatnonzero(names == name))
        fields = []
        for whole, own in zip(table.fields, part.fields, strict=True):
            if roles.of[whole] is Role.RESULT and own.codes.any():
                fields.append(replace(own, heading=describe([str(stream).capitalize(), own.name], own.heading.unit)))
            elif roles.of[whole] not in (Role.RESULT, Role.SITE):
                fields.append(own)
        parts.append(replace(part, fields=fields))
    return parts


def _best(found: list[_Profile], main: _Profile | None) -> list[_Profile]:
    """Returns the tables that share their columns and have the most results, preferring those like the main ones."""
    leaders = {(frozenset(one.keyed), frozenset(one.results), one.is_aside): one for one in reversed(found)}
    groups = [[other for other in found if other is one or one.joins(other)] for one in reversed(leaders.values())]

    def worth(group: list[_Profile]) -> tuple[bool, bool, bool, bool, float]:
        cells = sum(len(one.table) * (len(one.tests) + len(one.results) / 100) for one in group)
        return (
            main is not None and _overlap(main, group[0]),
            not group[0].is_aside,
            sum(len(one.table) for one in group) > 2,
            any("bod5" in one.tests for one in group),
            cells * (1 + group[0].dated),
        )

    return max(groups, key=worth, default=[])


def _grouped(found: list[_Profile]) -> list[list[_Profile]]:
    groups: list[list[_Profile]] = []
    for one in found:
        if alike := next((group for group in groups if one.joins(group[0])), None):
            alike.append(one)
        else:
            groups.append([one])
    return groups


def _overlap(first: _Profile, other: _Profile) -> bool:
    return len(first.results & other.results) >= max(min(len(first.results), len(other.results)) / 2, 1)


def _use_of_another_file(one: _Profile, main: _Profile) -> str:
    """A file that was given with the workbook is always read, or else refused."""
    if _overlap(main, one):
        return "add"
    if not one.can_meet(main) or not one.tested:
        raise _different_columns(main.table, one.table)
    # A bare "BOD5" beside the workbook's "Effluent BOD5" is added, and then asked about as a renamed header.
    is_unplaced = any(stream is None and test in dict(main.tested) for test, stream in one.tested)
    return "add" if is_unplaced else "beside"


def _use_within_a_file(one: _Profile, main: list[_Profile], groups: list[TableGroup]) -> str | None:
    """Returns how a table with other columns than the main ones is used, or None if nothing shows that."""
    if not main or one.is_aside or not one.tested or not one.can_meet(main[0]):
        return None
    if one.results <= main[0].results and (one.is_survey or all(stream for _, stream in one.tested)):
        return "add"
    read = [_Profile(group.tables[0]) for group in groups if group.use == "beside"]
    is_new = not any(one.tested & other.tested for other in read)
    return "beside" if is_new and all(_adds_tests(one, other) for other in main) else None


def _adds_tests(one: _Profile, other: _Profile) -> bool:
    """Returns whether two sheets hold different tests of the same samples. Dates alone could be two places'."""
    if other.is_aside or one.table.sheet is other.table.sheet or one.tested & other.tested:
        return False
    placed = any(key[0] in (Role.SITE, Role.ID) for key in one.keyed.keys() & other.keyed.keys())
    have_streams = all(stream for _, stream in one.tested) and any(stream for _, stream in other.tested)
    return placed or have_streams or any(label(own.table.sheet.source.sheet).analytes for own in (one, other))


def _different_columns(first: RawTable, other: RawTable) -> UserError:
    names = [listed([field.name for field in roles_of(each).results], 6) for each in (first, other)]
    text = tr(
        "These files have different columns: {first} has {first_names}, but {other} has {other_names}. "
        "Open them one at a time.",
        first=first.sheet.source.label,
        first_names=names[0],
        other=other.sheet.source.label,
        other_names=names[1],
    )
    return UserError("different_columns", text)

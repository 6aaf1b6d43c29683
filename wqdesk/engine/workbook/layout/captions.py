"""What the lines above a table, and above each block of its rows, say about the samples: site, date, month, unit."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading, Role
from wqdesk.engine.samples.headings import describe, with_unit
from wqdesk.engine.samples.places import STREAMS
from wqdesk.engine.samples.units import known_unit, quantity
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import DATE, Sheet
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, RowKind
from wqdesk.engine.workbook.parsing.dates import names_a_day, period_of
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import roles_of

SITE_FROM_TITLE = tr("Each sample's site is taken from its table's title.")
_MOST_CAPTIONS = 3000
_TITLE_ROWS = 12


def cells_of(sheet: Sheet, row: int) -> list[str]:
    """Returns the texts of the row's first filled cells."""
    return [sheet.text(row, column) for column in np.flatnonzero(sheet.codes[row])[:20]]


@lru_cache(maxsize=1024)
def site_name(text: str) -> str:
    """Returns the text as the name of a site; empty if it is a period, a test or a remark."""
    words = label(text)
    period = words.only("month_name", "month", "year", "untitled", beside=("qualifying",)) or any(period_of([[text]]))
    remark = re.search("[:：*。]", text) or words.has("signature", "remark", "summary") or len(text.split()) > 8
    sentence = sum(word.islower() for word in text.split()) > 1 and not words.has("site", *STREAMS)
    return "" if period or remark or sentence or words.analytes or not any(map(str.isalpha, text)) else text


def stated(cells: list[str], *kinds: str) -> str:
    """Returns what follows a label of these kinds, as in "Station: North", in the same cell or the next."""
    for index, cell in enumerate(cells):
        lead, _, rest = cell.replace("：", ":").partition(":")
        if label(lead).only(*kinds, beside=("sampling", "code")) and not any(map(str.isdigit, lead)):
            return rest.strip() or "".join(cells[index + 1 : index + 2])
    return ""


def add_column(table: RawTable, role: Role, codes: Ints, explanation: str) -> bool:
    """Gives the table a column of sites or dates, unless it has one that is filled in. Returns whether it did."""
    roles = roles_of(table)
    holder = roles.holder(role)
    if (holder and holder.codes.any()) or (role is Role.DATE and "day" in roles.parts):
        return False
    name = role.value.capitalize()
    table.fields = [field for field in table.fields if field.codes.any() or purpose(field.heading) != role.value]
    table.fields.insert(0, RawColumn.of(name, table.sheet.pool, codes))
    table.notices.append(Notice(f"{role}_from_title", explanation))
    return True


def apply_captions(table: RawTable, header_top: int, lines: Ints, row_kinds: NDArray[np.int8]) -> None:
    """Gives the table what its captions say. `lines` are all the rows under its header."""
    sheet = table.sheet
    above = np.arange(max(header_top - _TITLE_ROWS, 0), header_top)
    # Only the lines since the last table speak of this one.
    earlier = [row for row in above if row_kinds[row] not in (RowKind.TITLE, RowKind.NOTE, RowKind.SITE_NAME)]
    above = above[above > max(earlier, default=-1)]
    inner = lines[row_kinds[lines] == RowKind.NOTE][:_MOST_CAPTIONS]
    captions = {int(row): cells_of(sheet, row) for row in (*above, *inner)}
    table.titles += [captions[row] for row in above.tolist()]
    _set_periods(table, {row: captions[row] for row in inner.tolist()})
    _add_sites(table, captions, header_top, row_kinds)
    _add_days(table, captions, header_top)
    _add_units(table)
    _name_days(table)
    name_test(table)


def _per_sample(table: RawTable, rows: list[int]) -> Ints:
    """The index of the last of these rows above each sample; -1 where there is none."""
    return np.array(rows, int).searchsorted(table.lines) - 1


def _set_periods(table: RawTable, captions: dict[int, list[str]]) -> None:
    # Last month's sheet is copied for this one, and its title is forgotten sooner than its name.
    named = period_of([[table.sheet.source.sheet]])
    titled = period_of(table.titles)
    later = {row: period_of([cells]) for row, cells in captions.items() if row < table.lines[-1]}
    later = {row: (year, month) for row, (year, month) in later.items() if month and (year or _is_month(captions[row]))}
    year = named[0] or titled[0]
    first = year, (titled[1] if later else named[1] or titled[1])
    periods = [(own or year, month) for own, month in later.values()]
    table.periods = np.array([*periods, first])[_per_sample(table, list(later))]


def _is_month(cells: list[str]) -> bool:
    return label(" ".join(cells)).only("month_name", "month")


def _add_sites(table: RawTable, captions: dict[int, list[str]], header_top: int, row_kinds: NDArray[np.int8]) -> None:
    said = {
        row: name
        for row, cells in captions.items()
        if len(cells) > 1 or re.search("[:：]", cells[0])
        if (name := stated(cells, "site"))
    }
    bare = {row: name for row, cells in captions.items() if len(cells) == 1 and (name := site_name(cells[0]))}
    # The line above the header names the first block only if the later names stand above headers too.
    headed = all(row_kinds[row + 1] != RowKind.SAMPLE for row in bare if header_top < row < table.lines[-1])
    names = said or {row: name for row, name in bare.items() if row > header_top or (headed and row == header_top - 1)}
    block_of = _per_sample(table, list(names))
    if block_of[0] < 0:
        return
    used = np.array(list(names))[np.unique(block_of)]
    codes = np.array([table.sheet.pool[name] for name in names.values()], np.int32)[block_of]
    explanation = tr("Each sample's site is taken from the line above its block of rows.")
    if (said or len(np.unique(codes)) > 1) and add_column(table, Role.SITE, codes, explanation):
        row_kinds[used] = RowKind.SITE_NAME


def _add_days(table: RawTable, captions: dict[int, list[str]], header_top: int) -> None:
    """A day's sheet, or a day's block of rows, gives its date once."""
    pool = table.sheet.pool
    days = {-1: table.sheet.source.sheet}
    for row, cells in captions.items():
        days[row] = (
            cells[0] if len(cells) == 1 and row > header_top and names_a_day(cells[0]) else stated(cells, "date")
        )
    days = {row: text for row, text in days.items() if names_a_day(text)}
    block_of = _per_sample(table, list(days))
    codes = np.array([pool[text] for text in days.values()], np.int32)
    if block_of[0] >= 0 and (pool.kinds(codes) == DATE).all():
        explanation = tr("Each sample's date is taken from its sheet's name or the line above it.")
        add_column(table, Role.DATE, codes[block_of], explanation)


def _add_units(table: RawTable) -> None:
    """ "Units: mg/L" holds for the tests that are concentrations and state no unit of their own."""
    written = [re.split("[(（,，;； ]", stated(cells, "unit"))[0] for cells in table.titles]
    unit = next((unit for unit in map(known_unit, written) if quantity(unit) == "concentration"), None)
    for index, field in enumerate(table.fields if unit else ()):
        if field.heading.test and field.heading.test.unit == "mg/L" and not field.heading.unit:
            table.fields[index] = replace(field, heading=with_unit(field.heading, unit))


def _name_days(table: RawTable) -> None:
    """A month's sheet with its tests down the side has bare days along the top."""
    corner = table.fields[0]
    if table.sheet.turned and table.periods[:, 1].all() and label(corner.name).only("parameter"):
        days = corner.values
        if np.isin(days, range(1, 32)).all() and (np.diff(days) > 0).all():
            table.fields[0] = replace(corner, heading=Heading("Day", "Day"))


def name_test(table: RawTable, surely: bool = False) -> None:
    """In a sheet named COD whose columns are places, every result is a COD. `surely`, whatever they are called."""
    name = table.sheet.source.sheet
    if not label(name).analytes or any(label(field.name).analytes for field in table.fields):
        return
    results = roles_of(table).results
    placed = [f for f in results if f.heading.stream or label(f.heading.label).only("value", "site")]
    for field in (placed or results) if surely or placed == results else ():
        table.fields[table.fields.index(field)] = replace(field, heading=describe([name, field.name]))

"""Which column is the date, the site and the sample's ID, and which are results."""

import re
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, FAULT, NUMBER, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable, count_combinations
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.dates import from_number, holds_numbered_months, month_of, names_a_day, season_of
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.site_column import (
    holds_links,
    holds_streams,
    may_be_site,
    site_by_values,
    times_of_day,
)

_UNTOLD = ReadOptions()
_PART_RANGES = {
    "year": (1930, 2199),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day": (1, 31),
    "day_of_year": (1, 366),
}
_RECENT_YEARS = (1970, 2070)
_HEADED_AS_SITE = 3
"""From this fitness up, the header is trusted over the values."""
_UTC_FITNESS = 2.55
"""Below that of any other column of dates, but above that of a date of receipt or analysis."""
_FEWEST_FOR_A_PATTERN = 10
_MOST_SEASON_NAMES = 8
_FEWEST_SITES = 3
_FEWEST_VISITS = 3
_FEWEST_REPEATS = 6
"""Of a site's own number, before it is taken to describe the site."""
_FEWEST_COUNTED = 14
"""Different numbers in a column that counts in broken runs."""
_DATE_PART_SHARE = 0.9
"""Of the cells of a column of years, months, weeks or days."""
_DOTTED_DATE_SHARE = 0.95
_ZERO_PADDED_SHARE = 0.3
_MOST_DISTINCT_SITES = 0.6
"""As a share of the filled cells. Sites repeat, and IDs do not."""
_COUNTING_SHARE = 0.8
"""Of the steps down a column of serial numbers, those that are 1."""


@frozen
class Roles:
    of: dict[RawColumn, Role]
    parts: dict[str, RawColumn]
    """The columns, if any, that hold the year, the month, the week and the day."""
    is_site_from_values: bool = False

    def holder(self, role: Role) -> RawColumn | None:
        return next((field for field, found in self.of.items() if found is role), None)

    @property
    def results(self) -> list[RawColumn]:
        return [field for field, role in self.of.items() if role is Role.RESULT]


def roles_of(table: RawTable, options: ReadOptions = _UNTOLD) -> Roles:
    """Returns the roles of a table's columns as they are now. Each of many sheets is asked for these many times."""
    key = (*table.fields, *options.roles.items(), *options.splits.items(), options.no_site)
    if key not in table.memo:
        table.memo[key] = assign_roles(table.fields, options)
    roles: Roles = table.memo[key]
    return roles


def assign_roles(fields: Sequence[RawColumn], options: ReadOptions = _UNTOLD, one_row_each: bool = False) -> Roles:
    """Returns each column's role. Where each sample has `one_row_each`, the values can show the site too."""
    told = options.roles
    roles = {field: Role(told[field.name]) for field in fields if told.get(field.name) in list(Role)}
    for role in (Role.DATE, Role.SITE, Role.ID):
        roles |= dict.fromkeys([field for field in roles if roles[field] is role][1:], Role.NOTE)
    for field in (field for field in fields if field.role and field not in roles):
        is_taken = field.role in roles.values() or (field.role is Role.SITE and options.no_site)
        roles[field] = Role.NOTE if is_taken and field.role is not Role.RESULT else field.role or Role.NOTE
    parts = _date_parts([field for field in fields if roles.get(field, Role.NOTE) is Role.NOTE and not field.role])
    roles |= dict.fromkeys(parts.values(), Role.NOTE)
    if not options.no_site and Role.SITE not in roles.values():
        split = [field for field in fields if options.splits.get(field.name) == "site" and field not in roles]
        has_site = any(_as_site(field) for field in fields if field not in (*roles, *split))
        roles |= dict.fromkeys(split, Role.NOTE) | dict.fromkeys(split[:1] * (not has_site), Role.SITE)
    shown = None
    for role, fitness in ((Role.DATE, _as_date), (Role.SITE, _as_site), (Role.ID, _as_id)):
        if role in roles.values():
            continue
        free = [field for field in fields if field not in roles]
        if role is Role.SITE and options.no_site:
            # Sites that were taken from the names of sheets have no cells, and are no column of the file.
            free = [field for field in free if not field.cell_rows.any()]
        scores = {field: fitness(field) for field in free}
        best = max((field for field in scores if scores[field] > 0), key=scores.__getitem__, default=None)
        if role is Role.SITE and one_row_each and (best is None or scores[best] < _HEADED_AS_SITE):
            dates = [field for field in roles if roles[field] is Role.DATE] or list(parts.values())
            shown = _site_shown(list(scores), dates, best)
            best = shown or _site_at_coordinates(list(scores), best) or best
        if best:
            roles[best] = role
    site = next((field for field in roles if roles[field] is Role.SITE and one_row_each), None)
    assigned = {field: roles.get(field) or _result_or_note(field, site) for field in fields}
    return Roles(assigned, parts, is_site_from_values=shown is not None)


def _site_shown(fields: list[RawColumn], dates: list[RawColumn], named: RawColumn | None) -> RawColumn | None:
    """Returns the site that the values show, where the date and any weakly `named` site leave rows alike."""
    if not dates or dates[0].distinct == len(dates[0].codes):
        return None
    keys = [field.groups for field in (*dates, *times_of_day(fields))]
    candidates = [field for field in fields if field is not named and may_be_site(field)]
    if named and not site_by_values(candidates, [*keys, named.groups]):
        return None
    streams = [field.groups for field in fields if holds_streams(field)]
    return site_by_values(candidates, [*keys, *streams])


def _site_at_coordinates(fields: list[RawColumn], named: RawColumn | None) -> RawColumn | None:
    """Returns the finest names that recurring coordinates settle: a station's, and not its river's."""
    keys = [field.groups for field in fields if purpose(field.heading) == "coordinate" and field.distinct > 1]
    if not keys or (positions := count_combinations(*keys)) > _MOST_DISTINCT_SITES * len(keys[0]):
        return None
    names = [field for field in fields if field.is_text and may_be_site(field)]
    settled = [field for field in names if count_combinations(*keys, field.groups) == positions]
    finest = max(settled, key=lambda field: field.distinct, default=None)
    return finest if finest and finest.distinct > (named.distinct if named else 1) else None


def _within(field: RawColumn, part: str) -> bool:
    low, high = _PART_RANGES[part]
    if field.counts[NUMBER] and (field.codes <= NUMBER).all():
        numbers = field.numbers[field.codes == NUMBER]
        return bool(((numbers >= low) & (numbers <= high) & (numbers % 1 == 0)).mean() > _DATE_PART_SHARE)
    if part == "month":
        return field.share(month_of) > _DATE_PART_SHARE
    numbered = re.compile(r"(?:[WwSsQqT]|KW ?)?(\d{1,4})[年년日일周週주Q]?")
    in_range = field.share(lambda text: (found := numbered.fullmatch(text)) and low <= int(found[1]) <= high)
    return in_range > _DATE_PART_SHARE


def _date_parts(fields: Sequence[RawColumn]) -> dict[str, RawColumn]:
    parts: dict[str, RawColumn] = {}
    for field in fields:
        if (part := purpose(field.heading)) in _PART_RANGES and _within(field, part):
            parts.setdefault(part, field)
    # MES is the month in Spanish, and suspended solids in French.
    for field in fields if parts else ():
        if label(field.name).exactly("month") and _within(field, "month"):
            parts.setdefault("month", field)
    if "year" in parts and len(parts) == 1:
        worded = (field for field in fields if field.is_text and field.distinct <= _MOST_SEASON_NAMES)
        if season := next((field for field in worded if field.share(season_of) > _DATE_PART_SHARE), None):
            parts["season"] = season
    if "month" in parts and "year" not in parts:
        unnamed = (field for field in fields if not field.heading.analyte and not field.heading.unit)
        if year := next(filter(_holds_years, unnamed), None):
            parts["year"] = year
    return parts


def _holds_years(field: RawColumn) -> bool:
    years = field.values[field.kinds == NUMBER]
    are_recent = ((years >= _RECENT_YEARS[0]) & (years <= _RECENT_YEARS[1])).all()
    return bool(len(years) > field.counts[TEXT] and are_recent and field.is_whole)


def _as_date(field: RawColumn) -> float:
    words = label(field.heading.label)
    counts = field.counts
    if field.heading.analyte and counts[NUMBER]:
        return 0
    named = words.has("date") and not (words.tokens == ["data"] and not counts[DATE] and not holds_serials(field))
    dated = counts[DATE] > counts[NUMBER] + counts[TEXT] / (4 if named else 1)
    if not dated and not (named and _written_otherwise(field)):
        return 0.05 if _is_year_month_day(field) or _is_year_month(field) else 0
    score = 2 + dated + named + words.has("sampling") - 2.5 * (words.has("later") or bool(words.analytes))
    # A permit's days are local, so UTC serves only where no other column dates the samples as well.
    score = min(score, _UTC_FITNESS) if words.has("utc") else score
    return max(score, 0.1) + counts[DATE] / len(field.codes) / 2


def _is_year_month_day(field: RawColumn) -> bool:
    """Returns whether it holds only numbers such as 20260105, which are dates under any header."""
    if not 1e7 < field.values[0] < 1e8 or field.distinct < 3 or purpose(field.heading):
        return False
    return field.share(lambda text: text.isdecimal() and len(text) == 8 and from_number(float(text))) == 1


def _is_year_month(field: RawColumn) -> bool:
    """Returns whether it holds only numbers such as 202601 or 2026.01, under a header that allows a date."""
    if field.heading.unit or not holds_numbered_months(field.values):
        return False
    said = purpose(field.heading)
    return said in ("date", "time", "year", "month") or (said in (None, "setting") and field.distinct >= 3)


def holds_serials(field: RawColumn) -> bool:
    """Returns whether it mostly holds numbers that can be read as dates."""
    numbers = np.sort(field.values[~np.isnan(field.values)])
    return len(numbers) > field.counts[TEXT] and from_number(float(numbers[len(numbers) // 2])) is not None


def _written_otherwise(field: RawColumn) -> bool:
    """Returns whether a column headed Date holds dates in another form, or in one to be reported as unreadable."""
    if purpose(field.heading) != "date" or field.counts[CLOCK] > field.counts[DATE]:
        return False
    words = label(field.heading.label)
    if words.covered("date") <= words.covered("time"):  # 时间 is either.
        return holds_serials(field)
    # Typed as text, 1.13 is a day. As a number it is not, since 1.10 would have become 1.1.
    dotted = not (field.codes == NUMBER).any() and field.share(names_a_day) > _DOTTED_DATE_SHARE
    return holds_serials(field) or field.is_whole or _is_year_month(field) or field.counts[DATE] > 0 or dotted


def _zero_padded(field: RawColumn) -> bool:
    return field.is_whole and field.share(lambda text: re.fullmatch(r"0\d+", text)) > _ZERO_PADDED_SHARE


def _as_site(field: RawColumn) -> float:
    words = label(field.heading.label)
    said = purpose(field.heading)
    if not field.is_text:
        if words.has("site") and not field.heading.unit and field.counts[NUMBER] and _is_code(field):
            said = "site"
        if said not in ("site", "place") or not field.distinct:
            return 0
        if said == "site" and (field.is_whole or field.distinct <= len(field.codes) / 2):
            return 3.6
        return _HEADED_AS_SITE if field.is_whole and not field.heading.unit else 0
    if said in ("coordinate", "date", "time") or holds_links(field):
        return 0
    if words.has("remark") or (field.heading.analyte and not words.has("site")):
        return 0
    if words.has("site"):
        return 4 + (said == "site") - 0.5 * words.has("code", "id")
    repeats = field.distinct <= _MOST_DISTINCT_SITES * np.count_nonzero(field.codes)
    if said == "sample" and repeats:
        return 2.8
    if holds_streams(field):
        return 1.5
    if words.has("place"):
        return 2 + (said == "place") / 2
    # With tests down the side, the corner cell names them and not the samples beside it.
    is_unnamed = field.headless or words.only("parameter")
    return float(is_unnamed and (repeats or field.share(stream_of) > 0.5))


def _as_id(field: RawColumn) -> float:
    said = purpose(field.heading)
    filled = np.count_nonzero(field.codes)
    if not filled or (field.heading.analyte and field.counts[NUMBER]) or field.heading.unit:
        return 0
    if said != "id" and (field.counts[DATE] > filled / 2 or not field.is_whole):
        return 0
    if not field.is_whole and not label(field.heading.label).has("sample") and field.counts[NUMBER] == filled:
        return 0
    if said != "id" and field.counts[NUMBER] == filled and (said != "sample" or field.distinct < filled / 2):
        return 1 if field.distinct == filled and _zero_padded(field) else 0
    if holds_links(field) or (field.distinct < 4 and filled > 30 and not field.is_text):
        return 0
    if said in ("id", "sample"):
        return 2 + (said == "id") + label(field.heading.label).has("sample") / 2
    words = label(field.heading.label)
    unique = field.distinct == filled > 1 and (field.is_text or _zero_padded(field))
    return 1 if unique and (words.exactly("code") or words.only("parameter") or field.headless) else 0


def _result_or_note(field: RawColumn, site: RawColumn | None) -> Role:
    heading = field.heading
    counts = field.counts
    others = counts[TEXT] + counts[DATE] + counts[CLOCK]
    said = purpose(heading)
    if said in ("coordinate", "setting"):
        return Role.NOTE
    # A column of measurements stays one, whatever it is called.
    if said and counts[NUMBER] and (field.is_whole or (said == "date" and holds_serials(field))):
        return Role.NOTE
    if not counts[NUMBER]:
        is_awaited = heading.analyte or heading.unit or (not said and (heading.ready_days or counts[FAULT]))
        return Role.RESULT if is_awaited and not others else Role.NOTE
    if field.is_aside and not (heading.analyte or label(heading.label).has("depth")):
        return Role.NOTE
    if _holds_limits(field) or (site and _describes_sites(field, site)):
        return Role.NOTE
    if heading.analyte or heading.unit:
        return Role.RESULT
    is_note = counts[NUMBER] < others or _is_code(field) or _counts_up(field) or _says_when(field)
    return Role.NOTE if is_note else Role.RESULT


def _says_when(field: RawColumn) -> bool:
    """Returns whether its numbers are Excel's count of days, years that recur, or rounds of sampling."""
    words = label(field.heading.label)
    if words.analytes:
        return False
    if words.has("date") and "data" not in words.tokens and holds_serials(field):
        return True
    if not field.is_whole or _has_qualifiers(field):
        return False
    recur = field.distinct <= field.counts[NUMBER] / _FEWEST_VISITS
    return (_holds_years(field) and (recur or words.has("year"))) or (words.has("sampling") and not words.has("sample"))


def _holds_limits(field: RawColumn) -> bool:
    """Returns whether its header says limit, or it names a test with other words and hardly ever changes."""
    if field.heading.analyte:
        return False
    words = label(field.heading.label)
    if words.only("limit", "method", beside=("qualifying", "value")) or (
        words.analytes and words.has("limit", "method", "flag")
    ):
        return True
    if not (words.analytes or words.has("limit")) or field.counts[NUMBER] < _FEWEST_FOR_A_PATTERN:
        return False
    return field.distinct <= 2 and int(np.count_nonzero(np.diff(field.groups))) <= 1 and not _has_qualifiers(field)


def _describes_sites(field: RawColumn, site: RawColumn) -> bool:
    """Returns whether each site always has the same number in it, as for a coordinate, a height or a code."""
    # "COD" is also short for código.
    heading = field.heading
    may_be_code = heading.analyte == "cod" and not heading.unit and field.is_whole
    if (heading.analyte and not may_be_code) or quantity(heading.unit) not in (None, "length"):
        return False
    if field.counts[NUMBER] <= _FEWEST_REPEATS or not 1 < field.distinct <= site.distinct:
        return False
    is_filled = field.kinds == NUMBER
    sites = count_combinations(site.groups[is_filled])
    if sites < (_FEWEST_SITES if heading.analyte or heading.is_slow else 2) or _has_qualifiers(field):
        return False
    repeats = field.counts[NUMBER] - sites
    return repeats >= _FEWEST_REPEATS and count_combinations(site.groups[is_filled], field.groups[is_filled]) == sites


def _has_qualifiers(field: RawColumn) -> bool:
    return bool(field.pool.qualifiers(field.codes).any())


def _is_code(field: RawColumn) -> bool:
    words = label(field.heading.label)
    if len(words.tokens) < 2:
        return _zero_padded(field)
    is_codigo = words.written[0] == "Cod" or (words.tokens[0] == "cod" and words.has("site", "place", "sample"))
    starts_as_code = is_codigo or 0 in words.covered("code", "id")
    is_count = "of" in words.tokens
    return field.is_whole and ((starts_as_code and not is_count) or _zero_padded(field))


def _counts_up(field: RawColumn) -> bool:
    """Returns whether it numbers the rows: whole numbers that only ever rise, or that mostly rise by 1."""
    if not field.is_whole:
        return False
    if field.headless:
        return True
    steps = np.diff(field.values[~np.isnan(field.values)])
    if label(field.heading.label).exactly("neutral", "parameter"):
        return len(steps) > 1 and bool((steps == 1).mean() > _COUNTING_SHARE)
    if len(steps) < _FEWEST_FOR_A_PATTERN:
        return False
    starts_again = np.nanmin(field.values) == 1 and (steps == 1).mean() > _COUNTING_SHARE
    in_runs = field.distinct >= _FEWEST_COUNTED and (steps == 1).mean() > 0.5
    return bool((steps > 0).all() or starts_again or in_runs)

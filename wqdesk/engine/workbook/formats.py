"""The published export formats that resources/formats describes. docs/exports.md says how to add one."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import field
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any

from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT
from wqdesk.engine.workbook.options import DATE_ORDERS, EXPORT_PARTS

SAMPLE_PARTS = ("date", "time", "facility", "site", "site_name", "location", "id", "material")
_NEEDED_PARTS = ("date", "test", "result")
_FORMAT_KEYS = {"title": str, "date_order": str, "repeats_count_once": bool, "columns": dict, "codes": list}
_CODE_LISTS = ("column", "below", "above", "left_out", "only")
_CODES_KEYS = {**dict.fromkeys(_CODE_LISTS, list), "required": bool, "separator": str, "names": dict}


@frozen
class Codes:
    """What the values of one column mean. Each is a pattern in which * stands for any text, and case is ignored."""

    column: list[str]
    """The headers that the column may have."""
    required: bool = False
    separator: str = ""
    """Between the codes of a cell that has several."""
    below: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    only: list[str] = field(default_factory=list)
    """If there are any, a row with another code is left out."""
    names: Mapping[str, str] = field(default_factory=dict)

    def sign(self, cell: str) -> int:
        return ABOVE if self._is_among(cell, self.above) else BELOW if self._is_among(cell, self.below) else EXACT

    def leaves_out(self, cell: str) -> bool:
        return self._is_among(cell, self.left_out) or (bool(self.only) and not self._is_among(cell, self.only))

    def name(self, cell: str) -> str:
        return next((name for code, name in self.names.items() if self._is_among(cell, [code])), cell)

    def _is_among(self, cell: str, patterns: list[str]) -> bool:
        codes = cell.split(self.separator) if self.separator else [cell]
        return any(fnmatchcase(code.strip().casefold(), pattern.casefold()) for code in codes for pattern in patterns)


@frozen
class Format:
    title: str
    columns: Mapping[str, list[str]]
    """For each part, the headers that it may have, the preferred one first."""
    codes: tuple[Codes, ...] = ()
    date_order: str | None = None
    repeats_count_once: bool = False

    def fits(self, headers: Iterable[str]) -> bool:
        """Returns whether a table with these headers is in this format."""
        keys = set(map(header_key, headers))
        needed = [*(self.columns[part] for part in _NEEDED_PARTS), *(own.column for own in self.codes if own.required)]
        return all(not keys.isdisjoint(map(header_key, names)) for names in needed)


def header_key(header: str) -> str:
    """Returns the form in which headers are compared. R and databases change their case and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


@lru_cache(maxsize=64)
def format_of(headers: tuple[str, ...]) -> Format | None:
    """Returns the published format that has these headers, or None."""
    return next((known for known in _formats() if known.fits(headers)), None)


@cache
def _formats() -> tuple[Format, ...]:
    return tuple(parse_format(path.read_bytes(), path.name) for path in sorted(resource("formats").glob("*.toml")))


def parse_format(data: bytes, name: str) -> Format:
    """Returns the format that a TOML file describes. Raises UserError, naming the entry at fault."""
    try:
        stored = tomllib.loads(data.decode("utf-8-sig"))
        _check_table(stored, _FORMAT_KEYS, "", needed=("title", "columns"))
        parts = dict.fromkeys((*SAMPLE_PARTS, *EXPORT_PARTS), list)
        _check_table(stored["columns"], parts, "columns.", needed=_NEEDED_PARTS)
        for codes in stored.get("codes", ()):
            _check_table(codes, _CODES_KEYS, "codes.", needed=("column",))
        if stored.get("date_order", DATE_ORDERS[0]) not in DATE_ORDERS:
            raise ValueError("date_order")
    except (ValueError, RecursionError) as error:
        text = tr("The format description {name} can't be used. Check this: {cause}", name=name, cause=str(error))
        raise UserError("bad_format", text) from error
    stored["codes"] = tuple(Codes(**codes) for codes in stored.get("codes", ()))
    return Format(**stored)


def _check_table(table: Any, types: Mapping[str, type], path: str, needed: tuple[str, ...]) -> None:
    """Raises ValueError with the first key that is missing, unknown or of the wrong type."""
    if not isinstance(table, dict):
        raise ValueError(path.rstrip("."))
    for key in (*needed, *table):
        value = table.get(key)
        if key not in types or not isinstance(value, types[key]) or (key in needed and not value):
            raise ValueError(path + key)
        # Below the top level, every list and table holds only text.
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if path and not all(isinstance(item, str) for item in items):
            raise ValueError(path + key)

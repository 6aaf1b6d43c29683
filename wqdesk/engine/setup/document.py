"""A setup as TOML. docs/setup.md describes its keys."""

import types
import typing
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields, replace
from enum import StrEnum
from typing import Any, TypeVar

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.samples.columns import USUAL_POINTS, Role
from wqdesk.engine.samples.naming import analyte_of
from wqdesk.engine.samples.places import STREAMS
from wqdesk.engine.samples.units import stated_unit
from wqdesk.engine.samples.vocabulary import analytes
from wqdesk.engine.setup.declaration import DeclaredColumn, Point, Setup
from wqdesk.engine.setup.proposal import layout_options
from wqdesk.engine.setup.toml_text import checked_flag, checked_text, require_known
from wqdesk.engine.workbook import options

FORMAT = 1
LARGEST_NUMBER = 2**20
_CHOICES: dict[str, Collection[str]] = {
    "stream": STREAMS,
    "samples_in": options.ORIENTATIONS,
    "date_order": options.DATE_ORDERS,
    "decimal": options.DECIMAL_MARKS,
    "swapped_dates": ("yes", "no"),
    "shape": options.SHAPES,
    "sheets_are": options.SHEET_MEANINGS,
}
Record = TypeVar("Record")


def setup_document(setup: Setup) -> dict[str, Any]:
    """Returns a setup as plain data, without what has its default value."""
    return {"format": FORMAT, "kind": str(setup.kind), **_plain(setup)}


def setup_from_document(document: Mapping[str, Any]) -> Setup:
    """Returns the setup in plain data, or raises a UserError that names the fault."""
    entries = dict(document)
    if entries.pop("format", FORMAT) != FORMAT:
        raise fault(tr("It was written by a newer wqdesk. Update the program."))
    if not entries.get("columns"):
        raise fault(tr("It has no list named “columns”, with an entry for each column."))
    setup = record_from(Setup, entries)
    columns = tuple(_checked_column(column, setup) for column in setup.columns)
    _require_distinct([header for column in columns for header in (column.header, *column.other_headers)])
    _require_distinct([point.name for point in setup.points])
    _require_distinct([column.role for column in columns if column.role not in (Role.RESULT, Role.NOTE)])
    for stream, name in USUAL_POINTS.items():
        if (point := setup.point(name)) and point.stream != stream:
            raise fault(tr("The point named “{name}” must have the stream “{stream}”.", name=name, stream=stream))
    if unknown := [site for site in setup.other_site_names.values() if site not in setup.sites]:
        raise fault(tr("“{name}” is not in the list named “{key}”.", name=unknown[0], key="sites"))
    if setup.reading != layout_options(setup.reading):
        raise fault(tr("Roles, tests and units belong under “columns”, and a year is given with its file."))
    return replace(setup, columns=columns)


def fault(text: str) -> UserError:
    """Returns the error for a mistake in a setup file."""
    return UserError("bad_setup", text)


def record_from(kind: type[Record], table: Mapping[str, Any]) -> Record:
    """Returns a dataclass filled from a table, or raises a UserError that names the fault."""
    hints = typing.get_type_hints(kind)
    require_known(table, hints)
    for each in fields(kind):  # type: ignore[arg-type]
        if each.default is MISSING and each.default_factory is MISSING and not table.get(each.name):
            raise fault(tr("An entry has no “{key}”.", key=each.name))
    return kind(**{key: _typed(key, value, hints[key]) for key, value in table.items()})


def _typed(key: str, value: Any, hint: Any) -> Any:
    """Returns a TOML value as the type that a field has, or raises a UserError."""
    if isinstance(hint, types.UnionType):
        hint = typing.get_args(hint)[0]
    origin = typing.get_origin(hint)
    if origin in (tuple, list):
        if not isinstance(value, list):
            raise fault(tr("“{key}” must be a list.", key=key))
        return origin(_typed(key, each, typing.get_args(hint)[0]) for each in value)
    if origin or hasattr(hint, "__dataclass_fields__"):
        if not isinstance(value, dict):
            raise fault(tr("“{key}” must be a table of names and values.", key=key))
        if origin:
            return {name: _typed(name, each, typing.get_args(hint)[1]) for name, each in value.items()}
        return record_from(hint, value)
    if hint is bool:
        return checked_flag(key, value)
    if hint is int and not (type(value) is int and 0 < value <= LARGEST_NUMBER):
        raise fault(tr("“{key}” must be a whole number above zero, with no quotes.", key=key))
    if issubclass(hint, str):
        checked_text(key, value, list(hint) if issubclass(hint, StrEnum) else _CHOICES.get(key, ()))
    return hint(value)


def _checked_column(column: DeclaredColumn, setup: Setup) -> DeclaredColumn:
    where = tr("The entry for “{header}” has a mistake.", header=column.header)
    if column.point and not setup.point(column.point):
        raise fault(sentences(where, tr("“{name}” is not in the list named “{key}”.", name=column.point, key="points")))
    test = column.test if column.test in analytes() else analyte_of(column.test)
    if column.test and not test:
        advice = tr("“{test}” is not a known test. For any other test, leave “test” out.", test=column.test)
        raise fault(sentences(where, advice))
    units = {header: stated_unit(unit) or "" for header, unit in column.other_headers.items()}
    return replace(column, test=test or "", unit=stated_unit(column.unit) or "", other_headers=units)


def _require_distinct(names: list[Any]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise fault(tr("“{name}” is listed twice.", name=str(name)))
        seen.add(name)


def _plain(value: Any) -> Any:
    if isinstance(value, Setup | Point | DeclaredColumn | options.ReadOptions):
        defaults = {
            each.name: each.default if each.default_factory is MISSING else each.default_factory()
            for each in fields(value)
        }
        return {name: _plain(getattr(value, name)) for name in defaults if getattr(value, name) != defaults[name]}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple | list) else value

"""A permit as a TOML file. docs/limits.md describes its keys."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from wqdesk.engine.compliance.frequency import parse_frequency
from wqdesk.engine.compliance.limits import CHOICES, Limit, Period, Quantity
from wqdesk.engine.compliance.permit_details import NO_DETAILS, Monitored, PermitDetails
from wqdesk.engine.core.file_types import FileType, is_as_wqdesk_wrote_it
from wqdesk.engine.core.files import write_file
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.units import quantity, stated_unit
from wqdesk.engine.setup.toml_text import checked_flag, checked_text, parse_toml, require_known, toml_text

LARGEST_FILE_BYTES = 5_000_000
LARGEST_VALUE = 1e15
NEUTRAL_PH = 7
# Each key of the file, with the field of Limit that it fills.
_FIELDS = {
    "test": "target",
    "from": "first_day",
    "until": "last_day",
    "allowed_failures": "allows_failures",
    **{key: key for key in ("value", "unit", *CHOICES, "site", "cap", "by_load", "flow", "influent", "source")},
    **{key: key for key in ("frequency", "sample_type", "or_removal", "accepts_cbod")},
}
_KEYS = (*_FIELDS, "at_least")
# These may stand at the top of the file, for all of its limits.
SHARED_KEYS = ("source", "site", "week_rule", "nondetects", "flow", "from", "until", "frequency", "sample_type")
_DETAIL_KEYS = ("permit_number", "outfall", "report_only")
# The rest of a preset's own keys, so that one can be copied out as a permit.
_DESCRIPTIVE_KEYS = ("title", "checked")


@frozen
class Permit:
    limits: tuple[Limit, ...]
    details: PermitDetails = NO_DETAILS
    undirected: tuple[Limit, ...] = ()
    """The limits that need a direction and state none. Until a person says, they stand in `limits` as maximums."""


def read_permit(path: Path) -> Permit:
    """Returns what a permit file holds, or raises a UserError that names the fault."""
    try:
        with Path(path).open("rb") as file:
            permit = parse_permit(file.read(LARGEST_FILE_BYTES).decode("utf-8-sig"))
        # Release 1.1 saved a maximum with no `at_least`, though a person had chosen it in the window.
        return replace(permit, undirected=()) if is_as_wqdesk_wrote_it(Path(path), FileType.PERMIT) else permit
    except OSError as error:
        cause: str = error.strerror or ""
    except UnicodeDecodeError:
        cause = tr("It is not a text file in UTF-8.")
    except UserError as error:
        cause = error.notice.text
    raise _unusable(path, cause)


def load_permit(path: Path) -> list[Limit]:
    """Returns a permit file's limits for a run with nobody to ask, so a limit with no direction is refused."""
    permit = read_permit(path)
    if permit.undirected:
        cause = tr(
            "It does not say whether the limit on {tests} is a minimum or a maximum. "
            "Add “at_least = true” for a minimum, or “at_least = false” for a maximum.",
            tests=listed(list(dict.fromkeys(limit.target for limit in permit.undirected))),
        )
        raise _unusable(path, cause)
    return list(permit.limits)


def save_permit(path: Path, limits: Sequence[Limit], details: PermitDetails = NO_DETAILS) -> None:
    """Writes a file that `read_permit` reads back."""
    write_file(path, FileType.PERMIT, permit_text(limits, details).encode(errors="replace"))


def parse_permit(text: str) -> Permit:
    """Returns the permit that a TOML text holds."""
    document = parse_toml(text)
    entries = document.get("limits")
    if not (entries and _is_list_of_tables(entries)):
        raise _fault(tr("It has no list named “limits”, with an entry for each limit."))
    require_known(document, ("limits", *SHARED_KEYS, *_DETAIL_KEYS, *_DESCRIPTIVE_KEYS))
    shared = {key: document[key] for key in SHARED_KEYS if key in document}
    limits = []
    undirected = []
    for number, entry in enumerate(entries, 1):
        try:
            limit = limit_of_entry({**shared, **entry})
        except UserError as error:
            where = tr("Limit {number} has a mistake.", number=number)
            raise _fault(sentences(where, error.notice.text)) from error
        limits.append(limit)
        if "at_least" not in entry and needs_direction(limit):
            undirected.append(limit)
    return Permit(tuple(dict.fromkeys(limits)), _details(document), tuple(dict.fromkeys(undirected)))


def limit_of_entry(entry: Mapping[str, Any]) -> Limit:
    """Returns the limit for one entry of a permit's or a preset's list."""
    require_known(entry, _KEYS)
    _require_present(entry, "test", "value")
    given = {_FIELDS[key]: _checked(key, value) for key, value in entry.items() if key in _FIELDS}
    kind = given.get("quantity", Quantity.CONCENTRATION)
    unit = given.get("unit", usual_unit(given["target"], kind))
    at_least = _checked("at_least", entry.get("at_least", kind is Quantity.REMOVAL))
    limit = Limit(**{**given, "unit": stated_unit(unit) or "", "is_maximum": not at_least})
    check_limit(limit)
    return limit


def needs_direction(limit: Limit) -> bool:
    """Returns whether a limit like this one is often a minimum, so that "maximum" must not be assumed."""
    if limit.quantity is not Quantity.CONCENTRATION:
        return False
    heading = describe([limit.target])
    if heading.analyte == "ph":
        return limit.value <= NEUTRAL_PH
    return heading.facts.needs_direction


def check_limit(limit: Limit) -> None:
    """Raises a UserError if a limit's terms do not make sense together."""
    if limit.first_day and limit.last_day and limit.last_day < limit.first_day:
        raise _fault(tr("The limit ends before it begins. Correct one of the dates."))
    if limit.quantity is Quantity.LOAD and quantity(limit.unit) != "load":
        raise _fault(tr("A load needs a unit such as kg/d or lb/d."))
    if limit.quantity is Quantity.REMOVAL and not (limit.unit == "%" and 0 <= limit.value <= 100):
        raise _fault(tr("A percent removal must be a number from 0 to 100."))
    if limit.quantity is Quantity.REMOVAL and limit.is_maximum:
        raise _fault(tr("A percent removal must be a minimum."))
    if limit.allows_failures and limit.period not in (Period.SAMPLE, Period.DAY):
        raise _fault(tr("A yearly allowance of failures applies to single samples or days, and not to an average."))
    if limit.cap is not None and not (limit.allows_failures and limit.sign * (limit.cap - limit.value) >= 0):
        raise _fault(tr("A cap needs a yearly allowance of failures, and must be beyond the limit."))
    if alternative := limit.alternative:
        if limit.quantity is not Quantity.CONCENTRATION or not limit.is_maximum:
            raise _fault(tr("Only a maximum concentration can have a percent removal as its alternative."))
        check_limit(alternative)
    if limit.accepts_cbod and describe([limit.target]).analyte != "bod5":
        raise _fault(tr("Only a limit on BOD5 can accept CBOD5 results."))


def permit_text(limits: Sequence[Limit], details: PermitDetails = NO_DETAILS) -> str:
    """Returns a permit as TOML."""
    defaults = {field.name: field.default for field in fields(Limit)}
    entries = []
    for limit in limits:
        entry = {"test": limit.target, "value": float(limit.value), "unit": limit.unit}
        entry |= {key: value for key, name in _FIELDS.items() if (value := getattr(limit, name)) != defaults[name]}
        if limit.frequency:
            entry["frequency"] = str(limit.frequency)
        if not limit.is_maximum or needs_direction(limit):
            entry["at_least"] = not limit.is_maximum
        entries.append(entry)
    reported = [
        {"test": each.target, **_stated(frequency=str(each.frequency or ""), sample_type=each.sample_type)}
        for each in details.monitored
    ]
    document = _stated(permit_number=details.number, outfall=details.outfall, limits=entries, report_only=reported)
    return toml_text(document).lstrip()


def _stated(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _details(document: Mapping[str, Any]) -> PermitDetails:
    entries = document.get("report_only", [])
    if not _is_list_of_tables(entries):
        raise _fault(tr("“{key}” must be a list with an entry for each parameter.", key="report_only"))
    monitored = []
    for entry in entries:
        require_known(entry, ("test", "frequency", "sample_type"))
        _require_present(entry, "test")
        monitored.append(Monitored(**{_FIELDS[key]: _checked(key, value) for key, value in entry.items()}))
    number, outfall = (_checked(key, document.get(key, "")) for key in ("permit_number", "outfall"))
    return PermitDetails(number, outfall, tuple(monitored))


def _is_list_of_tables(entries: object) -> bool:
    return isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)


def usual_unit(test: str, kind: Quantity) -> str:
    """Returns the unit of a limit that states none."""
    if kind is not Quantity.CONCENTRATION:
        return "%" if kind is Quantity.REMOVAL else ""
    heading = describe([test])
    # A flow, a count or a pH with no unit is taken to be in that of its column.
    return heading.unit or ("mg/L" if heading.facts.unit == "mg/L" else "")


def _checked(key: str, value: Any) -> Any:
    if key in CHOICES:
        return CHOICES[key](checked_text(key, value, list(CHOICES[key])))
    if key in ("value", "cap", "or_removal"):
        if type(value) not in (int, float) or abs(value) > LARGEST_VALUE or math.isnan(value):
            raise _fault(tr("“{key}” must be a number, with no quotes.", key=key))
        return float(value)
    if key in ("from", "until"):
        try:
            return dt.date.fromisoformat(str(value))
        except ValueError as error:
            raise _fault(tr("“{key}” must be a date, such as 2026-05-01.", key=key)) from error
    if key in ("at_least", "allowed_failures", "by_load", "accepts_cbod"):
        return checked_flag(key, value)
    text = checked_text(key, value)
    return parse_frequency(text) if key == "frequency" else text


def _require_present(entry: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if key not in entry:
            raise _fault(tr("It has no “{key}”.", key=key))


def _unusable(path: Path, cause: str) -> UserError:
    return UserError("bad_permit", sentences(tr("The permit {name} cannot be opened.", name=Path(path).name), cause))


def _fault(text: str) -> UserError:
    return UserError("bad_limit", text)

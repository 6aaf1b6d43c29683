"""The presets of resources/limits.toml."""

import tomllib
from functools import cache
from typing import Any

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.permit_file import SHARED_KEYS, limit_of_entry
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.frozen import frozen

NOT_LIMITED = "-"


@frozen
class Preset:
    key: str
    """Names the standard, for all of its classes."""
    grade: str
    """The class within the standard, if it has classes."""
    entries: tuple[Limit, ...]


@cache
def presets() -> tuple[Preset, ...]:
    """Returns a preset for each class of each standard."""
    standards = tomllib.loads(resource("limits.toml").read_text(encoding="utf-8"))["preset"]
    return tuple(_preset(each, place) for each in standards for place in range(len(each.get("classes", [""]))))


def _preset(standard: dict[str, Any], place: int) -> Preset:
    grade = standard.get("classes", [""])[place]
    shared = {key: standard[key] for key in SHARED_KEYS if key in standard}
    shared["source"] = ", ".join(filter(None, (standard["source"], grade)))
    entries = [
        {key: value[place] if isinstance(value, list) else value for key, value in entry.items()}
        for entry in standard["limits"]
    ]
    limits = (limit_of_entry({**shared, **entry}) for entry in entries if entry["value"] != NOT_LIMITED)
    return Preset(standard["key"], grade, tuple(limits))

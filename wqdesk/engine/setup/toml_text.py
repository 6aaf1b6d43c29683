"""Reading, checking and writing the TOML of setup files and permit files."""

import datetime as dt
import json
import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, tr


def parse_toml(text: str) -> dict[str, Any]:
    """Returns the data in a TOML text, or raises a UserError that names the fault."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError("bad_setup", tr("It is not valid TOML: {error}", error=str(error))) from error


def toml_text(document: Mapping[str, Any], prefix: str = "") -> str:
    """Returns plain data as TOML, with a section for each table at the top and each entry of a list of tables."""
    lines = []
    sections = []
    for key, value in document.items():
        name = prefix + _toml_key(key)
        if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
            sections += [f"\n[[{name}]]\n" + toml_text(entry, f"{name}.") for entry in value]
        elif isinstance(value, dict) and not prefix:
            sections.append(f"\n[{name}]\n" + toml_text(value, f"{name}."))
        else:
            lines.append(f"{_toml_key(key)} = {_toml_value(value)}\n")
    return "".join((*lines, *sections))


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml_value(key)


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml_key(key)} = {_toml_value(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    # TOML writes text, numbers and truth as JSON does, except that it forbids a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def require_known(table: Mapping[str, Any], known: Collection[str]) -> None:
    """Raises UserError for a key that is not known, since ignoring a misspelled one would change the meaning."""
    if unknown := [key for key in table if key not in known]:
        raise UserError(
            "bad_setup",
            tr("“{key}” is not known. The keys here are: {keys}.", key=unknown[0], keys=listed(list(known))),
        )


def checked_flag(key: str, value: object) -> bool:
    """Returns a key's value, or raises UserError if it is not true or false."""
    if not isinstance(value, bool):
        raise UserError("bad_setup", tr("“{key}” must be true or false, with no quotes.", key=key))
    return value


def checked_text(key: str, value: object, choices: Collection[str] = ()) -> str:
    """Returns a key's value, or raises UserError if it is not text, or none of the `choices` where there are any."""
    if not isinstance(value, str):
        raise UserError("bad_setup", tr("“{key}” must be text, in quotes.", key=key))
    if choices and value not in choices:
        raise UserError("bad_setup", tr("“{key}” must be one of: {choices}.", key=key, choices=listed(list(choices))))
    return value

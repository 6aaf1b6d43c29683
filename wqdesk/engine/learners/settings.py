"""A setting, declared once for the wizard's forms, the command line and the tuner."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wqdesk.engine.core.notice import UserError

Value = bool | int | float | str
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    default: Value
    """Its type is the setting's type."""
    help: str
    low: float = 0
    high: float = math.inf
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each allowed word, and how the window shows it."""
    pattern: str = ""
    """What free text must match."""
    search: tuple[Value, ...] = ()
    """Values that are worth trying when tuning."""

    def parse(self, given: Value) -> Value:
        text = str(given).strip().lower()
        if isinstance(self.default, bool):
            if text in ("true", "yes", "on", "1", "false", "no", "off", "0"):
                return text in ("true", "yes", "on", "1")
            allowed = "yes or no"
        elif isinstance(self.default, str):
            if text in self.choices or (self.pattern and re.fullmatch(self.pattern, text)):
                return text
            allowed = "one of " + ", ".join(self.choices) if self.choices else f"valid. {self.help.rstrip('.')}"
        else:
            whole = isinstance(self.default, int)
            try:
                number = float(text)
                if self.low <= number <= self.high and math.isfinite(number) and not (whole and number % 1):
                    return int(number) if whole else number
            except ValueError:
                pass
            top = f"to {self.high:g}" if math.isfinite(self.high) else "up"
            allowed = f"a {'whole ' if whole else ''}number from {self.low:g} {top}"
        raise UserError("bad_setting", f"{self.label} ({self.name}) is “{given}”, which is not {allowed}.")

    def show(self, value: Value) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:g}" if isinstance(value, float) else self.choices.get(str(value), str(value))


def complete(declared: Iterable[Setting], given: Settings) -> dict[str, Value]:
    """Every declared setting, checked, with its default where none is given."""
    by_name = {setting.name: setting for setting in declared}
    if unknown := [name for name in given if name not in by_name]:
        known = f"The settings are {', '.join(by_name)}." if by_name else "This model has none."
        raise UserError("bad_setting", f"There is no setting “{unknown[0]}”. {known}")
    return {name: s.parse(given[name]) if name in given else s.default for name, s in by_name.items()}

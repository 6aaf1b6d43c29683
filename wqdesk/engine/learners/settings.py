"""A setting, declared once for the wizard's forms, the command line and the tuner."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, tr, trc

Value = bool | int | float | str
Settings = Mapping[str, Any]

YES = tr("yes")
NO = tr("no")
NO_LIMIT = trc("setting", "no limit")
AUTOMATIC = trc("setting", "automatic")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@frozen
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
    zero_means: str = ""
    """What is shown in place of 0, where that is no quantity: NO_LIMIT or AUTOMATIC."""

    def parse(self, given: Value) -> Value:
        """Returns a typed or stored value in the setting's own type. It accepts whatever `show` gives."""
        text = str(given).strip().casefold()
        value: Value | None
        if isinstance(self.default, bool):
            value = _TRUTH.get(text, {YES.casefold(): True, NO.casefold(): False}.get(text))
        elif isinstance(self.default, str):
            value = self._parse_word(text)
        else:
            value = self._parse_number(text)
        if value is None:
            raise UserError("bad_setting", self._why_not(str(given)))
        return value

    def show(self, value: Value) -> str:
        """Returns a value as the user reads it."""
        if isinstance(value, bool):
            return YES if value else NO
        if self.zero_means and value == 0:
            return self.zero_means
        return f"{value:g}" if isinstance(value, float) else self.choices.get(str(value), str(value))

    def _parse_word(self, text: str) -> str | None:
        if text in self.choices or (self.pattern and re.fullmatch(self.pattern, text)):
            return text
        return next((word for word, shown in self.choices.items() if shown.casefold() == text), None)

    def _parse_number(self, text: str) -> int | float | None:
        try:
            number = 0.0 if self.zero_means and text == self.zero_means.casefold() else float(text)
        except ValueError:
            return None
        if not (self.low <= number <= self.high and math.isfinite(number)):
            return None
        if isinstance(self.default, float):
            return number
        return None if number % 1 else int(number)

    def _why_not(self, given: str) -> str:
        facts = {"label": self.label, "name": self.name, "given": given}
        if isinstance(self.default, bool):
            return tr("{label} ({name}) is “{given}”, which is not yes or no.", **facts)
        if self.choices:
            words = listed(list(self.choices))
            return tr("{label} ({name}) is “{given}”, which is not one of {words}.", words=words, **facts)
        if isinstance(self.default, str):
            return tr("{label} ({name}) is “{given}”, which is not valid. {help}", help=self.help, **facts)
        facts["low"] = f"{self.low:g}"
        if math.isinf(self.high):
            if isinstance(self.default, int):
                return tr("{label} ({name}) is “{given}”, which is not a whole number from {low} up.", **facts)
            return tr("{label} ({name}) is “{given}”, which is not a number from {low} up.", **facts)
        facts["high"] = f"{self.high:g}"
        if isinstance(self.default, int):
            return tr("{label} ({name}) is “{given}”, which is not a whole number from {low} to {high}.", **facts)
        return tr("{label} ({name}) is “{given}”, which is not a number from {low} to {high}.", **facts)


def complete(declared: Iterable[Setting], given: Settings) -> dict[str, Value]:
    """Returns every declared setting, checked, with its default where none is given."""
    by_name = {setting.name: setting for setting in declared}
    if unknown := [name for name in given if name not in by_name]:
        if not by_name:
            raise UserError("bad_setting", tr("There is no setting “{name}”. This model has none.", name=unknown[0]))
        text = tr(
            "There is no setting “{name}”. The settings are {names}.", name=unknown[0], names=listed(list(by_name))
        )
        raise UserError("bad_setting", text)
    return {name: setting.parse(given[name]) if name in given else setting.default for name, setting in by_name.items()}

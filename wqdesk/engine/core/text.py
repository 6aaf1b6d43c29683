"""Messages as data: a whole-sentence gettext template and its arguments. Also lists, numbers and dates in words.

Templates are string literals in calls to `tr`, `trn` and `trc`, so that a catalogue can be extracted from the source.
"""

import datetime as dt
import math
import unicodedata
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from wqdesk.engine.core.languages import PLACEHOLDER, catalogue

if TYPE_CHECKING:
    import numpy as np

Argument = str | int | float | dt.date
LONGEST_HEADLINE = 170
NEAR_DAYS = 180
"""A day this close to today is named without its year."""


class Message(str):
    """Text in the user's language that keeps what it was made from, so that it can be stored and worded again."""

    template: str
    arguments: Mapping[str, Argument]
    plural: str
    """The template for a `count` other than one. Empty if the message has no count."""
    context: str

    def __new__(
        cls, template: str, arguments: Mapping[str, Argument], plural: str = "", context: str = ""
    ) -> "Message":
        if plural:
            wording = catalogue().ngettext(template, plural, int(str(arguments["count"])))
        elif context:
            wording = catalogue().pgettext(context, template)
        else:
            wording = catalogue().gettext(template)
        message = super().__new__(cls, _filled(wording, arguments))
        message.template = template
        message.arguments = arguments
        message.plural = plural
        message.context = context
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.template, self.arguments, self.plural, self.context)


def tr(template: str, /, **arguments: Argument) -> Message:
    """Returns the message for a template such as "Saved {path}". A float shows three digits, a date as Jan 11."""
    return Message(template, arguments)


def trn(singular: str, plural: str, count: int, /, **arguments: Argument) -> Message:
    """Returns the message whose form suits `count`, which the templates may show as {count}."""
    return Message(singular, {"count": int(count), **arguments}, plural=plural)


def trc(context: str, template: str, /, **arguments: Argument) -> Message:
    """Returns the message for a short template that has another meaning elsewhere."""
    return Message(template, arguments, context=context)


def tr_resource(text: str) -> Message:
    """Returns the message for a title or a remark in one of resources/*.toml."""
    return Message(text, {})


def in_english(text: str) -> str:
    """Returns a message as it reads in English, for a JSON key or the like, which no language may change."""
    if not isinstance(text, Message):
        return text
    worded = {name: format_day(each) if isinstance(each, dt.date) else each for name, each in text.arguments.items()}
    arguments = {name: in_english(each) if isinstance(each, str) else each for name, each in worded.items()}
    return _filled(text.plural if text.plural and arguments["count"] != 1 else text.template, arguments)


def sentences(*parts: str) -> str:
    """Returns whole sentences as one paragraph. Empty ones are passed over."""
    written = [part for part in parts if part]
    if not written:
        return ""
    return reduce(lambda first, second: trc("two sentences", "{first} {second}", first=first, second=second), written)


def first_sentence(text: str) -> tuple[str, str]:
    """Returns the first part of a paragraph that `sentences` made, and the rest."""
    if not (isinstance(text, Message) and text.context == "two sentences"):
        return text, ""
    start, end = (part for part in text.arguments.values() if isinstance(part, str))
    first, rest = first_sentence(start)
    return first, sentences(rest, end)


def headline_and_detail(text: str) -> tuple[str, str]:
    """Returns a paragraph's first sentence and the rest. One that is too long for a headline stays in the detail."""
    headline, detail = first_sentence(text)
    return (headline, detail) if len(headline) <= LONGEST_HEADLINE else ("", text)


def listed(names: Sequence[str], most: int = 60) -> str:
    """Returns "A, B and C", or past `most` names, "A, B and 7 more"."""
    if len(names) < 2:
        return names[0] if names else ""
    shown = names[: min(len(names), most + 1) - 1]
    start = reduce(lambda first, second: trc("list", "{first}, {second}", first=first, second=second), shown)
    if len(names) > most:
        return trn("{names} and {count} more", "{names} and {count} more", len(names) - most, names=start)
    return tr("{names} and {last}", names=start, last=names[-1])


def to_stored(text: str) -> Any:
    """Returns a message as JSON data. Plain text stays as it is."""
    if not isinstance(text, Message):
        return text
    stored: dict[str, Any] = {"template": text.template}
    if text.arguments:
        stored["arguments"] = {name: _stored_argument(value) for name, value in text.arguments.items()}
    if text.plural:
        stored["plural"] = text.plural
    if text.context:
        stored["context"] = text.context
    return stored


def from_stored(stored: Any) -> str:
    """Returns the text of what `to_stored` gave, in today's language."""
    if isinstance(stored, str):
        return stored
    arguments = {name: _loaded_argument(value) for name, value in stored.get("arguments", {}).items()}
    return Message(stored["template"], arguments, stored.get("plural", ""), stored.get("context", ""))


def _loaded_argument(stored: Any) -> Argument:
    if isinstance(stored, int | float):
        return stored
    return (
        dt.date.fromisoformat(stored["date"]) if isinstance(stored, dict) and "date" in stored else from_stored(stored)
    )


def _stored_argument(value: Argument) -> Any:
    if isinstance(value, dt.date):
        return {"date": value.isoformat()[:10]}
    if isinstance(value, str):
        return to_stored(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else format_number(value)
    return int(value)


def _filled(template: str, arguments: Mapping[str, Argument]) -> str:
    # Not str.format, which would let a template from a file reach into its arguments.
    return PLACEHOLDER.sub(lambda found: _argument_text(found[1], arguments[found[1]]), template)


def _argument_text(name: str, value: Argument) -> str:
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, dt.date):
        return format_day(value)
    # Only a count has its thousands marked, since other whole numbers are rows, years and entries.
    return f"{value:,}" if name.endswith("count") and not isinstance(value, str) else str(value)


def text_width(text: str) -> int:
    """Returns a text's width in Latin letters, where a Chinese or Korean character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def decimals_for(value: float, digits: int) -> int:
    """Returns the decimal places that show `digits` significant digits."""
    if not value or not math.isfinite(value):
        return 0
    rounded = float(f"{value:.{digits}g}")
    return max(0, digits - 1 - math.floor(math.log10(abs(rounded))))


def format_number(value: float, digits: int = 3) -> str:
    """Returns a number to `digits` significant digits. From six up it counts as typed, and gains no trailing zeros."""
    if math.isnan(value):
        return "–"
    if value and not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    text = f"{value:.{decimals_for(value, digits)}f}"
    return text.rstrip("0").rstrip(".") if digits > 5 and "." in text else text


def format_amount(value: float, unit: str | None, digits: int = 3) -> str:
    """Returns a number with its unit, such as "12.5 mg/L"."""
    number = format_number(value, digits)
    return f"{number}%" if unit == "%" else f"{number} {unit or ''}".rstrip()


def with_unit(name: str, unit: str | None) -> str:
    """Returns a column's title, such as "COD (mg/L)"."""
    return f"{name} ({unit})" if unit else name


def format_confidence(confidence: float) -> str:
    """Returns a confidence as a percentage. It is never rounded, or 99.9% would read as a certainty."""
    return f"{confidence * 100:g}%"


def format_share(share: float) -> str:
    """Returns a share as a whole percentage."""
    return "–" if math.isnan(share) else f"{share:.0%}"


def format_date(date: "np.datetime64") -> str:
    """Returns an ISO date, with its time if it has one, for a table's cell or a file's name."""
    text = str(date.astype("datetime64[m]"))
    return "" if text == "NaT" else text.replace("T", " ").removesuffix(" 00:00")


def format_day(day: "dt.date | np.datetime64", *, year: bool | None = None) -> str:
    """Returns a day such as "Jan 11", or "Jan 11, 2025" if it is far from today or `year` is set. NaT gives ""."""
    date = day if isinstance(day, dt.date) else day.astype("datetime64[D]").item()
    if not isinstance(date, dt.date):
        return ""
    month = SHORT_MONTHS[date.month - 1]
    if _is_far(date) if year is None else year:
        return trc("date", "{month} {day}, {year}", month=month, day=date.day, year=date.year)
    return trc("date", "{month} {day}", month=month, day=date.day)


def format_days(first: dt.date, last: dt.date, *, year: bool | None = None) -> str:
    """Returns a span such as "Jan 3 to Jan 9", with the year as in `format_day`."""
    if first == last:
        return format_day(first, year=year)
    if year is None:
        year = _is_far(first) or _is_far(last)
    if year and first.year == last.year:
        ends = format_day(first, year=False), format_day(last, year=False)
        return trc("dates", "{first} to {last}, {year}", first=ends[0], last=ends[1], year=last.year)
    return trc("dates", "{first} to {last}", first=format_day(first, year=year), last=format_day(last, year=year))


def format_month(day: dt.date) -> str:
    """Returns the month that a day lies in, such as "January 2027"."""
    return trc("date", "{month} {year}", month=MONTHS[day.month - 1], year=day.year)


def format_weekday(day: dt.date, *, year: bool | None = None) -> str:
    """Returns a day such as "Monday, Jan 11"."""
    return trc("date", "{weekday}, {date}", weekday=WEEKDAYS[day.weekday()], date=format_day(day, year=year))


def _is_far(day: dt.date) -> bool:
    return abs(day.toordinal() - dt.date.today().toordinal()) > NEAR_DAYS


SHORT_MONTHS = (
    trc("short month", "Jan"),
    trc("short month", "Feb"),
    trc("short month", "Mar"),
    trc("short month", "Apr"),
    trc("short month", "May"),
    trc("short month", "Jun"),
    trc("short month", "Jul"),
    trc("short month", "Aug"),
    trc("short month", "Sep"),
    trc("short month", "Oct"),
    trc("short month", "Nov"),
    trc("short month", "Dec"),
)
MONTHS = (
    trc("month", "January"),
    trc("month", "February"),
    trc("month", "March"),
    trc("month", "April"),
    trc("month", "May"),
    trc("month", "June"),
    trc("month", "July"),
    trc("month", "August"),
    trc("month", "September"),
    trc("month", "October"),
    trc("month", "November"),
    trc("month", "December"),
)
WEEKDAYS = (
    trc("weekday", "Monday"),
    trc("weekday", "Tuesday"),
    trc("weekday", "Wednesday"),
    trc("weekday", "Thursday"),
    trc("weekday", "Friday"),
    trc("weekday", "Saturday"),
    trc("weekday", "Sunday"),
)

"""A date as people write it, with every way in which it can be read."""

import datetime as dt
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Dates, Floats, Ints
from wqdesk.engine.samples.vocabulary import label, months, plain, seasons
from wqdesk.engine.workbook.options import DATE_ORDERS

FIRST_YEAR = 1930
LAST_YEAR = 2199
# The parts of a Day, as columns of an array.
YEAR, MONTH, DAY, SECONDS = range(4)


class Day(NamedTuple):
    """A part that is not written is 0."""

    year: int
    month: int
    day: int
    seconds: int = 0


Readings = dict[str, Day]
"""The day under each order of DATE_ORDERS that gives a real one."""

_CLOCK = re.compile(
    r"(?:(?<=\d)t|\b|(?<=[日일]))(?P<before>上午|下午|오전|오후|午前|午後)? ?(?P<hour>\d{1,2}) ?"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|[h时時시点點] ?(?P<minutes>\d\d?)?[分분]?|(?=[ap]m))"
    r" ?(?P<after>[ap])?(?(after)\.? ?m\.?) ?(?:z|utc|gmt|[a-z]{1,2}[sde]t|uhr|h|hrs|[-+]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"\([^\d()]{1,9}\)|(星期|周|週)[一二三四五六日天]|.(요일|曜日)")
_EAST_ASIAN = re.compile(r"(?:(\d{1,4})[年년])?(?:(\d\d?)[月월]份?)?(?:(\d\d?)[日일号號]?)?")
_ERA = re.compile(r"(令和|平成|昭和|民國|民国|[rh](?=\d\d?[./]\d\d?[./])) ?(\d{1,3}|元)")
_ERA_STARTS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_NUMERIC = re.compile(r"(\d{1,4}) ?([-/. ]) ?(\d{1,4})(?: ?[-/. ] ?(\d{1,4}))?\.?")
_FILLER = {"de", "del", "of", "st", "nd", "rd", "th", "er", "le", "den", "a", "as", "at", "um"}
_STAMP = re.compile(r"([0-9][-/.0-9]{5,9})[ T]([01]?[0-9]|2[0-3])[:.]([0-5][0-9])(?:[:.]([0-5][0-9]))?")
_WEEK = re.compile(r"(\d{4})[- ]?w(\d\d?)")
_QUARTER = re.compile(r"(\d{4})[- ]?q([1-4])")
_AFTERNOON = ("p", "下午", "오후", "午後")


def is_clock(text: str) -> bool:
    """Returns whether the text is a time of day."""
    return _CLOCK.match(text.casefold()) is not None


def split_stamp(text: str) -> tuple[str, int] | None:
    """Returns the day and seconds of a logger's time stamp. Stamps all differ, but their days are soon known."""
    stamp = _STAMP.fullmatch(text)
    if not stamp or not parse_date(stamp[1]):
        return None
    return stamp[1], int(stamp[2]) * 3600 + int(stamp[3]) * 60 + int(stamp[4] or 0)


@lru_cache(maxsize=4096)
def parse_date(text: str) -> Readings:
    """Returns the ways to read a date, and none if the text is no date."""
    if len(text) > 60 or not any(map(str.isdigit, text)):
        return {}
    text = " ".join(_WEEKDAY.sub(" ", plain(text).casefold()).replace("–", "-").split()).removeprefix("'")
    text = _in_common_era(text)
    seconds = 0
    if clock := _CLOCK.search(text):
        hour = int(clock["hour"])
        if half := clock["before"] or clock["after"]:
            hour = hour % 12 + 12 * (half in _AFTERNOON)
        seconds = min(
            hour * 3600 + int(clock["minute"] or clock["minutes"] or 0) * 60 + int(clock["second"] or 0), 86399
        )
        text = text[: clock.start()].strip(" ,-")
    return {order: day._replace(seconds=seconds) for order, day in _readings(text).items() if is_real(day)}


def _readings(text: str) -> Readings:
    if week := _WEEK.fullmatch(text):
        monday = monday_of(int(week[1]), int(week[2]))
        return certain(monday) if monday else {}
    if quarter := _QUARTER.fullmatch(text):
        return certain(Day(int(quarter[1]), 3 * int(quarter[2]) - 2, 0))
    if numeric := _NUMERIC.fullmatch(text):
        return _from_digits(numeric[1], numeric[3], numeric[4]) if numeric[4] or numeric[2] != " " else {}
    if re.search("[月월日일号號]", text) and (marked := _EAST_ASIAN.fullmatch(text.replace(" ", ""))):
        year, month, day = marked.groups()
        return certain(Day(_full_year(year) if year else 0, int(month or 0), int(day or 0))) if year or day else {}
    words = [word for word in label(text).tokens if word not in _FILLER]
    names = [word for word in words if not word.isdecimal()]
    if len(words) - len(names) == 1 and (season := seasons().get("".join(names).removeprefix("年"))):
        year = next(word for word in words if word.isdecimal())
        return certain(Day(int(year), season, 0)) if len(year) == 4 else {}
    named = [word for word in names if word in months()]
    if any(word not in named and not label(word).has("weekday") for word in names):
        return {}
    if not named:
        rest = _NUMERIC.search(text) if names else None
        return _from_digits(rest[1], rest[3], rest[4]) if rest and rest[4] else {}
    number = months()[named[-1]]
    match [word for word in words if word.isdecimal()]:
        case [year] if len(year) == 4:
            return certain(Day(int(year), number, 0))
        case [day]:
            return certain(Day(0, number, int(day)))
        case [year, day] if len(year) == 4:
            return certain(Day(int(year), number, int(day)))
        case [day, year] if len(year) in (2, 4):
            return certain(Day(_full_year(year), number, int(day)))
    return {}


def _from_digits(first: str, second: str, third: str | None) -> Readings:
    a = int(first)
    b = int(second)
    if third is None:
        if 4 in (len(first), len(second)):
            return certain(Day(max(a, b), min(a, b), 0)) if a and b else {}
        return {"dmy": Day(0, b, a), "mdy": Day(0, a, b)} if a and b else {}
    if not a or not b or len(third) == 3:
        return {}
    if len(first) > 2:
        return certain(Day(_full_year(first), b, int(third))) if int(third) else {}
    year = _full_year(third)
    readings = {"dmy": Day(year, b, a), "mdy": Day(year, a, b)} if len(third) > 1 else {}
    if len(first) == 2 and len(third) <= 2 and int(third):
        readings["ymd"] = Day(_full_year(first), b, int(third))
    return readings


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 3:
        return year + _ERA_STARTS["民國"] if year < 150 else year  # Taiwan counts from 1912.
    return year + (2000 if year < 70 else 1900) if len(digits) < 3 else year


def certain(day: Day) -> Readings:
    """Returns the readings of a date that is the same in every order of day, month and year."""
    return dict.fromkeys(DATE_ORDERS, day)


def is_real(day: Day) -> bool:
    """Returns whether the parts that are given can be those of a date, in the years that are accepted."""
    if day.year and not FIRST_YEAR <= day.year <= LAST_YEAR:
        return False
    try:
        dt.date(day.year or 2000, day.month or 1, day.day or 1)
    except (ValueError, OverflowError):
        return False
    return bool(day.month or day.day)


def from_stored(value: dt.date) -> Day:
    """Returns the parts of a date that the workbook stores as a date, and not as text."""
    seconds = value.hour * 3600 + value.minute * 60 + value.second if isinstance(value, dt.datetime) else 0
    return Day(value.year, value.month, value.day, seconds)


def from_number(number: float) -> Day | None:
    """Returns the day for 20260105, 202601050830, or Excel's count of days in a cell that has lost its date format."""
    if 25_000 < number < 75_000:
        return from_stored(dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(number * 86400)))
    if 1e11 < number < 1e14 and number.is_integer() and len(digits := str(int(number))) != 13:
        hour = int(digits[8:10])
        minute = int(digits[10:12])
        day = from_number(float(digits[:8]))
        seconds = hour * 3600 + minute * 60 + int(digits[12:] or 0)
        return day._replace(seconds=seconds) if day and minute < 60 and seconds < 86400 else None
    if 1e7 < number < 1e8 and number.is_integer():
        day = Day(int(number) // 10000, int(number) // 100 % 100, int(number) % 100)
        return day if is_real(day) and day.month and day.day else None
    return None


def numbered_month(number: float) -> Day | None:
    """Returns the month for 202601 or 2026.01. As a number, October's 2026.10 has become 2026.1."""
    digits = number if number > 1e4 else number * 100
    if not 197001 <= digits <= 207012 or abs(digits - round(digits)) > 1e-6:
        return None
    year, month = divmod(round(digits), 100)
    return Day(year, month, 0) if 1 <= month <= 12 else None


def holds_numbered_months(numbers: Floats) -> bool:
    """Returns whether all are months. One alone says little: 201203 may be 3 December 2020."""
    numbers = numbers[~np.isnan(numbers)]
    return bool(len(numbers) and numbered_month(numbers[0]) and all(map(numbered_month, np.unique(numbers).tolist())))


def monday_of(year: int, week: int) -> Day | None:
    """Returns the first day of a week as ISO 8601 numbers them. A 53rd week that the year lacks follows its 52nd."""
    if not (FIRST_YEAR <= year <= LAST_YEAR and 1 <= week <= 53):
        return None
    return from_stored(dt.date.fromisocalendar(year, 1, 1) + dt.timedelta(weeks=week - 1))


def to_dates(days: Ints) -> Dates:
    """Returns the date of each row of Day's parts, or NaT. A month with no day stands for its first."""
    months = ((days[:, YEAR] - 1970) * 12 + days[:, MONTH] - 1).astype("datetime64[M]")
    seconds = (np.maximum(days[:, DAY], 1) - 1) * 86400 + days[:, SECONDS]
    dates = months.astype("datetime64[s]") + seconds.astype("timedelta64[s]")
    is_real_day = days[:, :DAY].all(1) & (dates.astype("datetime64[M]") == months)
    return np.where(is_real_day, dates, np.datetime64("NaT", "s"))


def month_of(text: str) -> int:
    """Returns the month that a cell of a Month column names, or 0."""
    number = re.fullmatch(r"(\d\d?) ?(?:[月월]份?)?", plain(text))
    month = int(number[1]) if number else months().get("".join(label(text).tokens), 0)
    return month if month <= 12 else 0


def season_of(text: str) -> int:
    """Returns the month that stands for the season that a cell names, or 0."""
    return seasons().get("".join(label(text).tokens), 0)


def names_a_day(text: str) -> bool:
    """Returns whether the text can be read as a date with a month and a day."""
    return any(day.month and day.day for day in parse_date(text).values())


def period_of(lines: list[list[str]]) -> tuple[int, int]:
    """Returns the year and month that titles such as "March 2026" agree on; 0 for one that they do not give."""
    years: set[int] = set()
    named: set[int] = set()
    for cells in lines:
        for before, cell in zip(["", *cells], cells, strict=False):
            lead = label(before if before.endswith((":", "：")) or len(before) < 12 else "")
            if lead.has("signature", "limit", "code") or label(cell).has("signature", "limit"):
                continue
            text = _in_common_era(plain(cell).casefold())
            if lead.only("month", beside=("year", "later")):
                named.add(month_of(text))
                text = re.sub(r"^(\d{4}-\d\d)-01$", r"\1", text)
            elif names_a_day(text):
                continue
            # A whole date in a title is the day it was printed, and 18918-2002 is a standard's number.
            text = re.sub(r"\d+[-/.年년] ?\d+[-/.月월] ?\d+|(?!20\d\d)\d{3,}[-/:]\d{3,}", " ", text)
            years.update(map(int, re.findall(r"(?<!\d)(?:19[89]|20\d)\d(?!\d)", text)))
            words = label(text).tokens
            # "Set", "out" and "mar" are months only beside a year, or alone.
            if years or len(words) < 3:
                named.update(months()[word] for word in words if word in months() and (word != "out" or years))
            for found in re.findall(r"(\d\d?) ?[月월]|20\d\d[-/._](\d\d?)\b|\b(\d\d?)[-/._]20\d\d", text):
                named.add(month_of("".join(found)))
    named.discard(0)
    return years.pop() if len(years) == 1 else 0, named.pop() if len(named) == 1 else 0


def _in_common_era(text: str) -> str:
    return _ERA.sub(lambda era: str(_ERA_STARTS[era[1]] + int(era[2].replace("元", "1"))), text)

"""Dates and their orders in words, for the questions about them."""

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import MONTHS, tr, trc
from wqdesk.engine.workbook.parsing.dates import DAY, MONTH, YEAR

READ_AS = {
    "dmy": tr("It is read day first."),
    "mdy": tr("It is read month first."),
    "ymd": tr("It is read year first."),
}


def spoken(day: Ints) -> str:
    """Returns a day with its month by name, which cannot be read two ways."""
    month = MONTHS[day[MONTH] - 1]
    if day[YEAR]:
        return trc("date", "{month} {day}, {year}", day=int(day[DAY]), month=month, year=int(day[YEAR]))
    return trc("date", "{month} {day}", day=int(day[DAY]), month=month)


def order_answer(order: str, day: str) -> str:
    """Returns the answer that chooses an order, shown by the day that it gives."""
    if order == "dmy":
        return tr("{date} (day first)", date=day)
    return tr("{date} (month first)", date=day) if order == "mdy" else tr("{date} (year first)", date=day)

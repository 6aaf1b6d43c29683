"""How often a permit requires a sample, such as 3/week."""

import re
from enum import StrEnum

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr


class Per(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


@frozen
class Frequency:
    """The least number of samples in each calendar day, week, month, quarter or year."""

    count: int
    per: Per

    def __str__(self) -> str:
        return f"{self.count}/{self.per}"


_COUNT_PER = re.compile(r"([1-9]\d{0,2}) ?(?:x|times)? ?(?:/|per|a) ?(day|week|month|quarter|year)", re.ASCII)
_ONCE = {
    "daily": Per.DAY,
    "weekly": Per.WEEK,
    "monthly": Per.MONTH,
    "quarterly": Per.QUARTER,
    "yearly": Per.YEAR,
    "annually": Per.YEAR,
    # A lab sheet holds one figure a day from a meter that runs all the time.
    "continuous": Per.DAY,
}


def parse_frequency(text: str) -> Frequency:
    """Returns the frequency written as "3/week", "3 per week" or "weekly". Raises UserError for anything else."""
    words = " ".join(text.casefold().split())
    if words in _ONCE:
        return Frequency(1, _ONCE[words])
    if found := _COUNT_PER.fullmatch(words):
        return Frequency(int(found[1]), Per(found[2]))
    raise UserError(
        "bad_limit",
        tr(
            "“{text}” is not a sampling frequency. Write it like {examples}.",
            text=text,
            examples="1/day, 3/week, 2/month, 1/quarter, 1/year",
        ),
    )

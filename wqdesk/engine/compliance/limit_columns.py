"""The column that a limit is on, or why it checks nothing."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.headings import unit_of
from wqdesk.engine.samples.matching import Match, match_limit_columns
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.samples.unit_matching import NO_CHANGE


class Obstacle(Enum):
    """What a limit lacks."""

    COLUMN = auto()
    SITE = auto()
    FLOW = auto()
    INFLUENT = auto()
    DATES = auto()


@frozen
class Unplaced:
    """A limit that checks nothing."""

    limit: Limit
    obstacle: Obstacle
    problem: Notice | None = None
    """The matcher's word on a column that came close."""
    question: Question | None = None


def columns_of(limit: Limit, columns: Sequence[Column | Heading]) -> tuple[Match, ...]:
    """Returns every column of a limit's test at its point, such as a pH's minimum and maximum, the best fit first.

    Each has the change to the limit's unit, or to mg/L for a load. A limit that names no test is on the first column.
    """
    unit = limit.unit if limit.quantity is Quantity.CONCENTRATION else "mg/L"
    if limit.quantity is Quantity.REMOVAL:
        unit = ""
    found = match_limit_columns(limit.target or columns[0].name, unit, columns if limit.target else columns[:1])
    if limit.accepts_cbod and not (found[0].heading or found[0].question):
        inhibited = match_limit_columns(f"{stream_of(limit.target) or ''} CBOD5".strip(), unit, columns)
        return inhibited if inhibited[0].heading or inhibited[0].question else found
    return found


def limits_for(
    column: Column | Heading, limits: Sequence[Limit], others: Sequence[Column | Heading] = ()
) -> list[Limit]:
    """Returns the limits on a column's concentration, in its unit. One that fits one of `others` better goes there."""
    columns = [column, *(each for each in others if each.name != column.name)]
    own = [limit for limit in limits if limit.quantity is Quantity.CONCENTRATION]
    found = [(limit, match) for limit in own for match in columns_of(limit, columns)]
    return [
        _in_column_unit(limit, match) for limit, match in found if match.heading and match.heading.name == column.name
    ]


def _in_column_unit(limit: Limit, match: Match) -> Limit:
    if match.change == NO_CHANGE or not match.heading:
        return limit
    cap = None if limit.cap is None else match.in_column_unit(limit.cap)
    return replace(limit, value=match.in_column_unit(limit.value), cap=cap, unit=unit_of(match.heading) or "")

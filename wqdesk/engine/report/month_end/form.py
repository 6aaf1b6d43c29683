"""A month's report as plain texts. The journal stores this, so a signed month prints as it was in any later release."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from enum import StrEnum
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.tone import Tone

QUANTITY_BOXES = 2
CONCENTRATION_BOXES = 3


@frozen
class Figure:
    """One box of the form: what was measured, over its limit."""

    measured: str = ""
    limit: str = ""
    statistic: str = ""
    is_exceeded: bool = False
    proposed: str = ""
    """What was measured if the open queries' proposals are right, where that differs."""


@frozen
class FormLine:
    key: str
    """Names the line's parameter and site in the journal."""
    parameter: str
    site: str
    code: str
    figures: tuple[Figure, ...]
    """Two quantities and then three concentrations, as on a US discharge monitoring report."""
    quantity_unit: str
    unit: str
    exceedances: int | None
    """None for a parameter with no limit, or with nothing to hold against it."""
    taken: int | None
    """None for a figure that is calculated from other lines."""
    required: int | None
    missed: int
    frequency: str
    sample_type: str
    no_data: str = ""
    """The code of the reason why it has no results."""
    is_qualified: bool = False

    @property
    def has_results(self) -> bool:
        return any(figure.measured for figure in self.figures)


class CheckKind(StrEnum):
    """In the order in which they are listed. The journal stores these."""

    UNFINISHED = "unfinished"
    QUESTION = "question"
    QUERY = "query"
    PENDING = "pending"
    UNCOUNTED = "uncounted"
    RISK = "risk"
    UNCHECKED = "unchecked"
    NO_DATA = "no_data"
    MISSED = "missed"
    QC = "qc"
    CHANGED = "changed"

    @property
    def makes_draft(self) -> bool:
        """Returns whether such a matter could still change a figure."""
        return self in _OPEN_KINDS


_OPEN_KINDS = (CheckKind.UNFINISHED, CheckKind.QUESTION, CheckKind.QUERY, CheckKind.PENDING, CheckKind.UNCOUNTED)


@frozen
class Check:
    """Something that whoever signs should know."""

    kind: CheckKind
    text: str
    line: str = ""
    """The key of the line that lacks a no-data reason."""


@frozen
class TextColumn:
    name: str
    texts: tuple[str, ...]
    tones: tuple[int, ...] = ()
    """Empty for a column of labels, and otherwise a Tone for each result."""


@frozen
class MonthForm:
    month: str
    """Such as 2026-05."""
    plant: str
    laboratory: str
    permit_number: str
    outfall: str
    is_simulated: bool
    source: str
    headline: str
    tone: Tone
    lines: tuple[FormLine, ...]
    exceedances: tuple[str, ...]
    checks: tuple[Check, ...]
    audit: tuple[TextColumn, ...]
    method: str
    days: tuple[TextColumn, ...]

    @property
    def is_draft(self) -> bool:
        return any(check.kind.makes_draft for check in self.checks)


def form_to_json(form: MonthForm) -> dict[str, Any]:
    """Returns a form as JSON data, with its texts in the language in which they were shown."""
    plain: dict[str, Any] = json.loads(json.dumps(asdict(form)))
    return plain


def form_from_json(stored: Mapping[str, Any]) -> MonthForm:
    """Returns the form that `form_to_json` wrote."""

    def columns(name: str) -> tuple[TextColumn, ...]:
        return tuple(TextColumn(each["name"], tuple(each["texts"]), tuple(each["tones"])) for each in stored[name])

    lines = [{**line, "figures": tuple(Figure(**each) for each in line["figures"])} for line in stored["lines"]]
    parts = {
        "tone": Tone(stored["tone"]),
        "lines": tuple(FormLine(**line) for line in lines),
        "exceedances": tuple(stored["exceedances"]),
        "checks": tuple(Check(CheckKind(each["kind"]), each["text"], each["line"]) for each in stored["checks"]),
        "audit": columns("audit"),
        "days": columns("days"),
    }
    return MonthForm(**{**stored, **parts})

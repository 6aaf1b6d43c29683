"""Where things are on the bench form, and what is typed there. Rows and columns count from 0.

Forms are kept for years, so nothing here may move. Release 1.1 had the same visible columns.
"""

from enum import IntEnum, StrEnum, auto

from wqdesk.engine.core.frozen import frozen

FACTS_ROW = 2
"""The sample date, the rules and the analyst. Their labels are in the row above."""
HEADER_ROW = 4


class FormColumn(IntEnum):
    NAME = 0
    EXPECTED = auto()
    PREDILUTION = auto()
    VOLUME = auto()
    SEED = auto()
    BOTTLE_NUMBER = auto()
    START = auto()
    END = auto()
    USED = auto()
    CORRECTION = auto()
    BOD = auto()
    CHECK = auto()
    RESULT = auto()
    REMARK = auto()
    NOTE = auto()
    # The rest are hidden.
    STATE = auto()
    FACTOR = auto()
    AT_LEAST = auto()
    AT_MOST = auto()
    """What a bottle that does not count still shows the result to be over, or under."""
    FAILED = auto()
    """1 on the first row of a control that is outside its limits, or of a sample whose bottles disagree."""
    KIND = auto()
    """The group's Kind, on its first row. Among the facts, 1 if samples are seeded."""
    BLANK_USED = auto()
    """The depletion of a blank that counts."""


DATE_COLUMN = FormColumn.NAME
ANALYST_COLUMN = FormColumn.CHECK
BOTTLE_ML_COLUMN = FormColumn.VOLUME
RULE_COLUMNS = {
    "least_used": FormColumn.START,
    "least_left": FormColumn.END,
    "most_in_blank": FormColumn.USED,
    "gga_low": FormColumn.CORRECTION,
    "gga_high": FormColumn.BOD,
    "toxic_percent": FormColumn.RESULT,
    "duplicate_percent": FormColumn.REMARK,
    "averages_blanks": FormColumn.NOTE,
}
TYPED_COLUMNS = (FormColumn.PREDILUTION, FormColumn.VOLUME, FormColumn.SEED, FormColumn.START, FormColumn.END)
Readings = tuple[float | None, ...]
"""One bottle's TYPED_COLUMNS. None is a blank."""


class Kind(StrEnum):
    BLANK = "blank"
    SEED_CONTROL = "seed_control"
    GGA = "gga"
    SAMPLE = "sample"
    DUPLICATE = "duplicate"
    """A second set of bottles of the sample with the same name."""


CONTROLS = (Kind.BLANK, Kind.SEED_CONTROL, Kind.GGA)
"""A form's first three groups."""


@frozen
class TypedGroup:
    """The bottles of one sample or one control, as typed."""

    kind: Kind
    name: str
    bottles: tuple[Readings, ...]

"""What the program tells its user, in the same words in the window, the terminal and the report."""

from enum import StrEnum

from wqdesk.engine.core.frozen import frozen


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


@frozen
class Notice:
    code: str
    text: str
    """What happened, then what to do: a Message of core/text.py, or English from a format 1 file."""
    severity: Severity = Severity.INFO
    cell: str | None = None
    """An address such as F7."""
    column: str | None = None
    source: str | None = None
    """The label of the file and sheet that `cell` lies in."""
    options: str = ""
    """Command-line options that settle it, such as "--sheet". The window offers its own way instead."""


class UserError(Exception):
    """The input is at fault, and the notice says how to mend it."""

    def __init__(
        self,
        code: str,
        text: str,
        *,
        cell: str | None = None,
        column: str | None = None,
        source: str | None = None,
        options: str = "",
    ) -> None:
        super().__init__(text)
        self.notice = Notice(code, text, Severity.ERROR, cell=cell, column=column, source=source, options=options)

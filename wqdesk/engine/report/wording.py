"""Notices, stored times and p-values, as the window and the reports word them."""

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import sentences, tr

SMALLEST_P_SHOWN = 0.001
READING_OPTIONS = (
    "--sheet",
    "--header-row",
    "--samples-in",
    "--encoding",
    "--date-order",
    "--decimal",
    "--year",
    "--swapped-dates",
    "--role",
    "--unit",
    "--match",
    "--no-match",
    "--is-test",
)
"""The command line's options whose work the window's preview does."""


def window_text(notice: Notice) -> str:
    """Returns a notice's text, with the window's own remedy in place of the command line's."""
    if any(option in notice.options for option in READING_OPTIONS):
        return sentences(notice.text, tr("To change this, choose File > Check how it was read."))
    return notice.text


def moment_text(stamp: str) -> str:
    """Returns a stored time by the lab's own clock, to the minute."""
    return stamp[:16].replace("T", " ")

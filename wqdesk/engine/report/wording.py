"""A notice may name options of the command line. The window and the reports name their own remedy instead."""

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import sentences, tr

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


def is_settled_in_preview(notice: Notice) -> bool:
    """Returns whether the window's preview offers what the notice's command-line options do."""
    return any(option in notice.options for option in READING_OPTIONS)


def window_text(notice: Notice) -> str:
    """Returns a notice's text, with the window's own remedy in place of the command line's."""
    if is_settled_in_preview(notice):
        return sentences(notice.text, tr("To change this, choose File > Check how it was read."))
    return notice.text

"""Passing the engine's notices on as Python warnings."""

import warnings
from collections.abc import Iterable

from wqdesk.engine.core.notice import Notice, Severity


class WqdeskWarning(UserWarning):
    """What the window would show as a warning: the work was done, but something about it is in doubt."""


def warn_of(notices: Iterable[Notice], calls_deep: int = 1) -> None:
    """Warns of each notice that is more than a note, at the line of the user's code that is so many calls up."""
    for notice in notices:
        if notice.severity is not Severity.INFO:
            warnings.warn(notice.text, WqdeskWarning, stacklevel=2 + calls_deep)

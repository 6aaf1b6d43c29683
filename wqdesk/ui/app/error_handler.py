"""What happens on an error that nobody foresaw: a plain message, and the details in a local log."""

import logging
from contextlib import suppress
from pathlib import Path

from wqdesk import __version__
from wqdesk.engine.core.folders import data_folder
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import sentences, tr

LARGEST_LOG = 1_000_000
log = logging.getLogger("wqdesk")


def log_file() -> Path:
    return data_folder() / "wqdesk.log"


def start_log() -> None:
    """Sends the log to its file, setting a large one aside first. Does nothing if it cannot be written."""
    with suppress(OSError):
        file = log_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and file.stat().st_size > LARGEST_LOG:
            file.replace(file.with_suffix(".old.log"))
        handler = logging.FileHandler(file, encoding="utf-8")
        handler.setFormatter(logging.Formatter(f"%(asctime)s wqdesk {__version__} %(message)s"))
        log.addHandler(handler)


def notice_for(error: BaseException) -> Notice:
    """Returns what to tell the user. An unforeseen error is also logged."""
    if isinstance(error, UserError):
        return error.notice
    log.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        cause = tr("That step could not be finished, because the computer ran out of memory.")
    else:
        cause = tr("That step could not be finished, because of an error in wqdesk.")
    advice = tr("Your work is still open. The details are in {path}.", path=str(log_file()))
    return Notice("unexpected", sentences(cause, advice), Severity.ERROR)

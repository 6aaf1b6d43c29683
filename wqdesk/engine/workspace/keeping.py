"""The logbooks that a workspace's work goes to: the lab's, and a temporary one for the simulated example."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.plant import SavedState

if TYPE_CHECKING:
    from wqdesk.engine.workbook.options import ReadOptions


class OpenLogbook:
    """A logbook, and what it is known to hold. The work that touches it must be done one piece at a time."""

    def __init__(self, logbook: Logbook, saved: SavedState, notices: list[Notice]) -> None:
        self.logbook = logbook
        self.saved = saved
        self.notices = notices
        """On models that would not load."""

    @classmethod
    def load(cls, path: Path, progress: Progress = SILENT, *, create: bool = False) -> "OpenLogbook":
        """Reads what a logbook has in use. Raises UserError if it cannot be used."""
        from wqdesk.engine.logbook.saved_state import load_saved_state

        logbook = Logbook(path)
        if create:
            logbook.create()
        saved, notices = load_saved_state(logbook, progress)
        return cls(logbook, saved, notices)

    def save(self, state: SavedState, progress: Progress = SILENT) -> bool:
        """Writes what differs from the last state that it was given, and returns whether anything did."""
        from wqdesk.engine.logbook.saved_state import save_state

        if state == self.saved:
            return False
        save_state(self.logbook, self.saved, state, progress)
        self.saved = state
        return True

    def recall_layout(self, signature: str) -> "ReadOptions | None":
        """Returns how files with this layout are read, if the user has said."""
        from wqdesk.engine.logbook import repository

        try:
            with self.logbook.reading() as db:
                return repository.recall_layout(db, signature)
        except UserError:
            return None  # The workbook still opens, and the next write tells what is wrong.


class PracticeLogbook:
    """The logbook that stands in for the lab's while the simulated example is open."""

    def __init__(self) -> None:
        self.logbook: Logbook | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def start(self) -> Logbook:
        """Returns the logbook, which is made in a temporary folder if there is none. A worker may call it."""
        if self.logbook is None:
            self._folder = tempfile.TemporaryDirectory(prefix="wqdesk-", ignore_cleanup_errors=True)
            logbook = Logbook(Path(self._folder.name, "practice.sqlite"))
            logbook.create(simulated=True)
            self.logbook = logbook
        return self.logbook

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()

"""Notices when the open workbook is saved again.

It polls, on a thread of its own: the system's notices miss network drives, and lose a file that Excel has replaced.
"""

import threading
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

POLL_SECONDS = 0.2
"""A save is noticed once two looks agree, which is within twice this time."""
Stamps = tuple[tuple[int, int] | None, ...]


def stamps_of(paths: Sequence[Path]) -> Stamps:
    """Returns each file's modification time and size, or None for one that cannot be reached."""

    def stamp(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    return tuple(map(stamp, paths))


class FileWatcher(QObject):
    saved = Signal()
    """The files have changed and come to rest. It is sent again until `watch` is given their new stamps."""
    _looked = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.failures = 0
        self._paths: Sequence[Path] = ()
        self._read: Stamps = ()
        self._last: Stamps = ()
        self._pause = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._poll, name="wqdesk watcher", daemon=True)
        self._looked.connect(self._compare)

    def watch(self, paths: Sequence[Path], stamps: Stamps) -> None:
        """Watches these files, which were read when they had these stamps."""
        self._paths = paths
        self._read = self._last = stamps
        self.failures = 0
        self._pause = 0
        if paths and self._thread.ident is None:
            self._thread.start()

    def failed(self) -> None:
        """Tries again, ever less often, until the files change once more."""
        self._pause = 2 ** min(self.failures + 2, 10) - 1
        self.failures += 1

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _poll(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            stamps = stamps_of(paths := self._paths)
            if not self._stopping.is_set():
                self._looked.emit(paths, stamps)

    def _compare(self, paths: Sequence[Path], stamps: Stamps) -> None:
        if tuple(paths) != tuple(self._paths) or self._stopping.is_set():
            return
        at_rest = stamps == self._last
        self._last = stamps
        if not at_rest:
            self._pause = 0
        elif self._pause:
            self._pause -= 1
        elif stamps != self._read:
            self.saved.emit()

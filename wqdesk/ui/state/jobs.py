"""Work off the GUI thread. A cancelled or superseded job is forgotten at once, and its result is never shown."""

import functools
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from wqdesk.engine.core.progress import Cancelled, Progress

Result = TypeVar("Result")
POLL_MS = 40
GIVE_WAY_SECONDS = 0.5
HEAD_START_SECONDS = 0.08


class Job(QThread):
    """The engine's Progress. It only stores what it is told, and the GUI thread collects that on a timer."""

    def __init__(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[BaseException], object],
        partial: Callable[[Any], object] | None,
        stopped: Callable[[], object] | None,
    ) -> None:
        super().__init__()
        self.title = title
        self.share = 0.0
        self.text = title
        self._work = work
        self._done = done
        self._failed = failed
        self._partial = partial
        self._stopped = stopped
        self._cancelled = threading.Event()
        self.ended = threading.Event()
        """Set once the result has been delivered and drawn."""
        self._drawn = threading.Event()
        # The click that starts work also redraws the window, which is several times slower beside a busy worker.
        QTimer.singleShot(1, self, self._drawn.set)
        self._unseen: list[object] = []
        self._result: object = None
        self._error: BaseException | None = None

    @property
    def watched(self) -> bool:
        return self._partial is not None

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def step(self, done: float, text: str = "") -> None:
        self.check()
        self.share = max(self.share, done)
        self.text = text or self.text

    def show(self, partial: object) -> None:
        self.check()
        self._unseen[:] = [partial]

    def run(self) -> None:
        _yield_to_the_window()
        self._drawn.wait(HEAD_START_SECONDS)
        try:
            self._result = self._work(self)
        except BaseException as error:
            # The frames may hold a half-read `in_parallel`, whose threads end only when it is let go.
            traceback.clear_frames(error.__traceback__)
            self._error = error

    def cancel(self, quietly: bool = False) -> None:
        self._cancelled.set()
        if self._stopped and not quietly:
            self._stopped()

    def deliver_partial(self) -> None:
        if self._unseen and self._partial:
            self._partial(self._unseen.pop())

    def deliver(self) -> None:
        if self._error is None:
            self._done(self._result)
        else:
            self.deliver_partial()
            self._failed(self._error)


def _yield_to_the_window() -> None:
    """Qt's priorities do nothing on Linux, where each thread has a niceness that the pool's threads inherit."""
    if sys.platform == "linux":
        os.nice(5)


class Jobs(QObject):
    changed = Signal()
    """A job began, ended or moved on."""

    def __init__(self, failed: Callable[[BaseException], object], parent: QObject) -> None:
        super().__init__(parent)
        self._failed = failed
        self._current: dict[str, Job] = {}
        self._endings: dict[str, threading.Event] = {}
        """By key, for workers, which must hold no Job."""
        self._threads: list[Job] = []
        self._closed = False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def start(
        self,
        key: str,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        *,
        failed: Callable[[BaseException], object] | None = None,
        partial: Callable[[Any], object] | None = None,
        stopped: Callable[[], object] | None = None,
    ) -> None:
        """Supersedes any job with this key. A job with no title is not shown. The callbacks run on the GUI thread."""
        if self._closed:
            return
        if earlier := self._current.pop(key, None):
            earlier.cancel(quietly=True)
        job = self._current[key] = Job(title, work, done, failed or self._failed, partial, stopped)
        self._endings[key] = job.ended
        self._threads.append(job)
        job.finished.connect(self._collect)
        job.start(QThread.Priority.LowPriority)
        self._timer.start()
        self.changed.emit()

    def after(self, key: str, work: Callable[[Progress], Result]) -> Callable[[Progress], Result]:
        """Returns work that first gives way, briefly, to the job with this key, which it would otherwise slow."""
        endings = self._endings

        def patient(progress: Progress) -> Result:
            if ended := endings.get(key):
                ended.wait(GIVE_WAY_SECONDS)
            return work(progress)

        return patient

    def get(self, key: str) -> Job | None:
        return self._current.get(key)

    @property
    def shown(self) -> Job | None:
        return next((job for job in reversed(self._current.values()) if job.title), None)

    @property
    def idle(self) -> bool:
        return not self._threads

    def cancel(self, key: str) -> None:
        if job := self._current.pop(key, None):
            job.cancel()
            self.changed.emit()

    def cancel_shown(self) -> None:
        for key in [key for key, job in self._current.items() if job.title]:
            self.cancel(key)

    def shut_down(self) -> None:
        """Exiting with a running thread would abort the process."""
        self._closed = True
        self._timer.stop()
        self._current.clear()
        for job in self._threads:
            job.cancel(quietly=True)
        for ended in self._endings.values():
            ended.set()
        while self._threads:
            self._threads.pop().wait()

    def _poll(self) -> None:
        # First, because a progress bar paints at once, and would paint newly filled plots in the same turn.
        self.changed.emit()
        for job in list(self._current.values()):
            job.deliver_partial()

    def _collect(self) -> None:
        job = self.sender()
        if not isinstance(job, Job) or job not in self._threads:
            return
        job.wait()
        self._threads.remove(job)
        if not self._threads:
            self._timer.stop()
        key = next((key for key, current in self._current.items() if current is job), None)
        try:
            if key is not None:
                self._current.pop(key).deliver()
        finally:
            # PySide would not keep the event alive for a bound method, but a partial does.
            QTimer.singleShot(1, self, functools.partial(threading.Event.set, job.ended))
            self.changed.emit()

"""Work that must be done in order, and even if the user quits first."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.ui.state.jobs import Jobs

JOB = "logbook"


@frozen
class QueuedTask:
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]
    title: str = ""
    """With one, its progress is shown and it can be cancelled."""
    lasting: bool = False
    """It is done before the program ends. It may have been begun already, so doing it twice must be harmless."""


class SerialQueue:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiting: deque[QueuedTask] = deque()

    def add(self, task: QueuedTask) -> None:
        """Starts a task once those before it have ended."""
        self._waiting.append(task)
        if len(self._waiting) == 1:
            self._start()

    def finish(self) -> None:
        """Does the lasting tasks here and now. Call once the jobs have shut down."""
        while self._waiting:
            if (task := self._waiting.popleft()).lasting:
                with suppress(UserError):
                    task.work(SILENT)

    def _start(self) -> None:
        task = self._waiting[0]

        def after(report: Callable[[Any], object], outcome: object) -> None:
            try:
                report(outcome)
            finally:
                self._waiting.popleft()
                if self._waiting:
                    self._start()

        cancelled = UserError("cancelled", tr("Work on the logbook was cancelled."))
        self._jobs.start(
            JOB,
            task.title,
            task.work,
            lambda result: after(task.done, result),
            failed=lambda error: after(task.failed, error),
            stopped=lambda: after(task.failed, cancelled),
        )

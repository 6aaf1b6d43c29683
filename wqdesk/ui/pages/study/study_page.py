"""What the study pages share: how a study's numbers reach the screen."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import SignalInstance

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.study import StudySection
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.pages.study.study_view import StudyView
from wqdesk.ui.state.window_state import WindowState

Study = TypeVar("Study")


class StudyPage(SectionPanel):
    follows_filter = True
    view: StudyView

    def __init__(self, workspace: WindowState, title: str, *signals: SignalInstance) -> None:
        super().__init__(workspace, title, *signals, view=StudyView())

    @property
    def study(self) -> Any:
        """Returns the numbers of the finished study, or None."""
        return self.result.study if isinstance(self.result, StudySection) else None


@frozen
class _SectionProgress(Stage):
    """Passes each partial result on as a Section."""

    view: Callable[[Any], Section]

    def show(self, partial: object) -> None:
        super().show(self.view(partial))


def study_job(run: Callable[[Progress], Study], view: Callable[[Study], Section]) -> Callable[[Progress], Section]:
    """Returns a job that runs a study, and turns its result and its partial results into Sections on the worker."""

    def job(progress: Progress) -> Section:
        _release_freed_memory()
        return view(run(_SectionProgress(progress, 0, 1, view)))

    return job


def _release_freed_memory() -> None:
    """Returns freed pages to the system. glibc keeps them for each thread: 200 MB after studies of 100,000 rows."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""What the wizard's pages share."""

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QSizePolicy, QWidget, QWizardPage

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr, trc
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.app.theme import GAP, PAD, TIGHT, WIDE
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import banner, column, holder, label, row, scrolling, set_or_hide

DATA_SHARE = 3


class Step(IntEnum):
    TEST = 1
    INPUTS = 2
    METHOD = 3
    RESULT = 4


STEP_TITLES = {
    Step.TEST: trc("wizard step", "Test"),
    Step.INPUTS: trc("wizard step", "Inputs"),
    Step.METHOD: trc("wizard step", "Method"),
    Step.RESULT: trc("wizard step", "Result"),
}


class Draft:
    """The recipe so far. It keeps the samples that the wizard began with, whatever is opened meanwhile."""

    def __init__(self, workspace: WindowState, samples: Samples) -> None:
        self.workspace = workspace
        self.samples = samples
        self.recipe = Recipe("", left_out=tuple(sorted(workspace.left_out)), exclusions=tuple(workspace.exclusions))

    def set(self, **changes: Any) -> None:
        self.recipe = replace(self.recipe, **changes)


class WizardPage(QWizardPage):
    def __init__(self, draft: Draft, step: Step, title: str, explanation: str = "") -> None:
        super().__init__()
        self.draft = draft
        self.job_key = f"wizard: {type(self).__name__}"
        self.heading = label(title, "title")
        self.problem = banner("", "error")
        self.body = column()
        top = row(self.heading, _steps(step), grow=self.heading)
        explained = [label(explanation, "faint")] if explanation else []
        body = scrolling(holder(self.body))
        self.setLayout(column(top, *explained, body, self.problem, margins=(PAD, GAP, PAD, GAP)))

    def show_beside(self, choice: QBoxLayout, data: QBoxLayout, plot: QWidget, choice_share: int = 2) -> None:
        """Puts the choice on the left, and its data on the right, where `plot` takes the spare room."""
        data.setStretchFactor(plot, 1)
        halves = row(spacing=WIDE)
        for half, share in ((holder(choice), choice_share), (holder(data), DATA_SHARE)):
            # The halves keep their widths, whatever they are showing.
            half.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            halves.addWidget(half, share)
        self.body.addLayout(halves, 1)

    def complain(self, error: BaseException | None) -> None:
        """Shows an error at the foot of the page, or with None, removes it."""
        set_or_hide(self.problem, window_text(notice_for(error)) if error else "")

    def start_job(self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object], **on: Any) -> None:
        """Starts the page's one job, as `Jobs.start` does. Unless `failed` is given, an error is shown at its foot."""
        self.draft.workspace.jobs.start(self.job_key, title, work, done, **{"failed": self.complain, **on})

    def stop(self) -> None:
        self.draft.workspace.jobs.cancel(self.job_key)

    def cleanupPage(self) -> None:
        self.stop()
        self.complain(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Lets Enter in a box finish that box, without also turning the page."""
        if not (event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(self.focusWidget(), QLineEdit)):
            super().keyPressEvent(event)


def _steps(current: Step) -> QBoxLayout:
    """Returns the wizard's steps in a row, with the current one in bold."""
    names = (
        label(
            tr("{number}. {step}", number=int(step), step=title), "heading" if step is current else "faint", wrap=False
        )
        for step, title in STEP_TITLES.items()
    )
    return row(*names, spacing=PAD + TIGHT)

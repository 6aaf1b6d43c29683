"""Before a new model replaces the one in use, the two are compared and the user decides."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.models.card import Advice
from wqdesk.engine.monitoring.replacement import Replacement
from wqdesk.engine.prediction.routing import with_model
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.replacement import replacement_section
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, column, fit_to_screen, label, restyle, row
from wqdesk.ui.widgets.job_bar import JobBar
from wqdesk.ui.widgets.section_view import SectionView

JOB = "compare with the model in use"


class ReplaceDialog(QDialog):
    """Runs `work` as a job, shows the comparison, and puts the new model in use if it is accepted."""

    def __init__(
        self, workspace: WindowState, title: str, work: Callable[[Progress], Replacement], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.outcome: Replacement | None = None
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view = SectionView()
        self.use = button(tr("&Use the new model"), self.accept)
        self.use.setEnabled(False)
        self.keep = button(tr("Cancel"), self.reject)
        kept = tr("Either way, the current model and its estimates stay in the logbook.")
        self._note = label(kept, "faint", wrap=False)
        buttons = row(self._note, STRETCH, self.keep, self.use)
        progress_bar = JobBar(workspace.jobs, JOB)
        self.setLayout(column(progress_bar, self.view, buttons, grow=self.view, margins=(14, 14, 14, 12)))
        fit_to_screen(self, 960, 620)
        self.view.show_text(tr("Training the new model, to compare it with the one in use…"))

        def compare(progress: Progress) -> tuple[Replacement, Section]:
            replacement = work(progress)
            return replacement, replacement_section(replacement)

        workspace.jobs.start(JOB, title, compare, self._compared, failed=self._failed, stopped=self.reject)

    def _compared(self, outcome: tuple[Replacement, Section]) -> None:
        self.outcome, section = outcome
        self._show(section, tr("&Keep the current model"))
        self.use.setEnabled(True)
        is_advised = self.outcome.new_is_better and self.outcome.new.card.advice is not Advice.DO_NOT_USE
        advised = self.use if is_advised else self.keep
        restyle(advised, look="primary")
        advised.setFocus()

    def _failed(self, error: BaseException) -> None:
        notice = notice_for(error)
        if notice.code == "too_few":
            section = Section("", sentences(tr("There are not enough results for a new model yet."), notice.text))
        else:
            section = Section("", "", notices=(notice,))
        self._show(section, tr("Close"))
        self.use.hide()
        self._note.clear()
        fit_to_screen(self, 720, 220)

    def _show(self, section: Section, leaving: str) -> None:
        self.view.show_section(section)
        self.keep.setText(leaving)

    def done(self, result: int) -> None:
        workspace = self._workspace
        workspace.jobs.cancel(JOB)
        super().done(result)
        if result and (replacement := self.outcome):
            # A retrained model stands for all of the old one's sites. Another may leave it some.
            retired = replacement.old if replacement.new_results else None
            others = [model for model in workspace.models if model is not retired]
            workspace.set_models(with_model(others, replacement.new))
            done = tr("The new model is in use. The old one is still in the logbook.")
            workspace.messages.confirm(done)

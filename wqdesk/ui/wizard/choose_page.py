"""The optional step that searches for the best few inputs."""

from dataclasses import replace

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.report.charts import Section
from wqdesk.ui.pages.study.selection_controls import ChosenInputs, SelectionControls
from wqdesk.ui.pages.study.study_view import StudyView
from wqdesk.ui.widgets.basic import STRETCH, button, extend, row
from wqdesk.ui.widgets.job_bar import JobBar
from wqdesk.ui.wizard.inputs_page import InputsPage
from wqdesk.ui.wizard.page import Draft, Step, WizardPage

AS_TICKED = tr("Press Next to train on all the checked columns, or search again.")


class ChoosePage(WizardPage):
    def __init__(self, draft: Draft, inputs: InputsPage) -> None:
        super().__init__(draft, Step.METHOD, tr("Which few inputs work best?"))
        self._inputs = inputs
        self.options = SelectionControls()
        self.view = StudyView()
        self.chosen = ChosenInputs(self.view)
        self.run_button = button(tr("&Search"), self._run_or_stop)
        controls = row(self.options, self.run_button, STRETCH)
        progress_bar = JobBar(draft.workspace.jobs, self.job_key)
        extend(self.body, controls, progress_bar, self.view, self.chosen.label, grow=self.view)
        self.options.sizes.returnPressed.connect(self.run)
        self._was_complete = True
        draft.workspace.jobs.changed.connect(self._show_progress)

    def initializePage(self) -> None:
        self.run()

    def run(self) -> None:
        self.stop()
        self.complain(None)
        self.chosen.set_section(None)
        try:
            work = self.options.work(self.draft.samples, replace(self.draft.recipe, inputs=self._inputs.candidates))
        except UserError as error:
            self._failed(error)
            return
        self.view.show_text(tr("Searching…"))
        title = tr("Choosing inputs")
        self.start_job(
            title, work, self._found, failed=self._failed, partial=self.view.show_section, stopped=self._stopped
        )

    def isComplete(self) -> bool:
        return self.draft.workspace.jobs.get(self.job_key) is None

    def validatePage(self) -> bool:
        self.draft.set(inputs=self.chosen.names or self._inputs.ticked)
        return True

    def cleanupPage(self) -> None:
        super().cleanupPage()
        self.draft.set(inputs=self._inputs.ticked)

    def _run_or_stop(self) -> None:
        if self.isComplete():
            self.run()
        else:
            self.stop()

    def _found(self, section: Section) -> None:
        self.view.show_section(section)
        self.chosen.set_section(section)

    def _stopped(self) -> None:
        self.view.summary.setText(sentences(tr("Stopped. The results below are incomplete."), AS_TICKED))

    def _failed(self, error: BaseException) -> None:
        self.view.show_text(AS_TICKED)
        self.complain(error)

    def _show_progress(self) -> None:
        self.run_button.setText(tr("&Search again") if self.isComplete() else tr("&Stop"))
        # At each such signal the wizard paints itself afresh, the training page's plots included.
        if self.isComplete() != self._was_complete:
            self._was_complete = self.isComplete()
            self.completeChanged.emit()

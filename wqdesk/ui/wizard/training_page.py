"""Training, watched live, and its result."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QWizard

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.card import Advice
from wqdesk.engine.models.model import Model
from wqdesk.engine.monitoring.replacement import compare_trained
from wqdesk.engine.report.views.replacement import replacement_section
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.studies.model_in_use import model_in_use
from wqdesk.engine.training.learning_curve import Snapshot
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.pages.estimate.model_view import ModelView
from wqdesk.ui.widgets.basic import button, clear, extend, label, row, set_or_hide
from wqdesk.ui.widgets.job_bar import JobBar
from wqdesk.ui.wizard.page import Draft, Step, WizardPage

FINISH = QWizard.WizardButton.FinishButton


class TrainingPage(WizardPage):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft, Step.RESULT, tr("Training"))
        self.model: Model | None = None
        self.view = ModelView(draft.workspace)
        self.view.simpler_wanted.connect(self.start)
        self.offers = row()
        self.cancel = button(tr("&Stop"), self.stop)
        self.replacement = label()
        extend(self.view.headline.tools, self.offers, self.cancel)
        extend(self.body, JobBar(draft.workspace.jobs, self.job_key), self.view, self.replacement, grow=self.view)
        draft.workspace.jobs.changed.connect(self._show_progress)

    def initializePage(self) -> None:
        self.start(self.draft.recipe)

    def start(self, recipe: Recipe) -> None:
        samples = self.draft.samples
        self._set_state(tr("Training"), None)
        self.view.show_waiting(tr("Starting"))
        target = find_column(samples, recipe.target).heading

        def watch(snapshot: Snapshot) -> None:
            self.view.show_outcomes(snapshot.outcomes, snapshot.curve, snapshot.steps, target)

        work = partial(train, samples, recipe)
        self.start_job(
            tr("Getting ready"), work, self._trained, failed=self._failed, partial=watch, stopped=self._stopped
        )

    def isComplete(self) -> bool:
        return self.model is not None

    def cleanupPage(self) -> None:
        super().cleanupPage()
        self.model = None

    def _trained(self, model: Model) -> None:
        self._set_state(tr("Model for {target}", target=model.schema.target.heading.short_name), model)
        self.view.show_model(model)
        self._point_to_next_step(model)
        self._compare_with_model_in_use(model)

    def _point_to_next_step(self, model: Model) -> None:
        """Gives the focus to the button that the advice calls for, so that Enter never accepts a poor model."""
        wizard = self.wizard()
        finish, back = wizard.button(FINISH), wizard.button(QWizard.WizardButton.BackButton)
        advised = self.view.simpler if self.view.simpler.isVisible() else back
        advised = finish if model.card.advice is Advice.USE else advised
        for each in (finish, back, self.view.simpler):
            assert isinstance(each, QPushButton)
            each.setDefault(each is advised)
        advised.setFocus()

    def _compare_with_model_in_use(self, model: Model) -> None:
        samples = self.draft.samples
        workspace = self.draft.workspace
        if old := model_in_use(workspace.models, samples, model.schema.target.heading.name):
            workspace.jobs.start(
                self._comparison_key,
                "",
                lambda progress: replacement_section(compare_trained(old, model, samples, progress)).summary,
                self._show_comparison,
                failed=lambda error: self._show_comparison(""),
            )

    def _show_comparison(self, text: str) -> None:
        set_or_hide(self.replacement, text)

    @property
    def _comparison_key(self) -> str:
        return f"{self.job_key}, comparison"

    def stop(self) -> None:
        super().stop()
        self.draft.workspace.jobs.cancel(self._comparison_key)

    def _failed(self, error: BaseException) -> None:
        self._set_state(tr("No model was trained"), None)
        self.view.show_waiting(tr("Go back and change your choices, or cancel. Your samples are still open."))
        self.view.tabs.hide()
        self.complain(error)
        asked = {question.notice.code for question in self.draft.samples.questions}
        if isinstance(error, UserError) and error.notice.code in asked:
            self.view.headline.setText(tr("There is an open question about the file. Answer it, and then train again."))
            self._offer(button(tr("Check &how it was read…"), self._go_to_question, primary=True))

    def _go_to_question(self) -> None:
        self.wizard().reject()
        self.draft.workspace.commands["preview"].trigger()

    def _stopped(self) -> None:
        self._set_state(tr("Training was stopped"), None)
        self.view.headline.setText(tr("Nothing was kept. Go back to change your choices, or start again."))
        self._offer(button(tr("Start &again"), self.initializePage))

    def _offer(self, choice: QPushButton) -> None:
        self.offers.addWidget(choice)
        choice.show()  # A layout would show it only on a later turn of the event loop.

    def _set_state(self, heading: str, model: Model | None) -> None:
        self.model = model
        self.heading.setText(heading)
        is_advised = model is None or model.card.advice is Advice.USE
        self.setButtonText(FINISH, tr("&Use this model") if is_advised else tr("&Use it anyway"))
        self.complain(None)
        self.draft.workspace.jobs.cancel(self._comparison_key)
        self._show_comparison("")
        clear(self.offers)
        self.completeChanged.emit()

    def _show_progress(self) -> None:
        job = self.draft.workspace.jobs.get(self.job_key)
        self.cancel.setVisible(job is not None)
        if job:
            self.view.headline.setText(tr("{step}…", step=job.text))

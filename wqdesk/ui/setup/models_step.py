"""The last step: choosing the tests to estimate, and training the recommended model for each."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import format_amount, tr, trn
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.routing import with_models
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.studies.model_in_use import model_in_use
from wqdesk.engine.training.targets import default_targets, possible_targets
from wqdesk.engine.workspace.first_models import obstacles, train_each
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, clear, column, label, no_mnemonic, row
from wqdesk.ui.widgets.cards import Card, NoticeList

TRAINING_JOB = "setup training"
CHECKING_JOB = "setup checking"


class ModelsStep(QWidget):
    choice_changed = Signal()

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._wanted: dict[str, bool] = {}
        """What the user has ticked or cleared, by header."""
        self.boxes: dict[str, QCheckBox] = {}
        self.failures = NoticeList()
        self._advice = label("", "faint")
        self._boxes = column()
        self.wizard = button(tr("Choose the test, inputs and method &yourself…"), workspace.commands["train"])
        tests = Card(tr("Tests that take days"), self._boxes, self._advice)
        self.setLayout(column(tests, self.failures, row(self.wizard, STRETCH), STRETCH))
        workspace.plants_changed.connect(self._forget)

    @property
    def chosen(self) -> list[str]:
        """Returns the headers of the tests to train a model for."""
        return [header for header, box in self.boxes.items() if box.isChecked() and box.isEnabled()]

    def refresh(self) -> None:
        workspace = self._workspace
        assert workspace.samples is not None
        usual = default_targets(workspace.samples)
        clear(self._boxes)
        self.boxes = {}
        for target in possible_targets(workspace.samples):
            model = model_in_use(workspace.models, workspace.samples, target.name)
            has_model = model is not None
            box = self.boxes[target.name] = QCheckBox(no_mnemonic(_title(target, model)))
            box.setEnabled(not has_model)
            box.setChecked(has_model or self._wanted.get(target.name, target in usual))
            box.toggled.connect(self._note_choice)
            self._boxes.addWidget(box)
        self._advice.setText(
            tr("Each model learns from your past results. To train one again, use the button below.")
            if self.boxes
            else tr("This workbook has no BOD results to learn from. Everything else works without a model.")
        )

    def check(self, done: Callable[[list[Notice]], None]) -> None:
        """Looks for what would prevent training the chosen models, in a job."""
        samples, targets, left_out = self._workspace.samples, self.chosen, self._workspace.left_out
        if samples is not None and targets and not any(question.columns for question in samples.questions):
            self._workspace.jobs.start(
                CHECKING_JOB, "", lambda progress: obstacles(samples, targets, left_out, progress), done
            )
        else:
            self._workspace.jobs.cancel(CHECKING_JOB)
            done([])

    def train(self, done: Callable[[], object]) -> None:
        """Trains the chosen models in a job, and puts them in use. `done` is called unless one has failed."""
        workspace = self._workspace
        samples, targets, plant = workspace.samples, self.chosen, (workspace.plant.key, workspace.reading)
        left_out, exclusions = workspace.left_out, workspace.exclusions
        assert samples is not None

        def work(progress: Progress) -> dict[str, Model | Notice]:
            return train_each(samples, targets, left_out, exclusions, progress)

        def trained(outcomes: dict[str, Model | Notice]) -> None:
            # A model must not land in another plant that was opened meanwhile.
            if plant != (workspace.plant.key, workspace.reading):
                return
            failed = {header: each for header, each in outcomes.items() if isinstance(each, Notice)}
            self._wanted |= dict.fromkeys(failed, False)
            if models := [each for each in outcomes.values() if isinstance(each, Model)]:
                workspace.set_models(with_models(workspace.models, models))
            self.failures.show_notices(list(failed.values()))
            self.refresh()
            self.choice_changed.emit()
            if not failed:
                done()

        workspace.jobs.start(TRAINING_JOB, tr("Training"), work, trained)

    def _note_choice(self) -> None:
        self._wanted = {header: box.isChecked() for header, box in self.boxes.items() if box.isEnabled()}
        self.choice_changed.emit()

    def _forget(self) -> None:
        self._wanted = {}
        self.failures.show_notices([])


def _title(target: Column, model: Model | None) -> str:
    name = target.heading.short_name
    if model:
        error = format_amount(model.card.held_out.scores().mae, model.schema.target.heading.unit, 2)
        return tr("{test}: already trained, with an average error of {error}", test=name, error=error)
    return trn("{test}: {count} result", "{test}: {count} results", int(target.has_value.sum()), test=name)

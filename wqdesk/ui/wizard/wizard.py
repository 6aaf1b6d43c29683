"""The training wizard. Its pages fill in one Recipe, and clicking Next throughout gives a good model."""

from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget, QWizard

from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.samples import Samples
from wqdesk.ui.app.manual import show_manual
from wqdesk.ui.app.manual_pages import help_page
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import fit_to_screen
from wqdesk.ui.wizard.choose_page import ChoosePage
from wqdesk.ui.wizard.inputs_page import InputsPage
from wqdesk.ui.wizard.method_page import MethodPage
from wqdesk.ui.wizard.page import Draft, WizardPage
from wqdesk.ui.wizard.target_page import TargetPage
from wqdesk.ui.wizard.training_page import TrainingPage


class TrainingWizard(QWizard):
    def __init__(self, workspace: WindowState, samples: Samples, parent: QWidget) -> None:
        super().__init__(parent)
        self.draft = draft = Draft(workspace, samples)
        self.setWindowTitle(tr("Train a model"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # Windows' own style is white on white in dark mode.
        self.setWizardStyle(QWizard.WizardStyle.ModernStyle)
        self.setOption(QWizard.WizardOption.NoBackButtonOnStartPage)
        self.setButtonText(QWizard.WizardButton.NextButton, tr("&Next"))
        self.setButtonText(QWizard.WizardButton.BackButton, tr("&Back"))
        self.target = TargetPage(draft)
        self.inputs = InputsPage(draft)
        self._pages: list[WizardPage] = []
        self._add_pages(self.target, self.inputs)
        QShortcut(QKeySequence("F1"), self, lambda: show_manual(self, help_page("2-train-a-model")))
        fit_to_screen(self, 1240, 720)

    # The later pages are built at the first Next. Building all five at once would freeze the window.
    @cached_property
    def method(self) -> MethodPage:
        return MethodPage(self.draft)

    @cached_property
    def choose(self) -> ChoosePage:
        return ChoosePage(self.draft, self.inputs)

    @cached_property
    def training(self) -> TrainingPage:
        return TrainingPage(self.draft)

    def _add_pages(self, *pages: WizardPage) -> None:
        for page in (page for page in pages if page not in self._pages):
            self._pages.append(page)
            self.addPage(page)

    def validateCurrentPage(self) -> bool:
        self._add_pages(self.method, self.choose, self.training)
        return super().validateCurrentPage()

    def nextId(self) -> int:
        following = super().nextId()
        skipped = isinstance(self.page(following), ChoosePage) and not self.inputs.search.isChecked()
        return following + skipped

    def done(self, result: int) -> None:
        model = self.training.model if result else None
        workspace = self.draft.workspace
        for page in self._pages:
            page.stop()
        super().done(result)
        if model:
            workspace.messages.forget_outcomes()
            workspace.add_model(model)
            workspace.page_wanted.emit("today")

"""The guided setup: confirm the columns, enter the permit, and train. Afterward, the same page edits the setup."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.workspace.setup_file import SetupFile, load_setup_file
from wqdesk.ui.app.theme import PAD
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.permit.grid import PermitGrid, store_permit, stored_permit
from wqdesk.ui.setup.columns_step import ColumnsStep
from wqdesk.ui.setup.models_step import TRAINING_JOB, ModelsStep
from wqdesk.ui.setup.plants import PlantMenu, restoring_choices
from wqdesk.ui.state.saving import save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, extend, row
from wqdesk.ui.widgets.cards import Finding
from wqdesk.ui.widgets.file_dialogs import FileKind, agrees, ask_to_open, ask_to_save

MOST_RESTORABLE = 2
SETUP_FILE = FileKind("setup", tr("wqdesk setups"), (".toml",))


class SetupPanel(Panel):
    def __init__(self, workspace: WindowState) -> None:
        signals = workspace.samples_changed, workspace.setup_changed, workspace.plants_changed
        super().__init__(workspace, tr("Setup"), *signals, workspace.models_changed, workspace.limits_changed)
        self._shown_for: object = None
        self.headline = Finding()
        self.columns = ColumnsStep(workspace)
        self.permit = PermitGrid()
        self.permit.changed.connect(partial(store_permit, workspace))
        self.models = ModelsStep(workspace)
        self.steps = QTabWidget()
        self._titles = {self.columns: tr("Columns"), self.permit: tr("Permit"), self.models: tr("Models")}
        for step, title in self._titles.items():
            step.setContentsMargins(0, PAD, 0, 0)
            self.steps.addTab(step, title)
        self.back = button(tr("&Back"), lambda: self._go(-1))
        self.next = button("", self._go_on, primary=True)
        self.preview = button(tr("&Check how it was read…"), workspace.commands["preview"])
        self.open_button = button(tr("Use a setup file…"), self._open)
        self.save_button = button(tr("Save as a file…"), self._save)
        self.plants = PlantMenu(workspace)
        extend(self.tools, self.open_button, self.save_button, self.plants)
        extend(self.body, self.headline, self.steps, row(self.preview, STRETCH, self.back, self.next), grow=self.steps)
        self.steps.currentChanged.connect(self._step_changed)
        self.models.choice_changed.connect(self._describe_step)
        workspace.jobs.changed.connect(self._enable)

    def need(self) -> EmptyState | None:
        workspace = self.workspace
        if workspace.question:
            return EmptyState(workspace.question.text, ((tr("Choose where it belongs…"), workspace.owner_wanted.emit),))
        if need := self.need_samples():
            restoring = restoring_choices(workspace)[-MOST_RESTORABLE:]
            return EmptyState(need.text, (*need.remedies, (tr("Use a setup file…"), self._open), *restoring))
        return None

    def refresh(self) -> None:
        workspace = self.workspace
        assert workspace.reading
        self.columns.refresh()
        self.models.refresh()
        self.steps.blockSignals(True)
        shown_for = workspace.plant.key, workspace.reading.paths, bool(self.columns.cards)
        if shown_for != self._shown_for:
            self._shown_for = shown_for
            self.steps.setCurrentWidget(self.columns)
        has_permit = not self.columns.setup.kind.is_network or bool(workspace.limits)
        self.steps.setTabVisible(self.steps.indexOf(self.permit), has_permit)
        self.steps.blockSignals(False)
        self.models.check(self.columns.show_obstacles)
        self._describe_step()

    @property
    def _visible_steps(self) -> list[QWidget]:
        return [step for place, step in enumerate(self._titles) if self.steps.isTabVisible(place)]

    @property
    def _is_blocked(self) -> bool:
        """Returns whether an open question keeps columns from being used."""
        samples = self.workspace.samples
        return samples is None or any(question.columns for question in samples.questions)

    def _describe_step(self) -> None:
        step = self.steps.currentWidget()
        if step is self.permit:
            self.permit.show_permit(stored_permit(self.workspace), self.workspace.samples)
            text = tr("Enter the limits from your permit, or start from a preset.")
        elif step is self.models:
            text = tr("Choose the tests to estimate on the day of sampling.")
        elif self.columns.cards:
            text = tr("Answer the questions about this file first.")
        elif self.workspace.plant.setup:
            text = tr("Correct any column here. Later files are checked against this setup.")
        else:
            text = tr("Check that each column is understood correctly.")
        self.headline.show_finding(text)
        for number, each in enumerate(self._visible_steps, 1):
            self.steps.setTabText(self.steps.indexOf(each), f"{number}  {self._titles[each]}")
        finish = tr("Train and fi&nish") if self.models.chosen else tr("Fi&nish")
        self.next.setText(finish if step is self.models else tr("Ne&xt"))
        self.back.setVisible(step is not self.columns)
        self.preview.setVisible(step is self.columns)
        self._enable()

    def _enable(self) -> None:
        is_busy = any(map(self.workspace.jobs.get, (TRAINING_JOB, "read")))
        self.next.setEnabled(not (is_busy or self._is_blocked))

    def _step_changed(self) -> None:
        if not self._is_blocked and not self.workspace.question:
            self.columns.confirm()
        self._describe_step()

    def _go(self, steps: int) -> None:
        visible = self._visible_steps
        self.steps.setCurrentWidget(visible[visible.index(self.steps.currentWidget()) + steps])

    def _go_on(self) -> None:
        if self.steps.currentWidget() is not self.models:
            self._go(+1)
            return
        self.columns.confirm()
        if self.models.chosen:
            self.models.train(self._finish)
        else:
            self._finish()

    def _finish(self) -> None:
        if self.isVisible():
            self.workspace.page_wanted.emit("sites" if self.workspace.kind.is_network else "today")
        self._shown_for = None
        self.invalidate()

    def _open(self) -> None:
        workspace = self.workspace
        title = tr("Use a setup file")
        for path in ask_to_open(self, title, SETUP_FILE)[:1]:
            try:
                file = load_setup_file(path)
            except UserError as error:
                workspace.messages.report(error)
                return
            question = tr("Replace the present setup, and any permit that {file} also has?", file=path.name)
            if not (workspace.plant.setup or workspace.limits) or agrees(self, title, question):
                file.put_in_use(workspace)
                workspace.messages.confirm(tr("The setup in {file} is now in use.", file=path.name))

    def _save(self) -> None:
        file = SetupFile.of(self.workspace, self.columns.setup)
        if path := ask_to_save(self, tr("Save the setup"), SETUP_FILE, self.workspace.plant.title):
            save(self.workspace, path, lambda path, _: file.save(path), FileType.SETUP)

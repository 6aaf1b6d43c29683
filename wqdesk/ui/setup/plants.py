"""The controls that rename, add, archive and restore plants and networks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QInputDialog, QLineEdit, QMenu, QPushButton

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.theme import WIDE
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import LONGEST_PLANT_NAME, WindowState
from wqdesk.ui.widgets.basic import no_mnemonic

WIDEST_BOX = 520


class PlantName(QLineEdit):
    """Shows and changes the name of the plant on show."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(maxLength=LONGEST_PLANT_NAME)
        self._workspace = workspace
        self.editingFinished.connect(self._rename)

    def refresh(self) -> None:
        workspace = self._workspace
        if not (self.hasFocus() and self.isModified()):
            self.setText(workspace.plant.name)
        self.setPlaceholderText(workspace.plant.title)
        self.setMinimumWidth(min(self.fontMetrics().horizontalAdvance(workspace.plant.title) + 2 * WIDE, WIDEST_BOX))
        self.setEnabled(not (workspace.practising or workspace.question))

    def _rename(self) -> None:
        workspace = self._workspace
        if self.isModified() and self.text().strip():
            self.setModified(False)
            try:
                workspace.state = workspace.state.with_name(workspace.state.current, self.text())
            except UserError as error:
                workspace.messages.report(error)
            workspace.announce()


class PlantMenu(QPushButton):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__(tr("Plants and networks"), autoDefault=False)
        self._workspace = workspace
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        workspace = self._workspace
        plant = workspace.plant
        is_own = not (workspace.practising or workspace.question)
        self.menu().clear()
        self._offer(tr("Add another…"), self._add)
        if workspace.reading and not workspace.practising:
            self._offer(tr("Move this workbook to another…"), workspace.owner_wanted.emit)
        if is_own and not plant.archived and not plant.is_blank:
            self._offer(no_mnemonic(tr("Archive {name}", name=plant.title)), self._archive)
        for text, restore in restoring_choices(workspace):
            self._offer(text, restore)

    def _offer(self, text: str, act: Callable[[], object]) -> None:
        self.menu().addAction(text).triggered.connect(lambda: act())

    def _add(self) -> None:
        name, agreed = QInputDialog.getText(self, tr("Add a plant or network"), tr("Name"))
        if agreed:
            try:
                self._workspace.switch_plant(self._workspace.add_plant(name[:LONGEST_PLANT_NAME]))
            except UserError as error:
                self._workspace.messages.report(error)

    def _archive(self) -> None:
        workspace = self._workspace
        plant = workspace.plant
        workspace.state, other = workspace.state.with_archived(plant.key)
        workspace.switch_plant(other)
        text = tr("{name} is archived. Its setup, models and logbook entries are all kept.", name=plant.title)
        workspace.messages.confirm(text, MessageAction(tr("Undo"), partial(_restore, workspace, plant.key)))


def restoring_choices(workspace: WindowState) -> list[tuple[str, Callable[[], object]]]:
    """Returns a command to restore each archived plant."""
    archived = (plant for plant in workspace.state.plants if plant.archived)
    return [
        (no_mnemonic(tr("Restore {name}", name=each.title)), partial(_restore, workspace, each.key))
        for each in archived
    ]


def _restore(workspace: WindowState, key: str) -> None:
    workspace.state = workspace.state.with_plant(replace(workspace.state.plant(key), archived=False))
    workspace.switch_plant(key)

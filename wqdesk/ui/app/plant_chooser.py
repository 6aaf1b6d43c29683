"""The list of the lab's plants, above the rail, and the question of whose records the open ones are."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QDialog, QLineEdit, QRadioButton, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.ui.state.window_state import LONGEST_PLANT_NAME, WindowState
from wqdesk.ui.widgets.basic import STRETCH, banner, button, column, combo, fill_combo, label, no_mnemonic, row, tip

DIALOG_WIDTH = 560


class PlantChooser(QWidget):
    """It is hidden while the lab has one plant."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.dialog: OwnerDialog | None = None
        self.plants = combo()
        self.plants.setAccessibleName(tr("Plant or network"))
        self.plants.setToolTip(tip(tr("Each has its own setup, models, limits and logbook entries.")))
        layout = row(self.plants)
        layout.setContentsMargins(14, 12, 14, 0)
        self.setLayout(layout)
        self.hide()
        self.plants.activated.connect(self._switch)
        workspace.plants_changed.connect(self._refresh)
        workspace.samples_changed.connect(self._drop_question)
        workspace.owner_wanted.connect(self.ask)

    def ask(self) -> None:
        """Asks whose records the open ones are."""
        if self.dialog is None and self._workspace.reading and not self._workspace.practising:
            self.dialog = OwnerDialog(self._workspace, self.window())
            self.dialog.finished.connect(self._forget_dialog)
            self.dialog.open()

    def _forget_dialog(self) -> None:
        self.dialog = None

    def _drop_question(self) -> None:
        """A question must not outlast the workbook that it is about."""
        reading = self._workspace.reading
        if self.dialog and not (reading and reading.paths == self.dialog.paths and self._workspace.question):
            self.dialog.reject()

    def _refresh(self) -> None:
        workspace = self._workspace
        entries = {
            plant.key: plant.title
            for plant in workspace.state.plants
            if not plant.archived or plant.key == workspace.state.current
        }
        has_several = len(entries) > 1
        is_unassigned = workspace.practising or workspace.question is not None
        if is_unassigned:
            entries[""] = tr("The example") if workspace.practising else tr("Not assigned")
        fill_combo(self.plants, entries, "" if is_unassigned else workspace.state.current)
        self.plants.setMinimumWidth(1)
        self.setVisible(has_several)

    def _switch(self) -> None:
        workspace = self._workspace
        key = self.plants.currentData()
        if key and (key != workspace.state.current or workspace.practising or workspace.question):
            self._workspace.switch_plant(key)


class OwnerDialog(QDialog):
    def __init__(self, workspace: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        assert workspace.reading
        self._workspace = workspace
        self.paths = workspace.reading.paths
        self.setWindowTitle(tr("Choose a plant or network"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.new_plant = QRadioButton(tr("A &new one, named"))
        self.name = QLineEdit(workspace.state.free_name(workspace.reading.paths), maxLength=LONGEST_PLANT_NAME)
        self.name.setAccessibleName(tr("Name"))
        self.known_plants = {
            plant.key: QRadioButton(no_mnemonic(plant.title)) for plant in workspace.state.plants if not plant.archived
        }
        group = QButtonGroup(self)
        for choice in (self.new_plant, *self.known_plants.values()):
            group.addButton(choice)
        self.problem = banner(severity="error")
        self.problem.hide()
        self.keep = button(tr("&Use this one"), self._assign, primary=True)
        self.look = button(tr("&View without saving") if workspace.question else tr("Cancel"), self.reject)
        layout = column(
            label(tr("Which plant or network is this file for?"), "title"),
            label(
                workspace.question.text
                if workspace.question
                else tr("It now belongs to {plant}.", plant=workspace.plant.title)
            ),
            row(self.new_plant, self.name),
            *self.known_plants.values(),
            label(tr("Each has its own setup, models, limits and logbook entries."), "faint"),
            self.problem,
            STRETCH,
            row(STRETCH, self.look, self.keep),
        )
        layout.setContentsMargins(18, 16, 18, 14)
        self.setLayout(layout)
        self.resize(DIALOG_WIDTH, self.heightForWidth(DIALOG_WIDTH))
        self.new_plant.setChecked(True)
        self.name.textEdited.connect(lambda: self.new_plant.setChecked(True))
        self.name.returnPressed.connect(self._assign)

    def _assign(self) -> None:
        workspace = self._workspace
        key = next((key for key, choice in self.known_plants.items() if choice.isChecked()), None)
        try:
            key = key or workspace.add_plant(self.name.text())
        except UserError as error:
            self.problem.setText(error.notice.text)
            self.problem.show()
            return
        self.accept()
        workspace.assign(key)
        self._workspace.announce()
        self._workspace.page_wanted.emit("opened")

"""The list of the lab's plants, above the rail, and the question of whose records the open ones are."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QDialog, QLineEdit, QRadioButton, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, banner, button, column, combo, fill_combo, label, no_mnemonic, row, tip

LONGEST_NAME = 80
DIALOG_WIDTH = 560


class PlantChooser(QWidget):
    """It is hidden while the lab has one plant."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.dialog: OwnerDialog | None = None
        self.plants = combo()
        self.plants.setAccessibleName(tr("Plant"))
        self.plants.setToolTip(tip(tr("Each plant has its own workbook, models, limits and logbook entries.")))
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
        if self.dialog is None and self._workspace.reading and not self._workspace.core.practising:
            self.dialog = OwnerDialog(self._workspace, self.window())
            self.dialog.finished.connect(self._forget_dialog)
            self.dialog.open()

    def _forget_dialog(self) -> None:
        self.dialog = None

    def _drop_question(self) -> None:
        """A question must not outlast the workbook that it is about."""
        reading = self._workspace.reading
        if self.dialog and not (reading and reading.paths == self.dialog.paths and self._workspace.core.question):
            self.dialog.reject()

    def _refresh(self) -> None:
        core = self._workspace.core
        entries = {plant.key: plant.title for plant in core.state.plants}
        is_guest = core.practising or core.question is not None
        if is_guest:
            entries[""] = tr("The example") if core.practising else tr("No plant")
        fill_combo(self.plants, entries, "" if is_guest else core.state.current)
        self.plants.setMinimumWidth(1)
        self.setVisible(len(core.state.plants) > 1)

    def _switch(self) -> None:
        core = self._workspace.core
        key = self.plants.currentData()
        if key and (key != core.state.current or core.practising or core.question):
            self._workspace.switch_plant(key)


class OwnerDialog(QDialog):
    def __init__(self, workspace: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        core = workspace.core
        assert core.reading
        self._workspace = workspace
        self.paths = core.reading.paths
        self.setWindowTitle(tr("Whose records are these?"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.new_plant = QRadioButton(tr("A &new plant, called"))
        self.name = QLineEdit(core.state.free_name(core.reading.paths), maxLength=LONGEST_NAME)
        self.name.setAccessibleName(tr("Name of the new plant"))
        self.known_plants = {plant.key: QRadioButton(no_mnemonic(plant.title)) for plant in core.state.plants}
        group = QButtonGroup(self)
        for choice in (self.new_plant, *self.known_plants.values()):
            group.addButton(choice)
        self.problem = banner(severity="error")
        self.problem.hide()
        self.keep = button(tr("&Keep them under this plant"), self._assign, primary=True)
        self.look = button(tr("&Just look") if core.question else tr("Cancel"), self.reject)
        layout = column(
            label(tr("Whose records are these?"), "title"),
            label(core.question.text if core.question else tr("They are kept under {plant}.", plant=core.plant.title)),
            row(self.new_plant, self.name),
            *self.known_plants.values(),
            label(tr("Each plant has its own models, limits and logbook entries."), "faint"),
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
        core = self._workspace.core
        key = next((key for key, choice in self.known_plants.items() if choice.isChecked()), None)
        try:
            key = key or core.add_plant(self.name.text())
        except UserError as error:
            self.problem.setText(error.notice.text)
            self.problem.show()
            return
        self.accept()
        core.assign(key)
        self._workspace.announce()
        self._workspace.page_wanted.emit("opened")

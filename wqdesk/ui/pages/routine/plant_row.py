"""The names of the lab and of the plant on show, and the buttons that add a plant or move records to another."""

from PySide6.QtWidgets import QInputDialog, QLineEdit, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, caption, row, tip

LONGEST_NAME = 200


class PlantRow(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.lab = QLineEdit(placeholderText=tr("printed on the reports"), maxLength=LONGEST_NAME)
        self.plant = QLineEdit(maxLength=LONGEST_NAME)
        self.add = button(tr("&Add a plant…"), self._add)
        self.add.setToolTip(tip(tr("Each plant has its own workbook, models, limits and logbook entries.")))
        self.reassign = button(tr("&Whose records…"), workspace.owner_wanted.emit)
        self.reassign.setToolTip(tip(tr("Keep the open workbook under another plant.")))
        names = caption(tr("&Lab"), self.lab), self.lab, caption(tr("Plan&t"), self.plant), self.plant
        self.setLayout(row(*names, self.add, self.reassign))
        self.lab.editingFinished.connect(lambda: workspace.logbook_sync.set_lab(self.lab.text().strip()))
        self.plant.editingFinished.connect(self._rename)

    def refresh(self) -> None:
        core = self._workspace.core
        if not self.lab.hasFocus():
            self.lab.setText(core.lab)
        self.plant.setText(core.plant.name)
        self.plant.setPlaceholderText(core.plant.title)
        self.plant.setEnabled(not core.practising)
        self.reassign.setEnabled(core.reading is not None and not core.practising)

    def _rename(self) -> None:
        core = self._workspace.core
        if self.plant.isModified() and self.plant.text().strip():
            self.plant.setModified(False)
            try:
                core.state = core.state.with_name(core.state.current, self.plant.text())
            except UserError as error:
                self._workspace.messages.report(error)
            self._workspace.announce()

    def _add(self) -> None:
        name, agreed = QInputDialog.getText(self, tr("Add a plant"), tr("Name of the new plant"))
        if agreed:
            try:
                self._workspace.switch_plant(self._workspace.core.add_plant(name[:LONGEST_NAME]))
            except UserError as error:
                self._workspace.messages.report(error)

"""The names of the lab and of the plant or network on show, and the menu of the lab's others."""

from PySide6.QtWidgets import QLineEdit, QWidget

from wqdesk.engine.core.text import tr
from wqdesk.ui.setup.plants import PlantMenu, PlantName
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import caption, row

LONGEST_NAME = 200


class PlantRow(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.lab = QLineEdit(placeholderText=tr("Printed on reports"), maxLength=LONGEST_NAME)
        self.plant = PlantName(workspace)
        self.menu = PlantMenu(workspace)
        self._plant_caption = caption(tr("Plan&t"), self.plant)
        self.setLayout(row(caption(tr("&Lab"), self.lab), self.lab, self._plant_caption, self.plant, self.menu))
        self.lab.editingFinished.connect(lambda: workspace.logbook_sync.set_lab(self.lab.text().strip()))

    def refresh(self) -> None:
        if not self.lab.hasFocus():
            self.lab.setText(self._workspace.lab)
        self._plant_caption.setText(tr("Ne&twork") if self._workspace.kind.is_network else tr("Plan&t"))
        self._plant_caption.setMinimumWidth(self._plant_caption.sizeHint().width() + 3)
        self.plant.refresh()

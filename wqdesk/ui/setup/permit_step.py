"""The second step: the permit's grid."""

from PySide6.QtWidgets import QWidget

from wqdesk.engine.compliance.permit_details import PERMIT_SETTING, details_from_json, details_to_json
from wqdesk.engine.compliance.permit_file import Permit
from wqdesk.ui.pages.permit.grid import PermitGrid
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import column


class PermitStep(QWidget):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self._is_keeping = False
        self.grid = PermitGrid()
        self.setLayout(column(self.grid))
        self.grid.changed.connect(self._keep)

    def refresh(self) -> None:
        workspace = self._workspace
        if not self._is_keeping:
            permit = Permit(workspace.limits, details_from_json(workspace.setting(PERMIT_SETTING)))
            is_shown = (permit.limits, permit.details) == (self.grid.permit.limits, self.grid.permit.details)
            self.grid.show_permit(self.grid.permit if is_shown else permit, workspace.samples)

    def _keep(self, permit: Permit) -> None:
        # Each of the two changes is announced, and the grid must not be shown the permit half changed.
        self._is_keeping = True
        try:
            self._workspace.set_setting(PERMIT_SETTING, details_to_json(permit.details))
            if permit.limits != self._workspace.limits:
                self._workspace.set_limits(permit.limits)
        finally:
            self._is_keeping = False

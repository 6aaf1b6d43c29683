"""Acknowledging an alert with a note, which the logbook keeps."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledgment
from wqdesk.engine.briefing.alert import Alert
from wqdesk.engine.core.text import tr
from wqdesk.ui.pages.queries.answering import initials_box
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import FormDialog, label

LONGEST_NOTE = 500


class AcknowledgeDialog(FormDialog):
    def __init__(self, parent: QWidget, workspace: WindowState, alert: Alert, finding: str) -> None:
        self.note = QLineEdit(maxLength=LONGEST_NOTE, placeholderText=tr("What you found, or what you did"))
        self.initials = initials_box(workspace)
        form = QFormLayout()
        form.addRow(tr("&Note:"), self.note)
        form.addRow(tr("Your &initials:"), self.initials)
        kept = tr("The logbook keeps your note. No result is changed, and the reports still show what happened.")
        items = label(finding, "heading"), form, label(kept, "faint")
        super().__init__(parent, tr("Acknowledge the alert"), tr("Acknowledge"), *items)
        self.setMinimumWidth(520)
        self._workspace = workspace
        self._plant = workspace.plant.key
        self._keys = [each.key for each in alert.findings]
        self._finding = finding
        self.initials.textChanged.connect(self._follow_initials)
        self.accepted.connect(self._keep)
        self._follow_initials()

    def _follow_initials(self) -> None:
        self.accept_button.setEnabled(bool(self.initials.text().strip()))

    def _keep(self) -> None:
        if self._workspace.plant.key == self._plant:
            content = acknowledgment(self._keys, self._finding, self.note.text().strip())
            self._workspace.add_to_journal(ACKNOWLEDGMENT, content, self.initials.text().strip())

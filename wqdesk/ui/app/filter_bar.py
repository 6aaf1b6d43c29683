"""The one filter by site and date: its button under the rail, and the bar that says what it hides."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.ui.app.page_stack import ICON_COLOUR
from wqdesk.ui.pages.filtering import current_filter, is_filtered, set_filter
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import FormDialog, button, label, row, set_banner, tip
from wqdesk.ui.widgets.icons import icon

if TYPE_CHECKING:
    from wqdesk.ui.widgets.scope_form import ScopeForm


class FilterBar(QFrame):
    """It is in view whenever a filter is set, so that no page can be mistaken for the whole."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.dialog: FormDialog | None = None
        self.form: ScopeForm | None = None
        self.open_button = button(tr("Filter…"), self.ask)
        self.open_button.setIcon(icon("filter", ICON_COLOUR))
        self.open_button.setToolTip(tip(tr("Show only some sites or dates, on every page and in its exports.")))
        self.text = label()
        self.clear_button = button(tr("Show all"), lambda: set_filter(workspace, None))
        layout = row(self.text, button(tr("Change…"), self.ask), self.clear_button)
        layout.setStretchFactor(self.text, 1)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)
        set_banner(self, "warning")

    def refresh(self, page: Panel) -> None:
        workspace = self._workspace
        samples = workspace.samples
        self.open_button.setEnabled(samples is not None)
        self.setVisible(is_filtered(workspace))
        if not is_filtered(workspace):
            return
        sample_filter = current_filter(workspace)
        effect = ""
        if not page.follows_filter:
            effect = tr("This page is not filtered.")
        elif samples is not None:
            effect = trn(
                "Showing {count} of {total_count} samples.",
                "Showing {count} of {total_count} samples.",
                int(sample_filter.keeps(samples).sum()),
                total_count=len(samples),
            )
        self.text.setText(sentences(sample_filter.text, effect))

    def ask(self) -> None:
        from wqdesk.ui.widgets.scope_form import ScopeForm

        workspace = self._workspace
        if workspace.samples is None:
            return
        form = self.form = ScopeForm(workspace.samples, current_filter(workspace))
        purpose = label(tr("Choose the sites and dates to show on pages and in exports. Training still uses them all."))
        self.dialog = FormDialog(self.window(), tr("Filter"), tr("Apply"), purpose, form)
        self.dialog.accepted.connect(lambda: set_filter(workspace, form.scope))
        self.dialog.open()

"""The first screen."""

from functools import partial

from PySide6.QtCore import Qt

from wqdesk.engine.core.text import listed, tr
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, clear, column, extend, holder, label, no_mnemonic, row, tip

STEPS = (
    (tr("1  Open your workbook"), tr("Use the lab's own file, as it is. wqdesk never changes it.")),
    (tr("2  Set up once"), tr("Confirm the columns and enter your permit. wqdesk learns from your past results.")),
    (tr("3  Check Today"), tr("Each day, see where you stand against your limits and what to do.")),
)


class StartPanel(Panel):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, "", workspace.samples_changed, workspace.models_changed)
        commands = workspace.commands
        self.open = button(tr("Open a workbook…"), commands["open"], primary=True)
        self.example = button(tr("Try the simulated example"), commands["example"])
        self.resume = label("", "heading")
        self._recent_title = label(tr("Recent files"), "heading")
        self._recent = column(spacing=4)
        steps = (column(label(title, "heading"), label(text, "faint"), STRETCH) for title, text in STEPS)
        content = column(
            label("wqdesk", "hero"),
            label(tr("BOD5 takes five days. Get an estimate today from COD and other same-day tests."), "lead"),
            row(*steps, spacing=28),
            self.resume,
            row(self.open, self.example, button(tr("Open a saved model…"), commands["open model"]), STRETCH),
            label(
                tr("You can also drop a file on this window, or paste cells from Excel. F1 opens the manual."), "faint"
            ),
            self._recent_title,
            self._recent,
            spacing=16,
        )
        page = holder(content)
        page.setMaximumWidth(780)
        centred = row(STRETCH, page, STRETCH)
        centred.setStretchFactor(page, 100)
        extend(self.body, STRETCH, centred)
        self.body.addStretch(2)

    def refresh(self) -> None:
        names = listed(list(dict.fromkeys(model.schema.target.heading.short_name for model in self.workspace.models)))
        self.resume.setText(tr("Ready to estimate {names}. Open this week's workbook.", names=names))
        self.resume.setVisible(bool(names) and self.workspace.samples is None)
        recent = self.workspace.preferences.recent[:5]
        self._recent_title.setVisible(bool(recent))
        clear(self._recent)
        for path in recent:
            link = button(no_mnemonic(path.name[:70]), partial(self.workspace.open_wanted.emit, [path]))
            link.setToolTip(tip(str(path)))
            self._recent.addWidget(link, alignment=Qt.AlignmentFlag.AlignLeft)

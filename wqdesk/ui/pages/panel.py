"""What every page has: a title, its buttons, and either its content or a word on what to do first."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, SignalInstance
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.theme import PAD, WIDE
from wqdesk.ui.pages.filtering import FILTER_SETTING, current_filter, filtered_samples, is_filtered, set_filter
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, clear, column, holder, label, row, scrolling
from wqdesk.ui.widgets.cards import StatusIcon

if TYPE_CHECKING:
    from wqdesk.engine.report.document import ReportSheet
    from wqdesk.engine.samples.sample_filter import SampleFilter

EMPTY_ICON_SIZE = 44
Remedy = tuple[str, Callable[[], object] | QAction]


@frozen
class EmptyState:
    """Why a page is empty, and the buttons that would fill it."""

    text: str
    remedies: tuple[Remedy, ...] = ()


class Panel(QWidget):
    """Subclasses fill `tools` and `body`, and override `need`, `refresh` and, with `exports`, `export`."""

    exports = False
    follows_filter = False
    """The page shows only what `sample_filter` keeps. It is refreshed when that changes, and its exports say so."""

    def __init__(self, workspace: WindowState, title: str, *signals: SignalInstance) -> None:
        """The page is refreshed after any of `signals`, but only once it is on show."""
        super().__init__()
        self.workspace = workspace
        self.title = label(title, "title", wrap=False)
        self.title.setMinimumWidth(1)
        self.tools = row()
        self.body = column()
        self.body.setSpacing(PAD)
        self.empty_text = label("", "lead")
        self.empty_text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._entry_title = label("", "title", wrap=False)
        self._heading = row(self.title, self._entry_title)
        self._heading.setSpacing(WIDE)
        self._tools = holder(self.tools)
        self._remedies = row()
        self._stack = QStackedWidget()
        self._stack.addWidget(scrolling(holder(self.body)))
        self.empty_icon = StatusIcon(size=EMPTY_ICON_SIZE)
        mark = row(STRETCH, self.empty_icon, STRETCH)
        empty = column(STRETCH, mark, self.empty_text, row(STRETCH, self._remedies, STRETCH), STRETCH)
        empty.setSpacing(WIDE)
        self._stack.addWidget(holder(empty))
        self._header = row(self._heading, self._tools)
        self._header.setAlignment(self._tools, Qt.AlignmentFlag.AlignRight)
        layout = column(self._header, self._stack)
        layout.setStretchFactor(self._stack, 1)
        layout.setSpacing(PAD)
        self.setLayout(layout)
        self._entry_title.hide()
        self._stale = True
        for signal in signals:
            signal.connect(self.invalidate)
        workspace.settings_changed.connect(self._follow_filter)

    def need(self) -> EmptyState | None:
        """Returns what the page lacks, if it can show nothing yet."""
        return None

    def refresh(self) -> None:
        """Fills the page. It is called only when `need` gives nothing."""

    def export(self) -> None:
        """Asks for a file, and writes the page to it."""

    @property
    def sample_filter(self) -> "SampleFilter":
        return current_filter(self.workspace)

    def export_sheets(
        self, name: str, build: Callable[[], Sequence["ReportSheet"]], *, pdf_first: bool = False
    ) -> None:
        """Asks for a file and writes what `build` gives on a worker, naming the filter if the page follows it."""
        from wqdesk.engine.report.document import with_filter_note

        sample_filter = self.sample_filter
        noted = (lambda: with_filter_note(build(), sample_filter)) if self.follows_filter else build
        export_report(self.workspace, self, name, noted, pdf_first=pdf_first)

    def need_samples(self) -> EmptyState | None:
        workspace = self.workspace
        commands = workspace.commands
        if not workspace.samples:
            remedies = (tr("Open a workbook…"), commands["open"]), (tr("Try the example"), commands["example"])
            return EmptyState(tr("Open your lab workbook to begin, or drop it here."), remedies)
        if self.follows_filter and is_filtered(workspace) and not filtered_samples(workspace):
            show_all = tr("Show all"), lambda: set_filter(workspace, None)
            return EmptyState(tr("No samples match the filter."), (show_all,))
        return None

    def need_model(self) -> EmptyState | None:
        commands = self.workspace.commands
        if self.workspace.model:
            return None
        saved = tr("Open a saved model…"), commands["open model"]
        if self.workspace.samples:
            train = tr("Train a model…"), commands["train"]
            return EmptyState(tr("Train a model on your past results to get same-day estimates."), (train, saved))
        open_workbook = tr("Open a workbook…"), commands["open"]
        return EmptyState(
            tr("To get same-day estimates, open your workbook and train a model."), (open_workbook, saved)
        )

    def need_estimates(self) -> EmptyState | None:
        workspace = self.workspace
        if workspace.shown_assessed:
            return None
        if need := self.need_model() or self.need_samples():
            return need
        if workspace.jobs.get("estimate"):
            return EmptyState(tr("Estimating…"))
        return EmptyState(
            tr("There are no estimates for this workbook. Check the message below."),
            (
                (tr("Open another workbook…"), workspace.commands["open"]),
                (tr("Estimate again"), workspace.start_estimating),
            ),
        )

    def invalidate(self) -> None:
        """Refreshes the page now, or when it is next shown."""
        self._stale = True
        if self.isVisible():
            self._bring_up_to_date()

    def add_tabs(self, tabs: QWidget) -> None:
        """Puts the page's own tabs beside its title, where those of an entry in the rail go."""
        self._heading.addWidget(tabs, 1)

    def show_tabs(self, title: str, tabs: QWidget) -> None:
        """Shows the title and the tabs of the page's entry in the rail, in place of its own title."""
        self.title.hide()
        self._entry_title.setText(title)
        self._entry_title.show()
        if self._heading.indexOf(tabs) < 0:
            self._heading.addWidget(tabs, 1)
        tabs.show()
        self._fit_header()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._bring_up_to_date()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit_header()
        return super().event(event)

    def _follow_filter(self, setting: str) -> None:
        if setting == FILTER_SETTING and self.follows_filter:
            self.invalidate()

    def _fit_header(self) -> None:
        """On a narrow screen the buttons go under the title, so that the window still fits."""
        needed = self._heading.sizeHint().width() + self._header.spacing() + self._tools.sizeHint().width()
        fits = needed <= self.width()
        self._header.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)

    def _bring_up_to_date(self) -> None:
        self._stale = False
        need = self.need()
        self._stack.setCurrentIndex(need is not None)
        self._tools.setVisible(need is None)
        if need is None:
            self.refresh()
            return
        self.empty_text.setText(need.text)
        clear(self._remedies)
        for index, (text, act) in enumerate(need.remedies):
            self._remedies.addWidget(button(text, act, primary=not index))

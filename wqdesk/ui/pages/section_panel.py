"""A page whose content is a Section that a job works out."""

from collections.abc import Callable

from PySide6.QtCore import SignalInstance

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.document import section_sheets
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, column, extend
from wqdesk.ui.widgets.section_view import SectionView


class SectionPanel(Panel):
    """Subclasses fill `controls` and override `work`. To carry more than it shows, subclass Section.

    A page with an `invitation` waits for Run. One without starts by itself whenever it is out of date.
    """

    exports = True
    invitation = ""
    follows_settings: tuple[str, ...] = ()
    """The names of the plant's settings whose change puts the page out of date."""

    def __init__(
        self, workspace: WindowState, title: str, *signals: SignalInstance, view: SectionView | None = None
    ) -> None:
        super().__init__(workspace, title, *signals)
        self.result: Section | None = None
        """The finished section. None while there is only a partial one."""
        self.job_key = f"page: {type(self).__name__}"
        self.controls = column()
        self.view = view or SectionView()
        self.run_button = button(tr("&Run"), self._run_or_stop, primary=True)
        self.export_button = button(tr("E&xport…"), self.export)
        self.tools.addWidget(self.export_button)
        if self.invitation:
            self.tools.addWidget(self.run_button)
        extend(self.body, self.controls, self.view, grow=self.view)
        workspace.settings_changed.connect(self._follow_setting)

    def work(self) -> Callable[[Progress], Section]:
        """Reads the controls, and returns what the worker is to do. It may `show` partial Sections."""
        raise NotImplementedError

    def present(self, section: Section) -> None:
        self.view.show_section(section)

    def result_changed(self) -> None:
        """Called whenever `result` is set or dropped."""

    def invalidate(self) -> None:
        """Cancels the job and drops the result, since their inputs have changed."""
        self.workspace.jobs.cancel(self.job_key)
        self._set_result(None)
        super().invalidate()

    def refresh(self) -> None:
        if self.invitation:
            self.view.show_text(self.invitation)
            self._set_result(None)
        else:
            self.run()

    def run(self) -> None:
        try:
            work = self.work()
        except UserError as error:
            self._failed(error)
            return
        self.view.show_text(tr("Working…"))
        self.workspace.jobs.start(
            self.job_key,
            self.title.text(),
            work,
            self._set_result,
            failed=self._failed,
            partial=self.view.show_section,
            stopped=self._stopped,
        )
        self._set_result(None)

    def export(self) -> None:
        if (section := self.result) and not self.need():
            self.export_sheets(section.title, lambda: section_sheets(section))
        else:
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))

    def _follow_setting(self, name: str) -> None:
        if name in self.follows_settings:
            self.invalidate()

    def _run_or_stop(self) -> None:
        if self.workspace.jobs.get(self.job_key):
            self.workspace.jobs.cancel(self.job_key)
        else:
            self.run()

    def _set_result(self, section: Section | None) -> None:
        self.result = section
        if section:
            self.present(section)
        self.export_button.setEnabled(section is not None)
        self.run_button.setText(tr("S&top") if self.workspace.jobs.get(self.job_key) else tr("&Run"))
        self.result_changed()

    def _failed(self, error: BaseException) -> None:
        self.view.show_section(Section("", "", notices=(notice_for(error),)))
        self._set_result(None)

    def _stopped(self) -> None:
        self._stale = not self.invitation
        self.view.summary.setText(tr("Stopped. The results below are incomplete."))
        self._set_result(None)

"""The Today page: the day's answer, the tasks and alerts, and a picture of each limit."""

import datetime as dt
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QDate, QEvent, QTimer
from PySide6.QtWidgets import QDateEdit, QPushButton

from wqdesk.engine.bench.dilutions import BENCH_SETTING
from wqdesk.engine.briefing.alert import Alert
from wqdesk.engine.briefing.briefing import Briefing, daily_briefing
from wqdesk.engine.briefing.permit_findings import query_finding
from wqdesk.engine.briefing.record_findings import Lack
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.permit_details import PERMIT_SETTING
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import WEEKDAYS, listed, sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.today.alert_words import alert_words
from wqdesk.engine.report.today.answer import Answer, answer_of
from wqdesk.engine.report.today.limits_overview import limit_lines
from wqdesk.engine.report.today.links import Link
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.workspace.lab_day import lab_on, place_in
from wqdesk.ui.app.theme import PAD
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.today.agenda import MOST_ALERTS, Agenda
from wqdesk.ui.pages.today.limit_pictures import LimitsCard
from wqdesk.ui.pages.today.missing_models import train_missing_models, untrained_tests
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, caption, clear, column, holder, no_mnemonic, row
from wqdesk.ui.widgets.cards import Choice, Details, Finding, link_button

if TYPE_CHECKING:
    from wqdesk.ui.pages.today.recent import RecentView

JOB = "the day's answer"
MOST_LIMITS = 24
MOST_SPARED = 50
CLOCK_CHECK_MS = 60_000


class TodayPanel(Panel):
    exports = True
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Today"), workspace.estimates_changed, workspace.limits_changed)
        self.briefing: Briefing | None = None
        self.chosen_day: dt.date | None = None
        """None for the clock's."""
        self._facts: tuple[object, ...] = ()
        self._logbook_is_newer = False
        self._plant = workspace.plant.key, workspace.practising

        self.day = QDateEdit()
        self.day.setCalendarPopup(True)
        self.day.setKeyboardTracking(False)
        self.day.setDisplayFormat("yyyy-MM-dd")
        self.day.dateChanged.connect(self._pick_day)
        self._weekday = caption("", self.day)
        self.back_button = link_button(tr("Back to today"), partial(self.show_day, None))
        self.monthly_button = button(tr("Monthl&y report"), partial(workspace.page_wanted.emit, "month_end"))
        self.daily_button = button(tr("&Daily report…"), self.export, primary=True)
        for tool in (
            self.back_button,
            self._weekday,
            self.day,
            self.monthly_button,
            self.daily_button,
        ):
            self.tools.addWidget(tool)
        self.day.setAccessibleName(tr("Day to show"))

        self.answer = Finding()
        self.answer_buttons: dict[str, QPushButton] = {}
        self.agenda = Agenda(workspace, self.follow)
        self.limits = LimitsCard()
        self.limits.followed.connect(self.follow)
        self.limits.what_if_wanted.connect(self._try_values)
        self.recent: RecentView | None = None
        self.details = Details(tr("Latest estimates, results and trends"))
        self.details.toggled.connect(self._show_recent)
        self._limits_half = holder(column(self.limits, STRETCH))
        halves = row(self.agenda, self._limits_half)
        halves.setSpacing(PAD)
        halves.setStretch(0, 9)
        halves.setStretch(1, 11)
        self._content = holder(column(halves, self.details))
        self.body.addWidget(self.answer)
        self.body.addWidget(self._content)
        self.body.addStretch(1)

        for signal in (workspace.settings_changed, workspace.journal_changed, workspace.samples_changed):
            signal.connect(self._follow_facts)
        workspace.logbook_changed.connect(self._follow_logbook)
        self.clock = QTimer(self, interval=CLOCK_CHECK_MS)
        self.clock.timeout.connect(self._follow_facts)
        self.clock.start()

    def need(self) -> EmptyState | None:
        workspace = self.workspace
        if not workspace.samples:
            return self.need_samples()
        if workspace.models or workspace.limits:
            return None
        remedies: list[Choice] = [(tr("Enter your permit"), partial(workspace.page_wanted.emit, "limits"))]
        text: str = tr("Enter your permit to see where each limit stands.")
        if workspace.kind.is_network:
            remedies, text = [], tr("This page shows each day's alerts once the network has a model or a limit.")
        if names := [column.heading.short_name for column in untrained_tests(workspace)]:
            text = sentences(text, tr("Train models to get same-day estimates of {tests}.", tests=listed(names, 6)))
            remedies.append((tr("Train the models"), partial(train_missing_models, workspace)))
        return EmptyState(text, tuple(remedies))

    def show_day(self, day: dt.date | None) -> None:
        """Shows the answer as of a day, or with None as of the clock's."""
        self.chosen_day = None if day == dt.date.today() else day
        self.invalidate()

    def refresh(self) -> None:
        workspace = self.workspace
        if self._plant != (workspace.plant.key, workspace.practising):
            self._plant = workspace.plant.key, workspace.practising
            self.chosen_day = None
        is_same = self._facts == self._present_facts()
        if is_same and workspace.jobs.get(JOB):
            return
        if is_same and self.briefing and not self._logbook_is_newer:
            self._show(self.briefing)
            return
        earlier = self.briefing if is_same else None
        self._facts = self._present_facts()
        self._logbook_is_newer = False
        if earlier is None:
            # An answer must not stand over samples or limits that it was not made from.
            self.briefing = None
            self._show_answer(Answer(tr("Checking the permit…"), Tone.MUTED), [])
            self._content.setEnabled(False)
        make_lab = lab_on(workspace, self.chosen_day)
        logbook = workspace.logbook

        def work(progress: Progress) -> Briefing | UserError:
            try:
                if earlier and (earlier.lab.logbook or not logbook):
                    briefing = daily_briefing(earlier.lab, progress, earlier)
                else:
                    briefing = daily_briefing(make_lab(progress), progress)
            except UserError as error:
                return error
            # Worded here, the alerts that will be shown do not hold up the window.
            for alert in briefing.alerts[: MOST_ALERTS + 1]:
                alert_words(alert, briefing.lab)
            return briefing

        workspace.jobs.start(JOB, "", work, self._show)

    def export(self) -> None:
        from wqdesk.engine.report.today.daily_report import daily_report

        if briefing := self.briefing:
            name = tr("Daily report {day}", day=str(briefing.lab.day or ""))
            self.workspace.logbook_sync.after_writing(
                lambda: export_report(self.workspace, self, name, partial(daily_report, briefing), pdf_first=True)
            )

    def follow(self, link: Link) -> None:
        """Shows the detail that a link leads to."""
        from wqdesk.ui.pages.estimate.predict import PredictPanel

        workspace = self.workspace
        if link.cell:
            workspace.messages.cell_wanted.emit(link.cell)
            return
        if link.model and link.model is not workspace.model:
            workspace.show_model(link.model)
        workspace.page_wanted.emit(link.page)
        predict = self.window().findChild(PredictPanel)
        if link.sample is not None and predict and self.briefing and workspace.samples:
            predict.go_to_sample(place_in(workspace.samples, self.briefing.lab.samples, link.sample))

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide) and hasattr(self, "agenda"):
            self._spare_messages()
        return handled

    def _present_facts(self) -> tuple[object, ...]:
        """Returns all that the briefing is made from, apart from the logbook's entries."""
        workspace = self.workspace
        settings = [workspace.setting(name) for name in (BENCH_SETTING, PERMIT_SETTING)]
        names = workspace.lab, workspace.plant.name, workspace.question
        day = self.chosen_day or dt.date.today()
        return (
            workspace.samples,
            workspace.models,
            workspace.limits,
            workspace.without,
            workspace.plant.journal,
            settings,
            names,
            day,
        )

    def _follow_facts(self) -> None:
        if self._facts != self._present_facts():
            self.invalidate()

    def _follow_logbook(self) -> None:
        self._logbook_is_newer = True
        self.invalidate()

    def _pick_day(self, picked: QDate) -> None:
        self.show_day(dt.date(picked.year(), picked.month(), picked.day()))

    def _spare_messages(self) -> None:
        shown: list[Alert] = []
        if (briefing := self.briefing) and self.isVisible():
            shown = [*briefing.every_alert, *(Alert((query_finding(briefing.lab, each),)) for each in briefing.queries)]
        self.workspace.messages.set_alerts_on_page(shown[:MOST_SPARED])

    def _show(self, briefing: Briefing | UserError) -> None:
        workspace = self.workspace
        if isinstance(briefing, UserError):
            question = getattr(briefing, "question", None)
            choices = (
                [(each.text, partial(workspace.answer, question, each.value)) for each in question.answers]
                if question
                else []
            )
            detail = question.text if question else window_text(briefing.notice)
            self._show_answer(Answer(tr("The permit cannot be checked yet."), Tone.WATCH, detail), choices)
            self._content.hide()
            return
        self.briefing = briefing
        self._content.show()
        self._content.setEnabled(True)
        self._show_day(briefing.lab.day)
        answer = answer_of(briefing)
        self._show_answer(answer, self._answer_choices(briefing, answer))
        self.agenda.show_briefing(briefing, answer.alert)
        open_periods = [each for each in briefing.status.periods if each.takes_trial_values][:MOST_LIMITS]
        self.limits.show_lines(*limit_lines(briefing, self.sample_filter, MOST_LIMITS), open_periods)
        is_network = briefing.lab.is_network
        self.limits.set_title(tr("Limits") if is_network else tr("Permit limits"))
        self._limits_half.setVisible(bool(briefing.lab.limits) or not is_network)
        self.monthly_button.setVisible(bool(briefing.lab.limits))
        self.details.setVisible(bool(briefing.lab.assessed))
        self._show_recent()
        self._spare_messages()
        if self._logbook_is_newer:
            self.invalidate()

    def _answer_choices(self, briefing: Briefing, answer: Answer) -> list[Choice]:
        choices: list[Choice] = []
        if last := briefing.last_sample_if_stale:
            choices.append((tr("View as of {day}", day=last), partial(self.show_day, last)))
        if answer.alert is None or (choices and answer.alert.column is None):
            return choices
        if answer.alert.first.fact is Lack.PLANT:
            return [(tr("Choose the plant…"), self.workspace.owner_wanted.emit)]
        return choices + self.agenda.alert_choices(answer.alert, alert_words(answer.alert, briefing.lab))

    def _show_answer(self, answer: Answer, choices: Sequence[Choice]) -> None:
        self.answer.show_finding(answer.headline, answer.detail, answer.tone)
        clear(self.answer.tools)
        self.answer_buttons = {name: button(no_mnemonic(name), act) for name, act in choices}
        self.answer.tools.addWidget(holder(column(*self.answer_buttons.values())))

    def _show_day(self, day: dt.date | None) -> None:
        for widget in (self.day, self._weekday):
            widget.setVisible(day is not None)
        self.back_button.setVisible(self.chosen_day is not None)
        if day:
            self._weekday.setText(WEEKDAYS[day.weekday()])
            self._weekday.setMinimumWidth(0)
            self.day.blockSignals(True)
            self.day.setDate(QDate(day.year, day.month, day.day))
            self.day.blockSignals(False)

    def _show_recent(self) -> None:
        """The plots take long to build, so they are made only once they are asked for."""
        if not (self.details.is_open and self.briefing):
            return
        if self.recent is None:
            from wqdesk.ui.pages.today.recent import RecentView

            self.recent = RecentView(self.follow)
            self.details.body.addWidget(self.recent)
        self.recent.show_briefing(self.briefing, self.sample_filter)

    def _try_values(self, period: PeriodStatus) -> None:
        from wqdesk.ui.pages.today.what_if import WhatIfDialog

        WhatIfDialog(self, period).open()

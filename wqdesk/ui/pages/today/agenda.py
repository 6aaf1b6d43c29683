"""The morning's tasks and alerts, each with the buttons that deal with it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledgment, withdrawal
from wqdesk.engine.briefing.alert import Alert, Level
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.tasks import Task, TaskKind
from wqdesk.engine.core.text import listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.report.today.alert_words import LEVEL_TONES, AlertWords, alert_words
from wqdesk.engine.report.today.answer import acknowledged_text
from wqdesk.engine.report.today.links import Link
from wqdesk.engine.report.today.task_words import task_words
from wqdesk.engine.samples.questions import Question
from wqdesk.ui.app.theme import PAD, TIGHT
from wqdesk.ui.pages.queries.answering import QueryCard
from wqdesk.ui.pages.today.acknowledging import AcknowledgeDialog
from wqdesk.ui.pages.today.missing_models import train_missing_models, untrained_tests
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, clear, column, label, row, tip, with_units_whole
from wqdesk.ui.widgets.cards import Card, Choice, Details, QuestionCard, StatusIcon, link_button

MOST_QUERIES = 3
MOST_ALERTS = 4
MOST_FOLDED = 100
_TASK_ICONS = {
    TaskKind.READ_BOTTLES: "bottles",
    TaskKind.SET_BOTTLES: "bottles",
    TaskKind.ENTER_RESULTS: "data",
    TaskKind.OVERDUE_RESULT: "clock",
    TaskKind.TAKE_SAMPLE: "permit",
    TaskKind.QUERY: "queries",
    TaskKind.REPORT_DUE: "reports",
}
# The others go by themselves, once the workbook shows that they are done.
_TICKED_OFF = (TaskKind.READ_BOTTLES, TaskKind.SET_BOTTLES, TaskKind.REPORT_DUE)


class AgendaItem(QWidget):
    """One task or alert: its icon, what it is, what explains it, and its links."""

    def __init__(self, text: str, detail: str, choices: Sequence[Choice], tone: Tone, shape: str = "") -> None:
        super().__init__()
        self.text = sentences(text, detail)
        self.buttons = {name: link_button(name, act) for name, act in choices}
        words = column(label(with_units_whole(text), "" if tone is Tone.PLAIN else "heading"))
        if detail:
            words.addWidget(label(with_units_whole(detail), "faint" if tone is Tone.PLAIN else ""))
        words.addStretch(1)
        words.setSpacing(TIGHT // 2)
        # A task's two short links fit on one line, which keeps the list short.
        links = row(*self.buttons.values()) if tone is Tone.PLAIN else column(*self.buttons.values())
        links.setSpacing(0)
        layout = row(column(StatusIcon(tone, shape), STRETCH), words, column(links, STRETCH))
        layout.setStretchFactor(words, 1)
        self.setLayout(layout)
        self.setAccessibleName(self.text)


class Agenda(QWidget):
    def __init__(self, workspace: WindowState, follow: Callable[[Link], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self._follow = follow
        self._briefing: Briefing | None = None
        self._folded: list[Alert] = []
        self.task_items: list[AgendaItem] = []
        self.query_cards: list[QueryCard] = []
        self.alert_items: list[AgendaItem] = []
        self.tasks = Card(tr("To do"))
        self.train_button = link_button(tr("Train the missing models"), partial(train_missing_models, workspace))
        self.tasks.tools.addWidget(self.train_button)
        self.alerts = Card(tr("Other alerts"))
        self.more = Details("")
        self.more.toggled.connect(self._fill_folded)
        layout = column(self.tasks, self.alerts, self.more, STRETCH)
        layout.setSpacing(PAD)
        self.setLayout(layout)

    def show_briefing(self, briefing: Briefing, told: Alert | None) -> None:
        """Shows the tasks, and the alerts other than the one that the answer has `told`."""
        self._briefing = briefing
        self._show_tasks(briefing)
        # A query and a question are among the tasks, with their answers.
        alerts, reservations = (
            [alert for alert in each if alert is not told and not isinstance(alert.first.fact, Query | Question)]
            for each in (briefing.alerts, briefing.reservations)
        )
        clear(self.alerts.body)
        self.alert_items = [self._alert_item(alert) for alert in alerts[:MOST_ALERTS]]
        for item in self.alert_items:
            self.alerts.body.addWidget(item)
        self.alerts.setVisible(bool(alerts))
        self._folded = [*alerts[MOST_ALERTS:], *reservations, *briefing.acknowledged]
        counts = len(alerts[MOST_ALERTS:]), len(reservations), len(briefing.acknowledged)
        parts = (
            trn("{count} more alert", "{count} more alerts", counts[0]),
            trn("{count} minor item", "{count} minor items", counts[1]),
            trn("{count} acknowledged", "{count} acknowledged", counts[2]),
        )
        self.more.set_title(" · ".join(part for part, count in zip(parts, counts, strict=True) if count))
        self.more.setVisible(bool(self._folded))
        self._fill_folded()

    def alert_choices(self, alert: Alert, words: AlertWords) -> list[Choice]:
        """Returns the buttons for an alert: its detail, and acknowledging it where that changes anything."""
        choices: list[Choice] = [
            (tr("Show the cell") if words.link.cell else tr("Details"), partial(self._follow, words.link))
        ]
        if alert.acknowledgment:
            content = withdrawal([each.key for each in alert.findings], words.finding)
            return [*choices, (tr("Reopen"), partial(self._add_to_journal, content))]
        can_be_settled = alert.level >= Level.ATTENTION or alert.first.once_acknowledged < alert.level
        if can_be_settled and not isinstance(alert.first.fact, Query):
            choices.append((tr("Acknowledge…"), partial(self._acknowledge, alert, words.finding)))
        return choices

    def _show_tasks(self, briefing: Briefing) -> None:
        body = self.tasks.body
        clear(body)
        self.task_items = []
        self.query_cards = []
        questions = (each.first.fact for each in briefing.every_alert if isinstance(each.first.fact, Question))
        if question := next(questions, None):
            answers = [(each.text, partial(self._workspace.answer, question, each.value)) for each in question.answers]
            body.addWidget(QuestionCard(question.text, answers, shape="question"))
        queries = [task.fact for task in briefing.tasks if task.kind is TaskKind.QUERY]
        for task in briefing.tasks:
            if task.kind is not TaskKind.QUERY:
                self.task_items.append(self._task_item(task, briefing))
                body.addWidget(self.task_items[-1])
        for query in queries[:MOST_QUERIES]:
            self.query_cards.append(QueryCard(self._workspace, briefing.lab.samples, query))
            body.addWidget(self.query_cards[-1])
        if more := len(queries[MOST_QUERIES:]):
            text = trn("{count} more query", "{count} more queries", more)
            body.addWidget(link_button(text, partial(self._follow, Link("queries"))))
        if not body.count():
            body.addWidget(label(tr("Nothing is due today."), "faint"))
        untrained = [each.heading.short_name for each in untrained_tests(self._workspace) if each.heading.is_bod]
        self.train_button.setVisible(bool(untrained))
        self.train_button.setToolTip(tip(tr("These have no model yet: {tests}.", tests=listed(untrained))))

    def _task_item(self, task: Task, briefing: Briefing) -> AgendaItem:
        words = task_words(task, briefing.lab)
        choices: list[Choice] = [(tr("Open"), partial(self._follow, words.link))]
        if task.kind in _TICKED_OFF:
            choices.append((tr("Done"), partial(self._add_to_journal, acknowledgment([task.key], words.title, ""))))
        return AgendaItem(words.title, words.detail, choices, Tone.PLAIN, _TASK_ICONS[task.kind])

    def _alert_item(self, alert: Alert) -> AgendaItem:
        assert self._briefing
        words = alert_words(alert, self._briefing.lab)
        choices = self.alert_choices(alert, words)
        if alert.acknowledgment:
            return AgendaItem(words.finding, acknowledged_text(alert), choices, Tone.PLAIN, "tick")
        return AgendaItem(words.finding, words.advice, choices, LEVEL_TONES[alert.level])

    def _fill_folded(self) -> None:
        """Wording an alert takes time, so the folded ones are made only when they are opened."""
        clear(self.more.body)
        for alert in self._folded[:MOST_FOLDED] if self.more.is_open else ():
            self.more.body.addWidget(self._alert_item(alert))
        if self.more.is_open and (rest := len(self._folded[MOST_FOLDED:])):
            self.more.body.addWidget(
                label(trn("{count} more line is not shown.", "{count} more lines are not shown.", rest))
            )

    def _acknowledge(self, alert: Alert, finding: str) -> None:
        AcknowledgeDialog(self, self._workspace, alert, finding).open()

    def _add_to_journal(self, content: dict[str, object]) -> None:
        self._workspace.add_to_journal(ACKNOWLEDGMENT, content, self._workspace.initials)

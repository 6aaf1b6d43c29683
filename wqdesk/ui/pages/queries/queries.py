"""The Queries page: what looks wrong in recent samples, the older queries, and the audit trail."""

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.quality.answers import ANSWER, Answer, answers_in
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import Review, is_lab_test, review
from wqdesk.engine.report.views.queries import audit_trail, latest_date, queries_table
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.queries.answering import LeaveOutResultDialog, QueryCard, initials_box, withdraw
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, captioned, clear, column, extend
from wqdesk.ui.widgets.cards import Details, Finding
from wqdesk.ui.widgets.table_view import TableView

JOB = "queries"
MOST_CARDS = 6
TABLE_HEIGHT = 220


class QueriesPanel(Panel):
    exports = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Queries"), workspace.samples_changed, workspace.journal_changed)
        self.finding = Finding()
        self.cards: list[QueryCard] = []
        self.listed_table = _list_view()
        self.trail_table = _list_view()
        self.initials = initials_box(workspace)
        self.withdraw_button = button(tr("&Withdraw the answer"), self._withdraw)
        self.leave_out_button = button(tr("&Leave out a result…"), lambda: LeaveOutResultDialog(workspace, self).open())
        self._review: Review | None = None
        self._listed: list[Query] = []
        self._answers: tuple[Answer, ...] = ()
        self._cards = column()
        self._chosen = column()
        self.listed = Details("", self.listed_table, self._chosen)
        withdrawal = captioned(tr("Your &initials"), self.initials, self.withdraw_button, STRETCH)
        self.trail = Details("", self.trail_table, withdrawal)
        extend(self.tools, self.leave_out_button, button(tr("E&xport…"), self.export))
        self.body.addLayout(column(self.finding, self._cards, self.listed, self.trail, STRETCH))
        self.listed_table.row_picked.connect(self._show_chosen)
        self.trail_table.row_picked.connect(self._follow_answer)

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def refresh(self) -> None:
        samples = self.workspace.samples
        assert samples is not None
        # The old cards must not take a second answer while the checks run.
        self._enable_answers(False)
        self.workspace.jobs.start(JOB, "", lambda _: review(samples), self._show)

    def export(self) -> None:
        if self._review is None or self.need():
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))
            return
        found, journal = self._review, self.workspace.journal(ANSWER)
        title = tr("Open queries")
        self.export_sheets(
            tr("Queries"), lambda: [queries_table(found.typed, found.queries, title), audit_trail(found.typed, journal)]
        )

    def _show(self, found: Review) -> None:
        self._enable_answers(True)
        self._review = found
        samples = found.typed
        dates = {query: latest_date(samples, query) for query in found.queries}
        newest_first = sorted(found.queries, key=lambda query: int(dates[query].astype(np.int64)), reverse=True)
        recent = [query for query in newest_first if dates[query] > samples.calendar_day - CURRENT_DAYS]
        self._listed = [query for query in newest_first if query not in recent[:MOST_CARDS]]
        self._show_finding(len(recent), len(newest_first) - len(recent))
        clear(self._cards)
        self.cards = [QueryCard(self.workspace, samples, query) for query in recent[:MOST_CARDS]]
        for card in self.cards:
            self._cards.addWidget(card)
            card.show()
        self._show_list(is_all_older=len(recent) <= MOST_CARDS)
        self._show_trail()

    def _enable_answers(self, enabled: bool) -> None:
        for widget in (*self.cards, self.listed, self.trail):
            widget.setEnabled(enabled)

    def _show_finding(self, recent: int, older: int) -> None:
        if recent:
            headline = trn("{count} query needs your answer.", "{count} queries need your answer.", recent)
            detail = tr(
                "Until you answer, averages use the workbook's value, and warnings use whichever value is worse."
            )
            self.finding.show_finding(headline, detail, Tone.WATCH)
        elif older:
            rest = trn("{count} older query is open.", "{count} older queries are open.", older)
            advice = (
                tr("Answer it before you report on that period.")
                if older == 1
                else tr("Answer them before you report on those periods.")
            )
            headline = tr("No queries on samples taken in the past {days} days.", days=CURRENT_DAYS)
            self.finding.show_finding(headline, sentences(rest, advice))
        else:
            assert self._review
            count = sum(int(each.has_value.sum()) for each in self._review.typed.results if is_lab_test(each.heading))
            detail = trn(
                "{count} result was checked for typing errors, unit changes, and wrong dates or sites.",
                "{count} results were checked for typing errors, unit changes, and wrong dates or sites.",
                count,
            )
            self.finding.show_finding(tr("No open queries."), detail, Tone.GOOD)

    def _show_list(self, *, is_all_older: bool) -> None:
        assert self._review
        count = len(self._listed)
        place = min(max(self.listed_table.currentIndex().row(), 0), count - 1)
        title = (
            tr("Older queries ({count})", count=count) if is_all_older else tr("More queries ({count})", count=count)
        )
        self.listed.set_title(title)
        self.listed.setVisible(bool(count))
        self.listed_table.show_table(queries_table(self._review.typed, self._listed, title))
        self._show_chosen(-1)
        if count:
            self.listed_table.selectRow(place)
            self.listed.set_open(self.listed.is_open or not self.cards)

    def _show_chosen(self, place: int) -> None:
        clear(self._chosen)
        if self._review and 0 <= place < len(self._listed):
            card = QueryCard(self.workspace, self._review.typed, self._listed[place])
            self._chosen.addWidget(card)
            card.show()

    def _show_trail(self) -> None:
        assert self._review
        journal = self.workspace.journal(ANSWER)
        self._answers = answers_in(journal)[::-1]
        self.trail.set_title(tr("Audit trail ({count})", count=len(self._answers)))
        self.trail.setVisible(bool(self._answers))
        self.trail_table.show_table(audit_trail(self._review.typed, journal))
        self.initials.setText(self.workspace.initials)
        self.trail_table.selectRow(0)
        self.trail.set_open(self.trail.is_open or not self._review.queries)

    def _follow_answer(self, place: int) -> None:
        self.withdraw_button.setEnabled(0 <= place < len(self._answers) and not self._answers[place].withdrawn)

    def _withdraw(self) -> None:
        chosen = self.trail_table.selected_rows
        if not (initials := self.initials.text().strip()):
            self.workspace.messages.report(UserError("no_initials", tr("Type your initials first.")))
        elif len(chosen):
            withdraw(self.workspace, self._answers[chosen[0]].id, initials)


def _list_view() -> TableView:
    view = TableView(by_rows=True)
    view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    view.setFixedHeight(TABLE_HEIGHT)
    return view

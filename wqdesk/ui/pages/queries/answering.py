"""Answering one query in a click, and leaving a result out of the record with a reason."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import first_sentence, format_date, sentences, tr
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, unqueried, withdrawal_content
from wqdesk.engine.quality.cells import UnreadableCell
from wqdesk.engine.quality.queries import Change, Likeness, Query, entry
from wqdesk.engine.report.views.queries import cells_text
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.samples import Samples
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import FormDialog, captioned, combo, fill_combo, label
from wqdesk.ui.widgets.cards import Choice, QuestionCard
from wqdesk.ui.widgets.flow import flow

LONGEST_INITIALS = 24
LONGEST_REASON = 500
LISTED_RESULTS = 500
ARROW_ROOM = 48
REASONS = tr("Typing error"), tr("Failed QC"), tr("Sampling error"), tr("Analyzer fault"), tr("Abnormal operation")


def initials_box(workspace: WindowState) -> QLineEdit:
    """Returns a small box that starts with the initials last used."""
    box = QLineEdit(workspace.initials, maxLength=LONGEST_INITIALS)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("M") * 5)
    return box


class ReasonBox(QComboBox):
    """A box in which to choose a usual reason for leaving something out, or to type another."""

    def __init__(self) -> None:
        super().__init__(editable=True)
        self.addItems(REASONS)
        self.setCurrentIndex(-1)
        if edit := self.lineEdit():
            edit.setMaxLength(LONGEST_REASON)

    def given(self) -> str:
        """Returns the reason. Raises UserError if there is none."""
        if reason := self.currentText().strip():
            return reason
        raise UserError("no_reason", tr("Choose or type a reason."))


class QueryCard(QuestionCard):
    """One query with the buttons that answer it. `samples` are those that were reviewed, such as an earlier day's."""

    def __init__(self, workspace: WindowState, samples: Samples, query: Query) -> None:
        finding, advice = first_sentence(query.text)
        is_words = query.code == UnreadableCell.code
        choices: list[Choice] = [
            (
                tr("It is only a remark") if is_words else tr("It is right as typed"),
                partial(self._answer, Decision.RIGHT),
            ),
            (query.proposal.text, partial(self._answer, Decision.USE_PROPOSAL)),
            (tr("Leave it out…"), self._leave_out),
        ]
        super().__init__(finding, choices, detail=sentences(advice, cells_text(query.cells)), shape="queries")
        self.query = query
        self._workspace = workspace
        self._keep = partial(_keep_answer, workspace, workspace.plant.key, samples, query)
        self.initials = initials_box(workspace)
        self.like_cells = QCheckBox(tr("Also for similar cells, now and later"))
        self.problem = label(tr("Type your initials first."), "heading")
        options = [] if query.likeness is Likeness.NONE else [self.like_cells]
        self.body.addLayout(flow(captioned(tr("Your initials"), self.initials), *options))
        self.body.addWidget(self.problem)
        self.problem.hide()

    def _answer(self, decision: Decision) -> None:
        if initials := self.initials.text().strip():
            self._keep(decision, "", initials, self.like_cells.isChecked())
        else:
            self.problem.show()
            self.initials.setFocus()

    def _leave_out(self) -> None:
        # The card may be gone by the time the dialog is accepted, so the dialog keeps nothing of it.
        keep, like_cells = self._keep, self.like_cells.isChecked()
        is_row = self.query.proposal.change in (Change.DATE, Change.SITE, Change.NOT_A_SAMPLE)
        effect = tr("Every result in these rows will be left out.") if is_row else ""
        dialog = ReasonDialog(
            self._workspace,
            self.window(),
            sentences(first_sentence(self.query.text)[0], effect),
            lambda reason, initials: keep(Decision.LEAVE_OUT, reason, initials, like_cells),
        )
        dialog.initials.setText(self.initials.text())
        dialog.open()


class ReasonDialog(FormDialog):
    """Asks why something is left out of the record, and by whom."""

    def __init__(self, workspace: WindowState, parent: QWidget, subject: str, keep: Callable[[str, str], None]) -> None:
        self._keep = keep
        self.reason = ReasonBox()
        self.initials = initials_box(workspace)
        self.form = QFormLayout()
        self.form.addRow(tr("&Reason"), self.reason)
        self.form.addRow(tr("Your &initials"), self.initials)
        heading = label(subject, "heading")
        effect = tr("It will not count in any average, limit or model. The audit trail keeps it, with your reason.")
        super().__init__(parent, tr("Leave out of the record"), tr("Leave out"), heading, self.form, label(effect))
        heading.setVisible(bool(subject))
        self.reason.setFocus()

    def apply(self) -> None:
        reason = self.reason.given()
        if not (initials := self.initials.text().strip()):
            raise UserError("no_initials", tr("Type your initials first."))
        self._keep(reason, initials)


class LeaveOutResultDialog(ReasonDialog):
    """Leaves out any result. It starts at the sample in `row`, and at the test with this header."""

    def __init__(self, workspace: WindowState, parent: QWidget, row: int | None = None, header: str = "") -> None:
        super().__init__(workspace, parent, "", self._leave_out)
        assert workspace.samples is not None
        self._workspace = workspace
        self._plant = workspace.plant.key
        self._samples = workspace.samples
        self._row = row
        rows = slice(None) if row is None else [row]
        filled = [each for each in self._samples.results if (each.has_value | each.is_unread)[rows].any()]
        chosen = next((each.name for each in filled if header in (each.name, each.heading.title)), None)
        self.test = combo({each.name: each.heading.title for each in filled}, chosen)
        self.sample = combo()
        self.form.insertRow(0, tr("&Test"), self.test)
        self.form.insertRow(1, tr("Re&sult"), self.sample)
        self.test.currentIndexChanged.connect(self._list_results)
        self._list_results()

    def _list_results(self) -> None:
        samples = self._samples
        column = samples.column_named(self.test.currentData() or "")
        self.accept_button.setEnabled(column is not None)
        if column is None or column.role is not Role.RESULT:
            return
        rows = np.flatnonzero(column.has_value | column.is_unread) if self._row is None else np.array([self._row])
        newest_first = rows[np.argsort(samples.dates[rows], kind="stable")][::-1][:LISTED_RESULTS].tolist()

        def name(row: int) -> str:
            parts = format_date(samples.dates[row]), samples.sites[row], column.address(row) or ""
            return f"{entry(column, row)}  ({', '.join(filter(None, parts))})"

        fill_combo(self.sample, {row: name(row) for row in newest_first}, newest_first[0])
        self.sample.setMinimumWidth(self.sample.view().sizeHintForColumn(0) + ARROW_ROOM)
        self.adjustSize()

    def _leave_out(self, reason: str, initials: str) -> None:
        column = self._samples.column_named(self.test.currentData())
        assert column is not None
        query = unqueried(self._samples, column, self.sample.currentData())
        _keep_answer(self._workspace, self._plant, self._samples, query, Decision.LEAVE_OUT, reason, initials, False)


def withdraw(workspace: WindowState, answer_id: str, initials: str) -> None:
    """Takes an answer back. The audit trail keeps both acts."""
    workspace.add_to_journal(ANSWER, withdrawal_content(answer_id), initials)
    workspace.messages.confirm(tr("The answer was withdrawn."))


def _keep_answer(
    workspace: WindowState,
    plant: str,
    samples: Samples,
    query: Query,
    decision: Decision,
    reason: str,
    initials: str,
    like_cells: bool,
) -> None:
    if workspace.plant.key != plant:
        return
    content = answer_content(samples, query, decision, reason, like_cells=like_cells)
    workspace.add_to_journal(ANSWER, content, initials)

    def undo() -> None:
        if workspace.plant.key == plant:
            withdraw(workspace, content["id"], initials)

    saved = tr("Your answer was saved as {initials}.", initials=initials)
    unchanged = "" if decision is Decision.RIGHT else tr("The workbook itself is unchanged.")
    workspace.messages.confirm(sentences(saved, unchanged), MessageAction(tr("Undo"), undo))

"""Leaving samples, periods and sites out of training, from a table or a plot, and putting them back."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from PySide6.QtWidgets import QDialog, QWidget

from wqdesk.engine.core.arrays import Ints, texts
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.samples.exclusions import Exclusion, left_out_rows, put_back
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.ui.app.theme import PAD
from wqdesk.ui.pages.queries.answering import LeaveOutResultDialog, ReasonBox
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, FormDialog, add_command, button, caption, column, label, row
from wqdesk.ui.widgets.scope_form import ScopeForm
from wqdesk.ui.widgets.table_view import TableView


class LeaveOutDialog(FormDialog):
    """Asks for the reason. Without `rows`, it also asks for the sites and dates, starting from `scope`."""

    def __init__(
        self, workspace: WindowState, parent: QWidget, rows: Sequence[int] = (), scope: SampleFilter | None = None
    ) -> None:
        assert workspace.samples is not None
        self._workspace = workspace
        self._samples = samples = workspace.samples
        self._rows = rows
        self.form = None if len(rows) else ScopeForm(samples, scope or SampleFilter())
        self.reason = ReasonBox()
        subject = self.form or label(Exclusion.of_samples(samples, rows, "").subject, "heading")
        effect = label(tr("They stay in the workbook, and still count against limits. The model's report lists them."))
        reason_row = row(caption(tr("&Reason"), self.reason), self.reason, grow=self.reason)
        super().__init__(parent, tr("Leave out of training"), tr("Leave out"), subject, effect, reason_row)
        self.reason.setFocus()

    def apply(self) -> None:
        if self.form is None:
            _add(self._workspace, Exclusion.of_samples(self._samples, self._rows, self.reason.given()))
        elif self.form.scope:
            _add(self._workspace, Exclusion(self.reason.given(), scope=self.form.scope))
        else:
            text = tr("Select a site or choose the dates. Otherwise nothing would be left to train on.")
            raise UserError("nothing_chosen", text)


class LeftOutDialog(QDialog):
    """Lists what is left out, and puts it back."""

    def __init__(self, workspace: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Left out of training"))
        self._workspace = workspace
        self.table = TableView(wordy=True, by_rows=True)
        self.put_back_button = button(tr("&Put back"), self._put_back)
        add = button(tr("&Leave out a site or period…"), lambda: LeaveOutDialog(workspace, self).open())
        advice = label(tr("To leave out single samples, right-click them in the Data table or in a site's plot."))
        buttons = row(self.put_back_button, add, STRETCH, button(tr("Close"), self.accept))
        self.setLayout(column(advice, self.table, buttons, margins=(PAD, PAD, PAD, PAD)))
        self.resize(760, 360)
        self.finished.connect(self.deleteLater)
        workspace.study_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        samples = self._workspace.samples
        exclusions = self._workspace.exclusions
        counts = [0 if samples is None else each.covers(samples).sum() for each in exclusions]
        fields = (
            Field(tr("Reason"), texts([each.reason for each in exclusions])),
            Field(tr("Samples in this sheet"), np.array(counts, int)),
            Field(tr("Left out"), texts([each.subject for each in exclusions])),
        )
        self.table.show_table(Table(tr("Left out of training"), fields))
        self.table.selectRow(0)
        self.put_back_button.setEnabled(bool(exclusions))

    def _put_back(self) -> None:
        chosen = self.table.selected_rows
        if len(chosen):
            remaining = [each for place, each in enumerate(self._workspace.exclusions) if place not in chosen]
            _change(self._workspace, remaining, tr("Put back into training."))


def leave_out_samples(workspace: WindowState, parent: QWidget, rows: Iterable[int]) -> None:
    """Asks for a reason, and leaves these rows of the open samples out of training."""
    if workspace.samples is None:
        return
    if new := sorted(set(map(int, rows)) - workspace.left_out):
        LeaveOutDialog(workspace, parent, rows=new).open()
    else:
        workspace.messages.report(
            UserError("nothing_chosen", tr("First select samples that are not already left out."))
        )


def leave_out_scope(workspace: WindowState, parent: QWidget, scope: SampleFilter) -> None:
    """Asks for a reason, and leaves out sites or a period. The user may still change which."""
    if workspace.samples is not None:
        LeaveOutDialog(workspace, parent, scope=scope).open()


def put_back_samples(workspace: WindowState, parent: QWidget, rows: Iterable[int]) -> None:
    """Puts these samples back. Where a whole site or period holds one out, it shows the list to choose from."""
    samples = workspace.samples
    if samples is None:
        return
    chosen = set(map(int, rows))
    remaining = put_back(workspace.exclusions, samples, chosen)
    if remaining != workspace.exclusions:
        _change(workspace, remaining, tr("Put back into training."))
    if not chosen.isdisjoint(left_out_rows(samples, remaining).tolist()):
        LeftOutDialog(workspace, parent).open()


def offer_in_table(workspace: WindowState, table: TableView, selected: Callable[[], Ints]) -> None:
    """Adds leaving out to a table's menu. `selected` gives the chosen rows' places among the open samples."""
    add_command(table, tr("Leave out of training…"), "", lambda: leave_out_samples(workspace, table, selected()))
    add_command(table, tr("Put back into training"), "", lambda: put_back_samples(workspace, table, selected()))

    def leave_out_result() -> None:
        if workspace.samples is not None and len(rows := selected()):
            header = table.table.fields[table.currentIndex().column()].name
            LeaveOutResultDialog(workspace, table, int(rows[0]), header).open()

    add_command(table, tr("Leave a result out of the record…"), "", leave_out_result)


def offer_in_chart(workspace: WindowState, chart: ChartView, sites: Callable[[], tuple[str, ...]] = tuple) -> None:
    """Adds leaving out to the menu of a plot whose series name their `samples`. `sites` are those that it shows."""

    def leave_out_point() -> None:
        leave_out_samples(workspace, chart, chart.pointed_samples)

    def put_back_point() -> None:
        put_back_samples(workspace, chart, chart.pointed_samples)

    def leave_out_period() -> None:
        leave_out_scope(workspace, chart, SampleFilter(sites(), *chart.days_in_view()))

    add_command(chart, tr("Leave this point out of training…"), "", leave_out_point)
    add_command(chart, tr("Put this point back into training"), "", put_back_point)
    add_command(chart, tr("Leave the period in view out of training…"), "", leave_out_period)


def _add(workspace: WindowState, exclusion: Exclusion) -> None:
    count = 0 if workspace.samples is None else int(exclusion.covers(workspace.samples).sum())
    done = trn("{count} sample is left out of training.", "{count} samples are left out of training.", count)
    _change(workspace, [*workspace.exclusions, exclusion], done)


def _change(workspace: WindowState, exclusions: Sequence[Exclusion], done: str) -> None:
    before = workspace.exclusions
    workspace.set_exclusions(exclusions)
    retrain = tr("The model in use is unchanged until you retrain it.") if workspace.models else ""

    def undo() -> None:
        if workspace.exclusions == tuple(exclusions):
            workspace.set_exclusions(before)
        workspace.messages.forget_outcomes()

    workspace.messages.confirm(sentences(done, retrain), MessageAction(tr("Undo"), undo))

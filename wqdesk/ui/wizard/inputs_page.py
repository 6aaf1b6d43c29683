"""The wizard's second page: which columns to estimate from, beside a plot of the target against each."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import format_share, tr
from wqdesk.engine.report.views.training_data import (
    INPUT_STATUSES,
    column_title,
    input_chart,
    input_correlation,
    input_text,
)
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.training.input_screening import InputAdvice, advise, leak_notice
from wqdesk.engine.training.recipe import DELAY
from wqdesk.ui.app.theme import TIGHT
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import banner, button, check_state, column, label, set_or_hide, tip
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.wizard.page import Draft, Step, WizardPage

NAME, FILLED, READY, STATUS, CORRELATION = range(5)
HEADERS = {
    NAME: (tr("Column"), ""),
    FILLED: (tr("Filled"), tr("Of the samples with a result to learn from, the share that also have this column.")),
    READY: (
        tr("Days to result"),
        tr("Days from sampling to the result, or 0 for the same day. Double-click to change it."),
    ),
    STATUS: (tr("Advice"), tr("Select a row to read the reason.")),
    CORRELATION: (tr("Correlation"), tr("Rank correlation with the results. Near 1 or −1 is strong, and 0 is none.")),
}
SEARCH_HELP = tr("After you pick a method, the program tries combinations of these columns to find the best few.")


class InputsPage(WizardPage):
    def __init__(self, draft: Draft) -> None:
        text = tr("The suggested inputs are already checked. An input must be known on the day you want the estimate.")
        super().__init__(draft, Step.INPUTS, tr("Which same-day tests should it use?"), text)
        self._advice: list[InputAdvice] = []
        self._items: list[tuple[QTreeWidgetItem, InputAdvice]] = []
        """In the sheet's order, which is not the list's."""
        self._advised_on: object = None
        self.list = _column_list()
        self.list.itemChanged.connect(self._changed)
        self.list.currentItemChanged.connect(self._show_input)
        self.list.itemDoubleClicked.connect(lambda _, place: self._edit_wait() if place == READY else None)
        self.chart = ChartView()
        self.reason = label()
        self.warning = banner("", "warning")
        self.search = QCheckBox(tr("Search for the best &few inputs"))
        self.search.setToolTip(tip(SEARCH_HELP))
        self.show_beside(column(self.list), column(self.chart, self.reason), self.chart, choice_share=4)
        self.body.addWidget(self.warning)
        self.body.addLayout(
            flow(
                button(tr("Check &suggested"), lambda: self.tick([a.column.name for a in self._advice if a.suggested])),
                button(tr("Un&check all"), lambda: self.tick([])),
                button(tr("Change &days to result…"), self._edit_wait),
                self.search,
            )
        )

    def initializePage(self) -> None:
        samples = self.draft.samples
        recipe = self.draft.recipe
        if self._advised_on == (recipe.target, recipe.ready_days):
            return
        self._advised_on = None
        self._advice = []
        self._items = []
        self.list.clear()
        self._follow_ticks()

        def work(progress: Progress) -> list[tuple[InputAdvice, float]]:
            target = find_column(samples, recipe.target)
            advice = advise(samples, recipe.target, recipe.ready_days, progress)
            return [(each, input_correlation(target, each.column)) for each in advice]

        self.start_job("", work, self._show)

    def tick(self, names: Collection[str]) -> None:
        with QSignalBlocker(self.list):
            for item, advice in self._items:
                item.setCheckState(NAME, check_state(advice.column.name in names))
        self._follow_ticks()

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(each.column.name for each in self._ticked())

    @property
    def candidates(self) -> tuple[str, ...]:
        """The inputs for a search. It is empty if the suggestion is unchanged, which also lets in the spare columns."""
        return () if self._ticked() == [each for each in self._advice if each.suggested] else self.ticked

    def isComplete(self) -> bool:
        return bool(self._advice and self.draft.recipe.inputs)

    def _show(self, found: list[tuple[InputAdvice, float]]) -> None:
        self._advice = [each for each, _ in found]
        self._advised_on = (self.draft.recipe.target, self.draft.recipe.ready_days)
        for each, correlation in found:
            strength = "" if np.isnan(correlation) else f"{correlation:.2f}"
            name = column_title(each.column.heading)
            item = QTreeWidgetItem(
                [name, format_share(each.filled), _days_text(each), INPUT_STATUSES[each.code], strength]
            )
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setToolTip(STATUS, tip(each.reason))
            for place in (FILLED, READY, CORRELATION):
                item.setTextAlignment(place, Qt.AlignmentFlag.AlignCenter)
            self._items.append((item, each))
        self.list.addTopLevelItems([item for item, each in sorted(self._items, key=lambda pair: _rank(pair[1]))])
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(
                first, NAME, QItemSelectionModel.SelectionFlag.SelectCurrent | QItemSelectionModel.SelectionFlag.Rows
            )
        self.tick([each.column.name for each in self._advice if each.suggested])
        if not found:
            self.complain(UserError("no_inputs", tr("The sheet has no other column of numbers to estimate from.")))

    def _show_input(self, item: QTreeWidgetItem | None) -> None:
        samples = self.draft.samples
        advice = next((each for own, each in self._items if own is item), None)
        target = find_column(samples, self.draft.recipe.target)
        self.chart.show_chart(input_chart(samples, target, advice.column) if advice else None)
        self.reason.setText(input_text(advice) if advice else "")

    def _edit_wait(self) -> None:
        if item := self.list.currentItem():
            self.list.editItem(item, READY)

    def _ticked(self) -> list[InputAdvice]:
        return [each for item, each in self._items if item.checkState(NAME) is Qt.CheckState.Checked]

    def _changed(self, item: QTreeWidgetItem, place: int) -> None:
        if place != READY:
            self._follow_ticks()
            return
        advice = next(each for own, each in self._items if own is item)
        if item.text(READY) == _days_text(advice):
            return
        try:
            days = float(DELAY.parse(item.text(READY).replace(",", ".")))
        except UserError as error:
            item.setText(READY, _days_text(advice))
            self.complain(error)
            return
        self.complain(None)
        if f"{days:g}" != _days_text(advice):
            self.draft.set(ready_days={**self.draft.recipe.ready_days, advice.column.name: days})
            QTimer.singleShot(0, self, self.initializePage)

    def _follow_ticks(self) -> None:
        ticked = self._ticked()
        self.draft.set(inputs=self.ticked)
        leaks = [leak_notice(each).text for each in ticked if each.leaks]
        none = [self._why_none()] if self._advice and not ticked else []
        set_or_hide(self.warning, "\n".join(leaks[:3] + none))
        self.completeChanged.emit()

    def _why_none(self) -> str:
        if any(each.code != "sparse" and not each.leaks for each in self._advice):
            return tr("Check at least one column.")
        if all(each.leaks for each in self._advice):
            return tr("No other column is ready before this test. Add same-day tests such as COD to the sheet.")
        return tr(
            "Too few samples have both this test and another one, for the same site and date. "
            "Open a sheet with more of them, or go back and pick another test."
        )


def _days_text(advice: InputAdvice) -> str:
    """Returns the days to a result. It is blank for a test that is usually sent out, until the user gives them."""
    return "" if advice.code == "slow" and not advice.ready_days else f"{advice.ready_days:g}"


def _column_list() -> QTreeWidget:
    columns = QTreeWidget()
    columns.setRootIsDecorated(False)
    columns.setAlternatingRowColors(True)
    columns.setWordWrap(True)
    columns.setAccessibleName(tr("Inputs"))
    columns.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
    columns.setStyleSheet(f"QTreeView::item {{ padding: {TIGHT}px; }}")
    columns.setHeaderLabels([title for title, _ in HEADERS.values()])
    header = columns.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
    header.moveSection(CORRELATION, FILLED)
    for place, (_, meaning) in HEADERS.items():
        columns.headerItem().setToolTip(place, tip(meaning))
    return columns


def _rank(advice: InputAdvice) -> tuple[bool, int, bool, bool, float]:
    """Sorts the suggested columns first, then those that could serve, and last the ones with gaps."""
    sparse = advice.code == "sparse"
    return not advice.suggested, advice.rank, advice.code != "spare", sparse, -advice.filled if sparse else 0.0

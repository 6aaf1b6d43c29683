"""From which columns."""

from collections.abc import Collection

from PySide6.QtCore import QItemSelectionModel, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QTreeWidget, QTreeWidgetItem

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import format_share, tr
from wqdesk.engine.training.input_screening import InputAdvice, advise, leak_notice
from wqdesk.engine.training.recipe import DELAY
from wqdesk.ui.widgets.basic import STRETCH, banner, button, row, tip
from wqdesk.ui.wizard.page import Draft, WizardPage

NAME, FILLED, READY = range(3)
READY_HELP = tr("Days from sampling to the result, 0 for the same day. Double-click to change it.")
FILLED_HELP = tr("Of the samples that have the slow result, the share that have this column too.")
SEARCH_HELP = tr("Once you have picked a model, it finds which few of these columns serve that model best.")


class InputsPage(WizardPage):
    def __init__(self, draft: Draft) -> None:
        text = tr(
            "Good choices start ticked, at the top. An input must be known on the day that you want the estimate."
        )
        super().__init__(draft, tr("From which columns?"), text)
        self._advice: list[InputAdvice] = []
        self._items: list[tuple[QTreeWidgetItem, InputAdvice]] = []
        """In the sheet's order, which is not the list's."""
        self._advised_on: object = None
        self.list = QTreeWidget()
        self.warning = banner("", "warning")
        self.list.setHeaderLabels([tr("Column"), tr("Filled"), tr("Ready after (days)"), tr("Why it starts unticked")])
        self.list.headerItem().setToolTip(READY, tip(READY_HELP))
        self.list.headerItem().setToolTip(FILLED, tip(FILLED_HELP))
        self.list.setRootIsDecorated(False)
        self.list.setAlternatingRowColors(True)
        self.list.setUniformRowHeights(True)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.setStyleSheet("QTreeView::item { padding: 3px 12px 3px 2px; }")
        self.list.itemChanged.connect(self._changed)
        self.list.itemDoubleClicked.connect(lambda _, place: self._edit_wait() if place == READY else None)
        self.search = QCheckBox(tr("&Add a step that searches for the best few"))
        self.search.setToolTip(tip(SEARCH_HELP))
        self.buttons = row(
            button(tr("&Suggested"), lambda: self.tick([each.column.name for each in self._advice if each.suggested])),
            button(tr("N&one"), lambda: self.tick([])),
            button(tr("Change days to &result…"), self._edit_wait),
            STRETCH,
            self.search,
        )
        self.body.addWidget(self.list)
        self.body.addWidget(self.warning)
        self.body.addLayout(self.buttons)
        self.warning.hide()

    def initializePage(self) -> None:
        samples = self.draft.samples
        recipe = self.draft.recipe
        if self._advised_on == (recipe.target, recipe.ready_days):
            return
        self._advised_on = None
        self._advice = []
        self._items = []
        self.list.clear()
        self._take_stock()
        self.draft.workspace.jobs.start(
            self.job_key,
            "",
            lambda progress: advise(samples, recipe.target, recipe.ready_days, progress),
            self._show,
            failed=self.complain,
        )

    def tick(self, names: Collection[str]) -> None:
        self.list.blockSignals(True)
        for item, advice in self._items:
            item.setCheckState(NAME, Qt.CheckState.Checked if advice.column.name in names else Qt.CheckState.Unchecked)
        self.list.blockSignals(False)
        self._take_stock()

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(each.column.name for each in self._ticked())

    @property
    def candidates(self) -> tuple[str, ...]:
        """For a search. If the ticks are as suggested there are none, which also lets in the spare columns."""
        return () if self._ticked() == [each for each in self._advice if each.suggested] else self.ticked

    def isComplete(self) -> bool:
        return bool(self._advice and self.draft.recipe.inputs)

    def _show(self, advice: list[InputAdvice]) -> None:
        self._advice = advice
        self._advised_on = (self.draft.recipe.target, self.draft.recipe.ready_days)
        for each in advice:
            item = QTreeWidgetItem(
                [each.column.heading.title, format_share(each.filled), f"{each.ready_days:g}", each.reason]
            )
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setToolTip(READY, tip(READY_HELP))
            self._items.append((item, each))
        self.list.addTopLevelItems([item for item, each in sorted(self._items, key=lambda pair: _rank(pair[1]))])
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(first, NAME, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.tick([each.column.name for each in advice if each.suggested])
        for place in (NAME, FILLED, READY):
            self.list.resizeColumnToContents(place)
        if not advice:
            self.complain(UserError("no_inputs", tr("The sheet has no other column of numbers to estimate it from.")))

    def _edit_wait(self) -> None:
        if item := self.list.currentItem():
            self.list.editItem(item, READY)

    def _ticked(self) -> list[InputAdvice]:
        return [each for item, each in self._items if item.checkState(NAME) is Qt.CheckState.Checked]

    def _changed(self, item: QTreeWidgetItem, place: int) -> None:
        if place != READY:
            self._take_stock()
            return
        advice = next(each for own, each in self._items if own is item)
        try:
            days = float(DELAY.parse(item.text(READY).replace(",", ".")))
        except UserError as error:
            item.setText(READY, f"{advice.ready_days:g}")
            self.complain(error)
            return
        self.complain(None)
        if days != advice.ready_days:
            self.draft.set(ready_days={**self.draft.recipe.ready_days, advice.column.name: days})
            QTimer.singleShot(0, self, self.initializePage)

    def _take_stock(self) -> None:
        ticked = self._ticked()
        self.draft.set(inputs=self.ticked)
        leaks = [leak_notice(each).text for each in ticked if each.leaks]
        none = [self._why_none()] if self._advice and not ticked else []
        self.warning.setText("\n".join(leaks[:3] + none))
        self.warning.setVisible(bool(leaks or none))
        self.completeChanged.emit()

    def _why_none(self) -> str:
        if any(each.code != "sparse" and not each.leaks for each in self._advice):
            return tr("Tick at least one column.")
        if all(each.leaks for each in self._advice):
            return tr("No column is known before the slow result. Add the quick tests to the sheet, or go back.")
        return tr(
            "Too few samples have both the slow result and another test. A model learns from samples that have both, "
            "with the same site and date. Open a sheet with more of them, or go back and choose another test."
        )


def _rank(advice: InputAdvice) -> tuple[bool, int, bool, bool, float]:
    """The suggested columns, then those that could serve, and last the ones with gaps."""
    sparse = advice.code == "sparse"
    return not advice.suggested, advice.rank, advice.code != "spare", sparse, -advice.filled if sparse else 0.0

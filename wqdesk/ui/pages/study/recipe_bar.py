"""The controls for a study's target, inputs and model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.report.views.training_data import column_title
from wqdesk.engine.training.methods import METHODS
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.subject import study_recipe
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, caption, column, combo, fill_combo, label, no_mnemonic, row, tip

LONGEST_LIST_ON_A_BUTTON = 30


class RecipeBar(QWidget):
    """Changes the recipe that the study pages share. A page with `own_inputs` keeps the inputs to itself."""

    inputs_chosen = Signal(object)
    """With `own_inputs`, the names that the user has ticked."""

    def __init__(self, workspace: WindowState, *, with_model: bool = False, own_inputs: bool = False) -> None:
        super().__init__()
        self._workspace = workspace
        self._own_inputs = own_inputs
        self._ticked: tuple[str, ...] = ()
        self.target = combo()
        self.inputs = button("", self._ask_for_inputs)
        self.method = combo({key: method.title for key, method in METHODS.items()})
        self.target.activated.connect(lambda: self._change(target=self.target.currentData(), inputs=(), delay=None))
        self.method.activated.connect(lambda: self._change(model=self.method.currentData(), settings={}))
        inputs_caption = caption(tr("Candidates") if own_inputs else tr("Inputs"), self.inputs)
        layout = row(caption(tr("Target"), self.target), self.target, inputs_caption, self.inputs)
        if with_model:
            layout.addWidget(caption(tr("Method"), self.method))
            layout.addWidget(self.method)
        self.setLayout(layout)

    def show_recipe(self, recipe: Recipe) -> None:
        columns = filtered_samples(self._workspace).results
        self._ticked = recipe.inputs
        fill_combo(self.target, {each.name: column_title(each.heading) for each in columns}, recipe.target)
        self.method.setCurrentIndex(self.method.findData(recipe.model))
        labels = listed([each.heading.label for each in columns if each.name in recipe.inputs])
        if not labels:
            text: str = tr("all suitable columns") if self._own_inputs else tr("the suggested columns")
        elif len(labels) > LONGEST_LIST_ON_A_BUTTON:
            text = trn("{count} column", "{count} columns", len(recipe.inputs))
        else:
            text = labels
        self.inputs.setText(tr("{choice}…", choice=no_mnemonic(text)))
        self.inputs.setToolTip(tip(labels))

    def _change(self, **changes: Any) -> None:
        self._workspace.set_study(replace(study_recipe(self._workspace), **changes))

    def _ask_for_inputs(self) -> None:
        opened = self._workspace.samples
        target = self.target.currentData()
        columns = filtered_samples(self._workspace).results
        titles = {each.name: each.heading.title for each in columns if each.name != target}
        dialog = InputsDialog(titles, self._ticked, self)

        def accept() -> None:
            if self._workspace.samples is not opened:
                return
            if self._own_inputs:
                self.inputs_chosen.emit(dialog.ticked)
            else:
                self._change(inputs=dialog.ticked)

        dialog.accepted.connect(accept)
        dialog.open()


class InputsDialog(QDialog):
    def __init__(self, titles: Mapping[str, str], ticked: tuple[str, ...], parent: QWidget) -> None:
        super().__init__(parent)
        columns = QListWidget()
        self._items = {name: QListWidgetItem(title, columns) for name, title in titles.items()}
        self.tick(ticked)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        tick_all = button(tr("&All"), lambda: self.tick(tuple(titles)))
        tick_none = button(tr("&None"), lambda: self.tick(()))
        advice = label(tr("If none is checked, the suggested columns are used."))
        layout = column(advice, columns, row(tick_all, tick_none, STRETCH, buttons))
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.setWindowTitle(tr("Inputs"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Checked)

    def tick(self, names: tuple[str, ...]) -> None:
        for name, item in self._items.items():
            item.setCheckState(Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked)

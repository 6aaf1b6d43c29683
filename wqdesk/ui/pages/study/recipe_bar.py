"""The controls for a study's target, inputs and model."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.report.views.training_data import column_title
from wqdesk.engine.training.methods import METHODS
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.shared_recipe import study_recipe
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import (
    STRETCH,
    FormDialog,
    button,
    caption,
    captioned,
    combo,
    extend,
    fill_combo,
    label,
    no_mnemonic,
    row,
    tip,
)
from wqdesk.ui.widgets.tick_list import TickList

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
        layout = captioned(tr("Target"), self.target, inputs_caption, self.inputs)
        if with_model:
            extend(layout, caption(tr("Method"), self.method), self.method)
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
        choices = TickList()
        choices.offer(titles, self._ticked)
        advice = label(tr("If none is checked, the suggested columns are used."))
        dialog = FormDialog(self, tr("Inputs"), "", advice, choices, row(*choices.all_or_none_buttons(), STRETCH))

        def accept() -> None:
            if self._workspace.samples is not opened:
                return
            if self._own_inputs:
                self.inputs_chosen.emit(choices.ticked)
            else:
                self._change(inputs=choices.ticked)

        dialog.accepted.connect(accept)
        dialog.open()

"""The wizard's third page: which method, beside a plot of how the results will be used to train and test it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QRadioButton

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.views.training_data import split_chart, split_text
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.training.fitting import usual_delay
from wqdesk.engine.training.holdout import SplitPlan
from wqdesk.engine.training.methods import METHODS, RECOMMENDED
from wqdesk.engine.training.recipe import CONFIDENCE, DELAY, OPTIONS, SEED, Recipe
from wqdesk.engine.training.train import plan_training
from wqdesk.ui.app.theme import GAP, TIGHT, WIDE
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import STRETCH, Item, column, combo, holder, label, row, scrolling, set_or_hide
from wqdesk.ui.widgets.cards import Card, Details
from wqdesk.ui.widgets.settings_form import SettingsForm
from wqdesk.ui.wizard.page import Draft, Step, WizardPage

MAIN_METHODS = (RECOMMENDED, "bp", "boostforest", "rf")


class MethodPage(WizardPage):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft, Step.METHOD, tr("Which method?"), tr("If you are not sure, keep the recommended one."))
        self.choices = {key: QRadioButton(METHODS[key].title) for key in MAIN_METHODS}
        self.another = QRadioButton(tr("Another method:"))
        self.others = combo({key: method.title for key, method in METHODS.items() if key not in MAIN_METHODS})
        self._another_summary = label("", "faint")
        self._group = QButtonGroup(self)
        methods = [_described(choice, label(METHODS[key].summary, "faint")) for key, choice in self.choices.items()]
        methods.append(_described(row(self.another, self.others, STRETCH), self._another_summary))

        self.settings = SettingsForm()
        self.options = SettingsForm((CONFIDENCE, DELAY, *OPTIONS, SEED))
        self._settings_title = label("", "heading")
        self.advanced = Details(
            tr("Advanced settings"),
            label(tr("Point at a setting to see what it does."), "faint"),
            self._settings_title,
            self.settings,
            label(tr("Training and testing"), "heading"),
            self.options,
        )
        self.chart = ChartView()
        self.plan = label()
        choices = scrolling(holder(column(Card("", *methods), self.advanced, STRETCH)))
        self.show_beside(column(choices), column(self.chart, self.plan), self.chart, choice_share=3)

        self._declared = self._target = ""
        for choice in (*self.choices.values(), self.another):
            self._group.addButton(choice)
        self._group.buttonToggled.connect(lambda _, is_chosen: self._method_changed() if is_chosen else None)
        self.others.currentIndexChanged.connect(self._method_changed)
        self.others.activated.connect(self.another.click)
        self.options.controls["split"].currentIndexChanged.connect(self._preview)  # type: ignore[union-attr]
        self.choose(RECOMMENDED)

    @property
    def chosen(self) -> str:
        return next((key for key, choice in self.choices.items() if choice.isChecked()), self.others.currentData())

    def choose(self, key: str) -> None:
        """Selects one of METHODS."""
        if key not in self.choices:
            self.others.setCurrentIndex(self.others.findData(key))
        self.choices.get(key, self.another).setChecked(True)

    def initializePage(self) -> None:
        recipe = self.draft.recipe
        if recipe.target != self._target:
            self._target = recipe.target
            delay = usual_delay(find_column(self.draft.samples, recipe.target).heading, recipe)
            self.options.set_values({"delay": delay})
        self._preview()

    def validatePage(self) -> bool:
        try:
            self.draft.recipe = self._recipe()
        except UserError as error:
            self.advanced.set_open(True)
            self.complain(error)
            return False
        self.cleanupPage()
        return True

    def _recipe(self) -> Recipe:
        """Returns the draft with this page's choices. Raises UserError for a setting that is wrong."""
        return replace(self.draft.recipe, model=self.chosen, settings=self.settings.values(), **self.options.values())  # type: ignore[arg-type]

    def _method_changed(self) -> None:
        method = METHODS[self.chosen]
        self._another_summary.setText(METHODS[self.others.currentData()].summary)
        if method.key != self._declared:
            self._declared = method.key
            self.settings.declare(method.settings)
            set_or_hide(self._settings_title, method.title if method.settings else "")
            if self.isVisible():
                self._preview()

    def _preview(self) -> None:
        """Shows how the chosen method would use the results, or why it cannot be trained on them."""
        samples = self.draft.samples
        self.complain(None)
        try:
            recipe = self._recipe()
        except UserError as error:
            self.complain(error)
            return
        self.start_job("", partial(plan_training, samples, recipe), self._show_plan, failed=self._no_plan)

    def _show_plan(self, plan: SplitPlan) -> None:
        samples = self.draft.samples
        self.chart.show_chart(split_chart(samples, find_column(samples, self.draft.recipe.target), plan))
        self.plan.setText(split_text(plan))

    def _no_plan(self, error: BaseException) -> None:
        self.chart.show_chart(None)
        self.plan.clear()
        self.complain(error)


def _described(choice: Item, summary: Item) -> Item:
    """Returns a choice with its summary indented underneath."""
    return column(choice, row(summary, margins=(WIDE + TIGHT, 0, 0, GAP)), spacing=0)

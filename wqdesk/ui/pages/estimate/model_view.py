"""A model's advice, scores and plots. The wizard shows it live, and the Model page afterwards."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QTabWidget, QWidget

from wqdesk.engine.compliance.verdicts import count_alarms
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.models.card import CurvePoint, Outcomes
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.views import advice
from wqdesk.engine.report.views import model as model_views
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.app.theme import WIDE
from wqdesk.ui.pages.estimate.limit_box import LimitBox
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import (
    button,
    column,
    fill_combo,
    holder,
    label,
    no_mnemonic,
    row,
    scrolling,
    set_or_hide,
    take_spare_height,
)
from wqdesk.ui.widgets.cards import Figures, Finding, NoticeList
from wqdesk.ui.widgets.table_view import TableView

LOWEST_TABS = 270
HELD_OUT = tr("A held-out sample is estimated without using its own result, just as a new sample would be.")


class ModelView(QWidget):
    simpler_wanted = Signal(object)
    """With the recipe of the simpler method that the user has asked for."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._model: Model | None = None
        self.headline = Finding()
        self.simpler = button("", self._ask_for_simpler, primary=True)
        self.headline.tools.addWidget(self.simpler)
        self.warnings = NoticeList()
        self.provisional = label("", "faint")
        self.figures = Figures()
        self.limit = LimitBox(workspace)
        self.alarms = label()
        self.scores = TableView(compact=True)
        self.agreement, self.residuals, self.errors, self.curve, self.importance = (ChartView() for _ in range(5))
        self.facts = TableView(wordy=True)

        self._plots = row(self.agreement, self.residuals)
        self._learning = row(self.importance)
        comparison = column(self.scores, label(HELD_OUT, "faint"), self.errors, grow=self.errors)
        for view in (self.agreement, self.residuals):
            self._plots.setStretchFactor(view, 3)
        self.method = label("", "faint", wrap=False)
        self.tabs = QTabWidget()
        # The plots take whatever height is left, so that their axes stay in view.
        take_spare_height(self.tabs, LOWEST_TABS)
        self.tabs.setCornerWidget(self.method)
        self.tabs.addTab(holder(self._plots), tr("Held-out samples"))
        self.tabs.addTab(scrolling(holder(comparison)), tr("Simpler methods"))
        self.tabs.addTab(holder(self._learning), tr("What it learned"))
        self.tabs.addTab(self.facts, tr("Model card"))

        self._summary = holder(row(self.figures, self.limit, self.alarms, grow=self.alarms, spacing=WIDE))
        layout = column(self.headline, self.warnings, self.provisional, self._summary, self.tabs, grow=self.tabs)
        layout.addStretch(0)
        self.setLayout(layout)
        workspace.limits_changed.connect(self._show_alarms)

    def show_waiting(self, text: str) -> None:
        """Shows a text and empty plots, in place of a model."""
        self._model = None
        self.headline.show_finding(text)
        self.warnings.show_notices(())
        self.simpler.hide()
        self.provisional.hide()
        self.method.clear()
        self._arrange(finished=False)
        for view in (self.agreement, self.residuals, self.curve):
            view.show_chart(None)

    def show_outcomes(self, outcomes: Outcomes, curve: tuple[CurvePoint, ...], steps: str, target: Heading) -> None:
        """Plots the held-out samples and the learning curve, as they stand."""
        self.agreement.show_chart(model_views.agreement_chart(outcomes, target))
        self.residuals.show_chart(model_views.residual_chart(outcomes, target))
        self.curve.show_chart(model_views.curve_chart(curve, steps, target) if curve else None)
        self.curve.setVisible(bool(curve))

    def show_model(self, model: Model, *, outgrown: bool = False, can_train: bool = True) -> None:
        """Shows a finished model. With `outgrown`, the open sheet has enough results to drop the provisional note."""
        card = model.card
        notices = model_views.other_notices(model)
        self.warnings.show_notices([each for each in notices if each.severity is not Severity.INFO])
        learning = [each.text for each in notices if each.code == "provisional" and each.severity is Severity.INFO]
        set_or_hide(self.provisional, "" if outgrown else sentences(*learning))
        self.simpler.setVisible(can_train and bool(card.recipe) and advice.worth_offering(model))
        if model is self._model:
            return
        self._model = model
        self._arrange(finished=True)
        self.headline.setText(advice.headline(model), advice.advice_tone(model))
        if card.simpler and card.recipe:
            self.simpler.setText(no_mnemonic(tr("Use “{method}”", method=_simpler_recipe(model).method.title)))
        self.figures.show_figures(advice.key_figures(model))
        self.method.setText(tr("Method: {method}", method=card.title))
        self.scores.show_table(advice.scores_table(model))
        self.errors.show_chart(advice.errors_chart(model))
        self.show_outcomes(card.held_out, card.curve, card.curve_steps, model.schema.target.heading)
        self.importance.show_chart(model_views.importance_chart(model))
        self.facts.show_table(model_views.facts_table(model))
        self._show_alarms()

    def _arrange(self, finished: bool) -> None:
        """Puts the learning curve beside the plots during training, and afterwards leaves them the whole width."""
        self._summary.setVisible(finished)
        if finished:
            self._learning.addWidget(self.curve)
        else:
            self._plots.addWidget(self.curve, 2)
            self.curve.hide()
            self.tabs.setCurrentIndex(0)
        self.tabs.show()
        for tab in range(1, self.tabs.count()):
            self.tabs.setTabEnabled(tab, finished)

    def _ask_for_simpler(self) -> None:
        if self._model:
            self.simpler_wanted.emit(_simpler_recipe(self._model))

    def _show_alarms(self) -> None:
        if self._model:
            self.limit.show_target(self._model.schema.target.heading)
            if limit := self.limit.limit:
                self.alarms.setText(model_views.alarms_text(count_alarms(self._model.card.held_out, limit.value)))
            else:
                self.alarms.setText(tr("Type a limit to count missed and false alarms."))


def _simpler_recipe(model: Model) -> Recipe:
    assert model.card.simpler
    return Recipe.from_json(model.card.recipe).as_published(model.card.simpler.learner)


class ModelChooser(QComboBox):
    """Chooses the model on show. It is hidden unless several are in use."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.setAccessibleName(tr("Model shown"))
        self.activated.connect(lambda index: workspace.show_model(workspace.models[index]))
        workspace.models_changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        models = self._workspace.models
        shown = self._workspace.model
        names = {}
        for index, model in enumerate(models):
            given = self._workspace.model_name(model)
            names[index] = model_views.distinct_name(model, models) if given == model.name else given
        fill_combo(self, names, models.index(shown) if shown else None)
        if self.parentWidget() or len(models) < 2:
            self.setVisible(len(models) > 1)

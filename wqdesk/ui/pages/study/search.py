"""A study page that searches for a better recipe, and can put it to use."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.recipe import OPTIONS, Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.study.recipe_bar import RecipeBar
from wqdesk.ui.pages.study.shared_recipe import put_to_use, study_recipe
from wqdesk.ui.pages.study.study_page import StudyPage
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, tip

SWITCHES = {"log_scale": tr("Log scale"), "use_history": tr("Site, season and recent results")}


class SearchPage(StudyPage):
    """Subclasses lay out `bar` and `switches`, and override `work`, `best_recipe` and `without_model_in_use`."""

    def __init__(self, workspace: WindowState, title: str, bar: RecipeBar, use_text: str) -> None:
        super().__init__(workspace, title, workspace.samples_changed, workspace.study_changed, workspace.models_changed)
        self.bar = bar
        self._searched_samples: Samples | None = None
        self._searched_recipe: Recipe | None = None
        self.use_button = button(use_text, self._use)
        self.use_button.setToolTip(
            tip(tr("Trains a model with this choice and compares it with the current model before switching."))
        )
        self.tools.insertWidget(0, self.use_button)
        self.switches: dict[str, QCheckBox] = {}
        for option in (each for each in OPTIONS if each.name in SWITCHES):
            box = QCheckBox(SWITCHES[option.name])
            box.setToolTip(tip(sentences(option.help, tr("The published methods don't use this."))))
            box.clicked.connect(partial(self._switch, option.name))
            self.switches[option.name] = box
        workspace.models_changed.connect(self._forget_model_in_use)

    def recipe(self) -> Recipe:
        """Returns the recipe to search from."""
        return study_recipe(self.workspace)

    def best_recipe(self) -> Recipe:
        """Returns what the finished search recommends."""
        raise NotImplementedError

    def without_model_in_use(self) -> Section:
        """Returns the finished search, without its scores for a model that may no longer be in use."""
        raise NotImplementedError

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def invalidate(self) -> None:
        """Keeps the result unless the samples or the recipe have changed, so that it can still be read once in use."""
        if self.need() is None and self._is_unchanged():
            self.show_recipe(self.recipe())
        else:
            self._searched_samples = None
            super().invalidate()

    def refresh(self) -> None:
        self._searched_samples = filtered_samples(self.workspace)
        self._searched_recipe = self.recipe()
        self.show_recipe(self._searched_recipe)
        super().refresh()

    def show_recipe(self, recipe: Recipe) -> None:
        self.bar.show_recipe(recipe)
        for name, box in self.switches.items():
            box.setChecked(getattr(recipe, name))

    def result_changed(self) -> None:
        self.use_button.setEnabled(self.result is not None)

    def _is_unchanged(self) -> bool:
        return self._searched_samples is filtered_samples(self.workspace) and self._searched_recipe == self.recipe()

    def _forget_model_in_use(self) -> None:
        if self.result:
            self._set_result(self.without_model_in_use())

    def _switch(self, name: str, _: bool = False) -> None:
        recipe = study_recipe(self.workspace)
        self.workspace.set_study(recipe.with_settings({name: self.switches[name].isChecked()}))

    def _use(self) -> None:
        recipe = self.best_recipe()
        opened = self.workspace.samples
        put_to_use(
            self.workspace, self, recipe, lambda: self.adopt(recipe) if self.workspace.samples is opened else None
        )

    def adopt(self, recipe: Recipe) -> None:
        """Makes the other study pages follow a recipe that has been put to use."""
        self.workspace.set_study(recipe)

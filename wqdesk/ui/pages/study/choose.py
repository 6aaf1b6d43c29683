"""Which columns a model should take as inputs."""

from collections.abc import Callable
from dataclasses import replace

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.selection import TITLE, selection_section
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.recipe_bar import RecipeBar
from wqdesk.ui.pages.study.search import SearchPage
from wqdesk.ui.pages.study.selection_controls import ChosenInputs, SelectionControls
from wqdesk.ui.pages.study.shared_recipe import present_model
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.flow import flow


class ChoosePanel(SearchPage):
    invitation = tr(
        "Click Run to find the few tests that best estimate the target. Fewer inputs mean less lab work per sample. "
        "The search uses only the training period, and its choice is then checked on the test period."
    )

    def __init__(self, workspace: WindowState) -> None:
        bar = RecipeBar(workspace, with_model=True, own_inputs=True)
        super().__init__(workspace, TITLE, bar, tr("&Use these inputs"))
        self._candidates: dict[str, tuple[str, ...]] = {}
        """For each target, the columns that the user has ticked. They never follow a model's own inputs."""
        self.options = SelectionControls()
        self.chosen = ChosenInputs(self.view)
        self.controls.addLayout(flow(bar, self.options, *self.switches.values()))
        self.body.addWidget(self.chosen.label)
        self.options.sizes.returnPressed.connect(self.run)
        bar.inputs_chosen.connect(self._set_candidates)

    def recipe(self) -> Recipe:
        shared = super().recipe()
        in_sheet = {column.name for column in filtered_samples(self.workspace).results}
        ticked = self._candidates.get(shared.target, ())
        return replace(shared, inputs=tuple(name for name in ticked if name in in_sheet))

    def work(self) -> Callable[[Progress], Section]:
        recipe = self.recipe()
        return self.options.work(filtered_samples(self.workspace), recipe, present_model(self.workspace, recipe))

    def result_changed(self) -> None:
        super().result_changed()
        self.chosen.set_section(self.result)

    def best_recipe(self) -> Recipe:
        return replace(self.recipe(), inputs=self.chosen.names)

    def without_model_in_use(self) -> Section:
        return selection_section(replace(self.study, in_use=None))

    def _set_candidates(self, names: tuple[str, ...]) -> None:
        self._candidates[self.recipe().target] = names
        self.invalidate()

"""Which settings a model should have."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.tuning import TITLE, plan_title, tuning_section
from wqdesk.engine.studies.tuning.plans import Plan, plans
from wqdesk.engine.studies.tuning.tuning import tune
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.recipe_bar import RecipeBar
from wqdesk.ui.pages.study.search import SearchPage
from wqdesk.ui.pages.study.shared_recipe import present_model
from wqdesk.ui.pages.study.study_page import study_job
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import caption, captioned, clear, combo, extend, label, tip
from wqdesk.ui.widgets.flow import flow

GREEDY_HELP = tr(
    "Finds the best value of the first setting, keeps it, and moves on to the next. It is faster than a full grid."
)


class TunePanel(SearchPage):
    invitation = tr(
        "Would other settings work better? Pick a preset, edit its values if you like (separate them with semicolons), "
        "and press Run. The best settings in cross-validation are tested against the defaults and the model in use."
    )

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, RecipeBar(workspace), tr("&Use the tuned settings"))
        self._plans = plans()
        self._model = ""
        self._grid = QGridLayout()
        self.boxes: dict[str, QLineEdit] = {}
        self.preset = combo({key: plan_title(key) for key in self._plans})
        self.preset.setMinimumContentsLength(30)
        self.greedy = QCheckBox(tr("&One setting at a time"))
        self.greedy.setToolTip(tip(GREEDY_HELP))
        self.every = QCheckBox(tr("Show &all settings"))
        self.count = label("", "faint", wrap=False)
        plan_controls = flow(captioned(tr("&Preset"), self.preset), self.greedy, self.every, self.count)
        extend(self.controls, flow(self.bar, *self.switches.values()), plan_controls, self._grid)
        self.preset.currentIndexChanged.connect(self._show_preset)
        self.every.toggled.connect(lambda: self._lay_out(self._typed))
        self.greedy.toggled.connect(self._show_count)
        self._show_preset()

    def show_recipe(self, recipe: Recipe) -> None:
        super().show_recipe(recipe)
        if recipe.model not in (self._model, self._preset.model) and recipe.model in self._plans:
            self.preset.setCurrentIndex(self.preset.findData(recipe.model))
        self._model = recipe.model

    def plan(self) -> Plan:
        """Returns the preset as the user has edited it."""
        return replace(self._preset.edited(self._typed), greedy=self.greedy.isChecked())

    def work(self) -> Callable[[Progress], Section]:
        samples = filtered_samples(self.workspace)
        recipe = self.recipe()
        plan = self.plan()
        in_use = present_model(self.workspace, recipe)
        return study_job(lambda progress: tune(samples, recipe, plan, progress, in_use), tuning_section)

    def best_recipe(self) -> Recipe:
        tuned = self.study.tuned
        return replace(self.recipe(), model=tuned.model, settings=tuned.settings)

    def without_model_in_use(self) -> Section:
        return tuning_section(replace(self.study, test=replace(self.study.test, in_use=None)))

    def adopt(self, recipe: Recipe) -> None:
        self._searched_recipe = recipe
        super().adopt(recipe)

    @property
    def _preset(self) -> Plan:
        return self._plans[self.preset.currentData()]

    @property
    def _typed(self) -> dict[str, str]:
        return {name: box.text() for name, box in self.boxes.items()}

    def _show_preset(self) -> None:
        self._lay_out({})
        self.greedy.setChecked(self._preset.greedy)

    def _lay_out(self, typed: dict[str, str]) -> None:
        """Shows a box for each setting in the grid, and for any other that the user has changed."""
        plan = self._preset
        clear(self._grid)
        self.boxes = {}
        texts = {name: typed.get(name, plan.text_of(name)) for name in (*plan.grid, *plan.settings)}
        shown = [
            name
            for name, text in texts.items()
            if name in plan.grid or self.every.isChecked() or text != plan.text_of(name)
        ]
        across = 2 if len(shown) == 4 else 3
        for index, name in enumerate(shown):
            setting = plan.settings[name]
            box = QLineEdit(texts[name], cursorPosition=0)
            box.setToolTip(tip("\n".join([setting.help, *setting.choices.values()])))
            box.textChanged.connect(self._show_count)
            box.returnPressed.connect(self.run)
            line, place = divmod(index, across)
            self._grid.addWidget(caption(setting.label, box), line, 2 * place)
            self._grid.addWidget(box, line, 2 * place + 1)
            self.boxes[name] = box
        self._show_count()

    def _show_count(self) -> None:
        try:
            self.count.setText(trn("{count} combination", "{count} combinations", self.plan().count))
        except UserError:
            self.count.clear()

"""A study page whose first table has a recipe in each row, any of which can be put to use."""

from dataclasses import replace

from wqdesk.engine.core.text import tr
from wqdesk.engine.training.recipe import OPTIONS, Recipe
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.study.recipe_bar import RecipeBar
from wqdesk.ui.pages.study.shared_recipe import put_to_use, study_recipe
from wqdesk.ui.pages.study.study_page import StudyPage
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, combo, no_mnemonic, tip

PUBLISHED = "published"
AIDED = "aided"
PREPARATIONS = {PUBLISHED: tr("as published"), AIDED: tr("with logs and recent results")}
PREPARATION_HELP = tr(
    "As published, a method uses only the inputs, on linear scales. Otherwise it gets what the "
    "recommended model has: log scales where they fit, and a correction by site, season and recent results."
)


class ExperimentPage(StudyPage):
    """Subclasses lay out `bar`, `preparation` and `split` among their controls, and override `row_recipe`."""

    def __init__(self, workspace: WindowState, title: str, *, with_model: bool) -> None:
        super().__init__(workspace, title, workspace.samples_changed, workspace.study_changed)
        split = next(option for option in OPTIONS if option.name == "split")
        self._picked: int | None = None
        self.bar = RecipeBar(workspace, with_model=with_model)
        self.preparation = combo(PREPARATIONS)
        self.preparation.setToolTip(tip(PREPARATION_HELP))
        self.split = combo(split.choices)
        self.split.setToolTip(tip(split.help))
        self.use_button = button("", self._use)
        self.use_button.setToolTip(
            tip(tr("Trains this method, and compares it with the model in use. Pick a row of the table to change it."))
        )
        self.tools.insertWidget(0, self.use_button)
        self.preparation.currentIndexChanged.connect(self.invalidate)
        self.split.currentIndexChanged.connect(self.invalidate)
        self.view.row_picked.connect(self._row_picked)
        workspace.models_changed.connect(self._follow_model)

    @property
    def as_published(self) -> bool:
        return bool(self.preparation.currentData() == PUBLISHED)

    def recipe(self) -> Recipe:
        """Returns the shared recipe, with this page's choice of test samples."""
        return replace(study_recipe(self.workspace), split=self.split.currentData())

    def row_recipe(self, line: int) -> Recipe:
        """Returns the recipe of a row of the finished first table."""
        raise NotImplementedError

    def best_row(self) -> int | None:
        """Returns the row of the finished first table that is offered until the user picks another, if any."""
        return None

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def refresh(self) -> None:
        self.bar.show_recipe(self.recipe())
        super().refresh()

    def result_changed(self) -> None:
        self._picked = None
        self.use_button.setText(tr("&Use this method"))
        self.use_button.setEnabled(False)
        if self.result and (line := self.best_row()) is not None:
            self._offer(line)

    def _follow_model(self) -> None:
        """Shows the new model's recipe in the bar, unless a study is running or finished, which keeps its own."""
        if self.result is None and not self.workspace.jobs.get(self.job_key):
            self.invalidate()

    def _row_picked(self, place: int, line: int) -> None:
        if self.result and self.view.tables[place].table is self.result.tables[0]:
            self._offer(line)

    def _offer(self, line: int) -> None:
        assert self.result
        self._picked = line
        self.use_button.setText(tr("&Use “{method}”", method=no_mnemonic(self.result.tables[0].fields[0].text(line))))
        self.use_button.setEnabled(True)

    def _use(self) -> None:
        if self._picked is not None:
            put_to_use(self.workspace, self, self.row_recipe(self._picked))

"""The papers' methods beside the recommended model."""

from collections.abc import Callable
from functools import partial

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.comparison import TITLE, comparison_section
from wqdesk.engine.studies.comparison import Comparison, compare
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.experiment import ExperimentPage
from wqdesk.ui.pages.study.study_page import study_job
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import captioned, spin_box, tip
from wqdesk.ui.widgets.flow import flow

MOST_REPEATS = 30


class ComparePanel(ExperimentPage):
    invitation = tr(
        "Is any method better than the recommended one? Press Run to train each method from the three papers on the "
        "same samples, and test them all on the same held-out ones."
    )

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, with_model=False)
        self.repeats = spin_box(1, MOST_REPEATS)
        self.repeats.setToolTip(
            tip(tr("Each repeat uses a new seed. With random test samples, it also picks new ones."))
        )
        self.repeats.valueChanged.connect(self.invalidate)
        self.controls.addLayout(
            flow(
                self.bar,
                captioned(tr("P&apers' methods"), self.preparation),
                captioned(tr("Te&st on"), self.split),
                captioned(tr("Re&peats"), self.repeats),
            )
        )

    def work(self) -> Callable[[Progress], Section]:
        samples = filtered_samples(self.workspace)
        run = partial(compare, samples, self.recipe(), as_published=self.as_published, repeats=self.repeats.value())
        return study_job(run, comparison_section)

    def best_row(self) -> int:
        comparison: Comparison = self.study
        return comparison.methods.index(comparison.advised)

    def row_recipe(self, line: int) -> Recipe:
        comparison: Comparison = self.study
        return comparison.methods[line].arm.recipe

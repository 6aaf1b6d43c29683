"""Corrections for high results, and the bootstrap interval."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.high_results import TITLE, high_results_section
from wqdesk.engine.studies.high_results import PAPERS_REFITS, HighResultsStudy, study_high_results
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.workbook.parsing.numbers import parse_value
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.study.experiment import AIDED, ExperimentPage
from wqdesk.ui.pages.study.study_page import study_job
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import captioned, combo, tip
from wqdesk.ui.widgets.flow import flow

REFITS = {count: trn("{count} refit", "{count} refits", count) for count in (PAPERS_REFITS, 200)} | {0: tr("none")}


class HighPanel(ExperimentPage):
    invitation = tr(
        "Models tend to underestimate the highest results. Press Run to try two remedies: a second model for high "
        "results (piecewise), and synthetic high samples in training (SMOTE). The bootstrap interval is tested too."
    )

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, with_model=True)
        self.threshold = QLineEdit(placeholderText=tr("top 5%"))
        self.threshold.setFixedWidth(10 * self.fontMetrics().averageCharWidth() + 16)
        self.threshold.setToolTip(tip(tr("Results from this value up count as high. Leave it empty for the top 5%.")))
        self.refits = combo(REFITS)
        self.refits.setToolTip(tip(tr("How many times the BP network is retrained on a random resample.")))
        self.preparation.setCurrentIndex(self.preparation.findData(AIDED))
        self.threshold.textEdited.connect(self.invalidate)
        self.threshold.returnPressed.connect(self.run)
        self.refits.currentIndexChanged.connect(self.invalidate)
        self.controls.addLayout(
            flow(
                self.bar,
                captioned(tr("Hi&gh from"), self.threshold),
                captioned(tr("Pr&eparation"), self.preparation),
                captioned(tr("Te&st on"), self.split),
                captioned(tr("&Bootstrap"), self.refits),
            )
        )

    def work(self) -> Callable[[Progress], Section]:
        aided = not self.as_published
        recipe = replace(self.recipe(), high_from=self._typed_threshold(), log_scale=aided, use_history=aided)
        run = partial(study_high_results, filtered_samples(self.workspace), recipe, refits=self.refits.currentData())
        return study_job(run, high_results_section)

    def best_row(self) -> int | None:
        study: HighResultsStudy = self.study
        # "No correction" is what the user already has.
        return study.strategies.index(study.advised) or None

    def row_recipe(self, line: int) -> Recipe:
        study: HighResultsStudy = self.study
        return study.strategies[line].arm.recipe

    def _typed_threshold(self) -> float:
        """Returns the threshold, or 0 for the top 5%."""
        if not self.threshold.text().strip():
            return 0.0
        level, _ = parse_value(self.threshold.text())
        if not level > 0:
            raise UserError("bad_setting", tr("The threshold must be a number above 0. Leave it empty for the top 5%."))
        return level

"""Where the model in use goes wrong."""

from collections.abc import Callable

from wqdesk.engine.core.arrays import dates_of
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.diagnosis import TITLE, diagnosis_section
from wqdesk.engine.studies.diagnosis import Diagnosis, diagnose
from wqdesk.ui.pages.estimate.model_view import ModelChooser
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.study.study_page import StudyPage, study_job
from wqdesk.ui.state.window_state import WindowState


class DiagnosePanel(StudyPage):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, workspace.models_changed, workspace.samples_changed)
        self.tools.insertWidget(0, ModelChooser(workspace))

    def need(self) -> EmptyState | None:
        return self.need_model()

    def work(self) -> Callable[[Progress], Section]:
        model = self.workspace.model
        sample_filter = self.sample_filter
        assert model

        def run(progress: Progress) -> Diagnosis:
            held_out = model.card.held_out
            passing = sample_filter.keeps_sites(held_out.sites) & sample_filter.keeps_dates(dates_of(held_out.days))
            return diagnose(model, passing, progress)

        return study_job(run, diagnosis_section)

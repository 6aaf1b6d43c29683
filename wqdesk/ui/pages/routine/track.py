"""How the logged estimates compare with the results that came back."""

from collections.abc import Callable
from dataclasses import field, replace
from functools import partial

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import first_sentence, sentences, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.entries import track_entries
from wqdesk.engine.logbook.repository import is_same_target, known_id
from wqdesk.engine.models.model import Model
from wqdesk.engine.monitoring.retraining import update_model
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.track_record import TRACK_RECORD_DAYS, track_section
from wqdesk.engine.samples.columns import Heading
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.replace_dialog import ReplaceDialog
from wqdesk.ui.pages.routine.record_chooser import RecordChooser, filtered, targets_on_offer
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, tip

EMPTY = sentences(
    tr("There are no estimates to check yet."),
    tr("wqdesk keeps each estimate for a pending result. Once you enter the result, the two are compared here."),
)


@frozen(eq=False)
class TrackSection(Section):
    targets: dict[str, str] = field(default_factory=dict)
    target: Heading | None = None
    drifting: tuple[str, ...] = ()
    """The model versions that drift."""


class TrackPanel(SectionPanel):
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Track record"), workspace.logbook_changed, workspace.models_changed)
        self.chooser = RecordChooser(workspace, TRACK_RECORD_DAYS)
        self.update_button = button(tr("&Update the model…"), self._update, primary=True)
        self.update_button.setToolTip(tip(tr("Retrain with the newest results, and compare with the current model.")))
        self.tools.insertWidget(0, self.chooser)
        self.tools.addWidget(self.update_button)
        self.chooser.changed.connect(self.invalidate)
        workspace.estimates_changed.connect(self.result_changed)

    def need(self) -> EmptyState | None:
        logbook_sync = self.workspace.logbook_sync
        if logbook_sync.logbook:
            return None
        if logbook_sync.problem:
            remedy = tr("Choose a logbook"), partial(self.workspace.page_wanted.emit, "logbook")
            return EmptyState(logbook_sync.problem.text, (remedy,))
        return EmptyState(tr("Opening the logbook…"))

    def work(self) -> Callable[[Progress], Section]:
        logbook = self.workspace.logbook_sync.logbook
        assert logbook
        wanted = self.chooser.wanted
        days = self.chooser.period.currentData()
        sample_filter = self.sample_filter
        practice = tr("This is the simulated example.") if self.workspace.logbook_sync.practising else ""

        def work(progress: Progress) -> Section:
            with logbook.reading(progress) as db:
                targets, target = targets_on_offer(db, wanted)
                heading = repository.targets(db)[target] if target else None
                entries = track_entries(db, target, days, progress) if target else None
            if entries is None or not len(entries):
                return TrackSection(tr("Track record"), EMPTY, targets=targets, target=heading)
            whole = Track(entries)
            section = track_section(Track(filtered(entries, sample_filter)) if sample_filter else whole, whole)
            section = replace(section, summary=sentences(*first_sentence(section.summary), practice))
            drifting = tuple(watch.version.id for watch in whole.drift_charts if watch.raised)
            return TrackSection(**vars(section), targets=targets, target=heading, drifting=drifting)

        return work

    def result_changed(self) -> None:
        if isinstance(self.result, TrackSection):
            self.chooser.offer(self.result.targets)
            self.export_button.setEnabled(bool(self.result.tables))
        self.update_button.setEnabled(self._model() is not None)

    def _model(self) -> Model | None:
        """Returns the model to update: of this target's, one that drifts, or else the one on show."""
        workspace = self.workspace
        shown = self.result.target if isinstance(self.result, TrackSection) else None
        drifting = self.result.drifting if isinstance(self.result, TrackSection) else ()
        own = [model for model in workspace.assessed if shown and is_same_target(model.schema.target.heading, shown)]
        return max(own, key=lambda model: (known_id(model) in drifting, model is workspace.model), default=None)

    def _update(self) -> None:
        workspace = self.workspace
        if model := self._model():
            assessment, rows = workspace.assessed[model]
            work = partial(update_model, model, assessment.estimates.samples, rows, exclusions=workspace.exclusions)
            title = tr("Update the {test} model", test=model.schema.target.heading.short_name)
            ReplaceDialog(workspace, title, work, self).open()

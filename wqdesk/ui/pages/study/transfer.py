"""The model in use, on the samples of other sites."""

from collections.abc import Callable

import numpy as np

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.transfer import TITLE, transfer_section
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.studies.transfer.evaluation import OutsideData, Transfer, transfer
from wqdesk.engine.studies.transfer.recalibration import FEWEST_LOCAL, MOST_LOCAL, USUAL_LOCAL
from wqdesk.ui.pages.estimate.model_view import ModelChooser
from wqdesk.ui.pages.filtering import filtered_samples
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.study.outside_workbooks import OutsideWorkbooks
from wqdesk.ui.pages.study.study_page import StudyPage, study_job
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.saving import save
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, captioned, combo, fill_combo, spin_box, tip
from wqdesk.ui.widgets.file_dialogs import MODEL, ask_to_save
from wqdesk.ui.widgets.flow import flow

MOST_SITES_LISTED = 1000
MOST_SCORED_UNASKED = 20_000
"""With a longer open workbook and none added, the page waits for Run."""
OPEN_WORKBOOK = ""
"""The key of the lab's own workbook among the data sets. That of an added one is its path."""


class TransferPanel(StudyPage):
    """Scores the model on the open workbook, as far as it passes the filter, and on any that are added."""

    invitation = tr("Press Run to score the model on the open workbook, or add workbooks from other sites.")

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, workspace.models_changed, workspace.samples_changed)
        self._outside = OutsideWorkbooks(workspace, self)
        self._outside.read.connect(self._choose)
        self.add_button = button(tr("&Add workbooks…"), self._outside.ask_to_add)
        self.add_button.setToolTip(tip(tr("Each workbook is scored separately. Your own workbook stays open.")))
        self.remove_button = button(tr("Rem&ove"), self._remove)
        self.remove_button.setToolTip(tip(tr("Removes this workbook from the comparison.")))
        self.check_button = button(tr("&Check how it was read…"), self._check_reading)
        self.check_button.setToolTip(tip(tr("Shows how this workbook was read, and asks about any unclear column.")))
        self.use_button = button(tr("&Use recalibrated"), self._use)
        self.use_button.setToolTip(
            tip(tr("Uses the recalibrated model for the open workbook. It is marked provisional."))
        )
        self.save_button = button(tr("Save recalibrate&d…"), self._save)
        self.save_button.setToolTip(tip(tr("Saves the recalibrated model to a file that the other site can open.")))
        self.data_set = combo()
        self.site = combo()
        self.count = spin_box(FEWEST_LOCAL, MOST_LOCAL, USUAL_LOCAL)
        self.count.setToolTip(tip(tr("The recalibration uses at most this many of the site's latest results.")))
        self.data_set.activated.connect(self.invalidate)
        self.site.activated.connect(self.invalidate)
        self.count.valueChanged.connect(self.invalidate)
        for place, widget in enumerate((ModelChooser(workspace), self.add_button)):
            self.tools.insertWidget(place, widget)
        self.controls.addLayout(
            flow(
                captioned(tr("Recalibrate &to"), self.data_set),
                captioned(tr("&Site"), self.site),
                captioned(tr("&Latest results"), self.count),
                self.check_button,
                self.remove_button,
                self.use_button,
                self.save_button,
            )
        )

    def need(self) -> EmptyState | None:
        return self.need_model()

    def refresh(self) -> None:
        data_sets = self._data_sets()
        fill_combo(self.data_set, {key: data.name for key, data in data_sets.items()})
        chosen = data_sets.get(self.data_set.currentData())
        sites = sorted(set(chosen.samples.sites) - {""})[:MOST_SITES_LISTED] if chosen else []
        fill_combo(self.site, {"": tr("all sites")} | {site_key(name): name for name in sites})
        self.site.setEnabled(len(sites) > 1)
        for each in (self.check_button, self.remove_button):
            each.setVisible(self.data_set.currentData() in self._outside.data_sets)
        if self._outside.data_sets or len(self.workspace.samples or ()) <= MOST_SCORED_UNASKED:
            self.run()
        else:
            super().refresh()

    def work(self) -> Callable[[Progress], Section]:
        model = self.workspace.model
        assert model
        data_sets = list(self._data_sets().values())
        chosen = self.data_set.currentIndex()
        site = self.site.currentData()
        site_name = self.site.currentText()
        most = self.count.value()

        def run(progress: Progress) -> Transfer:
            if site:
                whole = data_sets[chosen]
                own = whole.samples.take(np.flatnonzero([site_key(name) == site for name in whole.samples.sites]))
                data_sets[chosen] = OutsideData(tr("{site} in {data_set}", site=site_name, data_set=whole.name), own)
            return transfer(model, data_sets, progress, chosen=chosen, most=most)

        return study_job(run, transfer_section)

    def result_changed(self) -> None:
        self.export_button.setEnabled(self.study is not None and bool(self.study.scored))
        self.save_button.setVisible(self._winner is not None)
        self.use_button.setVisible(self._winner is not None and self.data_set.currentData() == OPEN_WORKBOOK)

    @property
    def _winner(self) -> Model | None:
        study: Transfer | None = self.study
        return study.recalibration.model if study and study.recalibration else None

    def _data_sets(self) -> dict[str, OutsideData]:
        if self.workspace.samples is None or not filtered_samples(self.workspace):
            return self._outside.data_sets
        samples = filtered_samples(self.workspace)
        files = list(dict.fromkeys(source.file.name for source in samples.sources if source.file))
        source = listed(files, 2) or tr("Pasted cells")
        filtered = tr("{source} (open, filtered)", source=source)
        name = filtered if self.sample_filter else tr("{source} (open)", source=source)
        return {OPEN_WORKBOOK: OutsideData(name, samples), **self._outside.data_sets}

    def _choose(self, key: str) -> None:
        fill_combo(self.data_set, {key: data.name for key, data in self._data_sets().items()}, key)
        self.invalidate()

    def _remove(self) -> None:
        self._outside.remove(self.data_set.currentData())
        self.invalidate()

    def _check_reading(self) -> None:
        study: Transfer | None = self.study
        self._outside.check_reading(self.data_set.currentData(), study.question if study else None)

    def _save(self) -> None:
        model = self._winner
        if model and (path := ask_to_save(self, tr("Save the model"), MODEL, model.schema.target.heading.label)):
            save(self.workspace, path, lambda path, _: save_model(model, path), FileType.MODEL)

    def _use(self) -> None:
        workspace = self.workspace
        if model := self._winner:
            before = workspace.models
            workspace.page_wanted.emit("model")
            workspace.add_model(model)
            workspace.messages.confirm(
                tr("{model} is now in use, marked provisional.", model=model.name),
                MessageAction(tr("Undo"), lambda: workspace.set_models(before)),
            )

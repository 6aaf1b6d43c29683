"""The results of the bench forms that have come back, beside the workbook's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication

from wqdesk.engine.bench.batches import BATCH_KIND, FilledBatch, batches_of
from wqdesk.engine.bench.dilutions import BENCH_SETTING
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.qc_batch import BatchSection, Paste, batch_section, batch_title
from wqdesk.ui.pages.bench.forms import FOLDER_SETTING, ask_for_folder, ask_for_forms
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, button, captioned, clear, combo, fill_combo, label, no_mnemonic, row
from wqdesk.ui.widgets.cards import link_button
from wqdesk.ui.widgets.file_dialogs import agrees
from wqdesk.ui.widgets.flow import flow

MOST_PASTES = 12
MOST_LISTED = 400


class BatchesPanel(SectionPanel):
    """A page that has something to show once a filled form has been read."""

    follows_settings = BENCH_SETTING, FOLDER_SETTING

    def __init__(self, workspace: WindowState, title: str) -> None:
        super().__init__(workspace, title, workspace.samples_changed)
        workspace.journal_changed.connect(self._journal_changed)

    @property
    def batches(self) -> tuple[FilledBatch, ...]:
        return batches_of(self.workspace.plant.journal)

    def need(self) -> EmptyState | None:
        if self.workspace.samples and self.batches:
            return None
        remedies = (
            (tr("Open a filled form…"), partial(ask_for_forms, self.workspace, self)),
            (tr("Watch a folder…"), partial(ask_for_folder, self.workspace, self)),
        )
        text = tr("Fill in the Excel form from the Bottles page, then open it here to check and keep its QC.")
        if folder := self.workspace.setting(FOLDER_SETTING):
            text = tr("There are no filled bench forms in {folder} yet.", folder=folder)
        return self.need_samples() or EmptyState(text, remedies)

    def _journal_changed(self, kind: str) -> None:
        if kind == BATCH_KIND:
            self.invalidate()


class ResultsPanel(BatchesPanel):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("BOD results"))
        self.open_button = button(tr("&Open a filled form…"), partial(ask_for_forms, workspace, self), primary=True)
        self.tools.addWidget(self.open_button)
        self.batch = combo()
        self.batch.currentIndexChanged.connect(self.invalidate)
        self.remove_button = link_button(tr("Remove this batch…"), self._remove)
        self.controls.addLayout(captioned(tr("&Sample date"), self.batch, self.remove_button, STRETCH))
        self._pastes = flow()
        self._folder = label("", "faint")
        self.watch_button = link_button("", self._toggle_watching)
        self.view.body.insertLayout(1, self._pastes)  # Under the finding.
        self.body.addLayout(row(self._folder, self.watch_button, grow=self._folder))
        self._entries = 0

    def refresh(self) -> None:
        entries = self.workspace.journal(BATCH_KIND)
        batches = self.batches[::-1]
        # A form that has just been read comes to the front: the latest, of several.
        just_read = {entry.content["key"] for entry in entries[self._entries :]}
        chosen = next((batch for batch in batches if batch.key in just_read), None)
        self._entries = len(entries)
        listed = [*batches[:MOST_LISTED], *filter(None, [chosen or self._chosen()])]
        fill_combo(self.batch, {batch.key: batch_title(batch) for batch in listed}, chosen and chosen.key)
        folder = self.workspace.setting(FOLDER_SETTING)
        watched = tr("Forms saved in {folder} are read automatically.", folder=folder or "")
        self._folder.setText(watched if folder else tr("wqdesk can read each form as soon as you save it."))
        self.watch_button.setText(tr("Stop watching") if folder else tr("Watch a folder…"))
        super().refresh()

    def work(self) -> Callable[[Progress], Section]:
        batch = self._chosen()
        samples = self.workspace.samples
        assert batch is not None and samples is not None
        return lambda _: batch_section(batch, samples)

    def result_changed(self) -> None:
        clear(self._pastes)
        pastes = self.result.pastes if isinstance(self.result, BatchSection) else ()
        for each in pastes[:MOST_PASTES]:
            self._pastes.addWidget(button(no_mnemonic(each.title), partial(self._copy, each), primary=True))

    def _chosen(self) -> FilledBatch | None:
        return next((batch for batch in self.batches if batch.key == self.batch.currentData()), None)

    def _copy(self, paste: Paste) -> None:
        QApplication.clipboard().setText(paste.text.replace(".", QLocale.system().decimalPoint()))
        self.workspace.messages.confirm(paste.advice)

    def _toggle_watching(self) -> None:
        if self.workspace.setting(FOLDER_SETTING):
            self.workspace.set_setting(FOLDER_SETTING, "")
        else:
            ask_for_folder(self.workspace, self)

    def _remove(self) -> None:
        if (batch := self._chosen()) is None:
            return
        question = tr(
            "Remove the {day} batch from the control charts and reports? Do this only for a form that was read by "
            "mistake. The logbook keeps a record of it.",
            day=batch.day,
        )
        if agrees(self, tr("Remove this batch"), question):
            self.workspace.add_to_journal(
                BATCH_KIND, replace(batch, is_removed=True).to_content(), self.workspace.initials
            )

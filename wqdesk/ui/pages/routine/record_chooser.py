"""Choosing which part of the logbook a page shows."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.database import Database
from wqdesk.engine.logbook.entries import Entries
from wqdesk.engine.logbook.repository import target_key, targets
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import combo, fill_combo, row

PERIODS = {
    7: tr("Last 7 days"),
    31: tr("Last 31 days"),
    92: tr("Last 3 months"),
    365: tr("Last 12 months"),
    0: tr("All time"),
}


def targets_on_offer(db: Database, wanted: str) -> tuple[dict[str, str], int | None]:
    """Returns the plant's targets by key, with the wanted one first, and the first's number."""
    found = sorted(targets(db).items(), key=lambda each: target_key(each[1]) != wanted)
    return {target_key(heading): heading.title for _, heading in found}, found[0][0] if found else None


def filtered(entries: Entries, sample_filter: SampleFilter) -> Entries:
    """Returns the entries that pass the window's filter."""
    if not sample_filter:
        return entries
    return entries.take(sample_filter.keeps_sites(entries.sites) & sample_filter.keeps_dates(entries.dates))


class RecordChooser(QWidget):
    changed = Signal()

    def __init__(self, workspace: WindowState, days: int) -> None:
        super().__init__()
        self._workspace = workspace
        self._chosen = ""
        self.target = combo()
        self.target.setAccessibleName(tr("Test"))
        self.period = combo(PERIODS, days)
        self.period.setAccessibleName(tr("Period of the samples"))
        self.setLayout(row(self.period, self.target))
        self.target.hide()
        self.target.currentIndexChanged.connect(self._choose)
        self.period.currentIndexChanged.connect(lambda: self.changed.emit())

    @property
    def wanted(self) -> str:
        """Returns the key of the chosen target. Until the user chooses, that is the target of the model on show."""
        model = self._workspace.model
        return self._chosen or (target_key(model.schema.target.heading) if model else "")

    def offer(self, titles: dict[str, str]) -> None:
        """Lists these targets, with the first chosen."""
        fill_combo(self.target, dict(sorted(titles.items())), next(iter(titles), None))
        self.target.setVisible(len(titles) > 1)

    def _choose(self) -> None:
        self._chosen = self.target.currentData()
        self.changed.emit()

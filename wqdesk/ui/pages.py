"""The pages of the main window, in the order of the rail. Each is imported and built when it is first shown."""

import importlib
from dataclasses import dataclass

from wqdesk.ui.panels.panel import Panel
from wqdesk.ui.workspace import Workspace


@dataclass(frozen=True)
class PageEntry:
    key: str
    """Also the name of its module in ui/panels."""
    title: str
    class_name: str
    group: str = ""
    """A heading to put above it."""

    def build(self, workspace: Workspace) -> Panel:
        panel: Panel = getattr(importlib.import_module(f"wqdesk.ui.panels.{self.key}"), self.class_name)(workspace)
        return panel


PAGES = (
    PageEntry("start", "Start", "StartPanel"),
    PageEntry("data", "1  Data", "DataPanel", "Estimate"),
    PageEntry("model", "2  Model", "ModelPanel"),
    PageEntry("predict", "3  Predict", "PredictPanel"),
    PageEntry("bottles", "Bottles", "BottlesPanel", "The week"),
    PageEntry("track", "Track record", "TrackPanel"),
    PageEntry("limits", "Limits and means", "LimitsPanel"),
    PageEntry("sites", "Where to clean", "SitesPanel"),
    PageEntry("logbook", "Logbook, reports", "LogbookPanel"),
    PageEntry("explore", "Explore", "ExplorePanel", "Study"),
    PageEntry("choose", "Choose inputs", "ChoosePanel"),
    PageEntry("tune", "Tune", "TunePanel"),
    PageEntry("compare", "Compare", "ComparePanel"),
    PageEntry("diagnose", "Diagnose", "DiagnosePanel"),
    PageEntry("high", "High results", "HighPanel"),
    PageEntry("transfer", "Another site", "TransferPanel"),
)
MANUAL_PAGES = {
    **dict.fromkeys(("bottles", "sites"), "bench.md"),
    "track": "week-saturday.md",
    "limits": "limits.md",
    "logbook": "logbook.md",
    "explore": "explore.md",
    **dict.fromkeys(("choose", "tune"), "choosing-and-tuning.md"),
    **dict.fromkeys(("compare", "diagnose", "high", "transfer"), "studies.md"),
}
"""Where F1 opens. From the other pages, it opens the guide."""

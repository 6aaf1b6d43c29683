"""The entries of the rail, and the pages under each. A page is imported and built when it is first shown."""

import importlib

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.manual_pages import help_page
from wqdesk.ui.pages.panel import Panel
from wqdesk.ui.state.window_state import WindowState


@frozen
class PageEntry:
    module: str
    """In ui/pages, such as "permit.limits"."""
    class_name: str
    title: str
    part: str = ""
    """The heading of the guide that tells of it."""
    reference: str = ""
    """The page that tells of it in full."""

    @property
    def manual(self) -> str:
        """Where F1 opens."""
        return help_page(self.part, self.reference)

    @property
    def key(self) -> str:
        return self.module.rpartition(".")[2]

    @property
    def module_path(self) -> str:
        return f"wqdesk.ui.pages.{self.module}"

    def build(self, workspace: WindowState) -> Panel:
        panel: Panel = getattr(importlib.import_module(self.module_path), self.class_name)(workspace)
        return panel


@frozen
class RailEntry:
    title: str
    icon: str
    help: str
    pages: tuple[PageEntry, ...]
    """Several are shown as tabs."""


START = PageEntry("estimate.start", "StartPanel", tr("Start"))
TODAY = RailEntry(
    tr("Today"),
    "today",
    tr("Where you stand against your limits, and what to do today."),
    (PageEntry("today.today", "TodayPanel", tr("Today"), "each-morning", "today.md"),),
)
QUERIES = RailEntry(
    tr("Queries"),
    "queries",
    tr("Results, dates and sites that look wrong, and the audit trail of your answers."),
    (PageEntry("queries.queries", "QueriesPanel", tr("Queries"), "queries", "queries.md"),),
)
BOTTLES = RailEntry(
    tr("Bottles and QC"),
    "bottles",
    tr("The BOD bottles to set and read, and their quality control."),
    (
        PageEntry("bench.bottles", "BottlesPanel", tr("Bottles"), "bottles-and-qc", "bench.md"),
        PageEntry("bench.qc", "ResultsPanel", tr("BOD results"), "bottles-and-qc", "bench.md"),
        PageEntry("bench.control_charts", "ControlChartsPanel", tr("Control charts"), "bottles-and-qc", "bench.md"),
    ),
)
PREDICT = RailEntry(
    tr("Predict"),
    "predict",
    tr("Each sample's same-day estimate, against its limit."),
    (PageEntry("estimate.predict", "PredictPanel", tr("Predict"), "single-samples"),),
)
PERMIT = RailEntry(
    tr("Permit"),
    "permit",
    tr("Your permit's limits, and each week and month against them."),
    (PageEntry("permit.limits", "LimitsPanel", tr("Limits"), "2-enter-your-permit", "limits.md"),),
)
REPORTS = RailEntry(
    tr("Reports"),
    "reports",
    tr("Daily and monthly reports, and the logbook of every estimate."),
    (
        PageEntry("permit.month_end", "MonthEndPanel", tr("Month end"), "each-month", "month-end.md"),
        PageEntry("routine.logbook", "LogbookPanel", tr("Logbook"), "each-month", "logbook.md"),
    ),
)
SITES = RailEntry(
    tr("Sites"),
    "sites",
    tr("Each site's history, grade and trend."),
    (PageEntry("routine.sites", "SitesPanel", tr("Sites"), "sewer-and-river-networks", "sites.md"),),
)
DATA = RailEntry(
    tr("Data"),
    "data",
    tr("Open your workbook, and see its samples as they were read."),
    (PageEntry("estimate.data", "DataPanel", tr("Samples"), "1-open-your-workbook"),),
)
"""It shows the start page until a workbook is open."""
SETUP = RailEntry(
    tr("Setup"),
    "setup",
    tr("The kind of work, the sampling points, and what each column holds."),
    (PageEntry("setup", "SetupPanel", tr("Setup"), "1-open-your-workbook", "setup.md"),),
)
MODELS = RailEntry(
    tr("Models"),
    "model",
    tr("Train a model, and see how well it has done since."),
    (
        PageEntry("estimate.model", "ModelPanel", tr("Model"), "3-train-the-models"),
        PageEntry("routine.track", "TrackPanel", tr("Track record"), "when-wqdesk-asks-or-warns", "logbook.md"),
    ),
)
STUDIES = RailEntry(
    tr("Studies"),
    "studies",
    tr("For analysts: explore the data, choose inputs, and tune and compare models."),
    (
        PageEntry("study.explore", "ExplorePanel", tr("Explore"), "reference", "explore.md"),
        PageEntry("study.choose", "ChoosePanel", tr("Choose inputs"), "reference", "choosing-and-tuning.md"),
        PageEntry("study.tune", "TunePanel", tr("Tune"), "reference", "choosing-and-tuning.md"),
        PageEntry("study.compare", "ComparePanel", tr("Compare"), "reference", "studies.md"),
        PageEntry("study.diagnose", "DiagnosePanel", tr("Diagnose"), "reference", "studies.md"),
        PageEntry("study.high", "HighPanel", tr("High results"), "reference", "studies.md"),
        PageEntry("study.transfer", "TransferPanel", tr("Another site"), "reference", "studies.md"),
    ),
)
PLANT_GROUPS = (TODAY, QUERIES, BOTTLES, PREDICT, PERMIT, REPORTS), (DATA, SITES, MODELS, STUDIES, SETUP)
NETWORK_GROUPS = (SITES, TODAY, QUERIES, BOTTLES, PREDICT, PERMIT, REPORTS), (DATA, MODELS, STUDIES, SETUP)
"""The daily work, and then what is done now and then."""
OPTIONAL = (BOTTLES, PERMIT)
"""A network shows these only once the user has added them."""
ADDED_SETTING = "added pages"
RAIL = tuple(entry for group in PLANT_GROUPS for entry in group)
PAGES = (START, *(page for entry in RAIL for page in entry.pages))


def rail_groups(workspace: WindowState, on_show: RailEntry) -> list[list[RailEntry]]:
    """Returns the entries that this kind of work needs, in its order. The one on show is always among them."""
    if not workspace.kind.is_network:
        groups: tuple[tuple[RailEntry, ...], ...] = PLANT_GROUPS
        samples = workspace.samples
        unneeded = [SITES] if samples is not None and len(samples.site_names) < 2 else []
    else:
        groups = NETWORK_GROUPS
        unneeded = [entry for entry in OPTIONAL if not is_added(workspace, entry)]
    return [[entry for entry in group if entry is on_show or entry not in unneeded] for group in groups]


def is_added(workspace: WindowState, entry: RailEntry) -> bool:
    """Returns whether a network has asked for an optional entry. Entering a limit asks for the permit."""
    return entry.icon in workspace.setting(ADDED_SETTING, []) or (entry is PERMIT and bool(workspace.limits))


def page_entry(key: str) -> PageEntry:
    """Returns the page with this key."""
    return next(page for page in PAGES if page.key == key)


def rail_entry(key: str) -> RailEntry:
    """Returns the entry of the rail that a page lies under."""
    return next((entry for entry in RAIL if page_entry(key) in entry.pages), DATA)

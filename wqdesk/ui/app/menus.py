"""The menu bar, which holds a command and a key for everything that is done often."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu

from wqdesk.engine.core.text import tr
from wqdesk.ui.app.language_menu import add_language_menu
from wqdesk.ui.app.manual import show_about, show_manual
from wqdesk.ui.app.page_stack import PageStack
from wqdesk.ui.app.rail import ADDED_SETTING, OPTIONAL, RAIL, RailEntry, is_added, page_entry
from wqdesk.ui.app.theme import THEME_TITLES
from wqdesk.ui.pages.bench.forms import ask_for_forms
from wqdesk.ui.pages.routine.lab_reports import export_daily, export_monthly
from wqdesk.ui.state.opening import Opener
from wqdesk.ui.state.saving import save_current_model
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import no_mnemonic

Act = Callable[[], object]
NEED_SAMPLES = ("preview", "train", "train all", "filter", "left out")


class Menus:
    """Builds the menus, and lists their commands in `workspace.commands` for the pages' buttons."""

    def __init__(self, window: QMainWindow, workspace: WindowState, opener: Opener, pages: PageStack) -> None:
        self._window = window
        self._workspace = workspace
        self._opener = opener
        self._pages = pages

    def build(self, *, train: Act, choose_filter: Act, set_theme: Callable[[str], object], quit: Act) -> None:
        bar = self._window.menuBar()
        self._fill_file(bar.addMenu(tr("&File")), quit)
        self._fill_model(bar.addMenu(tr("&Model")), train)
        self._fill_view(bar.addMenu(tr("&View")), choose_filter, set_theme)
        self._fill_help(bar.addMenu(tr("&Help")))
        for signal in (self._workspace.samples_changed, self._workspace.models_changed):
            signal.connect(lambda: self._enable())
        self._enable()

    def _add(self, menu: QMenu, name: str, text: str, keys: str, act: Act) -> None:
        self._workspace.commands[name] = _add_action(menu, text, keys, act)

    def _fill_file(self, menu: QMenu, quit: Act) -> None:
        opener = self._opener
        add = partial(self._add, menu)
        add("open", tr("&Open a workbook…"), "Ctrl+O", opener.ask_for_workbook)
        recent = menu.addMenu(tr("Open &recent"))
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        add("example", tr("Open the e&xample"), "", opener.open_example)
        add(
            "open form",
            tr("Open a filled &bench form…"),
            "Ctrl+B",
            partial(ask_for_forms, self._workspace, self._window),
        )
        add("paste", tr("&Paste samples from Excel"), "Ctrl+V", opener.paste)
        add("preview", tr("&Check how it was read…"), "Ctrl+R", opener.show_preview)
        menu.addSeparator()
        add("export", tr("&Export this page…"), "Ctrl+E", self._export)
        daily = partial(export_daily, self._workspace, self._window)
        add("daily report", tr("Export the &daily report…"), "Ctrl+D", daily)
        monthly = partial(export_monthly, self._workspace, self._window)
        add("monthly report", tr("Export the &monthly report…"), "", monthly)
        menu.addSeparator()
        add("quit", tr("&Quit"), "Ctrl+Q", quit)

    def _fill_model(self, menu: QMenu, train: Act) -> None:
        add = partial(self._add, menu)
        add("train", tr("&Train a model…"), "Ctrl+T", train)
        add("train all", tr("Train &all missing models"), "", self._train_missing_models)
        add("left out", tr("Samples &left out of training…"), "", self._show_left_out)
        add("open model", tr("&Open a model…"), "Ctrl+Shift+O", self._opener.ask_for_model)
        add("save model", tr("&Save the model…"), "Ctrl+S", partial(save_current_model, self._workspace, self._window))

    def _fill_view(self, menu: QMenu, choose_filter: Act, set_theme: Callable[[str], object]) -> None:
        workspace = self._workspace
        for entry in RAIL:
            if len(entry.pages) == 1:
                _add_action(menu, entry.title, "", partial(self._pages.show_page, entry.pages[0].key))
                continue
            pages = menu.addMenu(entry.title)
            for page in entry.pages:
                _add_action(pages, page.title, "", partial(self._pages.show_page, page.key))
        for place in range(10):
            QShortcut(
                QKeySequence(f"Ctrl+{(place + 1) % 10}"), self._window, partial(self._pages.show_nth_entry, place)
            )
        menu.addSeparator()
        self._fill_optional(menu.addMenu(tr("A&dd to the sidebar")))
        self._add(menu, "filter", tr("&Filter by site and date…"), "Ctrl+F", choose_filter)
        _add_action(menu, tr("&All messages"), "F8", workspace.messages.list_wanted.emit)
        _add_action(menu, tr("&Cancel the current job"), "Esc", workspace.jobs.cancel_shown)
        themes = menu.addMenu(tr("&Theme"))
        group = QActionGroup(self._window)
        for choice, text in THEME_TITLES.items():
            action = group.addAction(_add_action(themes, text, "", partial(set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == workspace.preferences.get("theme", "system"))
        add_language_menu(menu, workspace.messages.confirm)

    def _fill_optional(self, menu: QMenu) -> None:
        """Lets a network add the pages that only a plant has from the start."""
        workspace = self._workspace
        actions = {entry: _add_action(menu, entry.title, "", partial(self._toggle, entry)) for entry in OPTIONAL}

        def refresh() -> None:
            menu.menuAction().setVisible(workspace.kind.is_network)
            for entry, action in actions.items():
                action.setCheckable(True)
                action.setChecked(is_added(workspace, entry))

        menu.aboutToShow.connect(refresh)
        workspace.plants_changed.connect(refresh)
        refresh()

    def _toggle(self, entry: RailEntry) -> None:
        added = set(self._workspace.setting(ADDED_SETTING, [])) ^ {entry.icon}
        self._workspace.set_setting(ADDED_SETTING, sorted(added))

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "manual", tr("&Manual"), "F1", lambda: show_manual(window, page_entry(self._pages.key).manual))
        _add_action(menu, tr("&About wqdesk"), "", partial(show_about, window))

    def _enable(self) -> None:
        workspace = self._workspace
        for name in NEED_SAMPLES:
            workspace.commands[name].setEnabled(workspace.samples is not None)
        workspace.commands["save model"].setEnabled(workspace.model is not None)

    def _export(self) -> None:
        """From a page with nothing of its own to export, the estimates are what is meant."""
        if not self._pages.current.exports:
            self._pages.show_page("predict")
        self._pages.current.export()

    def _train_missing_models(self) -> None:
        from wqdesk.ui.pages.today.missing_models import train_missing_models

        train_missing_models(self._workspace)

    def _show_left_out(self) -> None:
        from wqdesk.ui.pages.leaving_out import LeftOutDialog

        LeftOutDialog(self._workspace, self._window).open()

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._workspace.preferences.recent:
            _add_action(menu, no_mnemonic(str(path)), "", partial(self._opener.open, [path]))
        if menu.isEmpty():
            menu.addAction(tr("No files yet")).setEnabled(False)


def _add_action(menu: QMenu, text: str, keys: str, act: Act) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action

"""The rail, and the one filter by site and date."""

import datetime as dt

import openpyxl
from driving import buttons_in, column_texts
from PySide6.QtWidgets import QMenu
from simulated import records, samples_of, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.ui.app.rail import PAGES
from wqdesk.ui.widgets.scope_form import ScopeForm


def test_every_page_of_a_plant_is_reached_from_the_rail(app, tmp_path):
    app.open(saved(records(days=20), tmp_path / "lab.csv"))
    rail, tabs = app.window.pages.rail, app.window.pages.tabs
    reached = set()
    for entry in reversed(range(rail.count())):
        rail.setCurrentRow(entry)
        reached.add(app.window.page)
        for tab in range(tabs.count() if tabs.isVisible() else 0):
            tabs.setCurrentIndex(tab)
            reached.add(app.window.page)
    assert reached == {page.key for page in PAGES} - {"start"}


def test_the_filter_is_kept_and_says_what_it_hides(launch, tmp_path):
    app = launch(saved(records(days=40), tmp_path / "lab.csv"))
    assert not app.window.filter_bar.isVisible()
    app.filter(["North"], dt.date(2025, 1, 11), dt.date(2025, 1, 20))
    assert len(app.train("linear").schema.history) == 120
    app.window.close()

    app = launch()
    bar = app.window.filter_bar
    assert column_texts(app.page("data").table.table, "Site") == ["North"] * 10
    assert bar.text.text() == "Filtered: North; 2025-01-11 to 2025-01-20. Showing 10 of 120 samples."
    app.page("model")
    assert bar.isVisible() and "This page is not filtered" in bar.text.text()
    app.filter(first_day=dt.date(2030, 1, 1))
    assert app.page("data").empty_text.isVisible()
    app.click(bar.clear_button)
    assert len(app.page("data").table.table) == 120 and not bar.isVisible()


def test_every_export_of_samples_follows_the_filter_and_says_so(trained, tmp_path):
    trained.filter(["North"])
    for key in ("predict", "bottles", "sites", "explore"):
        assert trained.page(key).follows_filter, key
        trained.will_choose(tmp_path / f"{key}.xlsx")
        trained.command("export")
        book = openpyxl.load_workbook(tmp_path / f"{key}.xlsx")
        cells = {str(cell) for sheet in book for line in sheet.values for cell in line}
        assert any("Filtered: North; all dates." in cell for cell in cells) and "Inlet" not in cells, key


def test_only_pages_that_must_show_the_whole_record_stand_outside_the_filter(app):
    unfiltered = {page.key for page in PAGES if not app.window.panel(page.key).follows_filter}
    assert unfiltered == {"start", "setup", "model", "queries", "qc", "control_charts", "month_end"}


def test_a_network_starts_on_its_sites_and_has_no_permit_or_bottles_until_they_are_added(app):
    def titles():
        return [entry.title for entry in app.window.pages.rail.entries if entry]

    assert titles()[:6] == ["Today", "Queries", "Bottles and QC", "Predict", "Permit", "Reports"]
    app.command("example")
    app.window.pages.show_nth_entry(0)
    assert app.window.page == "sites" and not {"Permit", "Bottles and QC"} & set(titles())
    app.workspace.set_limits([Limit(150, "BOD5")])
    adding = next(menu for menu in app.window.findChildren(QMenu) if "sidebar" in menu.title())
    app.choose_in_menu(adding, "Bottles")
    assert {"Permit", "Bottles and QC"} <= set(titles())


def test_the_sites_that_a_search_finds_are_ticked_together(qtbot):
    sites = ("North", "Northeast", "South")
    form = ScopeForm(samples_of(records(days=5, sites=sites)), SampleFilter(("south",)))
    qtbot.addWidget(form)
    form.show()
    assert form.scope.sites == ("South",)
    form.search.setText("EAST")
    buttons_in(form)["Check &all shown"].click()
    assert form.scope.sites == ("Northeast", "South")

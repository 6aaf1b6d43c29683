"""The guided setup, through the real window."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QMessageBox
from setup.works import BOD, COD, IN_BOD, TSS, monthly_sheets, rivers, works
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.logbook.repository import targets
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.setup.kind import Kind
from wqdesk.ui.setup.column_table import Cell

IN_THE_FILE_DIALOG = 2
"""Clicks on the file, and on Open."""


class Clicks(QObject):
    def __init__(self):
        super().__init__()
        self.count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() is QEvent.Type.MouseButtonRelease and isinstance(watched, QAbstractButton)
        return False


def finish(app):
    """Accepts the defaults."""
    page = app.window.panel("setup")
    for _ in range(3):
        if app.window.page == "setup":
            app.click(page.next)
    assert app.window.page != "setup", page.models.failures.text()
    return page


def choose(app, header, cell, text):
    table = app.window.panel("setup").columns.table
    box = table.visualItemRect(table.item(table.headers.index(header), cell))
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=box.center())
    editor = table.indexWidget(table.currentIndex())
    assert isinstance(editor, QComboBox)
    editor.hidePopup()
    editor.setCurrentText(text)
    editor.activated.emit(editor.currentIndex())
    app.settle()
    app.settle()


def short_names(app):
    return [column.heading.short_name for column in app.workspace.samples.results]


def test_a_new_technician_reaches_a_full_today_in_at_most_15_clicks(launch, tmp_path):
    app = launch()
    QApplication.instance().installEventFilter(clicks := Clicks())
    try:
        app.will_choose(monthly_sheets(works(), tmp_path / "lab.xlsx"))
        app.click(app.window.panel("start").open)
        page = app.window.panel("setup")
        app.click(page.next)
        app.click(page.permit.likely_button)
        finish(app)
    finally:
        QApplication.instance().removeEventFilter(clicks)
    assert 5 <= clicks.count <= 15 - IN_THE_FILE_DIALOG
    app.window.close()

    app = launch()
    workspace = app.workspace
    assert app.window.page == "today" and len(workspace.limits) == 8 and not workspace.samples.questions
    assert {model.schema.target.heading.short_name for model in workspace.assessed} == {
        "Influent BOD5",
        "Effluent BOD5",
    }
    assert {period.limit.target for period in app.window.panel("today").briefing.status.periods} >= {"Effluent BOD5"}


def test_a_river_network_has_no_permit_step_and_starts_on_its_sites(app, tmp_path):
    app.open(saved(rivers(), tmp_path / "rivers.csv"))
    page = app.window.panel("setup")
    assert page.columns.kinds[Kind.RIVER].isChecked() and "5 sites" in page.columns.sites.text()
    app.click(page.next)
    assert page.steps.currentWidget() is page.models
    app.click(page.next)
    assert app.window.page == "sites" and len(app.workspace.models) == 1
    app.click(app.page("setup").columns.kinds[Kind.PLANT])
    assert app.workspace.kind is Kind.PLANT and page.steps.isTabVisible(page.steps.indexOf(page.permit))


def test_columns_are_corrected_in_the_table_and_stay_so(launch, tmp_path):
    table = works(60).rename(columns={TSS: "Filter 2"}).assign(Crew=["North", "South"] * 30)
    app = launch(saved(table, tmp_path / "lab.csv"))
    choose(app, "Filter 2", Cell.TEST, "Suspended solids")
    choose(app, "Filter 2", Cell.POINT, "Effluent")
    choose(app, "Filter 2", Cell.UNIT, "mg/L")
    choose(app, COD, Cell.POINT, "Clarifier")
    choose(app, IN_BOD, Cell.ROLE, "Note")
    choose(app, "Crew", Cell.ROLE, "Site")
    boxes = app.window.panel("setup").columns.findChildren(QLineEdit)
    app.type(next(box for box in boxes if box.isVisible() and box.text() == "Clarifier"), "Clarifier 2")
    app.window.close()

    app = launch(saved(table[table.columns[::-1]], tmp_path / "later.csv"))
    samples = app.workspace.samples
    assert short_names(app)[:2] == [
        "Effluent suspended solids",
        "Clarifier 2 COD",
    ] and "Influent BOD5" not in short_names(app)
    assert samples.with_role(Role.SITE).name == "Crew" and samples.results[0].heading.unit == "mg/L"
    assert not samples.questions


def test_what_prevents_training_shows_at_the_start_and_the_rest_is_trained(app, tmp_path):
    table = works(60)
    table.loc[6:, IN_BOD] = None
    app.open(saved(table, tmp_path / "lab.csv"))
    page = app.window.panel("setup")
    assert "Influent BOD5 cannot be estimated yet" in page.columns.notices.text()
    for _ in range(3):
        app.click(page.next)
    assert app.window.page == "setup" and len(app.workspace.models) == 1 and page.models.failures.isVisible()
    app.click(page.next)
    assert app.window.page == "today"


def test_a_renamed_column_is_settled_in_one_click_for_the_window_and_for_scheduled_runs(app, tmp_path, home, capsys):
    app.open(saved(works(120), lab := tmp_path / "lab.csv"))
    page = finish(app)
    before = {model: rows.assessment.estimates.estimate for model, rows in app.workspace.assessed.items()}
    app.open(saved(works(120).rename(columns={COD: "Reading 4"}), lab))
    assert "setup_differs" in app.codes() and app.workspace.model_errors
    (card,) = app.page("setup").columns.cards
    app.click(card.buttons[0])
    assert "setup_differs" not in app.codes() and not page.columns.cards
    assert all((app.workspace.assessed[model].assessment.estimates.estimate == before[model]).all() for model in before)
    found = run_verb(capsys, "today", lab, "--logbook", home / "logbook.sqlite")
    assert not {"setup_differs", "missing_column"} & {notice["code"] for notice in found["notices"]}


def test_a_model_from_before_the_setup_is_replaced_by_one_from_after_it(app, tmp_path):
    app.open(monthly_sheets(works(120), tmp_path / "lab.xlsx"))
    old = app.train("linear")
    app.click(app.page("setup").next)
    assert old in app.workspace.assessed
    new = app.train("linear")
    assert app.workspace.models == (new,) and new.schema.target.heading.label != old.schema.target.heading.label
    with app.workspace.logbook.reading() as db:
        assert len(targets(db)) == 1


def test_a_setup_is_saved_and_used_on_another_pc(launch, tmp_path, monkeypatch):
    lab = saved(works(60).rename(columns={BOD: "Jar 1"}), tmp_path / "lab.csv")
    app = launch(lab)
    choose(app, "Jar 1", Cell.TEST, "BOD5")
    app.workspace.set_limits([Limit(30, "BOD5", unit="mg/L")])
    app.will_choose(tmp_path / "setup.toml")
    app.click(app.page("setup").save_button)
    setup, limits = app.workspace.plant.setup, app.workspace.limits
    app.window.close()

    monkeypatch.setenv("WQDESK_HOME", str(tmp_path / "another PC"))
    app = launch(lab)
    assert app.workspace.needs_setup
    app.will_choose(tmp_path / "setup.toml")
    app.click(app.page("setup").open_button)
    assert (app.workspace.plant.setup, app.workspace.limits) == (setup, limits) and "BOD5" in short_names(app)

    app.workspace.set_limits([])
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    app.click(app.page("setup").open_button)
    assert not app.workspace.limits


def test_a_plant_is_renamed_archived_and_restored(launch, tmp_path):
    app = launch(saved(works(60), tmp_path / "lab.csv"))
    page = app.window.panel("setup")
    app.type(page.columns.name, "North works")
    app.click(page.next)
    app.choose_in_menu(page.plants.menu(), "Archive North works")
    assert app.workspace.samples is None and not app.window.plant_chooser.isVisible()
    app.window.close()

    app = launch(saved(rivers(), tmp_path / "rivers.csv"))
    assert app.workspace.needs_setup and not app.window.plant_chooser.isVisible()
    app.choose_in_menu(app.page("setup").plants.menu(), "Restore North works")
    assert app.workspace.plant.setup and app.workspace.reading.paths[0].name == "lab.csv"

from driving import column_texts
from logbook.bench import BOD, COD, TP, TRAINED, awaiting, trained, truth, upto
from PySide6.QtWidgets import QInputDialog, QMessageBox
from simulated import samples_of, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.app.rail import PAGES

END = TRAINED + 6
LIMIT = Limit(120, "BOD5")


def at_north(launch, folder):
    """Returns the window at work on one plant, and the file of another with the same days and IDs."""
    app = launch(saved(awaiting(upto(END)), folder / "north.csv"))
    app.workspace.set_limits([LIMIT])
    app.workspace.add_model(trained())
    app.settle()
    return app, saved(awaiting(upto(END + 3, truth(400, seed=9)), END), folder / "south.csv")


def states(app):
    return column_texts(app.page("logbook").entries.table.table, "State")


def test_a_second_plant_is_asked_about_kept_apart_and_switched_to(launch, tmp_path, home):
    app, south = at_north(launch, tmp_path)
    chooser = app.window.plant_chooser
    before = (home / "logbook.sqlite").read_bytes()
    app.open(south)
    app.click(chooser.dialog.look)
    assert "other_records" in app.codes() and (home / "logbook.sqlite").read_bytes() == before

    app.click(app.window.message_bar.first.offer)
    app.type(chooser.dialog.name, "South works")
    assert (app.workspace.models, app.workspace.limits) == ((), ()) and "other_records" not in app.codes()
    app.train("linear")
    assert states(app) == ["Pending"] * 3
    app.window.close()

    app = launch()
    plants = app.window.plant_chooser.plants
    assert plants.isVisible() and plants.currentText() == "South works" and app.workspace.reading.paths == (south,)
    plants.setCurrentText("north")
    plants.activated.emit(plants.currentIndex())
    app.settle()
    assert app.workspace.reading.paths[0].name == "north.csv" and app.workspace.limits == (LIMIT,)
    assert states(app) == ["Pending"] * 6
    app.open(south)
    assert app.window.plant_chooser.dialog is None and plants.currentText() == "South works"


def test_a_plant_can_be_added_before_its_workbook(launch, tmp_path, monkeypatch):
    app, south = at_north(launch, tmp_path)
    app.page("predict")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("South", True))
    app.choose_in_menu(app.page("setup").plants.menu(), "Add another")
    for page in PAGES:
        app.page(page.key)
    assert app.workspace.samples is None and not app.workspace.models
    app.open(south)
    assert app.window.plant_chooser.dialog is None and app.workspace.plant.title == "South"


def test_a_wrong_import_is_undone_and_not_entered_again(launch, tmp_path, monkeypatch):
    app, south = at_north(launch, tmp_path)
    app.open(south)
    dialog = app.window.plant_chooser.dialog
    dialog.known_plants[app.workspace.plant.key].click()
    app.click(dialog.keep)
    assert "of 6 results fell inside" in app.page("track").result.summary

    panel = app.page("logbook")
    panel.tabs.setCurrentWidget(panel.imports)
    panel.imports.table.go_to(0)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    app.click(panel.imports.undo)
    assert column_texts(panel.imports.table.table, "State")[0].startswith("Undone")
    app.window.close()
    app = launch()
    assert app.workspace.reading.paths[0].name == "north.csv"
    assert sorted(states(app)) == ["Import undone"] * 9 + ["Pending"] * 6


def test_a_copy_with_another_result_overrules_only_when_told_to(launch, tmp_path):
    app, _ = at_north(launch, tmp_path)
    full = upto(END)
    app.open(saved(full, tmp_path / "north.csv"))
    full.loc[END - 1, BOD] += 5
    app.open(saved(full, tmp_path / "copy.csv"))
    assert app.window.plant_chooser.dialog is None and app.codes()[0] == "result_differs"
    app.click(app.window.message_bar.first.offer)
    assert f"{full[BOD][END - 1]:g}" in column_texts(app.page("logbook").entries.table.table, "Measured")
    assert "result_differs" not in app.codes()


def test_another_plants_model_does_not_take_the_place_of_this_ones(launch, tmp_path):
    app, _ = at_north(launch, tmp_path)
    other = train(samples_of(truth(60, seed=9)), Recipe(BOD, (COD,), "linear"))
    save_model(other, tmp_path / "south.wqmodel")
    app.open(tmp_path / "south.wqmodel")
    assert app.workspace.models == (trained(),) and app.codes()[0] == "other_records"
    app.click(app.window.message_bar.first.offer)
    assert len(app.workspace.model.schema.inputs) == 1


def test_a_missing_column_is_shown_only_where_the_estimates_would_be(launch, tmp_path):
    app, _ = at_north(launch, tmp_path)
    app.open(saved(awaiting(upto(END)).drop(columns=TP), tmp_path / "north.csv"))
    for page, is_shown in (("predict", True), ("data", False), ("logbook", False), ("predict", True)):
        app.page(page)
        assert ("missing_column" in app.codes()) == is_shown

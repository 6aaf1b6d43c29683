import json

import openpyxl
import pytest
from driving import coloured_pixels, column_texts
from simulated import records, saved

from wqdesk.ui.pages.replace_dialog import ReplaceDialog


@pytest.fixture
def page(app, tmp_path):
    app.open(saved(records(50), tmp_path / "lab.csv"))
    return app.page("tune")


def choose(page, preset):
    page.preset.setCurrentIndex(page.preset.findData(preset))


def test_an_edited_preset_is_searched_exported_and_put_to_use(app, page, tmp_path):
    assert page.count.text() == "48 combinations"
    app.type(page.boxes["hidden"], "2; 4,3")
    versus, tried = page.result.tables
    assert len(tried) == 12 and set(column_texts(tried, "Hidden")) == {"2", "4,3"}
    assert column_texts(versus, "Settings") == ["Default", "Tuned"] and all(column_texts(versus, "Test RMSE (mg/L)"))
    assert all(coloured_pixels(chart) > 50 for chart in page.view.charts)

    app.will_choose(tmp_path / "tuned.xlsx")
    app.click(page.export_button)
    cells = {cell for sheet in openpyxl.load_workbook(tmp_path / "tuned.xlsx") for row in sheet.values for cell in row}
    assert {versus.title, tried.title} <= cells

    best = page.study.best.settings
    app.click(page.use_button)
    assert json.loads(app.workspace.model.card.recipe)["settings"] == best == app.workspace.study.settings
    assert page.result is not None and page.boxes["hidden"].text() == "2; 4,3"


def test_a_tuned_model_that_is_worse_than_the_one_in_use_shows_no_gain_and_is_asked_about(app, page):
    in_use = app.train("auto")
    app.page("tune")
    choose(page, "rf")
    page.switches["use_history"].click()
    for box in page.boxes.values():
        box.clear()
    app.type(page.boxes["min_leaf"], "40; 50")
    page.every.click()
    app.type(page.boxes["max_depth"], "1")
    test = page.study.test
    assert test.in_use.count == test.tuned.count and test.in_use.rmse < test.tuned.rmse
    assert page.view.summary.text().startswith("Keep the model in use")

    app.click(page.use_button)
    dialog = page.findChild(ReplaceDialog)
    assert dialog.outcome.old_outcomes.names == dialog.outcome.new_outcomes.names == in_use.card.held_out.names[-30:]
    assert dialog.view.summary.text().startswith("The current model")
    assert dialog.keep.property("look") == "primary"
    app.click(dialog.keep)
    assert app.workspace.models == (in_use,) and app.workspace.study.model == "auto"

    app.click(page.use_button)
    app.click(page.findChildren(ReplaceDialog)[-1].use)
    assert [json.loads(model.card.recipe)["model"] for model in app.workspace.models] == ["rf"]
    assert page.result is not None and "model in use" not in page.view.summary.text()


def test_the_effluent_preset_goes_one_setting_at_a_time(app, page):
    choose(page, "effluent")
    assert page.greedy.isChecked() and page.count.text() == "21 combinations"
    app.click(page.run_button)
    assert column_texts(page.result.tables[1], "Varied")[::7] == [
        "Trees",
        "Bootstrap rate",
        "Minimum samples per leaf",
    ]
    page.greedy.click()
    assert page.count.text() == "343 combinations"


def test_any_setting_can_join_the_grid_and_then_stays_on_show(page):
    page.every.click()
    page.boxes["optimiser"].setText("L-BFGS; Adam")
    page.every.click()
    assert list(page.boxes) == ["hidden", "alpha", "activation", "optimiser"]
    assert page.plan().grid["optimiser"] == ("lbfgs", "adam")


def test_a_bad_value_is_named_and_stop_leaves_nothing_to_use(app, page):
    app.type(page.boxes["alpha"], "0.1; -1")
    assert "L2 penalty" in page.view.notices.text()
    choose(page, "river-bp")
    page.run_button.click()
    app.click(page.run_button)
    assert "Stopped" in page.view.summary.text() and not page.use_button.isEnabled()

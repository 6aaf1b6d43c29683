import numpy as np
import openpyxl
import pytest
from driving import coloured_pixels, column_texts, front_dialog
from PySide6.QtWidgets import QWizard
from simulated import records, saved

from wqdesk.ui.pages.replace_dialog import ReplaceDialog
from wqdesk.ui.widgets.tick_list import TickList

COD = "COD (mg/L)"


@pytest.fixture
def opened(app, tmp_path):
    table = records(50)
    for place, name in enumerate(("SS (mg/L)", "TN (mg/L)", "DO (mg/L)")):
        table.insert(2, name, np.random.default_rng(place + 1).uniform(2, 9, len(table)).round(1))
    app.open(saved(table, tmp_path / "lab.csv"))
    return app


def inputs_of(model):
    return [variable.heading.name for variable in model.schema.inputs]


def test_with_no_workbook_it_says_what_to_do(app):
    assert "workbook" in app.page("choose").empty_text.text()


def test_the_four_methods_are_shown_exported_and_put_to_use(opened, tmp_path):
    page = opened.page("choose")
    assert not page.use_button.isEnabled()
    opened.type(page.options.sizes, "1-2")
    assert len(column_texts(page.view.tables[0].table, "Test RMSE (mg/L)")) == 4
    assert COD in page.chosen.names and coloured_pixels(page.view.charts[0]) > 100
    assert page.view.parts.count() == 4
    page.view.parts.setCurrentIndex(3)
    opened.settle()
    assert [chart.title.split(":")[0] for chart in page.view.section.charts] == column_texts(
        page.result.tables[0], "Method"
    )
    assert all(coloured_pixels(chart) > 20 for chart in page.view.charts)

    opened.will_choose(tmp_path / "inputs.xlsx")
    opened.click(page.export_button)
    cells = {cell for sheet in openpyxl.load_workbook(tmp_path / "inputs.xlsx") for row in sheet.values for cell in row}
    assert {table.title for table in page.result.tables} <= cells

    page.view.parts.setCurrentIndex(0)
    page.view.details.click()
    page.view.tables[1].go_to(9)
    chosen = page.chosen.names
    assert ", ".join(name.removesuffix(" (mg/L)") for name in chosen) == page.result.tables[1].fields[1].text(9)
    opened.click(page.use_button)
    assert tuple(inputs_of(opened.workspace.model)) == opened.workspace.study.inputs == chosen
    assert page.result is not None
    opened.click(page.run_button)
    assert len(page.study.candidates) == 6 and "model in use" in page.result.summary


def test_the_candidates_are_the_ticked_ones_whatever_the_model_in_use(opened):
    opened.train("linear")
    page = opened.page("choose")
    opened.click(page.bar.inputs)
    front_dialog().findChild(TickList).tick_only((COD, "SS (mg/L)", "TP (mg/L)"))
    front_dialog().accept()
    opened.type(page.options.sizes, "1")
    opened.click(page.use_button)
    opened.click(page.findChild(ReplaceDialog).use)
    assert inputs_of(opened.workspace.model) == [COD] and "model in use" not in page.view.summary.text()
    opened.click(page.run_button)
    assert len(page.study.candidates) == 3


def test_a_switch_changes_the_recipe_and_drops_the_old_result(opened):
    page = opened.page("choose")
    page.options.method.setCurrentIndex(page.options.method.findData("pearson"))
    opened.click(page.run_button)
    assert column_texts(page.result.tables[-1], "Input")[0] == "COD"
    page.switches["log_scale"].click()
    assert page.result is None
    opened.click(page.run_button)
    assert not page.result.study.recipe.log_scale


def test_bad_sizes_and_stop_leave_nothing_to_use(opened):
    page = opened.page("choose")
    opened.type(page.options.sizes, "7")
    assert "only 6 inputs" in page.view.notices.text()
    page.options.sizes.clear()
    page.run_button.click()
    opened.click(page.run_button)
    assert "Stopped" in page.view.summary.text() and not page.use_button.isEnabled()


def test_the_wizard_has_four_pages_unless_the_step_is_asked_for(opened):
    wizard = opened.wizard_to("training", "linear")
    assert len(wizard.visitedIds()) == 4 and len(inputs_of(wizard.training.model)) == 6


def test_the_wizards_step_chooses_among_the_ticked_columns(opened):
    wizard = opened.wizard_to("inputs")
    ticked = ("TN (mg/L)", "SS (mg/L)", COD)
    wizard.inputs.tick(ticked)
    wizard.inputs.search.click()
    opened.wizard_to("choose", "linear")
    assert "from 3 candidates" in wizard.choose.view.summary.text()
    opened.type(wizard.choose.options.sizes, "1")
    assert inputs_of(opened.wizard_to("training", "linear").training.model) == [COD]

    for _ in range(3):
        opened.click(wizard.button(QWizard.WizardButton.BackButton))
    wizard.inputs.search.click()
    assert set(inputs_of(opened.train("linear"))) == set(ticked)


def test_the_wizard_goes_on_after_a_search_that_failed(opened):
    wizard = opened.wizard_to("inputs")
    wizard.inputs.search.click()
    opened.type(opened.wizard_to("choose", "linear").choose.options.sizes, "many")
    assert "not a subset size" in wizard.choose.problem.text()
    assert len(inputs_of(opened.train("linear"))) == 6

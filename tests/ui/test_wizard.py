"""Each page of the wizard shows the data behind its choice, and the result says what to do."""

from driving import coloured_pixels
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWizard
from simulated import records, saved

from wqdesk.ui.pages.replace_dialog import ReplaceDialog

BOD, COD = "BOD5 (mg/L)", "COD (mg/L)"
FINISH = QWizard.WizardButton.FinishButton


def test_each_page_plots_the_data_that_its_choice_is_about(app, tmp_path):
    table = records(days=100)
    app.open(saved(table, tmp_path / "lab.csv"))
    wizard = app.wizard_to("target")
    assert wizard.target.chart.chart.series[0].y.tolist() == table[BOD].tolist()
    assert coloured_pixels(wizard.target.chart.canvas) > 20

    page = app.wizard_to("inputs").inputs
    assert page.chart.chart.series[0].x.tolist() == table[COD].tolist()
    assert page.list.topLevelItem(0).text(4) == f"{table[COD].corr(table[BOD], method='spearman'):.2f}"
    page.list.setCurrentItem(page.list.topLevelItem(2))
    assert page.chart.chart.series[0].x.tolist() == table["TP (mg/L)"].tolist()

    page = app.wizard_to("method").method
    training, testing = page.chart.chart.series
    assert (len(training.y), len(testing.y)) == (240, 60) and "latest 60" in page.plan.text()

    view = app.wizard_to("training").training.view
    assert wizard.training.model.card.held_out.observed.tolist() == testing.y.tolist()
    for plot in (view.agreement, view.residuals):
        assert plot.width() > 0.45 * wizard.width() and coloured_pixels(plot.canvas) > 20


def test_a_method_that_needs_more_results_says_so_as_it_is_picked(app, tmp_path):
    app.open(saved(records(days=12, sites=("A",)), tmp_path / "lab.csv"))
    page = app.wizard_to("method").method
    assert not page.problem.isVisible()
    page.choose("rf")
    app.settle()
    assert "Too few samples" in page.problem.text()


def test_enter_does_not_accept_a_model_with_no_skill(app, tmp_path):
    table = records(days=60)
    app.open(saved(table.assign(**{BOD: table[BOD].sample(frac=1, random_state=0).array}), tmp_path / "lab.csv"))
    wizard = app.wizard_to("training")
    assert wizard.training.view.headline.text().startswith("Do not use this model.")
    assert wizard.button(FINISH).text() == "&Use it anyway"
    QTest.keyClick(wizard.focusWidget(), Qt.Key.Key_Return)
    app.settle()
    assert not app.workspace.models and wizard.currentPage() is wizard.method


def test_the_simpler_method_is_one_click_away_in_the_wizard_and_on_the_model_page(app, tmp_path):
    table = records(days=40)
    app.open(saved(table.assign(**{BOD: table[COD] * 0.5 + table.index % 7}), tmp_path / "lab.csv"))
    app.train("rf")
    view = app.page("model").view
    assert view.headline.text().startswith("Use a simpler method")
    simpler = app.workspace.model.card.simpler.learner
    app.click(view.simpler)
    dialog = app.window.findChild(ReplaceDialog)
    assert f'"model": "{simpler}"' in dialog.outcome.new.card.recipe
    app.click(dialog.keep)

    wizard = app.wizard_to("training", "rf")
    app.click(wizard.training.view.simpler)
    assert f'"model": "{simpler}"' in wizard.training.model.card.recipe
    assert wizard.button(FINISH).text() == "&Use this model" and not wizard.training.view.simpler.isVisible()
    wizard.reject()


def test_a_test_that_is_usually_sent_out_can_be_declared_same_day(app, tmp_path):
    table = records(days=40)
    app.open(saved(table.assign(**{"Copper (mg/L)": table["TP (mg/L)"][::-1].array}), tmp_path / "lab.csv"))
    page = app.wizard_to("inputs").inputs
    item = page.list.topLevelItem(3)
    assert (item.text(2), item.text(3)) == ("", "Not same-day")
    item.setText(2, "0")
    app.settle()
    assert "Copper (mg/L)" in page.ticked

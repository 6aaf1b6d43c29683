"""The pages Compare, Diagnose, High results and Another site."""

import openpyxl
import pytest
from driving import coloured_pixels, column_texts
from PySide6.QtWidgets import QAbstractButton
from scipy import stats
from simulated import records, saved

from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.model_file import load_model
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.filtering import set_filter
from wqdesk.ui.preview.dialog import PreviewDialog


def exported_words(app, path):
    app.will_choose(path)
    app.command("export")
    return {cell for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row}


def show_part(app, page, title):
    page.view.parts.setCurrentIndex([part.title for part in page.result.parts].index(title))
    app.settle()
    return page.view.section


def pick(page, start, name):
    page.view.details.setChecked(True)
    table = page.view.tables[0]
    table.go_to(column_texts(table.table, start).index(name))


def test_compare_says_what_it_shows_and_keeps_any_row(app, tmp_path):
    app.open(saved(records(30), tmp_path / "lab.csv"))
    app.window.resize(1366, 728)
    page = app.page("compare")
    app.click(page.run_button)
    assert "are as published" in page.view.summary.text() and not page.view.tables[0].isVisible()
    assert page.use_button.text() == "&Use “Recommended”"
    assert coloured_pixels(page.view.charts[0]) > 100
    charts = show_part(app, page, "Estimated vs. measured").charts
    assert [chart.title.split(":")[0] for chart in charts] == column_texts(page.result.tables[0], "Method")
    assert coloured_pixels(page.view.charts[-1]) > 10
    assert {"AIC", "Relevance vector machine", "COD alone"} <= exported_words(app, tmp_path / "compare.xlsx")

    page.preparation.setCurrentIndex(1)
    assert page.result is None
    app.click(page.run_button)
    assert "not as published" in page.view.summary.text()
    page.view.tables[0].sortByColumn(0, page.view.tables[0].horizontalHeader().sortIndicatorOrder())
    pick(page, "Method", "Support vector regression")
    app.click(page.use_button)
    recipe = Recipe.from_json(app.workspace.model.card.recipe)
    assert (recipe.model, recipe.log_scale) == ("svr", True) and page.result is not None


def test_stopping_a_comparison_leaves_nothing_to_keep(app, tmp_path, qtbot):
    app.open(saved(records(30), tmp_path / "lab.csv"))
    page = app.page("compare")
    page.repeats.setValue(30)
    page.run_button.click()
    qtbot.waitUntil(lambda: "so far" in page.view.summary.text(), timeout=120_000)
    app.click(page.run_button)
    page.view.tables[0].go_to(0)
    assert "Stopped" in page.view.summary.text() and not page.use_button.isEnabled()


def test_diagnose_finds_the_site_that_went_wrong(app, tmp_path):
    assert "train a model" in app.page("diagnose").empty_text.text()
    table = records(60)
    table.loc[(table.index >= 150) & (table.Site == "North"), "BOD5 (mg/L)"] *= 3
    app.open(saved(table, tmp_path / "lab.csv"))
    held_out, page = app.train("linear").card.held_out, app.page("diagnose")
    assert page.view.summary.tone is Tone.WATCH
    assert show_part(app, page, "Residuals").tables[0].fields[2].values[0] == pytest.approx(
        stats.shapiro(held_out.observed - held_out.estimate).statistic
    )
    for section in range(4):
        page.view.parts.setCurrentIndex(section)
        app.settle()
        assert coloured_pixels(page.view.charts[0]) > 10
    assert sum(map(int, column_texts(page.view.tables[0].table, "Samples"))) == len(held_out)
    page.view.parts.setCurrentIndex(2)
    assert "largest at North" in page.view.summary.text()
    assert {"Normality", "Error by site", "Q-Q plot"} <= exported_words(app, tmp_path / "diagnose.xlsx")
    set_filter(app.workspace, SampleFilter(sites=("South",)))
    app.settle()
    assert column_texts(page.view.tables[0].table, "Site") == ["South"]


def test_high_results_refuses_a_bad_threshold_and_keeps_a_correction(app, tmp_path):
    app.open(saved(records(40), tmp_path / "lab.csv"))
    page = app.page("high")
    page.refits.setCurrentIndex(page.refits.findData(200))
    app.type(page.threshold, "-4")
    assert "above 0" in page.view.notices.text()
    app.type(page.threshold, "110")
    assert "too few to judge" in page.view.summary.text() and not page.use_button.isEnabled()
    assert "200 refits" in show_part(app, page, "Bootstrap interval").summary
    assert {"SMOTE", "The paper's: refits alone"} <= exported_words(app, tmp_path / "high.xlsx")
    residuals = show_part(app, page, "Residuals").charts
    assert [chart.title for chart in residuals[::2]] == ["Residuals: No correction", "Residuals: Piecewise"]
    assert all(coloured_pixels(chart) > 10 for chart in page.view.charts[:3])
    show_part(app, page, "Finding")
    pick(page, "Strategy", "Piecewise")
    app.click(page.use_button)
    assert any("piecewise from 110 mg/L" in name for name, _ in app.workspace.model.card.facts)


def test_another_sites_winner_is_kept_beside_the_old_model_and_saved(app, tmp_path):
    app.open(saved(records(60), tmp_path / "home.csv"))
    old = app.train("linear")
    page = app.page("transfer")
    assert "trained on these samples" in page.view.notices.text() and not page.use_button.isVisible()

    there = records(15, sites=("Harbour",), seed=3, awaiting=3).drop(columns="TP (mg/L)")
    there["BOD5 (mg/L)"] *= 2
    app.open(saved(there, tmp_path / "harbour.csv"))
    assert app.window.page == "transfer"
    assert "no TP" in page.view.notices.text() and "interval is for 90%" in page.view.notices.text()
    assert {"Fine-tuned", "Local ratio"} <= exported_words(app, tmp_path / "site.xlsx")
    app.click(page.use_button)
    assert old in app.workspace.models and "provisional" in app.codes()
    assert (app.workspace.shown_assessed.assessment.estimates.estimate[-3:] > 0).all()
    app.will_choose(tmp_path / "harbour.wqmodel")
    app.command("save model")
    assert load_model(tmp_path / "harbour.wqmodel").card.provisional


def test_several_outside_workbooks_share_one_table_and_leave_the_labs_own_open(app, tmp_path):
    app.open(saved(records(60), tmp_path / "home.csv"))
    model = app.train("linear")
    home = app.workspace.samples
    files = []
    for name, factor in (("near", 1.1), ("far", 3)):
        table = records(20, sites=(name,), seed=3)
        table["BOD5 (mg/L)"] *= factor
        files.append(saved(table, tmp_path / f"{name}.csv"))
    (tmp_path / "empty.csv").write_text("")
    page = app.page("transfer")
    app.will_choose(files[0], tmp_path / "empty.csv", files[1])
    app.click(page.add_button)
    table = page.result.tables[0]
    assert column_texts(table, "Data set") == ["Its own held-out samples", "near.csv", "far.csv"]
    assert float(column_texts(table, "MAE")[2]) > 3 * float(column_texts(table, "MAE")[1])
    assert any("empty.csv was not added" in notice.text for notice in app.workspace.messages.notices)
    assert app.workspace.samples is home and app.workspace.models == (model,) and not page.use_button.isVisible()

    app.will_choose(tmp_path / "far.wqmodel")
    app.click(page.save_button)
    assert load_model(tmp_path / "far.wqmodel").schema.history.site_names == ("far",)
    app.click(page.remove_button)
    assert column_texts(page.result.tables[0], "Data set")[1:] == ["near.csv"]


def test_a_doubtful_column_of_an_outside_workbook_is_asked_about(app, tmp_path):
    app.open(saved(records(60), tmp_path / "home.csv"))
    app.train("linear")
    there = records(20, sites=("Harbour",), seed=3).rename(columns={"COD (mg/L)": "Analyser 2 (mg/L)"})
    page = app.page("transfer")
    app.will_choose(saved(there, tmp_path / "harbour.csv"))
    app.click(page.add_button)
    assert "COD" not in column_texts(page.result.tables[0], "Inputs")[1]
    app.click(page.check_button)
    dialog = page.findChild(PreviewDialog)
    app.click(next(each for each in dialog.questions.findChildren(QAbstractButton) if each.text() == "Yes"))
    app.click(dialog.use)
    assert "COD" in column_texts(page.result.tables[0], "Inputs")[1]

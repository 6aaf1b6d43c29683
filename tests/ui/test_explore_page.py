import numpy as np
import openpyxl
import pytest
from driving import coloured_pixels, column_texts
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from simulated import records, saved

from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.ui.pages.filtering import set_filter


@pytest.fixture
def page(app, tmp_path):
    table = records(days=60)
    table.loc[10, "BOD5 (mg/L)"] = 5000
    app.open(saved(table, tmp_path / "lab.csv"))
    return app.page("explore")


def test_outliers_are_left_out_of_training_and_put_back(app, page):
    page.tabs.setCurrentIndex(4)
    listed = set(page.result.outliers.rows.tolist())
    assert len(listed) > 1 and column_texts(page.outliers.view.tables[0].table, "Result")[0] == "5000"
    app.click(page.outliers.leave_button)
    app.give_reason()
    assert app.workspace.left_out == {10} and "without those left out" in column_texts(
        page.summary.section.tables[0], "Samples"
    )
    app.click(page.outliers.leave_all_button)
    app.give_reason()
    assert app.workspace.left_out == listed == set(page.result.outliers.rows.tolist())
    app.click(page.outliers.return_button)
    assert app.workspace.left_out == listed - {10}
    app.click(page.outliers.return_all_button)
    assert not app.workspace.left_out
    app.click(page.outliers.leave_button)
    app.give_reason()
    assert app.train("linear").schema.history.results.max() < 5000


def test_it_opens_on_the_test_that_tracks_the_target_and_says_when_one_result_sways_that(app, page, tmp_path):
    assert page.finding.isVisible() and page.finding.text().startswith(
        "A few extreme results hide how well COD tracks BOD5"
    )
    table = records(days=60)
    for number in range(15):
        table[f"Metal {number} (mg/L)"] = np.random.default_rng(number).uniform(1, 9, len(table)).round(2)
    app.open(saved(table, tmp_path / "lab.csv"))
    page = app.page("explore")
    r = table["COD (mg/L)"].corr(table["BOD5 (mg/L)"])
    assert page.finding.text().startswith(f"The same-day test that tracks BOD5 most closely is COD: r = {r:.2f}")
    assert page.scatter.chart.title.startswith("BOD5 vs. COD")
    assert len(page.heat_map.plot.getAxis("left").tickValues(-1, 99, 5000)[0][1]) == 10
    page.all_columns.click()
    app.settle()
    assert len(page.heat_map.plot.getAxis("left").tickValues(-1, 99, 5000)[0][1]) == 19


def test_the_three_components_are_drawn_and_can_be_turned(app, page):
    page.tabs.setCurrentWidget(page.components.parentWidget())
    app.settle()
    columns, samples = page.components.view.section.charts
    assert [label[:3] for label in columns.series[0].labels] == ["PC1", "PC2", "PC3"]
    assert "BOD5" in columns.series[1].labels and sum(len(each.y) for each in samples.series[1:]) == 180
    assert all(coloured_pixels(chart) > 20 for chart in page.components.view.charts)
    QTest.keyClick(page.components.turn, Qt.Key.Key_PageUp)
    assert page.components.view.section.charts[0].series[1].x != pytest.approx(columns.series[1].x)


def test_a_click_on_the_heat_map_opens_the_scatter(app, page):
    page.tabs.setCurrentIndex(0)
    app.settle()
    heat_map = page.heat_map
    assert coloured_pixels(heat_map) > 500
    spot = heat_map.canvas.mapFromScene(heat_map.plot.getViewBox().mapViewToScene(QPointF(1, 2)))
    QTest.mouseClick(heat_map.canvas.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    assert page.scatter.chart.title.startswith("TP vs. NH4-N: r = 0.")
    QTest.keyClick(heat_map, Qt.Key.Key_Down)
    assert page.scatter.chart.y_label == "BOD5 (mg/L)" and coloured_pixels(page.scatter)


def test_a_site_and_some_columns_are_chosen_and_exported(app, page, tmp_path):
    set_filter(app.workspace, SampleFilter(sites=("South",)))
    page.columns.list.tick_only(())
    page.columns.menu().aboutToHide.emit()
    app.settle()
    assert "Choose at least one" in page.status.text() and not page.export_button.isEnabled()
    for place in (0, 3):
        page.columns.list.item(place).setCheckState(Qt.CheckState.Checked)
    page.columns.menu().aboutToHide.emit()
    app.settle()
    assert "60 samples and 2 columns" in page.summary.summary.text()
    app.will_choose(tmp_path / "explore.xlsx")
    app.click(page.export_button)
    book = openpyxl.load_workbook(tmp_path / "explore.xlsx")
    assert {"Summary", "By site", "Correlation", "Principal components", "Outliers"} < set(book.sheetnames)
    assert book["Scores"].max_row == 61

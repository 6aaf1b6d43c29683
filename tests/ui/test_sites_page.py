import datetime as dt
import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from driving import coloured_pixels, column_texts
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from simulated import saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.ui.pages.routine.sites import View


@pytest.fixture
def river(app, tmp_path):
    """The Sites page on six simulated years: one site gets worse, one is clean, and one is new."""
    dates = pd.date_range("2018-01-01", periods=72, freq="MS")
    wobble = np.random.default_rng(0).normal(1, 0.05, (3, 72))
    sites = {
        "Mill": (np.linspace(1, 10, 72), 127.1),
        "Spring": (np.full(72, 0.8), 127.3),
        "Weir": (np.full(72, 2.5), 127.2),
    }
    table = pd.concat(
        pd.DataFrame(
            {
                "Date": dates,
                "Site": name,
                "BOD5 (mg/L)": (bod * noise).round(2),
                "TP (mg/L)": (0.15 * noise[::-1]).round(3),
            }
        ).assign(Longitude=east, Latitude=east - 91)
        for (name, (bod, east)), noise in zip(sites.items(), wobble, strict=True)
    )
    app.open(saved(table.query("Site != 'Weir' or Date > '2022-12-31'"), tmp_path / "river.csv"))
    page = app.page("sites")
    page.standard.setCurrentText("Korea, rivers")
    app.settle()
    return page


def point_at(chart, x, y):
    spot = chart.canvas.mapFromScene(chart.plot.getViewBox().mapViewToScene(QPointF(x, y)))
    chart.canvas.scene().sigMouseMoved.emit(chart.canvas.mapToScene(spot))
    return spot


def test_it_opens_on_what_changed_and_a_listed_site_opens_its_history(app, river):
    assert river.finding.text().startswith(
        "Sites worse than grade III overall: 1 of 3 in 2023, against 1 of 2 in 2022."
    )
    assert "The largest increase was at Mill" in river.finding.text() and coloured_pixels(river.summary.chart)
    _, changes, trends = river.summary.tables
    assert (
        column_texts(trends.table, "Years") == ["2018–2023"]
        and float(column_texts(trends.table, "Trend p-value")[0]) < 0.05
    )
    changes.go_to(0)
    QTest.keyClick(changes, Qt.Key.Key_Return)
    app.settle()
    assert river.overview.isVisible() and river.overview.history.chart.title.startswith("Mill")


def test_an_outline_is_drawn_behind_the_map_kept_printed_and_removed(app, river, tmp_path):
    file = tmp_path / "river.geojson"
    file.write_text("{}")
    app.will_choose(file)
    app.click(river.outline_button)
    assert "outline_invalid" in app.codes() and river.summary.chart.chart.outline is None

    file.write_text(json.dumps({"type": "LineString", "coordinates": [[127, 36], [127.2, 36.3], [127.4, 36.2]]}))
    app.click(river.outline_button)
    file.unlink()
    river.invalidate()
    app.settle()
    assert river.summary.chart.chart.outline[1].tolist() == [127.2, 36.3]
    app.will_choose(tmp_path / "report.xlsx")
    app.click(river.export_button)
    assert 127.4 in {
        cell for line in openpyxl.load_workbook(tmp_path / "report.xlsx")["Chart data"].values for cell in line
    }
    app.click(river.outline_button)
    assert river.summary.chart.chart.outline is None


def test_each_site_has_its_grade_trend_and_history(app, river):
    river.tabs.setCurrentIndex(View.SITES)
    app.settle()
    overview = river.overview
    table = overview.table.table
    assert column_texts(table, "Site") == ["Mill", "Weir", "Spring"]
    assert column_texts(table, "BOD5 grade") == ["V", "II", "Ia"] and column_texts(table, "Overall") == [
        "V",
        "III",
        "III",
    ]
    assert column_texts(table, "Long-term") == ["Increasing", "Record too short", "No clear trend"]
    assert [text.split()[0] for text in column_texts(overview.grades.table, "5 years")] == ["IV", "IV", "III"]

    overview.table.sortByColumn(2, Qt.SortOrder.AscendingOrder)
    overview.table.selectRow(1)
    app.settle()
    assert overview.history.chart.title.startswith("Weir") and column_texts(overview.grades.table, "5 years")[0] == "–"

    app.workspace.set_limits([Limit(2, "BOD5")])
    app.settle()
    assert column_texts(overview.table.table, "Exceedances") == ["12", "12", "0"]
    assert overview.history.chart.series[-1].name == "Limit 2 mg/L" and coloured_pixels(overview.history)


def test_a_site_is_chosen_on_the_map_and_a_point_is_left_out_from_its_plot(app, river):
    overview = river.overview
    river.tabs.setCurrentIndex(View.MAP)
    app.settle()
    assert [series.name for series in overview.map.chart.series] == ["III fair", "V poor"]
    QTest.mouseClick(overview.map.canvas.viewport(), Qt.MouseButton.LeftButton, pos=point_at(overview.map, 127.3, 36.3))
    app.settle()
    assert overview.history.chart.title.startswith("Spring")
    measured = overview.history.chart.series[0]
    point = measured.y.argmax()
    point_at(overview.history, measured.x[point].astype(int), measured.y[point])
    app.choose_in_menu(overview.history, "Leave this point")
    app.give_reason()
    assert app.workspace.left_out == {measured.samples[point]}
    assert "Left out of training" in [series.name for series in overview.history.chart.series]


def test_the_report_is_one_page_and_follows_the_filter(app, river, tmp_path):
    app.filter(["Mill", "Weir"], last_day=dt.date(2021, 12, 31), first_day=dt.date(2018, 1, 1))
    assert column_texts(river.result.sites, "Site") == ["Mill"]
    for name in ("report.pdf", "report.xlsx"):
        app.will_choose(tmp_path / name)
        app.click(river.export_button)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) == 1
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    words = " ".join(str(cell) for sheet in book for line in sheet.values for cell in line)
    assert app.window.panel("sites").sample_filter.text in words and "Spring" not in words


def test_sites_are_ranked_by_estimates_and_by_load(trained):
    page = trained.page("sites")
    page.tabs.setCurrentIndex(View.SITES)
    trained.settle()
    assert any(series.ranges for series in page.overview.history.chart.series)
    page.tabs.setCurrentIndex(View.RANKING)
    trained.settle()
    strength, load = page.result.tables
    assert column_texts(strength, "Samples") == ["25 measured, 5 estimated"] * 3
    assert column_texts(load, "Site") == ["North", "=South", "Inlet"] and coloured_pixels(page.view.charts[1])
    page.test.setCurrentText("COD (mg/L)")
    trained.settle()
    assert column_texts(page.result.tables[0], "Samples") == ["30 measured"] * 3

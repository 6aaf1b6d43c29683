"""The Predict page and its report say what is pending and what is wrong, and never give a false all-clear."""

import datetime as dt
from dataclasses import replace

import openpyxl
import pytest
from driving import column_texts
from plants import BOD, COD, FRIDAY, IN_BOD, IN_COD, as_kept_on, outfall
from PySide6.QtCore import QRectF, Qt
from PySide6.QtTest import QTest
from simulated import samples_of, saved

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.core.text import format_day
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.app import theme

ALL_CLEAR = "No Effluent BOD5 interval reaches the limit."


@pytest.fixture(scope="module")
def model():
    return train(samples_of(as_kept_on("2025-08-01", outfall())), Recipe(BOD, (COD,), model="linear"))


@pytest.fixture
def predict(app, model, tmp_path):
    def show(table, *limits, day=FRIDAY):
        app.open(saved(as_kept_on(day, table), tmp_path / "lab.csv"))
        app.workspace.add_model(model)
        app.workspace.set_limits([Limit(value) for value in limits])
        return app.page("predict")

    return show


def exported(app, panel, path):
    app.will_choose(path)
    app.click(panel.export_button)
    book = openpyxl.load_workbook(path)
    return [[cell for cell in row if cell is not None] for row in book["Summary"].values], book


def test_it_opens_on_the_newest_samples_and_only_incubating_ones_are_pending(app, predict):
    panel = predict(outfall(), 30)
    table = panel.table.table
    assert column_texts(table, "Date") == [f"2025-08-{day:02}" for day in range(15, 8, -1)]
    assert column_texts(table, "Result") == ["Not tested", *["Pending"] * 4, "Not tested", "Not tested"]
    assert all(column_texts(table, "Estimated"))
    assert panel.summary.text() == f"{ALL_CLEAR} 4 results are pending."
    panel.view.setCurrentIndex(panel.view.findData("all"))
    assert len(panel.table.table) == len(outfall()[:FRIDAY]), "a row with only a date is no sample"


def test_a_measured_breach_leads_the_page_and_the_report(app, predict, tmp_path):
    (table := outfall()).loc["2025-08-07", BOD] = 38
    panel = predict(table, 30)
    lead = "Effluent BOD5 was 38 mg/L (Aug 7, 2025), over the limit of 30 mg/L."
    assert panel.summary.text().startswith(lead)
    assert column_texts(panel.table.table, "Verdict")[0] == "Measured above"
    summary, _ = exported(app, panel, tmp_path / "r.xlsx")
    assert any(row and str(row[0]).startswith(lead) for row in summary)


def test_the_reports_summary_counts_the_rows_of_its_table_under_the_stricter_limit(app, predict, tmp_path):
    panel = predict(outfall(), 500, 11)
    panel.view.setCurrentIndex(panel.view.findData("all"))
    summary, book = exported(app, panel, tmp_path / "r.xlsx")
    header, *rows = book["Estimates"].values
    verdicts = [row[header.index("Verdict")] for row in rows]
    counted = {row[0]: row[1] for row in summary if len(row) == 2 and row[0] in verdicts}
    assert counted == {verdict: verdicts.count(verdict) for verdict in verdicts}
    assert counted["Measured above"] > 10
    assert {row[header.index("Limit (mg/L)")] for row in rows} == {11}
    assert ["Limit", "at most 11 mg/L"] in summary


@pytest.mark.parametrize(
    ("days", "column", "value", "said"),
    [
        (slice(FRIDAY, FRIDAY), IN_COD, 1300, "Influent COD jumped to 1300"),
        (slice("2025-08-01", FRIDAY), COD, 44.4, "7 samples have no Effluent BOD5 estimate"),
    ],
)
def test_a_shock_or_a_stuck_analyser_is_never_an_all_clear(predict, days, column, value, said):
    (table := outfall()).loc[days, column] = value
    summary = predict(table, 30).summary.text()
    assert said in summary
    assert ALL_CLEAR not in summary


def test_a_typed_sample_is_checked_for_a_stuck_analyser_as_its_row_would_be(app, predict):
    (table := outfall()).loc["2025-08-01":, COD] = 44.4
    panel = predict(table, 30)
    in_sheet = column_texts(panel.table.table, "Note")[column_texts(panel.table.table, "Date").index(FRIDAY)]
    panel = predict(table, 30, day="2025-08-14")
    panel.source.setCurrentIndex(1)
    panel.form.date.setDate(table.loc[FRIDAY].name.date())
    app.type(panel.form.boxes[0], "44.4")
    assert panel.summary.text() == f"There is no estimate for this sample. {in_sheet}"
    assert panel.sample.verdict.label.text() == "Cannot assess"


def test_the_summary_names_the_worst_site_and_follows_the_filter(trained):
    trained.workspace.set_limits([Limit(20)])
    panel = trained.page("predict")
    table = panel.table.table
    rows = zip(*(column_texts(table, name) for name in ("Estimated", "Site", "Date", "Verdict")), strict=True)
    _, site, day, _ = max((row for row in rows if not row[3].startswith("Measured")), key=lambda row: float(row[0]))
    assert f"The worst is {site}, {format_day(dt.date.fromisoformat(day))}" in panel.summary.text()
    trained.filter(sites=["North"])
    assert set(column_texts(panel.table.table, "Site")) == {"North"}
    assert "5 results are pending." in panel.summary.text()


def test_each_interval_is_drawn_on_its_side_of_the_limits_line(app, predict):
    (table := outfall()).loc["2025-08-14", COD] = 70
    panel = predict(table, 14.5)
    view = panel.intervals
    picture = view.viewport().grab().toImage()

    def inked(row):
        """Whether the row's bar has color to the left of the limit's line, and to its right."""
        cell = QRectF(view.visualRect(view.model().index(row, view.intervals.bar_column)))
        line, y = round(view.x_of(14.5, cell)), round(cell.center().y())
        assert picture.pixelColor(line, y).name().upper() == theme.current().ink(Tone.ALARM)
        sides = range(round(cell.left()), line - 2), range(line + 2, round(cell.right()))
        return tuple(
            any(picture.pixelColor(x, y) != picture.pixelColor(x, round(cell.top()) + 2) for x in side)
            for side in sides
        )

    verdicts = column_texts(view.table, "Verdict")
    assert (verdicts[0], inked(0)) == ("Borderline above", (True, True))
    assert {inked(row) for row, verdict in enumerate(verdicts) if verdict == "Likely below"} == {(True, False)}

    assert panel.sample.card.title.text() == "Estimated Effluent BOD5, Aug 14, 2025"
    view.setFocus()
    QTest.keyClick(view, Qt.Key.Key_Down)
    assert panel.sample.estimate.text().startswith(column_texts(view.table, "Estimate")[1])
    assert panel.sample.verdict.label.text() == verdicts[1]


def test_a_limit_on_an_average_is_shown_but_gives_no_verdict(app, predict):
    (table := outfall()).loc["2025-08-14", COD] = 70
    panel = predict(table)
    assert panel.summary.text().startswith("The latest Effluent BOD5 estimate is")
    app.workspace.set_limits([replace(Limit(16), period=Period.CALENDAR_MONTH)])
    app.settle()
    assert panel.summary.text().startswith(
        "Effluent BOD5 may be over 16 mg/L in 1 sample. That limit applies to the monthly average"
    )
    assert panel.intervals.intervals.lines == ((16, "Monthly 16", False),)
    assert "Verdict" not in [field.name for field in panel.intervals.table.fields]


def test_of_several_new_models_it_opens_on_the_one_with_a_limit_and_then_keeps_the_users_choice(app, model, tmp_path):
    sheet = as_kept_on(FRIDAY, outfall())
    influent = train(samples_of(sheet), Recipe(IN_BOD, (IN_COD,), model="linear"))
    app.open(saved(sheet, tmp_path / "lab.csv"))
    app.workspace.set_models([influent, model])
    app.workspace.set_limits([Limit(30, "Effluent BOD5")])
    app.settle()
    panel = app.page("predict")
    assert (app.workspace.model, panel.summary.text().startswith(ALL_CLEAR)) == (model, True)
    app.workspace.show_model(influent)
    assert panel.sample.card.title.text().startswith("Estimated Influent BOD5")

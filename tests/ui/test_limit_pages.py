import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
from driving import coloured_pixels, column_texts, front_dialog
from simulated import saved

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.permit_grid import Slot
from wqdesk.engine.core.tone import Tone
from wqdesk.ui.pages.permit.grid_table import COLUMNS


def permit_page(app):
    """The Permit page as of the workbook's last sample."""
    app.page("today").show_day(app.workspace.samples.today)
    page = app.page("limits")
    page.tabs.setCurrentIndex(0)
    return page


def test_a_preset_gives_todays_answer_and_each_period(trained, tmp_path):
    page = trained.page("limits")
    for _ in range(2):
        page.editor.preset_button.menu().actions()[0].trigger()
        trained.settle()
    assert len(trained.workspace.limits) == 8
    page.tabs.setCurrentIndex(0)
    trained.click(page.earlier_button)
    assert page.isVisible() and page.answer.text() == trained.page("today").answer.text()
    (averages,) = trained.page("limits").result.tables
    lines = zip(
        *(column_texts(averages, name) for name in ("Limit on", "Period", "Site", "Status", "Still")), strict=True
    )
    march = {line[2:] for line in lines if line[0] == "BOD5 monthly average" and line[1] == "March 2025"}
    assert march == {(site, "Exceeded", "5 pending and 2 planned") for site in ("=South", "North")}
    assert "Effluent SS" in page.view.notices.text()
    page.view.tables[0].go_to(column_texts(averages, "Limit on").index("BOD5 weekly average"))
    trained.settle()
    assert "weekly" in page.view.charts[0].chart.title and coloured_pixels(page.view.charts[0])

    page.month.setCurrentText("February 2025")
    trained.settle()
    assert set(column_texts(page.result.tables[0], "Reported in")) == {"2025-02"}
    assert "report for February 2025" in page.answer.text() and not page.what_if_button.isVisible()
    trained.will_choose(tmp_path / "means.xlsx")
    trained.click(page.export_button)
    book = openpyxl.load_workbook(tmp_path / "means.xlsx")
    assert book["Limits"]["F2"].value == "40 CFR 133.102"
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_the_box_shows_and_replaces_a_limit_in_another_unit(trained):
    monthly = Limit(90, "BOD5", period=Period.CALENDAR_MONTH)
    trained.workspace.set_limits([monthly, Limit(0.12, "DBO5", unit="g/L")])
    box = trained.page("predict").limit
    assert box.edit.text() == "120"
    trained.type(box.edit, "ND")
    assert box.edit.text() == "120" and "bad_limit" in trained.codes()
    trained.type(box.edit, "150")
    assert trained.workspace.limits == (monthly, Limit(150, "BOD5", unit="mg/L"))


def lab_with_bod_on_wednesdays(tmp_path):
    """It is Saturday 17 May, and Wednesday's BOD5 is incubating."""
    days, random = pd.date_range("2025-01-01", "2025-05-17", name="Date"), np.random.default_rng(0)
    levels = {"Flow (MGD)": 2, "Effluent COD (mg/L)": 50, "Effluent BOD5 (mg/L)": 12}
    table = pd.DataFrame({name: level * random.lognormal(0, 0.1, len(days)) for name, level in levels.items()}, days)
    table.loc[(days.day_of_week != 2) | (days > "2025-05-12"), "Effluent BOD5 (mg/L)"] = np.nan
    return saved(table.round(1).reset_index(), tmp_path / "lab.csv")


def test_a_load_is_added_and_the_permit_moves_to_another_pc(launch, tmp_path, monkeypatch):
    app = launch(lab_with_bod_on_wednesdays(tmp_path))
    page = app.page("limits")
    grid = page.editor
    line = [row.target for row in grid.table.rows].index("Effluent BOD5")
    grid.table.enter(line, COLUMNS.index(Slot.MONTHLY_LOAD), "400")
    app.type(grid.number, "TX0012345")
    app.click(grid.rules_button)
    front_dialog().nondetects.setCurrentText("Non-detects count as zero")
    front_dialog().accept()
    assert [(each.quantity, each.nondetects) for each in app.workspace.limits] == [("load", "zero")]
    app.will_choose(tmp_path / "permit.toml")
    app.click(page.save_button)

    monkeypatch.setenv("WQDESK_HOME", str(tmp_path / "other"))
    other = launch(tmp_path / "lab.csv")
    page = other.page("limits")
    other.will_choose(tmp_path / "lab.csv")
    other.click(page.editor.open_button)
    assert "cannot be opened" in page.editor.problem.text() and not other.workspace.limits
    other.will_choose(tmp_path / "permit.toml")
    other.click(page.editor.open_button)
    assert other.workspace.limits == app.workspace.limits and page.editor.number.text() == "TX0012345"
    assert set(column_texts(permit_page(other).result.tables[0], "Status")) == {"Likely met", "Met"}


def test_the_sampling_days_are_corrected_and_remembered(launch, tmp_path):
    app = launch(lab_with_bod_on_wednesdays(tmp_path))
    app.workspace.set_limits([Limit(30, "Effluent BOD5", period=Period.CALENDAR_MONTH)])
    page = permit_page(app)
    page.tabs.setCurrentIndex(2)
    app.settle()
    editor = page.schedule
    assert "is sampled on Wed." in editor.summary.text()
    assert "1 pending and 2 planned" in column_texts(page.result.tables[0], "Still")
    app.click(editor.weekdays[4])
    assert "3 pending and 4 planned" in column_texts(page.result.tables[0], "Still")
    editor.table.selectRow(editor.shown.days.index(dt.date(2025, 5, 14)))
    app.click(editor.not_set_button)
    editor.turnaround.setValue(6)
    app.settle()
    app.window.close()

    again = launch(tmp_path / "lab.csv")
    assert "2 pending and 4 planned" in column_texts(permit_page(again).result.tables[0], "Still")
    again.page("limits").tabs.setCurrentIndex(2)
    again.settle()
    assert again.page("limits").schedule.turnaround.value() == 6


def test_values_can_be_tried_for_an_open_period(launch, tmp_path):
    app = launch(lab_with_bod_on_wednesdays(tmp_path))
    app.workspace.set_limits([Limit(30, "Effluent BOD5", period=Period.CALENDAR_MONTH)])
    page = permit_page(app)
    page.view.tables[0].go_to(column_texts(page.result.tables[0], "Period").index("May 2025"))
    app.click(page.what_if_button)
    before = front_dialog().outcome.tone
    next(iter(front_dialog().boxes.values())).setText("200")
    assert before is Tone.GOOD and front_dialog().outcome.tone in (Tone.CONCERN, Tone.ALARM)


def test_the_chart_of_single_results_follows_the_clicked_site(trained):
    trained.workspace.set_limits([Limit(0.02, "BOD5", unit="g/L")])
    page = permit_page(trained)
    (singles,) = page.result.tables
    samples = trained.workspace.samples
    results = next(column.values for column in samples.results if column.heading.is_bod)
    sites = column_texts(singles, "Site")
    assert len(sites) > 1
    for place, site in reversed(list(enumerate(sites))):
        page.view.tables[0].go_to(place)
        trained.settle()
        chart = page.view.charts[0].chart
        own = results[(samples.sites == site) & ~np.isnan(results)]
        assert chart.title == f"BOD5 at {site}" and np.allclose(chart.series[0].y, own / 1000)

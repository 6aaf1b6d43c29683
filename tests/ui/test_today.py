"""The Today page, its verb and its report give one answer, on a simulated plant."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
import time_machine
from driving import coloured_pixels, column_texts
from plants import BOD, COD, FRIDAY, IN_BOD, IN_COD, PH, as_kept_on, outfall
from PySide6.QtCore import QDate
from PySide6.QtWidgets import QFileDialog, QPushButton, QScrollArea
from simulated import records, run_verb, samples_of, saved

from wqdesk.engine.compliance.limits import Limit, Period, Quantity
from wqdesk.engine.compliance.permit_file import save_permit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.pages.today.acknowledging import AcknowledgeDialog
from wqdesk.ui.pages.today.limit_pictures import LimitGauge
from wqdesk.ui.pages.today.what_if import WhatIfDialog

PERMIT = (
    Limit(25, "Effluent BOD5", period=Period.SUNDAY_WEEK),
    Limit(18, "Effluent BOD5", period=Period.CALENDAR_MONTH),
    Limit(85, "Effluent BOD5", is_maximum=False, period=Period.CALENDAR_MONTH, quantity=Quantity.REMOVAL, unit="%"),
    Limit(6, "Effluent pH", is_maximum=False),
)
ALL_IS_WELL = "All is well: every limit is met, or likely to be."
THURSDAY = "2025-08-14"


@pytest.fixture(scope="module")
def model():
    return train(samples_of(as_kept_on("2025-08-01", outfall())), Recipe(BOD, (COD,), model="linear"))


@pytest.fixture
def clock():
    with time_machine.travel(f"{FRIDAY} 12:00") as clock:
        yield clock


@pytest.fixture
def today(clock, app, model, tmp_path):
    def show(table, day=FRIDAY, limits=PERMIT):
        clock.move_to(f"{day} 12:00")
        app.open(saved(as_kept_on(day, table), tmp_path / "lab.csv"))
        app.workspace.add_model(model)
        app.workspace.set_limits(limits)
        page = app.page("today")
        app.settle()
        return page

    return show


@pytest.fixture
def verb(clock, model, tmp_path, capsys):
    def run(table, *options, limits=PERMIT):
        save_model(model, tmp_path / "m.wqmodel")
        save_permit(tmp_path / "permit.toml", limits)
        book = saved(as_kept_on(FRIDAY, table), tmp_path / "lab.csv")
        files = "--model", tmp_path / "m.wqmodel", "--permit", tmp_path / "permit.toml"
        return run_verb(capsys, "today", book, *files, *options)

    return run


def bad_week():
    table = outfall()
    table.loc["2025-08-12":"2025-08-14", COD] = 170, 190, 180
    table.loc["2025-08-14", IN_COD] = 1400
    table.loc[FRIDAY, PH] = 5.6
    return table


def text_of(sheet):
    return "\n".join(str(cell) for row in sheet.values for cell in row if cell is not None)


def statuses(page):
    return [line.status for line in page.limits.lines]


def test_one_action_trains_the_missing_models_and_the_next_run_opens_on_today(clock, launch, tmp_path):
    table = outfall()[:FRIDAY][-70:]
    table["BOD5 removal (%)"] = (100 - 100 * table[BOD] / table[IN_BOD]).round(1)
    app = launch()
    app.open(saved(table.reset_index(), tmp_path / "lab.csv"))
    app.click(next(each for each in app.page("today").findChildren(QPushButton) if each.text() == "Train the models"))
    assert [model.schema.target.heading.name for model in app.workspace.models] == [BOD, IN_BOD]
    assert app.window.panel("today").answer.text() == "No limits have been entered, so none are being checked."
    app.window.close()
    assert launch().window.page == "today"


def test_a_quiet_day_looks_quiet_and_fits_the_screen(app, today):
    app.window.resize(1366, 700)
    page = today(outfall(), THURSDAY)
    assert (page.answer.text(), page.agenda.alert_items) == (ALL_IS_WELL, [])
    assert [line.when for line in page.limits.lines] == ["This week", "This month", "This month", "Last 35 days"]
    assert {line.tone for line in page.limits.lines} == {Tone.GOOD}
    assert all(coloured_pixels(gauge) > 10 for gauge in page.findChildren(LimitGauge) if gauge.isVisible())
    assert "to read on Tuesday, Aug 19" in page.agenda.task_items[0].text
    area = page.findChild(QScrollArea)
    assert (area.verticalScrollBar().maximum(), area.horizontalScrollBar().maximum()) == (0, 0)


def test_the_estimates_results_and_trend_are_one_click_away(app, today):
    page = today(outfall(), THURSDAY)
    app.click(page.details.toggle)
    recent = page.recent
    assert column_texts(recent.estimates.view.table, "Date")[0] == "Aug 14"
    assert column_texts(recent.results.view.table, "Measured")[0] == f"{outfall().loc['2025-08-07', BOD]:g}"
    assert coloured_pixels(recent.trend.canvas) > 20
    month = len(recent.ratio.chart.series[0].y)
    recent.span.setCurrentIndex(1)
    assert len(recent.ratio.chart.series[0].y) > 2 * month
    assert recent.ratio.chart.series[1].y[0] == pytest.approx(0.22, abs=0.01)
    recent.estimates.view.activated.emit(recent.estimates.view.model().index(0, 0))
    app.settle()
    assert app.window.page == "predict"


def test_a_bad_day_leads_with_the_worst_and_the_verb_and_report_agree(app, today, verb, tmp_path):
    page = today(bad_week())
    shown = briefing_json(page.briefing)
    assert page.answer.text().startswith("Effluent pH was 5.6 on Aug 15, below the minimum of 6.")
    assert [alert["kind"] for alert in shown["alerts"][:2]] == ["measured_breach", "likely_breach"]
    assert "Effluent COD was 190 mg/L" in page.agenda.alert_items[0].text
    assert any(alert["kind"] == "shock" and alert["column"] == IN_COD for alert in shown["alerts"])

    app.will_choose(tmp_path / "day.xlsx")
    app.click(page.daily_button)
    front = text_of(openpyxl.load_workbook(tmp_path / "day.xlsx")["Daily report"])
    assert "Effluent pH was 5.6" in front and all(alert["text"] in front for alert in shown["alerts"][1:])
    printed = verb(bad_week())
    assert {key: printed[key] for key in shown} == shown

    app.click(page.answer_buttons["Show the cell"])
    assert (app.window.page, app.window.panel("data").table.currentIndex().data()) == ("data", "5.6")


def test_an_acknowledgment_is_kept_with_its_note_and_can_be_reopened(clock, launch, model, tmp_path):
    table = outfall()
    table.loc["2025-08-04", PH] = 5.6
    app = launch()
    app.open(saved(as_kept_on(FRIDAY, table), tmp_path / "lab.csv"))
    app.workspace.set_limits(PERMIT[3:])
    page = app.page("today")
    app.settle()
    app.click(page.answer_buttons["Acknowledge…"])
    dialog = page.findChild(AcknowledgeDialog)
    assert not dialog.accept_button.isEnabled(), "the logbook must know who it was"
    dialog.note.setText("<b>Reported by phone")
    dialog.initials.setText("AB")
    app.click(dialog.accept_button)
    assert page.answer.text().startswith("No new exceedances.") and statuses(page) == ["1 exceedance"]
    app.window.close()

    app = launch()
    page = app.page("today")
    app.settle()
    app.click(page.agenda.more.toggle)
    item = page.agenda.more.body.itemAt(0).widget()
    assert "Acknowledged by AB on Aug 15. Note: <b>Reported by phone" in item.text
    app.click(item.buttons["Reopen"])
    assert page.answer.tone is Tone.ALARM


def test_a_task_that_is_done_leaves_the_list_until_tomorrow(app, today):
    page = today(outfall(), "2025-08-13")
    before = len(page.agenda.task_items)
    app.click(page.agenda.task_items[0].buttons["Done"])
    assert len(page.agenda.task_items) == before - 1
    assert today(outfall(), THURSDAY).agenda.task_items[0].text.startswith("Set BOD bottles")


def test_what_if_shows_the_result_at_once_and_stores_nothing(app, today):
    page = today(outfall(), THURSDAY, PERMIT[:1])
    state = app.workspace.state
    page.limits.what_if_menu.actions()[0].trigger()
    dialog = page.findChild(WhatIfDialog)
    boxes = list(dialog.boxes.values())
    assert [str(sample.day) for sample in dialog.boxes] == ["2025-08-11", "2025-08-12", "2025-08-13", THURSDAY]
    boxes[3].setText("90")
    assert "over the limit of 25 mg/L" in dialog.outcome.text() and "Depending on the other" in dialog.outcome.text()
    for box, text in zip(boxes, ("10", "10", "12.5", "60"), strict=True):
        box.setText(text)
    assert dialog.outcome.text() == "It would end at 23.1 mg/L, which meets the limit of 25 mg/L."
    dialog.reject()
    app.settle()
    assert (app.workspace.state, page.answer.text()) == (state, ALL_IS_WELL)


def test_an_old_record_offers_to_be_viewed_as_of_its_last_sample(app, today, clock):
    page = today(outfall(), THURSDAY)
    clock.move_to("2025-09-04 12:00")
    page.clock.timeout.emit()
    app.settle()
    assert page.answer.text().startswith("The workbook has no samples after Aug 14")
    app.click(page.answer_buttons["View as of Aug 14"])
    assert (page.answer.text(), page.day.date()) == (ALL_IS_WELL, QDate(2025, 8, 14))
    page.day.setDate(QDate(2025, 7, 1))
    app.settle()
    assert page.briefing.lab.day == dt.date(2025, 7, 1)
    app.click(page.back_button)
    assert page.briefing.lab.day == dt.date(2025, 9, 4)


def test_a_filter_hides_no_exceedance(trained):
    trained.workspace.set_limits([Limit(20, "BOD5", site="North")])
    trained.filter(sites=["Inlet"])
    page = trained.page("today")
    assert page.answer.text().startswith("BOD5 at North was ") and page.answer.tone is Tone.ALARM


def test_a_model_that_does_not_fit_is_an_alert(verb):
    assert verb(outfall().drop(columns=COD))["answer"].startswith("A model cannot be used on this workbook")


def test_the_verb_answers_for_an_earlier_day_and_refuses_one_before_the_sheet(verb):
    assert verb(bad_week(), "--date", "2025-08-08")["alerts"] == []
    assert "no samples dated Jan 1, 2020" in verb(outfall(), "--date", "2020-01-01")


def test_the_daily_report_takes_one_page_of_each_paper(app, today, tmp_path, monkeypatch):
    page = today(bad_week())
    for name, pattern in (("day.pdf", "PDF, Letter paper (*.pdf)"), ("day.xlsx", "")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, chosen=(str(tmp_path / name), pattern): chosen)
        app.click(page.daily_button)
    assert re.findall(rb"/MediaBox \[0 0 (\d+)", (tmp_path / "day.pdf").read_bytes()) == [b"612"]
    front, *others = openpyxl.load_workbook(tmp_path / "day.xlsx")
    assert front["A1"].value == "Daily report for Friday, Aug 15, 2025"
    assert (front.page_setup.paperSize, front.page_setup.fitToHeight or 1) == (1, 1)
    visible = [sheet for sheet in others if sheet.sheet_state == "visible"]
    assert {"Sources", "Entries"} <= {sheet.title for sheet in visible}
    assert all(sheet[sheet.print_area.rpartition("!")[2].split(":")[0]].value is None for sheet in visible)


def test_samples_with_no_dates_still_get_an_answer_and_a_report(app, tmp_path):
    app.open(saved(records(days=30, sites=("A",), awaiting=2).drop(columns=["Date", "Site"]), tmp_path / "lab.csv"))
    app.train("linear")
    app.workspace.set_limits([Limit(5000)])
    assert app.page("today").answer.text().startswith("The samples have no dates")
    app.workspace.set_limits([Limit(1)])
    page = app.page("today")
    assert page.answer.tone is Tone.ALARM
    app.will_choose(tmp_path / "day.xlsx")
    app.click(page.daily_button)
    assert openpyxl.load_workbook(tmp_path / "day.xlsx")["Entries"].max_row > 2


def test_a_cod_test_that_drifts_low_is_an_alert(verb):
    table = outfall()
    table.loc["2025-07-15":FRIDAY, COD] *= np.linspace(1, 0.45, 32)
    assert any(alert["column"] == COD and "BOD/COD ratio" in alert["text"] for alert in verb(table.round(1))["alerts"])


def test_with_no_model_the_verb_still_judges_results_and_finds_a_sudden_load(clock, tmp_path, capsys):
    save_permit(tmp_path / "permit.toml", PERMIT)
    book = saved(as_kept_on(FRIDAY, bad_week()), tmp_path / "lab.csv")
    answer = run_verb(capsys, "today", book, "--permit", tmp_path / "permit.toml")
    assert [(alert["kind"], alert["column"]) for alert in answer["alerts"]][:3] == [
        ("measured_breach", PH),
        ("likely_breach", BOD),
        ("shock", IN_COD),
    ]


def test_a_lesser_rise_of_another_test_bears_a_sudden_load_out(clock, tmp_path, capsys):
    def shock(solids_today):
        table = outfall()[:FRIDAY].copy()
        table["Influent TSS (mg/L)"] = np.random.default_rng(0).lognormal(np.log(200), 0.25, len(table)).round()
        table.loc[FRIDAY, [IN_COD, "Influent TSS (mg/L)"]] = 4 * table[IN_COD].median(), solids_today
        alerts = run_verb(capsys, "today", saved(as_kept_on(FRIDAY, table), tmp_path / "lab.csv"))["alerts"]
        return next(alert["text"] for alert in alerts if alert["kind"] == "shock")

    assert "No other test rose" in shock(210)
    assert "Influent TSS rose too" in shock(560)


@pytest.mark.parametrize("period", [Period.SAMPLE, Period.DAY])
def test_no_limit_is_shown_as_met_under_an_alert_on_its_estimate(today, period):
    table = outfall()
    for day in (FRIDAY, THURSDAY):
        table.loc[day, COD] = 150
        page = today(table, limits=[Limit(20, "Effluent BOD5", period=period)])
        assert statuses(page) == ["Likely exceeded"]
        assert [alert.kind for alert in page.briefing.alerts].count("likely_breach") == 1


def test_a_small_risk_is_a_number_with_no_color(today):
    page = today(outfall(), THURSDAY, [replace(PERMIT[0], value=11), Limit(1, "Effluent TP")])
    assert re.fullmatch(r"\d+% risk", statuses(page)[0]) and statuses(page)[1] == "Not checked"
    assert {page.answer.tone, *(line.tone for line in page.limits.lines)} == {Tone.MUTED}


def test_the_message_bar_does_not_repeat_an_alert_on_show(app, today):
    table = outfall()
    table.loc[FRIDAY, COD] = 400
    assert "shock" in [alert.kind for alert in today(table).briefing.alerts]
    bar = app.window.message_bar
    assert not bar.isVisible() or bar.first.message.notice.code not in ("shock", "unusual")

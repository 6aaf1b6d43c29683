"""What `wqdesk today` makes of slips at a simulated small lab, with daily same-day tests and one BOD5 a week."""

import json

import numpy as np
import pandas as pd
import pytest
from simulated import run_verb, saved

from wqdesk.cli import main

BOD, COD, PH = "BOD5 (mg/L)", "COD (mg/L)", "pH"
WEEK = {"test": "BOD5", "value": 25, "period": "sunday_week"}
LAST_RESULT, INCUBATING = "2026-06-10", "2026-06-17"


def small_lab():
    random = np.random.default_rng(3)
    days = pd.bdate_range("2025-12-01", "2026-06-19", name="Date")
    cod = 50 * random.lognormal(0, 0.15, len(days))
    bod = cod / 4 * random.lognormal(0, 0.1, len(days))
    table = pd.DataFrame({COD: cod, PH: random.normal(7.2, 0.2, len(days)), BOD: bod}, days).round(1)
    table.loc[(days.day_of_week != 2) | (days > LAST_RESULT), BOD] = np.nan
    return table.astype(object)


@pytest.fixture
def today(tmp_path, capsys):
    def answer(table, limit=WEEK, trained_on=None):
        words = []
        if trained_on is not None:
            past = saved(trained_on.reset_index(), tmp_path / "past.csv")
            run_verb(capsys, "train", past, "--target", BOD, "--out", tmp_path / "m.wqmodel")
            words = ["--model", tmp_path / "m.wqmodel"]
        permit = tmp_path / "permit.toml"
        permit.write_text("[[limits]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in limit.items()))
        return run_verb(
            capsys,
            "today",
            saved(table.reset_index(), tmp_path / "lab.csv"),
            "--permit",
            permit,
            "--date",
            "2026-06-19",
            *words,
        )

    return answer


def week_of(answer, start):
    return next(period for period in answer["periods"] if period["start"] == start)


def kinds(answer):
    return [alert["kind"] for alert in answer["alerts"]]


@pytest.mark.parametrize("has_model", [False, True])
def test_a_clean_sheet_is_all_well(today, has_model):
    answer = today(small_lab(), {**WEEK, "value": 45}, small_lab() if has_model else None)
    assert answer["answer"].startswith("All is well")


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("cell", ["6O", "45/60", "60..5", "60 NTU"])
def test_a_result_that_cannot_be_read_is_no_all_clear(today, cell, has_model):
    table = small_lab()
    table.loc[LAST_RESULT, BOD] = cell
    answer = today(table, trained_on=small_lab() if has_model else None)
    is_read_as_60 = cell in ("6O", "60..5")
    assert week_of(answer, "2026-06-07")["status"] == ("exceeded" if is_read_as_60 else "cannot_assess")
    assert kinds(answer)[0] == ("measured_breach" if is_read_as_60 else "suspect_data")
    assert kinds(answer).count("suspect_data") == 1


def test_an_unreadable_single_result_is_an_alert_while_it_is_current(today):
    for day, alerts in (("2026-06-19", ["suspect_data"]), ("2026-05-01", [])):
        table = small_lab()
        table.loc[day, PH] = "probe broke"
        assert kinds(today(table, {"test": "pH", "value": 6, "at_least": True})) == alerts


def test_a_new_row_with_no_date_is_an_alert_and_an_old_one_is_not(today):
    for day, alerts in ((INCUBATING, ["suspect_data"]), ("2026-03-03", [])):
        table = small_lab()
        assert kinds(today(table.set_axis(table.index.where(table.index != day)))) == alerts


@pytest.mark.parametrize("cod", [95, 160])
def test_with_no_model_a_strong_sample_is_not_likely_met(today, cod):
    table = small_lab()
    table.loc[INCUBATING, COD] = cod
    week = week_of(today(table), "2026-06-14")
    assert week["status"] in ("at_risk", "likely_exceeded")
    assert week["outlook"]["estimate"] == pytest.approx(cod / 4, rel=0.2)


def test_a_result_carried_down_counts_as_typed_and_cannot_hide_a_likely_exceedance(today):
    table = small_lab()
    table.loc[INCUBATING, COD] = 140
    table[BOD] = table[BOD].astype(float).ffill()
    answer = today(table, trained_on=table)
    week = week_of(answer, "2026-06-14")
    assert (week["results"], week["status"], week["corrected"]["measured"]) == (5, "likely_exceeded", None)
    assert [query["code"] for query in answer["queries"]] == ["copied_down"]


@pytest.mark.parametrize("first_day", ["2026-06-08", "2026-06-15"])
def test_a_new_sheet_keeps_the_weekdays_that_the_model_has_seen(today, first_day):
    table = small_lab()
    table.loc[INCUBATING, COD] = 140
    week = week_of(today(table[first_day:], trained_on=table[:"2026-06-07"]), "2026-06-14")
    assert (week["incubating"], week["status"]) == (1, "likely_exceeded")


def test_a_new_sheet_with_the_test_on_another_day_still_awaits_it(today):
    table = small_lab()
    assert week_of(today(table.loc[["2026-06-18"]], trained_on=table[:"2026-06-07"]), "2026-06-14")["incubating"] == 1


@pytest.mark.parametrize(("test", "value", "unit"), [("Copper", 20, "ug/L"), ("Flow", 4000, "m3/d")])
def test_a_column_with_no_unit_is_not_taken_to_be_in_its_limits(today, test, value, unit):
    table = small_lab().assign(**{test: lambda table: table[COD] / 100})
    answer = today(table, {"test": test, "value": value, "unit": unit})
    assert "1 limit is not being checked" in answer["answer"]
    assert any(notice["code"] == "idle_limit" and "unit" in notice["text"] for notice in answer["notices"])


def with_column(name, level, last=()):
    table = small_lab()
    table[name] = (level * np.random.default_rng(0).lognormal(0, 0.08, len(table))).round(2)
    table.loc[table.index[len(table) - len(last) :], name] = last or None
    return table


@pytest.mark.parametrize(
    ("name", "level", "last", "limit"),
    [
        ("DO", 7, [0.4, 0.3, 0.5], {"value": 5, "at_least": True}),
        (PH, 7.2, [1.1] * 3, {"value": 6, "at_least": True}),
        ("TSS", 14, [99] * 4, {"value": 45}),
    ],
)
def test_a_breach_that_lasts_for_days_is_no_filler_and_no_other_unit(today, name, level, last, limit):
    assert kinds(today(with_column(name, level, last), {"test": name, **limit}))[0] == "measured_breach"


def test_a_lone_999_is_an_exceedance_with_a_query(today):
    answer = today(with_column("TSS", 14, [999]), {"test": "TSS", "value": 45})
    assert (kinds(answer), len(answer["queries"])) == (["measured_breach"], 1)


@pytest.mark.parametrize(("first", "last", "factor"), [("2026-05-06", "2026-05-13", 0), ("2026-05-01", None, 1e-3)])
def test_a_load_is_not_met_by_a_flow_of_zero_or_in_another_unit(today, first, last, factor):
    table = with_column("Flow (MGD)", 2)
    table.loc[first:last, "Flow (MGD)"] *= factor
    limit = {"test": "BOD5", "value": 140, "unit": "lb/d", "quantity": "load", "period": "calendar_month"}
    assert week_of(today(table, limit), "2026-05-01")["status"] == "exceeded"


def test_a_limit_whose_test_has_stopped_or_that_has_ended_is_not_all_well(today):
    table = with_column("TSS", 14)
    table.loc["2026-05-01":, "TSS"] = np.nan
    assert today(table, {"test": "TSS", "value": 45})["answer"].startswith("TSS has had no result since Apr 30")
    assert today(table, {**WEEK, "until": "2026-05-31"})["level"] == "incomplete"


@pytest.mark.parametrize("site", ["002", "OO2", ""])
def test_a_new_name_that_escapes_its_sites_limit_is_an_alert(today, site):
    table = pd.concat([small_lab().assign(Site=name) for name in ("001", "002")]).sort_index(kind="stable")
    table.iloc[-1, -1] = site
    table.iloc[-1, 1] = 9.5
    assert kinds(today(table, {"test": "pH", "value": 9, "site": "002"}))[0] in ("measured_breach", "suspect_data")


def test_an_input_in_doubt_widens_the_outlook_and_leaves_its_middle(today):
    table = small_lab()
    table.loc[INCUBATING, COD] = "<150"
    week = week_of(today(table, trained_on=small_lab()), "2026-06-14")
    assert week["status"] == "at_risk" and week["outlook"]["estimate"] < 16 < 30 < week["outlook"]["upper"]


FORMULAS = {
    "BOD load (lb/d)": lambda table: (20 * table[BOD]).fillna(0),
    "BOD removal (%)": lambda table: 100 - table[BOD].fillna(0) / 2,
    "COD 30-day avg": lambda table: table[COD].rolling(30, min_periods=1).mean(),
    "Mean to date": lambda table: table[COD].expanding().mean(),
    "Total flow (MG)": lambda table: table[PH].fillna(0).cumsum(),
}


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("order", [1, -1])
def test_a_formula_filled_down_ahead_is_no_sample(today, name, order):
    table = small_lab().astype(float).reindex(pd.bdate_range("2025-12-01", "2026-07-31", name="Date"))
    answer = today(table.assign(**{name: FORMULAS[name](table).round(2)})[::order], trained_on=small_lab())
    assert not answer["alerts"] and week_of(answer, "2026-06-14")["incubating"] == 1
    assert {notice["code"] for notice in answer["notices"] if notice["severity"] != "info"} == set()


def test_a_note_in_the_awaited_cell_does_not_hide_a_likely_breach(today):
    table = small_lab()
    table.loc[INCUBATING, [COD, BOD]] = 140, "due 6/22"
    assert kinds(today(table, trained_on=small_lab()))[0] == "likely_breach"


def test_a_sample_of_months_ago_needs_no_confirming_sample(today, tmp_path, capsys):
    table = small_lab()
    table.loc["2026-03-03", COD] = 250
    today(table, trained_on=table)
    main(["predict", str(tmp_path / "m.wqmodel"), str(tmp_path / "lab.csv"), "--limit", "45"])
    printed = capsys.readouterr().out
    assert "That was over a month ago." in printed and "confirming sample" not in printed

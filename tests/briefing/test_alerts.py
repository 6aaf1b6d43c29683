"""How long an alert stands, the worse reading, and acknowledgments. The plants are simulated."""

from dataclasses import replace

import pandas as pd
import pytest
from bench_forms import filled_form, journal_entry
from mornings import (
    BOD,
    BOD_MAX,
    BOD_MONTH,
    BOD_WEEK,
    COD,
    IN_BOD,
    TSS,
    TSS_MAX,
    TSS_MONTH,
    acknowledging,
    ago,
    bod_model,
    kinds,
    level,
    morning,
    period,
    plant,
    sampled,
)  # fmt: skip

from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, withdrawal
from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.compliance.limits import Quantity
from wqdesk.engine.compliance.period_status import Status
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.today.answer import answer_of
from wqdesk.engine.report.today.as_json import briefing_json

REMOVAL = replace(BOD_MONTH, value=85, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
FEBRUARY = "2026-02-01"


def with_tss(age, value):
    table = plant()
    table.loc[ago(age), TSS] = value
    return table


@pytest.mark.parametrize(("age", "answer"), [(34, "exceeded"), (35, "clear")])
def test_an_exceedance_stands_for_35_days(age, answer):
    assert level(morning(with_tss(age, 46), TSS_MAX)) == answer


@pytest.mark.parametrize("limit", [TSS_MAX, TSS_MONTH])
def test_an_old_exceedance_stands_until_the_test_has_a_later_result(limit):
    table = plant()
    table[TSS] = pd.Series([12, 50], [ago(160), ago(70)])
    assert level(morning(table, sampled(limit, "1/quarter"))) == "exceeded"
    table.loc[ago(3), TSS] = 11
    assert level(morning(table, sampled(limit, "1/quarter"))) != "exceeded"


def test_an_acknowledgment_covers_only_what_was_seen_and_can_be_withdrawn():
    table = with_tss(9, 46)
    (alert,) = morning(table, TSS_MAX).alerts
    journal = acknowledging(alert)
    seen = morning(table, TSS_MAX, journal=journal)
    assert level(seen) == "clear" and answer_of(seen).detail == "1 recent exceedance has been acknowledged."
    assert [each.status for each in seen.standings] == [Status.EXCEEDED]
    assert level(morning(with_tss(9, 47), TSS_MAX, journal=journal)) == "exceeded"
    withdrawn = JournalEntry(ACKNOWLEDGMENT, withdrawal([alert.first.key], ""))
    assert level(morning(table, TSS_MAX, journal=[*journal, withdrawn])) == "exceeded"
    table.loc[ago(6), TSS] = 46
    assert [len(each.findings) for each in morning(table, TSS_MAX, journal=journal).alerts] == [1]


def test_a_month_that_is_lost_is_not_clear_once_acknowledged():
    table = plant()
    table.loc["2026-03-01":, TSS] *= 5
    briefing = morning(table, TSS_MONTH)
    assert level(briefing) == "exceeded"
    assert level(morning(table, TSS_MONTH, journal=acknowledging(*briefing.alerts))) == "attention"


def test_a_period_that_is_over_its_limit_so_far_is_never_likely_met():
    table = plant(today=pd.Timestamp("2026-03-07"))
    model = bod_model(table)
    table.loc["2026-03-02", BOD] = 14.6
    briefing = morning(table, replace(BOD_MONTH, value=14.5), day="2026-03-07", model=model)
    month = period(briefing, "2026-03-01")
    assert month.outlook.estimate < 14.5 and month.status is Status.AT_RISK and kinds(briefing) == ["at_risk"]


@pytest.mark.parametrize(
    ("chance", "taken", "planned", "is_real"), [(0.3, 1, 2, True), (0.29, 1, 2, False), (0.3, 3, 7, False)]
)
def test_a_risk_is_real_from_a_chance_of_30_percent_once_a_third_of_the_samples_are_taken(
    chance, taken, planned, is_real
):
    month = period(morning(plant(), BOD_MONTH), "2026-03-01")
    assert replace(month, chance=chance, results=taken, incubating=0, planned=planned).is_a_real_risk == is_real


def test_a_small_risk_is_no_alert_and_no_all_clear():
    briefing = morning(plant(), replace(BOD_WEEK, value=14.5))
    assert 0.025 < period(briefing, "2026-03-15").chance < 0.3
    assert (level(briefing), briefing.alerts) == ("incomplete", ())
    assert "could end over the limit of 14.5 mg/L" in answer_of(briefing).detail


def zeros_hiding_february():
    table = plant()
    table.loc["2026-02", BOD] *= 3
    table.loc[~table.index.day_of_week.isin([0, 2, 4]), BOD] = 0
    return table.round(1)


def test_zeros_count_as_typed_and_cannot_hide_a_high_month():
    table = zeros_hiding_february()
    briefing = morning(table, BOD_MONTH)
    month = period(briefing, FEBRUARY)
    results = table.loc["2026-02", BOD]
    assert (month.measured, month.corrected.measured) == pytest.approx((results.mean(), results[results > 0].mean()))
    assert (month.status, month.corrected.status_as_typed, level(briefing)) == (Status.EXCEEDED, Status.MET, "exceeded")
    assert (
        f"{month.measured:.1f} mg/L as typed, and {month.corrected.measured:.1f} mg/L with"
        in answer_of(briefing).detail
    )


def test_one_proposal_cannot_hide_another():
    table = zeros_hiding_february()
    table.loc["2026-02", BOD] /= 3
    table.loc["2026-02-11", BOD] = 280
    month = period(morning(table.round(1), BOD_MONTH), FEBRUARY)
    assert len(month.corrected.queries) == 1 and month.measured < 30 and month.status is Status.EXCEEDED


def test_a_typing_error_in_the_influent_cannot_pass_a_failed_removal():
    table = plant()
    table.loc["2026-02", BOD] *= 3
    table.loc["2026-02-11", IN_BOD] *= 10
    month = period(morning(table.round(1), REMOVAL), FEBRUARY)
    assert month.corrected.measured < 85 < month.measured and month.status is Status.EXCEEDED


def test_an_exceedance_typed_with_last_years_date_is_not_lost():
    table = with_tss(2, 46).rename(index={ago(2): ago(2) - pd.DateOffset(years=1)})
    briefing = morning(table, TSS_MAX)
    assert level(briefing) == "exceeded" and "may have been 46 mg/L on Mar 18" in answer_of(briefing).headline


@pytest.mark.parametrize(("age", "is_current"), [(47, True), (48, False)])
def test_a_query_that_decides_nothing_is_a_task_while_its_period_is_current(age, is_current):
    data = briefing_json(morning(with_tss(age, 0), TSS_MONTH))
    assert (data["level"], data["alerts"]) == ("clear", [])
    assert (len(data["queries"]), len(data["other_queries"])) == (is_current, not is_current)
    assert ("query" in [task["kind"] for task in data["tasks"]]) == is_current


@pytest.mark.parametrize(("age", "alerts"), [(3, ["shock"]), (4, [])])
def test_a_sudden_load_is_news_for_four_days(age, alerts):
    table = plant()
    table.loc[ago(age), COD] *= 3
    assert kinds(morning(table, TSS_MAX)) == alerts


@pytest.mark.parametrize(("age", "alerts"), [(14, ["qc_failure"]), (15, [])])
def test_a_failed_control_is_an_alert_for_two_weeks(age, alerts, tmp_path):
    table = plant(weekdays=range(7))
    form = filled_form(tmp_path, ago(age).date(), {"Effluent BOD5": table.loc[ago(age), BOD]}, gga=150)
    briefing = morning(table, BOD_MAX, journal=[journal_entry(form)])
    assert kinds(briefing) == alerts and level(briefing)


@pytest.mark.parametrize(
    ("factor", "results", "raised", "is_raised"),
    [(1.7, 44, 4, True), (1.35, 44, 4, False), (1.7, 43, 4, False), (1.7, 44, 3, False)],
)
def test_a_risen_bod_to_cod_ratio_needs_most_of_seven_results_and_a_long_enough_past(
    factor, results, raised, is_raised
):
    model = bod_model(plant())
    table = plant()
    days = table[BOD].dropna().index
    table.loc[days, BOD] = (table[COD] * 0.22).round(2)
    table.loc[days[-raised:], COD] = (table[COD] / factor).round(1)
    briefing = morning(table[days[-results] :], model=model)
    assert any(alert.kind == "drift" and alert.column == COD for alert in briefing.alerts) == is_raised and level(
        briefing
    )


def test_a_network_is_told_of_no_bottles_report_or_process():
    table = pd.concat([plant(seed).assign(Site=f"Bridge {seed}") for seed in range(2)]).sort_index(kind="stable")
    table.iloc[-1, table.columns.get_loc(TSS)] = 46
    lab = replace(morning(table, TSS_MAX).lab, is_network=True, sets_bottles=False)
    data = briefing_json(daily_briefing(lab))
    assert data["tasks"] == [] and data["answer"].endswith("Check the entry, and sample again.")


def task_kinds(briefing):
    return [str(task.kind) for task in briefing.tasks]


def test_the_bottles_follow_the_calendar_before_the_days_row_is_typed():
    sunday = plant(today=pd.Timestamp("2026-03-15"))
    tasks = briefing_json(morning(sunday, day="2026-03-16"))["tasks"]
    assert [task["kind"] for task in tasks] == ["read_bottles", "set_bottles"]
    assert "set on Mar 11" in tasks[0]["text"] and "to read on Saturday, Mar 21" in tasks[1]["text"]
    assert task_kinds(morning(sunday, day="2026-03-17")) == []


def test_the_samples_that_the_permit_still_needs_this_week():
    def needed(day):
        briefing = morning(plant(today=pd.Timestamp(day)), sampled(BOD_WEEK, "3/week"), day=day)
        return [task["text"] for task in briefing_json(briefing)["tasks"] if task["kind"] == "take_sample"]

    (text,) = needed("2026-03-17")
    assert "by Saturday, Mar 21" in text and "2 more for Effluent BOD5" in text
    assert needed("2026-03-20") == []


@pytest.mark.parametrize(("day", "is_due"), [("2026-03-21", False), ("2026-03-22", True)])
def test_a_monthly_sample_is_a_task_in_the_months_last_ten_days(day, is_due):
    table = plant(today=pd.Timestamp(day))
    table[TSS] = table[TSS].where((table.index.day == 27) & (table.index < "2026-03"))
    assert ("take_sample" in task_kinds(morning(table, sampled(TSS_MAX, "1/month"), day=day))) == is_due


@pytest.mark.parametrize(
    ("day", "month"), [("2026-01-04", "December 2025"), ("2026-01-28", "December 2025"), ("2026-01-29", "")]
)
def test_last_months_report_is_due_until_the_28th(day, month):
    tasks = briefing_json(morning(plant(today=pd.Timestamp(day)), TSS_MONTH, day=day))["tasks"]
    texts = [task["text"] for task in tasks if task["kind"] == "report_due"]
    assert texts == [f"Review and sign the monthly report for {month}."] * bool(month)

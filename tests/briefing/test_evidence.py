"""The all-clear needs evidence. Each threshold has a case on either side of it. The plants are simulated."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import time_machine
from mornings import (
    BOD,
    BOD_MAX,
    BOD_MONTH,
    BOD_WEEK,
    COD,
    PH,
    TODAY,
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

from wqdesk.engine.compliance.gaps import GapKind
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.period_status import Reason, Status
from wqdesk.engine.models.card import Advice, ModelCard
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection, corrections_to_json

COPPER = "Effluent copper (ug/L)"
COPPER_MAX = Limit(20, "Effluent copper", unit="µg/L")


def gaps(briefing):
    return {gap.kind for gap in briefing.status.gaps}


def with_copper(ages, values=8):
    table = plant(days=900)
    table.loc[[ago(age) for age in ages], COPPER] = values
    return table


@pytest.mark.parametrize(("age", "answer"), [(5, "clear"), (6, "incomplete")])
def test_a_holiday_is_no_fault_but_a_workbook_that_nobody_updates_is_not_clear(age, answer):
    briefing = morning(plant(today=ago(age)), TSS_MAX, TSS_MONTH)
    assert level(briefing) == answer
    assert len(briefing.alerts) == (answer != "clear"), "it is one alert, and not one for each test"


@pytest.mark.parametrize(("age", "is_met"), [(5, True), (6, False), (200, False)])
@pytest.mark.parametrize("limit", [TSS_MAX, replace(TSS_MAX, period=Period.DAY)])
def test_no_daily_limit_stands_as_met_on_a_workbook_that_nobody_updates(limit, age, is_met):
    (standing,) = morning(plant(today=ago(age)), limit).standings
    assert standing.status.is_met == is_met


def test_the_day_is_the_clocks():
    with time_machine.travel(TODAY + pd.Timedelta(hours=12)):
        assert level(morning(plant(), TSS_MAX, day=None)) == "clear"
    briefing = morning(plant(), TSS_MAX, day=None)
    assert (briefing.lab.day, level(briefing)) == (dt.date.today(), "incomplete")
    assert briefing.last_sample_if_stale == TODAY.date()


@pytest.mark.parametrize("typed", ["2026-03-21", "2026-04-20", "2027-03-20", "2062-03-20"])
def test_an_exceedance_with_a_date_still_to_come_counts_today(typed):
    table = plant()
    table.loc[TODAY, TSS] = 60
    table = table.rename(index={TODAY: pd.Timestamp(typed)})
    with time_machine.travel(TODAY + pd.Timedelta(hours=12)):
        assert level(morning(table, TSS_MAX, day=None)) == "exceeded"


@pytest.mark.parametrize(("blank_days", "alerts"), [(4, []), (5, ["overdue_result"]), (6, ["missed_sample"])])
def test_a_same_day_result_is_overdue_after_three_days_and_the_test_has_stopped_after_five(blank_days, alerts):
    table = plant()
    table.loc[ago(blank_days - 1) :, TSS] = np.nan
    briefing = morning(table, TSS_MAX, TSS_MONTH)
    assert kinds(briefing) == alerts
    assert period(briefing, "2026-03-01").status is (Status.CANNOT_ASSESS if alerts else Status.LIKELY_MET)
    assert {each.status.is_met for each in briefing.standings} == {not alerts}


@pytest.mark.parametrize(("age", "turnaround", "is_overdue"), [(8, None, False), (9, None, True), (9, 6, False)])
def test_no_estimate_stands_in_for_a_bod_that_is_overdue(age, turnaround, is_overdue):
    table = plant(weekdays=[ago(age).day_of_week])
    table.loc[ago(age), BOD] = np.nan
    schedules = corrections_to_json([ScheduleCorrection(BOD, turnaround_days=turnaround)])
    briefing = morning(table, BOD_WEEK, model=bod_model(table), schedules=schedules)
    week = period(briefing, "2026-03-08")
    assert (week.incubating, week.overdue) == (not is_overdue, is_overdue)
    assert (week.status.is_met, level(briefing)) == ((False, "attention") if is_overdue else (True, "clear"))
    assert ("overdue_result" in [task.kind for task in briefing.tasks]) == is_overdue


@pytest.mark.parametrize(("age", "is_overdue"), [(17, False), (18, True)])
def test_a_sample_that_is_sent_away_has_two_weeks(age, is_overdue):
    table = with_copper(range(age + 7, 200, 7))
    assert (GapKind.OVERDUE in gaps(morning(table, COPPER_MAX))) == is_overdue


@pytest.mark.parametrize(
    ("ages", "has_stopped"), [([52], False), ([53], True), ([77, 107, 137], False), ([78, 108, 138], True)]
)
def test_a_rare_test_has_stopped_after_two_of_its_gaps_or_with_one_result_after_35_days(ages, has_stopped):
    assert (GapKind.STOPPED in gaps(morning(with_copper(ages), COPPER_MAX))) == has_stopped


def test_a_column_with_no_result_and_a_limit_with_no_column_are_incomplete():
    assert level(morning(plant().assign(**{TSS: np.nan}), TSS_MAX)) == "incomplete"
    assert level(morning(plant(), TSS_MAX, COPPER_MAX)) == "incomplete"
    assert level(morning(plant(), TSS_MAX, replace(COPPER_MAX, last_day=dt.date(2025, 1, 1)))) == "clear"
    assert level(morning(plant())) == "incomplete"


def test_a_seasonal_limit_owes_nothing_from_before_its_season():
    table = plant()
    table.loc[ago(90) : ago(3), TSS] = np.nan
    assert level(morning(table, replace(TSS_MAX, first_day=ago(2).date()))) == "clear"


@pytest.mark.parametrize(
    ("frequency", "missed"), [("3/week", 0), ("4/week", 1), ("12/month", 0), ("14/month", 2), ("1/quarter", 0)]
)
def test_samples_are_counted_against_the_permits_frequency(frequency, missed):
    briefing = morning(plant(), sampled(BOD_MONTH, frequency))
    assert max(count.missed for count in briefing.status.sampling) == missed
    assert kinds(briefing) == ["missed_sample"] * bool(missed)


def test_a_second_sample_on_one_day_makes_up_for_no_other():
    table = plant()
    table.loc["2026-03-04", BOD] = np.nan
    table = pd.concat([table, table.loc[["2026-03-02"]] * 1.1]).sort_index()
    assert kinds(morning(table, sampled(BOD_WEEK, "3/week"))) == ["missed_sample"]


def test_a_frequency_excuses_the_weeks_that_it_does_not_ask_for():
    table = plant(weekdays=[2])
    table.loc[table.index.day.isin([*range(8, 15), *range(22, 32)]), BOD] = np.nan
    assert level(morning(table, BOD_WEEK)) != "clear"
    assert level(morning(table, BOD_WEEK, sampled(BOD_MONTH, "2/month"))) == "clear"


@pytest.mark.parametrize(("ages", "alerts"), [([100, 200], []), ([200, 300], ["missed_sample"]), ([10, 200], [])])
def test_a_missed_quarter_stands_until_the_next_result(ages, alerts):
    assert kinds(morning(with_copper(ages), sampled(COPPER_MAX, "1/quarter"))) == alerts


@pytest.mark.parametrize(("day", "answer"), [("2026-03-18", "attention"), ("2026-03-19", "incomplete")])
def test_a_week_with_no_result_is_an_alert_while_it_is_news_and_is_settled_by_a_note(day, answer):
    table = plant(today=pd.Timestamp(day))
    table.loc["2026-03-01":"2026-03-07", BOD] = np.nan
    briefing = morning(table, BOD_WEEK, day=day)
    assert level(briefing) == answer
    assert level(morning(table, BOD_WEEK, day=day, journal=acknowledging(*briefing.every_alert))) == "clear"


def test_acknowledging_a_stopped_test_does_not_clear_it():
    table = plant()
    table.loc[ago(60) :, TSS] = np.nan
    seen = morning(table, TSS_MAX, journal=acknowledging(*morning(table, TSS_MAX).alerts))
    assert (level(seen), seen.alerts) == ("incomplete", ())


def outfalls(count, second):
    others = [plant(seed, days=80).assign(Site=f"Pond {chr(65 + seed)}") for seed in range(count - 1)]
    return pd.concat([*others, second.assign(Site="Creek")]).sort_index(kind="stable")


@pytest.mark.parametrize(("count", "is_missed"), [(10, True), (11, False)])
def test_each_of_a_plants_outfalls_owes_a_result_in_every_period(count, is_missed):
    second = plant(20, days=80)
    second.loc["2026-02-22":"2026-02-28", BOD] = np.nan
    assert (GapKind.MISSED in gaps(morning(outfalls(count, second), BOD_WEEK))) == is_missed


@pytest.mark.parametrize(("results", "age", "has_stopped"), [(4, 400, True), (4, 401, False), (3, 400, False)])
def test_one_of_several_sites_has_stopped_only_if_it_had_a_routine_lately(results, age, has_stopped):
    table = outfalls(2, plant(5, days=results, today=ago(age)))
    briefing = morning(table, TSS_MAX)
    assert (GapKind.STOPPED in gaps(briefing)) == has_stopped
    assert level(morning(table, TSS_MAX, journal=acknowledging(*briefing.alerts))) == "clear"


@pytest.mark.parametrize(("rows", "value", "is_a_gap"), [(10, 60, True), (11, 60, False), (10, 20, False)])
def test_a_high_result_at_a_rare_site_on_a_day_that_the_limited_one_lacks_is_a_gap(rows, value, is_a_gap):
    table = plant(days=60).assign(Site="Outfall")
    table.loc[table.index[-3::-5][:rows], "Site"] = "Creek side"
    table.loc[ago(2), TSS] = value
    assert (GapKind.OTHER_SITE in gaps(morning(table, replace(TSS_MAX, site="Outfall")))) == is_a_gap


@pytest.mark.parametrize(("rows", "is_a_gap"), [(3, True), (4, False)])
def test_a_high_second_sample_at_a_site_with_no_routine_is_a_gap(rows, is_a_gap):
    table = plant(days=60).assign(Site="Outfall")
    table = pd.concat([table, plant(1, days=60)[-1::-7][:rows].assign(Site="Creek side", **{TSS: 60})]).sort_index()
    assert (GapKind.OTHER_SITE in gaps(morning(table, replace(TSS_MAX, site="Outfall")))) == is_a_gap


@pytest.mark.parametrize(("start", "reason"), [("2026-03-17", Reason.NONE), ("2026-03-18", Reason.BEFORE_THE_SHEET)])
def test_a_period_may_begin_a_weekend_before_the_sheet(start, reason):
    briefing = morning(plant()[start:], replace(TSS_MONTH, value=90, period=Period.SUNDAY_WEEK))
    assert period(briefing, "2026-03-15").reason is reason


@pytest.mark.parametrize(("age", "alerts"), [(34, ["suspect_data"]), (35, [])])
def test_words_for_a_result_withhold_the_all_clear_for_35_days(age, alerts):
    table = plant().astype({TSS: object})
    table.loc[ago(age), TSS] = "filter tore"
    briefing = morning(table, TSS_MAX)
    assert kinds(briefing) == alerts
    assert (level(morning(table, TSS_MAX, journal=acknowledging(*briefing.alerts))) == "clear") == (not alerts)


def test_every_column_of_a_test_is_held_against_its_limit():
    table = plant().assign(**{"Effluent pH min": lambda table: table[PH] - 0.2})
    limit = Limit(6, "Effluent pH", is_maximum=False)
    assert level(morning(table, limit)) == "clear"
    table.loc[ago(1), "Effluent pH min"] = 5.5
    assert level(morning(table, limit)) == "exceeded"


def test_estimates_stop_counting_after_a_result_far_outside_its_interval():
    table = plant()
    model = bod_model(table)
    assert level(morning(table, BOD_WEEK, BOD_MAX, model=model)) == "clear"
    table.loc[ago(7), BOD] = round(table.loc[ago(7), BOD] * 2.4, 1)
    briefing = morning(table, BOD_WEEK, BOD_MAX, model=model)
    assert (kinds(briefing), period(briefing, "2026-03-15").status.is_met) == (["suspect_data"], False)
    assert level(morning(table, BOD_MAX, model=model, journal=acknowledging(*briefing.alerts))) == "incomplete"


def test_a_model_with_no_skill_counts_as_no_model(monkeypatch):
    table = plant()
    model = bod_model(table)
    table.loc[ago(2), COD] = 600
    assert "likely_breach" in kinds(morning(table, BOD_MAX, model=model))
    monkeypatch.setattr(ModelCard, "advice", property(lambda _: Advice.DO_NOT_USE))
    briefing = morning(table, BOD_MAX, model=model)
    assert (briefing.lab.assessed, kinds(briefing)) == ((), kinds(morning(table, BOD_MAX)))


@pytest.mark.parametrize(("value", "answer"), [(40, "clear"), (16.5, "incomplete")])
def test_with_no_model_a_pending_sample_is_judged_by_the_recent_results(value, answer):
    assert level(morning(plant(), replace(BOD_MAX, value=value))) == answer

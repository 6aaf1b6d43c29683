import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import samples_of

from wqdesk.engine.samples.schedule import SampleState, Schedule, apply_schedules
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection, corrections_to_json

BOD, COD = "BOD5 (mg/L)", "COD (mg/L)"
SATURDAY = pd.Timestamp("2026-06-20")
DAYS = pd.date_range("2026-01-01", SATURDAY)


def lab(is_set, last_result="2026-06-15"):
    """COD is run daily, and BOD5 on the days given."""
    cod = np.random.default_rng(0).uniform(40, 60, len(DAYS)).round(1)
    table = pd.DataFrame({COD: cod, BOD: (cod / 4).round(1)}, DAYS)
    table.loc[~(np.asarray(is_set) & (last_result >= DAYS)), BOD] = np.nan
    return table


def on_weekdays(*weekdays):
    return DAYS.day_of_week.isin(weekdays)


def read(table):
    return samples_of(table.rename_axis("Date").reset_index())


def schedule_of(samples):
    column = next(each for each in samples.results if each.name == BOD)
    return Schedule(samples, column.heading, column)


def days_in(state, samples):
    return [str(date)[5:10] for date in samples.dates[schedule_of(samples).states == state]]


def incubating(table):
    return days_in(SampleState.INCUBATING, read(table))


def test_only_the_routines_weekdays_are_awaited_or_planned():
    samples = read(lab(on_weekdays(0, 2, 3, 4)).reindex(pd.date_range(DAYS[0], "2026-06-27")))
    assert str(samples.latest_sampled) == "2026-06-20"
    assert days_in(SampleState.INCUBATING, samples) == ["06-17", "06-18", "06-19"]
    assert days_in(SampleState.PLANNED, samples) == ["06-22", "06-24", "06-25", "06-26"]


@pytest.mark.parametrize("routine", [*range(2, 15), (0, 2, 4), (1, 3), (0, 1, 2, 3, 4), (1, 3, 5), (6,)])
def test_a_fixed_routine_is_right_on_every_day_of_a_fortnight(routine):
    is_set = on_weekdays(*routine) if isinstance(routine, tuple) else np.arange(len(DAYS)) % routine == 0
    whole = read(lab(is_set, "2026-12-31"))
    for count in range(len(DAYS) - 14, len(DAYS)):
        samples = whole.take(np.arange(count))
        samples.results[1].values[-5:] = np.nan
        awaited = is_set[:count] & (np.arange(count) >= count - 5)
        assert (awaited == (schedule_of(samples).states == SampleState.INCUBATING)).all()


def test_a_late_result_is_awaited_until_a_later_one_comes():
    assert incubating(lab(on_weekdays(2), "2026-06-01")) == ["06-03", "06-10", "06-17"]
    table = lab(on_weekdays(2), "2026-06-12")
    table.loc["2026-06-03", BOD] = np.nan
    assert incubating(table) == ["06-17"]


def test_a_test_that_was_given_up_is_not_awaited():
    assert incubating(lab(on_weekdays(2), "2026-02-20")) == []


def test_every_third_day():
    assert incubating(lab((SATURDAY - DAYS).days % 3 == 1)) == ["06-16", "06-19"]


@pytest.mark.parametrize("seed", range(6))
def test_weekly_on_a_varying_day_awaits_about_one_result(seed):
    weekdays = np.random.default_rng(seed).integers(0, 5, 60)[DAYS.isocalendar().week.to_numpy(int)]
    schedule = schedule_of(read(lab(DAYS.day_of_week == weekdays, "2026-06-14")))
    assert 0.9 <= schedule.chances.sum() <= 1.7
    assert not schedule.chances[:-9].any()


def test_a_monthly_test_is_awaited_only_until_the_month_has_its_result():
    days = pd.to_datetime(["2026-01-13", "2026-02-17", "2026-03-11", "2026-04-16", "2026-05-12", "2026-06-09"])
    assert incubating(lab(DAYS.isin(days))) == []
    schedule = schedule_of(read(lab(DAYS.isin(days[:-1]))))
    to_come = schedule.days_to_come(int(schedule.today) + 10)
    assert schedule.chances.sum() + to_come.chances.sum() == pytest.approx(1)


def test_a_changed_routine_is_followed():
    assert incubating(lab(np.where(DAYS < "2026-05-17", on_weekdays(0, 2, 4), on_weekdays(1, 3)))) == ["06-16", "06-18"]


def test_a_holiday_awaits_nothing_and_its_test_may_have_moved_to_the_next_day():
    table = lab(on_weekdays(2))
    table.loc["2026-06-17"] = np.nan
    assert incubating(table) == ["06-18"]


def test_a_site_that_has_the_test_on_every_row_awaits_each_and_one_that_never_has_it_awaits_none():
    days = pd.to_datetime(["2026-01-13", "2026-02-17", "2026-03-11", "2026-04-16", "2026-05-12", "2026-06-07"])
    river = pd.DataFrame({"Site": "Bridge", COD: np.arange(6) + 10, BOD: [2, 3, 2, 4, 3, np.nan]}, days)
    schedule = schedule_of(read(river))
    assert not len(schedule.days_to_come(int(schedule.today) + 20).days)
    assert incubating(pd.concat([river, lab(on_weekdays()).assign(Site="Tank")])) == ["06-07"]


def test_with_no_results_or_no_dates_a_blank_may_be_incubating():
    table = lab(on_weekdays(0, 2))
    new = read(table[-3:])
    assert (Schedule(new, schedule_of(read(table)).test, None).states == SampleState.INCUBATING).all()
    states = schedule_of(samples_of(table[-13:])).states
    assert np.flatnonzero(states == SampleState.INCUBATING).tolist() == [8, 9, 10, 11, 12]


def test_the_users_weekdays_and_marked_days_prevail():
    marked = {"days_set": frozenset({dt.date(2026, 6, 20)}), "days_not_set": frozenset({dt.date(2026, 6, 18)})}
    stored = corrections_to_json([ScheduleCorrection(BOD, weekdays=frozenset({1, 3}), **marked)])
    samples = apply_schedules(read(lab(on_weekdays(0, 2, 3, 4))), stored)
    assert days_in(SampleState.INCUBATING, samples) == ["06-16", "06-20"]


@pytest.mark.parametrize(
    ("row", "typed"), [(50, "2062-02-20"), (-4, "2026-07-17"), (-1, "2027-06-20"), (-1, "2099-01-01")]
)
def test_a_wrong_date_does_not_move_today(row, typed):
    samples = read(lab(on_weekdays(2)))
    dates = samples.dates.copy()
    dates[row] = typed
    samples = replace(samples, columns=(replace(samples.columns[0], values=dates), *samples.columns[1:]))
    assert str(samples.latest_sampled) == ("2026-06-19" if row == -1 else "2026-06-20")
    assert samples.take(np.arange(len(samples))[::-1]).latest_sampled == samples.latest_sampled


def test_formulas_filled_ahead_do_not_move_today_but_a_sample_after_a_pause_does():
    table = lab(on_weekdays(2)).reindex(pd.date_range(DAYS[0], "2026-06-30"))
    assert str(read(table.assign(Load=(table[COD] * 3).fillna(0), Volume=1200)).latest_sampled) == "2026-06-20"
    assert str(read(table.drop(DAYS[-60:-1])).latest_sampled) == "2026-06-20"


def test_a_stated_day_leaves_out_later_samples():
    samples = read(lab(on_weekdays(2), "2026-06-04")).as_of(dt.date(2026, 6, 11))
    assert (str(samples.latest_sampled), days_in(SampleState.INCUBATING, samples)) == ("2026-06-11", ["06-10"])

import datetime as dt
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import records, samples_of

from wqdesk.engine.bench.bottle_batch import Basis, bottles_to_read, plan_batch
from wqdesk.engine.bench.dilutions import CLEAN_BOD, Bench, plan_bottles
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.report.views.bottles import batch_lines, batch_summary, bottles_section
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workspace.pipeline import assess_samples

BOD = "BOD5 (mg/L)"


def plan(bench, estimate, width):
    return plan_bottles(bench, *(np.array([estimate * each]) for each in (1, 1 / width, width)), 0.95)[0]


def test_six_millilitres_read_from_100_to_350():
    bench = Bench()
    place = list(zip(*bench.options, strict=True)).index((1, 6))
    assert [each[place] for each in bench.ranges] == [100, 350]
    with pytest.raises(UserError):
        Bench(start_oxygen=5, seed_oxygen=1)


@given(st.floats(0, 4.7), st.floats(1.01, 1.8), st.integers(2, 5), st.sampled_from([60, 250, 300, 1000]))
def test_bottles_can_be_measured_out_and_span_the_interval(power, width, count, size):
    bench, estimate = Bench(count, size), 10**power
    chosen = plan(bench, estimate, width)
    (predilutions, volumes), (lows, highs) = ([each[chosen] for each in pair] for pair in (bench.options, bench.ranges))
    assert len(set(chosen)) == count or estimate < CLEAN_BOD
    assert (volumes >= size / 100).all() and (volumes <= size).all()
    assert (bench.factors[chosen] == size * predilutions / volumes).all()
    assert lows[-1] <= estimate / width and estimate * width <= highs[0] and (lows[:-1] <= highs[1:] + 1e-9).all()


@pytest.mark.parametrize("count", [2, 3])
def test_no_other_bottles_are_much_safer(count):
    bench, results = Bench(count), 40 * np.exp(np.random.default_rng(0).normal(0, np.log(4) / 1.96, 4000))
    valid = (results[:, None] >= bench.ranges[0]) & (results[:, None] <= bench.ranges[1])
    best = max(valid[:, each].any(1).mean() for each in combinations(np.flatnonzero(valid.any(0)), count))
    assert valid[:, plan(bench, 40, 4)].any(1).mean() > best - 0.03


def test_strong_samples_are_diluted_first_and_clean_ones_not_at_all():
    assert (Bench().options[0][plan(Bench(), 5000, 1.3)] >= 10).all()
    assert (Bench().options[0][plan(Bench(), 140, 1.25)] == 1).all()
    assert Bench().options[1][plan(Bench(), 0.4, 3)].tolist() == [300, 300, 300]
    assert Bench().options[1][plan(Bench(), 2, 5)].tolist() == [100, 300, 300]


def test_a_single_bottle_is_never_planned():
    with pytest.raises(UserError, match="Set 2 to 5 bottles"):
        Bench(bottles=1)
    for stored in ({"bottles": 1}, {"method_key": "unheard of"}, {"bottle_ml": "large"}, "text", None):
        assert Bench.from_setting(stored) == Bench()


def plant_until(last_day):
    """COD is run daily, and BOD is set on Mondays and Thursdays. The month's dates are typed ahead."""
    table = records(days=181, sites=("Outfall",))
    table.loc[
        ~table.Date.dt.day_of_week.isin([0, 3]) | (table.Date > pd.Timestamp(last_day) - pd.Timedelta(days=5)), BOD
    ] = None
    table.loc[table.Date > last_day, table.columns[2:]] = None
    return table


def batch_of(table, days_ahead=0):
    samples = samples_of(table)
    model = train(samples, Recipe(BOD, ("COD",), "linear"))
    return plan_batch(samples, [assess_samples(model, samples)], Bench(), days_ahead)


def test_only_the_days_own_bod_sample_is_set_and_not_those_already_incubating():
    batch = batch_of(plant_until("2025-06-19"))
    (sample,) = batch.samples
    assert (sample.basis, sample.is_spanned) == (Basis.ESTIMATE, True)
    assert batch_summary(batch) == "Set up 1 BOD sample for Jun 19, 2025, and read it on Jun 24, 2025."
    volumes = [f"{bottle.volume_ml:g}" for bottle in sample.bottles]
    assert batch_lines(batch) == [("Outfall, BOD5", f"{volumes[0]}, {volumes[1]} and {volumes[2]} mL")]


@pytest.mark.parametrize("typed_ahead", [True, False])
def test_a_day_with_no_bod_has_no_bottles_and_tomorrows_come_from_recent_results(typed_ahead):
    table = plant_until("2025-06-18")
    table = table if typed_ahead else table[table.Date <= "2025-06-18"]
    assert (
        bottles_section(batch_of(table)).summary
        == "No BOD samples are due on Jun 18, 2025. The next are due on Jun 19, 2025."
    )
    batch = batch_of(table, days_ahead=1)
    (sample,) = batch.samples
    assert (sample.basis, sample.expected) == (Basis.RECENT_RESULTS, pytest.approx(table[BOD].dropna()[-10:].median()))
    assert batch.read_out_days == [dt.date(2025, 6, 24)]


def test_a_bod_with_no_model_is_in_the_batch_too_and_a_load_is_not():
    table = plant_until("2025-06-19")
    batch = batch_of(table.assign(**{"Influent BOD5 (g/L)": table[BOD] / 100, "BOD load (kg/d)": table[BOD] * 7}))
    assert [name for name, _ in batch_lines(batch)] == ["Outfall, BOD5", "Outfall, Influent BOD5"]
    assert batch.samples[1].expected == pytest.approx(10 * table[BOD].dropna()[-10:].median())


@pytest.mark.parametrize("typed_ahead", [True, False])
def test_the_calendar_says_what_to_set_and_read_before_the_days_row_is_typed(typed_ahead):
    table = plant_until("2025-06-18")
    samples = samples_of(table if typed_ahead else table[table.Date <= "2025-06-18"])
    days = [dt.date(2025, 6, day) for day in range(19, 25)]
    to_set = {day.day: [each.name for each in plan_batch(samples.as_of(day), [], Bench()).samples] for day in days}
    assert {day: names for day, names in to_set.items() if names} == {19: ["Outfall, BOD5"], 23: ["Outfall, BOD5"]}
    to_read = {day.day: [set_on.day for set_on, _ in bottles_to_read(samples.as_of(day))] for day in days}
    assert {day: set_on for day, set_on in to_read.items() if set_on} == {21: [16], 24: [19]}


def test_a_test_that_is_not_due_can_be_set_all_the_same():
    samples = samples_of(plant_until("2025-06-18"))
    (sample,) = plan_batch(samples, [], Bench(), every_test=True).samples
    assert (sample.name, sample.chance, len(sample.bottles)) == ("Outfall, BOD5", 0, 3)


def test_the_list_gives_a_tests_short_name_while_the_form_keeps_the_workbooks():
    table = plant_until("2025-06-19")
    batch = batch_of(table.assign(**{"INF_BOD-5 (mg/L)": table[BOD] * 10}))
    assert (batch_lines(batch)[1][0], batch.samples[1].name) == ("Outfall, Influent BOD5", "Outfall, INF_BOD-5")

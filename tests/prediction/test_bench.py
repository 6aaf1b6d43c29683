from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from driving import column_texts
from hypothesis import given
from hypothesis import strategies as st
from simulated import records, samples_of

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.prediction.dilutions import Bench, plan_bottles
from wqdesk.engine.prediction.estimating import estimate
from wqdesk.engine.prediction.parameters import parameters_of
from wqdesk.engine.prediction.ranking import LATEST, flow_columns, rank_sites
from wqdesk.engine.report.on_sites import sites_finding
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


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
    assert len(set(chosen)) == count and (volumes >= size / 100).all() and (volumes <= size).all()
    assert (bench.factors[chosen] == size * predilutions / volumes).all()
    assert lows[-1] <= estimate / width and estimate * width <= highs[0] and (lows[:-1] <= highs[1:] + 1e-9).all()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_no_other_bottles_are_much_safer(count):
    bench, results = Bench(count), 40 * np.exp(np.random.default_rng(0).normal(0, np.log(4) / 1.96, 4000))
    valid = (results[:, None] >= bench.ranges[0]) & (results[:, None] <= bench.ranges[1])
    best = max(valid[:, each].any(1).mean() for each in combinations(np.flatnonzero(valid.any(0)), count))
    assert valid[:, plan(bench, 40, 4)].any(1).mean() > best - 0.03


def test_strong_samples_are_diluted_first_and_clean_ones_not_at_all():
    assert (Bench().options[0][plan(Bench(), 5000, 1.3)] >= 10).all()
    assert (Bench().options[0][plan(Bench(), 140, 1.25)] == 1).all()
    assert Bench().options[1][plan(Bench(1), 0.5, 2)] == [300]


def two_sites(flow="Flow (L/s)", last=300):
    return samples_of(
        pd.DataFrame(
            {
                "Date": pd.to_datetime(["2025-01-01", "2025-03-01", "2025-03-01", "2025-03-02", "2025-03-02"]),
                "Site": ["Old", "Brook", "brook ", "Brook", "Main"],
                "COD (mg/L)": [900, 500, 700, last, 100],
                "DO (mg/L)": [9, 8, 8, 8, 2],
                flow: [1, 1, 1, 2, 100],
            }
        )
    )


def test_sites_rank_differently_by_concentration_and_by_load():
    samples = two_sites()
    cod, oxygen, _ = parameters_of(samples)
    strength, load = (rank_sites(cod, 30, flow) for flow in (None, *flow_columns(samples, cod.heading)))
    assert (strength.names, strength.means.tolist(), strength.absent) == (("Brook", "Main"), [450, 100], ("Old",))
    assert (load.names, load.unit) == (("Main", "Brook"), "kg/d") and load.means == pytest.approx([864, 51.84])
    assert rank_sites(cod, LATEST).means.tolist() == [900, 300, 100]
    assert rank_sites(oxygen, 30).names[0] == "Main"


def test_a_bound_and_an_unknown_flow_unit_are_said():
    samples = two_sites("Flow", ">300")
    cod = parameters_of(samples)[0]
    finding = sites_finding(cod, 30, flow_columns(samples, cod.heading)[0])
    assert column_texts(finding.tables[0], "Measured mean") == [">450", "100"]
    assert {"above_range", "flow_unit"} < {notice.code for notice in finding.notices}
    assert not any("kg/d" in field.name for field in finding.tables[1].fields)


def test_close_estimates_share_ranks_and_are_marked():
    table = records(days=80, sites=("A", "B", "C", "D"), awaiting=3, drift=0, noise=0.2)
    table.iloc[-4:, 2:5] = [[60, 15, 2], [200, 30, 4], [175, 30, 4], [40, 12, 2]]
    table.iloc[-4, 5] = 5
    samples = samples_of(table)
    parameter = parameters_of(samples, [estimate(train(samples, Recipe("BOD5", model="linear")), samples)])[0]
    ranked = sites_finding(parameter, LATEST, None).tables[0]
    assert column_texts(ranked, "Could rank") == ["1 to 2", "1 to 2", "3", "4"]
    assert column_texts(ranked, "Samples") == ["1 estimated"] * 3 + ["1 measured"]
    assert column_texts(ranked, "Measured mean") == ["", "", "", "5.00"]

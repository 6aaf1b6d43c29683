import numpy as np
import pandas as pd
import pytest
from simulated import records, samples_of

from wqdesk.engine.training.input_screening import advise, likeliest_target, screen_inputs
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


def plant(seed=0, days=60):
    table, random = records(days=days, seed=seed), np.random.default_rng(seed + 1)
    table["Pumped"] = random.normal(30_000, 5000, len(table)).round()
    table["Upstream"] = (table["BOD5 (mg/L)"] * random.uniform(2, 9, len(table))).round()
    return table


def unticked(table, target="BOD5", ready=None):
    advice = advise(samples_of(table), target, ready or {})
    return {each.column.name: each.code for each in advice if not each.suggested}


def test_columns_no_sooner_than_the_target_start_unticked_unless_the_lab_is_quicker():
    table = plant().rename(columns={"Upstream": "Influent BOD5", "Pumped": "BOD load", "BOD5 (mg/L)": "Effluent BOD5"})
    assert likeliest_target(samples_of(table)).name == "Effluent BOD5"
    assert unticked(table, "Effluent BOD5") == {"BOD load": "not_ready", "Influent BOD5": "not_ready"}
    ready = {"Influent BOD5": 0, "TP (mg/L)": 7}
    assert unticked(table, "Effluent BOD5", ready) == {"BOD load": "not_ready", "TP (mg/L)": "not_ready"}


def test_a_test_that_takes_a_day_would_hold_the_estimate_up():
    assert unticked(plant().rename(columns={"Pumped": "E. coli (counts/100mL)"})) == {"E. coli (counts/100mL)": "slow"}


def test_a_leak_that_is_asked_for_is_used_and_stands_on_the_card():
    table = plant()
    samples = samples_of(table.assign(Index=table["BOD5 (mg/L)"] / table["COD (mg/L)"]))
    assert "Index" not in [each.heading.name for each in train(samples, Recipe("BOD5")).schema.inputs]
    model = train(samples, Recipe("BOD5", ("COD", "Index")))
    assert [each.heading.name for each in model.schema.inputs] == ["COD (mg/L)", "Index"]
    (leak,) = (notice for notice in model.card.notices if notice.code == "leak")
    assert (leak.column, leak.severity) == ("Index", "warning")
    assert "computed from BOD5 and COD" in leak.text


def test_of_many_columns_the_useful_ones_are_suggested():
    table, random = records(days=30), np.random.default_rng(9)
    for number in range(30):
        table.insert(2, f"Probe {number}", random.normal(50, 5, len(table)).round(1))
    left = unticked(table.assign(Rare=[1.5, 2.5] + [None] * 88, Stuck=4.2))
    assert (left["Rare"], left["Stuck"]) == ("sparse", "flat")
    assert "COD (mg/L)" not in left
    assert {name for name, code in left.items() if code == "spare"} == {f"Probe {number}" for number in range(30)}


def sheet_of(*names):
    random = np.random.default_rng(3)
    return pd.DataFrame({name: random.lognormal(2, 0.3, 40).round(2) for name in names})


def reasons(table, target):
    return {each.column.name: each.reason for each in advise(samples_of(table), target, {}) if not each.suggested}


@pytest.mark.parametrize("usual", [["TSS (mg/L)"], ["COD (mg/L)", "TSS (mg/L)", "TP (mg/L)", "TN (mg/L)", "DO (mg/L)"]])
@pytest.mark.parametrize(
    "other",
    [
        "Digester pH",
        "Digester temp",
        "RAS flow",
        "TSS (lb/d)",
        "utm_este",
        "Day no",
        "Gross beta (Bq/L)",
        "Power (kWh)",
    ],
)
def test_default_inputs_are_tests_of_the_targets_own_water(usual, other):
    recipe, _ = screen_inputs(samples_of(sheet_of("BOD5", *usual, other)), Recipe("BOD5"))
    assert set(recipe.inputs) == set(usual)


def test_a_digesters_own_readings_are_inputs_for_a_digester_test():
    assert reasons(sheet_of("Digester VFA", "Digester alkalinity"), "Digester VFA") == {}


def test_one_flow_is_taken_and_the_other_is_not_called_the_same_test():
    left = reasons(sheet_of("Effluent BOD5", "Effluent COD", "Inflow", "Outflow"), "Effluent BOD5")
    assert left == {"Inflow": "One flow is enough, and Outflow is used."}


def test_the_targets_own_test_upstream_is_an_input_and_downstream_is_not():
    tests = [f"{stream} {test}" for stream in ("Influent", "Effluent") for test in ("TP", "COD", "TN", "TSS")]
    assert "Influent TP" not in reasons(sheet_of(*tests), "Effluent TP")
    assert "after treatment" in reasons(sheet_of(*tests), "Influent TP")["Effluent TP"]


@pytest.mark.parametrize("method", ["auto", "boostforest", "bp"])
def test_the_order_of_inputs_and_columns_changes_no_estimate(method):
    table, inputs = records(days=60), ("COD", "NH4-N", "TP")
    first, *others = (
        train(samples_of(sheet), Recipe("BOD5", names, method)).card.held_out.estimate.tolist()
        for sheet, names in ((table, inputs), (table, inputs[::-1]), (table[table.columns[::-1]], ()))
    )
    assert others == [first, first]


@pytest.mark.parametrize(("own", "left_out"), [(["Influent COD"], {"Effluent COD", "Effluent pH"}), ([], set())])
def test_an_influent_target_takes_effluent_tests_only_if_it_has_none_of_its_own(own, left_out):
    table = sheet_of("Influent BOD5", *own, "Effluent COD", "Effluent pH", "Effluent flow")
    assert set(reasons(table, "Influent BOD5")) == left_out

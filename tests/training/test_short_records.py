"""The recommended model as a small lab meets it: a simulated result a week, on a wide sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import samples_of

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.models.model_file import model_from_bytes, model_to_bytes
from wqdesk.engine.models.skill import chance_margin
from wqdesk.engine.prediction.influence import sample_influence
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.samples.exclusions import Exclusion
from wqdesk.engine.training.input_screening import screen_inputs
from wqdesk.engine.training.methods import METHODS
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import plan_training, train

BOD, COD, SS, EC = "BOD5 (mg/L)", "COD (mg/L)", "SS (mg/L)", "Conductivity (µS/cm)"
INPUTS = (COD, SS, "NH4-N (mg/L)", EC, "pH")
RECIPE = Recipe(BOD, INPUTS, confidence=0.9)


def weekly(weeks, seed=0, cod_power=0.8, noise=0.15):
    random = np.random.default_rng(seed)

    def scatter(sd):
        return np.exp(random.normal(0, sd, weeks))

    load = scatter(0.35)
    return pd.DataFrame(
        {
            "Date": pd.date_range("2024-01-03", periods=weeks, freq="7D"),
            COD: (400 * load * scatter(0.1)).round(),
            SS: (200 * load * scatter(0.2)).round(),
            "NH4-N (mg/L)": (35 * load**0.5 * scatter(0.15)).round(1),
            EC: (1200 * scatter(0.08)).round(),
            "pH": random.normal(7.5, 0.15, weeks).round(2),
            BOD: (180 * load**cod_power * scatter(noise)).round(),
        }
    )


def trained(table, recipe=RECIPE):
    return train(samples_of(table), recipe)


def last_estimates(model, table, changes):
    """The last sample, awaiting its result, once as it is and once with the changes."""
    awaiting = table.astype(dict.fromkeys((BOD, *changes), float))
    awaiting.loc[len(table) - 1, BOD] = np.nan
    changed = awaiting.copy()
    changed.loc[len(table) - 1, list(changes)] = list(changes.values())
    return estimate(model, samples_of(awaiting)), estimate(model, samples_of(changed))


def width(estimates):
    return estimates.upper[-1] / estimates.lower[-1]


def test_from_a_dozen_results_it_beats_the_spreadsheet_and_its_intervals_hold():
    own = spreadsheet = inside = unusual = 0
    for seed in range(10):
        table = weekly(42, seed)
        estimates = estimate(trained(table[:12]), samples_of(table))
        by_ratio = table[COD] * (table[BOD] / table[COD]).rolling(10).median().shift()
        own += abs(estimates.estimate - table[BOD])[12:].sum()
        spreadsheet += abs(by_ratio - table[BOD])[12:].sum()
        inside += estimates.outcomes(np.arange(12, 42)).inside.mean() / 10
        unusual += estimates.unusual.sum()
    assert own < 0.95 * spreadsheet
    assert 0.86 < inside < 0.96
    assert unusual <= 3


def test_eight_results_give_a_provisional_model_that_outgrows_the_mark():
    table = weekly(30)
    model = model_from_bytes(model_to_bytes(trained(table[:8])), "m")
    assert model.card.provisional and model.card.notices[0].code == "provisional"
    assert estimate(model, samples_of(table[:14])).provisional
    later = estimate(model, samples_of(table))
    assert not later.provisional and "provisional" not in [notice.code for notice in later.notices]
    assert not trained(table).card.provisional


def test_results_that_were_all_taken_within_days_give_intervals_that_hold_later():
    table = weekly(60)
    table.loc[:11, "Date"] = np.repeat(pd.date_range("2024-03-10", periods=4), 3)
    estimates = estimate(trained(table[:12]), samples_of(table))
    assert estimates.outcomes(np.arange(12, 24)).inside.mean() > 0.8


def test_a_model_that_is_never_trained_again_keeps_up_with_one_that_is():
    table = weekly(120, seed=2, cod_power=0.4)
    table.loc[30:, BOD] *= 2
    old, new = (estimate(trained(table[:count]), samples_of(table)).estimate for count in (8, 80))
    assert abs(old - table[BOD])[80:].mean() < 1.1 * abs(new - table[BOD])[80:].mean()


@pytest.mark.parametrize("count", [23, 60, 75])
def test_one_more_result_to_train_on_makes_no_step(count):
    table = weekly(count + 20, seed=3)
    before, after = (estimate(trained(table[:each]), samples_of(table)) for each in (count, count + 1))
    assert after.estimate[-15:] == pytest.approx(before.estimate[-15:], rel=0.03)
    assert after.upper[-15:] == pytest.approx(before.upper[-15:], rel=0.06)


def test_a_short_record_is_scored_by_replay_from_earlier_results_only():
    table = weekly(40)
    changed = table.copy()
    changed.loc[20:, BOD] *= 1.5
    first, second = trained(table).card, trained(changed).card
    assert len(first.held_out) == 37 and "from the results before it" in dict(first.facts)["Scored on"]
    up_to_the_change = first.held_out.days <= first.held_out.days[17]
    # Only the size of the noise, and a faint prior for the level, come from the whole record.
    assert second.held_out.estimate[up_to_the_change] == pytest.approx(first.held_out.estimate[up_to_the_change], 0.03)


def test_a_missing_input_widens_the_interval_by_how_much_it_counts():
    table = weekly(53)
    model = trained(table[:52])
    whole, no_ph = last_estimates(model, table, {"pH": np.nan})
    _, no_cod = last_estimates(model, table, {COD: np.nan})
    _, cod_alone = last_estimates(model, table, dict.fromkeys(INPUTS[1:], np.nan))
    assert width(whole) < width(no_ph) < width(no_cod)
    assert no_ph.estimate[-1] == pytest.approx(whole.estimate[-1], rel=0.05)
    assert cod_alone.lower[-1] < whole.estimate[-1] < cod_alone.upper[-1]
    assert "COD (inferred)" in sample_influence(no_cod, 52)


def test_an_input_beyond_its_range_withholds_the_verdict_only_if_it_matters():
    table = weekly(27)
    model = trained(table[:26])
    whole, low_conductivity = last_estimates(model, table, {EC: 0.8 * table[EC].min()})
    _, high_cod = last_estimates(model, table, {COD: 1.3 * table[COD].max(), SS: table[SS].max()})
    _, mistyped_cod = last_estimates(model, table, {COD: 40})
    assert not low_conductivity.unusual[-1] and not high_cod.unusual[-1]
    assert width(high_cod) > width(whole)
    assert width(mistyped_cod) > width(whole) and "Estimated without COD" in mistyped_cod.notes[-1]
    _, far_out = last_estimates(model, table, {COD: 30 * table[COD].max(), SS: 30 * table[SS].max()})
    assert far_out.unusual[-1]


@pytest.mark.parametrize("weeks", [20, 300])
def test_a_spill_is_followed_even_where_cod_has_said_little(weeks):
    table = weekly(weeks + 1, cod_power=0.1)
    _, spill = last_estimates(trained(table[:weeks]), table, {COD: 30_000, SS: 9000})
    by_ratio = 30_000 * (table[BOD] / table[COD]).median()
    assert by_ratio / 2 < spill.estimate[-1] < by_ratio * 2
    assert spill.unusual[-1]


def test_where_most_results_are_non_detects_it_is_no_worse_than_their_median():
    table = weekly(60, seed=4, cod_power=0)
    table[BOD] = table[BOD].astype(object).where(table[BOD] > 215, "<215")
    assert max(each.error_ratio for each in trained(table).card.baselines) < 1.15


def test_a_result_that_was_left_out_does_not_come_back_with_the_sheet():
    table = weekly(21)
    spoilt = table.copy()
    spoilt.loc[18, BOD] *= 2
    exclusion = Exclusion.of_samples(samples_of(spoilt[:20]), [18], "Bottle leaked")
    model = trained(spoilt[:20], replace(RECIPE, left_out=(18,), exclusions=(exclusion,)))
    model = model_from_bytes(model_to_bytes(model), "m")
    with_it, without_it = (estimate(model, samples_of(each)).estimate[-1] for each in (spoilt, spoilt.drop(18)))
    assert with_it == pytest.approx(without_it)
    assert "Bottle leaked" in dict(model.card.facts)["Left out by the user"]
    assert Recipe.from_json(model.card.recipe).exclusions == (exclusion,)


@pytest.mark.parametrize("split", ["latest", "80/20"])
def test_the_default_inputs_are_a_chemists_whatever_the_results(split):
    random = np.random.default_rng(1)
    others = ["Wind speed", "Nickel (µg/L)", "Oil and grease (mg/L)", "Digester gas flow", "Chloride (mg/L)"]
    tests = ["Influent SS", "Influent COD", "Influent flow", "Effluent pH", "Effluent SS", "Effluent COD"]
    table = pd.DataFrame({name: random.lognormal(3, 0.3, 30).round(1) for name in [*others, *tests]})
    table["Effluent pH"] = random.normal(7.5, 0.2, 30).round(2)
    table["Effluent BOD5"] = (table["Wind speed"] * random.lognormal(0, 0.1, 30)).round(1)
    recipe, _ = screen_inputs(samples_of(table), Recipe("Effluent BOD5", split=split))
    assert recipe.inputs == ("Effluent COD", "Effluent SS", "Influent flow", "Effluent pH", "Influent COD")


@pytest.mark.parametrize("count", [6, 50])
def test_chance_exceeds_its_margin_about_one_time_in_twenty(count):
    differences = np.random.default_rng(0).normal(size=(2000, count))
    assert 0.02 < np.mean([abs(each.mean()) > chance_margin(each) for each in differences]) < 0.065


def test_what_stops_training_is_known_beforehand():
    table = weekly(8)
    plan = plan_training(samples_of(table), Recipe(BOD))
    assert plan.scored.sum() == len(trained(table).card.held_out)
    for sheet, message in ((table[:7], "Too few"), (table[["Date", BOD]], "nothing to estimate")):
        with pytest.raises(UserError, match=message):
            plan_training(samples_of(sheet), Recipe(BOD))


@pytest.mark.parametrize("method", METHODS)
def test_the_plan_marks_the_samples_that_each_method_is_then_scored_on(method):
    samples, recipe = samples_of(weekly(40)), Recipe(BOD, model=method)
    plan = plan_training(samples, recipe)
    assert plan.dataset.y[plan.scored].tolist() == train(samples, recipe).card.held_out.observed.tolist()

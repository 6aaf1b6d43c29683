from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import records, samples_of

from wqdesk.engine.core.arrays import stratified_subsample
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.quality.series import NUMBER
from wqdesk.engine.samples.samples import Mark, MarkKind
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD, RECIPE = "BOD5 (mg/L)", Recipe("BOD5")


def codes(model):
    return [notice.code for notice in model.card.notices]


def test_the_latest_dates_are_held_out_whatever_the_row_order_and_then_learned_from():
    table = records(days=100).sample(frac=1, random_state=0)
    model = train(samples_of(table), RECIPE)
    assert len(model.card.held_out) == 60
    assert model.card.held_out.days.min() == np.sort(model.schema.history.days)[-60]
    assert len(model.schema.history) == 300


def all_confirmed(table):
    """A model keeps away from wild numbers unless a person has said that they are right."""
    samples = samples_of(table)
    rows = np.arange(len(samples))
    return samples.with_marks(*(Mark(MarkKind.CONFIRMED, NUMBER, each.name, rows) for each in samples.results))


def test_nothing_about_the_test_samples_reaches_the_model_that_is_scored():
    table, recipe = records(days=100), replace(RECIPE, use_history=False)
    changed = table.copy()
    changed.loc[240:, BOD] *= 7
    changed.loc[299, "COD (mg/L)"] = 90_000
    first, second = (train(all_confirmed(each), recipe).card.held_out for each in (table, changed))
    assert (first.estimate[:-1].tolist(), first.upper[:-1].tolist()) == (
        second.estimate[:-1].tolist(),
        second.upper[:-1].tolist(),
    )


@pytest.mark.parametrize(("split", "count"), [("80/20", 60), ("70/15/15", 45)])
def test_the_papers_random_splits(split, count):
    model = train(samples_of(records(days=100)), replace(RECIPE, split=split, model="bp"))
    assert len(model.card.held_out) == count
    assert np.ptp(model.card.held_out.days) > 80


def test_with_no_dates_the_split_is_random_and_sites_still_help():
    samples = samples_of(records(drift=0).drop(columns="Date"))
    model, plain = train(samples, RECIPE), train(samples, replace(RECIPE, use_history=False))
    assert "no_dates" in codes(model)
    assert model.card.held_out.scores().mae < 0.7 * plain.card.held_out.scores().mae


def test_the_recommended_model_beats_the_published_ones_and_its_baselines_on_drifting_data():
    samples = samples_of(records(days=300))
    model = train(samples, RECIPE)
    for method in ("bp", "boostforest", "rf"):
        published = train(samples, replace(RECIPE, model=method, log_scale=False, use_history=False))
        assert model.card.held_out.scores().mae < 0.7 * published.card.held_out.scores().mae
    assert [baseline.learner for baseline in model.card.baselines] == ["ratio", "median", "linear"]
    assert model.card.importance[0] > 0.7


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_intervals_hold_overall_and_at_the_high_end(confidence):
    held_out = train(samples_of(records(days=2500, drift=0.005)), replace(RECIPE, confidence=confidence)).card.held_out
    high = held_out.estimate > np.quantile(held_out.estimate, 0.8)
    assert held_out.inside.mean() == pytest.approx(confidence, abs=0.035)
    assert held_out.inside[high].mean() == pytest.approx(confidence, abs=0.06)
    assert (held_out.upper - held_out.lower)[high].mean() > 1.5 * (held_out.upper - held_out.lower)[~high].mean()


def test_where_concentrations_add_up_a_spill_in_one_of_them_is_followed():
    table, random = records(days=300, drift=0), np.random.default_rng(4)
    table["TP (mg/L)"] = [*random.lognormal(1, 1.3, 899).round(2), 400]
    total = 0.3 * table["COD (mg/L)"] + 3 * table["TP (mg/L)"]
    table[BOD] = [*(total * random.lognormal(0, 0.25, 900)).round(1)[:-1], np.nan]
    model = train(samples_of(table), RECIPE)
    assert model.schema.target_scale.logarithmic
    assert estimate(model, samples_of(table)).estimate[-1] == pytest.approx(total.iloc[-1], rel=0.4)


def test_the_log_scale_is_used_only_where_the_data_call_for_it():
    table = records()
    assert train(samples_of(table), RECIPE).schema.target_scale.logarithmic
    table[BOD] = (table["COD (mg/L)"] * 0.5 - 15 + np.random.default_rng(0).normal(0, 3, len(table))).clip(0).round(1)
    model = train(samples_of(table), RECIPE)
    assert not model.schema.target_scale.logarithmic
    assert estimate(model, samples_of(table.assign(**{"COD (mg/L)": 3}))).lower.min() == 0


def test_a_model_that_is_no_better_says_so_and_names_the_simpler_one():
    table = records(drift=0, sites=("A",))
    table[BOD] = (table["COD (mg/L)"] * 0.5 + np.random.default_rng(0).normal(0, 0.5, len(table))).round(1)
    model = train(samples_of(table), replace(RECIPE, model="rf"))
    assert (model.card.advice, "no_better" in codes(model)) == ("use_simpler", True)
    assert model.card.simpler.scores.mae == min(each.scores.mae for each in model.card.baselines)
    assert train(samples_of(table), RECIPE.as_published(model.card.simpler.learner)).card.advice == "use"


@pytest.mark.parametrize(("days", "flaw"), [(40, ""), (300, ""), (300, "gaps"), (300, "over range")])
def test_a_simpler_method_once_trained_shows_the_error_that_the_table_promised(days, flaw):
    table = records(days=days, sites=("A",))
    if flaw == "gaps":
        table.loc[::7, "TP (mg/L)"] = np.nan
    if flaw == "over range":
        table[BOD] = table[BOD].astype(object).mask(table[BOD] > 130, ">130")
    for baseline in train(samples_of(table), RECIPE).card.baselines:
        simpler = train(samples_of(table), RECIPE.as_published(baseline.learner))
        assert simpler.card.held_out.scores().mae == pytest.approx(baseline.scores.mae)


def test_inputs_that_say_nothing_are_called_out():
    table = records(seed=2)
    good = train(samples_of(table), RECIPE)
    shuffled = train(samples_of(table.assign(**{BOD: table[BOD].sample(frac=1, random_state=0).array})), RECIPE)
    assert (good.card.advice, "no_skill" in codes(good)) == ("use", False)
    assert (shuffled.card.advice, "no_skill" in codes(shuffled)) == ("do_not_use", True)


def test_a_slipped_decimal_point_is_pointed_out():
    table = records(drift=0)
    assert "wild_result" not in codes(train(samples_of(table), RECIPE))
    table.loc[50, BOD] *= 10
    assert [
        notice.cell for notice in train(samples_of(table), RECIPE).card.notices if notice.code == "wild_result"
    ] == ["F52"]


def test_the_ratio_method_is_the_spreadsheets():
    table = records(sites=("A",), awaiting=1)
    model = train(samples_of(table), replace(RECIPE, model="ratio"))
    known = table.iloc[-15:-5]
    expected = np.exp(np.log(known[BOD] / known["COD (mg/L)"]).median()) * table["COD (mg/L)"].iloc[-1]
    assert estimate(model, samples_of(table)).estimate[-1] == pytest.approx(expected)


def test_scattered_gaps_do_not_cost_the_rows():
    table = records()
    for place, name in enumerate(["COD (mg/L)", "NH4-N (mg/L)", "TP (mg/L)"]):
        table.loc[place::4, name] = np.nan
    model = train(samples_of(table), RECIPE)
    assert (len(model.schema.history), len(model.card.held_out)) == (600, 120)
    assert "gaps" in codes(model)


@pytest.mark.parametrize(("rule", "value"), [("half", 10), ("limit", 20), ("zero", 0)])
def test_non_detects_follow_the_stated_rule(rule, value):
    table = records(days=30).astype({BOD: object})
    table.loc[0, BOD], table.loc[1, BOD] = "<20", "ND"
    model = train(samples_of(table), replace(RECIPE, nondetects=rule))
    assert model.schema.history.results[:2].tolist() == [value, value]


def test_results_above_the_range_are_learned_as_higher_and_not_scored_at_their_bound():
    table = records()
    high = table[BOD] > 130
    model = train(samples_of(table.assign(**{BOD: table[BOD].astype(object).mask(high, ">130")})), RECIPE)
    assert model.schema.history.results[high].min() >= 130
    assert abs(model.schema.history.results - table[BOD])[high].mean() < 0.75 * (table[BOD] - 130)[high].mean()
    held_out = model.card.held_out
    exact = held_out.qualifiers == 0
    assert 0 < exact.sum() < len(held_out) == 120
    assert held_out.scores().mae == pytest.approx(abs(held_out.estimate - held_out.observed)[exact].mean())


def test_samples_left_out_are_not_trained_on_but_are_scored_and_recorded():
    model = train(samples_of(records(days=50)), replace(RECIPE, left_out=(3, 149)))
    assert (len(model.schema.history), len(model.card.held_out)) == (148, 50)
    assert "row 5" in dict(model.card.facts)["Left out by the user"]


@pytest.mark.parametrize(
    ("change", "recipe", "message"),
    [
        (lambda table: table[:7], RECIPE, "Too few samples: 7 of .* at least 8 samples"),
        (lambda table: table[:10], replace(RECIPE, model="rf"), "Too few samples: 10 of .* at least 24 samples"),
        (
            lambda table: table,
            replace(RECIPE, model="rf", confidence=0.99),
            "99% interval needs 99 held-out errors.* 124 samples",
        ),
        (lambda table: table.assign(**{BOD: 5}), RECIPE, "constant"),
        (lambda table: table.assign(**{BOD: np.nan}), RECIPE, "no results"),
        (lambda table: table.assign(**{BOD: ">" + table[BOD].astype(str)}), RECIPE, "cannot be scored"),
        (lambda table: table[["Date", BOD]], RECIPE, "nothing to estimate"),
        (lambda table: table, replace(RECIPE, inputs=("Site",)), "not a column of numbers: B2"),
        (lambda table: table, replace(RECIPE, inputs=("BOD5",)), "its own estimate"),
        (lambda table: table, replace(RECIPE, inputs=("TOC",)), "no column"),
        (lambda table: table, replace(RECIPE, model="magic"), "no model"),
    ],
)
def test_bad_input_gets_a_message_that_says_what_to_do(change, recipe, message):
    with pytest.raises(UserError, match=message):
        train(samples_of(change(records(days=30))), recipe)


@pytest.mark.parametrize("method", ["auto", "bp", "boostforest", "rf"])
def test_the_fewest_samples_allowed_do_train(method):
    assert len(train(samples_of(records(days=8)), replace(RECIPE, model=method)).schema.history) == 24


@given(st.integers(0, 3000), st.integers(1, 400))
def test_thinning_keeps_the_order_and_the_count(count, most):
    rows = stratified_subsample(count, most)
    assert len(rows) == min(count, most) and (np.diff(rows) > 0).all() and set(rows) <= set(range(count))


@pytest.mark.parametrize("sites", [2, 4, 7])
def test_thinning_misses_no_site_where_the_sites_take_turns(sites):
    shares = np.bincount(stratified_subsample(1000 * sites, 1000) % sites) / 1000
    assert shares == pytest.approx(np.full(sites, 1 / sites), abs=0.04)

"""The one piece of advice that ends every training, and the headlines that must agree with their tables."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulated import records, samples_of

from wqdesk.engine.models.card import Baseline, ModelCard, Outcomes
from wqdesk.engine.models.skill import lacks_skill, misses_too_often, rank_correlation
from wqdesk.engine.report.views.advice import headline, scores_table
from wqdesk.engine.report.views.tuning import tuning_section
from wqdesk.engine.studies.comparison import compare
from wqdesk.engine.studies.tuning.plans import Plan
from wqdesk.engine.studies.tuning.tuning import tune
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD = "BOD5 (mg/L)"


def pairs(count, correlation, seed):
    """Results, and estimates that are as good as that correlation allows."""
    signal, noise = np.random.default_rng(seed).normal(size=(2, count))
    return correlation * signal + (1 - correlation**2) ** 0.5 * noise, max(correlation, 0.3) * signal


@pytest.mark.parametrize(
    ("count", "correlation", "least", "most"),
    [(9, 0.7, 0, 0.02), (23, 0.7, 0, 0.01), (50, 0.6, 0, 0.03), (50, 0, 0.9, 1), (200, 0, 0.99, 1)],
)
def test_noise_is_struck_down_and_a_useful_model_of_a_small_lab_is_not(count, correlation, least, most):
    assert least <= np.mean([lacks_skill(*pairs(count, correlation, seed)) for seed in range(400)]) <= most


@pytest.mark.parametrize(("count", "struck"), [(29, False), (30, True)])
def test_estimates_that_follow_the_results_from_far_off_are_struck_down_on_enough_samples(count, struck):
    observed, estimate = pairs(count, 0.9, 0)
    assert lacks_skill(observed, estimate + 3) == struck


@pytest.mark.parametrize(("followed", "struck"), [(0.1, True), (0.2, False)])
def test_following_only_a_rare_large_change_is_skill_if_it_explains_enough(followed, struck):
    observed, estimate = pairs(50, 0, 2)
    observed[7], estimate[7] = 40, 40 * followed
    assert lacks_skill(observed, estimate) == struck


def test_a_run_of_non_detects_is_no_evidence_against_a_model():
    assert not lacks_skill(np.ones(60), np.linspace(0.8, 1.2, 60))


def test_the_statistics_agree_with_scipys():
    first, second = (each.round() for each in pairs(80, 0.6, 1))
    assert rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)
    for held in range(41):
        expected = stats.binom.cdf(held, 40, 0.95) < 0.025
        assert misses_too_often(np.arange(40) < held, 0.95) == expected
    assert [misses_too_often(np.arange(5000) < held, 0.95) for held in (4450, 4550)] == [True, False]


@pytest.mark.parametrize(
    ("gain", "margin", "provisional", "advice"),
    [
        (0.2, 0.1, False, "use_simpler"),
        (0.2, 0.3, False, "use"),
        (0.06, 0.01, False, "use_simpler"),
        (0.04, 0.01, False, "use"),
        (0.2, 0.1, True, "use"),
    ],
)
def test_a_simpler_method_must_win_by_more_than_chance_and_by_enough_to_matter(gain, margin, provisional, advice):
    observed, estimate = pairs(100, 0.9, 0)
    blank = ("",) * 100
    held_out = Outcomes(observed, observed, np.zeros(100, np.int8), *[estimate] * 4, blank, blank)
    own = held_out.scores()
    line = Baseline("linear", "Line", replace(own, mae=own.mae * (1 - gain)), own.mae, margin * own.mae)
    assert ModelCard(held_out=held_out, baselines=(line,), provisional=provisional).advice == advice


@pytest.mark.parametrize("seed", range(4))
def test_the_headline_names_the_best_rival_in_the_table_with_the_tables_difference(seed):
    table = records(days=300, sites=("A",), drift=0.01 * seed, seed=seed)
    table[BOD] += 40 * (seed % 2)
    model = train(samples_of(table), Recipe(BOD))
    columns = {field.name: field.values for field in scores_table(model).fields}
    own, *errors = columns["MAE (mg/L)"]
    text = headline(model)
    assert columns["Method"][1 + np.argmin(errors)] in text
    if "equally well" not in text:
        assert ("closer, with" in text) == (min(errors) < own)
        assert int(re.search(r"(\d+)%", text)[1]) == round(100 * (1 - min(own, *errors) / max(own, min(errors))))


def test_a_model_has_the_same_error_in_training_compare_and_tune():
    table = records(days=110)
    table.loc[5::9, "COD (mg/L)"] = np.nan
    samples = samples_of(table)
    model = train(samples, Recipe(BOD))
    compared = {each.arm.key: each.scores.mae for each in compare(samples, Recipe(BOD)).methods}
    tuning = tune(samples, Recipe(BOD), Plan("extratrees", {"min_leaf": (3, 9)}), in_use=model)
    assert model.card.held_out.scores().mae == compared["auto"] == tuning.test.in_use.mae
    for baseline in model.card.baselines:
        assert compared.get(baseline.learner, baseline.scores.mae) == pytest.approx(baseline.scores.mae)


@pytest.mark.parametrize(
    ("default", "tuned", "in_use", "clear", "start"),
    [
        (1, 2, 3, True, "Tuning did not help: the default settings"),
        (3, 2, 1, True, "Keep the model in use"),
        (3, 2, 4, False, "The tuned settings did better than the defaults, but"),
        (4, 2, 5, True, "Use the tuned settings: their error is 50% lower"),
    ],
)
def test_tunes_finding_goes_by_all_three_errors(default, tuned, in_use, clear, start):
    plan = Plan("extratrees", {"min_leaf": (2, 40)}, {"min_leaf": 40})
    tuning = tune(samples_of(records(days=40)), Recipe(BOD), plan)
    scores = (replace(tuning.test.tuned, rmse=float(each)) for each in (default, tuned, in_use))
    test = type(tuning.test)(*scores, beats_default=clear, beats_in_use=clear, lacks_skill=False)
    section = tuning_section(replace(tuning, test=test))
    assert section.summary.startswith(start)
    assert [float(value.split()[0]) for _, value in section.figures] == [default, tuned, in_use]

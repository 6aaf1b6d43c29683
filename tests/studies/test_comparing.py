import math
from dataclasses import replace

import numpy as np
import pytest
from simulated import records, samples_of

from wqdesk.engine.core.progress import SILENT, Silent
from wqdesk.engine.learners.catalog import LEARNERS
from wqdesk.engine.studies.comparison import compare
from wqdesk.engine.studies.experiment import Arm, Experiment, count_parameters
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


def by_key(comparison):
    return {each.arm.key: each for each in comparison.methods}


def test_each_row_scores_as_the_model_that_keeping_it_gives():
    samples, partials = samples_of(records(40)), []

    class Watching(Silent):
        watched, show = True, staticmethod(partials.append)

    comparison = compare(samples, Recipe("BOD5"), Watching())
    assert [len(each.methods) for each in partials] == list(range(1, 15))
    for method in comparison.methods:
        kept = train(samples, method.arm.recipe).card.held_out
        # The recommended model's card also scores the samples before the test period.
        kept = kept.scores(np.arange(len(kept)) >= len(kept) - method.scores.count)
        assert method.scores.mae == pytest.approx(kept.mae), method.arm.key
    line, count = by_key(comparison)["linear"], 24
    assert (line.parameters, line.scores.count) == (4, count)
    assert line.aic == pytest.approx(count * math.log(line.scores.rmse**2) + 8)
    assert line.bic - line.aic == pytest.approx(4 * (math.log(count) - 2))
    assert by_key(comparison)["one-input"].arm.recipe.inputs == ("COD (mg/L)",)


def test_methods_are_compared_on_shared_samples_and_scored_on_all_that_they_can_estimate():
    table = records(30)
    table.loc[::4, "COD (mg/L)"] = np.nan
    comparison = compare(samples_of(table), Recipe("BOD5", split="80/20"), repeats=2)
    (names,) = {each.on_shared.names for each in comparison.methods}
    assert len(names) == len(by_key(comparison)["ratio"].outcomes) < len(by_key(comparison)["auto"].outcomes) == 18
    low, high = by_key(comparison)["linear"].mae_range
    assert low < high


def test_with_no_dates_each_repeat_draws_other_test_samples():
    experiment = Experiment.of(samples_of(records(30).drop(columns="Date")), Recipe("BOD5", model="linear"), SILENT)
    arms = [Arm("All", experiment.recipe), Arm("One", replace(experiment.recipe, inputs=experiment.recipe.inputs[:1]))]
    tested = [result.outcomes.names for _, result in experiment.run(arms, 2, SILENT)]
    assert tested[0] == tested[1] and tested[2] == tested[3] and set(tested[0]) != set(tested[2])


@pytest.mark.parametrize(
    ("key", "settings", "count"),
    [
        ("bp", {"hidden": "3"}, 3 * 3 + 4),
        ("gbrt", {"trees": 10, "max_depth": 1}, 10 * 3),
        ("boostforest", {"trees": 1, "min_leaf": 15, "bootstrap_rate": 0.22}, 1 + 2 * 3),
    ],
)
def test_parameters_are_counted_as_the_note_says(key, settings, count):
    x = np.random.default_rng(0).random((200, 2))
    assert count_parameters(LEARNERS[key].fit(x, x.sum(1), settings)) == count

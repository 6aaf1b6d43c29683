from dataclasses import replace

import numpy as np
import pytest
from simulated import records, run_verb, samples_of, saved

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.models.model_file import load_model
from wqdesk.engine.models.predictors import Piecewise
from wqdesk.engine.studies.high_results import study_high_results
from wqdesk.engine.training.high_results import smote
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD = "BOD5 (mg/L)"
LINE = Recipe("BOD5").as_published("linear")


def kinked():
    table = records(600, sites=("A",), drift=0, noise=0.04)
    table[BOD] = (table[BOD] + 1.5 * np.maximum(table["COD (mg/L)"] - 330, 0)).round(1)
    return table


def test_smote_balances_with_samples_that_lie_between_high_ones():
    x = np.random.default_rng(0).random((300, 2))
    y = x @ [3, 1]
    extra, high = smote(x, y, 3.2, Run()), y >= 3.2
    assert len(extra) + high.sum() == (~high).sum()
    assert extra[:, -1] == pytest.approx(extra[:, :-1] @ [3, 1])
    assert (extra[:, -1] >= 3.2).all() and not np.isin(extra[:, -1], y).any()


def test_both_corrections_help_where_the_relation_bends():
    study = study_high_results(samples_of(kinked()), replace(LINE, high_from=200), refits=0)
    plain, *corrected = (each.high_scores.rmse for each in study.strategies)
    assert len(corrected) == 2 and max(corrected) < 0.9 * plain


def test_the_test_results_reach_neither_the_threshold_nor_any_fit():
    table, changed = kinked(), kinked()
    changed.loc[480:, BOD] *= 2
    first, second = (study_high_results(samples_of(each), LINE, refits=0) for each in (table, changed))
    assert first.threshold == second.threshold
    for own, other in zip(first.strategies, second.strategies, strict=True):
        assert np.array_equal(own.outcomes.estimate, other.outcomes.estimate)


def test_the_papers_band_is_too_narrow_and_the_corrected_one_holds():
    samples = samples_of(records(800, sites=("A",), drift=0, noise=0.2))
    bands = study_high_results(samples, Recipe("BOD5", model="linear"), refits=100).bands
    assert bands.refits == 100
    assert bands.published.scores().coverage < 0.5
    assert 0.89 < bands.corrected.scores().coverage < 0.99


def test_a_piecewise_model_saves_and_has_no_step_at_the_threshold(tmp_path, capsys):
    options = "--model", "linear", "--inputs", "COD", "--set", "high_results=piecewise", "--set", "high_from=180"
    run_verb(
        capsys,
        "train",
        saved(kinked(), tmp_path / "a.csv"),
        "--target",
        "BOD5",
        *options,
        "--out",
        tmp_path / "m.wqmodel",
    )
    model = load_model(tmp_path / "m.wqmodel")
    assert isinstance(model.predictor.fitted, Piecewise) and "piecewise" in model.name
    centres = model.predictor.fitted.predict(model.schema.scaled(np.linspace(100, 700, 6000)[:, None]))
    assert abs(np.diff(model.schema.in_units(centres))).max() < 2


def test_a_threshold_that_too_few_results_reach_is_refused():
    with pytest.raises(UserError, match=r"0 of the 480 training results reach 90000 mg/L"):
        train(samples_of(kinked()), replace(LINE, high_results="smote", high_from=90_000))

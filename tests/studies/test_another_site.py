from functools import cache

import numpy as np
import pytest
from simulated import records, samples_of

from wqdesk.engine.models.model_file import model_from_bytes, model_to_bytes
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.studies.transfer.evaluation import OutsideData, transfer
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD = "BOD5 (mg/L)"
RECIPES = {
    "recommended": Recipe("BOD5"),
    "network": Recipe("BOD5").as_published("bp", {"hidden": "3"}),
    "svr": Recipe("BOD5", model="svr"),
}


@cache
def home_model(name="recommended"):
    return train(samples_of(records(80)), RECIPES[name])


def elsewhere(days, factor=1.8, awaiting=0):
    table = records(days, sites=("Harbour",), seed=5, drift=0, awaiting=awaiting)
    table[BOD] *= factor
    return table


def at_site(model, samples):
    return transfer(model, [OutsideData("there", samples)])


def test_the_sites_own_results_help_only_the_score_that_says_so():
    scores = at_site(home_model(), samples_of(elsewhere(80))).chosen
    blind = estimate(home_model(), samples_of(elsewhere(80).drop(columns=BOD))).estimate
    assert scores.unaided.scores().mae == pytest.approx(abs(blind - elsewhere(80)[BOD]).mean())
    assert scores.aided.scores().mae < 0.6 * scores.unaided.scores().mae


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize(("factor", "absent"), [(1.8, []), (1.8, ["TP (mg/L)"]), (0.01, [])])
def test_ten_samples_give_a_provisional_model_that_loads_and_predicts(name, factor, absent):
    sheet = samples_of(elsewhere(110, factor, awaiting=100).drop(columns=absent))
    model = model_from_bytes(model_to_bytes(at_site(home_model(name), sheet).recalibration.model), "")
    assert model.card.provisional and model.confidence == 0.9 and model.schema.history.site_names == ("Harbour",)
    later, truth = estimate(model, sheet), elsewhere(110, factor)[BOD].to_numpy()
    assert abs(later.estimate / truth - 1)[10:].mean() < 0.15
    assert ((later.lower <= truth) & (truth <= later.upper))[10:].mean() > 0.75


@pytest.mark.parametrize("name", RECIPES)
def test_leaving_out_agrees_with_fitting_again_without_those_samples(name):
    table = elsewhere(12)
    methods = at_site(home_model(name), samples_of(table)).recalibration.methods
    fewer = at_site(home_model(name), samples_of(table.drop([3, 7]))).recalibration.methods
    assert len(methods) == 4
    for method, refitted in zip(methods, fewer, strict=True):
        assert method.left_out[3, 7] == pytest.approx(refitted.fit().predict(method.schema.timeline.x)[7], rel=1e-6), (
            method.key
        )


def test_a_samples_result_has_no_part_in_its_own_estimate_or_interval():
    table, changed = elsewhere(20), elsewhere(20)
    changed.loc[4, BOD] *= 2
    first, second = (at_site(home_model(), samples_of(each)).recalibration for each in (table, changed))
    assert first.model.confidence == 0.95
    for own, other in zip(
        *([*each.outcomes.values(), each.model.card.held_out] for each in (first, second)), strict=True
    ):
        for part in ("estimate", "lower", "upper"):
            assert getattr(own, part)[4] == pytest.approx(getattr(other, part)[4])


def test_nine_samples_are_scored_but_not_recalibrated():
    found = at_site(home_model(), samples_of(elsewhere(9)))
    assert found.recalibration is None and len(found.scored) == 1
    assert "needs 10 local samples" in found.recalibration_failure.text


def test_undated_samples_with_gaps_and_censored_results_recalibrate():
    table = elsewhere(14).drop(columns=["Date", "Site"]).astype(object)
    table.loc[2, "COD (mg/L)"], table.loc[5, BOD], table.loc[6, BOD] = np.nan, ">300", "<100"
    model = at_site(home_model(), samples_of(table)).recalibration.model
    model.check()
    assert np.isfinite(estimate(model, samples_of(elsewhere(5))).upper).all()


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (records(80), "same_site"),
        (elsewhere(20).drop(columns=BOD), "no_results"),
        (elsewhere(20).drop(columns=["TP (mg/L)", "COD (mg/L)"]), "missing_column"),
    ],
)
def test_a_sheet_that_cannot_test_the_model_says_why(table, code):
    data_sets = [OutsideData("unfit", samples_of(table)), OutsideData("fit", samples_of(elsewhere(12)))]
    study = transfer(home_model(), data_sets)
    assert [(name, reason.code) for name, reason in study.unscored] == [("unfit", code)]
    assert [each.name for each in study.scored] == ["fit"] and study.recalibration is None

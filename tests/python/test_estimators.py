import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.network.network import NETWORK
from wqdesk.engine.learners.trees.boostforest import BOOSTFOREST
from wqdesk.estimators import BoostForestRegressor, BPRegressor

X = np.random.default_rng(0).normal(size=(120, 3))
Y = X[:, 0] + np.tanh(X[:, 1])


@pytest.mark.parametrize("regressor", [BoostForestRegressor, BPRegressor])
def test_it_follows_scikit_learns_conventions(regressor):
    outcomes = [check["status"] for check in check_estimator(regressor(), on_skip=None)]
    assert outcomes.count("passed") > 40


@pytest.mark.parametrize(
    ("regressor", "learner", "settings"),
    [
        (BoostForestRegressor(), BOOSTFOREST, {}),
        (BoostForestRegressor(7, min_samples_leaf=3, alpha=2), BOOSTFOREST, {"trees": 7, "min_leaf": 3, "penalty": 2}),
        (BPRegressor(), NETWORK, {}),
        (
            BPRegressor((4, 3), solver="adam", epochs=90),
            NETWORK,
            {"hidden": "4,3", "optimiser": "adam", "epochs": 90},
        ),
    ],
)
def test_it_is_the_programs_own_learner_with_the_same_defaults(regressor, learner, settings):
    estimates = regressor.set_params(random_state=4).fit(X, Y).predict(X)
    assert estimates.tolist() == learner.fit(X, Y, settings, Run(4)).predict(X).tolist()


def test_a_wrong_parameter_is_a_value_error_that_names_it():
    with pytest.raises(ValueError, match="min_samples_leaf"):
        BoostForestRegressor(min_samples_leaf=0).fit(X, Y)


@pytest.mark.parametrize("regressor", [BoostForestRegressor, BPRegressor])
@pytest.mark.parametrize("heavy", [19, 0.95, 1900])
def test_weights_decide_between_rows_that_disagree(regressor, heavy):
    x, y = np.vstack([X, X]), np.append(Y, Y + 4)
    weights = np.repeat([heavy, heavy / 19], len(Y))
    assert (regressor(random_state=0).fit(x, y).predict(X) - Y).mean() == pytest.approx(2, abs=0.4)
    assert (regressor(random_state=0).fit(x, y, weights).predict(X) - Y).mean() == pytest.approx(0.2, abs=0.25)


@pytest.mark.parametrize("weights", [-np.ones(120), np.zeros(120), np.ones(7), np.full(120, np.nan)])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        BoostForestRegressor().fit(X, Y, weights)


def test_feature_importances_rank_the_inputs_and_sum_to_one():
    importances = BoostForestRegressor(random_state=0).fit(X, Y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[0] > importances[1] > 10 * importances[2]
    assert not hasattr(BoostForestRegressor(), "feature_importances_")

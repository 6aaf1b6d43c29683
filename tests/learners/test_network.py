import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from twins import network_loss, numeric_gradient, splitmix

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.random_kernel import random_states
from wqdesk.engine.learners.learner import Run
from wqdesk.engine.learners.network.lbfgs_kernel import keep_if_best
from wqdesk.engine.learners.network.network import NETWORK, rule_of_thumb
from wqdesk.engine.learners.network.solvers import TrainingArrays, descend
from wqdesk.engine.learners.settings import complete


def bench_for(rows, inputs, hidden, seed, **given):
    random, settings = np.random.default_rng(seed), complete(NETWORK.settings, given)
    x, y = random.normal(size=(rows, inputs)).astype(np.float32), random.normal(size=rows).astype(np.float32)
    return TrainingArrays.of(x, y, hidden, settings, random_states(seed, 1)[0]), settings


def curve(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 600, (rows, 2))
    return x, 300 * x[:, 0] / (x[:, 0] + 150) + 0.05 * x[:, 1] + random.normal(0, 2, rows)


@given(
    st.integers(1, 600),
    st.integers(1, 4),
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    st.sampled_from(["tanh", "relu"]),
    st.integers(0, 999),
)
def test_the_gradient_matches_finite_differences(rows, inputs, hidden, activation, seed):
    arrays, _ = bench_for(rows, inputs, hidden, seed, activation=activation)

    def loss(weights):
        return network_loss(weights, arrays.sizes, arrays.relu, arrays.x, arrays.y)

    gradient, weights = np.empty(len(arrays.weights)), arrays.weights.astype(float)
    assert arrays.loss(arrays.weights, np.arange(rows), gradient) == pytest.approx(loss(weights), rel=1e-3, abs=1e-5)
    assert gradient == pytest.approx(numeric_gradient(loss, weights), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_the_optimisers_match_their_twin(optimiser):
    arrays, settings = bench_for(50, 2, [3], 1, optimiser=optimiser, batch=16, epochs=3, alpha=0.5)
    weights, rows, random = arrays.weights.astype(float), list(range(50)), splitmix(99)
    mean = squares = step = 0
    for _ in range(3):
        for place in range(49, 0, -1):
            other = int(next(random) * (place + 1))
            rows[place], rows[other] = rows[other], rows[place]
        for batch in (rows[start : start + 16] for start in range(0, 50, 16)):
            x, y, step = arrays.x[batch], arrays.y[batch], step + 1
            slope = numeric_gradient(lambda w, x=x, y=y: network_loss(w, arrays.sizes, False, x, y), weights)
            slope += arrays.penalties * weights / len(batch)
            if optimiser == "adam":
                mean, squares = 0.9 * mean + 0.1 * slope, 0.999 * squares + 0.001 * slope**2
                weights = weights - 0.01 * (mean / (1 - 0.9**step)) / np.sqrt(squares / (1 - 0.999**step))
            else:
                mean = 0.9 * mean + slope
                weights = weights - 0.01 * mean
    descend(arrays, np.arange(50), settings, np.array([99], np.uint64), False, lambda epoch: True)
    assert arrays.weights == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("optimiser", ["lbfgs", "adam", "sgd"])
@pytest.mark.parametrize(("activation", "scaling", "hidden"), [("tanh", "zscore", "6"), ("relu", "minmax", "12,8,4")])
def test_each_optimiser_learns_a_curve(optimiser, activation, scaling, hidden):
    settings = {"optimiser": optimiser, "activation": activation, "scaling": scaling, "hidden": hidden, "batch": 32}
    fitted, (x, y) = NETWORK.fit(*curve(1000), settings), curve(300, 1)
    assert [layer.shape[1] for layer in fitted.layers] == [*map(int, hidden.split(",")), 1]
    assert 1 - np.mean((fitted.predict(x) - y) ** 2) / y.var() > 0.95


def test_the_number_of_units_follows_the_sewer_papers_rule():
    assert rule_of_thumb(3) == list(range(3, 13))
    assert NETWORK.fit(*curve(300)).layers[0].shape[1] in rule_of_thumb(2)


def test_on_a_long_record_the_units_are_chosen_on_a_part_and_then_fitted_to_all():
    x, y = curve(25_000)
    chosen = NETWORK.fit(x, y)
    units = chosen.layers[0].shape[1]
    assert units in rule_of_thumb(2)
    assert np.array_equal(chosen.predict(x), NETWORK.fit(x, y, {"hidden": str(units)}).predict(x))


def test_a_collapsed_fit_is_restarted():
    """Two narrow ReLU layers often start dead, as in the sewer paper's Table 3."""
    x, y = curve(400)
    for seed in range(25):
        fitted = NETWORK.fit(x, y, {"hidden": "2,2", "activation": "relu", "scaling": "minmax"}, Run(seed))
        assert 1 - np.mean((fitted.predict(x) - y) ** 2) / y.var() > 0.4


def test_a_fit_that_always_collapses_is_never_delivered():
    with pytest.raises(UserError, match="failed to learn"):
        NETWORK.fit(*curve(100), {"hidden": "3", "alpha": 1e4})


def test_it_stops_early_when_nothing_more_is_learned():
    def last_epoch(early):
        epochs = []
        settings = {"hidden": "20", "optimiser": "adam", "epochs": 2000, "early_stopping": early}
        NETWORK.fit(*curve(100), settings, Run(watch=lambda epoch, _: epochs.append(epoch)))
        return epochs[-1]

    assert last_epoch(True) < last_epoch(False) == 2000


@given(st.lists(st.integers(0, 9), min_size=1, max_size=20))
def test_the_weights_kept_are_those_of_the_first_least_loss(losses):
    best, record = np.empty(3, np.float32), np.array([np.inf, 0])
    for epoch, loss in enumerate(losses):
        since = keep_if_best(np.full(3, epoch, np.float32), float(loss), epoch, best, record)
        expected = np.argmin(losses[: epoch + 1])
        assert since == epoch - expected and (best == expected).all()

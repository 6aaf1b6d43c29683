"""wqdesk's BoostForest and BP network as scikit-learn regressors, on the same kernels.

They are the bare learners. `wqdesk.train` adds the checks of the data, the correction by site and the intervals.
"""

import numbers
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from wqdesk.engine.core.arrays import Floats, stratified_subsample
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.learners.learner import Learner, Run
from wqdesk.engine.learners.network.network import NETWORK
from wqdesk.engine.learners.settings import Settings
from wqdesk.engine.learners.trees.boostforest import BOOSTFOREST

__all__ = ["BPRegressor", "BoostForestRegressor"]

IMPORTANCE_ROWS = 1000
MOST_COPIES = 10
"""Whole-number weights with a higher mean than this are taken as relative."""


def _weighted_rows(x: Floats, y: Floats, sample_weight: ArrayLike | None) -> tuple[Floats, Floats, Floats | None]:
    """Returns the rows to learn from, and their weights with a mean of 1 unless copies of the rows stand for those."""
    if sample_weight is not None:
        given = np.full(len(y), sample_weight) if isinstance(sample_weight, numbers.Real) else sample_weight
        weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if weights.shape != y.shape:
            raise ValueError(f"sample_weight has shape {weights.shape}, but there are {len(y)} samples.")
        if (weights < 0).any() or not weights.any():
            raise ValueError("sample_weight must have no negative weight, and the weights cannot all be zero.")
        kept = weights > 0
        if (weights % 1).any() or weights.mean() > MOST_COPIES:
            return x[kept], y[kept], weights[kept] / weights[kept].mean()
        x, y = (np.repeat(each, weights.astype(int), axis=0) for each in (x, y))
    # With copies the rows are sorted, so that weighting a row and repeating it give the same model.
    marks = np.einsum("ij,j->i", x, np.random.default_rng(0).random(x.shape[1])) + y
    order = np.argsort(marks) if len(np.unique(marks)) < len(y) else slice(None)
    return x[order], y[order], None


class _Regressor(RegressorMixin, BaseEstimator):
    _learner: ClassVar[Learner]
    _setting_of: ClassVar[dict[str, str]]
    """The learner's name for each parameter that scikit-learn calls something else."""
    random_state: Any

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model to X, of shape (samples, features) and with no gaps, and y, of shape (samples,).

        A small whole number in `sample_weight` counts as that many copies of its row. Other weights are relative.
        """
        inputs, results = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        inputs, results, row_weights = _weighted_rows(inputs, results.astype(np.float64), sample_weight)
        if isinstance(self.random_state, numbers.Integral):
            seed = int(self.random_state)
        else:
            seed = check_random_state(self.random_state).randint(2**31 - 1)
        try:
            self.predictor_ = self._learner.fit(inputs, results, self._settings(), Run(seed, row_weights=row_weights))
        except UserError as error:
            raise ValueError(error.notice.text) from None
        self._some_inputs = inputs[stratified_subsample(len(inputs), IMPORTANCE_ROWS)]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Returns an estimate for each row of X."""
        check_is_fitted(self)
        return self.predictor_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def _settings(self) -> Settings:
        declared = {setting.name: setting for setting in self._learner.settings}
        settings = {}
        for name, value in self.get_params().items():
            if setting := declared.get(self._setting_of.get(name, name)):
                text = ",".join(map(str, value)) if isinstance(value, tuple | list) else value
                # Renamed, so that an error names the parameter as the caller wrote it.
                settings[setting.name] = replace(setting, name=name).parse(0 if value is None else text)
        return settings


class BoostForestRegressor(_Regressor):
    """A forest of trees with a ridge regression at every node (Zhao et al., "BoostTree and BoostForest").

    Parameters
    ----------
    n_estimators : the number of trees.
    bootstrap_rate : the share of its samples that each tree draws, with replacement.
    min_samples_leaf : the fewest draws in a leaf.
    max_leaf_nodes : a rough limit on a tree's leaves, kept by making them larger. None is no limit.
    max_samples : how many of the samples each tree may draw from. None is all, up to 2,700, and then a growing part.
    alpha : the ridge penalty.
    weighting : "r2" weights each tree by its out-of-bag R², and "equal" does not.
    random_state : an int gives the same model on any number of threads.
    """

    _learner = BOOSTFOREST
    _setting_of: ClassVar = {
        "n_estimators": "trees",
        "min_samples_leaf": "min_leaf",
        "max_leaf_nodes": "max_leaves",
        "alpha": "penalty",
    }

    def __init__(
        self,
        n_estimators: int = 40,
        *,
        bootstrap_rate: float = 0.75,
        min_samples_leaf: int = 5,
        max_leaf_nodes: int | None = None,
        max_samples: int | None = None,
        alpha: float = 1.0,
        weighting: str = "r2",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.bootstrap_rate = bootstrap_rate
        self.min_samples_leaf = min_samples_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.max_samples = max_samples
        self.alpha = alpha
        self.weighting = weighting
        self.random_state = random_state

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the mean squared change in the estimates when its training values are shuffled.

        The gains of the splits would not do, because much of a BoostTree's work is done by the slopes at its nodes.
        """
        check_is_fitted(self)
        inputs = self._some_inputs
        usual = self.predictor_.predict(inputs)
        shuffled = np.random.default_rng(0).permutation(inputs)
        columns = np.eye(inputs.shape[1], dtype=bool)
        changes = np.array([self.predictor_.predict(np.where(each, shuffled, inputs)) - usual for each in columns])
        sizes = (changes**2).mean(1)
        return np.asarray(sizes / (sizes.sum() or 1.0))


class BPRegressor(_Regressor):
    """A back-propagation network. It scales X and y itself, and starts again if a fit collapses.

    Parameters
    ----------
    hidden_layer_sizes : the units of each layer, such as (7,). "auto" tries ten sizes of one layer.
    activation : "tanh" or "relu".
    solver : "lbfgs", "adam" or "sgd".
    alpha : the L2 penalty, on MLPRegressor's scale.
    learning_rate_init, batch_size : for "adam" and "sgd".
    epochs : the most passes over the samples.
    scaling : "zscore" or "minmax".
    early_stopping, n_iter_no_change, validation_fraction : as in MLPRegressor, from 50 samples up.
    random_state : an int gives the same model on any number of threads.
    """

    _learner = NETWORK
    _setting_of: ClassVar = {
        "hidden_layer_sizes": "hidden",
        "solver": "optimiser",
        "learning_rate_init": "learning_rate",
        "batch_size": "batch",
        "n_iter_no_change": "patience",
        "validation_fraction": "validation_share",
    }

    def __init__(
        self,
        hidden_layer_sizes: str | int | tuple[int, ...] = "auto",
        *,
        activation: str = "tanh",
        solver: str = "lbfgs",
        alpha: float = 1e-4,
        learning_rate_init: float = 0.01,
        batch_size: int = 200,
        epochs: int = 300,
        scaling: str = "zscore",
        early_stopping: bool = True,
        n_iter_no_change: int = 10,
        validation_fraction: float = 0.15,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.batch_size = batch_size
        self.epochs = epochs
        self.scaling = scaling
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.random_state = random_state

"""The arrays that a network is trained in, and the optimisers that work on them."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.random_kernel import RandomState
from wqdesk.engine.core.threads import keep_blas_serial
from wqdesk.engine.learners.network.gradient_kernel import PASS_ROWS, Indices, mean_loss, run_epochs
from wqdesk.engine.learners.network.lbfgs_kernel import FINISHED, NOTES, VECTORS, keep_if_best, run_lbfgs
from wqdesk.engine.learners.settings import Settings

Report = Callable[[int], bool]
"""Told the epochs done, it says whether to go on."""

# About 50 ms of work, so that Cancel is prompt.
PRODUCTS_PER_CALL = 200_000_000


@cache
def _load_blas() -> None:
    """The kernels multiply with SciPy's BLAS, which is slow to import and which only networks need."""
    import scipy.linalg  # noqa: F401

    keep_blas_serial()


@frozen
class TrainingArrays:
    """A network's weights as one flat array, with its rows and the scratch that the kernels work in."""

    weights: Floats32
    sizes: Indices
    relu: bool
    x: Floats32
    y: Floats32
    scratch: Floats32
    penalties: Floats32
    """The L2 penalty of each weight. Biases have none."""

    @classmethod
    def of(
        cls, x: Floats32, y: Floats32, hidden: list[int], settings: Settings, random: RandomState
    ) -> "TrainingArrays":
        """Returns the arrays of a network with random weights."""
        _load_blas()
        sizes = np.array([x.shape[1], *hidden, 1])
        count = int((sizes[:-1] + 1) @ sizes[1:])
        weights = np.random.default_rng(int(random[0])).uniform(-1, 1, count).astype(np.float32)
        scratch = np.empty((2, int((sizes + 1).sum()) * max(PASS_ROWS, settings["batch"])), np.float32)
        penalties = np.full(count, settings["alpha"], np.float32)
        arrays = cls(weights, sizes, settings["activation"] == "relu", x, y, scratch, penalties)
        for layer, penalty in zip(arrays.layers(weights), arrays.layers(penalties), strict=True):
            layer *= np.sqrt(6 / (sum(layer.shape) - 1))  # Glorot's rule
            penalty[:, -1] = 0
        return arrays

    def weighted(self, row_weights: Floats | None) -> "TrainingArrays":
        """Returns the arrays with a weight for each row's squared error, if any are given."""
        return (
            self if row_weights is None else replace(self, x=np.column_stack([self.x, row_weights.astype(np.float32)]))
        )

    def layers(self, flat: Floats32) -> list[Floats32]:
        """Returns a view of each layer in an array laid out like `weights`."""
        layers = []
        start = 0
        for ins, outs in itertools.pairwise(self.sizes.tolist()):
            layers.append(flat[start : start + outs * (ins + 1)].reshape(outs, ins + 1))
            start += layers[-1].size
        return layers

    def loss(self, weights: Floats32, rows: Indices, gradient: Floats | None = None) -> float:
        """Returns half the mean squared error, with no penalty."""
        gradient = np.empty(0) if gradient is None else gradient
        part = np.empty(len(gradient), np.float32)
        signals, errors = self.scratch
        return mean_loss(weights, self.sizes, self.relu, self.x, self.y, rows, signals, errors, part, gradient)


class EarlyStopping:
    """Remembers the weights that did best on the validation rows."""

    def __init__(self, arrays: TrainingArrays, rows: Indices, patience: int) -> None:
        self.arrays = arrays
        self.rows = rows
        self.patience = patience
        self.best = np.empty_like(arrays.weights)
        self.record = np.array([math.inf, 0])

    def worth_going_on(self, epoch: int) -> bool:
        """Scores the present weights, and returns whether there is patience left."""
        if not len(self.rows):
            return True
        loss = self.arrays.loss(self.arrays.weights, self.rows)
        return keep_if_best(self.arrays.weights, loss, epoch, self.best, self.record) < self.patience

    def best_weights(self) -> Floats32:
        return self.best if self.record[0] < math.inf else self.arrays.weights


def _epochs_per_call(arrays: TrainingArrays, rows: Indices, each_epoch: bool) -> int:
    return 1 if each_epoch else max(1, PRODUCTS_PER_CALL // (len(rows) * (len(arrays.weights) + 200)))


def descend(
    arrays: TrainingArrays, rows: Indices, settings: Settings, random: RandomState, each_epoch: bool, report: Report
) -> None:
    """Trains by Adam, or by SGD with momentum."""
    state = np.zeros((3, len(arrays.weights)), np.float32)
    signals, errors = arrays.scratch
    per_call = _epochs_per_call(arrays, rows, each_epoch)
    for done in range(0, settings["epochs"], per_call):
        epochs = min(per_call, settings["epochs"] - done)
        run_epochs(
            weights=arrays.weights,
            sizes=arrays.sizes,
            relu=arrays.relu,
            x=arrays.x,
            y=arrays.y,
            rows=rows,
            signals=signals,
            errors=errors,
            state=state,
            penalties=arrays.penalties,
            adam=settings["optimiser"] == "adam",
            rate=float(settings["learning_rate"]),
            batch=settings["batch"],
            first_epoch=done,
            epochs=epochs,
            random=random,
        )
        if not report(done + epochs):
            break


def minimise(
    stopping: EarlyStopping, rows: Indices, epochs: int, underfit: float, each_epoch: bool, report: Report
) -> None:
    """Trains by L-BFGS, an iteration an epoch. It stops early by itself, once its loss is below `underfit`."""
    arrays = stopping.arrays
    vectors = np.zeros((VECTORS, len(arrays.weights)))
    notes = np.zeros(NOTES)
    part = np.empty_like(arrays.weights)
    signals, errors = arrays.scratch
    per_call = _epochs_per_call(arrays, rows, each_epoch)
    done = 0
    while done < epochs and not notes[FINISHED]:
        done = run_lbfgs(
            weights=arrays.weights,
            sizes=arrays.sizes,
            relu=arrays.relu,
            x=arrays.x,
            y=arrays.y,
            rows=rows,
            signals=signals,
            errors=errors,
            part=part,
            penalties=arrays.penalties,
            vectors=vectors,
            notes=notes,
            watched=stopping.rows,
            best=stopping.best,
            record=stopping.record,
            patience=stopping.patience,
            underfit=underfit,
            epoch=done,
            last_epoch=min(done + per_call, epochs),
        )
        if not report(done):
            break

"""The back-propagation (BP) network: three optimisers, early stopping, and restarts after a collapse."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Quiet
from wqdesk.engine.core.random_kernel import random_states
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import in_parallel
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.linear import LINEAR
from wqdesk.engine.learners.network.solvers import EarlyStopping, TrainingArrays, descend, minimise
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.models.predictors import Network

RESTART_RATES = (1, 1, 3, 0.3, 10, 0.1, 30, 0.01)
"""Multiples of the learning rate. A fit that blew up needs shorter steps, and one that stalled longer ones."""
RESTARTS = len(RESTART_RATES)
FEWEST_TO_VALIDATE = 50
MOST_TO_CHOOSE_ON = 20_000
UNDERFIT = 1.1
"""With this many times a straight line's squared error, a network has not begun to overfit."""


@frozen
class _ScaledRows:
    """The rows as the network sees them, and the way back."""

    x: Floats32
    y: Floats32
    input_centre: Floats
    input_scale: Floats
    target_centre: float
    target_scale: float

    @classmethod
    def of(cls, x: Floats, y: Floats, scaling: str) -> "_ScaledRows":
        # Column by column in memory, which makes the sums down a narrow table several times quicker.
        both = np.asfortranarray(np.column_stack([x, y]))
        if scaling == "minmax":
            centre = both.min(0)
            span = np.ptp(both, axis=0)
            scale = np.where(span > 0, span, 1.0)
        else:
            centre, scale = standard_scale(both)
        both = (both - centre) / scale
        return cls(
            x=both[:, :-1].astype(np.float32, order="C"),
            y=both[:, -1].astype(np.float32),
            input_centre=centre[:-1],
            input_scale=scale[:-1],
            target_centre=centre[-1],
            target_scale=scale[-1],
        )

    def export(self, arrays: TrainingArrays, weights: Floats32) -> Network:
        """Returns the network, with the scaling folded into its first and last layers."""
        layers = [layer.T.astype(np.float64, order="C") for layer in arrays.layers(weights)]
        layers[0][:-1] /= self.input_scale[:, None]
        layers[0][-1] -= self.input_centre @ layers[0][:-1]
        layers[-1] *= self.target_scale
        layers[-1][-1] += self.target_centre
        return Network(tuple(layers), arrays.relu)


def rule_of_thumb(inputs: int) -> list[int]:
    """Returns the sewer paper's sizes for the hidden layer: sqrt(inputs + outputs) + a, for a from 1 to 10."""
    return [round(math.sqrt(inputs + 1)) + extra for extra in range(1, 11)]


def _fit(x: Floats, y: Floats, settings: Settings, run: Run) -> Network:
    scaled = _ScaledRows.of(x, y, settings["scaling"])
    order = np.random.default_rng(run.seed).permutation(len(y))
    choosing = settings["hidden"] == "auto"
    if choosing and len(y) > MOST_TO_CHOOSE_ON:
        some = order[:MOST_TO_CHOOSE_ON]
        own_weights = None if run.row_weights is None else run.row_weights[some]
        unwatched = replace(run, progress=Quiet(run.progress), watch=None, row_weights=own_weights)
        units = _fit(x[some], y[some], settings, unwatched).layers[0].shape[1]
        return _fit(x, y, {**settings, "hidden": str(units)}, run)
    validate = (settings["early_stopping"] or choosing) and len(y) >= FEWEST_TO_VALIDATE
    watched, fitted = np.split(order, [round(settings["validation_share"] * len(y)) if validate else 0])
    inputs = np.asfortranarray(x.take(fitted, 0))
    results = y[fitted]
    row_weights = 1.0 if run.row_weights is None else run.row_weights[fitted]
    line_error = float(np.mean(row_weights * (LINEAR.fit(inputs, results).predict(inputs) - results) ** 2))
    variance = float(np.mean(row_weights * (results - results.mean()) ** 2))
    worst_loss = _collapse_loss(line_error, variance) / scaled.target_scale**2
    underfit = UNDERFIT * line_error / 2 / scaled.target_scale**2
    starts = random_states(run.seed, RESTARTS)

    def attempt(hidden: list[int], run: Run) -> tuple[float, Network]:
        for restart, random in enumerate(starts.copy()):
            arrays = TrainingArrays.of(scaled.x, scaled.y, hidden, settings, random).weighted(run.row_weights)
            stopping = EarlyStopping(
                arrays, watched if settings["early_stopping"] else watched[:0], settings["patience"]
            )
            report = _reporter(stopping, scaled, settings, run)
            rate = settings["learning_rate"] * RESTART_RATES[restart]
            if settings["optimiser"] == "lbfgs":
                minimise(stopping, fitted, settings["epochs"], underfit, bool(run.watch), report)
            else:
                each_epoch = bool(len(stopping.rows) or run.watch)
                descend(arrays, fitted.copy(), {**settings, "learning_rate": rate}, random, each_epoch, report)
            weights = stopping.best_weights()
            if arrays.loss(weights, fitted) <= worst_loss:
                return arrays.loss(weights, watched if len(watched) else fitted), scaled.export(arrays, weights)
        return math.inf, Network(())

    if choosing:
        sizes = rule_of_thumb(x.shape[1])[: None if validate else 1]
        unwatched = replace(run, progress=Quiet(run.progress), watch=None)
        tried = list(in_parallel(lambda units: attempt([units], unwatched), sizes, run.progress))
        best = int(np.argmin([loss for loss, _ in tried]))
        loss, network = attempt([sizes[best]], run) if run.watch else tried[best]
    else:
        loss, network = attempt([int(units) for units in settings["hidden"].replace("-", ",").split(",")], run)
    if math.isinf(loss):
        raise UserError(
            "collapsed",
            tr(
                "The network failed to learn in {start_count} attempts. "
                "Try more epochs, less smoothing or tanh, or pick another method.",
                start_count=RESTARTS,
            ),
        )
    return network


def _collapse_loss(line_error: float, variance: float) -> float:
    """A fit has collapsed if it explains under half of what a straight line does, give or take chance."""
    return ((line_error + variance) / 2 + 0.1 * line_error + 1e-12) / 2


def _reporter(stopping: EarlyStopping, scaled: _ScaledRows, settings: Settings, run: Run) -> Callable[[int], bool]:
    due = 1
    epochs = settings["epochs"]

    def report(epoch: int) -> bool:
        nonlocal due
        run.progress.step(epoch / epochs)
        going = settings["optimiser"] == "lbfgs" or stopping.worth_going_on(epoch)
        if run.watch and (epoch >= due or not going or epoch == epochs):
            due = epoch + 1 + epoch // 8
            run.watch(epoch, scaled.export(stopping.arrays, stopping.arrays.weights))
        return going

    return report


NETWORK = Learner(
    key="bp",
    title=tr("BP network"),
    summary=tr("A small neural network. Best with many samples and a smooth relationship."),
    method=_fit,
    settings=(
        Setting(
            name="hidden",
            label=tr("Hidden units"),
            default="auto",
            help=tr(
                "Units in each layer, such as 7 or 32,16, up to 999 each. "
                "“auto” tries √(inputs + 1) plus 1 to 10, and keeps the best."
            ),
            pattern=r"auto|[1-9]\d{0,2}( *[,-] *[1-9]\d{0,2})*",
            search=("3", "5", "7", "9", "11", "3,3", "5,5", "7,7"),
        ),
        Setting(
            name="activation",
            label=tr("Activation"),
            default="tanh",
            help=tr("The curve in each unit: S-shaped (tanh) or a hinge (ReLU)."),
            choices={"tanh": tr("tanh"), "relu": tr("ReLU")},
            search=("tanh", "relu"),
        ),
        Setting(
            name="optimiser",
            label=tr("Optimizer"),
            default="lbfgs",
            help=tr("How the weights are improved. L-BFGS suits small networks and needs no learning rate."),
            choices={"lbfgs": tr("L-BFGS"), "adam": tr("Adam"), "sgd": tr("SGD with momentum")},
        ),
        Setting(
            name="alpha",
            label=tr("Smoothing (L2 penalty)"),
            default=1e-4,
            help=tr("Shrinks the weights toward zero."),
            low=0,
            high=1e4,
            search=(1e-4, 1e-3, 1e-2),
        ),
        Setting(
            name="learning_rate",
            label=tr("Learning rate"),
            default=0.01,
            help=tr("The size of a step of Adam or SGD."),
            low=1e-6,
            high=10,
        ),
        Setting(
            name="batch",
            label=tr("Batch size"),
            default=200,
            help=tr("The number of samples in each step of Adam or SGD."),
            low=1,
            high=4096,
        ),
        Setting(
            name="epochs",
            label=tr("Maximum epochs"),
            default=300,
            help=tr("An epoch is one pass over the samples."),
            low=1,
            high=100_000,
        ),
        Setting(
            name="scaling",
            label=tr("Scaling"),
            default="zscore",
            help=tr("How the columns are brought to a common size."),
            choices={"zscore": tr("z-score"), "minmax": tr("min-max")},
        ),
        Setting(
            name="early_stopping",
            label=tr("Stop early"),
            default=True,
            help=tr("Stops training when the error on the validation samples stops falling."),
        ),
        Setting(
            name="patience",
            label=tr("Patience (epochs)"),
            default=10,
            help=tr("Epochs without improvement before stopping."),
            low=1,
            high=10_000,
        ),
        Setting(
            name="validation_share",
            label=tr("Validation share"),
            default=0.15,
            help=tr("The share of the samples set aside to decide when to stop."),
            low=0.05,
            high=0.5,
        ),
    ),
    steps=tr("Epochs"),
)

"""The predictors that learners return: plain arrays, with predict.

Kernels check no bounds, so each predictor checks its own shapes and indices when a model file is opened.
"""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.threads import blocks, in_parallel, keep_blas_serial, thread_count
from wqdesk.engine.models.checks import require, require_finite
from wqdesk.engine.models.transforms import Scale, back_all
from wqdesk.engine.models.trees_kernel import FEATURE, LEAF, LEFT, RIGHT, SLOPES, Links, predict_trees

keep_blas_serial()

BLOCK_ROWS = 8192
LEAST_WALKED_TOGETHER = 1024


@frozen(eq=False)
class Trees:
    """A weighted sum of trees. A tree with constant leaves has no slopes, and zeros in its inner nodes."""

    centre: Floats
    scale: Floats
    links: Links
    numbers: Floats32
    roots: Links
    weights: Floats
    offset: float

    def predict(self, x: Floats) -> Floats:
        """Returns the offset plus the weighted sum of the trees, for each row of `x`."""
        rounded = tree_inputs(x, self.centre, self.scale)
        out = np.full(len(x), self.offset)

        def add(rows: slice) -> None:
            walkers = np.empty((rows.stop - rows.start, 2), np.int32)
            predict_trees(self.links, self.numbers, self.roots, self.weights, rounded[rows], walkers, out[rows])

        # Each block brings every tree into the cache again, so there is one for each thread.
        list(in_parallel(add, blocks(len(x), max(LEAST_WALKED_TOGETHER, -(-len(x) // thread_count())))))
        return out

    def first(self, count: int) -> "Trees":
        """Returns the forest as it stood after `count` trees, with the same total weight."""
        weights = self.weights[:count] if self.weights[:count].any() else np.ones(count)
        return replace(self, roots=self.roots[:count], weights=weights * (self.weights.sum() / weights.sum()))

    def check(self, inputs: int) -> None:
        """Raises ValueError unless the shapes fit, and every child comes after its parent in the same tree."""
        nodes = len(self.links)
        require(self.centre.shape == self.scale.shape == (inputs,) and (self.scale > 0).all())
        require(self.links.shape == (nodes, 3) and self.numbers.shape in ((nodes, SLOPES), (nodes, SLOPES + inputs)))
        require(self.roots.ndim == 1 and self.roots.shape == self.weights.shape and len(self.roots) > 0)
        sizes = np.append(self.roots[1:], nodes).astype(np.int64) - self.roots
        require(self.roots[0] == 0 and (sizes > 0).all())
        require(((self.links[:, FEATURE] >= LEAF) & (self.links[:, FEATURE] < inputs)).all())
        inner = self.links[:, FEATURE] != LEAF
        own = (np.arange(nodes) - np.repeat(self.roots, sizes))[inner, None]
        children = self.links[inner][:, [LEFT, RIGHT]]
        require(((children > own) & (children < np.repeat(sizes, sizes)[inner, None])).all())
        require_finite(self.centre, self.scale, self.numbers, self.weights, self.offset)


def tree_inputs(x: Floats, centre: Floats, scale: Floats) -> Floats32:
    """Returns standardised float32, as scikit-learn compares: in float64, rounded values can cross a cut."""
    return np.clip((x - centre) / scale, -1e30, 1e30).astype(np.float32, order="C")


@frozen(eq=False)
class Network:
    """Layers of (inputs + 1) x outputs weights, the last row holding the biases. A line has one layer."""

    layers: tuple[Floats, ...]
    relu: bool = False

    def predict(self, x: Floats) -> Floats:
        """Returns the network's output for each row of `x`."""
        out = np.empty(len(x))
        for rows in blocks(len(x), BLOCK_ROWS):
            signal = x[rows]
            for layer in self.layers[:-1]:
                signal = signal @ layer[:-1] + layer[-1]
                signal = np.maximum(signal, 0) if self.relu else np.tanh(signal)
            out[rows] = signal @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]
        return out

    def check(self, inputs: int) -> None:
        for layer in self.layers:
            require(layer.ndim == 2 and len(layer) == inputs + 1)
            inputs = layer.shape[1]
        require(len(self.layers) > 0 and inputs == 1)
        require_finite(*self.layers)


def line(slopes: Floats, intercept: float) -> Network:
    """Returns a straight line, as a network with no hidden layer."""
    return Network((np.append(slopes, intercept)[:, None],))


@frozen(eq=False)
class KernelExpansion:
    """offset + sum of weight x exp(-|x / width - vector|²)."""

    widths: Floats
    vectors: Floats
    weights: Floats
    offset: float

    def predict(self, x: Floats) -> Floats:
        out = np.empty(len(x))
        for rows in blocks(len(x), 512):
            out[rows] = gaussian_kernel(x[rows] / self.widths, self.vectors) @ self.weights + self.offset
        return out

    def check(self, inputs: int) -> None:
        require(self.widths.shape == (inputs,) and (self.widths > 0).all())
        require(self.weights.ndim == 1 and self.vectors.shape == (len(self.weights), inputs))
        require_finite(self.widths, self.vectors, self.weights, self.offset)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Returns the squared distance from each of `rows` to each of `others`."""
    return np.maximum((rows**2).sum(1)[:, None] - 2 * rows @ others.T + (others**2).sum(1), 0)


def gaussian_kernel(rows: Floats, others: Floats) -> Floats:
    """Returns exp(-squared distance) from each of `rows` to each of `others`. Both come scaled by the width."""
    return np.exp(-squared_distances(rows, others))


@frozen(eq=False)
class Blend:
    members: tuple["Fitted", ...]
    weights: Floats

    def predict(self, x: Floats) -> Floats:
        return self.weights @ np.array([member.predict(x) for member in self.members])

    def check(self, inputs: int) -> None:
        require(self.weights.shape == (len(self.members),) and len(self.members) > 0)
        require_finite(self.weights)
        for member in self.members:
            member.check(inputs)


@frozen(eq=False)
class Piecewise:
    """Passes smoothly from `low` to `high` as the router's first estimate crosses the threshold."""

    router: "Fitted"
    low: "Fitted"
    high: "Fitted"
    threshold: float
    width: float

    def predict(self, x: Floats) -> Floats:
        share = (1 + np.tanh((self.router.predict(x) - self.threshold) / self.width)) / 2
        return (1 - share) * self.low.predict(x) + share * self.high.predict(x)

    def check(self, inputs: int) -> None:
        require(self.width > 0)
        require_finite(self.threshold, self.width)
        for part in (self.router, self.low, self.high):
            part.check(inputs)


@frozen(eq=False)
class InOwnUnits:
    """Takes and gives scaled values like the others, but `inner` works in the columns' own units."""

    inner: Network
    input_scales: tuple[Scale, ...]
    target_scale: Scale
    lowest: float

    def predict(self, x: Floats) -> Floats:
        return self.target_scale.forward(np.maximum(self.inner.predict(back_all(self.input_scales, x)), self.lowest))

    def check(self, inputs: int) -> None:
        require(len(self.input_scales) == inputs)
        require_finite(self.lowest)
        self.inner.check(inputs)
        for scale in (self.target_scale, *self.input_scales):
            scale.check()


Fitted = Trees | Network | KernelExpansion | Blend | Piecewise | InOwnUnits

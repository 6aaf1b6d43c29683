"""A layered network's gradient, and whole epochs of Adam or SGD over it, in float32.

`weights` holds each layer as outputs x (inputs + 1), biases last. `signals` holds each layer's values as
(units + 1) x batch, ending in a line of ones, so that each pass through a layer is one matrix product.
"""

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Floats32
from wqdesk.engine.core.jit import helper, kernel
from wqdesk.engine.core.random_kernel import RandomState, uniform

Indices = NDArray[np.int64]
MOMENTUM = 0.9
SQUARES_DECAY = 0.999
PASS_ROWS = 256
SMALL_LAYER = 128
"""Up to this many weights, plain loops multiply about twice as fast as BLAS."""


@helper
def _tanh(x: float32) -> float32:
    """Lambert's continued fraction, within 1e-5. Unlike the library's, it runs as vector instructions."""
    x = min(max(x, float32(-6.29)), float32(6.29))
    s = x * x
    above = (((s + float32(990)) * s + float32(135135)) * s + float32(4729725)) * s + float32(34459425)
    below = (((float32(45) * s + float32(13860)) * s + float32(945945)) * s + float32(16216200)) * s + float32(34459425)
    return x * above / below


@kernel
def backpropagate(
    weights: Floats32,
    sizes: Indices,
    relu: bool,
    x: Floats32,
    y: Floats32,
    rows: Indices,
    signals: Floats32,
    errors: Floats32,
    gradient: Floats32,
) -> float:
    """Returns half the summed squared error on `rows`. Its gradient is written to `gradient`, unless that is empty.

    If `x` has a column after the inputs, it weights each row's squared error.
    """
    batch = len(rows)
    last = len(sizes) - 2
    for feature in range(uint64(sizes[0])):
        for row in range(uint64(batch)):
            signals[feature * uint64(batch) + row] = x[uint64(rows[row]), feature]
    weight = signal = 0
    for layer in range(last + 1):
        ins = sizes[layer] + 1
        outs = sizes[layer + 1]
        ones = signals[signal + (ins - 1) * batch :]
        for row in range(uint64(batch)):
            ones[row] = 1
        after = signals[signal + ins * batch : signal + (ins + outs) * batch]
        entering = _matrix(signals, signal, ins, batch)
        leaving = _matrix(after, 0, outs, batch)
        if outs * ins <= SMALL_LAYER:
            _mix_lines(weights[weight:], ins, 1, entering, leaving)
        else:
            np.dot(_matrix(weights, weight, outs, ins), entering, leaving)
        if layer < last and relu:
            for index in range(uint64(len(after))):
                after[index] = max(after[index], float32(0))
        elif layer < last:
            for index in range(uint64(len(after))):
                after[index] = _tanh(after[index])
        weight += outs * ins
        signal += ins * batch

    loss = 0.0
    outputs = signals[signal:]
    misses = errors[signal:]
    for row in range(uint64(batch)):
        misses[row] = y[uint64(rows[row])]
    if x.shape[1] > sizes[0]:
        for row in range(uint64(batch)):
            miss = outputs[row] - misses[row]
            misses[row] = miss * x[uint64(rows[row]), sizes[0]]
            loss += miss * misses[row]
    else:
        for row in range(uint64(batch)):
            misses[row] = outputs[row] - misses[row]
            loss += misses[row] * misses[row]
    if len(gradient) == 0:
        return loss / 2

    for layer in range(last, -1, -1):
        ins = sizes[layer] + 1
        outs = sizes[layer + 1]
        deltas = _matrix(errors, signal, outs, batch)
        weight -= outs * ins
        signal -= ins * batch
        entering = _matrix(signals, signal, ins, batch)
        slopes = _matrix(gradient, weight, outs, ins)
        if outs * ins <= SMALL_LAYER:
            _pair_lines(deltas, entering, slopes)
        else:
            np.dot(deltas, entering.T, slopes)
        if layer == 0:
            break
        if outs * ins <= SMALL_LAYER:
            _mix_lines(weights[weight:], 1, ins, deltas, _matrix(errors, signal, ins - 1, batch))
        else:
            np.dot(_matrix(weights, weight, outs, ins).T, deltas, _matrix(errors, signal, ins, batch))
        before = signals[signal:]
        earlier_deltas = errors[signal:]
        if relu:
            for index in range(uint64((ins - 1) * batch)):
                earlier_deltas[index] *= float32(before[index] > 0)
        else:
            for index in range(uint64((ins - 1) * batch)):
                earlier_deltas[index] *= float32(1) - before[index] * before[index]
    return loss / 2


@helper
def _mix_lines(factors: Floats32, down: int, across: int, lines: Floats32, out: Floats32) -> None:
    """out = factors @ lines, where `down` and `across` are the strides of the flat `factors`."""
    for mixed in range(len(out)):
        factor = factors[mixed * down]
        for row in range(uint64(lines.shape[1])):
            out[mixed, row] = factor * lines[0, row]
        for line in range(1, len(lines)):
            factor = factors[mixed * down + line * across]
            for row in range(uint64(lines.shape[1])):
                out[mixed, row] += factor * lines[line, row]


@helper
def _pair_lines(first: Floats32, second: Floats32, out: Floats32) -> None:
    """out = first @ second.T"""
    for one in range(uint64(len(first))):
        for other in range(uint64(len(second))):
            total = float32(0)
            for row in range(uint64(first.shape[1])):
                total += first[one, row] * second[other, row]
            out[one, other] = total


@kernel
def _matrix(flat: Floats32, start: int, lines: int, columns: int) -> Floats32:
    return flat[start : start + lines * columns].reshape(lines, columns)


@kernel
def mean_loss(
    weights: Floats32,
    sizes: Indices,
    relu: bool,
    x: Floats32,
    y: Floats32,
    rows: Indices,
    signals: Floats32,
    errors: Floats32,
    part: Floats32,
    gradient: Floats,
) -> float:
    """Returns half the mean squared error. `part` is scratch for `gradient`; both are empty for no gradient."""
    loss = 0.0
    for index in range(len(gradient)):
        gradient[index] = 0
    for start in range(0, len(rows), PASS_ROWS):
        loss += backpropagate(weights, sizes, relu, x, y, rows[start : start + PASS_ROWS], signals, errors, part)
        for index in range(uint64(len(gradient))):
            gradient[index] += part[index] / len(rows)
    return loss / len(rows)


@kernel
def run_epochs(
    weights: Floats32,
    sizes: Indices,
    relu: bool,
    x: Floats32,
    y: Floats32,
    rows: Indices,
    signals: Floats32,
    errors: Floats32,
    state: Floats32,
    penalties: Floats32,
    adam: bool,
    rate: float,
    batch: int,
    first_epoch: int,
    epochs: int,
    random: RandomState,
) -> None:
    """Runs epochs of Adam (Kingma and Ba, 2015) or of SGD with momentum, shuffling `rows` in place.

    `state` holds the gradient, its running mean and its running mean square.
    """
    gradient = state[0]
    mean = state[1]
    squares = state[2]
    step = first_epoch * ((len(rows) + batch - 1) // batch)
    for _ in range(epochs):
        for place in range(len(rows) - 1, 0, -1):
            other = int(uniform(random) * (place + 1))
            rows[place], rows[other] = rows[other], rows[place]
        for start in range(0, len(rows), batch):
            chosen = rows[start : start + batch]
            backpropagate(weights, sizes, relu, x, y, chosen, signals, errors, gradient)
            step += 1
            share = float32(1 / len(chosen))
            stride = float32(rate * np.sqrt(1 - SQUARES_DECAY**step) / (1 - MOMENTUM**step) if adam else rate)
            for index in range(uint64(len(weights))):
                slope = (gradient[index] + penalties[index] * weights[index]) * share
                # Dead units would otherwise decay into subnormal numbers, which are a hundred times slower.
                slope = slope if abs(slope) > float32(1e-15) else float32(1e-15)
                if adam:
                    mean[index] += float32(1 - MOMENTUM) * (slope - mean[index])
                    squares[index] += float32(1 - SQUARES_DECAY) * (slope * slope - squares[index])
                    weights[index] -= stride * mean[index] / (np.sqrt(squares[index]) + float32(1e-8))
                else:
                    mean[index] = float32(MOMENTUM) * mean[index] + slope
                    weights[index] -= stride * mean[index]

"""Passes over samples in date order, in which a result is taken in only once the test's delay has gone by."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Floats, Floats32
from wqdesk.engine.core.jit import helper, prediction_kernel

Slots = NDArray[np.int64]
NO_SLOT = -1
# The noise variance forgets this share with each result, and one result counts as at most this many times its size.
NOISE_FORGETTING = 0.02
LARGEST_SQUARE = 6.0
VARIANCE, RATE, MEAN, GAIN, COVARIANCE = 0, 1, 2, 3, 4


@helper
def _is_known(result_day: float, today: float, delay: float) -> bool:
    return result_day <= today - delay + 1e-9 and result_day < today


@prediction_kernel
def run_filters(
    days: Floats,
    slots: Slots,
    design: Floats32,
    residuals: Floats,
    added_variances: Floats,
    wanted: Bools,
    delay: float,
    noise: float,
    noise_count: float,
    huber: float,
    shared: Floats,
    local: Floats,
    local_days: Floats,
    means: Floats,
    variances: Floats,
) -> None:
    """Runs two coupled Kalman filters for the residual: one that all sites share, and one for each site's slot.

    A filter's state is a set of coefficients on `design`, each of which drifts back towards zero at its own rate.
    Its array has the lines VARIANCE, RATE, MEAN and GAIN, then the covariance matrix, then a line of scratch.
    Variances are multiples of `noise`, which is learned on the way, except for `added_variances`.
    """
    taken = 0
    shared_day = days[0]
    for row in range(len(days)):
        while _is_known(days[taken], days[row], delay) and taken < row:
            if not np.isnan(residuals[taken]):
                slot = slots[taken]
                _predict_step(shared, days[taken] - shared_day)
                shared_day = days[taken]
                expected, variance = _project(shared, design[taken], 0.0)
                if slot != NO_SLOT:
                    _predict_step(local[slot], days[taken] - local_days[slot])
                    local_days[slot] = days[taken]
                    own, own_variance = _project(local[slot], design[taken], 0.0)
                    expected += own
                    variance += own_variance
                innovation = residuals[taken] - expected
                variance += 1 + added_variances[taken] / noise
                square = innovation**2 / (variance * noise)
                noise_count = noise_count * (1 - NOISE_FORGETTING) + 1
                noise = max(noise * (1 + (min(square, LARGEST_SQUARE) - 1) / noise_count), 1e-200)
                # Huber's weight: a wild result moves the state no more than one at `huber` standard deviations.
                variance *= max(1.0, np.sqrt(square) / huber)
                _update_step(shared, innovation, variance)
                if slot != NO_SLOT:
                    _update_step(local[slot], innovation, variance)
            taken += 1
        if wanted[row]:
            slot = slots[row]
            expected, variance = _project(shared, design[row], days[row] - shared_day)
            if slot != NO_SLOT:
                own, own_variance = _project(local[slot], design[row], days[row] - local_days[slot])
                expected += own
                variance += own_variance
            means[row] = expected
            variances[row] = variance + 1 + added_variances[row] / noise


@helper
def _fade(state: Floats, elapsed: float, out: Floats) -> None:
    kept = 1.0
    for part in range(state.shape[1]):
        if elapsed > 0 and (part == 0 or state[RATE, part] != state[RATE, part - 1]):
            kept = np.exp(-elapsed * state[RATE, part])
        out[part] = kept


@helper
def _predict_step(state: Floats, elapsed: float) -> None:
    if elapsed > 0:
        size, kept = uint64(state.shape[1]), state[GAIN]
        _fade(state, elapsed, kept)
        for part in range(size):
            line, share = state[part + uint64(COVARIANCE)], kept[part]
            state[MEAN, part] *= share
            for other in range(size):
                line[other] *= share * kept[other]
            line[part] += state[VARIANCE, part] * (1 - share * share)


@helper
def _project(state: Floats, design: Floats32, elapsed: float) -> tuple[float, float]:
    """The mean and variance of the residual, `elapsed` days on. Leaves covariance x design in the GAIN line."""
    size, faded, gain = uint64(state.shape[1]), state[len(state) - 1], state[GAIN]
    _fade(state, elapsed, faded)
    mean = variance = 0.0
    for part in range(size):
        variance += state[VARIANCE, part] * (1 - faded[part] ** 2) * design[part] ** 2
        faded[part] *= design[part]
        mean += state[MEAN, part] * faded[part]
    for part in range(size):
        line, total = state[part + uint64(COVARIANCE)], 0.0
        for other in range(size):
            total += line[other] * faded[other]
        gain[part] = total
        variance += total * faded[part]
    return mean, max(variance, 0.0)


@helper
def _update_step(state: Floats, innovation: float, variance: float) -> None:
    size, gain = uint64(state.shape[1]), state[GAIN]
    for part in range(size):
        line, share = state[part + uint64(COVARIANCE)], gain[part] / variance
        state[MEAN, part] += share * innovation
        for other in range(size):
            line[other] -= share * gain[other]


@prediction_kernel
def recent_means(
    days: Floats,
    groups: Slots,
    values: Floats,
    delay: float,
    kept_per_result: float,
    fade_days: float,
    prior_count: float,
    state: Floats,
    out: Floats,
) -> None:
    """Writes the decayed mean of each group's known values, drawn towards zero.

    `state` has a sum, a count and a day for each group.
    """
    taken = 0
    for row in range(len(days)):
        while _is_known(days[taken], days[row], delay) and taken < row:
            if not np.isnan(values[taken]):
                group = groups[taken]
                kept = kept_per_result * np.exp((state[group, 2] - days[taken]) / fade_days)
                state[group, 0] = state[group, 0] * kept + values[taken]
                state[group, 1] = state[group, 1] * kept + 1
                state[group, 2] = days[taken]
            taken += 1
        group = groups[row]
        kept = np.exp((state[group, 2] - days[row]) / fade_days)
        out[row] = state[group, 0] * kept / (state[group, 1] * kept + prior_count)

"""How figures are rounded: half up, and never onto the wrong side of a limit."""

import math

import numpy as np

from wqdesk.engine.core.arrays import Floats

DIGITS = 3
MOST_DIGITS = 9
# A half that floating point holds as slightly less, as it does 1.005, still goes up.
NEARLY_HALF = 0.5 + 1e-9
MOST_TYPED_DECIMALS = 4
USUAL_SHARE = 0.9


def round_means(values: Floats, limits: Floats) -> Floats:
    """Returns means rounded half up, as by hand or in Excel. Whole numbers are not cut.

    Each has three significant digits, or as many more as it takes to show on which side of its limit it lies.
    """
    sizes = np.floor(np.log10(np.where(np.isfinite(values) & (values != 0), abs(values), 1)))
    rounded = values
    for digits in range(MOST_DIGITS, DIGITS - 1, -1):
        scale = 10 ** np.maximum(0, digits - 1 - sizes)
        shorter = np.sign(values) * np.floor(abs(values) * scale + NEARLY_HALF) / scale
        same_side = ((shorter > limits) == (values > limits)) & ((shorter < limits) == (values < limits))
        rounded = np.where(same_side, shorter, rounded)
    return rounded + 0.0


def typed_decimals(values: Floats) -> int | None:
    """Returns the decimal places to which a lab records a test, or None if its numbers are unrounded formulas.

    A cell shown as 7.0 is stored as 7, so the places are those that nearly all of the column's numbers need.
    """
    numbers = values[np.isfinite(values)]
    for places in range(MOST_TYPED_DECIMALS + 1):
        if np.isclose(numbers, numbers.round(places), rtol=1e-9, atol=0).sum() >= USUAL_SHARE * len(numbers):
            return places
    return None


def figure_to_places(value: float, places: int, limit: float = math.nan) -> str:
    """Returns a figure rounded half up to so many decimal places.

    It gets more where that would hide which side of its limit it lies on, or would show a trace as zero.
    """
    for shown in range(places, places + MOST_DIGITS):
        rounded = math.copysign(math.floor(abs(value) * 10**shown + NEARLY_HALF), value) / 10**shown + 0.0
        is_exact = math.isclose(rounded, value, abs_tol=1e-12)
        if is_exact or (rounded and (rounded > limit, rounded < limit) == (value > limit, value < limit)):
            break
    return f"{rounded:.{shown}f}"

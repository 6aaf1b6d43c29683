"""Whether estimates are better than a constant guess, allowing for chance."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, median

# The two-sided 95% point of Student's t is about the first plus the second over the degrees of freedom.
NORMAL_95 = 1.96
STUDENT_EXCESS = 2.7
TAIL = 0.025
LARGEST_AUTOCORRELATION = 0.8
USEFUL_CORRELATION = 0.5
"""A rank correlation between estimates and results that would make a model worth having."""
COVERAGE_ALLOWANCE = 0.05
"""On many samples a smaller shortfall is beyond chance, but is not worth a warning."""
FEWEST_TO_JUDGE = 30
"""On fewer samples than this, a useful model often scores no better than a constant."""


def chance_margin(differences: Floats) -> float:
    """Returns how far from zero the mean of these differences, in date order, could lie by chance.

    This is the test of Diebold and Mariano (1995), allowing for the autocorrelation of neighbors.
    """
    count = len(differences)
    if count < 2:
        return 0.0
    deviations = differences - differences.mean()
    squares = float(deviations @ deviations)
    if not squares:
        return 0.0
    lag_one = float(np.clip(deviations[1:] @ deviations[:-1] / squares, 0, LARGEST_AUTOCORRELATION))
    variance = squares / (count - 1) / count * (1 + lag_one) / (1 - lag_one)
    return float((NORMAL_95 + STUDENT_EXCESS / (count - 1)) * np.sqrt(variance))


def gain_over_constant(observed: Floats, estimate: Floats) -> Floats:
    """Returns how much closer each estimate is to its result than the median of the results is."""
    return np.asarray(abs(observed - median(observed)) - abs(observed - estimate))


def beats_constant(observed: Floats, estimate: Floats) -> bool:
    """Returns whether the estimates are closer than the best constant by more than chance could explain."""
    gains = gain_over_constant(observed, estimate)
    return len(gains) > 1 and bool(gains.mean() > chance_margin(gains))


def lacks_skill(observed: Floats, estimate: Floats) -> bool:
    """Returns whether the samples show that a constant would do as well as the estimates.

    Having too few samples to tell is not a lack of skill, and neither is a run of equal results.
    """
    if len(observed) <= 3 or not np.ptp(observed) or beats_constant(observed, estimate):
        return False
    r2 = 1 - ((observed - estimate) ** 2).mean() / observed.var()
    # A model that gets only the few large changes right has a poor rank correlation, but a fair R².
    if highest_correlation(observed, estimate) < USEFUL_CORRELATION and r2 < USEFUL_CORRELATION**2:
        return True
    no_closer = gain_over_constant(observed, estimate).mean() <= 0
    return bool(len(observed) >= FEWEST_TO_JUDGE and r2 <= 0 and no_closer)


def highest_correlation(observed: Floats, estimate: Floats) -> float:
    """Returns the upper 95% confidence limit of the rank correlation, by Fisher's transformation."""
    centre = np.arctanh(np.clip(rank_correlation(observed, estimate), -0.999, 0.999))
    return float(np.tanh(centre + NORMAL_95 / np.sqrt(len(observed) - 3)))


def rank_correlation(first: Floats, second: Floats) -> float:
    """Returns Spearman's correlation, or 0 if either is constant."""
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def misses_too_often(inside: Bools, confidence: float) -> bool:
    """Returns whether more results fell outside their intervals than chance could explain, by a binomial test."""
    count, held = len(inside), int(inside.sum())
    if not count or held / count >= confidence - COVERAGE_ALLOWANCE:
        return False
    # The binomial terms from 0 to `held`, each from the one before, in logs.
    steps = np.log((count - np.arange(held)) / np.arange(1, held + 1) * confidence / (1 - confidence))
    terms = count * np.log(1 - confidence) + np.append(0, steps.cumsum())
    return bool(np.exp(terms).sum() < TAIL)


def _ranks(values: Floats) -> Floats:
    """Ranks the values, giving ties their average rank."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[kinds])

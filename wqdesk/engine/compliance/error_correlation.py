"""How alike a model's errors are on neighbouring days at one site, learned by replaying its own history."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from weakref import WeakKeyDictionary

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.model import Model

WEEK = 7
MONTH = 31
FADE_DAYS = (1.0, 2.0, 4.0, 8.0, 16.0)
# With few neighbouring results to learn from, errors are taken to be fairly alike, which widens the interval.
PRIOR_PAIRS = 8
# On later dates a model also has a bias of its own, which its history cannot show.
UNSEEN_BIAS = 0.1


@frozen
class ErrorCorrelation:
    """Shares of an error's variance. The rest belongs to the sample alone."""

    lasting: float = 0.25
    fading: float = 0.25
    fade_days: float = 4.0
    same_day: float = 0.25

    def correlation(self, lags: Floats | Ints) -> Floats:
        return self.lasting + self.fading * np.exp(-lags / self.fade_days) + self.same_day * (lags == 0)

    def draw(self, days: Floats, draws: int, random: np.random.Generator) -> Iterator[Floats]:
        """Yields, for samples in date order, standard normal numbers that are alike in this way."""
        own = max(0.0, 1 - self.lasting - self.fading - self.same_day) ** 0.5
        lasting, fading = random.standard_normal((2, draws))
        shared = lasting
        before = -np.inf
        for day in days.tolist():
            if day != before:
                kept = np.exp((before - day) / self.fade_days)
                before = day
                fresh, daily = random.standard_normal((2, draws))
                fading = kept * fading + (1 - kept**2) ** 0.5 * fresh
                shared = self.lasting**0.5 * lasting + self.fading**0.5 * fading + self.same_day**0.5 * daily
            yield shared + own * random.standard_normal(draws)


_known: WeakKeyDictionary[Model, dict[int, ErrorCorrelation]] = WeakKeyDictionary()


def error_correlation_of(model: Model, days_apart: float) -> ErrorCorrelation:
    """Returns the correlation for estimates this far apart. The longer the run with no result, the more they share."""
    span = WEEK if days_apart < WEEK else MONTH
    known = _known.setdefault(model, {})
    if span not in known:
        timeline = model.schema.timeline
        errors = _blind_errors(model, span)
        dated = timeline.dated
        seen = fit_error_correlation(timeline.days[dated], timeline.sites[dated], errors[dated], span)
        kept = 1 - UNSEEN_BIAS
        known[span] = ErrorCorrelation(
            lasting=UNSEEN_BIAS + kept * seen.lasting,
            fading=kept * seen.fading,
            fade_days=seen.fade_days,
            same_day=kept * seen.same_day,
        )
    return known[span]


def _blind_errors(model: Model, span: int) -> Floats:
    """Returns normal scores of the model's errors, with the results of every other stretch of `span` days hidden."""
    timeline = model.schema.timeline
    predictor = model.predictor
    odd: Bools = timeline.days // span % 2 == 1
    errors = np.zeros(len(timeline))
    for hidden in (odd, ~odd):
        blind = replace(timeline, y=np.where(hidden, np.nan, timeline.y))
        centres, sizes, _ = predictor.follow(blind, predictor.oof_predictions, hidden)
        errors[hidden] = ((timeline.y - centres) / sizes)[hidden]
    # Loading scipy for this would add a sixth to the wait for the morning's answer.
    return -np.fromiter(map(NormalDist().inv_cdf, predictor.intervals.share_above(errors).tolist()), float)


def fit_error_correlation(days: Floats, sites: Ints, scores: Floats, span: int) -> ErrorCorrelation:
    """Fits the correlation at each lag, among samples of one site that lie in one stretch of `span` days."""
    if not len(days):
        return ErrorCorrelation()
    whole_days = np.floor(days).astype(np.int64)
    in_time = (whole_days // span) - (whole_days // span).min()
    _, stretches = np.unique(sites * (in_time.max() + 1) + in_time, return_inverse=True)
    sums, counts, squares = np.zeros((3, stretches.max() + 1, span))
    for table, values in ((sums, scores), (counts, 1), (squares, scores**2)):
        np.add.at(table, (stretches, whole_days % span), values)
    # Each pair of days counts once, however many samples an analyser took on them.
    means = sums / np.maximum(counts, 1)
    lags = np.arange(span)
    within = (sums**2 - squares)[counts > 1] / (counts * (counts - 1))[counts > 1]
    products = np.array([within.sum(), *((means[:, lag:] * means[:, :-lag]).sum() for lag in lags[1:])])
    pairs = np.array([len(within), *(np.count_nonzero(counts[:, lag:] * counts[:, :-lag]) for lag in lags[1:])])
    prior = PRIOR_PAIRS * (1 - lags / span)
    seen = (products / max(np.mean(scores**2), 1e-9) + prior * ErrorCorrelation().correlation(lags)) / (pairs + prior)

    shares = np.arange(0, 1, 0.02)
    lasting, fading, fade_days = (grid.ravel() for grid in np.meshgrid(shares, shares, FADE_DAYS))
    curves = lasting[:, None] + fading[:, None] * np.exp(-lags[1:] / fade_days[:, None])
    best = np.where(lasting + fading < 1, (curves - seen[1:]) ** 2 @ (pairs + prior)[1:], np.inf).argmin()
    same_day = max(0.0, min(seen[0], 1.0) - lasting[best] - fading[best])
    return ErrorCorrelation(float(lasting[best]), float(fading[best]), float(fade_days[best]), float(same_day))

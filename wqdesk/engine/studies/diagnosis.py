"""Where a model goes wrong, from the held-out samples in its card."""

import itertools
import math

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.models.card import Outcomes, Scores, score
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.skill import chance_margin
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.sites import group_sites

FEWEST_RESULTS = 3
SHAPIRO_SAMPLES = 5000
"""Beyond this many, the test's p is not accurate."""
BAND_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.95)
FEWEST_IN_A_BAND = 5
LARGE_BIAS = 0.3
"""As a share of the MAE."""
LARGE_GROWTH = 1.5


@frozen(eq=False)
class Normality:
    """Shapiro and Wilk's (1965) test of the residuals, and their Q-Q plot with Blom's plotting positions."""

    logarithmic: bool
    """The residuals are on the model's log scale."""
    tested: int
    w: float
    p: float
    normal_quantiles: Floats
    standardised: Floats
    """The residuals in SDs, in ascending order."""


@frozen
class ConcentrationBand:
    low: float
    high: float
    """The first band starts at minus infinity, and the last ends at infinity."""
    scores: Scores


@frozen(eq=False)
class Diagnosis:
    model: Model
    held_out: Outcomes
    exact: Outcomes
    """Those with a number to score: none is above the range."""
    normality: tuple[Normality, ...]
    by_site: dict[str, Scores]
    """The largest MAE first."""
    by_result: tuple[ConcentrationBand, ...]
    by_estimate: tuple[ConcentrationBand, ...]

    @property
    def is_biased(self) -> bool:
        """Whether the estimates lean one way by more than chance, and by enough to matter beside their scatter."""
        errors = self.exact.estimate - self.exact.observed
        return bool(abs(errors.mean()) > max(chance_margin(errors), LARGE_BIAS * abs(errors).mean()))

    @property
    def halves(self) -> list[Floats]:
        """The sizes of the errors in the earlier and the later half of the samples. Empty unless all have dates."""
        errors = abs(self.exact.observed - self.exact.estimate)[np.argsort(self.exact.days, kind="stable")]
        return [] if np.isnan(self.exact.days).any() else np.array_split(errors, 2)

    @property
    def has_larger_errors(self) -> bool:
        """Whether the errors are much larger in the later half."""
        halves = self.halves
        return bool(
            halves and len(halves[1]) >= FEWEST_IN_A_BAND and halves[1].mean() > LARGE_GROWTH * halves[0].mean()
        )

    @property
    def is_worsening(self) -> bool:
        """Whether the errors are much larger in the later half, and by more than chance."""
        if not self.has_larger_errors:
            return False
        early, late = self.halves
        return bool(late.mean() - early.mean() > math.hypot(chance_margin(early), chance_margin(late)))


def diagnose(model: Model, among: Bools | None = None, progress: Progress = SILENT) -> Diagnosis:
    """Returns the errors of the model's held-out samples, or of those `among` them, by site and concentration."""
    held_out = model.card.held_out if among is None else model.card.held_out.take(among)
    exact = held_out.take(held_out.qualifiers != ABOVE)
    if len(exact) < FEWEST_RESULTS:
        text = tr(
            "There are fewer than {count} held-out results here, which is too few to diagnose.", count=FEWEST_RESULTS
        )
        raise UserError("too_few", text)
    normality = [_normality(exact.observed - exact.estimate, logarithmic=False)]
    scale = model.schema.target_scale
    if scale.logarithmic:
        normality.append(_normality(scale.forward(exact.observed) - scale.forward(exact.estimate), logarithmic=True))
    return Diagnosis(
        model=model,
        held_out=held_out,
        exact=exact,
        normality=tuple(normality),
        by_site=_by_site(held_out, progress),
        by_result=_by_band(held_out, held_out.observed),
        by_estimate=_by_band(held_out, held_out.estimate),
    )


def _normality(residuals: Floats, *, logarithmic: bool) -> Normality:
    from scipy import stats

    tested = residuals[stratified_subsample(len(residuals), SHAPIRO_SAMPLES)]
    w, p = stats.shapiro(tested) if np.ptp(tested) else (np.nan, np.nan)
    positions = (np.arange(len(residuals)) + 0.625) / (len(residuals) + 0.25)
    return Normality(
        logarithmic=logarithmic,
        tested=len(tested),
        w=float(w),
        p=float(p),
        normal_quantiles=stats.norm.ppf(positions),
        standardised=np.sort(residuals - residuals.mean()) / (residuals.std() or 1),
    )


def _by_site(held_out: Outcomes, progress: Progress) -> dict[str, Scores]:
    codes, names = group_sites(held_out.sites)
    by_site = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    inside = held_out.inside
    scores = {}
    for name, rows in zip(names, by_site, strict=True):
        progress.check()
        exact = rows[held_out.qualifiers[rows] != ABOVE]
        scores[name] = score(held_out.observed[exact], held_out.estimate[exact], inside[rows])
    return dict(sorted(scores.items(), key=lambda each: 0 if math.isnan(each[1].mae) else -each[1].mae))


def _by_band(held_out: Outcomes, values: Floats) -> tuple[ConcentrationBand, ...]:
    """Scores fifths with round edges, and the top twentieth apart. A band that is too small joins its neighbor."""
    edges = [-np.inf]
    for quantile in np.quantile(values, BAND_QUANTILES):
        edge = float(f"{quantile:.2g}")
        below = (values >= edges[-1]) & (values < edge)
        if min(below.sum(), (values >= edge).sum()) >= FEWEST_IN_A_BAND:
            edges.append(edge)
    return tuple(
        ConcentrationBand(low, high, held_out.scores((values >= low) & (values < high)))
        for low, high in itertools.pairwise([*edges, np.inf])
    )

"""Support vector regression and the relevance vector machine, at a cost that stays bounded on large sheets."""

import warnings

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks, keep_blas_serial
from wqdesk.engine.learners.learner import Learner, Run, standard_scale
from wqdesk.engine.learners.settings import Setting, Settings
from wqdesk.engine.models.predictors import Fitted, KernelExpansion, gaussian_kernel, line

# libsvm cannot be interrupted, so these two keep a fit shorter than the wait for Cancel.
SVR_SAMPLES = 2000
SVR_STEP_CELLS = 40_000_000

RVM_CANDIDATES = 300
RVM_ROUNDS = 200
# In standardised units, a weight held this tightly to zero is zero.
PRUNING_PRECISION = 1e7
SETTLED_LOG_PRECISION = 1e-3
"""The fit stops once no precision changes by more than this on a log scale."""


def _draw(count: int, most: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def _widths(scale: Floats, gamma: float) -> Floats:
    """With gamma 1, the kernel is scikit-learn's default on standardised inputs."""
    return scale * np.sqrt(len(scale) / gamma)


def _fit_svr(x: Floats, y: Floats, settings: Settings, run: Run) -> KernelExpansion:
    from sklearn.svm import SVR

    keep_blas_serial()
    warnings.filterwarnings("ignore", "Solver terminated early")
    run.progress.step(0)
    (centre, scale) = standard_scale(x)
    (target_mean, target_scale) = map(float, standard_scale(y))
    widths = _widths(scale, settings["gamma"])
    rows = _draw(len(y), SVR_SAMPLES, run.seed)
    machine = SVR(C=settings["c"], epsilon=settings["epsilon"], gamma=1.0, max_iter=SVR_STEP_CELLS // len(rows))
    machine.fit((x[rows] - centre) / widths, (y[rows] - target_mean) / target_scale)
    run.progress.step(1)
    vectors = x[rows[machine.support_]] / widths
    return KernelExpansion(
        widths, vectors, machine.dual_coef_[0] * target_scale, target_mean + target_scale * machine.intercept_.item()
    )


def _fit_rvm(x: Floats, y: Floats, settings: Settings, run: Run) -> Fitted:
    (centre, scale) = standard_scale(x)
    (target_mean, target_scale) = map(float, standard_scale(y))
    widths = _widths(scale, settings["gamma"])
    linear = settings["kernel"] == "linear"
    candidates = _draw(len(y), RVM_CANDIDATES, run.seed)
    points = (x - centre) / widths
    target = (y - target_mean) / target_scale
    vectors = points[candidates]
    # Every sample counts, but only through these sums: each candidate's kernel, a constant, and the target.
    sums = np.zeros((len(vectors) + 2,) * 2)
    for rows in blocks(len(y), 2048):
        run.progress.step(0.5 * rows.start / len(y))
        kernels = points[rows] @ vectors.T if linear else gaussian_kernel(points[rows], vectors)
        design = np.column_stack([kernels, np.ones(len(kernels)), target[rows]])
        sums += design.T @ design
    weights = target_scale * _sparse_weights(sums[:-1, :-1], sums[-1, :-1], sums[-1, -1], len(y), run)
    offset = target_mean + float(weights[-1])
    weights = weights[:-1]
    if linear:
        slopes = weights @ vectors / widths
        return line(slopes, offset - float(slopes @ centre))
    return KernelExpansion(widths, x[candidates[weights != 0]] / widths, weights[weights != 0], offset)


def _sparse_weights(gram: Floats, moments: Floats, squares: float, count: int, run: Run) -> Floats:
    """Fits a relevance vector machine (Tipping, 2001): each weight has its own prior precision, and most are pruned."""
    active = np.arange(len(gram))
    precisions = np.ones(len(gram))
    noise = 0.1
    weights = np.zeros(len(gram))
    for done in range(RVM_ROUNDS):
        run.progress.step(0.5 + 0.5 * done / RVM_ROUNDS)
        own = gram[np.ix_(active, active)]
        # The smallest of ridges keeps the matrix invertible when kernels repeat one another.
        covariance = np.linalg.inv(own / noise + np.diag(precisions + 1e-10 * np.diag(own) / noise))
        means = covariance @ moments[active] / noise
        weights[:] = 0
        weights[active] = means
        determined = (1 - precisions * np.diag(covariance)).clip(1e-12, 1)
        misfit = squares - 2 * means @ moments[active] + means @ own @ means
        noise = max(float(misfit) / max(count - float(determined.sum()), 1), 1e-6)
        before = precisions
        precisions = determined / (means**2 + 1e-30)
        kept = precisions < PRUNING_PRECISION
        if not kept.any() or (kept.all() and abs(np.log(precisions / before)).max() < SETTLED_LOG_PRECISION):
            break
        active = active[kept]
        precisions = precisions[kept]
    return weights


_GAMMA = Setting(
    name="gamma",
    label=tr("Kernel gamma"),
    default=1.0,
    help=tr("A multiple of 1 ÷ the number of inputs. A larger value follows the samples more closely."),
    low=1e-3,
    high=100,
    search=(0.1, 0.3, 1.0, 3.0),
)

SVR = Learner(
    key="svr",
    title=tr("Support vector regression"),
    summary=tr(
        "A smooth surface that ignores small errors. On a large sheet it learns from {sample_count} random samples.",
        sample_count=SVR_SAMPLES,
    ),
    method=_fit_svr,
    settings=(
        Setting(
            name="c",
            label=tr("Error penalty (C)"),
            default=1.0,
            help=tr("A larger value fits the samples more closely."),
            low=1e-3,
            high=100,
            search=(0.3, 1.0, 3.0, 10.0),
        ),
        _GAMMA,
        Setting(
            name="epsilon",
            label=tr("Error tolerance (epsilon)"),
            default=0.1,
            help=tr("Errors up to this size are ignored. It is in standard deviations of the results."),
            low=0,
            high=1,
        ),
    ),
)

RVM = Learner(
    key="rvm",
    title=tr("Relevance vector machine"),
    summary=tr("A Bayesian relative of support vector regression that keeps only a few samples."),
    method=_fit_rvm,
    settings=(
        Setting(
            name="kernel",
            label=tr("Kernel"),
            default="linear",
            help=tr("A linear kernel gives a straight line, and a Gaussian one a smooth curve."),
            choices={"linear": tr("straight line"), "rbf": tr("smooth curve")},
            search=("linear", "rbf"),
        ),
        _GAMMA,
    ),
)

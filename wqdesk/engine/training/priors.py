"""What the recommended model believes before it has seen a result, as a filter bank for one record.

Every figure was chosen on the earlier parts of public records; docs/methods.md says how.
"""

import numpy as np

from wqdesk.engine.calibration.kalman_priors import PriorTerm, prior_table, shared_drift
from wqdesk.engine.core.arrays import Floats, median
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.learners.learner import standard_scale
from wqdesk.engine.models.applicability import NO_ANCHOR
from wqdesk.engine.models.filter_bank import FilterBank, FilterPrior, InputDesign
from wqdesk.engine.models.model import ModelSchema
from wqdesk.engine.models.predictors import Network, line
from wqdesk.engine.models.sensitivity import InputSensitivity
from wqdesk.engine.models.transforms import Scale
from wqdesk.engine.training.input_roles import InputRole, input_roles, is_organic

ELASTICITIES = {InputRole.ANCHOR: 0.7, InputRole.ORGANIC: 0.3, InputRole.SOLIDS: 0.05, InputRole.NUTRIENT: 0.25}
"""The expected slope of the log target on log inputs. The inputs of a role share its slope."""
USUAL_LOG_SD = 0.4
USUAL_LOG_NOISE = 0.25
# All variances are multiples of the noise's.
ANCHOR_VARIANCE = 2.0
SLOPE_VARIANCE = 0.1
REMOTE_SLOPE_VARIANCE = 0.03
NO_ANCHOR_BOOST = 5.0
LEVEL_VARIANCE = 100.0
NEW_SITE_VARIANCE = 8.0
DEPARTURE_VARIANCE = 0.06
PASSING_VARIANCE = 0.05
SITE_PASSING_VARIANCE = 0.15
SITE_LEVEL_VARIANCE = 0.25
SITE_OUTPUT_VARIANCE = 0.6
SITE_SLOPES_VARIANCE = 0.3
DRIFT_DAYS = 300.0
LASTING_DAYS = 12_000.0
FORGETTING = 0.05
ROBUST_ROUNDS = 3
HUBER = 1.5
LOG_TOLERANCE = 0.7
"""An extrapolation that could double or halve the estimate cannot be assessed."""


@frozen
class PriorMultipliers:
    """The factors by which one filter's prior variances, and its prior weight, differ from the usual."""

    level_drift: float = 1.0
    other_drift: float = 1.0
    slopes: float = 1.0
    weight: float = 1.0


STEADY = PriorMultipliers(level_drift=0.25)
DRIFTING = PriorMultipliers(level_drift=5.0, other_drift=5.0)
FREE_SLOPES = PriorMultipliers(slopes=10.0, weight=0.3)
RATIO_WEIGHT = 0.5


def filter_bank_for(schema: ModelSchema, learner_share: float) -> FilterBank:
    """Returns the filters for a record, with a Bayesian line through its samples."""
    timeline = schema.timeline
    roles = np.array(input_roles(schema.target.heading, [each.heading for each in schema.inputs]))
    peers = np.bincount(roles)[roles]
    target_unit = _log_unit(schema.target_scale, timeline.y)
    input_units = np.array([_log_unit(*each) for each in zip(schema.input_scales, timeline.x.T, strict=True)])
    is_anchor = roles == InputRole.ANCHOR
    anchor = int(is_anchor.argmax()) if is_anchor.any() else NO_ANCHOR
    design = _design(timeline.x, anchor, input_units)
    regressors = design.regressors(timeline.x)

    log_sds = timeline.x.std(0) / input_units
    # Ammonia may vary a hundredfold where COD only doubles, so no input is expected to move the target by more.
    reach = np.minimum(log_sds, log_sds[anchor] if is_anchor.any() else USUAL_LOG_SD)
    prior_slopes = np.zeros(len(roles))
    if is_organic(schema.target.heading):
        elasticities = np.array([ELASTICITIES.get(role, 0.0) for role in roles]) / peers
        prior_slopes = target_unit * elasticities * np.where(is_anchor, 1.0, reach)
    variances = np.where(roles < InputRole.OTHER_STREAM, SLOPE_VARIANCE, REMOTE_SLOPE_VARIANCE) / np.sqrt(peers)
    variances = np.where(is_anchor, ANCHOR_VARIANCE, variances) if is_anchor.any() else variances * NO_ANCHOR_BOOST

    def through_median(slopes: Floats) -> Network:
        return line(slopes, median(timeline.y - regressors @ slopes))

    prior_line = through_median(prior_slopes)
    start = prior_line.predict(regressors)
    usual_noise = USUAL_LOG_NOISE * target_unit if schema.target_scale.logarithmic else float(timeline.y.std())
    changes, errors, noise_sd = _posterior(regressors, timeline.y - start, variances, usual_noise)
    if anchor != NO_ANCHOR:
        # COD may say little on ordinary days, and still drive the target when it is far out or unknown.
        shortfall = prior_slopes[anchor] ** 2 - (prior_slopes + changes)[anchor] ** 2
        errors[anchor] = np.sqrt(max(errors[anchor] ** 2, shortfall))
    sensitivity = InputSensitivity(
        slopes=(prior_slopes + changes) / design.scale,
        slope_errors=errors / design.scale,
        centre=schema.domain.centre,
        precision=schema.domain.precision,
        low=timeline.x.min(0),
        high=timeline.x.max(0),
        tolerance=LOG_TOLERANCE * target_unit,
    )
    own_line = through_median(prior_slopes + changes)
    output_centre, output_scale = standard_scale(start[:, None])
    site_variances = np.where(is_anchor, 1 / np.maximum(log_sds, 0.1) ** 2, 1.0) * SITE_SLOPES_VARIANCE / len(roles)
    common = shared_drift(timeline)
    one_site = not timeline.sites.any()
    return FilterBank(
        design=design,
        line=own_line,
        prior_line=prior_line,
        ratio_line=through_median(target_unit * is_anchor),
        learner_share=learner_share,
        output_centre=float(output_centre[0]),
        output_scale=float(output_scale[0]),
        noise_sd=noise_sd,
        regressions=tuple(
            _regression_prior(each, variances, site_variances, common, one_site, learner_share * noise_sd)
            for each in (STEADY, DRIFTING, FREE_SLOPES)
        ),
        ratio=FilterPrior(
            shared=prior_table([PriorTerm(LEVEL_VARIANCE, np.inf), PriorTerm(3 * common, DRIFT_DAYS)]),
            local=prior_table([PriorTerm(0.3, 30), PriorTerm(NEW_SITE_VARIANCE if one_site else 3, LASTING_DAYS)]),
            weight=RATIO_WEIGHT,
        ),
        forgetting=FORGETTING * common,
        one_site=one_site,
        sensitivity=sensitivity,
    )


def line_in_inputs(bank: FilterBank) -> Network:
    """Returns the bank's line as a learner, which takes scaled inputs."""
    slopes = bank.sensitivity.slopes
    return line(slopes, float(bank.line.layers[0][-1, 0] - slopes @ bank.design.centre))


def _log_unit(scale: Scale, values: Floats) -> float:
    """The change in scaled values that one unit of their logarithm stands for."""
    return 1.0 if scale.logarithmic else max(float(abs(values).mean()), 1e-300)


def _design(x: Floats, anchor: int, units: Floats) -> InputDesign:
    centre, scale = standard_scale(x)
    with_anchor = np.zeros(len(centre))
    if anchor != NO_ANCHOR:
        scale[anchor] = units[anchor]
        standard = (x - centre) / scale
        own = standard[:, anchor]
        with_anchor = own @ standard / ((len(x) + 8) * max(float(own.var()), 1e-4))
        with_anchor[anchor] = 1
    return InputDesign(centre, scale, anchor, with_anchor)


def _posterior(
    regressors: Floats, residuals: Floats, variances: Floats, usual_noise: float
) -> tuple[Floats, Floats, float]:
    """The slopes of a robust Bayesian regression, their standard errors, and the SD of the noise."""
    design = np.column_stack([regressors, np.ones(len(residuals))])
    penalties = np.append(1 / variances, 0)
    trust = np.ones(len(residuals))
    for _ in range(ROBUST_ROUNDS):
        weighted = design.T * trust
        covariance = np.linalg.inv(weighted @ design + np.diag(penalties))
        coefficients = covariance @ (weighted @ residuals)
        errors = residuals - design @ coefficients
        squares = trust @ errors**2 + penalties @ coefficients**2
        noise_sd = max(float(np.sqrt((squares + usual_noise**2) / len(residuals))), 1e-100)
        trust = HUBER * noise_sd / np.maximum(abs(errors), HUBER * noise_sd)
    return coefficients[:-1], noise_sd * np.sqrt(covariance.diagonal()[:-1]), noise_sd


def _regression_prior(
    multipliers: PriorMultipliers,
    slope_variances: Floats,
    site_variances: Floats,
    common: float,
    one_site: bool,
    departure_unit: float,
) -> FilterPrior:
    """Returns one regression filter's prior, with its terms in the order of the bank's design."""
    level = multipliers.level_drift
    drift = multipliers.other_drift
    slopes = multipliers.slopes
    inputs = len(slope_variances)
    shared = {
        "passing level": PriorTerm(PASSING_VARIANCE * drift * common, 5),
        "level": PriorTerm(0.6 * level * common, DRIFT_DAYS),
        "slope on the estimate": PriorTerm(0.03 * drift * common, DRIFT_DAYS),
        "inputs": PriorTerm(slope_variances * slopes, LASTING_DAYS, inputs),
        "season": PriorTerm(0.025 * drift * slopes * common, LASTING_DAYS, 2),
        "weekdays": PriorTerm(0.02 * common, LASTING_DAYS, 7),
        "long-run level": PriorTerm(LEVEL_VARIANCE, np.inf),
        "bend": PriorTerm(0.04 * drift * slopes, LASTING_DAYS),
        "other learners": PriorTerm(DEPARTURE_VARIANCE / departure_unit**2 if departure_unit else 0.0, LASTING_DAYS),
    }
    local = {
        "passing level": PriorTerm(SITE_PASSING_VARIANCE * level, 30),
        "level": PriorTerm(NEW_SITE_VARIANCE if one_site else SITE_LEVEL_VARIANCE * drift, LASTING_DAYS),
        "slope on the estimate": PriorTerm(SITE_OUTPUT_VARIANCE, LASTING_DAYS),
        "inputs": PriorTerm(site_variances * slopes, LASTING_DAYS, inputs),
        "season": PriorTerm(0.05 * drift, LASTING_DAYS, 2),
    }
    return FilterPrior(prior_table(list(shared.values())), prior_table(list(local.values())), multipliers.weight)

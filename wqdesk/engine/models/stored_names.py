"""The schema of the model file: the name under which each class and attribute is stored.

A stored name never changes. To rename an attribute, map its stored name in `renamed`. To add one, give it a default
and list it in `since_format_2`. A class that is new in format 2 has `first_format=2`.
"""

from collections.abc import Mapping
from dataclasses import field

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.models.applicability import ApplicabilityDomain
from wqdesk.engine.models.card import Baseline, CurvePoint, ModelCard, Outcomes, Scores
from wqdesk.engine.models.conformal import Adaptation, ConformalIntervals
from wqdesk.engine.models.filter_bank import FilterBank, FilterPrior, InputDesign
from wqdesk.engine.models.kalman import KalmanCorrection, NoCorrection
from wqdesk.engine.models.model import CalibratedPredictor, Model, ModelSchema, TrainingData
from wqdesk.engine.models.predictors import Blend, InOwnUnits, KernelExpansion, Network, Piecewise, Trees
from wqdesk.engine.models.recent_results import RecentMean, RecentMedian
from wqdesk.engine.models.sensitivity import InputSensitivity
from wqdesk.engine.models.transforms import Scale, Variable
from wqdesk.engine.samples.columns import Heading


@frozen
class StoredType:
    tag: str
    python_class: type
    fields: tuple[str, ...]
    """Always written, in this order."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The attribute of each stored field that has another name in Python."""
    since_format_2: tuple[str, ...] = ()
    """Written only where they differ from their default, so that a format 1 model keeps its bytes."""
    first_format: int = 1

    def attribute(self, stored_field: str) -> str:
        return self.renamed.get(stored_field, stored_field)


STORED_TYPES = (
    StoredType(
        "Model",
        Model,
        ("basis", "estimator", "confidence", "card"),
        renamed={"basis": "schema", "estimator": "predictor"},
    ),
    StoredType(
        "Basis",
        ModelSchema,
        ("target", "inputs", "target_scale", "input_scales", "history", "envelope", "delay"),
        renamed={"envelope": "domain"},
    ),
    StoredType(
        "Variable",
        Variable,
        ("heading", "share_of_limit", "usual_limit"),
        renamed={"share_of_limit": "nondetect_factor", "usual_limit": "default_detection_limit"},
    ),
    StoredType(
        "Heading",
        Heading,
        ("name", "label", "analyte", "unit", "stream", "ready_days"),
        since_format_2=("short_label", "point"),
    ),
    StoredType("Scale", Scale, ("logarithmic", "offset", "floor")),
    StoredType(
        "History",
        TrainingData,
        ("days", "dated", "sites", "site_names", "inputs", "results"),
        since_format_2=("left_out",),
    ),
    StoredType(
        "Envelope",
        ApplicabilityDomain,
        ("low", "high", "centre", "whitening", "outskirts", "far", "lonely"),
        renamed={"outskirts": "boundary_points", "far": "mahalanobis_limit", "lonely": "neighbour_limit"},
        since_format_2=("fill_reach",),
    ),
    StoredType(
        "Estimator",
        CalibratedPredictor,
        ("fitted", "unseen", "memory", "spread"),
        renamed={"unseen": "oof_predictions", "memory": "correction", "spread": "intervals"},
    ),
    StoredType("Trees", Trees, ("centre", "scale", "links", "numbers", "roots", "weights", "offset")),
    StoredType("Network", Network, ("layers", "relu")),
    StoredType("KernelExpansion", KernelExpansion, ("widths", "vectors", "weights", "offset")),
    StoredType("Blend", Blend, ("members", "weights")),
    StoredType("Piecewise", Piecewise, ("router", "low", "high", "threshold", "width")),
    StoredType("InOwnUnits", InOwnUnits, ("inner", "input_scales", "target_scale", "lowest")),
    StoredType("Tracker", KalmanCorrection, ("centre", "scale", "shared", "local", "noise", "one_site")),
    StoredType("RecentMean", RecentMean, ("count", "of_ratios")),
    StoredType("RecentMedian", RecentMedian, ("count", "of_ratios"), first_format=2),
    StoredType(
        "FilterBank",
        FilterBank,
        (
            "design",
            "line",
            "prior_line",
            "ratio_line",
            "learner_share",
            "output_centre",
            "output_scale",
            "noise_sd",
            "regressions",
            "ratio",
            "forgetting",
            "one_site",
            "sensitivity",
        ),
        first_format=2,
    ),
    StoredType("InputDesign", InputDesign, ("centre", "scale", "anchor", "with_anchor"), first_format=2),
    StoredType("FilterPrior", FilterPrior, ("shared", "local", "weight"), first_format=2),
    StoredType(
        "InputSensitivity",
        InputSensitivity,
        ("slopes", "slope_errors", "centre", "precision", "low", "high", "tolerance"),
        first_format=2,
    ),
    StoredType("NoMemory", NoCorrection, ()),
    StoredType(
        "Spread",
        ConformalIntervals,
        ("centre", "scale", "coefficients", "adaptations", "errors"),
        since_format_2=("sd_ratio_power",),
    ),
    StoredType("Adaptation", Adaptation, ("half_life", "prior_count", "fade_days", "by_site")),
    StoredType(
        "Card",
        ModelCard,
        (
            "title",
            "created",
            "version",
            "recipe",
            "facts",
            "held_out",
            "rivals",
            "importance",
            "curve_steps",
            "curve",
            "notices",
            "provisional",
        ),
        renamed={"rivals": "baselines"},
        since_format_2=("sources",),
    ),
    StoredType(
        "Outcomes",
        Outcomes,
        ("observed", "written", "qualifiers", "estimate", "lower", "upper", "days", "sites", "names"),
    ),
    StoredType("Rival", Baseline, ("learner", "title", "scores", "model_mae"), since_format_2=("chance_margin",)),
    StoredType("Scores", Scores, ("count", "r2", "rmse", "mae", "mape", "bias", "coverage")),
    StoredType("CurvePoint", CurvePoint, ("step", "training_error", "held_out_error")),
    StoredType("Notice", Notice, ("code", "text", "severity", "cell", "column", "source"), since_format_2=("options",)),
)
BY_TAG = {each.tag: each for each in STORED_TYPES}
BY_CLASS = {each.python_class: each for each in STORED_TYPES}

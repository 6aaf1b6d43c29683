"""Everything that decides what training gives. The wizard and the command line build the same Recipe."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.learners.settings import Setting, Settings, complete
from wqdesk.engine.training.high_results import CORRECTIONS, NO_CORRECTION
from wqdesk.engine.training.methods import METHODS, RATIO, RECOMMENDED, Method

NONDETECT_SHARES = {"half": 0.5, "root2": 2**-0.5, "limit": 1.0, "zero": 0.0}

OPTIONS = (
    Setting(
        "split",
        "Test the model on",
        "latest",
        "These samples are kept out of training and used to score the model. Random splits flatter it, because "
        "neighbouring days are alike. With no dates, the samples are always drawn at random.",
        choices={"latest": "the latest 20%", "80/20": "a random 20%", "70/15/15": "a random 15% (70/15/15)"},
    ),
    Setting("log_scale", "Use a log scale where it fits", True, "Suits results whose errors grow with their size."),
    Setting(
        "use_history",
        "Use site, season and recent results",
        True,
        "Corrects each estimate by how the model has lately been doing at that site.",
    ),
    Setting(
        "nondetects",
        "A non-detect counts as",
        "half",
        "The number that stands in for a result such as <2.",
        choices={"half": "half the limit", "root2": "the limit ÷ √2", "limit": "the limit", "zero": "zero"},
    ),
    Setting(
        "high_results",
        "For high results",
        NO_CORRECTION,
        "Piecewise trains a second model on the high results. SMOTE adds made-up high samples, to training only. "
        "The High results page shows whether either helps.",
        choices=CORRECTIONS,
    ),
    Setting("high_from", "High from", 0.0, "In the target's unit. 0 means the top 5% of the training results."),
)
CONFIDENCE = Setting("confidence", "Confidence", 0.95, "The share of results that an interval should hold.", 0.5, 0.999)
DELAY = Setting("delay", "Days until a result is known", 5.0, "Only results this old inform an estimate.", 0, 365)
SEED = Setting("seed", "Seed", 0, "The same seed and data give the same model.", 0, 2**31 - 1)


@dataclass(frozen=True)
class Recipe:
    target: str
    inputs: tuple[str, ...] = ()
    """Empty for those that the leak guard suggests."""
    model: str = RECOMMENDED
    settings: Settings = field(default_factory=dict)
    confidence: float = 0.95
    delay: float | None = None
    """None for the target's own time to a result, and at least a day."""
    seed: int = 0
    split: str = "latest"
    log_scale: bool = True
    use_history: bool = True
    nondetects: str = "half"
    high_results: str = NO_CORRECTION
    high_from: float = 0.0
    ready_days: Mapping[str, float] = field(default_factory=dict)
    """Columns whose time to a result is not the usual one for their test."""
    left_out: tuple[int, ...] = ()
    """Samples that the user keeps out of training. They are still scored."""

    @property
    def method(self) -> Method:
        if self.model not in METHODS:
            raise UserError("bad_setting", f"There is no model “{self.model}”. The models are {', '.join(METHODS)}.")
        method = METHODS[self.model]
        if self.correction == NO_CORRECTION:
            return method
        return replace(method, title=f"{method.title}, {CORRECTIONS.get(self.correction)}")

    @property
    def correction(self) -> str:
        """The ratio follows the last few results, high or low, so there is nothing in it to correct."""
        return NO_CORRECTION if self.model == RATIO else self.high_results

    def as_published(self, model: str, settings: Settings | None = None) -> "Recipe":
        """For the same samples, a method as a paper has it: on plain scales, from the inputs alone, uncorrected."""
        plain = replace(self, log_scale=False, use_history=False, high_results=NO_CORRECTION, high_from=0.0)
        return replace(plain, model=model, settings=settings or {})

    def with_settings(self, given: Settings) -> "Recipe":
        """Each name is one of OPTIONS or one of the model's own settings."""
        parsed = complete((*self.method.settings, *OPTIONS), given)
        options = {option.name: parsed[option.name] for option in OPTIONS if option.name in given}
        own = {name: parsed[name] for name in given if name not in options}
        return replace(self, settings={**self.settings, **own}, **options)  # type: ignore[arg-type]

    def check(self) -> None:
        complete(self.method.settings, self.settings)
        for option in (*OPTIONS, CONFIDENCE, DELAY, SEED):
            if (value := getattr(self, option.name)) is not None:
                option.parse(value)

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        try:
            stored = json.loads(text)
            return cls(**{**stored, "inputs": tuple(stored["inputs"]), "left_out": tuple(stored["left_out"])})
        except (ValueError, TypeError, KeyError) as error:
            raise UserError("bad_model", "The model's record of its settings is damaged. Train it again.") from error

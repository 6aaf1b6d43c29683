"""Everything that decides what training gives. The wizard and the command line build the same Recipe."""

import json
from collections.abc import Mapping
from dataclasses import asdict, field, replace

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.settings import AUTOMATIC, Setting, Settings, complete
from wqdesk.engine.samples.exclusions import Exclusion
from wqdesk.engine.training.high_results import CORRECTIONS, NO_CORRECTION
from wqdesk.engine.training.methods import METHODS, RECOMMENDED, Method

NONDETECT_SHARES = {"half": 0.5, "root2": 2**-0.5, "limit": 1.0, "zero": 0.0}

NONDETECTS = Setting(
    "nondetects",
    tr("A non-detect counts as"),
    "half",
    tr("The number that stands in for a result such as <2."),
    choices={"half": tr("half the limit"), "root2": tr("the limit ÷ √2"), "limit": tr("the limit"), "zero": tr("zero")},
)
OPTIONS = (
    Setting(
        "split",
        tr("Test the model on"),
        "latest",
        tr(
            "These samples are kept out of training and used to score the model. A random split overrates it, because "
            "neighboring days are alike. With no dates, the samples are always drawn at random."
        ),
        choices={
            "latest": tr("the latest 20%"),
            "80/20": tr("a random 20%"),
            "70/15/15": tr("a random 15% (70/15/15)"),
        },
    ),
    Setting(
        "log_scale", tr("Use a log scale where it fits"), True, tr("Suits results whose errors grow with their size.")
    ),
    Setting(
        "use_history",
        tr("Use site, season and recent results"),
        True,
        tr("Corrects each estimate by the model's recent errors at that site."),
    ),
    NONDETECTS,
    Setting(
        "high_results",
        tr("For high results"),
        NO_CORRECTION,
        tr(
            "Piecewise trains a second model on the high results. SMOTE adds synthetic high samples, to training only. "
            "The High results page shows whether either helps."
        ),
        choices=CORRECTIONS,
    ),
    Setting(
        "high_from",
        tr("High from"),
        0.0,
        tr("In the target's unit. Automatic takes the top 5% of the training results."),
        zero_means=AUTOMATIC,
    ),
)
CONFIDENCE = Setting(
    "confidence", tr("Confidence"), 0.95, tr("The share of results that should fall inside their interval."), 0.5, 0.999
)
DELAY = Setting(
    "delay",
    tr("Days until a result is known"),
    5.0,
    tr("An estimate uses only results from samples at least this many days older."),
    0,
    365,
)
SEED = Setting("seed", tr("Seed"), 0, tr("The same seed and data give the same model."), 0, 2**31 - 1)


@frozen
class Recipe:
    target: str
    inputs: tuple[str, ...] = ()
    """Empty for the default inputs."""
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
    exclusions: tuple[Exclusion, ...] = ()
    """Why they are left out."""

    @property
    def method(self) -> Method:
        """Returns the method, with any correction for high results in its title. Raises UserError if unknown."""
        if self.model not in METHODS:
            text = tr("There is no model “{name}”. The models are {names}.", name=self.model, names=", ".join(METHODS))
            raise UserError("bad_setting", text)
        method = METHODS[self.model]
        if self.correction == NO_CORRECTION:
            return method
        correction = CORRECTIONS.get(self.correction, self.correction)
        return replace(method, title=tr("{method}, {correction}", method=method.title, correction=correction))

    @property
    def correction(self) -> str:
        """Returns the correction for high results. A spreadsheet rule follows the last few results, and has none."""
        is_rule = self.model in METHODS and METHODS[self.model].picks_own_input
        return NO_CORRECTION if is_rule else self.high_results

    @property
    def uses_filter_bank(self) -> bool:
        return self.method.has_priors and self.use_history

    def as_published(self, model: str, settings: Settings | None = None) -> "Recipe":
        """Returns a method as a paper has it: on plain scales, from the inputs alone, uncorrected."""
        plain = replace(self, log_scale=False, use_history=False, high_results=NO_CORRECTION, high_from=0.0)
        return replace(plain, model=model, settings=settings or {})

    def with_settings(self, given: Settings) -> "Recipe":
        """Returns the recipe with these changes. Each name is one of OPTIONS or one of the model's own settings."""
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
        stored = asdict(replace(self, exclusions=())) | {"exclusions": [each.to_stored() for each in self.exclusions]}
        return json.dumps(stored, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Recipe":
        """Returns the recipe that a model card stores. Raises UserError if it is damaged."""
        try:
            stored = json.loads(text)
            stored["inputs"] = tuple(stored["inputs"])
            stored["left_out"] = tuple(stored["left_out"])
            stored["exclusions"] = tuple(map(Exclusion.from_stored, stored.get("exclusions", ())))
            return cls(**stored)
        except (ValueError, TypeError, KeyError) as error:
            text = tr("The settings stored in this model are damaged. Train it again.")
            raise UserError("bad_model", text) from error

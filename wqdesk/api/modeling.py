"""Training, loading and using a model, and choosing its inputs."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from wqdesk.api.notices import warn_of
from wqdesk.api.reading import NAMES_IN_A_REPR, FilePath, Samples, as_samples
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.text import format_amount, listed, tr
from wqdesk.engine.models import model as engine_model
from wqdesk.engine.models.model_file import load_model, save_model
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, SELECTION_METHODS
from wqdesk.engine.studies.selection.selection import Search, parse_sizes, rank_inputs
from wqdesk.engine.training import train as training
from wqdesk.engine.training.recipe import CONFIDENCE, DELAY, SEED, Recipe
from wqdesk.engine.workspace.pipeline import assess_samples


class Model:
    """A trained model with its intervals. `train` and `load` make one."""

    def __init__(self, model: engine_model.Model) -> None:
        self._model = model

    @property
    def target(self) -> str:
        """Returns the name of the column that it estimates."""
        return self._model.schema.target.heading.name

    @property
    def inputs(self) -> list[str]:
        """Returns the names of the columns that it estimates from."""
        return [variable.heading.name for variable in self._model.schema.inputs]

    @property
    def metrics(self) -> dict[str, float]:
        """Returns its count, r2, rmse, mae, mape, bias and coverage on samples that it had not seen."""
        return asdict(self._model.card.held_out.scores())

    @property
    def advice(self) -> str:
        """Returns "use", "use_simpler" or "do_not_use", from how it did on samples that it had not seen."""
        return self._model.card.advice.value

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Returns what its card says: columns left out, and doubts about its skill."""
        return self._model.card.notices

    def predict(
        self, samples: Samples | pd.DataFrame, limit: float | None = None, *, without: Iterable[str] = ()
    ) -> pd.DataFrame:
        """Returns each sample's estimate, lower, upper, verdict, chance, unusual and note, in the samples' order.

        `limit` is a maximum, in the target's unit. `without` names inputs to do without.
        Results among the samples correct the estimates of later ones, as they do in the window.
        """
        if limit is not None and not (isinstance(limit, numbers.Real) and math.isfinite(limit)):
            raise UserError("bad_setting", tr("The limit is “{given}”, which is not a number.", given=str(limit)))
        given = as_samples(samples)
        limits: list[Limit] = [] if limit is None else [Limit(float(limit))]
        assessment = assess_samples(self._model, given._samples, limits, without=_names(without)).assessment
        estimates = assessment.estimates
        warn_of(estimates.notices)
        return given._frame(
            {
                "estimate": estimates.estimate,
                "lower": estimates.lower,
                "upper": estimates.upper,
                "verdict": [Verdict(verdict).key for verdict in assessment.verdicts.tolist()],
                "chance": assessment.chances,
                "unusual": estimates.unusual,
                "note": [str(note) for note in estimates.notes],
            }
        )

    def save(self, path: FilePath) -> None:
        """Saves the model, which holds its training samples too. It replaces no file but another wqdesk model."""
        save_model(self._model, Path(path))

    def __repr__(self) -> str:
        schema = self._model.schema
        text = tr(
            "{target} from {inputs}, mean error {error}",
            target=schema.target.heading.label,
            inputs=listed([variable.heading.label for variable in schema.inputs], most=NAMES_IN_A_REPR),
            error=format_amount(self.metrics["mae"], schema.target.heading.unit),
        )
        return f"<Model: {text}>"


def train(
    samples: Samples | pd.DataFrame,
    target: str,
    inputs: Iterable[str] = (),
    *,
    model: str = "auto",
    confidence: float = 0.95,
    delay: float | None = None,
    seed: int = 0,
    **settings: Any,
) -> Model:
    """Trains a model of `target`, scores it on held-out samples, and calibrates its intervals.

    With no `inputs`, it chooses them, and leaves out any that give the target away or are not ready in time.
    `delay` is the days until a result is known. Other keywords are the settings of `wqdesk train --set`.
    """
    recipe = Recipe(
        target=str(target),
        inputs=_names(inputs),
        model=model,
        confidence=float(CONFIDENCE.parse(confidence)),
        delay=None if delay is None else float(DELAY.parse(delay)),
        seed=int(SEED.parse(seed)),
    )
    trained = Model(training.train(as_samples(samples)._samples, recipe.with_settings(settings)))
    warn_of(trained.notices)
    return trained


def load(path: FilePath) -> Model:
    """Opens a model that the window, the command line or `Model.save` wrote. No code in the file is run."""
    model = Model(load_model(Path(path)))
    warn_of(model.notices)
    return model


def select(
    samples: Samples | pd.DataFrame,
    target: str,
    inputs: Iterable[str] = (),
    *,
    method: str = EXHAUSTIVE,
    model: str = "auto",
    sizes: int | tuple[int, int] | None = None,
    full: bool = False,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Returns the `inputs` and `score` of each input or subset, the best first, as `wqdesk select` does.

    `method` is pearson, pca, mi or exhaustive. `sizes` is the number of inputs in a subset, or the least and the most.
    """
    if method not in SELECTION_METHODS:
        text = tr("There is no method “{name}”. The methods are {names}.", name=method, names=listed(SELECTION_METHODS))
        raise UserError("bad_setting", text)
    extent = parse_sizes("" if sizes is None else "-".join(map(str, sizes)) if isinstance(sizes, tuple) else str(sizes))
    recipe = Recipe(str(target), _names(inputs), model=model, seed=int(SEED.parse(seed))).with_settings(settings)
    asked = Search((method,), extent if method == EXHAUSTIVE else None, full)
    selection = rank_inputs(as_samples(samples)._samples, recipe, asked)
    warn_of(selection.notices)
    rows = [(list(selection.names(entry.inputs)), entry.score) for entry in selection.rankings[0].entries]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="rank"), ["inputs", "score"])


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)

"""The one path from samples to verdicts, for a sheet, a typed sample, the command line and Python alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field

import numpy as np

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import AssessedRows, select
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Stage
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.model_inputs import MissingColumns, is_named
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.routing import rows_of
from wqdesk.engine.prediction.rows import with_typed_sample
from wqdesk.engine.samples.matching import match_column
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class SheetAssessment:
    """What each model made of a sheet. A model that speaks for none of its samples is in neither table."""

    assessed: dict[Model, AssessedRows] = field(default_factory=dict)
    errors: dict[Model, UserError] = field(default_factory=dict)
    """Why a model could not be used on this sheet."""

    @property
    def estimates(self) -> dict[Model, Estimates]:
        """Returns each model's estimates, without the verdicts."""
        return {model: rows.assessment.estimates for model, rows in self.assessed.items()}

    @property
    def notices(self) -> list[Notice]:
        """Returns the estimates' notices, each once."""
        return list(dict.fromkeys(notice for each in self.estimates.values() for notice in each.notices))


def assess_samples(
    model: Model,
    samples: Samples,
    limits: Sequence[Limit] = (),
    progress: Progress = SILENT,
    *,
    without: Collection[str] = (),
    among: Bools | None = None,
) -> AssessedRows:
    """Estimates and judges the samples, the most pressing first. Raises UserError if the model does not fit them.

    `without` names inputs to do without. With `among`, the other samples lend their results but get no estimate.
    """
    require_inputs(model, without)
    among = np.ones(len(samples), bool) if among is None else among
    estimates = estimate(model, samples, progress, without=without, only=np.flatnonzero(among))
    return select(estimates, among, limits)


def assess_sheet(
    models: Sequence[Model],
    samples: Samples,
    limits: Sequence[Limit] = (),
    progress: Progress = SILENT,
    *,
    without: Collection[str] = (),
    known: Mapping[Model, Estimates] | None = None,
) -> SheetAssessment:
    """Gives each sample to the model that speaks for it. `known` has estimates of this sheet that still hold."""
    result = SheetAssessment()
    for index, model in enumerate(models):
        among = rows_of(model, models, samples)
        if not among.any():
            continue
        stage = Stage(progress, index / len(models), (index + 1) / len(models))
        try:
            if known and model in known:
                result.assessed[model] = select(known[model], among, limits)
            else:
                headings = [variable.heading for variable in model.schema.inputs]
                own = [heading.name for heading in headings if is_named(heading, without)]
                result.assessed[model] = assess_samples(model, samples, limits, stage, without=own, among=among)
        except UserError as error:
            result.errors[model] = error
    return result


def require_inputs(model: Model, names: Collection[str]) -> None:
    """Raises UserError unless each name is one of the model's inputs."""
    headings = [variable.heading for variable in model.schema.inputs]
    for name in names:
        if not any(is_named(heading, [name]) for heading in headings):
            inputs = listed([heading.label for heading in headings])
            text = tr("The model has no input “{name}” to do without. It uses {inputs}.", name=name, inputs=inputs)
            raise UserError("bad_setting", text)


def holds_only_results(model: Model, samples: Samples, error: UserError) -> bool:
    """Returns whether a model failed only because the sheet has results for its target, and none of its inputs."""
    lacks_all = isinstance(error, MissingColumns) and len(error.names) == len(model.schema.inputs)
    return lacks_all and match_column(samples, model.schema.target.heading) is not None


def assess_typed(
    model: Model,
    sheet: Estimates | None,
    limits: Sequence[Limit],
    values: Sequence[tuple[float, int]],
    date: np.datetime64,
    site: str,
    progress: Progress = SILENT,
) -> AssessedRows:
    """Estimates and judges one typed sample as if it were the next row of the open sheet."""
    samples = with_typed_sample(model, sheet, values, date, site)
    is_typed = np.arange(len(samples)) == len(samples) - 1
    return assess_samples(model, samples, limits, progress, among=is_typed)

"""A model scored on other sites' data sets, as in the sewer paper's Table 5, and recalibrated to one of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.model_inputs import MissingColumns
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.rows import without_results
from wqdesk.engine.samples.matching import ColumnQuestion, explain_missing, match_column
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.transfer.recalibration import USUAL_LOCAL, Recalibration, recalibrate


@frozen(eq=False)
class OutsideData:
    name: str
    samples: Samples


@frozen(eq=False)
class OutsideScores:
    """The model on one data set."""

    name: str
    estimates: Estimates
    rows: Ints
    """The samples scored: they have a result and an estimate, and the model was not trained on them."""
    absent: tuple[str, ...]
    """The inputs that the data set lacks."""
    unaided: Outcomes
    """With none of the data set's results known."""
    aided: Outcomes | None
    """With its earlier results known. None if the model cannot use them."""


@frozen(eq=False)
class Transfer:
    """Whole, or so far."""

    model: Model
    scored: tuple[OutsideScores, ...] = ()
    unscored: tuple[tuple[str, Notice], ...] = ()
    """Each data set that cannot test the model, with the reason."""
    chosen: OutsideScores | None = None
    """The one to recalibrate to, if it could be scored."""
    question: Question | None = None
    """About the chosen one: whether a column is one of the model's under another name."""
    recalibration: Recalibration | None = None
    recalibration_failure: Notice | None = None


def transfer(
    model: Model,
    data_sets: Sequence[OutsideData],
    progress: Progress = SILENT,
    *,
    chosen: int = 0,
    most: int = USUAL_LOCAL,
) -> Transfer:
    """Scores the model on each data set, and recalibrates it to the `chosen` one's latest `most` results."""
    study = Transfer(model)
    for place, data in enumerate(data_sets):
        progress.step(0.8 * place / len(data_sets), tr("Scoring the model on {name}", name=data.name))
        try:
            scores = score_outside(model, data, Quiet(progress))
        except UserError as error:
            study = replace(study, unscored=(*study.unscored, (data.name, error.notice)))
        else:
            study = replace(study, scored=(*study.scored, scores), chosen=scores if place == chosen else study.chosen)
    if data_sets:
        study = replace(study, question=_question(model, data_sets[chosen].samples))
    if study.chosen is None:
        return study
    progress.show(study)
    progress.step(0.8, tr("Recalibrating"))
    try:
        return replace(study, recalibration=recalibrate(study.chosen.estimates, study.chosen.rows, most))
    except UserError as error:
        return replace(study, recalibration_failure=error.notice)


def _question(model: Model, samples: Samples) -> Question | None:
    for variable in (model.schema.target, *model.schema.inputs):
        try:
            found = match_column(samples, variable.heading)
        except ColumnQuestion as doubt:
            return doubt.question
        except UserError:  # No answer would make another test the model's.
            continue
        if found is None and (question := explain_missing(samples, variable.heading)):
            return question
    return None


def estimate_anyway(model: Model, samples: Samples, progress: Progress = SILENT) -> tuple[Estimates, list[str]]:
    """Returns the estimates from whichever inputs the sheet has, and the names of those that it lacks."""
    try:
        return estimate(model, samples, progress), []
    except MissingColumns as error:
        return estimate(model, samples, progress, without=error.names), error.names


def score_outside(model: Model, data: OutsideData, progress: Progress = SILENT) -> OutsideScores:
    """Returns the model's outcomes on a data set. Raises UserError if none of its samples can test the model."""
    samples = data.samples
    estimates, absent = estimate_anyway(model, samples, progress)
    rows = np.flatnonzero(~estimates.trained_on & ~np.isnan(estimates.location + estimates.usable))
    if not len(rows) or estimates.measured is None:
        raise _why_unscored(estimates, absent)
    outcomes = estimates.outcomes(rows)
    scores = OutsideScores(data.name, estimates, rows, tuple(absent), unaided=outcomes, aided=None)
    if not model.uses_dates or np.isnat(samples.dates[rows]).all():
        return scores
    hidden = without_results(samples, estimates.measured.name, np.arange(len(samples)))
    blind = estimate(model, hidden, progress, without=absent)
    unaided = replace(outcomes, estimate=blind.estimate[rows], lower=blind.lower[rows], upper=blind.upper[rows])
    return replace(scores, unaided=unaided, aided=outcomes)


def _why_unscored(estimates: Estimates, absent: list[str]) -> UserError:
    if np.isnan(estimates.usable).all():
        target = estimates.model.schema.target.heading.label
        return UserError("no_results", tr("It has no results for {target} to score the model against.", target=target))
    if estimates.trained_on.any():
        return UserError("same_site", tr("The model was trained on these samples, so they cannot test it."))
    if absent:
        text = tr("It lacks {names}, and the model needs at least half of its inputs.", names=listed(absent))
    else:
        text = tr("The samples that have a result lack their inputs. The model needs at least half of them.")
    return UserError("missing_column", text)

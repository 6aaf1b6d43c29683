"""What the views of the studies share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_amount, format_number, sentences, tr, trc, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Outcomes, Scores
from wqdesk.engine.report.charts import Chart, Section, bar_chart
from wqdesk.engine.report.tables import Field
from wqdesk.engine.report.views.model import agreement_chart
from wqdesk.engine.report.views.scores import numbers_of, score_field
from wqdesk.engine.samples.columns import Heading

Study = TypeVar("Study")
CLOSE_SCORE_DIGITS = 4
"""The leaders of a search often differ only in the fourth digit."""


@frozen(eq=False, kw_only=True)
class StudySection(Section, Generic[Study]):
    """A study in words, tables and charts, with the numbers that they were made from."""

    study: Study
    parts: tuple[Section, ...]
    """The same tables and charts, in parts that each fit a screen. A part's summary stands in for the whole's."""


def study_section(
    study: Study,
    title: str,
    summary: str,
    parts: Sequence[Section],
    notices: Sequence[Notice] = (),
    *,
    tone: Tone = Tone.PLAIN,
    figures: Sequence[tuple[str, str]] = (),
) -> StudySection[Study]:
    """Returns the section that holds all of the parts."""
    return StudySection(
        title=title,
        summary=summary,
        tables=tuple(table for part in parts for table in part.tables),
        charts=tuple(chart for part in parts for chart in part.charts),
        notices=tuple(notices),
        tone=tone,
        figures=tuple(figures),
        study=study,
        parts=tuple(parts),
    )


def no_score_notice(name: str, reason: Notice) -> Notice:
    """Returns the warning that one method or data set of several could not be scored."""
    text = sentences(tr("{name} could not be scored.", name=name), reason.text)
    return replace(reason, text=text, severity=Severity.WARNING)


def good_where(marked: Sequence[bool]) -> np.ndarray:
    """Returns the tones that pick out the best rows of a column."""
    return np.where(marked, Tone.GOOD, Tone.PLAIN)


def agreement_charts(outcomes: Mapping[str, Outcomes], target: Heading) -> tuple[Chart, ...]:
    """Returns a chart of estimated against measured for each name, with its R² in the title."""
    charts = []
    for name, own in outcomes.items():
        title = tr("{name}: R² {r2}", name=name, r2=format_number(own.scores().r2, 2))
        charts.append(replace(agreement_chart(own, target), title=title))
    return tuple(charts)


def cross_validated_fields(scores: Sequence[Scores], unit: str | None) -> tuple[Field, ...]:
    """Returns the columns RMSE, MAE and R², for scores from the folds of the training period."""
    titles = {"rmse": tr("Cross-validated RMSE"), "mae": tr("Cross-validated MAE"), "r2": tr("Cross-validated R²")}
    where = tr("In cross-validation, each part of the training period is estimated from the other parts.")
    return _search_fields(scores, unit, titles, where)


def held_out_fields(scores: Sequence[Scores], unit: str | None) -> tuple[Field, ...]:
    """Returns the columns RMSE, MAE and R², for scores from the test period."""
    titles = {"rmse": tr("Test RMSE"), "mae": tr("Test MAE"), "r2": tr("Test R²")}
    return _search_fields(scores, unit, titles, tr("The test samples played no part in the choice."))


def _search_fields(
    scores: Sequence[Scores], unit: str | None, titles: Mapping[str, str], where: str
) -> tuple[Field, ...]:
    fields = (score_field(name, scores, unit, title) for name, title in titles.items())
    return tuple(replace(each, digits=CLOSE_SCORE_DIGITS, help=sentences(each.help, where)) for each in fields)


def rmse_chart(
    title: str, names: Sequence[str], cross_validated: Sequence[Scores], tested: Sequence[Scores], unit: str | None
) -> Chart:
    """Returns the RMSE of each choice in cross-validation, and on the test period once that is known."""
    values: dict[str, Floats] = {tr("Cross-validation"): numbers_of(cross_validated, "rmse")}
    if tested:
        values[trc("held-out period", "Test")] = numbers_of(tested, "rmse")
    return bar_chart(title, with_unit(tr("RMSE"), unit), names, values)


def against_model_in_use(found: Scores, in_use: Scores, unit: str | None) -> str:
    """Returns the sentence that sets a search's result beside the model in use, on the same test samples."""
    rmse = format_amount(in_use.rmse, unit, CLOSE_SCORE_DIGITS)
    if found.rmse < in_use.rmse:
        return tr("The model in use has a higher RMSE on the same samples: {rmse}.", rmse=rmse)
    return tr("That is no gain: the model in use has an RMSE of {rmse} on the same samples.", rmse=rmse)

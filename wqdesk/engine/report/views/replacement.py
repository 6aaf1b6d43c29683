"""A new model beside the one in use, in words, a table and charts."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import dates_of, texts
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import format_amount, format_day, sentences, tr, trn
from wqdesk.engine.monitoring.replacement import Replacement
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.model import agreement_chart
from wqdesk.engine.report.views.scores import USUAL_MEASURES, score_fields

NEAR_TIE = 0.05
"""A difference of this share of the MAE is not worth naming a winner."""


def replacement_section(replacement: Replacement) -> Section:
    """Returns which of the two is better, their scores, and the new model's warnings that the old one lacks."""
    title = tr("New and current model compared")
    known = {notice.code for notice in replacement.old.card.notices}
    warnings = tuple(
        notice
        for notice in replacement.new.card.notices
        if notice.severity is not Severity.INFO and notice.code not in known
    )
    if not len(replacement.old_outcomes):
        reason = tr("The models cannot be compared, because the current one cannot estimate the latest samples.")
        return Section(title, reason, notices=warnings)
    target = replacement.new.schema.target.heading
    scores = [replacement.old_outcomes.scores(), replacement.new_outcomes.scores()]
    fields = (
        Field(tr("Model"), texts([tr("Current"), tr("New")])),
        Field(tr("Method"), texts([replacement.old.card.title, replacement.new.card.title])),
        *score_fields(scores, target.unit, (*USUAL_MEASURES, "bias")),
    )
    charts = (
        replace(agreement_chart(replacement.old_outcomes, target), title=tr("Current model")),
        replace(agreement_chart(replacement.new_outcomes, target), title=tr("New model")),
    )
    summary = sentences(_verdict(replacement), _errors_text(replacement), _training_text(replacement))
    return Section(title, summary, (Table(tr("Comparison"), fields),), charts, warnings)


def _verdict(replacement: Replacement) -> str:
    gain, margin = replacement.gain
    if abs(gain) > margin:
        return tr("The new model is clearly better.") if gain > 0 else tr("The current model is clearly better.")
    if abs(gain) <= NEAR_TIE * replacement.old_outcomes.scores().mae:
        return tr("The two models did about equally well.")
    if gain > 0:
        return tr("The new model did better, but the difference may be chance.")
    return tr("The current model did better, but the difference may be chance.")


def _errors_text(replacement: Replacement) -> str:
    unit = replacement.new.schema.target.heading.unit
    errors = trn(
        "On the latest {count} sample, held out from both, the current model was off by {old} and the new one by "
        "{new}.",
        "On the latest {count} samples, held out from both, the current model was off by {old} on average and the new "
        "one by {new}.",
        len(replacement.old_outcomes),
        old=format_amount(replacement.old_outcomes.scores().mae, unit),
        new=format_amount(replacement.new_outcomes.scores().mae, unit),
    )
    days = np.floor(replacement.old_outcomes.days[~np.isnan(replacement.old_outcomes.days)])
    if not len(days) or days.min() == days.max():
        return errors
    first, last = map(format_day, dates_of(np.array([days.min(), days.max()])))
    return sentences(errors, tr("These samples are from {first} to {last}.", first=first, last=last))


def _training_text(replacement: Replacement) -> str:
    if not replacement.new_results:
        return tr("The final new model also learned from them.")
    return trn(
        "The final new model also learned from them, so it has {count} new result.",
        "The final new model also learned from them, so it has {count} new results.",
        replacement.new_results,
    )

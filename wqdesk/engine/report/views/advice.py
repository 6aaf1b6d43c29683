"""Whether a model is any good: one piece of advice, its reasons, and the table that they are read from."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import median, texts
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_number,
    format_share,
    sentences,
    tr,
    trn,
    with_unit,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Advice, Baseline
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.skill import misses_too_often
from wqdesk.engine.report.charts import Chart, bar_chart
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.scores import score_fields

CONSTANT = "constant"
NO_DIFFERENCE = 0.005


def advice_tone(model: Model) -> Tone:
    """Returns the tone of the model's advice."""
    if model.card.advice is Advice.DO_NOT_USE:
        return Tone.ALARM
    return Tone.WATCH if model.card.advice is Advice.USE_SIMPLER or _is_unproven(model) else Tone.GOOD


def headline(model: Model) -> str:
    """Returns the advice as its first sentence, and then its reasons."""
    card = model.card
    if card.advice is Advice.DO_NOT_USE:
        remedy = tr("Choose inputs that rise and fall with the results, or train again when you have more of them.")
        better = _comparison(model, card.simpler) if worth_offering(model) and card.simpler else remedy
        return sentences(tr("Do not use this model."), _no_skill(model), better)
    if card.simpler:
        advice = tr("Use a simpler method: {method}.", method=card.simpler.title)
        return sentences(advice, _accuracy(model), _comparison(model, card.simpler))
    best = max(_rivals(model), key=lambda each: each.error_ratio)
    if not _is_unproven(model):
        return sentences(tr("Use this model."), _accuracy(model), _comparison(model, best), _narrow(model))
    advice = tr("Use this model with care: rely on its interval, not on the estimate.")
    if not np.ptp(card.held_out.exact[0]):
        alike = tr("All the held-out results were the same, so they cannot show whether it would follow a change.")
        return sentences(advice, alike, _narrow(model))
    doubt = tr(
        "It has not yet shown that it follows the ups and downs of the results (R² = {r2}).",
        r2=format_number(card.held_out.scores().r2, 2),
    )
    return sentences(advice, doubt, _accuracy(model), _comparison(model, best), _narrow(model))


def worth_offering(model: Model) -> bool:
    """Returns whether a simpler method clearly beats the model, and has some skill of its own."""
    card = model.card
    return card.simpler is not None and (card.advice is Advice.USE_SIMPLER or card.simpler.scores.r2 > 0)


def key_figures(model: Model) -> tuple[tuple[str, str], ...]:
    """Returns the model's main scores, each with its caption."""
    held_out = model.card.held_out
    scores = held_out.scores()
    inside = tr("{inside_count} of {count}", inside_count=int(held_out.inside.sum()), count=len(held_out))
    return (
        (tr("Average error (MAE)"), format_amount(scores.mae, model.schema.target.heading.unit)),
        (tr("Inside the {confidence} interval", confidence=format_confidence(model.confidence)), inside),
        (tr("R²"), format_number(scores.r2, 2)),
    )


def scores_table(model: Model) -> Table:
    """Returns the scores of the model and of every simpler method that its headline may mention."""
    card = model.card
    unit = model.schema.target.heading.unit
    # An over-range result has no error, and so is not among the samples here.
    own = replace(card.held_out.scores(), count=len(card.held_out.exact[0]))
    rivals = _rivals(model)
    scores = [own, *(each.scores for each in rivals)]
    fields = [
        Field(tr("Method"), texts([card.title, *(each.title for each in rivals)])),
        *score_fields(scores, unit, ("count", "r2", "rmse", "mae", "mape", "coverage")),
    ]
    paired = np.array([own.mae, *(each.model_mae for each in rivals)])
    if not np.allclose(paired, own.mae):
        meaning = tr(
            "A simpler method may not estimate every sample. This is the model's MAE on the ones that it does."
        )
        fields.append(Field(with_unit(tr("Model's MAE on the same samples"), unit), paired, help=meaning))
    return Table(tr("Scores on held-out samples"), tuple(fields))


def errors_chart(model: Model) -> Chart:
    """Returns the MAE of the model and of each simpler method, as bars."""
    rivals = _rivals(model)
    errors = np.array([model.card.held_out.scores().mae, *(each.scores.mae for each in rivals)])
    names = (model.card.title, *(each.title for each in rivals))
    label = with_unit(tr("MAE"), model.schema.target.heading.unit)
    return bar_chart(tr("Average error of each method (shorter is better)"), label, names, {"": errors})


def _rivals(model: Model) -> list[Baseline]:
    return [*model.card.baselines, _constant(model)]


def _constant(model: Model) -> Baseline:
    """Returns the best constant guess at the held-out results, which is their median."""
    observed, estimate = model.card.held_out.exact
    guess = median(observed)
    title = tr("Always guessing {guess}", guess=format_amount(guess, model.schema.target.heading.unit))
    return Baseline.of(CONSTANT, title, observed, np.full(len(observed), guess), estimate)


def _is_unproven(model: Model) -> bool:
    return not model.card.held_out.scores().r2 > 0


def _no_skill(model: Model) -> str:
    observed, _ = model.card.held_out.exact
    return trn(
        "Tested on {count} sample it had not seen, it was not clearly better than always guessing {guess}.",
        "Tested on {count} samples it had not seen, it was not clearly better than always guessing {guess}.",
        len(observed),
        guess=format_amount(median(observed), model.schema.target.heading.unit),
    )


def _accuracy(model: Model) -> str:
    target = model.schema.target.heading
    scores = model.card.held_out.scores()
    return trn(
        "Tested on {count} sample it had not seen, its estimate of {target} was off by {error}.",
        "Tested on {count} samples it had not seen, its estimates of {target} were off by {error} on average.",
        len(model.card.held_out.exact[0]),
        target=target.short_name,
        error=format_amount(scores.mae, target.unit),
    )


def _narrow(model: Model) -> str:
    if not misses_too_often(model.card.held_out.inside, model.confidence):
        return ""
    return tr("The interval missed more results than expected, so allow some extra margin.")


def _comparison(model: Model, rival: Baseline) -> str:
    """Says how the model's error compares with a simpler method's, and whether the difference could be chance."""
    unit = model.schema.target.heading.unit
    about = {"method": rival.title, "error": format_amount(rival.scores.mae, unit)}
    if abs(1 - rival.error_ratio) < NO_DIFFERENCE:
        return tr("“{method}” did equally well.", method=rival.title)
    if rival.wins:
        share = format_share(1 - 1 / rival.error_ratio)
        difference = tr("“{method}” was {share} closer, with an error of {error}.", share=share, **about)
    else:
        share = format_share(1 - rival.error_ratio)
        difference = tr(
            "It was {share} closer than the best simpler method, “{method}”.",
            share=share,
            method=rival.title,
        )
    shared = ""
    if not np.isclose(rival.model_mae, model.card.held_out.scores().mae):
        shared = tr(
            "That is on the {count} samples that both could estimate, where the model's error was {error}.",
            count=rival.scores.count,
            error=format_amount(rival.model_mae, unit),
        )
    return sentences(difference, shared, tr("The difference could be chance.") if rival.within_chance else "")

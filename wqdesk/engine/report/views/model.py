"""What is said about a model, in the wizard and in the report."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.compliance.verdicts import Alarms
from wqdesk.engine.core.arrays import Floats, texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import first_sentence, listed, sentences, tr, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import NO_BETTER, NO_SKILL, CurvePoint, Outcomes
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, bar_chart, wants_log_axis
from wqdesk.engine.report.document import Block, Facts, Page, Paragraph, Title, notice_paragraph
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.advice import advice_tone, headline, scores_table
from wqdesk.engine.report.wording import moment_text
from wqdesk.engine.samples.columns import ABOVE, Heading

NAMED_SITES = 2


def distinct_name(model: Model, models: Sequence[Model]) -> str:
    """Returns its target, with its sites if another model has the same target."""
    label = model.schema.target.heading.short_name
    if sum(each.schema.target.heading.short_name == label for each in models) < 2:
        return label
    return tr("{target} at {sites}", target=label, sites=listed(model.schema.history.site_names, NAMED_SITES))


def alarms_text(alarms: Alarms) -> str:
    """Returns the missed and false alarms in words. An alarm is an interval that reaches the limit."""
    missed = tr("No sample was over the limit.")
    if alarms.breaches:
        missed = trn(
            "Missed alarms: {missed_count} of {count} sample over the limit.",
            "Missed alarms: {missed_count} of {count} samples over the limit.",
            alarms.breaches,
            missed_count=alarms.missed,
        )
    false = tr("Every sample was over the limit.")
    if alarms.clear:
        false = trn(
            "False alarms: {false_count} of {count} sample under the limit.",
            "False alarms: {false_count} of {count} samples under the limit.",
            alarms.clear,
            false_count=alarms.false,
        )
    return sentences(missed, false)


def _split_by_interval(outcomes: Outcomes, x: Floats, y: Floats) -> list[Series]:
    points = Series("", SeriesKind.POINTS, x, y, describe=outcomes.names.__getitem__)
    exact = outcomes.qualifiers != ABOVE
    outside = ~outcomes.inside & ~np.isnan(outcomes.lower)
    return [
        points.take(
            exact & ~outside, tr("Inside its interval") if not np.isnan(outcomes.lower).all() else "", Tone.GOOD
        ),
        points.take(exact & outside, tr("Outside its interval"), Tone.CONCERN),
        points.take(~exact, tr("Over range, shown at its bound"), Tone.MUTED),
    ]


def agreement_chart(outcomes: Outcomes, target: Heading) -> Chart:
    """Returns the chart of estimates against results."""
    observed = outcomes.observed
    log = wants_log_axis(observed)
    both = np.append(observed, outcomes.estimate)
    ends = np.sort(both[both > 0] if log else both)[[0, -1]] if len(both) else both
    series = (
        *_split_by_interval(outcomes, observed, outcomes.estimate),
        Series("", SeriesKind.GUIDE, ends, ends, Tone.MUTED),
    )
    x_label = with_unit(tr("Measured {target}", target=target.short_name), target.unit)
    y_label = with_unit(tr("Estimated"), target.unit)
    return Chart(tr("Estimated vs. measured"), x_label, y_label, series, log_x=log, log_y=log)


def residual_chart(outcomes: Outcomes, target: Heading) -> Chart:
    """Returns the chart of the residuals against the estimates."""
    estimate = outcomes.estimate
    log = wants_log_axis(outcomes.observed)
    ends = np.sort(estimate[estimate > 0] if log else estimate)
    ends = ends[[0, -1]] if len(ends) else ends
    points = _split_by_interval(outcomes, estimate, outcomes.observed - estimate)
    x_label = with_unit(tr("Estimated {target}", target=target.short_name), target.unit)
    y_label = with_unit(tr("Residual"), target.unit)
    series = *points, Series("", SeriesKind.GUIDE, ends, 0 * ends, Tone.MUTED)
    return Chart(tr("Residuals (measured − estimated)"), x_label, y_label, series, log_x=log)


def curve_chart(curve: tuple[CurvePoint, ...], steps: str, target: Heading) -> Chart:
    """Returns the chart of the error as the learner grew."""
    x = np.array([point.step for point in curve], float)
    series = (
        Series(tr("Training samples"), SeriesKind.LINE, x, np.array([point.training_error for point in curve])),
        Series(tr("Held-out samples"), SeriesKind.LINE, x, np.array([point.held_out_error for point in curve])),
    )
    return Chart(tr("Learning curve"), steps, with_unit(tr("MAE"), target.unit), series)


def importance_chart(model: Model) -> Chart:
    """Returns the chart of the inputs with most influence."""
    shares = 100 * np.array(model.card.importance)
    order = np.argsort(-shares)[:12]
    names = tuple(model.schema.inputs[index].heading.short_name for index in order)
    return bar_chart(tr("Which inputs matter"), tr("Share of influence (%)"), names, {"": shares[order]})


def card_facts(model: Model) -> tuple[tuple[str, str], ...]:
    """Returns every line of the model card."""
    card = model.card
    made = (tr("Trained"), moment_text(card.created)), (tr("wqdesk version"), card.version)
    title = tr("{model} (provisional)", model=card.title) if card.provisional else card.title
    return (tr("Model"), title), *card.facts, *made


def other_notices(model: Model) -> list[Notice]:
    """Returns the card's notices, but for those that its headline already covers."""
    return [each for each in model.card.notices if each.code not in (NO_SKILL, NO_BETTER)]


def facts_table(model: Model) -> Table:
    """Returns the model card's facts and notes as a table."""
    notes = ((tr("Note"), each.text) for each in other_notices(model))
    names, details = zip(*card_facts(model), *notes, strict=True)
    return Table(tr("Model card"), (Field(tr("Item"), texts(names)), Field(tr("Detail"), texts(details))))


def model_page(model: Model, name: str = "") -> Page:
    """Returns the model card, as a page of a report."""
    card = model.card
    target = model.schema.target.heading
    table = scores_table(model)
    advice, reasons = first_sentence(headline(model))
    notices = other_notices(model)
    blocks: tuple[Block, ...] = (
        Title(tr("Model card: {model}", model=model.name)),
        Paragraph(advice, advice_tone(model), headline=True),
        Paragraph(reasons),
        *(notice_paragraph(each) for each in notices if each.severity is not Severity.INFO),
        table,
        agreement_chart(card.held_out, target),
        residual_chart(card.held_out, target),
        Facts(tr("Data and settings"), card_facts(model)),
        *(notice_paragraph(each) for each in notices if each.severity is Severity.INFO),
        Facts(tr("What the scores mean"), tuple((field.name, field.help) for field in table.fields if field.help)),
        importance_chart(model),
    )
    return Page(name or tr("Model card"), blocks)

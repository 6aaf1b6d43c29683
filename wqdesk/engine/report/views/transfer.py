"""A model at other sites in words, tables and charts."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_share,
    listed,
    sentences,
    tr,
    trn,
    with_unit,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.skill import FEWEST_TO_JUDGE, lacks_skill, misses_too_often
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.scores import USUAL_MEASURES, score_fields
from wqdesk.engine.report.views.study import StudySection, agreement_charts, good_where, no_score_notice, study_section
from wqdesk.engine.studies.transfer.adaptation import CORRECTED, FINE_TUNED, LOCAL_RATIO, UNCHANGED
from wqdesk.engine.studies.transfer.evaluation import OutsideScores, Transfer
from wqdesk.engine.studies.transfer.recalibration import Recalibration

TITLE = tr("Another site")
ADAPTATION_TITLES = {
    UNCHANGED: tr("Base estimate"),
    CORRECTED: tr("Corrected"),
    FINE_TUNED: tr("Fine-tuned"),
    LOCAL_RATIO: tr("Local ratio"),
}


def transfer_section(study: Transfer) -> StudySection[Transfer]:
    """Returns the sewer paper's Table 5, with a row for each data set, and the recalibration to one of them."""
    if not study.scored:
        invitation = tr("Add one or more workbooks from other sites, to see how the model does there.")
        reasons = [_unscored_notice(name, reason) for name, reason in study.unscored]
        notices = [replace(each, severity=Severity.INFO) if each.code == "same_site" else each for each in reasons]
        return study_section(study, TITLE, invitation, (), notices)
    outcomes = {each.name: each.unaided for each in study.scored}
    charts = agreement_charts(outcomes, study.model.schema.target.heading)
    finding, tone = _finding(study)
    summary = sentences(finding, _scores_text(study))
    parts = [Section(tr("Finding"), summary, (_data_sets_table(study),), charts, tone=tone)]
    if study.recalibration and study.chosen:
        parts.append(_recalibration(study.chosen, study.recalibration))
        summary = sentences(summary, parts[-1].summary)
    return study_section(study, TITLE, summary, parts, _notices(study), tone=tone)


def _unscored_notice(name: str, reason: Notice) -> Notice:
    notice = no_score_notice(name, reason)
    if not reason.options or reason.code == "missing_column":
        return notice
    remedy = tr("Select it under “Recalibrate to”, and check how it was read.")
    return replace(notice, text=sentences(notice.text, remedy), options="")


def _notices(study: Transfer) -> list[Notice]:
    # That the model's own workbook cannot test it needs no saying, once another can.
    notices = [_unscored_notice(name, reason) for name, reason in study.unscored if reason.code != "same_site"]
    if study.recalibration_failure:
        notices.append(replace(study.recalibration_failure, severity=Severity.WARNING))
    for each in study.scored:
        if each.absent:
            text = tr(
                "{name} has no {inputs}, so a robust line on the other inputs stands in for the model.",
                name=each.name,
                inputs=listed(each.absent),
            )
            notices.append(Notice("missing_input", text))
        if count := int(each.estimates.trained_on.sum()):
            text = trn(
                "{count} sample of {name} is left out, because the model was trained on it.",
                "{count} samples of {name} are left out, because the model was trained on them.",
                count,
                name=each.name,
            )
            notices.append(Notice("trained_on", text))
    if study.recalibration:
        notices += [notice for notice in study.recalibration.model.card.notices if notice.code != "provisional"]
    return notices


def _finding(study: Transfer) -> tuple[str, Tone]:
    """Says whether the model can be used as it is: it must keep its skill, and its intervals must hold."""
    faults = [_fault(each, study.model.confidence) for each in study.scored]
    tone = Tone.WATCH if any(faults) else Tone.GOOD
    if len(faults) == 1:
        name = study.scored[0].name
        if faults[0]:
            return sentences(tr("Do not use the model as it is on {name}.", name=name), faults[0]), tone
        if len(study.scored[0].unaided) < FEWEST_TO_JUDGE:
            return tr("There are too few results in {name} to judge the model there.", name=name), Tone.PLAIN
        return tr("The model holds up on {name}.", name=name), tone
    if not any(faults):
        return tr("No problem shows on any of the {count} data sets.", count=len(faults)), tone
    names = [each.name for each, fault in zip(study.scored, faults, strict=True) if fault]
    finding = tr(
        "The model fails on {failed_count} of the {count} data sets.", failed_count=len(names), count=len(faults)
    )
    return sentences(finding, tr("Do not use the model as it is on {name}.", name=listed(names))), tone


def _fault(data: OutsideScores, confidence: float) -> str:
    if lacks_skill(*data.unaided.exact):
        return tr("There it is not clearly better than a constant guess.")
    if misses_too_often(data.unaided.inside, confidence):
        return tr(
            "Only {share} of the results there fell inside the {confidence} interval.",
            share=format_share(data.unaided.scores().coverage),
            confidence=format_confidence(confidence),
        )
    return ""


def _scores_text(study: Transfer) -> str:
    model = study.model

    def mae(outcomes: Outcomes) -> str:
        return format_amount(outcomes.scores().mae, model.schema.target.heading.unit)

    at_home = tr("Its MAE is {mae} on its own held-out samples.", mae=mae(model.card.held_out))
    if len(study.scored) > 1:
        ranked = sorted(study.scored, key=lambda each: each.unaided.scores().mae)
        elsewhere = tr(
            "Elsewhere it ranges from {least} on {best} to {most} on {worst}.",
            least=mae(ranked[0].unaided),
            best=ranked[0].name,
            most=mae(ranked[-1].unaided),
            worst=ranked[-1].name,
        )
        return sentences(at_home, elsewhere)
    only = study.scored[0]
    elsewhere = trn(
        "On {count} sample from {name}, it is {mae}.",
        "On {count} samples from {name}, it is {mae}.",
        len(only.unaided),
        name=only.name,
        mae=mae(only.unaided),
    )
    if only.aided is None:
        return sentences(at_home, elsewhere)
    return sentences(at_home, elsewhere, tr("Using that site's earlier results, it is {mae}.", mae=mae(only.aided)))


def _data_sets_table(study: Transfer) -> Table:
    schema = study.model.schema
    unit = schema.target.heading.unit
    headings = [variable.heading for variable in schema.inputs]

    def inputs_of(data: OutsideScores) -> str:
        return ", ".join(heading.label for heading in headings if heading.name not in data.absent)

    scores = [study.model.card.held_out.scores(), *(each.unaided.scores() for each in study.scored)]
    fields = [
        Field(tr("Data set"), texts([tr("Its own held-out samples"), *(each.name for each in study.scored)])),
        *score_fields(scores, unit, ("count", *USUAL_MEASURES)),
    ]
    aided = np.array([np.nan if each.aided is None else each.aided.scores().mae for each in study.scored])
    if not np.isnan(aided).all():
        meaning = tr(
            "The MAE when each estimate may use that data set's results from {days} or more days before.",
            days=f"{schema.delay:g}",
        )
        fields.append(Field(with_unit(tr("MAE using earlier results"), unit), np.append(np.nan, aided), help=meaning))
    every_input = ", ".join(heading.label for heading in headings)
    fields.append(Field(tr("Inputs"), texts([every_input, *map(inputs_of, study.scored)])))
    note = tr("The model is given none of another site's results, unless the column says so.")
    return Table(tr("The model on each data set"), tuple(fields), note)


def _on_same_samples(whole: Outcomes, some: Outcomes) -> Outcomes:
    """Returns the estimates in `whole` for the samples of `some`, in their order."""
    places = {name: place for place, name in enumerate(whole.names)}
    rows = [places[name] for name in some.names]
    return replace(some, estimate=whole.estimate[rows], lower=whole.lower[rows], upper=whole.upper[rows])


def _recalibration(data: OutsideScores, recalibration: Recalibration) -> Section:
    model = recalibration.model
    target = model.schema.target.heading
    as_it_is = _on_same_samples(data.unaided, model.card.held_out)
    rows: dict[str, Outcomes] = {tr("The model as it is"): as_it_is}
    rows |= {ADAPTATION_TITLES[key]: own for key, own in recalibration.outcomes.items()}
    rows[tr("Expected from recalibrating")] = model.card.held_out
    meaning = tr(
        "Base estimate: without the corrections that the model learned at its own site. "
        "Corrected: that estimate times one local factor. Fine-tuned: its slopes, or a network's last layer, are "
        "adjusted too. Local ratio: a multiple of COD or a similar test, with no model."
    )
    tones = good_where([key == recalibration.winner for key in (None, *recalibration.outcomes, None)])
    fields = (
        Field(tr("Method"), texts(list(rows)), help=meaning, tones=tones),
        *score_fields([own.scores() for own in rows.values()], target.unit),
    )
    note = tr(
        "Each sample is left out in turn and estimated from the others, with a {confidence} interval. "
        "The last row also leaves it out when the method is chosen, so it is the fairest.",
        confidence=format_confidence(model.confidence),
    )
    drawn: dict[str, Outcomes] = {tr("The model as it is"): as_it_is, tr("Recalibrated"): model.card.held_out}
    title = tr("Recalibration")
    summary = _recalibration_text(data.name, recalibration, as_it_is)
    return Section(title, summary, (Table(title, fields, note),), agreement_charts(drawn, target))


def _recalibration_text(name: str, recalibration: Recalibration, as_it_is: Outcomes) -> str:
    """Says whether recalibrating helps. It goes by the last row, since the winner's own score is flattered."""
    unit = recalibration.model.schema.target.heading.unit
    expected = recalibration.model.card.held_out
    errors = tr(
        "On the latest {count} results of {name}, the MAE is {mae} when recalibrated and {before} as the model is.",
        count=len(expected),
        name=name,
        mae=format_amount(expected.scores().mae, unit),
        before=format_amount(as_it_is.scores().mae, unit),
    )
    if expected.clearly_beats(as_it_is):
        method = ADAPTATION_TITLES[recalibration.winner]
        return sentences(tr("Recalibrating helps, and “{method}” works best.", method=method), errors)
    return sentences(tr("Recalibrating brings no clear gain."), errors)

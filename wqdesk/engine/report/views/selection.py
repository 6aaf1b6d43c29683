"""A selection of inputs in words, tables and charts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount, format_number, listed, sentences, tr, trn
from wqdesk.engine.report.charts import Section, bar_chart
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.scores import numbers_of
from wqdesk.engine.report.views.study import (
    CLOSE_SCORE_DIGITS,
    StudySection,
    against_model_in_use,
    agreement_charts,
    cross_validated_fields,
    good_where,
    held_out_fields,
    rmse_chart,
    study_section,
)
from wqdesk.engine.studies.search_folds import Subset
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, MI, PCA, PEARSON, InputRanking
from wqdesk.engine.studies.selection.selection import FeatureSelection

TITLE = tr("Choose inputs")
TOP = 10
MOST_BARS = 8
# As shares of the best subset's RMSE.
NOTABLE_GAP = 0.1
SLIGHT_GAP = 0.02
LEAST_R2_FOR_PERCENTAGES = 0.1
METHOD_TITLES: dict[str, str] = {
    PEARSON: tr("Pearson correlation"),
    PCA: tr("PCA influence"),
    MI: tr("Mutual information"),
    EXHAUSTIVE: tr("Exhaustive search"),
}
SCORE_MEANINGS = {
    PEARSON: tr("The score is the size of Pearson's r with the target: 1 is a straight line, and 0 is none."),
    PCA: tr(
        "The score is the size of an input's influence: the sum of its loadings on the first three principal "
        "components, each weighted by its share of the variance. PCA ignores the target."
    ),
    MI: tr(
        "The score is the mutual information, in nats: how much the inputs together reveal about the target, along "
        "any curve. Higher is better. Inputs are listed in the order they were added."
    ),
    EXHAUSTIVE: tr("The score is the cross-validated RMSE within the training period. Lower is better."),
}
SINGLE_SCORES = {PEARSON: tr("Pearson's r"), PCA: tr("Influence")}


@frozen(eq=False, kw_only=True)
class SubsetTable(Table):
    """A table whose rows are sets of inputs."""

    subsets: tuple[Subset, ...]


def selection_section(selection: FeatureSelection) -> StudySection[FeatureSelection]:
    """Returns the best inputs, then what each adds, how each method ranks them, and the test samples."""
    parts = [_best_inputs(selection)]
    if selection.additions:
        parts.append(_additions(selection))
    if selection.picks:
        parts.append(_rankings(selection))
    if selection.finished:
        parts.append(_agreement(selection))
    return study_section(selection, TITLE, _summary(selection), parts, selection.notices)


def search_effort(selection: FeatureSelection, searched: InputRanking) -> str:
    """Returns how many subsets the exhaustive search scored, and on which samples."""
    if searched.finalists == searched.evaluated:
        sets = trn("The search scored {count} subset.", "The search scored {count} subsets.", searched.evaluated)
    else:
        sets = tr(
            "The search screened {count} subsets and fully scored the {finalist_count} most promising.",
            count=searched.evaluated,
            finalist_count=searched.finalists,
        )
    return sentences(sets, _on_long_record(selection))


def ranking_table(selection: FeatureSelection, ranking: InputRanking) -> Table:
    """Returns one method's ranking."""
    meaning = SCORE_MEANINGS[ranking.method]
    if ranking.method == MI:
        steps = sorted(ranking.entries, key=lambda entry: len(entry.inputs))
        subsets = tuple(entry.inputs for entry in steps)
        tones = good_where([entry is ranking.entries[0] for entry in steps])
        fields = (
            Field(tr("Step"), np.arange(1, len(steps) + 1)),
            Field(tr("Inputs"), texts(_added_names(selection, subsets)), tones=tones),
            Field(tr("Information (nats)"), np.array([entry.score for entry in steps]), help=meaning),
        )
        return SubsetTable(METHOD_TITLES[MI], fields, meaning, subsets=subsets)
    entries = ranking.entries[:TOP] if ranking.method == EXHAUSTIVE else ranking.entries
    subsets = tuple(entry.inputs for entry in entries)
    rank = Field(tr("Rank"), np.arange(1, len(entries) + 1))
    inputs = _inputs_field(selection, subsets)
    if ranking.method == EXHAUSTIVE:
        errors = cross_validated_fields([entry.scores for entry in entries if entry.scores], selection.target.unit)
        return SubsetTable(tr("Top ten subsets"), (rank, inputs, *errors), meaning, subsets=subsets)
    signed = np.array([entry.score * entry.sign for entry in entries])
    score = Field(SINGLE_SCORES[ranking.method], signed, help=meaning)
    return Table(METHOD_TITLES[ranking.method], (rank, inputs, score), meaning)


def _on_long_record(selection: FeatureSelection) -> str:
    if not selection.quick_samples:
        return ""
    return tr(
        "The record is long, so subsets were scored on {count} training samples, in two folds.",
        count=selection.quick_samples,
    )


def _summary(selection: FeatureSelection) -> str:
    if not selection.picks:
        scored = sum(ranking.finalists for ranking in selection.rankings)
        return trn("Searching: {count} subset scored so far.", "Searching: {count} subsets scored so far.", scored)
    best = selection.best
    unit = selection.target.unit
    facts = {"target": selection.target.short_name, "inputs": listed(selection.labels(best.inputs))}
    if selection.in_use and selection.in_use.scores().rmse <= best.test.rmse:
        winner = sentences(
            tr("Keep your current inputs: the search found none that do better."),
            tr("Its best choice for {target} was {inputs}.", **facts),
        )
    elif best.scores.r2 <= 0 or best.test.r2 <= 0:
        winner = tr("Even the best inputs, {inputs}, estimate {target} poorly.", **facts)
    else:
        winner = trn(
            "The best input for {target} is {inputs}.",
            "The best inputs for {target} are {inputs}.",
            len(best.inputs),
            **facts,
        )
    basis = trn(
        "The choice was made by cross-validation from {count} candidate, with the model “{model}”.",
        "The choice was made by cross-validation from {count} candidates, with the model “{model}”.",
        len(selection.candidates),
        model=selection.recipe.method.title,
    )
    if not np.isfinite(best.test.rmse):
        return sentences(winner, basis)
    tested: str = trn(
        "On {count} test sample, its RMSE is {rmse}.",
        "On {count} test samples, its RMSE is {rmse}.",
        best.test.count,
        rmse=format_amount(best.test.rmse, unit, CLOSE_SCORE_DIGITS),
    )
    if best.test.r2 <= 0:
        tested = trn(
            "On {count} test sample, it does no better than the plain average.",
            "On {count} test samples, it does no better than their plain average.",
            best.test.count,
        )
    elif best.scores.r2 <= 0:
        tested = sentences(tr("In cross-validation, it does no better than the plain average."), tested)
    in_use = against_model_in_use(best.test, selection.in_use.scores(), unit) if selection.in_use else ""
    return sentences(winner, basis, tested, in_use, *_rivals(selection))


def _rivals(selection: FeatureSelection) -> list[str]:
    """Returns where a table shows a set that beats the best: on the test samples, or with fewer inputs."""
    best = selection.best
    rivals: list[str] = []
    on_test = min(selection.picks, key=lambda pick: pick.test.rmse)
    facts = {
        "method": METHOD_TITLES[on_test.method],
        "rmse": format_amount(on_test.test.rmse, selection.target.unit, CLOSE_SCORE_DIGITS),
    }
    if on_test.outcomes and best.outcomes and on_test.outcomes.clearly_beats(best.outcomes, squared=True):
        rivals.append(tr("The choice of “{method}” did better on the test samples, with an RMSE of {rmse}.", **facts))
    elif on_test.test.rmse < (1 - NOTABLE_GAP) * best.test.rmse:
        rivals.append(tr("The choice of “{method}” had a lower test RMSE, {rmse}, but that may be chance.", **facts))
    as_good = [each.inputs for each in selection.additions if each.scores.rmse <= (1 + SLIGHT_GAP) * best.scores.rmse]
    if (fewest := min(as_good, key=len, default=best.inputs)) and len(fewest) < len(best.inputs):
        rivals.append(tr("Using only {inputs} cross-validates about as well.", inputs=listed(selection.labels(fewest))))
    return rivals


def _inputs_field(selection: FeatureSelection, subsets: Sequence[Subset], good: Sequence[bool] = ()) -> Field:
    names = [", ".join(selection.labels(subset)) for subset in subsets]
    return Field(tr("Inputs"), texts(names), tones=good_where(good) if good else None)


def _added_names(selection: FeatureSelection, subsets: Sequence[Subset]) -> list[str]:
    labels = [selection.candidates[subset[-1]].short_name for subset in subsets]
    return [label if len(subset) == 1 else f"+ {label}" for subset, label in zip(subsets, labels, strict=True)]


def _best_inputs(selection: FeatureSelection) -> Section:
    """Returns each method's choice side by side, and the exhaustive search's top ten."""
    tables = [_side_by_side(selection)] if selection.picks else []
    if searched := selection.ranking(EXHAUSTIVE):
        top = ranking_table(selection, searched)
        tables.append(replace(top, note=sentences(top.note, search_effort(selection, searched))) if tables else top)
    charts = []
    if len(picks := selection.picks) > 1:
        titles = [METHOD_TITLES[pick.method] for pick in picks]
        tested = [pick.test for pick in picks] if selection.finished else []
        scores = [pick.scores for pick in picks]
        charts.append(rmse_chart(tr("Error of each method's choice"), titles, scores, tested, selection.target.unit))
    return Section(tr("Best inputs"), "", tuple(tables), tuple(charts))


def _side_by_side(selection: FeatureSelection) -> Table:
    picks = selection.picks
    unit = selection.target.unit
    subsets = tuple(pick.inputs for pick in picks)
    fields = [
        Field(tr("Method"), texts([METHOD_TITLES[pick.method] for pick in picks])),
        _inputs_field(selection, subsets, [pick is selection.best for pick in picks]),
        cross_validated_fields([pick.scores for pick in picks], unit)[0],
        *(held_out_fields([pick.test for pick in picks], unit) if selection.finished else ()),
    ]
    advice = tr("Choose by the cross-validated error. Choosing by the test error would make the winner look too good.")
    note = sentences(advice, _on_long_record(selection))
    return SubsetTable(tr("Each method's choice"), tuple(fields), note, subsets=subsets)


def _agreement(selection: FeatureSelection) -> Section:
    outcomes = {METHOD_TITLES[pick.method]: pick.outcomes for pick in selection.picks if pick.outcomes is not None}
    summary = sentences(
        tr("Each method's inputs are tried on the same test samples."),
        tr("A point on the dashed line is a perfect estimate."),
    )
    return Section(tr("Estimated vs. measured"), summary, charts=agreement_charts(outcomes, selection.target))


def _rankings(selection: FeatureSelection) -> Section:
    """Returns a row for each candidate, with a column and a chart for each method's view of it."""
    names = np.array(selection.labels(range(len(selection.candidates))), object)
    fields = []
    charts = []
    leaders = []
    for ranking in selection.rankings:
        field, strengths = _ranking_field(ranking, len(names))
        order = np.argsort(-strengths, kind="stable")[: min(np.count_nonzero(strengths), MOST_BARS)]
        fields.append(field)
        leaders.append(strengths == strengths.max())
        if ranking.method != MI:
            bars = {"": field.values[order]}
            charts.append(bar_chart(METHOD_TITLES[ranking.method], field.name, list(names[order]), bars))
    votes = np.sum(leaders, axis=0)
    summary = trn(
        "The top input by {first_count} of {count} method is {input}.",
        "The top input by {first_count} of {count} methods is {input}.",
        len(leaders),
        input=names[votes.argmax()],
        first_count=int(votes.max()),
    )
    if votes.max() == 1 < len(leaders):
        summary = tr("The methods disagree on which input ranks first.")
    rows = np.array(list(dict.fromkeys((*selection.rankings[0].order, *range(len(names))))))
    ordered = (replace(field, values=field.values[rows]) for field in fields)
    table = Table(tr("Input rankings"), (Field(tr("Input"), names[rows]), *ordered))
    return Section(table.title, summary, (table,), tuple(charts))


def _ranking_field(ranking: InputRanking, count: int) -> tuple[Field, Floats]:
    """Returns a method's figure for each candidate, and how highly the method ranks it, with 0 for not at all."""
    if ranking.method == EXHAUSTIVE:
        members = [column for entry in ranking.entries[:TOP] for column in entry.inputs]
        counts = np.bincount(members, minlength=count)
        help = tr("An input that is in nearly all of the top ten subsets matters. The others are interchangeable.")
        return Field(tr("Times in the top ten"), counts, help=help), counts.astype(float)
    values = np.full(count, np.nan)
    if ranking.method == MI:
        added = max((entry.inputs for entry in ranking.entries), key=len)
        values[list(added)] = np.arange(1, len(added) + 1)
        return Field(tr("Order by mutual information"), values, AS_TYPED, SCORE_MEANINGS[MI]), np.nan_to_num(1 / values)
    values[list(ranking.order)] = [entry.score * entry.sign for entry in ranking.entries]
    return Field(SINGLE_SCORES[ranking.method], values, help=SCORE_MEANINGS[ranking.method]), abs(values)


def _additions(selection: FeatureSelection) -> Section:
    """Returns the baseline alone and with inputs added, as in the sewer paper's Table 2."""
    subsets = tuple(each.inputs for each in selection.additions)
    scores = [each.scores for each in selection.additions]
    names = [" + ".join(selection.labels(subset)) for subset in subsets]
    r2 = numbers_of(scores, "r2")
    rmse = numbers_of(scores, "rmse")
    against = tr("Compared with the first row. A negative number means that the added inputs made it worse.")
    rmse_field, mae_field, r2_field = cross_validated_fields(scores, selection.target.unit)
    fields = (
        Field(tr("Inputs"), texts(names)),
        r2_field,
        Field(
            tr("Improvement in R² (%)"),
            _percent_of_first(r2 - r2[0], r2[0] * (r2[0] >= LEAST_R2_FOR_PERCENTAGES)),
            digits=2,
            help=against,
        ),
        rmse_field,
        Field(tr("Reduction in RMSE (%)"), _percent_of_first(rmse[0] - rmse, rmse[0]), digits=2, help=against),
        mae_field,
    )
    table = SubsetTable(tr("What each input adds"), fields, against, subsets=subsets)
    best = int(rmse.argmin())
    facts = {"baseline": names[0], "alone": format_number(r2[0], 3)}
    if r2[best] <= 0:
        summary = tr(
            "None of these inputs estimates {target} better than its plain average.", target=selection.target.short_name
        )
    elif best:
        added = listed(selection.labels(subsets[best][1:]))
        summary = tr(
            "Adding {inputs} to {baseline} raises R² from {alone} to {r2}.",
            inputs=added,
            r2=format_number(r2[best], 3),
            **facts,
        )
    else:
        summary = tr("No added input improves on {baseline} alone, whose R² is {alone}.", **facts)
    return Section(table.title, summary, (table,))


def _percent_of_first(changes: Floats, first: float) -> Floats:
    percentages = np.full(len(changes), np.nan)
    if first > 0:
        percentages[1:] = 100 * changes[1:] / first
    return percentages

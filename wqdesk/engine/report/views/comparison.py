"""The comparison of methods in words, tables and charts."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import format_amount, listed, sentences, tr, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.learners.kernel_machines import SVR_SAMPLES
from wqdesk.engine.models.card import WORTHWHILE_GAIN
from wqdesk.engine.models.skill import beats_constant, lacks_skill
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.scores import score_field, score_fields
from wqdesk.engine.report.views.study import StudySection, agreement_charts, good_where, no_score_notice, study_section
from wqdesk.engine.studies.comparison import ONE_INPUT, Comparison
from wqdesk.engine.studies.experiment import Arm, Experiment
from wqdesk.engine.training.methods import RECOMMENDED

TITLE = tr("Compare")
PAPERS_METHOD_TITLES = {
    "bp-lbfgs": tr("BP network, L-BFGS"),
    "bp-adam": tr("BP network, Adam"),
    "bp-sgd": tr("BP network, SGD"),
    "boostforest": tr("Weighted BoostForest"),
    "boostforest-equal": tr("Equal BoostForest"),
    "rf": tr("Random forest"),
    "gbrt": tr("Gradient boosting"),
    "svr": tr("Support vector regression"),
    "rvm": tr("Relevance vector machine"),
    "bp-32-16": tr("32-16 network"),
}
PARAMETER_RULE = tr(
    "K counts every fitted number: weights and biases, kernel weights, a tree's cuts, and the values or lines at its "
    "nodes. AIC and BIC charge for all of them, so they are harsh on forests."
)


def arm_title(arm: Arm, experiment: Experiment) -> str:
    """Returns the name of one of the comparison's methods."""
    if arm.key == ONE_INPUT:
        place = experiment.recipe.inputs.index(arm.recipe.inputs[0])
        return tr("{input} alone", input=experiment.dataset.inputs[place].heading.short_name)
    return PAPERS_METHOD_TITLES.get(arm.key) or arm.recipe.method.title


def comparison_section(comparison: Comparison) -> StudySection[Comparison]:
    """Returns the table of scores, the errors as bars, and each method's estimates against the results."""
    experiment = comparison.experiment
    titles = [arm_title(each.arm, experiment) for each in comparison.methods]
    parts = [Section(tr("Finding"), "", (_scores_table(comparison, titles),), (_errors_chart(comparison, titles),))]
    if comparison.finished:
        outcomes = {title: each.outcomes for title, each in zip(titles, comparison.methods, strict=True)}
        summary: str = tr("The closer the points lie to the dashed line, the better the method.")
        if comparison.repeats > 1:
            summary = sentences(summary, tr("These are from the first repeat."))
        charts = agreement_charts(outcomes, experiment.dataset.target.heading)
        parts.append(Section(tr("Estimated vs. measured"), summary, charts=charts))
    failures = [no_score_notice(arm_title(each.arm, experiment), each.reason) for each in comparison.failures]
    summary, tone = _finding(comparison, titles[0])
    return study_section(comparison, TITLE, summary, parts, [*failures, *experiment.notices], tone=tone)


def _finding(comparison: Comparison, best_title: str) -> tuple[str, Tone]:
    """Says whether any method clearly beats the recommended one."""
    unit = comparison.experiment.dataset.target.heading.unit
    best = comparison.methods[0]
    own = comparison.recommended
    about = {"method": best_title, "mae": format_amount(best.scores.mae, unit)}
    if not comparison.finished:
        return tr("“{method}” has the lowest error so far: {mae}.", **about), Tone.PLAIN
    errors: str = tr("The lowest MAE is {mae}.", mae=about["mae"])
    if own is not best:
        errors = tr(
            "“{method}” has an MAE of {mae}, and the recommended model has {own}.",
            own=format_amount(own.scores.mae, unit),
            **about,
        )
    if best.scores.count < own.scores.count:
        partial = tr(
            "“{method}” could estimate only {count} of the samples.", method=best_title, count=best.scores.count
        )
        errors = sentences(errors, partial)
    is_worthwhile = best.scores.mae < (1 - WORTHWHILE_GAIN) * own.scores.mae
    doubt = ""
    if lacks_skill(*own.reported.exact) and not beats_constant(*best.reported.exact):
        finding, tone = tr("Even the best method is not clearly better than a constant guess."), Tone.WATCH
    elif own is best:
        finding, tone = tr("“{method}” is the most accurate method.", method=best_title), Tone.GOOD
        if len(comparison.methods) > 1 and not best.on_shared.clearly_beats(comparison.methods[1].on_shared):
            finding = tr("No method does better than “{method}”.", method=best_title)
    elif comparison.advised is best:
        finding, tone = tr("“{method}” is clearly better than the recommended model.", method=best_title), Tone.PLAIN
    else:
        finding, tone = tr("No method is clearly better than the recommended model."), Tone.GOOD
        doubt = tr("The difference could be chance.") if is_worthwhile else ""
    return sentences(finding, errors, doubt, _conditions(comparison)), tone


def _conditions(comparison: Comparison) -> str:
    own = comparison.recommended
    count = max(each.scores.count for each in comparison.methods)
    if comparison.experiment.by_date:
        tested = trn("The test used the latest {count} sample.", "The test used the latest {count} samples.", count)
    else:
        tested = trn("The test used {count} random sample.", "The test used {count} random samples.", count)
    repeats = tr("Scores are averages of {count} repeats.", count=comparison.repeats) if comparison.repeats > 1 else ""
    if comparison.as_published:
        aids = tr("The papers' methods are as published, with no log scale and no use of earlier results.")
    else:
        aids = tr(
            "The papers' methods are not as published: they also use log scales, site, season and recent results."
        )
    elsewhere = ""
    if len(own.reported) != len(own.outcomes):
        elsewhere = tr(
            "The Model page scores the recommended model on {count} samples, where its MAE is {mae}.",
            count=len(own.reported),
            mae=format_amount(own.reported.scores().mae, comparison.experiment.dataset.target.heading.unit),
        )
    return sentences(tested, repeats, aids, elsewhere)


def _scores_table(comparison: Comparison, titles: list[str]) -> Table:
    methods = comparison.methods
    experiment = comparison.experiment
    unit = experiment.dataset.target.heading.unit
    scores = [each.scores for each in methods]
    is_uneven = len({each.count for each in scores}) > 1
    criteria = tr("It uses the n test samples that every method can estimate. Lower is better.")
    fields = (
        Field(tr("Method"), texts(titles)),
        *score_fields(scores, unit, ("count",) if is_uneven else ()),
        replace(score_field("mae", scores, unit), tones=good_where([each.mae == scores[0].mae for each in scores])),
        score_field("mape", scores, unit),
        Field(
            tr("MSE ({unit})²", unit=unit) if unit else tr("MSE"),
            np.array([each.mse for each in methods]),
            help=tr("Mean squared error: the square of RMSE."),
        ),
        *score_fields(scores, unit, ("rmse", "r2", "coverage")),
        Field(
            tr("AIC"),
            np.array([each.aic for each in methods]),
            help=sentences(tr("Akaike's information criterion is n ln(MSE) + 2K."), criteria),
        ),
        Field(
            tr("BIC"),
            np.array([each.bic for each in methods]),
            help=sentences(tr("The Bayesian information criterion is n ln(MSE) + K ln(n)."), criteria),
        ),
        Field(
            tr("Time (s)"),
            np.array([each.seconds for each in methods]).round(3),
            digits=2,
            help=tr("The time to fit, calibrate and test the method once."),
        ),
        Field(tr("K"), np.array([each.parameters for each in methods]).round(), digits=1, help=PARAMETER_RULE),
    )
    inputs = listed([variable.heading.label for variable in experiment.dataset.inputs])
    note = sentences(tr("Inputs: {inputs}.", inputs=inputs), tr("K is the number of fitted parameters."))
    if is_uneven:
        note = sentences(note, tr("A method with one input cannot estimate a sample that lacks it."))
    if experiment.training.sum() > SVR_SAMPLES:
        drawn = tr("Support vector regression learned from {count} of the training samples.", count=SVR_SAMPLES)
        note = sentences(note, drawn)
    return Table(tr("Methods compared"), fields, note)


def _errors_chart(comparison: Comparison, titles: list[str]) -> Chart:
    label = with_unit(tr("MAE"), comparison.experiment.dataset.target.heading.unit)
    errors = np.array([each.scores.mae for each in comparison.methods])
    ends = np.array([each.mae_range for each in comparison.methods])
    is_own = np.array([each.arm.key == RECOMMENDED for each in comparison.methods])
    places = np.arange(len(titles), dtype=float)
    ranges = (ends[:, 0], ends[:, 1]) if comparison.repeats > 1 else None
    # A second series of bars would halve their width, so the recommended model's is marked with a point.
    series = (
        Series("", SeriesKind.BARS, places, errors, Tone.GOOD, ranges=ranges),
        Series(tr("Recommended"), SeriesKind.POINTS, places[is_own], errors[is_own], Tone.MEASURED),
    )
    title = tr("Average error of each method (shorter is better)")
    if ranges:
        title = tr("Average error of each method, with its range over the repeats")
    return Chart(title, "", label, series, tuple(titles))

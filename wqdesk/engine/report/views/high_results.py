"""The corrections for high results, and the bootstrap interval, in words, tables and charts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, texts
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import format_amount, format_confidence, format_share, sentences, tr, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind, wants_log_axis
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.model import residual_chart
from wqdesk.engine.report.views.samples import axis_title
from wqdesk.engine.report.views.scores import score_field, score_fields
from wqdesk.engine.report.views.study import StudySection, agreement_charts, no_score_notice, study_section
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.studies.bootstrap import Bands
from wqdesk.engine.studies.high_results import FEW_HIGH, STRATEGIES, HighResultsStudy, Strategy
from wqdesk.engine.training.high_results import NO_CORRECTION, PIECEWISE, SMOTE

TITLE = tr("High results")
STRATEGY_TITLES = {NO_CORRECTION: tr("No correction"), SMOTE: tr("SMOTE"), PIECEWISE: tr("Piecewise")}
BAND_POINTS = 60
SMALLEST_CHANGE = 0.005


def high_results_section(study: HighResultsStudy) -> StudySection[HighResultsStudy]:
    """Returns the sewer paper's Table 6, its Figure 5 for each strategy, and the bootstrap's bands."""
    target = study.experiment.dataset.target.heading
    level = format_amount(study.threshold, target.unit, 6)
    outcomes: dict[str, Outcomes] = {STRATEGY_TITLES[each.arm.key]: each.outcomes for each in study.strategies}
    high: dict[str, Outcomes] = {
        STRATEGY_TITLES[each.arm.key]: each.outcomes.take(each.high) for each in study.strategies
    }
    high_charts = (
        replace(chart, title=tr("{strategy}: results of {level} or more", strategy=name, level=level))
        for name, chart in zip(high, agreement_charts(high, target), strict=True)
        if len(high[name])
    )
    summary = sentences(_finding(study, level), _bias_text(study, level))
    parts = [
        Section(tr("Finding"), summary, (_strategies_table(study, level),), tuple(high_charts)),
        Section(
            tr("Estimated vs. measured"),
            tr("A point below the dashed line was estimated too low."),
            charts=agreement_charts(outcomes, target),
        ),
        Section(
            tr("Residuals"),
            tr("Residual = measured − estimated, so a point above zero was estimated too low."),
            charts=_residual_charts(outcomes, target, study.threshold),
        ),
        Section(
            tr("Sample by sample"),
            tr("The test samples are sorted from the lowest result to the highest."),
            charts=tuple(_difference_chart(name, own, target) for name, own in outcomes.items()),
        ),
    ]
    if study.bands:
        parts.append(_bootstrap(study, study.bands))
        summary = sentences(summary, parts[-1].summary)
    return study_section(study, TITLE, summary, parts, _notices(study))


def _notices(study: HighResultsStudy) -> list[Notice]:
    notices = [no_score_notice(STRATEGY_TITLES[each.arm.key], each.reason) for each in study.failures]
    if study.bootstrap_failure:
        notices.append(no_score_notice(tr("The bootstrap"), study.bootstrap_failure))
    return [*notices, *study.experiment.notices]


def _finding(study: HighResultsStudy, level: str) -> str:
    """Says whether a correction helps with the high results, allowing for chance."""
    plain = study.strategies[0]
    count = plain.high_scores.count
    lower = tr("Lower the “High from” value to include more.")
    if not count:
        return sentences(tr("No test sample reached {level}, so the corrections cannot be judged.", level=level), lower)
    if np.isnan(plain.high_scores.bias):
        return tr("Every test sample that reached {level} is over range, so none can be scored.", level=level)
    if count < FEW_HIGH:
        few = trn(
            "Only {count} test sample reached {level}, which is too few to judge the corrections.",
            "Only {count} test samples reached {level}, which is too few to judge the corrections.",
            count,
            level=level,
        )
        return sentences(few, lower)
    best = study.best
    if best is plain:
        is_complete = len(study.strategies) == len(STRATEGIES)
        return (
            tr("Neither correction helps with high results.") if is_complete else tr("No correction has helped so far.")
        )
    if study.advised is best:
        finding = tr("{strategy} helps with high results.", strategy=STRATEGY_TITLES[best.arm.key])
        return sentences(finding, _gain_text(best, plain))
    finding = tr("No correction clearly helps with high results.")
    return sentences(finding, _gain_text(best, plain), tr("The difference could be chance."))


def _bias_text(study: HighResultsStudy, level: str) -> str:
    high = study.strategies[0].high_scores
    if np.isnan(high.bias):
        return ""
    about = {"level": level, "bias": format_amount(abs(high.bias), study.experiment.dataset.target.heading.unit)}
    if high.bias < 0:
        return tr("With no correction, results of {level} or more are estimated {bias} too low on average.", **about)
    return tr("With no correction, results of {level} or more are estimated {bias} too high on average.", **about)


def _gain_text(best: Strategy, plain: Strategy) -> str:
    cost = best.scores.mae / plain.scores.mae - 1
    about = {
        "strategy": STRATEGY_TITLES[best.arm.key],
        "gain": format_share(1 - best.high_scores.rmse / plain.high_scores.rmse),
        "change": format_share(abs(cost)),
    }
    if abs(cost) < SMALLEST_CHANGE:
        return tr("{strategy} lowers their RMSE by {gain}, and leaves the overall MAE unchanged.", **about)
    if cost > 0:
        return tr("{strategy} lowers their RMSE by {gain}, and raises the overall MAE by {change}.", **about)
    return tr("{strategy} lowers their RMSE by {gain}, and lowers the overall MAE by {change}.", **about)


def _strategies_table(study: HighResultsStudy, level: str) -> Table:
    experiment = study.experiment
    unit = experiment.dataset.target.heading.unit
    high = [each.high_scores for each in study.strategies]
    only_high = tr("Only for results of {level} or more.", level=level)

    titles = {"count": tr("High: samples"), "rmse": tr("High: RMSE"), "mae": tr("High: MAE"), "bias": tr("High: bias")}
    high_fields = (score_field(name, high, unit, title) for name, title in titles.items())

    meaning = tr(
        "SMOTE adds synthetic high samples, to the training data only. "
        "Piecewise passes smoothly from a low model to a high one as a first estimate crosses the threshold."
    )
    fields = (
        Field(tr("Strategy"), texts([STRATEGY_TITLES[each.arm.key] for each in study.strategies]), help=meaning),
        *score_fields([each.scores for each in study.strategies], unit),
        *(replace(each, help=sentences(each.help, only_high)) for each in high_fields),
    )
    model = experiment.recipe.method.title
    if experiment.recipe.log_scale or experiment.recipe.use_history:
        subject = tr("The model is {name}.", name=model)
    else:
        subject = tr("The model is {name}, as published.", name=model)
    tested = tr("It is tested on the latest samples.") if experiment.by_date else tr("It is tested on random samples.")
    return Table(tr("Corrections"), fields, sentences(subject, tested, tr("High is {level} or more.", level=level)))


def _residual_charts(outcomes: dict[str, Outcomes], target: Heading, threshold: float) -> tuple[Chart, ...]:
    """Returns each strategy's residuals. The threshold's line is as long in each, so that they share one scale."""
    residuals = np.concatenate([own.observed - own.estimate for own in outcomes.values()])
    if not len(residuals):
        return ()
    span = np.array([residuals.min(), residuals.max()])
    edge = Series(tr("Threshold"), SeriesKind.GUIDE, np.full(2, threshold), span, Tone.ALARM)
    charts = []
    for name, own in outcomes.items():
        chart = residual_chart(own, target)
        charts.append(replace(chart, title=tr("Residuals: {strategy}", strategy=name), series=(*chart.series, edge)))
    return tuple(charts)


def _namer(outcomes: Outcomes, rows: np.ndarray) -> Callable[[int], str]:
    return lambda point: outcomes.names[rows[point]]


def _difference_chart(strategy: str, outcomes: Outcomes, target: Heading) -> Chart:
    order = np.argsort(outcomes.observed, kind="stable")
    places = np.arange(1.0, len(order) + 1)
    name = _namer(outcomes, order)
    series = (
        Series(tr("Estimated"), SeriesKind.POINTS, places, outcomes.estimate[order], Tone.GOOD, describe=name),
        Series(tr("Measured"), SeriesKind.LINE, places, outcomes.observed[order], Tone.MEASURED, describe=name),
    )
    title = tr("Measured and estimated: {strategy}", strategy=strategy)
    return Chart(title, tr("Test sample"), axis_title(target), series, log_y=wants_log_axis(outcomes.observed))


def _bootstrap(study: HighResultsStudy, bands: Bands) -> Section:
    target = study.experiment.dataset.target.heading
    summary = trn(
        "After {count} refit of the network, the paper's {confidence} band held {published} of the results, "
        "and the corrected band {corrected}.",
        "After {count} refits of the network, the paper's {confidence} band held {published} of the results, "
        "and the corrected band {corrected}.",
        bands.refits,
        confidence=format_confidence(study.experiment.recipe.confidence),
        published=format_share(bands.published.scores().coverage),
        corrected=format_share(bands.corrected.scores().coverage),
    )
    table = bands_table(bands, study.threshold, target.unit)
    return Section(table.title, summary, (table,), (_bands_chart(bands, target),))


def bands_table(bands: Bands, threshold: float, unit: str | None) -> Table:
    """Returns the coverage and width of the three intervals, overall and on high results."""
    rows = {
        tr("The paper's: refits alone"): bands.published,
        tr("Corrected: refits and held-out errors"): bands.corrected,
        tr("wqdesk's usual interval"): bands.calibrated,
    }
    high = bands.calibrated.observed >= threshold
    every = np.ones(len(high), bool)

    def inside(name: str, among: Bools) -> Field:
        return score_field("coverage", [each.scores(among) for each in rows.values()], unit, name)

    def width(name: str, among: Bools) -> Field:
        means = [(each.upper - each.lower)[among].mean() if among.any() else np.nan for each in rows.values()]
        return Field(with_unit(name, unit), np.array(means), help=tr("From the interval's lower end to its upper end."))

    fields = (
        Field(tr("Interval"), texts(list(rows))),
        inside(tr("Inside interval"), every),
        width(tr("Average width"), every),
        inside(tr("High: inside interval"), high),
        width(tr("High: average width"), high),
    )
    tested = trn("On {count} test sample.", "On {count} test samples.", len(high))
    note = sentences(tested, tr("Refits show the uncertainty of the fit, but not the scatter of the results."))
    return Table(tr("Bootstrap interval"), fields, note)


def _bands_chart(bands: Bands, target: Heading) -> Chart:
    own = bands.calibrated
    order = np.argsort(own.estimate, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, BAND_POINTS).astype(int))]
    places = np.arange(1.0, len(shown) + 1)
    log = wants_log_axis(own.observed)
    # A log axis has no zero, so a band that reaches it runs to the foot of the plot.
    foot = own.observed[own.observed > 0].min() / 2 if log else -np.inf

    def edge(name: str, values: Floats, tone: Tone) -> Series:
        return Series(name, SeriesKind.LINE, places, np.maximum(values[shown], foot), tone)

    name = _namer(own, shown)
    series = (
        edge("", bands.published.lower, Tone.CONCERN),
        edge(tr("The paper's"), bands.published.upper, Tone.CONCERN),
        edge("", bands.corrected.lower, Tone.GOOD),
        edge(tr("Corrected"), bands.corrected.upper, Tone.GOOD),
        Series(tr("Measured"), SeriesKind.POINTS, places, own.observed[shown], Tone.MEASURED, describe=name),
    )
    along = tr("Test samples, from the lowest estimate to the highest")
    return Chart(tr("Bootstrap bands"), along, axis_title(target), series, log_y=log)

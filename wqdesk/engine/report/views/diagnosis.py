"""A model's diagnosis in words, tables and charts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Floats, dates_of, texts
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
from wqdesk.engine.models.card import Scores
from wqdesk.engine.models.skill import lacks_skill, misses_too_often
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind, bar_chart, level_line, wants_log_axis
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.model import residual_chart
from wqdesk.engine.report.views.samples import axis_title
from wqdesk.engine.report.views.scores import numbers_of, score_fields
from wqdesk.engine.report.views.study import StudySection, study_section
from wqdesk.engine.report.wording import SMALLEST_P_SHOWN
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.studies.diagnosis import ConcentrationBand, Diagnosis, Normality

TITLE = tr("Diagnose")
SIGNIFICANCE = 0.05
SITES_DRAWN = 8
FEWEST_TO_TRIM = 200
"""With more residuals than this, the outer 1% on each side are gathered into the histogram's end bars."""
FEWEST_BARS = 5
MOST_BARS = 41
ERROR_MEASURES = ("count", "mae", "bias", "rmse", "mape", "coverage")


def diagnosis_section(diagnosis: Diagnosis) -> StudySection[Diagnosis]:
    """Returns the residuals' shape, their course over time, and the errors by site and by concentration."""
    target = diagnosis.model.schema.target.heading
    finding, tone = _finding(diagnosis, target)
    first, *parts = (view(diagnosis, target) for view in (_over_time, _residuals, _by_site, _by_concentration))
    scores = diagnosis.held_out.scores()
    figures = (
        (tr("Average error (MAE)"), format_amount(scores.mae, target.unit)),
        (tr("Bias"), format_amount(scores.bias, target.unit)),
        (tr("Inside interval"), format_share(scores.coverage)),
    )
    first = replace(first, summary=sentences(finding, first.summary), tone=tone, figures=figures)
    summary = sentences(first.summary, *(part.summary for part in parts))
    return study_section(diagnosis, TITLE, summary, [first, *parts], tone=tone, figures=figures)


def _finding(diagnosis: Diagnosis, target: Heading) -> tuple[str, Tone]:
    """Lists the faults that are beyond chance, the most serious first."""
    held_out = diagnosis.held_out
    confidence = diagnosis.model.confidence
    faults: list[str] = []
    if lacks_skill(*held_out.exact):
        faults.append(tr("The model is not clearly better than a constant guess."))
    if misses_too_often(held_out.inside, confidence):
        faults.append(
            tr(
                "The intervals are too narrow: {share} of the results fell inside, where {confidence} should.",
                share=format_share(held_out.scores().coverage),
                confidence=format_confidence(confidence),
            )
        )
    if diagnosis.is_biased:
        faults.append(_bias_text(diagnosis, target))
    if diagnosis.is_worsening:
        faults.append(tr("The errors have grown over time."))
    if not faults and diagnosis.has_larger_errors:
        return tr("The errors were larger in the later samples, but that could be chance."), Tone.PLAIN
    sound = trn(
        "No clear bias, drift or interval problem shows in {count} held-out sample.",
        "No clear bias, drift or interval problem shows in {count} held-out samples.",
        len(held_out),
    )
    return (sentences(*faults), Tone.WATCH) if faults else (sound, Tone.GOOD)


def _residual_label(target: Heading) -> str:
    return with_unit(tr("Residual"), target.unit)


def _residuals(diagnosis: Diagnosis, target: Heading) -> Section:
    tests = diagnosis.normality
    residuals = diagnosis.exact.observed - diagnosis.exact.estimate
    scales = [_scale_name(each, target) for each in tests]
    fields = (
        Field(tr("Residuals"), texts(scales)),
        Field(tr("Samples tested"), np.array([each.tested for each in tests])),
        Field(
            tr("Shapiro-Wilk W"),
            np.array([each.w for each in tests]),
            help=tr("How straight the Q-Q plot is. 1 is a perfect bell curve."),
        ),
        Field(
            tr("p"),
            np.array([each.p for each in tests]),
            digits=2,
            help=tr(
                "How often normal errors would look this far from normal. Below 0.05, they are considered not normal."
            ),
        ),
    )
    note = tr("Residual = measured − estimated. On a Q-Q plot, normally distributed residuals follow the line.")
    points = [
        Series(name, SeriesKind.POINTS, each.normal_quantiles, each.standardised)
        for name, each in zip(scales, tests, strict=True)
    ]
    ends = tests[0].normal_quantiles[[0, -1]]
    diagonal = Series("", SeriesKind.GUIDE, ends, ends, Tone.MUTED)
    charts = (
        _histogram(residuals, target),
        residual_chart(diagnosis.held_out, target),
        Chart(tr("Q-Q plot"), tr("Normal quantile (SD)"), tr("Standardized residual (SD)"), (*points, diagonal)),
    )
    summary = _normality_text(tests[0].p) or tr("The residuals are all the same.")
    return Section(tr("Residuals"), summary, (Table(tr("Normality"), fields, note),), charts)


def _scale_name(normality: Normality, target: Heading) -> str:
    if normality.logarithmic:
        return tr("On the model's log scale")
    return tr("In {unit}", unit=target.unit) if target.unit else tr("In the unit of {target}", target=target.label)


def _bias_text(diagnosis: Diagnosis, target: Heading) -> str:
    bias = diagnosis.held_out.scores().bias
    amount = format_amount(abs(bias), target.unit)
    if bias < 0:
        return tr("The estimates run {amount} too low on average.", amount=amount)
    return tr("The estimates run {amount} too high on average.", amount=amount)


def _normality_text(p: float) -> str:
    if np.isnan(p):
        return ""
    if p < SMALLEST_P_SHOWN:
        shape = tr(
            "The residuals are not normally distributed (Shapiro-Wilk p < {p}).", p=format_number(SMALLEST_P_SHOWN, 1)
        )
    elif p < SIGNIFICANCE:
        shape = tr("The residuals are not normally distributed (Shapiro-Wilk p = {p}).", p=format_number(p, 2))
    else:
        shape = tr("The residuals could be normally distributed (Shapiro-Wilk p = {p}).", p=format_number(p, 2))
    return sentences(shape, tr("The intervals do not assume that they are."))


def _histogram(residuals: Floats, target: Heading) -> Chart:
    """Returns the residuals' histogram. Wild ones go into the end bars, or they would squeeze the rest into one."""
    low, high = np.quantile(residuals, (0.01, 0.99) if len(residuals) > FEWEST_TO_TRIM else (0, 1))
    rough_width = (high - low) / np.clip(len(residuals) ** 0.5, FEWEST_BARS, MOST_BARS) or 1.0
    decade = 10.0 ** np.floor(np.log10(rough_width))
    width = next(step * decade for step in (1, 2, 5, 10) if step * decade >= 0.8 * rough_width)
    places = np.round(residuals.clip(low, high) / width).astype(int)
    counts = np.bincount(places - places.min())
    centres = ((places.min() + np.arange(len(counts))) * width).round(12)
    gathered = residuals.min() < low or residuals.max() > high
    bars = Series(
        tr("The end bars include the outliers") if gathered else "", SeriesKind.BARS, centres, counts.astype(float)
    )
    return Chart(tr("Residual histogram"), _residual_label(target), tr("Samples"), (bars,))


def _over_time(diagnosis: Diagnosis, target: Heading) -> Section:
    exact = diagnosis.exact
    dated = np.flatnonzero(~np.isnan(exact.days))
    by_date = len(dated) > 1
    rows = dated[np.argsort(exact.days[dated], kind="stable")] if by_date else np.arange(len(exact))
    x = dates_of(exact.days[rows]) if by_date else rows + 1.0
    along = tr("Date") if by_date else tr("Held-out sample")
    residuals = (exact.observed - exact.estimate)[rows]

    def name(point: int) -> str:
        return exact.names[rows[point]]

    # A line that jumps from site to site would mean nothing.
    kind = SeriesKind.LINE if len(diagnosis.by_site) == 1 else SeriesKind.POINTS
    both = (
        Series(tr("Estimated"), kind, x, exact.estimate[rows], Tone.GOOD, describe=name),
        Series(tr("Measured"), SeriesKind.POINTS, x, exact.observed[rows], Tone.MEASURED, describe=name),
    )
    misses = (
        Series("", SeriesKind.POINTS, x, residuals, Tone.GOOD, describe=name),
        level_line("", x, 0, Tone.MUTED),
    )
    title = tr("Residuals by date") if by_date else tr("Residuals by sample")
    charts = (
        Chart(tr("Measured and estimated"), along, axis_title(target), both, log_y=wants_log_axis(exact.observed)),
        Chart(title, along, _residual_label(target), misses),
    )
    if diagnosis.halves:
        early, late = (format_amount(half.mean(), target.unit) for half in diagnosis.halves)
        summary = tr(
            "The MAE is {early} in the earlier half of the period, and {late} in the later half.",
            early=early,
            late=late,
        )
    else:
        summary = tr("Drift cannot be checked, because not all the samples have dates.")
    scores = score_fields([diagnosis.held_out.scores()], target.unit, (*ERROR_MEASURES, "r2"))
    table = Table(tr("Scores on held-out samples"), (Field(tr("Model"), texts([diagnosis.model.name])), *scores))
    return Section(tr("Finding"), summary, (table,), charts)


def _error_bars(title: str, names: Sequence[str], scores: Sequence[Scores], unit: str | None) -> Chart:
    return bar_chart(title, with_unit(tr("MAE"), unit), names, {"": numbers_of(scores, "mae")})


def _by_site(diagnosis: Diagnosis, target: Heading) -> Section:
    names = [name or tr("No site given") for name in diagnosis.by_site]
    scores = list(diagnosis.by_site.values())
    table = Table(
        tr("Error by site"), (Field(tr("Site"), texts(names)), *score_fields(scores, target.unit, ERROR_MEASURES))
    )
    if "" in diagnosis.by_site and len(names) == 1:
        return Section(tr("By site"), tr("These held-out samples are all from one site."), (table,))
    if len(names) == 1:
        return Section(tr("By site"), tr("These held-out samples are all from {site}.", site=names[0]), (table,))
    summary = trn(
        "The error is largest at {site}: an MAE of {mae} on {count} sample.",
        "The error is largest at {site}: an MAE of {mae} on {count} samples.",
        scores[0].count,
        site=names[0],
        mae=format_amount(scores[0].mae, target.unit),
    )
    title = table.title
    if len(names) > SITES_DRAWN:
        title = tr("The {count} sites with the largest error", count=SITES_DRAWN)
    chart = _error_bars(title, names[:SITES_DRAWN], scores[:SITES_DRAWN], target.unit)
    return Section(tr("By site"), summary, (table,), (chart,))


def _band_name(band: ConcentrationBand) -> str:
    low = format_number(band.low, 6)
    high = format_number(band.high, 6)
    if np.isinf(band.low):
        return tr("all") if np.isinf(band.high) else tr("under {high}", high=high)
    return tr("{low} and over", low=low) if np.isinf(band.high) else tr("{low} to under {high}", low=low, high=high)


def _by_concentration(diagnosis: Diagnosis, target: Heading) -> Section:
    note = tr(
        "Every model looks low on the highest results, because chance helped make them the highest. "
        "The table by estimated concentration shows what to expect from a new estimate."
    )
    tables = []
    charts = []
    for title, header, bands in (
        (tr("Error by measured concentration"), with_unit(tr("Measured"), target.unit), diagnosis.by_result),
        (tr("Error by estimated concentration"), with_unit(tr("Estimated"), target.unit), diagnosis.by_estimate),
    ):
        names = [_band_name(band) for band in bands]
        scores = [band.scores for band in bands]
        tables.append(
            Table(title, (Field(header, texts(names)), *score_fields(scores, target.unit, ERROR_MEASURES)), note)
        )
        charts.append(_error_bars(title, names, scores, target.unit))
    highest = diagnosis.by_result[-1]
    summary = tr(
        "For the highest results ({band}), the MAE is {mae} and the bias is {bias}.",
        band=_band_name(highest),
        mae=format_amount(highest.scores.mae, target.unit),
        bias=format_amount(highest.scores.bias, target.unit),
    )
    return Section(tr("By concentration"), summary, tuple(tables), tuple(charts))

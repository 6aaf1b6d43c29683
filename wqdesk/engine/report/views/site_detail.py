"""One site: its results, estimates and limits over time, and its grades over 1, 5 and 10 years."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.limits import Period
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import Bools, texts
from wqdesk.engine.core.text import format_amount, format_confidence, format_day, format_number, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, level_line
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.samples import axis_title, sample_points
from wqdesk.engine.report.views.site_grades import GRADE_METHOD, grade_titles, marked_if_apart
from wqdesk.engine.samples.columns import BELOW, SIGNS
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.samples.units import conversion
from wqdesk.engine.sites.grades import UNGRADED, grade_sites
from wqdesk.engine.sites.spans import Span, latest_span
from wqdesk.engine.sites.survey import Survey, SurveyRequest

GRADED_YEARS = (1, 5, 10)
LOG_SCALE_FROM = 50
"""The highest result over the median. Beyond it, a plain scale would flatten all the others."""


def site_chart(survey: Survey, site: int, left_out: Bools) -> Chart:
    """Returns a site's record. `site` is its code, and `left_out` marks the samples kept out of training."""
    request = survey.request
    samples = request.samples
    column = request.column
    is_dated = not np.isnat(samples.dates).all()
    along = samples.dates if is_dated else samples.rows.astype(float)
    own = (samples.site_codes == site) & request.within(None) & (along == along)
    values = AnalyteSeries(samples, column.heading, column).stated
    exceeded = np.isin(np.arange(len(samples)), [each.row for each in survey.exceedances if each.row is not None])
    results = sample_points(samples, along, values)
    drawn = own & column.has_value
    plain = drawn & ~exceeded & ~left_out
    undetected = column.qualifiers == BELOW
    series = [
        *_estimates(request, own, along),
        results.take(plain & ~undetected, tr("Measured"), Tone.MEASURED),
        results.take(plain & undetected, tr("Non-detect, at detection limit")),
        results.take(drawn & exceeded, tr("Exceedance"), Tone.ALARM),
        results.take(drawn & ~exceeded & left_out, tr("Left out of training"), Tone.MUTED),
        *_guides(request, own, along),
    ]
    shown = values[drawn]
    is_wide = len(shown) > 0 and shown.min() > 0 and shown.max() > LOG_SCALE_FROM * np.median(shown)
    title = tr("{site}: {test}", site=site_title(samples.site_names[site]), test=survey.test)
    return Chart(
        survey.test if samples.site_names == ("",) else title,
        tr("Date") if is_dated else tr("Row"),
        column.heading.unit or survey.test,
        tuple(each for each in series if len(each.y)),
        log_y=bool(is_wide),
    )


def site_grades_table(survey: Survey, site: int) -> Table | None:
    """Returns a site's average and grade for each test over 1, 5 and 10 years, to the end of the survey's period."""
    request = survey.request
    grading = survey.grading
    if not (grading and grading.tests):
        return None
    rows = np.flatnonzero((request.samples.site_codes == site) & request.within(None))
    own = request.samples.take(rows)
    days = own.dates[~np.isnat(own.dates) & own.is_filled].astype("datetime64[D]")
    spans: dict[str, Bools] = {tr("All results"): np.ones(len(own), bool)}
    note = ""
    if len(days) and (span := request.span or latest_span(request.samples, request.samples.site_codes == site)):
        last_day = span.last_day
        spans = {
            trn("{count} year", "{count} years", years): Span(last_day, years).holds(own) for years in GRADED_YEARS
        }
        note = tr(
            "Periods end on {last}. This site's record starts on {first}.",
            last=format_day(last_day, year=True),
            first=format_day(days.min(), year=True),
        )
    own_grading = replace(grading, tests=tuple(replace(test, column=test.column.take(rows)) for test in grading.tests))
    titles = [*grade_titles(grading.standard), ""]
    names = (marked_if_apart(test, axis_title(test.column.heading)) for test in grading.tests)
    fields = [Field(tr("Test"), texts([tr("Overall"), *names]))]
    counted = 0
    for name, among in spans.items():
        if counted and among.sum() == counted:
            # The shorter span's grade under a longer one's name would claim a record that is not there.
            fields.append(Field(name, texts(["–"] * len(fields[0].values))))
            continue
        counted = int(among.sum())
        graded = grade_sites(own, own_grading, among)
        grades = np.append(graded.overall, graded.grades.iloc[0]).astype(int)
        cells = [titles[grades[0]]]
        for grade, mean, sign in zip(grades[1:], graded.means.iloc[0], graded.signs.iloc[0], strict=True):
            cells.append("" if grade == UNGRADED else f"{titles[grade]}  ({SIGNS[sign]}{format_number(mean)})")
        fields.append(Field(name, texts(cells), help=GRADE_METHOD))
    return Table(tr("Grade (average) at {site}", site=site_title(own.site_names[0])), tuple(fields), note)


def _estimates(request: SurveyRequest, own: Bools, along: np.ndarray) -> list[Series]:
    """Returns the estimates of the samples with no result, in the sheet's unit."""
    series = request.series
    factor, offset = conversion(series.heading.unit or "", request.column.heading.unit or "") or (1.0, 0.0)
    drawn = []
    for estimates in series.estimates:
        rows = np.flatnonzero(own & ~request.column.has_value & ~np.isnan(estimates.estimate))
        middle, lower, upper = (
            each[rows] * factor + offset for each in (estimates.estimate, estimates.lower, estimates.upper)
        )
        name = tr("Estimate, {level} interval", level=format_confidence(estimates.model.confidence))
        drawn.append(Series(name, SeriesKind.POINTS, along[rows], middle, Tone.GOOD, (lower, upper), samples=rows))
    return drawn


def _guides(request: SurveyRequest, own: Bools, along: np.ndarray) -> list[Series]:
    """Returns a line for each limit while it is in force. With none, for the bounds of the fair grade."""

    def line(name: str, among: Bools, level: float, tone: Tone) -> list[Series]:
        return [level_line(name, np.sort(along[among]), level, tone)] if among.any() else []

    unit = request.column.heading.unit
    guides = []
    for limit in request.concentration_limits:
        amount = format_amount(limit.value, unit, AS_TYPED)
        covered = own & limit.covers(request.samples)
        if limit.period in (Period.SAMPLE, Period.DAY):
            guides += line(tr("Limit {amount}", amount=amount), covered, limit.value, Tone.ALARM)
        else:
            guides += line(tr("Limit on the average, {amount}", amount=amount), covered, limit.value, Tone.CONCERN)
    if not guides and request.grading and (test := request.graded_test):
        standard = request.grading.standard
        factor, offset = test.change
        name = tr("Grade {fair} boundary", fair=grade_titles(standard)[standard.fair])
        for bounds in filter(None, (test.criterion.at_least, test.criterion.at_most)):
            guides += line(name, own, (bounds[standard.fair] - offset) / factor, Tone.WATCH)
    return guides

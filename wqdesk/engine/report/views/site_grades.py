"""Grades in words and colors: their columns, the table of every test, and the map of the sites."""

import math

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import Ints, texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr, trc, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.engine.report.colours import TONES, PointClass, quartile_classes
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.samples import axis_title
from wqdesk.engine.report.views.site_fields import name_field, period_title, site_amount
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.grades import UNGRADED, GradedTest, Grading, Standard
from wqdesk.engine.sites.outline import Outline
from wqdesk.engine.sites.survey import Survey

STANDARD_TITLES = {
    "korea-rivers": tr("Korea, rivers"),
    "china-rivers": tr("China GB 3838, rivers"),
    "china-lakes": tr("China GB 3838, lakes"),
}
GRADE_TITLES = {"worse than V": tr(">V")}
KOREAN_GRADE_NAMES = (
    trc("Korean river grade", "Ia very good"),
    trc("Korean river grade", "Ib good"),
    trc("Korean river grade", "II fairly good"),
    trc("Korean river grade", "III fair"),
    trc("Korean river grade", "IV fairly poor"),
    trc("Korean river grade", "V poor"),
    trc("Korean river grade", "VI very poor"),
)
GRADE_COLORS = ("#2C5FAA", "#4A9BD1", "#3FB5A3", "#B5B531", "#F09A2C", "#D6442B", "#A3166B")
"""From best to worst. A standard with fewer grades drops the best."""
GRADE_METHOD = tr("Each test is graded on its average for the period. The overall grade is the worst of them.")


def grade_titles(standard: Standard) -> list[str]:
    """Returns the name shown for each of the standard's grades, the best first."""
    return [GRADE_TITLES.get(grade, grade) for grade in standard.grades]


def _grade_tones(standard: Standard, grades: Ints) -> Ints:
    """Returns each grade's `Tone`. Only those worse than the standard's fair grade are colored."""
    beyond_fair = grades - standard.fair
    return np.select(
        [beyond_fair <= 0, beyond_fair == 1, beyond_fair == 2], [Tone.PLAIN, Tone.WATCH, Tone.CONCERN], Tone.ALARM
    )


def grade_field(name: str, standard: Standard, grades: Ints, *, colored: bool = True) -> Field:
    """Returns a column of grades, which sorts from best to worst."""
    titles = texts([*grade_titles(standard), ""])
    sort_keys = np.where(grades == UNGRADED, np.nan, grades)
    tones = _grade_tones(standard, grades) if colored else None
    return Field(name, titles[grades], help=GRADE_METHOD, tones=tones, sort_keys=sort_keys)


def marked_if_apart(test: GradedTest, title: str) -> str:
    """Returns a title for one of a standard's tests, which says so if the overall grade leaves that test out."""
    return tr("{title} (not in overall)", title=title) if test.is_apart else title


def overall_fields(survey: Survey, sites: Ints) -> list[Field]:
    """Returns the overall grade of these site codes and the tests that set it, or nothing with no such grade."""
    counted = [test.column for test in survey.grading.tests if not test.is_apart] if survey.grading else []
    if not (counted and survey.grading and survey.grades):
        return []
    labels = np.array([column.heading.short_name for column in counted], object)
    overall = survey.grades.overall[sites]
    grades = survey.grades.grades[[column.name for column in counted]].to_numpy(int)[sites]
    patterns, pattern_of = np.unique((grades == overall[:, None]) & (grades > 0), axis=0, return_inverse=True)
    names = texts([listed(labels[pattern].tolist(), 4) for pattern in patterns])
    return [
        grade_field(tr("Overall grade"), survey.grading.standard, overall, colored=not survey.request.graded_test),
        Field(tr("Set by"), names[pattern_of], help=tr("The tests that have the site's worst grade.")),
    ]


def grades_table(survey: Survey) -> Table | None:
    """Returns each site's average and grade for every test of the standard, with those graded separately last."""
    grading = survey.grading
    if not (grading and survey.grades and grading.tests):
        return None
    sites = survey.sites.index.to_numpy()
    fields = [name_field(survey.sites), *overall_fields(survey, sites)[:1]]
    for test in sorted(grading.tests, key=lambda test: test.is_apart):
        name = test.column.name
        heading = test.column.heading
        signs = survey.grades.signs[name].to_numpy()[sites]
        means = survey.grades.means[name].to_numpy()[sites]
        fields.append(Field(axis_title(heading), means, signs=signs))
        title = marked_if_apart(test, tr("{test} grade", test=heading.short_name))
        fields.append(grade_field(title, grading.standard, survey.grades.grades[name].to_numpy()[sites]))
    return Table(tr("Grades"), tuple(fields), sentences(GRADE_METHOD, apart_text(grading)))


def apart_text(grading: Grading) -> str:
    """Returns which tests the overall grade leaves out, if any."""
    names = [test.column.heading.short_name for test in grading.tests if test.is_apart]
    return tr("Under this standard, the overall grade leaves out {tests}.", tests=listed(names)) if names else ""


def grading_notices(grading: Grading) -> list[Notice]:
    """Returns which tests are graded separately, what was assumed of the columns, and why any was not graded."""
    notices = [Notice("graded_apart", apart)] if (apart := apart_text(grading)) else []
    for test in grading.tests:
        if test.method_is_assumed:
            text = tr("{name} is graded as COD by permanganate, the method of Korea's standard.", name=test.column.name)
            notices.append(Notice("method_assumed", text, column=test.column.name, options="--dichromate-cod"))
    for refusal in grading.refusals:
        text = tr("Not graded: {reason}", reason=refusal.text)
        notices.append(Notice("not_graded", text, column=refusal.column))
    if not grading.tests:
        notices.append(
            Notice("not_graded", tr("No column could be matched to this standard's tests."), Severity.WARNING)
        )
    return notices


def sites_map(survey: Survey, outline: Outline | None = None) -> Chart | None:
    """Returns the sites by position and grade, if the sheet has coordinates. A point's sample is its site's first."""
    sites = survey.sites.dropna(subset=["east", "north"])
    if sites.empty:
        return None
    _, first_samples = np.unique(survey.request.samples.site_codes, return_index=True)

    def describe(point: int) -> str:
        site = sites.iloc[point]
        return tr("{name}: {value}", name=site_title(site["name"]), value=site_amount(survey, site))

    east, north = sites[["east", "north"]].to_numpy().T
    points = Series("", SeriesKind.POINTS, east, north, describe=describe, samples=first_samples[sites.index])
    title, classes = _map_classes(survey, sites)
    series = tuple(points.take(chosen, name, colour=colour) for name, chosen, colour in classes if chosen.any())
    lines = outline.points if outline else None
    if not survey.in_degrees:
        return Chart(title, tr("Easting"), tr("Northing"), series, y_stretch=1.0, outline=lines)
    # Away from the equator, a degree of latitude is longer than one of longitude.
    stretch = 1 / max(math.cos(math.radians(sites["north"].median())), 0.1)
    return Chart(title, tr("Longitude"), tr("Latitude"), series, y_stretch=stretch, outline=lines)


def _map_classes(survey: Survey, sites: pd.DataFrame) -> tuple[str, list[PointClass]]:
    """Returns a map's title, and each class's name, sites and color, with the worst last so that it is on top."""
    period = period_title(survey.period)
    if survey.grading and (sites["overall"] != UNGRADED).any():
        standard = survey.grading.standard
        names = KOREAN_GRADE_NAMES if standard.key == "korea-rivers" else grade_titles(standard)
        grades = sites["overall"].to_numpy()
        colors = GRADE_COLORS[-len(names) :]
        classes = [(name, grades == grade, colors[grade]) for grade, name in enumerate(names)]
        ungraded = tr("No grade"), grades == UNGRADED, TONES[Tone.MUTED]
        return tr("Overall grade, {period}", period=period), [ungraded, *classes]
    test = with_unit(survey.test, survey.request.column.heading.unit)
    return tr("Average {test}, {period}", test=test, period=period), quartile_classes(sites["mean"].to_numpy())

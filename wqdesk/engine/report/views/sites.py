"""The tables and charts of a survey of sites: every site, the grades, the worst, what changed, and the trends."""

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import Floats, texts
from wqdesk.engine.core.text import sentences, tr, trc, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.report.views.site_fields import (
    AVERAGE_METHOD,
    LISTED_SITES,
    TREND_METHOD,
    compared_periods,
    name_field,
    note_fields,
    period_title,
    years_title,
)
from wqdesk.engine.report.views.site_grades import (
    STANDARD_TITLES,
    grade_field,
    grade_titles,
    marked_if_apart,
    overall_fields,
)
from wqdesk.engine.report.wording import SMALLEST_P_SHOWN
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.grades import UNGRADED
from wqdesk.engine.sites.survey import Survey
from wqdesk.engine.sites.trends import Trend

CHARTED_SITES = 10
BARS = "▁▂▃▄▅▆▇█"
NO_BAR = "\N{FIGURE SPACE}"
TREND_TITLES = {
    Trend.RISING: trc("a concentration's trend", "Increasing"),
    Trend.FALLING: trc("a concentration's trend", "Decreasing"),
    Trend.STEADY: tr("No clear trend"),
    Trend.TOO_SHORT: tr("Record too short"),
}


def sites_table(survey: Survey, *, with_history: bool = True) -> Table:
    """Returns a row for each site, the worst first."""
    sites = survey.sites
    columns = _standing_fields(survey, sites)
    if survey.comparison:
        periods = compared_periods(survey)
        name = with_unit(tr("Change from {before}", before=periods["before"]), survey.request.column.heading.unit)
        meaning = tr("Change = average in {after} − average in {before}", **periods)
        columns.append(Field(name, sites["change"].to_numpy(), help=meaning))
    if (sites["trend"] != Trend.TOO_SHORT).any():
        columns += _trend_fields(survey, sites)
    if with_history and not np.isnan(survey.history).all():
        columns.append(_history_field(survey.history[sites.index]))
    columns += _latest_fields(survey)
    if survey.grading and sites["poor_results"].notna().any():
        standard = survey.grading.standard
        name = tr("Results worse than {fair}", fair=grade_titles(standard)[standard.fair])
        columns.append(Field(name, sites["poor_results"].to_numpy(), AS_TYPED))
    columns += note_fields(sites["results"] == 1, sites["queried"], sites["spike"])
    return Table(tr("All sites"), tuple(columns), sentences(AVERAGE_METHOD, TREND_METHOD))


def _standing_fields(survey: Survey, sites: pd.DataFrame) -> list[Field]:
    """Returns each site's name, average, grades and counts for the period."""
    columns = [name_field(sites), _mean_field(survey, sites)]
    if survey.grading and survey.request.graded_test:
        name = tr("{test} grade", test=survey.test)
        columns.append(grade_field(name, survey.grading.standard, sites["grade"].to_numpy()))
    columns += overall_fields(survey, sites.index.to_numpy())
    columns.append(Field(tr("Results"), sites["results"].to_numpy(), help=tr("Measured results in the period.")))
    if sites["exceedances"].notna().any():
        counts = sites["exceedances"].to_numpy()
        meaning = tr("Results and finished periods that exceeded a limit on this test, as on the Permit page.")
        tones = np.where(counts > 0, Tone.ALARM, Tone.PLAIN)
        columns.append(Field(tr("Exceedances"), counts, AS_TYPED, meaning, tones=tones))
    return columns


def _mean_field(survey: Survey, sites: pd.DataFrame, name: str = "", prefix: str = "") -> Field:
    """Returns the period's averages, or with a `prefix` those of one side of the comparison."""
    return Field(
        with_unit(name or tr("Average"), survey.request.column.heading.unit),
        sites[f"{prefix}mean"].to_numpy(),
        help=AVERAGE_METHOD,
        signs=sites[f"{prefix}sign"].to_numpy(),
    )


def _trend_fields(survey: Survey, sites: pd.DataFrame) -> list[Field]:
    """Returns each site's long-term trend, slope and adjusted p-value. Only a trend for the worse is colored."""
    trends = sites["trend"].to_numpy()
    p_values = sites["adjusted_p_value"].to_numpy()
    return [
        Field(
            tr("Long-term trend"),
            texts([TREND_TITLES[trend] for trend in trends.tolist()]),
            help=TREND_METHOD,
            tones=np.where((trends == survey.worsening) & survey.has_worse_side, Tone.CONCERN, Tone.PLAIN),
            sort_keys=np.where(trends == Trend.TOO_SHORT, np.nan, trends),
        ),
        Field(
            with_unit(tr("Trend per year"), survey.request.column.heading.unit),
            sites["slope"].to_numpy(),
            digits=2,
            help=tr("Sen's slope. It is left blank where over a fifth of the results are non-detects or over range."),
        ),
        Field(
            tr("Trend p-value"),
            np.maximum(p_values, SMALLEST_P_SHOWN).round(3),
            digits=AS_TYPED,
            help=TREND_METHOD,
            signs=-(p_values < SMALLEST_P_SHOWN).astype(np.int8),
            sort_keys=p_values,
        ),
    ]


def _history_field(history: Floats) -> Field:
    """Returns each row as a line of bars, which reads the same in the window, in Excel and in a terminal."""
    floor = np.fmin.reduce(history, axis=1, initial=0)[:, None]
    top = np.fmax.reduce(history, axis=1, initial=0)[:, None]
    levels = np.round((history - floor) / np.where(top > floor, top - floor, 1) * (len(BARS) - 1))
    letters = np.array([*BARS, NO_BAR])[np.nan_to_num(levels, nan=len(BARS)).astype(int)]
    help = tr("The whole record in twelve steps. Each site has its own scale, starting at zero.")
    return Field(tr("History"), texts(["".join(line) for line in letters.tolist()]), help=help)


def _latest_fields(survey: Survey) -> list[Field]:
    column = survey.request.column
    dates = survey.request.samples.dates
    latest = survey.sites["latest_row"].to_numpy()
    has_latest = latest >= 0
    values = np.where(has_latest, column.values[latest], np.nan)
    signs = np.where(has_latest, column.qualifiers[latest], 0).astype(np.int8)
    result = Field(with_unit(tr("Latest result"), column.heading.unit), values, AS_TYPED, signs=signs)
    if np.isnat(dates).all():
        return [result]
    days = dates[latest].astype("datetime64[D]").astype("datetime64[s]")
    return [result, Field(tr("Sampled"), np.where(has_latest, days, np.datetime64("NaT")))]


def grade_counts_table(survey: Survey) -> Table | None:
    """Returns how many sites have each grade, overall and for the test, in the period and the one before."""
    if survey.grading is None or survey.grades is None or len(survey.sites) < 2:
        return None
    periods = {"": survey.period}
    if comparison := survey.comparison:
        periods = {"before_": comparison.before, "after_": comparison.after}
        periods |= {} if comparison.after == survey.period else {"": survey.period}
    lines: dict[str, pd.Series] = {
        tr("{name}, {period}", name=name, period=period_title(period)): survey.sites[prefix + kind]
        for kind, name in (("overall", tr("Overall")), ("grade", survey.test))
        for prefix, period in periods.items()
    }
    for test in survey.grading.tests:
        if test.is_apart and test.column.name != survey.request.column.name:
            name = tr("{name}, {period}", name=test.column.heading.short_name, period=period_title(survey.period))
            lines[marked_if_apart(test, name)] = survey.grades.grades[test.column.name][survey.sites.index]
    grades = pd.DataFrame({name: own for name, own in lines.items() if (own != UNGRADED).any()})
    if grades.empty:
        return None
    standard = survey.grading.standard
    titles = grade_titles(standard)
    columns = (
        Field(tr("Grade"), texts(list(grades))),
        *(Field(title, (grades == grade).sum().to_numpy(int)) for grade, title in enumerate(titles)),
        Field(tr("Worse than {fair}", fair=titles[standard.fair]), (grades > standard.fair).sum().to_numpy(int)),
    )
    return Table(tr("Sites in each grade, best to worst ({standard})", standard=STANDARD_TITLES[standard.key]), columns)


def changes_table(survey: Survey) -> Table | None:
    """Returns the sites whose average changed most for the worse since the period before."""
    sites = survey.largest_changes.head(LISTED_SITES)
    if survey.comparison is None or sites.empty:
        return None
    before, after = compared_periods(survey).values()
    columns = [
        name_field(sites),
        _mean_field(survey, sites, before, "before_"),
        _mean_field(survey, sites, after, "after_"),
        Field(with_unit(tr("Change"), survey.request.column.heading.unit), sites["change"].to_numpy()),
    ]
    if survey.grading and survey.request.graded_test:
        standard = survey.grading.standard
        was, now = (tr("Grade, {period}", period=period) for period in (before, after))
        columns.append(grade_field(was, standard, sites["before_grade"].to_numpy(), colored=False))
        columns.append(grade_field(now, standard, sites["after_grade"].to_numpy()))
    is_single = (sites[["before_results", "after_results"]] == 1).any(axis=1)
    spikes = sites["after_spike"].where(sites["change"] > 0, sites["before_spike"])
    columns += note_fields(is_single, sites["before_queried"] + sites["after_queried"], spikes)
    if survey.sites["change"].count() == 1:
        title = tr("Change in average {test}", test=survey.test)
    elif not survey.has_worse_side:
        title = tr("Largest changes in average {test}", test=survey.test)
    elif survey.worsening is Trend.RISING:
        title = tr("Largest increases in average {test}", test=survey.test)
    else:
        title = tr("Largest decreases in average {test}", test=survey.test)
    return Table(title, tuple(columns))


def worst_table(survey: Survey) -> Table | None:
    """Returns the first sites of the table of all sites, with the period's figures only."""
    # With no table of changes above it, there is room for more.
    sites = survey.sites.dropna(subset="mean").head(LISTED_SITES if survey.comparison else CHARTED_SITES)
    if sites.empty:
        return None
    notes = note_fields(sites["results"] == 1, sites["queried"], sites["spike"])
    return Table(_worst_title(survey), (*_standing_fields(survey, sites), *notes))


def _worst_title(survey: Survey) -> str:
    facts = {"test": survey.test, "period": period_title(survey.period)}
    if len(survey.sites) > 1 and survey.request.graded_test:
        return tr("Worst sites for {test}, {period}", **facts)
    if len(survey.sites) > 1 and survey.worsening is Trend.FALLING:
        return tr("Lowest averages of {test}, {period}", **facts)
    if len(survey.sites) > 1:
        return tr("Highest averages of {test}, {period}", **facts)
    return tr("Average {test}, {period}", **facts)


def trends_table(survey: Survey) -> Table | None:
    """Returns the sites with the steepest significant trends, those for the worse first."""
    sites = survey.sites[survey.sites["trend"].isin([Trend.RISING, Trend.FALLING])]
    if sites.empty:
        return None
    is_worse = (sites["trend"] == survey.worsening) & survey.has_worse_side
    sites = sites.assign(is_worse=is_worse, size=sites["slope"].abs())
    sites = sites.sort_values(["is_worse", "size"], ascending=False).head(LISTED_SITES)
    years = [years_title(int(first), int(last)) for first, last in sites[["first_year", "last_year"]].to_numpy()]
    columns = name_field(sites), Field(tr("Years"), texts(years)), *_trend_fields(survey, sites)
    return Table(tr("Steepest long-term trends in {test}", test=survey.test), columns)


def worst_chart(survey: Survey) -> Chart | None:
    """Returns the averages of the worst sites as bars, beside those of the period before."""
    sites = survey.sites.dropna(subset="mean").head(CHARTED_SITES)
    if len(sites) < 2:
        return None
    places = np.arange(len(sites), dtype=float)
    series = [Series("", SeriesKind.BARS, places, sites["mean"].to_numpy(), Tone.GOOD)]
    if survey.comparison and survey.comparison.after == survey.period:
        series = [
            Series(period_title(period), SeriesKind.BARS, places, sites[name].to_numpy(), tone)
            for period, name, tone in (
                (survey.comparison.before, "before_mean", Tone.MUTED),
                (survey.period, "mean", Tone.GOOD),
            )
        ]
    axis = with_unit(tr("Average"), survey.request.column.heading.unit)
    return Chart(_worst_title(survey), "", axis, tuple(series), tuple(map(site_title, sites["name"])))

"""One test at every site: the period's average and grade, the change from the period before, and the trend."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.exceedances import Exceedance, exceedances
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.series import AnalyteSeries, results_of
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress, Quiet
from wqdesk.engine.core.text import tr
from wqdesk.engine.quality.review import review
from wqdesk.engine.samples.columns import BELOW, Column, Role
from wqdesk.engine.samples.coordinates import positions
from wqdesk.engine.samples.matching import find_column, require_settled
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.sites.grades import (
    UNGRADED,
    GradedTest,
    Grading,
    SiteGrades,
    grade_sites,
    grading_for,
    standard_named,
)
from wqdesk.engine.sites.means import site_means
from wqdesk.engine.sites.spans import Span, latest_span
from wqdesk.engine.sites.trends import Trend, site_trends

HISTORY_STEPS = 12
LEAST_RESULTS_FOR_A_SPIKE = 4


@frozen(eq=False)
class SurveyRequest:
    series: AnalyteSeries
    span: Span | None = None
    """What the averages, grades and exceedances are over. None for the whole record, which the trends always take."""
    grading: Grading | None = None
    limits: Sequence[Limit] = ()
    sample_filter: SampleFilter = SampleFilter()

    @property
    def samples(self) -> Samples:
        return self.series.samples

    @cached_property
    def column(self) -> Column:
        """Returns the test's results as typed, in the sheet's own unit. They are all blank if it is only estimated."""
        own = self.series.column and self.samples.column_named(self.series.column.name)
        return own or Column.blank(self.series.heading, len(self.samples))

    @property
    def graded_test(self) -> GradedTest | None:
        return self.grading.test_named(self.column.name) if self.grading else None

    @cached_property
    def concentration_limits(self) -> list[Limit]:
        """Returns the limits on the test's results or their averages, in the sheet's unit."""
        return AnalyteSeries(self.samples, self.column.heading, self.column, self.series.estimates).limits(self.limits)

    def within(self, span: Span | None) -> Bools:
        """Returns the samples of every site that lie in a span and within the filter's dates."""
        kept = self.sample_filter.keeps_dates(self.samples.dates)
        return kept & span.holds(self.samples) if span else kept


class Coverage(NamedTuple):
    """The part of a period that has results, of the test or of those in the overall grade."""

    first_day: dt.date
    last_day: dt.date
    quarters: frozenset[int]
    """Of the year, in which the test itself has results."""


class Comparison(NamedTuple):
    before: Coverage
    after: Coverage
    uneven_tests: tuple[str, ...]
    """The tests of the overall grade that have results in only one of the two periods."""


@frozen(eq=False)
class Survey:
    request: SurveyRequest
    grading: Grading | None
    """The request's, by the rule that held at the end of the period."""
    sites: pd.DataFrame
    """A row for each site that the filter keeps, the worst first, with its code as the index. See `survey_sites`."""
    period: Coverage | None
    comparison: Comparison | None
    """The period and the one before it. For a survey of the whole record, its last two years."""
    history: Floats
    """For each site code, its averages over equal parts of the record."""
    grades: SiteGrades | None
    exceedances: tuple[Exceedance, ...]
    """Of this test, over the whole record."""
    in_degrees: bool
    """Whether `east` and `north` are longitude and latitude."""

    @property
    def test(self) -> str:
        return self.request.column.heading.short_name

    @property
    def worsening(self) -> Trend:
        return Trend.FALLING if self.request.column.heading.lower_is_worse else Trend.RISING

    @property
    def has_worse_side(self) -> bool:
        """Returns False for a test, such as pH, whose rise is neither good nor bad in itself."""
        heading = self.request.column.heading
        return not heading.signed and heading.analyte not in ("ph", "flow")

    @cached_property
    def largest_changes(self) -> pd.DataFrame:
        """Returns the sites whose average changed for the worse, or at all if no way is worse, the largest first."""
        changes = self.sites["change"]
        sizes = changes * self.worsening if self.has_worse_side and changes.count() > 1 else changes.abs()
        return self.sites.loc[sizes[sizes > 0].sort_values(ascending=False, kind="stable").index]


def request_for(
    samples: Samples, test: str, standard: str | None, year: int | None, *, assume_method: bool = True
) -> SurveyRequest:
    """Returns the request for a test and a standard that a user has named. Raises UserError if either is unknown."""
    column = find_column(samples, test)
    if column.role is not Role.RESULT:
        text = tr("{name} was not read as test results.", name=column.name)
        raise UserError("not_a_result", text, column=column.name, options="--role")
    grading = grading_for(samples, standard_named(standard), assume_method) if standard else None
    return SurveyRequest(AnalyteSeries(samples, column.heading, column), Span.of_year(year) if year else None, grading)


def survey_sites(request: SurveyRequest, progress: Progress = SILENT) -> Survey:
    """Returns the survey of one test, from the measured results as they were typed.

    Its frame has the period's `mean`, `sign`, `results`, `queried`, `spike`, `grade` and `overall`, and the same with
    `before_` and `after_` in front for the comparison. It also has `name`, `change`, `latest_row`, `east`, `north`,
    the columns of `site_trends`, and the counts `exceedances` (NaN with no limit), `poor_results` (worse than the
    fair grade), `unread` (cells) and `queried_in_all` (samples behind any figure).
    Every site is tested for a trend, so that filtering by site changes no site's answer.
    """
    samples = request.samples
    column = request.column
    require_settled(samples, [column])
    record = request.within(None)
    period = request.within(request.span)
    latest = request.span or latest_span(samples, record & column.has_value)
    nothing = np.zeros(len(samples), bool)
    before, after = (request.within(latest.previous), request.within(latest)) if latest else (nothing, nothing)
    # Both periods are graded by one rule, so that a change of rule cannot pass for a change in the water.
    grading = request.grading.as_of(latest.last_day if latest else None) if request.grading else None

    figures, grades = _period_figures(request, grading, period)
    after_figures = figures if request.span else _period_figures(request, grading, after)[0]
    before_figures = _period_figures(request, grading, before)[0]
    sites = figures.join([before_figures.add_prefix("before_"), after_figures.add_prefix("after_")])
    sites = sites.join(site_trends(samples, column, record, progress))
    sites["name"] = np.array(samples.site_names, object)
    sites["change"] = _changes(before_figures, after_figures)
    sites["latest_row"] = _latest_rows(samples, column, record)
    found = _exceedances(request, progress)
    sites["exceedances"] = _exceedance_counts(request, found, period)
    sites["poor_results"] = _poor_result_counts(request, period)
    own_queries = review(samples).queried([column])
    graded_queries = review(samples).queried([test.column for test in grading.tests] if grading else [])
    for prefix, among in (("", period), ("before_", before), ("after_", after)):
        sites[f"{prefix}queried"] = _count(samples, own_queries & among)
    sites["queried_in_all"] = _count(samples, (own_queries & record) | (graded_queries & (period | before)))
    sites["unread"] = _count(samples, column.is_unread & period)
    places = positions(samples)
    east, north = (places.east, places.north) if places else np.full((2, len(samples)), np.nan)
    sites = sites.join(pd.DataFrame({"east": east, "north": north}).groupby(samples.site_codes).median())

    is_kept = request.sample_filter.keeps_sites(samples.site_names)
    sites = sites[is_kept & (_count(samples, record & samples.is_filled) > 0)]
    shown = is_kept[samples.site_codes] & column.has_value
    counted = [test.column for test in grading.tests if not test.is_apart] if grading else []
    graded = is_kept[samples.site_codes] & np.any([column.has_value, *(each.has_value for each in counted)], axis=0)
    earlier, later, whole = (_coverage(samples, graded & among, shown & among) for among in (before, after, period))
    is_comparable = (sites["before_mean"] + sites["after_mean"]).notna().any()
    uneven = tuple(
        each.heading.short_name for each in counted if each.has_value[before].any() != each.has_value[after].any()
    )
    return Survey(
        request=request,
        grading=grading,
        sites=sites.sort_values(["grade", "mean"], ascending=[False, column.heading.lower_is_worse], kind="stable"),
        period=whole,
        comparison=Comparison(earlier, later, uneven) if earlier and later and is_comparable else None,
        history=_history(samples, column, record),
        grades=grades,
        exceedances=found,
        in_degrees=bool(places and places.in_degrees),
    )


def _period_figures(
    request: SurveyRequest, grading: Grading | None, among: Bools
) -> tuple[pd.DataFrame, SiteGrades | None]:
    """Returns `mean`, `sign`, `results`, `spike`, `grade` and `overall` for each site, and every test's grades."""
    figures = site_means(request.samples, request.column, among)
    figures["spike"] = _spikes(request.samples, request.column, among)
    if grading is None:
        return figures.assign(grade=UNGRADED, overall=UNGRADED), None
    grades = grade_sites(request.samples, grading, among)
    return figures.assign(grade=grades.grades.get(request.column.name, UNGRADED), overall=grades.overall), grades


def _spikes(samples: Samples, column: Column, among: Bools) -> pd.Series:
    """Returns, for each site that has one, the result that is larger than all its others together."""
    rows = np.flatnonzero(among & column.has_value)
    by_site = pd.Series(results_of(column)[rows]).groupby(samples.site_codes[rows]).agg(["min", "max", "sum", "size"])
    dominates = (2 * by_site["max"] > by_site["sum"]) & (by_site["min"] >= 0)
    return by_site["max"].where(dominates & (by_site["size"] >= LEAST_RESULTS_FOR_A_SPIKE))


def _changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    """Returns the change in each average. It is NaN where a detection limit leaves even its direction unknown."""
    change = (after["mean"] - before["mean"]).round(10)
    return change.mask(((change > 0) & (after["sign"] == BELOW)) | ((change < 0) & (before["sign"] == BELOW)))


def _count(samples: Samples, among: Bools) -> Ints:
    """Returns how many of these samples each site has."""
    return np.bincount(samples.site_codes[among], minlength=len(samples.site_names))


def _coverage(samples: Samples, among: Bools, tested: Bools) -> Coverage | None:
    is_dated = ~np.isnat(samples.dates)
    days = samples.dates[among & is_dated].astype("datetime64[D]")
    if not len(days):
        return None
    quarters = samples.dates[tested & is_dated].astype("datetime64[M]").astype(np.int64) % 12 // 3
    return Coverage(days.min().item(), days.max().item(), frozenset(np.unique(quarters).tolist()))


def _exceedances(request: SurveyRequest, progress: Progress) -> tuple[Exceedance, ...]:
    """Returns the test's exceedances. A limit that names no test is on whatever is estimated."""
    name = request.column.name
    limits = [
        replace(each, target=each.target or name) for each in request.limits if each.target or request.series.estimates
    ]
    found = exceedances(request.samples, limits, Quiet(progress)) if limits else []
    return tuple(each for each in found if each.column == name)


def _exceedance_counts(request: SurveyRequest, found: Sequence[Exceedance], period: Bools) -> Floats:
    """Counts each site's exceedances in the period. A site with no result under a limit has NaN."""
    samples = request.samples
    days = np.array([each.day for each in found], "datetime64[D]")
    in_period = request.sample_filter.keeps_dates(days)
    if request.span:
        in_period &= request.span.as_filter.keeps_dates(days)
    codes = {site_key(name): code for code, name in enumerate(samples.site_names)}
    sites = np.array([codes[site_key(each.site)] for each in found], int)
    counts = np.bincount(sites[in_period], minlength=len(codes))
    limited = np.zeros(len(samples), bool)
    for limit in request.concentration_limits:
        limited |= limit.covers(samples)
    is_judged = _count(samples, limited & period & request.column.has_value) > 0
    return np.where(is_judged | (counts > 0), counts, np.nan)


def _poor_result_counts(request: SurveyRequest, period: Bools) -> Floats:
    """Counts each site's single results that are surely worse than the fair grade, or NaN with no grade."""
    column = request.column
    samples = request.samples
    if not (request.grading and (test := request.graded_test)):
        return np.full(len(samples.site_names), np.nan)
    worse = test.grades(results_of(column), column.qualifiers) > request.grading.standard.fair
    surely = (column.qualifiers != BELOW) | column.heading.lower_is_worse
    return np.where(_count(samples, period & column.has_value) > 0, _count(samples, worse & surely & period), np.nan)


def _latest_rows(samples: Samples, column: Column, among: Bools) -> Ints:
    """Returns each site's sample with the latest result, or -1."""
    rows = np.flatnonzero(among & column.has_value)
    rows = rows[np.argsort(samples.dates[rows].astype(np.int64), kind="stable")]
    latest = pd.Series(rows).groupby(samples.site_codes[rows]).last()
    return np.asarray(latest.reindex(range(len(samples.site_names)), fill_value=-1), int)


def _history(samples: Samples, column: Column, among: Bools) -> Floats:
    rows = np.flatnonzero(among & column.has_value & ~np.isnan(samples.days))
    history = np.full((len(samples.site_names), HISTORY_STEPS), np.nan)
    if len(rows):
        # By whole months where there are enough, or a monthly sample would leave gaps.
        times = samples.dates[rows].astype("datetime64[M]").astype(np.int64)
        if np.ptp(times) + 1 < HISTORY_STEPS:
            times = samples.days[rows].astype(np.int64)
        steps = (times - times.min()) * HISTORY_STEPS // (np.ptp(times) + 1)
        means = pd.Series(results_of(column)[rows]).groupby([samples.site_codes[rows], steps]).mean()
        history[means.index.get_level_values(0), means.index.get_level_values(1)] = means
    return history

"""Grades by a standard for surface water: each test's from its mean, and a site's from its worst test."""

import datetime as dt
import re
import tomllib
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import ABOVE, Column
from wqdesk.engine.samples.matching import Match, match_limit
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.sites.means import site_means

UNGRADED = -1
ROUNDING = 1e-9
"""A mean that equals a bound must keep it, whatever the last bit of its sum."""
_SCRIPTS = {"korea-rivers": re.compile("[가-힣]"), "china-rivers": re.compile("断面|河|江")}


@frozen
class Criterion:
    """One test's bounds, for each grade but the worst."""

    test: str
    unit: str
    at_least: tuple[float, ...] = ()
    at_most: tuple[float, ...] = ()
    unstated: str = ""
    apart_from: dt.date | None = None
    """From this day the test is graded apart, and has no part in the overall grade."""


@frozen
class Standard:
    key: str
    grades: tuple[str, ...]
    """From best to worst. A grade is held as its place among these."""
    fair: int
    """The worst grade that is still acceptable."""
    criteria: tuple[Criterion, ...]


@frozen(eq=False)
class GradedTest:
    criterion: Criterion
    column: Column
    change: tuple[float, float]
    """The factor and the offset from the column's unit to the standard's."""
    method_is_assumed: bool
    is_apart: bool
    """It has a grade of its own, but no part in the overall grade."""

    def grades(self, values: Floats, signs: Ints) -> Ints:
        """Returns the grade of each value, which is in the column's unit. "More than" a bound does not keep it."""
        factor, offset = self.change
        converted = (values * factor + offset)[:, None]
        slack = np.where(signs == ABOVE, -ROUNDING, ROUNDING)[:, None]
        keeps = converted >= np.array(self.criterion.at_least or [-np.inf]) * (1 - ROUNDING)
        keeps = keeps & (converted <= np.array(self.criterion.at_most or [np.inf]) * (1 + slack))
        grades = np.where(keeps.any(1), keeps.argmax(1), keeps.shape[1])
        return np.where(np.isnan(values), UNGRADED, grades)


@frozen(eq=False)
class Grading:
    """A standard, fitted to the columns of a sheet."""

    standard: Standard
    tests: tuple[GradedTest, ...]
    refusals: tuple[Notice, ...]
    """Why a column that comes close to one of the standard's tests is not graded."""

    def as_of(self, day: dt.date | None) -> "Grading":
        """Returns it by the rule that held on a day. With no day, by the present rule."""
        day = day or dt.date.max
        tests = (
            replace(test, is_apart=test.criterion.apart_from is not None and test.criterion.apart_from <= day)
            for test in self.tests
        )
        return replace(self, tests=tuple(tests))

    def test_named(self, column_name: str) -> GradedTest | None:
        return next((test for test in self.tests if test.column.name == column_name), None)


@frozen(eq=False)
class SiteGrades:
    """Each frame has a row for every site code, and a column for every graded test."""

    means: pd.DataFrame
    signs: pd.DataFrame
    grades: pd.DataFrame
    overall: Ints
    """Each site's worst grade, among the tests that are not graded apart."""


@cache
def standards() -> dict[str, Standard]:
    """Returns the standards of resources/grades.toml, by key."""
    return {
        key: Standard(
            key=key,
            grades=tuple(entry["grades"]),
            fair=entry["grades"].index(entry["fair"]),
            criteria=tuple(
                Criterion(
                    test=test["test"],
                    unit=test["unit"],
                    at_least=tuple(test.get("at_least", ())),
                    at_most=tuple(test.get("at_most", ())),
                    unstated=test.get("unstated", ""),
                    apart_from=dt.date.min if test.get("apart") else test.get("apart_from"),
                )
                for test in entry["tests"]
            ),
        )
        for key, entry in tomllib.loads(resource("grades.toml").read_text(encoding="utf-8")).items()
    }


def standard_named(key: str) -> Standard:
    """Returns a standard, or raises a UserError that lists them."""
    if key not in standards():
        text = tr(
            "There is no standard “{name}”. The standards are {names}.", name=key, names=listed(list(standards()))
        )
        raise UserError("bad_setting", text)
    return standards()[key]


def likely_standard(samples: Samples) -> str:
    """Returns the key of the standard that the sheet's language suggests, or nothing. A plant's sheet gets none."""
    if any(column.heading.stream for column in samples.results):
        return ""
    words = " ".join([*(column.name for column in samples.columns), *samples.site_names[:50]])
    return next((key for key, script in _SCRIPTS.items() if script.search(words)), "")


def grading_for(samples: Samples, standard: Standard, assume_method: bool = True) -> Grading:
    """Finds the standard's tests in a sheet. With `assume_method`, a bare "COD" is by the standard's own method."""
    tests = []
    problems = []
    for criterion in standard.criteria:
        match = match_limit(criterion.test, criterion.unit, samples.results)
        assumed = _unstated_match(samples, criterion, match) if assume_method else None
        found = assumed or match
        if found.heading:
            column = samples.result_named(found.heading.name)
            tests.append(GradedTest(criterion, column, found.change, bool(assumed), criterion.apart_from is not None))
        elif match.problem:
            problems.append((match.problem, match.question.columns if match.question else (match.problem.column,)))
    graded = {test.column.name for test in tests}
    refusals = tuple(problem for problem, names in problems if graded.isdisjoint(names))
    return Grading(standard, tuple(tests), refusals)


def grade_sites(samples: Samples, grading: Grading, among: Bools) -> SiteGrades:
    """Returns every site's means and grades over these samples."""
    means = {}
    signs = {}
    grades = {}
    for test in grading.tests:
        name = test.column.name
        own = site_means(samples, test.column, among)
        means[name] = own["mean"]
        signs[name] = own["sign"]
        grades[name] = test.grades(own["mean"].to_numpy(), own["sign"].to_numpy())
    sites = pd.RangeIndex(len(samples.site_names))
    counted = [grades[test.column.name] for test in grading.tests if not test.is_apart]
    overall = np.max([np.full(len(sites), UNGRADED), *counted], axis=0)
    return SiteGrades(pd.DataFrame(means, sites), pd.DataFrame(signs, sites), pd.DataFrame(grades, sites), overall)


def _unstated_match(samples: Samples, criterion: Criterion, match: Match) -> Match | None:
    if not (criterion.unstated and match.question):
        return None
    loose = match_limit(criterion.unstated, criterion.unit, samples.results)
    return loose if loose.heading and loose.heading.name in match.question.columns else None

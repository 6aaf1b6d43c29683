"""A survey of sites as plain DataFrames, for Python and for the command line's JSON."""

import pandas as pd

from wqdesk.engine.samples.columns import SIGNS
from wqdesk.engine.sites.survey import Survey
from wqdesk.engine.sites.trends import Trend


def sites_frame(survey: Survey) -> pd.DataFrame:
    """Returns a row for each site, the worst first, with keys that no language changes."""
    sites = survey.sites
    grades = dict(enumerate(survey.grading.standard.grades)) if survey.grading else {}
    columns = {
        "site": sites["name"],
        "mean": sites["mean"],
        "qualifier": sites["sign"].map(SIGNS),
        "results": sites["results"],
        "grade": sites["grade"].map(grades),
        "overall_grade": sites["overall"].map(grades),
        "change": sites["change"],
        "trend": sites["trend"].map({trend: trend.key for trend in Trend}),
        "slope": sites["slope"],
        "p_value": sites["p_value"],
        "adjusted_p_value": sites["adjusted_p_value"],
        "exceedances": sites["exceedances"],
        "queried": sites["queried"],
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def grades_frame(survey: Survey) -> pd.DataFrame:
    """Returns a row for each site and graded test that has results."""
    assert survey.grading and survey.grades
    names = dict(enumerate(survey.grading.standard.grades))
    parts = [
        pd.DataFrame(
            {
                "site": survey.sites["name"],
                "test": test.column.name,
                "mean": survey.grades.means[test.column.name],
                "qualifier": survey.grades.signs[test.column.name].map(SIGNS),
                "grade": survey.grades.grades[test.column.name].map(names),
                "in_overall": not test.is_apart,
                "overall_grade": survey.sites["overall"].map(names),
            }
        )
        for test in survey.grading.tests
    ]
    return pd.concat(parts).dropna(subset=["site", "mean"]).sort_index(kind="stable").reset_index(drop=True)

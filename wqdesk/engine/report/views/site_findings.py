"""What a survey of sites found, in sentences: what changed, where things stand, and the long-term trend."""

import numpy as np
import pandas as pd

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_amount, format_days, listed, sentences, tr, trn
from wqdesk.engine.report.views.site_fields import (
    LISTED_SITES,
    compared_periods,
    listed_sites,
    period_title,
    site_amount,
    years_title,
)
from wqdesk.engine.report.views.site_grades import grade_titles, grading_notices
from wqdesk.engine.samples.columns import ABOVE, BELOW
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.grades import UNGRADED
from wqdesk.engine.sites.survey import Survey
from wqdesk.engine.sites.trends import LEAST_YEARS, Trend

NAMED_SITES = 3


def summary(survey: Survey) -> str:
    """Returns every finding as one paragraph, with the headline first."""
    return sentences(*findings(survey), trends_text(survey))


def findings(survey: Survey) -> list[str]:
    """Returns the sentences on the period, starting with what changed. The first is the headline."""
    if survey.sites["mean"].isna().all():
        return [scope_text(survey)]
    if len(survey.sites) == 1:
        parts = [_one_site_change(survey), _one_site_standing(survey), _one_site_grades(survey)]
    else:
        parts = [*_grade_findings(survey), *_change_findings(survey), _worst_site(survey)]
    return [part for part in (*parts, _exceedances(survey)) if part]


def scope_text(survey: Survey) -> str:
    """Returns what the survey is of, such as "BOD5 at 184 sites, Jan 4 to Dec 28, 2016."."""
    count = int(survey.sites["mean"].notna().sum())
    if not count:
        return tr("No site has a measured {test} result in this period.", test=survey.test)
    if survey.period is None:
        return trn("{test} at {count} site.", "{test} at {count} sites.", count, test=survey.test)
    days = format_days(survey.period.first_day, survey.period.last_day, year=True)
    return trn(
        "{test} at {count} site, {days}.", "{test} at {count} sites, {days}.", count, test=survey.test, days=days
    )


def _caution(survey: Survey, site: pd.Series, *prefixes: str) -> str:
    """Returns why a site's averages in these periods deserve less trust, if they do."""
    is_single = any(site[f"{prefix}results"] == 1 for prefix in prefixes)
    # In a change, only a spike in the period with the higher average can explain it.
    spike = site[max(prefixes, key=lambda prefix: site[f"{prefix}mean"]) + "spike"]
    amount = format_amount(spike, survey.request.column.heading.unit)
    queried = sum(site[f"{prefix}queried"] for prefix in prefixes)
    queries = trn("{count} result there has an open query.", "{count} results there have open queries.", queried)
    return sentences(
        tr("That rests on a single sample.") if is_single else "",
        "" if np.isnan(spike) else tr("One result of {amount} accounts for most of that.", amount=amount),
        queries if queried else "",
    )


def _grade_findings(survey: Survey) -> list[str]:
    """Returns how many sites are worse than the fair grade overall, and against the period before if there is one."""
    if survey.grading is None:
        return []
    standard = survey.grading.standard
    fair = grade_titles(standard)[standard.fair]
    columns = ["before_overall", "after_overall"]
    graded = survey.sites[columns] != UNGRADED
    poor = survey.sites[columns] > standard.fair
    in_both = graded.all(axis=1)
    if not (survey.comparison and in_both.any()):
        overall = survey.sites["overall"][survey.sites["overall"] != UNGRADED]
        text = trn(
            "{count} of {site_count} graded sites is worse than grade {fair} overall.",
            "{count} of {site_count} graded sites are worse than grade {fair} overall.",
            int((overall > standard.fair).sum()),
            site_count=len(overall),
            fair=fair,
        )
        return [text] if len(overall) else []
    was, now = (
        tr("{count} of {site_count}", count=int(poor[name].sum()), site_count=int(graded[name].sum()))
        for name in columns
    )
    facts = {"fair": fair, "was": was, "now": now, **compared_periods(survey)}
    alike_before, alike_after = poor[in_both].sum().tolist()
    # Sites that were added or dropped must not pass for a change in the water.
    directions = {np.sign(alike_after - alike_before), np.sign(np.diff(poor.sum())[0])}
    if not poor.any(axis=None):
        return [tr("No site was worse than grade {fair} overall in {after} or in {before}.", **facts)]
    if directions == {1}:
        text = tr("Sites worse than grade {fair} overall rose from {was} in {before} to {now} in {after}.", **facts)
    elif directions == {-1}:
        text = tr("Sites worse than grade {fair} overall fell from {was} in {before} to {now} in {after}.", **facts)
    else:
        text = tr("Sites worse than grade {fair} overall: {now} in {after}, against {was} in {before}.", **facts)
    if (graded.any(axis=1) == in_both).all():
        return [text]
    alike = tr(
        "Among the sites graded in both periods, the count went from {before_count} to {after_count}.",
        before_count=alike_before,
        after_count=alike_after,
    )
    return [text, alike]


def _change_findings(survey: Survey) -> list[str]:
    """Returns at how many sites the average rose and fell, and the largest change for the worse."""
    if survey.comparison is None:
        return []
    sites = survey.sites.dropna(subset=["before_mean", "after_mean"])
    about = {"test": survey.test, **compared_periods(survey)}
    if not sites["change"].fillna(0).any():
        return [tr("Average {test} shows no measurable change between {before} and {after}.", **about)]
    counts = trn(
        "Average {test} was higher in {after} than in {before} at {higher_count} of {count} site, "
        "and lower at {lower_count}.",
        "Average {test} was higher in {after} than in {before} at {higher_count} of {count} sites, "
        "and lower at {lower_count}.",
        len(sites),
        higher_count=int((sites["change"] > 0).sum()),
        lower_count=int((sites["change"] < 0).sum()),
        **about,
    )
    if survey.largest_changes.empty:
        return [counts]
    site = survey.largest_changes.iloc[0]
    facts = {
        "site": site_title(site["name"]),
        "was": site_amount(survey, site, "before_"),
        "now": site_amount(survey, site, "after_"),
    }
    caution = _caution(survey, site, "before_", "after_")
    if survey.sites["change"].count() == 1:
        only = tr("At {site}, average {test} went from {was} in {before} to {now} in {after}.", **facts, **about)
        return [sentences(only, caution)]
    if site["change"] > 0:
        largest = tr("The largest increase was at {site}, from {was} to {now}.", **facts)
    else:
        largest = tr("The largest decrease was at {site}, from {was} to {now}.", **facts)
    return [counts, sentences(largest, caution)]


def _worst_site(survey: Survey) -> str:
    sites = survey.sites.dropna(subset="mean")
    site = sites.iloc[0]
    if (sites["sign"] == BELOW).all():
        return tr("{test} was not detected at any site.", test=survey.test)
    if site.name in survey.largest_changes.index[:1] and site["mean"] == site["after_mean"] == sites["mean"].max():
        return tr("That site also has the highest average.")
    tied = sites["name"][sites["mean"].round(10) == round(site["mean"], 10)]
    facts = {"test": survey.test, "amount": site_amount(survey, site), "sites": listed_sites(tied, NAMED_SITES)}
    if survey.worsening is Trend.FALLING:
        text = tr("The lowest average {test} is {amount}, at {sites}.", **facts)
    elif site["mean"] == sites["mean"].max():
        text = tr("The highest average {test} is {amount}, at {sites}.", **facts)
    else:
        text = tr("The worst grade for {test} is at {sites}, with an average of {amount}.", **facts)
    return sentences(text, _caution(survey, site, ""))


def _one_site_change(survey: Survey) -> str:
    if survey.comparison is None:
        return ""
    site = survey.sites.iloc[0]
    return tr(
        "Average {test} was {now} in {after}, against {was} in {before}.",
        test=survey.test,
        was=site_amount(survey, site, "before_"),
        now=site_amount(survey, site, "after_"),
        **compared_periods(survey),
    )


def _one_site_standing(survey: Survey) -> str:
    site = survey.sites.iloc[0]
    if survey.comparison and survey.comparison.after == survey.period:
        return _caution(survey, site, "before_", "after_")
    text = trn(
        "Average {test} is {amount}, from {count} result ({period}).",
        "Average {test} is {amount}, from {count} results ({period}).",
        site["results"],
        test=survey.test,
        amount=site_amount(survey, site),
        period=period_title(survey.period),
    )
    return sentences(text, _caution(survey, site, ""))


def _one_site_grades(survey: Survey) -> str:
    site = survey.sites.iloc[0]
    if survey.grading is None or site["overall"] == UNGRADED:
        return ""
    return tr("The overall grade is {grade}.", grade=grade_titles(survey.grading.standard)[site["overall"]])


def _exceedances(survey: Survey) -> str:
    sites = survey.sites[survey.sites["exceedances"] > 0].sort_values("exceedances", ascending=False, kind="stable")
    count = int(sites["exceedances"].sum())
    if not count:
        return ""
    if len(survey.sites) == 1:
        return trn("There was {count} exceedance.", "There were {count} exceedances.", count)
    names = listed_sites(sites["name"], NAMED_SITES)
    if len(sites) > NAMED_SITES:
        names = tr("{count} of {site_count} sites", count=len(sites), site_count=len(survey.sites))
    return trn(
        "There was {count} exceedance, at {sites}.", "There were {count} exceedances, at {sites}.", count, sites=names
    )


def trends_text(survey: Survey) -> str:
    """Returns at how many sites the test is increasing and decreasing over the whole record, or why none can tell."""
    tested = survey.sites[survey.sites["trend"] != Trend.TOO_SHORT]
    if tested.empty:
        return tr(
            "The record is too short for a long-term trend, which takes {count} years of sampling.", count=LEAST_YEARS
        )
    facts = {"test": survey.test, "years": years_title(int(tested["first_year"].min()), int(tested["last_year"].max()))}
    rising, falling = (int((tested["trend"] == trend).sum()) for trend in (Trend.RISING, Trend.FALLING))
    if not (rising or falling):
        text = tr("Over {years}, {test} shows no clear long-term trend.", **facts)
    elif len(survey.sites) == 1 and rising:
        text = tr("Over {years}, the long-term trend in {test} is increasing.", **facts)
    elif len(survey.sites) == 1:
        text = tr("Over {years}, the long-term trend in {test} is decreasing.", **facts)
    else:
        text = trn(
            "Over {years}, the long-term trend in {test} is increasing at {rising_count} of {count} site "
            "and decreasing at {falling_count}.",
            "Over {years}, the long-term trend in {test} is increasing at {rising_count} of {count} sites "
            "and decreasing at {falling_count}.",
            len(tested),
            rising_count=rising,
            falling_count=falling,
            **facts,
        )
    untested = int((survey.sites["latest_row"] >= 0).sum()) - len(tested)
    too_short = trn(
        "The record is too short to tell at {count} other site.",
        "The record is too short to tell at {count} other sites.",
        untested,
    )
    return sentences(text, too_short if untested else "")


def survey_notices(survey: Survey) -> tuple[Notice, ...]:
    """Returns what qualifies the figures: queries, an uneven comparison, unread cells, grading, over range."""
    notices = [*_query_notices(survey), *_comparison_notices(survey)]
    if unread := int(survey.sites["unread"].sum()):
        text = trn(
            "{count} {test} cell in this period could not be read, so the averages leave it out.",
            "{count} {test} cells in this period could not be read, so the averages leave them out.",
            unread,
            test=survey.test,
        )
        notices.append(Notice("unread_results", text, Severity.WARNING, column=survey.request.column.name))
    if survey.grading:
        notices += grading_notices(survey.grading)
        if survey.grading.tests and not survey.request.graded_test:
            text = tr("This standard has no grades for {test}.", test=survey.test)
            notices.append(Notice("not_graded", text, column=survey.request.column.name))
    if len(capped := survey.sites["name"][survey.sites["sign"] == ABOVE]):
        names = listed_sites(capped, NAMED_SITES)
        text = tr("A result was over range at {sites}, so the true average may be higher.", sites=names)
        notices.append(Notice("above_range", text))
    return tuple(notices)


def _query_notices(survey: Survey) -> list[Notice]:
    count = int(survey.sites["queried_in_all"].sum())
    text = trn(
        "{count} sample behind these figures has an open query. It counts as typed until the query is answered.",
        "{count} samples behind these figures have open queries. They count as typed until the queries are answered.",
        count,
    )
    # In a large network some site always has a query, so only one at a site that leads a list is a warning.
    leading = pd.concat([survey.sites.head(LISTED_SITES), survey.largest_changes.head(LISTED_SITES)])
    severity = Severity.WARNING if leading["queried"].any() else Severity.INFO
    return [Notice("open_queries", text, severity, column=survey.request.column.name)] if count else []


def _comparison_notices(survey: Survey) -> list[Notice]:
    comparison = survey.comparison
    notices = []
    if comparison and comparison.before.quarters != comparison.after.quarters:
        text = tr(
            "{before} and {after} cover different seasons, which may explain part of the change.",
            **compared_periods(survey),
        )
        notices.append(Notice("uneven_seasons", text, Severity.WARNING))
    if comparison and comparison.uneven_tests:
        text = tr(
            "Only one of the two periods has results for {tests}, which may explain a change in the overall grade.",
            tests=listed(comparison.uneven_tests),
        )
        notices.append(Notice("uneven_tests", text, Severity.WARNING))
    return notices

"""What the views of sites share: the names of sites and periods, an average in words, and two columns."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import SHORT_MONTHS, format_amount, listed, tr, trc, trn
from wqdesk.engine.report.tables import Field
from wqdesk.engine.samples.columns import SIGNS
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.survey import Coverage, Survey
from wqdesk.engine.sites.trends import SIGNIFICANCE_LEVEL

LISTED_SITES = 5
AVERAGE_METHOD = tr("Each day's results are averaged first. A non-detect counts as half its detection limit.")
TREND_METHOD = tr(
    "Long-term trends use the seasonal Kendall test, allowing for wet and dry years. "
    "A trend is reported when its p-value, adjusted for the number of sites, is {rate} or less.",
    rate=f"{SIGNIFICANCE_LEVEL:g}",
)


def period_title(coverage: Coverage | None) -> str:
    """Returns the months that have results, such as "2019", "2005–2019" or "Jul 2018–Jun 2019"."""
    if coverage is None:
        return tr("all results")
    first, last = coverage.first_day, coverage.last_day
    if (first.month, last.month) == (1, 12):
        return years_title(first.year, last.year)
    if first.year == last.year and first.month != last.month:
        months = f"{SHORT_MONTHS[first.month - 1]}–{SHORT_MONTHS[last.month - 1]}"
        return trc("date", "{month} {year}", month=months, year=last.year)
    start, end = (
        trc("date", "{month} {year}", month=SHORT_MONTHS[day.month - 1], year=day.year) for day in (first, last)
    )
    return start if start == end else f"{start}–{end}"


def years_title(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"


def compared_periods(survey: Survey) -> dict[str, str]:
    """Returns the titles of the two periods that a survey compares, as `before` and `after`."""
    assert survey.comparison
    return {"before": period_title(survey.comparison.before), "after": period_title(survey.comparison.after)}


def listed_sites(names: Iterable[str], most: int) -> str:
    """Returns such as "North, South and 3 more"."""
    return listed([site_title(name) for name in names], most)


def site_amount(survey: Survey, site: pd.Series, prefix: str = "") -> str:
    """Returns a site's average with its sign and unit, or with a `prefix` that of one side of the comparison."""
    return SIGNS[site[f"{prefix}sign"]] + format_amount(site[f"{prefix}mean"], survey.request.column.heading.unit)


def name_field(sites: pd.DataFrame) -> Field:
    has_no_sites = sites["name"].tolist() == [""]
    return Field(tr("Site"), texts([tr("All samples")] if has_no_sites else list(map(site_title, sites["name"]))))


def note_fields(is_single: pd.Series, queried: pd.Series, spikes: pd.Series | None = None) -> list[Field]:
    """Returns a column of cautions, if any figure rests on one sample, on queried results, or on one high result."""

    def note(single: bool, count: int, spike: float) -> str:
        cautions = (
            tr("1 sample only") if single else "",
            "" if np.isnan(spike) else tr("mostly one result of {value}", value=spike),
            trn("{count} result queried", "{count} results queried", count) if count else "",
        )
        return listed(list(filter(None, cautions)))

    peaks = [np.nan] * len(queried) if spikes is None else spikes.tolist()
    notes = list(map(note, is_single.tolist(), queried.tolist(), peaks))
    return [Field(tr("Note"), texts(notes))] if any(notes) else []

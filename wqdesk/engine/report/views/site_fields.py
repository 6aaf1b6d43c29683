"""The columns that the tables of sites are made from, and the names of their periods."""

import numpy as np
import pandas as pd

from wqdesk.engine.core.arrays import Floats, texts
from wqdesk.engine.core.text import SHORT_MONTHS, format_amount, listed, tr, trc, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import AS_TYPED, Field
from wqdesk.engine.samples.columns import SIGNS
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.survey import Coverage, Survey
from wqdesk.engine.sites.trends import SIGNIFICANCE_LEVEL, Trend

BARS = "▁▂▃▄▅▆▇█"
NO_BAR = "\N{FIGURE SPACE}"
LISTED_SITES = 5
SMALLEST_P_SHOWN = 0.001
TREND_TITLES = {
    Trend.RISING: trc("a concentration's trend", "Increasing"),
    Trend.FALLING: trc("a concentration's trend", "Decreasing"),
    Trend.STEADY: tr("No clear trend"),
    Trend.TOO_SHORT: tr("Record too short"),
}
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


def site_amount(survey: Survey, site: pd.Series, prefix: str = "") -> str:
    """Returns a site's average with its sign and unit, or with a `prefix` that of one side of the comparison."""
    return SIGNS[site[f"{prefix}sign"]] + format_amount(site[f"{prefix}mean"], survey.request.column.heading.unit)


def name_field(sites: pd.DataFrame) -> Field:
    has_no_sites = sites["name"].tolist() == [""]
    return Field(tr("Site"), texts([tr("All samples")] if has_no_sites else list(map(site_title, sites["name"]))))


def mean_field(survey: Survey, sites: pd.DataFrame, name: str = "", prefix: str = "") -> Field:
    """Returns the period's averages, or with a `prefix` those of one side of the comparison."""
    return Field(
        with_unit(name or tr("Average"), survey.request.column.heading.unit),
        sites[f"{prefix}mean"].to_numpy(),
        help=AVERAGE_METHOD,
        signs=sites[f"{prefix}sign"].to_numpy(),
    )


def change_field(survey: Survey, sites: pd.DataFrame) -> Field:
    """Returns the change in each average from the period before."""
    assert survey.comparison
    before = period_title(survey.comparison.before)
    return Field(
        with_unit(tr("Change from {before}", before=before), survey.request.column.heading.unit),
        sites["change"].to_numpy(),
        help=tr(
            "Change = average in {after} − average in {before}",
            before=before,
            after=period_title(survey.comparison.after),
        ),
    )


def trend_field(survey: Survey, sites: pd.DataFrame) -> Field:
    """Returns each site's long-term trend. Only one for the worse is colored."""
    trends = sites["trend"].to_numpy()
    return Field(
        tr("Long-term trend"),
        texts([TREND_TITLES[trend] for trend in trends.tolist()]),
        help=TREND_METHOD,
        tones=np.where((trends == survey.worsening) & survey.has_worse_side, Tone.CONCERN, Tone.PLAIN),
        sort_keys=np.where(trends == Trend.TOO_SHORT, np.nan, trends),
    )


def slope_field(survey: Survey, sites: pd.DataFrame) -> Field:
    return Field(
        with_unit(tr("Trend per year"), survey.request.column.heading.unit),
        sites["slope"].to_numpy(),
        digits=2,
        help=tr("Sen's slope. It is left blank where over a fifth of the results are non-detects or over range."),
    )


def significance_field(sites: pd.DataFrame) -> Field:
    """Returns each trend's p-value, adjusted for the number of sites."""
    rates = sites["adjusted_p_value"].to_numpy()
    return Field(
        tr("Trend p-value"),
        np.maximum(rates, SMALLEST_P_SHOWN).round(3),
        digits=AS_TYPED,
        help=TREND_METHOD,
        signs=-(rates < SMALLEST_P_SHOWN).astype(np.int8),
        sort_keys=rates,
    )


def exceedances_field(sites: pd.DataFrame) -> Field:
    counts = sites["exceedances"].to_numpy()
    help = tr("Results and finished periods that exceeded a limit on this test, as on the Permit page.")
    return Field(tr("Exceedances"), counts, AS_TYPED, help, tones=np.where(counts > 0, Tone.ALARM, Tone.PLAIN))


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


def history_field(history: Floats) -> Field:
    """Returns each row as a line of bars, which reads the same in the window, in Excel and in a terminal."""
    floor = np.fmin.reduce(history, axis=1, initial=0)[:, None]
    top = np.fmax.reduce(history, axis=1, initial=0)[:, None]
    levels = np.round((history - floor) / np.where(top > floor, top - floor, 1) * (len(BARS) - 1))
    letters = np.array([*BARS, NO_BAR])[np.nan_to_num(levels, nan=len(BARS)).astype(int)]
    help = tr("The whole record in twelve steps. Each site has its own scale, starting at zero.")
    return Field(tr("History"), texts(["".join(line) for line in letters.tolist()]), help=help)

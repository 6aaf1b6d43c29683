"""The ratio of measured BOD to the same place's COD, and a finding when it has risen as it does if COD reads low."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wqdesk.engine.briefing.alert import AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.days import day_of
from wqdesk.engine.samples.places import place_of
from wqdesk.engine.samples.units import conversion

# The median of this many results is compared with the same median in the site's past, up to twice as many before.
RECENT_RESULTS = 7
FEWEST_EARLIER_RESULTS = 30
LEAST_RISE = 1.5
PAST_SHARE_BELOW = 0.98
OLDEST_RESULT_DAYS = 14
# Among more sites than a plant has, some would pass by chance every day.
MOST_SITES = 10


@frozen(eq=False)
class Ratios:
    cod: Column
    values: Floats
    """One for each sample, or NaN."""


@frozen(eq=False)
class RatioRise:
    estimates: Estimates
    cod: Column
    row: int
    """The latest sample with a ratio."""
    recent: float
    usual: float


def bod_cod_ratios(lab: Lab, estimates: Estimates) -> Ratios | None:
    """Returns None if the estimated test is no BOD, or the sheet has no COD of the same place."""
    bod = estimates.used
    if not (bod and bod.heading.is_bod):
        return None
    sheet = [column.heading for column in lab.samples.results]
    alike = [
        column
        for column in lab.samples.results
        if column.heading.analyte in ("cod", "codmn")
        and place_of(column.heading, sheet) == place_of(bod.heading, sheet)
    ]
    cod = min(alike, key=lambda column: column.heading.analyte != "cod", default=None)
    change = conversion(cod.heading.unit or "mg/L", bod.heading.unit or "mg/L") if cod else None
    if not (cod and change):
        return None
    usable = (bod.exact_values > 0) & (cod.exact_values > 0)
    return Ratios(cod, np.where(usable, bod.values, np.nan) / np.where(usable, cod.values * change[0], np.nan))


def ratio_findings(lab: Lab, estimates: Estimates) -> Iterator[Finding]:
    """Yields a finding for each site whose latest ratios are well above its usual one, and nearly all of its past."""
    samples = lab.samples
    ratios = bod_cod_ratios(lab, estimates) if len(samples.site_names) <= MOST_SITES else None
    if ratios is None:
        return
    known = ~np.isnan(ratios.values + samples.days + estimates.estimate)
    for code, site in enumerate(samples.site_names):
        rows = np.flatnonzero(known & (samples.site_codes == code))
        rows = rows[np.argsort(samples.days[rows], kind="stable")]
        earlier = ratios.values[rows[: -2 * RECENT_RESULTS]]
        if len(earlier) < FEWEST_EARLIER_RESULTS or lab.ages[rows[-1]] > OLDEST_RESULT_DAYS:
            continue
        recent = float(np.median(ratios.values[rows[-RECENT_RESULTS:]]))
        usual = float(np.median(earlier))
        past = np.median(sliding_window_view(earlier, RECENT_RESULTS), axis=1)
        if recent > max(LEAST_RISE * usual, float(np.quantile(past, PAST_SHARE_BELOW))):
            day = day_of(samples.dates[rows[-1]])
            yield Finding(
                kind=AlertKind.DRIFT,
                level=Level.ATTENTION,
                fact=RatioRise(estimates, ratios.cod, int(rows[-1]), recent, usual),
                identity=("ratio", f"{day:%Y-%m}"),
                date=day,
                column=ratios.cod.name,
                site=site,
            )

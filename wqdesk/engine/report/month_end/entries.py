"""The judge's findings for a month, gathered under each limit, test and site."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from wqdesk.engine.compliance.limits import WEEKS, Limit, Period, Quantity
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.report.month_end.judged import JudgedMonth, is_exceeded
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.samples import Samples

_LONG_PERIODS = (Period.CALENDAR_YEAR, Period.CALENDAR_MONTH, Period.ROLLING_MONTH)
TestAtSite = tuple[str, str]
"""A column's name, or that of a test which has no column, and a site."""


@dataclass(eq=False)
class Entry:
    """One limit at one site, with what the judge found. Its value is NaN for a figure that is only reported."""

    limit: Limit
    series: AnalyteSeries | None
    unit: str
    periods: list[PeriodStatus] = field(default_factory=list)
    tally: SiteResults | None = None
    beyond: list[SingleResult] = field(default_factory=list)

    @property
    def has_limit(self) -> bool:
        return not math.isnan(self.limit.value)

    @property
    def heading(self) -> Heading:
        return self.series.heading if self.series else describe([self.limit.target])

    @property
    def is_quantity(self) -> bool:
        return self.limit.quantity is Quantity.LOAD or self.heading.analyte == "flow"

    @property
    def span(self) -> int:
        """Returns 0 for a month or more, 1 for a week, and 2 for a day or a sample."""
        period = self.limit.period
        return 0 if period in _LONG_PERIODS else 1 if period in (*WEEKS, Period.ROLLING_WEEK) else 2

    @property
    def box(self) -> int:
        """Returns its usual box among the quantities or the concentrations."""
        if self.is_quantity:
            return min(self.span, 1)
        if not self.limit.is_maximum and (self.span or self.limit.quantity is Quantity.REMOVAL):
            return 0
        return 2 if self.span else 1

    @property
    def exceedances(self) -> int:
        """Returns the periods or samples beyond the limit. Allowed failures count once the allowance is passed."""
        periods = sum(map(is_exceeded, self.periods))
        return len(self.beyond) if self.tally and (periods or not self.limit.allows_failures) else periods


def entries_of(judged: JudgedMonth) -> dict[TestAtSite, list[Entry]]:
    """Returns an entry for each limit and each reported figure: site by site, with the influent's tests last."""
    samples = judged.lab.samples
    found = _findings(judged)
    entries: dict[TestAtSite, list[Entry]] = defaultdict(list)

    def add(placement: Placement, site: str) -> None:
        series = placement.own.series
        key = series.candidate.name, site
        own = found.get((id(placement.limit), key)) or Entry(placement.limit, series, placement.unit or "")
        entries[key].append(own)

    needed: dict[str, dict[str, None]] = defaultdict(dict)
    for placement in judged.placements:
        for site in _sites(judged, placement):
            add(placement, site)
            for term in placement.terms:
                needed[term.series.candidate.name][site if term.site is None else samples.site_names[term.site]] = None
    limited = set(entries)
    for placement in judged.unlimited:
        name = placement.own.series.candidate.name
        for site in needed.get(name) or _sites(judged, placement):
            # An influent that is reported only for a removal needs no loads.
            if placement.limit.quantity is Quantity.CONCENTRATION or (name, site) in limited or name not in needed:
                add(placement, site)
    for limit in (each.limit for each in judged.unplaced):
        # A load with no flow still belongs on the line of its test's concentrations.
        series = next((each.own.series for each in judged.placements if each.limit.target == limit.target), None)
        entries[series.candidate.name if series else limit.target, limit.site].append(Entry(limit, series, limit.unit))
    columns = sorted(
        samples.results, key=lambda each: each.heading.stream == "influent" and each.heading.analyte != "flow"
    )
    tests = {column.name: place for place, column in enumerate(columns)}
    sites = {name: place for place, name in enumerate(samples.site_names)}
    order = sorted(entries, key=lambda key: (key[0] not in tests, sites.get(key[1], 0), tests.get(key[0], 0)))
    return {key: entries[key] for key in order}


def site_of(samples: Samples, row: int) -> str:
    """Returns a sample's site under the one name that all its spellings share."""
    return samples.site_names[samples.site_codes[row]]


def _findings(judged: JudgedMonth) -> dict[tuple[int, TestAtSite], Entry]:
    """Returns the entries that have a period or a result. A limit with no number equals no other, so goes by its id."""
    found: dict[tuple[int, TestAtSite], Entry] = {}

    def entry(fact: PeriodStatus | SingleResult) -> Entry:
        site = fact.site if isinstance(fact, PeriodStatus) else site_of(fact.series.samples, fact.row)
        key = id(fact.limit), (fact.series.candidate.name, site)
        if key not in found:
            found[key] = Entry(fact.limit, fact.series, fact.unit or "")
        return found[key]

    for period in (*judged.permit.periods, *judged.reported.periods):
        entry(period).periods.append(period)
    for tally in judged.permit.singles:
        entry(tally.worst).tally = tally
    for result in judged.permit.breaches:
        if not result.is_proposed:
            entry(result).beyond.append(result)
    return found


def _sites(judged: JudgedMonth, placement: Placement) -> list[str]:
    """Returns the sites that have a result or owed one, or failing those, the site that was last sampled."""
    samples = judged.lab.samples
    covered = placement.limit.covers_sites(samples.site_names)
    has_result = placement.own.series.measured & covered[samples.site_codes]
    sites = {samples.site_names[code] for code in np.unique(samples.site_codes[has_result & judged.in_month])}
    sites |= {each.site for each in judged.permit.periods if each.limit is placement.limit}
    latest = samples.site_codes[has_result][-1:].tolist() or np.flatnonzero(covered)[:1].tolist()
    return sorted(sites) or [samples.site_names[code] for code in latest]

"""The columns that a limit is worked out from: its own, and for a load or a removal the flow and the influent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.averages import LOAD_UNITS
from wqdesk.engine.compliance.limit_columns import Obstacle, Unplaced, columns_of
from wqdesk.engine.compliance.limits import Limit, Mean, Period, Quantity, inlet_sites
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.matching import Match, match_limit
from wqdesk.engine.samples.units import conversion


@frozen(eq=False)
class LimitTerm:
    """A result, times `factor`, plus `offset`, times the day's `flow` if there is one, is in the limit's terms."""

    series: AnalyteSeries
    factor: float = 1.0
    offset: float = 0.0
    flow: AnalyteSeries | None = None
    site: int | None = None
    """The inlet's site, in a sheet that keeps the influent in rows and not in a column of its own."""

    def with_series(self, others: Mapping[AnalyteSeries, AnalyteSeries]) -> "LimitTerm":
        """Returns the term with each series exchanged for the same test in another reading."""
        series = others[self.series]
        name = None if self.site is None else self.series.samples.site_names[self.site]
        site = series.samples.site_names.index(name) if name in series.samples.site_names else self.site
        return replace(self, series=series, flow=self.flow and others[self.flow], site=site)


@frozen(eq=False)
class Placement:
    limit: Limit
    unit: str | None
    own: LimitTerm
    influent: LimitTerm | None = None
    alternative: "Placement | None" = None
    """The removal that the permit accepts in its place, if the sheet can give it."""

    @property
    def terms(self) -> list[LimitTerm]:
        """Returns its own term, any influent's, and those of its alternative."""
        own = [term for term in (self.own, self.influent) if term]
        return own + (self.alternative.terms if self.alternative else [])

    @property
    def series(self) -> list[AnalyteSeries]:
        """Returns every series that its figures are worked out from."""
        return list(dict.fromkeys(each for term in self.terms for each in (term.series, term.flow) if each))

    def with_series(self, others: Mapping[AnalyteSeries, AnalyteSeries]) -> "Placement":
        """Returns the placement with each series exchanged for the same test in another reading."""
        return replace(
            self,
            own=self.own.with_series(others),
            influent=self.influent and self.influent.with_series(others),
            alternative=self.alternative and self.alternative.with_series(others),
        )


def is_geometric(limit: Limit, series: AnalyteSeries) -> bool:
    """Returns whether a limit's mean is the geometric one."""
    if limit.mean is Mean.USUAL:
        of_days = limit.period not in (Period.SAMPLE, Period.DAY)
        return of_days and limit.quantity is Quantity.CONCENTRATION and series.heading.facts.bacteria
    return limit.mean is Mean.GEOMETRIC


def place_limit(limit: Limit, all_series: Sequence[AnalyteSeries]) -> Sequence[Placement | Unplaced]:
    """Returns where a limit lies in the sheet, or why it checks nothing. With no test, it is on each estimated one."""
    choices = [all_series] if limit.target else [[each] for each in all_series if each.estimates]
    found = [
        _place(limit, match, among, all_series)
        for among in choices
        for match in columns_of(limit, [each.candidate for each in among])
    ]
    return found or [Unplaced(limit, Obstacle.COLUMN)]


def _place(
    limit: Limit, found: Match, among: Sequence[AnalyteSeries], all_series: Sequence[AnalyteSeries]
) -> Placement | Unplaced:
    if not found.heading:
        return Unplaced(limit, Obstacle.COLUMN, found.problem, found.question)
    own = _term(found, among)
    samples = own.series.samples
    if not limit.covers_sites(samples.site_names).any():
        return Unplaced(limit, Obstacle.SITE)
    needs_dates = limit.period is not Period.SAMPLE or limit.quantity is not Quantity.CONCENTRATION
    if needs_dates and np.isnat(samples.latest_sampled):
        return Unplaced(limit, Obstacle.DATES)
    if limit.quantity is Quantity.CONCENTRATION:
        removal = limit.alternative and _place(limit.alternative, found, among, all_series)
        alternative = removal if isinstance(removal, Placement) else None
        return Placement(limit, limit.unit or found.heading.unit, own, alternative=alternative)
    if limit.quantity is Quantity.LOAD:
        load = _as_load(limit, own, all_series, limit.unit)
        return load if isinstance(load, Unplaced) else Placement(limit, limit.unit, load)

    influent = _influent(limit, own, all_series)
    if isinstance(influent, Unplaced):
        return influent
    # One day has one flow, so its removal is the same by load as by concentration.
    if not limit.by_load or limit.period in (Period.SAMPLE, Period.DAY):
        return Placement(limit, "%", own, influent)
    load_out, load_in = (_as_load(limit, term, all_series, "kg/d") for term in (own, influent))
    if isinstance(load_out, Unplaced):
        return load_out
    return load_in if isinstance(load_in, Unplaced) else Placement(limit, "%", load_out, load_in)


def _term(match: Match, among: Sequence[AnalyteSeries]) -> LimitTerm:
    series = next(each for each in among if match.heading and each.candidate.name == match.heading.name)
    return LimitTerm(series, factor=match.change[0], offset=match.change[1])


def _as_load(limit: Limit, term: LimitTerm, all_series: Sequence[AnalyteSeries], unit: str) -> LimitTerm | Unplaced:
    """Returns a term as a load, by its own stream's flow or else the other's. A flow's unit is never guessed."""
    names = ["Effluent flow", "Influent flow"]
    is_influent = term.series.heading.stream == "influent"
    if is_influent:
        names.reverse()
    load_unit = unit if unit in LOAD_UNITS else "kg/d"
    flow_unit, factor = LOAD_UNITS[load_unit]
    to_unit = conversion(load_unit, unit)
    columns = [each.candidate for each in all_series]
    matches = [match_limit(name, flow_unit, columns) for name in ([limit.flow] if limit.flow else names)]
    found = next((each for each in matches if each.heading or (each.question and not is_influent)), matches[0])
    if not (to_unit and found.heading and found.heading.unit):
        return Unplaced(limit, Obstacle.FLOW, found.problem, found.question)
    flow = _term(found, all_series)
    return replace(term, factor=term.factor * flow.factor * factor * to_unit[0], flow=flow.series)


def _influent(limit: Limit, own: LimitTerm, all_series: Sequence[AnalyteSeries]) -> LimitTerm | Unplaced:
    """Returns the influent in the unit of the effluent's own column."""
    heading = own.series.heading
    test = heading.test.title if heading.test else re.sub(r"(?i)effluent", "", heading.label).strip()
    others = [each.candidate for each in all_series if each is not own.series]
    found = match_limit(limit.influent or f"Influent {test}", heading.unit or "", others)
    inlets = np.flatnonzero(inlet_sites(own.series.samples.site_names))
    if found.heading:
        influent = _term(found, all_series)
        return replace(influent, factor=influent.factor * own.factor)
    if len(inlets) == 1 and not limit.influent:
        return replace(own, site=int(inlets[0]))
    return Unplaced(limit, Obstacle.INFLUENT, found.problem, found.question)

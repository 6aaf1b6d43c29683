"""How the logged estimates compare with the results that came back."""

from functools import cached_property

import numpy as np

from wqdesk.engine.compliance.verdicts import Alarms, count_alarms
from wqdesk.engine.core.arrays import Bools, Floats, Ints, days_of
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook.entries import Entries
from wqdesk.engine.logbook.repository import Version
from wqdesk.engine.models.card import Outcomes, Scores
from wqdesk.engine.monitoring.cusum import ControlChart, Drift, control_chart, interval_scaled_errors, normal_scores
from wqdesk.engine.samples.columns import ABOVE
from wqdesk.engine.samples.sites import group_sites, site_key

# Drift stays raised for this many sampling days, since recent results soon pull the estimates after it.
DRIFT_STANDS = 30


@frozen(eq=False)
class DriftChart:
    """One model version's control chart."""

    version: Version
    places: Ints
    """Each point's entry."""
    chart: ControlChart
    current: bool
    """It still makes the estimates for some site."""

    @property
    def raised(self) -> bool:
        """Returns whether drift stands raised."""
        return self.current and bool((self.chart.sums[:, -DRIFT_STANDS:] >= 1).any())

    @property
    def kind(self) -> Drift:
        """Returns which way it drifts. A shift to one side makes the errors larger too, so it is named first."""
        peaks = self.chart.sums[:, -DRIFT_STANDS:].max(axis=1)
        side = max(Drift.RESULTS_ABOVE, Drift.RESULTS_BELOW, key=lambda drift: peaks[drift])
        return side if peaks[side] >= 1 else Drift.LARGE_ERRORS


@frozen(eq=False)
class Track:
    entries: Entries
    """Standing ones only."""
    plant: str = ""
    """Its name, where several are reviewed together."""

    @cached_property
    def matched(self) -> Bools:
        """Returns which predictions have their result."""
        return self.entries.predictions & self.entries.answered

    @cached_property
    def pending(self) -> Bools:
        """Returns which predictions are of samples that are incubating."""
        return self.entries.predictions & ~self.entries.answered & self.entries.incubating

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.entries.outcomes(self.entries.scored)

    @cached_property
    def scores(self) -> Scores:
        return self.outcomes.scores()

    @cached_property
    def inside(self) -> Bools:
        """Returns which entries have a result inside their interval."""
        inside = np.zeros(len(self.entries), bool)
        inside[self.entries.scored] = self.outcomes.inside
        return inside

    @cached_property
    def confidence(self) -> float:
        """Returns the share of results that the intervals were meant to hold."""
        counts = [(version.confidence, own[self.entries.scored].sum()) for version, own in self.entries.by_version]
        return float(sum(level * count for level, count in counts) / max(len(self.outcomes), 1))

    @cached_property
    def chance_of_misses(self) -> float:
        """Returns how often sound intervals would miss at least this many results, if misses were independent."""
        from scipy.special import bdtrc

        count = len(self.outcomes)
        return float(bdtrc(count - int(self.inside.sum()) - 1, count, 1 - self.confidence))

    @cached_property
    def alarms(self) -> Alarms:
        """Returns the alarms, against the limit that each estimate was judged by at the time."""
        entries = self.entries
        maxima = [key for key, limit in entries.limits.items() if limit.is_maximum]
        is_maximum = np.isin(entries.limit_ids[entries.scored], maxima)
        return count_alarms(self.outcomes, entries.limit_values[entries.scored], is_maximum)

    def _scaled_errors(self) -> Floats:
        entries = self.entries
        errors = np.full(len(entries), np.nan)
        for version, own in entries.by_version:
            own = own & entries.scored
            errors[own] = interval_scaled_errors(
                version, entries.observed[own], entries.estimate[own], entries.lower[own], entries.upper[own]
            )
        return errors

    @cached_property
    def drift_charts(self) -> list[DriftChart]:
        """Returns a control chart for each model version with results."""
        entries = self.entries
        errors = self._scaled_errors()
        # ">300" says nothing of an estimate of 400.
        errors[(entries.qualifiers == ABOVE) & (errors < 0)] = np.nan
        drift_charts = []
        for version, own in entries.by_version:
            if len(places := np.flatnonzero(own & ~np.isnan(errors))):
                chart = control_chart(days_of(entries.dates[places]), normal_scores(version, errors[places]))
                current = not version.withdrawn and not self._replaced(own)
                drift_charts.append(DriftChart(version, places[chart.ends], chart, current))
        return drift_charts

    def _replaced(self, own: Bools) -> bool:
        """Returns whether other models have taken over all its sites, or a newer one any of them.

        The command line withdraws no model, and a site that was sampled once must not keep an old one in use.
        """
        numbers = self.entries.numbers
        sites, _ = group_sites(self.entries.sites)
        newest = np.zeros(sites.max() + 1, np.int64)
        np.maximum.at(newest, sites, numbers)
        last = numbers[own].max()
        at_its_sites = np.isin(sites, sites[own])
        successors = (other for _, other in self.entries.by_version if numbers[other].min() > last)
        return not np.isin(numbers[own], newest).any() or any(at_its_sites[other].any() for other in successors)

    @property
    def drifting(self) -> bool:
        return any(each.raised for each in self.drift_charts)

    @cached_property
    def by_site(self) -> dict[str, Scores]:
        """Returns each site's scores, in the order of their names."""
        codes, names = group_sites(self.outcomes.sites)
        order = sorted(range(len(names)), key=lambda code: site_key(names[code]))
        return {names[code]: self.outcomes.scores(codes == code) for code in order}

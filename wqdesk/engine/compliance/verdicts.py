"""Single samples against limits: a measured result by itself, and an estimate in the four zones of ILAC-G8."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.series import CURRENT_DAYS, AnalyteSeries, estimated_series
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import EXACT


class Verdict(IntEnum):
    """Logbooks store these numbers."""

    LIKELY_BELOW = 0
    BORDERLINE_BELOW = 1
    BORDERLINE_ABOVE = 2
    LIKELY_ABOVE = 3
    CANNOT_ASSESS = 4
    NO_LIMIT = 5

    @property
    def key(self) -> str | None:
        return None if self is Verdict.NO_LIMIT else self.name.lower()


# By verdict, for a maximum. For a minimum the first four run the other way.
TONES = np.array([Tone.GOOD, Tone.WATCH, Tone.CONCERN, Tone.ALARM, Tone.MUTED, Tone.PLAIN])
URGENCY = {Tone.WATCH: 1, Tone.MUTED: 2, Tone.CONCERN: 3, Tone.ALARM: 4}
SAFE_SIDE = 0
WRONG_SIDE = 3
# Among the sides, from safe to wrong, "cannot assess" ranks just after safe.
UNKNOWN_RANK = 0.75


def zones(estimate: Floats, lower: Floats, upper: Floats, limit: Floats | float) -> Ints:
    """Returns the verdict against a limit. An interval that so much as touches it is borderline."""
    return (upper >= limit).astype(int) + (estimate > limit) + (lower > limit)


def urgency(tones: Ints) -> Ints:
    """Returns a rank for each tone, from 0 for one that calls for nothing."""
    return np.array([URGENCY.get(tone, 0) for tone in Tone])[tones]


@frozen(eq=False)
class Assessment:
    estimates: Estimates
    limits: tuple[Limit, ...]
    """All the limits on this target's concentration, for any period, in the model's unit."""
    limit_of: Ints
    """The limit that each sample is judged by, or -1."""
    verdicts: Ints
    tones: Ints
    chances: Floats
    """The chance that the result is on the wrong side of its limit."""
    by_measurement: Bools
    """The sample's own result gave the verdict."""

    @cached_property
    def limit_values(self) -> Floats:
        return np.array([*(limit.value for limit in self.limits), np.nan])[self.limit_of]

    @cached_property
    def measured_breach(self) -> Bools:
        """Returns which samples were measured beyond their limit."""
        return self.by_measurement & (self.tones == Tone.ALARM)

    @cached_property
    def needs_attention(self) -> Bools:
        """Returns which samples broke a limit, call for a confirming sample, or have no estimate to trust."""
        estimates = self.estimates
        untrusted = estimates.unmeasured & (estimates.unusual | np.isnan(estimates.location))
        return ((urgency(self.tones) > 0) | untrusted | estimates.shocked) & estimates.samples.is_filled

    @cached_property
    def order(self) -> Ints:
        """Returns the samples, the most pressing first.

        Recent measured breaches lead, then recent samples with no result, then older breaches, then the rest.
        """
        estimates = self.estimates
        samples = self.estimates.samples
        recent = ~(samples.days <= samples.today_number - CURRENT_DAYS)
        unmeasured = estimates.unmeasured & samples.is_filled
        group = np.select(
            [self.measured_breach & recent, unmeasured & recent, self.measured_breach, unmeasured, samples.is_filled],
            [5, 4, 3, 2, 1],
        )
        flagged = self.needs_attention & (self.measured_breach | ~np.isnan(estimates.location))
        chances = np.where(self.needs_attention, np.nan_to_num(self.chances), 0)
        # The held-out errors cannot tell one near-certain breach from another.
        excess = np.nan_to_num(abs(estimates.estimate - self.limit_values))
        excess = np.where(flagged & ~self.by_measurement, excess, 0)
        newest = samples.dates.astype(np.int64)
        return np.lexsort((newest, excess, chances, urgency(self.tones), self.needs_attention, flagged, group))[::-1]


class _Judged(NamedTuple):
    verdicts: Ints
    tones: Ints
    chances: Floats
    by_measurement: Bools
    ranks: Floats


def assess(estimates: Estimates, limits: Sequence[Limit], *, use_results: bool = True) -> Assessment:
    """Returns each sample's verdict. A measured result outranks the estimate, unless `use_results` is off.

    Of limits in one direction the strictest judges, and of a maximum and a minimum the one more likely to be broken.
    A limit on a mean judges no single sample, unless that sample is its site's only one that day and so the day's mean.
    """
    series = estimated_series([estimates])
    count = len(estimates)
    own = tuple(series.limits(limits))
    limit_of = np.full(count, -1)
    worst = _Judged(
        verdicts=np.full(count, Verdict.NO_LIMIT),
        tones=np.full(count, Tone.PLAIN),
        chances=np.full(count, np.nan),
        by_measurement=np.zeros(count, bool),
        ranks=np.full(count, -1.0),
    )
    undecided = {True: np.ones(count, bool), False: np.ones(count, bool)}
    for index, limit in sorted(enumerate(own), key=lambda pair: pair[1].sign * pair[1].value):
        if limit.period not in (Period.SAMPLE, Period.DAY):
            continue
        rows = limit.covers(estimates.samples) & undecided[limit.is_maximum]
        if limit.period is Period.DAY:
            rows &= series.alone_that_day
        undecided[limit.is_maximum] &= ~rows
        judged = _judge(estimates, series if use_results else None, limit)
        rows &= judged.ranks > worst.ranks
        limit_of[rows] = index
        for kept, new in zip(worst, judged, strict=True):
            kept[rows] = new[rows]
    return Assessment(
        estimates=estimates,
        limits=own,
        limit_of=limit_of,
        verdicts=worst.verdicts,
        tones=worst.tones,
        chances=worst.chances,
        by_measurement=worst.by_measurement,
    )


def _judge(estimates: Estimates, results: AnalyteSeries | None, limit: Limit) -> _Judged:
    def mirrored(zone: Ints) -> Ints:
        return zone if limit.is_maximum else WRONG_SIDE - zone

    sides = mirrored(zones(estimates.estimate, estimates.lower, estimates.upper, limit.value))
    above = estimates.chance_above(np.full(len(estimates), limit.value))
    chances = above if limit.is_maximum else 1 - above
    # A sample unlike any the model has seen is never called safe, and its chance is not known.
    unknown = np.isnan(estimates.location) | (estimates.unusual & (sides == SAFE_SIDE))
    settled = np.zeros(len(estimates), bool)
    if results:
        beyond, within = limit.judge(results.stated, results.qualifiers)
        # While a result is queried, the worse reading decides, and that may be its estimate.
        within = within & ~estimates.queried
        settled = beyond | within
        # Nor is one whose result, such as ">20" or "<50" against 30, leaves its side open.
        unknown = (unknown | (results.measured & ~estimates.maybe_not_run & (sides == SAFE_SIDE))) & ~settled
        sides = np.select([beyond, within], [WRONG_SIDE, SAFE_SIDE], sides)
        chances = np.where(settled, beyond, chances)
    return _Judged(
        verdicts=np.where(unknown, Verdict.CANNOT_ASSESS, mirrored(sides)),
        tones=TONES[np.where(unknown, Verdict.CANNOT_ASSESS, sides)],
        chances=np.where(unknown, np.nan, chances),
        by_measurement=settled,
        ranks=np.where(unknown, UNKNOWN_RANK, sides + np.nan_to_num(chances) / 2),
    )


@frozen
class Alarms:
    """An alarm is an interval that reaches the limit, and so calls for a confirming sample."""

    breaches: int
    missed: int
    clear: int
    false: int


def count_alarms(outcomes: Outcomes, limit: Floats | float, is_maximum: Bools | bool = True) -> Alarms:
    """Counts alarms. A sample whose limit is NaN is left out, as is one whose bound does not tell its side."""
    observed = outcomes.observed
    exact = outcomes.qualifiers == EXACT
    over = np.where(exact, observed > limit, outcomes.at_least >= limit)
    under = np.where(exact, observed < limit, outcomes.at_most <= limit)
    breach = np.where(is_maximum, over, under)
    clear = np.where(is_maximum, under, over) | ((observed == limit) & exact)
    alarm = np.where(is_maximum, outcomes.upper >= limit, outcomes.lower <= limit)
    return Alarms(
        breaches=int(breach.sum()),
        missed=int((breach & ~alarm).sum()),
        clear=int(clear.sum()),
        false=int((clear & alarm).sum()),
    )


class AssessedRows(NamedTuple):
    assessment: Assessment
    rows: Ints
    """The samples to show or report, in order."""


def select(estimates: Estimates, rows: Bools, limits: Sequence[Limit]) -> AssessedRows:
    """Returns these samples assessed, the most pressing first."""
    assessment = assess(estimates, limits)
    return AssessedRows(assessment, assessment.order[rows[assessment.order]])

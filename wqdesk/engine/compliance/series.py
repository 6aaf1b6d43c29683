"""A column's results together with any estimates of it: what means and rankings are made from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wqdesk.engine.compliance.frames import site_day_keys
from wqdesk.engine.compliance.limit_columns import limits_for
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.arrays import Bools, Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.card import Advice
from wqdesk.engine.models.transforms import Variable
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, Column, Heading
from wqdesk.engine.samples.matching import match_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import Schedule

# What happened in this many days up to today is current: a month, and the days in which its last results come back.
CURRENT_DAYS = 35
USUAL_CONFIDENCE = 0.95
_ERROR_VALUES = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


def shares_of_day(keys: Floats | Ints, among: Bools) -> Floats:
    """Returns weights that average within a day first: the samples with one key share a weight of 1."""
    _, groups, counts = np.unique(keys[among], return_inverse=True, return_counts=True)
    shares = np.zeros(len(keys))
    shares[among] = 1 / counts[groups]
    return shares


def results_of(column: Column, variable: Variable | None = None) -> Floats:
    """Returns results as numbers. One above the range counts as its bound, or as the column's if it states none."""
    numbers = (variable or Variable.of(column)).numbers(column)
    above = column.qualifiers == ABOVE
    known = ~np.isnan(numbers)
    bound = numbers[above & known].min() if (above & known).any() else numbers[known].max(initial=0)
    return np.where(above & ~known, bound, numbers)


@frozen(eq=False)
class AnalyteSeries:
    samples: Samples
    heading: Heading
    column: Column | None
    """As typed. None where the sheet has no column for what is estimated."""
    estimates: tuple[Estimates, ...] = ()
    """Several where sites have models of their own."""

    def in_reading(self, samples: Samples) -> "AnalyteSeries":
        """Returns the same test in another reading of the same rows, such as the one with proposals applied."""
        if self.column is None:
            return replace(self, samples=samples)
        column = samples.result_named(self.column.name)
        if self.estimates:
            column = match_column(samples, self.heading) or column
        return replace(self, samples=samples, column=column)

    @cached_property
    def unread(self) -> Bools:
        """Returns which cells hold something that cannot be read as a result, and so may hide an exceedance."""
        if not self.column or self.column.unread is None:
            return np.zeros(len(self.samples), bool)
        # An error value hides nothing where no sample was taken, or its result is not due yet.
        is_error = np.isin(self.column.unread, _ERROR_VALUES)
        is_early = self.days + self.schedule.turnaround_days > self.schedule.today
        return np.asarray(self.column.is_unread & ~(is_error & (is_early | ~self.samples.was_sampled)))

    @cached_property
    def variable(self) -> Variable:
        """Returns the rule for `results`: the model's, and without one, half the detection limit."""
        if self.estimates:
            return self.estimates[0].model.schema.target
        assert self.column
        return Variable.of(self.column)

    @cached_property
    def qualifiers(self) -> Ints:
        return self.column.qualifiers if self.column else np.full(len(self.samples), EXACT, np.int8)

    @cached_property
    def results(self) -> Floats:
        """Returns the best guess at each measured result. A permit's mean uses `stated` instead."""
        return results_of(self.column, self.variable) if self.column else np.full(len(self.samples), np.nan)

    @cached_property
    def stated(self) -> Floats:
        """Returns each measured result's number as written, which for a non-detect is its detection limit."""
        if not self.column:
            return self.results
        in_full = results_of(self.column, Variable.of(self.column, nondetect_factor=1.0))
        return np.where(self.qualifiers == BELOW, in_full, self.results)

    @cached_property
    def measured(self) -> Bools:
        return ~np.isnan(self.results)

    @cached_property
    def schedule(self) -> Schedule:
        if not self.estimates:
            return Schedule(self.samples, self.heading, self.column)
        shared = self.estimates[0].schedule
        is_same = shared.samples is self.samples and shared.column is self.column
        return shared if is_same else replace(shared, samples=self.samples, column=self.column)

    @property
    def incubating(self) -> Bools:
        """Returns which samples have a result pending. An overdue one is not pending."""
        return self.schedule.is_pending

    @cached_property
    def model_of(self) -> Ints:
        """Returns, for a sample with no result, its place in `estimates`. Otherwise, or with no estimate, -1."""
        places = np.full(len(self.samples), -1)
        for place, each in enumerate(self.estimates):
            places[~self.measured & ~np.isnan(each.location)] = place
        return places

    @cached_property
    def modelled_sites(self) -> Ints:
        """Returns the sites at which any sample has an estimate."""
        rows = np.logical_or.reduce(
            [np.zeros(len(self.samples), bool), *(~np.isnan(e.location) for e in self.estimates)]
        )
        return np.unique(self.samples.site_codes[rows])

    @cached_property
    def unusual(self) -> Bools:
        """Returns where an estimate stands in for a result, though it does not count as evidence."""
        own = [(self.model_of == place) & each.unusual for place, each in enumerate(self.estimates)]
        return np.logical_or.reduce([np.zeros(len(self.samples), bool), *own])

    @property
    def days(self) -> Floats:
        return self.samples.days

    @cached_property
    def alone_that_day(self) -> Bools:
        """Returns which samples are their site's only one that day."""
        dated = ~np.isnan(self.days)
        keys = site_day_keys(self.samples.site_codes, np.nan_to_num(self.days))
        return ~dated | (shares_of_day(keys, dated & self.samples.is_filled) % 1 == 0)

    @property
    def confidence(self) -> float:
        return self.estimates[0].model.confidence if self.estimates else USUAL_CONFIDENCE

    @property
    def candidate(self) -> Column | Heading:
        """Returns what the matcher is to see of it."""
        return self.column or self.heading

    def limits(self, limits: Sequence[Limit]) -> list[Limit]:
        """Returns the limits on its concentration, in its unit. One that names no test is on whatever is estimated."""
        named = [limit for limit in limits if limit.target or self.estimates]
        return limits_for(self.candidate, named, self.samples.results)


def estimated_series(estimates: Sequence[Estimates]) -> AnalyteSeries:
    """Returns the series of some models' common target."""
    first = estimates[0]
    heading = first.model.schema.target.heading
    if first.measured:
        heading = replace(heading, short_label=first.measured.heading.short_label)
    return AnalyteSeries(first.samples, heading, first.measured, tuple(estimates))


def has_skill(estimates: Estimates) -> bool:
    """Returns whether estimates may bear on a limit. A model with no skill counts as no model."""
    return estimates.model.card.advice is not Advice.DO_NOT_USE


def series_of(samples: Samples, estimates: Sequence[Estimates] = ()) -> list[AnalyteSeries]:
    """Returns what is estimated, in the models' units, and then the sheet's other results."""
    by_target: dict[tuple[str, str | None], list[Estimates]] = {}
    for each in estimates:
        by_target.setdefault((each.target_name, each.model.schema.target.heading.unit), []).append(each)
    taken = {name for name, _ in by_target}
    others = [AnalyteSeries(samples, column.heading, column) for column in samples.results if column.name not in taken]
    return [*map(estimated_series, by_target.values()), *others]

"""A model's estimates for a table of samples."""

from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Bools, Codes, Floats, Ints, Texts, days_of, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.models.conformal import ConformalIntervals
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.same_sample import site_codes
from wqdesk.engine.prediction.shocks import Earlier, Shock
from wqdesk.engine.quality.queries import Change
from wqdesk.engine.quality.screening import Screening
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import Schedule

MEAN_POINTS = 64


@frozen(eq=False)
class Estimates:
    """Every array has one entry a sample. A sample with no estimate has NaN, and its reason in `notes`."""

    model: Model
    samples: Samples
    inputs: tuple[Column, ...]
    """As the sheet has them, in the model's order and units."""
    missing_inputs: Bools
    """A line for each sample: the inputs that were blank, or that the model kept away from."""
    results: Screening | None
    """The sheet's column for the target, in the model's unit, with its open queries. None if the sheet has none."""
    location: Floats
    scale: Floats
    """On the target's scale, a result is its location plus its scale times an error from its intervals."""
    correction: Floats
    """The part of each location that comes from the site, the season and recent results."""
    intervals: tuple[ConformalIntervals, ...]
    predictor_of: Ints
    """0 for the model itself, more for a model without some input, and -1 for no estimate."""
    trained_on: Bools
    margins_below: Floats
    margins_above: Floats
    """On the target's scale, how much further than its errors the result may lie, because an input is in doubt."""
    unusual: Bools
    """The model cannot vouch for it, so it is never called safe."""
    far_off: Bools
    """Its result, as typed, lies far outside its interval."""
    notes: Texts
    shocks: tuple[Shock, ...] = ()
    """The newest first."""
    notices: tuple[Notice, ...] = ()
    provisional: bool = False
    """The model's results and the sheet's are together too few to vouch for the intervals."""

    def __len__(self) -> int:
        return len(self.location)

    @property
    def measured(self) -> Column | None:
        """Returns the target's results as typed."""
        return self.results.column if self.results else None

    @property
    def target_name(self) -> str:
        """Returns the name of the sheet's column for what is estimated, or else the model's name for it."""
        return (self.measured or self.model.schema.target.heading).name

    @property
    def used(self) -> Column | None:
        """Returns the results that the model used: without those that are queried or failed QC."""
        return self.results.for_models if self.results else None

    @property
    def queried(self) -> Bools:
        """Returns which samples' results have an open query."""
        return self.results.queried if self.results else np.zeros(len(self), bool)

    @cached_property
    def maybe_not_run(self) -> Bools:
        """Returns which samples' results are queried as being no result at all, such as a 0 for "not run"."""
        return self.results.proposed(Change.NOT_A_RESULT) if self.results else np.zeros(len(self), bool)

    @cached_property
    def estimate(self) -> Floats:
        """The median: as likely too high as too low."""
        return self.model.schema.in_units(self.location)

    @cached_property
    def lower(self) -> Floats:
        return self._bound(0)

    @cached_property
    def upper(self) -> Floats:
        return self._bound(1)

    def _bound(self, side: int) -> Floats:
        margins = self.margins_above if side else -self.margins_below
        return self.model.schema.in_units(self.location + self.reach(side) + margins)

    def reach(self, side: int) -> Floats:
        """Returns the signed distance to each interval's lower (0) or upper (1) end, on the target's scale."""
        errors = np.array([*(intervals.bounds(self.model.confidence)[side] for intervals in self.intervals), np.nan])
        return np.asarray(self.scale * errors[self.predictor_of])

    @cached_property
    def shocked(self) -> Bools:
        """Returns which samples show a sudden load."""
        return np.isin(np.arange(len(self)), [shock.row for shock in self.shocks])

    @cached_property
    def unmeasured(self) -> Bools:
        """Returns which samples have no result in the sheet, whether or not one will come."""
        return ~self.measured.has_value if self.measured else np.ones(len(self), bool)

    @cached_property
    def schedule(self) -> Schedule:
        """Returns when the target is set. It is slow to learn for many sites, so every page shares this one."""
        sites, rows = self._earlier
        days = np.floor(self.model.schema.history.days[rows]).astype(np.int64)
        return Schedule(self.samples, self.model.schema.target.heading, self.measured, (sites, days))

    @property
    def earlier_inputs(self) -> dict[str, Earlier]:
        """Returns, by the name of each input's column, its training samples from before the sheet."""
        sites, rows = self._earlier
        past = self.model.schema.history.inputs[rows].T
        return {column.name: Earlier(column, values, sites) for column, values in zip(self.inputs, past, strict=True)}

    @cached_property
    def _earlier(self) -> tuple[Codes, Ints]:
        """Returns the sheet's site, and the place in the history, of each training sample from before the sheet."""
        history = self.model.schema.history
        codes = site_codes(history, texts(self.samples.site_names))
        is_known = codes < len(history.site_names)
        in_sheet = np.full(len(history.site_names), -1)
        in_sheet[codes[is_known]] = np.flatnonzero(is_known)
        sites = in_sheet[history.sites]
        earlier = history.dated & (sites >= 0) & (history.days < np.fmin.reduce(self.samples.days, initial=np.inf))
        return sites[earlier], np.flatnonzero(earlier)

    @property
    def states(self) -> Ints:
        """Returns each sample's SampleState for the target."""
        return self.schedule.states

    @cached_property
    def observed(self) -> Floats:
        """Returns the results as typed, as numbers, with non-detects by the model's rule."""
        return np.full(len(self), np.nan) if self.measured is None else self.model.schema.target.numbers(self.measured)

    @cached_property
    def usable(self) -> Floats:
        """Returns `observed` with NaN for each result that no model may learn from or be scored on."""
        return np.where(self.used.has_value, self.observed, np.nan) if self.used else self.observed

    def chance_above(self, limits: Floats) -> Floats:
        """Returns each sample's chance of a result above its limit."""
        distances = self.model.schema.target_scale.forward(limits) - self.location
        errors = (distances - distances.clip(-self.margins_below, self.margins_above)) / self.scale
        chances = np.full(len(self), np.nan)
        for index, intervals in enumerate(self.intervals):
            rows = (self.predictor_of == index) & ~np.isnan(limits)
            chances[rows] = intervals.share_above(errors[rows])
        return chances

    def quantiles(self, rows: Ints, shares: Floats) -> Floats:
        """Returns quantiles of each row's result. `shares` are from 0 to 1: one line for all, or one each."""
        shares = np.broadcast_to(shares, (len(rows), shares.shape[-1]))
        errors = np.full(shares.shape, np.nan)
        for index, intervals in enumerate(self.intervals):
            own = self.predictor_of[rows] == index
            errors[own] = intervals.quantiles(shares[own])
        margins = np.where(shares > 0.5, self.margins_above[rows, None], -self.margins_below[rows, None])
        # A doubt widens the range and leaves its middle. It counts in full from each quartile outwards.
        margins = margins * np.minimum(4 * abs(shares - 0.5), 1)
        return self.model.schema.in_units(self.location[rows, None] + self.scale[rows, None] * errors + margins)

    def means(self, rows: Ints) -> Floats:
        """Returns each sample's expected result, for averages and loads. On a log scale it lies above the median."""
        return self.quantiles(rows, (np.arange(MEAN_POINTS) + 0.5) / MEAN_POINTS).mean(1)

    def outcomes(self, rows: Ints) -> Outcomes:
        """Returns the outcomes of those of `rows` that have both an estimate and a usable result."""
        return self.all_outcomes(rows[~np.isnan(self.location + self.usable)[rows]])

    def all_outcomes(self, rows: Ints) -> Outcomes:
        """Returns the estimates of these samples beside their results, with NaN where either is missing."""
        return Outcomes(
            observed=self.observed[rows],
            written=self.measured.values[rows] if self.measured else self.observed[rows],
            qualifiers=self.measured.qualifiers[rows] if self.measured else np.zeros(len(rows), np.int8),
            estimate=self.estimate[rows],
            lower=self.lower[rows],
            upper=self.upper[rows],
            days=days_of(self.samples.dates[rows]),
            sites=tuple(self.samples.sites[rows]),
            names=self.samples.stored_names(rows),
        )

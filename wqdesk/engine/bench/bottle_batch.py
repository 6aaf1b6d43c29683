"""One day's batch of BOD bottles: which samples are set, what volumes each gets, and which are read."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.dilutions import Bench, plan_bottles
from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.days import date_of, day_number
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import SampleState, Schedule
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.samples.units import conversion

RECENT_RESULTS = 10
FEWEST_RECENT_RESULTS = 3
RECENT_MARGIN = 1.2
RECENT_CONFIDENCE = 0.9
"""How often a result is taken to lie within the margin of the lowest and the highest recent ones."""
LOOK_AHEAD_DAYS = 35
MOST_SAMPLES = 200
"""More than one bench sets in a day. A large network's labs each filter for their own sites."""
LIKELY = 0.5
"""With no row typed, a sample is taken to be due if the routine gives it this chance."""


class Basis(Enum):
    ESTIMATE = auto()
    RECENT_RESULTS = auto()
    NONE = auto()


@frozen
class Bottle:
    predilution: float
    """1 for none, 10 for one in ten."""
    volume_ml: float
    factor: float
    reads_from: float
    reads_to: float


@frozen
class BatchSample:
    """A sample to set. Its BOD is in mg/L, and NaN with no basis."""

    test: Heading
    site: str
    sample_id: str
    basis: Basis = Basis.NONE
    expected: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    confidence: float = RECENT_CONFIDENCE
    is_unusual: bool = False
    bottles: tuple[Bottle, ...] = ()
    chance: float = 1.0
    """That the test is due. It is under 1 where the lab's routine does not fix the day."""

    @property
    def name(self) -> str:
        """Returns its name on the form, by which its result finds its cell in the workbook."""
        return sample_name(self.sample_id, self.site, self.test.label)

    @property
    def is_spanned(self) -> bool:
        """Returns whether its bottles read the whole of its interval between them."""
        return (
            bool(self.bottles) and self.bottles[-1].reads_from <= self.lower <= self.upper <= self.bottles[0].reads_to
        )


@frozen
class Batch:
    bench: Bench
    day: dt.date
    samples: tuple[BatchSample, ...]
    next_day: dt.date | None = None
    """The next day after this one on which BOD is due, if the routine shows one."""
    sites: tuple[str, ...] = ()
    """Those that it was planned for. Empty for every site."""
    unplanned: int = 0
    """Samples that are due too, beyond the most that a batch holds."""

    def read_out_day(self, sample: BatchSample) -> dt.date:
        """Returns the day on which a sample's bottles are read."""
        return self.day + dt.timedelta(days=round(sample.test.ready_days))

    @cached_property
    def read_out_days(self) -> list[dt.date]:
        """Returns the batch's read-out days. There is one, unless it mixes BOD5 and BOD7."""
        return sorted(set(map(self.read_out_day, self.samples)))


@frozen(eq=False)
class _BodTest:
    schedule: Schedule
    assessed: list[AssessedRows]


class _Due(NamedTuple):
    test: _BodTest
    site: int
    row: int | None
    chance: float


def sample_name(sample_id: str, site: str, test: str) -> str:
    return ", ".join(part for part in (sample_id, site, test) if part)


def needs_bottles(test: Heading) -> bool:
    """Returns whether a column is a BOD as a concentration, and not a load or a removal."""
    return test.is_bod and in_milligrams(test) is not None


def plan_batch(
    samples: Samples,
    assessed: Iterable[AssessedRows],
    bench: Bench,
    days_ahead: int = 0,
    progress: Progress = SILENT,
    only_sites: tuple[str, ...] = (),
    *,
    every_test: bool = False,
) -> Batch:
    """Returns the bottles for the BOD samples of the samples' "today", or of a day so many after it.

    A sample with no estimate, such as one whose row is not typed yet, is planned from its site's recent results.
    With `every_test`, each site gets the tests that it has had before, whether or not they are due.
    """
    day = (samples.today or dt.date.today()) + dt.timedelta(days=days_ahead)
    number = day_number(day)
    wanted = SampleFilter(only_sites).keeps_sites(samples.site_names)
    due: list[_Due] = []
    later_days: list[int] = []
    for test in _bod_tests(samples, assessed):
        progress.check()
        found = _due_on(samples, test, number) if samples.today or not days_ahead else []
        if every_test:
            found += _not_due(samples, test, number, {each.site for each in found})
        due += [each for each in found if wanted[each.site]]
        if samples.today:
            to_come = test.schedule.days_to_come(number + LOOK_AHEAD_DAYS)
            later_days += to_come.days[(to_come.days > number) & wanted[to_come.sites]].tolist()
    next_day = date_of(min(later_days)) if later_days else None
    planned = [replace(_expected(samples, each), chance=each.chance) for each in due[:MOST_SAMPLES]]
    bottled = tuple(_with_bottles(planned, bench, progress))
    return Batch(bench, day, bottled, next_day, sites=only_sites, unplanned=len(due) - len(planned))


def bottles_to_read(samples: Samples, batches: Sequence[FilledBatch] = ()) -> list[tuple[dt.date, BatchSample]]:
    """Returns the samples whose incubation ends on the samples' "today", each after its sample date.

    One whose result is in the workbook, or on a form among `batches`, has been read.
    """
    to_read = []
    for test in _bod_tests(samples, ()) if samples.today else ():
        heading = test.schedule.test
        number = int(samples.today_number) - round(heading.ready_days)
        day = date_of(number)
        read = {site_key(each.name) for batch in batches if batch.day == day for each in batch.samples}
        for _, site, row, chance in _due_on(samples, test, number):
            sample_id = "" if row is None else samples.ids[row]
            sample = BatchSample(heading, samples.site_names[site], sample_id, chance=chance)
            names = (sample_name(each, sample.site, label) for each in (sample_id, "") for label in (heading.label, ""))
            if read.isdisjoint(map(site_key, names)):
                to_read.append((day, sample))
    return to_read


def _due_on(samples: Samples, test: _BodTest, day: int) -> list[_Due]:
    """Returns a day's samples that have no result yet: its rows, then the sites that have no row so far."""
    schedule = test.schedule
    is_pending = np.isin(schedule.states, (SampleState.INCUBATING, SampleState.PLANNED))
    rows = np.flatnonzero(is_pending & (samples.days == day) if samples.today else is_pending)
    due = [_Due(test, int(samples.site_codes[row]), row, float(schedule.chances[row])) for row in rows.tolist()]
    # On the sheet's own latest day, a site with no row has brought no sample. The clock's day has only begun.
    if samples.today and (samples.stated_today or day != samples.today_number):
        sites, days, chances = schedule.days_to_come(day)
        is_due = (days == day) & ~np.isin(sites, samples.site_codes[rows]) & (chances >= LIKELY)
        due += [
            _Due(test, int(site), None, float(chance))
            for site, chance in zip(sites[is_due], chances[is_due], strict=True)
        ]
    return due


def _not_due(samples: Samples, test: _BodTest, day: int, due_sites: set[int]) -> list[_Due]:
    column = test.schedule.column
    tested = set(samples.site_codes[column.has_value].tolist()) if column else set()
    rows = {int(samples.site_codes[row]): row for row in np.flatnonzero(samples.days == day).tolist()}
    return [_Due(test, site, rows.get(site), 0.0) for site in sorted(tested - due_sites)]


def in_milligrams(test: Heading) -> float | None:
    """Returns what a column's values are multiplied by to give mg/L, or None if they are no concentration."""
    change = conversion(test.unit or "mg/L", "mg/L")
    return change[0] if change else None


def _bod_tests(samples: Samples, assessed: Iterable[AssessedRows]) -> list[_BodTest]:
    """Returns the tests that models estimate, and then the sheet's other columns of BOD."""
    tests: dict[str, _BodTest] = {}
    for each in assessed:
        estimates = each.assessment.estimates
        if needs_bottles(estimates.model.schema.target.heading):
            tests.setdefault(estimates.target_name, _BodTest(estimates.schedule, [])).assessed.append(each)
    for column in samples.results:
        if column.name not in tests and needs_bottles(column.heading) and column.has_value.any():
            tests[column.name] = _BodTest(Schedule(samples, column.heading, column), [])
    return list(tests.values())


def _expected(samples: Samples, due: _Due) -> BatchSample:
    for assessment, rows in due.test.assessed:
        estimates = assessment.estimates
        if due.row is not None and due.row in rows and not np.isnan(estimates.estimate[due.row]):
            return _from_estimate(estimates, due.row, _heading(due.test))
    return _from_recent_results(samples, due.test, due.site, due.row)


def _heading(test: _BodTest) -> Heading:
    """Returns the test's heading in the open workbook, which may differ from a model's."""
    schedule = test.schedule
    return next((each.heading for each in schedule.samples.results if each.name == schedule.name), schedule.test)


def _from_estimate(estimates: Estimates, row: int, heading: Heading) -> BatchSample:
    scale = in_milligrams(estimates.model.schema.target.heading) or 1.0
    return BatchSample(
        test=heading,
        site=estimates.samples.sites[row],
        sample_id=estimates.samples.ids[row],
        basis=Basis.ESTIMATE,
        expected=scale * float(estimates.estimate[row]),
        lower=scale * float(estimates.lower[row]),
        upper=scale * float(estimates.upper[row]),
        confidence=estimates.model.confidence,
        is_unusual=bool(estimates.unusual[row] or estimates.shocked[row]),
    )


def _from_recent_results(samples: Samples, test: _BodTest, site: int, row: int | None) -> BatchSample:
    sample_id = "" if row is None else samples.ids[row]
    heading = test.schedule.test
    column = test.schedule.column
    sample = BatchSample(test=_heading(test), site=samples.site_names[site], sample_id=sample_id)
    if column is None:
        return sample
    rows = samples.rows_at_site(site)
    rows = rows[column.values[rows] > 0]
    recent = rows[np.argsort(samples.days[rows], kind="stable")][-RECENT_RESULTS:]
    if len(recent) < FEWEST_RECENT_RESULTS:
        return sample
    results: Floats = column.values[recent] * (in_milligrams(heading) or 1.0)
    return replace(
        sample,
        basis=Basis.RECENT_RESULTS,
        expected=float(np.median(results)),
        lower=float(results.min()) / RECENT_MARGIN,
        upper=float(results.max()) * RECENT_MARGIN,
    )


def _with_bottles(due: list[BatchSample], bench: Bench, progress: Progress) -> Iterator[BatchSample]:
    predilutions, volumes = bench.options
    lows, highs = bench.ranges
    options = [
        Bottle(
            predilution=float(predilutions[place]),
            volume_ml=float(volumes[place]),
            factor=float(bench.factors[place]),
            reads_from=float(lows[place]),
            reads_to=float(highs[place]),
        )
        for place in range(len(volumes))
    ]
    plans: dict[int, list[int]] = {}
    for confidence in {sample.confidence for sample in due}:
        places = [
            place for place, each in enumerate(due) if each.confidence == confidence and each.basis is not Basis.NONE
        ]
        expected = np.array([due[place].expected for place in places])
        lower = np.array([due[place].lower for place in places])
        upper = np.array([due[place].upper for place in places])
        plans.update(
            zip(places, plan_bottles(bench, expected, lower, upper, confidence, progress).tolist(), strict=True)
        )
    for place, sample in enumerate(due):
        yield replace(sample, bottles=tuple(options[option] for option in plans.get(place, ())))

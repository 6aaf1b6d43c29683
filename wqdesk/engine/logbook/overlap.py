"""Comparing a sheet with an extract of known records: the samples that they share, and how their levels differ."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from wqdesk.engine.core.arrays import Floats, days_of
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.logbook.profiles import Extract
from wqdesk.engine.logbook.same_sample import TELLING_INPUTS
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.matching import match_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

# A second sample from a site, or a retyped row, disagrees on one day. Other records disagree day after day.
FEWEST_DISPUTED_DAYS = 3


class SheetIndex:
    """A sheet, ready to be compared with many extracts."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.days = days_of(samples.dates)
        keys = {site: site_key(site) for site in set(samples.sites)}
        self.site_keys = frozenset(keys.values()) - {""}
        self._keys = keys
        self._columns: dict[Heading, Column | None] = {}
        self._order = np.argsort(self.days, kind="stable")
        self._sorted_days = np.floor(self.days[self._order])

    def column(self, heading: Heading) -> Column | None:
        """Returns the sheet's column for a heading, in that heading's unit."""
        if heading not in self._columns:
            self._columns[heading] = None
            # A column that cannot be told apart or converted says nothing either way.
            with suppress(UserError):
                self._columns[heading] = match_column(self.samples, heading)
        return self._columns[heading]

    def values(self, headings: tuple[Heading, ...]) -> Floats:
        """Returns a line for each sample and a column for each heading, with NaN wherever there is no plain number."""
        values = np.full((len(self.samples), len(headings)), np.nan)
        for place, heading in enumerate(headings):
            if column := self.column(heading):
                values[:, place] = column.exact_values
        return values

    def rows_on(self, day: float) -> list[int]:
        """Returns the rows of one day."""
        first, end = np.searchsorted(self._sorted_days, [day, day + 1])
        return self._order[first:end].tolist()

    def site(self, row: int) -> str:
        """Returns the key of a row's site."""
        return self._keys[self.samples.sites[row]]


@dataclass
class Overlap:
    """What became of an extract's samples in a sheet."""

    agreeing: int = 0
    """How many are there with much the same numbers."""
    disputed_rows: list[int] = field(default_factory=list)
    """The sheet's rows that have the day and site of one, but other numbers."""
    disputed_days: set[float] = field(default_factory=set)
    disputed_ids: int = 0
    """How many of those rows have its ID too."""

    def shows_other_records(self, *, same_file: bool) -> bool:
        """Returns whether the sheet says something else about the same samples."""
        persistent = len(self.disputed_days) >= FEWEST_DISPUTED_DAYS or (self.disputed_ids > 0 and not same_file)
        return persistent and len(self.disputed_rows) > self.agreeing

    @property
    def shows_same_records(self) -> bool:
        """Returns whether the sheet holds the same samples."""
        return self.agreeing > len(self.disputed_rows)


def find_overlap(sheet: SheetIndex, extract: Extract) -> Overlap:
    """Looks each of an extract's samples up in a sheet: by its day, or where either has no dates by its numbers."""
    values = sheet.values(extract.headings)
    if np.isnan(sheet.days).all() or np.isnan(extract.days).all():
        return Overlap(agreeing=_count_equal_lines(values, extract.values))
    places_by_day = defaultdict(list)
    for place in np.flatnonzero(~np.isnan(extract.days)).tolist():
        places_by_day[float(np.floor(extract.days[place]))].append(place)
    overlap = Overlap()
    for day, places in places_by_day.items():
        if rows := sheet.rows_on(day):
            sites = np.array([sheet.site(row) for row in rows], object)
            own_values = values[rows]
            for place in places:
                _compare_sample(overlap, sheet, rows, sites, own_values, extract, place)
    if len(overlap.disputed_rows) > overlap.agreeing:
        # The same samples may stand under other dates, as when day and month had been exchanged.
        overlap.agreeing = max(overlap.agreeing, _count_equal_lines(values, extract.values))
        if 2 * overlap.agreeing > len(extract.days):
            return Overlap(agreeing=overlap.agreeing)
    return overlap


def _compare_sample(
    overlap: Overlap,
    sheet: SheetIndex,
    rows: list[int],
    sites: np.ndarray,
    values: Floats,
    extract: Extract,
    place: int,
) -> None:
    known = extract.values[place]
    site = extract.sites[place]
    compared = (~np.isnan(values) & ~np.isnan(known)).sum(axis=1)
    equal = (abs(values - known) <= 1e-6 * abs(known)).sum(axis=1)
    at_site = (sites == site) | (sites == "") | (not site)
    # A renamed site has the same numbers under another name.
    if ((2 * equal > compared) & (at_site | (equal >= min(TELLING_INPUTS, max(len(known), 2))))).any():
        overlap.agreeing += 1
        return
    time = extract.days[place] % 1
    times = sheet.days[rows] % 1
    other_time = (times > 0) & (time > 0) & ~np.isclose(times, time)
    disputing = np.flatnonzero(at_site & ~other_time & (2 * equal < compared))
    if len(disputing):
        overlap.disputed_rows.append(rows[disputing[0]])
        overlap.disputed_days.add(float(np.floor(extract.days[place])))
        names = {site_key(sheet.samples.ids[rows[each]]) for each in disputing if compared[each] >= TELLING_INPUTS}
        overlap.disputed_ids += extract.ids[place] in names - {""}


def _count_equal_lines(values: Floats, known: Floats) -> int:
    shared = ~np.isnan(values).all(axis=0)
    if shared.sum() < TELLING_INPUTS:
        return 0

    def lines(table: Floats) -> set[bytes]:
        table = table[:, shared]
        table = table[(~np.isnan(table)).sum(axis=1) >= TELLING_INPUTS]
        return {line.tobytes() for line in np.nan_to_num(table, nan=-1e30).clip(-1e30, 1e30).astype(np.float32)}

    return len(lines(values) & lines(known))

"""A sudden load: a same-day test far above that site's last few samples, even if the year has seen such levels."""

import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Codes, Floats, median
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount, tr
from wqdesk.engine.quality.rolling import previous_in_group, robust_sd, trailing_medians
from wqdesk.engine.quality.screening import screen
from wqdesk.engine.samples.columns import BELOW, Column, Heading
from wqdesk.engine.samples.samples import Samples

RECENT_SAMPLES = 7
FEWEST_RECENT = 4
# For each kind of test, the least rise: as a factor, and in standard deviations of its usual rises on the log scale.
ORGANIC_LOAD = (2.0, 3.0)
OTHER_LOAD = (3.0, 5.0)


@frozen(eq=False)
class Shock:
    row: int
    """The sample's place in Samples."""
    column: Column
    value: float
    usual: float
    """The median of the site's last few samples."""

    @property
    def text(self) -> str:
        """Returns the sentence for its sample's own note."""
        return tr("{name} jumped to {value}, from about {usual} in recent samples.", **self._words)

    def text_at(self, sample: str) -> str:
        """Returns the sentence with its sample named."""
        return tr("{name} jumped to {value} ({sample}), from about {usual}.", sample=sample, **self._words)

    @property
    def _words(self) -> dict[str, str]:
        heading = self.column.heading
        value, usual = format_amount(self.value, heading.unit, 6), format_amount(self.usual, heading.unit)
        return {"name": heading.short_name, "value": value, "usual": usual}


class Earlier(NamedTuple):
    """A column's values from before the sheet, in date order, and the column in their unit."""

    column: Column
    values: Floats
    sites: Codes


def find_shocks(samples: Samples, earlier: Mapping[str, Earlier] | None = None) -> tuple[Shock, ...]:
    """Returns the sudden loads in any of the sheet's same-day tests, the newest first. It needs no model."""
    shocks: list[Shock] = []
    for own in samples.results:
        if can_shock(own.heading) and not own.heading.ready_days:
            past = (earlier or {}).get(own.name)
            if past and len(past.values):
                shocks += _shocks_in(samples, past)
            else:
                # Each model and the day's briefing ask for these, so they are found once.
                alone = Earlier(own, np.empty(0), np.empty(0, np.int64))
                shocks += samples.derived(("shocks", own.name), partial(_shocks_in, samples, alone))
    seconds = samples.likely_dates.astype(np.int64)
    return tuple(sorted(shocks, key=lambda shock: (seconds[shock.row], shock.row), reverse=True))


def _shocks_in(samples: Samples, earlier: Earlier) -> list[Shock]:
    column, past, past_sites = earlier
    order = np.argsort(samples.likely_dates, kind="stable")
    values = np.where(column.qualifiers == BELOW, np.nan, screen(samples, column).for_estimates().values)[order]
    sites = np.append(past_sites, samples.site_codes[order])
    usual = levels_before_shocks(column.heading, np.append(past, values), sites)[len(past) :]
    places = np.flatnonzero(~np.isnan(usual)).tolist()
    return [Shock(int(order[place]), column, float(values[place]), float(usual[place])) for place in places]


def can_shock(heading: Heading) -> bool:
    """Returns whether a sudden rise of this test is a load that matters."""
    return heading.facts.organic or heading.facts.shock_load


def has_doubled(samples: Samples, column: Column, row: int) -> bool:
    """Returns whether a result is at least twice its site's last few. Beside a shock, that bears the shock out."""
    rows = samples.rows_at_site(int(samples.site_codes[row]))
    rows = rows[np.argsort(samples.dates[rows], kind="stable")]
    before = column.values[rows[: np.flatnonzero(rows == row)[0]]]
    recent = before[before > 0][-RECENT_SAMPLES:]
    return len(recent) >= FEWEST_RECENT and bool(column.values[row] >= 2 * median(recent))


def levels_before_shocks(heading: Heading, values: Floats, sites: Codes) -> Floats:
    """Returns the site's recent level where a value is a shock, and NaN elsewhere. The values are in date order."""
    usual = np.full(len(values), np.nan)
    rows = np.flatnonzero(values > 0)
    logs = np.log(values[rows])
    recent = previous_in_group(trailing_medians(logs, sites[rows], RECENT_SAMPLES, FEWEST_RECENT), sites[rows])
    rises = logs - recent
    if np.isnan(rises).all():
        return usual
    factor, in_sd = ORGANIC_LOAD if heading.facts.organic else OTHER_LOAD
    # A rise from a trace to a level that is still ordinary is no load.
    sudden = (rises > max(math.log(factor), in_sd * robust_sd(rises[~np.isnan(rises)]))) & (logs > np.median(logs))
    usual[rows[sudden]] = np.exp(recent[sudden])
    return usual

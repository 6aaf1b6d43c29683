"""The one filter by site and date. It chooses what is shown and exported, and never what a model learns from."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Bools, Dates, Texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key, site_title

NAMED_SITES = 5


@frozen
class SampleFilter:
    sites: tuple[str, ...] = ()
    """Empty for every site."""
    first_day: dt.date | None = None
    last_day: dt.date | None = None

    def __bool__(self) -> bool:
        return bool(self.sites) or self.has_dates

    @property
    def has_dates(self) -> bool:
        return bool(self.first_day or self.last_day)

    def keeps(self, samples: Samples) -> Bools:
        """Returns which samples pass."""
        return self.keeps_sites(samples.sites) & self.keeps_dates(samples.dates)

    def keeps_sites(self, sites: Texts | Sequence[str]) -> Bools:
        """Returns which of these site names pass."""
        if not self.sites:
            return np.ones(len(sites), bool)
        wanted = set(map(site_key, self.sites))
        passes = {name: site_key(name) in wanted for name in set(sites)}
        return np.fromiter(map(passes.__getitem__, sites), bool, len(sites))

    def keeps_dates(self, dates: Dates) -> Bools:
        """Returns which dates pass. A missing date passes only if no dates are set."""
        days = dates.astype("datetime64[D]")
        kept = np.ones(len(days), bool)
        if self.first_day:
            kept &= days >= np.datetime64(self.first_day)
        if self.last_day:
            kept &= days <= np.datetime64(self.last_day)
        return kept

    def applied_to(self, samples: Samples) -> Samples:
        """Returns the samples that pass: the same object, if no filter is set."""
        return samples.take(np.flatnonzero(self.keeps(samples))) if self else samples

    @property
    def sites_text(self) -> str:
        return listed([site_title(name) for name in self.sites], NAMED_SITES) or tr("all sites")

    @property
    def dates_text(self) -> str:
        if self.first_day and self.last_day:
            return tr("{first} to {last}", first=str(self.first_day), last=str(self.last_day))
        if self.first_day:
            return tr("from {first}", first=str(self.first_day))
        if self.last_day:
            return tr("up to {last}", last=str(self.last_day))
        return tr("all dates")

    @property
    def text(self) -> str:
        """Returns the sentence that a filtered page or export carries, or nothing if no filter is set."""
        return tr("Filtered: {sites}; {dates}.", sites=self.sites_text, dates=self.dates_text) if self else ""

    def to_stored(self) -> dict[str, Any]:
        return {
            "sites": list(self.sites),
            "first_day": self.first_day and self.first_day.isoformat(),
            "last_day": self.last_day and self.last_day.isoformat(),
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any] | None) -> "SampleFilter":
        if not stored:
            return cls()
        return cls(
            sites=tuple(stored["sites"]),
            first_day=stored["first_day"] and dt.date.fromisoformat(stored["first_day"]),
            last_day=stored["last_day"] and dt.date.fromisoformat(stored["last_day"]),
        )

"""Samples, periods and sites that the user leaves out of training."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.samples.identity import SampleIdentity, find_samples, identities_of
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples

NAMED_SAMPLES = 5


@frozen
class Exclusion:
    """One decision of the user's: either some samples, or every sample within `scope`, now and later."""

    reason: str
    samples: tuple[SampleIdentity, ...] = ()
    scope: SampleFilter = SampleFilter()

    @classmethod
    def of_samples(cls, samples: Samples, rows: Iterable[int], reason: str) -> "Exclusion":
        """Returns the exclusion of the samples at these places."""
        return cls(reason, identities_of(samples, np.array(sorted(rows), int)))

    def covers(self, samples: Samples) -> Bools:
        """Returns which of a sheet's samples it leaves out."""
        if self.scope:
            return self.scope.keeps(samples)
        covered = np.zeros(len(samples), bool)
        for rows in find_samples(self.samples, samples):
            covered[rows] = True
        return covered

    @property
    def subject(self) -> str:
        """Returns what is left out, in words."""
        if self.scope:
            return tr("Every sample of {sites}; {dates}", sites=self.scope.sites_text, dates=self.scope.dates_text)
        names = listed([sample.text for sample in self.samples], NAMED_SAMPLES)
        return trn("{count} sample: {names}", "{count} samples: {names}", len(self.samples), names=names)

    @property
    def text(self) -> str:
        """Returns what is left out and why, for the model card."""
        return tr("{subject}. Reason: {reason}", subject=self.subject, reason=self.reason)

    def to_stored(self) -> dict[str, Any]:
        return {"reason": self.reason, "samples": list(map(asdict, self.samples)), "scope": self.scope.to_stored()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Exclusion":
        samples = map(SampleIdentity.from_stored, stored["samples"])
        return cls(stored["reason"], tuple(samples), SampleFilter.from_stored(stored["scope"]))


def left_out_rows(samples: Samples, exclusions: Sequence[Exclusion]) -> Ints:
    """Returns the places of the samples that are left out of training."""
    covered = np.zeros(len(samples), bool)
    for exclusion in exclusions:
        covered |= exclusion.covers(samples)
    return np.flatnonzero(covered)


def put_back(exclusions: Sequence[Exclusion], samples: Samples, rows: Iterable[int]) -> tuple[Exclusion, ...]:
    """Returns the exclusions without these samples. A whole period or site stays: it is put back as a whole."""
    returning = set(rows)
    remaining = []
    for exclusion in exclusions:
        found = find_samples(exclusion.samples, samples)
        staying = tuple(each for each, own in zip(exclusion.samples, found, strict=True) if returning.isdisjoint(own))
        if exclusion.scope or staying:
            remaining.append(replace(exclusion, samples=staying))
    return tuple(remaining)

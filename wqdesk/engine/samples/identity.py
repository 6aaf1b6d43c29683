"""How a person's decision names a sample, so that it is found again after rows are inserted or sorted."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Dates, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

SampleKey = tuple[str, str, str]


@frozen
class SampleIdentity:
    sample_id: str
    site: str
    sampled: str
    """An ISO date and time, or empty."""
    results: tuple[tuple[str, float], ...]
    """By column name. They tell the sample from others with the same ID, site and time."""
    was_unique: bool
    """Its ID, site and time were enough, so it is still the same sample after a result has been corrected."""

    @property
    def key(self) -> SampleKey:
        return self.sample_id, site_key(self.site), self.sampled

    @property
    def text(self) -> str:
        when = self.sampled.replace("T", " ").removesuffix(":00").removesuffix(" 00:00")
        names = [name for name in (self.sample_id, self.site, when) if name]
        return " ".join(names or [f"{name} {value:g}" for name, value in self.results[:2]])

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "SampleIdentity":
        return cls(**{**stored, "results": tuple(map(tuple, stored["results"]))})


def sample_keys(samples: Samples, rows: Ints) -> list[SampleKey]:
    """Returns the ID, site and time of these samples."""
    dates = samples.dates[rows]
    times = np.where(np.isnat(dates), "", dates.astype(str)).tolist()
    return list(zip(samples.ids[rows], map(site_key, samples.sites[rows]), times, strict=True))


def identities_of(samples: Samples, rows: Ints) -> tuple[SampleIdentity, ...]:
    """Returns the identity of each of these samples."""
    counts = Counter(sample_keys(samples, _rows_at(samples, samples.dates[rows])))

    def identity(row: int, key: SampleKey) -> SampleIdentity:
        sample_id, _, sampled = key
        results = [(column.name, float(column.values[row])) for column in samples.results]
        return SampleIdentity(
            sample_id=sample_id,
            site=samples.sites[row],
            sampled=sampled,
            results=tuple((name, value) for name, value in results if not np.isnan(value)),
            was_unique=counts[key] == 1 and bool(sample_id or sampled),
        )

    return tuple(map(identity, rows.tolist(), sample_keys(samples, rows)))


def find_samples(identities: Sequence[SampleIdentity], samples: Samples) -> list[list[int]]:
    """Returns each identity's rows: none if the sample is not there, and several if it was typed twice."""
    near = _rows_at(samples, np.array([identity.sampled for identity in identities], "M8[s]"))
    rows_by_key = defaultdict(list)
    for row, key in zip(near.tolist(), sample_keys(samples, near), strict=True):
        rows_by_key[key].append(row)
    columns = {column.name: column.values for column in samples.results}

    def rows_of(identity: SampleIdentity) -> list[int]:
        if identity.was_unique and len(rows_by_key[identity.key]) == 1:
            return rows_by_key[identity.key]
        candidates = np.array(rows_by_key[identity.key], int)
        if not (identity.results or identity.was_unique):
            return [row for row in candidates.tolist() if all(np.isnan(values[row]) for values in columns.values())]
        known = [(name, value) for name, value in identity.results if name in columns]
        for name, value in known:
            candidates = candidates[columns[name][candidates] == value]
        return list(candidates.tolist()) if known else []

    return list(map(rows_of, identities))


def _rows_at(samples: Samples, times: Dates) -> Ints:
    # As whole numbers, two missing dates are equal.
    return np.flatnonzero(np.isin(samples.dates.astype("M8[s]").view(np.int64), times.astype("M8[s]").view(np.int64)))

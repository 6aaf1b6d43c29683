"""Extracts of a plant's records, by which its later files are recognised."""

import json
import zlib
from dataclasses import asdict
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, Texts, days_of, stratified_subsample, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key

LATEST_ROWS = 200
EARLIER_ROWS = 200
MOST_COLUMNS = 40


@frozen(eq=False)
class Extract:
    """Some of a table's samples. Every array has one entry, or one line, for each."""

    headings: tuple[Heading, ...]
    all_sites: frozenset[str]
    """The keys of the whole table's sites."""
    days: Floats
    """Since 1970, with the time as a fraction. NaN for no date."""
    sites: Texts
    ids: Texts
    values: Floats
    """A column for each heading. NaN for a blank, and for a result such as <2, which many plants have in common."""


@frozen
class FileProfile:
    """An extract of one file, as the logbook keeps it."""

    file: str
    """Empty for pasted cells."""
    content: bytes

    @cached_property
    def extract(self) -> Extract:
        """Returns the samples that `content` holds."""
        stored = json.loads(zlib.decompress(self.content))
        return Extract(
            headings=tuple(Heading(**each) for each in stored["headings"]),
            all_sites=frozenset(stored["all_sites"]),
            days=np.array(stored["days"], float),
            sites=texts(stored["sites"]),
            ids=texts(stored["ids"]),
            values=np.array(stored["values"], float).reshape(len(stored["headings"]), len(stored["days"])).T,
        )


def files_of(samples: Samples) -> list[str]:
    """Returns the whole path of each of the samples' sources, or "" for pasted cells."""
    return [str(source.file.absolute()) if source.file else "" for source in samples.sources]


def profile_of(samples: Samples) -> FileProfile:
    """Returns the profile of a sheet, under the name of its first file."""
    filled = np.flatnonzero(samples.is_filled)
    rows = _chosen(filled[np.argsort(samples.dates[filled], kind="stable")])
    columns = sorted(samples.results, key=lambda column: -int(column.has_value[rows].sum()))[:MOST_COLUMNS]
    stored = {
        "headings": [asdict(column.heading) for column in columns],
        "all_sites": sorted({site_key(site) for site in set(samples.sites)} - {""}),
        "days": days_of(samples.dates[rows]).tolist(),
        "sites": [site_key(site) for site in samples.sites[rows]],
        "ids": [site_key(name) for name in samples.ids[rows]],
        "values": [each.exact_values[rows].tolist() for each in columns],
    }
    content = zlib.compress(json.dumps(stored, separators=(",", ":")).encode())
    return FileProfile(next(iter(files_of(samples)), ""), content)


def training_extract(model: Model) -> Extract:
    """Returns an extract of the samples that a model was trained on."""
    schema = model.schema
    history = schema.history
    rows = _chosen(np.arange(len(history)))
    site_keys = texts([site_key(name) for name in history.site_names])
    return Extract(
        headings=tuple(variable.heading for variable in (schema.target, *schema.inputs)),
        all_sites=frozenset(site_keys) - {""},
        days=np.where(history.dated, history.days, np.nan)[rows],
        sites=site_keys[history.sites[rows]],
        ids=np.full(len(rows), "", object),
        values=np.column_stack([history.results[rows], history.inputs[rows]]),
    )


def _chosen(rows: Ints) -> Ints:
    """Returns the latest of rows in date order, which the next file will share, and some others, for an old copy."""
    earlier = rows[:-LATEST_ROWS]
    return np.append(earlier[stratified_subsample(len(earlier), EARLIER_ROWS)], rows[-LATEST_ROWS:])

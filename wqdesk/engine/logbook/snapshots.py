"""The samples that a sheet held when an estimate was made. With them and the model, it can be recomputed.

They are kept in blocks of a week, each stored once, so a day's run adds only the weeks that changed.
"""

import hashlib
import json
import zlib

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.logbook.database import Database, insert
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.rows import Rows

WEEK_SECONDS = 7 * 86_400
LARGEST_BLOCK = 1000


def keep_context(db: Database, estimates: Estimates, progress: Progress) -> bytes:
    """Keeps the sheet's samples, and returns the list of their blocks, packed."""
    known = np.flatnonzero(estimates.samples.is_filled)
    rows = Rows.as_used(estimates, known)
    weeks = rows.dates.astype(np.int64) // WEEK_SECONDS
    order = np.argsort(weeks, kind="stable")
    numbers = []
    for week in np.split(order, np.flatnonzero(np.diff(weeks[order])) + 1):
        for start in range(0, len(week), LARGEST_BLOCK):
            progress.check()
            numbers.append(_keep_block(db, rows.take(week[start : start + LARGEST_BLOCK])))
    return zlib.compress(np.diff(np.array(numbers, np.int64), prepend=0).astype("<i8").tobytes())


def _keep_block(db: Database, rows: Rows) -> int:
    seconds = rows.dates.astype(np.int64)
    names = json.dumps(rows.sites.tolist()).encode()
    arrays = seconds, rows.values, rows.qualifiers, rows.settled
    digest = hashlib.sha256(names + b"".join(each.tobytes() for each in arrays)).digest()[:16]
    if found := db.execute("SELECT id FROM blocks WHERE digest = ?", [digest]).fetchone():
        return int(found[0])
    parts = [part.tolist() for part in (seconds, rows.sites, rows.values.T, rows.qualifiers.T, rows.settled.T)]
    return insert(db, "blocks", digest=digest, content=zlib.compress(json.dumps(parts, separators=(",", ":")).encode()))


def load_context(db: Database, packed: bytes) -> list[Rows]:
    """Returns the samples that `keep_context` kept."""
    parts = []
    for number in np.frombuffer(zlib.decompress(packed), "<i8").cumsum().tolist():
        (content,) = db.execute("SELECT content FROM blocks WHERE id = ?", [number]).fetchone()
        # Before format 3, a block did not say which numbers the model had used.
        dates, sites, values, *signs = json.loads(zlib.decompress(content))
        moments = np.array(dates, np.int64).astype("datetime64[s]")
        parts.append(
            Rows(moments, texts(sites), np.array(values, float).T, *(np.array(each, np.int8).T for each in signs))
        )
    return parts

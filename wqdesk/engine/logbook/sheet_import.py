"""One opening of a file, while it is being entered: its row among the imports, and what it may overrule."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Database, insert
from wqdesk.engine.logbook.profiles import files_of
from wqdesk.engine.workbook.reading import Reading

ROWS_PER_STEP = 2000


class Extent(NamedTuple):
    """How far a sheet has got. Of two copies of a workbook, the later has got further."""

    last_day: int | None
    """Since 1970."""
    cells: int
    """How many results it holds, of any test."""

    def is_past(self, other: "Extent") -> bool:
        """Returns whether this sheet is known to be the later one."""
        if (self.last_day is None) != (other.last_day is None):
            return False
        return (self.last_day or 0, self.cells) > (other.last_day or 0, other.cells)

    def ends_before(self, other: "Extent") -> bool:
        """Returns whether this sheet lacks days that the other had."""
        return self.last_day is not None and other.last_day is not None and self.last_day < other.last_day


class Origin(NamedTuple):
    """Where the logbook's present estimate or result for a sample came from."""

    file: str
    row: int
    extent: Extent
    checked: bool
    """The file was recognized as the plant's. If not, a file that the sample was read from before may overrule it."""


@dataclass
class Recorded:
    """What an import added."""

    estimates: int = 0
    revisions: int = 0
    results: int = 0
    corrections: int = 0
    number: int = 0
    """Among the imports. 0 if nothing was added."""
    notices: list[Notice] = field(default_factory=list)

    @property
    def added(self) -> str:
        """Returns the counts as a list, such as "3 new estimates and 1 result"."""
        parts = (
            (self.estimates, trn("{count} new estimate", "{count} new estimates", self.estimates)),
            (self.revisions, trn("{count} revised estimate", "{count} revised estimates", self.revisions)),
            (self.results, trn("{count} result", "{count} results", self.results)),
            (self.corrections, trn("{count} corrected result", "{count} corrected results", self.corrections)),
        )
        return listed([text for count, text in parts if count])

    @property
    def text(self) -> str:
        """Returns a sentence on what was added, or "" if nothing was."""
        return tr("Entered in the logbook: {counts}.", counts=self.added) if self.added else ""


class SheetImport:
    """`checked` is false for a file that did not fit the plant, and is entered on the user's word."""

    def __init__(self, db: Database, reading: Reading, progress: Progress, *, checked: bool) -> None:
        self.db = db
        self.reading = reading
        self.samples = reading.samples
        self.progress = progress
        self.files = files_of(reading.samples)
        self.moment = database.now()
        self.recorded = Recorded()
        self._checked = checked

    @cached_property
    def extent(self) -> Extent:
        """Returns how far the sheet has got."""
        today = self.samples.latest_sampled
        cells = sum(int(column.has_value.sum()) for column in self.samples.results)
        return Extent(None if np.isnat(today) else int(today.astype(np.int64)), cells)

    def number(self) -> int:
        """Returns the import's number. Its row is added only now, so that a sheet with nothing new leaves none."""
        if not self.recorded.number:
            self.recorded.number = insert(
                self.db,
                "imports",
                plant=self.db.plant,
                made=self.moment,
                files=json.dumps(list(dict.fromkeys(self.files))),
                last_day=self.extent.last_day,
                cells=self.extent.cells,
                checked=self._checked,
            )
        return self.recorded.number

    def sources(self, rows: Ints) -> list[int]:
        """Returns the number of the file and sheet that each of these samples is in."""
        places, inverse = np.unique(self.samples.source_of[rows], return_inverse=True)
        numbers = []
        for place in places.tolist():
            names = self.files[place], self.samples.sources[place].sheet
            self.db.execute("INSERT OR IGNORE INTO sources (file, sheet) VALUES (?, ?)", names)
            numbers += self.db.execute("SELECT id FROM sources WHERE file = ? AND sheet = ?", names).fetchone()
        return list(np.array(numbers, int)[inverse].tolist())

    def next_number(self, table: str) -> int:
        """Returns the number that the table's next row will get."""
        return int(self.db.execute(f"SELECT coalesce(max(id), 0) + 1 FROM {table}").fetchone()[0])

    def insert_many(self, table: str, **columns: Sequence[object]) -> range:
        """Adds rows, given by columns, and returns their numbers. The names are the program's own."""
        first = self.next_number(table)
        numbers = range(first, first + len(next(iter(columns.values()))))
        statement = f"INSERT INTO {table} (id, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
        lines = zip(numbers, *columns.values(), strict=True)
        for _ in range(0, len(numbers), ROWS_PER_STEP):
            self.progress.check()
            self.db.executemany(statement, islice(lines, ROWS_PER_STEP))
        return numbers

    def was_read_from(self, logged_sample: int, file: str) -> bool:
        """Returns whether an estimate or a result of a logged sample has come from this file before."""
        query = """SELECT 1 FROM (
                SELECT e.source, u.import_id FROM estimates e JOIN runs u ON u.id = e.run WHERE e.sample = :sample
                UNION ALL SELECT source, import_id FROM results WHERE sample = :sample)
            JOIN sources f ON f.id = source JOIN imports i ON i.id = import_id
            WHERE f.file = :file AND i.undone IS NULL"""
        return self.db.execute(query, {"sample": logged_sample, "file": file}).fetchone() is not None

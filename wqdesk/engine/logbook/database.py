"""The logbook's file: its transactions, and what the user is told when it cannot be used.

A connection lasts for one transaction, so any thread and any running copy may use the file, and it can be moved.
"""

import copy
import datetime as dt
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import atomic_write
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.migration import migrate
from wqdesk.engine.logbook.schema import FIRST_PLANT, FORMAT, create_tables

APPLICATION = int.from_bytes(b"WQLB")
PATIENCE_SECONDS = 20.0
PAGES_PER_STEP = 2000


class Database(sqlite3.Connection):
    """A connection that knows whose models, limits and entries its queries are about."""

    plant = FIRST_PLANT
    path = Path()


def now() -> str:
    """Returns the local time with its offset. The first ten characters are the lab's day."""
    return dt.datetime.now().astimezone().isoformat(timespec="seconds")


class Logbook:
    """A logbook file, as seen by one of the plants that it holds."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.plant = FIRST_PLANT
        self._sound = False

    def for_plant(self, plant: str) -> "Logbook":
        """Returns the same file as seen by the plant with this key."""
        other = copy.copy(self)
        other.plant = plant
        return other

    def create(self, *, simulated: bool = False) -> None:
        """Makes the file if there is none. Any other file is left as it is."""
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(self._connect("rwc")) as db:
                if not self._is_blank(db):
                    return
                self._begin(db, "IMMEDIATE", SILENT)
                # Another copy may have been quicker.
                if not _pragma(db, "application_id"):
                    create_tables(db)
                    insert(db, "settings", name="simulated", value="true" if simulated else "false")
                    _pragma(db, f"application_id = {APPLICATION}")
                db.commit()

    @contextmanager
    def reading(self, progress: Progress = SILENT) -> Iterator[Database]:
        """Yields a connection to read from. The file is never changed: an older one is converted in memory."""
        with self._transaction("DEFERRED", progress) as db:
            if _pragma(db, "user_version") == FORMAT:
                yield db
                return
            with closing(self._open(":memory:")) as converted:
                db.backup(converted)
                migrate(converted)
                yield converted

    @contextmanager
    def writing(self, progress: Progress = SILENT) -> Iterator[Database]:
        """Yields a connection whose changes are all kept, or none. A damaged file is never written to."""
        if not self._sound:
            with self._transaction("DEFERRED", progress) as db:
                if _pragma(db, "quick_check(1)") != "ok":
                    raise self._damaged()
            self._sound = True
        with self._transaction("IMMEDIATE", progress) as db:
            if _pragma(db, "user_version") != FORMAT:
                migrate(db)
            db.execute("INSERT OR IGNORE INTO plants (id) VALUES (?)", [self.plant])
            yield db
            db.commit()

    def copy_to(self, path: Path, progress: Progress = SILENT) -> "Logbook":
        """Copies the file, with every plant, to a name that is not in use."""

        def report(_: int, left: int, pages: int) -> None:
            progress.step(1 - left / max(pages, 1))

        with (
            self._transaction("DEFERRED", progress) as db,
            atomic_write(path, FileType.LOGBOOK) as scratch,
            closing(sqlite3.connect(scratch)) as duplicate,
        ):
            try:
                db.backup(duplicate, pages=PAGES_PER_STEP, progress=report)
            except sqlite3.OperationalError as error:
                text = tr("{file} was not saved: {cause}. Choose another place.", file=path.name, cause=str(error))
                raise UserError("cannot_write", text) from error
        return Logbook(path).for_plant(self.plant)

    def move_to(self, path: Path, progress: Progress = SILENT) -> "Logbook":
        """Moves the file. The old one is renamed and not removed, in case another copy was just writing to it."""
        moved = self.copy_to(path, progress)
        stamp = now()[:19].replace(":", "")
        try:
            self.path.rename(self.path.with_name(f"{self.path.name}.moved-{stamp}"))
        except OSError as error:
            text = tr(
                "The logbook was copied to {path}, but could not be moved: {cause}. Open the copy to use it.",
                path=str(path),
                cause=str(error.strerror),
            )
            raise UserError("cannot_write", text) from error
        return moved

    @contextmanager
    def _transaction(self, kind: str, progress: Progress) -> Iterator[Database]:
        path = str(self.path)
        with self._explained():
            if not self.path.exists():
                text = tr("There is no logbook at {path}. Check its name, and that its drive is connected.", path=path)
                raise UserError("logbook_missing", text)
            with closing(self._connect("rw")) as db:
                self._begin(db, kind, progress)
                if _pragma(db, "application_id") != APPLICATION:
                    raise self._foreign()
                if _pragma(db, "user_version") not in range(1, FORMAT + 1):
                    text = tr(
                        "{path} was saved by a newer version of wqdesk and was not changed. Update the program.",
                        path=path,
                    )
                    raise UserError("logbook_newer", text)
                yield db

    def _connect(self, mode: str) -> Database:
        # SQLite takes a network share's name in the path, not as a host.
        scheme = "file:////" if self.path.drive.startswith("\\\\") else "file://"
        return self._open(f"{scheme}{self.path.as_uri().removeprefix('file://')}?mode={mode}")

    def _open(self, address: str) -> Database:
        db = sqlite3.connect(address, PATIENCE_SECONDS, uri=True, isolation_level=None, factory=Database)
        db.plant = self.plant
        db.path = self.path
        return db

    def _begin(self, db: Database, kind: str, progress: Progress) -> None:
        """Waits for another copy in short spells, so that Cancel works meanwhile."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        _pragma(db, "busy_timeout = 100")
        while True:
            try:
                db.execute(f"BEGIN {kind}")
                _pragma(db, "schema_version")
                break
            except sqlite3.OperationalError as error:
                db.rollback()
                if _kind(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                progress.check()
        _pragma(db, f"busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")

    def _is_blank(self, db: Database) -> bool:
        # SQLite takes a file of one byte for an empty one.
        return not _pragma(db, "page_count") and self.path.stat().st_size != 1

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unwritable(str(error.strerror)) from error
        except sqlite3.DatabaseError as error:
            kind = _kind(error)
            if kind == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            if kind in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                self._sound = False
                raise self._damaged() from error
            path = str(self.path)
            if kind == sqlite3.SQLITE_BUSY:
                text = tr("Another program is using the logbook {path}. Close that program and try again.", path=path)
                raise UserError("logbook_busy", text) from error
            if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                text = tr(
                    "The disk that holds {path} is full or failing. Earlier entries are safe. "
                    "Free some space and try again.",
                    path=path,
                )
                raise UserError("logbook_full", text) from error
            if isinstance(error, sqlite3.OperationalError):
                raise self._unwritable(str(error)) from error
            raise

    def _foreign(self) -> UserError:
        text = tr("{path} is not a wqdesk logbook. It was not changed.", path=str(self.path))
        return UserError("logbook_foreign", text)

    def _damaged(self) -> UserError:
        text = tr(
            "The logbook {path} is damaged and was not changed. Open a backup or start a new logbook.",
            path=str(self.path),
        )
        return UserError("logbook_damaged", text)

    def _unwritable(self, cause: str) -> UserError:
        text = tr(
            "The logbook {path} cannot be written to ({cause}). Move it to a folder where you can save files.",
            path=str(self.path),
            cause=cause,
        )
        return UserError("logbook_unwritable", text)


def _pragma(db: Database, text: str) -> object:
    return next(iter(db.execute(f"PRAGMA {text}").fetchone() or ()), None)


def _kind(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def insert(db: Database, table: str, **values: object) -> int:
    """Adds a row, and returns its number. The names are the program's own, and the values are bound."""
    marks = ", ".join("?" * len(values))
    return db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()]).lastrowid or 0

"""The one way that files are written: nothing of the user's is replaced, and a failure leaves the old file whole."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wqdesk.engine.core.file_types import FileType, is_as_wqdesk_wrote_it, seal
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr


@contextmanager
def atomic_write(path: Path, file_type: FileType) -> Iterator[Path]:
    """Yields a scratch path, and moves it to `path` if the block ends well and `check_writable` agrees."""
    check_writable(path, file_type)
    scratch = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        seal(scratch, file_type)
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        # Again, since the user may have opened or saved the file during a long write.
        check_writable(path, file_type)
        try:
            scratch.replace(path)
        except PermissionError as error:
            raise _in_use(path) from error
    except OSError as error:
        raise _not_saved(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_file(path: Path, file_type: FileType, content: bytes) -> None:
    """Writes a whole file through `atomic_write`."""
    with atomic_write(path, file_type) as scratch:
        scratch.write_bytes(content)


def check_writable(path: Path, file_type: FileType, sources: Iterable[Path | None] = ()) -> None:
    """Raises UserError unless `path` is new or empty, or is an unedited file of this type that wqdesk wrote.

    Every write does this itself. Call it before long work too, with the `sources` that the work is read from.
    """
    try:
        if path.is_dir():
            raise UserError("cannot_write", tr("{path} is a folder. Give the name of a file.", path=str(path)))
        if not path.exists():
            path.parent.stat()
            return
        if any(source and source.exists() and path.samefile(source) for source in sources):
            text = tr("{file} is one of the input files and was not replaced. Choose another name.", file=path.name)
            raise UserError("own_file", text)
        # Excel and LibreOffice mark an open file with these. On a shared drive they are the only sign.
        if any(path.with_name(mark).exists() for mark in (f"~${path.name}", f".~lock.{path.name}#")):
            raise _in_use(path)
        replaceable = path.is_file() and (not path.stat().st_size or is_as_wqdesk_wrote_it(path, file_type))
    except OSError as error:
        raise _not_saved(path, error) from error
    if not replaceable:
        raise UserError("own_file", _why_kept(path.name, file_type))


def _why_kept(name: str, file_type: FileType) -> str:
    if file_type is FileType.LOGBOOK:
        return tr("{file} already exists and was left as it is. Choose a new name.", file=name)
    if file_type is FileType.MODEL:
        return tr("{file} is not a wqdesk model, so it was left as it is. Choose another name.", file=name)
    return tr(
        "{file} was left as it is, because wqdesk did not write it or it has been edited since. Choose another name.",
        file=name,
    )


def _in_use(path: Path) -> UserError:
    text = tr(
        "{file} is open in Excel or another program. Close it there and save again, or choose another name.",
        file=path.name,
    )
    return UserError("file_in_use", text)


def _not_saved(path: Path, error: OSError) -> UserError:
    if error.errno == errno.ENOSPC:
        text = tr(
            "{file} was not saved: the disk is full. Free some space, or choose another location.", file=path.name
        )
    elif error.errno == errno.ENOENT:
        text = tr(
            "{file} was not saved: there is no folder {folder}. Choose another location.",
            file=path.name,
            folder=str(path.parent),
        )
    else:
        text = tr(
            "{file} was not saved: {folder} cannot be written to ({cause}). Choose another location.",
            file=path.name,
            folder=str(path.parent),
            cause=str(error.strerror),
        )
    return UserError("cannot_write", text)

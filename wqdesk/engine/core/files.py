"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wqdesk.engine.core.notice import UserError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place when the block ends well."""
    if path.is_dir():
        raise UserError("cannot_write", f"{path} is a folder. Give the name of a file.")
    # Excel and LibreOffice mark an open file with these. On a shared drive they are the only sign.
    if path.exists() and any(path.with_name(mark).exists() for mark in (f"~${path.name}", f".~lock.{path.name}#")):
        raise _in_use(path)
    scratch = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            scratch.replace(path)
        except PermissionError as error:
            raise _in_use(path) from error
    except OSError as error:
        raise UserError("cannot_write", f"{path.name} was not saved: {_cause(error, path)}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def refuse_overwriting(path: Path, sources: Iterable[Path | None]) -> None:
    """The user's own files are never written over."""
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in sources):
        raise UserError("own_file", f"{path.name} is a file that this work was read from. Choose another name.")


def _in_use(path: Path) -> UserError:
    return UserError(
        "file_in_use",
        f"{path.name} is open in Excel or another program. Close it there and save again, or choose another name.",
    )


def _cause(error: OSError, path: Path) -> str:
    if error.errno == errno.ENOSPC:
        return "the disk is full. Free some space, or choose another place."
    if error.errno == errno.ENOENT:
        return f"there is no folder {path.parent}. Choose another place."
    return f"{path.parent} cannot be written to ({error.strerror}). Choose another place."

"""Where the program's own files and the user's are."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[2]


def shipped(folder: str) -> Path:
    """`resources` or `docs`: inside the package in a wheel or a bundle, beside it in a checkout."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


def resource(name: str) -> Path:
    return shipped("resources") / name


def data_folder() -> Path:
    """The user's folder for the logbook, settings and log. It may not exist yet. WQDESK_HOME moves it."""
    return Path(os.environ.get("WQDESK_HOME") or platformdirs.user_data_dir("wqdesk", appauthor=False))


def cache_folder(name: str) -> Path:
    """A private folder that can be written to, even where the home folder cannot."""
    folder = Path(platformdirs.user_cache_dir("wqdesk", appauthor=False)) / name
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return folder
    _until_exit.append(tempfile.TemporaryDirectory(prefix="wqdesk-", ignore_cleanup_errors=True))
    return Path(_until_exit[-1].name)


_until_exit: list[tempfile.TemporaryDirectory[str]] = []

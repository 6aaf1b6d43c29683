"""Finding bench forms among other files. It imports nothing heavy, since the window asks before it opens any file."""

import os
import zipfile
from pathlib import Path

from wqdesk.engine.core.file_types import SIGNATURE

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
LARGEST_FORM_BYTES = 2_000_000
METHOD_MARKS = {"5210 B": "sm5210b", "HJ 505": "hj505"}
"""A form's title names its method in the same way in every language."""
START_BYTES = 8192


def is_bench_form(path: Path) -> bool:
    """Returns whether a workbook began as a form that wqdesk wrote. Spreadsheets keep its signature when they save."""
    try:
        with zipfile.ZipFile(path) as archive:
            if SIGNATURE not in _start_of(archive, "docProps/core.xml"):
                return False
            cells = _start_of(archive, "xl/sharedStrings.xml") + _start_of(archive, "xl/worksheets/sheet1.xml")
    except Exception:  # zipfile raises a dozen kinds. The workbook reader will say what is wrong.
        return False
    return any(mark in cells for mark in METHOD_MARKS)


def possible_forms(folder: Path) -> dict[Path, float]:
    """Returns the small workbooks in a folder, each with the time it was saved, the newest first."""
    with os.scandir(folder) as entries:
        found = {
            Path(entry.path): entry.stat().st_mtime
            for entry in entries
            if entry.name.lower().endswith(SUFFIXES) and not entry.name.startswith(("~$", "."))
            if entry.is_file() and entry.stat().st_size <= LARGEST_FORM_BYTES
        }
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _start_of(archive: zipfile.ZipFile, name: str) -> str:
    if name not in archive.namelist():
        return ""
    with archive.open(name) as part:
        return part.read(START_BYTES).decode(errors="replace")

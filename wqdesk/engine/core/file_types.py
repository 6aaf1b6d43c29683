"""The types of file that wqdesk writes, and how it knows one that it wrote and that nobody has changed since."""

import hashlib
import re
import struct
import zipfile
import zlib
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

from wqdesk.engine.core.frozen import frozen

SIGNATURE = "Written by wqdesk"
LARGEST_SEALED_FILE = 2**28
LARGEST_PROPERTIES = 2**16
PNG_END_BYTES = 12


class FileType(Enum):
    EXCEL_REPORT = auto()
    PDF_REPORT = auto()
    MODEL = auto()
    PICTURE = auto()
    PERMIT = auto()
    SETUP = auto()
    LOGBOOK = auto()
    """Never replaced, since a backup cannot be told from a logbook in use."""


@frozen
class _Seal:
    """A checksum of a file, put where the file's readers pass over it."""

    wrap: Callable[[bytes], bytes]
    position: Callable[[bytes], int]

    def added_to(self, content: bytes) -> bytes:
        checksum = hashlib.sha256(content).hexdigest()[:16]
        position = self.position(content)
        return content[:position] + self.wrap(f"{SIGNATURE} {checksum}".encode()) + content[position:]

    def is_unbroken(self, content: bytes) -> bool:
        end = self.position(content)
        start = end - len(self.added_to(b""))
        return start >= 0 and self.added_to(content[:start] + content[end:]) == content


def _png_comment(text: bytes) -> bytes:
    data = b"Comment\0" + text
    chunk = b"tEXt" + data
    return struct.pack(">I", len(data)) + chunk + struct.pack(">I", zlib.crc32(chunk))


_SEALS = {
    FileType.PDF_REPORT: _Seal(wrap=lambda text: b"%" + text + b"\n", position=lambda pdf: pdf.rfind(b"startxref")),
    FileType.PICTURE: _Seal(wrap=_png_comment, position=lambda png: len(png) - PNG_END_BYTES),
    FileType.PERMIT: _Seal(wrap=lambda text: b"\n# " + text + b"\n", position=len),
    FileType.SETUP: _Seal(wrap=lambda text: b"\n# " + text + b" (setup)\n", position=len),
}


def seal(path: Path, file_type: FileType) -> None:
    """Marks a newly written file as wqdesk's, if its type has no mark of its own."""
    if file_type in _SEALS:
        path.write_bytes(_SEALS[file_type].added_to(path.read_bytes()))


def is_as_wqdesk_wrote_it(path: Path, file_type: FileType) -> bool:
    """Returns whether wqdesk wrote this file, as this type, and no other program has saved it since."""
    try:
        if file_type is FileType.EXCEL_REPORT:
            return _is_unedited_report(path)
        if file_type is FileType.MODEL:
            with zipfile.ZipFile(path) as archive:
                return _start_of(archive, "model.json").startswith(b'{"format": ')
        if file_type in _SEALS and path.stat().st_size <= LARGEST_SEALED_FILE:
            return _SEALS[file_type].is_unbroken(path.read_bytes())
    except Exception:  # zipfile raises a dozen kinds. Whatever cannot be read is not known to be ours.
        return False
    return False


def _is_unedited_report(path: Path) -> bool:
    """A spreadsheet keeps the signature when it saves, but renews the time of change and the program's version."""
    with zipfile.ZipFile(path) as archive:
        properties = _start_of(archive, "docProps/core.xml")
        program = _start_of(archive, "docProps/app.xml")
    times = re.findall(rb"<dcterms:(?:created|modified)\b[^>]*>([^<]+)<", properties)
    saved_once = len(times) == 2 and times[0] == times[1]
    by_xlsxwriter = b"<AppVersion>12.0000</AppVersion>" in program
    return SIGNATURE.encode() in properties and saved_once and by_xlsxwriter


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as entry:
        return entry.read(LARGEST_PROPERTIES)

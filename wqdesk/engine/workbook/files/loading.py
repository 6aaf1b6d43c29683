"""Opening a file of any supported kind, and saying why when it cannot be opened."""

import io
import math
import threading
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from warnings import catch_warnings
from zipfile import ZipFile

import numpy as np

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Cancelled, Progress, Stage
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.samples import Source
from wqdesk.engine.workbook.files.delimited import decode, text_sheet
from wqdesk.engine.workbook.files.prescan_binary import prescan_xls, prescan_xlsb
from wqdesk.engine.workbook.files.prescan_ods import prescan_ods
from wqdesk.engine.workbook.files.prescan_xlsx import Prescan, prescan_sheet, sheet_parts, telling_formats
from wqdesk.engine.workbook.files.sheet import MOST_CELLS, Pool, Sheet, SheetBuilder, too_large
from wqdesk.engine.workbook.files.stamps import SheetStamp, sheet_stamps

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_MOST_BYTES = 200_000_000
_MOST_UNPACKED = 50 * MOST_CELLS
_MOST_PACKING = 150
"""Real sheets shrink to about a tenth when zipped."""
_FEW_CELLS = 10_000
"""A sheet with fewer is read in milliseconds, and needs no thread of its own."""
_ZIP = b"PK"
_OLE = b"\xd0\xcf\x11\xe0"

Result = TypeVar("Result")


def load(
    path: Path, encoding: str | None, pool: Pool, progress: Progress, earlier: Sequence[Sheet] = ()
) -> list[Sheet]:
    """Returns a file's sheets. Its kind is told by its content, since exports often carry the wrong extension.

    Those of the `earlier` sheets that are unchanged in the file are returned as they are. They must use this `pool`.
    """
    data = _contents(path)
    if not data.startswith((_ZIP + b"\x03", _ZIP + b"\x05", _OLE)):
        if data.startswith(b"%PDF"):
            raise UserError(
                "not_a_workbook", tr("{name} is a PDF, not a workbook. Ask for it as .xlsx or .csv.", name=path.name)
            )
        text, encoding = decode(data, path.name, encoding)
        return [text_sheet(text, Source(path), pool, progress, encoding=encoding)]
    with _explained(path, data):
        return _workbook_sheets(path, data, pool, progress, earlier)


def _contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise UserError("cannot_read", tr("{path} is a folder. Choose a workbook in it.", path=str(path)))
        if (size := path.stat().st_size) > _MOST_BYTES:
            text = tr(
                "{name} is {size} MB, and the largest file that can be opened is {most} MB. "
                "Copy the columns and years that you need into a new workbook.",
                name=path.name,
                size=math.ceil(size / 10**6),
                most=_MOST_BYTES // 10**6,
            )
            raise UserError("too_large", text)
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise UserError(
            "cannot_read", tr("The file {path} was not found. Check its name and folder.", path=str(path))
        ) from error
    except OSError as error:
        raise UserError(
            "cannot_read",
            tr(
                "{name} cannot be opened ({reason}). Close it in other programs, or open a copy.",
                name=path.name,
                reason=str(error.strerror),
            ),
        ) from error
    if path.name.startswith("~$") and len(data) < 1000:
        raise UserError(
            "cannot_read",
            tr(
                "{name} is Excel's temporary lock file. Open {original} instead.",
                original=path.name[2:],
                name=path.name,
            ),
        )
    if not data.strip():
        raise UserError("empty_file", tr("{name} is empty. Try saving or copying it again.", name=path.name))
    return data


@contextmanager
def _explained(path: Path, data: bytes) -> Iterator[None]:
    from python_calamine import PasswordError

    try:
        yield
    except (UserError, Cancelled, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError as error:
        raise too_large(path.name) from error
    except BaseException as error:  # A damaged file can fail anywhere, and Rust's panics are not Exceptions.
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise UserError(
                "password", tr("{name} is protected by a password. In Excel, save a copy without one.", name=path.name)
            ) from error
        raise UserError(
            "damaged_file",
            tr(
                "{name} is damaged, incomplete or not a workbook. Copy it again, or save it again from Excel.",
                name=path.name,
            ),
        ) from error


def _workbook_sheets(path: Path, data: bytes, pool: Pool, progress: Progress, earlier: Sequence[Sheet]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    scanning = Stage(progress, 0, 0.3)
    stamps = {}
    unchanged = {}
    if data.startswith(_ZIP):
        with ZipFile(io.BytesIO(data)) as archive:
            _refuse_if_overpacked(path, archive, len(data))
            stamps = sheet_stamps(archive)
            unchanged = {sheet.source.sheet: sheet for sheet in earlier if _is_unchanged(sheet, path, stamps)}
            prescans, data = _prescan_archive(path, archive, data, unchanged, scanning)
    else:
        prescans, data = prescan_xls(data, scanning)
    binary = data.startswith(_OLE) or b"xl/workbook.bin" in data
    book = _cancellable(lambda: CalamineWorkbook.from_filelike(io.BytesIO(data)), progress)
    entries = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    sheets: list[Sheet] = []
    for index, entry in enumerate(entries):
        is_hidden = entry.visible != SheetVisibleEnum.Visible
        if same := unchanged.get(entry.name):
            sheets.append(same if same.hidden == is_hidden else replace(same, hidden=is_hidden))
            continue
        stage = Stage(progress, 0.3 + 0.7 * index / len(entries), 0.3 + 0.7 * (index + 1) / len(entries))
        builder = SheetBuilder(Source(path, entry.name), pool)
        found = prescans.get(entry.name, Prescan())
        if found.sparse and not found.closed:
            _stream(data, builder, found.height, stage)
        else:
            found.merges += _fill(book, builder, binary, 0 < found.filled < _FEW_CELLS, stage)
        if found.closed:
            builder.renumber(*found.closed)
        if found.shown:
            builder.add_cells(*np.array(list(found.shown)).T, list(found.shown.values()))  # type: ignore[call-arg]
        sheets.append(
            builder.finish(
                progress,
                merges=tuple(found.merges),
                hidden_rows=tuple(found.hidden_rows),
                hidden_columns=tuple(found.hidden_columns),
                hidden=is_hidden,
                stamp=stamps.get(entry.name),
            )
        )
        if sum(sheet.codes.size for sheet in sheets) > 2 * MOST_CELLS:
            raise too_large(path.name)
    return sheets


def _is_unchanged(sheet: Sheet, path: Path, stamps: dict[str, SheetStamp]) -> bool:
    stamp = stamps.get(sheet.source.sheet)
    return sheet.source.file == path and stamp is not None and stamp.continues(sheet.stamp)


def _refuse_if_overpacked(path: Path, archive: ZipFile, size: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > min(_MOST_UNPACKED, max(_MOST_PACKING * size, 50_000_000)):
        raise too_large(path.name)


def _prescan_archive(
    path: Path, archive: ZipFile, data: bytes, skipped: Container[str], progress: Progress
) -> tuple[dict[str, Prescan], bytes]:
    """Returns the prescan of each sheet of a zipped workbook, and the file that calamine can safely be given."""
    from python_calamine import PasswordError

    names = archive.namelist()
    if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise PasswordError
    prescans: dict[str, Prescan] = {}
    closed: dict[str, bytes] = {}
    if "content.xml" in names:
        prescans, closed = prescan_ods(archive, progress)
    elif "xl/workbook.bin" in names:
        prescans, closed = prescan_xlsb(archive, progress)
    elif "xl/workbook.xml" in names:
        formats = telling_formats(archive)
        for name, part in sheet_parts(archive).items():
            if part in names and name not in skipped and not _too_many(prescans):
                prescans[name] = prescan_sheet(archive, part, formats, progress)
    if _too_many(prescans):
        raise too_large(path.name)
    return prescans, _repacked(archive, closed) if closed else data


def _too_many(prescans: dict[str, Prescan]) -> bool:
    spread = sum(len(found.rows) * len(found.columns) for found in prescans.values())
    return spread > 2 * MOST_CELLS or sum(found.filled for found in prescans.values()) > MOST_CELLS


def _repacked(archive: ZipFile, replaced: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, replaced.get(name) or archive.read(name))
    return packed.getvalue()


def _fill(
    book: "CalamineWorkbook", builder: SheetBuilder, with_merges: bool, is_small: bool, progress: Progress
) -> list[tuple[int, int, int, int]]:
    read = partial(book.get_sheet_by_name, builder.source.sheet, load_merged_cells=with_merges)
    cells = read() if is_small else _cancellable(read, progress)
    if cells.start is None or cells.end is None:
        return []
    # These rows start at the sheet's first row, but at the first column that is used.
    builder.add_rows(cells.iter_rows(preserve_errors=True), progress, cells.end[0], left=cells.start[1] + 1)
    merges = cells.merged_cell_ranges if with_merges else []
    return [(top + 1, left + 1, bottom + 1, right + 1) for (top, left), (bottom, right) in merges]


def _stream(data: bytes, builder: SheetBuilder, height: int, progress: Progress) -> None:
    """Slower than calamine, but needs no memory for the empty space before a far-away cell."""
    from openpyxl import load_workbook

    with catch_warnings(action="ignore"), closing(load_workbook(io.BytesIO(data), True, data_only=True)) as book:
        sheet = book[builder.source.sheet]
        sheet.reset_dimensions()
        builder.add_rows(sheet.iter_rows(values_only=True), progress, height)


def _cancellable(call: Callable[[], Result], progress: Progress) -> Result:
    """Calamine cannot be interrupted, so it runs aside, and is left to finish alone after a Cancel."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while not wait([future], 0.05).done:
        progress.check()
    thread.join()
    return future.result()

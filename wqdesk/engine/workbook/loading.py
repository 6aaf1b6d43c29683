"""Opening a file of any supported kind, and saying why when it cannot be opened."""

import io
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from warnings import catch_warnings
from zipfile import ZipFile

import numpy as np

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import Cancelled, Progress, Stage
from wqdesk.engine.workbook.delimited import decode, text_sheet
from wqdesk.engine.workbook.samples import Source, column_letters
from wqdesk.engine.workbook.sheet import MOST_CELLS, Pool, Sheet, SheetBuilder, too_large
from wqdesk.engine.workbook.survey import Survey, sheet_parts, signed_formats, survey, survey_ods

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_MOST_BYTES = 200_000_000
_MOST_UNPACKED = 50 * MOST_CELLS
_MOST_PACKING = 150
"""Real sheets shrink to about a tenth when zipped."""
_ZIP, _OLE = b"PK", b"\xd0\xcf\x11\xe0"
_SIGN_IN_FORMAT = re.compile(rb'(?:"[<>] ?"|\\[<>])[0#G]|(?:"\0[<>]\0"|\\\0[<>])\0[0#G]\0|<number:text>&[lg]t;')

Result = TypeVar("Result")


def load(path: Path, encoding: str | None, pool: Pool, progress: Progress) -> list[Sheet]:
    """The file's kind is told by its content, since exports often carry the wrong extension."""
    data = _contents(path)
    if not data.startswith((_ZIP + b"\x03", _ZIP + b"\x05", _OLE)):
        if data.startswith(b"%PDF"):
            raise UserError("not_a_workbook", f"{path.name} is a PDF, not a workbook. Ask for it as .xlsx or .csv.")
        text, encoding = decode(data, path.name, encoding)
        return [text_sheet(text, Source(path), pool, progress, encoding=encoding)]
    with _explained(path, data):
        return _workbook_sheets(path, data, pool, progress)


def _contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise UserError("cannot_read", f"{path} is a folder. Choose a workbook in it.")
        if path.stat().st_size > _MOST_BYTES:
            raise too_large(path.name)
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise UserError("cannot_read", f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        raise UserError(
            "cannot_read", f"{path.name} cannot be opened ({error.strerror}). Close it elsewhere, or open a copy."
        ) from error
    if path.name.startswith("~$") and len(data) < 1000:
        raise UserError("cannot_read", f"{path.name} is only Excel's mark on an open file. Open {path.name[2:]}.")
    if not data.strip():
        raise UserError("empty_file", f"{path.name} is empty. Save or copy it again.")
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
        marks = ("EncryptedPackage".encode("utf-16-le"), b"encryption-data")
        if isinstance(error, PasswordError) or any(mark in data for mark in marks):
            raise UserError(
                "password", f"{path.name} is protected by a password. In Excel, save a copy without one."
            ) from error
        raise UserError(
            "damaged_file",
            f"{path.name} is damaged, cut short or not a workbook. Copy it again, or save it anew from Excel.",
        ) from error


def _workbook_sheets(path: Path, data: bytes, pool: Pool, progress: Progress) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    surveys, formats = _surveys(path, data, Stage(progress, 0, 0.3)) if data.startswith(_ZIP) else ({}, data)
    book = _cancellable(lambda: CalamineWorkbook.from_filelike(io.BytesIO(data)), progress)
    entries = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    notices = (_unseen_signs(path),) if _SIGN_IN_FORMAT.search(formats) else ()
    sheets: list[Sheet] = []
    for index, entry in enumerate(entries):
        stage = Stage(progress, 0.3 + 0.7 * index / len(entries), 0.3 + 0.7 * (index + 1) / len(entries))
        builder = SheetBuilder(Source(path, entry.name), pool)
        found = surveys.get(entry.name, Survey())
        if found.sparse:
            _stream(data, builder, found.height, stage)
        else:
            with_merges = not surveys and b"opendocument" not in data[:200]
            found.merges += _fill(book, builder, with_merges, stage)
        if found.shown:
            builder.add_cells(*np.array(list(found.shown)).T, list(found.shown.values()))  # type: ignore[call-arg]
        sheets.append(
            builder.finish(
                progress,
                merges=tuple(found.merges),
                hidden_rows=tuple(found.hidden_rows),
                hidden_columns=tuple(found.hidden_columns),
                hidden=entry.visible != SheetVisibleEnum.Visible,
                notices=notices,
            )
        )
        if sum(sheet.codes.size for sheet in sheets) > 2 * MOST_CELLS:
            raise too_large(path.name)
    return sheets


def _surveys(path: Path, data: bytes, progress: Progress) -> tuple[dict[str, Survey], bytes]:
    """The survey of each sheet of an .xlsx. For another kind of zip, the bytes that hold its number formats."""
    with ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > min(_MOST_UNPACKED, max(_MOST_PACKING * len(data), 50_000_000)):
            raise too_large(path.name)
        names = archive.namelist()
        if "content.xml" in names:
            _refuse_vast_ods(path, survey_ods(archive, progress))
        if "xl/workbook.xml" not in names:
            parts = [archive.open(name) for name in ("styles.xml", "content.xml", "xl/styles.bin") if name in names]
            return {}, b"".join(part.read(1 << 20) for part in parts)
        formats = signed_formats(archive)
        surveys: dict[str, Survey] = {}
        for name, part in sheet_parts(archive).items():
            surveys[name] = survey(archive, part, formats, progress) if part in names else Survey()
            if sum(found.filled for found in surveys.values()) > MOST_CELLS:
                raise too_large(path.name)
        return surveys, b""


def _refuse_vast_ods(path: Path, found: Survey) -> None:
    """Calamine would run out of memory, and that ends the whole program."""
    if found.filled > MOST_CELLS:
        raise too_large(path.name)
    if found.sparse and found.height * found.width > MOST_CELLS / 2:
        raise UserError(
            "far_cell",
            f"{path.name} has a cell far from its table, out to column {column_letters(found.width)} and row "
            f"{found.height}. Delete it, or save the file as .xlsx.",
        )


def _unseen_signs(path: Path) -> Notice:
    return Notice(
        "sign_in_format",
        f'{path.name} has a number format that shows "<" or ">", which can be read only from an .xlsx. '
        "Such cells are read as plain numbers. Save the file as .xlsx and open that.",
        Severity.WARNING,
    )


def _fill(
    book: "CalamineWorkbook", builder: SheetBuilder, with_merges: bool, progress: Progress
) -> list[tuple[int, int, int, int]]:
    name = builder.source.sheet
    cells = _cancellable(lambda: book.get_sheet_by_name(name, load_merged_cells=with_merges), progress)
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

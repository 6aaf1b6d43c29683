import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage, QPainter, QPdfWriter

from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import atomic_write, check_writable, write_file
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.report.excel.workbook import write_workbook
from wqdesk.engine.report.tables import Field, Table

FORMATS = Path(__file__).parents[1] / "formats"
TABLE = Table("Results", (Field("BOD5", np.array([1.5, 2.5])),))


def drawn(file_type):
    content = QBuffer()
    content.open(QIODevice.OpenModeFlag.WriteOnly)
    if file_type is FileType.PICTURE:
        image = QImage(4, 3, QImage.Format.Format_RGB32)
        image.fill(0)
        image.save(content, "PNG")
    else:
        writer = QPdfWriter(content)
        QPainter(writer).end()
    return bytes(content.data().data())


def write(path, file_type):
    if file_type is FileType.EXCEL_REPORT:
        write_workbook(path, [TABLE])
    elif file_type is FileType.MODEL:
        write_file(path, file_type, (FORMATS / "ratio-1.wqmodel").read_bytes())
    elif file_type is FileType.LOGBOOK:
        write_file(path, file_type, (FORMATS / "logbook-1.sqlite").read_bytes())
    elif file_type is FileType.PERMIT:
        write_file(path, file_type, b"[[limits]]\nvalue = 30")
    else:
        write_file(path, file_type, drawn(file_type))
    return path


def assert_kept(path, file_type):
    before = path.read_bytes()
    with pytest.raises(UserError, match="left as it is"):
        write(path, file_type)
    assert path.read_bytes() == before


@pytest.mark.parametrize("old", FileType)
def test_a_file_is_replaced_only_by_its_own_type_whatever_its_name(qapp, tmp_path, old):
    path = write(tmp_path / "out", old)
    for new in FileType:
        if new is old and new is not FileType.LOGBOOK:
            before = path.stat().st_ino
            assert write(path, new).stat().st_ino != before
        else:
            assert_kept(path, new)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("new", FileType)
def test_files_of_other_programs_are_kept(qapp, tmp_path, new):
    path = tmp_path / "theirs"
    openpyxl.Workbook().save(path)
    for content in (path.read_bytes(), b"Date,BOD5\n", b"PK\3\4", drawn(FileType.PICTURE), drawn(FileType.PDF_REPORT)):
        path.write_bytes(content)
        assert_kept(path, new)


@pytest.mark.parametrize("file_type", [FileType.PDF_REPORT, FileType.PICTURE, FileType.PERMIT])
def test_an_edited_or_signed_file_is_the_users(qapp, tmp_path, file_type):
    path = write(tmp_path / "out", file_type)
    content = path.read_bytes()
    for edited in (content + b"\nstartxref\n9\n%%EOF\n", content[:5] + b"x" + content[6:]):
        path.write_bytes(edited)
        assert_kept(path, file_type)


def test_sealed_files_still_open(qapp, tmp_path):
    assert QImage(str(write(tmp_path / "a.png", FileType.PICTURE))).width() == 4
    assert tomllib.loads(write(tmp_path / "a.toml", FileType.PERMIT).read_text()) == {"limits": [{"value": 30}]}
    if shutil.which("pdfinfo"):
        shown = subprocess.run(["pdfinfo", write(tmp_path / "a.pdf", FileType.PDF_REPORT)], capture_output=True)
        assert (shown.returncode, shown.stderr) == (0, b"")


def test_a_report_saved_again_in_a_spreadsheet_is_the_users(tmp_path):
    path = write(tmp_path / "report.xlsx", FileType.EXCEL_REPORT)
    book = openpyxl.load_workbook(path)
    book.active["C2"] = "Checked"
    book.save(path)
    assert_kept(path, FileType.EXCEL_REPORT)


def test_a_file_that_the_user_saves_during_the_write_is_kept(tmp_path):
    with pytest.raises(UserError, match="left as it is"), atomic_write(tmp_path / "a.toml", FileType.PERMIT):
        (tmp_path / "a.toml").write_text("theirs")
    assert (tmp_path / "a.toml").read_text() == "theirs"


def test_the_early_check_names_each_cause_and_allows_an_empty_file(tmp_path):
    report = write(tmp_path / "report.xlsx", FileType.EXCEL_REPORT)
    for path, cause in ((report, "input files"), (tmp_path, "is a folder"), (tmp_path / "no" / "a", "no folder")):
        with pytest.raises(UserError, match=cause):
            check_writable(path, FileType.EXCEL_REPORT, [report])
    os.truncate(report, 0)
    assert write(report, FileType.EXCEL_REPORT).stat().st_size

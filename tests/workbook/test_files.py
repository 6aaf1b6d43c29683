import shutil
import subprocess
import threading
import zipfile

import pytest
from workbook.lab_sheets import day, meanings, save_book

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Cancelled, Silent
from wqdesk.engine.workbook.reading import read

ROWS = [["Date", "COD", "BOD"], [day(5), 40, "<2"], [day(6), 41.5, 5]]
MEANT = {"date": ["2026-01-05", "2026-01-06"], "cod": [40, 41.5], "bod5": ["<2", 5]}


@pytest.mark.parametrize(
    ("contents", "code"),
    [
        (b"", "empty_file"),
        (b",,\n,,\n", "empty_file"),
        (b"<!DOCTYPE html><table><tr><td>1</td></tr></table>", "web_page"),
        (b"%PDF-1.7", "not_a_workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b'Date,Site,COD,BOD\n2026-01-05,"North,40,4\n2026-01-06,South,41,5\n', "open_quote"),
        (b"Date,COD,BOD\n", "no_samples"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, contents, code):
    (tmp_path / "lab.xls").write_bytes(contents)
    with pytest.raises(UserError, match=r"lab\.xls") as refusal:
        read([tmp_path / "lab.xls"])
    assert refusal.value.notice.code == code


def test_a_truncated_workbook(tmp_path):
    path = save_book(tmp_path / "lab.xlsx", ROWS)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match="incomplete"):
        read([path])


def test_a_small_zip_that_unpacks_huge_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 60_000_000)
    with pytest.raises(UserError, match="20 million"):
        read([tmp_path / "lab.xlsx"])


def test_files_with_other_columns_and_nothing_to_match_by_are_not_joined(tmp_path):
    other = save_book(tmp_path / "b.xlsx", [["TP", "TN"], [1, 9]])
    with pytest.raises(UserError, match="different columns"):
        read([save_book(tmp_path / "a.xlsx", ROWS), other])


@pytest.mark.parametrize("cell", ["XFD5000", "XFD1048576", "XFD2"])
def test_a_far_away_cell_costs_one_row_and_one_column(tmp_path, cell):
    reading = read([save_book(tmp_path / "lab.xlsx", ROWS, change=lambda sheet: sheet.__setitem__(cell, 1))])
    assert meanings(reading) == MEANT
    assert reading.views[0].sheet.codes.size <= 16


def test_cancel_stops_the_reading(tmp_path):
    class Cancelling(Silent):
        def step(self, done, text=""):
            if done > 0.2:
                raise Cancelled

    threads = threading.active_count()
    with pytest.raises(Cancelled):
        read([save_book(tmp_path / "lab.xlsx", ROWS)], progress=Cancelling())
    assert threading.active_count() == threads


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_formats_as_libreoffice_saves_them(tmp_path, kind):
    rows = [[], [None, "Date", "Influent"], *([None, *row] for row in [[None, "COD", "BOD"], *ROWS[1:]])]
    path = save_book(tmp_path / "lab.xlsx", rows, ["B2:B3", "C2:D2"])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, "--outdir", tmp_path, path], check=True)
    reading = read([path.with_suffix(f".{kind}")])
    assert meanings(reading) == {"date": MEANT["date"], "influent cod": MEANT["cod"], "influent bod5": MEANT["bod5"]}
    assert reading.samples.results[1].address(0) == "D4"

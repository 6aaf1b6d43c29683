"""Reading a later save with the help of the earlier reading must give just what a fresh reading gives."""

import random

import numpy as np
import pytest
import xlsxwriter
from workbook.lab_sheets import day, meanings, save_book

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read

HEADER = ["Date", "COD (mg/L)", "BOD5 (mg/L)", "Remarks"]


def save(path, sheets, hidden=(), number_format="0.0", date_1904=False):
    """XlsxWriter lists the texts once for the whole workbook, as Excel does."""
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", "date_1904": date_1904}) as book:
        style = book.add_format({"num_format": number_format})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write(number, 0, row[0])
                sheet.write_row(number, 1, row[1:], style)
            if name in hidden:
                sheet.hide()
    return [path]


def months(count=3):
    return {
        f"Sheet{m}": [HEADER, *([day(n, m), 40 + n, 4 + m, f"note {m}"] for n in range(1, 6))]
        for m in range(1, count + 1)
    }


def everything(reading):
    samples = reading.samples
    arrays = [[np.asarray(value).astype(str).tolist() for value in vars(column).values()] for column in samples.columns]
    return (
        arrays,
        samples.rows.tolist(),
        samples.notices,
        samples.questions,
        reading.signature,
        reading.fates,
        reading.skipped,
    )


def test_only_the_sheet_that_changed_is_read_again(tmp_path):
    sheets = months()
    first = read(save(tmp_path / "lab.xlsx", sheets))
    sheets["Sheet3"].append([day(9, 3), 77, None, "a new remark"])
    second = read(save(tmp_path / "lab.xlsx", sheets), previous=first)
    assert [old.sheet is new.sheet for old, new in zip(first.views, second.views, strict=True)] == [True, True, False]
    assert meanings(second)["cod"][-1] == 77 and everything(second) == everything(read(second.paths))


@pytest.mark.parametrize("change", [{"number_format": '"<"0.0'}, {"hidden": ["Sheet2"]}, {"date_1904": True}])
def test_a_change_outside_a_sheets_own_cells_is_seen(tmp_path, change):
    first = read(save(tmp_path / "lab.xlsx", months()))
    paths = save(tmp_path / "lab.xlsx", months(), **change)
    assert everything(read(paths, previous=first)) == everything(read(paths))


def test_a_text_that_changed_in_the_shared_list_is_seen(tmp_path):
    sheets = months()
    first = read(save(tmp_path / "lab.xlsx", sheets))
    for rows in sheets.values():
        rows[0] = ["Date", "TOC (mg/L)", *HEADER[2:]]
    assert "toc" in meanings(read(save(tmp_path / "lab.xlsx", sheets), previous=first))


def test_a_changed_list_of_test_names_is_seen(tmp_path):
    export = [["Date", "Parameter", "Value"], *([day(n), code, 3 * n] for n in (1, 2, 3) for code in ("P1", "P2"))]
    reading = None
    for name, key in (("COD", "cod"), ("TOC", "toc")):
        path = save_book(tmp_path / "lab.xlsx", {"Data": export, "Codes": [["P1", "BOD"], ["P2", name]]})
        reading = read([path], previous=reading)
        assert key in meanings(reading)


@pytest.mark.parametrize("seed", range(6))
def test_a_run_of_random_saves_agrees_with_fresh_readings(tmp_path, seed):
    draw = random.Random(seed)
    sheets = months(4)
    reading = None
    for step in range(10):
        name = draw.choice(list(sheets))
        rows = sheets[name]
        match draw.randrange(5):
            case 0:
                rows.append([day(10 + step, draw.randint(1, 4)), 50, None, f"remark {step}"])
            case 1 | 2:
                draw.choice(rows[1:])[draw.randint(1, 2)] = draw.choice([None, 61, "<2", "6O", "lost", "9 ug/L"])
            case 3:
                sheets[draw.choice(["Outfall 002", "Backup", "Sheet9"])] = [list(row) for row in rows]
            case _:
                sheets = dict(draw.sample(list(sheets.items()), max(len(sheets) - 1, 2)))
        options = draw.choice([None, None, ReadOptions(roles={"Remarks": "site"}), ReadOptions(sheets_are="sites")])
        paths = save(tmp_path / "lab.xlsx", sheets)
        reading = read(paths, options, previous=reading)
        assert everything(reading) == everything(read(paths, options))


def test_a_file_that_is_too_large_is_refused_by_its_size(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(210_000_000)
    with pytest.raises(UserError, match="is 210 MB, and the largest file that can be opened is 200 MB"):
        read([tmp_path / "big.csv"])

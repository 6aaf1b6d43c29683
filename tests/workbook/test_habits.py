"""Rows that look like samples, signs in words, and results spread over sheets."""

import pytest
from workbook.lab_sheets import day, meanings, noticed, save_book

from wqdesk.engine.workbook.reading import read, read_text

_ = None
HEADER = ["Date", "Site", "COD", "BOD"]
ROWS = [[day(5), "A", 40, 4], [day(6), "B", 47, 5], [day(7), "A", 42, 9]]
DATES = ["2026-01-05", "2026-01-06", "2026-01-07"]
MEANT = {"date": DATES, "site": ["A", "B", "A"], "cod": [40, 47, 42], "bod5": [4, 5, 9]}


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([[1, 2, 3, 4]], [["95%ile", _, 46, 8]]),
        ([["GB18918-2002 一级A", _, 50, 10]], [["达标率", _, 100, 100], ["n", _, 3, 3]]),
        ([[_, _, "≤125", "≤25"]], [[_, "% removal", 90, 95]]),
        ([[_, _, "00340", "00310"]], [[_, _, _, "#DIV/0!"]] * 4),
        ([], [*[[]] * 2000, [_, _, 5]]),
    ],
)
def test_rows_around_the_samples_are_none(tmp_path, above, below):
    assert meanings(read([save_book(tmp_path / "lab.xlsx", [HEADER, *above, *ROWS, *below])])) == MEANT


@pytest.mark.parametrize("date", [_, "31/02/2026", "Jan 32", "same"])
def test_a_last_sample_with_a_faulty_date_stays(tmp_path, date):
    reading = read([save_book(tmp_path / "lab.xlsx", [HEADER, *ROWS, [date, "B", 50, 7]])])
    assert meanings(reading)["cod"] == [40, 47, 42, 50]


def test_unfinished_last_rows_get_no_date(tmp_path):
    reading = read([save_book(tmp_path / "lab.xlsx", [HEADER, *ROWS, [_, "B", 50], [_, "A", 51]])])
    assert meanings(reading)["date"] == [*DATES, _, _]


@pytest.mark.parametrize(
    ("name", "below", "exact"), [("Operator", "LT", "EQ"), ("detect_flag", "N", "Y"), ("Censored", "TRUE", "FALSE")]
)
def test_signs_in_words(name, below, exact):
    text = f"Date,Test,Result,{name}\n2026-01-05,BOD,2,{below}\n2026-01-05,COD,40,{exact}\n"
    assert meanings(read_text(text)) == {"date": DATES[:1], "bod5": ["<2"], "cod": [40]}


@pytest.mark.parametrize(
    "text",
    ["202601050830", "2026-01-05 08.30.00", "2026-01-05 08:30 EST", "2026年1月5日 8点30分", "05/jan/26 às 08:30"],
)
def test_time_stamps(text):
    assert str(read_text(f"Date\tCOD\n{text}\t40\n").samples.dates[0]) == "2026-01-05T08:30:00"


@pytest.mark.parametrize(
    "rows",
    [
        [["Parameter", 5, 6, 13], ["COD", 40, 47, 42], ["BOD", 4, 5, 9]],
        [["日期", "COD", "BOD"], ["1.5", 40, 4], ["1.6", 47, 5], ["1.13", 42, 9]],
    ],
)
def test_short_days_in_a_months_sheet(tmp_path, rows):
    assert meanings(read([save_book(tmp_path / "lab.xlsx", {"Jan 2026": rows})]))["date"] == [*DATES[:2], "2026-01-13"]


def test_a_sheet_for_each_test(tmp_path):
    sheets = {
        "COD": [["Date", "Site", "Result"], [day(8), "B", 44], *(row[:3] for row in ROWS[::-1])],
        "BOD": [["Date", "Site", "Result"], *([*row[:2], row[3]] for row in ROWS)],
    }
    reading = read([save_book(tmp_path / "lab.xlsx", sheets)])
    monday = {"date": "2026-01-08", "site": "B", "cod": 44, "bod5": _}
    assert meanings(reading) == {key: [*values, monday[key]] for key, values in MEANT.items()}
    assert [reading.samples.results[1].address(sample) for sample in (0, 3)] == ["COD!C5", "C2"]
    assert reading.accounting.startswith("Read 4 samples from 7 rows. Skipped 2 rows")


def test_sheets_for_different_tests_are_never_stacked(tmp_path):
    sheets = {test: [["Date", "North"], *([r[0], r[n]] for r in ROWS)] for n, test in ((2, "COD"), (3, "BOD"))}
    assert meanings(read([save_book(tmp_path / "lab.xlsx", sheets)])) == {k: MEANT[k] for k in ("date", "cod", "bod5")}


def test_two_places_with_different_tests_are_not_merged(tmp_path):
    sheets = {site: [["Date", HEADER[n]], *([r[0], r[n]] for r in ROWS)] for n, site in ((2, "North"), (3, "South"))}
    reading = read([save_book(tmp_path / "lab.xlsx", sheets)])
    assert "cod" not in meanings(reading)
    assert ("sheet_not_read", _) in noticed(reading)


@pytest.mark.parametrize("word", ["µ", "m³/d", "Süd", "一号", "㎎/ℓ", "BOD₅"])
def test_a_tiny_utf8_file_is_read_as_utf8(tmp_path, word):
    (tmp_path / "lab.csv").write_bytes(f"Site,COD\n{word},4\n".encode())
    assert read([tmp_path / "lab.csv"]).views[0].sheet.shown(2, 1) == word

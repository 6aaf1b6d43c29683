"""Invented sheets in the layouts and languages that labs use."""

import pandas as pd
import pytest
from simulated import records, samples_of
from workbook.lab_sheets import day, meanings, noticed, save_book

from wqdesk.engine.workbook.reading import read, read_text

_ = None
HEADER = ["Date", "COD", "BOD"]
JAN = ["2026-01-05", "2026-01-06"]
IN_AND_OUT = {
    "site": ["Influent"] * 2 + ["Effluent"] * 2,
    "date": JAN * 2,
    "cod": [400, 410, 40, 41],
    "bod5": [200, 210, 4, 5],
}
RAW, TREATED = [[day(5), 400, 200], [day(6), 410, 210]], [[day(5), 40, 4], [day(6), 41, 5]]
BY_STREAM = {
    "date": JAN,
    "influent cod": [400, 410],
    "influent bod5": [200, 210],
    "effluent cod": [40, 41],
    "effluent bod5": [4, 5],
}
TWO_MONTHS = {"date": [*JAN, "2026-02-02"], "cod": [40, 41, 42], "bod5": [4, 5, 6]}

BOOKS = {
    "a sheet for each site": ({"Influent": [HEADER, *RAW], "Effluent": [HEADER, *TREATED]}, IN_AND_OUT),
    "sites over blocks": ([HEADER, ["Influent"], *RAW, ["Mean", 405, 205], [], ["Effluent"], *TREATED], IN_AND_OUT),
    "sites over headers": ([["Lab"], [], ["Influent"], HEADER, *RAW, ["Effluent"], HEADER, *TREATED], IN_AND_OUT),
    "site written once": (
        [["Site", *HEADER], ["Influent", *RAW[0]], [_, *RAW[1]], ["Effluent", *TREATED[0]], [_, *TREATED[1]]],
        IN_AND_OUT,
    ),
    "side by side": (
        [
            ["Influent", _, _, _, "Effluent"],
            [*HEADER, _, *HEADER],
            *([*a, _, *b] for a, b in zip(RAW, TREATED, strict=True)),
        ],
        IN_AND_OUT,
    ),
    "groups without merges": (
        [
            ["日期", "进水", _, "出水"],
            [_, "COD", "BOD5", "COD", "BOD5"],
            [day(5), 400, 200, 40, 4],
            [day(6), 410, 210, 41, 5],
        ],
        BY_STREAM,
    ),
    "a row for each test": (
        [
            ["Date", "Parameter", "Influent", "Effluent"],
            [day(5), "COD", 400, 40],
            [_, "BOD", 200, 4],
            [day(6), "COD", 410, 41],
            [_, "BOD", 210, 5],
        ],
        BY_STREAM,
    ),
    "sections down the side": (
        [
            ["Test", day(5), day(6), "Average"],
            ["Influent"],
            ["COD", 400, 410, 405],
            ["BOD", 200, 210, 205],
            ["Effluent"],
            ["COD", 40, 41],
            ["BOD", 4, 5],
        ],
        BY_STREAM,
    ),
    "days under a month's title": (
        {
            "Jan": [
                ["Month:", "January 2026", "Permit No:", 2015],
                [],
                ["Day", "COD", "BOD"],
                ["Limit", 125, 25],
                [5, 40, 4],
                [6, 41, 5],
                ["Max", 41, 5],
            ],
            "Feb": [["Month:", "February 2026"], [], ["Day", "COD", "BOD"], [2, 42, 6], [], ["Signed", day(3, 3)]],
        },
        TWO_MONTHS,
    ),
    "months over blocks": (
        [["Day", "COD", "BOD"], ["January 2026"], [5, 40, 4], [6, 41, 5], ["February 2026"], [2, 42, 6]],
        TWO_MONTHS,
    ),
    "columns change places": ([HEADER, *TREATED, [], ["Date", "BOD", "COD"], [day(2, 2), 6, 42]], TWO_MONTHS),
    "a copy and a summary beside the data": (
        {
            "Monthly mean": [HEADER, [day(1), 40.5, 4.5]],
            "2026": [HEADER, *TREATED, [day(2, 2), 42, 6]],
            "2026 (2)": [HEADER, *TREATED],
        },
        TWO_MONTHS,
    ),
    "a mean with no label": ([HEADER, *TREATED, [day(2, 2), 42, 6], [_, 41, 5]], TWO_MONTHS),
    "labels of any kind": (
        [HEADER, ["Parameter code", 340, 310], *TREATED, [day(2, 2), 42, 6], ["Typical", 1, 2]],
        TWO_MONTHS,
    ),
    "a remark is no site": ([["Elm works"], HEADER, *TREATED, ["Analyser broken"], [day(2, 2), 42, 6]], TWO_MONTHS),
    "split dates": (
        [["Año", "Mes", "Día", "DQO", "DBO5"], [2026, "enero", 5, 40, 4], [_, _, 6, 41, 5], [_, "febrero", 2, 42, 6]],
        TWO_MONTHS,
    ),
    "dates as numbers": ([HEADER, [46027, 40, 4], [20260106, 41, 5], [day(2, 2), 42, 6]], TWO_MONTHS),
    "a certificate": (
        [
            ["Certificate"],
            [],
            [_, _, "Sample ID", "007", "008"],
            [_, _, "Date sampled", day(5), day(6)],
            ["Analyte", "Units", "LOR"],
            ["BOD", "mg/L", 2, 200, "<2"],
            ["COD", "mg/L", 10, 400, 30],
        ],
        {"id": ["007", "008"], "date": JAN, "bod5": [200, "<2"], "cod": [400, 30]},
    ),
    "an export with depths and fractions": (
        [
            [
                "Date",
                "DepthValue",
                "DepthUnit",
                "Characteristic",
                "Fraction",
                "MeasureValue",
                "MeasureUnitCode",
                "Flag",
            ],
            [day(5), 0.5, "m", "Phosphorus", "Dissolved", 0.1, "mg/l"],
            [day(5), 0.5, "m", "Phosphorus", "Total", 0.4, "mg/l"],
            [day(6), 1.5, "m", "Nitrate", "Dissolved", 3, "mg/l", "<"],
        ],
        {
            "date": JAN,
            "Phosphorus, Dissolved": [0.1, None],
            "tp": [0.4, None],
            "no3n": [None, "<3"],
            "DepthValue": [0.5, 1.5],
        },
    ),
    "one sample": (
        [
            ["Sample date:", day(5)],
            ["Site:", "NA"],
            [],
            ["Parameter", "Result", "Unit"],
            ["COD", 40, "mg/L"],
            ["BOD5", _, "mg/L"],
        ],
        {"date": JAN[:1], "site": ["NA"], "cod": [40], "bod5": [None]},
    ),
    "wells, blanks and counters": (
        [
            [],
            [_, "No.", "Sample", "Latitude", "COD", "BOD"],
            [_, 1, "MW-1", 51.2, 40],
            [_, 2, "MW-2", 51.3, 41],
            [_, 3, "Blank", _, 0],
            [_, 4],
        ],
        {"id": ["MW-1", "MW-2"], "cod": [40, 41], "bod5": [None, None]},
    ),
}

TEXTS = {
    "cp1252": (
        "Kläranlage Süd;;;\nDatum;Messstelle;CSB [mg/l];BSB5 [mg/l]\n"
        "Di, 13.01.2026;Zulauf;1.250;410,5\n;Ablauf;31;< 3\nMittelwert;;640;\n",
        {"date": ["2026-01-13"] * 2, "site": ["Zulauf", "Ablauf"], "cod": [1250, 31], "bod5": [410.5, "<3"]},
    ),
    "cp932": (
        "採水日,地点名,ＢＯＤ(mg/L),全りん\n"
        "令和8年1月5日(月),放流口,0.5未満,0.4\nR8.1.6,放流口,1.2,不検出\n平均値,,1,0.4\n",
        {"date": JAN, "site": ["放流口"] * 2, "bod5": ["<0.5", 1.2], "tp": [0.4, "<"]},
    ),
    "big5": (
        "採樣日期,測站名稱,生化需氧量,懸浮固體\n,,mg/L,mg/L\n115/01/05,大橋,2.1,12\n115/01/06,大橋,<1.0,10\n",
        {"date": JAN, "site": ["大橋"] * 2, "bod5": [2.1, "<1"], "ss": [12, 10]},
    ),
    "utf-16": (
        "Date\tBOD flag\tBOD\tCOD\tCOD qual\t\tTP\n2026-01-05\t<\t2\t400\t\t<\t0.05\n2026-01-06\t\t5\t1000\t>\t\t0.2\n",
        {"date": JAN, "bod5": ["<2", 5], "cod": [400, ">1000"], "tp": ["<0.05", 0.2]},
    ),
    "utf-8-sig": (
        "SampleID,AnalysisDate,CollectDate,Analyte,Result,Qualifier,Units,MDL\n"
        "007,1/20/2026,1/5/2026 8:00,BOD5,200,,mg/L,2\n007,1/15/2026,1/5/2026 8:00,TP,5.1,J,mg/L,0.01\n"
        "008,1/20/2026,1/16/2026,BOD5,2,U,mg/L,2\n008,1/16/2026,1/16/2026,TP,120,,ug/L,10\n",
        {"id": ["007", "008"], "date": [JAN[0], "2026-01-16"], "bod5": [200, "<2"], "tp": [5.1, 0.12]},
    ),
}


@pytest.mark.parametrize("name", BOOKS)
def test_workbook(tmp_path, name):
    sheets, meant = BOOKS[name]
    assert meanings(read([save_book(tmp_path / "lab.xlsx", sheets)])) == meant


@pytest.mark.parametrize("encoding", TEXTS)
def test_text_file(tmp_path, encoding):
    text, meant = TEXTS[encoding]
    (tmp_path / "lab.csv").write_bytes(text.encode(encoding))
    assert meanings(read([tmp_path / "lab.csv"])) == meant


def test_merged_headers_keep_streams_and_units_apart(tmp_path):
    rows = [["Report"], ["Date", "Influent", _, "Effluent"], [_, "COD", "BOD", "COD", "BOD"], [_, *["mg/L"] * 4]]
    rows += [[*raw, *treated[1:]] for raw, treated in zip(RAW, TREATED, strict=True)]
    reading = read([save_book(tmp_path / "lab.xlsx", rows, ["A1:E1", "A2:A4", "B2:C2", "D2:E2"])])
    assert meanings(reading) == BY_STREAM
    assert reading.samples.results[3].name == "Effluent BOD (mg/L)"
    assert reading.samples.results[3].address(1) == "E6"


def test_every_row_is_accounted_for(tmp_path):
    rows = [["Title"], [], HEADER, *TREATED, HEADER, *RAW, ["Average", 1, 2], ["Checked by the supervisor"]]
    reading = read([save_book(tmp_path / "lab.xlsx", rows)])
    assert reading.samples.rows.tolist() == [4, 5, 7, 8]
    assert [(run.first, run.reason) for run in reading.skipped] == [
        (1, "above the table"),
        (2, "blank"),
        (3, "header"),
        (6, "repeated header"),
        (9, "average or total"),
        (10, "no sample"),
    ]
    assert reading.accounting.startswith("Read 4 samples from 4 rows. Skipped 6 rows")


def test_files_join_by_column_convert_units_and_count_no_sample_twice(tmp_path):
    header = ["Date", "COD (mg/L)", "BOD"]
    paths = [
        save_book(tmp_path / "a.xlsx", [header, TREATED[0]]),
        save_book(tmp_path / "b.xlsx", [header, *TREATED]),
        save_book(tmp_path / "c.xlsx", [["BOD5", "Sample date", "COD (g/L)"], [6, day(2, 2), 0.042]]),
    ]
    reading = read(paths)
    assert meanings(reading) == TWO_MONTHS
    assert reading.samples.source_of.tolist() == [0, 1, 2]


def test_suspect_cells_are_reported_and_are_no_numbers(tmp_path):
    cells = [4, 999999999, day(3), "=B5/2", "#DIV/0!", "4..1", 5]
    rows = [HEADER, *([day(n), 40 + n, cell] for n, cell in enumerate(cells, 1))]
    reading = read(
        [save_book(tmp_path / "lab.xlsx", rows, change=lambda s: setattr(s.row_dimensions[8], "hidden", True))]
    )
    assert meanings(reading)["bod5"] == [4, 999999999, None, None, None, None, 5]
    assert noticed(reading) == {
        ("date_in_result", "C4"),
        ("unsaved_formula", "C5"),
        ("error_cell", "C6"),
        ("not_a_number", "C7"),
        ("hidden_rows", "A8"),
    }


def test_many_bad_cells_make_few_notices():
    notices = read_text("COD\tBOD\n" + "40\t4\n" * 3 + "41\t#REF!\n" * 50).samples.notices
    assert len(notices) == 5
    assert "45 more" in notices[-1].text


def test_a_shifted_line_is_left_out():
    reading = read_text("Date,COD,BOD\n2026-01-04,1,250,500\n2026-01-05,40,4\n2026-01-06,41,5\n")
    assert meanings(reading)["cod"] == [40, 41]
    assert noticed(reading) == {("misaligned_row", "A2")}


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ["x", "y", "z"],
        ["Total", "mean", "No"],
        ["time", "day", "Site"],
        [0, 1, 2],
        ["NA", "mg/L", 254],
        ["a", "id", "Date"],
    ],
)
def test_a_sheet_from_pandas_reads_exactly(tmp_path, names, index):
    frame = pd.DataFrame([[1.5, 2.25, 3.125], [4.5, None, 0.1], [3.0, 2.25, 1.6125]], columns=names)
    frame.to_excel(tmp_path / "frame.xlsx", index=index)
    results = read([tmp_path / "frame.xlsx"]).samples.results
    assert pd.DataFrame({column.name: column.values for column in results}).equals(frame.rename(columns=str))


@pytest.mark.parametrize("site", ["Total outflow", "=SUM(A1:A9)", "Average Creek"])
def test_a_dated_row_whose_site_sounds_like_a_summary_is_a_sample(site):
    assert len(samples_of(records(days=10, sites=("North", "South", site)))) == 30

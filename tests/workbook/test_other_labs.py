"""Ways in which other labs and their programs write a sheet. All are made up."""

import datetime as dt

import pytest
from workbook.lab_sheets import meanings, written

from wqdesk.engine.samples.headings import describe
from wqdesk.engine.workbook.reading import read_text


def date(number):
    return dt.date(2024, 2, 1) + dt.timedelta(number)


def reading_of(rows):
    return read_text("\n".join("\t".join(map(str, row)) for row in rows))


def streams(reading):
    return [column.heading.stream for column in reading.samples.results]


@pytest.mark.parametrize("ending", ["_bdl", " ND", " <LOQ", "<DL?", "_below_detection"])
@pytest.mark.parametrize(("yes", "no"), [("True", "False"), ("1", "0")])
def test_yes_under_a_word_for_a_non_detect_marks_the_result(ending, yes, no):
    rows = [["Date", "bod", f"bod{ending}", "cod", f"cod{ending}", "tss", f"tss{ending}"]]
    rows += [[date(0), 3, yes, 41, no, 6, no], [date(7), 8, no, 15, yes, 9, no], [date(14), 5, no, 33, no, 7, no]]
    results = reading_of(rows).samples.results
    assert [written(column) for column in results] == [["<3", 8, 5], [41, "<15", 33], [6, 9, 7]]


def test_yes_under_other_words_marks_nothing():
    rows = [["Date", "BOD", "BOD checked"], [date(0), 3, "yes"], [date(7), 8, "no"]]
    assert meanings(reading_of(rows))["bod5"] == [3, 8]


@pytest.mark.parametrize(
    ("header", "analyte", "unit"),
    [
        ("Suspended solids SS", "ss", None),
        ("电导率 EC", "ec", None),
        ("Suspended", "ss", None),
        ("SUSPENDED SEDIMENT", None, None),
        ("O&G", "oil", None),
        ("TSS (mg TSS/l)", "ss", "mg/L"),
        ("Chloride mg Cl/L", "chloride", "mg/L"),
        ("Zinc (µg Zn/l)", "zinc", "µg/L"),
    ],
)
def test_a_header_may_name_its_test_twice(header, analyte, unit):
    heading = describe([header])
    assert (heading.analyte, heading.unit) == (analyte, unit)


def test_magnesium_is_not_part_of_its_unit():
    assert describe(["Total Mg mg/l"]).label == "Total Mg"


def test_numbers_that_say_when_are_not_results():
    rows = [["Date", "Site", "Date number", "Vuosi", "Sampling campaign", "UVT", "BOD"]]
    for site in "AB":
        rows += [[date(n), site, 45323 + n, 2024, n % 3 + 1, 60 + n % 5, 4 + n % 4] for n in range(12)]
    assert [column.name for column in reading_of(rows).samples.results] == ["UVT", "BOD"]


def test_sites_that_seldom_share_a_day_are_found_by_their_blocks():
    days = [*range(0, 140, 7), 0, 7, *range(15, 141, 7)]
    rows = [[1 + n // 20, date(day), 3 + n % 7] for n, day in enumerate(days)]
    assert meanings(reading_of([["Nr", "Date", "BOD"], *rows]))["site"] == ["1"] * 20 + ["2"] * 20


def test_batches_with_a_few_repeated_days_are_not_sites():
    days = sorted([*range(38), 5, 30])
    rows = [[1 + n // 20, date(day), 3 + n % 7] for n, day in enumerate(days)]
    assert "site" not in meanings(reading_of([["Nr", "Date", "BOD"], *rows]))


@pytest.mark.parametrize(
    ("strong", "weak", "expected"),
    [
        ("{} tulo", "{} out", ["influent", "effluent"]),
        ("Influent {}", "{} joki", ["influent", None]),
        ("Primary {}", "Effluent {}", [None, "effluent"]),
        ("Effluent {}", "{} joki", ["effluent", None]),
    ],
)
def test_beside_a_named_effluent_the_values_show_the_influent(strong, weak, expected):
    rows = [["Date", *(name.format(test) for test in ("BOD", "COD") for name in (strong, weak))]]
    rows += [[date(n), 210 + n % 3, 9 + n % 2, 480 - n % 4, 44 + n % 3] for n in range(6)]
    assert streams(reading_of(rows)) == expected * 2


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_that_excel_saved_inside_quotes_are_unwrapped(ending):
    lines = ['"Date,""Site"",""BOD"""', '"2024-02-01,""Weir, left"",""4.5"""', '"2024-02-08,""Ford"","']
    found = meanings(read_text(ending.join(lines)))
    assert (found["site"], found["bod5"]) == (["Weir, left", "Ford"], [4.5, None])


def test_quoted_cells_are_not_unwrapped():
    assert meanings(read_text('"Date","BOD","COD"\n"2024-02-01","4,5","30"'))["bod5"] == [4.5]


def test_a_power_of_ten_may_be_written_with_an_e():
    assert meanings(reading_of([["Date", "E. coli"], [date(0), "3.1*10E3"]]))["ecoli"] == [3100]


@pytest.mark.parametrize("header", ["Stations", "UBICACIONES", "Sampling points"])
def test_a_site_may_be_headed_in_the_plural(header):
    assert meanings(reading_of([["Date", header, "BOD"], [date(0), "Weir", 3], [date(1), "Ford", 4]]))["site"] == [
        "Weir",
        "Ford",
    ]


def test_a_test_may_be_named_in_the_singular():
    assert describe(["Sólido suspenso"]).analyte == "ss"


def test_phosphorus_weighed_as_its_oxide_keeps_that_in_its_unit():
    assert describe(["TP (mg P2O5/l)"]).unit == "mg/L as P2O5"


def test_coordinates_show_the_station_and_not_its_river():
    places = [("Weir", "Alder", 51.21, 4.11), ("Ford", "Alder", 51.25, 4.17), ("Mill", "Birch", 51.34, 4.02)] * 3
    rows = [[date(n), *place, f"Analyst {n % 4}", 3 + n] for n, place in enumerate(places)]
    reading = reading_of([["Date", "Naam", "River", "Latitude", "Longitude", "Wie", "BOD"], *rows])
    assert meanings(reading)["site"] == ["Weir", "Ford", "Mill"] * 3


@pytest.mark.parametrize(
    ("header", "analyte", "unit"),
    [
        ("TP ug/L effluent", "tp", "µg/L"),
        ("Temp °F max", "temp", "°F"),
        ("Flow MGD avg", "flow", "MGD"),
        ("BOD 20 °C effluent", "bod5", None),
        ("Hardness (mg/l Ca)", "hardness", "mg/L"),
        ("flow_10k_m3_per_day", "flow", "10⁴ m³/d"),
        ("Flow 1000 m3/d", "flow", "ML/d"),
        ("Conductivty", "ec", None),
        ("Effluent temperatture", "temp", None),
        ("Chlorite", None, None),
        ("Sulphites", None, None),
        ("SS 550", None, None),
        ("NO3-N + NO2-N", "noxn", None),
    ],
)
def test_a_unit_within_a_header_and_a_slip_in_a_long_name(header, analyte, unit):
    heading = describe([header])
    assert (heading.analyte, heading.unit) == (analyte, unit)


@pytest.mark.parametrize("header", ["Date", "Month", "Kausi"])
@pytest.mark.parametrize("cells", [(202509, 202510, 202511), ("2025.09", "2025.1", "2025.11")])
def test_a_year_and_month_in_one_number_are_a_date(header, cells):
    found = meanings(reading_of([[header, "BOD"], *zip(cells, (4, 7, 5), strict=True)]))
    assert found == {"date": ["2025-09-01", "2025-10-01", "2025-11-01"], "bod5": [4, 7, 5]}


def test_years_under_any_header_go_with_a_month():
    rows = [["Vuosi", "Month", "BOD"], [2025, 12, 4], [2026, 1, 7]]
    assert meanings(reading_of(rows)) == {"date": ["2025-12-01", "2026-01-01"], "bod5": [4, 7]}


@pytest.mark.parametrize(
    "above",
    [
        ["2025.09", "2025.09", "2025.10", "2025.10"],
        ["Sep 2025", "", "Oct 2025", ""],
        ["2025-09-01", "", "2025-10-01", ""],
    ],
)
def test_a_date_above_each_block_of_tests_is_that_of_its_samples(above):
    rows = [["", *above], ["Site", "BOD", "COD", "BOD", "COD"], ["Mill", 3, 21, 4, 25], ["Weir", 6, 33, 8, 39]]
    reading = reading_of(rows)
    assert meanings(reading) == {
        "date": ["2025-09-01", "2025-09-01", "2025-10-01", "2025-10-01"],
        "site": ["Mill", "Weir", "Mill", "Weir"],
        "bod5": [3, 6, 4, 8],
        "cod": [21, 33, 25, 39],
    }
    assert [notice.code for notice in reading.samples.notices] == ["date_from_title"]


@pytest.mark.parametrize(("other", "test"), [("COD", "cbod5"), ("COD C", "bod5"), ("BOD B", "bod5")])
def test_c_beside_a_plain_bod_is_carbonaceous_unless_letters_name_places(other, test):
    rows = [["Date", "BOD", "BOD, C", other], [date(0), 9, 7, 30], [date(7), 8, 5, 33]]
    assert reading_of(rows).samples.results[1].heading.analyte == test


def test_other_numbers_of_a_long_export_are_no_results():
    rows = [["Date", "Parameter", "Result", "ML", "Lintang"]]
    rows += [[date(n), test, base + n, 0.5, -6.17] for n in range(3) for test, base in (("BOD", 4), ("COD", 30))]
    assert list(meanings(reading_of(rows))) == ["date", "bod5", "cod"]


def test_a_number_that_some_sites_always_have_is_no_result():
    rows = [["Date", "Site", "Gauge", "BOD"]]
    gauges = {"Mill": 3369, "Weir": "", "Ford": 3412}
    rows += [[date(7 * n), site, gauge, 3 + n % 3] for n in range(5) for site, gauge in gauges.items()]
    assert list(meanings(reading_of(rows))) == ["date", "site", "bod5"]


@pytest.mark.parametrize(
    "header",
    [
        *("Eff BOD lbs", "Effluent BOD (kg)", "BOD_kgd", "Eff TSS lbd", "DBO5 (kg/jour)", "BOD #/day"),
        *("BOD % Rem", "Design flow", "BOD forecast", "BOD initial DO", "BOD final DO", "BOD sample mL"),
    ],
)
def test_a_load_a_removal_or_a_bench_reading_is_not_the_test(header):
    rows = [["Date", header], [date(0), 90], [date(7), 80]]
    assert reading_of(rows).samples.results[0].heading.analyte is None


@pytest.mark.parametrize(
    ("header", "meaning"),
    [
        ("EFFBOD", ("bod5", None, "effluent")),
        ("codin", ("cod", None, "influent")),
        ("TP..ug.L.", ("tp", "µg/L", None)),
        ("Cond_mScm", ("ec", "mS/cm", None)),
        ("Flow_m3d", ("flow", "m³/d", None)),
        ("Sortie NGL", ("tn", None, "effluent")),
        ("Final DO", ("do", None, "effluent")),
    ],
)
def test_a_header_without_its_spaces_or_slashes(header, meaning):
    heading = describe([header])
    assert (heading.analyte, heading.unit, heading.stream) == meaning


@pytest.mark.parametrize(("nh3", "test"), [(0.1, None), (3.5, "nh4n")])
def test_nh3_far_below_the_total_ammonia_is_its_unionised_part(nh3, test):
    rows = [["Date", "NH3", "TAN"], *([date(n), nh3, 4 + n] for n in range(3))]
    assert [column.heading.analyte for column in reading_of(rows).samples.results] == [test, "nh4n"]


@pytest.mark.parametrize(
    ("header", "row", "doubted"),
    [
        (["Temp", "TP", "TSS", "COD"], [68, 85, 0.4, 600], ["Temp", "TP", "TSS"]),
        (["Temp (°F)", "TP ug/L", "TSS g/L", "COD"], [68, 85, 0.4, 600], []),
        (["Temp", "TP", "TSS", "COD"], [28, 9, 2, 35], []),
    ],
)
def test_results_that_look_like_another_unit_get_a_notice(header, row, doubted):
    samples = reading_of([["Date", *header], *([date(n), *row] for n in range(3))]).samples
    assert [notice.column for notice in samples.notices if notice.code == "unit_doubt"] == doubted


def test_u_among_several_flags_marks_a_non_detect():
    rows = [["Date", "TSS", "TSS.qc", "BOD"], [date(0), 2.5, "L,U", 4], [date(7), 8, "J2", 6], [date(14), 6, "L", 5]]
    assert meanings(reading_of(rows))["ss"] == ["<2.5", 8, 6]


@pytest.mark.parametrize(("code", "result"), [("ND", 0), ("ND", ""), ("=", "< R.L.")])
def test_a_non_detect_takes_its_limit_whatever_its_column_is_called(code, result):
    rows = [["Date", "Parameter", "XYZ", "Value", "Rpt Limit"]]
    rows += [[date(0), "BOD", code, result, 2], [date(0), "COD", "TR", 9, 10]]
    rows += [[date(7), "BOD", "=", 6, 2], [date(7), "COD", "=", 31, 10]]
    found = meanings(reading_of(rows))
    assert (found["bod5"], found["cod"]) == (["<2", 6], [9, 31])


@pytest.mark.parametrize(("written_as", "unit"), [("?g/L", "µg/L"), ("?S/cm@25?C", "µS/cm"), ("?F", "°F")])
def test_a_unit_that_lost_its_sign_to_the_wrong_encoding(written_as, unit):
    assert describe([f"Result ({written_as})"]).unit == unit


def test_blanks_are_skipped_even_where_they_are_most_of_an_export():
    rows = [["Date", "Sample", "Parameter", "Result"]]
    for name, base in (("Outfall", 9), ("Field blank", 1), ("Trip blank", 1), ("Equipment blank 2", 1)):
        rows += [[date(0), name, "BOD", base], [date(0), name, "COD", 4 * base]]
    assert meanings(reading_of(rows))["bod5"] == [9]


def test_a_year_with_a_season_is_a_date():
    names = ["Winter", "Spring", "Summer", "Fall"]
    apart = reading_of([["Year", "Season", "BOD"], *([2024, name, 3 + len(name)] for name in names)])
    joined = reading_of([["Campaign", "BOD"], *([f"{name} 2024", 3 + len(name)] for name in names)])
    assert meanings(apart)["date"] == meanings(joined)["date"] == [f"2024-{n:02}-01" for n in (1, 4, 7, 10)]


def test_iso_text_dates_are_never_asked_about():
    days = [dt.date(2024, day, month) for month in (1, 2, 3) for day in range(1, 13)]
    assert not reading_of([["Date", "COD"], *([day, 40] for day in days)]).samples.questions

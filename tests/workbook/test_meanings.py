"""Sheets whose cells are easy to read, and whose meaning is easy to get wrong. All are made up."""

import datetime as dt
import random
import string

import pytest
from workbook.lab_sheets import meanings, noticed, save_book, written

from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read, read_text


def date(number):
    return dt.date(2024, 2, 1) + dt.timedelta(number)


def reading_of(rows, **options):
    return read_text("\n".join("\t".join(map(str, row)) for row in rows), ReadOptions(**options))


def codes(reading):
    return [notice.code for notice in reading.samples.notices]


@pytest.mark.parametrize(
    ("header", "analyte", "unit"),
    [
        ("Cod_Municipio", None, None),
        ("COD_ESTACAO", None, None),
        ("Methyl chloride", None, None),
        ("Blower flow", None, None),
        ("Phosphorus, suspended", None, None),
        ("Temperature (air)", "air_temp", None),
        ("COD (soluble)", None, None),
        ("BOD (20 day)", "bod20", None),
        ("BOD (3 days at 27 C)", "bod3", None),
        ("BOD10", None, None),
        ("BOD 7-day average", "bod5", None),
        ("C-BOD5", "cbod5", None),
        ("Inflow COD", "cod", None),
        ("Mill lagoon TSS", "ss", None),
        ("COD (a measure of the mass of organic matter) in mg/l", "cod", "mg/L"),
        ("NH4_mg_N_per_l", "nh4n", "mg/L"),
        ("Water temp F", "temp", "°F"),
        ("Flow (MG)", "flow", "MG"),
        ("进水水量(t/d)", "flow", "m³/d"),
    ],
)
def test_a_tests_name_accounts_for_its_header(header, analyte, unit):
    heading = describe([header])
    assert (heading.analyte, heading.unit) == (analyte, unit)


def nonsense(chance):
    return "".join(chance.choice("bcdfgjkqvwxz" if n % 2 else "aeiouy") for n in range(9)).capitalize()


@pytest.mark.parametrize("seed", range(40))
def test_date_site_and_stream_are_found_under_nonsense_headers(seed):
    chance = random.Random(seed)
    count = chance.randint(2, 6)
    is_numbered = chance.random() < 0.3
    sites = (
        [str(n) for n in chance.sample(range(100, 999), count)]
        if is_numbered
        else [nonsense(chance) for _ in range(count)]
    )
    streams = chance.choice([[""], ["Influent", "Effluent"]])
    is_wide = streams != [""] and chance.random() < 0.5
    rows, places = [], []
    for number in range(chance.randint(8, 30)):
        for site in (site for site in sites if chance.random() < 0.95):
            results = [
                [
                    round(level * chance.lognormvariate(0, 0.2), 1)
                    for level in ((500, 220) if stream == "Influent" else (45, 9))
                ]
                for stream in streams
            ]
            others = [chance.choice(string.ascii_uppercase[:3]), chance.randint(5, 40)]
            if is_wide:
                rows.append([date(3 * number), site, *others, *results[0], *results[1]])
                places.append(site)
            else:
                rows += [
                    [date(3 * number), site, *others, *own, stream]
                    for stream, own in zip(streams, results, strict=True)
                ]
                places += [f"{site}, {stream}" if stream else site for stream in streams]
    tests = [f"{group} {test}" for group in (nonsense(chance), nonsense(chance)) for test in ("COD", "BOD5")]
    header = [*(nonsense(chance) for _ in range(4)), *(tests if is_wide else ["COD", "BOD5", nonsense(chance)])]
    order = chance.sample(range(len(header)), len(header))
    found = meanings(reading_of([[row[n] for n in order] for row in (header, *rows)]))
    assert (found["date"], found["site"]) == ([str(row[0]) for row in rows], places)
    if is_wide:
        assert (found["influent bod5"], found["effluent cod"]) == ([row[5] for row in rows], [row[6] for row in rows])


def test_counters_codes_coordinates_and_limits_are_no_results():
    header = ["Date", "Site", "Lopnr", "Hojd", "COD", "Gransvarde BOD", "BOD5", "Colour"]
    rows = [
        [date(n // 3), "ABC"[n % 3], 500 + 2 * n, (12.5, 80.1, 3.2)[n % 3], (31, 77, 52)[n % 3], 15, 3 + n % 5, n % 7]
        for n in range(24)
    ]
    assert [column.name for column in reading_of([header, *rows]).samples.results] == ["BOD5", "Colour"]


def test_two_stations_with_one_name_stay_two():
    stations = (("A1", "Weir"), ("B7", "Weir"), ("C2", "Ford"))
    rows = [[date(n // 3), *stations[n % 3], 3 + n % 5] for n in range(12)]
    assert meanings(reading_of([["Date", "Ref", "Station", "BOD5"], *rows]))["site"][:3] == [
        "Weir, A1",
        "Weir, B7",
        "Ford",
    ]


def test_a_polluted_river_site_is_not_taken_for_influent():
    rows = [[date(n), 90 + n, 8 + n % 3] for n in range(6)]
    reading = reading_of([["Date", "Downstream BOD", "Upstream BOD"], *rows])
    assert [column.heading.stream for column in reading.samples.results] == [None, None]


def test_impossible_values_count_against_a_test_and_the_user_has_the_last_word():
    rows = [["Date", "DO", "pH"], *([date(n), 88 + n, 700 + n] for n in range(5))]
    assert [column.heading.analyte for column in reading_of(rows).samples.results] == ["do_sat", None]
    assert reading_of(rows, tests={"pH": "ph"}).samples.results[1].heading.analyte == "ph"


@pytest.mark.parametrize(
    ("header", "level", "analyte"), [("COD", 6, "codmn"), ("CODCr", 6, "cod"), ("COD", 400, "cod")]
)
def test_korean_cod_is_by_permanganate_unless_it_says_or_shows_otherwise(header, level, analyte):
    rows = [["일자", header, "BOD"], *([date(n), level + n, level / 2] for n in range(5))]
    assert reading_of(rows).samples.results[0].heading.analyte == analyte


EXPORT = ["Station", "Date", "Kind", "Analyte", "Fraction", "Statistic", "Flag", "Result", "Unit", "MDL", "MDL unit"]


def result(number, test, value, kind="Routine", fraction="Total", statistic="", flag="", limit="", unit=""):
    return ["R1", date(number), kind, test, fraction, statistic, flag, value, "mg/L", limit, unit]


def test_a_long_export_keeps_fractions_apart_and_leaves_out_what_is_no_sample():
    rows = [
        *(result(n, test, value + n) for n in range(4) for test, value in (("BOD5", 4), ("Phosphorus", 1))),
        result(4, "BOD5", 0, flag="Not Detected", limit=2, unit="mg/L"),
        result(4, "Phosphorus", "", flag="U", limit=50, unit="ug/L"),
        result(4, "Phosphorus", 0.5, fraction="Suspended"),
        result(5, "BOD5", 190, kind="Quality Control Sample-Reference"),
        result(5, "BOD5", 0.1, kind="Trip blank"),
        result(6, "BOD5", 5.5, statistic="Mean"),
    ]
    reading = reading_of([EXPORT, *rows])
    found = meanings(reading)
    assert (found["bod5"], found["tp"]) == ([4, 5, 6, 7, "<2", None], [1, 2, 3, 4, "<0.05", None])
    assert found["Phosphorus, Suspended"][4] == 0.5
    assert written(reading.samples.results[-1]) == [*[None] * 5, 5.5], "a reported average is a column of its own"
    assert [(run.reason, run.last - run.first + 1) for run in reading.skipped[1:]] == [("QC or rejected", 2)]


def test_a_permit_export_keeps_locations_and_statistics_apart():
    header = ["Outfall", "Monitoring location code", "Parameter", "Date", "Statistical base", "Value", "Unit"]
    cells = (("1", "MO AVG", 5), ("1", "DAILY MX", 9), ("G", "MO AVG", 250))
    rows = [
        ["001", place, "TSS", date(30 * n), base, value + n, "mg/L"] for n in range(3) for place, base, value in cells
    ]
    samples = reading_of([header, *rows]).samples
    assert samples.sites[:2].tolist() == ["001, 1", "001, G"]
    assert {column.name: written(column)[:2] for column in samples.results} == {
        "TSS, MO AVG (mg/L)": [5, 250],
        "TSS, DAILY MX (mg/L)": [9, None],
    }


def test_an_exports_result_column_is_found_by_how_it_varies():
    tests = (("pH", 9, 7), ("BOD", 20, 12), ("COD", 90, 60))
    rows = [[date(n), 1.5 + n / 7, test, limit, level + n / 10] for n in range(6) for test, limit, level in tests]
    assert meanings(reading_of([["Pvm", "Syvyys", "Suure", "Raja", "Tulos"], *rows]))["bod5"][:2] == [12, 12.1]


def test_a_number_far_out_of_scale_under_the_files_decimal_mark_is_asked_about():
    rows = [["Date", "BOD5"], *([date(n), f"{2 + n / 9:.2f}"] for n in range(20)), [date(20), "<1,825"]]
    assert noticed(reading_of(rows)) == {("decimal_mark", "B22")}
    assert meanings(reading_of(rows, decimal="comma"))["bod5"][-2:] == [4.11, "<1.825"]


def test_exchanged_dates_are_seen_where_every_cell_is_a_date(tmp_path):
    true = [date(4 * n) for n in range(25)]
    typed = [dt.date(each.year, each.day, each.month) if each.day <= 12 else each for each in true]
    paths = {
        name: save_book(tmp_path / f"{name}.xlsx", [["Date", "COD"], *([each, 40] for each in days)])
        for name, days in (("typed", typed), ("true", true))
    }
    assert codes(read([paths["typed"]])) == ["swapped_dates"] and not codes(read([paths["true"]]))
    told = {name: read([path], ReadOptions(swapped_dates="yes")) for name, path in paths.items()}
    assert [meanings(reading)["date"] for reading in told.values()] == [list(map(str, true))] * 2
    assert [codes(reading) for reading in told.values()] == [[], ["option_unused"]]


@pytest.mark.parametrize("option", [{"decimal": "comma"}, {"date_order": "mdy"}, {"year": 2020}, {"encoding": "cp949"}])
def test_an_option_that_has_no_effect_says_so(tmp_path, option):
    path = save_book(tmp_path / "lab.xlsx", [["Date", "COD"], [date(0), 40]])
    assert codes(read([path], ReadOptions(**option))) == ["option_unused"]


@pytest.mark.parametrize("code", ["0%", "0.0%", "#,##0.000 %"])
def test_a_cell_that_shows_91_percent_is_91(tmp_path, code):
    rows = [["Date", "COD", "Removal"], [date(0), 40, 0.91]]
    path = save_book(tmp_path / "lab.xlsx", rows, change=lambda sheet: setattr(sheet["C2"], "number_format", code))
    column = read([path]).samples.results[1]
    assert (written(column), column.heading.unit) == ([91], "%")


def test_a_tidied_sheet_and_its_sources_count_each_sample_once(tmp_path):
    header = ["Date", "Site", "COD", "pH", "TP", "Turbidity"]
    rows = [[date(n // 2), "AB"[n % 2], 30.5 + n, 7 + n / 20, 1 + n / 10, 0] for n in range(12)]
    sheets = {
        "Spring": [header, *rows[:6]],
        "Summer": [header, *rows[6:]],
        "All": [header, *([*row[:5], 0.5] for row in rows)],
    }
    assert len(read([save_book(tmp_path / "lab.xlsx", sheets)]).samples) == 12


def test_weeks_and_months_are_dates_with_a_year_from_a_column_or_a_sheet(tmp_path):
    weekly = reading_of([["Year", "Week", "COD"], [2025, 52, 40], [2026, 1, 44], [2026, 2, 41]])
    assert meanings(weekly)["date"] == ["2025-12-22", "2025-12-29", "2026-01-05"]
    sheets = {str(year): [["Month", "COD"], ["Jan", year / 50], ["Feb", year / 40]] for year in (2024, 2025)}
    yearly = read([save_book(tmp_path / "lab.xlsx", sheets)])
    assert meanings(yearly)["date"] == ["2024-01-01", "2024-02-01", "2025-01-01", "2025-02-01"]
    assert yearly.samples.with_role(Role.SITE) is None


def test_influent_and_effluent_in_two_files(tmp_path):
    def save(name, prefix, level):
        rows = [["Date", f"{prefix}COD", f"{prefix}BOD5"], *([date(n), 2 * level + n, level + n] for n in range(3))]
        return save_book(tmp_path / name, rows)

    headed = meanings(read([save("a.xlsx", "Inlet ", 200), save("b.xlsx", "Outlet ", 8)]))
    assert (headed["influent bod5"], headed["effluent bod5"]) == ([200, 201, 202], [8, 9, 10])
    named = meanings(read([save("influent.xlsx", "", 200), save("effluent.xlsx", "", 8)]))
    assert named["site"] == ["influent"] * 3 + ["effluent"] * 3


def test_not_measured_is_silent_in_each_language_and_a_labs_own_word_draws_one_warning():
    words = [
        "no medido",
        "não analisado",
        "non analysé",
        "nicht bestimmt",
        "未做",
        "미실시",
        "未実施",
        *["ej mätt"] * 9,
    ]
    rows = [["Date", "COD", "TP"], *([date(n), word, word] for n, word in enumerate(words)), [date(30), 40, 1]]
    assert noticed(reading_of(rows)) == {("not_a_number", "B9")}


def test_a_site_typed_with_a_full_stop_or_in_full_width_is_the_same_site():
    rows = [[date(n), site, 40 + n] for n, site in enumerate(["Inlet.", "Ｉｎｌｅｔ", "Inlet", "Inlet"])]
    assert meanings(reading_of([["Date", "Site", "COD"], *rows]))["site"] == ["Inlet"] * 4


def long_rows(*others):
    """Four days of two tests. The first day's results are 2."""
    return [
        [date(30 * n), test, level + n if n else 2, *(other(n) for other in others)]
        for n in range(4)
        for test, level in (("BOD", 4), ("COD", 30))
    ]


def test_a_long_export_may_name_its_tests_by_code():
    found = meanings(reading_of([["Date", "Parameter.Code", "Value"], *long_rows()]))
    assert (found["bod5"], found["cod"]) == ([2, 5, 6, 7], [2, 31, 32, 33])


@pytest.mark.parametrize(
    ("header", "below", "other"),
    [
        ("resultQualityObservedValueBelowLOQ", 1, 0),
        ("Below detection limit", "yes", "no"),
        ("mnemo_remarque", "Résultat < au seuil de quantification", "Résultat > seuil de quantification"),
    ],
)
def test_a_column_may_say_in_words_which_results_are_below_the_limit(header, below, other):
    rows = long_rows(lambda n: "mg{O2}/L", lambda n: other if n else below)
    reading = reading_of([["Date", "Parameter", "Value", "Unit", header], *rows])
    assert meanings(reading)["bod5"] == ["<2", 5, 6, 7]
    assert {column.heading.unit for column in reading.samples.results} == {"mg/L"}


@pytest.mark.parametrize(("header", "bad", "good"), [("Status", "Rejected", "Final"), ("QC Type", "MS", "SAMP")])
def test_rejected_results_and_coded_spikes_are_no_samples(header, bad, good):
    reading = reading_of([["Date", "Parameter", "Value", header], *long_rows(lambda n: good if n else bad)])
    assert meanings(reading)["bod5"] == [5, 6, 7] and "rows_left_out" in codes(reading)


def test_a_year_with_a_quarter_is_a_date_and_no_site():
    rows = [[2020 + n // 4, f"Q{n % 4 + 1}", 3 + n % 5] for n in range(12)]
    found = meanings(reading_of([["Year", "Quarter", "BOD"], *rows]))
    assert found["date"][3:5] == ["2020-10-01", "2021-01-01"] and "site" not in found


def test_a_grab_and_a_composite_are_not_two_sites():
    rows = [[date(n // 2), ("Grab", "Composite")[n % 2], 3.5 + n % 5] for n in range(12)]
    assert "site" not in meanings(reading_of([["Date", "Type", "BOD"], *rows]))


def test_a_flag_or_a_star_leaves_its_number_and_a_depleted_bottle_is_above_the_range():
    cells = ["5.1 J", "60*", "7 (est)", "<2*", "depleted", "6O", "holiday", "bottle broke"]
    (column,) = reading_of([["Date", "BOD"], *([date(n), cell] for n, cell in enumerate(cells))]).samples.results
    assert written(column) == [5.1, 60, 7, "<2", ">", None, None, None]
    assert column.unread.tolist() == [*[""] * 5, "6O", "", "bottle broke"]

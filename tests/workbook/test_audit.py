"""The questions that a reading's structure raises, on each side of their thresholds. All tables are made up."""

import datetime as dt

import pytest
from workbook.lab_sheets import meanings

from wqdesk.engine.workbook import audit
from wqdesk.engine.workbook.layout import fill_down, left_out
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read_text

LONG = ["Date", "Parameter", "Result"]


def date(number):
    return dt.date(2025, 2, 1) + dt.timedelta(number)


class Table:
    def __init__(self, header, rows, separator="\t"):
        self.text = "\n".join(separator.join(map(str, row)) for row in (header, *rows))
        self.reading = read_text(self.text)
        self.asked = [question.notice.code for question in self.reading.samples.questions]

    def answered(self, *values):
        """Gives the answers in turn, as a user who changes their mind does. The last must settle the question."""
        (question,) = self.reading.samples.questions
        options = ReadOptions()
        for value in values:
            options = ReadOptions.from_json(options.settling(question, value).to_json())
        reading = read_text(self.text, options)
        assert not reading.samples.questions and options.answer_to(question) == values[-1]
        return meanings(reading)


def test_an_ordinary_sheet_gets_no_question():
    header = ["Date", "Time", "Operator", "Weather", "Flow", "COD", "BOD5", "Remarks"]
    rows = [
        [
            date(n // 2),
            f"{8 + n % 2 * 7}:00",
            "AB"[n % 2],
            ("dry", "rain")[n % 5 == 0],
            2 + n % 3,
            40 + n % 9,
            9 + n % 4,
            "",
        ]
        for n in range(60)
    ]
    assert not Table(header, [*rows, ["Average", "", "", "", 3, 44, 10.5]]).asked


@pytest.mark.parametrize(("days", "twice", "is_asked"), [(20, 2, False), (20, 3, True), (95, 5, True), (96, 5, False)])
def test_site_and_date_that_do_not_identify_a_sample(days, twice, is_asked):
    rows = [[date(n), "Mill", "left", 4 + n % 3] for n in range(days)] + [
        [date(n), "Mill", "right", 5] for n in range(twice)
    ]
    table = Table(["Date", "Site", "Bank", "BOD"], rows)
    assert table.asked == ["same_site_and_date"] * is_asked
    if is_asked:
        assert set(table.answered("site")["site"]) == {"Mill, left", "Mill, right"}
        assert set(table.answered("site", "same")["site"]) == {"Mill"}


@pytest.mark.parametrize("days", [2 * audit.LEAST_MORE_DAYS - 1, 2 * audit.LEAST_MORE_DAYS])
def test_a_date_that_hardly_varies(days):
    table = Table(["Sample date", "Period end", "BOD"], [[date(n % 2), date(40 + n), 4 + n % 3] for n in range(days)])
    assert table.asked == ["other_date"] * (days == 6)
    assert days == 5 or table.answered("other")["date"][-1] == str(date(45))


@pytest.mark.parametrize(("contrast", "count", "is_asked"), [(5, 3, True), (4.9, 3, False), (50, 2, False)])
def test_codes_that_split_the_results(contrast, count, is_asked):
    rows = [[date(n), "k1", 10] for n in range(20)] + [[date(20 + n), "k2", 10 * contrast] for n in range(count)]
    table = Table(["Date", "Xq", "BOD"], rows)
    assert table.asked == ["different_groups"] * is_asked
    if is_asked:
        assert table.answered("without k2")["bod5"] == [10] * 20
        assert set(table.answered("without k2", "site")["site"]) == {"k1", "k2"}


def test_an_export_that_repeats_its_tests_says_in_what_they_differ():
    rows = [[date(n), test, 4 + n, way] for n in range(6) for test in ("BOD", "COD") for way in ("m1", "m2")]
    table = Table([*LONG, "Xq"], rows)
    assert table.asked == ["repeated_tests"] and len(table.answered("same")["date"]) == 12
    assert len(table.answered("test")["date"]) == 6 and set(table.answered("site")["site"]) == {"m1", "m2"}


@pytest.mark.parametrize(
    ("count", "signs", "is_asked"), [(20, 16, False), (20, 17, True), (8, 8, False), (10, 10, True)]
)
def test_a_sign_on_nearly_every_result(count, signs, is_asked):
    assert (fill_down.MOST_QUALIFIED, fill_down.FEWEST_ALL_QUALIFIED) == (0.8, 10)
    rows = [[date(n // 2), ("BOD", "COD")[n % 2], 4 + 2 * n, "<=" * (n < signs)] for n in range(count)]
    table = Table([*LONG, "Op"], rows)
    assert table.asked == ["all_qualified"] * is_asked
    assert not is_asked or (table.answered("no")["bod5"][0], table.answered("yes")["bod5"][0]) == (4, "<4")


@pytest.mark.parametrize(("header", "code"), [("Sample type", "marked_rows"), ("Site", "dated_rows_left_out")])
@pytest.mark.parametrize(
    ("total", "blanks", "is_asked"), [(25, 5, False), (24, 5, True), (9, left_out.FEW_ROWS - 1, False)]
)
def test_many_rows_left_out(header, code, total, blanks, is_asked):
    rows = [[date(n), "Field blank" if n < blanks else "Grab", 4 + n % 3] for n in range(total)]
    table = Table(["Date", header, "BOD"], rows)
    assert table.asked == [code] * is_asked
    assert not is_asked or [len(table.answered(value)["bod5"]) for value in ("skip", "read")] == [19, 24]


@pytest.mark.parametrize(("days", "repeats", "is_asked"), [(45, 5, False), (44, 5, True), (10, 4, False)])
def test_many_exact_repeats(days, repeats, is_asked):
    table = Table(["Date", "BOD"], [[date(n), 4 + n % 3] for n in (*range(days), *range(repeats))])
    assert table.asked == ["exact_repeats"] * is_asked and len(table.reading.samples) == days + repeats
    assert not is_asked or [len(table.answered(value)["bod5"]) for value in ("once", "each")] == [44, 49]


def test_a_line_with_too_many_fields():
    rows = [[date(n), "1,250" if n == 3 else 40 + n, 9] for n in range(8)]
    table = Table(["Date", "COD", "BOD"], rows, ",")
    assert table.asked == ["misaligned_row"] and len(table.answered("skip")["cod"]) == 7


def test_numbers_beside_unknown_words_instead_of_a_date():
    table = Table(["Date", "COD"], [*([date(n), 40 + n] for n in range(5)), ["Resample", 95]])
    assert table.asked == ["undated_row"] and [table.answered(value)["cod"][-1] for value in ("skip", "read")] == [
        44,
        95,
    ]


@pytest.mark.parametrize(("count", "garbled", "is_asked"), [(30, 3, True), (31, 3, False), (8, 2, False)])
def test_many_garbled_numbers(count, garbled, is_asked):
    table = Table(["Date", "BOD"], [[date(n), f"Xyz.{n}4" if n < garbled else 4] for n in range(count)])
    assert table.asked == ["garbled_numbers"] * is_asked


@pytest.mark.parametrize(("names", "is_asked"), [("Aa Bb Cc", True), ("Aa Bb pH", False), ("Aa Bb Cc COD", False)])
def test_headers_that_name_no_known_test(names, is_asked):
    table = Table(["Date", *names.split()], [[date(n), *[4.5 + n % 3] * len(names.split())] for n in range(5)])
    assert table.asked == ["unknown_tests"] * is_asked
    assert not is_asked or "bod5" in table.answered("bod5 Bb")


def test_other_columns_never_crowd_out_a_notice_about_bod():
    header = ["Date", *(f"Metal {n} (µg/L)" for n in range(20)), "BOD"]
    rows = [[date(n), *(f"{column}..{n}" if n == 1 else 4 for column in range(21))] for n in range(9)]
    assert "BOD" in [notice.column for notice in Table(header, rows).reading.samples.notices]


def test_a_header_that_names_cod_among_unknown_words():
    table = Table(["Date", "COD xyz", "pH"], [[date(n), 40 + n % 3, 7.1] for n in range(5)])
    assert table.asked == ["unsure_test"] and "cod" in table.answered("yes") and "cod" not in table.answered("no")


def test_unknown_headers_may_be_sites():
    table = Table(["Date", "Mill", "Ford", "Weir"], [[date(n), 4.5, 3.5, 2.5] for n in range(2)])
    assert table.answered("sites")["site"] == ["Mill", "Ford", "Weir"] * 2


def test_a_survey_with_no_site_column():
    table = Table(["Aa", "COD"], [[name, 40.5] for name in ("Mill", "Ford", "Weir")])
    assert table.asked == ["no_site"] and table.answered("column Aa")["site"] == ["Mill", "Ford", "Weir"]
    assert "site" not in table.answered("none")


def test_coordinates_that_vary_with_no_site_column():
    table = Table(["Date", "Latitude", "Longitude", "COD"], [[date(n), 51.5 + n % 2, 4.25, 40] for n in range(4)])
    assert table.asked == ["no_site"] and len(set(table.answered("coordinates")["site"])) == 2


def test_a_unit_on_each_row_suggests_an_export():
    rows = [
        [date(n), test, level + n, unit]
        for n in range(3)
        for test, level, unit in (("Xa", 4.5, "mg/L"), ("Xb", 70, "NTU"))
    ]
    table = Table(["Date", "Aa", "Bb", "Cc"], rows)
    assert table.asked == ["unseen_export"] and table.answered("results")["Xb"] == [70, 71, 72]


def test_a_year_alone_is_asked_about_and_with_a_day_of_the_year_is_a_date():
    assert Table(["Year", "COD"], [[2020 + n, 40.5] for n in range(4)]).asked == ["other_date"]
    table = Table(["Year", "DayofYear", "COD"], [[2024, 60, 40], [2025, 60, 41]])
    assert meanings(table.reading) == {"date": ["2024-02-29", "2025-03-01"], "cod": [40, 41]} and not table.asked


def test_two_columns_that_could_hold_an_exports_results():
    rows = [
        [date(n), test, level + n / 3, level + n / 7] for n in range(4) for test, level in (("BOD", 4), ("COD", 90))
    ]
    table = Table(["Date", "Parameter", "Aa", "Bb"], rows)
    assert table.asked == ["several_results"] and table.answered("column Aa")["cod"][3] == 91


def test_an_undated_export_is_not_taken_for_tests_down_the_side():
    rows = [[site, test, "<=3", 2.5 + len(site)] for site in ("Mill", "Weir 2", "Old Ford") for test in ("BOD", "COD")]
    assert meanings(Table(["Location", "Parameter", "Limit", "Observed value"], rows).reading)["bod5"] == [
        6.5,
        8.5,
        10.5,
    ]


@pytest.mark.parametrize(
    ("header", "words", "is_asked"),
    [("Event", "field blank taken", True), ("Remarks", "Field blank", True), ("Remarks", "field blank taken", False)],
)
def test_a_row_that_may_be_a_control_counts_until_the_user_says_otherwise(header, words, is_asked):
    table = Table([header, "Date", "BOD"], [[words * (n == 2), date(n), 4 + n % 3] for n in range(6)])
    assert len(table.reading.samples) == 6 and table.asked == ["possible_controls"] * is_asked
    assert not is_asked or [len(table.answered(value)["bod5"]) for value in ("samples", "controls")] == [6, 5]


@pytest.mark.parametrize("count", [2, 3])
def test_dated_numbers_above_the_header(count):
    rows = [*([date(n), 40] for n in range(count)), ["Date", "COD", "BOD", "TSS"], [date(9), 41, 9, 12]]
    assert Table(["Old", "Xx"], rows).asked == ["headless_rows"] * (count == 3)


def test_a_time_of_day_does_not_hide_a_finer_site():
    rows = [[date(n // 2), f"{8 + n % 2}:00", f"Mill-{n % 2}", "Mill", 4 + n % 3] for n in range(12)]
    assert Table(["Date", "Time", "Site reach", "Site", "BOD"], rows).asked == ["same_site_and_date"]
    assert not Table(["Date", "Time", "Operator", "Site", "BOD"], rows).asked


def test_blocks_whose_titles_name_different_tests_are_not_mixed():
    def block(title, level):
        return [[title], ["Date", "Influent", "Effluent"], *([date(n), 10 * level + n, level] for n in range(4))]

    title, *rows = block("BOD5 (mg/L)", 20) + block("TSS (mg/L)", 30)
    table = Table([*title, "", ""], rows)
    (question,) = table.reading.samples.questions
    samples = read_text(table.text, ReadOptions().settling(question, "beside")).samples
    assert len(samples) == 4
    assert [(own.heading.analyte, own.heading.stream, own.values[0]) for own in samples.results] == [
        ("bod5", "influent", 200),
        ("bod5", "effluent", 20),
        ("ss", "influent", 300),
        ("ss", "effluent", 30),
    ]


@pytest.mark.parametrize(("header", "unit"), [("ammonium_mg_N_L", "mg/L"), ("NH4 ug-N/L", "µg/L")])
def test_a_unit_that_names_its_element(header, unit):
    (column,) = Table(["Date", header], [[date(n), n + 1] for n in range(3)]).reading.samples.results
    assert (column.heading.analyte, column.heading.unit) == ("nh4n", unit)


@pytest.mark.parametrize(
    ("start", "apart", "far", "total", "is_asked"),
    [
        (45, 0.006, 3, 20, True),
        (45, 0.004, 3, 20, False),
        (45, 0.006, 2, 20, False),
        (45, 0.006, 3, 61, False),
        (410_000, 501, 3, 60, True),
        (410_000, 499, 3, 60, False),
    ],
)
def test_a_site_has_one_position(start, apart, far, total, is_asked):
    rows = [[date(n), "Mill", round(start + apart * (n < far), 3), 4 + n % 3] for n in range(total)]
    table = Table(["Date", "Site", "Latitude" if start < 90 else "Northing", "BOD"], rows)
    assert table.asked == ["several_places"] * is_asked
    assert not is_asked or [len(set(table.answered(value)["site"])) for value in ("site", "same")] == [2, 1]


@pytest.mark.parametrize(
    ("code", "is_asked"), [(lambda n: n % 4, True), (lambda n: n % 2 + n // 12 * 2, False), (lambda n: n, False)]
)
def test_a_code_that_divides_the_sites_and_is_no_batch_or_sample(code, is_asked):
    rows = [[f"S{n}", date(n), ("Mill", "Weir")[n % 2], f"K{code(n)}", 4 + n % 3] for n in range(24)]
    table = Table(["Sample ID", "Date", "Site", "Xq code", "BOD"], rows)
    assert table.asked == ["several_places"] * is_asked
    assert not is_asked or set(table.answered("site")["site"]) == {"Mill, K0", "Mill, K2", "Weir, K1", "Weir, K3"}


@pytest.mark.parametrize(
    ("header", "is_asked"), [("BOD xyz (mg/L)", True), ("BOD xyz", False), ("Soluble BOD xyz (mg/L)", False)]
)
def test_a_second_header_that_names_a_test_which_was_already_found(header, is_asked):
    table = Table(["Date", "BOD (mg/L)", header], [[date(n), 4 + n % 3, 6 + n % 2] for n in range(5)])
    assert table.asked == ["unsure_test"] * is_asked


def test_a_limit_in_a_blocks_title_does_not_hide_its_results():
    def block(test, days):
        return [[f"{test}, permit limit: 30"], ["Date", "Value"], *([date(n), 20 + n % 3] for n in range(days))]

    title, *rows = block("BOD", 6) + block("TSS", 4)
    table = Table([*title, ""], rows)
    assert len(meanings(table.reading)["bod5"]) == 6 and table.asked == ["table_not_read"]


@pytest.mark.parametrize(("other", "different", "is_asked"), [("COD", 5, True), ("COD", 4, False), ("BOD", 5, False)])
def test_numbers_that_vary_under_a_header_taken_for_a_limit_or_method(other, different, is_asked):
    table = Table(["Date", other, "BOD by xyz method"], [[date(n), 40 + n % 3, 4 + n % different] for n in range(9)])
    assert table.asked == ["unsure_test"] * is_asked
    assert not is_asked or (table.answered("yes")["bod5"][4] == 8 and "bod5" not in table.answered("yes", "no"))


def test_a_coordinate_among_the_dates_is_no_sample():
    assert not Table(["Date", "COD"], [["Latitude", 51.5], *([date(n), 40 + n] for n in range(5))]).asked


@pytest.mark.parametrize(
    ("known", "ratio", "count", "step", "found"),
    [
        ("COD", 1 / 1.4, 8, 1, "bod5"),
        ("COD", 1 / 1.2, 8, 1, None),
        ("COD", 1 / 9, 8, 1, "bod5"),
        ("COD", 1 / 11, 8, 1, None),
        ("COD", 1 / 2, 7, 1, None),
        ("COD", 1 / 2, 8, 5, None),
        ("BOD", 2, 8, 1, "cod"),
        ("BOD", 1 / 2, 8, 1, None),
    ],
)
def test_an_unknown_test_that_moves_with_bod_or_cod(known, ratio, count, step, found):
    rows = [[date(n), 100.5 + 9 * n, round(ratio * (100.5 + 9 * (n * step % 8)), 1)] for n in range(count)]
    table = Table(["Date", known, "Xq"], rows)
    assert table.asked == ["unsure_test"] * bool(found)
    assert not found or (found in table.answered("yes") and found not in table.answered("no"))


@pytest.mark.parametrize(("shared", "is_asked"), [(3, True), (2, False)])
def test_names_under_an_unknown_header_that_separate_some_samples_of_a_day(shared, is_asked):
    rows = [[date(n // 2), ("Mill", "Weir", "Ford")[n // 2 % 3], 4 + n % 3] for n in range(24)]
    table = Table(["Date", "Xq", "BOD"], [*rows, *([date(3 * n), "Weir", 5] for n in range(shared))])
    assert table.asked == ["same_site_and_date"] * is_asked
    assert not is_asked or [len(set(table.answered(value).get("site", []))) for value in ("site", "same")] == [3, 0]


@pytest.mark.parametrize(("header", "is_asked"), [("River", True), ("Site", False)])
def test_a_survey_whose_river_was_taken_for_the_site(header, is_asked):
    rows = [[("Aton", "Bton")[n % 2], name, 40.5 + n] for n, name in enumerate(["Ash", "Elm", "Fir", "Oak", "Yew"])]
    table = Table([header, "Xq", "COD"], rows)
    assert table.asked == ["same_site_and_date"] * is_asked
    assert not is_asked or len(set(table.answered("site")["site"])) == 5


@pytest.mark.parametrize(("word", "is_asked"), [("Station", True), ("Crew", False)])
def test_names_of_stations_that_never_share_a_day(word, is_asked):
    table = Table(["Date", "Xq", "BOD"], [[date(n), f"{word} {n % 3}", 4 + n % 2] for n in range(9)])
    assert table.asked == ["no_site"] * is_asked
    assert not is_asked or len(set(table.answered("column Xq")["site"])) == 3


def test_a_load_that_moves_with_cod_is_not_asked_about():
    assert not Table(["Date", "COD", "Load"], [[date(n), 100.5 + 9 * n, 50.5 + 4 * n] for n in range(9)]).asked


@pytest.mark.parametrize("header", [["Date", "Xq", "BOD"], ["Date", "Xq", "Site", "BOD"]])
@pytest.mark.parametrize("names", [("Mill", "Weir"), (301, 317, 342)])
@pytest.mark.parametrize("sorted_by_place", [True, False])
def test_places_under_an_unknown_header_that_never_share_a_moment(header, names, sorted_by_place):
    if sorted_by_place:
        visits = [(date(7 * week + n), name) for n, name in enumerate(names) for week in range(6)]
    else:
        visits = [(f"{date(7 * week)} {8 + n}:{10 + week}", name) for week in range(6) for n, name in enumerate(names)]
    table = Table(header, [[*visit, *["Aton"] * ("Site" in header), 4 + n % 5] for n, visit in enumerate(visits)])
    assert table.asked == ["several_places" if sorted_by_place else "same_site_and_date"]
    assert len(set(table.answered("site")["site"])) == len(names)
    assert len(set(table.answered("site", "same").get("site", ["Aton"]))) == 1


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Xq", lambda n: ("morning", "evening")[n % 2]),
        ("Technician", lambda n: ("AB", "CD")[n % 2]),
        ("Sample", lambda n: n % 2 + 1),
        ("Xq", lambda n: 3 + n % 5),
        ("Xq", lambda n: ("old pump", "new pump")[n >= 12]),
    ],
)
def test_what_changes_within_a_day_or_over_time_and_is_no_place(header, cell):
    rows = [[f"{date(n // 2)} {8 + n % 2 * 9}:00", cell(n), 4 + n % 3] for n in range(24)]
    assert not Table(["Date", header, "BOD"], rows).asked


def test_names_that_lead_an_undated_table_are_not_taken_for_its_sites_unasked():
    table = Table(["Xq", "BOD"], [[("Mill", "Weir", "Ford")[n // 2], 3 + n] for n in range(6)])
    assert table.asked == ["no_site"] and table.answered("column Xq")["site"][::2] == ["Mill", "Weir", "Ford"]


@pytest.mark.parametrize(
    ("header", "found"),
    [
        ("Total Org?nic Carbon (mg/L)", "toc"),
        ("Demanda BioquÃ\xadmica de OxÃ\xadgeno", "bod5"),
        ("Biochemical Oxygen Dem", "bod5"),
        ("Oxygen demond, chem.", "cod"),
        ("Diss Org Carbon", "doc"),
        ("Total inorganic carbon", None),
        ("Total organic nitrogen", None),
        ("Chem. oxygen demand (kg/d)", None),
        ("Sol. chem. oxygen demand", None),
    ],
)
def test_a_header_that_is_nearly_an_organic_tests_name(header, found):
    table = Table(["Date", "pH", header], [[date(n), 7.1, 4.5 + n] for n in range(3)])
    assert table.asked == ["unsure_test"] * bool(found)
    assert not found or (table.answered("yes")[found] == [4.5, 5.5, 6.5] and found not in table.answered("no"))


@pytest.mark.parametrize(
    ("cell", "is_asked"),
    [
        (lambda n: f"kuu{'abcd'[n // 2]} 2023", True),
        (lambda n: f"{2012 + n // 2}-{13 + n // 2}", True),
        (lambda n: f"{13 + n // 2}012024", True),
        (lambda n: 1_700_000_000 + 86_400 * (n // 2), True),
        (lambda n: 1975 + n % 2, False),
        (lambda n: (46_000, 31_000, 52_000)[n % 3], False),
    ],
)
def test_what_looks_like_dates_under_an_unknown_header(cell, is_asked):
    table = Table(["Xq", "Site", "BOD"], [[cell(n), ("Mill", "Weir")[n % 2], 4 + n % 3] for n in range(8)])
    assert table.asked == ["other_date"] * is_asked


def test_excels_count_of_days_under_an_unknown_header_can_be_made_the_date():
    table = Table(["Xq", "BOD"], [[45_658 + 7 * n, 4 + n % 3] for n in range(6)])
    assert table.answered("other")["date"][:2] == ["2025-01-01", "2025-01-08"]


def test_a_date_that_belongs_to_the_site_is_not_the_samples():
    rows = [[f"K{site}", dt.date(1990 + site, 1, 15), date(n), 4 + n] for n in range(3) for site in range(4)]
    table = Table(["Site", "Xa", "Xb", "BOD"], rows)
    assert table.asked == ["other_date"] and table.answered("other")["date"][-1] == str(date(2))


def test_a_quarter_with_its_year_is_a_date():
    table = Table(["Xq", "BOD"], [["2024Q4", 4], ["2025-Q1", 5], ["2025 Q2", 3]])
    assert meanings(table.reading)["date"] == ["2024-10-01", "2025-01-01", "2025-04-01"] and not table.asked


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        ("Nov-24 Dec-24 Jan-25 Feb-25", ["2024-11-01", "2024-12-01", "2025-01-01", "2025-02-01"]),
        ("Jan-24 Jan-31 Feb-07 Feb-14", ["2024-01-24", "2024-01-31", "2024-02-07", "2024-02-14"]),
        ("Jan-15 Feb-15 Mar-15 Apr-15", ["2024-01-15", "2024-02-15", "2024-03-15", "2024-04-15"]),
    ],
)
def test_the_year_that_is_told_shows_whether_two_digits_after_a_month_are_years(cells, dates):
    assert Table(["Date", "BOD"], [[cell, 4.5] for cell in cells.split()]).answered("2024")["date"] == dates


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)])
def test_dates_across_the_top_with_the_tests_again_for_each_site(order):
    def row(*cells):
        return [*(cells[n] for n in order), *cells[3:]]

    def table(days):
        rows = [
            row(site, test, "mg/L", *(level + extra + n for n in range(days)))
            for site, extra in (("Mill", 0), ("Weir", 5))
            for test, level in (("BOD", 2), ("COD", 20))
        ]
        return Table(row("Site", "Parameter", "Unit", *map(date, range(days))), rows)

    assert not table(2).asked and table(2).reading.signature == table(3).reading.signature
    assert meanings(table(2).reading) == {
        "site": ["Mill", "Mill", "Weir", "Weir"],
        "date": [str(date(0)), str(date(1))] * 2,
        "bod5": [2, 3, 7, 8],
        "cod": [20, 21, 25, 26],
    }
    assert table(2).reading.fates.results == 8 and not table(2).reading.fates.left_out


def test_months_across_the_top_with_the_tests_again_for_each_year():
    rows = [[year, test, level, "", level + 1] for year in (2023, 2024) for test, level in (("BOD", 2), ("COD", 20))]
    found = meanings(Table(["Year", "Parameter", "Jan", "Feb", "Mar"], rows).reading)
    assert found["date"] == ["2023-01-01", "2023-03-01", "2024-01-01", "2024-03-01"] and found["cod"] == [20, 21] * 2

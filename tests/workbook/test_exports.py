"""Published formats, and the mapping of any other export. The rows are made up, under the publishers' headers."""

import random
import tomllib

import pytest
from workbook.lab_sheets import day, meanings, save_book, written

from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.workbook.formats import parse_format
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read, read_text

WQX_2 = """ActivityTypeCode ActivityStartDate MonitoringLocationIdentifier CharacteristicName ResultMeasureValue
ResultMeasure.MeasureUnitCode ResultDetectionConditionText MeasureQualifierCode MethodSpeciationName
DetectionQuantitationLimitMeasure.MeasureValue ResultSampleFractionText"""
WQX_3 = """Activity_TypeCode Activity_StartDate Location_Identifier Result_Characteristic Result_Measure
Result_MeasureUnit Result_ResultDetectionCondition Result_MeasureQualifierCode Result_MethodSpeciation
DetectionLimit_MeasureA Result_SampleFraction"""
DESCRIPTIONS = sorted(resource("formats").glob("*.toml"))


def reading_of(rows, **options):
    return read_text("\n".join("\t".join(map(str, row)) for row in rows), ReadOptions(**options))


def portal(number, test="BOD5", value=7, condition="", flag="", basis="", kind="Sample-Routine", unit="mg/L"):
    return [kind, day(number), "CK-4", test, value, unit, condition, flag, basis, 2, "Filtered, field" * bool(basis)]


@pytest.mark.parametrize("header", [WQX_2, WQX_3])
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"value": "", "condition": "Below Method Detection Limit"}, ["<2"]),
        ({"value": "", "condition": "Not Detected at Reporting Limit"}, ["<2"]),
        ({"condition": "Above Operating Range"}, [">7"]),
        ({"flag": "K"}, ["<7"]),
        ({"flag": "H;U"}, ["<7"]),
        ({"flag": "L"}, [7]),
        ({"flag": "R"}, []),
        ({"kind": "Quality Control Sample-Field Blank"}, []),
    ],
)
def test_the_portals_codes_mean_what_its_tables_say(header, row, expected):
    reading = reading_of([header.split(), portal(1, value=5), portal(2, **row)])
    assert meanings(reading)["bod5"] == [5, *expected] and not reading.samples.questions


def test_nitrate_as_the_ion_is_converted_and_a_result_in_two_units_is_one_sample():
    rows = [portal(1, "Nitrate", 2.26, basis="as N"), portal(1, "Nitrate", 10, basis="as NO3")]
    samples = reading_of([WQX_3.split(), *rows, portal(2, "Nitrate", 20, basis="as NO3")]).samples
    assert {column.name: written(column) for column in samples.results} == {
        "Nitrate as N (mg/L)": [2.26, 4.518],
        "Nitrate (mg/L as NO3)": [10, None],
    }


def test_echo_gives_the_reported_result_and_never_the_limits_sign_or_date():
    header = """perm_feature_nmbr limit_begin_date parameter_desc monitoring_location_code statistical_base_short_desc
    limit_value_qualifier_code monitoring_period_end_date dmr_value_nmbr dmr_unit_desc dmr_value_qualifier_code"""
    rows = [
        [
            "001",
            "01/01/2020",
            "BOD, 5-day, 20 deg. C",
            place,
            "MO AVG",
            "<=",
            f"{month:02}/01/2026",
            value,
            "mg/L",
            sign,
        ]
        for month, place, value, sign in ((2, 1, 4, "="), (3, 1, 2, "<"), (3, 1, 2, "<"), (3, "G", 210, "="))
    ]
    assert meanings(reading_of([header.split(), *rows])) == {
        "site": ["001, Effluent Gross", "001, Effluent Gross", "001, Raw Sewage Influent"],
        "date": ["2026-02-01", "2026-03-01", "2026-03-01"],
        "bod5": [4, "<2", 210],
    }


def test_geotracker_keeps_only_the_clients_samples_unless_told_otherwise():
    header = ["SAMP DATE", "QCCODE", "FIELD PT NAME", "PARAMETER NAME", "PARVQ", "VALUE", "RL", "UNITS"]
    cells = (("CS", "EFF", "ND", 0), ("CS", "QCFB", "=", 1), ("BS1", "", "=", 198), ("CS", "INF", "=", 300))
    rows = [header, *(["1/2/2026", code, site, "BOD5", sign, value, 3, "MG/L"] for code, site, sign, value in cells)]
    assert meanings(reading_of(rows)) == {"date": ["2026-01-02"] * 2, "site": ["EFF", "INF"], "bod5": ["<3", 300]}
    assert meanings(reading_of(rows, left_out={"QCCODE": []}))["bod5"] == ["<3", 198, 300]


def test_a_site_is_its_id_and_its_name_is_a_label():
    cells = (("A1", "Mill"), ("A1", "Mill Weir"), ("B2", "Ford"), ("C3", "Ford"))
    expected = ["Mill", "Mill", "Ford, B2", "Ford, C3"]
    wide = [["Date", "Station ID", "Station name", "BOD"], *([day(n), *own, n] for n, own in enumerate(cells, 1))]
    header = "phenomenonTime samplingPoint.notation samplingPoint.prefLabel determinand.prefLabel result unit"
    long = [header.split(), *([*row[:3], "BOD : 5 Day ATU", row[3], "MILLIGRAM PER LITRE"] for row in wide[1:])]
    assert meanings(reading_of(wide))["site"] == meanings(reading_of(long))["site"] == expected
    assert reading_of(long).samples.results[0].name == "BOD : 5 Day ATU (mg/L)"


def test_any_export_can_be_mapped_by_hand():
    rows = [["A", "B", "C", "D", "E", "F", "G"]]
    rows += [
        [day(n), "x7", test, n * level, "ug/L", "<" * (n == 1), "ok"]
        for n in (1, 2)
        for test, level in (("T1", 3), ("T2", 9))
    ]
    rows += [[day(3), "x7", "T1", 99, "ug/L", "", "zz"]]
    export = {"test": "C", "result": "D", "unit": "E", "qualifier": "F"}
    options = {"shape": "results", "export": export, "roles": {"B": "site"}, "left_out": {"G": ["zz"]}}
    reading = reading_of(rows, **options, tests={"T1 (µg/L)": "bod5"})
    assert meanings(reading) == {
        "date": ["2026-01-01", "2026-01-02"],
        "site": ["x7"] * 2,
        "bod5": ["<3", 6],
        "T2": ["<9", 18],
    }
    assert ReadOptions.from_json(reading.options.to_json()) == reading.options


@pytest.mark.parametrize("codes", [("P01", "P02"), (310, 340)])
def test_test_codes_take_their_names_from_another_sheet(tmp_path, codes):
    rows = [[day(n), code, n * level] for n in (1, 2, 3) for code, level in zip(codes, (3, 9), strict=True)]
    names = [["Code", "Meaning"], [codes[0], "BOD5"], [codes[1], "COD"]]
    path = save_book(tmp_path / "lab.xlsx", {"Data": [["Date", "Parameter code", "Value"], *rows], "Codes": names})
    found = meanings(read([path]))
    assert (found["bod5"], found["cod"]) == ([3, 6, 9], [9, 18, 27])
    assert "bod5" not in meanings(read([path], ReadOptions(test_names="")))


def test_a_sheet_for_each_test_with_a_column_for_each_site(tmp_path):
    sheets = {
        "BOD": [["Date", "Mill", "Ford"], [day(1), 2, 3], [day(2), None, 5]],
        "COD": [["Date", "Ford", "Mill"], [day(1), 30, 20], [day(2), 50, 40]],
    }
    reading = read([save_book(tmp_path / "lab.xlsx", sheets)])
    found = meanings(reading)
    assert sorted(zip(found["date"], found["site"], found["cod"], found["bod5"], strict=True)) == [
        ("2026-01-01", "Ford", 30, 3),
        ("2026-01-01", "Mill", 20, 2),
        ("2026-01-02", "Ford", 50, 5),
        ("2026-01-02", "Mill", 40, None),
    ]
    assert (reading.fates.results, reading.fates.left_out) == (7, {})
    assert "site" not in meanings(read(reading.paths, ReadOptions(shape="samples")))


def test_the_user_chooses_among_stacked_tables():
    rows = [["Date", "COD", "TSS"], *([day(n), 40, 9] for n in range(1, 6)), ["Date", "pH", "Zinc"], [day(9), 7, 0.1]]
    first, second = reading_of(rows).groups
    assert (first.use, second.use, second.is_doubtful) == ("add", "skip", True)
    assert list(meanings(reading_of(rows, tables={first.key: "skip"}))) == ["date", "ph", "zinc"]


def mutated(draw, data):
    """Returns a description with a few of its bytes, lines or values changed."""
    lines = data.splitlines()
    for _ in range(draw.randint(1, 3)):
        place = draw.randrange(len(lines))
        key = lines[place].partition(b"=")[0]
        value = draw.choice(
            [b"1", b'""', b"[]", b"[1]", b'[["a"]]', b"{}", b"{a=1}", b"true", b'["[!"]', b"2026-01-01"]
        )
        cut = draw.randint(0, len(lines[place]))
        changed = lines[place][:cut] + draw.randbytes(draw.randint(0, 2)) + lines[place][cut + 1 :]
        lines[place] = draw.choice([b"", key + b"= " + value, key + b"= " + value, changed, draw.choice(lines)])
    return b"\n".join(lines)


@pytest.mark.parametrize("path", DESCRIPTIONS, ids=lambda path: path.name)
def test_a_damaged_description_is_refused_by_name_or_else_works(path):
    assert parse_format(path.read_bytes(), path.name).title == tomllib.loads(path.read_text("utf-8"))["title"]
    draw = random.Random(path.name)
    refusals = []
    for _ in range(400):
        try:
            known = parse_format(mutated(draw, path.read_bytes()), path.name)
        except UserError as error:
            refusals.append(error.notice.text)
            continue
        assert not known.fits(["Date", "COD"])
        for codes in known.codes:
            assert codes.sign("U;x") in (-1, 0, 1) and codes.leaves_out("R") in (True, False) and codes.name("?") == "?"
    assert 100 < len(refusals) < 400 and all(path.name in text for text in refusals)

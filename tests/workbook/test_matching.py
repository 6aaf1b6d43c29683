import pytest

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.matching import (
    ColumnQuestion,
    explain_missing,
    find_column,
    match_column,
    match_limit,
    match_limit_columns,
)
from wqdesk.engine.samples.setup_names import with_short_labels
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read_text


def sheet(*headers, options=None):
    """One sample, whose results are 10, 20 and so on."""
    numbers = [str(10 * n) for n in range(1, len(headers) + 1)]
    return read_text("\t".join(["Date", *headers]) + "\n" + "\t".join(["2026-01-05", *numbers]), options).samples


@pytest.mark.parametrize("name", ["BOD₅ (mg/L)", "bod5", " BOD5 (MG/L)", "BOD"])
def test_a_column_is_found_with_or_without_its_unit(name):
    assert find_column(sheet("COD", "BOD₅ (mg/L)"), name).name == "BOD₅ (mg/L)"


@pytest.mark.parametrize(("name", "said"), [("TOC", "columns are: Date, DO"), ("DO", "could be any of")])
def test_an_unknown_or_ambiguous_name_lists_the_columns(name, said):
    with pytest.raises(UserError, match=said):
        find_column(sheet("DO (mg/L)", "DO (%)"), name)


@pytest.mark.parametrize(
    ("trained", "headers", "value"),
    [
        ("COD (mg/L)", ["TP", "化学需氧量"], 20),
        ("TP (mg/L)", ["TP (µg/L)"], 0.01),
        ("TP", ["Total phosphorus (µg/L)"], 0.01),
        ("EC (µS/cm)", ["Conductivity (mS/m)"], 100),
        ("Flow (m3/d)", ["Flow (MGD)"], 37854.1),
        ("Temp (°F)", ["Temp (°C)"], 50),
        ("NH4-N (mg/L)", ["NH4 (mg/L)"], 7.765),
        ("NO3 (mg/L)", ["Nitrate as N (mg/L)"], 10 / 0.2259),
        ("Ammonia (mg/L)", ["Ammonia (mg/L as NH3)"], 8.224),
        ("NH4-N (mg/L)", ["NH3-N (mg/L)"], 10),
        ("NH4-N (mg/L)", ["Ammonia"], 10),
        ("DO (mg/L)", ["DO (%)", "DO (ppm)"], 20),
        ("Effluent COD", ["Influent COD", "COD out"], 20),
        ("Effluent COD", ["Influent COD"], None),
        ("DQO-S", ["DQO-E", "DQO-D"], None),
        ("DQO-P", ["DQO-D", "SS-P"], None),
        ("Tank 1 DO", ["Tank 2 DO"], None),
        ("TP", ["PO4-P"], None),
        ("Water temperature", ["Air temperature"], None),
        ("Effluent COD", ["Primary effluent COD"], None),
        ("Effluent COD", ["S-COD", "Soluble COD", "COD (filtered)"], None),
        ("Effluent COD", ["COD"], 10),
        ("Effluent COD", ["Final effluent COD (composite)"], 10),
        ("NO3-N", ["Nitrate (mg/L as NO3)"], 2.259),
        ("x1", ["x2", "X1"], 20),
    ],
)
def test_a_later_sheet_is_matched_and_converted(trained, headers, value):
    column = match_column(sheet(*headers), describe([trained]))
    assert (column and column.values[0]) == (value and pytest.approx(value))


@pytest.mark.parametrize(
    ("trained", "headers", "said"),
    [
        ("CODCr", ["CODMn"], "permanganate"),
        ("DO (mg/L)", ["DO (%)"], "saturation"),
        ("BOD5", ["CBOD5"], "different tests"),
        ("COD (mg/L)", ["COD (kg/d)"], "kg/d"),
        ("COD", ["Influent COD", "Effluent COD"], "could be any of"),
    ],
)
def test_what_cannot_stand_in_stops_with_the_reason(trained, headers, said):
    with pytest.raises(UserError, match=said):
        match_column(sheet(*headers), describe([trained]))


@pytest.mark.parametrize(
    ("trained", "headers"),
    [
        ("COD", ["Influent COD"]),
        ("Effluent COD", ["COD", "Effluent SS"]),
        ("Effluent COD", ["Effluent COD tank 2"]),
        ("COD", ["COD Kvarn"]),
        ("COD", ["COD 30-day average"]),
        ("CODMn", ["COD"]),
        ("Nitrate", ["NO3-N"]),
    ],
)
def test_a_doubtful_column_is_asked_about_and_the_answer_holds(trained, headers):
    with pytest.raises(ColumnQuestion) as asked:
        match_column(sheet(*headers), describe([trained]))
    assert "--match" in asked.value.notice.options
    yes, no = (ReadOptions().settling(asked.value.question, each.value) for each in asked.value.question.answers)
    assert match_column(sheet(*headers, options=ReadOptions.from_json(yes.to_json())), describe([trained])).values == 10
    assert match_column(sheet(*headers, options=no), describe([trained])) is None


def test_nitrate_that_does_not_give_its_basis_is_asked_about():
    question = match_limit("Nitrate as NO3", "mg/L", sheet("Nitrate (mg/L)").results).question
    limits = [
        match_limit("Nitrate as NO3", "mg/L", sheet("Nitrate (mg/L)", options=options).results).in_column_unit(50)
        for options in (ReadOptions().settling(question, answer.value) for answer in question.answers)
    ]
    assert limits == [pytest.approx(11.295), 50]


def test_a_header_that_nobody_knows_can_be_pointed_out():
    question = explain_missing(sheet("TP", "Messung 4"), describe(["COD"]))
    told = ReadOptions().settling(question, "Messung 4")
    assert match_column(sheet("TP", "Messung 4", options=told), describe(["COD"])).values == 20


@pytest.mark.parametrize(
    ("test", "unit", "headers", "outcome"),
    [
        ("Nitrate", "mg/L as NO3", ["NO3-N (mg/L)"], 0.2259),
        ("NO3", "mg/L", ["NO3-N (µg/L)"], 225.9),
        ("Effluent BOD5", "g/L", ["Influent BOD5", "BOD5"], 1000),
        ("BOD5", "mg/L", ["Influent BOD5", "Effluent BOD5"], 1),
        ("TP", "", ["TP (µg/L)"], 1),
        ("Effluent BOD5", "mg/L", ["Effluent CBOD5"], "cannot_convert"),
        ("CODMn", "mg/L", ["CODCr"], "cannot_convert"),
        ("CODMn", "mg/L", ["COD"], "ambiguous_column"),
        ("DO", "mg/L", ["DO (%)"], "cannot_convert"),
        ("Effluent BOD5", "mg/L", ["Primary effluent BOD5"], "other_place"),
        ("Effluent COD", "mg/L", ["Effluent S-COD"], "other_test"),
    ],
)
def test_a_limit_is_converted_or_asked_about_or_refused(test, unit, headers, outcome):
    found = match_limit(test, unit, sheet(*headers).results)
    assert (found.problem.code if found.problem else pytest.approx(found.in_column_unit(1))) == outcome


@pytest.mark.parametrize(
    ("stored", "header"),
    [
        (Heading("CBOD5 (mg/L)", "CBOD5", "bod5", "mg/L", None, 5), "CBOD5 (mg/L)"),
        (Heading("CBOD5 (mg/L)", "CBOD5", "bod5", "mg/L", None, 5), "Carbonaceous BOD"),
        (Heading("S-COD (mg/L)", "S-COD", "cod", "mg/L"), "S-COD"),
        (Heading("TP_ug_per_l", "TP_ug_per_l", "tp"), "TP_ug_per_l"),
        (Heading("Temp (F)", "Temp (F)", "temp"), "Temp (F)"),
        (Heading("Air flow", "Air flow", "flow"), "Air flow"),
    ],
)
def test_a_heading_stored_by_release_1_0_1_finds_its_column_unconverted(stored, header):
    assert match_column(sheet("BOD5", "COD", header), stored).values == 30


@pytest.mark.parametrize(
    ("test", "headers", "found"),
    [
        ("Effluent pH", ["Effluent pH min", "Effluent pH", "Influent pH"], ["Effluent pH", "Effluent pH min"]),
        ("Effluent pH", ["Effluent pH min", "Effluent pH max"], ["Effluent pH min", "Effluent pH max"]),
        ("Effluent TSS", ["Effluent TSS", "Primary effluent TSS", "Effluent VSS"], ["Effluent TSS"]),
        ("Effluent colour", ["Effluent colour", "Effluent colour max"], ["Effluent colour", "Effluent colour max"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS duplicate"], ["Effluent TSS", "Effluent TSS duplicate"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS re-test"], ["Effluent TSS", "Effluent TSS re-test"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS #2"], ["Effluent TSS", "Effluent TSS #2"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS tank 2"], ["Effluent TSS"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS removal"], ["Effluent TSS"]),
        ("Effluent TSS", ["Effluent TSS", "Effluent TSS soluble dup"], ["Effluent TSS"]),
        ("Effluent BOD5", ["RAW INFLUENT BOD5", "FINAL EFFLUENT 001 BOD5"], ["FINAL EFFLUENT 001 BOD5"]),
        ("Effluent BOD5", ["Effluent 001 BOD5", "Effluent 002 BOD5"], [None]),
        ("Effluent BOD5", ["Effluent 001 BOD5", "Effluent 002 TSS"], [None]),
    ],
)
def test_a_limit_sees_every_column_of_its_test_at_its_point(test, headers, found):
    matches = match_limit_columns(test, "", sheet(*headers).results)
    assert [each.heading and each.heading.name for each in matches] == found


@pytest.mark.parametrize(
    "names",
    [
        {"RAW INFLUENT BOD": "Influent BOD5", "FINAL EFFLUENT 001 TSS (mg/L)": "Effluent TSS"},
        {"FINAL EFFLUENT 001 pH min": "Effluent pH min", "FINAL EFFLUENT 001 Total colour": "Effluent Total colour"},
        {"Effluent 001 TSS": "Effluent 001 TSS", "Effluent 002 TSS": "Effluent 002 TSS"},
        {"Primary effluent COD": "Primary effluent COD", "COD out": "Effluent COD"},
        {"出水生化需氧量": "Effluent BOD5", "Biochemical oxygen demand": "BOD5"},
    ],
)
def test_a_short_name_is_the_point_and_the_test(names):
    columns = with_short_labels(sheet(*names).results)
    assert [column.heading.short_name for column in columns] == list(names.values())

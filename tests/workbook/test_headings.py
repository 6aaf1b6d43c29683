import pytest

from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.units import conversion


@pytest.mark.parametrize(
    "name",
    ["BOD5", "E. coli", "Zinc", "Cu (mg/L)", "Oil and grease", "阴离子表面活性剂", "Dieldrin (µg/L)", "Plomo total"],
)
def test_incubations_and_tests_that_are_sent_away_are_slow(name):
    assert describe([name]).is_slow


@pytest.mark.parametrize("name", ["COD", "CODMn", "高锰酸盐指数", "TP (µg/L)", "Flow", "SED-E", "Colour", "NH4 as N"])
def test_bench_tests_are_ready_on_the_day(name):
    assert not describe([name]).is_slow


def test_only_oxygen_is_worse_when_lower_and_only_some_tests_go_below_zero():
    names = ["DO", "DO (%)", "COD", "Water temperature", "ORP", "x1"]
    assert [name for name in names if describe([name]).lower_is_worse] == ["DO", "DO (%)"]
    assert [name for name in names if describe([name]).signed] == ["Water temperature", "ORP"]


@pytest.mark.parametrize(("header", "analyte"), [("Co t", None), ("Co d", None), ("COT", "toc"), ("S.S.", "ss")])
def test_an_elements_symbol_with_a_suffix_names_no_test(header, analyte):
    assert describe([header]).analyte == analyte


@pytest.mark.parametrize(
    ("written", "unit"),
    [
        ("MILLIGRAM PER LITRE", "mg/L"),
        ("micrograms per liter", "µg/L"),
        ("microsiemens per centimetre", "µS/cm"),
        ("cubic metres per second", "m³/s"),
        ("pounds per day", "lb/d"),
        ("degrees Celsius", "°C"),
        ("µM", "µmol/L"),
        ("µmol N/L", "µmol/L"),
        ("millimoles per litre", "mmol/L"),
    ],
)
def test_a_unit_may_be_spelled_out_or_molar(written, unit):
    assert describe([f"Result ({written})"]).unit == unit


def test_moles_convert_only_with_a_molar_mass():
    assert conversion("µmol/L", "mg/L") is None
    assert conversion("µmol/L", "mg/L", 14.007) == pytest.approx((0.014007, 0))
    assert conversion("mg/L as NO3", "mmol/L", 14.007) == pytest.approx((1 / 62, 0), rel=1e-3)

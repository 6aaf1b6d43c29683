import numpy as np
import openpyxl
import pandas as pd
import pytest
from simulated import run_verb, saved


@pytest.fixture
def survey(capsys, tmp_path):
    """Runs the verb on one sample at each site, and returns the sites in the sheet's order with the notices' codes."""

    def run(columns, test, standard, *more, day="2024-05-21"):
        table = pd.DataFrame(columns)
        names = [f"Site {chr(65 + place)}" for place in range(len(table))]
        file = saved(table.assign(Date=day, Site=names), tmp_path / "river.csv")
        found = run_verb(capsys, "sites", file, "--test", test, "--grades", standard, *more)
        return pd.DataFrame(found["sites"]).sort_values("site"), {notice["code"] for notice in found["notices"]}

    return run


@pytest.mark.parametrize(
    ("standard", "header", "values", "grades"),
    [
        ("korea-rivers", "BOD (mg/L)", [1, 1.1, 3, 5, 8, 10, 10.1], "Ia Ib II III IV V VI"),
        ("korea-rivers", "BOD (mg/L)", ["<2", ">8", 0.5], "Ib V Ia"),
        ("korea-rivers", "DO (mg/L)", [7.5, 5, 4.9, 1.9], "Ia Ib IV VI"),
        ("korea-rivers", "pH", [7, 6.2, 8.6], "Ia IV VI"),
        ("korea-rivers", "SS (mg/L)", [25, 100, 400], "Ia IV V"),
        ("korea-rivers", "TP (µg/L)", [20, 100, 310], "Ia II V"),
        ("china-rivers", "COD (mg/L)", [15, 16, 40], "I III V"),
        ("china-rivers", "CODMn (mg/L)", [2, 5, 15], "I III V"),
        ("china-rivers", "Faecal coliforms (cfu/100mL)", [20, 1000, 2001], "I III V"),
        ("china-lakes", "TP (mg/L)", [0.02, 0.1, 0.01], "II IV I"),
    ],
)
def test_means_are_graded_in_the_standards_unit(survey, standard, header, values, grades):
    sites, _ = survey({header: values}, header, standard)
    assert sites["grade"].tolist() == grades.split()


def test_the_overall_grade_is_the_worst_and_only_the_right_cod_counts(survey):
    sites, codes = survey({"BOD5": [1, 1, 1], "COD": [1, 6, 30]}, "BOD5", "korea-rivers", day="2015-12-31")
    assert sites["overall_grade"].tolist() == ["Ia", "III", "VI"] and "method_assumed" in codes
    for header, more in (("CODCr", ()), ("COD", ("--dichromate-cod",))):
        sites, codes = survey({"BOD5": [1, 1, 1], header: [1, 6, 30]}, header, "korea-rivers", *more, day="2015-12-31")
        assert sites["grade"].isna().all() and set(sites["overall_grade"]) == {"Ia"} and "not_graded" in codes
    sites, _ = survey({"BOD5": [1, 1, 1], "NH4-N": [0.1, 1.2, 3]}, "BOD5", "china-rivers")
    assert sites["overall_grade"].tolist() == ["I", "IV", "worse than V"]


@pytest.mark.parametrize(
    ("standard", "header", "value", "own", "overall"),
    [
        ("korea-rivers", "CODMn (mg/L)", 30, "VI", "Ia"),
        ("china-lakes", "TN (mg/L)", 3, "worse than V", "I"),
        ("china-rivers", "Fecal coliforms (cfu/L)", 50_000, "worse than V", "I"),
    ],
)
def test_some_tests_are_graded_apart_from_the_overall_grade(survey, standard, header, value, own, overall):
    sites, codes = survey({"BOD5": [1] * 3, header: [value] * 3}, header, standard, day="2016-01-01")
    assert (set(sites["grade"]), set(sites["overall_grade"])) == ({own}, {overall}) and "graded_apart" in codes


def test_the_verb_gives_a_years_means_and_the_whole_records_trend(capsys, tmp_path):
    dates = pd.date_range("2019-01-15", periods=60, freq="MS")
    wobble = np.random.default_rng(0).normal(0, 0.2, (2, 60))
    series = {
        "Up": np.linspace(2, 9, 60) + wobble[0],
        "Flat": 2.5 + wobble[1],
        "New": np.append([np.nan] * 55, [4] * 5),
    }
    table = pd.concat(
        pd.DataFrame({"Date": dates, "Site": name, "BOD5": values.round(1)}) for name, values in series.items()
    )
    file = saved(table.dropna(), tmp_path / "river.csv")
    found = run_verb(capsys, "sites", file, "--test", "BOD5", "--period", 2023, "--out", tmp_path / "report.xlsx")
    assert [(site["site"], site["trend"]) for site in found["sites"]] == [
        ("Up", "rising"),
        ("New", None),
        ("Flat", "steady"),
    ]
    assert found["sites"][0]["mean"] == pytest.approx(
        table.query("Site == 'Up' and Date.dt.year == 2023")["BOD5"].mean()
    )
    words = [
        cell for line in openpyxl.load_workbook(tmp_path / "report.xlsx").worksheets[0].values for cell in line if cell
    ]
    assert words[0] == "river: water quality, 2023" and "Largest increases in average BOD5" in words
    assert any("Over 2019–2024" in str(cell) and "increasing at 1 of 2 sites" in str(cell) for cell in words)
    assert "No site has" in run_verb(capsys, "sites", file, "--test", "BOD5", "--period", 1999)
    assert "not read as" in run_verb(capsys, "sites", file, "--test", "Site")

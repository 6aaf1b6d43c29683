"""Readings are typed into the Excel form, and LibreOffice works it out."""

import datetime as dt
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from bench_forms import bottle, groups_of, new_form, type_in

from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_finding import is_bench_form
from wqdesk.engine.bench.form_layout import FormColumn, Kind
from wqdesk.engine.bench.form_reading import read_form

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice works the formulas out.")

BATCHES = {
    "sm5210b": {
        "Blank": [bottle(8.4, 8.2), bottle(8.4, 8.3)],
        "Seed control": [bottle(8.3, 6.8, seed=3), bottle(8.3, 5.9, seed=6), bottle(8.3, 3.5, seed=12)],
        "GGA": [bottle(8.3, 3.5, seed=2), bottle(8.3, 3.6, seed=2)],
        "Mean": [bottle(8.0, 6.5, 10), bottle(8.2, 6.2, 15), bottle(8.0, 3.4, 30)],
        "Seeded": [bottle(8.0, 5.8, 6, seed=2), bottle(8.0, 0.9, 60, seed=2)],
        "Prediluted": [bottle(9.4, 4.4, 5, predilution=10)],
        "Clean": [bottle(8.0, 7.6, 300), bottle(8.0, 7.9, 100)],
        "Spill": [bottle(8.0, 0.4, 20), bottle(8.0, 0.1, 50)],
        "Gap": [bottle(8.0, 7.0, 3), bottle(8.0, 0.2, 100)],
        "Toxic": [bottle(8.0, 5.0, 10), bottle(8.0, 4.0, 30)],
        "No volume": [bottle(8.0, 5.0)],
        "Unread": [bottle(8.0, None, 10)],
        "Contradicted": [bottle(8.0, 0.5, 10, seed=2), bottle(8.0, 0.2, 30, seed=2), bottle(8.0, 5.5, 100, seed=2)],
        "Inhibited": [bottle(8.0, 5.0, 10), bottle(8.0, 7.0, 100)],
        "At the ratio": [bottle(8.0, 5.4, 15), bottle(8.0, 4.0, 30)],
        "Over the ratio": [bottle(8.0, 5.39, 15), bottle(8.0, 4.0, 30)],
        "Full, seeded": [bottle(8.0, 5.9, 300, seed=2)],
        "Full, at the limit": [bottle(8.0, 5.2, 300, seed=2)],
        "Most seed": [bottle(8.0, 4.0, 30, seed=2.5)],
        "Much seed": [bottle(8.0, 4.0, 30, seed=2.6)],
        "Least seed": [bottle(8.0, 4.0, 30, seed=1.5)],
        "Little seed": [bottle(8.0, 4.0, 30, seed=1.4)],
        "Swapped": [bottle(4.0, 8.0, 300)],
    },
    "sm5210b failing": {
        "Blank": [bottle(8.4, 8.1)],
        "Seed control": [bottle(8.3, 7.0, seed=3)],
        "GGA": [bottle(8.3, 3.5, seed=2)],
        "Plain": [bottle(8.0, 4.0, 30)],
        "Seeded": [bottle(8.0, 4.0, 30, seed=2)],
    },
    "hj505": {
        "Blank": [bottle(8.5, 8.0), bottle(8.5, 8.0)],
        "Seed control": [bottle(8.5, 7.5)],
        "GGA": [bottle(8.5, 3.5)],
        "Diluted": [bottle(8.0, 3.0, 60)],
        "Undiluted": [bottle(8.0, 6.8, 300), bottle(8.0, 6.6, 300)],
        "Undiluted, seeded": [bottle(8.0, 4.0, 300, seed=1)],
        "Clean": [bottle(8.0, 7.7, 300)],
        "Differing": [bottle(8.0, 7.0, 300), bottle(8.0, 6.5, 300)],
        "Spent": [bottle(8.0, 1.5, 300)],
    },
}


def random_batch(seed):
    """Any readings at all, with gaps, near and across every rule."""
    random = np.random.default_rng(seed)

    def any_bottle(least, most, volumes, seeds):
        start = round(random.uniform(7.5, 9.2), 1)
        end = max(0, round(start - random.uniform(least, most), 1)) if random.random() < 0.9 else None
        return bottle(start, end, volumes[random.integers(len(volumes))], seeds[random.integers(len(seeds))])

    def sample():
        return [any_bottle(-0.7, 8.5, (None, 30, 40, 300, 300, 300, 301), (None, None, 0, 2, 3)) for _ in range(3)]

    return {
        "Blank": [any_bottle(-0.1, 0.6, [None], [None]) for _ in range(2)],
        "Seed control": [any_bottle(0.5, 4, [None], (None, 6, 8)) for _ in range(3)],
        "GGA": [any_bottle(3.5, 5.5, [None], (None, 2, 2)) for _ in range(3)],
        **{f"Sample {number}": sample() for number in range(20)},
        "Duplicate": sample(),
    }


BATCHES |= {f"{method} {seed}": random_batch(seed) for method in ("sm5210b", "hj505") for seed in range(3)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The filled forms, and under "out" the same as LibreOffice saved them."""
    folder = tmp_path_factory.mktemp("forms")
    for key, typed in BATCHES.items():
        rules = {"duplicate_percent": 20, "averages_blanks": 1} if key.endswith(" 1") else {}
        bench = Bench(method_key=key.split()[0], own_rules=rules, seed_ml=2 * key.endswith(" 2"))
        names = [name for name in list(typed)[3:] if name != "Duplicate"]
        type_in(new_form(folder / f"{key}.xlsx", dt.date(2026, 3, 2), names, bench), typed)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def forms(folder):
    return {key: openpyxl.load_workbook(folder / "out" / f"{key}.xlsx", data_only=True).active for key in BATCHES}


def firsts(sheet, column):
    return {name: rows[0][column].value for name, rows in groups_of(sheet).items() if rows[0][column].value}


def checks(sheet, name):
    return [row[FormColumn.CHECK].value for row in groups_of(sheet)[name] if row[FormColumn.CHECK].value]


def test_standard_methods_results(forms):
    sheet = forms["sm5210b"]
    assert firsts(sheet, FormColumn.RESULT) == pytest.approx(
        {
            "Blank": 0.15,
            "Seed control": 0.4,
            "GGA": 197.5,
            "Mean": (40 + 46) / 2,
            "Seeded": (2.2 - 0.8) * 50,
            "Prediluted": 3000,
            "Clean": "<2",
            "Spill": ">105",
            "Gap": "No result",
            "Toxic": (90 + 40) / 2,
            "No volume": "No result",
            "Contradicted": 5.1,
            "Inhibited": 90,
            "At the ratio": 46,
            "Over the ratio": 46.1,
            "Full, seeded": "<2",
            "Full, at the limit": 2,
            "Most seed": 30,
            "Much seed": 29.6,
            "Least seed": 34,
            "Little seed": 34.4,
            "Swapped": "No result",
        }
    )
    assert checks(sheet, "Mean") == ["Too little depletion", "Valid", "Valid"]
    assert checks(sheet, "Seeded") == ["Valid", "Too little DO left"]
    assert checks(sheet, "Prediluted") == ["Valid, but initial DO is high"]
    assert checks(sheet, "No volume") == ["Enter the volume"]
    remarks = firsts(sheet, FormColumn.REMARK)
    assert (remarks["Blank"], remarks["GGA"]) == ("Passed", "Passed.")
    toxic = dict.fromkeys(
        ("Toxic", "Contradicted", "Inhibited", "Over the ratio"), "Possible toxicity: the dilutions disagree."
    )
    seed = dict.fromkeys(("Much seed", "Little seed"), "Seed correction is outside 0.6 to 1.0 mg/L.")
    assert dict(list(remarks.items())[3:]) == toxic | seed
    assert sheet["B3"].value == dt.datetime(2026, 3, 7)


def test_a_failed_control_stands_beside_every_result_and_the_blank_is_not_subtracted(forms):
    sheet = forms["sm5210b failing"]
    remarks = firsts(sheet, FormColumn.REMARK)
    assert all(remarks[control].startswith("Failed") for control in ("Blank", "Seed control", "GGA"))
    assert remarks["Plain"] == "A control failed."
    results = firsts(sheet, FormColumn.RESULT)
    assert (results["Plain"], results["Seeded"]) == (40, "No result")


def test_hj_505_subtracts_the_blank_by_the_share_of_dilution_water(forms):
    sheet = forms["hj505"]
    assert firsts(sheet, FormColumn.RESULT) == pytest.approx(
        {
            "Blank": 0.5,
            "Seed control": 1.0,
            "GGA": (5 - 0.98) * 50,
            "Diluted": 23.0,
            "Undiluted": 1.3,
            "Undiluted, seeded": 3.0,
            "Clean": "<0.5",
            "Differing": 1.25,
            "Spent": ">6",
        }
    )
    assert list(firsts(sheet, FormColumn.REMARK))[3:] == ["Differing"]


def test_no_cell_holds_an_error(forms):
    assert not [cell.coordinate for sheet in forms.values() for row in sheet for cell in row if cell.data_type == "e"]


@pytest.mark.parametrize("key", BATCHES)
def test_wqdesk_reads_what_the_spreadsheet_shows(folder, forms, key):
    batch = read_form(folder / "out" / f"{key}.xlsx", Bench())
    assert batch.outcomes == read_form(folder / f"{key}.xlsx", Bench()).outcomes
    assert is_bench_form(folder / "out" / f"{key}.xlsx")
    read = {"Duplicate" if each.kind is Kind.DUPLICATE else each.name: each for each in batch.outcomes}
    for name, (first, *_) in groups_of(forms[key]).items():
        shown = "" if first[FormColumn.RESULT].value in (None, "No result") else first[FormColumn.RESULT].value
        assert shown == pytest.approx(read[name].result if name in read else ""), name
        assert first[FormColumn.FAILED].value == (name in read and read[name].failed), name

import json
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from simulated import records, run_verb, saved

from wqdesk.cli import main
from wqdesk.engine.core.folders import resource


@pytest.fixture
def files(tmp_path):
    return saved(records(days=40, awaiting=3), tmp_path / "lab.xlsx"), tmp_path / "m.wqmodel"


def test_train_and_predict_print_the_promised_keys_and_write_only_their_files(files, tmp_path, capsys):
    book, model = files
    before = book.read_bytes()
    trained = run_verb(capsys, "train", book, "--target", "bod5", "--inputs", "TP,COD (mg/L)", "--out", model)
    assert (trained["model"], trained["inputs"]) == ("auto", ["COD (mg/L)", "TP (mg/L)"])
    assert trained["metrics"].keys() >= {"r2", "rmse", "mae", "mape", "coverage"}
    rows = run_verb(capsys, "predict", model, book, "--limit", 100, "--out", tmp_path / "report.xlsx")["rows"]
    assert [row["row"] for row in rows] == list(range(2, 122))
    assert all(0 <= row["lower"] <= row["estimate"] <= row["upper"] for row in rows)
    blank = saved(records(days=80, awaiting=120)[120:], tmp_path / "later.csv")
    verdicts = {row["verdict"] for row in run_verb(capsys, "predict", model, blank, "--limit", 100)["rows"]}
    blank.unlink()
    assert verdicts >= {"likely_below", "borderline_below", "borderline_above", "likely_above"}
    assert {row["verdict"] for row in run_verb(capsys, "predict", model, book)["rows"]} == {None}
    assert sorted(file.name for file in tmp_path.iterdir()) == ["lab.xlsx", "m.wqmodel", "report.xlsx"]
    assert book.read_bytes() == before


def test_a_new_process_gives_the_same_numbers_without_qt_or_scikit_learn(files, capsys):
    book, model = files
    run_verb(capsys, "train", book, "--target", "BOD5", "--model", "rf", "--set", "trees=5", "--out", model)
    script = "import sys; sys.modules.update(sklearn=None, PySide6=None); from wqdesk.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", model, book, "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout) == run_verb(capsys, "predict", model, book)


def test_settings_and_options_reach_the_model(files, capsys):
    settings = "--set", "hidden=4,3", "--set", "optimiser=adam", "--set", "log_scale=no", "--delay", 3
    card = run_verb(capsys, "train", files[0], "--target", "BOD5", "--model", "bp", *settings, "--out", files[1])[
        "card"
    ]
    assert "Hidden units: 4,3; Activation: tanh; Optimizer: Adam" in card["BP network"]
    assert (card["Log scale"], card["Earlier results"]) == ("none", "used from 3 days after their sample")


def test_a_header_may_hold_a_comma_and_a_row_with_no_estimate_is_null(tmp_path, capsys):
    table = records(days=20).rename(columns={"TP (mg/L)": "Solids, total"})
    table.loc[0, ["COD (mg/L)", "Solids, total", "BOD5 (mg/L)"]] = np.nan
    book, model = saved(table, tmp_path / "lab.csv"), tmp_path / "m.wqmodel"
    trained = run_verb(capsys, "train", book, "--target", "BOD5", "--inputs", "Solids, total, COD", "--out", model)
    assert trained["inputs"] == ["COD (mg/L)", "Solids, total"]
    first = run_verb(capsys, "predict", model, book, "--limit", 50)["rows"][0]
    assert (first["estimate"], first["upper"], first["verdict"]) == (None, None, "cannot_assess")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train {book} --target Colour --out {model}", "no column"),
        ("train {book} --target BOD5 --set depth=3 --out {model}", "no setting"),
        ("train {book} --target BOD5 --model rf --set trees=many --out {model}", "whole number"),
        ("train {book} --target BOD5 --out {book}", "one of the input files"),
        ("train {book} --target BOD5 --out {model}/deeper/m.wqmodel", "no folder"),
        ("train {model} --target BOD5 --out {model}.2", "m.wqmodel"),
        ("predict {book} {book}", "not a wqdesk model"),
        ("predict {model} {book}", "cannot be opened"),
    ],
)
def test_bad_input_exits_with_one_plain_message(files, capsys, words, message):
    said = run_verb(capsys, *(word.format(book=files[0], model=files[1]) for word in words.split()))
    assert message in said
    assert "Traceback" not in said


def test_a_mistyped_input_to_do_without_is_refused(files, capsys):
    book, model = files
    run_verb(capsys, "train", book, "--target", "BOD5", "--model", "linear", "--out", model)
    assert "no input “TPP”" in run_verb(capsys, "predict", model, book, "--without", "TPP")
    assert "without TP" in run_verb(capsys, "predict", model, book, "--without", "tp")["rows"][-1]["note"]


def test_without_json_the_result_is_in_plain_words(files, capsys):
    assert main(["train", str(files[0]), "--target", "BOD5", "--out", str(files[1])]) == 0
    assert "samples it had not seen, its estimates of BOD5 were off by" in capsys.readouterr().out
    assert main(["predict", str(files[1]), str(files[0]), "--limit", "1"]) == 0
    printed = capsys.readouterr().out
    assert "3 results are pending." in printed and "a confirming sample." in printed


def test_the_example_matches_the_sewer_papers_table_and_says_that_it_is_simulated(capsys):
    columns = {
        each["analyte"]: each["values"] for each in run_verb(capsys, "inspect", resource("example.xlsx"))["columns"]
    }
    table_1 = {
        "cod": (196.62, 130.97, 693),
        "nh4n": (39.91, 26.81, 133),
        "tp": (3.84, 2.59, 26.4),
        "bod5": (88.53, 66.41, 438),
    }
    values = {name: np.array(columns[name], float) for name in table_1}
    for name, figures in table_1.items():
        assert [each(values[name]) for each in (np.nanmean, np.nanstd, np.nanmax)] == pytest.approx(figures, rel=0.02)
    assert np.corrcoef([each[:-16] for each in values.values()])[3, :3] == pytest.approx(
        [0.976, 0.745, 0.758], abs=0.01
    )
    assert np.isnan(values["bod5"]).sum() == 16
    assert "SIMULATED" in openpyxl.load_workbook(resource("example.xlsx")).active["A1"].value

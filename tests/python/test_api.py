import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from simulated import records, run_verb, saved

import wqdesk
from wqdesk.engine.core.folders import resource, shipped

BOD = "BOD5 (mg/L)"
pytestmark = pytest.mark.filterwarnings("ignore::wqdesk.api.WqdeskWarning")


@pytest.fixture(scope="module")
def table():
    return records(days=50, awaiting=6)


@pytest.fixture(scope="module")
def model(table):
    return wqdesk.train(table, target="BOD5", model="linear")


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(resource("example.xlsx"), "lab.xlsx")
    page = (shipped("docs") / "python.md").read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["rows"].estimate.notna().mean() > 0.9
    assert "Arsenic" in capsys.readouterr().out


def test_a_frame_a_file_and_the_command_line_agree(model, table, tmp_path, capsys):
    book = saved(table, tmp_path / "lab.xlsx")
    model.save(tmp_path / "m.wqmodel")
    rows = model.predict(table, limit=90)
    pd.testing.assert_frame_equal(wqdesk.load(str(tmp_path / "m.wqmodel")).predict(wqdesk.read(book), 90), rows)
    printed = pd.DataFrame(run_verb(capsys, "predict", tmp_path / "m.wqmodel", book, "--limit", 90)["rows"])
    columns = ["estimate", "lower", "upper", "verdict"]
    pd.testing.assert_frame_equal(printed[columns], rows[columns])
    assert rows.verdict.nunique() > 2


def test_rows_come_back_on_the_frames_own_index(model, table):
    expected = model.predict(table).estimate.to_numpy()
    for frame in (table.set_index("Date"), table.set_index(["Site", "Date"]), table.set_axis(table.index * 7 + 3)):
        rows = model.predict(frame)
        assert rows.index.equals(frame.index)
        assert rows.estimate.to_numpy() == pytest.approx(expected)
    with_a_gap = table.reindex([*table.index[:5], -1, *table.index[5:]])
    rows = model.predict(with_a_gap)
    assert np.isnan(rows.estimate[-1])
    assert rows.estimate.drop(-1).to_numpy() == pytest.approx(expected)


def test_one_row_of_inputs_alone_gets_an_estimate(model):
    rows = model.predict(pd.DataFrame({"COD (mg/L)": [200], "NH4-N (mg/L)": [32.5], "TP (mg/L)": [3.9]}, index=["a"]))
    assert rows.lower["a"] < 90 < rows.upper["a"]


def test_non_detects_and_text_survive_the_way_to_a_frame_and_back(table):
    frame = table.astype({BOD: object}).assign(Site=table.Site.replace("North", 'N\t"2"\nx'))
    frame.loc[:2, BOD] = ["<2", ">300", "ND"]
    once = wqdesk.read(frame).to_frame()
    assert once["BOD5 qualifier"][:4].tolist() == ["<", ">", "<", ""]
    assert once[BOD][:2].tolist() == [2, 300]
    assert once["COD (mg/L)"].tolist() == table["COD (mg/L)"].tolist()
    pd.testing.assert_frame_equal(wqdesk.read(once).to_frame(), once)


def test_reading_options_may_name_a_column_without_its_unit(table):
    assert wqdesk.read(table, roles={"TP": "note"}).to_frame()["TP (mg/L)"].dtype.kind == "O"


def test_reprs_are_short(model, table):
    assert repr(wqdesk.read(table)) == "<Samples: 150 samples of COD, NH4-N, TP and BOD5>"
    assert re.fullmatch(r"<Model: BOD5 from COD, NH4-N and TP, mean error [\d.]+ mg/L>", repr(model))


def test_a_leak_that_is_asked_for_is_a_warning(table):
    with pytest.warns(wqdesk.WqdeskWarning, match="Extra"):
        wqdesk.train(table.assign(Extra=table[BOD] * 2), "BOD5", ["COD", "Extra"], model="linear")


def test_errors_name_the_cause(model, table, tmp_path):
    book = saved(table, tmp_path / "lab.xlsx")
    for error, cause, call in (
        (wqdesk.UserError, "missing.xlsx", lambda: wqdesk.read(tmp_path / "missing.xlsx")),
        (TypeError, "The options are sheet", lambda: wqdesk.read(book, page=2)),
        (TypeError, "wqdesk.read", lambda: wqdesk.train(str(book), "BOD5")),
        (wqdesk.UserError, "Name each column", lambda: wqdesk.train(pd.DataFrame(np.eye(30)), "BOD5")),
        (wqdesk.UserError, "empty", lambda: model.predict(table[:0])),
        (wqdesk.UserError, "no setting “depth”", lambda: wqdesk.train(table, "BOD5", depth=3)),
        (wqdesk.UserError, "confidence", lambda: wqdesk.train(table, "BOD5", confidence=95)),
        (wqdesk.UserError, "COD", lambda: model.predict(table[["Date", BOD]])),
        (wqdesk.UserError, "not a number", lambda: model.predict(table, limit="high")),
        (wqdesk.UserError, "korea-rivers", lambda: wqdesk.sites(table, "BOD5", grades="korea")),
        (wqdesk.UserError, "pearson", lambda: wqdesk.select(table, "BOD5", method="best")),
        (wqdesk.UserError, "left as it is", lambda: model.save(book)),
        (wqdesk.UserError, "not a wqdesk model", lambda: wqdesk.load(book)),
    ):
        with pytest.raises(error, match=cause):
            call()


def test_sites_and_selection_agree_with_the_command_line(table, tmp_path, capsys):
    book = saved(table, tmp_path / "lab.xlsx")
    printed = pd.DataFrame(run_verb(capsys, "sites", book, "--test", "BOD5", "--grades", "china-rivers")["sites"])
    columns = ["mean", "results", "grade", "overall_grade"]
    found = wqdesk.sites(table, "BOD5", grades="china-rivers")
    pd.testing.assert_frame_equal(printed.set_index("site")[columns], found[columns], check_index_type=False)
    assert found["mean"].to_dict() == pytest.approx(table.groupby("Site")[BOD].mean().to_dict())
    graded = wqdesk.grades(table, "china-rivers")
    assert graded.loc[("North", "TP (mg/L)"), "mean"] == pytest.approx(
        table.query("Site == 'North'")["TP (mg/L)"].mean()
    )

    words = "select", book, "--target", "BOD5", "--method", "exhaustive", "--model", "linear", "--sizes", "1-2"
    ranking = wqdesk.select(table, "BOD5", model="linear", sizes=(1, 2))
    assert ranking.to_dict("records") == run_verb(capsys, *words)["ranking"] and len(ranking) == 6


def test_the_days_answer_is_that_of_the_command_line(model, table, tmp_path, capsys):
    book = saved(table, tmp_path / "lab.xlsx")
    model.save(tmp_path / "m.wqmodel")
    permit = tmp_path / "permit.toml"
    permit.write_text('limits = [{ test = "BOD5", value = 60, period = "calendar_month" }, { test = "TP", value = 4 }]')
    day = table["Date"].max()
    printed = run_verb(
        capsys, "today", book, "--model", tmp_path / "m.wqmodel", "--permit", permit, "--date", day.date()
    )
    answer = wqdesk.today(wqdesk.read(book), model, permit=permit, date=day)
    assert (answer.level, answer.text, answer.date) == (printed["level"], printed["answer"], day.date())
    for name in ("alerts", "periods"):
        pd.testing.assert_frame_equal(getattr(answer, name), pd.DataFrame(printed[name]), check_dtype=False)
    assert answer.level == "exceeded" and wqdesk.today(table, permit=permit).level != "clear"
    assert wqdesk.today(table).periods["status"].empty


def test_a_later_file_is_held_against_a_saved_setup(table, tmp_path):
    wqdesk.setup(saved(table, tmp_path / "lab.xlsx")).save(tmp_path / "setup.toml")
    assert not wqdesk.read(table, setup=tmp_path / "setup.toml").questions
    renamed = saved(table.rename(columns={"TP (mg/L)": "Phos"}), tmp_path / "later.xlsx")
    assert "Phos" in " ".join(wqdesk.read(renamed, setup=wqdesk.load_setup(tmp_path / "setup.toml")).questions)


def test_importing_the_package_loads_nothing_else():
    code = "import sys, wqdesk; print([name for name in sys.modules if name.startswith(('wqdesk.', 'numpy'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"

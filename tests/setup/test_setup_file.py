"""The setup file: its faults, its fuzzing, and its use on the command line."""

import contextlib
import datetime as dt
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from setup.works import BOD, COD, TSS, works
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.permit_file import Permit, save_permit
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection
from wqdesk.engine.setup.declaration import DeclaredColumn, Point, Setup
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.setup.toml_text import parse_toml, toml_text
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import read_text
from wqdesk.engine.workspace.setup_file import SetupFile, load_setup_file, parse_setup_file, read_under_setup

SHEET = works(12).assign(Site="Outfall").to_csv(index=False)
WHOLE = SetupFile(
    replace(propose(read_text(SHEET)), other_site_names={"001": "Outfall"}, reading=ReadOptions(date_order="mdy")),
    (ScheduleCorrection(BOD, weekdays=frozenset({0, 2}), turnaround_days=9),),
    Permit((Limit(45, "Effluent TSS", unit="mg/L", first_day=dt.date(2026, 1, 1)),)),
)
TEXT = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
VALUES = st.recursive(
    st.one_of(
        TEXT,
        st.integers(-9, 2**40),
        st.booleans(),
        st.floats(-1e9, 1e9),
        st.dates(),
        st.sampled_from(["", "site", "date", "note", "cod", "Effluent", COD]),
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


def test_a_file_keeps_the_setup_the_sampling_days_and_the_permit(tmp_path):
    WHOLE.save(tmp_path / "setup.toml")
    assert load_setup_file(tmp_path / "setup.toml") == WHOLE


@given(st.lists(TEXT, min_size=3, max_size=3, unique=True), TEXT)
def test_any_text_of_the_users_comes_back(headers, point):
    columns = (
        DeclaredColumn(headers[0], point=point, name=point, other_headers={headers[1]: "mg/L"}),
        DeclaredColumn(headers[2]),
    )
    file = SetupFile(
        Setup(points=(Point(point),), columns=columns, sites=(point,), other_site_names={headers[0]: point})
    )
    assert parse_setup_file(file.text()) == file


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 2", "newer wqdesk"),
        ('kind = "plant"', 'kind = "lake"', "plant, sewer and river"),
        ('test = "ss"', 'tset = "ss"', "“tset” is not known"),
        ('test = "ss"', 'test = "sludge age"', "not a known test"),
        ('point = "Influent"', 'point = "Inlet"', "“Inlet” is not in the list"),
        ('stream = "influent"', 'stream = "effluent"', "must have the stream"),
        (f'header = "{TSS}"', f'header = "{COD}"', "listed twice"),
        ('role = "site"', 'role = "date"', "listed twice"),
        ('unit = "MGD"', "unit = 3", "in quotes"),
        ('"wed"', '"wen"', "weekdays"),
        ("turnaround_days = 9", "turnaround_days = 366", "at most 365"),
        ("value = 45", 'value = "45"', "Limit 1 has a mistake"),
        ('test = "Effluent TSS"', 'test = "Effluent DO"', "at_least"),
        ("[reading]", "[reading", "not valid TOML"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, said):
    assert old in WHOLE.text()
    (path := tmp_path / "setup.toml").write_text(WHOLE.text().replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=f"setup.toml cannot be opened.*{said}"):
        load_setup_file(path)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    (path := tmp_path_factory.mktemp("fuzz") / "lab.csv").write_text(SHEET, encoding="utf-8")
    return path


@settings(max_examples=300)
@given(st.data())
def test_a_file_with_any_value_changed_is_used_or_refused_plainly(sheet, data):
    document = parse_toml(WHOLE.text())
    tables = [document, document["reading"], document["permit"], *document["columns"][-2:], *document["points"]]
    table = data.draw(st.sampled_from([*tables, *document["sampling"], *document["permit"]["limits"]]))
    fields = ReadOptions.__dataclass_fields__ if table is document["reading"] else ("role", "other_headers", "site")
    table[data.draw(st.sampled_from([*table, *fields]))] = data.draw(VALUES)
    with contextlib.suppress(UserError):
        read_under_setup([sheet], parse_setup_file(toml_text(document)))


@settings(max_examples=200)
@given(
    st.integers(0, len(WHOLE.text())), st.integers(0, 30), st.text(max_size=4) | st.sampled_from(["nan", "inf", "["])
)
def test_a_file_with_any_text_changed_is_read_or_refused_plainly(start, length, new):
    text = WHOLE.text()
    with contextlib.suppress(UserError):
        assert parse_setup_file(text[:start] + new + text[start + length :]).setup.columns


def test_a_scheduled_run_uses_the_setup_and_its_permit(tmp_path, capsys):
    setup, permit, model = (tmp_path / name for name in ("setup.toml", "permit.toml", "m.wqmodel"))
    table = works(120)
    table.loc[119, TSS] = 60
    lab = saved(table, tmp_path / "lab.csv")
    save_permit(permit, [Limit(45, "Effluent TSS")])
    assert run_verb(capsys, "setup", lab, "--permit", permit, "--out", setup)["kind"] == "plant"
    assert "left as it is" in run_verb(capsys, "setup", lab, "--out", permit)
    run_verb(capsys, "train", lab, "--setup", setup, "--target", "Effluent BOD5", "--out", model)
    estimates = run_verb(capsys, "predict", model, lab, "--setup", setup)["rows"]

    saved(table.rename(columns={TSS: "Filter 2"}), lab)
    found = run_verb(capsys, "today", lab, "--setup", setup)
    assert "setup_differs" in [notice["code"] for notice in found["notices"]]
    assert "no question 2" in run_verb(capsys, "setup", lab, "--setup", setup, "--answer", "2=0", "--out", setup)
    assert run_verb(capsys, "setup", lab, "--setup", setup, "--answer", "1=0", "--out", setup)["questions"] == []
    assert run_verb(capsys, "today", lab, "--setup", setup)["alerts"][0]["kind"] == "measured_breach"
    assert run_verb(capsys, "predict", model, lab, "--setup", setup)["rows"] == estimates

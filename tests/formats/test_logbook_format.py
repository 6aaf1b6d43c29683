"""logbook-1.sqlite and logbook-2.sqlite are logbooks of formats 1 and 2. Every later version must read them, so they
are never made again.

Both hold simulated data: a straight line at 90% trained on `upto(60)`, and then the first three sheets of `week`, on
two Mondays. The second also has a plant called South, with a named model, a setting, a renamed site, a note, and an
import that was undone.

logbook-3.sqlite has the same simulated samples with a setup, a journal and an archived plant.
setup-1.toml is its setup.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from logbook.bench import BOD, COD, TP, Lab, awaiting, counts, upto
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.entries import all_entries, track_entries
from wqdesk.engine.logbook.imports import list_imports, undo_import
from wqdesk.engine.logbook.repository import recall_layout, targets, version_id
from wqdesk.engine.logbook.saved_state import load_saved_state
from wqdesk.engine.monitoring.audit import recompute, rows_left_out
from wqdesk.engine.samples.matching import match_limit
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.batch import open_workspace
from wqdesk.engine.workspace.setup_file import load_setup_file

FOLDER = Path(__file__).parent


def week():
    """The sheet at each opening: 18 new rows, a corrected COD, and their results with 6 more rows, and all."""
    corrected = upto(84)
    corrected.loc[77, COD] += 10
    return awaiting(upto(78), 60), awaiting(corrected[:78], 60), awaiting(corrected, 78), corrected


def copy_of(number, folder):
    return Logbook(shutil.copy(FOLDER / f"logbook-{number}.sqlite", folder / "log.sqlite"))


@pytest.fixture(params=[1, 2])
def logbook(request, tmp_path):
    return copy_of(request.param, tmp_path)


def test_it_gives_the_same_review_and_the_same_estimates_again(logbook, capsys):
    before = logbook.path.read_bytes()
    found = run_verb(capsys, "review", logbook.path)["targets"][0]
    assert (found["matched"], found["pending"], found["drift"]) == (18, 6, False)
    assert found["mae"] == pytest.approx(6.7580, abs=1e-4)
    assert all(recompute(logbook, number).agrees for number in range(1, 26))
    assert logbook.path.read_bytes() == before


def test_the_lab_goes_on_working_in_it(logbook, tmp_path):
    state, notices = load_saved_state(logbook)
    plant = state.plants[0]
    assert (state.lab, plant.limits, notices) == ("Simulated lab", (Limit(120, "BOD5", source="Permit"),), [])
    with logbook.reading() as db:
        assert recall_layout(db, "layout").date_order == "dmy"
    lab = Lab(tmp_path, plant.models[0])
    assert counts(lab.open(week()[-1])) == (0, 0, 6, 0)
    assert list(lab.track().entries.results) == list(upto(84)[BOD][60:])


def test_format_1_is_converted_whole_at_the_first_write(tmp_path):
    def query(path, text):
        with closing(sqlite3.connect(path)) as db:
            return db.execute(text).fetchall()

    kept = (
        "SELECT * FROM estimates",
        "SELECT * FROM model_files",
        "SELECT * FROM blocks",
        "SELECT id, sample, seen, source, row, cell, value, qualifier FROM results",
        "SELECT id, made, model, program, blocks, left_out FROM runs",
        "SELECT id, target, taken, latest, standing, result, mark FROM samples",
        "SELECT id, terms, kept, in_use, withdrawn FROM limits",
    )
    logbook = copy_of(1, tmp_path)
    before = [query(logbook.path, text) for text in kept]
    with pytest.raises(KeyboardInterrupt), logbook.writing():
        raise KeyboardInterrupt
    assert query(logbook.path, "PRAGMA user_version") == [(1,)]
    with logbook.writing() as db:
        assert "The model was trained on them" in rows_left_out(db, 1)[0][-1]
        latest = list_imports(db)[0]
    assert [query(logbook.path, text) for text in kept] == before
    Logbook(new := tmp_path / "new.sqlite").create()
    for text in ("SELECT type, name FROM sqlite_master ORDER BY name", "PRAGMA user_version"):
        assert query(logbook.path, text) == query(new, text)
    assert query(logbook.path, "PRAGMA foreign_key_check") == []
    assert [(version_id(load_saved_state(logbook)[0].plants[0].models[0]),)] == query(
        logbook.path, "SELECT id FROM models"
    )

    undo_import(logbook, latest.number)
    with logbook.reading() as db:
        entries = track_entries(db, 1)
    assert (len(entries), entries.answered.sum()) == (18, 0)


def test_format_2_keeps_a_second_plant(tmp_path):
    logbook = copy_of(2, tmp_path)
    _, south = load_saved_state(logbook)[0].plants
    assert (south.name, south.settings, [*south.model_names.values()]) == ("South", {"colour": "blue"}, ["Winter"])
    assert len(south.profiles[0].extract.days) == 72 and len(south.disowned_files) == 1
    with logbook.for_plant(south.key).reading() as db:
        (target,) = targets(db)
        standing, entries = track_entries(db, target), all_entries(db, target)
    assert (len(standing), len(entries)) == (12, 15) and set(standing.sites) == {"Inlet 001", "North", "South"}
    assert "without TP" in standing.notes[-1]
    assert all(recompute(logbook, int(number)).agrees for number in entries.numbers)


def test_format_2_is_converted_whole_at_the_first_write(tmp_path):
    def dump(path):
        with closing(sqlite3.connect(path)) as db:
            return {line for line in db.iterdump() if line.startswith("INSERT")}

    logbook = copy_of(2, tmp_path)
    before = dump(logbook.path)
    with logbook.writing():
        pass
    assert before <= dump(logbook.path)
    assert [plant.awaits_setup for plant in load_saved_state(logbook)[0].plants] == [True, True]


def test_a_plant_gets_its_setup_from_its_workbook_and_keeps_its_model_and_limit(logbook, launch, home, tmp_path):
    lab = saved(week()[-1], tmp_path / "lab.csv")
    with closing(sqlite3.connect(logbook.path)) as db, db:
        if db.execute("PRAGMA user_version").fetchone() == (1,):
            db.execute("UPDATE settings SET value = ? WHERE name = 'workbook'", [json.dumps([[str(lab)], None])])
        else:
            db.execute("UPDATE plants SET workbook = ? WHERE id = '1'", [json.dumps([[str(lab)], None])])
    home.mkdir()
    shutil.copy(logbook.path, home / "logbook.sqlite")
    app = launch(saved(week()[-1][["Date", "Site", BOD]], tmp_path / "results.csv"))
    assert app.workspace.plant.setup is None
    app.open(lab)
    assert "setup_adopted" in app.codes() and not app.workspace.samples.questions
    app.window.close()

    app = launch()
    workspace = app.workspace
    assert workspace.plant.setup.column(COD).test == "cod" and "setup_adopted" not in app.codes()
    assert (
        len(workspace.assessed) == 1 and match_limit(workspace.limits[0].target, "", workspace.samples.results).heading
    )
    app.open(saved(week()[-1].rename(columns={COD: "Reading 4"}), lab))
    assert "setup_differs" in app.codes()


def test_format_3_keeps_a_setup_a_journal_and_an_archived_plant(tmp_path):
    logbook = copy_of(3, tmp_path)
    state, notices = load_saved_state(logbook)
    assert [plant.archived for plant in state.plants] == [False, True] and not notices
    assert all(recompute(logbook, number).agrees for number in range(1, 26))

    later = week()[-1].rename(columns={COD: "Reading 4"}).replace("North", "N.")
    workspace = open_workspace(read([saved(later, tmp_path / "later.csv")]), logbook=logbook.path)
    columns = {column.name: column for column in workspace.samples.results}
    assert not workspace.samples.questions and "North" in workspace.samples.site_names
    assert columns[COD].heading.short_name == "Effluent COD" and workspace.initials == "XX"
    assert not columns[TP].has_value[5]
    workspace.estimate()
    assert counts(workspace.log()) == (0, 0, 6, 0)


def test_a_setup_file_of_format_1_opens_whole(tmp_path):
    file = load_setup_file(FOLDER / "setup-1.toml")
    plant = load_saved_state(copy_of(3, tmp_path))[0].plants[0]
    assert (file.setup, file.permit.limits) == (plant.setup, plant.limits)
    assert (file.sampling[0].weekdays, file.sampling[0].turnaround_days) == ({0, 2}, 9)

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from logbook.bench import TRAINED, Lab, awaiting, counts, upto
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.plant import Plant, SavedState
from wqdesk.engine.logbook.saved_state import load_saved_state, save_state
from wqdesk.engine.models.model_file import save_model

RUN = "import sys; from wqdesk.cli import main; sys.exit(main(sys.argv[1:]))"
# With a tiny cache, the half-done transaction has reached the file itself by the time that it stops.
HALTING = """
import time
from wqdesk.engine.logbook.sheet_import import SheetImport
add = SheetImport.insert_many
def halting(sheet, table, **columns):
    sheet.db.execute("PRAGMA cache_size = 1")
    numbers = add(sheet, table, **columns)
    if table == "estimates":
        print("writing", flush=True)
        time.sleep(100)
    return numbers
SheetImport.insert_many = halting
"""


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    lab.open(awaiting(upto(TRAINED + 12)))
    save_model(lab.model, tmp_path / "m.wqmodel")
    sheet = saved(awaiting(upto(TRAINED + 900)), tmp_path / "more.csv")
    lab.words = ["predict", tmp_path / "m.wqmodel", sheet, "--logbook", lab.logbook.path]
    return lab


def child(lab, before=""):
    command = [sys.executable, "-c", f"{before}\n{RUN}", *map(str, lab.words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_kill_in_mid_write_loses_nothing(lab, capsys):
    before, size = lab.dump(), lab.logbook.path.stat().st_size
    with child(lab, HALTING) as writer:
        assert writer.stdout.readline() == "writing\n"
        writer.kill()
    assert lab.logbook.path.stat().st_size > size
    assert run_verb(capsys, "review", lab.logbook.path)["pending"] == 12 and lab.dump() == before
    run_verb(capsys, *lab.words)
    assert len(lab.entries()) == 900


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on the size of files")
def test_a_full_disk_loses_nothing(lab):
    before, room = lab.dump(), lab.logbook.path.stat().st_size + 20_000
    with child(lab, f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))") as writer:
        message = writer.communicate()[1]
    assert writer.returncode == 2 and "is full" in message and "Traceback" not in message
    assert lab.dump() == before


def test_two_copies_at_once_log_each_sample_once(lab):
    with child(lab) as first, child(lab) as second:
        outputs = [each.communicate()[0] for each in (first, second)]
    assert first.returncode == second.returncode == 0
    assert sorted("888 new estimates" in text for text in outputs) == [False, True]
    assert len(lab.entries()) == 900


def test_a_copy_that_holds_the_file_is_waited_for_and_then_named(lab, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.2)
    with Logbook(lab.logbook.path).writing(), pytest.raises(UserError, match="Another program"):
        lab.open(upto(TRAINED + 12))
    assert counts(lab.open(upto(TRAINED + 12))) == (0, 0, 12, 0)


def test_two_copies_keep_each_others_limits(lab):
    save_state(lab.logbook, SavedState(), SavedState(plants=(Plant(limits=(Limit(30, "BOD5"),), models=(lab.model,)),)))
    save_state(Logbook(lab.logbook.path), SavedState(), SavedState(plants=(Plant(limits=(Limit(125, "COD"),)),)))
    (plant,) = load_saved_state(lab.logbook)[0].plants
    assert [limit.value for limit in plant.limits] == [30, 125] and len(plant.models) == 1


def spoil(path, how):
    content = path.read_bytes()
    if how in ("newer", "other database"):
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 4" if how == "newer" else "PRAGMA application_id = 0")
    else:
        spoilt = {"cut short": content[:9000], "scribbled": content[:-8192] + b"\xff" * 8192, "one byte": b"x"}
        path.write_bytes(spoilt.get(how, b"Date,COD\n" * 50))


@pytest.mark.parametrize("how", ["newer", "other database", "cut short", "scribbled", "one byte", "text"])
def test_a_file_that_is_no_sound_logbook_is_left_as_it_is(lab, capsys, how):
    spoil(lab.logbook.path, how)
    before = lab.logbook.path.read_bytes()
    assert "was not changed" in run_verb(capsys, *lab.words)
    assert lab.logbook.path.read_bytes() == before


def test_a_backup_is_whole_and_replaces_nothing(lab, tmp_path):
    lab.logbook = lab.logbook.copy_to(tmp_path / "back?up #1 %20.sqlite")
    assert len(lab.entries()) == 12
    with pytest.raises(UserError, match="already exists"):
        lab.logbook.copy_to(tmp_path / "lab.csv")

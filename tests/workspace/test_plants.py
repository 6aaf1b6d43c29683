"""Whose records are these? The workspace's rules, with no window."""

import numpy as np
import pandas as pd
import pytest
from logbook.bench import BOD, COD, NH4, TP, TRAINED, awaiting, trained, truth, upto
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.logbook.entries import track_entries
from wqdesk.engine.logbook.repository import version_id
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.workspace import Workspace

END = TRAINED + 12
LIMIT = Limit(120, "BOD5")
TESTS = [COD, NH4, TP, BOD]


def twin(end=END):
    """Another plant with the same template, sites, days and sample IDs."""
    return upto(end, truth(400, seed=9))


class Session:
    """One run of the program, on the logbook in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = Workspace()
        self.workspace.use_logbook(OpenLogbook.load(folder / "log.sqlite", create=True), bring_along=True)

    def open(self, table, name):
        self.workspace.open(read([saved(table, self.folder / name)]))
        return self.log()

    def log(self):
        self.workspace.estimate()
        self.workspace.remember_workbook()
        self.workspace.saving()(SILENT)
        return self.workspace.log()

    def stored(self):
        return (self.folder / "log.sqlite").read_bytes()


@pytest.fixture
def north(tmp_path):
    session = Session(tmp_path)
    session.open(awaiting(upto(END)), "north.csv")
    session.workspace.add_model(trained())
    session.workspace.set_limits([LIMIT])
    session.workspace.set_setting("colour", "blue")
    assert session.log().estimates == 12
    return session


def later(days=40):
    return awaiting(upto(END + 3 * days)[END:], END + 3 * days - 6)


ORDINARY = {
    "a new row": lambda: awaiting(upto(END + 1)),
    "sorted": lambda: upto(END).sort_values(COD),
    "next year": later,
    "one day": lambda: awaiting(later(1), END),
    "a storm": lambda: later(2).assign(**{test: later(2)[test] * 4 for test in TESTS}),
    "a new site and a new test": lambda: later().replace("North", "East").assign(**{"TN (mg/L)": later()[NH4] + 3}),
    "every site renamed": lambda: upto(END).assign(Site=upto(END)["Site"] + " 001"),
    "another unit": lambda: upto(END).assign(**{TP: upto(END)[TP] * 1000}).rename(columns={TP: "TP (µg/L)"}),
    "results alone": lambda: upto(END)[TRAINED:][["Date", "Site", BOD]],
    "every date corrected": lambda: upto(END).assign(Date=upto(END)["Date"] + pd.Timedelta(days=1)),
    "an old copy": lambda: upto(90),
}
UNRELATED = {
    "the same days": (twin, "different results"),
    "one day with the same IDs": (lambda: twin()[-3:], "different results"),
    "only its results": (lambda: twin()[["Date", "Site", BOD]], "different results"),
    "other sites": (lambda: later().assign(Site=later()["Site"] + " Weir"), "none of the sites"),
    "other tests": (lambda: later().rename(columns={NH4: "Zinc", TP: "Colour", BOD: "pH"}), "columns are new"),
    "other levels": (lambda: later().assign(**{test: later()[test] / 9 for test in TESTS}), "far from"),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_use_draws_no_question(north, case):
    north.open(ORDINARY[case](), "another name.csv")
    assert north.workspace.question is None and len(north.workspace.state.plants) == 1


@pytest.mark.parametrize("case", UNRELATED)
def test_other_records_are_asked_about_before_anything_is_written(north, case):
    make, reason = UNRELATED[case]
    before = north.stored()
    (notice,) = north.open(make(), "south.csv").notices
    assert notice.code == "other_records" and reason in notice.text
    north.workspace.set_limits([Limit(5)])
    north.log()
    assert north.stored() == before


def test_each_plant_keeps_its_own_and_is_recognised_by_its_records(north, tmp_path):
    workspace = north.workspace
    north.open(awaiting(twin()), "south.csv")
    workspace.set_limits([*workspace.limits, Limit(30, "COD")])
    workspace.assign(workspace.add_plant("South"))
    assert (workspace.models, workspace.limits, workspace.setting("colour")) == ((), (Limit(30, "COD"),), None)
    workspace.add_model(trained(seed=1))
    workspace.rename_model(workspace.models[0], "Winter")
    assert north.log().estimates == 12

    again = Session(tmp_path)
    workspace = again.workspace
    assert workspace.plant.title == "South" and workspace.model_name(workspace.models[0]) == "Winter"
    assert again.open(upto(END), "copy.csv").results == 12
    assert (workspace.plant.title, workspace.limits, workspace.setting("colour")) == ("north", (LIMIT,), "blue")
    assert [*map(version_id, workspace.models)] == [version_id(trained())]
    assert again.open(twin(), "another copy.csv").results == 12 and workspace.plant.title == "South"

    # With no sample in common, twin plants are told apart by the file's name, or else asked about.
    again.open(later(), "north2027.csv")
    assert workspace.question is None and workspace.plant.title == "north"
    again.open(later(80)[-30:], "export.csv")
    assert "equally well" in workspace.question.text
    with pytest.raises(UserError, match="already"):
        workspace.add_plant("SOUTH")


def test_a_file_taken_on_the_users_word_is_repaired_by_the_right_workbook(north):
    north.open(upto(END), "north.csv")
    north.open(twin(END + 6), "south.csv")
    north.workspace.assign(north.workspace.state.current)
    assert north.log().corrections == 12
    assert north.open(upto(END), "north.csv").corrections == 12


def test_files_are_only_looked_at_until_something_is_made_for_them(tmp_path):
    session = Session(tmp_path)
    workspace = session.workspace
    session.open(upto(END), "north.csv")
    session.open(twin(), "south.csv")
    assert [plant.title for plant in workspace.state.plants] == ["south"]
    workspace.set_setting("colour", "blue")
    session.open(upto(END), "north.csv")
    assert workspace.question is None and workspace.setting("colour") is None
    session.open(twin(), "south.csv")
    assert workspace.setting("colour") == "blue"


def test_the_example_changes_nothing_of_the_labs(north):
    workspace = north.workspace
    before = north.stored()
    workspace.open(read([resource("example.xlsx")]))
    workspace.set_limits([Limit(7)])
    workspace.set_models([])
    workspace.set_setting("colour", "red")
    north.log()
    north.open(awaiting(upto(END)), "north.csv")
    workspace.practice.remove()
    assert workspace.models and workspace.limits == (LIMIT,) and north.stored() == before


class Commands:
    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys
        self.logbook = folder / "log.sqlite"
        save_model(trained(), folder / "m.wqmodel")

    def predict(self, table, name, *words):
        sheet = saved(table, self.folder / name)
        found = run_verb(self.capsys, "predict", self.folder / "m.wqmodel", sheet, "--logbook", self.logbook, *words)
        if isinstance(found, str):
            return found
        return [notice["code"] for notice in found["notices"] if notice["code"] == "other_records"]

    def review(self, *words):
        return run_verb(self.capsys, "review", self.logbook, *words)


def test_the_command_line_leaves_other_records_unlogged_until_their_plant_is_named(tmp_path, capsys):
    run = Commands(tmp_path, capsys)
    assert run.predict(awaiting(twin()), "south.csv") == ["other_records"] and run.review()["pending"] == 0
    assert run.predict(awaiting(upto(END)), "north.csv", "--plant", "North") == []
    assert run.predict(twin(), "south.csv") == ["other_records"] and run.review()["matched"] == 0
    assert run.predict(awaiting(twin()), "south.csv", "--plant", "South") == []
    assert run.predict(twin(), "south.csv") == []
    assert [run.review("--plant", name)["matched"] for name in ("north", "south")] == [0, 12]
    assert "belongs to North" in run.predict(upto(END), "north.csv", "--plant", "Nroth")
    assert "North and South" in run.review("--plant", "East")


def test_an_import_is_undone_and_stays_on_record(tmp_path, capsys):
    run = Commands(tmp_path, capsys)
    run.predict(awaiting(upto(END)), "north.csv")
    run.predict(awaiting(upto(END), END - 3), "north.csv")
    right = run.review()
    wrong = awaiting(twin(END + 6), END)
    run.predict(wrong, "south.csv", "--plant", "north")
    assert run.review() != right

    assert run.review("--undo", 3) == right
    imports = run.review("--imports")["imports"]
    assert [(each["number"], bool(each["undone"])) for each in imports] == [(3, True), (2, False), (1, False)]
    assert imports[0]["results"] == 12
    assert run.predict(wrong, "south.csv") == ["other_records"] and run.review() == right
    assert "no import 3" in run.review("--undo", 3)
    run.predict(upto(END), "north.csv")
    assert (run.review()["matched"], run.review()["pending"]) == (12, 0)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_opened_in_between_each_sample_counts_once_with_its_own_result(tmp_path, seed):
    random = np.random.default_rng(seed)
    dropped = ["Sample ID"] if seed % 2 else []
    right, other = (table.drop(columns=dropped) for table in (upto(END + 48), twin(END + 48)))
    session = Session(tmp_path)
    session.workspace.add_model(trained())
    copies = []
    for end in range(END, END + 49, 12):
        sheet = awaiting(right[:end], end - 12)
        mistyped = sheet.copy()
        mistyped.loc[end - 13, BOD] += 20
        for table in (mistyped, sheet):
            session.open(table.sample(frac=1, random_state=seed), "lab.csv")
            assert session.workspace.question is None
            copies.append(table)
        strays = (
            (copies[random.integers(len(copies))], "backup.csv"),
            (other[:end], "south.csv"),
            (other[:end], "lab.csv"),
            (right[TRAINED : end - 6][["Date", "Site", BOD]], "results.csv"),
        )
        for place in random.integers(len(strays), size=2):
            session.open(*strays[place])
    session.open(right, "lab.csv")
    with session.workspace.logbook.reading() as db:
        assert sorted(track_entries(db, 1).results) == sorted(right[BOD][TRAINED:])

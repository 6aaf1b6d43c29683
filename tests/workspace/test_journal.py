"""The journal is only added to, belongs to one plant, and holds in scheduled runs too."""

import sqlite3
from contextlib import closing

import pytest
from setup.works import TSS, works
from simulated import run_verb, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, unqueried
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.workspace import Workspace


def opened(folder):
    workspace = Workspace()
    workspace.use_logbook(OpenLogbook.load(folder / "log.sqlite", create=True), bring_along=True)
    return workspace


def test_two_running_copies_lose_none_of_each_others_entries(tmp_path):
    first, second = opened(tmp_path), opened(tmp_path)
    for workspace, initials in ((first, "AB"), (second, "CD"), (first, "AB"), (first, "")):
        workspace.add_to_journal("note", {"text": "=1+1"}, initials)
        workspace.saving()(SILENT)
    again = opened(tmp_path)
    assert [entry.initials for entry in again.journal("note")] == ["AB", "CD", "AB", ""]
    assert again.initials == "AB" and again.journal("other") == ()
    again.switch_plant(again.add_plant("South"))
    assert again.journal("note") == ()
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as db, pytest.raises(sqlite3.IntegrityError):
        db.execute("DELETE FROM journal")


def test_an_answer_given_in_the_window_holds_in_a_scheduled_run(tmp_path, capsys):
    def exceedances():
        found = run_verb(capsys, "today", lab, "--logbook", tmp_path / "log.sqlite", "--date", "2026-06-20")
        return [alert for alert in found["alerts"] if alert["kind"] == "measured_breach"]

    table = works(60)
    table.loc[58, TSS] = 50
    workspace = opened(tmp_path)
    workspace.open(read([lab := saved(table, tmp_path / "lab.csv")]))
    workspace.set_limits([Limit(45, "Effluent TSS")])
    workspace.saving()(SILENT)
    assert len(exceedances()) == 1

    samples = workspace.samples
    workspace.add_to_journal("note", {})
    assert workspace.samples is samples
    query = unqueried(samples, samples.results[-1], 58)
    workspace.add_to_journal(ANSWER, answer_content(samples, query, Decision.LEAVE_OUT, "Filter tore"), "AB")
    workspace.saving()(SILENT)
    assert not workspace.samples.results[-1].has_value[58] and exceedances() == []

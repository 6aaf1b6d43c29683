"""Everyday slips, after which each sample must still count once, with its right result."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from logbook.bench import BOD, COD, NH4, TP, TRAINED, Lab, awaiting, counts, set_day, trained, truth, upto
from simulated import samples_of

from wqdesk.engine.core.text import Message
from wqdesk.engine.logbook.entries import estimate_days, track_entries
from wqdesk.engine.logbook.imports import undo_import
from wqdesk.engine.monitoring.audit import recompute, rows_left_out
from wqdesk.engine.report.views.logbook import standing_texts
from wqdesk.engine.report.views.track_record import track_text
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

END = TRAINED + 12


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def tally(lab):
    track = lab.track()
    return len(track.entries), track.matched.sum(), track.pending.sum()


def codes(done):
    return [notice.code for notice in done.notices]


@pytest.mark.parametrize("inputs", [(COD,), (COD, NH4, TP)])
def test_a_renamed_site_is_one_site(tmp_path, inputs):
    full = upto(END + 6).drop(columns="Sample ID")
    lab = Lab(tmp_path, train(samples_of(full[:TRAINED]), Recipe(BOD, inputs, "linear")))
    lab.open(awaiting(full[:END], END - 9))
    lab.open(awaiting(full[:END], END - 6))
    renamed = full.replace("Inlet", "Inlet 001")[::-1]
    done = lab.open(renamed.assign(**{BOD: awaiting(full, END)[BOD]}), "new name.csv")
    assert counts(done) == (6, 0, 6, 0) and codes(done) == ["site_renamed"]
    assert counts(lab.open(awaiting(full[:END], END - 6))) == (0, 0, 0, 0)
    assert counts(lab.open(renamed[["Date", "Site", BOD]][:6], "results.csv", estimating=False)) == (0, 0, 6, 0)
    assert tally(lab) == (15, 15, 0) and list(lab.track().by_site) == ["Inlet 001", "North", "South"]


@pytest.mark.parametrize(("column", "slip"), [("Date", pd.Timestamp("2072-04-14")), ("Site", "Nrth")])
@pytest.mark.parametrize("name", ["lab.csv", "copy.csv"])
def test_a_label_corrected_as_the_result_is_typed_leaves_one_sample(tmp_path, column, slip, name):
    lab = Lab(tmp_path, trained(dropping=("Sample ID",)))
    full = upto(END).drop(columns="Sample ID")
    mistyped = awaiting(full)
    mistyped.loc[END - 2, column] = slip
    lab.open(mistyped)
    lab.open(full.sort_values(COD), name)
    assert tally(lab) == (12, 12, 0)


def test_next_months_results_under_reused_ids_replace_nothing(lab):
    full = upto(TRAINED + 24).assign(**{"Sample ID": [f"B{number % 12}" for number in range(TRAINED + 24)]})
    first, second = full[TRAINED:END], full[END:]
    lab.open(awaiting(first), "first.csv")
    lab.open(first[:-1][["Sample ID", BOD]], "results.csv", estimating=False)
    done = lab.open(second[["Sample ID", BOD]], "results.csv", estimating=False)
    assert counts(done) == (0, 0, 0, 0) and codes(done) == ["unmatched"] and "12 results" in done.notices[0].text
    lab.open(awaiting(second), "second.csv")
    lab.open(first, "first.csv")
    assert counts(lab.open(second[["Sample ID", BOD]], "results.csv", estimating=False)) == (0, 0, 12, 0)
    assert list(lab.track().entries.results) == list(full[BOD][TRAINED:])


def test_a_result_that_matches_nothing_is_reported_by_its_cell(lab):
    lab.open(awaiting(upto(END)))
    results = upto(END)[TRAINED:][["Sample ID", BOD]].replace("S0305", "S3005")
    done = lab.open(results, "results.csv", estimating=False)
    assert counts(done) == (0, 0, 11, 0) and [(each.code, each.cell) for each in done.notices] == [("unmatched", "B7")]


def test_only_a_later_copy_corrects_a_result(lab):
    full = upto(END + 3)
    lab.open(awaiting(full[:END]))
    lab.open(full[:END])
    changed = full.copy()
    changed.loc[TRAINED, BOD] += 10
    assert codes(lab.open(changed[: END - 3], "old.csv")) == ["result_differs"]
    assert counts(lab.open(awaiting(full[: END - 3]))) == (0, 0, 0, 0)
    assert counts(lab.open(awaiting(changed, END), "next week.csv")) == (3, 0, 0, 1)
    assert codes(lab.open(full[:END])) == ["result_differs"]
    assert lab.track().entries.results[0] == changed[BOD][TRAINED]


def test_undone_entries_stay_for_the_auditor_and_the_file_can_be_entered_again(lab):
    sheet = awaiting(upto(END))
    lab.open(sheet[:-3])
    sheet.loc[TRAINED, COD] += 50
    undo_import(lab.logbook, lab.open(sheet).number)
    assert tally(lab) == (9, 0, 9) and lab.track().entries.revisions.max() == 1
    assert list(standing_texts(lab.entries())).count("Import undone") == 4 and recompute(lab.logbook, 13).agrees
    assert counts(lab.open(sheet)) == (3, 1, 0, 0) and tally(lab) == (12, 0, 12)


def test_only_incubating_samples_are_pending(lab):
    sheet = upto(TRAINED + 3 * 120)
    is_bod_day = sheet["Date"].dt.day_of_week == sheet["Date"].iloc[-7].weekday()
    sheet[BOD] = sheet[BOD].where((sheet.index < TRAINED) | (is_bod_day & (sheet.index < len(sheet) - 12)))
    ahead = upto(len(sheet) + 30)[len(sheet) :][["Sample ID", "Date", "Site"]]
    assert lab.open(pd.concat([sheet, ahead])).estimates == sheet[BOD].isna().sum()
    assert lab.track().pending.sum() == 3 and "3 results are pending" in track_text(lab.track())


def test_a_sample_from_a_daily_file_is_not_awaited_for_ever(lab):
    full = awaiting(upto(TRAINED + 3 * 60))
    lab.open(full[TRAINED : TRAINED + 3], "first.csv")
    lab.open(full[-3:], "last.csv")
    assert tally(lab) == (6, 0, 3)


def test_a_wrong_clock_or_year_hides_no_later_day(lab, monkeypatch):
    full = upto(TRAINED + 18)
    mistyped = awaiting(full)[TRAINED + 3 : TRAINED + 9].assign(Date=pd.Timestamp("2072-04-12"))
    for day, sheet, name in (
        ("2025-04-11", awaiting(full[: TRAINED + 3]), "lab.csv"),
        ("2072-04-12", full[: TRAINED + 3], "lab.csv"),
        ("2072-04-12", mistyped, "analyser.csv"),
        ("2025-04-16", awaiting(full)[TRAINED + 9 :], "later.csv"),
    ):
        set_day(monkeypatch, day)
        lab.open(sheet, name)
    with lab.logbook.reading() as db:
        assert estimate_days(db)[0] == dt.date(2025, 4, 16)
        assert len(track_entries(db, 1, days=7)) == 18


@pytest.mark.parametrize("factor", [0, 1e-3, 1e3])
@pytest.mark.parametrize("kept", [["Sample ID", BOD], ["Sample ID", "Date", "Site", COD, NH4, TP, BOD]])
def test_queried_numbers_are_logged_as_typed_and_not_scored(lab, factor, kept):
    full = upto(TRAINED + 30)
    lab.open(awaiting(full))
    full.loc[TRAINED + 12 :, BOD] *= factor
    lab.open(full[kept], estimating=COD in kept)
    entries = lab.entries()
    assert sorted(entries.results) == pytest.approx(sorted(full[BOD][TRAINED:]))
    assert entries.scored.sum() == 12


def test_an_interval_is_never_rounded_to_a_certainty(tmp_path):
    full = truth(900)
    lab = Lab(tmp_path, train(samples_of(full[:-6]), Recipe(BOD, (COD,), "linear", confidence=0.999)))
    lab.open(awaiting(full, len(full) - 6)[-60:])
    lab.open(full[-60:])
    assert "the 99.9% interval" in track_text(lab.track())


def test_notes_and_accounts_are_kept_as_messages(lab):
    sheet = awaiting(upto(END))
    sheet.loc[END - 1, TP] = np.nan
    lab.open(sheet)
    assert isinstance(lab.entries().notes[-1], Message) and "TP" in lab.entries().notes[-1]
    with lab.logbook.reading() as db:
        assert all(isinstance(reason, Message) for *_, reason in rows_left_out(db, 1))

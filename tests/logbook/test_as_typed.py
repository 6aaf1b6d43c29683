"""The logbook holds results as they were typed, and only a person's answer changes one."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from logbook.bench import BOD, COD, TRAINED, Lab, awaiting, counts, upto
from simulated import run_verb, samples_of, saved

from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.logbook.recording import record
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.monitoring.audit import recompute
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, apply_answers, unqueried
from wqdesk.engine.quality.review import review
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.pipeline import assess_samples

HERE = Path(__file__).parent
END = TRAINED + 30


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def enter(lab, *contents):
    samples = apply_answers(lab.reading.samples, [JournalEntry(ANSWER, content) for content in contents])
    return counts(record(lab.logbook, replace(lab.reading, samples=samples), []))


def test_results_that_release_1_1_cleared_come_back(lab, tmp_path):
    """The logbook was written by 1.1.0, which took a third BOD5 of 11 for a filler and cleared the first two."""
    lab.logbook = Logbook(Path(shutil.copy(HERE / "cleared-by-1.1.0.sqlite", tmp_path)))
    assert lab.entries().answered.sum() == 7
    sheet = pd.read_csv(HERE / "cleared-by-1.1.0.csv")
    assert counts(lab.open(sheet, estimating=False)) == (0, 0, 3, 0)
    assert lab.entries().results.tolist() == sheet[BOD][60:].tolist() and lab.entries().scored.all()
    assert counts(lab.open(sheet, estimating=False)) == (0, 0, 0, 0)


def test_a_zero_typed_until_the_bottle_is_read_loses_no_estimate(lab):
    full = upto(END)
    assert counts(lab.open(awaiting(full).fillna(0))) == (30, 0, 0, 0)
    assert (lab.entries().results == 0).all() and not lab.entries().scored.any()
    assert counts(lab.open(awaiting(full).fillna(0))) == (0, 0, 0, 0)
    lab.open(full)
    assert lab.entries().scored.all() and sorted(lab.entries().results) == sorted(full[BOD][TRAINED:])


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_an_estimate_is_recomputed_from_the_numbers_that_its_model_used(tmp_path, is_confirmed):
    lab = Lab(tmp_path, train(samples_of(upto(TRAINED)), Recipe(BOD)))
    sheet = awaiting(upto(END), END - 3)
    sheet.loc[END - 24, BOD] *= 100
    reading = read([saved(sheet, tmp_path / "lab.csv")])
    (query,) = review(reading.samples).queries
    journal = [JournalEntry(ANSWER, answer_content(reading.samples, query, Decision.RIGHT))] * is_confirmed
    samples = apply_answers(reading.samples, journal)
    record(lab.logbook, replace(reading, samples=samples), [assess_samples(lab.model, samples)])
    assert all(recompute(lab.logbook, number).agrees for number in (1, 2, 3))


def test_a_confirmed_result_is_scored_and_one_left_out_is_cleared_until_that_is_withdrawn(lab):
    full = upto(END)
    lab.open(awaiting(full))
    full.loc[END - 1, BOD] = 0
    lab.open(full)
    samples = lab.reading.samples
    (query,) = review(samples).queries
    assert lab.entries().scored.sum() == 29
    enter(lab, answer_content(samples, query, Decision.RIGHT))
    assert lab.entries().scored.sum() == 30

    lab.open(full[5:])
    samples = lab.reading.samples
    chosen = unqueried(samples, samples.results[-1], len(samples) - 4)
    assert enter(lab, answer_content(samples, chosen, Decision.LEAVE_OUT, "Failed QC")) == (0, 0, 0, 1)
    assert lab.entries().answered.sum() == 29
    assert enter(lab) == (0, 0, 1, 0)


@pytest.mark.parametrize(
    "kept", [["Sample ID"], ["Date", "Site"], ["Sample ID", "Date"], ["Sample ID", "Date", "Site"]]
)
def test_results_in_a_second_file_reach_their_samples(lab, tmp_path, capsys, kept):
    full = upto(END)
    save_model(lab.model, model := tmp_path / "m.wqmodel")
    book = saved(awaiting(full), tmp_path / "lab.csv")
    results = saved(full[TRAINED:][[*kept, BOD]][::-1], tmp_path / "results.csv")
    run_verb(capsys, "predict", model, book, "--logbook", lab.logbook.path)
    assert len(read([book, results]).samples) == END
    run_verb(capsys, "predict", model, book, results, "--logbook", lab.logbook.path)
    entries = lab.entries()
    cod = [entries.inputs_of(place)[0][1] for place in range(len(entries))]
    assert np.array(sorted(zip(cod, entries.results, strict=True))).tolist() == sorted(
        full[[COD, BOD]][TRAINED:].to_numpy().tolist()
    )

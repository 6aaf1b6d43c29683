"""A form's results against the workbook."""

import datetime as dt
from dataclasses import replace

import pandas as pd
import pytest
from bench_forms import filled_form
from simulated import saved

from wqdesk.engine.bench.arithmetic import Outcome
from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.bod_methods import STANDARD_METHODS
from wqdesk.engine.bench.bottle_batch import bottles_to_read
from wqdesk.engine.bench.comparison import form_results, mark_failed_qc, paste_runs, paste_text
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.bench.form_reading import read_form
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, apply_answers
from wqdesk.engine.quality.review import review
from wqdesk.engine.workbook.reading import read

DAY = dt.date(2025, 3, 10)
INFLUENT, EFFLUENT = "Influent BOD5", "Effluent BOD5"


def plant(tmp_path, typed, *, apart=False):
    """Ten days, of which DAY is the last, in row 11."""
    table = pd.DataFrame({"Date": pd.date_range(end=DAY, periods=10), f"{INFLUENT} (mg/L)": [200.0] * 9 + [None]})
    table["Effluent COD (mg/L)"] = range(40, 50)
    table.insert(2 + apart, f"{EFFLUENT} (mg/L)", [*(11.5 + day for day in range(9)), typed])
    return read([saved(table, tmp_path / "lab.csv")]).samples


def batch(results):
    kinds = {"Duplicate": (Kind.DUPLICATE, EFFLUENT)}
    outcomes = (Outcome(*kinds.get(name, (Kind.SAMPLE, name)), result, False) for name, result in results.items())
    return FilledBatch("key", DAY, STANDARD_METHODS, "", "form.xlsx", 0, tuple(outcomes), ())


@pytest.mark.parametrize(
    ("on_form", "agreeing", "differing"),
    [
        (12.46, [12.46, 12.5, 12, 13, "<15", None], [12.7, 21.5, 125, 1.25, 10, "<12", ">12.5", "ND"]),
        (213.4, [213, 210], [200, 214, 231]),
        ("<2", ["<2", "ND", 2, 1, 0], [3, 20, ">2"]),
        (">105", [">105"], [105, "<105", ">50"]),
    ],
)
def test_only_what_rounding_cannot_explain_differs(tmp_path, on_form, agreeing, differing):
    def differs(typed):
        return form_results([batch({EFFLUENT: on_form})], plant(tmp_path, typed))[0].differs

    assert [typed for typed in agreeing + differing if differs(typed)] == differing


def test_the_average_with_a_duplicate_agrees(tmp_path):
    form = batch({EFFLUENT: 12.0, "Duplicate": 16.0})
    assert [form_results([form], plant(tmp_path, typed))[0].differs for typed in (14, 16, 15)] == [False, False, True]


def test_a_failed_control_marks_its_results_and_changes_none(tmp_path):
    samples = plant(tmp_path, 12)
    passed, failed = (read_form(filled_form(tmp_path, DAY, {EFFLUENT: 12}, gga=gga), Bench()) for gga in (198, 150))
    assert mark_failed_qc(samples, [passed]) is samples
    influent, effluent, _ = mark_failed_qc(samples, [failed]).results
    assert (influent.failed_qc, effluent.failed_qc.nonzero()[0].tolist(), effluent.values[-1]) == (None, [9], 12)


@pytest.mark.parametrize(("apart", "texts"), [(False, ["213\t<2"]), (True, ["213", "<2"])])
def test_a_paste_follows_the_workbook_and_covers_no_other_cell(tmp_path, apart, texts):
    samples = plant(tmp_path, None, apart=apart)
    runs = paste_runs(form_results([batch({EFFLUENT: "<2", INFLUENT: 213.4})], samples), samples)
    assert list(map(paste_text, runs)) == texts
    assert runs[0][0].column.address(runs[0][0].row) == "B11"


def test_a_sample_is_found_by_its_site_and_never_guessed(tmp_path):
    table = pd.DataFrame({"Date": pd.date_range(end=DAY, periods=8).repeat(2), "Site": ["North", "South"] * 8})
    table["COD (mg/L)"] = range(30, 46)
    table["BOD5 (g/L)"] = [0.01, 0.02] * 7 + [None] * 2
    samples = read([saved(table, tmp_path / "lab.csv")]).samples
    results = form_results([batch({"BOD5": 5.0, "East": 5.0, "south": 21.0, "North, BOD5": 11.0})], samples)
    assert [result.row for result in results] == [-1, -1, 15, 14]
    assert paste_text(paste_runs(results, samples)[0]) == "0.011\n0.021"
    assert form_results([replace(results[2].batch, day=dt.date(2025, 4, 1))], samples)[2].column is None


def test_a_sample_on_a_returned_form_needs_no_reading(tmp_path):
    samples = plant(tmp_path, None).as_of(DAY + dt.timedelta(days=5))
    assert [sample.name for _, sample in bottles_to_read(samples, [batch({EFFLUENT: 9.0})])] == [INFLUENT]


@pytest.mark.parametrize(
    ("typed", "code", "words"),
    [
        (13.4, "form_difference", "is 13.4 in the workbook, but 31.4 mg/L on the bench form"),
        (None, "form_not_entered", "is 31.4 mg/L on the bench form, but is not in the workbook yet"),
    ],
)
@pytest.mark.parametrize("decision", Decision)
def test_a_cell_that_the_form_contradicts_is_queried_until_a_person_answers(tmp_path, typed, code, words, decision):
    samples, batches = plant(tmp_path, typed), [batch({EFFLUENT: 31.4})]
    found = review(mark_failed_qc(samples, batches))
    (query,) = found.queries
    assert (query.code, query.cells, words in query.text) == (code, ("C11",), True)
    assert found.proposed.results[1].values[-1] == 31.4
    answer = JournalEntry(ANSWER, answer_content(found.typed, query, decision, "Checked"))
    assert review(mark_failed_qc(apply_answers(samples, [answer]), batches)).queries == ()

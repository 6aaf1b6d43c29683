"""Reading filled forms: those of release 1.1, changed and damaged ones, and how the journal keeps them."""

import datetime as dt
import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from bench_forms import bottle, fill_form, filled_form, journal_entry, new_form, type_in
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wqdesk.engine.bench.arithmetic import Worksheet
from wqdesk.engine.bench.batches import BATCH_KIND, FilledBatch, batches_of, to_record
from wqdesk.engine.bench.bod_methods import BOD_METHODS
from wqdesk.engine.bench.control_charts import control_charts
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import Kind, TypedGroup
from wqdesk.engine.bench.form_reading import read_form
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.logbook.journal import JournalEntry

DAY = dt.date(2025, 3, 3)
BOD = "Effluent BOD5"
HERE = Path(__file__).parent


def results_of(batch):
    return {sample.name: sample.result for sample in batch.samples}


def qualifiers(path):
    return [(each.code, each.text) for each in qualifiers_of([read_form(path, Bench())])]


def changed(path, change):
    book = openpyxl.load_workbook(path)
    change(book.active)
    book.save(path)
    return path


@pytest.fixture
def form(tmp_path):
    return filled_form(tmp_path, DAY, {BOD: 12.0})


def test_a_batch_comes_back_whole_from_the_journal(form):
    batch = read_form(form, Bench())
    assert (batch.day, batch.analyst, results_of(batch)) == (DAY, "AB", pytest.approx({BOD: 12}))
    stored = JournalEntry(BATCH_KIND, json.loads(json.dumps(batch.to_content())))
    assert batches_of([JournalEntry("answer", {}), stored]) == (batch,)
    assert qualifiers(form) == []


@pytest.mark.parametrize(
    ("controls", "failure"),
    [
        ({"gga": 167.5}, None),
        ({"gga": 228.5}, None),
        ({"gga": 167.4}, "The GGA check for the Mar 3, 2025 BOD batch read 167.4 mg/L, outside its range of 167.5 to"),
        ({"gga": 228.6}, "read 228.6 mg/L"),
        ({"gga": 20}, "The GGA check for the Mar 3, 2025 BOD batch had no valid bottle."),
        ({"blank": 0.2}, None),
        ({"blank": 0.21}, "The blank for the Mar 3, 2025 BOD batch depleted 0.21 mg/L of DO, over the limit of 0.2."),
        ({"seed_correction": 1.3}, None),
    ],
)
def test_a_control_fails_just_past_its_limit(tmp_path, controls, failure):
    found = qualifiers(filled_form(tmp_path, DAY, {BOD: 12.0}, **controls))
    assert [failure in text for _, text in found] == ([True] if failure else [])


@pytest.mark.parametrize(
    ("rules", "blank", "duplicate", "codes"),
    [
        ({}, 0.26, 20, ["blank"]),
        ({"averages_blanks": 1}, 0.26, 20, []),
        ({"averages_blanks": 1}, 0.28, 20, ["blank"]),
        ({"most_in_blank": 0.3}, 0.26, 20, []),
        ({"duplicate_percent": 50}, 0.1, 20, []),
        ({"duplicate_percent": 49}, 0.1, 20, ["duplicate"]),
    ],
)
def test_the_labs_own_rules_travel_with_the_form(tmp_path, rules, blank, duplicate, codes):
    form = filled_form(tmp_path, DAY, {BOD: 12.0, "Duplicate": duplicate}, Bench(own_rules=rules), blank=blank)
    assert [code for code, _ in qualifiers(form)] == codes


def test_a_form_of_release_1_1_is_read_with_the_mended_arithmetic(tmp_path):
    form = fill_form(shutil.copy(HERE / "form-1.1.xlsx", tmp_path), {"South": 40.0})
    spent = [bottle(8.0, 0.5, 10, seed=2), bottle(8.0, 0.2, 30, seed=2), bottle(8.0, 5.5, 100, seed=2)]
    batch = read_form(Path(type_in(form, {"North": spent})), Bench())
    assert (batch.day, results_of(batch)) == (dt.date(2026, 3, 2), pytest.approx({"North": 5.1, "South": 40}))
    (toxic,) = qualifiers_of([batch])
    assert (toxic.samples, toxic.is_of_control) == (("North",), False)
    assert toxic.text.endswith("may be toxic to the test: its dilutions range from 5.10 to 186 mg/L.")


def test_a_chinese_form_of_release_1_1_keeps_its_method(tmp_path):
    form = Path(shutil.copy(HERE / "form-1.1-zh.xlsx", tmp_path))
    blank = openpyxl.load_workbook(form).active["A6"].value
    batch = read_form(type_in(form, {blank: [bottle(8.5, 8.0)], "North": [bottle(8.0, 3.0, 60)]}), Bench())
    assert (batch.method.key, results_of(batch)) == ("hj505", pytest.approx({"North": 23}))


def test_a_form_and_a_journal_entry_of_release_2_0_still_agree():
    (kept,) = batches_of([JournalEntry(BATCH_KIND, json.loads((HERE / "batch-2.0.json").read_text()))])
    assert kept.outcomes == read_form(HERE / "form-2.0.xlsx", Bench()).outcomes
    assert (results_of(kept), [each.code for each in qualifiers_of([kept])]) == (pytest.approx({BOD: 12}), ["gga"])


def test_a_bottle_or_a_sample_may_be_added(form):
    def add(sheet):
        sheet.insert_rows(15, 1)
        sheet["D15"], sheet["G15"], sheet["H15"] = 100, 8.4, 4.0
        sheet.insert_rows(18, 1)
        sheet["A18"], sheet["D18"], sheet["G18"], sheet["H18"] = "Septage", 3, 8.4, 4.4

    assert results_of(read_form(changed(form, add), Bench())) == pytest.approx({BOD: 12.3, "Septage": 400}, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda sheet: sheet.cell(14, 8, "6,l"), "Check cell H14 of BOD 2025-03-03.xlsx. Enter the DO in mg/L"),
        (lambda sheet: sheet.cell(14, 7, 84), "Check cell G14"),
        (lambda sheet: sheet.cell(14, 4, "30 mL"), "Enter the amount as a number"),
        (lambda sheet: sheet.cell(14, 1, ""), "Enter the name of the sample"),
        (lambda sheet: sheet.cell(3, 1, "Monday"), "Enter the sample date"),
        (lambda sheet: sheet.cell(3, 9, 9), "Check cell I3"),
        (lambda sheet: sheet.insert_cols(3), "were moved or deleted"),
        (lambda sheet: sheet.delete_cols(6), "were moved or deleted"),
        (lambda sheet: sheet.delete_rows(8, 3), "were moved or deleted"),
        (lambda sheet: sheet.cell(1, 1, "Results"), "is not a bench form"),
        (lambda sheet: sheet.parent.copy_worksheet(sheet), "holds several bench forms"),
    ],
)
def test_a_form_that_cannot_be_trusted_says_what_to_correct(form, change, words):
    with pytest.raises(UserError, match=words):
        read_form(changed(form, change), Bench())


def test_a_form_with_only_its_initial_readings_is_not_a_batch_yet(tmp_path):
    with pytest.raises(UserError, match="no final DO readings yet"):
        read_form(type_in(new_form(tmp_path / "new.xlsx", DAY, [BOD]), {BOD: [bottle(8.4, None, 30)]}), Bench())


def test_a_form_saved_again_replaces_its_batch_and_another_form_does_not(form, tmp_path):
    first = read_form(form, Bench())
    assert to_record(read_form(form, Bench()), [first], was_chosen=True) is None
    corrected = replace(read_form(fill_form(form, {BOD: 12.0}, blank=0.3), Bench()), saved=first.saved + 1)
    for version in (corrected, replace(corrected, file_name="copy.xlsx"), replace(first, day=dt.date(2025, 3, 4))):
        assert to_record(version, [first], was_chosen=True) == replace(version, key=first.key)
    assert to_record(first, [corrected], was_chosen=False) is None
    assert to_record(first, [replace(first, is_removed=True)], was_chosen=False) is None
    assert to_record(first, [replace(first, is_removed=True)], was_chosen=True) == first

    next_week = replace(
        read_form(filled_form(tmp_path, dt.date(2025, 3, 10), {BOD: 12.0}), Bench()), file_name=form.name
    )
    other_site = replace(corrected, file_name="south.xlsx", outcomes=corrected.outcomes[:3])
    assert [to_record(each, [first], was_chosen=False) for each in (next_week, other_site)] == [next_week, other_site]


def test_a_removed_batch_is_no_longer_listed(form):
    entry = journal_entry(form)
    assert batches_of([entry, replace(entry, content={**entry.content, "removed": True})]) == ()


def gga_chart(batch, values, bench):
    gga = batch.control(Kind.GGA)
    batches = [
        replace(batch, day=DAY + dt.timedelta(day), outcomes=(replace(gga, judged=value, failed=value < 167.5),))
        for day, value in enumerate(values)
    ]
    return control_charts(batches, bench)[0]


def test_the_labs_own_limits_come_from_enough_earlier_results_that_passed(form):
    batch = read_form(form, Bench())
    history = [195.0, 205.0] * 9 + [120.0, 195.0]
    assert gga_chart(batch, history, Bench()).results_needed == 1
    chart = gga_chart(batch, [*history, 205.0, 215.3, 215.5, 184.7, 184.5], Bench())
    assert (chart.own_low[-1], chart.own_high[-1]) == pytest.approx((184.61, 215.39), abs=0.01)
    assert chart.beyond_own_limits.nonzero()[0].tolist() == [22, 24]
    assert gga_chart(batch, history, Bench(chart_results=10)).results_needed == 0


@pytest.mark.parametrize(("run", "ends"), [(7, [26, 27]), (8, [27]), (9, []), (0, [])])
def test_a_run_on_one_side_is_pointed_out(form, run, ends):
    chart = gga_chart(read_form(form, Bench()), [195.0, 205.0] * 10 + [197.0] * 8, Bench(chart_run=run))
    assert chart.ends_run.nonzero()[0].tolist() == ends


ANYTHING = st.one_of(
    st.none(),
    st.floats(0, 12),
    st.sampled_from(
        [0, 1, 2, 300, 0.001, 1e6, -1, 1e-300, 1e308, True, "#N/A", "n/a", "<2", "=A1", "gga", "duplicate"]
    ),
    st.text(st.characters(categories=("L", "N", "P", "Zs")), max_size=6),
    st.datetimes(min_value=dt.datetime(1900, 1, 1)),
    st.times(),
)
FUZZING = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read_or_refuse(path):
    """Any file gives a batch that the journal can keep and the reports can word, or else a UserError."""
    with suppress(UserError):
        batch = read_form(path, Bench())
        assert FilledBatch.from_content(json.loads(json.dumps(batch.to_content(), allow_nan=False))) == batch
        assert all(each.text for each in qualifiers_of([batch]))
        assert all(not isinstance(each.result, float) or each.result > 0 for each in batch.samples)
        control_charts([batch], Bench())


@FUZZING
@given(st.lists(st.tuples(st.integers(1, 21), st.sampled_from([1, 3, 4, 5, 7, 8, 9, 13, 21]), ANYTHING), max_size=4))
def test_no_cells_crash_the_reader(form, edits):
    def edit(sheet):
        sheet.merged_cells.ranges.clear()
        for row, column, value in edits:
            sheet._cells.pop((row, column), None)
            sheet.cell(row, column, value)

    read_or_refuse(changed(Path(shutil.copy(form, form.with_name("fuzzed.xlsx"))), edit))


@FUZZING
@given(st.floats(0, 1), st.integers(0, 3000), st.binary(max_size=8))
def test_no_damage_crashes_the_reader(form, share, length, junk):
    data = form.read_bytes()
    start = int(share * len(data))
    form.with_name("fuzzed.xlsx").write_bytes(data[:start] + junk + data[start + length :])
    read_or_refuse(form.with_name("fuzzed.xlsx"))


OXYGEN = st.none() | st.sampled_from([0, 0.5, 1, 2, 6, 7.5, 8, 8.5, 20]) | st.floats(0, 20)
AMOUNT = st.none() | st.sampled_from([0, 0.001, 1, 2, 6, 300, 301, 1e6])
BOTTLES = st.lists(st.tuples(AMOUNT, AMOUNT, AMOUNT, OXYGEN, OXYGEN), min_size=1, max_size=3).map(tuple)


@given(st.sampled_from(list(BOD_METHODS.values())), st.booleans(), st.lists(BOTTLES, min_size=5, max_size=5))
def test_no_readings_give_an_error_or_a_number_under_the_detection_limit(method, is_seeded, bottles):
    groups = [TypedGroup(kind, "BOD5", each) for kind, each in zip(Kind, bottles, strict=True)]
    for outcome in Worksheet(method, 300, is_seeded, groups).outcomes:
        if outcome.kind is Kind.SAMPLE and outcome.result != "" and not str(outcome.result).startswith(">"):
            assert round(float(str(outcome.result).lstrip("<")), 6) >= method.detection_limit

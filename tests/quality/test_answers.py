"""Only a person's answer changes the record, and it follows its cells when the workbook changes."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quality.sheets import BOD, COD, TSS, scattered, table
from simulated import samples_of

from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, apply_answers, withdrawal_content
from wqdesk.engine.quality.review import review
from wqdesk.engine.quality.screening import for_models
from wqdesk.engine.report.views.queries import audit_trail
from wqdesk.engine.samples.samples import Mark, MarkKind
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


def sound():
    cod = scattered(level=60)
    return table(
        {COD: cod, TSS: scattered(seed=1), BOD: cod * scattered(level=0.3, sd=0.05, seed=2)}, Site="Outfall 001"
    )


def changed(column, rows, value):
    sheet = sound()
    sheet[column] = sheet[column].astype(object) if isinstance(value, str) else sheet[column]
    sheet.loc[rows, column] = value
    return sheet


SLIPS = {
    "filler": changed(BOD, [50, 90], 0),
    "copied_down": changed(BOD, slice(None), np.repeat(scattered(50), 4)),
    "scale_change": changed(TSS, slice(170, None), scattered(30) * 1000),
    "stuck_analyser": changed(COD, slice(190, None), 61.5),
    "wild_result": changed(BOD, 50, 181),
    "not_a_number": changed(BOD, 50, "1B"),
    "wrong_date": changed("Date", 50, pd.Timestamp("2062-02-20")),
    "undated": changed("Date", 50, pd.NaT),
    "misspelled_site": changed("Site", 50, "Outfall 1"),
    "repeated_row": pd.concat([sound()[:51], sound()[50:]]),
}


def answered(sheet, decision, **options):
    samples = samples_of(sheet)
    (query,) = review(samples).queries
    content = answer_content(samples, query, decision, "A reason", **options)
    return [JournalEntry(ANSWER, json.loads(json.dumps(content)), "AB")]


def cells(samples):
    return pd.DataFrame({column.name: column.values for column in samples.columns})


def results(sheet, journal, name):
    return cells(apply_answers(samples_of(sheet), journal))[name]


def test_a_sound_record_is_left_alone():
    samples = samples_of(sound())
    assert review(samples).proposed is samples and apply_answers(samples, []) is samples


@pytest.mark.parametrize("code", SLIPS)
def test_a_key_outlasts_other_rows_and_ends_with_the_slip(code):
    (query,) = review(samples_of(SLIPS[code])).queries
    earlier = sound()[:8].assign(Date=lambda own: own.Date - pd.Timedelta(days=8), **{BOD: np.nan})
    (later,) = review(samples_of(pd.concat([earlier, SLIPS[code]]))).queries
    assert (query.code, query.key) == (code, later.key) and query.cells != later.cells


@pytest.mark.parametrize("decision", Decision)
@pytest.mark.parametrize("code", SLIPS)
def test_an_answer_closes_its_query_until_it_is_withdrawn(code, decision):
    journal = answered(SLIPS[code], decision)
    samples = samples_of(SLIPS[code][4:])
    record = apply_answers(samples, journal)
    assert not review(record).queries
    if decision is Decision.LEAVE_OUT:
        assert cells(record).count().sum() <= cells(samples).count().sum()
        assert not for_models(record, record.results[-1]).is_unread.any()
    else:
        assert cells(record).equals(cells(samples if decision is Decision.RIGHT else review(samples).proposed))
    journal.append(JournalEntry(ANSWER, withdrawal_content(journal[0].content["id"]), "CD"))
    assert apply_answers(samples, journal) is samples


@pytest.mark.parametrize("decision", Decision)
@pytest.mark.parametrize("code", SLIPS)
def test_an_answer_touches_nothing_once_the_workbook_is_corrected(code, decision):
    journal = answered(SLIPS[code], decision)
    samples = samples_of(sound())
    assert apply_answers(samples, journal) is samples
    assert audit_trail(samples, journal).fields[-1].text(0).startswith("Not in effect")


@pytest.mark.parametrize(("code", "left"), [("wild_result", 199), ("wrong_date", 199), ("repeated_row", 200)])
def test_leaving_out_removes_only_the_queried_result_or_row(code, left):
    assert results(SLIPS[code], answered(SLIPS[code], Decision.LEAVE_OUT), BOD).count() == left


def test_other_words_in_an_answered_cell_are_queried_again():
    journal = answered(changed(BOD, 50, "see log"), Decision.RIGHT, like_cells=True)
    assert review(apply_answers(samples_of(changed(BOD, 50, "all depleted")), journal)).queries


@pytest.mark.parametrize("like_cells", [False, True])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (changed(BOD, [50], 0), changed(BOD, [50, 199], 0)),
        (changed("Site", [50], "Outfall 1"), changed("Site", [50, 199], "Outfall 1")),
        (changed(BOD, [50], "see log"), changed(BOD, [50, 199], "see log")),
        (SLIPS["scale_change"][:199], SLIPS["scale_change"]),
        (SLIPS["copied_down"][:199], SLIPS["copied_down"]),
    ],
)
def test_an_answer_reaches_later_cells_only_if_it_was_given_for_like_cells(first, later, like_cells):
    samples = samples_of(later)
    record = apply_answers(samples, answered(first, Decision.USE_PROPOSAL, like_cells=like_cells))
    assert record.answered(review(samples).queries[0].column)[199] == like_cells
    assert cells(record).equals(cells(review(samples).proposed)) or not like_cells


@pytest.mark.parametrize("code", ["scale_change", "stuck_analyser"])
def test_a_confirmed_level_may_go_on(code):
    journal = answered(SLIPS[code][:197], Decision.RIGHT)
    assert not review(apply_answers(samples_of(SLIPS[code]), journal)).queries


def test_a_model_learns_from_a_queried_result_only_once_it_is_confirmed():
    samples = samples_of(SLIPS["wild_result"])
    confirmed = apply_answers(samples, answered(SLIPS["wild_result"], Decision.RIGHT))
    learned = [
        181 in train(each, Recipe(BOD, (COD,), "linear")).schema.history.results for each in (samples, confirmed)
    ]
    assert learned == [False, True]


def test_a_query_from_outside_the_workbook_is_answered_like_any_other():
    def marked(samples):
        return samples.with_marks(Mark(MarkKind.QUERIED, "form_difference", BOD, np.array([7]), "It differs.", 2.0, -1))

    samples = samples_of(sound())
    (query,) = review(marked(samples)).queries
    journal = [JournalEntry(ANSWER, answer_content(marked(samples), query, Decision.USE_PROPOSAL))]
    record = marked(apply_answers(samples, journal))
    assert (record.results[-1].values[7], record.results[-1].qualifiers[7], review(record).queries) == (2, -1, ())


CELLS = st.sampled_from(["", "0", "0", "5", "5", "7.5", "999", "5000", "0.004", "-1", "<2", "ND", "lost"])
DATES = st.sampled_from(["", "2024-03-04", "2024-03-05", "2024-03-06", "2024-04-07", "2025-03-08", "2062-03-09"])
LINES = st.tuples(DATES, st.sampled_from(["", "Outfall 1", "Outfall 01"]), CELLS, CELLS)


@settings(max_examples=60)
@given(st.lists(LINES, max_size=25), st.sampled_from(list(Decision)), st.booleans())
def test_any_query_on_any_sheet_can_be_answered(lines, decision, like_cells):
    first = [(f"2024-02-{day}", "Outfall 1", day, 30 - day) for day in range(10, 19)]
    samples = samples_of(pd.DataFrame([*first, *lines], columns=["Date", "Site", COD, BOD]))
    typed = cells(samples)
    found = review(samples)
    assert len(found.proposed) == len(samples) and not review(samples.take(np.arange(0))).queries
    for query in found.queries:
        content = json.loads(json.dumps(answer_content(samples, query, decision, "A reason", like_cells=like_cells)))
        assert apply_answers(samples, [JournalEntry(ANSWER, content)]).answered(query.column)[query.rows].all()
    assert cells(samples).equals(typed)

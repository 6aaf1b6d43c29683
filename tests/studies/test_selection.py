import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma
from simulated import records, run_verb, samples_of, saved

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Cancelled, Silent
from wqdesk.engine.learners.catalog import LEARNERS
from wqdesk.engine.report.views.selection import selection_section
from wqdesk.engine.studies.selection.mutual_information import NEIGHBOURS, forward_selection, joint_information
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE
from wqdesk.engine.studies.selection.selection import Search, choose_inputs, parse_sizes, rank_inputs
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


def sheet(formula, columns=8, rows=300, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, columns))
    table = pd.DataFrame((10 + 3 * x).round(3), columns=[f"X{place}" for place in range(columns)])
    table.insert(0, "Date", pd.date_range("2024-01-01", periods=rows))
    table["BOD5"] = (50 + 10 * formula(x.T) + random.normal(0, 1, rows)).round(2)
    return table


def three_matter(x):
    return x[1] - 2 * x[4] + 0.5 * x[6]


def best_names(table, method, model="linear", **asked):
    selection = rank_inputs(samples_of(table), Recipe("BOD5", model=model), Search((method,), **asked))
    return selection.names(selection.rankings[0].entries[0].inputs)


def test_pearson_ranks_by_the_size_of_r_in_the_training_period(tmp_path, capsys):
    table = sheet(three_matter)
    found = run_verb(capsys, "select", saved(table, tmp_path / "a.csv"), "--target", "BOD5", "--method", "pearson")
    expected = table[:240].drop(columns="Date").corr()["BOD5"].drop("BOD5").abs().sort_values(ascending=False)
    assert [each["inputs"] for each in found["ranking"]] == [[name] for name in expected.index]
    assert [each["score"] for each in found["ranking"]] == pytest.approx(expected.tolist())
    assert found["evaluated"] == 8


def test_pca_favours_the_columns_that_move_together():
    table = sheet(three_matter)
    for name in ("X2", "X3"):
        table[name] = (table["X0"] + table[name] / 4).round(3)
    assert best_names(table, "pca")[0] in ("X0", "X2", "X3")


@pytest.mark.parametrize("r", [0, 0.6, 0.9])
def test_mutual_information_matches_the_formula_for_a_gaussian(r):
    x, y = np.random.default_rng(1).multivariate_normal([0, 0], [[1, r], [r, 1]], 1200).T
    assert next(forward_selection(x[:, None], y, 0, SILENT))[1] == pytest.approx(-np.log(1 - r * r) / 2, abs=0.06)


@given(st.integers(0, 999), st.integers(0, 3), st.integers(NEIGHBOURS + 1, 40))
def test_the_information_kernel_agrees_with_comparing_every_two_samples(seed, chosen, rows):
    target, *inputs = np.random.default_rng(seed).random((chosen + 4, rows)).astype(np.float32)
    target_apart, *inputs_apart = (abs(values[:, None] - values) for values in (target, *inputs))
    chosen_apart = np.max([np.zeros_like(target_apart), *inputs_apart[:chosen]], 0)
    expected = []
    for apart in inputs_apart[chosen:]:
        apart = np.maximum(apart, chosen_apart)
        radius = np.sort(np.maximum(apart, target_apart))[:, NEIGHBOURS, None]
        near = digamma((apart < radius).sum(1)) + digamma((target_apart < radius).sum(1))
        expected.append(digamma(NEIGHBOURS) + digamma(rows) - near.mean())
    assert joint_information(np.array(inputs[chosen:]), target, chosen_apart, SILENT) == pytest.approx(expected)


def test_mutual_information_passes_over_a_near_copy_and_sees_a_curve():
    table = sheet(lambda x: 2 * x[0] + 1.5 * x[3] ** 2)
    table["X1"] = (table["X0"] + table["X1"] / 30).round(3)
    first, second = best_names(table, "mi")[:2]
    assert first in ("X0", "X1") and second == "X3"


@pytest.mark.parametrize("method", ["pca", "mi", "exhaustive"])
def test_every_method_ranks_best_first_and_says_what_the_score_is(method, tmp_path, capsys):
    file = saved(sheet(three_matter), tmp_path / "a.csv")
    found = run_verb(capsys, "select", file, "--target", "BOD5", "--method", method, "--model", "linear")
    scores = [each["score"] for each in found["ranking"]]
    assert len(scores) >= 8 and scores == sorted(scores, reverse=method != "exhaustive")
    assert found["score_meaning"].startswith("The score is")


def test_the_race_finds_inputs_that_only_matter_together():
    table = sheet(lambda x: 3 * x[2] * x[7] + 2 * x[10] ** 2, columns=12)
    assert best_names(table, EXHAUSTIVE, "boostforest", sizes=range(3, 4)) == ("X2", "X7", "X10")


def test_the_race_agrees_with_the_full_search():
    samples = samples_of(sheet(lambda x: x[1] * x[2] + np.sin(3 * x[5]) + 0.3 * x[8], columns=10, rows=150))
    recipe = Recipe("BOD5", model="rf", settings={"trees": 10})
    raced, full = (rank_inputs(samples, recipe, Search((EXHAUSTIVE,), full=each)).rankings[0] for each in (False, True))
    assert raced.evaluated == full.evaluated == full.finalists == 582 > 2 * raced.finalists
    assert raced.entries[0].score <= 1.02 * full.entries[0].score
    scores = {entry.inputs: entry.score for entry in full.entries}
    assert all(entry.score == scores[entry.inputs] for entry in raced.entries)


def test_a_long_record_is_raced_on_a_part_and_decided_on_the_whole():
    samples = samples_of(sheet(three_matter, rows=2500))
    best = rank_inputs(samples, Recipe("BOD5", model="linear"), Search((EXHAUSTIVE,))).rankings[0].entries[0]
    assert {1, 4, 6} <= set(best.inputs) and best.scores.count == 2000


def test_a_very_long_record_is_scored_on_a_part_and_says_so():
    samples = samples_of(sheet(three_matter, columns=7, rows=31_000))
    selection = choose_inputs(samples, Recipe("BOD5", model="linear"), Search(sizes=range(3, 4)))
    assert selection.names(sorted(selection.best.inputs)) == ("X1", "X4", "X6")
    assert selection.best.scores.count == selection.quick_samples < 24_800
    assert selection.best.test.rmse == pytest.approx(1, abs=0.1)
    assert "The record is long" in selection_section(selection).tables[0].note


@pytest.mark.parametrize("model", ["auto", *LEARNERS])
def test_any_model_copes_with_gaps(model):
    table = sheet(lambda x: x[0] + 2 * x[2], columns=4, rows=100)
    table.loc[::4, "X0"] = table.loc[:30, "X1"] = table.loc[85:, "X2"] = np.nan
    selection = choose_inputs(samples_of(table), Recipe("BOD5", model=model), Search(sizes=range(2, 3)))
    assert selection.names(sorted(selection.best.inputs)) == ("X0", "X2")
    assert all(np.isfinite(pick.test.rmse) for pick in selection.picks)


def test_a_column_with_gaps_gets_no_credit_for_what_others_know():
    table = sheet(lambda x: 2 * x[0], columns=3)
    table["X1"] = (table["X0"] + table["X1"] / 30).round(3).where(np.arange(300) % 3 > 0)
    ranking = rank_inputs(samples_of(table), Recipe("BOD5", model="linear"), Search((EXHAUSTIVE,), range(1, 2)))
    whole, gappy, _ = ranking.rankings[0].entries
    assert (whole.inputs, gappy.inputs) == ((0,), (1,)) and gappy.score > 3 * whole.score


def test_the_test_period_changes_only_the_test_scores():
    table = sheet(three_matter)
    changed = table.copy()
    changed.loc[240:, "BOD5"] = 5 * changed.loc[240:, "X0"] + changed.loc[240:, "X2"] ** 2
    changed.loc[240:, "X1"] *= 3
    one, other = (choose_inputs(samples_of(t), Recipe("BOD5", model="linear"), Search()) for t in (table, changed))
    assert [[(e.inputs, e.score) for e in each.entries] for each in one.rankings] == [
        [(e.inputs, e.score) for e in each.entries] for each in other.rankings
    ]
    assert [pick.inputs for pick in one.picks] == [pick.inputs for pick in other.picks]
    assert other.best.test.rmse > 3 * one.best.test.rmse


def test_each_added_input_shows_what_it_buys():
    asked = Search((EXHAUSTIVE,), range(3, 4))
    section = selection_section(choose_inputs(samples_of(sheet(three_matter)), Recipe("BOD5", model="linear"), asked))
    tables = {table.title: table.fields for table in section.tables}
    inputs, r2, improvement, *_ = tables["What each input adds"]
    assert inputs.values.tolist() == ["X4", "X4 + X6", "X4 + X1", "X4 + X1 + X6"]
    assert improvement.values[1:] == pytest.approx(100 * (r2.values[1:] / r2.values[0] - 1))
    assert (np.diff(r2.values) > 0).all() and section.parts[1].summary.startswith("Adding X1 and X6 to X4 raises")
    names, in_top_ten = tables["Input rankings"]
    assert in_top_ten.values.sum() == 30 and names.values[in_top_ten.values.argmax()] == "X4"


def test_cod_is_the_baseline_even_where_another_input_is_better():
    table = records(60)
    table["TOC (mg/L)"] = (table["BOD5 (mg/L)"] * np.random.default_rng(0).lognormal(0, 0.02, len(table))).round(1)
    recipe = Recipe("BOD5", ("COD", "TP", "TOC"), model="linear")
    section = selection_section(choose_inputs(samples_of(table), recipe, Search((EXHAUSTIVE,), range(1, 2))))
    assert section.summary.startswith("The best input for BOD5 is TOC.")
    assert section.parts[1].tables[0].fields[0].values.tolist() == ["COD", "COD + TP", "COD + TOC", "COD + TOC + TP"]


def test_the_headline_says_when_the_model_in_use_is_no_worse():
    samples = samples_of(sheet(three_matter))
    recipe = Recipe("BOD5", model="linear")
    found = choose_inputs(samples, recipe, Search((EXHAUSTIVE,), range(1, 2)), in_use=train(samples, recipe))
    assert selection_section(found).summary.startswith(
        "Keep your current inputs: the search found none that do better."
    )


def test_the_headline_does_not_praise_inputs_that_tell_nothing():
    table = records(60)
    table["BOD5 (mg/L)"] = np.random.default_rng(0).permutation(table["BOD5 (mg/L)"])
    recipe = Recipe("BOD5", model="linear", use_history=False)
    assert selection_section(choose_inputs(samples_of(table), recipe, Search())).summary.startswith("Even the best")


def test_spare_columns_are_candidates_and_leaks_are_not(tmp_path, capsys):
    table = sheet(three_matter, columns=12, rows=70)
    table["BOD7"] = (table["BOD5"] * 1.15).round(1)
    words = "select", saved(table, tmp_path / "a.csv"), "--target", "BOD5", "--method", "exhaustive", "--sizes", "1-2"
    found = run_verb(capsys, *words, "--model", "linear")
    assert found["evaluated"] == 12 + 66 and "BOD7" not in found["candidates"]
    named = run_verb(capsys, *words, "--model", "linear", "--inputs", "X1,X4,BOD7")
    assert "BOD7" in named["ranking"][0]["inputs"]
    assert [each["column"] for each in named["notices"] if each["code"] == "leak"] == ["BOD7"]


def test_a_search_too_large_says_so_with_its_count(tmp_path, capsys):
    file = saved(sheet(three_matter, columns=40, rows=60), tmp_path / "a.csv")
    words = "select", file, "--target", "BOD5", "--method", "exhaustive", "--sizes"
    assert "137,846,528,820 subsets of 20 among 40" in run_verb(capsys, *words, "20")
    assert "Turn off full scoring" in run_verb(capsys, *words, "4", "--full")
    assert "only 40 inputs" in run_verb(capsys, *words, "41")


@pytest.mark.parametrize("text", ["0", "5-3", "x", "3-", "-1", "2.5"])
def test_bad_sizes_are_refused(text):
    with pytest.raises(UserError, match="not a subset size"):
        parse_sizes(text)


def test_few_candidates_are_tried_in_every_size():
    selection = rank_inputs(samples_of(records(60)), Recipe("BOD5", model="linear"), Search((EXHAUSTIVE,)))
    assert selection.rankings[0].evaluated == 7


def test_leaders_are_shown_live_and_cancel_stops_the_search():
    shown = []

    class Watching(Silent):
        watched = True
        show = staticmethod(shown.append)

        def check(self):
            if shown:
                raise Cancelled

    with pytest.raises(Cancelled):
        choose_inputs(samples_of(sheet(three_matter)), Recipe("BOD5"), Search(), Watching())
    assert selection_section(shown[0]).tables[0].title == "Top ten subsets" and not shown[-1].picks


def test_a_spreadsheet_rule_is_refused_with_the_reason():
    with pytest.raises(UserError, match="always uses one fixed input"):
        choose_inputs(samples_of(records(days=40)), Recipe("BOD5", model="ratio"), Search((EXHAUSTIVE,)))

from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from logbook.bench import BOD, COD, TP, TRAINED, Lab, awaiting, trained, upto
from simulated import run_verb, samples_of, saved

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict, assess
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.monitoring.retraining import update_model
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.views.replacement import replacement_section
from wqdesk.engine.report.views.track_record import track_text


@pytest.fixture
def review(tmp_path, capsys, home):
    """Logs a table's last rows with the command line, then their results, and reviews them."""

    def run(full, *words):
        save_model(trained(), model := tmp_path / "m.wqmodel")
        logbook = tmp_path / "log.sqlite"
        rows = run_verb(
            capsys, "predict", model, saved(awaiting(full), tmp_path / "a.csv"), "--logbook", logbook, *words
        )
        assert run_verb(capsys, "review", logbook)["mae"] is None
        run_verb(capsys, "predict", model, saved(full, tmp_path / "a.csv"), "--logbook", logbook)
        assert not home.exists()
        return rows["rows"][TRAINED:], run_verb(capsys, "review", logbook, "--out", tmp_path / "review.xlsx")

    return run


def test_review_scores_the_estimates_as_they_were_made(review, tmp_path):
    full = upto(TRAINED + 150)
    rows, found = review(awaiting(full, TRAINED + 140), "--limit", 90)
    estimate, lower, upper = np.array([[row[key] for key in ("estimate", "lower", "upper")] for row in rows[:140]]).T
    results = full[BOD][TRAINED:].to_numpy()[:140]
    assert (found["matched"], found["pending"], found["drift"], found["notices"]) == (140, 10, False, [])
    assert found["mae"] == pytest.approx(abs(estimate - results).mean())
    assert found["coverage"] == pytest.approx(((lower <= results) & (results <= upper)).mean())
    assert found["false_alarms"] == ((upper >= 90) & (results <= 90)).sum() > 0
    assert "Estimates and results" in openpyxl.load_workbook(tmp_path / "review.xlsx").sheetnames


@pytest.mark.parametrize(("change", "words"), [(1.2, "above"), (0.8, "below"), ([1.3, 0.77] * 30, "further")])
def test_a_shift_raises_drift(review, change, words):
    full = upto(TRAINED + 120)
    full.loc[TRAINED + 60 :, BOD] *= change
    _, found = review(full)
    assert found["drift"] and words in found["notices"][0]["text"]


@pytest.mark.parametrize("site", ["INLET", "A site sampled once"])
def test_drift_ends_when_another_model_takes_over(tmp_path, site):
    lab, full = Lab(tmp_path), upto(TRAINED + 63)
    full.loc[TRAINED:, BOD] *= 1.5
    full.loc[TRAINED, "Site"] = site
    lab.open(awaiting(full[:-3]))
    lab.open(full[:-3])
    assert lab.track().drifting
    lab.model = trained(seed=1)
    lab.open(awaiting(full, TRAINED + 60))
    assert not lab.track().drifting


def test_drift_stays_while_the_model_still_serves_other_sites(tmp_path):
    lab, full = Lab(tmp_path), upto(TRAINED + 63)
    full.loc[TRAINED:, BOD] *= 1.5
    lab.open(awaiting(full[:-3]))
    for model, end in ((trained(seed=1), -2), (trained(), None)):
        lab.model, sheet = model, awaiting(full[:end], TRAINED + 60)
        lab.open(sheet if end else sheet.drop(index=TRAINED + 60))
    assert lab.track().drifting


@pytest.mark.parametrize(("is_maximum", "breaches", "clear"), [(True, 0, 1), (False, 1, 0)])
def test_a_non_detect_that_may_lie_on_either_side_of_the_limit_is_no_alarm(tmp_path, is_maximum, breaches, clear):
    lab, full = Lab(tmp_path), upto(TRAINED + 2).astype({BOD: object})
    lab.limits = [Limit(80, is_maximum=is_maximum)]
    lab.open(awaiting(full))
    full.loc[TRAINED:, BOD] = ["<100", "<80"]
    lab.open(full)
    assert (lab.track().alarms.breaches, lab.track().alarms.clear) == (breaches, clear)


def test_a_scheduled_run_fails_on_a_lost_input_but_not_on_results_alone(tmp_path, capsys):
    save_model(trained(), model := tmp_path / "m.wqmodel")
    full, logbook = upto(TRAINED + 6), tmp_path / "log.sqlite"

    def predict(table):
        return run_verb(capsys, "predict", model, saved(table, tmp_path / "a.csv"), "--logbook", logbook)

    predict(awaiting(full[:-3]))
    assert "The model needs COD" in predict(awaiting(full, TRAINED + 3).drop(columns=COD))
    assert "The model needs COD" in predict(full[["Date", "Site"]].assign(Colour=full[TP]))
    for _ in range(2):
        assert [notice["code"] for notice in predict(full[TRAINED:-3][["Sample ID", BOD]])["notices"]] == [
            "results_only"
        ]
    assert run_verb(capsys, "review", logbook)["matched"] == 3


def test_one_wild_result_is_no_drift(review):
    full = upto(TRAINED + 60)
    full.loc[TRAINED + 50, BOD] *= 8
    _, found = review(full)
    assert (found["matched"], found["drift"], found["notices"]) == (60, False, [])


def test_results_beyond_the_range_keep_their_meaning(tmp_path):
    lab, full = Lab(tmp_path), upto(TRAINED + 6).astype({BOD: object})
    lab.open(awaiting(full))
    full.loc[TRAINED : TRAINED + 3, BOD] = [">900", ">5", "TNTC", "<2"]
    lab.open(full)
    track = lab.track()
    assert track.matched.sum() == 6 and track.inside[:4].tolist() == [False, True, False, False]
    errors = abs(track.entries.estimate[3:] - [1, *full[BOD][TRAINED + 4 :]])
    assert track.scores.mae == pytest.approx(errors.mean())


@pytest.mark.parametrize(("misses", "reading"), [(3, "That is normal"), (8, "outside their intervals too often")])
def test_the_count_inside_the_interval_comes_with_its_reading(tmp_path, misses, reading):
    lab, full = Lab(tmp_path), upto(TRAINED + 20)
    lab.open(awaiting(full))
    entries = lab.entries()
    full.loc[TRAINED:, BOD] = np.where(np.arange(20) < misses, entries.upper + 1, entries.estimate).round(1)
    lab.open(full)
    text = track_text(lab.track())
    assert f"{20 - misses} of 20 results fell inside the 90% interval" in text and reading in text
    assert ("3 or more misses happen 32% of the time" in text) == (misses == 3)


@pytest.mark.parametrize(("value", "code"), [(np.nan, "missing_input"), (0, "filler"), (3.33, "stuck_analyser")])
@pytest.mark.parametrize("rows", [slice(-9, None), slice(-13, None, 3)])
def test_a_stuck_analyser_is_raised_for_todays_rows(value, code, rows):
    sheet = awaiting(upto(TRAINED + 30))
    sheet.loc[sheet.index[rows], TP] = value
    estimates = estimate(trained(), samples_of(sheet))
    assert (estimates.notices[0].code, estimates.notices[0].column) == (code, TP)
    # Only the first of a run may be a true reading. No later one is called safe on the strength of its value.
    repeats = sheet.index[rows][1:]
    safe = repeats[assess(estimates, [Limit(5000)]).verdicts[repeats] == Verdict.LIKELY_BELOW]
    assert all("without TP" in note for note in estimates.notes[safe])
    assert len(safe) == (0 if code == "stuck_analyser" else len(repeats))


def test_non_detects_and_a_weekly_test_are_no_fault():
    sheet = awaiting(upto(TRAINED + 30)).astype({TP: object})
    sheet.loc[TRAINED:, TP] = "<0.1"
    sheet.loc[sheet["Date"].dt.day_of_week != sheet["Date"].iloc[-18].weekday(), "NH4-N (mg/L)"] = np.nan
    assert "stuck_analyser" not in [n.code for n in estimate(trained(), samples_of(sheet)).notices]


@pytest.mark.parametrize("start", [0, TRAINED])
def test_an_update_is_compared_on_dates_that_neither_model_saw(start):
    full = upto(TRAINED + 300)
    full.loc[TRAINED:, BOD] = (full[BOD] * (full[COD] / 180) ** 0.5).round(1)
    samples = samples_of(full[start:])
    update = update_model(trained(), samples, np.arange(len(samples)))
    assert len(update.new.schema.history) == 600 and update.new_results == 300 and len(update.old_outcomes) == 150
    assert (update.old_outcomes.observed == full[BOD][-150:]).all()

    # The last days' results come too late to inform any estimate, so only a leak could carry them into one.
    full.loc[len(full) - 12 :, BOD] *= 1.3
    samples = samples_of(full[start:])
    other = update_model(trained(), samples, np.arange(len(samples)))
    assert (other.new_outcomes.estimate == update.new_outcomes.estimate).all()
    assert "held out from both" in replacement_section(update).summary


def test_an_update_does_not_learn_from_a_result_that_failed_qc():
    samples = samples_of(upto(TRAINED + 30))
    failed = np.arange(len(samples)) >= TRAINED + 24
    columns = tuple(replace(each, failed_qc=failed) if each.name == BOD else each for each in samples.columns)
    update = update_model(trained(), replace(samples, columns=columns), np.arange(len(samples)))
    assert (update.new_results, len(update.new.schema.history)) == (24, TRAINED + 24)


def test_an_update_needs_new_results():
    samples = samples_of(upto(TRAINED + 6))
    with pytest.raises(UserError, match="has 6 new results"):
        update_model(trained(), samples, np.arange(len(samples)))


def test_the_command_line_takes_a_file_of_results_alone(tmp_path, capsys):
    lab, full = Lab(tmp_path), upto(TRAINED + 6)
    lab.open(awaiting(full))
    save_model(trained(), model := tmp_path / "m.wqmodel")
    run_verb(
        capsys, "predict", model, saved(full[["Sample ID", BOD]], tmp_path / "r.csv"), "--logbook", lab.logbook.path
    )
    assert lab.track().matched.sum() == 6


def test_the_example_stays_out_of_a_real_logbook(tmp_path, capsys):
    lab = Lab(tmp_path)
    save_model(trained(), model := tmp_path / "m.wqmodel")
    found = run_verb(capsys, "predict", model, resource("example.xlsx"), "--logbook", lab.logbook.path)
    assert "simulated" in [notice["code"] for notice in found["notices"]]
    assert run_verb(capsys, "review", lab.logbook.path)["pending"] == 0
    assert "no logbook" in run_verb(capsys, "review", tmp_path / "none.sqlite")
    assert not (tmp_path / "none.sqlite").exists()

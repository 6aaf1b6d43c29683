"""Everyday slips in a simulated lab's sheet, after which a sample that is plainly over its limit is never cleared."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import samples_of

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.notice import Severity, UserError
from wqdesk.engine.prediction.model_inputs import model_inputs
from wqdesk.engine.quality.screening import screen
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.pipeline import assess_samples, assess_typed

BOD, COD, SS, TN = "BOD5 (mg/L)", "COD (mg/L)", "SS (mg/L)", "TN (mg/L)"
INPUTS = [COD, SS, TN]
DAYS, TRAINED, LAST = 420, 340, 4
LIMITS = [Limit(30)]


def lab(seed=0, weekdays=range(7), spill=True):
    """BOD5 is about 15. With `spill`, it rises to about 40 in the last days, whose results are not in yet."""
    random = np.random.default_rng(seed)
    load = np.exp(np.convolve(random.normal(0, 0.17, DAYS + 3), np.ones(4), "valid"))
    if spill:
        load[-LAST:] = random.uniform(2.6, 2.8, LAST)
    table = pd.DataFrame({"Date": pd.date_range("2024-03-04", periods=DAYS)})
    for name, level, power, noise in ((COD, 70, 1, 0.05), (SS, 16, 1, 0.15), (TN, 9, 0.6, 0.12), (BOD, 15, 1, 0.1)):
        table[name] = (level * load**power * np.exp(random.normal(0, noise, DAYS))).round(1)
    table.loc[~table.Date.dt.day_of_week.isin(weekdays) | (table.index >= DAYS - 5), BOD] = np.nan
    return table


def scaled(name, factor):
    def slip(table, start):
        table.loc[start:, name] = pd.to_numeric(table[name][start:], errors="coerce") * factor

    return slip


def filler(name, value, share=1.0):
    """For BOD5, in the cells of days with no test. For an input, on a share of the days and on the last."""

    def slip(table, start):
        chosen = np.random.default_rng(start).random(DAYS) < (share if name != BOD else 0.3)
        rows = chosen | (table[name].isna() if name == BOD else table.index == DAYS - 1)
        table.loc[rows & (table.index >= start), name] = value

    return slip


def written(name, text):
    def slip(table, start):
        table[name] = table[name].astype(object)
        table.loc[DAYS - LAST :, name] = text

    return slip


def stuck(table, start):
    table.loc[DAYS - 12 :, COD] = table[COD][DAYS - 13]


def years_later(table, start):
    table.loc[TRAINED:, "Date"] += pd.Timedelta(weeks=260)
    table.loc[TRAINED:, BOD] = np.nan
    for name in INPUTS:
        scaled(name, 0.5)(table, TRAINED)


def decimal_slip(table, start):
    scaled(COD, 0.1)(table, DAYS - 1)


SLIPS = {
    "BOD5 in g/L": scaled(BOD, 0.001),
    "BOD5 in µg/L": scaled(BOD, 1000),
    "BOD5 with no dilution factor": scaled(BOD, 0.1),
    "COD in g/L": scaled(COD, 0.001),
    "COD in µg/L": scaled(COD, 1000),
    "COD a tenth": scaled(COD, 0.1),
    "SS in g/L": scaled(SS, 0.001),
    "COD by another method": lambda table, start: scaled(COD, 0.45)(table, max(start, TRAINED)),
    "BOD5 0 for not run": filler(BOD, 0),
    "BOD5 -1 for not run": filler(BOD, -1),
    "BOD5 0.1 for not run": filler(BOD, 0.1),
    "BOD5 1 for not run": filler(BOD, 1),
    "COD 0 for not run": filler(COD, 0, 0.2),
    "SS 0 for not run": filler(SS, 0, 0.2),
    "COD under a high limit": written(COD, "<200"),
    "COD over its range": written(COD, ">80"),
    "COD blank": written(COD, None),
    "COD stuck": stuck,
    "COD's decimal point": decimal_slip,
    "no result for years": years_later,
}


def assessed(table, method="auto"):
    model = train(samples_of(table[:TRAINED]), Recipe("BOD5", model=method))
    return assess_samples(model, samples_of(table), LIMITS).assessment


def warnings(estimates):
    notices = (*estimates.model.card.notices, *estimates.notices)
    return {each.code: each for each in notices if each.severity is not Severity.INFO and each.code != "no_better"}


def slipped(names, start, seed=0, weekdays=range(7)):
    table = lab(seed, weekdays)
    for name in names:
        SLIPS[name](table, start)
    return table


@settings(max_examples=80)
@given(
    names=st.lists(st.sampled_from(list(SLIPS)), min_size=1, max_size=2, unique_by=lambda name: name[:3]),
    start=st.integers(40, DAYS - 25),
    seed=st.integers(0, 99),
    weekdays=st.sampled_from([range(7), (0, 2, 3, 4), (2,)]),
)
def test_no_slips_give_a_silent_all_clear(names, start, seed, weekdays):
    try:
        assessment = assessed(slipped(names, start, seed, weekdays))
    except UserError:
        return
    cleared = assessment.verdicts[-LAST:] == Verdict.LIKELY_BELOW
    assert not cleared.any() or (len(names) > 1 and warnings(assessment.estimates))


@pytest.mark.parametrize("weekdays", [range(7), (0, 2, 3, 4), (2,)])
@pytest.mark.parametrize("seed", range(4))
def test_a_clean_sheet_draws_no_warning_and_its_safe_samples_are_cleared(seed, weekdays):
    table = lab(seed, weekdays, spill=False)
    ordinary = lab(seed, spill=False).query("50 < `COD (mg/L)` < 80")[:7].set_axis(table.index[-7:])
    table.loc[DAYS - 7 :, [*INPUTS, BOD]] = ordinary.assign(**{BOD: ordinary[BOD].where(table[BOD].notna())})
    assessment = assessed(table)
    assert not warnings(assessment.estimates)
    assert (assessment.verdicts[table[COD].between(45, 85)] == Verdict.LIKELY_BELOW).mean() > 0.93


@pytest.mark.parametrize("start", [150, 360])
@pytest.mark.parametrize(
    ("slip", "code", "column"),
    [
        ("BOD5 in g/L", "scale_change", "E"),
        ("BOD5 with no dilution factor", "scale_change", "E"),
        ("SS in g/L", "scale_change", "C"),
    ],
)
def test_another_unit_is_kept_out_and_its_first_cell_is_named(slip, code, column, start):
    estimates = assessed(slipped([slip], start)).estimates
    assert warnings(estimates)[code].cell == f"{column}{start + 2}"
    assert estimates.estimate[-LAST:] == pytest.approx([40] * LAST, rel=0.25)


@pytest.mark.parametrize("value", [0, -1, 0.1, 99, 15])
def test_a_filler_stays_in_the_record_and_out_of_the_model(value):
    clean = lab(weekdays=(0, 3))
    clean.loc[clean[BOD] == value, BOD] += 0.1
    estimates = assessed(clean.fillna(value)).estimates
    assert "filler" in warnings(estimates)
    assert estimates.estimate == pytest.approx(assessed(clean).estimates.estimate)
    assert (estimates.measured.values == clean[BOD].fillna(value)).all()
    assert (estimates.maybe_not_run == clean[BOD].isna()).all()
    assert (estimates.used.has_value == clean[BOD].notna()).all()


def test_a_detection_limit_typed_as_a_number_and_a_real_upset_stay_results():
    table = lab()
    table[BOD] = table[BOD].clip(lower=12)
    table.loc[200:230, [COD, SS, BOD]] *= 10
    model = assessed(table).estimates.model
    assert len(model.schema.history) == TRAINED


def test_results_that_fall_against_the_inputs_do_not_pull_the_interval_down():
    table = lab()
    scaled(BOD, 1 / 3.5)(table, TRAINED + 10)
    estimates = assessed(table).estimates
    assert "result_step" in warnings(estimates) and (estimates.upper[-LAST:] > 35).all()


def test_a_stepped_input_is_named():
    table = lab(spill=False)
    scaled(COD, 0.5)(table, DAYS - 8)
    assert warnings(assessed(table).estimates)["input_step"].column == COD


def test_the_interval_of_a_range_holds_both_its_ends():
    table = lab(spill=False)
    ends = []
    for text in (45, "<130", 130):
        written(COD, text)(table, 0)
        table.loc[DAYS - LAST : DAYS - 2, COD] = [61, 72, 68]
        estimates = assessed(table).estimates
        ends.append((estimates.lower[-1], estimates.estimate[-1], estimates.upper[-1]))
    assert ends[1][0] < ends[0][1] and ends[1][2] > ends[2][1] * 1.1


def test_a_new_result_that_is_wildly_off_is_named():
    table = lab(spill=False)
    table.loc[DAYS - 7, BOD] *= 10
    assert warnings(assessed(table).estimates)["wild_result"].cell == f"E{DAYS - 5}"


def test_a_shock_is_judged_against_recent_days_in_a_column_that_is_no_input():
    table = lab(spill=False)
    model = train(samples_of(table[:TRAINED]), Recipe("BOD5"))
    season = 2 ** np.cos(2 * np.pi * (table.index - DAYS + 182) / 365)
    table["Influent COD (mg/L)"] = (400 * season * np.random.default_rng(0).lognormal(0, 0.1, DAYS)).round()
    table.loc[DAYS - 1, "Influent COD (mg/L)"] *= 3
    estimates = assess_samples(model, samples_of(table), LIMITS).assessment.estimates
    assert [shock.row for shock in estimates.shocks if shock.column.heading.stream] == [DAYS - 1]
    assert warnings(estimates)["shock"].column == "Influent COD (mg/L)"


@pytest.mark.parametrize("slip", [None, "COD stuck", "COD by another method", "BOD5 in g/L", "COD 0 for not run"])
def test_a_typed_sample_gets_what_its_row_in_the_sheet_would(slip):
    table = slipped(filter(None, [slip]), TRAINED + 20)
    whole = assessed(table)
    model = whole.estimates.model
    before = assess_samples(model, samples_of(table[:-1]), LIMITS).assessment.estimates
    values = [(table[each.heading.name].iloc[-1], 0) for each in model.schema.inputs]
    typed = assess_typed(model, before, LIMITS, values, table.Date.to_numpy()[-1], "").assessment
    assert typed.verdicts[-1] == whole.verdicts[-1]
    assert typed.estimates.notes[-1] == whole.estimates.notes[-1]
    assert typed.estimates.upper[-1] == pytest.approx(whole.estimates.upper[-1])


@pytest.mark.parametrize("change", ["site", "date"])
def test_a_training_sample_counts_once_after_its_site_or_date_is_changed(change):
    table = lab().assign(Site="Outfall")
    model = train(samples_of(table[:TRAINED]), Recipe("BOD5"))
    if change == "site":
        table["Site"] = "Outfall 001"
    else:
        table.loc[TRAINED - 9 : TRAINED - 2, "Date"] -= pd.Timedelta(days=1)
    timeline = model_inputs(model, samples_of(table), ()).merged.timeline
    assert np.isfinite(timeline.y).sum() == table[BOD].count() and not timeline.sites.any()


def test_the_end_of_a_long_tail_is_no_other_unit():
    samples = read([resource("example.xlsx")]).samples
    assert not [
        column.name
        for column in samples.results
        if UnitChange.code in {q.code for q in screen(samples, column).queries}
    ]

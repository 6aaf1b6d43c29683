import numpy as np
import pandas as pd
import pytest
from simulated import records, samples_of

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict, assess, count_alarms
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.prediction.history_join import merge
from wqdesk.engine.prediction.influence import sample_influence
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.routing import rows_of, with_model
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD, COD, TP = "BOD5 (mg/L)", "COD (mg/L)", "TP (mg/L)"
TABLE = records(days=260)
EARLIER, LATER = TABLE[:600], TABLE[600:].reset_index(drop=True)
TODAY = LATER[:3].assign(**{BOD: np.nan})


@pytest.fixture(scope="module")
def model():
    return train(samples_of(EARLIER), Recipe("BOD5"))


def numbers(model, table, **options):
    estimates = estimate(model, samples_of(table), **options)
    return np.column_stack([estimates.estimate, estimates.lower, estimates.upper])


def widths(model, table, **options):
    rows = numbers(model, table, **options)
    return (rows[:, 2] - rows[:, 1]) / rows[:, 0]


def test_a_result_informs_samples_from_the_delay_on_and_none_before(model):
    changed = LATER.copy()
    changed.loc[60, BOD] *= 3
    moved = (numbers(model, changed) != numbers(model, LATER)).any(1)
    assert LATER.Date[moved].min() == LATER.Date[60] + pd.Timedelta(days=5)


@pytest.mark.parametrize("delay", [0, 2])
def test_the_delay_can_be_set_and_a_sample_never_sees_its_own_day(delay):
    model = train(samples_of(EARLIER), Recipe("BOD5", delay=delay))
    changed = TABLE.copy()
    changed.loc[300, BOD] *= 3
    moved = (numbers(model, changed) != numbers(model, TABLE)).any(1)
    assert TABLE.Date[moved].min() == TABLE.Date[300] + pd.Timedelta(days=max(delay, 1))


def test_recent_results_correct_a_shift_with_no_retraining(model):
    shifted = LATER.assign(**{BOD: LATER[BOD] * 1.6})
    daily, frozen = numbers(model, shifted)[-60:, 0], numbers(model, shifted.drop(columns=BOD))[-60:, 0]
    assert abs(daily - shifted[BOD][-60:]).mean() < 0.4 * abs(frozen - shifted[BOD][-60:]).mean()


def test_intervals_widen_when_results_start_to_scatter(model):
    noisy = LATER.assign(**{BOD: LATER[BOD] * np.exp(np.random.default_rng(0).normal(0, 0.3, len(LATER)))})
    assert widths(model, noisy)[-30:].mean() > 1.7 * widths(model, LATER)[-30:].mean()


def test_todays_rows_alone_get_the_same_numbers_as_in_the_whole_workbook(model):
    assert numbers(model, TODAY) == pytest.approx(numbers(model, pd.concat([EARLIER, TODAY]))[-3:])


def test_a_training_sample_whose_input_was_corrected_counts_once(model):
    def learned_from(table):
        raw = table[[each.heading.name for each in model.schema.inputs]].to_numpy()
        results, above_range = table[BOD].to_numpy(), np.zeros(len(table), bool)
        timeline = merge(model, samples_of(table), raw, results, above_range).timeline
        return timeline.x[np.isfinite(timeline.y)]

    corrected = EARLIER.copy()
    corrected.loc[590, COD] *= 10
    assert len(learned_from(corrected)) == 600 and learned_from(corrected).max() > learned_from(EARLIER).max()
    second_sample_that_day = pd.concat([EARLIER, corrected[590:591]])
    assert len(learned_from(second_sample_that_day)) == 601


def test_order_of_rows_and_columns_and_units_do_not_matter(model):
    other = TABLE.iloc[::-1, ::-1].assign(**{TP: TABLE[TP] * 1000, "Site": TABLE.Site.str.upper()})
    assert numbers(model, other.rename(columns={TP: "总磷 (µg/L)"}))[::-1] == pytest.approx(
        numbers(model, TABLE), rel=1e-6
    )
    assert estimate(model, samples_of(other.rename(columns={TP: "TP (µg/L)"}))).trained_on.sum() == 600


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda table: table.assign(Site="Elsewhere"), "new_site"),
        (lambda table: table.drop(columns="Site"), "new_site"),
        (lambda table: table.drop(columns="Date"), "no_date"),
        (lambda table: table.assign(Date=pd.Timestamp("2031-01-01")), "stale"),
    ],
)
def test_with_less_to_go_on_the_interval_is_wider_and_says_why(model, change, code):
    assert (widths(model, change(TODAY)) > widths(model, TODAY)).all()
    assert code in [notice.code for notice in estimate(model, samples_of(change(TODAY))).notices]


def test_a_new_site_is_learned_as_its_results_come_in(model):
    new = LATER[LATER.Site == "North"].assign(Site="Elsewhere", **{BOD: lambda table: table[BOD] * 2})
    assert np.median(numbers(model, new)[-20:, 0] / new[BOD][-20:]) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("name", [COD, TP])
def test_a_missing_input_gets_a_wider_interval_that_holds_and_a_note(model, name):
    gappy = LATER.assign(**{name: np.nan})
    estimates = estimate(model, samples_of(gappy))
    assert all(note.startswith(f"Estimated without {name.split()[0]}") for note in estimates.notes)
    assert widths(model, gappy).mean() > widths(model, LATER).mean()
    assert estimates.outcomes(np.arange(len(LATER))).inside.mean() > 0.89


def test_with_most_inputs_missing_there_is_no_estimate_and_the_reason(model):
    assessment = assess(estimate(model, samples_of(TODAY.assign(**{COD: np.nan, TP: np.nan}))), [Limit(1e6)])
    assert np.isnan(assessment.estimates.estimate).all()
    assert assessment.estimates.notes[0] == "No estimate: COD and TP missing."
    assert (assessment.verdicts == Verdict.CANNOT_ASSESS).all()


def test_a_spill_beside_a_blank_input_gets_a_believable_estimate_and_no_all_clear():
    random = np.random.default_rng(1)
    short = records(days=40)[::3].reset_index(drop=True)
    # TP hardly varies and BOD5 happens to follow it, so a line in TP is very steep.
    short[TP] = np.round(np.exp(random.normal(0, 0.05, len(short))), 2)
    short[BOD] = np.round(20 * short[TP] ** 8, 1)
    model = train(samples_of(short), Recipe("BOD5", ("COD", "TP"), "rf"))
    spill = short[-1:].assign(**{"Date": short["Date"].max() + pd.Timedelta(days=1), TP: 8.0, COD: np.nan, BOD: np.nan})
    estimates = estimate(model, samples_of(spill))
    assert short[BOD].max() < estimates.estimate[0] < 20 * short[BOD].max()
    assert estimates.unusual[0]


def test_a_missing_column_is_named_and_can_be_done_without(model):
    with pytest.raises(UserError, match=r"needs TP \(mg/L\), which this sheet does not have"):
        numbers(model, TODAY.drop(columns=TP))
    assert numbers(model, TODAY.drop(columns=TP), without=["tp"]) == pytest.approx(
        numbers(model, TODAY.assign(**{TP: np.nan}))
    )


@pytest.mark.parametrize(
    ("method", "values", "note"),
    [
        *(
            (method, values, note)
            for method in ("auto", "rf")
            for values, note in (
                ({COD: 9000}, "COD is outside"),
                ({COD: ">300"}, "above the method's range"),
                ({COD: 650, "NH4-N (mg/L)": 11, TP: 1.5}, "combination of inputs"),
            )
        ),
        ("rf", {TP: 0.9}, "TP is outside"),
    ],
)
def test_an_unusual_sample_is_marked_and_never_likely_below(method, values, note):
    model = train(samples_of(EARLIER), Recipe("BOD5", model=method, settings={"trees": 10} if method == "rf" else {}))
    assessment = assess(estimate(model, samples_of(TODAY.assign(**values))), [Limit(1e6)])
    assert note in assessment.estimates.notes[0]
    assert (assessment.verdicts == Verdict.CANNOT_ASSESS).all()


def test_ordinary_samples_are_seldom_marked(model):
    estimates = estimate(model, samples_of(pd.concat([EARLIER, records(days=400, seed=5)])))
    assert not estimates.unusual[:600].any()
    assert estimates.unusual[600:].mean() < 0.03


def test_the_four_zones_and_the_chance(model):
    estimates = estimate(model, samples_of(TODAY))
    middle, lower, upper = estimates.estimate[0], estimates.lower[0], estimates.upper[0]
    limits = [upper * 1.01, upper, middle, middle * 0.99, lower, lower * 0.99]
    assessments = [assess(estimates, [Limit(limit)]) for limit in limits]
    assert [Verdict(each.verdicts[0]).key for each in assessments] == [
        *("likely_below", "borderline_below", "borderline_below"),
        *("borderline_above", "borderline_above", "likely_above"),
    ]
    assert [assessments[i].chances[0] for i in (1, 2, 4)] == pytest.approx([0.025, 0.5, 0.975], abs=0.02)


def test_samples_that_await_a_result_and_need_attention_come_first(model):
    table = pd.concat([LATER[:30], LATER[30:36].assign(**{BOD: np.nan, COD: [90, 600, 100, 110, 300, 95]})])
    assert assess(estimate(model, samples_of(table)), [Limit(110)], use_results=False).order[:2].tolist() == [31, 34]


def test_one_samples_influences_point_at_its_odd_input(model):
    moves = sample_influence(estimate(model, samples_of(TODAY.assign(**{COD: 500}))), 0)
    assert max(moves, key=moves.get) == "COD"


def test_each_site_goes_to_its_own_model(model):
    own = train(samples_of(EARLIER[EARLIER.Site == "North"]), Recipe("BOD5"))
    models, samples = with_model([model], own), samples_of(TODAY)
    assert [rows_of(each, models, samples).tolist() for each in models] == [[False, True, False], [True, False, True]]
    assert with_model(models, model) == (model,)


def test_without_an_input_the_training_samples_are_still_known_and_count_once():
    table = records(days=50, awaiting=3)
    model = train(samples_of(table[:120]), Recipe("BOD5", model="linear"))
    whole, newest = (estimate(model, samples_of(part), without=["TP"]) for part in (table, table[120:]))
    assert whole.trained_on.sum() == 120
    assert whole.estimate[120:] == pytest.approx(newest.estimate) and whole.upper[120:] == pytest.approx(newest.upper)


def test_a_non_detect_is_judged_by_its_limit_and_not_by_its_stand_in(model):
    lower, upper = numbers(model, TODAY)[0, 1:]
    table = pd.concat([TODAY[:1]] * 2).assign(**{BOD: [f"<{lower * 1.1:.1f}", f"<{lower * 0.9:.1f}"]})
    outcomes = estimate(model, samples_of(table)).outcomes(np.arange(2))
    assert outcomes.inside.tolist() == [True, False]
    assert [count_alarms(outcomes, limit).clear for limit in (lower * 0.8, lower, upper)] == [0, 1, 2]

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from simulated import records, samples_of

from wqdesk.engine.compliance.limit_columns import limits_for
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.presets import presets
from wqdesk.engine.compliance.series import series_of
from wqdesk.engine.compliance.verdicts import Verdict, assess
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.views.limits import whereabouts
from wqdesk.engine.report.views.verdicts import verdict_texts
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


@pytest.mark.parametrize(
    ("target", "names", "found"),
    [
        ("Effluent BOD5", ["DBO-E", "DBO-P", "DBO-D", "RD-DBO-S", "DBO-S"], ["DBO-S"]),
        ("Effluent pH", ["PH-E", "PH-S"], ["PH-S"]),
        ("Effluent BOD5", ["进水BOD5 (mg/L)", "出水BOD5 (mg/L)"], ["出水BOD5 (mg/L)"]),
        ("Effluent BOD5", ["BOD-I", "BOD-E"], ["BOD-E"]),
        ("Effluent BOD5", ["BSB5 (mg/l)", "CSB"], ["BSB5 (mg/l)"]),
        ("Effluent BOD5", ["BOD5", "Final effluent BOD"], ["Final effluent BOD"]),
        ("Effluent CBOD5", ["BOD5", "CBOD5"], ["CBOD5"]),
        ("Effluent BOD5", ["Influent BOD5", "Primary effluent BOD5", "BOD5 (kg/d)", "DBO-E"], []),
        ("Effluent COD", ["COD-S", "CODMn"], []),
        ("Effluent BOD5", ["Effluent CBOD5"], []),
        ("CODMn", ["CODCr (mg/L)"], []),
        ("BOD5", ["Influent BOD5"], []),
        ("Influent BOD5", ["Influent BOD5 (mg/L)", "BOD5"], ["Influent BOD5 (mg/L)"]),
        ("Influent BOD5", ["BOD5"], []),
        ("DO", ["DO (%)", "DO (mg/L)"], ["DO (mg/L)"]),
        ("Effluent BOD5", ["Effluent BOD tank 1", "Effluent BOD tank 2"], []),
    ],
)
def test_a_limit_finds_its_column_and_no_other(target, names, found):
    headings, limit = [describe([name]) for name in names], Limit(30, target, unit="" if "pH" in target else "mg/L")
    assert [each.name for each in headings if limits_for(each, [limit], headings)] == found


def test_a_limit_that_checks_nothing_says_why():
    table = pd.DataFrame({"Site": ["A", "B"], "Effluent BOD tank 1": [3, 4], "Effluent BOD tank 2": [5, 6]})
    all_series = series_of(samples_of(table))
    assert "Choose its column" in whereabouts(Limit(30, "Effluent BOD5"), all_series)[0]
    assert "converted" in whereabouts(Limit(30, "Effluent BOD tank 1", unit="kg/d"), all_series)[0]
    assert "no samples from this site" in whereabouts(Limit(30, "Effluent BOD tank 1", "C"), all_series)[0]
    assert whereabouts(Limit(30, "Effluent BOD tank 1", " b"), all_series) == ("Effluent BOD tank 1", True)


def test_a_limit_keeps_to_its_site_and_dates_and_off_the_inlet():
    samples = samples_of(records(days=3))
    day = dt.date(2025, 1, 2)
    assert np.flatnonzero(Limit(1, site="north", first_day=day, last_day=day).covers(samples)).tolist() == [4]
    assert set(samples.sites[Limit(1, "Effluent BOD5").covers(samples)]) == {"North", "South"}
    assert set(samples.sites[Limit(1, "Effluent BOD5", "Inlet").covers(samples)]) == {"Inlet"}


def test_verdicts_convert_units_and_leave_means_alone():
    table = records(days=60, awaiting=3)
    table.loc[len(table) - 1, "Site"] = "North"
    samples = samples_of(table)
    estimates = estimate(train(samples, Recipe("BOD5", model="linear")), samples)
    plain, converted = (
        assess(estimates, [each], use_results=False) for each in (Limit(80, "BOD5"), Limit(0.08, "DBO5", unit="g/L"))
    )
    assert (plain.verdicts == converted.verdicts).all() and set(converted.limit_values) == {80}
    assert {Verdict.LIKELY_ABOVE, Verdict.LIKELY_BELOW} < set(plain.verdicts)
    assert set(assess(estimates, [Limit(80, "BOD5", period=Period.ROLLING_MONTH)]).verdicts) == {Verdict.NO_LIMIT}
    daily = assess(estimates, [Limit(80, "BOD5", period=Period.DAY)], use_results=False).verdicts
    assert (daily[:-2] == plain.verdicts[:-2]).all() and set(daily[-2:]) == {Verdict.NO_LIMIT}


def test_a_result_outranks_the_estimate_and_a_breach_comes_first():
    table = records(days=60, awaiting=3).astype({"BOD5 (mg/L)": object})
    model = train(samples_of(table), Recipe("BOD5", model="linear"))
    weak, strong = table["COD (mg/L)"][100:-3].nsmallest(4).index, table["COD (mg/L)"][100:-3].idxmax()
    table.loc[[*weak, strong], "BOD5 (mg/L)"] = [170, ">160", ">20", "<200", "<100"]
    assessment = assess(estimate(model, samples_of(table)), [Limit(900, "BOD5"), Limit(150, "BOD5")])
    assert list(verdict_texts(assessment, np.array([*weak, strong]))) == [
        *["Measured above"] * 2,
        *["Cannot assess"] * 2,
        "Measured below",
    ]
    assert set(assessment.limit_values) == {150} and assessment.chances[weak[0]] == 1
    first_awaited = np.flatnonzero(assessment.estimates.unmeasured[assessment.order])[0]
    assert assessment.measured_breach[assessment.order[:first_awaited]].all()
    assert set(weak[:2]) <= set(assessment.order[:first_awaited])


def test_a_limit_on_the_ion_is_converted():
    (limit,) = limits_for(describe(["Effluent NO3-N (mg/L)"]), [Limit(50, "Effluent nitrate as NO3", unit="mg/L")])
    assert limit.value == pytest.approx(11.3, abs=0.01)


def test_every_limit_of_a_preset_finds_the_column_named_as_it_is():
    for preset in presets():
        limits = [each for each in list(preset.entries) if each.quantity == "concentration"]
        headings = [
            describe([name], unit or None) for name, unit in {each.target: each.unit for each in limits}.items()
        ]
        assert [each for heading in headings for each in limits_for(heading, limits, headings)] == limits

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import records, samples_of

from wqdesk.engine.compliance.error_correlation import ErrorCorrelation, fit_error_correlation
from wqdesk.engine.compliance.limits import Limit, Period, Quantity
from wqdesk.engine.compliance.period_status import Reason, Status
from wqdesk.engine.compliance.permit_status import permit_status
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.views.permit_month import month_section
from wqdesk.engine.samples.schedule_corrections import ScheduleCorrection
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

BOD, COD, INFLUENT = "Effluent BOD5 (mg/L)", "Effluent COD (mg/L)", "Influent BOD5 (mg/L)"
WEEKLY = Limit(45, "Effluent BOD5", period=Period.SUNDAY_WEEK)
MONTHLY = Limit(30, "Effluent BOD5", period=Period.CALENDAR_MONTH)


def plant():
    """It is Saturday 17 May. BOD5 is set on Monday, Wednesday and Friday, and the last two are incubating."""
    days, random = pd.date_range("2024-11-01", "2025-05-17", name="Date"), np.random.default_rng(1)
    cod = random.lognormal(np.log(50), 0.2, len(days))
    columns = {COD: cod, BOD: cod / 4, INFLUENT: 200, "Flow (m3/d)": 1000}
    table = pd.DataFrame({name: each * random.lognormal(0, 0.08, len(days)) for name, each in columns.items()}, days)
    table.loc[~days.day_of_week.isin([0, 2, 4]) | (days > "2025-05-12"), [BOD, INFLUENT]] = np.nan
    return table.round(1)


@pytest.fixture(scope="module")
def latest():
    model = train(samples_of(plant().reset_index()), Recipe(BOD, inputs=(COD,), model="linear"))

    def period(table, limit):
        samples = samples_of(table.rename_axis("Date").reset_index())
        return max(permit_status(samples, [estimate(model, samples)], [limit]).periods, key=lambda each: each.end)

    return period


def test_a_high_result_leaves_little_room_for_those_incubating(latest):
    table = plant()
    assert latest(table, WEEKLY).status is Status.LIKELY_MET
    table.loc["2025-05-12", BOD] = 125
    week = latest(table, WEEKLY)
    assert (week.results, week.incubating, week.planned, week.rest_may_average) == (1, 2, 0, 5)
    assert week.status is Status.LIKELY_EXCEEDED and week.measured == 125 and 45 < week.outlook.estimate < 70


def test_only_days_with_a_test_enter_the_outlook(latest):
    table = plant()
    month = latest(table, MONTHLY)
    assert (month.results, month.incubating, month.planned) == (5, 2, 6)
    assert latest(table.reindex(pd.date_range(table.index[0], "2025-12-31")), MONTHLY).outlook == month.outlook
    table.loc["2025-05-15", COD] = 80
    assert latest(table, MONTHLY).outlook == pytest.approx(month.outlook)
    table.loc["2025-05-16", COD] = 80
    assert latest(table, MONTHLY).outlook.estimate > month.outlook.estimate + 0.5


def test_a_sample_that_could_not_be_estimated_is_never_likely_met(latest):
    table = plant()
    table.loc["2025-05-16", COD] = np.nan
    assert latest(table, WEEKLY).reason is Reason.UNUSUAL_SAMPLE


def test_loads_and_removal_have_an_outlook(latest):
    mean = latest(plant(), MONTHLY).outlook.estimate
    load = latest(plant(), replace(MONTHLY, quantity=Quantity.LOAD, unit="kg/d"))
    assert load.outlook.estimate == pytest.approx(mean, rel=0.05) and load.status is Status.LIKELY_MET
    removal = replace(MONTHLY, value=85, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
    assert latest(plant(), removal).outlook.estimate == pytest.approx(100 - mean / 2, abs=0.5)
    statuses = [latest(plant(), replace(removal, value=value)).status for value in (85, 93, 97)]
    assert statuses == [Status.LIKELY_MET, Status.AT_RISK, Status.LIKELY_EXCEEDED]


@pytest.mark.parametrize(
    "truth", [ErrorCorrelation(0, 0, 1, 0), ErrorCorrelation(0.2, 0.5, 4, 0.2), ErrorCorrelation(0.6, 0, 1, 0)]
)
def test_a_correlation_is_recovered_from_errors_drawn_with_it(truth):
    days, sites = np.repeat(np.arange(31.0), 2), 400
    scores = np.array(list(truth.draw(days, sites, np.random.default_rng(0))))
    found = fit_error_correlation(np.repeat(days, sites), np.tile(np.arange(sites), len(days)), scores.ravel(), 31)
    assert found.correlation(np.arange(20)) == pytest.approx(truth.correlation(np.arange(20)), abs=0.06)


@pytest.mark.parametrize("today", ["2025-12-31", "2025-12-12"])
def test_the_interval_of_a_hidden_month_holds_when_errors_drift(today):
    table = records(days=365, sites=[f"Site {number}" for number in range(40)], drift=0.03)
    december = table["Date"].dt.month == 12
    truth = table[december].groupby("Site")["BOD5 (mg/L)"].mean()
    table.loc[december, "BOD5 (mg/L)"] = np.nan
    outside_lab = ScheduleCorrection("BOD5 (mg/L)", turnaround_days=31)
    samples = replace(samples_of(table[table["Date"] <= today]), schedule_corrections=(outside_lab,))
    periods = month_section(samples, [estimate(train(samples, Recipe("BOD5", model="linear")), samples)], []).lines[0]
    assert np.mean([each.outlook.lower <= truth[each.site] <= each.outlook.upper for each in periods]) >= 0.85
    assert np.median([each.outlook.upper / each.outlook.lower for each in periods]) < (1.8 if "31" in today else 2.8)


def test_an_upset_that_is_still_going_on_may_last_the_month():
    days = pd.date_range("2025-01-01", "2025-05-31", name="Date")
    solids = pd.Series(np.random.default_rng(2).lognormal(np.log(9), 0.25, len(days)).round(1), days)

    def month(last_results, today):
        table = solids[:today].copy()
        table.iloc[-len(last_results) :] = last_results
        samples = samples_of(table.rename("Effluent SS (mg/L)").reset_index())
        limit = Limit(30, "Effluent SS", period=Period.CALENDAR_MONTH)
        return max(permit_status(samples, [], [limit]).periods, key=lambda each: each.end)

    assert month([9, 11, 10], "2025-05-06").status is Status.LIKELY_MET
    upset = month([40, 52, 48], "2025-05-06")
    assert upset.measured < 30 < upset.outlook.upper and upset.status is Status.AT_RISK
    assert month([40, 52, 48, 10, 9], "2025-05-08").status is Status.LIKELY_MET
    measured_over = month([90, 12], "2025-05-02")
    assert measured_over.outlook.upper < 30 < measured_over.measured and measured_over.status is Status.AT_RISK


def test_an_upset_on_a_day_with_no_test_puts_the_next_tests_at_risk(latest):
    table = plant()
    table.loc[pd.Timestamp("2025-05-18")] = {COD: 50, "Flow (m3/d)": 1000}
    assert latest(table, WEEKLY).status is Status.LIKELY_MET
    table.loc["2025-05-18", COD] = 220
    week = latest(table, WEEKLY)
    assert (week.incubating, week.planned, week.status) == (0, 3, Status.AT_RISK)

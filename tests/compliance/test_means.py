import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from driving import column_texts
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import samples_of

from wqdesk.engine.compliance.limits import Limit, Mean, NondetectRule, Period, Quantity, WeekRule
from wqdesk.engine.compliance.period_judging import failures_allowed
from wqdesk.engine.compliance.period_status import Reason, Status
from wqdesk.engine.compliance.permit_status import month_status, permit_status
from wqdesk.engine.report.views.compliance import figure_text, mean_text, period_sentences
from wqdesk.engine.report.views.limits import unplaced_notices
from wqdesk.engine.report.views.permit_month import month_section

APRIL = np.datetime64("2025-04")
MONTHLY = Limit(30, "SS", period=Period.CALENDAR_MONTH)
REMOVAL = Limit(85, "Effluent SS", is_maximum=False, period=Period.CALENDAR_MONTH, unit="%", quantity=Quantity.REMOVAL)
LOAD = Limit(30, "SS", period=Period.CALENDAR_MONTH, unit="lb/d", quantity=Quantity.LOAD)


def sheet(days, results, name="SS (mg/L)", **others):
    """Days count from the last of March, so they are April's dates."""
    dates = pd.Timestamp("2025-03-31") + pd.to_timedelta(days, "D")
    return samples_of(pd.DataFrame({"Date": dates, "Site": "Outfall", name: results, **others, "pH": 7.1}))


def april(days, results, limit=MONTHLY, name="SS (mg/L)", **others):
    (period,) = month_status(sheet(days, results, name, **others), [], [limit], APRIL).periods
    return period


def test_days_are_averaged_first():
    period = april([1, 1, 1, 2, 30], [10, 20, 60, 2, 10])
    assert (period.measured, period.results, period.status) == (14, 5, Status.MET)


@pytest.mark.parametrize("period", [Period.CALENDAR_MONTH, Period.ROLLING_MONTH])
def test_one_sample_at_32_does_not_break_a_mean_of_30(period):
    limit = replace(MONTHLY, period=period)
    assert april([1], [32], limit).status is Status.LIKELY_EXCEEDED
    assert april([1, 15, 30], [32, 28, 29], limit).status is Status.MET
    assert april([1, 15, 30], [29.9, 30.2, 29.9], limit).status is Status.MET
    assert april([1, 15, 30], [32, 28, 31], limit).status is Status.EXCEEDED


@pytest.mark.parametrize(
    ("rule", "shown", "status"),
    [
        (NondetectRule.ZERO, "26.7", Status.MET),
        (NondetectRule.HALF, "30.0", Status.MET),
        (NondetectRule.DETECTION_LIMIT, "<33.3", Status.EXCEEDED),
        (NondetectRule.NOT_STATED, "<33.3", Status.CANNOT_ASSESS),
    ],
)
def test_non_detects_follow_the_permits_rule(rule, shown, status):
    limit = replace(MONTHLY, nondetects=rule)
    period = april([1, 15, 30], ["<20", 40, 40], limit)
    assert (figure_text(period), period.status) == (shown, status)
    clean = april([1, 15, 30], ["<2", "<2", "ND"], limit)
    assert (figure_text(clean), clean.status) == ("<2.00", Status.MET)
    for days in ([1, 15, 30], [1, 2, 3]):
        assert april(days, ["<50"] * 3, limit).reason is Reason.DETECTION_LIMIT


def test_a_result_above_the_range_stays_visible():
    table = month_section(sheet([1, 2, 30], [10, ">40", 10]), [], [MONTHLY]).tables[0]
    assert (column_texts(table, "Measured"), column_texts(table, "Status")) == ([">20.0"], ["Cannot assess"])
    assert april([1, 2, 30], [10, ">300", 10]).status is Status.EXCEEDED
    assert april([1, 2, 3, 30], [10, "TNTC", 12, 10]).reason is Reason.ABOVE_RANGE
    assert april(range(1, 11), [5, 6, 5, 4, 5, ">8", 5, 6, 4, 5]).status is Status.AT_RISK


def test_remaining_samples_at_the_allowance_end_on_the_limit():
    days = np.arange(-59, 31)
    days = days[np.isin(days % 7, (0, 2, 4))]
    taken = days[days <= 16]
    period = april(taken, np.full(len(taken), 36.0))
    assert period.planned == len(days) - len(taken)
    assert april(days, np.where(days <= 16, 36.0, period.rest_may_average)).measured == pytest.approx(30)
    assert "whatever the remaining" in period_sentences(april(taken, np.full(len(taken), 90.0)))
    assert april(taken, np.full(len(taken), 200.0)).status is Status.EXCEEDED


def test_a_minimum_and_dates_in_force():
    limit = Limit(5, "DO", is_maximum=False, period=Period.CALENDAR_MONTH, first_day=dt.date(2025, 4, 10))
    period = april([1, 15, 30], [9, 4, 5], limit, "DO (mg/L)")
    assert (period.measured, period.status) == (4.5, Status.EXCEEDED)


def test_a_load_is_the_mean_of_each_days_own():
    flows = {"Flow (MGD)": [0.19, 0.20, 0.18, 0.19]}
    pounds = april([2, 9, 16, 30], [22, 29, 18, 10], LOAD, **flows)
    assert (pounds.measured, pounds.status) == (pytest.approx(31.53, abs=0.005), Status.EXCEEDED)
    kilograms = april([2, 9, 16, 30], [22, 29, 18, 10], replace(LOAD, unit="kg/d"), **flows)
    assert (kilograms.measured, kilograms.status) == (pytest.approx(14.31, abs=0.005), Status.MET)
    daily = permit_status(
        sheet([2, 9, 16, 30], [22, 29, 18, 10], **flows), [], [replace(LOAD, value=40, period=Period.DAY)]
    )
    assert [(each.start.day, figure_text(each)) for each in daily.periods if each.status is Status.EXCEEDED] == [
        (9, "48.4")
    ]


def test_a_load_is_not_met_without_its_flow():
    assert april([1, 15, 30], [5, 60, 6], LOAD, **{"Flow (MGD)": [0.2, None, 0.1]}).reason is Reason.NO_FLOW
    for others in ({}, {"Flow": [4, 5]}, {"RAS flow (MGD)": [4, 5]}):
        (notice,) = unplaced_notices(permit_status(sheet([1, 30], [5, 6], **others), [], [LOAD]).unplaced)
        assert "flow" in notice.text


@pytest.mark.parametrize(
    ("flows", "status"), [([1, 1.1, None, None], Status.MET), ([1, None, None, None], Status.CANNOT_ASSESS)]
)
def test_a_load_far_under_its_limit_still_needs_half_of_its_flows(flows, status):
    assert april([2, 9, 16, 30], [5, 6, 7, 6], replace(LOAD, value=900), **{"Flow (MGD)": flows}).status is status


def test_removal_comes_from_the_means_in_columns_or_in_rows():
    days, out, into = [1, 15, 30], [10, 10, 10], [20, 200, 380]
    period = april(days, out, REMOVAL, "Effluent SS (mg/L)", **{"Influent SS (g/L)": np.divide(into, 1000)})
    assert (period.measured, period.status) == (pytest.approx(95), Status.MET)
    in_rows = april(days * 2, out + into, REMOVAL, Site=["Outfall"] * 3 + ["Influent"] * 3)
    assert (in_rows.site, in_rows.measured) == ("Outfall", pytest.approx(95))
    others = {"Influent SS (mg/L)": into, "Flow (m3/d)": [1800, 100, 100]}
    by_load = april(days, out, replace(REMOVAL, by_load=True), "Effluent SS (mg/L)", **others)
    assert (by_load.measured, by_load.status) == (pytest.approx(100 * (1 - 20 / 94)), Status.EXCEEDED)
    none_in_april = april([-9, *days], [9, *out], REMOVAL, "Effluent SS", **{"Influent SS": [99, None, None, None]})
    assert none_in_april.status is Status.CANNOT_ASSESS


def test_bacteria_have_a_geometric_mean_unless_the_permit_says_otherwise():
    limit = Limit(126, "E. coli", period=Period.CALENDAR_MONTH, unit="per 100 mL", nondetects=NondetectRule.ZERO)
    days, counts = [2, 9, 16, 23, 30], ["<10", 20, 15, 30, 2400]
    assert april(days, counts, limit, "E. coli (MPN/100 mL)").measured == pytest.approx(46.44, abs=0.01)
    assert april(days, counts, replace(limit, mean=Mean.ARITHMETIC), "E. coli (MPN/100 mL)").measured == 493


@pytest.mark.parametrize(
    ("rule", "weeks"),
    [
        (WeekRule.LAST_DAY, [5, 12, 19, 26]),
        (WeekRule.WEDNESDAY, [5, 12, 19, 26, 3]),
        (WeekRule.FIRST_DAY, [12, 19, 26, 3]),
        (WeekRule.WHOLE_WEEKS, [12, 19, 26]),
        (WeekRule.DAYS_OF_MONTH, [7, 14, 21, 30]),
    ],
)
def test_a_week_in_two_months_is_reported_in_one(rule, weeks):
    limit = Limit(45, "SS", period=Period.SUNDAY_WEEK, week_rule=rule)
    periods = month_status(sheet(range(-10, 40), 10 + np.arange(50) % 5), [], [limit], APRIL).periods
    assert [each.end.day for each in reversed(periods)] == weeks and {each.status for each in periods} == {Status.MET}


def test_a_week_that_began_before_the_sheet_is_not_met():
    periods = permit_status(
        sheet(range(4, 20), 10 + np.arange(16) % 5), [], [replace(MONTHLY, period=Period.SUNDAY_WEEK)]
    ).periods
    assert [each.reason for each in periods] == [Reason.BEFORE_THE_SHEET, Reason.NONE, Reason.NONE]


def test_zeros_for_not_run_and_a_changed_unit_do_not_pull_a_mean_down():
    days = np.arange(-60, 31)
    results = np.random.default_rng(0).uniform(31, 45, len(days)).round(1)
    assert april(days, np.where(days % 7 < 2, results, 0)).status is Status.EXCEEDED
    in_grams = april(days, np.where(days < 1, results, results / 1000))
    assert in_grams.measured == pytest.approx(results[days >= 1].mean() / 1000)
    assert (in_grams.status, in_grams.corrected.status_as_typed) == (Status.EXCEEDED, Status.MET)


def test_the_eus_allowed_failures_and_its_cap():
    assert failures_allowed(np.array([3, 4, 7, 8, 53, 54, 365])).tolist() == [0, 1, 1, 2, 5, 6, 25]
    limit = Limit(35, "SS", allows_failures=True, cap=87.5)

    def year(*last_results):
        results = [*(10 + np.arange(12 - len(last_results)) % 4), *last_results]
        return permit_status(sheet(np.arange(12) * 31 - 66, results), [], [limit])

    allowed = year(40, 80)
    assert (allowed.periods[0].measured, allowed.periods[0].failures_allowed) == (2, 2)
    assert allowed.periods[0].status is Status.MET and all(each.tolerated for each in allowed.breaches)
    for status in (year(40, 40, 40), year(90)):
        assert status.periods[0].status is Status.EXCEEDED and not status.breaches[0].tolerated
    assert year(">40").periods[0].status is Status.CANNOT_ASSESS


def test_a_year_under_way_has_an_outlook_with_its_planned_samples():
    days = np.arange(-200, 60, 7)
    results = np.random.default_rng(0).lognormal(np.log(10), 0.2, len(days)).round(1)
    limits = [Limit(value, "SS", period=Period.CALENDAR_YEAR) for value in (25, 6)]
    limits += [Limit(value, "SS", allows_failures=True) for value in (35, 11)]
    periods = {each.limit.value: each for each in permit_status(sheet(days, results), [], limits).periods}
    assert [periods[each.value].status for each in limits] == [Status.LIKELY_MET, Status.LIKELY_EXCEEDED] * 2
    assert {each.results + each.planned for each in periods.values()} == {52}


def test_single_results_that_are_only_bounds():
    samples = sheet(range(1, 8), [31, 30, ">30", ">20", "<50", "<2", 12])
    table = month_section(samples, [], [Limit(30, "SS")]).tables[0]
    assert [column_texts(table, name) for name in ("Beyond", "Cannot", "Worst")] == [["2"], ["2"], ["31"]]


@pytest.mark.parametrize(
    ("mean", "text"),
    [(48.25, "48.3"), (1.005, "1.01"), (30.04, "30.04"), (29.996, "29.996"), (30, "30.0"), (1234.5, "1235")],
)
def test_a_mean_is_rounded_half_up_and_never_onto_its_limit(mean, text):
    assert mean_text(mean, 30) == text


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(-40, 40), st.integers(20, 99)), min_size=3, max_size=30),
    st.sampled_from(list(Period)[1:]),
)
def test_means_agree_with_a_plain_slice(pairs, period):
    days, results = zip(*sorted(pairs), strict=True)
    samples = sheet(days, results)
    daily = pd.Series(results, samples.dates).groupby(level=0).mean()
    seen = set()
    for each in permit_status(samples, [], [Limit(60, "SS", period=period)], dt.date(2025, 1, 1)).periods:
        within = daily[str(each.start) : str(each.end)]
        seen |= set(within.index)
        assert each.measured == pytest.approx(within.mean(), nan_ok=True)
        assert each.status is not Status.MET or within.mean() <= 60
        assert each.start.weekday() == {"calendar_week": 0, "sunday_week": 6}.get(period, each.start.weekday())
    assert seen == set(daily.index)


def test_last_month_stays_on_the_page_while_it_awaits_a_result():
    days = np.arange(-20, 33)
    results = np.where(days < 28, 40 + days % 5, np.nan)
    section = month_section(sheet(days, results, "BOD5", COD=100 + days % 7), [], [replace(MONTHLY, target="BOD5")])
    assert sorted(column_texts(section.tables[0], "Period")) == ["April 2025", "May 2025"]


@pytest.mark.parametrize("limit", [Limit(30, "SS"), MONTHLY])
def test_the_summary_features_the_worst_site(limit):
    samples = sheet([30, 30, 30], [31, 740, 45], Site=["A", "B", "C"])
    section = month_section(samples, [], [limit])
    assert column_texts(section.tables[0], "Site") == ["B", "C", "A"] and "740 mg/L" in section.summary

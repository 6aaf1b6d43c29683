"""Error values, flows with a sign, a removal's influent, and results with no number. The data are made up."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated import samples_of

from wqdesk.engine.compliance.frequency import Frequency, Per
from wqdesk.engine.compliance.gaps import GapKind
from wqdesk.engine.compliance.limits import Limit, Period, Quantity
from wqdesk.engine.compliance.period_status import Status
from wqdesk.engine.compliance.permit_status import month_status
from wqdesk.engine.report.views.compliance import figure_text
from wqdesk.engine.report.views.permit_tables import periods_table

OUT, IN, FLOW = "Effluent TSS (mg/L)", "Influent TSS (mg/L)", "Flow (MGD)"
DAY = "2025-04-16"
DAILY = Limit(30, "Effluent TSS", period=Period.DAY)


def plant():
    """The flow is read daily, and solids on Wednesdays."""
    days = pd.date_range("2025-03-01", "2025-05-10", name="Date")
    table = pd.DataFrame({FLOW: 0.3 + days.day / 1000, IN: 200 + days.day, OUT: 8 + days.day / 10}, days).astype(object)
    table.loc[days.day_of_week != 2, [IN, OUT]] = None
    return table


def april(table, *limits):
    return month_status(samples_of(table.reset_index()), [], limits, np.datetime64("2025-04"))


def the_day(table, limit):
    return next(each for each in april(table, limit).periods if str(each.start) == DAY)


@pytest.mark.parametrize("filler", [None, "#DIV/0!", "#N/A"])
def test_an_error_value_is_unread_but_the_columns_filler_is_blank(filler):
    table = plant()
    table.loc[table[OUT].isna(), OUT] = filler
    assert not april(table, DAILY).gaps
    table.loc[DAY, OUT] = "#VALUE!"
    assert [gap.kind for gap in april(table, DAILY).gaps] == [GapKind.UNREAD]


def test_an_error_value_on_a_row_with_no_sample_is_blank():
    table = plant()
    table.loc["2025-04-18", [FLOW, OUT]] = None, "#DIV/0!"
    assert not april(table, DAILY).gaps


@pytest.mark.parametrize(
    ("flow", "shown", "status"),
    [
        (">0.5", ">40", Status.CANNOT_ASSESS),
        (">1", ">80.1", Status.EXCEEDED),
        ("<0.5", "<40", Status.MET),
        ("ND", "", Status.CANNOT_ASSESS),
    ],
)
def test_a_load_keeps_the_sign_of_its_flow(flow, shown, status):
    table = plant()
    table.loc[DAY, FLOW] = flow
    period = the_day(table, replace(DAILY, value=60, unit="lb/d", quantity=Quantity.LOAD))
    assert (figure_text(period), period.status) == (shown, status)


def test_a_removal_needs_its_influent_as_often_unless_that_has_its_own_frequency():
    removal = Limit(85, "Effluent TSS", is_maximum=False, period=Period.CALENDAR_MONTH, unit="%")
    removal = replace(removal, quantity=Quantity.REMOVAL, frequency=Frequency(1, Per.WEEK))
    table = plant()
    assert not april(table, removal).gaps
    table.loc[DAY, IN] = None
    assert [(gap.kind, gap.series.column.name) for gap in april(table, removal).gaps] == [(GapKind.MISSED, IN)]
    monthly = Limit(math.nan, "Influent TSS", period=Period.CALENDAR_MONTH, frequency=Frequency(1, Per.MONTH))
    assert not april(table, removal, monthly).gaps


@pytest.mark.parametrize(
    ("typed", "shown", "status"), [("TNTC", "over range", Status.EXCEEDED), ("ND", "ND", Status.MET)]
)
def test_a_result_with_no_number_is_not_shown_with_another_samples(typed, shown, status):
    table = plant()
    table.loc[["2025-03-05", DAY], OUT] = [90, typed]
    period = the_day(table, DAILY)
    assert (figure_text(period), period.status) == (shown, status)
    assert next(each for each in periods_table("", [period]).fields if each.name == "Measured").text(0) == shown

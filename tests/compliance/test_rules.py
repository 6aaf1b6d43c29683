"""The either/or limit, the median rule for non-detects, trying values, and a whole record's exceedances."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mornings import (
    BOD,
    BOD_MAX,
    BOD_MONTH,
    BOD_WEEK,
    IN_BOD,
    TSS,
    TSS_MAX,
    TSS_MONTH,
    ago,
    bod_model,
    level,
    morning,
    period,
    plant,
)
from simulated import samples_of

from wqdesk.engine.compliance.exceedances import exceedances
from wqdesk.engine.compliance.limits import NondetectRule, Quantity
from wqdesk.engine.compliance.period_status import Status
from wqdesk.engine.compliance.what_if import WhatIf
from wqdesk.engine.report.views.compliance import figure_text


@pytest.mark.parametrize("allows_failures", [False, True])
@pytest.mark.parametrize(("influent", "answer"), [(300, "clear"), (150, "exceeded"), (np.nan, "exceeded")])
def test_a_sample_fails_an_either_or_limit_only_if_its_removal_fails_too(influent, answer, allows_failures):
    table = plant()
    table.loc[ago(16), [BOD, IN_BOD]] = 29, influent
    limit = replace(
        BOD_MAX, value=25, or_removal=90, allows_failures=allows_failures, cap=28 if allows_failures else None
    )
    assert level(morning(table, limit)) == answer


@pytest.mark.parametrize(("removal", "status"), [(90, Status.MET), (97, Status.EXCEEDED)])
def test_an_average_meets_an_either_or_limit_by_its_removal(removal, status):
    month = period(morning(plant(), replace(BOD_MONTH, value=8, or_removal=removal)), "2026-02-01")
    assert month.measured > 8 and month.status is status


@pytest.mark.parametrize(
    ("results", "shown", "status"),
    [
        ([10, 20, 90], "40.0", Status.EXCEEDED),
        (["<5", 20, 90], "20.0", Status.MET),
        (["<5", 20, 50, 90], "35.0", Status.EXCEEDED),
        (["<5", "<5", 50, 90], "<5.00", Status.MET),
        (["<40", "<40", 10], "<40.0", Status.CANNOT_ASSESS),
    ],
)
def test_a_month_with_a_non_detect_reports_its_median(results, shown, status):
    table = plant()
    table[TSS] = pd.Series(
        [*results, 12], [*pd.date_range("2026-02-02", periods=len(results), freq="7D"), ago(1)], object
    )
    month = period(morning(table, replace(TSS_MONTH, nondetects=NondetectRule.MEDIAN)), "2026-02-01")
    assert (figure_text(month), month.status) == (shown, status)


def test_an_open_month_with_a_non_detect_is_projected_as_a_median():
    table = plant().astype({TSS: object})
    table.loc["2026-03-02":"2026-03-04", TSS] = "<2", 44, 44
    limit = replace(TSS_MONTH, nondetects=NondetectRule.MEDIAN)
    assert period(morning(table, limit), "2026-03-01").outlook.estimate == pytest.approx(12, abs=1.5)


@pytest.mark.parametrize("has_model", [False, True])
def test_trying_values_gives_the_figure_that_typing_them_would(has_model):
    table = plant()
    removal = replace(BOD_MONTH, value=85, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
    for limit, start in ((BOD_WEEK, "2026-03-15"), (BOD_MONTH, "2026-03-01"), (removal, "2026-03-01")):
        before = period(morning(table, limit, model=bod_model(table) if has_model else None), start)
        what_if = WhatIf(before)
        values = {each: 4 * each.expected for each in what_if.samples}
        typed = table.reindex(pd.date_range(table.index[0], "2026-03-31"))
        for sample, value in values.items():
            typed.loc[str(sample.day), sample.series.column.name] = value
        measured = period(morning(typed, limit, day="2026-04-09"), start).measured
        assert what_if.outcome(values).outlook == pytest.approx([measured] * 3, rel=1e-5)
        assert what_if.outcome({}).outlook == before.outlook


def test_a_whole_records_exceedances_are_by_each_limits_own_period():
    table = plant()
    table.loc["2025-10-07", TSS] = 46
    table.loc["2025-11", TSS] += 20
    found = exceedances(samples_of(table.reset_index()), [TSS_MAX, TSS_MONTH])
    assert [(each.row is None, str(each.day)) for each in found] == [(False, "2025-10-07"), (True, "2025-11-30")]

"""Current results that no limit sees must not leave the day clear. The plants are simulated."""

import numpy as np
import pytest
from mornings import BOD, BOD_MAX, PH, TODAY, TSS_MAX, acknowledging, ago, bod_model, level, morning, plant

from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.report.today.alert_words import alert_words
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.lab_day import lab_on
from wqdesk.engine.workspace.workspace import Workspace

PH_MIN = Limit(6, PH, is_maximum=False)


def with_column(header, value, days_ago=3):
    table = plant()
    table[header] = np.where(table.index == ago(days_ago), value, np.nan)
    return table


@pytest.mark.parametrize("header", ["Effluent TSS (contract lab)", "Effluent TSS 2nd sample", "Effluent TSS (2)"])
def test_a_second_analysis_counts(header):
    assert level(morning(with_column(header, 120), TSS_MAX)) == "exceeded"


@pytest.mark.parametrize(("header", "value"), [("TSS rerun", 120), ("Effluent pH low", 5.2)])
def test_a_column_that_may_be_covered_is_raised_until_acknowledged(header, value):
    table = with_column(header, value)
    briefing = morning(table, TSS_MAX, PH_MIN)
    (alert,) = briefing.alerts
    assert f"“{header}” for Mar 17, 2026 is {value}" in alert_words(alert, briefing.lab).finding
    assert level(morning(table, TSS_MAX, PH_MIN, journal=acknowledging(alert))) == "clear"


@pytest.mark.parametrize(
    ("header", "value", "days_ago"),
    [
        ("Effluent pH low", 6.2, 3),
        ("Effluent pH low", 5.2, 40),
        ("Influent pH", 5.2, 3),
        ("Digester pH", 5.2, 3),
        ("Primary effluent TSS", 120, 3),
    ],
)
def test_another_place_a_result_within_the_limit_and_an_old_one_are_left_alone(header, value, days_ago):
    assert level(morning(with_column(header, value, days_ago), TSS_MAX, PH_MIN)) == "clear"


@pytest.mark.parametrize(("first_days_ago", "expected"), [(18, "incomplete"), (40, "clear")])
def test_a_new_workbook_is_not_clear_while_the_old_ones_results_are_current(tmp_path, first_days_ago, expected):
    table = plant()
    workspace = Workspace()
    workspace.use_logbook(OpenLogbook.load(tmp_path / "log.sqlite", create=True), bring_along=True)

    def work_on(part, name):
        part.to_csv(tmp_path / name)
        workspace.open(read([tmp_path / name]))
        workspace.set_models([bod_model(table[: ago(60)])])
        workspace.set_limits([BOD_MAX])
        workspace.estimate()
        workspace.log()

    old = table[: ago(first_days_ago + 1)].copy()
    old.loc[ago(first_days_ago + 7) :, BOD] = np.nan
    work_on(old, "old.csv")
    work_on(table[ago(first_days_ago) :], "new.csv")
    assert level(daily_briefing(lab_on(workspace, TODAY.date())(SILENT))) == expected

import numpy as np
import pandas as pd
import pytest
from driving import column_texts
from simulated import run_verb, samples_of, saved

from wqdesk.engine.report.views import sites as views
from wqdesk.engine.report.views.site_findings import findings, survey_notices, trends_text
from wqdesk.engine.sites.survey import request_for, survey_sites


def network(yearly, test="BOD5 (mg/L)"):
    """Returns a monthly record to 2023 in which each site has these averages, a year each."""
    frames = [
        pd.DataFrame(
            {
                "Date": pd.date_range(end="2023-12-01", periods=12 * len(levels), freq="MS"),
                "Site": name,
                test: (np.repeat(levels, 12) * np.tile([0.9, 1.0, 1.1], 4 * len(levels))).round(2),
            }
        )
        for name, levels in yearly.items()
    ]
    return pd.concat(frames, ignore_index=True).dropna()


def survey_of(table, standard=None, year=2023):
    return survey_sites(request_for(samples_of(table), table.columns[2], standard, year))


def codes(survey):
    return {notice.code for notice in survey_notices(survey)}


def test_the_years_change_is_kept_apart_from_the_long_term_trend():
    survey = survey_of(
        network(
            {
                "Relapsed": [40, 36, 32, 28, 24, 20, 16, 12, 8, 14],
                "Recovered": [1, 2, 3, 4, 5, 6, 7, 8, 12, 10],
                "Slipped": [3] * 9 + [6],
            }
        ),
        "korea-rivers",
    )
    assert findings(survey)[0] == "Sites worse than grade III overall rose from 2 of 3 in 2022 to 3 of 3 in 2023."
    assert column_texts(views.grade_counts_table(survey), "Worse than")[:2] == ["2", "3"]
    changes = views.changes_table(survey)
    assert (column_texts(changes, "Site"), column_texts(changes, "Change")) == (
        ["Relapsed", "Slipped"],
        ["6.00", "3.00"],
    )
    trends = views.trends_table(survey)
    assert (column_texts(trends, "Site"), column_texts(trends, "Long")) == (
        ["Recovered", "Relapsed"],
        ["Increasing", "Decreasing"],
    )
    assert trends_text(survey).startswith("Over 2014–2023, the long-term trend in BOD5 is increasing at 1 of 3 sites")


def test_new_sites_do_not_pass_for_a_change_in_the_water():
    survey = survey_of(network({"Old": [9, 2], "New": [9], "Newer": [9]}), "korea-rivers")
    assert findings(survey)[:2] == [
        "Sites worse than grade III overall: 2 of 3 in 2023, against 1 of 1 in 2022.",
        "Among the sites graded in both periods, the count went from 1 to 0.",
    ]


def test_for_oxygen_a_decrease_is_the_change_for_the_worse():
    survey = survey_of(network({"Better": [4, 9], "Worse": [8, 6]}, "DO (mg/L)"))
    assert findings(survey)[1] == "The largest decrease was at Worse, from 8.00 mg/L to 6.00 mg/L."


def test_a_lone_sites_change_has_its_table_whichever_way_it_went():
    survey = survey_of(network({"Outfall": [8, 6]}))
    assert findings(survey)[0] == "Average BOD5 was 6.00 mg/L in 2023, against 8.00 mg/L in 2022."
    assert column_texts(views.changes_table(survey), "Change") == ["-2.00"]


def test_a_new_detection_limit_is_no_change():
    table = network({"Clean": [1, 1], "Other": [3, 4]}).astype({"BOD5 (mg/L)": object})
    table.loc[:23, "BOD5 (mg/L)"] = ["<1"] * 12 + ["<5"] * 12
    assert column_texts(views.changes_table(survey_of(table)), "Site") == ["Other"]


@pytest.mark.parametrize(("peak", "is_named"), [(34, True), (32, False)])
def test_a_rise_that_is_mostly_one_result_says_so(peak, is_named):
    table = network({"Spiked": [3, 3], "Other": [3, 3]})
    table.loc[22, "BOD5 (mg/L)"] = peak
    assert ("One result of 34.0 mg/L accounts for most" in findings(survey_of(table))[1]) is is_named


def test_periods_that_differ_in_season_or_in_tests_are_flagged():
    table = network({"A": [2, 3], "B": [3, 4]})
    assert not {"uneven_seasons", "uneven_tests"} & codes(survey_of(table, "korea-rivers"))
    part_year = survey_of(table[table["Date"] < "2023-04-01"])
    assert "uneven_seasons" in codes(part_year) and "in Jan–Mar 2023 than in 2022" in findings(part_year)[0]
    table["TP (mg/L)"] = np.where(table["Date"].dt.year == 2023, table["BOD5 (mg/L)"] / 10, np.nan)
    assert "uneven_tests" in codes(survey_of(table, "korea-rivers"))


def test_a_queried_result_counts_as_typed_and_the_figure_says_so():
    table = network({"Mill": [20] * 4, "Weir": [8] * 4})
    table["BOD5 (mg/L)"] = (table["BOD5 (mg/L)"] * np.random.default_rng(0).lognormal(0, 0.1, 96)).round(1)
    table.loc[[42, 44, 46], "BOD5 (mg/L)"] = 0
    survey = survey_of(table)
    typed = table[table["Date"].dt.year == 2023].groupby("Site")["BOD5 (mg/L)"].mean()
    assert survey.sites.set_index("name")["mean"].to_dict() == pytest.approx(typed.to_dict())
    assert column_texts(views.sites_table(survey), "Note") == ["3 results queried", ""]
    assert "open_queries" in codes(survey) and "3 results there have open queries." in " ".join(findings(survey))


def test_a_cell_that_cannot_be_read_is_counted_on_the_page():
    table = network({"Mill": [20, 20], "Weir": [8, 8]}).astype({"BOD5 (mg/L)": object})
    assert "unread_results" not in codes(survey_of(table))
    table.loc[20, "BOD5 (mg/L)"] = "6O"
    assert "unread_results" in codes(survey_of(table))


def test_a_daily_limit_is_judged_on_the_days_average_as_today_does(tmp_path, capsys):
    days = pd.date_range("2023-03-01", periods=20).repeat(2) + pd.to_timedelta([8, 16] * 20, "h")
    table = pd.DataFrame({"Date": days, "Site": "Outfall", "TSS (mg/L)": np.tile([12, 38], 20) + np.arange(40) / 10})
    table.loc[30, "TSS (mg/L)"] = 29
    file = saved(table, tmp_path / "lab.csv")
    permit = tmp_path / "permit.toml"
    permit.write_text('limits = [{ test = "TSS", value = 30, unit = "mg/L", period = "day" }]')
    alerts = run_verb(capsys, "today", file, "--permit", permit, "--date", "2023-03-20")["alerts"]
    assert [alert["date"] for alert in alerts if alert["kind"] == "measured_breach"] == ["2023-03-16"]
    assert run_verb(capsys, "sites", file, "--test", "TSS", "--permit", permit)["sites"][0]["exceedances"] == 1

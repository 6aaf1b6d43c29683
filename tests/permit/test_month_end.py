"""The month-end form of a simulated plant, against pandas on the cells as typed."""

import datetime as dt
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bench_forms import filled_form, journal_entry
from plants import BOD, COD, FLOW, IN_BOD, PH, as_kept_on, outfall
from simulated import records, samples_of

from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.sign_off import SIGN_OFF, changed_months, signatures
from wqdesk.engine.compliance.frequency import parse_frequency
from wqdesk.engine.compliance.limits import Limit, NondetectRule, Period, Quantity
from wqdesk.engine.compliance.permit_details import Monitored, PermitDetails
from wqdesk.engine.compliance.presets import presets
from wqdesk.engine.compliance.rounding import figure_to_places, typed_decimals
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.quality.answers import ANSWER, Decision, answer_content, apply_answers
from wqdesk.engine.quality.review import review
from wqdesk.engine.report.month_end.codes import NO_DATA
from wqdesk.engine.report.month_end.form import CheckKind, form_from_json, form_to_json
from wqdesk.engine.report.month_end.report import month_end, month_to_report, reportable_months, signed_report
from wqdesk.engine.report.month_end.tables import figure_list

JULY = np.datetime64("2025-07")
MONTHLY = Limit(30, "Effluent BOD5", unit="mg/L", period=Period.CALENDAR_MONTH, frequency=parse_frequency("4/week"))
WEEKLY = replace(MONTHLY, value=45, period=Period.SUNDAY_WEEK, sample_type="Composite")
LOAD = replace(MONTHLY, value=600, quantity=Quantity.LOAD, unit="lb/d")
REMOVAL = replace(MONTHLY, value=85, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
LOW_PH = Limit(6, "Effluent pH", is_maximum=False)
PERMIT = (MONTHLY, WEEKLY, LOAD, REMOVAL, LOW_PH, Limit(9, "Effluent pH"))


def lab_of(table, day="2025-08-15", limits=PERMIT, journal=(), **more):
    samples = apply_answers(samples_of(as_kept_on(day, table)), journal)
    return Lab(samples.as_of(dt.date.fromisoformat(day)), limits=tuple(limits), journal=tuple(journal), **more)


def form_of(table, month=JULY, **terms):
    return month_end(lab_of(table, **terms), month).form


def line_of(form, parameter):
    return next(line for line in form.lines if line.parameter == parameter)


def measured(line):
    return [figure.measured for figure in line.figures]


def texts_of(form, kind):
    return [check.text for check in form.checks if check.kind is kind]


def test_a_sound_month_is_final_and_each_figure_is_in_its_box():
    table = outfall()
    july = table.loc["2025-07"]
    weeks = table.loc["2025-06-29":"2025-07-26", BOD].resample("W-SAT").mean()
    loads = july[BOD] * july[FLOW] * 8.34
    form = form_of(table)
    assert (form.headline, form.checks, form.is_draft) == ("No exceedances.", (), False)
    bod = line_of(form, "Effluent BOD5")
    assert measured(bod) == [
        f"{loads.mean():.0f}",
        f"{loads.max():.0f}",
        "",
        f"{july[BOD].mean():.1f}",
        f"{weeks.max():.1f}",
    ]
    assert [figure.limit for figure in bod.figures] == ["≤ 600", "", "", "≤ 30", "≤ 45"]
    assert (bod.code, bod.quantity_unit, bod.unit, bod.exceedances) == ("00310", "lb/d", "mg/L", 0)
    assert (bod.taken, bod.required, bod.frequency, bod.sample_type) == (16, 16, "4/week", "Composite")
    removal = 100 * (1 - july[BOD].mean() / july[IN_BOD].mean())
    assert measured(line_of(form, "Effluent BOD5 removal"))[2] == f"{removal:.1f}"
    assert measured(line_of(form, "Flow"))[:2] == [f"{july[FLOW].mean():.1f}", f"{july[FLOW].max():.1f}"]
    assert form_from_json(json.loads(json.dumps(form_to_json(form)))) == form


def test_figures_keep_the_labs_own_precision():
    table = outfall()
    table[PH] = table[PH].clip(lower=7)
    table[FLOW] = (6.3 * table[FLOW] + np.arange(len(table)) % 7 / 100).round(2)
    form = form_of(table)
    assert measured(line_of(form, "Effluent pH"))[2:4] == ["7.0", ""]
    assert measured(line_of(form, "Flow"))[0] == f"{table.loc['2025-07', FLOW].mean():.2f}"
    assert "7.0" in next(column for column in form.days if column.name == PH).texts


@pytest.mark.parametrize(
    ("value", "places", "limit", "shown"),
    [
        (30.04, 1, 30, "30.04"),
        (29.96, 1, 30, "29.96"),
        (30, 1, 30, "30.0"),
        (12.25, 1, 30, "12.3"),
        (0.004, 2, math.nan, "0.004"),
    ],
)
def test_rounding_hides_neither_a_limits_side_nor_a_trace(value, places, limit, shown):
    assert figure_to_places(value, places, limit) == shown


@pytest.mark.parametrize(("odd", "places"), [(1, 1), (2, 2)])
def test_one_number_in_ten_does_not_set_a_columns_precision(odd, places):
    assert typed_decimals(np.array([7.25] * odd + [7.0, 7.1] * 5)[:10]) == places
    assert typed_decimals(np.arange(1, 20) / 7) is None


def test_three_limits_move_left_as_on_the_printed_form():
    form = form_of(outfall(), limits=[replace(MONTHLY, value=60, period=Period.DAY), WEEKLY, MONTHLY])
    statistics = [figure.statistic for figure in line_of(form, "Effluent BOD5").figures[2:]]
    assert statistics == ["monthly average", "highest weekly average", "daily maximum"]


def test_each_exceedance_is_counted_and_named_with_its_day():
    table = outfall()
    table.loc[["2025-07-08", "2025-07-22"], PH] = 6.7, 6.6
    table[PH] = table[PH].mask((table[PH] < 6.9) & ~table.index.isin(pd.to_datetime(["2025-07-08", "2025-07-22"])), 7)
    form = form_of(table, limits=[replace(LOW_PH, value=6.8), replace(MONTHLY, value=5)])
    assert (form.headline, line_of(form, "Effluent pH").exceedances) == ("3 exceedances.", 2)
    assert "Jul 8" in form.exceedances[1] and f"{table.loc['2025-07', BOD].mean():.1f} mg/L" in form.exceedances[0]


@pytest.mark.parametrize(
    ("day", "kind"), [("2025-07-30", CheckKind.UNFINISHED), ("2025-08-04", CheckKind.PENDING), ("2025-08-05", None)]
)
def test_it_is_a_draft_until_the_last_result_is_in(day, kind):
    form = form_of(outfall(), day=day)
    assert form.is_draft == bool(kind) and (form.headline == "No exceedances.") == (kind is None)
    assert kind is None or texts_of(form, kind)


def test_a_missed_sample_is_listed_but_makes_no_draft():
    table = outfall()
    table.loc["2025-07-15", BOD] = np.nan
    form = form_of(table)
    assert (line_of(form, "Effluent BOD5").taken, form.is_draft) == (15, False)
    assert "samples were missed" in form.headline and "Jul 13" in texts_of(form, CheckKind.MISSED)[0]


def test_a_workbook_that_stops_in_the_month_makes_a_draft():
    samples = samples_of(outfall()[:"2025-07-20"].reset_index()).as_of(dt.date(2025, 8, 20))
    form = month_end(Lab(samples, limits=(LOW_PH,)), JULY).form
    assert form.is_draft and "after Jul 20" in texts_of(form, CheckKind.UNCOUNTED)[0]


def test_an_open_query_shows_both_figures_and_its_answer_enters_the_audit_trail():
    table = outfall()
    table.loc["2025-07-15", BOD] = 999
    form = form_of(table)
    average = line_of(form, "Effluent BOD5").figures[3]
    assert average.measured == f"{table.loc['2025-07', BOD].mean():.1f}" and float(average.proposed) < 15
    assert form.is_draft and average.is_exceeded and "999" in texts_of(form, CheckKind.QUERY)[0]

    samples = lab_of(table).samples
    content = answer_content(samples, review(samples).queries[0], Decision.LEAVE_OUT, "Bottle broke")
    journal = [JournalEntry(ANSWER, content, "AB")]
    form = form_of(table, journal=journal)
    assert not form.is_draft and not form.exceedances
    (said,) = texts_of(form, CheckKind.CHANGED)
    assert all(words in said for words in ("Jul 15", "999", "Left out: Bottle broke", "AB"))
    assert "AB" in [column.texts[0] for column in form.audit]
    assert not form_of(table, np.datetime64("2025-05"), journal=journal).audit
    table.loc["2025-07-15", BOD] = 9.9
    assert not form_of(table, journal=journal).checks


def test_a_query_in_another_month_or_test_makes_no_draft():
    table = outfall()
    table.loc["2025-05-13", BOD] = 999
    table.loc["2025-07-15", COD] = 9999
    assert not form_of(table).checks


def test_a_failed_gga_marks_its_results_which_still_count(tmp_path):
    table = outfall()
    day = dt.date(2025, 7, 15)
    batch = journal_entry(filled_form(tmp_path, day, {"Effluent BOD5": table.loc[str(day), BOD]}, gga=150))
    form = form_of(table, journal=[batch])
    assert "Jul 15" in texts_of(form, CheckKind.QC)[0] and not form.is_draft
    assert measured(line_of(form, "Effluent BOD5")) == measured(line_of(form_of(table), "Effluent BOD5"))
    marked = [day for day, text in zip(form.days[0].texts, form.days[3].texts, strict=True) if text.endswith("Q")]
    assert line_of(form, "Effluent BOD5").is_qualified and marked == ["Tuesday, Jul 15"]


def test_a_line_with_no_results_needs_a_reason_unless_none_was_due():
    table = outfall()
    table["Effluent TP (mg/L)"] = pd.Series([0.5, 0.6], pd.to_datetime(["2025-03-05", "2025-06-04"]))
    quarterly = PermitDetails(monitored=(Monitored("Effluent TP", parse_frequency("1/quarter")),))
    form = form_of(table, permit=quarterly)
    assert (line_of(form, "Effluent TP").no_data, form.checks) == ("9", ())

    limits = [replace(MONTHLY, target="Effluent TP", frequency=None)]
    form = form_of(table, limits=limits)
    (lacking,) = (check for check in form.checks if check.kind is CheckKind.NO_DATA)
    assert "not every limit" in form.headline
    reason = JournalEntry(NO_DATA, {"month": "2025-07", "lines": [lacking.line], "code": "P"})
    form = form_of(table, limits=limits, journal=[reason])
    assert line_of(form, "Effluent TP").no_data == "P" and form.headline != "No exceedances."


def test_a_limit_with_no_column_has_its_line_and_withholds_the_all_clear():
    form = form_of(outfall(), limits=[MONTHLY, Limit(3, "Effluent NH3-N", unit="mg/L", period=Period.CALENDAR_MONTH)])
    assert form.lines[-1].figures[3].limit == "≤ 3" and not form.lines[-1].has_results
    assert "not every limit" in form.headline


def test_a_yearly_average_stops_at_the_months_end():
    table = outfall()
    table.loc["2025-08", COD] *= 1.5
    form = form_of(table.round(1), limits=[Limit(60, "Effluent COD", unit="mg/L", period=Period.CALENDAR_YEAR)])
    assert measured(line_of(form, "Effluent COD"))[3] == f"{table.loc[:'2025-07', COD].mean():.1f}"


@pytest.mark.parametrize(("influent", "exceedances"), [(400, 0), (100, 1)])
def test_the_eus_removal_excuses_a_high_concentration(influent, exceedances):
    table = outfall()
    table.loc["2025-07-15", [BOD, IN_BOD]] = 55, influent
    (limit, *_) = next(each for each in presets() if each.key == "eu_urban").entries
    form = form_of(table, limits=[limit])
    highest = line_of(form, "Effluent BOD5").figures[4]
    assert (highest.measured, highest.limit) == ("55.0", "≤ 25 (or ≥ 70% removal)")
    assert (
        line_of(form, "Effluent BOD5").exceedances == exceedances and line_of(form, "Effluent BOD5 removal").has_results
    )


def test_a_removal_and_its_minimum_are_written_alike():
    (text,) = form_of(outfall(), limits=[replace(REMOVAL, value=99.9)]).exceedances
    assert text.endswith("%, below the minimum of 99.9%.") and " %" not in text


def test_allowed_failures_of_a_removal_are_counted_up_to_the_months_end():
    table = outfall()
    table.loc[["2025-07-15", "2025-08-05"], IN_BOD] = 60
    form = form_of(table, limits=[replace(REMOVAL, value=90, period=Period.SAMPLE, allows_failures=True)])
    line = line_of(form, "Effluent BOD5 removal")
    assert (measured(line)[2], line.exceedances) == ("1 failure to date", 0)


def test_the_median_rule_and_its_name_reach_the_form():
    table = outfall().astype({COD: object})
    table.loc["2025-07-02", COD] = "<5"
    limit = Limit(60, "Effluent COD", unit="mg/L", period=Period.CALENDAR_MONTH, nondetects=NondetectRule.MEDIAN)
    form = form_of(table, limits=[limit])
    median = table.loc["2025-07", COD].map(lambda each: 0 if each == "<5" else each).median()
    assert measured(line_of(form, "Effluent COD"))[3] == f"{median:.1f}" and "median" in form.method


@pytest.mark.parametrize(
    ("day", "month"), [("2025-08-04", "2025-07"), ("2025-07-30", "2025-06"), ("2025-03-20", "2025-03")]
)
def test_the_month_to_report_is_the_last_that_is_over(day, month):
    assert str(month_to_report(lab_of(outfall(), day).samples)) == month


def test_a_month_with_no_samples_can_be_reported_as_no_discharge():
    table = outfall()
    table.loc["2025-06-29":"2025-07-31"] = np.nan
    assert JULY in reportable_months(lab_of(table).samples)
    keys = [check.line for check in form_of(table).checks if check.kind is CheckKind.NO_DATA]
    form = form_of(table, journal=[JournalEntry(NO_DATA, {"month": "2025-07", "lines": keys, "code": "C"})])
    assert (form.headline, form.checks) == ("No discharge.", ())


def test_only_a_change_to_a_signed_months_cells_is_reported():
    table = outfall()
    journal = [JournalEntry(SIGN_OFF, month_end(lab_of(table), JULY).signing("Signer", ""))]
    assert signatures(journal, JULY) and not signatures(journal, JULY - 1)

    def changes(table):
        return changed_months(journal, samples_of(table.reset_index()))

    for same in (table, table[::-1], table.iloc[:, ::-1], table["2025-08":], table.assign(**{COD: 1.0 + table[COD]})):
        assert not changes(same)
    for day, value, said in (
        ("2025-07-15", 3.3, "is now 3.3"),
        ("2025-06-30", np.nan, "now blank"),
        ("2025-07-18", 8, "was blank"),
    ):
        edited = table.copy()
        edited.loc[day, BOD] = value
        (change,) = changes(edited)
        assert said in change.text and "July 2025" in change.text
    assert len(changes(table.drop(pd.Timestamp("2025-07-15")))[0].cells) == 4
    assert changes(edited)[0].key != changes(table.drop(pd.Timestamp("2025-07-15")))[0].key


def test_a_month_that_release_2_0_signed_still_prints_and_is_still_watched():
    content = json.loads(Path(__file__).with_name("signed-month-2.0.json").read_text(encoding="utf-8"))
    signing = JournalEntry(SIGN_OFF, content)
    page, *_, trail = signed_report([signing], samples_of(outfall().reset_index()), None)
    said = " ".join(getattr(block, "text", "") for block in page.blocks)
    assert "samples were missed" in said and "Signer, Superintendent" in said
    assert "Jul 15, 2025 was blank" in trail.blocks[-1].fields[0].text(0)


def test_a_network_with_no_limits_shows_no_count_of_exceedances():
    samples = samples_of(records(days=9, sites=[f"River {number}" for number in range(11)]))
    table = figure_list(month_end(Lab(samples), np.datetime64("2025-01")).form.lines)
    assert [field.name for field in table.fields] == ["Parameter", "Units", "Sites sampled"]


def test_a_past_month_with_no_results_says_so_and_is_not_unfinished():
    table = outfall()
    table = table.drop(table.loc["2025-06"].index).loc[:"2025-07-20"]
    form = form_of(table, np.datetime64("2025-06"))
    assert form.headline == "The workbook has no results for June 2025."
    assert not texts_of(form, CheckKind.UNFINISHED)


def test_with_no_limits_the_main_tests_are_reported_first():
    table = records(days=60, sites=("North",))
    for metal in ("Aluminium", "Antimony", "Arsenic", "Barium", "Beryllium", "Boron", "Cadmium", "Cobalt"):
        table.insert(2, f"{metal} (mg/L)", np.linspace(1, 2, len(table)))
    form = month_end(Lab(samples_of(table)), np.datetime64("2025-01")).form
    assert {"BOD5", "COD"} <= {line.parameter for line in form.lines}

"""Later files are held against the setup."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from setup.works import BOD, COD, IN_COD, TSS, rivers, works
from simulated import saved

from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.matching import match_column, match_limit
from wqdesk.engine.setup.declaration import DeclaredColumn, Point
from wqdesk.engine.setup.differences import answered
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.setup.proposal import propose, proposed_kind
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.setup_file import SetupFile, parse_setup_file, read_under_setup


class Lab:
    def __init__(self, folder, first):
        self.path = folder / "lab.csv"
        self.setup = propose(read([saved(first, self.path)]))

    def open(self, table):
        saved(table, self.path)
        return self.again()

    def again(self):
        # Through the file's text, since an answer must outlast the run.
        self.reading = read_under_setup([self.path], parse_setup_file(SetupFile(self.setup).text()))
        return self.reading.samples

    def press(self, start):
        (question,) = self.reading.samples.questions
        value = next(answer.value for answer in question.answers if answer.text.startswith(start))
        self.setup = answered(self.setup, self.reading.as_read.samples, question, value)
        return self.again()


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, works(60))


def limited(samples, test, unit="mg/L"):
    heading = match_limit(test, unit, samples.results).heading
    return heading and next(column.values for column in samples.results if column.name == heading.name)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table[table.columns[::-1]],
        lambda table: table.rename(columns={TSS: TSS.upper().replace("MG/L", "mg/L")}),
        lambda table: table.assign(Remarks="rain"),
        lambda table: table.assign(Spare=None),
        lambda table: table.assign(**{COD: None}),
    ],
)
def test_what_changes_no_meaning_draws_no_question(lab, change):
    samples = lab.open(change(works(60)))
    assert not samples.questions
    assert list(limited(samples, "Effluent TSS")) == list(works(60)[TSS])


def test_a_renamed_column_is_one_question_and_then_serves_limits_and_models(lab):
    samples = lab.open(works(60).rename(columns={TSS: "Filter 2"}))
    assert "Is “Filter 2” your Effluent TSS" in samples.questions[0].text and limited(samples, "Effluent TSS") is None
    samples = lab.press("Yes")
    assert not samples.questions and list(limited(samples, "Effluent TSS")) == list(works(60)[TSS])
    assert list(match_column(samples, describe([TSS])).values) == list(works(60)[TSS])
    assert not lab.open(works(60)).questions


def test_a_column_that_is_not_the_renamed_one_is_then_asked_about_as_new(lab):
    lab.open(works(60).rename(columns={TSS: "Filter 2"}))
    assert "new column" in lab.press("No").questions[0].text
    samples = lab.press("Ignore")
    assert not samples.questions and "Filter 2" not in [column.name for column in samples.results]


@pytest.mark.parametrize("other", ["Influent TSS (mg/L)", "Effluent VSS (mg/L)", "Effluent TSS (lb/d)"])
def test_another_test_place_or_quantity_is_never_offered_as_the_missing_one(lab, other):
    missing, new = lab.open(works(60).rename(columns={TSS: other})).questions
    assert "no column for Effluent TSS" in missing.text and other in new.text


def test_another_unit_is_asked_about_and_converted(lab):
    table = works(60)
    lab.open(table.assign(**{TSS: table[TSS] * 1000}).rename(columns={TSS: "Effluent TSS (µg/L)"}))
    assert "now in µg/L" in lab.reading.samples.questions[0].text
    assert limited(lab.press("Yes"), "Effluent TSS", unit="") == pytest.approx(table[TSS])


def test_missing_columns_share_one_question_and_are_asked_about_once(lab):
    (question,) = lab.open(works(60).drop(columns=[COD, IN_COD])).questions
    assert "Influent COD and Effluent COD" in question.text and question.topic == "test"
    assert not lab.press("It is expected").questions


@pytest.mark.parametrize(("count", "questions"), [(3, 3), (4, 1)])
def test_many_new_columns_share_a_question_and_their_results_count_meanwhile(lab, count, questions):
    tests = ["Effluent TP", "Effluent TN", "Effluent TOC", "Effluent DO"][:count]
    samples = lab.open(works(60).assign(**{test: np.arange(60) % 7 + 0.5 for test in tests}))
    assert len(samples.questions) == questions and limited(samples, "Effluent TP") is not None


def test_a_new_text_column_makes_no_sites_until_the_user_says_so(lab):
    table = pd.concat([works(60).assign(Station="North"), works(60, 1).assign(Station="South")])
    samples = lab.open(table.sort_values("Date", kind="stable"))
    assert samples.site_names == ("",) and [question.topic for question in samples.questions] == ["site"]
    before = lab.setup
    samples = lab.press("No")
    assert samples.site_names == ("",) and not samples.questions and len(samples) == 120
    lab.setup = before
    lab.again()
    samples = lab.press("Yes")
    assert samples.site_names == ("North", "South") and not samples.questions


def test_a_new_text_column_does_not_displace_the_site_column(tmp_path):
    table = rivers().rename(columns={"Site": "Reach"})
    lab = Lab(tmp_path, table)
    samples = lab.open(table.assign(Station=["A", "B"] * 75))
    assert samples.with_role(Role.SITE).name == "Reach" and samples.site_names == lab.setup.sites
    samples = lab.press("No")
    assert samples.site_names == lab.setup.sites and not samples.questions


def test_a_new_site_is_added_or_is_another_spelling(tmp_path):
    lab = Lab(tmp_path, rivers())
    assert lab.open(rivers().replace("Mill", "Old mill")).questions[0].text == "Is “Old mill” a new site?"
    assert "Mill" in lab.press("No, it is Mill").site_names
    lab.open(rivers().replace("Weir", "Lock"))
    assert not lab.press("Yes").questions and "Lock" in lab.setup.sites


def test_the_declaration_prevails_over_the_header(lab):
    swapped = lab.setup.with_column_at(lab.setup.column(COD), "Influent")
    lab.setup = swapped.with_column_at(swapped.column(IN_COD), "Effluent")
    assert list(limited(lab.again(), "Effluent COD")) == list(works(60)[IN_COD])
    lab.setup = swapped.with_column(replace(swapped.column(BOD), test="cbod5"))
    assert limited(lab.again(), "Effluent COD") is None and limited(lab.again(), "Effluent BOD5") is None


@pytest.mark.parametrize("name", ["Final", "Plant", "Secondary effluent", "Basin 2"])
def test_a_points_declared_stream_decides_whether_a_limit_is_on_it(lab, name):
    moved = lab.setup
    for column in [each for each in moved.results if each.point == "Effluent"]:
        moved = moved.with_column_at(column, name)
    for stream in (None, "effluent"):
        lab.setup = moved.with_point(Point(name, stream))
        assert (limited(lab.again(), "Effluent SS") is not None) == (stream == "effluent")


@pytest.mark.parametrize("test", ["codmn", "do_sat", "mlss", "ecoli"])
def test_a_column_of_any_name_serves_a_limit_on_its_declared_test(lab, test):
    lab.setup = lab.setup.with_column(replace(lab.setup.column(COD), test=test, unit=""))
    names = {"codmn": "CODMn", "do_sat": "DO %", "mlss": "MLSS", "ecoli": "E coli"}
    assert list(limited(lab.again(), f"Effluent {names[test]}", unit="")) == list(works(60)[COD])


@pytest.mark.parametrize(
    "headers",
    [
        ["RAW INFLUENT BOD5", "FINAL EFFLUENT 001 BOD5", "FINAL EFFLUENT 001 Color", "Primary effluent TSS"],
        ["DBO-E", "DBO-P", "PH-P", "DBO-S", "SS-S"],
        ["BOD, MO AVG (mg/L)", "BOD, MO AVG (lb/d)", "pH min", "pH max"],
        ["Outfall 001 TSS", "Outfall 002 TSS", "DO (mg/L)", "DO (%)", "CODMn"],
        ["进水COD", "出水COD", "好氧池末端DO", "出水氨氮"],
    ],
)
def test_confirming_the_proposal_moves_no_limit_to_another_column(tmp_path, headers):
    table = pd.DataFrame({header: np.arange(9) + 3.5 + place for place, header in enumerate(headers)})
    lab = Lab(tmp_path, table.assign(Date=works(9)["Date"]))
    after, before = lab.again().results, lab.reading.as_read.samples.results
    presets = ("Effluent BOD5", "Effluent SS", "Effluent pH", "Effluent NH3-N", "Effluent DO", "DO", "CODMn")
    for test in (*presets, *(column.heading.label for column in before)):
        found = [getattr(match_limit(test, "", columns).heading, "name", None) for columns in (before, after)]
        assert found[0] == found[1], test


def test_a_header_belongs_to_one_column_only(lab):
    lab.open(works(60).rename(columns={TSS: "Filter 2"}))
    lab.press("Yes")
    lab.setup = lab.setup.with_column(DeclaredColumn("Filter 2", Role.NOTE))
    assert "no column for Effluent TSS" in lab.again().questions[0].text


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_the_readers_doubt_about_a_header_is_answered_once(tmp_path, answer):
    table = works(60)[["Date", TSS, BOD, COD]].rename(columns={COD: "COD Kvarn", TSS: "TSS", BOD: "BOD5"})
    lab = Lab(tmp_path, table)
    (question,) = lab.again().questions
    lab.setup = propose(read([lab.path], lab.reading.options.settling(question, answer)))
    samples = lab.again()
    assert not samples.questions and samples.results[-1].heading.analyte == {"yes": "cod", "no": None}[answer]


def test_a_limit_follows_its_point_when_that_is_renamed(lab):
    lab.setup = lab.setup.with_point_renamed("Effluent", "Outfall A").with_point_renamed("Outfall A", "Outfall B")
    samples = lab.again()
    assert "Outfall B TSS" in [column.heading.short_name for column in samples.results]
    assert all(limited(samples, f"{point} TSS") is not None for point in ("Effluent", "Outfall A", "Outfall B"))


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (works(20), Kind.PLANT),
        (rivers("ABC"), Kind.PLANT),
        (rivers("ABCD"), Kind.RIVER),
        (rivers(bod=30), Kind.RIVER),
        (rivers(bod=50), Kind.SEWER),
        (rivers(("Influent", "Primary effluent", "Aeration tank", "Final effluent")), Kind.PLANT),
    ],
)
def test_the_kind_of_work_is_proposed(tmp_path, table, kind):
    assert proposed_kind(read([saved(table, tmp_path / "lab.csv")]).samples) is kind

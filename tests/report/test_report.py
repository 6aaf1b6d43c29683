import re
import zipfile

import numpy as np
import openpyxl
import pytest
from simulated import records, samples_of, saved

from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.verdicts import AssessedRows, assess
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import Cancelled, Silent
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.estimates_report import estimates_report
from wqdesk.engine.report.excel.cells import line_count
from wqdesk.engine.report.excel.workbook import write_workbook
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.estimates import estimates_chart
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.printing.report_file import write_report

HOSTILE = ("=SUM(A1:A9)", "<r>x</r>", "http://x.example/&A")


@pytest.fixture(scope="module")
def selection():
    table = records(days=30, sites=HOSTILE, awaiting=6).astype({"BOD5 (mg/L)": object})
    table.loc[0, "BOD5 (mg/L)"], table.loc[1, "BOD5 (mg/L)"] = "<2", ">300"
    samples = samples_of(table.rename(columns={"TP (mg/L)": "=Sheet1!A1"}))
    assessment = assess(estimate(train(samples, Recipe("BOD5")), samples), [Limit(100)], use_results=False)
    return AssessedRows(assessment, assessment.order)


@pytest.fixture
def report(selection, tmp_path):
    write_workbook(tmp_path / "report.xlsx", estimates_report([selection]))
    return tmp_path / "report.xlsx"


def columns_of(sheet):
    return {column[0].value: column[1:] for column in sheet.iter_cols()}


def test_the_estimates_are_real_numbers_apart_from_the_measurements(report, selection):
    sheet = openpyxl.load_workbook(report)["Estimates"]
    columns, (assessment, rows) = columns_of(sheet), selection
    assert [cell.value for cell in columns["Estimated BOD5 (mg/L)"]] == pytest.approx(
        assessment.estimates.estimate[rows]
    )
    assert {cell.number_format for cell in columns["Estimated BOD5 (mg/L)"]} <= {"0", "0.0", "0.00"}
    measured = [cell.value for cell in columns["Measured BOD5 (mg/L)"]]
    assert measured[:6] == [None] * 6
    assert {"<2", ">300"} < set(measured)
    assert columns["Date"][0].is_date
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)


def test_each_verdict_has_words_and_a_colour_of_its_own(report):
    cells = columns_of(openpyxl.load_workbook(report)["Estimates"])["Verdict"]
    looks = {(cell.value, cell.fill.fgColor.rgb) for cell in cells}
    assert len(looks) == len({words for words, _ in looks}) == len({colour for _, colour in looks}) >= 4


def test_it_has_a_summary_charts_and_a_card_and_prints_one_page_wide(report):
    book = openpyxl.load_workbook(report)
    assert book.sheetnames == ["Summary", "Estimates", "Model card", "Chart data"]
    assert (len(book["Summary"]._charts), len(book["Model card"]._charts)) == (1, 3)
    assert all(sheet.sheet_properties.pageSetUpPr.fitToPage and sheet.page_setup.fitToHeight == 0 for sheet in book)
    card = {row[0]: row[1] for row in book["Model card"].iter_rows(values_only=True)}
    assert card["Trained on"].startswith("84 samples")
    assert card["wqdesk version"]


def test_users_text_stays_text(report):
    book = openpyxl.load_workbook(report)
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    columns = columns_of(book["Estimates"])
    assert {cell.value for cell in columns["Site"]} == set(HOSTILE)
    assert "=Sheet1!A1" in columns
    with zipfile.ZipFile(report) as archive:
        assert not any(b"<c:f>Sheet1" in archive.read(name) for name in archive.namelist() if "chart" in name)


@pytest.mark.parametrize("how", ["lock file", "refused"])
def test_a_report_that_is_open_in_excel_gets_a_plain_message(report, selection, monkeypatch, how):
    def refuse(*_):
        raise PermissionError

    before = report.read_bytes()
    if how == "lock file":
        report.with_name("~$report.xlsx").touch()
    else:
        monkeypatch.setattr("pathlib.Path.replace", refuse)
    with pytest.raises(UserError, match="is open in Excel"):
        write_workbook(report, estimates_report([selection]))
    assert report.read_bytes() == before


def test_an_earlier_report_is_replaced_but_a_labs_workbook_never(report, selection, tmp_path):
    write_workbook(report, estimates_report([AssessedRows(selection.assessment, np.arange(2))]))
    assert openpyxl.load_workbook(report)["Estimates"].max_row == 3
    with pytest.raises(UserError, match="did not write"):
        write_workbook(saved(records(days=3), tmp_path / "lab.xlsx"), estimates_report([selection]))


def test_a_cancelled_export_leaves_no_file(selection, tmp_path):
    class Cancelling(Silent):
        def step(self, done, text=""):
            if done > 0:
                raise Cancelled

    with pytest.raises(Cancelled):
        write_workbook(tmp_path / "report.xlsx", estimates_report([selection]), Cancelling())
    assert not list(tmp_path.iterdir())


def test_the_axis_of_the_estimates_reaches_the_ends_of_their_intervals(report, selection):
    estimates = selection.assessment.estimates
    scaling = openpyxl.load_workbook(report)["Summary"]._charts[0].y_axis.scaling
    assert scaling.min <= estimates.lower[estimates.unmeasured].min()
    assert scaling.max >= estimates.upper[estimates.unmeasured].max()


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("--sheet, --header-row", 'C4 holds "--". To change this, choose File > Check how it was read.'),
        ("--without", 'C4 holds "--".'),
        ("", 'C4 holds "--".'),
    ],
)
def test_options_of_the_command_line_give_way_to_the_windows_button(options, shown):
    assert window_text(Notice("odd", 'C4 holds "--".', options=options)) == shown


@pytest.mark.parametrize(("usual", "odd", "shown"), [(1.5, 12345678901.0, 11), (1.5, 0.0000123456, 9)])
def test_one_long_number_among_thousands_widens_its_column(tmp_path, usual, odd, shown):
    values = np.where(np.arange(3000) == 1234, odd, usual)
    write_workbook(tmp_path / "wide.xlsx", [Table("Wide", (Field("A", values),))])
    assert openpyxl.load_workbook(tmp_path / "wide.xlsx")["Wide"].column_dimensions["A"].width > shown + 2


@pytest.mark.parametrize(("text", "lines"), [("Fecal coliform (per 100 mL)", 4), ("", 1), ("a" * 10, 1), ("a" * 21, 3)])
def test_a_row_is_high_enough_for_words_that_wrap_whole(text, lines):
    assert line_count(text, 10) == lines


def test_a_long_report_prints_on_a_few_pages_and_excel_keeps_every_row(qapp, tmp_path):
    samples = samples_of(records(days=1000))
    model = train(samples.take(np.arange(90)), Recipe("BOD5", model="linear"))
    assessment = assess(estimate(model, samples), [Limit(100)])
    sheets = estimates_report([AssessedRows(assessment, assessment.order)])
    write_report(tmp_path / "long.pdf", sheets)
    assert 3 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "long.pdf").read_bytes())) <= 12
    write_report(tmp_path / "long.xlsx", sheets)
    book = openpyxl.load_workbook(tmp_path / "long.xlsx", read_only=True)
    assert book["Estimates"].max_row == 3001
    assert any("the first 200 of 3,000 samples" in str(row) for row in book["Estimates, to print"].values)


def test_long_notes_print_as_a_word_and_only_the_full_table_keeps_the_workbooks_name():
    table = records(days=30, awaiting=3).rename(columns={"BOD5 (mg/L)": "EFF_BOD-5 (mg/L)"})
    table.loc[table.index[-1], table.columns[2:].drop("EFF_BOD-5 (mg/L)")] *= 20
    samples = samples_of(table)
    estimates = estimate(train(samples, Recipe("EFF_BOD-5 (mg/L)", model="linear")), samples)
    assessment = assess(estimates, [Limit(100, "EFF_BOD-5 (mg/L)", period=Period.CALENDAR_MONTH)])
    _, whole, page, _ = estimates_report([AssessedRows(assessment, assessment.order)])
    short = {field.name: field.values for field in page.blocks[-1].fields}
    assert "Unreliable" in short["Note"] and "Estimated Effluent BOD5 (mg/L)" in short
    assert "Estimated EFF_BOD-5 (mg/L)" in [field.name for field in whole.sheet.fields]
    chart = estimates_chart(assessment, assessment.order[:1])
    assert (chart.y_label, chart.series[-1].x.tolist()) == ("Effluent BOD5 (mg/L)", [-0.5, 0.5])

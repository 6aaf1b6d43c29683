"""The bench's pages: a form goes out, is filled in, and comes back."""

import datetime as dt
import os
import re

import openpyxl
import pytest
from bench_forms import fill_form, filled_form, new_form
from driving import buttons_in, column_texts
from plants import BOD, FRIDAY, as_kept_on, outfall
from PySide6.QtCore import QDate
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox
from simulated import saved

from wqdesk.engine.bench.batches import BATCH_KIND, batches_of
from wqdesk.engine.quality.review import review

EFFLUENT, INFLUENT = "Effluent BOD5", "Influent BOD5"
TYPED_DAY = dt.date(2025, 8, 7)
UNTYPED_DAY = dt.date(2025, 8, 11)


@pytest.fixture
def sheet():
    return as_kept_on(FRIDAY, outfall())


@pytest.fixture
def plant(app, sheet, tmp_path):
    app.open(saved(sheet, tmp_path / "plant.csv"))
    return app


def typed_on(sheet, day):
    return float(sheet.set_index("Date").loc[str(day), BOD])


def test_the_days_bottles_are_shown_printed_and_exported(trained, tmp_path):
    page = trained.page("bottles")
    assert page.result.summary == "Set up 3 BOD samples for Mar 29, 2025, and read them on Apr 3, 2025."
    trained.click(page.settings_button)
    dialog = QApplication.activeModalWidget()
    dialog.method.setCurrentText("HJ 505")
    dialog.boxes["bottles"].setValue(4)
    dialog.boxes["start_oxygen"].setValue(5.5)
    trained.click(dialog.accept_button)
    assert "too little oxygen" in dialog.problem.text()
    dialog.boxes["start_oxygen"].setValue(8)
    dialog.boxes["most_in_blank"].setValue(0.4)
    trained.click(dialog.accept_button)
    names = ["Inlet, BOD5", "North, BOD5", "=South, BOD5"]
    assert column_texts(page.result.tables[0], "Sample")[::4] == names
    assert trained.workspace.setting("bench")["own_rules"] == {"most_in_blank": 0.4}

    trained.will_choose(tmp_path / "sheet.pdf")
    trained.click(page.print_button)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "sheet.pdf").read_bytes())) == 1
    trained.will_choose(tmp_path / "form.xlsx")
    trained.click(page.export_button)
    form = openpyxl.load_workbook(tmp_path / "form.xlsx").active
    cells = [cell for cell in form["A"][5:-1] if cell.value]
    assert [cell.value for cell in cells[:-1]] == ["Blank", "Seed control", "GGA", *names]
    assert ({cell.data_type for cell in cells}, form["I3"].value) == ({"s"}, 0.4)

    page.day.setDate(QDate(2025, 3, 30))
    trained.settle()
    assert "3 BOD samples for Mar 30" in page.result.summary


def test_the_bench_of_release_1_0_is_kept_but_with_two_bottles(trained):
    trained.workspace.preferences.set("bench/bottles", "1")
    trained.workspace.preferences.set("bench/bottle_ml", "250")
    bench = trained.page("bottles").result.batch.bench
    assert (bench.bottles, bench.bottle_ml) == (2, 250)


def test_a_form_goes_out_and_comes_back_with_its_results_to_paste(plant, tmp_path):
    page = plant.page("bottles")
    page.day.setDate(QDate(UNTYPED_DAY))
    plant.settle()
    plant.will_choose(tmp_path / "form.xlsx")
    plant.click(page.export_button)
    workbook = plant.workspace.reading
    plant.open(fill_form(tmp_path / "form.xlsx", {EFFLUENT: 9.4, INFLUENT: 213.0}))
    assert (plant.window.page, plant.workspace.reading) == ("qc", workbook)
    page = plant.page("qc")
    assert page.result.summary == "The Aug 11, 2025 batch passed its QC checks. 2 results are not in the workbook yet."
    pastes = {text for text in buttons_in(page) if text.startswith("Copy")}
    assert pastes == {"Copy Influent BOD5 for cell D165", "Copy Effluent BOD5 for cell F165"}
    plant.click(buttons_in(page)["Copy Effluent BOD5 for cell F165"])
    assert QApplication.clipboard().text() == "9.4"
    plant.click(page.open_button)
    assert len(plant.workspace.journal(BATCH_KIND)) == 1


def test_a_failed_gga_qualifies_its_batch_until_that_is_removed(plant, launch, sheet, tmp_path, monkeypatch):
    plant.open(filled_form(tmp_path, TYPED_DAY, {EFFLUENT: typed_on(sheet, TYPED_DAY)}, gga=150))
    failure = "The GGA check for the Aug 7, 2025 BOD batch read 150 mg/L, outside its range of 167.5 to 228.5."
    assert plant.page("qc").result.summary.startswith(failure)
    charts = plant.page("control_charts").result
    assert charts.summary.startswith(failure)
    assert [each.y.tolist() for each in charts.charts[0].series if each.name == "Failed"] == [pytest.approx([150])]
    plant.window.close()

    again = launch()
    (marked,) = (column for column in again.workspace.samples.results if column.failed_qc is not None)
    assert marked.values[marked.failed_qc].tolist() == [typed_on(sheet, TYPED_DAY)]
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    again.click(again.page("qc").remove_button)
    assert all(column.failed_qc is None for column in again.workspace.samples.results)
    assert len(again.workspace.journal(BATCH_KIND)) == 2


def test_a_watched_folder_gives_each_form_once_and_names_one_that_is_wrong(plant, tmp_path, monkeypatch):
    def look():
        plant.window.form_folder.look()
        plant.settle()
        return [batch.day for batch in batches_of(plant.workspace.plant.journal)]

    folder = tmp_path / "forms"
    folder.mkdir()
    filled_form(folder, TYPED_DAY, {EFFLUENT: 9.0})
    blank = new_form(folder / "next.xlsx", UNTYPED_DAY, [EFFLUENT])
    (folder / "notes.xlsx").write_text("Not a workbook")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    page = plant.page("qc")
    page.need().remedies[1][1]()
    assert look() == [TYPED_DAY]
    assert not [code for code in plant.codes() if code.startswith("form_")]

    book = openpyxl.load_workbook(fill_form(blank, {EFFLUENT: 9.0}))
    book.active["H6"] = 84
    book.save(blank)
    assert (look(), "form_cell" in plant.codes()) == ([TYPED_DAY], True)
    fill_form(blank, {EFFLUENT: 9.0})
    assert (look(), "form_cell" in plant.codes()) == ([TYPED_DAY, UNTYPED_DAY], False)
    assert page.batch.currentText() == "Aug 11, 2025"
    os.utime(blank)
    look()
    assert len(plant.workspace.journal(BATCH_KIND)) == 2
    folder.rename(tmp_path / "gone")
    assert (look(), "form_folder" in plant.codes()) == ([TYPED_DAY, UNTYPED_DAY], True)


def test_a_mistyped_result_is_queried_and_a_missing_volume_is_named(plant, sheet, tmp_path):
    form = filled_form(tmp_path, TYPED_DAY, {EFFLUENT: 41.0})
    plant.open(form)
    (query,) = review(plant.workspace.samples).queries
    assert f"is {typed_on(sheet, TYPED_DAY):g} in the workbook, but 41 mg/L on the bench form" in query.text
    assert column_texts(plant.page("qc").result.tables[0], "Status") == ["Does not match"]

    book = openpyxl.load_workbook(form)
    for row in (11, 12, 13):
        book.active.cell(row, 5).value = None
    book.save(form)
    plant.open(form)
    assert "A volume is missing for GGA." in plant.page("qc").view.notices.text()

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QRadioButton
from workbook.lab_sheets import day, meanings, save_book

from wqdesk.engine.samples.columns import Role
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Unreadable, read
from wqdesk.ui.preview.dialog import PreviewDialog

ROWS = [["<b>Title"], ["Date", "Tank", "COD"], ["03/04/2026", 1, 40], ["05/04/2026", 2, "<i>x"], ["Mean", None, 40]]


@pytest.fixture
def preview(qtbot, tmp_path):
    """Opens the dialog on these sheets, and answers it as the window does."""

    def attempt(options):
        try:
            return read([tmp_path / "lab.xlsx"], options)
        except Unreadable as error:
            return error

    def open_on(sheets):
        save_book(tmp_path / "lab.xlsx", sheets)
        dialog = PreviewDialog(attempt(None))
        qtbot.addWidget(dialog)

        def answer(options):
            assert not dialog.use.isEnabled()
            outcome = attempt(options)
            (dialog.show_error if isinstance(outcome, Unreadable) else dialog.show_reading)(outcome)

        dialog.options_changed.connect(answer)
        dialog.show()
        return dialog

    return open_on


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def test_rows_are_marked_in_words(preview):
    dialog = preview(ROWS)
    assert [dialog.model.headerData(row, Qt.Orientation.Vertical) for row in range(5)] == [
        "1  skipped: above the table",
        "2  header",
        "3  sample",
        "4  sample",
        "5  skipped: average or total",
    ]
    assert dialog.model.headerData(2, Qt.Orientation.Horizontal) == "C"
    assert dialog.model.index(0, 0).data() == "<b>Title"
    assert dialog.status.text().startswith("Read 2 samples from 2 rows. Skipped 3 rows")
    assert dialog.minimumSizeHint().width() <= dialog.width() <= 1366
    assert dialog.minimumSizeHint().height() <= dialog.height() <= 700


def test_an_answer_can_be_given_and_changed(preview):
    dialog = preview(ROWS)
    assert {label.textFormat() for label in dialog.questions.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    for button, first in ((0, "2026-04-03"), (1, "2026-03-04")):
        dialog.questions.findChildren(QRadioButton)[button].click()
        assert meanings(dialog.reading)["date"][0] == first
    dialog.undo.click()
    assert dialog.reading.options == ReadOptions()


def test_a_role_and_a_unit_are_corrected(preview, qtbot):
    dialog = preview(ROWS)
    columns = dialog.columns
    columns.list.setCurrentItem(columns.list.topLevelItem(1))
    choose(columns.role, "Site")
    columns.list.setCurrentItem(columns.list.topLevelItem(2))
    choose(columns.unit, "g/L")
    assert dialog.reading.samples.with_role(Role.SITE).name == "Tank"
    assert dialog.reading.options == ReadOptions(roles={"Tank": "site"}, units={"COD": "g/L"})
    assert columns.list.currentItem().text(2) == "g/L"


def test_a_file_that_failed_is_mended(preview):
    dialog = preview([[254, 280], [0.5, 0.25]])
    assert (dialog.reading, dialog.use.isEnabled(), dialog.model.index(1, 1).data()) == (None, False, "0.25")
    dialog.header_row.setValue(2)
    assert "no samples" in dialog.status.text()
    dialog.header_row.setValue(1)
    assert (len(dialog.reading.samples), dialog.use.isEnabled()) == (1, True)


def test_another_sheet_is_chosen_and_a_cell_shown(preview):
    dialog = preview({"Lab": ROWS, "Meter": [["Date", "pH"], [day(5), 7.1]]})
    dialog.go_to("lab.xlsx › Meter", "B2")
    assert dialog.grid.currentIndex().data() == "7.1"
    dialog.notices.setCurrentRow(0)
    assert dialog.grid.currentIndex().data() == "<i>x"
    choose(dialog.sheet, "Meter")
    assert meanings(dialog.reading)["ph"] == [7.1]
    assert dialog.tabs.tabText(dialog.tabs.currentIndex()) == "Meter"


def test_an_export_with_unknown_headers_is_mapped_by_hand(preview, qtbot):
    cells = [
        (n, test, n * level, "<" * (n == 1), "zz" if n == 3 else "ok")
        for n in (1, 2, 3)
        for test, level in (("T1", 3.5), ("T2", 9))
    ]
    dialog = preview([["When", "Aa", "Bb", "Cc", "Dd", "Ee"], *([day(n), "x7", *rest] for n, *rest in cells)])
    mapping = dialog.mapping
    choose(mapping.shape, "A row for each result")
    assert [mapping.parts[part].currentText() for part in ("test", "result", "qualifier")] == ["Bb", "Cc", "Dd"]
    choose(mapping.roles[Role.SITE], "Aa")
    choose(mapping.status, "Ee")
    assert [mapping.values.item(row).text() for row in range(2)] == ["ok (4 rows)", "zz (2 rows)"]
    mapping.values.item(1).setCheckState(Qt.CheckState.Unchecked)
    qtbot.waitUntil(lambda: len(dialog.reading.samples) == 2)
    assert meanings(dialog.reading) == {
        "date": ["2026-01-01", "2026-01-02"],
        "site": ["x7"] * 2,
        "T1": ["<3.5", 7],
        "T2": ["<9", 18],
    }
    choose(mapping.parts["qualifier"], "(none)")
    choose(mapping.roles[Role.SITE], "(none)")
    assert meanings(dialog.reading) == {"date": ["2026-01-01", "2026-01-02"], "T1": [3.5, 7], "T2": [9, 18]}


def test_columns_are_declared_sites_and_a_second_table_is_read(preview):
    sheets = {
        "Lab": [["Date", "Mill", "Ford"], *([day(n), 2.5, 3] for n in (1, 2, 3))],
        "Meter": [["Date", "pH"], [day(1), 7.1]],
    }
    dialog = preview(sheets)
    choose(dialog.mapping.tables["pH"], "Read as separate columns")
    assert meanings(dialog.reading)["ph"] == [7.1, None, None] and not dialog.reading.samples.questions
    choose(dialog.mapping.tables["pH"], "Leave out")
    choose(dialog.mapping.shape, "A column for each site")
    assert meanings(dialog.reading)["site"] == ["Mill", "Ford"] * 3

"""The permit grid, typed into as a technician would."""

import datetime as dt
from dataclasses import replace

import pandas as pd
import pytest
from driving import front_dialog
from PySide6.QtCore import QDate, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from simulated import samples_of

from wqdesk.engine.compliance.frequency import Frequency, Per
from wqdesk.engine.compliance.limits import Limit, Mean, NondetectRule, Period, Quantity
from wqdesk.engine.compliance.permit_details import Monitored
from wqdesk.engine.compliance.permit_file import Permit
from wqdesk.engine.compliance.permit_grid import Slot
from wqdesk.engine.compliance.presets import presets
from wqdesk.ui.app.application import application
from wqdesk.ui.pages.permit.grid import PermitGrid
from wqdesk.ui.pages.permit.grid_table import COLUMNS, Term
from wqdesk.ui.pages.permit.limit_dialog import LimitDialog
from wqdesk.ui.widgets.cards import QuestionCard

TESTS = (
    "Influent BOD5 (mg/L)",
    "Influent TSS (mg/L)",
    "Effluent BOD5 (mg/L)",
    "Effluent TSS (mg/L)",
    "Effluent DO (mg/L)",
)
SUMMER = {"first_day": dt.date(2025, 5, 1), "last_day": dt.date(2025, 10, 31)}
BOD = Limit(30, "Effluent BOD5", unit="mg/L", period=Period.CALENDAR_MONTH)
UNUSUAL = (
    replace(BOD, value=20, **SUMMER, source="Part I.A", nondetects=NondetectRule.HALF),
    replace(BOD, period=Period.ROLLING_MONTH, mean=Mean.GEOMETRIC),
    BOD,
    replace(BOD, value=0.05, unit="g/L", period=Period.ROLLING_WEEK, site="North"),
    replace(BOD, value=25, period=Period.SAMPLE, allows_failures=True, cap=50, or_removal=70, accepts_cbod=True),
    replace(BOD, value=9, quantity=Quantity.LOAD, unit="kg/d", period=Period.CALENDAR_YEAR, flow="Flow"),
    replace(BOD, value=80, quantity=Quantity.REMOVAL, unit="%", is_maximum=False, period=Period.DAY, by_load=True),
    Limit(2, "Effluent TP", unit="mg/L", period=Period.CALENDAR_YEAR),
    Limit(40),
)


@pytest.fixture
def grid_for(qtbot):
    def make(limits=(), flow="Flow (MGD)", tests=TESTS):
        application()
        days = pd.date_range("2025-01-01", periods=9, name="Date")
        table = pd.DataFrame({name: [5.1 + day / 10 for day in range(9)] for name in (flow, *tests)}, days)
        grid = PermitGrid()
        qtbot.addWidget(grid)
        grid.show_permit(Permit(tuple(limits)), samples_of(table.reset_index()))
        grid.show()
        return grid

    return make


def go_to(grid, name, column):
    names = [grid.table.item(line, 0).text() for line in range(grid.table.rowCount())]
    grid.table.setCurrentCell(name if isinstance(name, int) else names.index(name), COLUMNS.index(column))
    return grid.table.currentItem()


def type_in(grid, name, column, text):
    go_to(grid, name, column)
    QTest.keyClick(grid.table, Qt.Key.Key_Return if text else Qt.Key.Key_Delete)
    if text:
        editor = grid.table.indexWidget(grid.table.currentIndex())
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        QTest.qWait(1)
        assert grid.table.indexWidget(grid.table.currentIndex()) is None


def question(grid):
    QApplication.processEvents()  # A layout shows a new widget on the next turn of the event loop.
    return next((card for card in grid.findChildren(QuestionCard) if card.isVisibleTo(grid)), None)


@pytest.mark.parametrize(("flow", "unit"), [("Flow (MGD)", "lb/d"), ("Flow (m3/d)", "kg/d")])
def test_a_row_is_typed_as_it_is_printed(grid_for, flow, unit):
    grid = grid_for(flow=flow)
    assert "Influent BOD5" not in [row.target for row in grid.table.rows]
    for column, text in ((Term.FREQUENCY, "3/week"), (Slot.MONTHLY, "30"), (Slot.MONTHLY_LOAD, "250")):
        type_in(grid, "Effluent BOD5", column, text)
    type_in(grid, "Effluent BOD5", Term.SAMPLE_TYPE, "Grab")
    monthly = replace(BOD, frequency=Frequency(3, Per.WEEK), sample_type="Grab")
    assert grid.permit == Permit((monthly, replace(monthly, value=250, quantity=Quantity.LOAD, unit=unit)))


def test_a_choice_from_a_cells_list_takes_effect_at_once(grid_for, qtbot):
    grid = grid_for([BOD])
    grid.table.editItem(go_to(grid, "Effluent BOD5", Term.FREQUENCY))
    QTest.keyClick(grid.table.indexWidget(grid.table.currentIndex()), Qt.Key.Key_Down)
    qtbot.waitUntil(lambda: grid.permit.limits[0].frequency == Frequency(1, Per.DAY))


def test_a_parameter_with_a_frequency_and_no_number_is_only_reported(grid_for):
    grid = grid_for()
    type_in(grid, "Flow", Term.FREQUENCY, "daily")
    assert grid.permit.details.monitored == (Monitored("Flow", Frequency(1, Per.DAY)),) and not grid.permit.limits
    type_in(grid, "Flow", Slot.MONTHLY, "2")
    assert not grid.permit.details.monitored and grid.permit.limits[0].unit == "MGD"
    type_in(grid, "Flow", Slot.MONTHLY, "")
    assert go_to(grid, "Flow", Term.NOTES).text() == "Report only"


@pytest.mark.parametrize(
    ("column", "text", "said"),
    [
        (Slot.MONTHLY, "thirty", "not a limit"),
        (Slot.REMOVAL, "850", "0 to 100"),
        (Slot.MAXIMUM, ">5", "under Minimum"),
        (Term.FREQUENCY, "often", "3/week"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(grid_for, column, text, said):
    grid = grid_for([BOD])
    type_in(grid, "Effluent BOD5", column, text)
    assert grid.problem.isVisible() and said in grid.problem.text() and grid.permit.limits == (BOD,)


def test_an_average_of_oxygen_is_asked_about_and_a_minimum_is_not(grid_for):
    grid = grid_for()
    type_in(grid, "Effluent DO", Slot.MINIMUM, "4")
    type_in(grid, "Effluent DO", Slot.MONTHLY, "6")
    assert len(grid.permit.limits) == 1 and "minimum or a maximum" in question(grid).text.text()
    question(grid).buttons[0].click()
    assert [(each.value, each.is_maximum) for each in grid.permit.limits] == [(4, False), (6, False)]
    assert go_to(grid, "Effluent DO", Slot.MONTHLY).text() == "≥ 6"


def test_the_form_for_a_new_limit_on_oxygen_assumes_no_direction(grid_for):
    grid = grid_for()
    grid.add_button.click()
    assert front_dialog().test.currentText() == "Effluent BOD5"
    front_dialog().test.setEditText("Effluent DO")
    front_dialog().value.setText("5")
    front_dialog().accept_button.click()
    assert "at least" in front_dialog().problem.text() and not grid.permit.limits
    QTest.keyClick(front_dialog().direction, Qt.Key.Key_End)
    front_dialog().accept_button.click()
    assert not grid.permit.limits[0].is_maximum


def test_a_file_with_no_direction_is_used_only_once_the_user_says(grid_for, tmp_path, monkeypatch):
    path = tmp_path / "permit.toml"
    path.write_text('permit_number = "X1"\nlimits = [{ test = "Effluent DO", value = 5 }]')
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
    grid = grid_for([BOD])
    grid.open_button.click()
    assert grid.permit.limits == (BOD,)
    question(grid).buttons[0].click()
    assert grid.permit.limits == (Limit(5, "Effluent DO", is_maximum=False, unit="mg/L"),)
    assert grid.number.text() == "X1"


def test_every_kind_of_limit_survives_the_grid_and_its_form(grid_for):
    grid = grid_for(UNUSUAL)
    assert sorted(map(repr, UNUSUAL)) == sorted(repr(each) for row in grid.table.rows for each in row.limits)
    for limit in UNUSUAL:
        assert LimitDialog(grid, [], limit, "kg/d").limits() == [limit]
    line = next(line for line, row in enumerate(grid.table.rows) if row.first_day)
    type_in(grid, line, Slot.MONTHLY, "21")
    assert grid.permit.limits == (replace(UNUSUAL[0], value=21), *UNUSUAL[1:])
    line = next(line for line, row in enumerate(grid.table.rows) if row.either_or)
    assert go_to(grid, line, Slot.REMOVAL).text() == "or 70"
    type_in(grid, line, Slot.REMOVAL, "or 75")
    assert grid.permit.limits[4] == replace(UNUSUAL[4], or_removal=75)
    grid.undo_button.click()
    grid.undo_button.click()
    assert grid.permit.limits == UNUSUAL


def test_a_limit_with_no_cell_is_opened_from_the_notes(grid_for):
    grid = grid_for([BOD, UNUSUAL[5]])
    assert "9 kg/d" in go_to(grid, "Effluent BOD5", Term.NOTES).text()
    grid.edit_button.click()
    front_dialog().value.setText("8")
    front_dialog().accept_button.click()
    assert grid.permit.limits == (BOD, replace(UNUSUAL[5], value=8))


def test_a_season_is_ended_and_another_added(grid_for):
    grid = grid_for([BOD])
    go_to(grid, "Effluent BOD5", Term.PARAMETER)
    grid.scope_button.click()
    front_dialog().scope.last_day.given.setChecked(True)
    front_dialog().scope.last_day.edit.setDate(QDate(2025, 4, 30))
    front_dialog().accept_button.click()
    type_in(grid, "Add a parameter…", Term.PARAMETER, "Effluent BOD5")
    type_in(grid, next(line for line, row in enumerate(grid.table.rows) if row.monitored), Slot.MONTHLY, "15")
    assert grid.permit == Permit((replace(BOD, last_day=dt.date(2025, 4, 30)), replace(BOD, value=15)))


def test_the_us_standard_takes_one_click_and_a_missing_test_is_pointed_out(grid_for):
    grid = grid_for()
    grid.likely_button.click()
    assert len(grid.permit.limits) == 8 and not grid.likely_button.isVisible()
    shown = [go_to(grid, "Effluent TSS", slot).text() for slot in (Slot.MONTHLY, Slot.WEEKLY, Slot.REMOVAL)]
    assert shown == ["30", "45", "85"] and "Effluent pH" in question(grid).text.text()
    question(grid).buttons[0].click()
    assert len(grid.permit.limits) == 6 and question(grid) is None
    assert not grid_for(flow="Flow (m3/d)").likely_button.isVisible()


def test_another_class_of_a_standard_replaces_the_first_and_keeps_the_frequency(grid_for):
    grid = grid_for()
    classes = {each.grade: each for each in presets() if each.key == "china_plants"}
    grid.use_preset(classes["1A"])
    type_in(grid, "Effluent BOD5", Term.FREQUENCY, "1/week")
    grid.use_preset(classes["3"])
    assert [replace(each, frequency=None) for each in grid.permit.limits] == list(classes["3"].entries)
    assert go_to(grid, "Effluent BOD5", Term.FREQUENCY).text() == "1/week"


def test_a_column_in_doubt_is_one_question_with_buttons(grid_for):
    grid = grid_for([Limit(7, "Effluent CODMn", unit="mg/L")], tests=["Effluent COD (mg/L)"])
    assert question(grid).text.text() == "Is Effluent COD (mg/L) your Effluent CODMn?"
    question(grid).buttons[0].click()
    assert question(grid) is None and go_to(grid, "Effluent COD", Slot.MAXIMUM).text() == "7"

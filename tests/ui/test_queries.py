"""Answering queries in the window."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest
from driving import column_texts
from plants import BOD, COD, IN_BOD, outfall
from PySide6.QtWidgets import QApplication
from simulated import saved

from wqdesk.ui.widgets.cards import QuestionCard


def sheet():
    """A simulated plant up to today, with a slipped decimal point last week and two old zeros for "not run"."""
    table = outfall()
    table.index = pd.date_range(end=dt.date.today(), periods=len(table), name="Date")
    table = table.reset_index()
    table.loc[table[IN_BOD].last_valid_index() - 7, IN_BOD] = 2130
    table.loc[[20, 40], COD] = 0
    return table


def values(app, name):
    return next(column.values for column in app.workspace.samples.results if column.name == name)


@pytest.fixture
def book(tmp_path):
    return saved(sheet(), tmp_path / "lab.csv")


def test_an_answer_needs_initials_outlasts_a_restart_and_can_be_withdrawn(launch, book):
    app = launch(book)
    page = app.page("queries")
    (card,) = page.cards
    assert page.finding.text().startswith("1 query needs your answer.")
    assert [each.text() for each in card.buttons] == ["It is right as typed", "Correct it to 213 mg/L", "Leave it out…"]
    app.click(card.buttons[1])
    assert card.problem.isVisible() and 2130 in values(app, IN_BOD)
    card.initials.setText("AB")
    app.click(card.buttons[1])
    assert not page.cards and 2130 not in values(app, IN_BOD) and 213 in values(app, IN_BOD)
    app.window.close()

    saved(sheet()[3:][::-1], book)
    app = launch()
    page = app.page("queries")
    assert not page.cards and 2130 not in values(app, IN_BOD)
    app.click(page.trail.toggle)
    assert column_texts(page.trail_table.table, "Initials") == ["AB"]
    assert column_texts(page.trail_table.table, "Status") == ["In effect for 1 cell"]
    page.initials.setText("CD")
    app.click(page.withdraw_button)
    assert len(page.cards) == 1 and 2130 in values(app, IN_BOD)
    assert column_texts(page.trail_table.table, "Status")[0].startswith("Withdrawn by CD")
    assert not page.withdraw_button.isEnabled()


def test_an_older_query_is_answered_from_the_list_for_like_cells_and_undone(app, book):
    app.open(book)
    page = app.page("queries")
    app.click(page.listed.toggle)
    assert column_texts(page.listed_table.table, "Cells") == ["E22 and E42"]
    card = page.listed.findChildren(QuestionCard)[-1]
    card.initials.setText("AB")
    card.like_cells.setChecked(True)
    app.click(card.buttons[1])
    assert 0 not in values(app, COD) and not page.listed.isVisible()
    app.click(app.window.message_bar.first.offer)
    assert (values(app, COD) == 0).sum() == 2


def test_leaving_out_needs_a_reason_and_reaches_the_export(app, book, tmp_path):
    app.open(book)
    page = app.page("queries")
    app.click(page.cards[0].buttons[2])
    dialog = QApplication.activeModalWidget()
    dialog.initials.setText("AB")
    app.give_reason(" ")
    assert "reason" in dialog.problem.text()
    app.give_reason("=Bottle cracked")
    assert np.nanmax(values(app, IN_BOD)) < 1000
    app.will_choose(tmp_path / "queries.xlsx")
    page.export()
    app.settle()
    cells = [cell.value for each in openpyxl.load_workbook(tmp_path / "queries.xlsx") for row in each for cell in row]
    assert "Left out: =Bottle cracked." in cells and "E22 and E42" in cells
    assert all("Printed 20" in each.oddFooter.left.text for each in openpyxl.load_workbook(tmp_path / "queries.xlsx"))


def test_a_result_that_no_check_queried_is_left_out_from_the_data_table(app, book):
    app.open(book)
    row = int(np.flatnonzero(~np.isnan(values(app, BOD)))[5])
    table = app.page("data").table
    table.go_to(row, [field.name for field in table.table.fields].index(BOD))
    app.choose_in_menu(table, "Leave a result out")
    QApplication.activeModalWidget().initials.setText("AB")
    app.give_reason("Failed QC")
    assert np.isnan(values(app, BOD)[row]) and not np.isnan(values(app, COD)[row])
    page = app.page("queries")
    assert column_texts(page.trail_table.table, "Answer")[0].startswith(str(dt.date.today()))
    assert column_texts(page.trail_table.table, "Cells") == [f"F{row + 2}"]

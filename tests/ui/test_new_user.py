"""What a newcomer meets: the keyboard, dead ends, and the manual."""

import itertools
import re

import numpy as np
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDateEdit, QLabel, QPushButton, QScrollArea, QTabBar, QWidget, QWizard
from simulated import records, saved

from wqdesk.engine.core.folders import shipped
from wqdesk.ui.app.manual import Manual
from wqdesk.ui.app.rail import PAGES

BOD = "BOD5 (mg/L)"


def alt_keys(window):
    texts = [action.text() for action in window.menuBar().actions()]
    for widget in (each for each in window.findChildren(QWidget) if each.isVisible()):
        if isinstance(widget, QAbstractButton) or (isinstance(widget, QLabel) and widget.buddy()):
            texts.append(widget.text())
        elif isinstance(widget, QTabBar):
            texts += map(widget.tabText, range(widget.count()))
    return [key.lower() for text in texts for key in re.findall("&(.)", text.replace("&&", ""))]


def tab_stops(window):
    window.pages.rail.setFocus()
    stops = []
    while not stops or stops[-1] is not window.pages.rail:
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        for _ in range(2 * isinstance(window.focusWidget(), QDateEdit)):
            if stops and window.focusWidget() is stops[-1]:  # Tab goes through the year, month and day.
                QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        assert window.focusWidget() not in stops, f"Tab is trapped on {window.page}"
        stops.append(window.focusWidget())
    return stops[:-1]


def test_every_page_can_be_worked_from_the_keyboard(app, qtbot, tmp_path):
    app.open(saved(records(days=40), tmp_path / "lab.csv"))
    app.command("train")
    for _ in range(4):
        QTest.keyClick(app.window.wizard.focusWidget(), Qt.Key.Key_Return)
        app.settle()
    assert app.workspace.model and app.window.page == "today"
    app.window.activateWindow()
    qtbot.waitUntil(app.window.isActiveWindow)
    for entry in PAGES:
        panel = app.page(entry.key)
        stops = tab_stops(app.window)
        buttons = [each for each in panel.findChildren(QPushButton) if each.isVisible() and each.isEnabled()]
        assert set(buttons) <= set(stops), entry.key
        for area in panel.findChildren(QScrollArea):
            area.verticalScrollBar().setValue(0)
        places = [each.mapTo(app.window, QPoint()) for each in stops if panel.isAncestorOf(each)]
        for before, after in itertools.pairwise(places):
            starts_a_column = after.x() - before.x() > panel.width() / 4
            assert after.y() - before.y() > -15 or starts_a_column, f"Tab jumps back up on {entry.key}"
        keys = alt_keys(app.window)
        assert len(keys) == len(set(keys)), (entry.key, sorted(keys))
    assert app.window.minimumSizeHint().width() < 1366 / 1.5


def test_an_open_question_leads_back_to_the_preview(app, tmp_path):
    table = records(days=40)
    app.open(saved(table.assign(Date=table["Date"].dt.strftime("%d %b")), tmp_path / "lab.csv"))
    app.window.opener.preview.accept()
    app.settle()
    assert "Check how it was read" in app.window.message_bar.first.text.text()
    assert "--" not in app.window.message_bar.first.text.text()
    page = app.wizard_to("training").training
    assert "--" not in page.problem.text()
    app.click(page.offers.itemAt(0).widget())
    assert app.window.wizard is None and app.window.opener.preview.questions.isVisible()


def test_suggested_inputs_come_first_and_keep_the_sheets_order(app, tmp_path):
    table = records(days=40)
    table.insert(0, "Zinc (mg/L)", np.where(table.index % 5, np.nan, table.index))
    app.open(saved(table, tmp_path / "lab.csv"))
    page = app.wizard_to("inputs").inputs
    assert page.list.topLevelItem(3).text(0) == "Zinc (mg/L)"
    page.list.topLevelItem(3).setCheckState(0, Qt.CheckState.Checked)
    assert page.ticked[0] == "Zinc (mg/L)"


def test_tests_that_never_share_a_sample_are_explained(app, tmp_path):
    table = records(days=40)[["Date", "Site", "COD (mg/L)", BOD]]
    table.loc[::2, BOD] = table.loc[1::2, "COD (mg/L)"] = np.nan
    app.open(saved(table, tmp_path / "lab.csv"))
    wizard = app.wizard_to("inputs")
    assert "Too few samples have both" in wizard.inputs.warning.text()
    assert not wizard.button(QWizard.WizardButton.NextButton).isEnabled()


def test_samples_with_no_estimate_are_counted_and_their_note_is_in_view(app, tmp_path):
    table = records(days=40)
    table.loc[len(table) - 1, ["COD (mg/L)", "NH4-N (mg/L)", "TP (mg/L)", BOD]] = np.nan
    table.loc[len(table) - 1, "pH"] = 7.2
    app.open(saved(table, tmp_path / "lab.csv"))
    app.train()
    page = app.page("predict")
    names = [field.name for field in page.table.table.fields]
    assert "1 sample has no BOD5 estimate" in page.summary.text()
    assert names.index("Note") < names.index("COD (mg/L)")


def test_the_manual_opens_at_the_page_on_show_and_follows_a_link_to_a_heading(app):
    assert all((shipped("docs") / page.manual.partition("#")[0]).is_file() for page in PAGES)
    app.page("limits")
    app.command("manual")
    browser = app.window.findChild(Manual).browser
    assert browser.source().fileName() == "limits.md"
    browser.anchorClicked.emit(QUrl("guide.md#keys"))
    assert browser.textCursor().block().text() == "Keys"
    assert browser.viewport().rect().contains(browser.cursorRect())


def test_a_target_that_is_only_a_guess_is_called_one(app, tmp_path):
    for table, guessed in ((records(days=40), False), (records(days=40, awaiting=120), True)):
        app.open(saved(table, tmp_path / f"{guessed}.csv"))
        wizard = app.wizard_to("target")
        assert wizard.target.guess.isVisible() == guessed
        wizard.reject()


def test_dates_typed_ahead_are_not_counted_as_samples(app, tmp_path):
    table = records(days=40, sites=("Outlet",))
    table.iloc[30:, 2:] = np.nan
    app.open(saved(table, tmp_path / "lab.csv"))
    assert app.page("data").summary.text().startswith("lab.csv: 30 samples from 1 site, Jan 1, 2025 to Jan 30, 2025")

"""A seeded random walk over every control in the window. WQDESK_WALK=STEPS:SEED,SEED makes it longer."""

import datetime as dt
import os
import random
from collections import Counter

import numpy as np
import pytest
from bench_forms import filled_form
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QInputDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QTableView,
    QWizard,
)
from simulated import records, saved

from wqdesk.ui.app.rail import PAGES
from wqdesk.ui.pages.bench.forms import open_forms
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.plots.plot_frame import PlotFrame

STEPS, _, SEEDS = os.environ.get("WQDESK_WALK", "400:1").partition(":")
TEXTS = ["", "0", "1", "3", "30", "150", "0,8", "-5", "1e9", "<2", ">300", "abc", "=1+1", "<b>", "3,3", "North", "nan"]
BOD = "BOD5 (mg/L)"


def make_files(folder):
    table = records(days=45, awaiting=6).assign(**{"Flow (m3/d)": np.arange(135) % 17 * 100.0 + 900})
    table = table.assign(Latitude=np.arange(135) % 3 + 35.5, Longitude=np.arange(135) % 3 + 126.5)
    table.loc[len(table) - 9, BOD] *= 1000
    messy = table.astype({BOD: object, "TP (mg/L)": object})
    messy.loc[::9, "TP (mg/L)"], messy.loc[3::20, BOD], messy.loc[4::25, BOD], messy.loc[7, BOD] = (
        None,
        "<2",
        ">300",
        "x",
    )
    tables = {
        "lab.xlsx": table,
        "later.xlsx": records(days=60, awaiting=3),
        "messy.xlsx": messy,
        "undated.csv": table.drop(columns=["Date", "Site"]),
        "elsewhere.csv": records(days=14, sites=("Far",), seed=3),
        "today.csv": table[-3:].drop(columns=[BOD, "TP (mg/L)"]),
        "one column.csv": table[["Date", BOD]],
        "flat.csv": table.assign(**{BOD: 0, "TP (mg/L)": 1}),
        "which date.csv": table[:30].assign(Date=table.Date[:30].dt.strftime("%d/%m/%Y")),
    }
    for name, content in (("empty.xlsx", b""), ("words.txt", b"no table here"), ("bad.wqmodel", b"PK")):
        (folder / name).write_bytes(content)
    return [*(saved(each, folder / name) for name, each in tables.items()), *folder.glob("[ewb]*")]


class Walk:
    def __init__(self, launch, qtbot, monkeypatch, folder, seed):
        self.launch, self.qtbot, self.folder, self.random = launch, qtbot, folder, random.Random(seed)
        self.files, self.done, self.found_on = make_files(folder), Counter(), {}
        self.form = filled_form(folder, dt.date(2025, 2, 12), {"BOD5": 12}, blank=0.4)
        answers = QMessageBox.StandardButton
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(self.some_file())], ""))
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_: (str(folder / f"out{self.random.randrange(4)}"), "")
        )
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: self.random.choice(["", str(folder)]))
        monkeypatch.setattr(QMessageBox, "question", lambda *_: self.random.choice([answers.Yes, answers.No]))
        monkeypatch.setattr(QInputDialog, "getText", lambda *_: (self.random.choice(TEXTS), self.random.random() < 0.8))
        monkeypatch.setattr(QMessageBox, "about", lambda *_: None)
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda *_: True)
        self.app = launch(self.files[0])

    def some_file(self):
        return self.random.choice([*self.files, *self.files[:3] * 3, *sorted(self.folder.glob("out*"))])

    @property
    def front(self):
        dialogs = [each for each in self.app.window.findChildren(QDialog) if each.isVisible()]
        return QApplication.activeModalWidget() or next(iter(dialogs), self.app.window)

    def some(self, kind):
        usable = [each for each in self.front.findChildren(kind) if each.isVisible() and each.isEnabled()]
        return self.random.choice(usable) if usable else None

    def click(self):
        if button := self.some(QAbstractButton):
            button.click()

    def go_on(self):
        """Towards a model, which most of the program needs."""
        if isinstance(wizard := self.front, QWizard):
            self.wait()
            last = wizard.nextId() < 0
            wizard.button(QWizard.WizardButton.FinishButton if last else QWizard.WizardButton.NextButton).click()
        elif isinstance(self.front, QDialog):
            self.front.reject()
        elif self.app.workspace.model is None:
            self.app.workspace.commands["train"].trigger()
        elif (
            isinstance(panel := self.app.window.panel(self.app.window.page), SectionPanel)
            and panel.run_button.isVisible()
        ):
            panel.run_button.click()

    def menu(self):
        menus = self.front.findChildren(QMenu)
        actions = [each for menu in menus for each in menu.actions() if each.text() and "Quit" not in each.text()]
        if actions and self.front is self.app.window:
            self.random.choice(actions).trigger()

    def right_button(self):
        if (widget := self.some(self.random.choice([QTableView, PlotFrame]))) and widget.actions():
            self.random.choice(widget.actions()).trigger()

    def rail(self):
        if self.front is self.app.window:
            self.app.window.pages.rail.setCurrentRow(self.random.randrange(self.app.window.pages.rail.count()))

    def page(self):
        if self.front is self.app.window:
            self.app.window.show_page(self.random.choice(PAGES).key)

    def choose(self):
        if (box := self.some(QComboBox)) and box.count():
            box.setCurrentIndex(self.random.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def tab(self):
        if (bar := self.some(QTabBar)) and bar.count():
            QTest.mouseClick(
                bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(self.random.randrange(bar.count())).center()
            )

    def type(self):
        if (box := self.some(QLineEdit)) and not box.isReadOnly():
            box.selectAll()
            QTest.keyClicks(box, self.random.choice(TEXTS))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def pick(self):
        view = self.some(QAbstractItemView)
        if view and not isinstance(view, QHeaderView) and (rows := view.model().rowCount()):
            if isinstance(view, QTableView) and view.isSortingEnabled() and self.random.random() < 0.4:
                view.sortByColumn(
                    self.random.randrange(view.model().columnCount()), self.random.choice(list(Qt.SortOrder))
                )
            elif view is not self.app.window.pages.rail:
                view.setCurrentIndex(view.model().index(self.random.randrange(rows), 0))
                QTest.keyClick(view, Qt.Key.Key_Space)

    def open(self):
        self.app.window.opener.open([self.some_file()])

    def open_form(self):
        if self.front is self.app.window:
            open_forms(self.app.workspace, [self.form])

    def save_again(self):
        saved(records(days=self.random.randrange(45, 60), awaiting=3), self.files[1])

    def cancel(self):
        self.app.workspace.jobs.cancel_shown()

    def wait(self):
        for _ in range(100):
            self.qtbot.wait(10)
            if self.app.workspace.jobs.idle:
                break

    def restart(self):
        self.app.window.close()
        assert self.app.workspace.jobs.idle
        self.app = self.launch()

    def step(self):
        weights = {"click": 22, "go_on": 16, "menu": 6, "page": 10, "choose": 7, "tab": 4, "type": 7, "pick": 8}
        weights |= {
            "open": 2.5,
            "save_again": 0.5,
            "open_form": 0.7,
            "cancel": 2,
            "wait": 12,
            "restart": 0.5,
            "right_button": 3,
            "rail": 3,
        }
        (name,) = self.random.choices(list(weights), list(weights.values()))
        busy = not self.app.workspace.jobs.idle
        getattr(self, name)()
        self.qtbot.wait(1)
        self.done.update({name: 1, "while busy": busy, "with estimates": bool(self.app.workspace.assessed)})
        self.nothing_is_stale()

    def nothing_is_stale(self):
        workspace, window = self.app.workspace, self.app.window
        for model, (assessment, _) in workspace.assessed.items():
            assert model in workspace.models
            assert assessment.estimates.model is model
            assert assessment.estimates.samples is workspace.samples
        panel = window.panel(window.page)
        if window.page == "predict" and not panel.need() and panel.shown and panel.source.currentIndex() == 0:
            assert panel.shown.assessment is workspace.shown_assessed.assessment
        # The track record and the diagnosis of a model do not depend on the open sheet.
        if isinstance(panel, SectionPanel) and panel.result and window.page not in ("track", "logbook", "diagnose"):
            assert self.found_on.setdefault(panel.result, workspace.samples) is workspace.samples


@pytest.mark.timeout(int(STEPS) + 120)
@pytest.mark.parametrize("seed", SEEDS.split(","))
def test_no_walk_crashes_hangs_leaks_or_shows_a_stale_result(launch, qtbot, monkeypatch, tmp_path, seed):
    walk = Walk(launch, qtbot, monkeypatch, tmp_path, seed)
    originals = {file: file.read_bytes() for file in walk.files if file.name != "later.xlsx"}
    for _ in range(int(STEPS)):
        walk.step()
    assert {file: file.read_bytes() for file in originals} == originals
    assert walk.done["while busy"] > 0
    assert walk.done["with estimates"] > 0

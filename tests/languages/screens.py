"""Walks every page, dialog and report of the window, and gathers each text that a user could see."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
from bench_forms import filled_form
from languages.clipping import clipped
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QAction, QDesktopServices, QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsScene,
    QGraphicsTextItem,
    QGraphicsView,
    QHeaderView,
    QInputDialog,
    QMessageBox,
    QTabBar,
    QWidget,
    QWizard,
)
from simulated import records, saved

from wqdesk.engine.compliance.presets import presets
from wqdesk.ui.app.manual import Manual
from wqdesk.ui.app.rail import PAGES
from wqdesk.ui.printing import style

PROPERTIES = ("text", "title", "windowTitle", "toolTip", "accessibleName", "placeholderText", "subTitle", "suffix")
ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole)
ROWS_READ = 25
DEEPEST_NESTING = 15


def plant_sheet(path, sites=("North", "South"), headers=None):
    """A simulated plant, with a few slips so that messages show too."""
    table = records(days=70, sites=sites, awaiting=8).astype({"TP (mg/L)": object})
    table["Date"] += pd.Timestamp.today().normalize() - table["Date"].max()
    count = np.arange(len(table))
    table["Flow (m3/d)"] = count % 17 * 100.0 + 900
    table["pH"] = np.where(count == len(table) - 1, 5.6, 7 + count % 7 / 10)
    table["Latitude"] = count % 2 + 35.5
    table["Longitude"] = count % 2 + 126.5
    table.loc[len(table) - 2, "COD (mg/L)"] = 2400
    table.loc[[5, 9, len(table) - 3], "TP (mg/L)"] = ["<0.5", "#DIV/0!", None]
    return saved(table.rename(columns=headers or {}), path)


class Screens:
    def __init__(self, app, monkeypatch, folder, *, exports=True):
        self.app = app
        self.folder = folder
        self.texts = {}
        """Each text, and where it was first seen."""
        self.cut = {}
        """Each text that is clipped, and where."""
        self.exports = exports
        self.place = "start"
        self.suffix = ".xlsx"
        self.to_open = []
        monkeypatch.setattr(style, "_units_whole", lambda text: self.add(text) or text)
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", self._open)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", self._save_as)
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda _, title, *rest: self._asked("", title)[0])
        monkeypatch.setattr(QInputDialog, "getText", lambda _, *texts, **__: self._asked("", *texts[:2]))
        monkeypatch.setattr(QMessageBox, "question", self._say_no)
        monkeypatch.setattr(QMessageBox, "about", lambda _, *texts: self.add(*texts))
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda *_: True)

    def add(self, *texts):
        for text in texts:
            if isinstance(text, str) and text:
                shown = QTextDocumentFragment.fromHtml(text).toPlainText() if "</" in text or "<qt" in text else text
                self.texts.setdefault(shown, self.place)

    def _asked(self, answer, *texts):
        self.add(*texts)
        return answer, ""

    def _open(self, _, title, folder, patterns):
        return self._asked(self.to_open, title, patterns)

    def _say_no(self, _, title, question, *__):
        self.add(title, question)
        return QMessageBox.StandardButton.No

    def _save_as(self, _, title, suggested, patterns):
        self.add(title, patterns, suggested)
        if not self.exports:
            return "", ""
        liked = [pattern for pattern in patterns.split(";;") if self.suffix in pattern]
        return str(self.folder / f"saved {len(list(self.folder.iterdir()))}"), next(iter(liked), "")

    def read(self, top):
        if top.isVisible():
            self.app.settle()
            # A change of size climbs one level of widgets in each turn of the event loop.
            for _ in range(DEEPEST_NESTING):
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for fault in clipped(top.window()):
                if fault not in self.cut:
                    picture = self.folder / f"clipped {len(self.cut)}.png"
                    top.window().grab().save(str(picture))
                    self.cut[fault] = f"{self.place}, in {picture}"
        for each in (top, *top.findChildren(QWidget), *top.findChildren(QAction)):
            # pyqtgraph's own menu is never shown.
            if not isinstance(each.parent(), QGraphicsScene):
                self.add(*(each.property(name) for name in PROPERTIES))
        for bar in top.findChildren(QTabBar):
            self.add(*map(bar.tabText, range(bar.count())))
        for box in top.findChildren(QComboBox):
            self.add(*map(box.itemText, range(box.count())))
        for view in top.findChildren(QGraphicsView):
            self.add(*(item.toPlainText() for item in view.items() if isinstance(item, QGraphicsTextItem)))
        for view in top.findChildren(QAbstractItemView):
            if view.isVisible() and view.model():
                self._read_cells(view, view.model())

    def _read_cells(self, view, model):
        for role in ROLES:
            if isinstance(view, QHeaderView):
                sections = range(min(view.count(), ROWS_READ))
                self.add(*(model.headerData(section, view.orientation(), role) for section in sections))
                continue
            for row in range(min(model.rowCount(), ROWS_READ)):
                cells = (model.index(row, column) for column in range(ROWS_READ))
                self.add(*(cell.data(role) for cell in cells if cell.isValid()))

    def read_tabs(self, top):
        self.read(top)
        for bar in top.findChildren(QTabBar):
            first = bar.currentIndex()
            for tab in (*range(bar.count()), first) if bar.isVisible() else ():
                bar.setCurrentIndex(tab)
                self.app.settle()
                self.read(top)

    def close_dialogs(self):
        self.app.settle()
        for dialog in self.app.window.findChildren(QDialog):
            if dialog.isVisible():
                if not isinstance(dialog, Manual):
                    self.read_tabs(dialog)
                dialog.reject()
        self.app.settle()

    def press_everything(self, key):
        """Each button of each tab once, in turn."""
        pressed = set()
        panel = self.app.page(key)
        for bar in (None, *panel.findChildren(QTabBar)):
            for tab in range(bar.count()) if bar else [0]:
                if bar:
                    bar.setCurrentIndex(tab)
                while button := self._next_button(self.app.page(key), pressed):
                    pressed.add(button.text())
                    self.place = f"{key}, {button.text()}"
                    button.click()
                    self.close_dialogs()
                    self.read(self.app.window.centralWidget() if self.app.window.page != key else panel)
        self.place = key
        self.read_tabs(panel)

    def _next_button(self, panel, pressed):
        buttons = (each for each in panel.findChildren(QAbstractButton) if each.isVisible() and each.isEnabled())
        usable = [each for each in buttons if each.text() not in pressed and not getattr(each, "menu", bool)()]
        # A study is run first, so that there is something to export.
        return next((each for each in usable if each is getattr(panel, "run_button", None)), next(iter(usable), None))

    def train(self):
        self.place = "wizard"
        self.app.command("train")
        wizard = self.app.window.wizard
        while wizard.nextId() >= 0:
            self.read(wizard)
            self.app.click(wizard.button(QWizard.WizardButton.NextButton))
        self.read_tabs(wizard)
        self.app.click(wizard.button(QWizard.WizardButton.FinishButton))

    def walk(self, sheet):
        app = self.app
        for page in PAGES:
            self.place = f"{page.key}, empty"
            self.read(app.page(page.key))
        self.place = "opening"
        app.window.opener.open([sheet])
        app.settle()
        if preview := app.window.opener.preview:
            self.read_tabs(preview)
            preview.accept()
        self.close_dialogs()
        self.read_tabs(app.window.panel(app.window.page))
        self.train()
        self.to_open = [str(filled_form(self.folder, dt.date.today() - dt.timedelta(5), {"BOD5": 12}))]
        app.command("open form")
        self.to_open = []
        self.close_dialogs()
        app.workspace.set_limits(list(presets()[0].entries))
        for page in PAGES[1:]:
            self.press_everything(page.key)
        self.suffix = ".pdf"
        for name in ("preview", "filter", "daily report", "monthly report", "paste"):
            self.place = name
            app.workspace.commands[name].trigger()
            self.close_dialogs()
        self.place = "window"
        app.workspace.messages.list_wanted.emit()
        self.close_dialogs()
        self.read(app.window)
        for report in self.folder.glob("saved*.xlsx"):
            for worksheet in openpyxl.load_workbook(report):
                self.place = f"report, {worksheet.title}"
                cells = (cell for row in worksheet.iter_rows(max_row=120) for cell in row)
                hidden = [each for each in worksheet.column_dimensions.values() if each.hidden]
                cells = (cell for cell in cells if not any(each.min <= cell.column <= each.max for each in hidden))
                self.add(worksheet.title, *(cell.value for cell in cells if cell.data_type == "s"))

"""Driving the real window, as a technician would."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QMenu, QWizard

from wqdesk.ui.plots.draw_queue import all_drawn


class Driver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.workspace, self._qtbot, self._monkeypatch = window, window.workspace, qtbot, monkeypatch

    def settle(self):
        self._qtbot.wait(1)
        self._qtbot.waitUntil(lambda: self.workspace.jobs.idle and all_drawn(), timeout=120_000)

    def click(self, button):
        assert button.isVisible() and button.isEnabled(), button.text()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def type(self, box, text):
        box.setFocus()
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Delete)
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def will_choose(self, *paths: Path):
        """Answers the next file dialogs."""
        self._monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path) for path in paths], ""))
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(paths[0]), ""))

    def command(self, name):
        self.workspace.commands[name].trigger()
        self.settle()

    def open(self, *paths):
        self.will_choose(*paths)
        self.command("open")

    def page(self, key):
        self.window.show_page(key)
        self.settle()
        return self.window.panel(key)

    def wizard_to(self, page_name, method="auto"):
        if self.window.wizard is None:
            self.command("train")
        wizard = self.window.wizard
        wizard.method.choose(method)
        while wizard.currentPage() is not getattr(wizard, page_name):
            before = wizard.currentPage()
            self.click(wizard.button(QWizard.WizardButton.NextButton))
            assert wizard.currentPage() is not before, before.problem.text()
        return wizard

    def train(self, method="auto"):
        self.click(self.wizard_to("training", method).button(QWizard.WizardButton.FinishButton))
        self.page("predict")
        return self.workspace.model

    def filter(self, sites=(), first_day=None, last_day=None):
        """Sets the one filter through its dialog."""
        self.command("filter")
        bar = self.window.filter_bar
        bar.form.sites.tick_only(sites)
        bar.form.dates.show_period((first_day, last_day))
        self.click(bar.dialog.accept_button)

    def give_reason(self, reason="Typing error"):
        """Answers the dialog that leaves samples out of training."""
        dialog = QApplication.activeModalWidget()
        dialog.reason.setEditText(reason)
        self.click(dialog.accept_button)

    def choose_in_menu(self, widget, start):
        """Chooses from the menu of a widget's right button, or from a menu."""
        if isinstance(widget, QMenu):
            widget.aboutToShow.emit()
        next(action for action in widget.actions() if action.text().startswith(start)).trigger()
        self.settle()

    def codes(self):
        return [notice.code for notice in self.workspace.messages.notices]


def front_dialog():
    return QApplication.activeModalWidget()


def buttons_in(widget):
    """The buttons on show, by their text. Of several with one text, the first."""
    return {each.text(): each for each in widget.findChildren(QAbstractButton)[::-1] if each.isVisible()}


def column_texts(table, start):
    """The cells of the first column whose header starts like this."""
    field = next(field for field in table.fields if field.name.startswith(start))
    return [field.text(row) for row in range(len(table))]


def coloured_pixels(widget):
    image = widget.grab().toImage()
    spots = (image.pixelColor(x, y) for x in range(image.width()) for y in range(0, image.height(), 2))
    return sum(colour.hsvSaturation() > 120 for colour in spots)

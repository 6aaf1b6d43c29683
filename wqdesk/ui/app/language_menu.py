"""Choosing the language, and giving Qt's own dialogs the same one."""

from collections.abc import Callable

from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QMenu

from wqdesk.engine.core.languages import ENGLISH, choose_language, chosen_language, language, language_names
from wqdesk.engine.core.text import tr
from wqdesk.ui.widgets.basic import no_mnemonic


def translate_qt(app: QApplication) -> None:
    """Installs Qt's translations of its standard buttons and dialogs."""
    if language() == ENGLISH or app.findChild(QTranslator):
        return
    translator = QTranslator(app)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(QLocale(language()), "qtbase", "_", folder):
        app.installTranslator(translator)


def add_language_menu(parent: QMenu, confirm: Callable[[str], object]) -> None:
    """Adds the list of languages to a menu."""
    # In every language it also says "Language", so that one chosen by mistake can be undone.
    menu = parent.addMenu(tr("&Language"))
    group = QActionGroup(menu)

    def choose(code: str) -> None:
        choose_language(code)
        confirm(tr("Restart wqdesk to change the language."))

    for code, name in {"": tr("Follow the system"), **language_names()}.items():
        action = group.addAction(menu.addAction(no_mnemonic(name)))
        action.setCheckable(True)
        action.setChecked(code == chosen_language())
        action.triggered.connect(lambda _=False, code=code: choose(code))

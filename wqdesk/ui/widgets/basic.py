"""Small makers of widgets. Users' text goes through these, and so stays text."""

import datetime as dt
import heapq
import html
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QDate, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QComboBox,
    QDateEdit,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import text_width, tr
from wqdesk.ui.app.theme import GAP, WIDE

_UNIT = re.compile(r"(?<=\d) ([mµμnk]?g|lb|m³|[mµμ]S)/(?=\w)")
_BOUND = re.compile(r"([≤≥]) (?=\d)")
WIDEST_LIST_BOX = 640
NARROWEST_DIALOG = 460
STRETCH = None
Item = QWidget | QLayout | None
Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""
NO_MARGINS = 0, 0, 0, 0


def label(text: str = "", look: str = "", *, wrap: bool = True) -> QLabel:
    """Returns a label of plain text. `look` is hero, title, finding, lead, heading or faint."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("look", look)
    return widget


def set_or_hide(widget: QLabel | QAbstractButton, text: str) -> None:
    """Shows a text on a label or a button, or hides the widget if the text is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def with_units_whole(text: str) -> str:
    """Returns a text in which no line can break within an amount such as "12 mg/L"."""
    return _BOUND.sub("\\1\N{NO-BREAK SPACE}", _UNIT.sub("\N{NO-BREAK SPACE}\\1/\N{WORD JOINER}", text))


def caption(text: str, buddy: QWidget) -> QLabel:
    """Returns the program's own name for a control. An & marks the Alt key that goes to it."""
    widget = label(text, wrap=False)
    widget.setBuddy(buddy)
    # An underlined letter loses its kerning, and the last letter would be clipped.
    widget.setMinimumWidth(widget.sizeHint().width() + 3)
    # A form would set it against the top of its control.
    widget.setMinimumHeight(min(buddy.sizeHint().height(), 2 * widget.fontMetrics().height()))
    return widget


def captioned(text: str, control: QWidget, *after: Item) -> QBoxLayout:
    """Returns a row of a caption, its control, and any items that follow it."""
    return row(caption(text, control), control, *after)


def add_field(form: QFormLayout, text: str, control: QWidget) -> None:
    """Adds a control to a form, with its caption."""
    form.addRow(caption(text, control), control)


def restyle(widget: QWidget, **properties: str) -> None:
    """Sets properties that the theme's style sheet selects by, and applies the style again."""
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def set_banner(widget: QWidget, severity: str) -> None:
    """Tints a widget as info, warning or error."""
    restyle(widget, banner=str(severity))


def banner(text: str = "", severity: str = "info") -> QLabel:
    """Returns a label that is tinted by its severity. Without a text it starts hidden."""
    widget = label(text)
    set_banner(widget, severity)
    if not text:
        widget.hide()
    return widget


def tip(text: str) -> str:
    """Returns a tooltip that wraps, and that shows markup as typed."""
    return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>" if text else ""


def no_mnemonic(text: str) -> str:
    """Returns the text with each & doubled, so that Qt shows it and makes no shortcut key of it."""
    return text.replace("&", "&&")


def button(text: str, pressed: Callable[[], object] | QAction, *, primary: bool = False) -> QPushButton:
    """Returns a button that calls `pressed` with no arguments, or triggers it if it is an action."""
    widget = QPushButton(text)
    widget.setProperty("look", "primary" if primary else "")
    widget.setAutoDefault(False)
    act = pressed.trigger if isinstance(pressed, QAction) else pressed
    widget.clicked.connect(lambda: act())
    return widget


def add_command(widget: QWidget, text: str, keys: str, act: Callable[[], object]) -> QAction:
    """Adds a command to the menu of a widget's right button, and returns it."""
    action = QAction(text, widget, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    widget.addAction(action)
    return action


def check_state(ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


def combo(entries: Mapping[Any, str] | None = None, chosen: Any = None) -> QComboBox:
    """Returns a drop-down list. Each entry is a value, and the text that stands for it."""
    widget = QComboBox()
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    fill_combo(widget, entries or {}, chosen)
    return widget


def fill_combo(widget: QComboBox, entries: Mapping[Any, str], chosen: Any = None) -> None:
    """Refills a drop-down list. Keeps the present value where it is still on offer. Emits no signal."""
    chosen = widget.currentData() if chosen is None else chosen
    widget.blockSignals(True)
    widget.clear()
    for value, text in entries.items():
        widget.addItem(text, value)
    widget.setCurrentIndex(list(entries).index(chosen) if chosen in entries else 0)
    measure = widget.fontMetrics().horizontalAdvance
    widest = max(map(measure, heapq.nlargest(5, entries.values(), key=text_width)), default=0)
    # Qt counts this length in the letter X.
    widget.setMinimumContentsLength(min(widest, WIDEST_LIST_BOX) // measure("X") + 1)
    # On a narrow screen a long list gives way, so that the window still fits.
    widget.setMinimumWidth(min(widget.sizeHint().width(), 14 * widget.fontMetrics().averageCharWidth()))
    widget.blockSignals(False)


def typable_combo(entries: Iterable[str], text: str = "", placeholder: str = "") -> QComboBox:
    """Returns a drop-down list that also takes typed text, and never completes it."""
    box = combo({entry: entry for entry in entries})
    box.setEditable(True)
    box.setCompleter(None)  # type: ignore[arg-type]
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setCurrentIndex(box.findText(text))
    box.setEditText(text)
    if edit := box.lineEdit():
        edit.setPlaceholderText(placeholder)
    return box


def spin_box(least: int, most: int, value: int = 0) -> QSpinBox:
    """Returns a box for a whole number. It announces a typed one only once that is finished."""
    box = QSpinBox(minimum=least, maximum=most, value=value)
    box.setKeyboardTracking(False)
    return box


class DateBox(QDateEdit):
    """A date in ISO form, with a calendar to pick it from. It starts at today unless given a day."""

    def __init__(self, day: dt.date | None = None) -> None:
        super().__init__()
        self.setCalendarPopup(True)
        self.setDisplayFormat("yyyy-MM-dd")
        self.day = day or dt.date.today()

    @property
    def day(self) -> dt.date:
        return dt.date(*self.date().getDate())

    @day.setter
    def day(self, day: dt.date) -> None:
        self.setDate(QDate(day.year, day.month, day.day))


def tab_bar(*titles: str) -> QTabBar:
    """Returns tabs that are only as wide as their titles."""
    bar = QTabBar(expanding=False, drawBase=False)
    fill_tabs(bar, titles)
    return bar


def fill_tabs(bar: QTabBar, titles: Iterable[str], current: int = 0) -> None:
    """Replaces the tabs. Emits no signal."""
    with QSignalBlocker(bar):
        while bar.count():
            bar.removeTab(0)
        for title in titles:
            bar.addTab(title)
        bar.setCurrentIndex(current)


def row(*items: Item, grow: Item = None, spacing: int = GAP, margins: Margins = NO_MARGINS) -> QBoxLayout:
    """Returns a layout of the items from left to right. The one named as `grow` takes the spare room."""
    return _filled(QHBoxLayout(), items, grow, spacing, margins)


def column(*items: Item, grow: Item = None, spacing: int = GAP, margins: Margins = NO_MARGINS) -> QBoxLayout:
    """Returns a layout of the items from top to bottom. The one named as `grow` takes the spare room."""
    return _filled(QVBoxLayout(), items, grow, spacing, margins)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], grow: Item, spacing: int, margins: Margins) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    extend(layout, *items, grow=grow)
    return layout


def extend(layout: QBoxLayout, *items: Item, grow: Item = None) -> None:
    """Adds items at the end of a row or a column. The one named as `grow` takes the spare room."""
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item is grow))
        else:
            layout.addWidget(item, int(item is grow))


def splitter(first: QWidget, second: QWidget, *, vertical: bool = False) -> QSplitter:
    """Returns two widgets with a handle between them. Neither can be dragged shut."""
    widget = QSplitter(childrenCollapsible=False)
    if vertical:
        widget.setOrientation(Qt.Orientation.Vertical)
        widget.setHandleWidth(GAP)
    widget.addWidget(first)
    widget.addWidget(second)
    return widget


def take_spare_height(widget: QWidget, least: int) -> None:
    """Makes a widget as tall as the room that is left, and at least `least`, whatever its contents ask for."""
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
    widget.setMinimumHeight(least)


def holder(layout: QLayout) -> QWidget:
    """Returns a plain widget that holds the layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    """Returns an area in which, on a small screen, the content scrolls instead of being cut off."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    """Empties the layout, and deletes its widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def fit_to_screen(window: QWidget, width: int, height: int) -> None:
    """Gives the window this size, or as much of it as the screen has room for."""
    room = window.screen().availableGeometry()
    window.resize(min(width, room.width() - 20), min(height, room.height() - 70))


class FormDialog(QDialog):
    """Some controls above Cancel and a button that says what it does. It is deleted once it has closed."""

    def __init__(self, parent: QWidget, title: str, accept_text: str, *items: Item) -> None:
        """With an empty `accept_text`, the button says OK."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.problem = banner("", "error")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok)
        self.accept_button = buttons.button(QDialogButtonBox.StandardButton.Ok)
        self.accept_button.setText(accept_text or self.accept_button.text())
        self.accept_button.setDefault(True)
        buttons.addButton(tr("Cancel"), QDialogButtonBox.ButtonRole.RejectRole).setAutoDefault(False)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._column = column(*items, self.problem, buttons, margins=(WIDE, WIDE, WIDE, WIDE))
        self.setLayout(self._column)
        self.setMinimumWidth(NARROWEST_DIALOG)
        self.finished.connect(self.deleteLater)

    def apply(self) -> None:
        """Acts on the controls. If it raises a UserError, the dialog shows that and stays open."""

    def accept(self) -> None:
        try:
            self.apply()
        except UserError as error:
            set_or_hide(self.problem, error.notice.text)
            # Qt's least height for a window overlooks wrapped text, and the controls would be squeezed.
            needed = self._column.totalHeightForWidth(self.width())
            fit_to_screen(self, self.width(), max(self.height(), needed))
        else:
            super().accept()

    def setVisible(self, visible: bool) -> None:
        """Fits the dialog to its controls as it opens. Qt would leave room for text wrapped at a narrower width."""
        if visible and not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.ensurePolished()
            size = self.sizeHint().expandedTo(self.minimumSize())
            if self._column.hasHeightForWidth():
                size.setHeight(self._column.totalHeightForWidth(size.width()))
            fit_to_screen(self, size.width(), size.height())
        super().setVisible(visible)

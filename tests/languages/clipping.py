"""Finds text that is clipped or cut short in a window or a dialog."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QLabel,
    QLineEdit,
    QListView,
    QScrollArea,
    QStyle,
    QStyleOptionComboBox,
    QTabBar,
    QTableView,
    QTreeView,
    QWidget,
)

AROUND_A_WINDOW = QSize(0, 70)
"""Its title bar, and the task bar."""
SLACK = 2
CELL_MARGINS = 16
ICON = 20
ROWS_READ = 20


def clipped(top):
    """Each fault in words. Scrolling down a page is no fault, but scrolling sideways is, except in a table."""
    room = top.screen().size() - AROUND_A_WINDOW
    faults = [f"larger than the screen: {top.windowTitle()}"] if top.size().expandedTo(room) != room else []
    for widget in top.findChildren(QWidget):
        if widget.isVisible() and widget.window() is top.window():
            faults += [f"{fault} [{_owner(widget)}]" for fault in _faults(widget)]
    return list(dict.fromkeys(faults))


def _owner(widget):
    parents = []
    while widget:
        if ".widgets." not in type(widget).__module__ and type(widget).__module__.startswith("wqdesk"):
            parents.append(type(widget).__name__)
        widget = widget.parentWidget()
    return next(iter(parents), "")


def _faults(widget):
    if isinstance(widget, QLabel) and widget.text():
        if _label_is_cut(widget) or _sticks_out(widget):
            yield f"label: {widget.text()[:70]}"
    elif isinstance(widget, QAbstractButton) and widget.text():
        if widget.sizeHint().width() > widget.width() + SLACK or _sticks_out(widget):
            yield f"button: {widget.text()}"
    elif isinstance(widget, QComboBox) and not widget.isEditable():
        if _width(widget, widget.currentText()) > _combo_room(widget) + SLACK or _sticks_out(widget):
            yield f"list box: {widget.currentText()}"
    elif isinstance(widget, QLineEdit) and not widget.text():
        if _width(widget, widget.placeholderText()) > widget.width() - CELL_MARGINS + SLACK:
            yield f"hint: {widget.placeholderText()}"
    elif isinstance(widget, QTabBar):
        if widget.count() and widget.sizeHint().width() > widget.width() + SLACK:
            yield f"tabs: {widget.tabText(0)}"
    elif isinstance(widget, QScrollArea):
        if widget.horizontalScrollBar().maximum() > SLACK:
            yield f"too wide by {widget.horizontalScrollBar().maximum()}: {_widest(widget.widget())}"
    elif isinstance(widget, QTableView) and widget.model():
        yield from _cut_cells(widget, widget.model())
    elif isinstance(widget, QTreeView) and widget.model() and not widget.wordWrap():
        for column in range(widget.model().columnCount()):
            if 0 < widget.columnWidth(column) < widget.sizeHintForColumn(column) - SLACK:
                yield f"column: {widget.model().headerData(column, Qt.Orientation.Horizontal)}"
    elif isinstance(widget, QListView) and not widget.wordWrap():
        scrolls = widget.horizontalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        if not scrolls and widget.sizeHintForColumn(0) > widget.viewport().width() + SLACK:
            yield f"list: {widget.accessibleName()}"


def _width(widget, text):
    return max(map(widget.fontMetrics().horizontalAdvance, str(text).split("\n")))


def _label_is_cut(label):
    if not label.wordWrap():
        hint = label.sizeHint()
        return hint.width() > label.width() + SLACK or hint.height() > label.height() + SLACK
    if label.textFormat() == Qt.TextFormat.PlainText:
        needed = label.fontMetrics().boundingRect(QRect(0, 0, label.width(), 0), Qt.TextFlag.TextWordWrap, label.text())
        if needed.width() > label.width() + SLACK:
            return True
    return label.heightForWidth(label.width()) > label.height() + SLACK


def _sticks_out(widget):
    while not widget.isWindow() and not isinstance(widget.parentWidget().parentWidget(), QAbstractScrollArea):
        if not widget.parentWidget().rect().adjusted(-SLACK, -SLACK, SLACK, SLACK).contains(widget.geometry()):
            return True
        widget = widget.parentWidget()
    return False


def _combo_room(box):
    option = QStyleOptionComboBox()
    box.initStyleOption(option)
    field = QStyle.SubControl.SC_ComboBoxEditField
    return box.style().subControlRect(QStyle.ComplexControl.CC_ComboBox, option, field, box).width()


def _widest(content):
    controls = [each for each in content.findChildren(QWidget) if each.isVisible() and each.property("text")]
    last = max(controls, key=lambda each: each.mapTo(content, each.rect().topRight()).x(), default=None)
    return f"ends with {last.property('text')[:50]}" if last else ""


def _cut_cells(view, model):
    for column in range(model.columnCount()):
        if view.isColumnHidden(column) or not 0 <= view.columnViewportPosition(column) < view.viewport().width():
            continue
        room = view.columnWidth(column) - CELL_MARGINS
        header = model.headerData(column, Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
        if header and view.horizontalHeader().isVisible() and _width(view, header) > room + SLACK:
            yield f"header: {header}"
        for row in range(min(model.rowCount(), ROWS_READ)):
            cell = model.index(row, column)
            text = cell.data(Qt.ItemDataRole.DisplayRole)
            if not text or view.isRowHidden(row) or view.columnSpan(row, column) > 1:
                continue
            width = room - ICON * bool(cell.data(Qt.ItemDataRole.DecorationRole)) + SLACK
            if _width(view, text) > width and not (
                view.wordWrap() and _height(view, text, width) <= view.rowHeight(row)
            ):
                yield f"cell: {str(text)[:70]}"
                break


def _height(view, text, width):
    box = view.fontMetrics().boundingRect(QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap, str(text))
    return box.height() if box.width() <= width else float("inf")

"""A table of samples in which each interval is a bar, and the limit is a line that runs down through them."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from wqdesk.engine.core.text import format_number
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import AS_TYPED, Table
from wqdesk.engine.report.views.estimate_intervals import IntervalList
from wqdesk.ui.app import theme
from wqdesk.ui.app.theme import GAP, PAD
from wqdesk.ui.widgets.table_view import Index, TableView

NARROWEST_BARS = 180
BAR_HEIGHT = 10
MARK = 4.5
"""Half the size of a dot, a cross or an arrowhead."""
PIXELS_PER_TICK = 70
MEASURED_ROWS = 60
ROW_PADDING = 13


class IntervalTable(TableView):
    def __init__(self) -> None:
        super().__init__(by_rows=True)
        self.intervals: IntervalList | None = None
        self._text_widths: dict[int, int] = {}
        self.setAlternatingRowColors(False)
        self.setMinimumHeight(1)
        self.setItemDelegate(_Bars(self))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + ROW_PADDING)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(MEASURED_ROWS)
        header.setMinimumHeight(2 * self.fontMetrics().height() + GAP + 2)
        self._scale = _Scale(self, header.viewport())
        header.sectionResized.connect(self._place_scale)
        self.horizontalScrollBar().valueChanged.connect(self._place_scale)

    def show_intervals(self, intervals: IntervalList | None) -> None:
        self.intervals = intervals
        self.show_table(intervals.table if intervals else Table("", ()))
        self.setAccessibleDescription(self.table.note)
        self._text_widths = {
            place: max(self.sizeHintForColumn(place), self.horizontalHeader().sectionSizeHint(place)) + GAP
            for place in range(len(self.table.fields))
            if intervals and place != intervals.bar_column
        }
        self._give_bars_the_room()

    @property
    def full_height(self) -> int:
        """Returns the height at which every row is in view, above a scroll bar."""
        bar = self.horizontalScrollBar().sizeHint().height()
        return self.horizontalHeader().height() + self.verticalHeader().length() + 2 * self.frameWidth() + bar

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._give_bars_the_room()

    def x_of(self, value: float, cell: QRectF) -> float:
        """Returns where a value lies in a cell of the bars' column. One beyond the scale lies at its end."""
        assert self.intervals
        low, high = self.intervals.ends
        value = min(max(value, low), high)
        share = math.log(value / low) / math.log(high / low) if self.intervals.is_log else (value - low) / (high - low)
        return cell.left() + 2 * PAD + share * (cell.width() - 3 * PAD)

    def ticks(self) -> list[float]:
        """Returns round values along the scale, as many as there is room for."""
        assert self.intervals
        low, high = self.intervals.ends
        most = max(2, self.columnWidth(self.intervals.bar_column) // PIXELS_PER_TICK)
        if self.intervals.is_log:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            multiples = (1, 3) if 2 * math.log10(high / low) <= most else (1,)
            ticks = [value for power in powers for each in multiples if low <= (value := each * 10.0**power) <= high]
            return ticks[:: math.ceil(len(ticks) / (most + 1)) or 1]
        unit = 10.0 ** math.floor(math.log10((high - low) / most))
        step = next(unit * each for each in (1, 2, 5, 10, 20) if (high - low) / (unit * each) <= most)
        return (np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step).tolist()

    def _give_bars_the_room(self) -> None:
        if self.intervals:
            for place, width in self._text_widths.items():
                self.setColumnWidth(place, width)
            spare = self.viewport().width() - sum(self._text_widths.values())
            self.setColumnWidth(self.intervals.bar_column, max(spare, NARROWEST_BARS))
        self._place_scale()

    def _place_scale(self) -> None:
        self._scale.setVisible(self.intervals is not None)
        if self.intervals:
            place = self.intervals.bar_column
            height = self.horizontalHeader().height()
            self._scale.setGeometry(self.columnViewportPosition(place), 0, self.columnWidth(place), height)
            self._scale.update()


class _Bars(QStyledItemDelegate):
    def __init__(self, table: IntervalTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table = self._table
        intervals = table.intervals
        if intervals is None or index.column() != intervals.bar_column:
            super().paint(painter, option, index)
            return
        row = int(table.source.order[index.row()])
        cell = QRectF(option.rect)  # type: ignore[attr-defined]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:  # type: ignore[attr-defined]
            painter.fillRect(cell, QColor(theme.current().good))
        painter.setPen(QColor(theme.current().line))
        for value in table.ticks():
            self._draw_line(painter, cell, value)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not math.isnan(intervals.estimate[row]):
            self._draw_interval(painter, cell, intervals, row)
        for place, (value, _, judges_samples) in enumerate(intervals.lines):
            if not judges_samples or value == intervals.limits[row]:
                painter.setPen(_limit_pen(judges_samples, place))
                self._draw_line(painter, cell, value)
        if not math.isnan(intervals.measured[row]):
            center = QPointF(table.x_of(intervals.measured[row], cell), cell.center().y())
            painter.setPen(QPen(QColor(theme.current().text), 2))
            for arm in (QPointF(MARK, MARK), QPointF(MARK, -MARK)):
                painter.drawLine(center - arm, center + arm)
        painter.restore()

    def _draw_interval(self, painter: QPainter, cell: QRectF, intervals: IntervalList, row: int) -> None:
        look = theme.current()
        tone = Tone(int(intervals.tones[row]))
        ink = QColor(look.accent if tone in (Tone.PLAIN, Tone.GOOD) else look.ink(tone))
        if not math.isnan(intervals.measured[row]):  # The result has overtaken the estimate.
            ink = QColor(look.faint)
        left, dot, right = (
            self._table.x_of(each[row], cell) for each in (intervals.lower, intervals.estimate, intervals.upper)
        )
        middle = cell.center().y()
        pale = QColor(ink)
        pale.setAlpha(95)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(pale)
        bar = QRectF(left, middle - BAR_HEIGHT / 2, max(right - left, 2), BAR_HEIGHT)
        painter.drawRoundedRect(bar, BAR_HEIGHT / 2, BAR_HEIGHT / 2)
        painter.setBrush(ink)
        painter.drawEllipse(QPointF(dot, middle), MARK, MARK)
        if intervals.upper[row] > intervals.ends[1]:
            corners = (right + 1, middle - MARK), (right + 1, middle + MARK), (right + 2 * MARK, middle)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    def _draw_line(self, painter: QPainter, cell: QRectF, value: float) -> None:
        x = round(self._table.x_of(value, cell))
        painter.drawLine(QPointF(x, cell.top()), QPointF(x, cell.bottom()))


class _Scale(QWidget):
    """The header of the bars' column: the limits' names, over the scale's numbers."""

    def __init__(self, table: IntervalTable, parent: QWidget) -> None:
        super().__init__(parent)
        self._table = table
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        intervals = self._table.intervals
        if intervals is None:
            return
        line_height = self.fontMetrics().height()
        with QPainter(self) as painter:
            taken: list[QRectF] = []
            for place, (value, name, judges_samples) in enumerate(intervals.lines):
                painter.setPen(_limit_pen(judges_samples, place))
                # Of several names, the first ends over its line and the next starts over its own.
                share_left = 0.5 if len(intervals.lines) == 1 else 0.2 if taken else 0.8
                if not self._label(painter, taken, value, name, 2, share_left):
                    self._label(painter, taken, value, format_number(value, AS_TYPED), line_height + 4)
            painter.setPen(QColor(theme.current().faint))
            for value in self._table.ticks():
                self._label(painter, taken, value, format_number(value, 6), line_height + 4)

    def _label(
        self, painter: QPainter, taken: list[QRectF], value: float, text: str, top: float, share_left: float = 0.5
    ) -> bool:
        """Draws a text over its value and returns True, unless that place is taken."""
        width = self.fontMetrics().horizontalAdvance(text) + GAP
        x = self._table.x_of(value, QRectF(self.rect()))
        start = max(x - width * share_left, 0, *(box.right() for box in taken if box.top() == top and share_left < 0.5))
        left = min(start, self.width() - width)
        box = QRectF(left, top, width, self.fontMetrics().height())
        if left < 0 or any(box.intersects(other) for other in taken):
            return False
        taken.append(box)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        return True


def _limit_pen(judges_samples: bool, place: int) -> QPen:
    look = theme.current()
    if judges_samples:
        return QPen(QColor(look.ink(Tone.ALARM)), 2, c=Qt.PenCapStyle.FlatCap)
    return QPen(QColor(look.text), 1.4, Qt.PenStyle.DotLine if place else Qt.PenStyle.DashLine, Qt.PenCapStyle.FlatCap)

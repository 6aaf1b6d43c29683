"""Draws a Chart on paper, as lines and shapes that stay sharp."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from wqdesk.engine.core.arrays import Floats, days_of
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.axes import date_ticks, map_bounds
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, thinned
from wqdesk.engine.report.colours import OUTLINE, SERIES, TONES
from wqdesk.ui.printing import style
from wqdesk.ui.printing.style import POINT

MOST_POINTS = 1500
MOST_TICKS = 7
MOST_BARS = 40
CHART_HEIGHT = 170 * POINT
MAP_HEIGHT = 280 * POINT
LINE_HEIGHT = 11 * POINT
MARK_RADIUS = 2.3 * POINT
# Tones differ in shape too, for a black-and-white printer.
CORNERS = {
    Tone.WATCH: ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
    Tone.CONCERN: ((-1, -1), (1, -1), (1, 1), (-1, 1)),
    Tone.ALARM: ((0, -1.4), (1.3, 1), (-1.3, 1)),
}


@frozen
class _Axis:
    low: float
    high: float
    log: bool
    ticks: dict[float, str]

    def shares(self, values: Any) -> Floats:
        """Returns how far along the axis each value lies, from 0 to 1."""
        return ((_placed(np.asarray(values), self.log) - self.low) / (self.high - self.low)).clip(0, 1)


def chart_height(chart: Chart) -> float:
    """Returns the height that a chart needs. Named bars have a line each."""
    if chart.is_sideways:
        return (min(len(chart.categories), MOST_BARS) * 1.3 + 5) * LINE_HEIGHT
    return MAP_HEIGHT if chart.y_stretch else CHART_HEIGHT


def draw_chart(painter: QPainter, chart: Chart, box: QRectF) -> None:
    """Draws the axes, the series and the legend. The title is left to the page."""
    drawn = [(series, points) for series in chart.series if len(points := thinned(series, MOST_POINTS))]
    if not drawn:
        return
    palette = itertools.cycle(SERIES)
    colours = {series: QColor(series.colour or TONES.get(series.tone) or next(palette)) for series, _ in drawn}
    box = box.adjusted(0, _draw_legend(painter, colours, box), 0, 0)
    bars = [series for series, _ in drawn if series.mark is SeriesKind.BARS]
    heights = [end[points] for series, points in drawn for end in (series.y, *(series.ranges or ()))]
    if bars:
        heights.append(np.zeros(1))
    sideways = chart.is_sideways
    along = _x_axis(chart, np.concatenate([series.x[points] for series, points in drawn]))
    value = _number_axis(np.concatenate(heights), chart.log_y)
    across, up = (value, replace(along, low=along.high, high=along.low)) if sideways else (along, value)
    plot = _plot_area(box, across, up)
    if chart.y_stretch:
        across, up = (_number_axis(ends, False) for ends in map_bounds(chart, plot.width() / plot.height()))
    _draw_axes(painter, plot, across, up)
    x_label, y_label = (chart.y_label, chart.x_label) if sideways else (chart.x_label, chart.y_label)
    style.SMALL.draw(painter, box, y_label)
    style.SMALL.draw(painter, QRectF(plot.left(), box.bottom() - LINE_HEIGHT, plot.width(), 0), x_label, style.CENTRE)
    if chart.outline is not None:
        _draw_outline(painter, chart.outline, plot, across, up)

    def spots(x: Any, y: Any) -> list[QPointF]:
        x, y = (y, x) if sideways else (x, y)
        lefts = plot.left() + plot.width() * np.nan_to_num(across.shares(x))
        tops = plot.bottom() - plot.height() * np.nan_to_num(up.shares(y))
        return [QPointF(left, top) for left, top in zip(lefts, tops, strict=True)]

    for series, points in drawn:
        points = points[np.isfinite(along.shares(series.x[points]) + value.shares(series.y[points]))]
        x, y = series.x[points], series.y[points]
        if series.mark is SeriesKind.BARS:
            x = _placed(x, False)
            width = 0.8 * np.diff(np.unique(x)).min(initial=(along.high - along.low) / 4) / len(bars)
            x = x + (bars.index(series) - len(bars) / 2) * width
            for corner, foot in zip(spots(x, y), spots(x + width, 0 * y), strict=True):
                painter.fillRect(QRectF(corner, foot).normalized(), colours[series])
            x = x + width / 2
        if series.ranges:
            low, high = (spots(x, end[points]) for end in series.ranges)
            painter.setPen(QPen(colours[series].lighter(140), 0.7 * POINT))
            painter.drawLines([QLineF(*ends) for ends in zip(low, high, strict=True)])
        if series.mark is not SeriesKind.BARS:
            _draw_marks(painter, series, spots(x, y), colours[series])


def _plot_area(box: QRectF, across: _Axis, up: _Axis) -> QRectF:
    """Returns the part of the box that is left once the ticks and the titles have their room."""
    left = min(max(map(style.SMALL.width, up.ticks.values()), default=0) + 5 * POINT, box.width() / 2)
    room = (box.width() - left) / max(len(across.ticks), 1)
    under = max((style.SMALL.height(text, room) for text in across.ticks.values()), default=0)
    return box.adjusted(left, 1.4 * LINE_HEIGHT, -LINE_HEIGHT, -under - 1.5 * LINE_HEIGHT)


def _draw_axes(painter: QPainter, plot: QRectF, across: _Axis, up: _Axis) -> None:
    for value, text in up.ticks.items():
        y = plot.bottom() - plot.height() * float(up.shares(value))
        style.draw_lines(painter, QLineF(plot.left(), y, plot.right(), y), colour=style.RULE, width=POINT / 3)
        style.SMALL.draw(painter, QRectF(0, y - 0.4 * LINE_HEIGHT, plot.left() - 3 * POINT, 0), text, style.RIGHT)
    room = plot.width() / max(len(across.ticks), 1)
    for value, text in across.ticks.items():
        x = plot.left() + plot.width() * float(across.shares(value))
        style.draw_lines(painter, QLineF(x, plot.bottom(), x, plot.bottom() + 2 * POINT))
        style.SMALL.draw(painter, QRectF(x - room / 2, plot.bottom() + 3 * POINT, room, 0), text, style.CENTRE)
    style.draw_lines(painter, QLineF(plot.bottomLeft(), plot.bottomRight()))


def _draw_outline(painter: QPainter, outline: Floats, plot: QRectF, across: _Axis, up: _Axis) -> None:
    x = plot.left() + plot.width() * (outline[:, 0] - across.low) / (across.high - across.low)
    y = plot.bottom() - plot.height() * (outline[:, 1] - up.low) / (up.high - up.low)
    segments = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
    painter.save()
    painter.setClipRect(plot)
    painter.setPen(QPen(QColor(OUTLINE), 0.6 * POINT))
    painter.drawLines([QLineF(*ends) for ends in segments[np.isfinite(segments).all(axis=1)].tolist()])
    painter.restore()


def _draw_marks(painter: QPainter, series: Series, spots: list[QPointF], colour: QColor) -> None:
    if series.mark in (SeriesKind.LINE, SeriesKind.GUIDE):
        dashes = Qt.PenStyle.DashLine if series.mark is SeriesKind.GUIDE else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour, POINT, dashes, Qt.PenCapStyle.FlatCap))
        painter.drawPolyline(spots)
        return
    painter.setPen(QPen(colour, 0.8 * POINT))
    # An estimate that is in the clear is hollow, so that it cannot pass for a measurement.
    painter.setBrush(QColor("white") if series.tone is Tone.GOOD and series.ranges else colour)
    for spot in spots:
        if corners := CORNERS.get(series.tone):
            painter.drawPolygon(QPolygonF([spot + QPointF(x, y) * MARK_RADIUS for x, y in corners]))
        else:
            painter.drawEllipse(spot, 0.85 * MARK_RADIUS, 0.85 * MARK_RADIUS)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def _draw_legend(painter: QPainter, colours: Mapping[Series, QColor], box: QRectF) -> float:
    """Draws the named series on as many lines as they need, and returns the height that they took."""
    left = box.right()
    height = 0.0
    for series in (series for series in colours if series.name):
        width = style.SMALL.width(series.name) + 2.2 * LINE_HEIGHT
        if left + width > box.right():
            left = box.left()
            height += LINE_HEIGHT
        middle = box.top() + height - LINE_HEIGHT / 2
        key = QLineF(left, middle, left + LINE_HEIGHT, middle)
        is_line = series.mark in (SeriesKind.LINE, SeriesKind.GUIDE)
        _draw_marks(painter, series, [key.p1(), key.p2()] if is_line else [key.center()], colours[series])
        style.SMALL.draw(painter, QRectF(key.x2() + 2 * POINT, middle - 0.45 * LINE_HEIGHT, width, 0), series.name)
        left += width
    return height and height + LINE_HEIGHT / 2


def _placed(values: NDArray[Any], log: bool) -> Floats:
    if values.dtype.kind == "M":
        return days_of(values)
    return np.log10(np.where(values > 0, values, np.nan)) if log else values.astype(float)


def _x_axis(chart: Chart, values: NDArray[Any]) -> _Axis:
    if chart.categories:
        step = -(-len(chart.categories) // (MOST_BARS if chart.is_sideways else MOST_TICKS + 3))
        names = {float(place): name for place, name in enumerate(chart.categories) if place % step == 0}
        return _Axis(-0.6, len(chart.categories) - 0.4, False, names)
    if values.dtype.kind != "M":
        return _number_axis(values, chart.log_x)
    first = days_of(values).min()
    last = days_of(values).max()
    margin = 0.04 * (last - first) + 1
    return _Axis(first - margin, last + margin, False, date_ticks(first - margin, last + margin, MOST_TICKS + 1))


def _number_axis(values: Floats, log: bool) -> _Axis:
    log = log and bool((values > 0).any())
    placed = _placed(values, log)
    low = placed[np.isfinite(placed)].min()
    high = placed[np.isfinite(placed)].max()
    margin = 0.05 * (high - low) or 0.5
    low = low - margin
    high = high + margin
    if log:
        firsts = (1, 2, 5) if high - low < 2.5 else (1,)
        ticks = [first * 10.0**power for power in range(int(low) - 1, int(high) + 1) for first in firsts]
        ticks = [tick for tick in ticks if low <= np.log10(tick) <= high]
    else:
        power = 10 ** np.floor(np.log10((high - low) / MOST_TICKS))
        step = next(first * power for first in (1, 2, 5, 10) if (high - low) / (first * power) <= MOST_TICKS)
        ticks = [count * step for count in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)]
    return _Axis(low, high, log, {tick: f"{tick:.8g}" for tick in ticks})

"""Draws a Chart with pyqtgraph. Resting the pointer on a point names it; the right button copies or saves."""

import datetime as dt
import html
import itertools
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QToolTip

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_day, format_number, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.axes import map_extent
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, thinned
from wqdesk.engine.report.colours import OUTLINE, SERIES, TONES
from wqdesk.ui.app import theme
from wqdesk.ui.plots.axes import NAME_PIXELS, Axis, DateAxis
from wqdesk.ui.plots.plot_frame import PlotFrame
from wqdesk.ui.widgets.basic import tip

MOST_POINTS = 3000
HOVER_PIXELS = 9
MOST_IN_LEGEND = 12
LONGEST_UNBROKEN = 28
MOST_NAMED_BARS = 30
AROUND_BARS = 150
FEW_RANGES = 60
FEW_POINTS = 80
MANY_POINTS = 600
SHORT_LINE = 200
SYMBOLS = {Tone.WATCH: "d", Tone.CONCERN: "s", Tone.ALARM: "t1", Tone.MEASURED: "x"}
LEGEND_MARKS = {"o": "●", "d": "◆", "s": "■", "t1": "▲", "x": "✕"}


@frozen
class _Drawn:
    series: Series
    points: Ints
    x: Floats
    y: Floats


class ChartView(PlotFrame):
    point_picked = Signal(object, int)
    """The series that was clicked, and the point's place in it."""

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._drawn: list[_Drawn] = []
        self._axes: object = None
        self._pointed: tuple[Series, int] | None = None
        self.show_chart(None)

    def show_chart(self, chart: Chart | None) -> None:
        self.chart = chart
        self._drawn = []
        self._pointed = None
        self.updateGeometry()
        self.redraw()

    def minimumSizeHint(self) -> QSize:
        """Returns a size at which each named bar has a line for its name."""
        size = super().minimumSizeHint()
        if self.chart and self.chart.is_sideways:
            names = min(len(self.chart.categories), MOST_NAMED_BARS) * NAME_PIXELS
            size.setHeight(max(size.height(), names + AROUND_BARS))
        return size

    def _draw(self) -> None:
        chart = self.chart or Chart("", "", "", ())
        plot = self.plot
        looks = zip(itertools.cycle(SERIES), itertools.cycle(("o", "s", "t1", "d")))
        self._drawn = []
        plot.clear()
        bars = [series for series in chart.series if series.mark is SeriesKind.BARS]
        sideways = chart.is_sideways
        self._set_axes(chart, sideways)
        if chart.outline is not None:
            lines = pg.PlotCurveItem(*chart.outline.T, connect="finite", pen=pg.mkPen(OUTLINE), antialias=True)
            plot.addItem(lines, ignoreBounds=True)
            # Two unseen corners make the automatic range take in the outline near the sites.
            plot.addItem(pg.PlotCurveItem(*map_extent(chart), pen=None))
        legend = []
        for series in chart.series:
            points = thinned(series, MOST_POINTS)
            toned = series.colour or _colour(series.tone)
            colour, shape = (toned, "o") if toned else next(looks)
            x = _placed(series.x[points], chart.log_x)
            y = _placed(series.y[points], chart.log_y)
            shown = np.isfinite(x + y)
            points = points[shown]
            x = x[shown]
            y = y[shown]
            if not len(points):
                continue
            if series.mark is SeriesKind.BARS:
                x, y = self._draw_bars(x, y, colour, bars.index(series), len(bars), sideways)
            elif sideways:
                x, y = y, x
            if series.ranges:
                self._draw_ranges(x, y, [_placed(end[points], chart.log_y) for end in series.ranges], colour, sideways)
            mark = self._draw_marks(series, x, y, colour, SYMBOLS.get(series.tone) or shape)
            for text, *spot in zip(np.take(series.labels, points) if series.labels else (), x, y, strict=False):
                written = pg.TextItem(str(text), theme.current().text, anchor=(0, 0.5))
                written.setPos(*spot)
                plot.addItem(written, ignoreBounds=True)
            self._drawn.append(_Drawn(series, points, x, y))
            if series.name:
                legend.append(f'<span style="color: {colour}">{mark}</span>&nbsp;{_unbroken(series.name)}')
        if chart.title and not self._drawn:
            legend = [html.escape(tr("There is nothing to plot."))]
        self.set_texts(chart.title, " &nbsp; ".join(legend[:MOST_IN_LEGEND]))
        plot.setAspectLocked(chart.y_stretch is not None, 1 / (chart.y_stretch or 1))
        plot.enableAutoRange()

    def _set_axes(self, chart: Chart, sideways: bool) -> None:
        dated = any(series.x.dtype.kind == "M" for series in chart.series)
        kinds = chart.categories, chart.log_x, chart.log_y, dated, sideways, theme.current()
        along, up = ("left", "bottom") if sideways else ("bottom", "left")
        if kinds != self._axes:
            self._axes = kinds
            x_axis = DateAxis(along) if dated else Axis(along, log=chart.log_x, names=chart.categories)
            self.set_axes({along: x_axis, up: Axis(up, log=chart.log_y)})
            self.plot.invertY(sideways)
            # A new axis hears of the range only when that changes, and would have no labels until then.
            for side in (along, up):
                self.plot.getAxis(side).linkedViewChanged(self.plot.getViewBox())
        for side, text in ((along, chart.x_label), (up, chart.y_label)):
            self.plot.setLabel(side, text[:200])
            # pyqtgraph centres a title only when its axis is resized, so a longer one would run off the end.
            self.plot.getAxis(side).resizeEvent()
            self.plot.showAxis(side, chart.has_axes and any(len(series.y) for series in chart.series))

    def _draw_bars(
        self, x: Floats, y: Floats, colour: str, place: int, count: int, sideways: bool
    ) -> tuple[Floats, Floats]:
        gaps = np.diff(np.unique(x))
        width = (0.7 if sideways else 0.92) * (gaps.min() if len(gaps) and not sideways else 1.0) / count
        x = x + (place - (count - 1) / 2) * width
        shape = {"y": x, "height": width, "x0": 0 * y, "x1": y} if sideways else {"x": x, "width": width, "height": y}
        self.plot.addItem(pg.BarGraphItem(**shape, brush=colour, pen=pg.mkPen(None)))
        return (y, x) if sideways else (x, y)

    def _draw_ranges(self, x: Floats, y: Floats, ends: list[Floats], colour: str, sideways: bool) -> None:
        value, place = (x, y) if sideways else (y, x)
        # On a log axis, a range that reaches zero runs to the foot of the plot.
        foot = np.nanmin(np.append(ends[0], value))
        reach = np.column_stack([np.where(np.isnan(ends[0]), foot, ends[0]), ends[1]]).ravel()
        few = len(x) <= FEW_RANGES
        faded = QColor(theme.current().text if sideways else colour)
        faded.setAlpha(190 if few else 80)
        line = (reach, np.repeat(place, 2)) if sideways else (np.repeat(place, 2), reach)
        self.plot.addItem(pg.PlotCurveItem(*line, connect="pairs", pen=pg.mkPen(faded, width=2 if few else 1)))

    def _draw_marks(self, series: Series, x: Floats, y: Floats, colour: str, symbol: str) -> str:
        """Returns the series' mark in the legend."""
        if series.mark is SeriesKind.BARS:
            return "■"
        if series.mark is SeriesKind.POINTS:
            total = sum(len(each.y) for each in self.chart.series) if self.chart else 0
            size = 10 if total <= FEW_POINTS else 7 if total <= MANY_POINTS else 5
            fill = QColor(colour)
            fill.setAlpha(255 if total <= FEW_POINTS or series.colour else 170)
            self.plot.addItem(pg.ScatterPlotItem(x, y, symbol=symbol, size=size, brush=pg.mkBrush(fill), pen=None))
            return LEGEND_MARKS[symbol]
        guide = series.mark is SeriesKind.GUIDE
        short = len(x) <= SHORT_LINE
        pen = pg.mkPen(
            colour, width=1.6 if short else 1, style=Qt.PenStyle.DashLine if guide else Qt.PenStyle.SolidLine
        )
        self.plot.addItem(pg.PlotCurveItem(x, y, pen=pen, antialias=short))
        # Not every font has the box-drawing dashes.
        return "<b>−&nbsp;−</b>" if guide else "<b>—</b>"

    def name_at(self, position: QPointF) -> str:
        """Returns the point nearest a position in the scene, in words, or nothing if none is near."""
        found = self._point_at(position)
        return _describe(self.chart, *found) if found and self.chart else ""

    @property
    def pointed_samples(self) -> list[int]:
        """Returns the sample that the pointer last rested on, if its series names one."""
        if self._pointed is None:
            return []
        series, point = self._pointed
        return [] if series.samples is None else [int(series.samples[point])]

    def days_in_view(self) -> tuple[dt.date | None, dt.date | None]:
        """Returns the first and last day that have a point in the part that is zoomed to."""
        left, right = self.plot.getViewBox().viewRange()[0]
        days = [
            drawn.series.x[drawn.points[(left <= drawn.x) & (drawn.x <= right)]].astype("datetime64[D]")
            for drawn in self._drawn
            if drawn.series.x.dtype.kind == "M" and drawn.series.mark is not SeriesKind.GUIDE
        ]
        seen = np.concatenate(days) if days else np.empty(0)
        return (seen.min().item(), seen.max().item()) if len(seen) else (None, None)

    def _point_at(self, position: QPointF) -> tuple[Series, int] | None:
        view = self.plot.getViewBox()
        pointer = view.mapSceneToView(position)
        pixel_width, pixel_height = view.viewPixelSize()
        nearest = float(HOVER_PIXELS)
        found = None
        for drawn in self._drawn:
            distances = np.hypot((drawn.x - pointer.x()) / pixel_width, (drawn.y - pointer.y()) / pixel_height)
            if drawn.series.mark is not SeriesKind.GUIDE and distances.min() <= nearest:
                nearest = distances.min()
                found = drawn.series, int(drawn.points[distances.argmin()])
        return found

    def _hover(self, position: QPointF) -> None:
        self._pointed = self._point_at(position)
        on_screen = self.canvas.mapToGlobal(self.canvas.mapFromScene(position))
        QToolTip.showText(on_screen, tip(self.name_at(position)), self.canvas)

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (found := self._point_at(event.scenePos())):
            self.point_picked.emit(*found)


def _describe(chart: Chart, series: Series, point: int) -> str:
    if not chart.has_axes:
        return series.describe(point) if series.describe else ""
    x = series.x[point]
    along = format_day(x, year=True) if series.x.dtype.kind == "M" else format_number(x)
    lines = [
        series.describe(point) if series.describe else "",
        series.name,
        chart.categories[round(x)] if chart.categories else tr("{name}: {value}", name=chart.x_label, value=along),
        tr("{name}: {value}", name=chart.y_label, value=float(series.y[point])),
    ]
    if series.ranges:
        low, high = series.ranges
        lines.append(tr("{low} to {high}", low=float(low[point]), high=float(high[point])))
    return "\n".join(filter(None, lines))


def _placed(values: Any, log: bool) -> Floats:
    if values.dtype.kind == "M":
        return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    return np.log10(np.where(values > 0, values, np.nan)) if log else values.astype(float)


def _colour(tone: Tone) -> str | None:
    look = theme.current()
    on_dark = {Tone.GOOD: "#56B4E9", Tone.ALARM: "#FF6B61", Tone.MEASURED: look.text} if look.dark else {}
    return on_dark.get(tone, TONES.get(tone))


def _unbroken(text: str) -> str:
    return html.escape(text).replace(" ", "&nbsp;" if len(text) <= LONGEST_UNBROKEN else " ")

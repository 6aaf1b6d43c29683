"""Native Excel charts. Their numbers and every name in them lie in cells, on a sheet of their own."""

import itertools
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.axes import map_bounds
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, thinned
from wqdesk.engine.report.colours import OUTLINE, SERIES, TONES
from wqdesk.engine.report.excel.cells import EXCEL_EPOCH, RULE_COLOUR
from wqdesk.engine.report.tables import Field

DATA_SHEET = tr("Chart data")
MOST_POINTS = 1500
MAP_SIZE = {"width": 720, "height": 520}
PLOT_WIDTH_OVER_HEIGHT = 1.65
"""Of a map, inside its title, axes and legend."""
MARKERS = {Tone.WATCH: "diamond", Tone.CONCERN: "square", Tone.ALARM: "triangle", Tone.MEASURED: "short_dash"}
GRID = {"visible": True, "line": {"color": RULE_COLOUR}}


class Charts:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self.columns: list[Field] = []
        """For the data sheet."""

    def build(self, chart: Chart) -> Any | None:
        """Returns the XlsxWriter chart, or None if there is nothing to draw."""
        drawn = [(series, points) for series in chart.series if len(points := thinned(series, MOST_POINTS))]
        if not drawn:
            return None
        bars = any(series.mark is SeriesKind.BARS for series, _ in drawn)
        by_category = bars or bool(chart.categories)
        native = self._workbook.add_chart({"type": "column" if bars else "line" if by_category else "scatter"})
        colours = itertools.cycle(SERIES)
        # Excel cannot draw a line freely over columns.
        drawn = [(series, points) for series, points in drawn if not bars or series.mark is SeriesKind.BARS]
        if chart.outline is not None:
            # Every point is written, since a blank cell is what breaks Excel's line.
            outline = Series("", SeriesKind.LINE, chart.outline[:, 0], chart.outline[:, 1], colour=OUTLINE)
            drawn.insert(0, (outline, np.arange(len(outline.y))))
        unnamed = [index for index, (series, _) in enumerate(drawn) if not series.name]
        for series, points in drawn:
            colour = series.colour or TONES.get(series.tone) or next(colours)
            native.add_series(self._series(chart, series, points) | _look(series, colour, len(points)))
        x = np.concatenate([series.x[points] for series, points in drawn])
        y = np.concatenate([(series.ranges or [series.y])[0][points] for series, points in drawn])
        x_axis = self._axis(chart.x_label, x, chart.log_x and not by_category)
        if x.dtype.kind == "M" and not by_category:
            days = (x - EXCEL_EPOCH) / np.timedelta64(1, "D")
            x_axis |= {"num_format": "yyyy-mm-dd", "min": np.floor(days.min()) - 1, "max": np.ceil(days.max()) + 1}
        y_axis = self._axis(chart.y_label, y, chart.log_y)
        if chart.y_stretch:
            for axis, ends in zip((x_axis, y_axis), map_bounds(chart, PLOT_WIDTH_OVER_HEIGHT), strict=True):
                axis |= {"min": ends[0], "max": ends[1], "num_format": "0.0#"}
        native.set_x_axis(x_axis | {"major_gridlines": {"visible": False}})
        if any(series.ranges for series, _ in drawn):
            ends = np.concatenate([end[points] for series, points in drawn for end in series.ranges or [series.y]])
            y_axis = _axis_ends(ends[np.isfinite(ends)], "log_base" in y_axis) | y_axis
        # Bars rise or hang from zero.
        native.set_y_axis(y_axis | {"crossing": None} if bars else y_axis)
        native.set_title(self._name(chart.title) | {"name_font": {"size": 12}})
        native.set_legend({"position": "bottom", "delete_series": unnamed, "none": len(drawn) - len(unnamed) < 2})
        native.set_chartarea({"border": {"color": RULE_COLOUR}})
        return native

    def _series(self, chart: Chart, series: Series, points: np.ndarray) -> dict[str, Any]:
        x = series.x[points]
        lines = [series.y[points]]
        if series.ranges:
            lines += [lines[0] - series.ranges[0][points], series.ranges[1][points] - lines[0]]
        if chart.categories:
            places = np.arange(len(chart.categories))
            if series.mark is SeriesKind.GUIDE:
                lines = [np.interp(places, x, line, np.nan, np.nan) for line in lines]
            else:
                by_place = np.full((len(lines), len(places)), np.nan)
                by_place[:, np.round(x).astype(int)] = lines
                lines = list(by_place)
            x = texts(chart.categories)
        name = series.name or chart.y_label
        options: dict[str, Any] = {"categories": self._range(chart.x_label, x), "values": self._range(name, lines[0])}
        options |= {"name": self._header(), "name_data": [name]}
        if series.ranges:
            options["y_error_bars"] = {
                "type": "custom",
                "minus_values": _reference(self._range(tr("Interval below"), lines[1])),
                "plus_values": _reference(self._range(tr("Interval above"), lines[2])),
                "end_style": 0,
                "line": {"color": "#B8BDC6"},
            }
        return options

    def _axis(self, label: str, values: np.ndarray, log: bool) -> dict[str, Any]:
        axis: dict[str, Any] = {**self._name(label), "name_font": {"bold": False}, "major_gridlines": GRID}
        axis |= {"label_position": "low", "crossing": "min", "num_format": "General"}
        if log and (values > 0).any():
            axis |= {"log_base": 10, "min": 10.0 ** np.floor(np.log10(values[values > 0].min()))}
        return axis

    def _range(self, name: str, values: np.ndarray) -> list[Any]:
        self.columns.append(Field(name, values, digits=4))
        return [DATA_SHEET, 1, len(self.columns) - 1, len(values), len(self.columns) - 1]

    def _header(self) -> list[Any]:
        return [DATA_SHEET, 0, len(self.columns) - 1]

    def _name(self, text: str) -> dict[str, Any]:
        """Returns the options that name a chart or an axis from a cell, since "Site!A1" would pass for a formula."""
        if not text:
            return {}
        self._range(text, np.empty(0))
        return {"name": self._header(), "data": [text]}


def _axis_ends(ends: np.ndarray, log: bool) -> dict[str, float]:
    """Round ends for an axis. A spreadsheet may fit it to the points alone, and cut their intervals short."""
    if not len(ends) or ends.min() == ends.max():
        return {}
    if log:
        return {"max": 10.0 ** np.ceil(np.log10(ends.max()))}
    step = 10.0 ** np.floor(np.log10(np.ptp(ends)))
    return {"min": step * np.floor(ends.min() / step), "max": step * (np.floor(ends.max() / step) + 1)}


def _reference(cells: list[Any]) -> str:
    sheet, first_row, first_column, last_row, last_column = cells
    return f"='{sheet}'!{xl_range_abs(first_row, first_column, last_row, last_column)}"


def _look(series: Series, colour: str, points: int) -> dict[str, Any]:
    if series.mark is SeriesKind.BARS:
        return {"fill": {"color": colour}, "gap": 30}
    if series.mark is SeriesKind.POINTS:
        marker = {"type": MARKERS.get(series.tone, "circle"), "size": 7 if points < 100 else 3}
        return {"line": {"none": True}, "marker": marker | {"fill": {"color": colour}, "border": {"color": colour}}}
    dash = {"dash_type": "dash"} if series.mark is SeriesKind.GUIDE else {}
    return {"line": {"color": colour, "width": 1.5, **dash}, "marker": {"type": "none"}}

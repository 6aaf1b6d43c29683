"""A chart as the window draws it and the report writes it, and a finding made of charts and tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Bools, Floats, Ints, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Table

LOG_AXIS_SPAN = 150
MOST_ZEROS_ON_LOG_AXIS = 0.02
"""As a share of the points."""


class SeriesKind(Enum):
    POINTS = auto()
    LINE = auto()
    GUIDE = auto()
    """A dashed line to read the others against: a limit, zero, or the diagonal."""
    BARS = auto()


@frozen(eq=False)
class Series:
    name: str
    """Shown in the legend, unless empty."""
    mark: SeriesKind
    x: NDArray[Any]
    """Floats or datetime64. With `Chart.categories`, their positions from 0."""
    y: Floats
    tone: Tone = Tone.PLAIN
    """Plain series take the palette's colours in turn. Points that are WATCH or worse are never thinned out."""
    ranges: tuple[Floats, Floats] | None = None
    """The low and high ends of a bar through each point."""
    describe: Callable[[int], str] | None = None
    """Names a point when the pointer rests on it."""
    samples: Ints | None = None
    """Each point's place among the open samples, so that it can be picked in a plot."""
    colour: str = ""
    """Such as "#0072B2", for a scale of its own. It overrides the tone's."""
    labels: tuple[str, ...] = ()
    """For a few points: a text to write beside each. An empty one is passed over."""

    def take(self, rows: Ints | Bools, name: str = "", tone: Tone = Tone.PLAIN, colour: str = "") -> "Series":
        """Returns some of the points, chosen by their places or by a mask, under a name and a tone of their own."""
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        describe = self.describe
        return Series(
            name,
            self.mark,
            self.x[places],
            self.y[places],
            tone,
            ranges=self.ranges and (self.ranges[0][places], self.ranges[1][places]),
            describe=(lambda point: describe(places[point])) if describe else None,
            samples=None if self.samples is None else self.samples[places],
            colour=colour,
        )


@frozen(eq=False)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    categories: tuple[str, ...] = ()
    log_x: bool = False
    log_y: bool = False
    y_stretch: float | None = None
    """For a map: how much longer one unit of y is drawn than one of x."""
    outline: Floats | None = None
    """For a map: lines drawn faintly behind the sites, as rows of x and y. A row of NaN lifts the pen."""
    has_axes: bool = True
    """False for a drawing, such as a view in three dimensions, whose x and y mean nothing by themselves."""

    @property
    def is_sideways(self) -> bool:
        """Returns whether it has named bars, whose names are easiest to read down the side."""
        return bool(self.categories) and any(series.mark is SeriesKind.BARS for series in self.series)


@frozen(eq=False)
class Section:
    """The outcome of a piece of work, whole or so far."""

    title: str
    summary: str
    """In plain words, joined by `sentences`. The first is the finding, and is set large."""
    tables: tuple[Table, ...] = ()
    charts: tuple[Chart, ...] = ()
    notices: tuple[Notice, ...] = ()
    tone: Tone = field(default=Tone.PLAIN, kw_only=True)
    """Of the finding."""
    figures: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    """A few key numbers, each as its caption and its value."""


def thinned(series: Series, most: int) -> Ints:
    """The points to draw: evenly spread, but with every flagged one."""
    drawable = np.flatnonzero(np.isfinite(series.y) & (series.x == series.x))
    flagged = series.mark is SeriesKind.POINTS and series.tone in (Tone.WATCH, Tone.CONCERN, Tone.ALARM)
    if flagged or len(drawable) <= most:
        return drawable
    extremes = drawable[np.array([0, -1, series.y[drawable].argmin(), series.y[drawable].argmax()])]
    return np.union1d(drawable[stratified_subsample(len(drawable), most)], extremes)


def level_line(name: str, x: NDArray[Any], level: float, tone: Tone) -> Series:
    """Returns a dashed line at one value of y, from the first of `x` to the last."""
    return Series(name, SeriesKind.GUIDE, x[[0, -1]], np.full(2, float(level)), tone)


def bar_chart(title: str, label: str, names: Sequence[str], values: Mapping[str, Floats]) -> Chart:
    """Returns a bar for each name in each series of `values`, whose keys are the legend."""
    places = np.arange(len(names), dtype=float)
    series = tuple(Series(key, SeriesKind.BARS, places, np.asarray(each, float)) for key, each in values.items())
    return Chart(title, "", label, series, tuple(names))


def wants_log_axis(values: Floats) -> bool:
    """Returns whether, on a plain axis, most of the points would crowd into a corner."""
    values = values[np.isfinite(values)]
    if not len(values) or values.min() < 0 or (values == 0).mean() > MOST_ZEROS_ON_LOG_AXIS:
        return False
    return bool(values.max() > LOG_AXIS_SPAN * values[values > 0].min() and values.max() > 12 * np.median(values))

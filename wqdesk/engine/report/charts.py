"""A chart as the window draws it and the report writes it, and a finding made of charts and tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.core.arrays import Floats, Ints, stratified_subsample
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Table


class SeriesKind(Enum):
    POINTS = auto()
    LINE = auto()
    GUIDE = auto()
    """A dashed line to read the others against: a limit, zero, or the diagonal."""
    BARS = auto()


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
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

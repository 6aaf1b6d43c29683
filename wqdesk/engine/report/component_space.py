"""The first three principal components in one picture: a cube, seen from any side, with points inside it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.text import format_share, listed, text_width, tr, with_unit
from wqdesk.engine.explore.exploration import Exploration
from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.engine.report.colours import OUTLINE, SERIES, quartile_classes
from wqdesk.engine.report.views.columns import exploration_points
from wqdesk.engine.report.views.samples import axis_title

USUAL_TURN_DEGREES = 30
TILT = math.radians(22)
MOST_LABELS = 14
LETTER_SIZE = (0.07, 0.16)
"""About how wide and high a letter of a label is, in half edges of the cube."""
BULK = (0.02, 0.98)


def component_title(exploration: Exploration, place: int) -> str:
    """Returns a component's name with its share of the variance, such as "PC1 (41%)"."""
    return with_unit(tr("PC{number}", number=place + 1), format_share(exploration.components.explained[place]))


def loadings_space(exploration: Exploration, turn_degrees: float) -> Chart:
    """Returns each column at its loadings. The columns furthest from the center are named."""
    loadings = exploration.components.loadings
    spots = loadings / abs(loadings).max()
    names = [column.heading.short_name for column in exploration.columns]
    numbers = [listed([f"{value:.2f}" for value in own]) for own in loadings]
    x, y = projected(spots, turn_degrees)
    # A stem to the middle plane shows a point's height, which the eye cannot tell from its depth.
    stems = [np.array([spot, [spot[0], spot[1], 0]]) for spot in spots]
    points = Series(
        "",
        SeriesKind.POINTS,
        x,
        y,
        describe=lambda point: tr("{name}: {value}", name=names[point], value=numbers[point]),
        colour=SERIES[0],
        labels=_spaced(names, x, y, np.argsort(-np.linalg.norm(spots, axis=1))),
    )
    return _in_cube(tr("Columns on the first three components"), exploration, turn_degrees, [points], stems)


def scores_space(exploration: Exploration, colored_by: int, turn_degrees: float) -> Chart:
    """Returns each sample at its scores, colored by the quartile of its result in one column."""
    lines = np.flatnonzero(np.isfinite(exploration.scores).all(axis=1))
    scores = exploration.scores[lines]
    # A few extreme samples would squeeze all the others into a corner, so they are drawn on the cube's faces.
    low, high = np.quantile(scores, BULK, axis=0) if len(scores) else np.zeros((2, 3))
    spots = 1.6 * ((exploration.scores - low) / np.where(high > low, high - low, 1) - 0.5)
    points = exploration_points(exploration, *projected(spots.clip(-1, 1), turn_degrees))
    classes = quartile_classes(exploration.values[lines, colored_by])
    series = [points.take(lines[chosen], name, colour=colour) for name, chosen, colour in classes]
    heading = exploration.columns[colored_by].heading
    title = tr("Samples on the first three components, by {test}", test=axis_title(heading))
    return _in_cube(title, exploration, turn_degrees, series, [])


def projected(spots: Floats, turn_degrees: float) -> tuple[Floats, Floats]:
    """Returns where rows of three coordinates appear, seen from a little above after a turn about the third axis."""
    turn = math.radians(turn_degrees)
    across = spots @ [math.cos(turn), math.sin(turn), 0]
    depth = spots @ [-math.sin(turn), math.cos(turn), 0]
    return across, spots[:, 2] * math.cos(TILT) + depth * math.sin(TILT)


def _in_cube(
    title: str, exploration: Exploration, turn_degrees: float, series: Sequence[Series], stems: Sequence[Floats]
) -> Chart:
    """Returns the points with the cube's edges behind them. The middle of one edge along each axis names it."""
    corners = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
    edges = [np.array(pair) for pair in itertools.combinations(corners, 2) if abs(pair[0] - pair[1]).sum() == 2]
    strokes = np.concatenate([part for line in (*edges, *stems) for part in (line, np.full((1, 3), np.nan))])
    middles = np.array([edge.mean(axis=0) for edge in edges])
    x, y = projected(middles, turn_degrees)
    # The two level axes are named at the front, and the upright one at the right.
    named = [int(np.where(middles[:, axis] == 0, -x if axis == 2 else y, np.inf).argmin()) for axis in range(3)]
    titles = tuple(component_title(exploration, axis) for axis in range(3))
    axes = Series("", SeriesKind.POINTS, x[named], y[named], colour=OUTLINE, labels=titles)
    outline = np.column_stack(projected(strokes, turn_degrees))
    return Chart(title, "", "", (axes, *series), y_stretch=1.0, outline=outline, has_axes=False)


def _spaced(names: Sequence[str], x: Floats, y: Floats, order: np.ndarray) -> tuple[str, ...]:
    """Returns the names to write, blanking each that would run into one that is earlier in `order`."""
    ends = x + LETTER_SIZE[0] * np.array([text_width(name) + 1 for name in names])
    written: list[int] = []
    for place in order.tolist():
        is_beside = (x[written] > ends[place]) | (ends[written] < x[place])
        is_clear = is_beside | (abs(y[written] - y[place]) > LETTER_SIZE[1])
        if is_clear.all() and len(written) < MOST_LABELS:
            written.append(place)
    return tuple(name if place in written else "" for place, name in enumerate(names))

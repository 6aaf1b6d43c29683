"""The rivers, sewers or district behind a map of sites, read from a GeoJSON file (RFC 7946)."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.coordinates import Positions

LARGEST_FILE_MB = 50
MOST_POINTS = 10_000
"""A larger outline is simplified, since it is kept in the logbook and drawn at every zoom."""
LARGEST_COORDINATE = 1e9
LEAST_REACH = 0.05
FINEST_GRID = 4096
# How many lists lie between a geometry's `coordinates` and one of its lines.
_DEPTHS = {"LineString": 0, "MultiLineString": 1, "Polygon": 1, "MultiPolygon": 2}
_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}
_PEN_UP = np.full((1, 2), np.nan)


@frozen(eq=False)
class Outline:
    name: str
    points: Floats
    """Rows of east and north. A row of NaN ends a line."""

    def to_stored(self) -> dict[str, Any]:
        points = [None if np.isnan(east) else [east, north] for east, north in self.points.round(6).tolist()]
        return {"name": self.name, "points": points}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Outline":
        return cls(stored["name"], np.array([point or _PEN_UP[0] for point in stored["points"]], float))


def read_outline(path: Path, sites: Positions | None) -> Outline:
    """Returns the lines and polygons of a GeoJSON file, with enough detail for a map of these sites."""
    if sites is None:
        raise UserError("no_coordinates", tr("A map needs columns of latitude and longitude, or easting and northing."))
    try:
        if path.stat().st_size > LARGEST_FILE_MB * 2**20:
            text = tr("{file} is larger than {size} MB. Export a smaller area.", file=path.name, size=LARGEST_FILE_MB)
            raise UserError("outline_too_large", text)
        content = path.read_bytes()
    except OSError as error:
        text = tr("{file} could not be opened: {reason}", file=path.name, reason=str(error.strerror))
        raise UserError("outline_unreadable", text) from error
    points = parse_geojson(content, path.name)
    places = np.column_stack([sites.east, sites.north])
    low = np.nanmin(places, axis=0)
    high = np.nanmax(places, axis=0)
    reach = max((high - low).max(), LEAST_REACH)
    if (np.nanmax(points, axis=0) < low - reach).any() or (np.nanmin(points, axis=0) > high + reach).any():
        text = tr(
            "{file} lies nowhere near the sites. Export it in the same coordinates as the sheet, longitude first.",
            file=path.name,
        )
        raise UserError("outline_elsewhere", text)
    if len(points) > MOST_POINTS:
        points = _simplified(_cropped(points, low - reach, high + reach))
    return Outline(path.name, points)


def parse_geojson(content: bytes, name: str) -> Floats:
    """Returns every line and ring as rows of east and north, each line followed by a row of NaN."""
    try:
        # Only the numbers matter, so names in a local encoding do no harm.
        document = json.loads(content.decode(json.detect_encoding(content), "replace"), parse_int=float)
        lines = [_line(each) for each in _lines(document) if len(each) > 1]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        text = tr("{file} is not valid GeoJSON. Export the layer from your GIS as GeoJSON.", file=name)
        raise UserError("outline_invalid", text) from error
    if not lines:
        raise UserError("outline_empty", tr("{file} has no lines or polygons to draw.", file=name))
    return np.concatenate([part for line in lines for part in (line, _PEN_UP)])


def _lines(item: Any) -> Iterator[Any]:
    """Yields the position lists in a GeoJSON object. Points are passed over, since they would look like sites."""
    kind = item["type"]
    if kind in _MEMBERS:
        for member in item[_MEMBERS[kind]]:
            yield from _lines(member)
    elif kind == "Feature":
        if item.get("geometry"):
            yield from _lines(item["geometry"])
    elif kind in _DEPTHS:
        lines = [item["coordinates"]]
        for _ in range(_DEPTHS[kind]):
            lines = [line for group in lines for line in group]
        yield from lines
    elif kind not in ("Point", "MultiPoint"):
        raise ValueError(kind)


def _line(positions: Any) -> Floats:
    points = np.array([position[:2] for position in positions])
    if points.dtype.kind != "f" or points.shape[1:] != (2,) or not (abs(points) <= LARGEST_COORDINATE).all():
        raise ValueError("not a list of positions")
    return points


def _cropped(points: Floats, low: Floats, high: Floats) -> Floats:
    """Returns the segments that reach into a box, or all of them if none does."""
    reaches = ((np.maximum(points[:-1], points[1:]) >= low) & (np.minimum(points[:-1], points[1:]) <= high)).all(axis=1)
    kept = np.append(reaches, False) | np.insert(reaches, 0, False)
    return _tidied(np.where(kept[:, None], points, np.nan)) if kept.any() else points


def _simplified(points: Floats) -> Floats:
    """Keeps one point for each grid cell that a line enters, on ever coarser grids, until few enough are left."""
    origin = np.nanmin(points, axis=0)
    size = (np.nanmax(points, axis=0) - origin).max() or 1.0
    cells_across = FINEST_GRID
    while len(points) > MOST_POINTS and cells_across > 1:
        cells = np.floor((points - origin) / size * cells_across)
        # NaN differs from itself, so each line's first point and each break count as a move.
        moves = np.insert((cells[1:] != cells[:-1]).any(axis=1), 0, True)
        simpler = _tidied(points[moves])
        points = simpler if len(simpler) else points
        cells_across //= 2
    return points[:MOST_POINTS]


def _tidied(points: Floats) -> Floats:
    """Drops lines of a single point, and breaks that follow no line."""
    is_point: Bools = ~np.isnan(points[:, 0])
    is_joined = is_point & (np.append(is_point[1:], False) | np.insert(is_point[:-1], 0, False))
    return np.asarray(points[is_joined | np.insert(is_joined[:-1], 0, False)])

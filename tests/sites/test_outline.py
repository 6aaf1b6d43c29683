import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.samples.coordinates import Positions
from wqdesk.engine.sites import outline
from wqdesk.engine.sites.outline import MOST_POINTS, Outline, parse_geojson, read_outline

SITES = Positions(np.array([127.0, 127.4, np.nan]), np.array([36.0, 36.3, np.nan]), True)
LINE = [[127, 36], [127.1, 36.2, 55]]
KINDS = st.sampled_from(["Feature", "FeatureCollection", "GeometryCollection", "Point", "LineString", "MultiPolygon"])
ATOMS = st.none() | st.booleans() | st.floats() | st.integers(-(10**400), 10**400) | st.text(max_size=3) | KINDS
KEYS = "coordinates", "features", "geometries", "geometry"
DOCUMENTS = st.recursive(
    ATOMS | st.just(LINE),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries({"type": KINDS | inner}, optional=dict.fromkeys(KEYS, inner))
    ),
    max_leaves=12,
)


def read(tmp_path, document):
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    return read_outline(tmp_path / "a.geojson", SITES)


def code_of(call, *arguments):
    with pytest.raises(UserError) as refusal:
        call(*arguments)
    return refusal.value.notice.code


def check_read_or_refused(content):
    with contextlib.suppress(UserError):
        points = parse_geojson(content, "a.geojson")
        assert points.shape[1] == 2 and np.isfinite(points[:2]).all() and not np.isinf(points).any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_every_kind_of_line_is_read_and_points_are_passed_over(encoding):
    geometries = [
        {"type": "LineString", "coordinates": LINE},
        {"type": "MultiLineString", "coordinates": [LINE, LINE]},
        {"type": "MultiPolygon", "coordinates": [[LINE, LINE], [LINE]]},
        {"type": "GeometryCollection", "geometries": [{"type": "Polygon", "coordinates": [LINE]}]},
        {"type": "Point", "coordinates": [1, 2]},
        None,
    ]
    features = [{"type": "Feature", "geometry": each, "properties": {"name": "금강"}} for each in geometries]
    text = json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
    points = parse_geojson(text.encode(encoding), "a.geojson")
    np.testing.assert_equal(points, [[127, 36], [127.1, 36.2], [np.nan, np.nan]] * 7)
    stored = json.dumps(Outline("a", points).to_stored(), allow_nan=False)
    np.testing.assert_equal(Outline.from_stored(json.loads(stored)).points, points)


@settings(max_examples=150)
@given(DOCUMENTS)
def test_any_json_is_read_or_refused(document):
    check_read_or_refused(json.dumps(document).encode())


@given(st.integers(0, 90), st.integers(0, 6), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused(start, length, insert):
    whole = json.dumps({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [LINE]}}).encode()
    check_read_or_refused(whole[:start] + insert + whole[start + length :])


def test_refusals_name_the_cause(tmp_path, monkeypatch):
    assert code_of(parse_geojson, b"[" * 100_000, "a") == "outline_invalid"
    assert code_of(read, tmp_path, {"type": "Point", "coordinates": [127, 36]}) == "outline_empty"
    assert code_of(read, tmp_path, {"type": "LineString", "coordinates": [[36, 127], [37, 128]]}) == "outline_elsewhere"
    assert code_of(read_outline, tmp_path / "missing.geojson", SITES) == "outline_unreadable"
    assert code_of(read_outline, tmp_path / "a.geojson", None) == "no_coordinates"
    monkeypatch.setattr(outline, "LARGEST_FILE_MB", 0)
    assert code_of(read_outline, tmp_path / "a.geojson", SITES) == "outline_too_large"


def test_a_large_outline_keeps_its_shape_near_the_sites(tmp_path):
    east = np.linspace(100, 150, 300_000)
    river = np.column_stack([east, 36 + 0.2 * np.sin(40 * east)])
    points = read(tmp_path, {"type": "LineString", "coordinates": river.round(5).tolist()}).points
    assert 1000 < len(points) <= MOST_POINTS and np.isnan(points[:-1]).sum() == 0
    assert points[0, 0] < 127 and 127.4 < points[-2, 0] < 128

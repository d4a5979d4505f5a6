import json

import pytest
import shapely

from maps.errors import MapError
from maps.projection import Projection
from tests.maps.zone_builders import closing

SQUARE = [[47, 8], [47, 9], [48, 9], [48, 8]]


def plan(**fence):
    return json.dumps({"fileType": "Plan", "geoFence": {"version": 2, **fence}})


def circle(inclusion, centre=(47.5, 8.5)):
    return {"circle": {"center": centre, "radius": 1000}, "inclusion": inclusion}


def test_a_version_1_polygon_is_a_keep_in_area(read):
    file = read(plan(version=1, polygon=SQUARE))
    assert not closing(file, 47.5, 8.5)
    assert closing(file, 8.5, 47.5) == closing(file, -40, -170) == ["outside keep-in polygon"]


def test_keep_out_areas_are_closed_within_a_keep_in_area(read):
    file = read(plan(polygons=[{"polygon": SQUARE, "inclusion": True}], circles=[circle(False)]))
    assert (closing(file, 47.5, 8.5), closing(file, 47.6, 8.5)) == (["keep-out circle"], [])


def test_several_keep_in_areas_leave_only_their_overlap(read):
    file = read(plan(polygons=[{"polygon": SQUARE, "inclusion": True}], circles=[circle(True)]))
    assert [bool(closing(file, lat, 8.5)) for lat in (47.5, 47.6)] == [False, True]
    assert "overlap" in file.notes[0]


def test_a_keep_in_circle_never_grows(read):
    (zone,) = read(plan(circles=[circle(True)])).zones
    rim = Projection(47.5, 8.5).to_plane(zone.shape.interiors[0])
    assert shapely.hausdorff_distance(rim, shapely.Point(0, 0)) <= 1000.001
    assert rim.distance(shapely.Point(0, 0)) > 999.5


def test_a_keep_in_area_may_lie_across_the_date_line(read):
    file = read(plan(circles=[circle(True, (0, 180))]))
    assert [bool(closing(file, 0, lon)) for lon in (179.999, -179.999, 0)] == [False, False, True]


def test_where_a_keep_in_outline_overlaps_itself_is_closed(read):
    loop = [[0, 0], [3, 0], [3, 2], [1, 2], [1, 1], [2, 1], [2, 3], [0, 3]]
    file = read(plan(version=1, polygon=loop))
    assert [bool(closing(file, at, at)) for at in (0.5, 1.5)] == [False, True]


@pytest.mark.parametrize(
    "fence", [{"version": 3}, {"circles": [circle("false")]}, {"polygons": [{}]}]
)
def test_a_fence_in_doubt_is_refused(read, fence):
    with pytest.raises(MapError, match="geoFence cannot be read"):
        read(plan(**fence))

import pytest
import shapely

from maps.projection import Projection
from maps.wind import ConstantWind
from maps.world import load_world
from maps.zone_files import read_zone_file
from tests.maps.builders import BOUNDS, ed318, feature


def zones_round(centre, folder, *drawn):
    path = folder / "drawn.json"
    path.write_bytes(ed318(*(feature(shapely.geometry.mapping(shape)) for shape in drawn)))
    return load_world(
        Projection(*centre), BOUNDS, read_zone_file(path).zones, None, ConstantWind(0, 0)
    ).zones


def test_only_zones_near_the_bounds_are_kept(tmp_path):
    zones = zones_round(
        (47.5, 8.5), tmp_path, shapely.box(8.5, 47.51, 8.51, 47.52), shapely.box(9, 48, 10, 49)
    )
    assert len(zones) == 1
    assert [len(zones.near(shapely.Point(0, 0), metres)) for metres in (1110, 1113)] == [0, 1]


def test_a_zone_the_size_of_the_world_keeps_its_hole(tmp_path):
    abroad = shapely.box(-180, -90, 180, 90) - shapely.box(8, 47, 9, 47.51)
    (zone,) = zones_round((47.5, 8.5), tmp_path, abroad)
    assert shapely.contains_xy(zone.shape, 0, [0, 2000]).tolist() == [False, True]


def test_zones_across_the_date_line_are_found(tmp_path):
    (zone,) = zones_round((0, 179.995), tmp_path, shapely.box(-179.995, -0.01, -179.99, 0.01))
    assert zone.shape.distance(shapely.Point(0, 0)) == pytest.approx(1113.2, abs=0.1)

import pytest
import shapely

from maps import zone_files
from maps.errors import MapError
from maps.projection import Projection
from maps.wind import ConstantWind
from maps.world import load_world
from maps.zone_files import read_zones
from tests.maps.builders import BOUNDS, ed318, feature, layer


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda _: str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def zone_file(tmp_path):
    schedule = [{"day": ["MON"], "startTime": "08:00:00Z", "endTime": "09:00:00Z"}]
    timed = feature(
        {"layer": layer(10, 900, upperReference="AMSL")},
        limitedApplicability=[{"schedule": schedule}],
    )
    path = tmp_path / "zones.json"
    path.write_bytes(ed318(timed, feature({"layer": None})))
    return path


def zones_round(centre, folder, *drawn):
    path = folder / "drawn.json"
    path.write_bytes(ed318(*(feature(shapely.geometry.mapping(shape)) for shape in drawn)))
    return load_world(Projection(*centre), BOUNDS, read_zones(path), None, ConstantWind(0, 0)).zones


def test_the_cache_gives_back_the_same_zones_without_parsing(cache, zone_file, monkeypatch):
    parsed = read_zones(zone_file)
    monkeypatch.setattr(zone_files, "parse_ed318", None)
    assert read_zones(zone_file) == parsed


def test_a_changed_file_is_read_again(cache, zone_file):
    read_zones(zone_file)
    zone_file.write_bytes(ed318(feature(identifier="new")))
    assert [zone.id for zone in read_zones(zone_file)] == ["new"]


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b.replace(b"900.0", b"100.0")])
def test_a_damaged_cache_is_replaced(cache, zone_file, damage):
    parsed = read_zones(zone_file)
    (entry,) = (cache / "zones").iterdir()
    damaged = damage(entry.read_bytes())
    entry.write_bytes(damaged)
    assert read_zones(zone_file) == parsed
    assert entry.read_bytes() != damaged


def test_an_unwritable_cache_is_done_without(cache, zone_file):
    cache.write_text("a file where the folder should be")
    assert len(read_zones(zone_file)) == 2


def test_a_missing_zone_file_is_named(tmp_path):
    with pytest.raises(MapError, match=r"gone\.json: cannot read"):
        read_zones(tmp_path / "gone.json")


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

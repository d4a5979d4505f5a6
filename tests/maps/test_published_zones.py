"""Real zone files, against the facts recorded when they were collected."""

from collections import Counter

import pytest
import shapely

from maps.errors import MapError
from maps.zone_files import read_zone_file
from maps.zones import UNLIMITED, Limit, Reference
from tests.maps.zone_builders import NOW_S, closing

STATION = (47.3779, 8.5403)


@pytest.fixture
def published(shared):
    return lambda name: read_zone_file(shared / "data/airspace" / name)


def repaired(file):
    return [zone.id for zone in file.zones if "repaired" in "".join(zone.remarks)]


def test_switzerland(published):
    file = published("ed318_switzerland_2025-03.json")
    assert (file.format, file.count) == ("ED-318", 1179)
    assert [zone.id for zone in file.zones if zone.remarks] == repaired(file) == ["VBS_8-0"]
    assert sum(zone.ceiling == UNLIMITED for zone in file.zones) == 875
    floors = Counter(zone.floor for zone in file.zones)
    assert (floors[Limit(120)], floors[Limit(60)]) == (18, 1)
    assert sum(bool(zone.periods[0].slots) for zone in file.zones) == 19
    assert set(closing(file, 47.4581, 8.5481, 130)) == {"LSZH001", "LSZH003", "CTR0015"}
    assert [closing(file, *STATION, agl_m) for agl_m in (119, 121)] == [[], ["CTR0015"]]
    assert closing(file, 47.2950, 8.5640, 130) == closing(file, 47.3495, 8.4914, 130) == []


def test_bulgaria(published):
    file = published("ed269_bulgaria_2026-07.json")
    assert (file.format, file.count) == ("ED-269", 881)
    assert repaired(file) == ["0000976", "0001356", "0001368", "0001411"]
    assert sum(zone.floor == Limit(50, Reference.AGL) for zone in file.zones) == 31
    assert sum(not zone.active(NOW_S, NOW_S) for zone in file.zones) == 2
    assert closing(file, 43.74, 23.7789) == ["0000001", "0000002"]
    assert (closing(file, 42.6977, 23.3219), closing(file, 42.9, 24.2)) == (["0000678"], [])


def test_south_africa_has_outlines_drawn_as_lines(published):
    file = published("kmz_south_africa_outlines_2015.kmz")
    assert (file.count, len(repaired(file))) == (265 + 121, 6)
    assert file.notes[0].endswith(": 112")
    assert not any("fence" in remark for zone in file.zones for remark in zone.remarks)


def test_the_netherlands_gives_every_zone_an_id_of_its_own(published):
    file = published("kmz_netherlands_2019.kmz")
    assert file.count == len({zone.id for zone in file.zones}) == 259 - 97
    assert file.notes[0].endswith(": 97")


def test_zurichs_municipalities_are_projected_and_in_latin_1(published):
    file = published("shp_zurich_municipalities_lv95/GEN_A4_GEMEINDEN_SEEN_F.shp")
    assert (file.count, closing(file, *STATION)) == (166, ["Zürich"])


def test_us_bases_lie_on_both_sides_of_the_pacific(published):
    file = published("shp_us_military_nofly/us_military.shp")
    outlines = [zone.shape for zone in file.zones]
    assert (file.count, sum(shapely.get_num_geometries(outlines) > 1)) == (328, 43)
    assert shapely.total_bounds(outlines)[::2] == pytest.approx([-158.2, 145.0], abs=0.1)


@pytest.mark.parametrize(
    ("name", "count", "volumes"),
    [
        ("geojson_norway_nsm_sensor_ban.geojson", 33, 33),
        ("gcs/qgc_fence_polygon_and_circles.plan", 7, 7),
        ("gcs/qgc_fence_only_lake.plan", 1, 1),
        ("gcs/qgc_old_fence_v1.plan", 0, 0),
        ("gcs/qgc_rally_points_zurich.plan", 0, 0),
        ("gcs/qgc_survey_complex_item.plan", 0, 0),
        ("samples/ed318_Example_Collection.json", 2, 3),
        ("samples/ed318_Example_GeoZone_2_Layers.json", 1, 2),
        ("samples/ed318_Example_GeoZone_Circle.json", 1, 1),
        ("samples/interuss_ed318.json", 3, 3),
    ],
)
def test_other_files_need_no_repair(published, name, count, volumes):
    file = published(name)
    assert (file.count, [zone.remarks for zone in file.zones]) == (count, [()] * volumes)


def test_an_ed269_sample_with_no_ceiling_is_closed(published):
    assert closing(published("samples/interuss_ed269.json"), 46.2155, 6.169, 5000) == ["LSXX"]


def test_openair_is_refused(published):
    with pytest.raises(MapError, match="not a zone file"):
        published("openair_switzerland_2016.txt")

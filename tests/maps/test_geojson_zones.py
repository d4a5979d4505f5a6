"""Plain GeoJSON, and through it the attributes and shapes that all formats share."""

import json

import pytest

from maps.errors import MapError
from maps.zones import GROUND, UNLIMITED
from tests.maps.zone_builders import closing, ring

SQUARE = ring(8, 47, 9, 48)


def feature(kind="Polygon", coordinates=(SQUARE,), **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": {"name": "A", **properties}}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.mark.parametrize("document", [feature(), feature()["geometry"], [feature()]])
def test_an_area_with_no_limits_is_closed_at_all_heights(read, document):
    (zone,) = read(json.dumps(document)).zones
    assert (zone.floor, zone.ceiling, zone.remarks) == (GROUND, UNLIMITED, ())


@pytest.mark.parametrize(
    ("properties", "limits"),
    [
        ({"Floor": "SFC", "Ceiling": "1000ft GND"}, "ground to 305 m AGL"),
        ({"lower": "50 m AGL", "upper": "3000 ft MSL"}, "50 m AGL to 914 m AMSL"),
        ({"floor_m_agl": 50, "ceiling_m_amsl": 900.5}, "50 m AGL to 900 m AMSL"),
        ({"min_alt": 0, "max_alt": 100, "unit": "Feet", "verticalReference": "AGL"}, "to 30 m AGL"),
        ({"lower": 0, "upperLimit": 90, "uomDimensi": "M", "upperVerti": "AGL"}, "to 90 m AGL"),
        ({"lower": "130m AGL", "upper": "UNL"}, "130 m AGL to unlimited"),
    ],
)
def test_heights_are_read_from_attributes(read, properties, limits):
    (zone,) = read(collection(feature(**properties))).zones
    assert f"{zone.floor} to {zone.ceiling}".endswith(limits)


@pytest.mark.parametrize(
    "properties",
    [
        {"CEILING": 50, "UNIT": "Feet"},
        {"floor": 0, "ceiling": 20},
        {"floor": 0, "ceiling": "20 m"},
        {"floor": 0, "ceiling": "1.500 m AGL"},
        {"floor": 0, "ceiling_m": "60 ft AGL"},
        {"floor": 0, "ceiling": "FL 95"},
        {"floor": 0, "ceiling": "20 m AGL", "upper": "200 m AGL"},
        {"valid_to": "01/02/2020"},
    ],
)
def test_heights_and_dates_are_never_guessed(read, properties):
    file = read(collection(feature(**properties)))
    assert closing(file, 47.5, 8.5, 5000) == ["A"]
    assert "unreadable" in file.zones[0].remarks[0]


def test_dates_are_read_from_attributes(read):
    file = read(collection(feature(valid_from="2027-01-15 09:30+01:00")))
    assert [closing(file, 47.5, 8.5, time_s=1.8e9 + s) for s in (0, 1800)] == [[], ["A"]]


def test_points_are_circles_with_a_radius_and_labels_without(read):
    file = read(collection(feature("Point", [8, 47], radius_km=2), feature("Point", [9, 47])))
    assert [closing(file, 47 + north, 8) for north in (0.017, 0.019)] == [["A"], []]
    assert (file.count, file.notes[0][-3:]) == (1, ": 1")


def test_lines_that_meet_enclose_an_area_and_others_are_fences(read):
    halves = feature("MultiLineString", [SQUARE[:3], SQUARE[2:]])
    file = read(collection(halves, feature("LineString", [[10, 47], [11, 47], [11, 48]], name="B")))
    found = [closing(file, *place) for place in ((47.5, 8.5), (47, 10.5), (47.2, 10.8))]
    assert found == [["A"], ["B"], []]
    assert file.zones[1].remarks == ("an open line, taken as a fence",)


def test_parts_that_overlap_do_not_cancel_out(read):
    file = read(collection(feature("MultiPolygon", [[SQUARE], [ring(8.4, 47.4, 8.6, 47.6)]])))
    assert closing(file, 47.5, 8.5) == ["A"]


def test_a_shared_name_becomes_ids_that_survive_reordering(read):
    features = [feature(id=row, coordinates=[ring(row, 0, row + 1, 1)]) for row in (1, 2)]
    first, second = (zone.id for zone in read(collection(*features)).zones)
    assert first != second
    assert [zone.id for zone in read(collection(*features[::-1])).zones] == [second, first]


def test_swapped_latitude_and_longitude_are_named(read):
    with pytest.raises(MapError, match="latitude and longitude are swapped"):
        read(collection(feature(coordinates=[ring(49.2, -123.3, 49.3, -123.2)])))


def test_a_stated_coordinate_system_is_used(read):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2056"}}
    station = feature(coordinates=[ring(2683190, 1248030, 2683200, 1248040)])
    assert closing(read(collection(station, crs=crs)), 47.3779, 8.5403) == ["A"]


@pytest.mark.parametrize(
    "rings",
    [
        [ring(179, -1, -179, 1), ring(-179.8, -0.1, -179.6, 0.1)],
        [ring(179, -1, 181, 1), ring(180.2, -0.1, 180.4, 0.1)],
    ],
    ids=["wrapped", "past 180"],
)
def test_a_zone_across_the_date_line_goes_the_short_way(read, rings):
    file = read(collection(feature(coordinates=rings)))
    found = [closing(file, 0, lon) for lon in (179.5, -179.5, -179.7, 0)]
    assert found == [["A"], ["A"], [], []]


@pytest.mark.parametrize(("centre", "across"), [([180, 0], (0, -179.9)), ([0, 89.9], (89.9, 170))])
def test_a_circle_may_hold_the_date_line_or_a_pole(read, centre, across):
    file = read(collection(feature("Point", centre, radius=30_000)))
    assert (closing(file, *across), closing(file, 0, 0), closing(file, 89, 0)) == (["A"], [], [])


@pytest.mark.parametrize("reach", [180, 179.9, 360])
def test_a_world_sized_mask_leaves_its_country_open(read, reach):
    volume = {"uomDimensions": "M", "lowerLimit": 0, "upperLimit": 120}
    mask = [ring(-reach, -89, reach, 89), ring(22, 57, 28, 60)]
    file = read(
        collection(feature(coordinates=mask, geometry=volume | {"upperVerticalRef": "AGL"}))
    )
    assert (closing(file, 59, 25), closing(file, 61, 25)) == ([], ["A"])
    assert str(file.zones[0].ceiling) == "120 m AGL"


@pytest.mark.parametrize(
    "radius",
    [
        {"radius": 1, "radius_unit": "km"},
        {"radius": 1, "unit": "KM"},
        {"radius": 1000, "unit": "ft"},
        {"Radius (meters)": 1000},
    ],
)
def test_a_radius_is_never_read_in_too_small_a_unit(read, radius):
    file = read(collection(feature("Point", [8.5, 47.5], **radius)))
    assert (closing(file, 47.5089, 8.5), closing(file, 47.5091, 8.5)) == (["A"], [])

import json

import pytest

from maps.errors import MapError
from tests.maps.zone_builders import NOW_S, closing, ring

SQUARE = {"type": "Polygon", "coordinates": [ring(8, 47, 9, 48)]}
CIRCLE = {"type": "Circle", "center": [10, 47.5], "radius": 1000}
HOUR_S = 3600


def volume(outline=SQUARE, lower=0, upper=120, unit="M", reference="AGL"):
    return {
        "uomDimensions": unit,
        "lowerLimit": lower,
        "lowerVerticalReference": "AGL",
        "upperLimit": upper,
        "upperVerticalReference": reference,
        "horizontalProjection": outline,
    }


def zone(*volumes, **fields):
    return {"identifier": "A", "restriction": "PROHIBITED", "geometry": volumes, **fields}


def ed269(*zones, key="features"):
    return json.dumps({key: zones})


@pytest.mark.parametrize("key", ["features", "UASZoneList"])
def test_a_circle_that_is_the_last_record_is_read(read, key):
    file = read(ed269(zone(volume()), zone(volume(CIRCLE), identifier="B"), key=key))
    assert (file.format, file.count) == ("ED-269", 2)
    assert [closing(file, 47.5 + north, 10) for north in (0.0089, 0.0091)] == [["B"], []]


def test_feet_are_not_taken_for_metres(read):
    file = read(ed269(zone(volume(lower=200, upper=400, unit="FT"))))
    assert [closing(file, 47.5, 8.5, agl) for agl in (60, 62, 121, 123)] == [[], ["A"], ["A"], []]


def test_a_radius_beside_heights_in_feet_takes_the_larger_reading(read):
    file = read(ed269(zone(volume(CIRCLE, upper=400, unit="FT"))))
    assert closing(file, 47.5089, 10) == ["A"]
    assert "radius is taken as metres" in file.zones[0].remarks[0]


def test_a_zone_of_several_volumes_counts_once(read):
    file = read(ed269(zone(volume(upper=30), volume(CIRCLE, lower=50))))
    assert (file.count, len(file.zones)) == (1, 2)
    assert [closing(file, 47.5, lon) for lon in (8.5, 10)] == [[], ["A"]]


def test_a_limit_above_sea_level_clears_nothing_until_the_ground_is_known(read):
    file = read(ed269(zone(volume(upper=500, reference="AMSL"))))
    assert [closing(file, 47.5, 8.5, ground_m=m) for m in (400, 450, None)] == [["A"], [], ["A"]]


@pytest.mark.parametrize("key", ["schedule", "dailyPeriod"])
def test_a_schedule_inside_a_date_window_is_kept(read, key):
    daily = {"day": ["FRI"], "startTime": "07:30Z", "endTime": "08:30Z"}
    period = {"permanent": "NO", "endDateTime": "2027-01-20T00:00:00.000000Z", key: [daily]}
    file = read(ed269(zone(volume(), applicability=[period])))
    found = [closing(file, 47.5, 8.5, time_s=NOW_S + h * HOUR_S) for h in (0, 1, 24, 7 * 24)]
    assert found == [["A"], [], [], []]


def test_a_permanent_zone_outlives_its_dates(read):
    period = {"permanent": "YES", "endDateTime": "2020-01-01T00:00:00Z"}
    assert closing(read(ed269(zone(volume(), applicability=[period]))), 47.5, 8.5) == ["A"]


def test_a_zone_with_no_limits_is_closed_at_all_heights(read):
    file = read(ed269(zone(volume(lower=None, upper=None))))
    assert closing(file, 47.5, 8.5, 5000) == ["A"]
    assert "states no heights" in file.zones[0].remarks[0]


def test_only_no_restriction_leaves_a_zone_open(read):
    kinds = ["CONDITIONAL", "NO_RESTRICTION", "REQ_AUTHORISATION", "NEW_KIND"]
    file = read(ed269(*(zone(volume(), identifier=kind, restriction=kind) for kind in kinds)))
    assert closing(file, 47.5, 8.5) == ["CONDITIONAL", "REQ_AUTHORISATION", "NEW_KIND"]


@pytest.mark.parametrize("volumes", [[], [None], [volume(None)], [volume(CIRCLE | {"radius": 0})]])
def test_a_volume_that_cannot_be_placed_is_an_error(read, volumes):
    with pytest.raises(MapError, match=r"zone A \(feature 1\) has no usable outline"):
        read(ed269(zone(*volumes)))

from datetime import datetime

import pytest
import shapely

from maps.errors import MapError
from maps.projection import Projection
from maps.schedule import ALWAYS
from maps.zone_features import zone_file
from maps.zone_json import read_json
from maps.zones import GROUND, UNLIMITED, Permit, permitted
from tests.maps.builders import ed318, feature, layer


def zones_of(*features):
    return zone_file([read_json(ed318(*features).decode(), "zones.json")]).zones


def zone_of(geometry=None, **properties):
    (zone,) = zones_of(feature(geometry, **properties))
    return zone


def active(zone, start, end=None):
    """In March 2027, UTC. The 1st is a Monday."""
    span = (datetime.fromisoformat(f"2027-03-{at}+00:00") for at in (start, end or start))
    return zone.active(*(at.timestamp() for at in span))


def daily(days, start, end, **window):
    return [{**window, "schedule": [{"day": days, "startTime": start, "endTime": end}]}]


def test_limits_keep_their_reference_and_become_metres():
    zone = zone_of({"layer": layer(100, 2000, upperReference="AMSL", uom="ft")})
    assert zone.floor.amsl_m([400, 500]) == pytest.approx([430.48, 530.48])
    assert zone.ceiling.amsl_m([400, 500]) == pytest.approx([609.6, 609.6])
    assert (str(zone.floor), str(zone.ceiling)) == ("30 m AGL", "610 m AMSL")


@pytest.mark.parametrize("reference", ["AGL", "AMSL"])
def test_99999_means_no_ceiling(reference):
    assert zone_of({"layer": layer(0, 99999, upperReference=reference)}).ceiling == UNLIMITED


def test_the_english_name_is_preferred():
    names = [{"text": "Spital", "lang": "de-CH"}, {"text": "Hospital", "lang": "en-GB"}]
    assert (zone_of(name=names).name, zone_of().name) == ("Hospital", "Z1")


def test_each_layer_is_a_volume_with_the_same_id():
    parts = [feature({"layer": limits})["geometry"] for limits in (layer(0, 50), layer(80, 150))]
    zones = zones_of(feature({"type": "GeometryCollection", "geometries": parts}))
    found = [(zone.id, zone.floor.height_m) for zone in zones]
    assert found == [("Z1", 0), ("Z1", 80)]


def test_parts_and_holes_are_kept():
    ring = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2)
    drawn = ring | shapely.box(5, 5, 6, 6)
    assert zone_of(shapely.geometry.mapping(drawn)).shape.equals(drawn)


def test_a_circle_is_enclosed_closely():
    zone = zone_of({"type": "Point", "coordinates": [8.5, 47.5], "extent": {"radius": 3500}})
    outline = Projection(47.5, 8.5).to_plane(zone.shape).boundary
    assert 3500 <= outline.distance(shapely.Point(0, 0)) < 3500.5


@pytest.mark.parametrize(
    ("ring", "inside"),
    [
        ([[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]], [(0.2, 1), (1.8, 1)]),
        ([[0, 0], [3, 0], [3, 2], [1, 2], [1, 1], [2, 1], [2, 3], [0, 3], [0, 0]], [(1.5, 1.5)]),
        ([[0, 0], [1, 0], [5, 0], [1, 0], [1, 1], [0, 0]], [(4, 0)]),
        ([[0, 0], [2, 0]], [(1, 0)]),
    ],
    ids=["bow tie", "overlapping loop", "spike", "two points"],
)
def test_invalid_outlines_are_repaired_without_shrinking(ring, inside):
    zone = zone_of({"coordinates": [ring]})
    assert zone.shape.is_valid
    assert zone.shape.contains(shapely.MultiPoint(inside))
    assert "repaired" in zone.remarks[0]


def test_a_zone_with_no_restriction_is_never_active():
    assert not active(zone_of(type="NO_RESTRICTION"), "01T00:00", "31T00:00")


def test_a_date_window_counts_if_any_moment_of_the_span_is_in_it():
    window = {"startDateTime": "2027-03-02T10:00:00+01:00", "endDateTime": "2027-03-03T00:00:00.0Z"}
    zone = zone_of(limitedApplicability=[window])
    assert not active(zone, "02T08:00", "02T08:59")
    assert active(zone, "02T08:00", "02T09:01")
    assert active(zone, "01T00:00", "09T00:00")
    assert not active(zone, "03T00:01")


def test_a_schedule_applies_only_within_its_dates():
    periods = daily(["ANY"], "16:00:00Z", "17:00:00Z", endDateTime="2027-03-05T00:00:00Z")
    zone = zone_of(limitedApplicability=periods)
    assert active(zone, "04T16:30")
    assert active(zone, "03T18:00", "04T18:00")
    assert not active(zone, "03T17:01", "04T15:59")
    assert not active(zone, "05T16:30")


def test_weekdays_are_local_and_a_slot_may_pass_midnight():
    zone = zone_of(limitedApplicability=daily(["SUN"], "22:00:00-05:00", "02:00:00-05:00"))
    assert [active(zone, f"08T{hour:02}:30") for hour in (2, 3, 6, 7)] == [False, True, True, False]
    assert not active(zone, "07T03:30")


def test_equal_start_and_end_mean_all_day():
    zone = zone_of(limitedApplicability=daily(["ANY"], *["00:00:00.00+01:00"] * 2))
    assert all(active(zone, f"03T{hour:02}:30") for hour in range(24))
    assert not zone.remarks


@pytest.mark.parametrize(
    ("limits", "periods"),
    [
        (None, None),
        (layer(upper=None), None),
        (layer(upper="NaN"), None),
        (layer(150, 140), None),
        (layer(uom="FL"), None),
        (layer(lowerReference="WGS84"), None),
        (layer(130, 150), [{"startDateTime": "soon"}]),
        (layer(130, 150), [{"endDateTime": "2020-01-01T00:00:00"}]),
        (layer(130, 150), daily(["Montag"], "08:00:00Z", "09:00:00Z")),
        (layer(130, 150), "weekends"),
    ],
)
def test_unreadable_limits_or_times_close_the_zone_for_good(limits, periods):
    zone = zone_of({"layer": limits}, limitedApplicability=periods)
    assert (zone.floor, zone.ceiling, zone.periods) == (GROUND, UNLIMITED, ALWAYS)
    assert "unreadable" in zone.remarks[0]


@pytest.mark.parametrize(
    "geometry",
    [
        {"coordinates": []},
        {"coordinates": [[[2683000, 1248000]] * 4]},
        {"type": "Point", "coordinates": [8.5, 47.5]},
        {"type": "Arc"},
        {"type": "GeometryCollection", "geometries": []},
    ],
)
def test_a_zone_that_cannot_be_placed_is_an_error_not_a_gap(geometry):
    with pytest.raises(MapError, match=r"zones.json: zone Z2 \(feature 2\)"):
        zones_of(feature(), feature(geometry, identifier="Z2"))


def test_a_permit_opens_its_own_zone_and_only_until_it_expires():
    nightly = daily(["ANY"], "22:00:00Z", "23:00:00Z")
    zones = zones_of(feature(), feature(identifier="Z2"), feature(limitedApplicability=nightly))
    span = (datetime.fromisoformat(f"2027-03-0{day}T00:00+00:00").timestamp() for day in (2, 4))
    lifted, other, timed = permitted(zones, [Permit("Z1", *span)])
    assert not active(lifted, "02T00:00", "04T00:00")
    assert active(lifted, "01T23:59", "02T00:30")
    assert active(lifted, "03T23:30", "04T00:01")
    assert other is zones[1]
    assert [active(timed, at) for at in ("03T22:30", "04T12:00", "04T22:30")] == [
        False,
        False,
        True,
    ]


def test_a_schedule_by_the_sun_keeps_its_dates_and_heights():
    daylight = [{"day": ["ANY"], "startEvent": "SR", "endEvent": "SS"}]
    periods = [{"endDateTime": "2027-03-05T00:00:00Z", "schedule": daylight}]
    zone = zone_of({"layer": layer(130, 150)}, limitedApplicability=periods)
    assert (active(zone, "04T02:00"), active(zone, "05T12:00")) == (True, False)
    assert zone.floor.height_m == 130 and "follows the sun" in zone.remarks[0]

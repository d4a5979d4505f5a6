import json

import pytest
from pymavlink import mavwp

from firmware_bridge.export import plan_file, waypoints_file
from firmware_bridge.mission import lay_out
from firmware_bridge.route import FlightPlan, Place
from tests.firmware_bridge.rig import GROUND_M, PAD, TWO_DROPS

HOME = Place(*PAD, GROUND_M)
ZONE = ((47.0, 8.0), (47.1, 8.0), (47.1, 8.1))
PLAN = FlightPlan(tuple(TWO_DROPS), fences=(ZONE,), rally=(Place(47.3, 8.5, GROUND_M + 100),))
ITEMS = list(lay_out(TWO_DROPS).items.values())


def test_pymavlink_reads_the_waypoints_file_as_home_and_then_the_flight(tmp_path):
    path = tmp_path / "flight.waypoints"
    path.write_text(waypoints_file(PLAN, HOME))
    loader = mavwp.MAVWPLoader()
    loader.load(str(path))
    home, *read = loader.wpoints
    assert (home.x, home.y, home.z) == (*PAD, GROUND_M)
    assert [(each.command, each.frame, each.param1, each.x, each.y, each.z) for each in read] == [
        pytest.approx((item.command, item.frame, item.param1, *item.lat_lon, item.alt_m))
        for item in ITEMS
    ]


def test_a_plan_file_has_the_mission_fences_and_rally_points():
    document = json.loads(plan_file(PLAN, HOME))
    mission = document["mission"]
    assert (document["fileType"], mission["firmwareType"]) == ("Plan", 3)
    assert mission["plannedHomePosition"] == [*PAD, GROUND_M]
    assert [each["command"] for each in mission["items"]] == [item.command for item in ITEMS]
    assert mission["items"][0]["params"] == [0, 0, 0, 0, *PAD, GROUND_M + 60]
    (fence,) = document["geoFence"]["polygons"]
    assert (fence["inclusion"], fence["polygon"]) == (False, [list(each) for each in ZONE])
    assert document["rallyPoints"]["points"] == [[47.3, 8.5, 160]]


def test_a_px4_plan_has_no_payload_place_and_leaves_the_heading_free():
    items = json.loads(plan_file(PLAN, HOME, px4=True))["mission"]["items"]
    assert 94 not in {each["command"] for each in items}
    assert items[0]["params"][3] is None

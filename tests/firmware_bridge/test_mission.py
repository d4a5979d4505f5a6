import math
from dataclasses import replace

import pytest

from firmware_bridge.codec import mavlink
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import TERRAIN_ERROR_M, lay_out
from firmware_bridge.route import Action
from tests.firmware_bridge.rig import GROUND_M, TWO_DROPS, drop, landing, point

TAKEOFF = mavlink.MAV_CMD_NAV_TAKEOFF
FLY = mavlink.MAV_CMD_NAV_WAYPOINT
PLACE = mavlink.MAV_CMD_NAV_PAYLOAD_PLACE
LAND = mavlink.MAV_CMD_NAV_LAND
SPEED = mavlink.MAV_CMD_DO_CHANGE_SPEED
GRIPPER = mavlink.MAV_CMD_DO_GRIPPER


def commands(section):
    return [item.command for item in section.items.values()]


def test_a_flight_leaves_the_home_slot_free_and_closes_the_gripper_before_each_drop():
    section = lay_out(TWO_DROPS)
    delivery = [FLY, FLY, GRIPPER, PLACE, FLY]
    assert commands(section) == [TAKEOFF, SPEED, *delivery, *delivery, FLY, FLY, LAND]
    assert list(section.items) == list(range(1, 16))
    assert list(section.waypoint_at.values()) == [0, 1, 1, 2, 3, 3, 4, 5, 6, 7, 7, 8, 9, 10, 11]


def test_a_diversion_has_no_take_off_and_sets_its_own_speed():
    section = lay_out(landing(0, 0), first_seq=16, takes_off=False)
    assert commands(section) == [SPEED, FLY, FLY, LAND]
    assert list(section.items) == [16, 17, 18, 19]


def test_speed_is_commanded_only_where_it_changes():
    legs = [point(100 * i, 0, speed=speed) for i, speed in enumerate([0, 12, 12, 16])]
    items = lay_out([*legs, *landing(0, 0)]).items.values()
    assert [item.param2 for item in items if item.command == SPEED] == [12, 16]


def test_a_drop_sinks_from_the_waypoint_before_and_allows_for_terrain_error():
    place = lay_out(TWO_DROPS).items[6]
    assert (place.alt_m, place.param1) == (GROUND_M + 10, 10 + TERRAIN_ERROR_M)


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        ([], "only landing"),
        ([point(0, 0), *drop(9, 0)], "only landing"),
        ([*landing(0, 0), *landing(9, 0)], "only landing"),
        (landing(0, 0)[2:], "start with a waypoint in the air"),
        ([point(0, 0), point(0, 0, 70, Action.DROP), *landing(0, 0)], "waypoint above it"),
        ([point(0, 0), point(9, 0, speed=0), *landing(0, 0)], "waypoint 1 has a speed of 0"),
        ([point(0, 0), point(9, 0, math.nan), *landing(0, 0)], "waypoint 1 is not a place"),
        ([replace(point(0, 0), lat=91), *landing(0, 0)], "waypoint 0 is not a place"),
        ([point(0, 0), *drop(9, 0)[:3], *landing(0, 0)], "before and after"),
    ],
)
def test_a_route_that_cannot_be_flown_is_refused(route, reason):
    with pytest.raises(RequestError, match=reason):
        lay_out(route)


@pytest.mark.parametrize(
    "change",
    [{"command": FLY}, {"frame": 3}, {"lat_e7": 1}, {"lon_e7": 1}, {"alt_m": 420}, {"param1": 0}],
)
def test_a_read_back_may_lose_millimetres_but_nothing_else(change):
    item = lay_out(TWO_DROPS).items[6]
    assert item.matches(replace(item, alt_m=item.alt_m - 0.009))
    assert not item.matches(replace(item, **change))

"""What Roost relies on an autopilot to do, judged by where the aircraft truly goes.

The built-in vehicle flies all of it. So does ArduCopter SITL if ARDUCOPTER_BIN names its binary.
"""

import math
import os
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
import shapely

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.events import (
    Adopted,
    Checked,
    Diverted,
    Dropped,
    Failed,
    Held,
    Landed,
    Landing,
    Resumed,
    Returning,
)
from firmware_bridge.preflight import Needs
from firmware_bridge.route import Action, Escape, FlightPlan, Place, Release, without_drops
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sitl.fleet import SitlFleet
from tests.firmware_bridge.rig import FRAME, GROUND_M, PAD, Rig, point

CRUISE_M = 40.0
BINARY = os.environ.get("ARDUCOPTER_BIN")
SITL = pytest.param("sitl", marks=pytest.mark.skipif(not BINARY, reason="set ARDUCOPTER_BIN"))
everywhere = pytest.mark.parametrize("rig", ["arducopter", "px4", SITL], indirect=True)
on_arducopter = pytest.mark.parametrize("rig", ["arducopter", SITL], indirect=True)


def ground_m(lat, lon):
    """Level, then rising 15 m to a shelf in the north."""
    return GROUND_M + min(max(FRAME.to_metres(lat, lon)[1] - 350, 0) / 10, 15)


def over(east, north, height=CRUISE_M, action=Action.FLY):
    rise = ground_m(*FRAME.to_degrees(east, north)) - GROUND_M
    return point(east, north, rise + height, action, speed=12.0)


def drop(east, north):
    above = over(east, north)
    return above, over(east, north, 6), over(east, north, 0, Action.DROP), above


def landing(east, north):
    return over(east, north), over(east, north, 6), over(east, north, 0, Action.LAND)


# East, then north round a zone. The drops are waypoints 3 and 7, and the corner is 1.
ROUTE = (over(0, 0), *drop(300, 0), *drop(300, 200), *landing(100, 200))
ZONE = shapely.box(30, 70, 220, 130)
PLAN = FlightPlan(
    ROUTE,
    escapes=(Escape(0, without_drops(ROUTE)), Escape(1, (over(300, 0), *landing(450, -100)))),
    fences=(tuple(FRAME.to_degrees(*corner) for corner in ZONE.exterior.coords[:4]),),
    rally=(Place(*PAD, GROUND_M),),
)


@pytest.fixture
def rig(request):
    if request.param != "sitl":
        yield prepared(Rig(ground_m=ground_m, px4=request.param == "px4"))
        return
    with closing(SitlFleet(Path(BINARY), ground_m, lambda *at: (0.0, 0.0), seed=0)) as fleet:
        yield prepared(Rig(fleet=fleet))


def prepared(rig):
    vehicle = rig.vehicle
    vehicle.terrain, vehicle.needs = ground_m, Needs(3, 2, cruise_ms=16)
    vehicle.check()
    rig.expect(Checked)
    vehicle.configure()
    assert rig.expect(Checked).findings == ()
    return rig


def cruising(rig, plan=PLAN):
    rig.launch(plan)
    rig.run_until(lambda: rig.offset()[0] > 80)


def run_low(rig):
    """Seconds above the failsafe: ArduCopter ignores a threshold that its gauge is reset past."""
    rig.copter.energy_wh = 0.1015 * rig.copter.airframe.battery_wh


def at(east, north):
    return pytest.approx((east, north), abs=3)


def keeps_to(track, route, metres=6):
    line = shapely.LineString([FRAME.to_metres(each.lat, each.lon) for each in route])
    return max(line.distance(shapely.Point(place[:2])) for place in track) < metres


def climbs_in_place(track, east, north):
    away = next(place for place in track if math.dist(place[:2], (east, north)) > 10)
    return away[2] > CRUISE_M - 3


@everywhere
def test_each_parcel_is_released_at_its_drop_and_it_lands_on_a_higher_pad(rig):
    route = (*ROUTE[:-3], over(300, 350), *landing(300, 600))
    rig.launch(replace(PLAN, route=route, escapes=()))
    track = rig.track(lambda: rig.has(Landed))
    assert rig.events == [Dropped(1, 3, True), Dropped(1, 7, True), Landed(1)]
    assert [FRAME.to_metres(*each[1:]) for each in rig.copter.releases] == [
        at(300, 0),
        at(300, 200),
    ]
    assert keeps_to(track, route)
    assert max(place[2] for place in track) == pytest.approx(CRUISE_M + 15, abs=2)
    assert rig.offset() == at(300, 600)
    assert not rig.copter.crashed


@everywhere
def test_it_keeps_its_height_when_its_altitude_disagrees_with_the_terrain_file(rig):
    rig.vehicle.terrain = lambda lat, lon: ground_m(lat, lon) - 15
    cruising(rig, [replace(each, alt_amsl_m=each.alt_amsl_m - 15) for each in ROUTE])
    assert rig.copter.alt_amsl_m == pytest.approx(GROUND_M + CRUISE_M, abs=1)


@everywhere
def test_an_escape_is_taken_at_its_branch(rig):
    rig.launch(PLAN)
    rig.vehicle.escape(1)
    track = rig.track(lambda: rig.has(Landed))
    assert rig.events == [Diverted(1), Landed(1)]
    assert keeps_to(track, (ROUTE[0], *PLAN.escapes[1].route))
    assert (rig.offset(), rig.copter.parcels) == (at(450, -100), [1.0, 2.0])


@everywhere
def test_an_escape_from_a_drop_climbs_in_place(rig):
    rig.launch(PLAN)
    rig.run_until(lambda: rig.vehicle.waypoint == 2 and rig.copter.alt_amsl_m < GROUND_M + 15)
    rig.vehicle.escape(0)
    track = rig.track(lambda: rig.has(Landed))
    assert rig.events == [Diverted(1), Landed(1)]
    assert climbs_in_place(track, 300, 0)
    assert (rig.offset(), rig.copter.parcels) == (at(100, 200), [1.0, 2.0])


@everywhere
def test_a_diversion_from_a_drop_climbs_in_place_and_delivers_elsewhere(rig):
    rig.launch(PLAN)
    rig.run_until(lambda: rig.vehicle.waypoint == 2 and rig.copter.alt_amsl_m < GROUND_M + 20)
    rig.vehicle.divert((*drop(400, 0), *landing(400, -100)))
    track = rig.track(lambda: rig.has(Landed))
    assert rig.events == [Diverted(1), Dropped(1, 2, True), Landed(1)]
    assert climbs_in_place(track, 300, 0)
    assert [FRAME.to_metres(*each[1:]) for each in rig.copter.releases] == [at(400, 0)]


@everywhere
def test_a_hold_stops_it_and_resuming_restores_its_speed(rig):
    cruising(rig)
    rig.vehicle.hold()
    rig.expect(Held)
    rig.run(12)
    held_at = rig.offset()
    rig.run(10)
    assert rig.offset() == at(*held_at)
    assert rig.vehicle.held and rig.vehicle.telemetry.in_mission
    rig.vehicle.resume()
    rig.expect(Resumed)
    rig.run_until(lambda: rig.offset()[0] > 220)
    assert math.hypot(*rig.copter.velocity) == pytest.approx(12, abs=1)


@everywhere
def test_a_route_staged_under_a_pilot_is_flown_only_once_they_hand_back(rig):
    cruising(rig)
    rig.copter.inject(Fault.PILOT)
    rig.run(10)
    held_at = rig.offset()
    rig.vehicle.stage(route := (over(*held_at), *landing(held_at[0], -200)))
    rig.expect(Diverted)
    rig.run(3)
    assert rig.vehicle.piloted and rig.offset() == at(*held_at)
    track = rig.track(lambda: rig.has(Landed))
    assert keeps_to(track, route) and rig.events == [Diverted(1), Landed(1)]
    assert (rig.offset(), rig.copter.parcels) == (at(held_at[0], -200), [1.0, 2.0])


@on_arducopter
def test_a_hold_moves_to_a_place_even_within_a_fence_and_then_flies_on(rig):
    cruising(rig)
    rig.vehicle.hold(over(200, 100, CRUISE_M + 15))
    rig.expect(Held)
    rig.run(40)
    assert rig.offset() == at(200, 100)
    assert rig.copter.alt_amsl_m == pytest.approx(GROUND_M + CRUISE_M + 15, abs=1)
    rig.vehicle.resume()
    assert rig.expect(Dropped) == Dropped(1, 3, True)
    assert rig.events == [Held(1), Resumed(1), Dropped(1, 3, True)]


@on_arducopter
def test_a_diversion_that_is_uploaded_during_a_step_carries_on_from_it(rig):
    cruising(rig)
    rig.vehicle.hold(end := over(100, -350))
    rig.expect(Held)
    rig.run_until(lambda: rig.offset()[1] < -60)
    rig.vehicle.divert(route := (end, *landing(300, -350)))
    track = rig.track(lambda: rig.has(Landed))
    assert all(b[1] < a[1] + 0.5 for a, b in pairwise(track)) and rig.offset() == at(300, -350)
    assert keeps_to(track, (over(*track[0][:2]), *route))


@everywhere
@pytest.mark.parametrize("restarted", [False, True])
def test_a_diversion_lifts_the_fence_that_it_crosses_and_no_other(rig, restarted):
    other = tuple(FRAME.to_degrees(*corner) for corner in ((-90, 0), (-50, 0), (-70, 50)))
    cruising(rig, replace(PLAN, fences=(*PLAN.fences, other)))
    rig.vehicle.hold()
    rig.expect(Held)
    if restarted:
        rig.restart_station()
        rig.vehicle.adopt()
        rig.expect(Adopted)
    route = over(120, 0), *landing(120, 100)
    rig.tap.sent.clear()
    rig.vehicle.divert(route)
    rig.expect(Diverted)
    assert {each.count for each in rig.sent("MISSION_COUNT") if each.mission_type} == {3}
    rig.run_until(lambda: rig.vehicle.waypoint == 1)
    assert keeps_to(rig.track_down(), route)
    assert rig.offset() == at(120, 100)


@everywhere
def test_a_link_lost_in_a_hold_leads_along_the_return_path(rig):
    cruising(rig)
    rig.vehicle.hold()
    rig.expect(Held)
    rig.cut()
    rig.run(9)
    rig.run_until(lambda: math.hypot(*rig.copter.velocity) > 8)
    rig.tap.mend()
    rig.expect(Returning)
    rig.vehicle.escape(0)
    assert keeps_to(rig.track_down(), ROUTE)
    assert rig.has(Failed)
    assert rig.copter.parcels == [1.0, 2.0]


@everywhere
def test_a_link_lost_on_the_way_changes_nothing(rig):
    cruising(rig)
    rig.cut()
    track = rig.track(lambda: rig.offset()[0] < 200 and rig.offset()[1] > 100) + rig.track_down()
    assert keeps_to(track, ROUTE)
    assert (rig.offset(), rig.copter.parcels) == (at(100, 200), [])


@everywhere
def test_a_landing_on_command_survives_a_lost_link(rig):
    cruising(rig)
    rig.vehicle.land()
    rig.expect(Landing)
    rig.cut()
    rig.track_down()
    assert 80 < rig.offset()[0] < 160
    assert not rig.copter.crashed


@on_arducopter
def test_a_low_battery_in_a_drop_climbs_in_place_and_follows_the_return_path(rig):
    rig.launch(PLAN)
    rig.run_until(lambda: rig.vehicle.waypoint == 3)
    run_low(rig)
    track = rig.track(lambda: rig.has(Landed))
    assert rig.events == [Returning(1), Landed(1)]
    assert climbs_in_place(track, 300, 0) and keeps_to(track, ROUTE)
    assert rig.offset() == at(100, 200)
    assert rig.copter.parcels == [1.0, 2.0]


@on_arducopter
def test_a_low_battery_on_a_leg_that_will_be_retraced_turns_it_round(rig):
    way = over(0, 0), over(100, 0)
    cruising(rig, FlightPlan((*way, *drop(400, 0), way[1], *landing(100, -60))))
    rig.run_until(lambda: rig.offset()[0] > 150)
    run_low(rig)
    assert max(east for east, _, _ in rig.track_down()) < 350
    assert rig.offset() == at(100, -60)


@on_arducopter
def test_a_failsafe_never_joins_a_half_written_diversion(rig):
    cruising(rig)
    rig.vehicle.hold()
    rig.expect(Held)
    rig.run(10)
    rig.tap.sent.clear()
    rig.tap.lose_up = lambda message: len(rig.sent("MISSION_ITEM_INT")) > 4
    rig.vehicle.divert((over(*rig.offset()), over(100, -200), *landing(0, -200)))
    assert keeps_to(rig.track_down(), ROUTE)
    assert rig.offset() == at(100, 200)


@everywhere
def test_a_flight_with_no_fences_replaces_one_that_had_some(rig):
    rig.load(PLAN)
    rig.launch((over(0, 0), *landing(120, 100)))
    rig.expect(Landed)
    assert rig.offset() == at(120, 100)


@on_arducopter
def test_a_plain_return_goes_round_the_fence(rig):
    route = (over(0, 0), over(300, 0), over(300, 200), over(150, 200), *landing(-200, 200))
    rig.launch(replace(PLAN, route=route, escapes=()))
    rig.run_until(lambda: rig.vehicle.waypoint == 4)
    rig.select(Mode.RTL)
    track = rig.track_down()
    assert not any(shapely.contains_xy(ZONE, *place[:2]) for place in track)
    assert rig.offset() == at(0, 0)


@on_arducopter
def test_a_plain_return_takes_the_nearest_rally_point_and_not_the_pad_that_it_left(rig):
    pads = (Place(*FRAME.to_degrees(east, -40), GROUND_M) for east in (-400, 300))
    cruising(rig, replace(PLAN, rally=tuple(pads)))
    rig.select(Mode.RTL)
    rig.track_down()
    assert rig.offset() == at(300, -40)


@everywhere
def test_the_landing_after_a_lost_gps_is_not_overridden(rig):
    cruising(rig)
    rig.copter.inject(Fault.GPS)
    rig.run_until(lambda: not rig.vehicle.telemetry.in_mission)
    rig.vehicle.hold()
    rig.expect(Landed)
    assert [type(event) for event in rig.events] == [Failed, Landed]


@on_arducopter
def test_a_drop_that_finds_no_ground_keeps_its_parcel(rig):
    above, low = over(150, 0), over(150, 0, 25)
    rig.launch((over(0, 0), above, low, over(150, 0, 20, Action.DROP), *landing(150, 0)))
    assert rig.expect(Dropped) == Dropped(1, 3, confirmed=False, kept=True)
    assert rig.copter.parcels == [1.0, 2.0]


@on_arducopter
def test_a_winch_lets_go_without_descending(rig):
    rig.set_parameter("WINCH_TYPE", 1)
    rig.set_parameter("SERVO10_FUNCTION", 88)
    rig.run(3)
    rig.copter.inject(Fault.REBOOT)
    rig.run(60)
    rig.launch(replace(PLAN, release=Release.WINCH))
    rig.run_until(lambda: rig.vehicle.waypoint == 2)
    track = rig.track(lambda: rig.vehicle.waypoint == 9)
    assert rig.events == [Dropped(1, 3, True), Dropped(1, 7, True)]
    assert min(place[2] for place in track) > 4
    assert rig.copter.parcels == []


@everywhere
def test_a_restarted_station_reads_the_flight_back_and_can_still_escape(rig):
    cruising(rig)
    rig.restart_station()
    rig.vehicle.adopt()
    rig.expect(Adopted)
    assert len(rig.vehicle.route) == len(ROUTE)
    for read, sent in zip(rig.vehicle.route, ROUTE, strict=True):
        assert read.over(sent) and read.action is sent.action
        assert read.alt_amsl_m == pytest.approx(sent.alt_amsl_m, abs=0.1)
    assert rig.expect(Dropped) == Dropped(1, 3, True)
    if rig.vehicle.escapes:
        rig.vehicle.escape(1)
    else:  # PX4 does not carry them.
        rig.vehicle.divert(PLAN.escapes[1].route)
    rig.expect(Landed)
    assert rig.offset() == at(450, -100)

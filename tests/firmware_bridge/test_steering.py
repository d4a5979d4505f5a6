"""Escapes, holds and landings on command, above all when the link dies in the middle of them."""

import math
from dataclasses import replace

import pytest

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.codec import mavlink
from firmware_bridge.events import (
    Adopted,
    Diverted,
    Dropped,
    Failed,
    Held,
    Landed,
    Landing,
    Request,
)
from firmware_bridge.return_path import MARKER
from firmware_bridge.route import Escape, FlightPlan, Release, without_drops
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.program import nearest_return
from tests.firmware_bridge.rig import GROUND_M, Rig, drop, is_command, landing, point

SWITCH = mavlink.MAV_CMD_DO_SET_MISSION_CURRENT
ROUTE = (point(0, 0), point(200, 0), *drop(400, 0), *landing(400, 200))  # The drop is waypoint 4.
BRANCH = Escape(1, (point(200, 0), *landing(200, -150)))
PLAN = FlightPlan(ROUTE, (Escape(0, without_drops(ROUTE)), BRANCH))
DIVERSION = (point(200, 0), *drop(200, 100), *landing(100, 100))
PADS = [(400, 200), (200, -150), (100, 100)]


def cruising(plan=PLAN, **options):
    rig = Rig(**options)
    rig.launch(plan)
    rig.fleet.step(rig.now_s + 32)  # Sixty metres out.
    rig.now_s += 32
    rig.run(1)
    rig.tap.sent.clear()
    return rig


def held(rig):
    rig.vehicle.hold()
    rig.expect(Held)
    rig.tap.sent.clear()
    return rig


MANOEUVRES = {
    "escape": lambda rig: rig.vehicle.escape(1),
    "divert": lambda rig: rig.vehicle.divert(DIVERSION),
    "hold": lambda rig: rig.vehicle.hold(),
    "resume": lambda rig: held(rig).vehicle.resume(),
    "escape from a hold": lambda rig: held(rig).vehicle.escape(1),
    "divert from a hold": lambda rig: held(rig).vehicle.divert(landing(100, 100)),
}


def talk(rig):
    return [message for message in rig.tap.sent if message.get_type() != "HEARTBEAT"]


@pytest.mark.parametrize("px4", [False, True])
@pytest.mark.parametrize("name", MANOEUVRES)
def test_a_link_that_dies_for_good_after_any_message_leaves_it_landing_on_a_pad(name, px4):
    whole = cruising(px4=px4)
    MANOEUVRES[name](whole)
    whole.run_until(lambda: not whole.vehicle.busy)
    # Reading changes nothing aboard, and a write takes effect with its item.
    steps = [
        number
        for number, message in enumerate(talk(whole), 1)
        if message.get_type() == "MISSION_ITEM_INT"
        or (
            message.get_type() == "COMMAND_LONG"
            and message.command != mavlink.MAV_CMD_REQUEST_MESSAGE
        )
    ]
    assert steps
    for step in [0, *steps]:
        rig = cruising(px4=px4)
        if "from a hold" in name or name == "resume":
            held(rig)
        rig.tap.lose_up = lambda _, rig=rig, step=step: rig.vehicle.busy and len(talk(rig)) > step
        MANOEUVRES[name](rig)
        rig.run_until(lambda rig=rig, step=step: len(talk(rig)) >= step)
        rig.fleet.link.autopilots[1]._reporter.reboot()  # Its streams only cost time from here.
        rig.fleet.step(rig.now_s + 330)  # No station at all.
        pads = PADS + [(400, 0), (200, 100)] * px4  # PX4's return ends at the next landing.
        assert min(math.dist(rig.offset(), pad) for pad in pads) < 1, f"after message {step}"
        assert not (rig.copter.airborne or rig.copter.crashed)
        assert len(rig.copter.releases) <= 1


def test_an_escape_is_one_command_and_no_upload():
    rig = cruising()
    rig.vehicle.escape(0)
    assert rig.run_until(lambda: rig.events) <= 0.5
    assert sum(is_command(message, SWITCH) for message in rig.tap.sent) == 1
    assert not rig.sent("MISSION_ITEM_INT")
    assert (rig.vehicle.route, rig.vehicle.waypoint) == (PLAN.escapes[0].route, 1)
    assert rig.vehicle.escapes == ()


def test_just_past_a_branch_it_turns_back_and_further_on_it_refuses():
    rig = cruising()
    rig.run_until(lambda: rig.offset()[0] > 250)
    rig.vehicle.escape(1)
    assert max(abs(north) for east, north, _ in rig.track_down() if east > 210) < 3
    rig = cruising()
    rig.run_until(lambda: rig.vehicle.waypoint == 3)
    rig.vehicle.escape(1)
    assert rig.expect(Failed).reason == "the vehicle has passed that escape"


def test_a_branch_to_another_pad_is_a_return_path_only_once_taken():
    rig = cruising()
    items = rig.fleet.link.autopilots[1]._store.items
    own = rig.vehicle._flight.mission.sections[2].seqs(0)[0] - 1
    assert not MARKER.matches(items[own])
    rig.vehicle.escape(1)
    rig.run_until(lambda: rig.offset()[1] < -40)
    assert MARKER.matches(items[own])
    rig.copter.energy_wh = 69
    rig.track_down()
    assert rig.offset() == pytest.approx((200, -150), abs=1)


def test_a_failsafe_on_a_diversion_keeps_to_it_and_makes_no_drop():
    rig = cruising()
    rig.vehicle.divert((point(200, 0), *drop(200, 300), *landing(0, 300)))
    rig.run_until(lambda: rig.offset()[1] > 100)
    rig.copter.energy_wh = 69
    rig.expect(Landed)
    assert (rig.offset(), rig.copter.releases) == (pytest.approx((0, 300), abs=1), [])


@pytest.mark.parametrize("trouble", ["battery", "escape"])
@pytest.mark.parametrize("spur", [(), (point(0, 300),)])
def test_on_the_way_back_along_its_own_track_it_is_not_sent_out_again(spur, trouble):
    north = 300 * len(spur)
    way = (point(0, 0), *spur, point(300, north))
    route = (*way, *drop(600, north), *way[:0:-1], *landing(-100 * len(spur), 0))
    rig = Rig()
    rig.launch(FlightPlan(route, (Escape(0, without_drops(route)),)))
    rig.run_until(lambda: rig.copter.releases and rig.offset()[0] < 450)
    if trouble == "battery":
        rig.copter.energy_wh = 69
    else:
        rig.vehicle.escape(0)
    assert max(east for east, _, _ in rig.track_down()) < 450
    assert rig.offset() == pytest.approx((-100 * len(spur), 0), abs=1)


def test_an_escape_joined_midway_is_flown_at_its_own_speed():
    slow = tuple(replace(each, speed_ms=8.0) for each in without_drops(ROUTE))
    rig = cruising(FlightPlan(ROUTE, (Escape(0, slow),)))
    rig.vehicle.escape(0)
    rig.run_until(lambda: rig.offset()[0] > 300)
    assert math.hypot(*rig.copter.velocity) == pytest.approx(8)


@pytest.mark.parametrize("first", [MANOEUVRES["divert"], lambda rig: rig.vehicle.escape(0)])
def test_a_second_change_of_route_still_climbs_out_of_the_drop(first):
    rig = cruising()
    rig.run_until(lambda: rig.copter.alt_amsl_m < GROUND_M + 8)
    first(rig)
    rig.expect(Diverted)
    rig.vehicle.divert(landing(800, 0))
    away = rig.track(lambda: rig.offset()[0] > 420)[-1]
    assert away[2] == pytest.approx(60, abs=1)


def test_a_landing_supersedes_an_upload():
    rig = cruising()
    rig.vehicle.divert(DIVERSION)
    rig.vehicle.land()
    rig.expect(Landed)
    assert rig.events == [Failed(1, Request.DIVERT, "superseded by land"), Landing(1), Landed(1)]


def test_a_new_request_waits_for_the_verdict_on_a_switch():
    rig = cruising()
    rig.tap.lose_down = lambda _: any(is_command(message, SWITCH) for message in rig.tap.sent)
    rig.vehicle.escape(0)
    rig.run(2)
    rig.vehicle.hold()
    rig.tap.mend()
    rig.expect(Held)
    assert rig.events == [Diverted(1), Held(1)]


@pytest.mark.parametrize("request_name", ["hold", "resume", "land"])
@pytest.mark.parametrize("cause", ["pilot", "battery", "return"])
def test_a_failsafe_or_a_pilot_is_never_overridden(cause, request_name):
    rig = cruising()
    if cause == "pilot":
        rig.copter.inject(Fault.PILOT)
    elif cause == "battery":
        rig.copter.energy_wh = 69
    else:
        rig.select(Mode.RTL)
    rig.run(2)
    getattr(rig.vehicle, request_name)()
    rig.expect(Failed)
    assert not any(is_command(message, mavlink.MAV_CMD_DO_SET_MODE) for message in rig.tap.sent)


def test_an_unheard_takeover_is_not_overridden_either():
    rig = cruising()
    rig.tap.lose_down = lambda message: True
    rig.run(2)
    rig.copter.inject(Fault.PILOT)
    rig.vehicle.hold()
    rig.run(3)
    rig.tap.mend()
    rig.expect(Failed)
    assert not any(is_command(message, mavlink.MAV_CMD_DO_SET_MODE) for message in rig.tap.sent)


def test_the_speed_is_restored_when_a_pilot_hands_back():
    rig = cruising(FlightPlan(tuple(replace(each, speed_ms=10.0) for each in ROUTE)))
    rig.copter.inject(Fault.PILOT)
    rig.run_until(lambda: rig.offset()[0] > 300)
    assert math.hypot(*rig.copter.velocity) == pytest.approx(10)


@pytest.mark.parametrize("height_m", [5, 0.1])
def test_a_hold_in_a_drop_releases_one_parcel_once(height_m):
    rig = cruising()
    rig.run_until(lambda: rig.copter.alt_amsl_m < GROUND_M + height_m)
    rig.run(1.5)
    held(rig).run(10)
    rig.vehicle.resume()
    rig.expect(Landed)
    assert [event for event in rig.events if isinstance(event, Dropped)] == [Dropped(1, 4, True)]
    assert rig.copter.parcels == [2.0]


def test_it_does_not_leave_with_the_winch_line_out():
    rig = cruising(replace(PLAN, release=Release.WINCH))
    rig.run_until(lambda: rig.vehicle.waypoint == 4)
    rig.vehicle.escape(0)
    assert rig.run_until(lambda: rig.has(Diverted)) > 40
    assert rig.events == [Dropped(1, 4, True), Diverted(1)]


@pytest.mark.parametrize("px4", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_hold_and_an_escape_survive_a_bad_link(seed, px4):
    rig = Rig(seed, px4=px4)
    rig.launch(PLAN)
    link = rig.fleet.link
    link.loss, link.jitter_s, link.duplication = 0.3, 0.3, 0.2
    rig.run_until(lambda: rig.offset()[0] > 20)
    held(rig).vehicle.escape(1)
    rig.expect(Landed)
    assert rig.events == [Held(1), Diverted(1), Landed(1)]
    assert rig.offset() == pytest.approx((200, -150), abs=1)


def test_a_failsafe_does_not_rejoin_the_route_that_a_diversion_replaced():
    rig = cruising()
    rig.run_until(lambda: rig.offset()[0] > 300)
    rig.vehicle.divert((point(300, 1), point(100, 1), *landing(100, -200)))
    rig.run_until(lambda: not rig.vehicle.busy)
    autopilot = rig.fleet.link.autopilots[1]
    items, locate = autopilot._store.items, autopilot._navigator.locate
    drifted = (250.0, 0.0, GROUND_M + 60)  # A metre from its own line, and on the old one.
    assert locate(items[nearest_return(items, drifted, locate)])[0] == pytest.approx(100, abs=1)


def test_an_escape_taken_after_a_restart_becomes_the_return_path():
    rig = cruising()
    rig.restart_station()
    rig.vehicle.adopt()
    rig.expect(Adopted)
    rig.vehicle.escape(1)
    rig.run_until(lambda: rig.offset()[1] < -40)
    rig.copter.energy_wh = 69
    rig.track_down()
    assert rig.offset() == pytest.approx((200, -150), abs=1)


def test_a_battery_failsafe_that_shows_as_auto_is_not_overridden():
    rig = cruising()
    rig.vehicle.escape(0)
    rig.expect(Diverted)
    rig.fleet.link.autopilots[1]._state.battery_failsafe = True
    rig.run(3)
    rig.vehicle.hold()
    rig.run(3)
    assert rig.has(Failed) and not rig.vehicle.telemetry.in_mission

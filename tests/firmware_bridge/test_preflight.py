"""Parameters, health, altitude, terrain and fences: all that is settled before a launch."""

import math
from dataclasses import replace

import pytest

from firmware_bridge.codec import mavlink
from firmware_bridge.events import Checked, Failed, Landed
from firmware_bridge.fences import fitting
from firmware_bridge.link import Path
from firmware_bridge.parameters import Parameter
from firmware_bridge.preflight import Needs
from firmware_bridge.route import Escape, FlightPlan, Release
from firmware_bridge.sim import mission_store
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import FRAME, GROUND_M, TWO_DROPS, Rig, is_command, landing, point

PLAN = FlightPlan(tuple(TWO_DROPS))


def flat(lat, lon):
    return GROUND_M


def ring(corners, east=-500):
    turns = [2 * math.pi * corner / corners for corner in range(corners)]
    return tuple(FRAME.to_degrees(east + 40 * math.cos(a), 40 * math.sin(a)) for a in turns)


def refusal(rig, plan=PLAN):
    rig.vehicle.load(plan)
    return rig.expect(Failed).reason


@pytest.mark.parametrize(
    ("px4", "name", "wrong", "right"),
    [
        (False, "FS_GCS_ENABLE", 7, 6),
        (False, "FS_OPTIONS", 33, 27),  # The owner's other bits stay.
        (False, "BATT_FS_LOW_ACT", 0, 6),
        (False, "BATT_LOW_MAH", 0, 1556),
        (False, "FENCE_TYPE", 7, 4),
        (False, "MIS_OPTIONS", 4, 0),
        (False, "ARMING_CHECK", 0, 1),
        (False, "RTL_ALT_FINAL", 500, 0),
        (False, "RALLY_LIMIT_KM", 0.3, 0),
        (False, "WPNAV_SPEED_DN", 150, 200),
        (False, "WPNAV_SPEED", 1000, 1600),
        (False, "LAND_SPEED", 200, 50),
        (False, "RALLY_INCL_HOME", 1, 0),
        (True, "RTL_TYPE", 0, 2),
        (True, "BAT_CRIT_THR", 0.01, 0.1),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_remedy_and_set_only_when_told(
    px4, name, wrong, right
):
    rig = Rig(px4=px4)
    rig.vehicle.needs, rig.parameters[name] = Needs(3, 2, cruise_ms=16), wrong
    assert refusal(rig).endswith(f"set {name} to {right}")
    assert not rig.sent("PARAM_SET") and not rig.sent("MISSION_COUNT")
    rig.vehicle.configure()
    assert rig.expect(Checked).findings == ()
    assert rig.parameters[name] == pytest.approx(right)
    rig.load(PLAN)


def test_only_changes_that_the_operator_has_seen_are_made():
    rig = Rig()
    rig.parameters["OA_TYPE"] = 0
    assert refusal(rig).endswith("set OA_TYPE to 2, then reboot")
    rig.parameters["FENCE_ENABLE"] = 0
    rig.vehicle.configure()
    assert [finding.changes for finding in rig.expect(Checked).findings] == [(("FENCE_ENABLE", 1),)]


def test_a_missing_parameter_asks_for_the_right_firmware():
    rig = Rig()
    del rig.parameters["OA_TYPE"]
    assert refusal(rig) == "it has no parameter OA_TYPE: install ArduCopter 4.6"


def test_px4_sends_an_integers_bytes():
    wire = Parameter(2, mavlink.MAV_PARAM_TYPE_INT32).to_wire(bytewise=True)
    assert wire == pytest.approx(2.8e-45, rel=0.01, abs=0)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault.GPS, "GPS lost: give it a clear view"),
        (Fault.SENSOR, "compass failed"),
        (Fault.GAUGE, "the battery reads 100%, but 48.0 V means at most 78%: fit a fully charged"),
    ],
)
def test_ill_health_is_refused(fault, reason):
    rig = Rig()
    rig.copter.inject(fault)
    assert refusal(rig).startswith(reason)


@pytest.mark.parametrize("px4", [False, True])
@pytest.mark.parametrize("error_m", [20, -12])
def test_an_altitude_error_is_measured_on_the_pad_and_flown_out(error_m, px4):
    rig = Rig(alt_error_m=error_m, px4=px4)
    rig.vehicle.terrain = flat
    rig.launch()
    rig.run_until(lambda: rig.offset()[0] > 200)
    assert rig.copter.alt_amsl_m == pytest.approx(GROUND_M + 60, abs=0.1)
    assert rig.vehicle.telemetry.alt_amsl_m == pytest.approx(GROUND_M + 60, abs=0.1)
    rig.restart_station()
    rig.vehicle.adopt()
    rig.run_until(lambda: rig.vehicle.route)
    rig.vehicle.divert([point(400, 0), *landing(400, 400)])
    rig.run_until(lambda: rig.offset()[1] > 200)
    assert rig.copter.alt_amsl_m == pytest.approx(GROUND_M + 60, abs=0.1)


def test_an_altitude_that_is_far_off_or_drifts_is_refused():
    rig = Rig(alt_error_m=47)  # As from heights above the ellipsoid.
    rig.vehicle.terrain = flat
    assert "+47 m off the terrain file" in refusal(rig)
    rig.vehicle.terrain = lambda lat, lon: GROUND_M + 40
    rig.load(PLAN)
    rig.vehicle.terrain = lambda lat, lon: GROUND_M + 45
    rig.vehicle.launch()
    assert "drifted 5 m" in rig.expect(Failed).reason


def test_terrain_is_served_in_rows_from_the_south_west_and_whole_beyond_the_file():
    def slope(lat, lon):
        east, north = FRAME.to_metres(lat, lon)
        return GROUND_M + east / 100 + north / 10 if north < 900 else math.nan

    rig = Rig(loss=0.2)
    rig.vehicle.terrain = slope
    rig.load(PLAN)
    tiles = {(m.lat, m.lon, m.gridbit): m.data for m in rig.sent("TERRAIN_DATA")}
    assert tiles and len(tiles) % 56 == 0
    lat, lon, _ = min(tiles)
    first, east, north = (tiles[lat, lon, tile] for tile in (0, 1, 8))
    assert first[0] == round(slope(lat / 1e7, lon / 1e7))
    rises = [first[1], first[4], east[0], north[0]]
    assert [each - first[0] for each in rises] == pytest.approx([1, 10, 4, 40], abs=1)


def test_terrain_keeps_to_the_vehicles_share_of_a_radio():
    rig = Rig()
    rig.vehicle.terrain = flat
    rig.vehicle.follow(Path(bytes_per_s=220))
    start_s = rig.now_s
    rig.load(PLAN)
    assert 0 < 55 * len(rig.sent("TERRAIN_DATA")) <= 220 * (rig.now_s - start_s)


def test_a_load_fails_until_the_terrain_is_aboard():
    rig = Rig()
    rig.vehicle.terrain = flat
    rig.tap.lose_up = lambda message: message.get_type() == "TERRAIN_DATA"
    assert "not storing terrain" in refusal(rig)


def test_the_nearest_fences_that_fit_are_kept_whole():
    assert len(fitting([ring(4)] * 20)) == 16
    assert fitting([ring(70), ring(60), ring(10), ring(8)]) == (ring(60), ring(8))


def test_a_smaller_board_gets_fewer_fences(monkeypatch):
    monkeypatch.setattr(mission_store, "_FENCE_BYTES", 150)
    rig = Rig()
    rig.load(replace(PLAN, fences=tuple(ring(4, -100 * n) for n in range(1, 10))))
    assert [m.count for m in rig.sent("MISSION_COUNT") if m.mission_type == 1][-1] == 16


def test_the_last_flights_fence_is_replaced_even_by_none():
    rig = Rig()
    rig.load(replace(PLAN, fences=(ring(4, east=0),)))
    rig.vehicle.launch()
    assert "breaching Polygon fence" in rig.expect(Failed).reason
    rig.launch([point(0, 0), *landing(0, 0)])
    rig.expect(Landed)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"fences": (ring(2),)}, "three or more corners"),
        ({"escapes": (Escape(1, tuple(landing(0, 0))),)}, "does not start at waypoint 1"),
        ({"escapes": (Escape(0, tuple(TWO_DROPS)),)}, "must have no drops"),
        (
            {"route": (*[point(n, 0) for n in range(330)], *landing(0, 0))},
            "the autopilot holds 650",
        ),
    ],
)
def test_a_plan_that_cannot_be_carried_is_refused(change, reason):
    assert reason in refusal(Rig(), replace(PLAN, **change))


def test_px4_has_no_winch():
    assert "cannot release by winch" in refusal(Rig(px4=True), replace(PLAN, release=Release.WINCH))


@pytest.mark.parametrize("obeys", [True, False])
def test_a_parameter_that_needs_a_reboot_holds_it_back_until_it_has_had_one(obeys):
    rig = Rig()
    rig.run(20)
    rig.parameters["GRIP_ENABLE"] = 0
    assert refusal(rig).endswith("then reboot")
    reboot = mavlink.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN
    rig.tap.lose_up = lambda message: not obeys and is_command(message, reboot)
    rig.vehicle.configure()
    remedies = [finding.remedy for finding in rig.expect(Checked).findings]
    assert remedies == ([] if obeys else ["restart the autopilot"])
    assert rig.vehicle.telemetry.reboots == obeys


def test_a_gripper_that_is_enabled_but_of_no_type_is_refused():
    rig = Rig()
    rig.parameters["GRIP_TYPE"] = 0
    assert refusal(rig).endswith("set GRIP_TYPE for this aircraft, then reboot")

"""Telling a delivery from a failed release, and taking up a flight after a restart."""

from dataclasses import replace

import pytest

from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.events import Adopted, Diverted, Dropped, Failed, Held, Landed, Returning
from firmware_bridge.route import Action, FlightPlan, Release
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import GROUND_M, TWO_DROPS, Rig, drop, landing, point

WEIGHED = [
    replace(each, parcel_share={3: 1 / 12.5, 7: 2 / 11.5}.get(index, 0.0))
    for index, each in enumerate(TWO_DROPS)
]


def drops(rig):
    rig.expect(Landed)
    return [(each.confirmed, each.kept) for each in rig.events if isinstance(each, Dropped)]


@pytest.mark.parametrize("px4", [False, True])
def test_a_jammed_gripper_is_found_out_by_weight(px4):
    rig = Rig(px4=px4, wind=(6.0, 0.0))
    rig.launch(WEIGHED)
    first = rig.expect(Dropped)
    assert first.at_s == pytest.approx(rig.copter.releases[0][0], abs=1)
    rig.copter.inject(Fault.RELEASE)
    assert drops(rig) == [(True, False), (False, True)]


def test_a_release_that_is_never_announced_is_confirmed_by_weight():
    rig = Rig()
    rig.launch(WEIGHED)
    rig.tap.lose_down = lambda message: message.get_type() == "STATUSTEXT"
    assert drops(rig) == [(True, False)] * 2


def test_an_announcement_away_from_the_address_is_no_delivery():
    rig = Rig()
    rig.launch()

    def displace(message):
        if message.get_type() == "GLOBAL_POSITION_INT":
            message.lat += 3000
            rig.tap.injected.append(Codec(1, 1).encode(message))
        return message.get_type() == "GLOBAL_POSITION_INT"

    rig.run_until(lambda: rig.vehicle.waypoint == 2)
    rig.tap.lose_down = displace
    assert rig.expect(Dropped) == Dropped(1, 3, confirmed=False)


def test_sitl_is_not_weighed_as_its_mass_is_fixed():
    rig = Rig()
    rig.parameters["SIM_SPEEDUP"] = 1
    rig.launch(WEIGHED, parcels=(0.0, 0.0))
    assert drops(rig) == [(True, False)] * 2


def test_a_release_is_reported_before_the_diversion_that_follows_it():
    rig = Rig()
    rig.launch(WEIGHED)
    rig.run_until(lambda: rig.copter.releases)
    rig.vehicle.divert([point(400, 0), *landing(0, 0)])
    rig.expect(Landed)
    assert rig.events == [Dropped(1, 3, True), Diverted(1), Landed(1)]


def test_a_drop_made_unheard_before_a_failsafe_is_in_doubt():
    rig = Rig()
    rig.launch([point(0, 0), *drop(400, 0), *drop(400, 3000), *landing(400, 3100)])
    rig.cut()
    rig.run_until(lambda: rig.offset()[1] > 50)
    rig.copter.energy_wh = 69
    rig.run(3)
    rig.tap.mend()
    rig.expect(Returning)
    assert rig.events == [Dropped(1, 3, confirmed=False), Returning(1)]


def adopted(rig):
    rig.restart_station()
    rig.vehicle.adopt()
    rig.expect(Adopted)
    return rig.vehicle


@pytest.mark.parametrize(("px4", "release"), [(0, "place"), (0, "winch"), (1, "place")])
def test_an_adopted_flight_reports_only_the_drops_ahead(px4, release):
    rig = Rig(px4=px4)
    rig.launch(FlightPlan(tuple(TWO_DROPS), release=Release(release)))
    rig.run_until(lambda: rig.offset()[1] > 50)
    vehicle = adopted(rig)
    assert vehicle.waypoint == 5
    grounds = [each.alt_amsl_m for each in vehicle.route if each.action is Action.DROP]
    assert grounds == pytest.approx([GROUND_M] * 2)
    rig.expect(Landed)
    assert rig.events == [Adopted(1), Dropped(1, 7, True), Landed(1)]


def test_adoption_finds_a_diversion_and_ignores_half_of_another():
    rig = Rig()
    rig.launch()
    rig.run(30)
    rig.vehicle.divert([point(200, 0), *drop(200, 600), *landing(0, 600)])
    rig.expect(Diverted)
    rig.vehicle.divert([point(n, 900) for n in range(40)] + landing(0, 900))
    rig.fleet.link.delay_s = 0.05
    rig.run(0.5)
    vehicle = adopted(rig)
    assert vehicle.route[-1].at(landing(0, 600)[-1]) and vehicle.escapes == ()
    vehicle.divert(landing(100, 100))
    rig.expect(Landed)
    assert rig.offset() == pytest.approx((100, 100), abs=0.1)


def test_a_hold_is_adopted_as_one():
    rig = Rig()
    rig.launch()
    rig.run(30)
    rig.vehicle.hold()
    rig.expect(Held)
    assert adopted(rig).held


def test_a_vehicle_that_was_armed_and_never_started_is_not_adopted():
    rig = Rig()
    rig.load(TWO_DROPS)
    rig.tap.lose_up = lambda m: getattr(m, "command", 0) == mavlink.MAV_CMD_MISSION_START
    rig.vehicle.launch()
    rig.run_until(lambda: rig.vehicle.telemetry.armed)
    rig.restart_station()
    rig.vehicle.adopt()
    assert rig.expect(Failed).reason == "the vehicle is not in flight"
    assert not rig.vehicle.telemetry.armed

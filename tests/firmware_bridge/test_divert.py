import pytest

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.codec import mavlink
from firmware_bridge.events import Diverted, Dropped, Failed, Landed, Request
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import Rig, drop, is_command, landing, point

SWITCH = mavlink.MAV_CMD_DO_SET_MISSION_CURRENT
ALTERNATE = [point(250, 0), point(250, -100), point(250, -200), *landing(250, -300)]
AT_ALTERNATE, AT_HOME = pytest.approx((250, -300), abs=0.1), pytest.approx((0, 0), abs=0.1)


def cruising(**options):
    rig = Rig(**options)
    rig.launch()
    rig.run_until(lambda: rig.offset()[0] > 100)
    rig.tap.sent.clear()
    return rig


def test_a_diversion_is_appended_and_flown_within_two_seconds():
    rig = cruising()
    rig.vehicle.divert(ALTERNATE)
    assert rig.run_until(lambda: rig.events) <= 2
    assert (rig.vehicle.waypoint, rig.vehicle.busy) == (0, False)
    assert [m.seq for m in rig.sent("MISSION_ITEM_INT")] == [*range(30, 38), 30, 16]
    rig.expect(Landed)
    assert rig.events == [Diverted(1), Landed(1)]
    assert rig.offset() == AT_ALTERNATE
    assert rig.copter.parcels == [1.0, 2.0]


def test_repeated_diversions_report_drops_by_the_route_being_flown():
    rig = cruising()
    rig.vehicle.divert([point(200, 0), *drop(300, 100), *drop(0, 300), *landing(0, 0)])
    rig.expect(Dropped)
    rig.vehicle.divert([*drop(300, 100), *landing(250, -300)])
    rig.expect(Landed)
    first, second = Dropped(1, 3, True), Dropped(1, 2, True)
    assert rig.events == [Diverted(1), first, Diverted(1), second, Landed(1)]
    assert rig.offset() == AT_ALTERNATE


def test_a_diversion_may_be_only_a_landing():
    rig = cruising()
    rig.vehicle.divert(landing(250, -300)[1:])
    rig.expect(Landed)
    assert rig.offset() == AT_ALTERNATE


@pytest.mark.parametrize("seed", range(8))
def test_a_diversion_survives_a_bad_link(seed):
    rig = cruising(seed=seed, loss=0.3)
    rig.tap.copies = 2
    rig.vehicle.divert(ALTERNATE)
    rig.expect(Landed)
    assert rig.events == [Diverted(1), Landed(1)]
    assert rig.offset() == AT_ALTERNATE


@pytest.mark.parametrize("silence_s", [30, 400])
@pytest.mark.parametrize("frames", [0, 1, 2, 7, 14, 18, 22, 23, 24, 25, 26, 27])
def test_whenever_the_link_dies_the_events_say_which_route_was_flown(frames, silence_s):
    rig = cruising()
    rig.tap.lose_up = lambda message: len(rig.tap.sent) > frames
    rig.tap.lose_down = lambda message: len(rig.tap.sent) >= frames
    rig.vehicle.divert(ALTERNATE)
    rig.run(silence_s)
    rig.tap.mend()
    rig.expect(Landed)
    assert rig.has(Diverted) != rig.has(Failed)
    assert rig.offset() == (AT_ALTERNATE if rig.has(Diverted) else AT_HOME)
    assert sum(isinstance(event, Dropped) for event in rig.events) == len(rig.copter.releases)
    assert rig.events[-1] == Landed(1)


def test_an_unheard_switch_is_neither_failed_nor_repeated():
    rig = cruising()
    rig.tap.lose_down = lambda _: any(is_command(message, SWITCH) for message in rig.tap.sent)
    rig.vehicle.divert(ALTERNATE)
    rig.run(30)
    assert rig.events == []
    rig.tap.mend()
    rig.expect(Diverted)
    assert rig.vehicle.waypoint > 0
    assert sum(is_command(message, SWITCH) for message in rig.tap.sent) == 1


def test_a_diversion_works_after_an_abandoned_one():
    rig = cruising()
    rig.tap.lose_up = lambda message: len(rig.tap.sent) > 9
    rig.vehicle.divert([point(900, 900)] * 9 + landing(900, 900))
    rig.expect(Failed)
    rig.tap.mend()
    rig.vehicle.divert(ALTERNATE)
    rig.expect(Landed)
    assert rig.offset() == AT_ALTERNATE


def test_a_failsafe_is_never_overridden():
    rig = cruising()
    rig.copter.inject(Fault.GPS)
    rig.run_until(lambda: not rig.vehicle.telemetry.in_mission)
    rig.vehicle.divert(ALTERNATE)
    assert rig.expect(Failed) == Failed(1, Request.DIVERT, "the vehicle is not flying its mission")
    assert not rig.sent("MISSION_WRITE_PARTIAL_LIST")


def test_a_takeover_during_the_upload_stops_the_diversion():
    rig = cruising()
    rig.fleet.link.delay_s = 0.2
    rig.vehicle.divert(ALTERNATE)
    rig.run(0.25)
    rig.select(Mode.RTL)
    rig.expect(Landed)
    assert rig.has(Failed)
    assert not any(is_command(message, SWITCH) for message in rig.tap.sent)
    assert rig.offset() == AT_HOME


@pytest.mark.parametrize(("drops", "outcome"), [(drop(400, 0), Failed), ([], Diverted)])
def test_a_release_during_the_upload_voids_a_route_with_drops(drops, outcome):
    rig = cruising()
    rig.run_until(lambda: rig.copter.alt_amsl_m < 409.2)
    rig.fleet.link.delay_s = 0.2
    rig.vehicle.divert([point(400, 0)] * 20 + drops + landing(0, 0))
    rig.expect(Landed)
    assert Dropped(1, 3, True) in rig.events
    assert rig.has(outcome)


def test_a_diversion_that_does_not_fit_leaves_the_mission_alone():
    rig = cruising()
    rig.vehicle.divert([point(0, 0)] * 640 + landing(0, 0))
    assert "the autopilot holds 650" in rig.expect(Failed).reason
    assert not rig.sent("MISSION_WRITE_PARTIAL_LIST")


def test_a_parked_vehicle_cannot_be_diverted():
    rig = Rig()
    rig.vehicle.divert(ALTERNATE)
    assert rig.expect(Failed).request is Request.DIVERT

import pytest

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.events import Dropped, Failed, Landed, Launched
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import TWO_DROPS, Rig, command, is_command, landing, point

START = mavlink.MAV_CMD_MISSION_START
ARM = mavlink.MAV_CMD_COMPONENT_ARM_DISARM


@pytest.fixture
def rig():
    rig = Rig()
    rig.load(TWO_DROPS)
    rig.events.clear()
    return rig


def go_deaf_after(rig, command):
    """The command gets through, and nothing comes back from then on."""

    def watch(message):
        if is_command(message, command):
            rig.tap.lose_down = lambda message: True
        return False

    rig.tap.lose_up = watch


def test_a_launched_vehicle_is_in_its_mission(rig):
    rig.vehicle.launch()
    rig.expect(Launched)
    assert rig.vehicle.telemetry.in_mission
    assert not rig.vehicle.busy


def test_a_refusal_carries_the_autopilots_reason_and_can_be_retried(rig):
    rig.tap.lose_down = lambda message: message.get_type() == "GPS_RAW_INT"
    rig.copter.inject(Fault.GPS)
    rig.vehicle.launch()
    assert "Need Position Estimate" in rig.expect(Failed).reason
    rig.copter.repair()
    rig.run(10)
    rig.vehicle.launch()
    rig.expect(Launched)


def test_a_start_that_never_arrives_leaves_the_vehicle_disarmed(rig):
    rig.tap.lose_up = lambda message: is_command(message, START)
    rig.vehicle.launch()
    rig.expect(Failed)
    assert not rig.vehicle.telemetry.armed
    rig.run(30)
    assert not rig.copter.airborne


def test_unanswered_arming_is_not_failed_until_the_vehicle_is_seen_disarmed(rig):
    go_deaf_after(rig, ARM)
    rig.vehicle.launch()
    rig.run(60)
    assert rig.vehicle.busy
    rig.tap.mend()
    rig.expect(Failed)
    assert not rig.copter.airborne


def test_an_unheard_start_is_not_repeated_over_a_failsafe(rig):
    go_deaf_after(rig, START)
    rig.vehicle.launch()
    rig.run(20)
    rig.copter.inject(Fault.GPS)
    rig.run(10)
    assert rig.events == []
    rig.tap.mend()
    rig.expect(Landed)
    assert rig.events == [Launched(1), Landed(1)]
    assert sum(is_command(message, START) for message in rig.tap.sent) == 1


def test_a_whole_flight_in_silence_is_still_a_launch(rig):
    go_deaf_after(rig, START)
    rig.vehicle.launch()
    rig.run(400)
    rig.tap.mend()
    rig.expect(Landed)
    assert rig.events == [Launched(1), Dropped(1, 3, False), Dropped(1, 7, False), Landed(1)]


def test_a_route_is_launched_only_once(rig):
    rig.vehicle.launch()
    rig.expect(Landed)
    rig.vehicle.launch()
    assert rig.expect(Failed).reason == "no route is loaded"


@pytest.mark.parametrize("px4", [False, True])
def test_a_mission_that_another_station_has_replaced_is_not_launched(px4):
    rig = Rig(px4=px4)
    rig.load(TWO_DROPS)
    rig.fleet.link.autopilots[1]._store.items.pop()
    rig.vehicle.launch()
    assert "load the flight again" in rig.expect(Failed).reason
    assert not any(is_command(message, ARM) for message in rig.tap.sent)


def test_a_vehicle_that_stands_elsewhere_is_not_launched(rig):
    rig.load([point(40, 0), *landing(400, 0)])
    rig.vehicle.launch()
    assert "40 m from its take-off" in rig.expect(Failed).reason


def test_a_pilot_who_has_armed_it_unheard_keeps_control(rig):
    rig.tap.lose_down = lambda message: message.get_type() == "HEARTBEAT"
    rig.run(2)
    rig.fleet.link.write(Codec(254, 190).encode(command(ARM, 1)))
    rig.vehicle.launch()
    rig.run(2)
    rig.tap.mend()
    rig.run(2)
    assert not any(is_command(message, mavlink.MAV_CMD_DO_SET_MODE) for message in rig.tap.sent)
    assert rig.has(Failed)


@pytest.mark.parametrize("mode", [Mode.LOITER, Mode.LAND])
def test_a_pilots_switch_stops_a_launch(rig, mode):
    rig.tap.lose_up = lambda message: is_command(message, ARM)
    rig.vehicle.launch()
    rig.run(2)
    rig.select(mode)
    rig.run(1)
    rig.tap.mend()
    rig.run(20)
    assert rig.has(Failed) and not rig.copter.airborne

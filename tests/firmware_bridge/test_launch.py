import pytest

from firmware_bridge.codec import mavlink
from firmware_bridge.events import Dropped, Failed, Landed, Launched
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import TWO_DROPS, Rig, is_command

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

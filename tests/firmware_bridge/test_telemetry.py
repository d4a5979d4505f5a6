import pytest

from firmware_bridge.autopilots.arducopter import Mode
from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.sim.faults import Fault
from tests.firmware_bridge.rig import COURIER, GROUND_M, PAD, Rig, is_command


def test_telemetry_is_none_until_position_and_battery_are_known():
    rig = Rig()
    bridge = Bridge(rig.tap, [1])
    rig.tap.lose_down = lambda message: message.get_type() == "SYS_STATUS"
    rig.bridge, rig.vehicle = bridge, bridge.vehicles[1]
    rig.run(10)
    assert rig.vehicle.telemetry is None


def test_a_parked_vehicle():
    telemetry = Rig().vehicle.telemetry
    assert (telemetry.lat, telemetry.lon, telemetry.alt_amsl_m) == (*PAD, GROUND_M)
    assert (telemetry.charge, telemetry.voltage_v) == (1.0, 50.4)
    assert (telemetry.armed, telemetry.on_ground, telemetry.in_mission) == (False, True, False)
    assert (telemetry.mode, telemetry.faults) == ("STABILIZE", ())


def test_a_vehicle_cruising_east():
    rig = Rig()
    rig.launch()
    rig.run_until(lambda: rig.offset()[0] > 200)
    telemetry = rig.vehicle.telemetry
    assert (telemetry.east_ms, telemetry.north_ms, telemetry.heading_deg) == (16, 0, 90)
    assert (telemetry.armed, telemetry.on_ground, telemetry.in_mission) == (True, False, True)
    assert rig.now_s - telemetry.position_s <= 1
    assert rig.vehicle.waypoint == 1


def test_streams_are_requested_again_after_a_reboot():
    rig = Rig()
    rig.run(60)
    rig.tap.sent.clear()
    rig.run(120)
    assert not any(is_command(m, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL) for m in rig.tap.sent)
    del rig.fleet.link.autopilots[1]
    rig.fleet.link.connect(1, rig.copter)
    rig.copter.energy_wh /= 2
    rig.run_until(lambda: rig.vehicle.telemetry.charge == 0.5, limit_s=15)


def test_vehicles_on_one_link_keep_their_own_state():
    rig = Rig()
    rig.fleet.add(2, COURIER, 47.0, 8.0).energy_wh = 350
    rig.fleet.add(3, COURIER, 46.0, 7.0)
    rig.bridge = Bridge(rig.tap, [1, 2])
    rig.run(3)
    first, second = (vehicle.telemetry for vehicle in rig.bridge.vehicles.values())
    assert (first.lat, first.charge, second.lat, second.charge) == (PAD[0], 1.0, 47.0, 0.5)


def test_another_components_heartbeat_does_not_change_the_mode():
    rig = Rig()
    heartbeat = mavlink.MAVLink_heartbeat_message(0, 0, 128, Mode.RTL, 0, 3)
    rig.tap.injected.append(Codec(1, mavlink.MAV_COMP_ID_GIMBAL).encode(heartbeat))
    rig.bridge.tick(rig.now_s)
    assert (rig.vehicle.telemetry.mode, rig.vehicle.telemetry.armed) == ("STABILIZE", False)


@pytest.mark.parametrize(
    ("fault", "text"), [(Fault.GPS, "GPS lost"), (Fault.MOTOR, "propulsion failed")]
)
def test_faults_show_until_repaired(fault, text):
    rig = Rig()
    rig.copter.inject(fault)
    rig.run_until(lambda: rig.vehicle.telemetry.faults == (text,), limit_s=11)
    rig.copter.repair()
    rig.run_until(lambda: rig.vehicle.telemetry.faults == (), limit_s=11)

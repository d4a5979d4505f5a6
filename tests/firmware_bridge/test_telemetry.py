from dataclasses import replace

import pytest

from firmware_bridge.adsb import Aircraft
from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import mavlink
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


@pytest.mark.parametrize(
    ("fault", "text"), [(Fault.GPS, "GPS lost"), (Fault.MOTOR, "propulsion failed")]
)
def test_faults_show_until_repaired(fault, text):
    rig = Rig()
    rig.copter.inject(fault)
    rig.run_until(lambda: rig.vehicle.telemetry.faults == (text,), limit_s=11)
    rig.copter.repair()
    rig.run_until(lambda: rig.vehicle.telemetry.faults == (), limit_s=11)


def test_a_reboot_is_counted_once():
    rig = Rig()
    rig.run(60)
    del rig.fleet.link.autopilots[1]
    rig.fleet.link.connect(1, rig.copter)
    rig.run(60)
    assert (rig.vehicle.telemetry.reboots, rig.vehicle.telemetry.duplicate) == (1, False)


def test_wind_and_current_are_measured_in_flight():
    rig = Rig(wind=(0.0, -6.0))
    assert rig.vehicle.telemetry.wind is None
    rig.launch()
    rig.run(40)
    telemetry = rig.vehicle.telemetry
    assert telemetry.wind == pytest.approx((6, 0))
    assert telemetry.current_a * telemetry.voltage_v == pytest.approx(rig.copter.power_w, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_radio_never_turns_time_back_or_passes_for_a_twin_or_a_reboot(seed):
    rig = Rig(seed)
    rig.launch()
    radio, east_m = rig.fleet.link, []
    radio.loss, radio.jitter_s, radio.duplication = 0.3, 2.0, 0.3
    while rig.offset()[0] < 390:
        rig.run(0.25)
        east_m.append(rig.vehicle.telemetry.lon)
        assert not (rig.vehicle.telemetry.duplicate or rig.vehicle.telemetry.reboots)
    assert east_m == sorted(east_m)


def test_traffic_is_reported_until_it_is_no_longer_heard():
    rig = Rig()
    helicopter = Aircraft(0x4B1234, "RGA1", 47.36, 8.54, 600.0, 0.0, -50.0, -2.0, rig.now_s)
    rig.fleet.report_traffic(helicopter)
    rig.bridge.tick(rig.now_s)
    (heard,) = rig.bridge.traffic.aircraft(rig.now_s)
    assert replace(heard, north_ms=round(heard.north_ms, 6)) == helicopter
    assert rig.bridge.traffic.aircraft(rig.now_s + 21) == []

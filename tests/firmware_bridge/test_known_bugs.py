"""Faults that other ground stations and autopilots have had, each with its public report."""

import random

import pytest

from firmware_bridge.bridge import Bridge
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.events import Failed, Launched, Request
from firmware_bridge.sim.air import Air
from firmware_bridge.sim.fleet import SimulatedFleet
from firmware_bridge.transfer import download, upload
from tests.benchmarks.uploads import Bench, waypoints
from tests.firmware_bridge.rig import (
    COURIER,
    FRAME,
    GROUND_M,
    PAD,
    TWO_DROPS,
    Rig,
    is_command,
    landing,
    point,
)
from tests.firmware_bridge.wires import free_port

ITEMS = dict(enumerate(waypoints(random.Random(0), 40), 1))
UNUSED = 65535


def hear(rig, *messages, component=1):
    rig.tap.injected += map(Codec(1, component).encode, messages)
    rig.bridge.tick(rig.now_s)
    return rig.vehicle.telemetry


def hear_battery(cells_mv, extension_mv=(0, 0, 0, 0)):
    """As from a monitor that gives SYS_STATUS no voltage."""
    rig, cells_mv = Rig(), [*cells_mv, *[UNUSED] * (10 - len(cells_mv))]
    rig.run(2)
    battery = mavlink.MAVLink_battery_status_message(0, 0, 0, 0, cells_mv, 0, 0, 0, 90)
    battery.voltages_ext = extension_mv
    system = mavlink.MAVLink_sys_status_message(0, 0, 0, 0, UNUSED, 0, 90, *[0] * 6)
    return hear(rig, battery, system)


def items_sent(bench):
    return [message.seq for message in bench.sent if message.get_type() == "MISSION_ITEM_INT"]


def test_the_take_off_is_not_put_in_the_home_slot():
    """https://github.com/mavlink/MAVSDK-Python/issues/703"""
    rig = Rig()
    rig.launch()
    written = {m.seq: m.command for m in rig.sent("MISSION_ITEM_INT") if m.mission_type == 0}
    assert written[0] != written[1] == mavlink.MAV_CMD_NAV_TAKEOFF
    rig.run_until(lambda: rig.copter.alt_amsl_m > GROUND_M + 10, limit_s=30)


def test_uploading_again_does_not_turn_home_into_a_waypoint():
    """https://github.com/dronekit/dronekit-python/issues/852"""
    bench = Bench(Air(0))
    bench.run(upload(bench.dialogue, ITEMS))
    first = bench.run(download(bench.dialogue))
    bench.run(upload(bench.dialogue, dict(enumerate(first))))
    bench.run(upload(bench.dialogue, ITEMS))
    assert bench.run(download(bench.dialogue)) == first
    assert first[1:] == list(ITEMS.values())


def test_a_mission_spliced_by_a_broken_upload_is_never_launched():
    """https://github.com/ArduPilot/ardupilot/issues/138"""
    rig = Rig()
    rig.load(TWO_DROPS)
    rig.tap.lose_up = lambda m: m.get_type() == "MISSION_ITEM_INT" and m.seq > 2
    rig.vehicle.load([point(0, 0), *landing(-500, 0)])
    assert rig.expect(Failed).request is Request.LOAD
    rig.tap.mend()
    rig.vehicle.launch()
    rig.run(30)
    assert not (rig.has(Launched) or rig.vehicle.telemetry.armed or rig.copter.airborne)


def test_an_invalid_sequence_answer_does_not_end_an_upload():
    """https://github.com/mavlink/qgroundcontrol/pull/6718"""
    bench = Bench(Air(0, delay_s=0.05, duplication=1.0))  # Each item's double provokes one.
    bench.run(upload(bench.dialogue, ITEMS))
    assert bench.store.items[1:] == list(ITEMS.values())
    assert [message.get_type() for message in bench.sent].count("MISSION_COUNT") == 1


def test_an_item_that_is_asked_for_again_is_sent_again():
    """https://github.com/ArduPilot/ardupilot/pull/32375"""
    bench = Bench(Air(0, delay_s=0.05))
    send = bench.dialogue.send
    bench.dialogue.send = lambda message: (
        None if getattr(message, "seq", 0) == 7 and bench.air.now_s < 5 else send(message)
    )
    bench.run(upload(bench.dialogue, ITEMS))
    assert bench.store.items[1:] == list(ITEMS.values())
    assert bench.air.now_s < 8  # It was not cancelled and begun again.


@pytest.mark.parametrize("px4", [False, True])
def test_retries_do_not_breed_on_a_slow_link(px4):
    """https://github.com/PX4/PX4-Autopilot/pull/18084"""
    bench = Bench(Air(0, delay_s=0.8), px4)  # PX4 asks six times in each round trip.
    bench.run(upload(bench.dialogue, dict(enumerate(ITEMS.values(), not px4))))
    sent = items_sent(bench)
    assert [seq for seq in sent if seq > 10] == list(range(11, max(sent) + 1))


def test_two_vehicles_on_one_port_keep_their_own_state(wires):
    """https://github.com/dronekit/dronekit-python/issues/516"""
    port = free_port()
    vehicles = wires.station({f"udpin:127.0.0.1:{port}": [1, 2]})
    copters = {n: wires.copters(f"udpout:127.0.0.1:{port}", n)[0] for n in vehicles}
    copters[2].energy_wh /= 2
    wires.run(5)
    for sysid, charge in ((1, 1.0), (2, 0.5)):
        telemetry = vehicles[sysid].telemetry
        assert (telemetry.lat, telemetry.charge) == (round(copters[sysid].lat, 7), charge)


def test_another_components_heartbeat_does_not_change_the_mode():
    """https://github.com/mavlink/qgroundcontrol/issues/4505"""
    rig = Rig()
    before = rig.vehicle.telemetry
    heartbeat = mavlink.MAVLink_heartbeat_message(0, 0, 128, 6, 0, 3)
    assert hear(rig, heartbeat, component=mavlink.MAV_COMP_ID_GIMBAL) == before


def test_a_disarms_late_acknowledgement_does_not_pass_for_arming():
    """https://github.com/mavlink/qgroundcontrol/issues/2975"""
    rig, arm = Rig(), mavlink.MAV_CMD_COMPONENT_ARM_DISARM
    rig.load(TWO_DROPS)

    def lose_and_acknowledge(message):
        if lost := is_command(message, arm):
            rig.tap.injected.append(Codec(1, 1).encode(mavlink.MAVLink_command_ack_message(arm, 0)))
        return lost

    rig.tap.lose_up = lose_and_acknowledge
    rig.vehicle.launch()
    assert rig.expect(Failed).request is Request.LAUNCH
    assert not (rig.has(Launched) or rig.vehicle.telemetry.armed)


def test_a_packs_voltage_is_the_sum_of_its_cells():
    """https://github.com/mavlink/MAVSDK/pull/1621"""
    telemetry = hear_battery([3900, 3950, 3900, 3850])
    assert (telemetry.voltage_v, telemetry.cells_v) == (15.6, (3.9, 3.95, 3.9, 3.85))


def test_cells_eleven_to_fourteen_are_counted():
    """https://github.com/ArduPilot/MAVProxy/pull/1690"""
    assert hear_battery([4200] * 10, [4200] * 4).voltage_v == 58.8


def test_extension_cells_marked_unused_px4s_way_are_left_out():
    """https://github.com/mavlink/MAVSDK/pull/2123"""
    assert hear_battery([4000] * 10, [4000, 4000, UNUSED, UNUSED]).voltage_v == 48.0


@pytest.mark.parametrize(
    "report",
    [
        mavlink.MAVLink_wind_message(direction=-90, speed=8, speed_z=0),
        mavlink.MAVLink_wind_cov_message(0, 0, 8, *[0] * 6),  # The air moves east.
    ],
)
def test_a_west_wind_comes_from_the_west_on_both_autopilots(report):
    """https://github.com/mavlink/mavros/pull/1432"""
    rig = Rig()
    rig.launch()
    rig.run(20)
    wind = hear(rig, report).wind
    assert wind == (8, 270) and wind.velocity_ms == pytest.approx((8, 0))


class SharedChannel:
    """Two aircraft on one radio channel, where nothing tells their frames apart."""

    def __init__(self):
        self.fleets = []

    def switch_on(self, east_m):
        self.fleets.append(SimulatedFleet(lambda *at: GROUND_M, lambda *at: (0, 0), seed=0))
        self.fleets[-1].add(1, COURIER, *FRAME.to_degrees(east_m, 0))

    def step(self, now_s):
        for fleet in self.fleets:
            fleet.step(now_s)

    def read(self):
        return [frame for fleet in self.fleets for frame in fleet.link.read()]

    def write(self, data):
        for fleet in self.fleets:
            fleet.link.write(data)


@pytest.mark.parametrize("apart_s", [0, 7, 40, 100, 333])
def test_two_aircraft_with_one_system_id_on_one_radio_are_grounded(apart_s):
    """https://github.com/mavlink/qgroundcontrol/issues/3321"""
    rig = Rig()
    rig.fleet = channel = SharedChannel()
    rig.bridge = Bridge(channel, [1])
    rig.vehicle = rig.bridge.vehicles[1]
    channel.switch_on(0)
    rig.run(apart_s)
    channel.switch_on(10)
    rig.run_until(lambda: rig.vehicle.telemetry and rig.vehicle.telemetry.duplicate, limit_s=45)
    rig.vehicle.load(TWO_DROPS)
    assert "two aircraft have system id 1" in rig.expect(Failed).reason
    channel.fleets.pop()
    rig.run_until(lambda: not rig.vehicle.telemetry.duplicate, limit_s=90)


def test_two_aircraft_with_one_system_id_on_one_port_are_grounded(wires):
    port = free_port()
    vehicle = wires.station({f"udpin:127.0.0.1:{port}": [1]})[1]
    for east_m in (0, 10):
        wires.copters(f"udpout:127.0.0.1:{port}", 1, east_m=east_m)
    wires.run(4)
    vehicle.load(TWO_DROPS)
    wires.run(1)
    assert "two aircraft have system id 1" in wires.events[-1].reason
    assert vehicle.telemetry.lon == PAD[1]
    assert wires.links.health()[0].problem.startswith("system 1 is two aircraft")

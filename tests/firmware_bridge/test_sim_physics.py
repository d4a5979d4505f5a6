"""The simulated copter against figures measured on ArduCopter 4.6.2 SITL."""

import math

import pytest

from firmware_bridge.events import Landed
from firmware_bridge.sim.faults import Fault
from firmware_bridge.sim.trajectory import Trajectory
from tests.firmware_bridge.rig import COURIER, FRAME, GROUND_M, Rig, landing, point

OUTBOUND = [point(0, 0), *landing(3000, 0)]


def cruising(**options):
    rig = Rig(**options)
    rig.launch(OUTBOUND, parcels=())
    rig.run_until(lambda: rig.offset()[0] > 200)
    return rig


def planned(*goals):
    trajectory = Trajectory(COURIER, (0, 0, 0))
    for goal in goals:
        trajectory.extend(goal, 16, now_s=0)
    return trajectory


@pytest.mark.parametrize(
    ("turn_deg", "cost_s"), [(5, 0.0), (15, 1.7), (45, 3.9), (90, 4.8), (180, 5.5)]
)
def test_a_turn_costs_what_it_does_on_sitl_and_keeps_to_the_corner(turn_deg, cost_s):
    turn = math.radians(turn_deg)
    bent = planned((400, 0, 0), (400 + 400 * math.cos(turn), 400 * math.sin(turn), 0))
    assert bent.rest_s(0) - planned((800, 0, 0)).rest_s(0) == pytest.approx(cost_s, abs=0.15)
    assert min(math.dist(bent.at(step / 50)[0], (400, 0, 0)) for step in range(3000)) <= 2


@pytest.mark.parametrize(("slope", "velocity"), [(0.3, (10, 0, 3)), (-0.3, (6.67, 0, -2))])
def test_a_steep_leg_slows_to_stay_straight(slope, velocity):
    position, flown = planned((400, 0, 400 * slope)).at(20)
    assert flown == pytest.approx(velocity, abs=0.01)
    assert position[2] == pytest.approx(position[0] * slope)


def test_a_flight_with_two_drops_takes_as_long_as_on_sitl():
    rig = Rig()
    rig.launch()
    assert rig.run_until(lambda: rig.has(Landed)) == pytest.approx(338.4, rel=0.01)


@pytest.mark.parametrize("payload_kg", [0, 3])
def test_power_follows_payload_airspeed_and_climb(payload_kg):
    hover_w = 1050 * (1 + payload_kg / 9.5) ** 1.5
    assert COURIER.power_w(payload_kg, 0, 0) == pytest.approx(hover_w)
    assert 1.0 < COURIER.power_w(payload_kg, 16, 0) / hover_w < 1.02
    assert 1.035 < COURIER.power_w(payload_kg, 0, 3) / hover_w < 1.05


def test_a_head_wind_costs_power_but_no_ground_speed():
    rig = cruising(wind=(-10.0, 0.0))
    assert rig.copter.velocity[0] == pytest.approx(16)
    assert rig.copter.power_w == pytest.approx(1135, rel=0.01)


def test_the_wind_fault_lasts_for_the_flight():
    rig = cruising(wind=(-5.0, 0.0))
    rig.copter.inject(Fault.WIND)
    rig.run(1)
    assert rig.copter.power_w == pytest.approx(COURIER.power_w(0, 26, 0))
    rig.expect(Landed)
    assert not rig.copter.faults


def test_the_battery_fault_takes_a_third_and_shows_in_telemetry():
    rig = cruising()
    before = rig.vehicle.telemetry
    rig.copter.inject(Fault.BATTERY)
    rig.run(1)
    assert rig.vehicle.telemetry.charge == pytest.approx(before.charge * 2 / 3, abs=0.015)
    assert rig.vehicle.telemetry.voltage_v < before.voltage_v - 3


def test_the_gps_fault_lands_it_where_it_is():
    rig = cruising()
    rig.copter.inject(Fault.GPS)
    rig.expect(Landed)
    assert (rig.vehicle.telemetry.mode, rig.copter.crashed) == ("LAND", False)
    assert rig.offset()[0] == pytest.approx(200 + 8 * 16 + 54, abs=8)


def test_the_link_fault_is_a_minute_of_silence_flown_through():
    rig = cruising()
    rig.copter.inject(Fault.LINK)
    start_s = rig.now_s
    assert rig.run_until(lambda: rig.vehicle.telemetry.heard_s > start_s) == pytest.approx(
        60, abs=1
    )
    assert rig.vehicle.telemetry.in_mission


def test_it_falls_when_the_battery_is_empty():
    rig = cruising()
    rig.copter.energy_wh = 1.0
    rig.run(8)
    assert (rig.copter.crashed, rig.copter.airborne) == (True, False)
    assert rig.copter.alt_amsl_m == GROUND_M


def test_it_strikes_a_hill_in_its_way():
    rig = cruising(ground_m=lambda *at: GROUND_M + max(0, FRAME.to_metres(*at)[0] - 1000) / 2)
    rig.expect(Landed)
    assert rig.copter.crashed
    assert rig.offset()[0] == pytest.approx(1120, abs=5)


def test_it_charges_only_when_parked_and_never_beyond_full():
    rig = cruising()
    rig.copter.charger_w = 1800
    rig.expect(Landed)
    landed_wh = rig.copter.energy_wh
    assert landed_wh < 630
    rig.run(600)
    assert rig.copter.energy_wh == 700


def test_charging_eases_off_to_take_twice_as_long_over_the_last_fifth():
    copter = Rig().copter
    copter.energy_wh, copter.charger_w, charges = 420.0, 1800.0, []
    while copter.charge < 1:
        copter.recharge(1.0)
        charges.append(copter.charge)
    assert charges[279] == pytest.approx(0.8)
    assert len(charges) - 280 == pytest.approx(560, rel=0.02)


def test_a_failing_cell_sags_and_wastes_energy():
    sound, failing = cruising(), cruising()
    failing.copter.inject(Fault.SAG)
    for rig in (sound, failing):
        rig.run(60)
    assert sound.copter.voltage_v - failing.copter.voltage_v == pytest.approx(2.9, abs=0.3)
    assert sound.copter.energy_wh - failing.copter.energy_wh == pytest.approx(1.1, abs=0.2)


def test_a_loss_that_the_gauge_misses_shows_in_the_voltage():
    copter = cruising().copter
    gauge, voltage_v = copter.gauge, copter.voltage_v
    copter.inject(Fault.GAUGE)
    assert (copter.gauge, copter.charge) == pytest.approx((gauge, 0.8 * gauge))
    assert copter.voltage_v < voltage_v - 2


def test_a_jammed_gripper_keeps_its_parcels():
    rig = Rig()
    rig.copter.inject(Fault.RELEASE)
    rig.launch()
    rig.run_until(lambda: rig.has(Landed))
    assert (len(rig.copter.parcels), rig.copter.releases) == (2, [])


def test_a_seed_replays_exactly():
    def run(seed):
        rig = cruising(seed=seed, loss=0.2)
        return rig.now_s, rig.copter.energy_wh, [bytes(m.get_msgbuf()) for m in rig.tap.sent]

    assert run(1) == run(1) != run(2)

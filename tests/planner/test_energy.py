from dataclasses import asdict, fields, replace

import numpy as np
import pytest

from firmware_bridge.sim.airframe import Airframe
from planner.energy import Segments, energy_wh
from planner.operation import Aircraft, Calibration, Rules

COURIER = Aircraft("courier", 9.5, 3.0, 700, 1050, 4, 0.56, 16, 3.0, 2.0, 10)
LIFTER = Aircraft("lifter", 17.0, 6.0, 1500, 1800, 6, 0.66, 14, 2.5, 2.0, 12)
THRIFTY = Calibration(20, 500, 400, 0.05, 1.0, 0.0, fastest_ms=16, lightest_kg=0, heaviest_kg=3)
BARE = Rules(energy_margin=0.0)


def watts(aircraft, payload_kg=0.0, airspeed_ms=0.0, climb_ms=0.0, rules=BARE, **air):
    hour = Segments(np.array([3600.0]), np.array([3600.0 * climb_ms]), airspeed_ms, **air)
    return energy_wh(aircraft, rules, hour, payload_kg).squeeze()


def calibrated(**changes):
    return replace(COURIER, calibration=replace(THRIFTY, **changes))


def test_hovering_in_standard_air_takes_hover_power_and_the_margin():
    assert watts(COURIER, rules=Rules()) == pytest.approx(1050 * 1.03)
    assert watts(calibrated(margin=0.1), rules=Rules()) == pytest.approx(920 * 1.1 * 1.03)


def test_an_uncalibrated_aircraft_is_never_under_laden_hover_power():
    payload_kg, airspeed_ms, climb_ms, density, temperature_c = (
        np.random.default_rng(0).uniform([0, 0, -3, 0.8, -20], [3, 26, 3, 1.45, 45], (5000, 5)).T
    )
    segments = Segments(np.full(5000, 3600.0), 3600 * climb_ms, airspeed_ms, density, temperature_c)
    least_w = 1050 * (1 + payload_kg / 9.5) ** 1.5
    assert (energy_wh(COURIER, BARE, segments, payload_kg) >= least_w).all()


@pytest.mark.parametrize("aircraft", [COURIER, LIFTER])
def test_it_covers_the_simulated_copter(aircraft):
    airframe = Airframe(**{each.name: asdict(aircraft)[each.name] for each in fields(Airframe)})
    for flown in np.random.default_rng(0).uniform([0, 0, -2], [3, 26, 3], (200, 3)):
        assert watts(aircraft, *flown) >= airframe.power_w(*flown)


@pytest.mark.parametrize(
    ("aircraft", "airspeed_ms", "climb_ms", "sitl_w"),
    [
        (COURIER, 0, 0, 1049),
        (COURIER, 16, 0, 1069),
        (COURIER, 26, 0, 1135),
        (COURIER, 0, 3, 1090),
        (LIFTER, 14, 0, 1827),
    ],
)
def test_it_covers_arducopter_sitl(aircraft, airspeed_ms, climb_ms, sitl_w):
    assert watts(aircraft, 0.0, airspeed_ms, climb_ms) >= sitl_w


def test_thin_air_cold_and_age_each_cost_more():
    assert watts(COURIER, density_kg_m3=1.0, temperature_c=20) == pytest.approx(1050 * 1.225**0.5)
    assert watts(COURIER, temperature_c=0.0) == pytest.approx(1050 / 0.9)
    assert watts(replace(COURIER, battery_health=0.8)) == pytest.approx(1050 / 0.8)


def test_an_unknown_temperature_is_the_standard_one_for_the_altitude():
    at_2000_m = {"density_kg_m3": 1.0065}
    known_w = watts(COURIER, temperature_c=2.0, **at_2000_m)
    assert watts(COURIER, **at_2000_m) == pytest.approx(known_w, rel=1e-3)


@pytest.mark.parametrize("aircraft", [COURIER, calibrated(), calibrated(heaviest_kg=1)])
@pytest.mark.parametrize("airspeed_ms", [0, 4, 8, 16, 25])
def test_energy_is_convex_in_payload(aircraft, airspeed_ms):
    assert np.diff(watts(aircraft, np.linspace(0, 3, 31), airspeed_ms, 1.0), 2).min() > 0


@pytest.mark.parametrize("unseen", [{"fastest_ms": 10}, {"heaviest_kg": 2}, {"lightest_kg": 1}])
def test_a_fit_gives_no_credit_outside_its_logs(unseen):
    assert watts(calibrated(), 1.5, 16) < 0.9 * watts(COURIER, 1.5, 16)
    assert watts(calibrated(**unseen), 1.5, 16) == watts(COURIER, 1.5, 16)


def test_a_hungry_hover_counts_outside_the_logs_too():
    hungry = calibrated(induced_w=900, fastest_ms=1)
    assert watts(hungry, 0.0, 16) > 1420


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("aircraft", [COURIER, calibrated(fixed_w=0)])
def test_a_closed_segment_takes_endless_energy(aircraft):
    assert energy_wh(aircraft, BARE, Segments(np.array([np.inf]), np.zeros(1), 0.0), 0.0) == np.inf

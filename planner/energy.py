"""How much of a battery's charge flying takes, from momentum theory.

Energy is convex in payload, so the search may use its chord. Descending gives nothing back.
An aircraft is never priced under its laden hover power, except by a calibration within the
speeds and payloads of its logs. A cold or aged pack is charged more for the same flight, so
`battery_wh` always stands for a full one.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Bools, Floats
from maps.atmosphere import FREEZING_K, SEA_LEVEL_K
from planner.operation import Aircraft, Calibration, Rules

GRAVITY_MS2 = 9.81

SEA_LEVEL_KG_M3 = 1.225
DENSITY_EXPONENT = 4.256  # in the standard atmosphere, density goes with temperature to this power

CRUISE_DRAG = 0.16  # over the empty weight, at `airspeed_ms`: a tilt of nine degrees

# The share of a lithium pack's energy that it gives in air this cold.
COLD_C = (-40.0, -20.0, 0.0, 10.0)
COLD_SHARE = (0.3, 0.65, 0.9, 1.0)

# How far a calibration is trusted beyond its logs.
SPEED_REACH = 0.1  # of the fastest airspeed
PAYLOAD_REACH = 0.05  # of the empty mass


class Segments(NamedTuple):
    """Stretches of steady flight. NaN for the air means the standard atmosphere."""

    seconds: Floats
    rise_m: Floats  # negative in a descent
    airspeed_ms: Floats | float  # horizontal
    density_kg_m3: Floats | float = math.nan
    temperature_c: Floats | float = math.nan


class Terms(NamedTuple):
    """The joules that one unit of each of a calibration's coefficients stands for."""

    fixed_w: Floats
    profile_w: Floats
    induced_w: Floats
    drag_m2: Floats
    climb_cost: Floats


def energy_wh(
    aircraft: Aircraft, rules: Rules, segments: Segments, payload_kg: Floats | float
) -> Floats:
    """What a plan allows for each segment, margins included."""
    if (calibration := aircraft.calibration) is None:
        joules = assumed_j(aircraft, segments, payload_kg)
    else:
        joules = fitted_j(aircraft, calibration, segments, payload_kg) * (1 + calibration.margin)
        if not (known := trusted(aircraft, segments.airspeed_ms)).all():
            cautious = assumed_j(aircraft, segments, payload_kg) * (1 + calibration.margin)
            joules = np.where(known, joules, np.maximum(joules, cautious))
    return joules * ((1 + rules.energy_margin) / 3600 / _usable_share(aircraft, segments))


def trusted(aircraft: Aircraft, airspeed_ms: Floats | float) -> Bools:
    """Whether the logs held these airspeeds, and every payload that the aircraft may carry.

    Trusting some payloads and not others would put a step in energy, which must stay convex.
    """
    if (calibration := aircraft.calibration) is None:
        return np.zeros(np.shape(airspeed_ms), bool)
    unseen_kg = max(calibration.lightest_kg, aircraft.payload_kg - calibration.heaviest_kg)
    slow_enough = np.asarray(airspeed_ms) <= calibration.fastest_ms * (1 + SPEED_REACH)
    return slow_enough & (unseen_kg <= PAYLOAD_REACH * aircraft.mass_kg)


def assumed_j(aircraft: Aircraft, segments: Segments, payload_kg: Floats | float) -> Floats:
    """From hover power alone, with no credit for forward flight or for dense air."""
    load = 1 + payload_kg / aircraft.mass_kg
    pace = segments.airspeed_ms / aircraft.airspeed_ms
    drag = CRUISE_DRAG * (pace + pace**2) / 2  # half of it the rotors', half the body's
    thrust = np.sqrt(load**2 + drag**2)
    thinness = np.maximum(SEA_LEVEL_KG_M3 / _density_kg_m3(segments), 1.0)
    hover_w = aircraft.hover_w
    if (fit := aircraft.calibration) is not None:
        hover_w = max(hover_w, fit.fixed_w + fit.profile_w + fit.induced_w)
    level_w = hover_w * thrust * np.sqrt(thrust * thinness)
    # A slow climb adds half its work to ideal rotor power, and rotors are about half efficient.
    return np.asarray(level_w * segments.seconds + _climb_j(aircraft, segments, payload_kg))


def fitted_j(
    aircraft: Aircraft, calibration: Calibration, segments: Segments, payload_kg: Floats | float
) -> Floats:
    """A calibration's best estimate, with no margin."""
    # By the second first, so that a closed segment's endless time gives endless energy, not NaN.
    each = terms(aircraft, segments._replace(seconds=np.ones(1)), payload_kg)
    watts = (
        calibration.fixed_w
        + calibration.profile_w * each.profile_w
        + calibration.induced_w * each.induced_w
        + calibration.drag_m2 * each.drag_m2
    )
    return watts * segments.seconds + calibration.climb_cost * each.climb_cost


def terms(aircraft: Aircraft, segments: Segments, payload_kg: Floats | float) -> Terms:
    seconds, airspeed_ms = segments.seconds, segments.airspeed_ms
    density_kg_m3 = _density_kg_m3(segments)
    load = 1 + payload_kg / aircraft.mass_kg
    hover_s = seconds * load * np.sqrt(load * SEA_LEVEL_KG_M3 / density_kg_m3)

    # Glauert's inflow through a level disc, as a share of the inflow in a hover.
    disc_m2 = aircraft.rotors * math.pi * aircraft.rotor_diameter_m**2 / 4
    advance = airspeed_ms**2 * density_kg_m3 * disc_m2 / (load * aircraft.mass_kg * GRAVITY_MS2)
    inflow = 1 / np.sqrt(np.sqrt(1 + advance**2) + advance)
    return Terms(
        fixed_w=seconds,
        profile_w=hover_s,
        induced_w=hover_s * inflow,
        drag_m2=seconds * density_kg_m3 * airspeed_ms**3 / 2,
        climb_cost=_climb_j(aircraft, segments, payload_kg),
    )


def _climb_j(aircraft: Aircraft, segments: Segments, payload_kg: Floats | float) -> Floats:
    return (aircraft.mass_kg + payload_kg) * GRAVITY_MS2 * np.maximum(segments.rise_m, 0.0)


def _density_kg_m3(segments: Segments) -> Floats:
    return np.where(np.isnan(segments.density_kg_m3), SEA_LEVEL_KG_M3, segments.density_kg_m3)


def _usable_share(aircraft: Aircraft, segments: Segments) -> Floats:
    temperature_c = np.asarray(segments.temperature_c)
    if (unknown := np.isnan(temperature_c)).any():
        cooling = (_density_kg_m3(segments) / SEA_LEVEL_KG_M3) ** (1 / DENSITY_EXPONENT)
        temperature_c = np.where(unknown, SEA_LEVEL_K * cooling - FREEZING_K, temperature_c)
    return np.asarray(aircraft.battery_health * np.interp(temperature_c, COLD_C, COLD_SHARE))

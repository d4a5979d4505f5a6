"""How long an autopilot takes to fly a chain of waypoints.

The figures are those of ArduCopter with its default tuning. It holds the commanded ground
speed, keeps steep legs straight by slowing down, and brakes for corners.
"""

import math
from typing import NamedTuple

import numpy as np

from maps.arrays import Floats, Ints
from maps.compiler import compiled
from planner.operation import Aircraft

APPROACH_AGL_M = 10.0  # drops and landings are slow from here down
TOUCHDOWN_MS = 0.5
LIFT_OFF_S = 5.5  # on the ground before a climb: spooling up, or releasing a parcel
SLOWEST_MS = 2.0  # a wind that leaves less ground speed than this closes the leg
SPEED_STEP_MS = 0.25  # commanded speeds are rounded down to this

# Seconds lost at a corner and in a standing start or a stop, for each m/s of speed.
CORNER_RAD = np.radians([0.0, 5.0, 15.0, 45.0, 90.0, 180.0])
CORNER_S_PER_MS = np.array([0.0, 0.0, 1.7, 3.9, 4.8, 5.5]) / 16
STOP_S_PER_MS = 3.4 / 16
VERTICAL_STOP_S_PER_MS = 0.55

# A leg is entered no faster than it can be stopped in: length = v * (v / braking + easing).
BRAKING_MS2 = 2.5
EASING_S = 2.9


class Pace(NamedTuple):
    """For the segment that ends at each point; zero at the first point of a chain."""

    seconds: Floats  # infinite where the wind is too strong
    speed_ms: Floats  # the ground speed to command
    climb_m: Floats


def add_columns(
    points: Floats, offsets: Ints, start_ground_m: Floats, end_ground_m: Floats
) -> tuple[Floats, Ints]:
    """Extend each of a batch of paths, none empty, to the ground at both ends."""
    first, last = points[offsets[:-1]], points[offsets[1:] - 1]
    added = np.stack([first, last, last], axis=1)
    added[:, :, 2] = np.stack([start_ground_m, end_ground_m + APPROACH_AGL_M, end_ground_m], axis=1)
    places = np.stack([offsets[:-1], offsets[1:], offsets[1:]], axis=1)
    grown = np.insert(points, places.ravel(), added.reshape(-1, 3), axis=0)
    return grown, offsets + 3 * np.arange(len(offsets))


def pace(
    aircraft: Aircraft, points: Floats, offsets: Ints, wind_ms: Floats, airborne: bool = False
) -> Pace:
    """Time chains from ground to ground, the first from the air if the aircraft is `airborne`.

    `wind_ms` is the wind on the segment to each point.
    """
    result = Pace(np.zeros(len(points)), np.zeros(len(points)), np.zeros(len(points)))
    limits = aircraft.airspeed_ms, aircraft.climb_ms, aircraft.descent_ms, aircraft.wind_limit_ms
    airspeed_ms, climb_ms, descent_ms, wind_limit_ms = map(float, limits)
    _cruise(points, offsets, wind_ms, airspeed_ms, climb_ms, descent_ms, result)
    result.seconds[np.hypot(wind_ms[:, 0], wind_ms[:, 1]) > wind_limit_ms + 1e-6] = math.inf
    result.seconds[offsets[:-1]] = 0
    result.seconds[offsets[int(airborne) : -1] + 1] += LIFT_OFF_S
    return result


@compiled
def _cruise(
    points: Floats,
    offsets: Ints,
    wind_ms: Floats,
    airspeed_ms: float,
    climb_ms: float,
    descent_ms: float,
    result: Pace,
) -> None:
    seconds, commanded_ms, climb_m = result
    for chain in range(len(offsets) - 1):
        last = offsets[chain + 1] - 1
        before_ms, before = 0.0, (0.0, 0.0, 0.0)
        for i in range(offsets[chain] + 1, last + 1):
            east, north = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
            rise, run = points[i, 2] - points[i - 1, 2], math.hypot(east, north)
            vertical_ms = climb_ms if rise > 0 else TOUCHDOWN_MS if i == last else descent_ms
            seconds[i], climb_m[i] = abs(rise) / vertical_ms, max(rise, 0.0)
            if run < 0.01:
                vertical_ms = min(vertical_ms, math.sqrt(abs(rise)))
                seconds[i] += 2 * VERTICAL_STOP_S_PER_MS * vertical_ms
                seconds[i - 1] += STOP_S_PER_MS * before_ms
                commanded_ms[i], before_ms = commanded_ms[i - 1], 0.0
                continue
            commanded_ms[i] = _ground_speed(east / run, north / run, wind_ms[i], airspeed_ms)
            length = math.hypot(run, rise)
            top_ms = (
                (math.sqrt(EASING_S**2 + 4 * length / BRAKING_MS2) - EASING_S) * BRAKING_MS2 / 2
            )
            seconds[i] = max(seconds[i], run / commanded_ms[i], length / top_ms)
            speed_ms = run / seconds[i]
            heading = east / length, north / length, rise / length
            if before_ms == 0:
                seconds[i] += STOP_S_PER_MS * speed_ms
            else:
                cosine = heading[0] * before[0] + heading[1] * before[1] + heading[2] * before[2]
                lost = _corner_s_per_ms(math.acos(min(1.0, max(-1.0, cosine)))) / 2
                seconds[i - 1] += lost * before_ms
                seconds[i] += lost * speed_ms
            before_ms, before = speed_ms, heading


@compiled
def _ground_speed(east: float, north: float, wind_ms: Floats, airspeed_ms: float) -> float:
    """The wind triangle along a unit vector; zero if the aircraft makes no headway."""
    along, across = wind_ms[0] * east + wind_ms[1] * north, wind_ms[0] * north - wind_ms[1] * east
    if abs(across) >= airspeed_ms:
        return 0.0
    speed_ms = along + math.sqrt(airspeed_ms**2 - across**2)
    return math.floor(speed_ms / SPEED_STEP_MS) * SPEED_STEP_MS if speed_ms >= SLOWEST_MS else 0.0


@compiled
def _corner_s_per_ms(turn_rad: float) -> float:
    i = 1
    while i < len(CORNER_RAD) - 1 and turn_rad > CORNER_RAD[i]:
        i += 1
    share = (turn_rad - CORNER_RAD[i - 1]) / (CORNER_RAD[i] - CORNER_RAD[i - 1])
    return float(CORNER_S_PER_MS[i - 1] + share * (CORNER_S_PER_MS[i] - CORNER_S_PER_MS[i - 1]))

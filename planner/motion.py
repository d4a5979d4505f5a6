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
from planner.outlook import Extremes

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
    rise_m: Floats
    delay_s_per_ms: Floats  # of headwind beyond that expected, if there is no airspeed to spare
    least_airspeed_ms: Floats  # over the winds that it may meet
    most_airspeed_ms: Floats


class _Wind(NamedTuple):
    least_along_ms: float
    most_along_ms: float
    least_across_ms: float
    most_across_ms: float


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
    aircraft: Aircraft, points: Floats, offsets: Ints, weather: Extremes, airborne: bool = False
) -> Pace:
    """Time chains from ground to ground, the first from the air if the aircraft is `airborne`.

    Each segment's ground speed is one that it can hold in any wind within `weather`.
    """
    result = Pace(*np.zeros((len(Pace._fields), len(points))))
    limits = aircraft.airspeed_ms, aircraft.climb_ms, aircraft.descent_ms
    airspeed_ms, climb_ms, descent_ms = map(float, limits)
    _cruise(points, offsets, weather, airspeed_ms, climb_ms, descent_ms, result)
    result.seconds[weather.wind_ms > airspeed_ms] = math.inf  # it could not stop
    result.seconds[offsets[:-1]] = 0
    result.seconds[offsets[int(airborne) : -1] + 1] += LIFT_OFF_S
    return result


@compiled
def _cruise(
    points: Floats,
    offsets: Ints,
    weather: Extremes,
    airspeed_ms: float,
    climb_ms: float,
    descent_ms: float,
    result: Pace,
) -> None:
    seconds, commanded_ms, rise_m, delay_s_per_ms, least_ms, most_ms = result
    for chain in range(len(offsets) - 1):
        last = offsets[chain + 1] - 1
        before_ms, before = 0.0, (0.0, 0.0, 0.0)
        for i in range(offsets[chain] + 1, last + 1):
            east, north = points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1]
            rise, run = points[i, 2] - points[i - 1, 2], math.hypot(east, north)
            vertical_ms = climb_ms if rise > 0 else TOUCHDOWN_MS if i == last else descent_ms
            seconds[i], rise_m[i] = abs(rise) / vertical_ms, rise
            if run < 0.01:
                vertical_ms = min(vertical_ms, math.sqrt(abs(rise)))
                seconds[i] += 2 * VERTICAL_STOP_S_PER_MS * vertical_ms
                seconds[i - 1] += STOP_S_PER_MS * before_ms
                commanded_ms[i], before_ms = commanded_ms[i - 1], 0.0
                least_ms[i], most_ms[i] = _airspeeds(0.0, _resolved(weather, i, 1.0, 0.0))
                continue
            wind = _resolved(weather, i, east / run, north / run)
            commanded_ms[i] = _ground_speed(wind, airspeed_ms)
            delay_s_per_ms[i] = run / max(commanded_ms[i], SLOWEST_MS) ** 2
            length = math.hypot(run, rise)
            top_ms = (
                (math.sqrt(EASING_S**2 + 4 * length / BRAKING_MS2) - EASING_S) * BRAKING_MS2 / 2
            )
            seconds[i] = max(seconds[i], run / commanded_ms[i], length / top_ms)
            speed_ms = run / seconds[i]
            least_ms[i], most_ms[i] = _airspeeds(speed_ms, wind)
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
def _resolved(weather: Extremes, i: int, east: float, north: float) -> _Wind:
    """A segment's winds along and across a unit vector."""
    return _Wind(
        -_most_towards(weather, i, -east, -north),
        _most_towards(weather, i, east, north),
        -_most_towards(weather, i, north, -east),
        _most_towards(weather, i, -north, east),
    )


@compiled
def _most_towards(weather: Extremes, i: int, east: float, north: float) -> float:
    x_ms = weather.eastward_ms[i] if east > 0 else weather.westward_ms[i]
    y_ms = weather.northward_ms[i] if north > 0 else weather.southward_ms[i]
    return float(min(abs(east) * x_ms + abs(north) * y_ms, weather.wind_ms[i]))


@compiled
def _ground_speed(wind: _Wind, airspeed_ms: float) -> float:
    """The wind triangle at its worst; zero if the aircraft makes no headway."""
    across_ms = max(wind.most_across_ms, -wind.least_across_ms)
    if across_ms >= airspeed_ms:
        return 0.0
    speed_ms = wind.least_along_ms + math.sqrt(airspeed_ms**2 - across_ms**2)
    return math.floor(speed_ms / SPEED_STEP_MS) * SPEED_STEP_MS if speed_ms >= SLOWEST_MS else 0.0


@compiled
def _airspeeds(ground_ms: float, wind: _Wind) -> tuple[float, float]:
    """The least and the most that holding a ground speed may take."""
    behind_ms, ahead_ms = ground_ms - wind.most_along_ms, ground_ms - wind.least_along_ms
    right_ms, left_ms = wind.least_across_ms, wind.most_across_ms
    least = max(behind_ms, -ahead_ms, 0.0) ** 2 + max(right_ms, -left_ms, 0.0) ** 2
    most = max(ahead_ms, -behind_ms) ** 2 + max(left_ms, -right_ms) ** 2
    return math.sqrt(least), math.sqrt(most)


@compiled
def _corner_s_per_ms(turn_rad: float) -> float:
    i = 1
    while i < len(CORNER_RAD) - 1 and turn_rad > CORNER_RAD[i]:
        i += 1
    share = (turn_rad - CORNER_RAD[i - 1]) / (CORNER_RAD[i] - CORNER_RAD[i - 1])
    return float(CORNER_S_PER_MS[i - 1] + share * (CORNER_S_PER_MS[i] - CORNER_S_PER_MS[i - 1]))
